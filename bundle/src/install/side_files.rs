//! Lines that an install adds to files other than the settings. Each is marked as ours.

use anyhow::{Context, Result, ensure};
use hookwright_base::decode;
use serde_json::Value;

const MARK: &str = "# Hookwright";

/// Lines of git's `info/exclude` that keep one file, named from the root, out of commits.
fn exclusion(file: &str) -> String {
    format!("{MARK}: one person's hooks\n/{file}\n")
}

/// It goes first, so that a last line without a newline needs no mending.
pub fn excluding(text: &str, file: &str) -> String {
    if text.contains(&exclusion(file)) { text.to_owned() } else { exclusion(file) + text }
}

pub fn not_excluding(text: &str, file: &str) -> String {
    text.replacen(&exclusion(file), "", 1)
}

fn header(table: &str) -> String {
    format!("\n[{table}] {MARK}\n")
}

fn assignment(key: &str) -> String {
    format!("{key} = true {MARK}\n")
}

/// TOML in which `table.key` is true.
pub fn pinning(text: &str, table: &str, key: &str) -> Result<String> {
    let setting = |text: &str| -> Result<Option<bool>> {
        Ok(decode::from_toml::<Value>(text)?[table][key].as_bool())
    };
    if let Some(enabled) = setting(text)? {
        ensure!(enabled, "it sets `{table}.{key} = false`, so no hook would run");
        return Ok(text.to_owned());
    }
    let in_new_table = format!("{text}{}{}", header(table), assignment(key));
    let after_header = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some(
            line.contains(table).then(|| [&text[..*end], &assignment(key), &text[*end..]].concat()),
        )
    });
    let mut candidates = std::iter::once(in_new_table).chain(after_header.flatten());
    let pinned = candidates.find(|candidate| matches!(setting(candidate), Ok(Some(true))));
    pinned.with_context(|| format!("add `{key} = true` to its `{table}` table, then try again"))
}

/// The table's header stays if someone has put more below it.
pub fn not_pinning(text: &str, table: &str, key: &str) -> String {
    let text = text.replacen(&assignment(key), "", 1);
    text.strip_suffix(&header(table)).unwrap_or(&text).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pin_joins_any_toml_and_leaves_it_as_it_was() {
        for original in ["", "a = 1", "# features\n[features]\r\nb = false\r\n[other]\r\nc = 1\r\n"]
        {
            let pinned = pinning(original, "features", "hooks").unwrap();
            assert_eq!(decode::from_toml::<Value>(&pinned).unwrap()["features"]["hooks"], true);
            assert_eq!(pinning(&pinned, "features", "hooks").unwrap(), pinned);
            assert_eq!(not_pinning(&pinned, "features", "hooks"), original);
        }
    }

    #[test]
    fn a_pin_never_overrules_the_administrator() {
        let error = pinning("[features]\nhooks = false\n", "features", "hooks").unwrap_err();
        assert!(error.to_string().contains("features.hooks = false"));
    }
}
