//! A hook's command line as a flat list of the programs it calls.

mod word;

use rable::{ListOperator, Node, NodeKind};

use crate::text::regex;
pub(crate) use word::{Piece, Word};

/// Far above any real hook. The parser recurses, so a line past these is not read.
const MAX_BYTES: usize = 32 * 1024;
const MAX_NESTING: usize = 32;
const SCRIPT_STACK: usize = 256 << 20;

/// Programs that run the file, or the program, named by their first plain argument.
const LAUNCHERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", "source", ".", "node", "bun", "deno", "tsx", "ts-node", "python",
    "python3", "ruby", "perl", "php", "uv", "npx",
];
/// After one of these, a launcher runs no file, or one that is not found from the current folder.
const RUNS_NO_FILE: &[&str] =
    &["-c", "-lc", "-ec", "-e", "-p", "-m", "-C", "--eval", "--directory", "--project", "--cwd"];
const TAKES_VALUE: &[&str] =
    &["-r", "--require", "--import", "--loader", "--with", "--python", "-X", "-W"];
const WRAPPERS: &[&str] = &["exec", "env", "nohup"];
const SCRIPT_TYPES: &[&str] =
    &["sh", "bash", "js", "mjs", "cjs", "ts", "mts", "py", "rb", "pl", "php"];

#[derive(Default)]
pub(crate) struct Line {
    /// In the order in which they start, those in substitutions included.
    pub calls: Vec<Call>,
    /// `NAME=value` words.
    pub assignments: Vec<Word>,
    /// The first construct that only bash understands.
    pub bashism: Option<&'static str>,
    pub syntax_error: Option<String>,
    /// It has a construct on which Claude Code gives up matching permission rules.
    pub intricate: bool,
}

pub(crate) struct Call {
    /// Never empty.
    pub words: Vec<Word>,
    pub flow: Flow,
}

/// What surrounds a call.
#[derive(Clone, Copy, Default)]
pub(crate) struct Flow {
    /// Inside a branch or a loop.
    pub conditional: bool,
    /// After `||`.
    pub fallback: bool,
    pub background: bool,
    pub stdout_taken: bool,
    pub stderr_taken: bool,
}

impl Flow {
    fn within(self, outer: Self) -> Self {
        Self {
            conditional: self.conditional || outer.conditional,
            fallback: self.fallback || outer.fallback,
            background: self.background || outer.background,
            stdout_taken: self.stdout_taken || outer.stdout_taken,
            stderr_taken: self.stderr_taken || outer.stderr_taken,
        }
    }
}

impl Call {
    /// The program's name without its folder. Empty when it is computed.
    pub fn program(&self) -> String {
        let path = self.words[0].text().unwrap_or_default();
        path.rsplit('/').next().unwrap_or_default().to_owned()
    }

    pub fn is(&self, programs: &[&str]) -> bool {
        programs.contains(&self.program().as_str())
    }

    pub fn is_launcher(&self) -> bool {
        self.is(LAUNCHERS)
    }

    /// The call as written, without redirections.
    pub fn source(&self) -> String {
        self.words.iter().map(|word| word.source.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The word that names the file this call runs, and whether it is started with no interpreter.
    pub fn script(&self) -> Option<(&Word, bool)> {
        if !self.is_launcher() {
            return self.words[0].source.contains('/').then_some((&self.words[0], true));
        }
        let mut arguments = self.words[1..].iter();
        let first = loop {
            let word = arguments.next()?;
            let text = word.source.as_str();
            if RUNS_NO_FILE.contains(&text) {
                return None;
            } else if TAKES_VALUE.contains(&text) {
                arguments.next();
            } else if !text.starts_with('-') && text != "run" && !LAUNCHERS.contains(&text) {
                break word;
            }
        };
        let name = first.source.trim_end_matches(['"', '\'']);
        let is_script =
            name.rsplit_once('.').is_some_and(|(_, extension)| SCRIPT_TYPES.contains(&extension));
        // A shell takes nothing but a script there, whatever it is called.
        (is_script
            || (self.is(&["sh", "bash", "zsh"]) && name.contains('/') && !name.contains(' ')))
        .then_some((first, false))
    }
}

impl Line {
    pub fn parse(command: &str) -> Self {
        if command.len() > MAX_BYTES || nesting(command) > MAX_NESTING {
            return Self::default();
        }
        Self::parse_unchecked(command)
    }

    /// A whole script. It may nest as deeply as the parser allows, so it gets a stack that is large enough.
    pub fn parse_script(text: &str) -> Self {
        if bracket_depth(text) > MAX_NESTING {
            return Self::default();
        }
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(SCRIPT_STACK);
            let parsing = thread.spawn_scoped(scope, || Self::parse_unchecked(text));
            parsing.ok().and_then(|parsing| parsing.join().ok()).unwrap_or_default()
        })
    }

    fn parse_unchecked(text: &str) -> Self {
        let mut line = Self::default();
        match rable::parse(text, false) {
            Ok(nodes) => {
                for node in &nodes {
                    line.walk(node, Flow::default());
                }
            }
            Err(error) => line.syntax_error = Some(error.message().to_owned()),
        }
        line
    }

    /// The `NAME=value` word, if the line sets the variable exactly once.
    pub fn only_assignment(&self, name: &str) -> Option<&Word> {
        let sets_it =
            |word: &&Word| word.source.split_once('=').is_some_and(|(set, _)| set == name);
        let mut assignments = self.assignments.iter().filter(sets_it);
        let first = assignments.next();
        if assignments.next().is_some() { None } else { first }
    }

    /// The line with each `sh -c '…'` replaced by the calls in it.
    pub fn with_inner_shells(mut self) -> Self {
        for call in std::mem::take(&mut self.calls) {
            let takes_line = call.is(&["sh", "bash"])
                && call.words.get(1).is_some_and(|flag| flag.source == "-c");
            let inner = match call.words.get(2).and_then(Word::text) {
                Some(text) if takes_line => Self::parse(&text),
                _ => Self::default(),
            };
            let outer = call.flow;
            if inner.calls.is_empty() {
                self.calls.push(call);
            }
            self.assignments.extend(inner.assignments);
            self.calls.extend(
                inner.calls.into_iter().map(|call| Call { flow: call.flow.within(outer), ..call }),
            );
        }
        self
    }

    pub fn of_words(words: Vec<Word>) -> Self {
        Self { calls: vec![Call { words, flow: Flow::default() }], ..Self::default() }
    }

    pub fn calls_any(&self, programs: &[&str]) -> bool {
        self.calls.iter().any(|call| call.is(programs))
    }

    /// Whether the word holds the whole payload: `$(cat)`, or a variable set to it.
    pub fn holds_payload(&self, word: &Word) -> bool {
        let reads_stdin =
            |source: &str| matches!(source.trim_matches('"'), "$(cat)" | "$(cat -)" | "`cat`");
        let mut assigned =
            self.assignments.iter().filter_map(|assignment| assignment.source.split_once('='));
        reads_stdin(&word.source)
            || assigned.any(|(name, value)| reads_stdin(value) && word.uses(name))
    }

    fn walk(&mut self, node: &Node, flow: Flow) {
        let branch = Flow { conditional: true, ..flow };
        self.intricate |= is_intricate(node);
        match &node.kind {
            NodeKind::Command { assignments, words, redirects } => {
                self.command(assignments, words, redirects, flow);
            }
            NodeKind::Pipeline { commands, .. } => {
                for (index, command) in commands.iter().enumerate() {
                    self.walk(
                        command,
                        Flow {
                            stdout_taken: flow.stdout_taken || index + 1 < commands.len(),
                            ..flow
                        },
                    );
                }
            }
            NodeKind::List { items } => {
                let mut fallback = flow.fallback;
                for item in items {
                    let background =
                        flow.background || item.operator == Some(ListOperator::Background);
                    self.walk(&item.command, Flow { fallback, background, ..flow });
                    fallback = flow.fallback || item.operator == Some(ListOperator::Or);
                }
            }
            NodeKind::Subshell { body, redirects } | NodeKind::BraceGroup { body, redirects } => {
                let flow = self.redirected(redirects, flow);
                self.walk(body, flow);
            }
            NodeKind::If { condition, then_body, else_body, redirects } => {
                let flow = self.redirected(redirects, flow);
                self.walk(condition, flow);
                for body in std::iter::once(then_body).chain(else_body) {
                    self.walk(body, Flow { conditional: true, ..flow });
                }
            }
            NodeKind::While { condition, body, redirects }
            | NodeKind::Until { condition, body, redirects } => {
                let flow = self.redirected(redirects, flow);
                self.walk(condition, flow);
                self.walk(body, Flow { conditional: true, ..flow });
            }
            NodeKind::For { words, body, redirects, .. } => {
                self.walk_all(words.iter().flatten(), flow);
                let flow = self.redirected(redirects, branch);
                self.walk(body, flow);
            }
            NodeKind::Case { word, patterns, .. } => {
                self.walk(word, flow);
                self.walk_all(patterns.iter().flat_map(|pattern| &pattern.body), branch);
            }
            NodeKind::Function { body, .. } => self.walk(body, branch),
            NodeKind::Negation { pipeline } => self.walk(pipeline, flow),
            // The parser leaves the inside of arithmetic and of `[[ ]]` as text.
            NodeKind::Word { value, .. } if value.contains("$((") => self.walk_text(value, flow),
            NodeKind::CondTerm { value, .. }
            | NodeKind::ArithmeticCommand { raw_content: value, .. } => {
                self.walk_text(value, flow);
            }
            NodeKind::Word { parts, .. } => self.walk_all(parts, flow),
            NodeKind::UnaryTest { operand, .. }
            | NodeKind::CondNot { operand }
            | NodeKind::CondParen { inner: operand } => self.walk(operand, flow),
            NodeKind::BinaryTest { left, right, .. }
            | NodeKind::CondAnd { left, right }
            | NodeKind::CondOr { left, right } => self.walk_all([&**left, &**right], flow),
            NodeKind::CommandSubstitution { command, .. } => {
                self.walk(command, Flow { stdout_taken: true, ..flow });
            }
            NodeKind::ConditionalExpr { body, .. } => {
                self.bashism = self.bashism.or(Some("[[ ]]"));
                self.walk(body, flow);
            }
            NodeKind::ProcessSubstitution { command, .. } => {
                self.bashism = self.bashism.or(Some("<( )"));
                self.walk(command, Flow { stdout_taken: true, ..flow });
            }
            _ => {}
        }
    }

    fn walk_all<'a>(&mut self, nodes: impl IntoIterator<Item = &'a Node>, flow: Flow) {
        for node in nodes {
            self.walk(node, flow);
        }
    }

    /// The calls in each innermost `$( )` of the text.
    fn walk_text(&mut self, text: &str, flow: Flow) {
        for found in regex!(r"\$\(([^()]+)\)").captures_iter(text) {
            let nodes = rable::parse(&found[1], false).unwrap_or_default();
            self.walk_all(&nodes, Flow { stdout_taken: true, ..flow });
        }
    }

    fn command(&mut self, assignments: &[Node], words: &[Node], redirects: &[Node], flow: Flow) {
        for word in assignments.iter().chain(words) {
            self.walk(word, flow);
        }
        self.assignments.extend(assignments.iter().map(Word::of));
        let flow = self.redirected(redirects, flow);
        let is_prefix =
            |word: &Word| WRAPPERS.contains(&word.source.as_str()) || word.source.contains('=');
        let words: Vec<_> = words.iter().map(Word::of).skip_while(is_prefix).collect();
        if let Some(program) = words.first() {
            if ["export", "local", "readonly"].contains(&program.source.as_str()) {
                self.assignments
                    .extend(words.iter().filter(|word| word.source.contains('=')).cloned());
            }
            self.bashism = self.bashism.or((program.source == "source").then_some("source"));
            self.calls.push(Call { words, flow });
        }
    }

    fn redirected(&mut self, redirects: &[Node], mut flow: Flow) -> Flow {
        for redirect in redirects {
            self.intricate |= is_intricate(redirect);
            let NodeKind::Redirect { op, target, fd, .. } = &redirect.kind else { continue };
            self.walk(target, flow);
            let taken = match (op.as_str(), Word::of(target).source.as_str()) {
                (">&", "1") => flow.stdout_taken,
                _ => true,
            };
            match (op.as_str(), fd) {
                ("<<<", _) => self.bashism = self.bashism.or(Some("<<<")),
                ("&>" | "&>>", _) => {
                    self.bashism = self.bashism.or(Some("&>"));
                    (flow.stdout_taken, flow.stderr_taken) = (true, true);
                }
                (">" | ">>" | ">&" | ">&-", 2) => flow.stderr_taken = taken,
                (">" | ">>" | ">&" | ">&-", _) => flow.stdout_taken = taken,
                _ => {}
            }
        }
        flow
    }
}

fn is_intricate(node: &Node) -> bool {
    matches!(
        node.kind,
        NodeKind::HereDoc { quoted: false, .. }
            | NodeKind::BraceExpansion { .. }
            | NodeKind::ProcessSubstitution { .. }
            | NodeKind::Function { .. }
            | NodeKind::Case { .. }
    )
}

/// An upper estimate: quotes are not looked at, and keywords never close.
fn nesting(command: &str) -> usize {
    let words = command.split(|next: char| next.is_whitespace() || next == ';');
    let keywords = words.filter(|word| ["if", "while", "until", "for", "case", "!"].contains(word));
    bracket_depth(command) + keywords.count()
}

fn bracket_depth(text: &str) -> usize {
    let (mut depth, mut deepest) = (0_usize, 0);
    for next in text.chars() {
        match next {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}
