//! Text of which some parts are only known once the command runs.

use std::fmt;
use std::ops::{Add, Deref, Range};

use crate::UNKNOWN;

/// What can be said of a part that is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unknown {
    /// Whatever a program prints.
    Any,
    /// A variable that the command does not set. It may be empty.
    Unset,
    /// Such a variable outside quotes, as a word of its own. If it is empty, there is no word.
    UnsetWord,
    /// It names nothing worth guarding, as a variable that the command has checked does.
    Harmless,
    /// What a program has printed into a variable. In quotes it is a single name, not a list.
    OneName,
    /// The paths of the files in this entry of `Shell::listings`.
    Files(usize),
}

/// It reads as a `str` that shows each unknown part as [`UNKNOWN`]. That character is only for
/// show: the list of gaps says what is unknown, so no text in a command can pass for a gap.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    shown: String,
    /// Each unknown part with its offset in `shown`, in order.
    gaps: Vec<(usize, Unknown)>,
}

impl Unknown {
    pub fn is_unset(self) -> bool {
        matches!(self, Self::Unset | Self::UnsetWord)
    }
}

impl Text {
    pub fn unknown() -> Self {
        Unknown::Any.into()
    }

    /// Text from a lossy decoding, whose replacement characters stand for bytes that are not known.
    pub fn lossy(shown: impl Into<String>) -> Self {
        let shown = shown.into();
        let gaps = shown.match_indices(UNKNOWN).map(|(at, _)| (at, Unknown::Any)).collect();
        Self { shown, gaps }
    }

    pub fn join<'a>(items: impl IntoIterator<Item = &'a Self>, separator: &str) -> Self {
        let mut joined = Self::default();
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                joined.push_str(separator);
            }
            joined.push(item);
        }
        joined
    }

    pub fn as_str(&self) -> &str {
        &self.shown
    }

    pub fn is_known(&self) -> bool {
        self.gaps.is_empty()
    }

    pub fn is_in(&self, words: &[&str]) -> bool {
        words.contains(&self.as_str())
    }

    pub fn has(&self, wanted: Unknown) -> bool {
        self.gaps.iter().any(|(_, unknown)| *unknown == wanted)
    }

    pub fn lists_files(&self) -> bool {
        self.gaps.iter().any(|(_, unknown)| matches!(unknown, Unknown::Files(_)))
    }

    /// The unknown part that is all of the text.
    pub fn only(&self) -> Option<Unknown> {
        match self.gaps[..] {
            [(_, unknown)] if self.len() == UNKNOWN.len_utf8() => Some(unknown),
            _ => None,
        }
    }

    /// Whether nothing is left of it if the variables that the command does not set are empty.
    pub fn may_be_empty(&self) -> bool {
        self.len() == self.gaps.len() * UNKNOWN.len_utf8()
            && self.gaps.iter().all(|(_, unknown)| unknown.is_unset())
    }

    pub fn starts_unknown(&self) -> bool {
        self.gaps.first().is_some_and(|(at, _)| *at == 0)
    }

    pub fn ends_unknown(&self) -> bool {
        self.gaps.last().is_some_and(|(at, _)| at + UNKNOWN.len_utf8() == self.len())
    }

    pub fn push(&mut self, other: &Self) {
        let start = self.len();
        self.gaps.extend(other.gaps.iter().map(|(at, unknown)| (start + at, *unknown)));
        self.shown.push_str(&other.shown);
    }

    pub fn push_str(&mut self, known: &str) {
        self.shown.push_str(known);
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let first = self.gaps.partition_point(|(at, _)| *at < range.start);
        let within = self.gaps[first..].iter().take_while(|(at, _)| *at < range.end);
        let gaps = within.map(|(at, unknown)| (at - range.start, *unknown)).collect();
        Self { shown: self.shown[range].to_owned(), gaps }
    }

    /// What a `str` method such as `trim` or `split` has cut from this text, with its unknown parts.
    pub fn part(&self, piece: &str) -> Self {
        match piece.as_ptr().addr().checked_sub(self.as_ptr().addr()) {
            Some(start) if start + piece.len() <= self.len() => {
                self.slice(start..start + piece.len())
            }
            _ => piece.into(),
        }
    }

    /// The lines that are not empty. A NUL ends a line too, as after `find -print0`.
    pub fn items(&self) -> impl Iterator<Item = Self> {
        self.split(['\n', '\0']).filter(|line| !line.is_empty()).map(|line| self.part(line))
    }

    pub fn replaced(&self, from: &str, to: &Self) -> Self {
        let pieces: Vec<Self> = self.split(from).map(|piece| self.part(piece)).collect();
        let mut replaced = Self::default();
        for (index, piece) in pieces.iter().enumerate() {
            if index > 0 {
                replaced.push(to);
            }
            replaced.push(piece);
        }
        replaced
    }

    /// The text with something else in the place of each unknown part.
    pub fn filled(&self, fill: impl Fn(Unknown) -> Self) -> Self {
        let (mut filled, mut start) = (Self::default(), 0);
        for (at, unknown) in &self.gaps {
            filled.push_str(&self.shown[start..*at]);
            filled.push(&fill(*unknown));
            start = at + UNKNOWN.len_utf8();
        }
        filled + &self.shown[start..]
    }

    /// The text with each known stretch changed.
    pub fn with_known(&self, change: impl Fn(&str) -> String) -> Self {
        let (mut changed, mut start) = (Self::default(), 0);
        for (at, unknown) in &self.gaps {
            changed.push_str(&change(&self.shown[start..*at]));
            changed.push(&Self::from(*unknown));
            start = at + UNKNOWN.len_utf8();
        }
        changed + change(&self.shown[start..]).as_str()
    }

    /// The text as it is if the variables that the command does not set are empty.
    pub fn without_unset(&self) -> Self {
        self.filled(|unknown| if unknown.is_unset() { Self::default() } else { unknown.into() })
    }

    pub fn without_unknown(&self) -> Self {
        self.filled(|_| Self::default())
    }

    /// What follows the last slash, slashes at the end aside.
    pub fn file_name(&self) -> Self {
        self.part(self.trim_end_matches('/').rsplit('/').next().unwrap_or_default())
    }
}

impl From<Unknown> for Text {
    fn from(unknown: Unknown) -> Self {
        Self { shown: UNKNOWN.into(), gaps: vec![(0, unknown)] }
    }
}

impl From<String> for Text {
    fn from(shown: String) -> Self {
        Self { shown, gaps: Vec::new() }
    }
}

impl From<&str> for Text {
    fn from(known: &str) -> Self {
        known.to_owned().into()
    }
}

impl From<&std::path::Path> for Text {
    fn from(path: &std::path::Path) -> Self {
        Self::lossy(path.to_string_lossy())
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.shown
    }
}

impl PartialEq<str> for Text {
    fn eq(&self, other: &str) -> bool {
        self.shown == other
    }
}

impl Add<&str> for Text {
    type Output = Self;

    fn add(mut self, known: &str) -> Self {
        self.push_str(known);
        self
    }
}

impl Add<&Self> for Text {
    type Output = Self;

    fn add(mut self, other: &Self) -> Self {
        self.push(other);
        self
    }
}

impl fmt::Display for Text {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.shown)
    }
}

/// Known words, as the arguments of a program.
pub fn words(known: &[&str]) -> Vec<Text> {
    known.iter().map(|word| Text::from(*word)).collect()
}
