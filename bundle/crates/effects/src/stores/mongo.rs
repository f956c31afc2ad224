//! The calls in a script for the MongoDB shell.

use super::sql;

/// Each method called, followed by `{}` where its filter is empty or missing.
pub fn calls(script: &str) -> Vec<Vec<String>> {
    let code = without_text(script);
    let call = |part: &str| {
        let (method, arguments) = part.split_once('(')?;
        let is_unfiltered = arguments.starts_with(')') || arguments.starts_with("{}");
        let is_command = matches!(method, "runCommand" | "adminCommand");
        let command =
            if is_command { arguments.trim_start_matches('{').split(':').next() } else { None };
        let filter = is_unfiltered.then(|| "{}".to_owned());
        Some([command.unwrap_or(method).to_owned()].into_iter().chain(filter).collect())
    };
    code.split('.').skip(1).filter_map(call).collect()
}

/// JavaScript without its blanks and comments, and with its strings emptied.
fn without_text(script: &str) -> String {
    let (mut code, mut rest) = (String::new(), script);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        rest = match first {
            '/' if after.starts_with('/') => sql::after_line(after),
            '/' if after.starts_with('*') => sql::after(after, "*/"),
            '"' | '\'' | '`' => {
                code.push_str("''");
                sql::after_quote(after, first, true)
            }
            _ => {
                code.extend((!first.is_whitespace()).then_some(first));
                after
            }
        };
    }
    code
}
