//! A program's arguments, split as getopt would.

use super::among;

/// Options are named without their dashes, in space-separated lists such as `"r R recursive"`.
#[derive(Default)]
pub struct Args<'a> {
    options: Vec<(&'a str, Option<&'a str>)>,
    pub operands: Vec<&'a str>,
    /// How many operands came before a `--`.
    pub before_dashes: Option<usize>,
}

impl<'a> Args<'a> {
    /// Options may stand anywhere. Those in `valued` take a value.
    pub fn parse(words: &'a [String], valued: &str) -> Self {
        let mut args = Self::default();
        let mut rest = args.take_options(words, valued);
        while let Some((operand, later)) = rest.split_first() {
            args.operands.push(operand);
            let options_ended = args.before_dashes.is_some();
            rest = if options_ended { later } else { args.take_options(later, valued) };
        }
        args
    }

    /// The options before the first operand, and all words from there on.
    pub fn leading(words: &'a [String], valued: &str) -> (Self, &'a [String]) {
        let mut args = Self::default();
        let rest = args.take_options(words, valued);
        (args, rest)
    }

    pub fn has(&self, names: &str) -> bool {
        self.count(names) > 0
    }

    pub fn count(&self, names: &str) -> usize {
        self.options.iter().filter(|(name, _)| among(name, names)).count()
    }

    pub fn value(&self, names: &str) -> Option<&'a str> {
        self.values(names).last()
    }

    pub fn values(&self, names: &str) -> impl Iterator<Item = &'a str> {
        self.options.iter().filter(|(name, _)| among(name, names)).filter_map(|(_, value)| *value)
    }

    fn take_options(&mut self, mut words: &'a [String], valued: &str) -> &'a [String] {
        while let Some((word, rest)) = words.split_first() {
            if word == "--" {
                self.before_dashes = Some(self.operands.len());
                return rest;
            }
            match (word.strip_prefix("--"), word.strip_prefix('-')) {
                (Some(long), _) => {
                    let pair = long.split_once('=').map(|(name, value)| (name, Some(value)));
                    self.options.push(pair.unwrap_or((long, None)));
                }
                (_, Some(letters)) if !letters.is_empty() => self.add_letters(letters, valued),
                _ => break,
            }
            words = rest;
            if let Some((name, value @ None)) = self.options.last_mut()
                && among(name, valued)
                && let Some((next, rest)) = words.split_first()
            {
                *value = Some(next);
                words = rest;
            }
        }
        words
    }

    fn add_letters(&mut self, letters: &'a str, valued: &str) {
        for (at, letter) in letters.char_indices() {
            let (name, rest) = letters[at..].split_at(letter.len_utf8());
            if among(name, valued) {
                return self.options.push((name, Some(rest).filter(|rest| !rest.is_empty())));
            }
            self.options.push((name, None));
        }
    }
}
