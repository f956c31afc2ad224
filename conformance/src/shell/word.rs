//! One word of a command line, with its quoting resolved.

use rable::{Node, NodeKind};

#[derive(Clone, Debug, Default)]
pub(crate) struct Word {
    /// As written.
    pub source: String,
    pub pieces: Vec<Piece>,
}

#[derive(Clone, Debug)]
pub(crate) enum Piece {
    Text(String),
    /// `$NAME`, or `${NAME:-default}`.
    Variable {
        name: String,
        default: Option<String>,
        quoted: bool,
    },
    /// A command's output, or anything else that only running can tell.
    Computed {
        quoted: bool,
    },
}

impl Word {
    pub fn literal(text: &str) -> Self {
        Self { source: text.to_owned(), pieces: vec![Piece::Text(text.to_owned())] }
    }

    pub fn of(node: &Node) -> Self {
        let NodeKind::Word { value, parts, .. } = &node.kind else {
            return Self { source: String::new(), pieces: vec![Piece::Computed { quoted: true }] };
        };
        let mut quote = None;
        let pieces = parts.iter().map(|part| match &part.kind {
            NodeKind::WordLiteral { value } => Piece::Text(unquote(value, &mut quote)),
            NodeKind::ParamExpansion { param, op, arg }
                if matches!(op.as_deref(), None | Some(":-" | "-")) =>
            {
                let default = op.as_ref().map(|_| arg.clone().unwrap_or_default());
                Piece::Variable { name: param.clone(), default, quoted: quote.is_some() }
            }
            _ => Piece::Computed { quoted: quote.is_some() },
        });
        Self { source: value.clone(), pieces: pieces.collect() }
    }

    /// The word's value, when it has no expansion.
    pub fn text(&self) -> Option<String> {
        self.expand(|_, _| None)
    }

    /// The word's value, when `lookup` knows each variable, given its name and default.
    pub fn expand(&self, lookup: impl Fn(&str, Option<&str>) -> Option<String>) -> Option<String> {
        let value = |piece: &Piece| match piece {
            Piece::Text(text) => Some(text.clone()),
            Piece::Variable { name, default, .. } => lookup(name, default.as_deref()),
            Piece::Computed { .. } => None,
        };
        self.pieces.iter().map(value).collect()
    }

    /// The word with `output` for its one command substitution.
    pub fn with_output(mut self, output: &str) -> Option<Self> {
        let mut computed =
            self.pieces.iter_mut().filter(|piece| matches!(piece, Piece::Computed { .. }));
        *computed.next()? = Piece::Text(output.to_owned());
        Some(self)
    }

    pub fn uses(&self, variable: &str) -> bool {
        self.pieces
            .iter()
            .any(|piece| matches!(piece, Piece::Variable { name, .. } if name == variable))
    }
}

/// Removes quotes and escapes. `quote` is the one that is open, before and after.
fn unquote(source: &str, quote: &mut Option<char>) -> String {
    let mut text = String::new();
    let mut chars = source.chars();
    while let Some(next) = chars.next() {
        match (*quote, next) {
            (None, '\'' | '"') => *quote = Some(next),
            (Some(open), _) if open == next => *quote = None,
            (None, '\\') => text.extend(chars.next()),
            (Some('"'), '\\') if chars.as_str().starts_with(['$', '`', '"', '\\']) => {
                text.extend(chars.next());
            }
            _ => text.push(next),
        }
    }
    text
}
