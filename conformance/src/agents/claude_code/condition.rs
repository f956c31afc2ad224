//! Claude Code's `if`: one permission rule, such as `Bash(git push *)` or `Write(*.ts)`.

use regex_lite::Regex;
use serde_json::Value;

use crate::json::text_at;
use crate::shell::Line;

/// Programs that Claude Code looks through to the command they run.
const WRAPPERS: &[&str] = &["timeout", "time", "nice", "command", "xargs"];

pub(super) fn holds(rule: &str, payload: &Value) -> bool {
    let (tool, pattern) =
        rule.strip_suffix(')').and_then(|rule| rule.split_once('(')).unwrap_or((rule, "*"));
    if text_at(payload, "tool_name") != Some(tool) {
        return false;
    }
    if pattern.is_empty() || pattern == "*" {
        return true;
    }
    if let Some(command) = text_at(payload, "tool_input.command") {
        return line_matches(pattern, command);
    }
    let cwd = text_at(payload, "cwd").unwrap_or_default();
    text_at(payload, "tool_input.file_path").is_some_and(|path| path_matches(pattern, path, cwd))
}

fn command_matches(pattern: &str, command: &str) -> bool {
    let prefix = pattern.strip_suffix(":*").or_else(|| pattern.strip_suffix(" *"));
    let body = regex_lite::escape(prefix.unwrap_or(pattern)).replace(r"\*", ".*");
    let tail = if prefix.is_some() { "( .*)?" } else { "" };
    Regex::new(&format!("(?s)^{body}{tail}$")).is_ok_and(|regex| regex.is_match(command))
}

fn path_matches(pattern: &str, path: &str, cwd: &str) -> bool {
    let relative = path.strip_prefix(cwd).map_or(path, |rest| rest.trim_start_matches('/'));
    let pattern = pattern.trim_start_matches("./");
    let candidates = [path, relative, path.rsplit('/').next().unwrap_or(path)];
    candidates.iter().any(|candidate| fast_glob::glob_match(pattern, candidate))
}

/// A line that cannot be read, or whose program is computed, might be anything, so the hook runs.
fn line_matches(pattern: &str, command: &str) -> bool {
    let line = Line::parse(command);
    line.syntax_error.is_some()
        || line.intricate
        || line.calls.iter().any(|call| {
            let words: Vec<String> = call
                .words
                .iter()
                .map(|word| word.text().unwrap_or_else(|| word.source.clone()))
                .collect();
            let is_prelude = |word: &&String| {
                WRAPPERS.contains(&word.as_str())
                    || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            };
            let inner = &words[words.iter().take_while(is_prelude).count()..];
            call.program().is_empty()
                || [&words[..], inner]
                    .iter()
                    .any(|words| command_matches(pattern, &words.join(" ")))
        })
}
