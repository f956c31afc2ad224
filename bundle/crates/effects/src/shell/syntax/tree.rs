//! What the parser makes of shell code.

use std::cell::OnceCell;
use std::rc::Rc;

use crate::shell::text::Text;

pub type List = Vec<Statement>;

/// Pipelines joined by `&&` and `||`.
pub struct Statement {
    pub first: Pipeline,
    pub rest: Vec<(Joint, Pipeline)>,
    pub in_background: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Joint {
    And,
    Or,
}

pub struct Pipeline {
    pub is_negated: bool,
    pub commands: Vec<Command>,
}

pub struct Command {
    pub form: Form,
    pub redirects: Vec<Redirect>,
    /// Counted from 0.
    pub line: usize,
}

pub enum Form {
    Simple(Simple),
    Group(List),
    Subshell(List),
    /// Each condition with its body, and then what follows `else`.
    If(Vec<(List, List)>, List),
    While {
        is_until: bool,
        condition: List,
        body: List,
    },
    /// Without words, it goes through the arguments.
    For {
        names: Vec<String>,
        words: Option<Vec<Word>>,
        body: List,
    },
    /// `for ((…))` and zsh's `repeat`, which run the body any number of times.
    Counted {
        header: Word,
        body: List,
    },
    Case {
        subject: Word,
        arms: Vec<Arm>,
    },
    /// With no name, zsh runs it at once.
    Function {
        names: Vec<String>,
        body: Rc<Command>,
    },
    /// The words and operators between `[[` and `]]`.
    Test(Vec<Word>),
    Arithmetic(Word),
}

#[derive(Default)]
pub struct Simple {
    /// Those in front of the program, or the operands of `export` and its like.
    pub assignments: Vec<Assignment>,
    pub words: Vec<Word>,
}

pub struct Assignment {
    pub name: String,
    pub target: Target,
    pub value: Value,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Whole,
    /// `name+=`
    End,
    /// `name[index]=`
    Item,
}

pub enum Value {
    One(Word),
    Array(Vec<Word>),
}

pub struct Arm {
    pub patterns: Vec<Word>,
    pub body: List,
    /// It ends in `;&` or `;;&`, so later arms may run too.
    pub goes_on: bool,
}

pub enum Redirect {
    /// The body comes after the end of the line, and is filled in then.
    Document(Rc<OnceCell<Word>>),
    File {
        descriptor: Option<u32>,
        operator: &'static str,
        target: Word,
    },
}

pub type Word = Vec<Part>;

#[derive(Clone)]
pub enum Part {
    /// It may be a pattern. Each `{`, `,` and `}` is a part of its own.
    Bare(Text),
    Quoted(Text),
    Expansion {
        expansion: Rc<Expansion>,
        is_quoted: bool,
    },
}

pub enum Expansion {
    Parameter(Parameter),
    /// `$(…)` or backticks.
    Output(List),
    /// `<(…)`, `>(…)` or zsh's `=(…)`.
    Process(List),
    Arithmetic(Word),
}

#[derive(Default)]
pub struct Parameter {
    /// What stands before the name: `#`, `!`, or zsh's `=` and flags in brackets.
    pub flags: String,
    pub name: String,
    /// What zsh takes in place of a name, as in `${(f)"$(ls)"}`.
    pub inner: Word,
    pub subscript: Option<Word>,
    pub operator: &'static str,
    pub operand: Word,
    /// What follows the second slash of `${name/operand/replacement}`.
    pub replacement: Word,
}

/// The text of a word that has neither quotes nor expansions.
pub fn bare(word: &[Part]) -> Option<&str> {
    match word {
        [Part::Bare(text)] => Some(text),
        _ => None,
    }
}

impl Assignment {
    pub fn runs_command(&self) -> bool {
        let words = match &self.value {
            Value::One(word) => std::slice::from_ref(word),
            Value::Array(words) => words,
        };
        words.iter().flatten().any(|part| {
            matches!(part, Part::Expansion { expansion, .. } if matches!(**expansion, Expansion::Output(_)))
        })
    }
}
