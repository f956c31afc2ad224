//! How the first release knew a rule in stored state, so that what it stored still counts.

use std::collections::BTreeMap;

use hookwright_base::text;

use super::template::Piece;
use super::{Program, all_rules};
use crate::config::Config;

/// Its keys were the rule's kind, position and name.
fn is_old(key: &str) -> bool {
    key.split_once(' ').is_some_and(|(kind, rest)| {
        ["label", "context", "action", "check", "gate", "job"].contains(&kind)
            && rest.starts_with(|c: char| c.is_ascii_digit())
    })
}

pub fn has_old_keys<T>(marks: &BTreeMap<String, T>) -> bool {
    marks.keys().any(|key| is_old(key))
}

/// Hands each old mark to the rule that stands at its position now. A key may go on after a space.
pub fn rename_marks<T>(marks: &mut BTreeMap<String, T>, config: &Config) {
    if !has_old_keys(marks) {
        return;
    }
    for rule in all_rules(config) {
        let old = format!("{} {} {}", rule.kind, rule.index, rule.name.unwrap_or_default());
        let is_its_own = |key: &String, _: &mut T| {
            key.strip_prefix(&old).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
        };
        let found: Vec<_> = marks.extract_if(.., is_its_own).collect();
        for (key, mark) in found {
            marks.entry(key.replacen(&old, &rule.id(), 1)).or_insert(mark);
        }
    }
}

/// A queued job was known by its name and count of namesakes, or else by a digest of this text.
pub fn old_job_id(name: Option<&str>, namesakes: usize, run: &Program) -> String {
    if let Some(name) = name {
        return format!("{name} {namesakes}");
    }
    let mut words = Vec::new();
    for word in &run.words {
        let pieces: Vec<String> = word.0.iter().map(spelled).collect();
        words.push(format!("Template([{}])", pieces.join(", ")));
    }
    let script = run.script.map_or("None".into(), |at| format!("Some({at})"));
    text::digest(format!("Some(Program {{ words: [{}], script: {script} }})", words.join(", ")))
}

fn spelled(piece: &Piece) -> String {
    match piece {
        Piece::Text(text) => format!("Text({text:?})"),
        Piece::Field(field) => {
            let name = field.to_string();
            let words = name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]);
            format!("Field({})", words.collect::<String>())
        }
    }
}
