//! Words, and the quotes in them.

use anyhow::Result;

use super::tree::{Part, Word};
use super::{Invalid, Parser, ends_word};
use crate::shell::Dialect;
use crate::shell::text::Text;

impl Parser<'_> {
    /// `None` at an operator or the end of the line.
    pub(super) fn word(&mut self) -> Result<Option<Word>> {
        self.skip_blanks();
        let word = self.adjoining_word()?;
        Ok(if word.is_empty() { None } else { Some(word) })
    }

    /// The word that starts right here, which may be empty.
    pub(super) fn adjoining_word(&mut self) -> Result<Word> {
        let mut word = Vec::new();
        while let Some(next) = self.peek() {
            if self.is_at_process() || (word.is_empty() && self.rest().starts_with("=(")) {
                word.push(self.process()?);
            } else if let Some(length) = self.number_range() {
                self.at += length;
                push_bare(&mut word, &"[0-9]*".into());
            } else if next == '(' && !self.is_at_empty_brackets() {
                self.bracket_group(&mut word)?;
            } else if ends_word(next) {
                break;
            } else {
                self.unquoted_part(&mut word)?;
            }
        }
        Ok(word)
    }

    /// What follows `=~` or `==`, in which `|` and brackets are text.
    pub(super) fn regular_expression(&mut self) -> Result<Word> {
        let mut word = Vec::new();
        loop {
            match self.peek() {
                Some('(') => self.bracket_group(&mut word)?,
                Some(next) if next == '|' && !self.rest().starts_with("||") || !ends_word(next) => {
                    self.unquoted_part(&mut word)?;
                }
                _ => return Ok(word),
            }
        }
    }

    /// The length of zsh's pattern `<1-20>`, if one comes next.
    pub(super) fn number_range(&self) -> Option<usize> {
        let digits = |text: &'_ str| {
            text.len() - text.trim_start_matches(|c: char| c.is_ascii_digit()).len()
        };
        let from = self.rest().strip_prefix('<')?;
        let to = from[digits(from)..].strip_prefix('-')?;
        let after = to[digits(to)..].strip_prefix('>')?;
        (self.dialect == Dialect::Zsh).then_some(self.rest().len() - after.len())
    }

    /// Brackets within a pattern: `!(a|b)`, or zsh's `(a|b)` and qualifiers such as `*(.)`.
    fn bracket_group(&mut self, word: &mut Word) -> Result<()> {
        let mut depth = 0;
        loop {
            match self.peek() {
                None => return Err(self.invalid("`)` is missing")),
                Some('(') => depth += 1,
                Some(')') => depth -= 1,
                Some(_) => {}
            }
            self.unquoted_part(word)?;
            if depth == 0 {
                return Ok(());
            }
        }
    }

    /// Reads one character at least.
    pub(super) fn unquoted_part(&mut self, word: &mut Word) -> Result<()> {
        self.count_part()?;
        let Some(next) = self.peek() else { return Ok(()) };
        match next {
            '\'' => {
                self.at += 1;
                word.push(Part::Quoted(self.take_while(|character| character != '\'')));
                self.expect("'")?;
            }
            '"' => {
                self.at += 1;
                self.double_quoted(word)?;
            }
            '\\' => {
                self.at += 1;
                if self.eat_any(&["\n", "\r\n"]).is_none() {
                    word.push(Part::Quoted(self.take(self.peek().map_or(0, char::len_utf8))));
                }
            }
            '$' if self.eat("$'") => word.push(Part::Quoted(self.ansi_quoted()?)),
            '$' if self.eat("$\"") => self.double_quoted(word)?,
            '$' | '`' => match self.expansion(false)? {
                Some(part) => word.push(part),
                None => push_bare(word, &self.take(1)),
            },
            '{' | ',' | '}' => word.push(Part::Bare(self.take(1))),
            _ if ends_word(next) || matches!(next, '/' | '[' | ']') => {
                push_bare(word, &self.take(1));
            }
            _ => {
                let plain = self.take_while(|c| !ends_word(c) && !"'\"\\$`{,}/[]".contains(c));
                push_bare(word, &plain);
            }
        }
        Ok(())
    }

    /// What follows a `"`.
    fn double_quoted(&mut self, word: &mut Word) -> Result<()> {
        if self.peek() == Some('"') {
            word.push(Part::Quoted(Text::default()));
        }
        while !matches!(self.peek(), None | Some('"')) {
            self.quoted_part(word, "$`\"\\")?;
        }
        self.expect("\"")
    }

    /// The body of a heredoc, or an arithmetic expression. The shell finds a fault in one only as it
    /// expands it, so what comes before the fault still runs.
    pub(super) fn document(&mut self) -> Result<Word> {
        let mut word = Vec::new();
        while self.peek().is_some() {
            let start = self.at;
            match self.quoted_part(&mut word, "$`\\") {
                Err(error) if error.is::<Invalid>() => {
                    word.push(Part::Quoted(self.code.slice(start..self.code.len())));
                    break;
                }
                other => other?,
            }
        }
        Ok(word)
    }

    /// Reads one character at least. A backslash escapes only the characters in `special`.
    fn quoted_part(&mut self, word: &mut Word, special: &str) -> Result<()> {
        self.count_part()?;
        let text = match self.peek() {
            Some('\\') if self.eat("\\\n") => return Ok(()),
            Some('\\') => {
                if self.rest()[1..].starts_with(|escaped| special.contains(escaped)) {
                    self.at += 1;
                }
                self.take(1)
            }
            Some('$' | '`') => match self.expansion(true)? {
                Some(part) => {
                    word.push(part);
                    return Ok(());
                }
                None => self.take(1),
            },
            _ => self.take_while(|character| !special.contains(character)),
        };
        match word.last_mut() {
            Some(Part::Quoted(earlier)) => earlier.push(&text),
            _ => word.push(Part::Quoted(text)),
        }
        Ok(())
    }

    /// What follows `$'`.
    fn ansi_quoted(&mut self) -> Result<Text> {
        let start = self.at;
        loop {
            self.take_while(|character| !matches!(character, '\'' | '\\'));
            if !self.eat("\\") {
                break;
            }
            self.at += self.peek().map_or(0, char::len_utf8);
        }
        let text = self.code.slice(start..self.at);
        self.expect("'")?;
        Ok(unescaped(&text))
    }
}

fn push_bare(word: &mut Word, text: &Text) {
    match word.last_mut() {
        Some(Part::Bare(earlier)) if !earlier.is_in(&["{", ",", "}"]) => earlier.push(text),
        _ => word.push(Part::Bare(text.clone())),
    }
}

/// With the backslash escapes of C, as `$'…'`, `printf` and `echo -e` read them.
pub fn unescaped(text: &Text) -> Text {
    let (mut plain, mut rest) = (Text::default(), text.as_str());
    while let Some((before, after)) = rest.split_once('\\') {
        plain.push(&text.part(before));
        let (character, length) = escape(after).unwrap_or(('\\', 0));
        plain.push_str(character.encode_utf8(&mut [0; 4]));
        rest = &after[length..];
    }
    plain + &text.part(rest)
}

/// The character that the text after a backslash stands for, and how many bytes spell it.
fn escape(text: &str) -> Option<(char, usize)> {
    let (start, radix, most) = match text.chars().next()? {
        'n' => return Some(('\n', 1)),
        't' => return Some(('\t', 1)),
        'r' => return Some(('\r', 1)),
        'e' | 'E' => return Some(('\x1b', 1)),
        same @ ('\\' | '\'' | '"') => return Some((same, 1)),
        'x' => (1, 16, 2),
        'u' => (1, 16, 4),
        '0'..='7' => (0, 8, 3),
        _ => return None,
    };
    let end = start + text[start..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
    Some((char::from_u32(u32::from_str_radix(&text[start..end], radix).ok()?)?, end))
}
