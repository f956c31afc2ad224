//! A hook's command line as a flat list of the programs it calls.

mod word;

use rable::{ListOperator, Node, NodeKind};

pub(crate) use word::{Piece, Word};

/// Far above any real hook. The parser recurses, so a line past these is not read.
const MAX_BYTES: usize = 32 * 1024;
const MAX_NESTING: usize = 32;

/// Programs that run the file, or the program, named by their first plain argument.
const LAUNCHERS: &[&str] = &[
    "sh", "bash", "zsh", "dash", "source", ".", "node", "bun", "deno", "tsx", "ts-node", "python",
    "python3", "ruby", "perl", "php", "uv", "npx",
];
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

impl Call {
    /// The program's name without its folder. Empty when it is computed.
    pub fn program(&self) -> String {
        let path = self.words[0].text().unwrap_or_default();
        path.rsplit('/').next().unwrap_or_default().to_owned()
    }

    pub fn is(&self, programs: &[&str]) -> bool {
        programs.contains(&self.program().as_str())
    }

    /// The call as written, without redirections.
    pub fn source(&self) -> String {
        self.words.iter().map(|word| word.source.as_str()).collect::<Vec<_>>().join(" ")
    }

    /// The word that names the file this call runs, and whether it is started with no interpreter.
    pub fn script(&self) -> Option<(&Word, bool)> {
        if !self.is(LAUNCHERS) {
            return self.words[0].source.contains('/').then_some((&self.words[0], true));
        }
        let skipped = |word: &&Word| {
            let takes_value =
                ["-c", "-e", "-p", "-m", "-r", "-C", "--eval", "--directory", "--project", "--cwd"];
            word.source == "run"
                || (word.source.starts_with('-') && !takes_value.contains(&word.source.as_str()))
        };
        let first = self.words[1..].iter().find(|word| !skipped(word))?;
        let extension = first.source.trim_end_matches(['"', '\'']).rsplit_once('.')?.1;
        SCRIPT_TYPES.contains(&extension).then_some((first, false))
    }
}

impl Line {
    pub fn parse(command: &str) -> Self {
        let mut line = Self::default();
        if command.len() <= MAX_BYTES && nesting(command) <= MAX_NESTING {
            match rable::parse(command, false) {
                Ok(nodes) => nodes.iter().for_each(|node| line.walk(node, Flow::default())),
                Err(error) => line.syntax_error = Some(error.message().to_owned()),
            }
        }
        line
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
                self.command(assignments, words, redirects, flow)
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
                    self.walk(&item.command, Flow { background, fallback, ..flow });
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
                let bodies = std::iter::once(then_body).chain(else_body);
                bodies.for_each(|body| self.walk(body, Flow { conditional: true, ..flow }));
            }
            NodeKind::While { body, redirects, .. } | NodeKind::For { body, redirects, .. } => {
                let flow = self.redirected(redirects, branch);
                self.walk(body, flow);
            }
            NodeKind::Case { patterns, .. } => {
                patterns
                    .iter()
                    .flat_map(|pattern| &pattern.body)
                    .for_each(|body| self.walk(body, branch));
            }
            NodeKind::Negation { pipeline } => self.walk(pipeline, flow),
            NodeKind::Word { parts, .. } => parts.iter().for_each(|part| self.walk(part, flow)),
            NodeKind::CommandSubstitution { command, .. } => {
                self.walk(command, Flow { stdout_taken: true, ..flow })
            }
            NodeKind::ConditionalExpr { .. } => self.bashism = self.bashism.or(Some("[[ ]]")),
            NodeKind::ProcessSubstitution { .. } => self.bashism = self.bashism.or(Some("<( )")),
            _ => {}
        }
    }

    fn command(&mut self, assignments: &[Node], words: &[Node], redirects: &[Node], flow: Flow) {
        assignments.iter().chain(words).for_each(|word| self.walk(word, flow));
        self.assignments.extend(assignments.iter().map(Word::of));
        let flow = self.redirected(redirects, flow);
        let is_prefix =
            |word: &Word| WRAPPERS.contains(&word.source.as_str()) || word.source.contains('=');
        let words: Vec<_> = words.iter().map(Word::of).skip_while(is_prefix).collect();
        if let Some(program) = words.first() {
            self.bashism = self.bashism.or((program.source == "source").then_some("source"));
            self.calls.push(Call { words, flow });
        }
    }

    fn redirected(&mut self, redirects: &[Node], mut flow: Flow) -> Flow {
        for redirect in redirects {
            self.intricate |= is_intricate(redirect);
            let NodeKind::Redirect { op, target, fd, .. } = &redirect.kind else { continue };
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
    let depths = command.chars().scan(0_usize, |depth, next| {
        *depth = match next {
            '(' | '{' => *depth + 1,
            ')' | '}' => depth.saturating_sub(1),
            _ => *depth,
        };
        Some(*depth)
    });
    let words = command.split(|next: char| next.is_whitespace() || next == ';');
    let keywords = words.filter(|word| ["if", "while", "until", "for", "case", "!"].contains(word));
    depths.max().unwrap_or(0) + keywords.count()
}
