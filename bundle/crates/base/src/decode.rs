//! Turns parsed TOML into settings.
//!
//! The `toml` crate's own deserializer cannot read a keyword in another letter case, and it
//! compiles each struct's reader four times over, for forms that no setting has.

use std::marker::PhantomData;
use std::{fmt, slice};

use serde::de::value::SeqDeserializer;
use serde::de::{
    self, DeserializeOwned, DeserializeSeed, Error as _, IntoDeserializer, Unexpected, Visitor,
};
use serde::{Deserializer, forward_to_deserialize_any};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

/// Any TOML text as a `T`.
pub fn from_toml<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    from_table(DeTable::parse(text)?.into_inner())
}

pub fn from_table<T: DeserializeOwned>(table: DeTable) -> Result<T, Error> {
    T::deserialize(Node(&DeValue::Table(table)))
}

#[derive(Debug)]
pub struct Error {
    message: String,
    /// Where the innermost key or value at fault starts in the text.
    pub offset: Option<usize>,
}

impl Error {
    fn within<T>(mut self, place: &Spanned<T>) -> Self {
        self.offset.get_or_insert(place.span().start);
        self
    }

    fn unknown(what: &str, name: &str, known: &[&str]) -> Self {
        let likeness = |known: &str| strsim::jaro_winkler(&name.to_lowercase(), known);
        let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        Error::custom(match nearest.filter(|nearest| likeness(nearest) > 0.7) {
            Some(nearest) => format!("unknown {what} `{name}` (did you mean `{nearest}`?)"),
            None => format!("unknown {what} `{name}`, expected one of `{}`", known.join("`, `")),
        })
    }
}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { message: message.to_string(), offset: None }
    }

    fn unknown_field(key: &str, known: &[&str]) -> Self {
        Self::unknown("key", key, known)
    }

    fn unknown_variant(keyword: &str, known: &[&str]) -> Self {
        Self::unknown("value", keyword, known)
    }
}

impl From<toml::de::Error> for Error {
    fn from(error: toml::de::Error) -> Self {
        let offset = error.span().map(|span| span.start);
        Self { message: error.message().trim_end().to_owned(), offset }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A key or a string. As a keyword it may be in any letter case, with `_` or a space for `-`.
pub struct Word<'a, E>(&'a str, PhantomData<E>);

impl<'a, E> Word<'a, E> {
    pub fn new(word: &'a str) -> Self {
        Self(word, PhantomData)
    }
}

impl<'de, E: de::Error> Deserializer<'de> for Word<'_, E> {
    type Error = E;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        visitor.visit_str(self.0)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &str,
        _keywords: &[&str],
        visitor: V,
    ) -> Result<V::Value, E> {
        let keyword = self.0.trim().to_ascii_lowercase().replace(['_', ' '], "-");
        visitor.visit_enum(keyword.as_str().into_deserializer())
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

/// One value, read as two types. Only this module's reader can give one.
#[derive(serde::Deserialize)]
pub struct Twice<A, B>(pub A, pub B);

struct Node<'a>(&'a DeValue<'a>);

impl Node<'_> {
    fn read<'de, S: DeserializeSeed<'de>>(
        value: &Spanned<DeValue>,
        seed: S,
    ) -> Result<S::Value, Error> {
        seed.deserialize(Node(value.get_ref())).map_err(|error| error.within(value))
    }

    fn mismatch(&self, expected: &str) -> Error {
        Error::invalid_type(Unexpected::Other(self.0.type_str()), &expected)
    }
}

impl<'de> Deserializer<'de> for Node<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            DeValue::String(text) => visitor.visit_str(text),
            DeValue::Integer(number) => {
                let number = i64::from_str_radix(number.as_str(), number.radix());
                visitor.visit_i64(number.map_err(Error::custom)?)
            }
            DeValue::Float(number) => {
                visitor.visit_f64(number.as_str().parse().map_err(Error::custom)?)
            }
            DeValue::Boolean(flag) => visitor.visit_bool(*flag),
            DeValue::Datetime(time) => visitor.visit_str(&time.to_string()),
            DeValue::Array(items) => visitor.visit_seq(Items(items.iter())),
            DeValue::Table(table) => visitor.visit_map(Entries::of(table)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _name: &str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        name: &str,
        _length: usize,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if name != "Twice" {
            return self.deserialize_any(visitor);
        }
        visitor.visit_seq(SeqDeserializer::new([Node(self.0), self].into_iter()))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0 {
            DeValue::Array(items) => visitor.visit_seq(Items(items.iter())),
            DeValue::Table(_) => Err(self.mismatch("a list; give each header [[two brackets]]")),
            _ => Err(self.mismatch("a list in [brackets]")),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &str,
        _keys: &[&str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let table = self.0.as_table().ok_or_else(|| self.mismatch("a table"))?;
        visitor.visit_map(Entries::of(table))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        name: &'static str,
        keywords: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        let word = self.0.as_str().ok_or_else(|| self.mismatch("a word in quotes"))?;
        Word::new(word).deserialize_enum(name, keywords, visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        tuple map identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Node<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

struct Items<'a>(slice::Iter<'a, Spanned<DeValue<'a>>>);

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Error;

    fn next_element_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        self.0.next().map(|item| Node::read(item, seed)).transpose()
    }
}

struct Entries<'a> {
    rest: toml::map::Iter<'a, Spanned<DeString<'a>>, Spanned<DeValue<'a>>>,
    value: Option<&'a Spanned<DeValue<'a>>>,
}

impl<'a> Entries<'a> {
    fn of(table: &'a DeTable<'a>) -> Self {
        Self { rest: table.iter(), value: None }
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Error;

    fn next_key_seed<S: DeserializeSeed<'de>>(
        &mut self,
        seed: S,
    ) -> Result<Option<S::Value>, Error> {
        let Some((key, value)) = self.rest.next() else {
            return Ok(None);
        };
        self.value = Some(value);
        let name = Word::<Error>::new(key.get_ref());
        seed.deserialize(name).map(Some).map_err(|error| error.within(key))
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Error> {
        Node::read(self.value.take().ok_or_else(|| Error::custom("a value lacks a key"))?, seed)
    }
}
