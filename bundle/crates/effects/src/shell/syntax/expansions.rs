//! What starts with `$`, a backtick or `<(`.

use std::rc::Rc;

use anyhow::Result;

use super::tree::{Expansion, List, Parameter, Part, Word};
use super::{Invalid, Parser, is_name_part};
use crate::shell::Dialect;
use crate::shell::text::Text;

/// Each comes before the shorter ones that it starts with.
const OPERATORS: &[&str] = &[
    ":-", ":=", ":?", ":+", ":#", ":", "-", "=", "?", "+", "##", "#", "%%", "%", "//", "/#", "/%",
    "/", "^^", "^", ",,", ",", "@",
];
const SPECIAL_NAMES: &[&str] = &["@", "*", "#", "?", "-", "$", "!"];
/// In zsh these follow a name without braces, as in `$file:h`.
const MODIFIERS: &[&str] = &[":h", ":t", ":r", ":e", ":a", ":A", ":l", ":u", ":P", ":q", ":Q"];

impl Parser<'_> {
    /// `None` for a `$` that is only text.
    pub(super) fn expansion(&mut self, is_quoted: bool) -> Result<Option<Part>> {
        let start = self.at;
        let expansion = self.nested(|parser| {
            if parser.eat("`") {
                return Ok(Some(Expansion::Output(parser.backticks(is_quoted)?)));
            }
            parser.at += 1;
            parser.after_dollar(is_quoted)
        })?;
        if expansion.is_none() {
            self.at = start;
        }
        Ok(expansion.map(|expansion| Part::Expansion { expansion: Rc::new(expansion), is_quoted }))
    }

    fn after_dollar(&mut self, is_quoted: bool) -> Result<Option<Expansion>> {
        Ok(Some(if let Some(expression) = self.arithmetic()? {
            Expansion::Arithmetic(expression)
        } else if self.eat("(") {
            Expansion::Output(self.substitution(")")?)
        } else if self.eat_any(&["{ ", "{\n"]).is_some() {
            Expansion::Output(self.substitution("}")?)
        } else if self.eat("{") {
            Expansion::Parameter(self.braced_parameter(is_quoted)?)
        } else {
            return Ok(self.plain_parameter()?.map(Expansion::Parameter));
        }))
    }

    pub(super) fn is_at_process(&self) -> bool {
        self.rest().starts_with("<(") || self.rest().starts_with(">(")
    }

    pub(super) fn process(&mut self) -> Result<Part> {
        self.at += 2;
        let body = self.nested(|parser| parser.substitution(")"))?;
        Ok(Part::Expansion { expansion: Rc::new(Expansion::Process(body)), is_quoted: true })
    }

    /// A heredoc that was opened before the substitution starts only after it.
    fn substitution(&mut self, closing: &str) -> Result<List> {
        let outer = (std::mem::take(&mut self.documents), std::mem::take(&mut self.open_groups));
        let body = self.list();
        self.documents.splice(0..0, outer.0);
        self.open_groups = outer.1;
        let body = body?;
        self.expect(closing)?;
        Ok(body)
    }

    /// The shell parses the code between backticks only as it runs it, so a fault there refuses nothing.
    fn backticks(&mut self, is_quoted: bool) -> Result<List> {
        let mut code = Text::default();
        loop {
            code.push(&self.take_while(|character| !matches!(character, '`' | '\\')));
            if !self.eat("\\") {
                break;
            }
            match self.peek() {
                Some('`' | '\\' | '$') => code.push(&self.take(1)),
                Some('"') if is_quoted => code.push(&self.take(1)),
                _ => code.push_str("\\"),
            }
        }
        self.expect("`")?;
        match self.apart(&code, Parser::program) {
            Err(error) if error.is::<Invalid>() => Ok(Vec::new()),
            parsed => parsed,
        }
    }

    /// The expression in `((…))`, unless those brackets turn out to open two subshells.
    pub(super) fn arithmetic(&mut self) -> Result<Option<Word>> {
        let Some(inner) = self.rest().strip_prefix("((") else { return Ok(None) };
        let mut depth = 0;
        let end = inner.find(|character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            depth < 0
        });
        let Some(end) = end.filter(|end| inner[*end..].starts_with("))")) else { return Ok(None) };
        let expression = self.code.part(&inner[..end]);
        self.at += end + "(())".len();
        self.apart(&expression, Parser::document).map(Some)
    }

    fn plain_parameter(&mut self) -> Result<Option<Parameter>> {
        let mut parameter = Parameter::default();
        let is_zsh = self.dialect == Dialect::Zsh;
        let has_flag = self
            .rest()
            .strip_prefix(['=', '~', '#', '+', '^'])
            .is_some_and(|name| name.starts_with(is_name_part));
        if is_zsh && has_flag {
            parameter.flags = self.take(1).to_string();
        }
        parameter.name = match self.peek() {
            Some('0'..='9') => self.take(1).to_string(),
            _ => self.parameter_name(),
        };
        if parameter.name.is_empty() {
            return Ok(None);
        }
        if is_zsh {
            let line = self.rest().split(['\n', '"', ' ']).next().unwrap_or_default();
            if line.contains(']') && self.eat("[") {
                parameter.subscript = Some(self.word_before(&[']'], false)?);
                self.expect("]")?;
            }
            let start = self.at;
            while self.eat_any(MODIFIERS).is_some() {}
            if self.at > start {
                parameter.operator = ":";
                parameter.operand = vec![Part::Bare(self.code.slice(start + 1..self.at))];
            }
        }
        Ok(Some(parameter))
    }

    fn parameter_name(&mut self) -> String {
        match self.eat_any(SPECIAL_NAMES) {
            Some(name) => name.to_owned(),
            None => self.take_while(is_name_part).to_string(),
        }
    }

    /// What follows `${`.
    fn braced_parameter(&mut self, is_quoted: bool) -> Result<Parameter> {
        let mut parameter = Parameter::default();
        if self.eat("(") {
            parameter.flags = self.take_while(|character| character != ')').to_string();
            self.expect(")")?;
        }
        while self
            .rest()
            .strip_prefix(['#', '!', '=', '~', '^', '+'])
            .is_some_and(|name| !name.starts_with(['}', ':']))
        {
            parameter.flags.push_str(&self.take(1));
        }
        if ["\"", "${", "$(", "`"].iter().any(|opening| self.rest().starts_with(opening)) {
            self.unquoted_part(&mut parameter.inner)?;
        } else {
            parameter.name = self.parameter_name();
        }
        if self.eat("[") {
            parameter.subscript = Some(self.word_before(&[']'], false)?);
            self.expect("]")?;
        }
        parameter.operator = self.eat_any(OPERATORS).unwrap_or_default();
        if parameter.operator.starts_with('/') {
            parameter.operand = self.word_before(&['/', '}'], false)?;
            self.eat("/");
            parameter.replacement = self.word_before(&['}'], false)?;
        } else {
            let is_pattern = parameter.operator.starts_with(['#', '%']);
            parameter.operand = self.word_before(&['}'], is_quoted && !is_pattern)?;
        }
        self.expect("}")?;
        Ok(parameter)
    }

    /// Text that may hold blanks and operators. Within double quotes, a `'` in it is only text.
    fn word_before(&mut self, ends: &[char], in_quotes: bool) -> Result<Word> {
        let (mut word, mut open_subscripts) = (Vec::new(), 0_usize);
        while let Some(next) = self.peek() {
            match next {
                '[' => open_subscripts += 1,
                ']' if open_subscripts > 0 => open_subscripts -= 1,
                _ if ends.contains(&next) => break,
                '\'' if in_quotes => {
                    word.push(Part::Quoted(self.take(1)));
                    continue;
                }
                _ => {}
            }
            self.unquoted_part(&mut word)?;
        }
        Ok(word)
    }
}
