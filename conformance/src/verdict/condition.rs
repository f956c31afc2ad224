//! Claude Code's `if`: one permission rule, such as `Bash(git push *)` or `Write(*.ts)`.

use regex_lite::Regex;
use serde_json::Value;

use super::signal::text_at;

/// Programs that Claude Code looks through to the command they run.
const WRAPPERS: &[&str] = &["timeout", "time", "nice", "nohup"];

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
        return simple_commands(command).iter().any(|command| command_matches(pattern, command));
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

/// The commands of a line, those in substitutions too, without leading assignments and wrappers.
fn simple_commands(line: &str) -> Vec<String> {
    let mut quote = None;
    let mut escaped = false;
    let pieces = line.split(|c: char| {
        let literal = std::mem::take(&mut escaped);
        match (quote, c) {
            _ if literal => {}
            (None | Some('"'), '\\') => escaped = true,
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            (None, _) => return ";&|()`\n".contains(c),
            _ => {}
        }
        false
    });
    pieces.filter_map(shlex::split).map(|words| unwrapped(&words).join(" ")).collect()
}

fn unwrapped(words: &[String]) -> &[String] {
    let is_prelude = |word: &String| {
        word.contains('=')
            || WRAPPERS.contains(&word.as_str())
            || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    &words[words.iter().take_while(|word| is_prelude(word)).count()..]
}
