//! `find` and `fd`. Their tests become a filter, so nothing is walked unless it gets deleted.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::Call;
use crate::shell::Shell;
use crate::shell::args::{Args, or_here};
use crate::shell::budget::DEPTH_LIMIT;
use crate::shell::record::Reach;
use crate::shell::text::Text;
use crate::{Filter, Find, LinePattern, Selection, Test};

#[rustfmt::skip]
const VALUED_TESTS: &[&str] = &[
    "-mtime", "-mmin", "-atime", "-amin", "-ctime", "-cmin", "-newer", "-anewer", "-cnewer",
    "-newermt", "-newerat", "-newerct", "-size", "-perm", "-user", "-group", "-uid", "-gid",
    "-links", "-inum", "-samefile", "-lname", "-ilname", "-fstype", "-xtype", "-used",
];
#[rustfmt::skip]
const NEUTRAL: &[&str] = &[
    "-depth", "-d", "-xdev", "-mount", "-follow", "-daystart", "-noleaf", "-ls", "-true",
    "-ignore_readdir_race",
];
#[rustfmt::skip]
const FD_VALUED: &[&str] = &[
    "e", "t", "d", "E", "S", "extension", "type", "max-depth", "exclude", "size", "changed-within",
    "changed-before",
];

enum Action<'a> {
    Print,
    Delete,
    Run(&'a [Text]),
}

/// Parses an expression. Each action becomes a test that holds its number.
struct Expression<'a> {
    words: &'a [Text],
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

    fn find(&mut self, args: &[Text]) -> Result<()> {
        let args = &args[args
            .iter()
            .take_while(|arg| arg.is_in(&["-H", "-L", "-P", "-E", "-x", "-s", "-d", "-f", "-X"]))
            .count()..];
        let roots: Vec<&Text> = args
            .iter()
            .take_while(|arg| !arg.starts_with('-') && !arg.is_in(&["(", "!"]))
            .collect();
        let words = &args[roots.len()..];
        ensure!(
            words.iter().filter(|word| word.is_in(&["(", "!", "-not"])).count() < DEPTH_LIMIT * 4,
            "it is nested too deeply"
        );
        let mut expression = Expression { words, actions: Vec::new(), depths: (0, usize::MAX) };
        let mut test = expression.any();
        if expression.actions.is_empty() {
            test = Test::All(vec![test, expression.action(Action::Print)]);
        }
        let test = Arc::new(test);
        for (number, action) in expression.actions.iter().enumerate() {
            for root in or_here(&roots) {
                let depths = expression.depths.0..=expression.depths.1;
                let find =
                    Find { spelled: root.to_string(), test: test.clone(), action: number, depths };
                let found = self.found(&root, &Filter::Find(find), words);
                match action {
                    Action::Print => self.print_line(found),
                    Action::Delete => self.remove(&found, Reach::File)?,
                    Action::Run(command) => self.run_for_each(command, "{}", vec![found])?,
                }
            }
        }
        Ok(())
    }

    /// A word for what is found below `root`.
    fn found(&mut self, root: &Text, filter: &Filter, words: &[Text]) -> Text {
        if !self.is_local() {
            let name =
                words.windows(2).find(|pair| pair[0] == *"-name").map_or("*", |pair| &pair[1]);
            return root.clone() + "/" + name;
        }
        let roots = match self.listed(root) {
            Some(listed) => listed.iter().map(|files| files.root.clone()).collect(),
            None if root.may_be_empty() || self.unknown_in(root).is_some() => return root.clone(),
            None if self.in_project_script() && !root.is_known() => return root.clone(),
            None => vec![self.path(root).join("")],
        };
        self.listing(
            roots.into_iter().map(|root| Selection::of(root).filtered(filter.clone())).collect(),
        )
    }

    fn fd(&mut self, words: &[Text]) -> Result<()> {
        let split =
            words.iter().position(|word| word.is_in(&["-x", "-X", "--exec", "--exec-batch"]));
        let (own, command) = words.split_at(split.unwrap_or(words.len()));
        let args = Args::parse(own, FD_VALUED);
        let test = Arc::new(fd_test(&args));
        let deepest = args
            .value(&["d", "max-depth"])
            .and_then(|depth| depth.parse().ok())
            .unwrap_or(usize::MAX);
        let mut command: Vec<Text> =
            command.iter().skip(1).filter(|word| *word != ";").cloned().collect();
        if !command.is_empty() && !command.iter().any(|word| word.contains("{}")) {
            command.push("{}".into());
        }
        for root in or_here(args.after(1)) {
            let find = Find {
                spelled: root.to_string(),
                test: test.clone(),
                action: 0,
                depths: 1..=deepest,
            };
            let found = self.found(&root, &Filter::Find(find), &[]);
            if command.is_empty() {
                self.print_line(found);
            } else {
                self.run_for_each(&command, "{}", vec![found])?;
            }
        }
        Ok(())
    }
}

fn fd_test(args: &Args) -> Test {
    let pattern = args.words().first().copied().unwrap_or_default();
    let mut tests = vec![if args.has(&["g", "glob"]) {
        name_like(pattern)
    } else {
        Test::NameRegex(LinePattern { extended: true, any_case: true, ..regex(pattern) })
    }];
    if args.has(&["e", "extension"]) {
        tests.push(Test::Any(
            args.values(&["e", "extension"])
                .iter()
                .map(|ending| name_like(&format!("*.{ending}")))
                .collect(),
        ));
    }
    tests.extend(args.value(&["t", "type"]).map(|kind| Test::Type(kind.chars().take(1).collect())));
    tests.push(Test::Action(0));
    let mut skipped: Vec<Test> =
        args.values(&["E", "exclude"]).iter().map(|name| name_like(name)).collect();
    if !args.has(&["H", "u", "hidden", "unrestricted"]) {
        skipped.push(name_like(".*"));
    }
    Test::Any(vec![Test::All(vec![Test::Any(skipped), Test::Prune]), Test::All(tests)])
}

fn name_like(pattern: &str) -> Test {
    Test::Name { pattern: pattern.to_owned(), any_case: true }
}

fn regex(source: &str) -> LinePattern {
    // Dialects differ. An expression with a bare bracket is taken for an extended one.
    let extended = source.contains(['(', '|', '+']) && !source.contains("\\(");
    LinePattern { alternatives: vec![source.to_owned()], extended, ..LinePattern::default() }
}

impl<'a> Expression<'a> {
    fn next(&mut self) -> &'a str {
        self.words.split_off_first().map_or("", Text::as_str)
    }

    fn is_at(&self, words: &[&str]) -> bool {
        self.words.first().is_some_and(|word| word.is_in(words))
    }

    fn any(&mut self) -> Test {
        let mut alternatives = vec![self.all()];
        while self.is_at(&["-o", "-or", ","]) {
            self.next();
            alternatives.push(self.all());
        }
        Test::Any(alternatives)
    }

    fn all(&mut self) -> Test {
        let mut tests = Vec::new();
        while !self.words.is_empty() && !self.is_at(&["-o", "-or", ",", ")"]) {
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
            "-xtype" if self.is_at(&["l"]) => Test::Type(self.next().into()),
            "-size" if self.is_at(&["0", "0c"]) => {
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
                let length = self.words.iter().take_while(|word| !word.is_in(&[";", "+"])).count();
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
            _ if matches!(word, "-a" | "-and") || NEUTRAL.contains(&word) => {}
            _ => {
                if VALUED_TESTS.contains(&word) {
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
