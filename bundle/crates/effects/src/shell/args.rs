//! A program's arguments, split as getopt would.

use super::text::Text;

/// The names of options, without their dashes.
pub type Names<'a> = &'a [&'a str];

#[derive(Default)]
pub struct Args<'a> {
    options: Vec<(&'a str, Option<Text>)>,
    pub operands: Vec<&'a Text>,
    /// How many operands came before a `--`.
    pub before_dashes: Option<usize>,
}

impl<'a> Args<'a> {
    /// Options may stand anywhere. Those in `valued` take a value.
    pub fn parse(words: &'a [Text], valued: Names) -> Self {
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
    pub fn leading(words: &'a [Text], valued: Names) -> (Self, &'a [Text]) {
        let mut args = Self::default();
        let rest = args.take_options(words, valued);
        (args, rest)
    }

    pub fn has(&self, names: Names) -> bool {
        self.count(names) > 0
    }

    pub fn count(&self, names: Names) -> usize {
        self.options.iter().filter(|(name, _)| names.contains(name)).count()
    }

    pub fn value(&self, names: Names) -> Option<&Text> {
        self.values(names).pop()
    }

    pub fn values(&self, names: Names) -> Vec<&Text> {
        let named = self.options.iter().filter(|(name, _)| names.contains(name));
        named.filter_map(|(_, value)| value.as_ref()).collect()
    }

    /// The operands as they are shown, to match on.
    pub fn words(&self) -> Vec<&'a str> {
        self.operands.iter().map(|operand| operand.as_str()).collect()
    }

    /// The operands after the first `count`.
    pub fn after(&self, count: usize) -> &[&'a Text] {
        self.operands.get(count..).unwrap_or_default()
    }

    fn take_options(&mut self, mut words: &'a [Text], valued: Names) -> &'a [Text] {
        while let Some((word, rest)) = words.split_first() {
            if word == "--" {
                self.before_dashes = Some(self.operands.len());
                return rest;
            }
            match (word.strip_prefix("--"), word.strip_prefix('-')) {
                (Some(long), _) => {
                    let pair =
                        long.split_once('=').map(|(name, value)| (name, Some(word.part(value))));
                    self.options.push(pair.unwrap_or((long, None)));
                }
                (_, Some(letters)) if !letters.is_empty() => {
                    self.add_letters(word, letters, valued);
                }
                _ => break,
            }
            words = rest;
            if let Some((name, value @ None)) = self.options.last_mut()
                && valued.contains(name)
                && let Some((next, rest)) = words.split_first()
            {
                *value = Some(next.clone());
                words = rest;
            }
        }
        words
    }

    fn add_letters(&mut self, word: &Text, letters: &'a str, valued: Names) {
        for (at, letter) in letters.char_indices() {
            let (name, rest) = letters[at..].split_at(letter.len_utf8());
            if valued.contains(&name) && !rest.is_empty() {
                return self.options.push((name, Some(word.part(rest))));
            }
            self.options.push((name, None));
        }
    }
}

/// The words from the first operand on.
pub fn after_options<'a>(words: &'a [Text], valued: Names) -> &'a [Text] {
    Args::leading(words, valued).1
}

/// These paths, or else the current folder.
pub fn or_here(paths: &[&Text]) -> Vec<Text> {
    if paths.is_empty() { vec![".".into()] } else { paths.iter().copied().cloned().collect() }
}
