//! Kinds of value that many settings share. Each is checked as it is read, so an error has a line.

use std::borrow::Cow;
use std::marker::PhantomData;
use std::ops::Deref;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Context, Error, anyhow};
use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::SeqAccessDeserializer;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::decode::Word;
use crate::globs::Anchored;

/// A path pattern. `*` stays within a folder, `**` crosses folders, and `{a,b}` is either.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Glob(String);

impl TryFrom<String> for Glob {
    type Error = Error;

    fn try_from(pattern: String) -> Result<Self, Error> {
        fast_glob::validate(&pattern)
            .map_err(|error| anyhow!("`{pattern}` is no glob: {error}"))?;
        Ok(Self(pattern))
    }
}

impl Glob {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn has_wildcard(&self) -> bool {
        self.0.contains(['*', '?', '[', '{'])
    }

    /// Tests an absolute path, without a look at the disk. A pattern that starts with neither `/`
    /// nor `~/` starts at `root`.
    pub fn matches(&self, path: &Path, root: &Path) -> bool {
        Anchored::as_written(self, root).matches(path)
    }
}

/// A regular expression. Start it with `(?i)` to ignore the case of ASCII letters.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Pattern(#[schemars(with = "String")] regex_lite::Regex);

impl TryFrom<String> for Pattern {
    type Error = Error;

    fn try_from(pattern: String) -> Result<Self, Error> {
        let compiled = regex_lite::Regex::new(&pattern);
        compiled.map(Self).map_err(|error| anyhow!("`{pattern}` is no regular expression: {error}"))
    }
}

impl Deref for Pattern {
    type Target = regex_lite::Regex;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// A length of time with its unit, such as "500ms", "30s", "10m", "4h", "14d" or "2w".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Period(pub Duration);

const SECONDS_A_DAY: u64 = 24 * 60 * 60;

impl Period {
    pub const fn seconds(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }

    pub const fn days(days: u64) -> Self {
        Self::seconds(days * SECONDS_A_DAY)
    }

    /// Whether a moment is less than this far from now.
    pub fn covers(self, moment: Timestamp) -> bool {
        Timestamp::now().duration_since(moment).unsigned_abs() < self.0
    }
}

impl FromStr for Period {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        // A capital M may mean months, and `keep = "3M"` must not become three minutes.
        let folded: String =
            text.chars().map(|c| if c == 'M' { c } else { c.to_ascii_lowercase() }).collect();
        let parse = || -> Result<Duration, jiff::Error> {
            let span: jiff::Span = folded.trim().parse()?;
            span.to_duration(jiff::SpanRelativeTo::days_are_24_hours())?.try_into()
        };
        let advice =
            || format!("`{text}` is no length of time; write one like 30s, 10m, 4h or 14d");
        parse().ok().map(Self).with_context(advice)
    }
}

impl TryFrom<String> for Period {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<Period> for String {
    fn from(Period(duration): Period) -> Self {
        match (duration.as_secs() / SECONDS_A_DAY, duration.as_secs() % SECONDS_A_DAY) {
            (days @ 1.., 0) => format!("{days}d"),
            _ => format!("{:#}", jiff::SignedDuration::try_from(duration).unwrap_or_default()),
        }
    }
}

/// A list that may be written as its only item.
#[derive(Clone, Debug, Serialize)]
pub struct OneOrMany<T>(pub Vec<T>);

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for OneOrMany<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

// An untagged enum would hide the item's own error message.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Items<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Items<T> {
            type Value = Vec<T>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("a string or a list of strings")
            }

            fn visit_str<E: de::Error>(self, item: &str) -> Result<Vec<T>, E> {
                T::deserialize(Word::new(item)).map(|item| vec![item])
            }

            fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Vec<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(items))
            }
        }

        deserializer.deserialize_any(Items(PhantomData)).map(Self)
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMany<T> {
    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMany{}", T::schema_name()).into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let item = generator.subschema_for::<T>();
        json_schema!({ "anyOf": [item, { "type": "array", "items": item }] })
    }
}
