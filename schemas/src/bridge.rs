//! The plugin that gives OpenCode command hooks.
//!
//! OpenCode has only JavaScript plugins. The bridge is one that starts commands, and so it defines the payloads
//! and answers that OpenCode's schemas describe. Its hooks stand at its top, as JSON in the usual shape.

/// The plugin, with no hooks in it.
pub const SOURCE: &str = include_str!("../opencode/bridge.js");

const BEFORE_HOOKS: &str = "const config = ";
const AFTER_HOOKS: &str = "// End of hooks.";

/// A copy of the plugin, cut around its hooks.
pub struct Parts<'a> {
    pub head: &'a str,
    pub json: &'a str,
    pub code: &'a str,
}

/// `None` if the text is no copy of the plugin.
pub fn split(text: &str) -> Option<Parts<'_>> {
    let start = text.find(BEFORE_HOOKS)? + BEFORE_HOOKS.len();
    let end = text[..text.rfind(AFTER_HOOKS)?].trim_end().trim_end_matches(';').len();
    Some(Parts { head: &text[..start], json: text.get(start..end)?, code: &text[end..] })
}

/// The JSON of any hooks file: a plugin's hooks, or else the whole text.
pub fn json_of(text: &str) -> &str {
    split(text).map_or(text, |parts| parts.json)
}

/// The plugin, with these hooks in it.
pub fn with_hooks(json: &str) -> String {
    SOURCE.replacen(&format!("{BEFORE_HOOKS}{{}}"), &format!("{BEFORE_HOOKS}{json}"), 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hooks_come_back_whatever_they_hold_and_however_lines_end() {
        let json = r#"{"command": "const config = {}; // End of hooks."}"#;
        assert_eq!(json_of(&with_hooks(json)), json);
        assert_eq!(json_of(&with_hooks(json).replace('\n', "\r\n")), json);
        assert_eq!(json_of(SOURCE), "{}");
        assert!(split("export const Mine = async () => ({})").is_none());
    }
}
