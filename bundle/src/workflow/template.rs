//! The one template syntax. A template is read once, from config, so what fills it is never read again.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use anyhow::{Error, Result, anyhow};
use hookwright_base::{places, text};
use schemars::JsonSchema;
use serde::Deserialize;
use strum::{Display, EnumString, VariantNames};

use super::{Facts, read_state};

/// Bytes of a prompt or reply that fill a placeholder.
const TEXT_LIMIT: usize = 8000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Field {
    Path,
    Paths,
    Text,
    Prompt,
    Reply,
    Command,
    Message,
    Tool,
    Labels,
    Scope,
    ScopePath,
    Root,
    Cwd,
    Session,
    Date,
    Started,
    Hookwright,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Piece {
    Text(String),
    Field(Field),
}

/// Text with placeholders such as `{path}`. `{{path}}` gives `{path}`; other braces are plain text.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
pub struct Template(pub(super) Vec<Piece>);

impl TryFrom<String> for Template {
    type Error = Error;

    fn try_from(source: String) -> Result<Self> {
        let (mut pieces, mut plain, mut rest) = (Vec::new(), String::new(), source.as_str());
        while let Some(at) = rest.find('{') {
            plain.push_str(&rest[..at]);
            let inside = &rest[at + 1..];
            let escaped = inside.strip_prefix('{').and_then(|inner| name_before("}}", inner));
            rest = if let Some((name, after)) = escaped {
                plain.extend(["{", name, "}"]);
                after
            } else if let Some((name, after)) = name_before("}", inside)
                && !rest[..at].ends_with('$')
            {
                let field = name.parse().map_err(|_| unknown(name))?;
                pieces.extend([Piece::Text(std::mem::take(&mut plain)), Piece::Field(field)]);
                after
            } else {
                plain.push('{');
                inside
            };
        }
        pieces.push(Piece::Text(plain + rest));
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        Ok(Self(pieces))
    }
}

/// A leading name that `closing` follows, and the text after that.
fn name_before<'a>(closing: &str, text: &'a str) -> Option<(&'a str, &'a str)> {
    let end = text.find(|c: char| !c.is_ascii_lowercase() && c != '_').filter(|end| *end > 0)?;
    Some((&text[..end], text[end..].strip_prefix(closing)?))
}

fn unknown(name: &str) -> Error {
    let known = Field::VARIANTS.join(", ");
    anyhow!("{{{name}}} is no placeholder ({known}); write {{{{{name}}}}} for the text itself")
}

impl Template {
    /// For a reader: paths start at the project's root, and secrets are masked.
    pub fn render(&self, facts: &Facts) -> String {
        let shown = |field| match field {
            Field::Path | Field::Paths => facts.listed(&facts.paths),
            Field::ScopePath => facts.shown(&PathBuf::from(field.value(facts))),
            Field::Hookwright => places::own_command(),
            _ => hookwright_secrets::scrub(&field.value(facts).to_string_lossy()).into_owned(),
        };
        self.fill(shown)
    }

    pub(super) fn fill<T: From<String> + FromIterator<T>>(
        &self,
        mut value: impl FnMut(Field) -> T,
    ) -> T {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone().into(),
            Piece::Field(field) => value(*field),
        };
        self.0.iter().map(text).collect()
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Field(field) => Some(*field),
            Piece::Text(_) => None,
        })
    }
}

impl Field {
    /// For a program: paths are absolute, so none can pass for an option.
    pub(super) fn value(self, facts: &Facts) -> OsString {
        let event = &facts.hook.event;
        let scope = || facts.scopes().ok()?.into_iter().next();
        let state = || read_state(facts.hook, Clone::clone).unwrap_or_default();
        let value: OsString = match self {
            Self::Path | Self::Paths => {
                let paths: Vec<_> = facts.paths.iter().map(|path| path.as_os_str()).collect();
                paths.join("\n".as_ref())
            }
            Self::Text | Self::Prompt | Self::Reply | Self::Command | Self::Message => {
                text::cut(&facts.text(), TEXT_LIMIT).into_owned().into()
            }
            Self::Tool => event.call().map_or("", |call| &call.name).into(),
            Self::Labels => {
                let labels: Vec<_> = state().labels.into_iter().map(|label| label.name).collect();
                labels.join(", ").into()
            }
            Self::Scope => scope().map(|scope| scope.name).unwrap_or_default().into(),
            Self::ScopePath => scope().as_ref().map_or(facts.root(), |scope| &scope.folder).into(),
            Self::Root => facts.root().into(),
            Self::Cwd => event.cwd.clone().into(),
            Self::Session => event.session.clone().into(),
            Self::Date => jiff::ZonedDateTime::now().date().to_string().into(),
            Self::Started => {
                format!("{:.0}", state().started.unwrap_or_else(jiff::Timestamp::now)).into()
            }
            Self::Hookwright => {
                hookwright_base::places::own_program().map_or("hookwright".into(), Into::into)
            }
        };
        // No argument or variable can hold a NUL.
        let spaced = value.into_vec().into_iter().map(|byte| if byte == 0 { b' ' } else { byte });
        OsString::from_vec(spaced.collect())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn filled(source: &str, value: &str) -> Result<String> {
        Ok(Template::try_from(source.to_owned())?.fill(|_| value.to_owned()))
    }

    #[test]
    fn only_a_lower_case_name_in_braces_is_a_placeholder() {
        let source = r#"{path} {{path}} ${home} {"a":{"b":1}} {{.Id}} *.{ts,tsx} {} {"#;
        let expected = r#"X {path} ${home} {"a":{"b":1}} {{.Id}} *.{ts,tsx} {} {"#;
        assert_eq!(filled(source, "X").unwrap(), expected);
        assert!(filled("{pth}", "").unwrap_err().to_string().contains("{{pth}}"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_read_or_refused_and_loses_nothing(source in r"(\{|\}|\$|path|x|é| ){0,16}") {
            let bare = |text: &str| text.replace(['{', '}'], "");
            match filled(&source, "path") {
                Ok(text) => prop_assert_eq!(bare(&text), bare(&source)),
                Err(error) => prop_assert!(error.to_string().contains("is no placeholder")),
            }
        }

        #[test]
        fn a_value_is_never_expanded(plain in r"[a-z }é]{0,6}", value in r"(\{path\}|\{\{|\}|\PC){0,8}") {
            let text = filled(&format!("{plain}{{text}}{plain}{{path}}"), &value).unwrap();
            prop_assert_eq!(text, format!("{plain}{value}{plain}{value}"));
        }
    }
}
