//! Personal data that has a shape. A pattern is compiled only when a rule asks for it.

use std::sync::OnceLock;

use hookwright_secrets::Found;
use regex_lite::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use strum::{EnumCount, IntoStaticStr};

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema, EnumCount, IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Personal {
    Email,
    Phone,
    /// A United States social security number.
    Ssn,
    Card,
    Iban,
    Money,
    Date,
    /// A home folder, which holds a user's name.
    HomePath,
}

impl Personal {
    fn pattern(self) -> &'static str {
        match self {
            Self::Email => r"[\w.+%-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}",
            Self::Phone => {
                r"\+\d([ .()-]{0,2}\d){7,14}\b|(\(\d{3}\) ?|\b\d{3}[ .-])\d{3}[ .-]\d{4}\b|\b0\d{2,4} \d{3,4} ?\d{3,4}\b"
            }
            Self::Ssn => r"\b\d{3}-\d{2}-\d{4}\b",
            Self::Card => r"\b[2-6]\d{3}([ -]?\d{4}[ -]?\d{4}[ -]?\d{4}|[ -]?\d{6}[ -]?\d{4,5})\b",
            Self::Iban => r"\b[A-Z]{2}\d{2}( ?[A-Z0-9]{4}){2,7}( ?[A-Z0-9]{1,3})?\b",
            Self::Money => concat!(
                r"(?i)([$€£¥₪₹] ?|\b(USD|EUR|GBP) ?)\d([\d,.]*\d)?( ?(k|m|bn?|thousand|million|billion)\b)?",
                r"|\b\d([\d,.]*\d)? ?(k|m|million|billion)? ?((USD|EUR|GBP|dollars|euros|pounds)\b|€)"
            ),
            Self::Date => concat!(
                r"\b\d{4}-[01]\d-[0-3]\d|\b[0-3]?\d[/.][0-3]?\d[/.]\d{4}\b",
                r"|\b([0-3]?\d )?(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.? ([0-3]?\d,? )?\d{4}\b"
            ),
            Self::HomePath => r"(/home/|/Users/|[A-Z]:\\Users\\)[\w.-]+",
        }
    }

    pub fn find(self, text: &str) -> impl Iterator<Item = Found> {
        static COMPILED: [OnceLock<Regex>; Personal::COUNT] = [const { OnceLock::new() }; _];
        let compile = || Regex::new(self.pattern()).expect("a valid pattern");
        let is_valid = move |value: &str| match self {
            Self::Card => passes_luhn(value),
            Self::Iban => passes_mod_97(value),
            _ => true,
        };
        let found = COMPILED[self as usize].get_or_init(compile).find_iter(text);
        found
            .filter(move |found| is_valid(found.as_str()))
            .map(move |found| Found { range: found.range(), kind: self.into() })
    }
}

fn passes_luhn(number: &str) -> bool {
    let digits =
        number.chars().rev().filter_map(|c| c.to_digit(10)).zip([1, 2].into_iter().cycle());
    digits.map(|(digit, weight)| digit * weight / 10 + digit * weight % 10).sum::<u32>() % 10 == 0
}

fn passes_mod_97(iban: &str) -> bool {
    let values = iban[4..].chars().chain(iban[..4].chars()).filter_map(|c| c.to_digit(36));
    values.fold(0, |rest, value| (rest * if value < 10 { 10 } else { 100 } + value) % 97) == 1
}
