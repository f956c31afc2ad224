//! Groups, branches and loops, with zsh's short forms of them.

use anyhow::Result;

use super::tree::{Arm, Form, List, Part, Word, bare};
use super::{Parser, is_name_part};

impl Parser<'_> {
    /// `None` if a simple command comes next.
    pub(super) fn compound(&mut self) -> Result<Option<Form>> {
        if let Some(expression) = self.arithmetic()? {
            return Ok(Some(Form::Arithmetic(expression)));
        }
        if !self.is_at_empty_brackets() && self.eat("(") {
            let body = self.list()?;
            self.expect(")")?;
            return Ok(Some(Form::Subshell(body)));
        }
        let keyword = self.keyword();
        let parse: fn(&mut Self) -> Result<Form> = match keyword {
            "{" => Self::group,
            "if" => Self::branches,
            "while" => |parser| parser.while_loop(false),
            "until" => |parser| parser.while_loop(true),
            "for" | "select" => |parser| parser.for_loop(Self::loop_body),
            "foreach" => |parser| parser.for_loop(Self::body_before_end),
            "repeat" => Self::repeat,
            "case" => Self::case,
            "function" => Self::named_function,
            "[[" => Self::test,
            _ => return Ok(None),
        };
        self.at += keyword.len();
        parse(self).map(Some)
    }

    fn group(&mut self) -> Result<Form> {
        let mut body = self.braced()?;
        if self.eat_keyword("always") {
            self.expect_keyword("{")?;
            body.extend(self.braced()?);
        }
        Ok(Form::Group(body))
    }

    /// What follows a `{`.
    fn braced(&mut self) -> Result<List> {
        self.open_groups += 1;
        let body = self.list()?;
        self.open_groups -= 1;
        self.expect("}")?;
        Ok(body)
    }

    fn branches(&mut self) -> Result<Form> {
        let (mut branches, mut otherwise) = (Vec::new(), Vec::new());
        let is_short = loop {
            let condition = self.list()?;
            let is_short = !self.eat_keyword("then");
            branches.push((condition, if is_short { self.short_body()? } else { self.list()? }));
            if !self.eat_keyword("elif") {
                break is_short;
            }
        };
        if self.eat_keyword("else") {
            otherwise = if is_short { self.short_body()? } else { self.list()? };
        }
        if !is_short {
            self.expect_keyword("fi")?;
        }
        Ok(Form::If(branches, otherwise))
    }

    fn while_loop(&mut self, is_until: bool) -> Result<Form> {
        Ok(Form::While { is_until, condition: self.list()?, body: self.loop_body()? })
    }

    fn for_loop(&mut self, body: fn(&mut Self) -> Result<List>) -> Result<Form> {
        self.skip_blanks();
        if let Some(header) = self.arithmetic()? {
            return Ok(Form::Counted { header, body: body(self)? });
        }
        let mut names = Vec::new();
        while self.rest().starts_with(is_name_part)
            && (names.is_empty() || !matches!(self.keyword(), "in" | "do"))
        {
            names.push(self.take_while(is_name_part).to_string());
            self.skip_blanks();
        }
        self.skip_lines()?;
        let words = if self.eat_keyword("in") {
            let mut words = Vec::new();
            while let Some(word) = self.word()? {
                words.push(word);
            }
            Some(words)
        } else if self.eat("(") {
            Some(self.bracketed_words()?)
        } else {
            None
        };
        Ok(Form::For { names, words, body: body(self)? })
    }

    fn repeat(&mut self) -> Result<Form> {
        Ok(Form::Counted { header: self.word()?.unwrap_or_default(), body: self.loop_body()? })
    }

    fn loop_body(&mut self) -> Result<List> {
        self.skip_blanks();
        self.eat(";");
        self.skip_lines()?;
        if !self.eat_keyword("do") {
            return self.short_body();
        }
        let body = self.list()?;
        self.expect_keyword("done")?;
        Ok(body)
    }

    fn body_before_end(&mut self) -> Result<List> {
        let body = self.list_before("end")?;
        self.expect_keyword("end")?;
        Ok(body)
    }

    fn short_body(&mut self) -> Result<List> {
        if self.eat_keyword("{") { self.braced() } else { Ok(vec![self.statement()?]) }
    }

    fn case(&mut self) -> Result<Form> {
        let subject = self.word()?.unwrap_or_default();
        self.skip_lines()?;
        self.expect_keyword("in")?;
        let mut arms = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_keyword("esac") {
                return Ok(Form::Case { subject, arms });
            }
            self.eat("(");
            let mut patterns = Vec::new();
            loop {
                patterns.extend(self.word()?);
                self.skip_blanks();
                if !self.eat("|") {
                    break;
                }
            }
            self.expect(")")?;
            let body = self.list()?;
            let goes_on = self.eat_any(&[";;&", ";;", ";&", ";|"]).is_some_and(|end| end != ";;");
            arms.push(Arm { patterns, body, goes_on });
        }
    }

    fn named_function(&mut self) -> Result<Form> {
        let mut names = Vec::new();
        self.skip_blanks();
        while !self.rest().starts_with(['{', '('])
            && let Some(name) = self.word()?
        {
            names.push(bare(&name).unwrap_or_default().to_owned());
            self.skip_blanks();
        }
        self.eat_empty_brackets();
        self.function(names)
    }

    fn test(&mut self) -> Result<Form> {
        let mut words: Vec<Word> = Vec::new();
        loop {
            self.skip_lines()?;
            if self.eat_keyword("]]") {
                return Ok(Form::Test(words));
            }
            let before = words.last().and_then(|word| bare(word));
            let word = if matches!(before, Some("=~" | "==" | "=" | "!=")) {
                self.regular_expression()?
            } else if let Some(operator) = self.eat_any(&["&&", "||", "(", ")", "<", ">"]) {
                vec![Part::Bare(operator.into())]
            } else {
                self.adjoining_word()?
            };
            if word.is_empty() {
                return Err(self.invalid("`]]` is missing"));
            }
            words.push(word);
        }
    }
}
