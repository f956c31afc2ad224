//! `find` and `fd`. Their tests become a filter, so nothing is walked unless it gets deleted.

use anyhow::{Result, ensure};

use super::Call;
use crate::shell::args::Args;
use crate::shell::{DEPTH_LIMIT, Shell, UNSEEN, among, is_known};
use crate::{Filter, Find, LinePattern, Selection, Test};

const VALUED_TESTS: &str = "-mtime -mmin -atime -amin -ctime -cmin -newer -anewer -cnewer -newermt -newerat \
    -newerct -size -perm -user -group -uid -gid -links -inum -samefile -lname -ilname -fstype -xtype -used";
const NEUTRAL: &str =
    "-depth -d -xdev -mount -follow -daystart -noleaf -ls -true -ignore_readdir_race";

enum Action<'a> {
    Print,
    Delete,
    Run(&'a [String]),
}

/// Parses an expression. Each action becomes a test that holds its number.
struct Expression<'a> {
    words: &'a [String],
    actions: Vec<Action<'a>>,
    depths: (usize, usize),
}

impl Shell<'_> {
    pub(super) fn finder(&mut self, call: Call) -> Result<bool> {
        match call.name {
            "find" | "gfind" => self.find(call.args)?,
            "fd" | "fdfind" => self.fd(call.args)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn find(&mut self, args: &[String]) -> Result<()> {
        let args = &args[args.iter().take_while(|arg| among(arg, "-H -L -P -E -x")).count()..];
        let is_root = |arg: &&String| !arg.starts_with('-') && !among(arg, "( !");
        let (roots, words) = args.split_at(args.iter().take_while(is_root).count());
        let roots = if roots.is_empty() { &[".".to_owned()][..] } else { roots };
        ensure!(
            words.iter().filter(|word| among(word, "( ! -not")).count() < DEPTH_LIMIT * 4,
            "it is nested too deeply"
        );
        let mut expression = Expression { words, actions: Vec::new(), depths: (0, usize::MAX) };
        let mut test = expression.any();
        if expression.actions.is_empty() {
            test = Test::All(vec![test, expression.action(Action::Print)]);
        }
        let test = std::sync::Arc::new(test);
        for (number, action) in expression.actions.iter().enumerate() {
            for root in roots {
                let depths = expression.depths.0..=expression.depths.1;
                let find =
                    Find { spelled: root.clone(), test: test.clone(), action: number, depths };
                let found = self.found(root, Filter::Find(find), words);
                match action {
                    Action::Print => self.print_line(found),
                    Action::Delete => self.remove(&found, false)?,
                    Action::Run(command) => self.run_for_each(command, "{}", vec![found])?,
                }
            }
        }
        Ok(())
    }

    /// A word for what is found below `root`.
    fn found(&mut self, root: &str, filter: Filter, words: &[String]) -> String {
        if !self.is_local() {
            let name =
                words.windows(2).find(|pair| pair[0] == "-name").map_or("*", |pair| &pair[1]);
            return format!("{root}/{name}");
        }
        if root.parse() == Ok(UNSEEN)
            || (!is_known(&root.replace(UNSEEN, "")) && self.listed(root).is_none())
        {
            return root.to_owned();
        }
        let roots =
            self.listed(root).map(|listed| listed.iter().map(|it| it.root.clone()).collect());
        let roots: Vec<_> = roots.unwrap_or_else(|| vec![self.path(root).join("")]);
        self.listing(
            roots.into_iter().map(|root| Selection::of(root).filtered(filter.clone())).collect(),
        )
        .into()
    }

    fn fd(&mut self, words: &[String]) -> Result<()> {
        let split = words.iter().position(|word| among(word, "-x -X --exec --exec-batch"));
        let (own, command) = words.split_at(split.unwrap_or(words.len()));
        let args = Args::parse(
            own,
            "e t d E S extension type max-depth exclude size changed-within changed-before",
        );
        let pattern = args.operands.first().copied().unwrap_or_default();
        let name = |pattern: String| Test::Name { pattern, any_case: true };
        let mut tests = vec![if args.has("g glob") {
            name(pattern.to_owned())
        } else {
            Test::NameRegex(LinePattern { extended: true, any_case: true, ..regex(pattern) })
        }];
        if args.has("e extension") {
            tests.push(Test::Any(
                args.values("e extension").map(|it| name(format!("*.{it}"))).collect(),
            ));
        }
        tests.extend(args.value("t type").map(|kind| Test::Type(kind.chars().take(1).collect())));
        let hidden = (!args.has("H u hidden unrestricted")).then_some(".*");
        let skipped = args.values("E exclude").chain(hidden).map(|it| name(it.to_owned()));
        let skip = Test::All(vec![Test::Any(skipped.collect()), Test::Prune]);
        tests.push(Test::Action(0));
        let test = std::sync::Arc::new(Test::Any(vec![skip, Test::All(tests)]));
        let deepest =
            args.value("d max-depth").and_then(|depth| depth.parse().ok()).unwrap_or(usize::MAX);
        let mut command: Vec<String> =
            command.iter().skip(1).filter(|word| *word != ";").cloned().collect();
        if !command.is_empty() && !command.iter().any(|word| word.contains("{}")) {
            command.push("{}".into());
        }
        for root in args.operands.get(1..).filter(|roots| !roots.is_empty()).unwrap_or(&["."]) {
            let find = Find {
                spelled: root.to_string(),
                test: test.clone(),
                action: 0,
                depths: 1..=deepest,
            };
            let found = self.found(root, Filter::Find(find), &[]);
            if command.is_empty() {
                self.print_line(found);
            } else {
                self.run_for_each(&command, "{}", vec![found])?;
            }
        }
        Ok(())
    }
}

fn regex(source: &str) -> LinePattern {
    // Dialects differ. An expression with a bare bracket is taken for an extended one.
    let extended = source.contains(['(', '|', '+']) && !source.contains("\\(");
    LinePattern { alternatives: vec![source.to_owned()], extended, ..LinePattern::default() }
}

impl<'a> Expression<'a> {
    fn next(&mut self) -> &'a str {
        self.words.split_off_first().map_or("", String::as_str)
    }

    fn is_at(&self, words: &str) -> bool {
        self.words.first().is_some_and(|word| among(word, words))
    }

    fn any(&mut self) -> Test {
        let mut alternatives = vec![self.all()];
        while self.is_at("-o -or ,") {
            self.next();
            alternatives.push(self.all());
        }
        Test::Any(alternatives)
    }

    fn all(&mut self) -> Test {
        let mut tests = Vec::new();
        while !self.words.is_empty() && !self.is_at("-o -or , )") {
            tests.push(self.one());
        }
        Test::All(tests)
    }

    fn one(&mut self) -> Test {
        match self.next() {
            "!" | "-not" => Test::Not(Box::new(self.one())),
            "(" => {
                let inner = self.any();
                self.next();
                inner
            }
            word @ ("-name" | "-iname") => {
                Test::Name { pattern: self.next().into(), any_case: word == "-iname" }
            }
            word @ ("-path" | "-wholename" | "-ipath") => {
                Test::Path { pattern: self.next().into(), any_case: word == "-ipath" }
            }
            "-regex" | "-iregex" => {
                Test::PathRegex(LinePattern { whole_line: true, ..regex(self.next()) })
            }
            "-type" => Test::Type(self.next().into()),
            "-empty" => Test::Empty,
            "-prune" => Test::Prune,
            "-xtype" if self.is_at("l") => Test::Type(self.next().into()),
            "-size" if self.is_at("0 0c") => {
                self.next();
                Test::Empty
            }
            "-delete" => self.action(Action::Delete),
            "-print" | "-print0" => self.action(Action::Print),
            "-printf" => {
                self.next();
                self.action(Action::Print)
            }
            "-exec" | "-execdir" | "-ok" | "-okdir" => {
                let length = self.words.iter().take_while(|word| !among(word, "; +")).count();
                let command = self.words.split_off(..length).unwrap_or_default();
                self.next();
                Test::All(vec![self.action(Action::Run(command)), Test::Unsure])
            }
            word => self.option(word),
        }
    }

    fn option(&mut self, word: &str) -> Test {
        match word {
            "-mindepth" => self.depths.0 = self.next().parse().unwrap_or(0),
            "-maxdepth" => self.depths.1 = self.next().parse().unwrap_or(usize::MAX),
            "-regextype" => drop(self.next()),
            _ if among(word, "-a -and") || among(word, NEUTRAL) => {}
            _ => {
                if among(word, VALUED_TESTS) {
                    self.next();
                }
                return Test::Unsure;
            }
        }
        Test::All(Vec::new())
    }

    fn action(&mut self, action: Action<'a>) -> Test {
        self.actions.push(action);
        Test::Action(self.actions.len() - 1)
    }
}
