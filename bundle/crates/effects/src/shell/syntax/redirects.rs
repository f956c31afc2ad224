//! Redirections, and the bodies of heredocs.

use std::cell::OnceCell;
use std::rc::Rc;

use anyhow::Result;

use super::tree::{Part, Redirect, Word};
use super::{Parser, ends_word, is_name};
use crate::shell::text::Text;

/// Each comes before the shorter ones that it starts with. Those with `!` are zsh's.
const OPERATORS: &[&str] = &[
    "<<<", "<<-", "<<", "<>", "<&", "<", "&>>!", "&>>|", "&>>", "&>!", "&>|", "&>", ">>!", ">>|",
    ">>&", ">>", ">&!", ">&|", ">&", ">!", ">|", ">",
];

/// A heredoc whose body starts on the next line.
pub struct PendingDocument {
    delimiter: String,
    is_quoted: bool,
    strips_tabs: bool,
    body: Rc<OnceCell<Word>>,
}

impl Parser<'_> {
    pub(super) fn redirect(&mut self) -> Result<Option<Redirect>> {
        self.skip_blanks();
        let (start, rest) = (self.at, self.rest());
        let prefix = &rest[..rest.find(ends_word).unwrap_or(rest.len())];
        let is_named =
            prefix.strip_prefix('{').and_then(|name| name.strip_suffix('}')).is_some_and(is_name);
        let descriptor = if is_named { Some(u32::MAX) } else { prefix.parse().ok() };
        if descriptor.is_some() && !rest[prefix.len()..].starts_with('&') {
            self.at += prefix.len();
        }
        let is_word = self.is_at_process() || self.number_range().is_some();
        let Some(operator) = (if is_word { None } else { self.eat_any(OPERATORS) }) else {
            self.at = start;
            return Ok(None);
        };
        self.skip_blanks();
        let target_start = self.at;
        let Some(target) = self.word()? else {
            return Err(self.invalid(format!("nothing follows `{operator}`")));
        };
        if !matches!(operator, "<<" | "<<-") {
            return Ok(Some(Redirect::File { descriptor, operator, target }));
        }
        let spelled = &self.code[target_start..self.at];
        let body = Rc::new(OnceCell::new());
        self.documents.push(PendingDocument {
            delimiter: spelled.replace(['\'', '"', '\\'], ""),
            is_quoted: spelled.contains(['\'', '"', '\\']),
            strips_tabs: operator == "<<-",
            body: Rc::clone(&body),
        });
        Ok(Some(Redirect::Document(body)))
    }

    /// Reads the bodies of the heredocs on the line that has just ended.
    pub(super) fn read_documents(&mut self) -> Result<()> {
        for document in std::mem::take(&mut self.documents) {
            let text = self.document_text(&document);
            let body = if document.is_quoted {
                vec![Part::Quoted(text)]
            } else {
                self.apart(&text, Parser::document)?
            };
            document.body.get_or_init(|| body);
        }
        Ok(())
    }

    /// The end of the code also ends a heredoc.
    fn document_text(&mut self, document: &PendingDocument) -> Text {
        let mut text = Text::default();
        while let Some(whole) = self.rest().split_inclusive('\n').next() {
            let line = if document.strips_tabs { whole.trim_start_matches('\t') } else { whole };
            match line.strip_prefix(&document.delimiter) {
                Some("" | "\n" | "\r\n") => {
                    self.at += whole.len();
                    break;
                }
                // Bash lets the bracket of `$(cat <<END` follow the delimiter.
                Some(after) if after.starts_with(')') && self.depth > 1 => {
                    self.at += whole.len() - after.len();
                    break;
                }
                _ => {
                    self.at += whole.len();
                    text.push(&self.code.part(line));
                }
            }
        }
        text
    }
}
