//! The YAML at the top of a skill, command or agent.

use serde_json::{Value, json};
use serde_saphyr::granit_parser::{Event, Parser};

use super::{Document, child};

/// The start of `text`, up to the line that closes its front matter.
fn front_matter(text: &str) -> Option<&str> {
    let mut lines = text.split_inclusive('\n');
    let mut end = lines.next().filter(|first| first.trim_end() == "---")?.len();
    for line in lines {
        if line.trim_end() == "---" {
            return Some(&text[..end]);
        }
        end += line.len();
    }
    None
}

pub fn has_hooks(text: &str) -> bool {
    front_matter(text.trim_start_matches('\u{feff}'))
        .is_some_and(|yaml| yaml.lines().any(|line| line.starts_with("hooks:")))
}

/// The YAML with all but its `hooks` blanked, so that every byte keeps its place.
///
/// Claude Code forgives a `description` or an `argument-hint` that is not valid YAML.
fn only_hooks(yaml: &str) -> String {
    let mut kept = String::new();
    let mut is_in_hooks = false;
    for line in yaml.split_inclusive('\n') {
        if !line.starts_with([' ', '\t', '-', '#', '\r', '\n']) {
            is_in_hooks = line.starts_with("hooks:");
        }
        if is_in_hooks {
            kept += line;
        } else {
            kept += &" ".repeat(line.len() - 1);
            kept.push('\n');
        }
    }
    kept
}

fn parse(yaml: &str) -> Result<Value, serde_saphyr::Error> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        with_snippet: false,
        duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
    };
    serde_saphyr::from_str_with_options(yaml, options)
}

/// A list or an object whose parts are being read.
enum Open {
    List { pointer: String, count: usize },
    Object { pointer: String, key: Option<String> },
}

impl Document {
    pub(super) fn parse_front_matter(&mut self, text: &str) {
        let whole = front_matter(text).unwrap_or_default();
        let yaml = if parse(whole).is_ok() { whole.to_owned() } else { only_hooks(whole) };
        match parse(&yaml) {
            Ok(value) => {
                self.index_yaml(&yaml);
                self.value = match value.get("hooks").filter(|hooks| !hooks.is_null()) {
                    Some(hooks) => json!({ "hooks": hooks }),
                    None => json!({}),
                };
            }
            Err(error) => {
                let line = error.location().map_or(1, |at| at.line() as usize);
                let offset = self.line_starts.get(line.saturating_sub(1)).copied().unwrap_or(0);
                let message = error.to_string();
                let cause = message.split(" at line ").next().unwrap_or_default();
                self.syntax_error =
                    Some((format!("its front matter is not YAML ({cause})"), offset));
            }
        }
    }

    fn index_yaml(&mut self, yaml: &str) {
        let mut open: Vec<Open> = Vec::new();
        for (event, span) in Parser::new_from_str(yaml).map_while(Result::ok) {
            if matches!(event, Event::SequenceEnd { .. } | Event::MappingEnd { .. }) {
                open.pop();
            }
            if !event.is_node() {
                continue;
            }
            let offset = span.start.byte_offset().unwrap_or_default();
            let pointer = match open.last_mut() {
                None => String::new(),
                Some(Open::List { pointer, count }) => {
                    let item = format!("{pointer}/{count}");
                    *count += 1;
                    self.offsets.insert(item.clone(), offset);
                    item
                }
                Some(Open::Object { pointer, key }) => {
                    if let Some(member) = key.take() {
                        member
                    } else {
                        let member = child(pointer, event.scalar().map_or("", |(name, _)| name));
                        self.offsets.insert(member.clone(), offset);
                        *key = Some(member);
                        continue;
                    }
                }
            };
            self.value_offsets.insert(pointer.clone(), offset);
            match event {
                Event::SequenceStart { .. } => open.push(Open::List { pointer, count: 0 }),
                Event::MappingStart { .. } => open.push(Open::Object { pointer, key: None }),
                _ => {}
            }
        }
    }
}
