//! A config file's text and value, and where in the text each part of the value stands.

mod edit;
pub(super) mod front_matter;

use std::collections::HashMap;
use std::io::Read;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};
use hookwright_schemas::Host;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions, ast};
use serde_json::{Value, json};
use toml::de::{DeTable, DeValue};

use crate::agents;
use crate::finding::Location;

const COPILOT_POLICY: &str = "policy.d";
const MAX_MIB: u64 = 4;

const JSON_WITH_COMMENTS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

#[derive(Clone)]
pub(super) struct Document {
    pub host: Host,
    pub text: String,
    /// Read leniently, so that a stray comma hides no other fault. Null when even that fails.
    pub value: Value,
    /// Why the agent cannot parse the file, and at which byte.
    pub syntax_error: Option<(String, usize)>,
    /// Pointers to keys that stand twice in one object.
    pub repeated: Vec<String>,
    pub file: PathBuf,
    /// The pointer, within the file, to what `value` holds under `hooks`.
    events_at: String,
    /// Where each part of the value starts: for a member of an object, at its key.
    offsets: HashMap<String, usize>,
    /// Where the value of each member starts.
    value_offsets: HashMap<String, usize>,
    line_starts: Vec<usize>,
}

impl Document {
    pub fn read(host: Host, file: &Path) -> Result<Self> {
        Self::parse(host, file, agents::of(host).config.allows_bom)
    }

    /// As [`Self::read`], for the hooks file of a plugin.
    pub fn read_in_plugin(host: Host, file: &Path) -> Result<Self> {
        Self::parse(host, file, agents::of(host).config.allows_bom_in_plugin)
    }

    fn parse(host: Host, file: &Path, allows_bom: bool) -> Result<Self> {
        let mut bytes = Vec::new();
        fs_err::File::open(file)?.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes)?;
        ensure!(
            bytes.len() as u64 <= MAX_MIB << 20,
            "{} is larger than {MAX_MIB} MiB",
            file.display()
        );
        let whole = String::from_utf8_lossy(&bytes);
        let text = whole.strip_prefix('\u{feff}').unwrap_or(&whole);
        let mut document = Self {
            host,
            text: text.to_owned(),
            value: Value::Null,
            syntax_error: None,
            repeated: Vec::new(),
            file: tidy(file),
            events_at: "/hooks".to_owned(),
            offsets: HashMap::new(),
            value_offsets: HashMap::new(),
            line_starts: std::iter::once(0)
                .chain(text.match_indices('\n').map(|(at, _)| at + 1))
                .collect(),
        };
        if text.contains('\0') {
            document.syntax_error =
                Some(("it holds NUL bytes, as a file saved in UTF-16 does".into(), 0));
        } else if agents::of(host).config.requires_utf8
            && let Err(error) = str::from_utf8(&bytes)
        {
            document.syntax_error = Some(("it is not UTF-8".into(), error.valid_up_to()));
        } else if let (Host::OpenCode, Some(parts)) =
            (host, hookwright_schemas::bridge::split(text))
        {
            // Blanks in place of the code before the hooks keep every offset true.
            document.parse_json(&(" ".repeat(parts.head.len()) + parts.json), false);
        } else if is_markdown(file) {
            document.parse_front_matter(text);
        } else if document.is_toml() {
            ensure!(
                agents::of(host).config.reads_toml,
                "{} does not read hooks from TOML",
                host.title()
            );
            document.parse_toml(text);
        } else {
            document.parse_json(text, text.len() < whole.len() && !allows_bom);
        }
        Ok(document)
    }

    pub fn is_toml(&self) -> bool {
        self.file.extension().is_some_and(|extension| extension == "toml")
    }

    /// Whether it lies where an administrator puts Copilot CLI's hooks.
    pub fn is_copilot_policy(&self) -> bool {
        let in_folder =
            |file: PathBuf| file.parent().is_some_and(|folder| folder.ends_with(COPILOT_POLICY));
        self.host == Host::Copilot && std::path::absolute(&self.file).is_ok_and(in_folder)
    }

    /// The object of events at `pointer`, as a hooks file of its own.
    pub fn events_at(&self, pointer: &str) -> Self {
        let inside = self.repeated.iter().filter_map(|key| key.strip_prefix(pointer));
        let repeated = inside.filter(|rest| rest.starts_with('/'));
        Self {
            value: json!({ "hooks": self.value.pointer(pointer) }),
            repeated: repeated.map(|rest| format!("/hooks{rest}")).collect(),
            events_at: pointer.to_owned(),
            ..self.clone()
        }
    }

    /// Where the value at this JSON Pointer stands: for a member of an object, at its key.
    pub fn locate(&self, pointer: &str) -> Location {
        self.at_offset(self.offsets.get(&self.in_file(pointer)).copied().unwrap_or(0))
    }

    /// The pointer within the file to what `pointer` names in `value`.
    fn in_file(&self, pointer: &str) -> String {
        match pointer.strip_prefix("/hooks") {
            Some(rest) => format!("{}{rest}", self.events_at),
            None => pointer.to_owned(),
        }
    }

    pub fn at_offset(&self, offset: usize) -> Location {
        let line = self.line_starts.partition_point(|&start| start <= offset);
        let before = self.text.get(self.line_starts[line - 1]..offset).unwrap_or_default();
        Location { file: self.file.clone(), line, column: before.chars().count() + 1 }
    }

    fn parse_json(&mut self, text: &str, has_refused_bom: bool) {
        if agents::of(self.host).config.allows_empty_file && text.trim().is_empty() {
            self.value = json!({});
            return;
        }
        self.syntax_error = if has_refused_bom {
            Some(("it starts with a byte order mark".into(), 0))
        } else {
            self.json_error(text)
        };
        let lenient = ParseOptions { allow_trailing_commas: true, ..JSON_WITH_COMMENTS };
        self.value = jsonc_parser::parse_to_serde_value(text, &lenient).unwrap_or_default();
        let tree = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &lenient);
        if let Some(root) = tree.ok().and_then(|tree| tree.value) {
            self.index_json(&root, "");
        }
    }

    fn json_error(&self, text: &str) -> Option<(String, usize)> {
        if agents::of(self.host).config.allows_comments {
            let error = jsonc_parser::parse_to_value(text, &JSON_WITH_COMMENTS).err()?;
            return Some((error.kind().to_string(), error.range().start));
        }
        let error = serde_json::from_str::<Value>(text).err()?;
        let offset = self.line_starts.get(error.line().saturating_sub(1))?
            + error.column().saturating_sub(1);
        let message = error.to_string();
        let is_comment = text.get(offset..).is_some_and(|rest| rest.starts_with('/'));
        let cause = if is_comment {
            "comments are not allowed"
        } else {
            message.split(" at line ").next()?
        };
        Some((cause.to_owned(), offset))
    }

    fn index_json(&mut self, node: &ast::Value, pointer: &str) {
        match node {
            ast::Value::Object(object) => {
                for member in &object.properties {
                    let pointer = child(pointer, member.name.as_str());
                    if self
                        .offsets
                        .insert(pointer.clone(), member.start())
                        .is_some_and(|at| at > object.start())
                    {
                        self.repeated.push(pointer.clone());
                    }
                    self.value_offsets.insert(pointer.clone(), member.value.start());
                    self.index_json(&member.value, &pointer);
                }
            }
            ast::Value::Array(array) => {
                for (index, item) in array.elements.iter().enumerate() {
                    let pointer = format!("{pointer}/{index}");
                    self.offsets.insert(pointer.clone(), item.start());
                    self.value_offsets.insert(pointer.clone(), item.start());
                    self.index_json(item, &pointer);
                }
            }
            _ => {}
        }
    }

    fn parse_toml(&mut self, text: &str) {
        match toml::from_str(text).and_then(|value| Ok((value, DeTable::parse(text)?))) {
            Ok((value, tree)) => {
                self.value = value;
                self.index_toml(&DeValue::Table(tree.into_inner()), "");
            }
            Err(error) => {
                self.syntax_error =
                    Some((error.message().to_owned(), error.span().map_or(0, |span| span.start)));
            }
        }
    }

    fn index_toml(&mut self, node: &DeValue, pointer: &str) {
        let members = node.as_table().into_iter().flatten();
        let members =
            members.map(|(key, value)| (child(pointer, key.get_ref()), key.span().start, value));
        let items = node.as_array().into_iter().flatten().enumerate();
        let items =
            items.map(|(index, item)| (format!("{pointer}/{index}"), item.span().start, item));
        for (pointer, offset, value) in members.chain(items) {
            self.index_toml(value.get_ref(), &pointer);
            self.value_offsets.insert(pointer.clone(), value.span().start);
            self.offsets.insert(pointer, offset);
        }
    }
}

/// The JSON Pointer to a member of the object at `pointer`.
pub(super) fn child(pointer: &str, key: &str) -> String {
    format!("{pointer}/{}", key.replace('~', "~0").replace('/', "~1"))
}

pub(super) fn is_markdown(file: &Path) -> bool {
    file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
}

/// The path without its `.` parts, so that one file has one name in a report.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let tidy: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
    if tidy.as_os_str().is_empty() { PathBuf::from(".") } else { tidy }
}
