//! Edits to JSON text that leave every other byte alone.
//!
//! `remove` undoes `append` exactly. The parser's own editing interface does not: it opens up
//! one-line objects and arrays, and they stay open.

use std::ops::Range;

use anyhow::{Context, Result};
use jsonc_parser::ast::Value as Node;
use jsonc_parser::common::Ranged;
use jsonc_parser::tokens::Token;
use jsonc_parser::{CollectOptions, ParseOptions, parse_to_ast};
use serde::Serialize;
use serde_json::Value;
use serde_json::ser::{PrettyFormatter, Serializer};

/// A key or an array index, as in a JSON pointer.
pub type Path<'a> = [&'a str];

/// How the file's own lines are laid out.
pub struct Style {
    newline: &'static str,
    indent: String,
}

/// An object or array, as byte offsets.
struct Container {
    close: usize,
    members: Vec<Member>,
    commas: Vec<usize>,
}

struct Member {
    name: String,
    /// With the key, if there is one.
    span: Range<usize>,
    value_start: usize,
}

impl Style {
    pub fn of(text: &str) -> Self {
        let keys = text.lines().filter(|line| line.trim_start().starts_with('"'));
        let mut margins = keys.map(|line| &line[..line.len() - line.trim_start().len()]);
        Self {
            newline: if text.contains("\r\n") { "\r\n" } else { "\n" },
            indent: margins.find(|margin| !margin.is_empty()).unwrap_or("  ").to_owned(),
        }
    }

    fn line(&self, depth: usize) -> String {
        format!("{}{}", self.newline, self.indent.repeat(depth))
    }

    fn render(&self, value: &Value, depth: usize) -> Result<String> {
        let mut text = Vec::new();
        let formatter = PrettyFormatter::with_indent(self.indent.as_bytes());
        value.serialize(&mut Serializer::with_formatter(&mut text, formatter))?;
        Ok(String::from_utf8(text)?.replace('\n', &self.line(depth)))
    }
}

/// Adds a last member to the object (with a key) or array (without) at `path`.
pub fn append(
    text: &mut String,
    style: &Style,
    path: &Path,
    key: Option<&str>,
    value: &Value,
) -> Result<()> {
    let Container { close, members, .. } = Container::at(text, path)?;
    let depth = path.len() + 1;
    let key = key.map(|key| format!("{}: ", Value::from(key))).unwrap_or_default();
    let member = format!("{}{key}{}", style.line(depth), style.render(value, depth)?);
    let after_comments = text[..close].trim_end().len();
    if members.is_empty() {
        text.insert_str(close, &style.line(path.len()));
    }
    text.insert_str(after_comments, &member);
    if let Some(last) = members.last() {
        text.insert(last.span.end, ',');
    }
    Ok(())
}

pub fn replace(text: &mut String, style: &Style, path: &Path, value: &Value) -> Result<()> {
    let (container, index) = Container::around(text, path)?;
    let member = &container.members[index];
    text.replace_range(member.value_start..member.span.end, &style.render(value, path.len())?);
    Ok(())
}

pub fn remove(text: &mut String, path: &Path) -> Result<()> {
    let (Container { close, members, commas }, index) = Container::around(text, path)?;
    let Range { start, end } = members[index].span;
    let comma_after = |from| commas.iter().copied().find(|at| *at >= from).context("no comma");
    if index + 1 < members.len() {
        text.remove(comma_after(end)?);
        let next = text.len() - text[end..].trim_start().len();
        text.replace_range(start..next, "");
        return Ok(());
    }
    if members.len() == 1 {
        let margin = text[..close].trim_end_matches([' ', '\t']);
        let own_line = margin.strip_suffix("\r\n").or(margin.strip_suffix('\n'));
        let is_blank = text[end..close].trim().is_empty();
        if is_blank && let Some(own_line) = own_line {
            text.replace_range(own_line.len()..close, "");
        }
    }
    text.replace_range(text[..start].trim_end().len()..end, "");
    if let Some(previous) = index.checked_sub(1) {
        text.remove(comma_after(members[previous].span.end)?);
    }
    Ok(())
}

impl Container {
    fn at(text: &str, path: &Path) -> Result<Self> {
        let with_tokens = CollectOptions { tokens: true, ..CollectOptions::default() };
        let parsed = parse_to_ast(text, &with_tokens, &ParseOptions::default())?;
        let missing = || format!("there is nothing at /{}", path.join("/"));
        let mut node = parsed.value.as_ref().with_context(missing)?;
        for name in path {
            // Of two equal keys, agents read the last.
            let mut found = members(node).into_iter().rev().filter(|(it, _)| it.name == *name);
            node = found.next().with_context(missing)?.1;
        }
        let commas = parsed.tokens.iter().flatten().filter(|found| found.token == Token::Comma);
        Ok(Self {
            close: node.end() - 1,
            members: members(node).into_iter().map(|(member, _)| member).collect(),
            commas: commas.map(|comma| comma.range.start).collect(),
        })
    }

    /// The container that holds `path`, and the index there.
    fn around(text: &str, path: &Path) -> Result<(Self, usize)> {
        let (name, parent) = path.split_last().context("the root has no container")?;
        let container = Self::at(text, parent)?;
        let index = container.members.iter().rposition(|member| member.name == *name);
        Ok((container, index.with_context(|| format!("there is nothing at /{}", path.join("/")))?))
    }
}

fn members<'a, 'text>(node: &'a Node<'text>) -> Vec<(Member, &'a Node<'text>)> {
    let member = |name, start, value: &'a Node<'text>| {
        (Member { name, span: start..value.end(), value_start: value.start() }, value)
    };
    match node {
        Node::Object(object) => {
            let properties = object.properties.iter();
            properties
                .map(|property| {
                    member(property.name.as_str().into(), property.name.start(), &property.value)
                })
                .collect()
        }
        Node::Array(array) => {
            let elements = array.elements.iter().enumerate();
            elements.map(|(index, it)| member(index.to_string(), it.start(), it)).collect()
        }
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};
    use serde_json::json;

    use super::*;

    fn gap() -> impl Strategy<Value = &'static str> {
        proptest::sample::select(&["", " ", "\n", "\r\n\t", "\n\n  ", " /* , */ ", " // é,\n"][..])
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn remove_undoes_append(items in prop::collection::vec((gap(), gap()), 0..3), end in gap()) {
            let items: Vec<_> = items.iter().map(|(before, after)| format!("{before}1{after}")).collect();
            let original = format!("{{\"a\":[{}{end}]}}", items.join(","));
            let mut text = original.clone();
            append(&mut text, &Style::of(&original), &["a"], None, &json!({ "b": [2] })).unwrap();
            let read: Value = jsonc_parser::parse_to_serde_value(&text, &jsonc_parser::ParseOptions::default()).unwrap();
            prop_assert_eq!(&read["a"][items.len()], &json!({ "b": [2] }));
            remove(&mut text, &["a", &items.len().to_string()]).unwrap();
            prop_assert_eq!(text, original);
        }
    }
}
