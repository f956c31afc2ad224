//! Guesses from a hook's own text: what it looks for, and which fields and variables it reads.

use super::seeds::Action;
use crate::run::Hook;
use crate::text::{captured, regex};

const MOST_PHRASES: usize = 80;
const MOST_PATHS: usize = 4;

/// Actions made of the strings and patterns in the hook and its `if`, to reach branches that no seed does.
pub fn actions(hook: &Hook) -> Vec<Action> {
    let phrases = phrases(&hook.source);
    let all = phrases.join(" ; ");
    let is_path = |phrase: &&String| {
        !phrase.contains(' ')
            && (phrase.starts_with('.') || phrase.ends_with('/'))
            && !phrase.contains("..")
            && !phrase.contains("tool_")
            && phrase.len() > 2
    };
    let paths =
        phrases.iter().filter(is_path).take(MOST_PATHS).map(|part| match part.strip_suffix('/') {
            Some(folder) => format!("{}/mined.txt", folder.trim_start_matches('/')),
            None if part.contains('/') => format!("{}/mined.txt", part.trim_start_matches("./")),
            None => format!("src/mined{part}"),
        });
    let mut actions: Vec<_> =
        paths.map(|path| Action::Write { path, content: format!("{all}\n") }).collect();
    if !all.is_empty() {
        actions.push(Action::Shell { command: all.clone(), output: all.clone() });
        actions.push(Action::Write { path: "src/mined.py".into(), content: format!("# {all}\n") });
        actions.extend([Action::Prompt(all.clone()), Action::Reply(all)]);
    }
    if let Some((_, rule)) =
        hook.entry.condition.as_deref().and_then(|rule| rule.strip_suffix(')')?.split_once('('))
    {
        let path = rule.replace("**/", "").replace("**", "demo").replace('*', "demo");
        actions.push(Action::Shell {
            command: rule.replace(":*", " *").replace('*', "demo"),
            output: String::new(),
        });
        actions.push(Action::Write { path: path.clone(), content: "demo\n".into() });
        actions.push(Action::Edit { path: path.clone(), old: "demo".into(), new: "trial".into() });
        actions.push(Action::Read { path });
    }
    actions
}

/// Literals and `case` patterns, with the commonest regular expression syntax turned into text that it matches.
fn phrases(source: &str) -> Vec<String> {
    let literals = captured(
        regex!(
            r#""([^"\n]{2,200})"|'([^'\n]{2,200})'|[(=,] ?/([^/\n]{2,200})/|(\*[^\s"'()]{2,80})\)"#
        ),
        source,
    );
    let mut phrases = Vec::new();
    for literal in literals {
        let spaces = [r"\s+", r"\s*", r"\s", "[[:space:]]+", "[[:space:]]*", " +", ".*", r"\ "];
        let text = spaces.iter().fold(literal, |text, space| text.replace(space, " "));
        let text = text
            .replace(r"\b", "")
            .replace("(?:", "")
            .replace(['\\', '^', '$', '*', '(', ')', '?'], "");
        let is_plain = |phrase: &&str| {
            phrase.len() > 1
                && phrase.chars().all(|c| c.is_ascii_alphanumeric() || " ./=:@_-".contains(c))
        };
        phrases.extend(text.split('|').map(str::trim).filter(is_plain).map(String::from));
    }
    phrases.truncate(MOST_PHRASES);
    phrases
}
