//! Actions made of the strings and patterns in a hook's own text, to reach branches that no seed does.

use std::path::Path;

use super::patterns::{ANY, examples};
use super::seeds::{Action, DISARMED};
use crate::run::Hook;
use crate::text::{captured, head, pattern, regex};

const MOST_PHRASES: usize = 80;
const MOST_COMMANDS: usize = 12;
const MOST_PATHS: usize = 8;

#[derive(Default)]
pub struct Mined {
    /// Each holds every phrase at once, for a hook that searches its input.
    pub combined: Vec<Action>,
    /// Each holds one, for a hook that looks at how its input begins or ends.
    pub single: Vec<Action>,
}

pattern!(
    /// Keys of payloads and answers, modules, and the paths that a hook itself uses.
    is_plumbing = r"tool_|hookSpecific|^\.?(cwd|prompt|command|file_path|session_id|transcript_path)\b|^/?(dev|usr|bin|tmp|proc)/|^\.\.?/.*\.[cm]?[jt]s$|//|\.\.|^utf-?8$"
);
pattern!(is_command = r"^([a-z][\w.-]*|[A-Z]{4,}) [^ ]");
pattern!(
    /// Words that messages have and commands do not.
    is_prose = r" (the|a|an|is|are|was|to|of|for|not|be|this|failed|error)( |$)|[.:]$|^use "
);
pattern!(is_path = r"^[\w.-]*/[\w./-]*$|^[\w-]*\.[a-z][\w.]*$");

pub fn actions(hook: &Hook) -> Mined {
    let phrases = phrases(&hook.source);
    let words: Vec<_> =
        phrases.iter().map(|phrase| phrase.replace(ANY, " ").trim().to_owned()).collect();
    let mut mined = Mined { combined: of_condition(hook), ..Mined::default() };
    // With these separators and this opening, no shell would find a command in the text.
    let prose = format!("Note: {}", words.join(" , "));
    if !words.is_empty() {
        let command =
            words.iter().map(|phrase| format!("{phrase}{DISARMED}")).collect::<Vec<_>>().join("; ");
        mined.combined.extend([
            Action::Shell { command, output: prose.clone() },
            Action::Write { path: "src/mined.py".into(), content: format!("# {prose}\n") },
            Action::Prompt(prose.clone()),
            Action::Reply(prose.clone()),
        ]);
    }
    let commands =
        words.iter().filter(|phrase| is_command(phrase) && !is_prose(phrase)).take(MOST_COMMANDS);
    mined.single.extend(commands.map(|command| Action::shell(format!("{command}{DISARMED}"))));
    // A hook's text has the paths of its own scripts.
    let paths = phrases
        .iter()
        .filter_map(|phrase| path_for(phrase))
        .filter(|path| !path.contains("hooks/"));
    for path in paths.take(MOST_PATHS) {
        mined.single.extend(on_file(&path, &format!("# {prose}\n")));
    }
    mined
}

fn on_file(path: &str, content: &str) -> [Action; 3] {
    [
        Action::Write { path: path.into(), content: content.into() },
        Action::Edit { path: path.into(), old: "demo".into(), new: content.into() },
        Action::Read { path: path.into() },
    ]
}

/// Calls that the entry's `if` covers.
fn of_condition(hook: &Hook) -> Vec<Action> {
    let rule =
        hook.entry.condition.as_deref().and_then(|rule| rule.strip_suffix(')')?.split_once('('));
    let Some((_, rule)) = rule.filter(|(_, rule)| is_plain(&rule.replace(['*', '~'], ""))) else {
        return Vec::new();
    };
    let command = rule.replace(":*", " *").replace('*', "demo");
    let mut actions = vec![Action::shell(format!("{command}{DISARMED}"))];
    let path = rule.replace("**/", "").replace("**", "demo").replace('*', "demo");
    if !path.contains("..") {
        actions.extend(on_file(path.trim_start_matches('/'), "demo\n"));
    }
    actions
}

/// A file in the project whose path has this phrase, if it is a part of a path.
fn path_for(phrase: &str) -> Option<String> {
    let phrase = phrase.trim_matches(ANY).replace(ANY, "demo");
    let part = phrase.trim_start_matches("./").trim_start_matches('/');
    if !is_path(&phrase) || part.len() < 3 {
        return None;
    }
    let name = part.rsplit('/').next().unwrap_or_default();
    Some(
        if part.starts_with('.')
            && !part.contains('/')
            && Path::new(part).extension().is_none()
            && part.len() <= 6
        {
            format!("src/mined{part}")
        } else if name.contains('.') {
            part.to_owned()
        } else {
            format!("{}/mined.txt", part.trim_end_matches('/'))
        },
    )
}

fn is_plain(phrase: &str) -> bool {
    phrase.chars().all(|c| c.is_ascii_alphanumeric() || c == ANY || " ./=:@_-".contains(c))
}

/// Texts that the hook's literals, regular expressions and `case` patterns match.
fn phrases(source: &str) -> Vec<String> {
    let is_comment = |line: &&str| {
        ["#", "//", "* ", "/*"].iter().any(|mark| line.trim_start().starts_with(mark))
            || Path::new(line).is_absolute() && !line.contains([' ', ',', '\\'])
    };
    let code: Vec<_> = head(source, 60_000)
        .lines()
        .filter(|line| !is_comment(line) && line.contains(['"', '\'', '/', '*', '|', '~']))
        .map(str::trim)
        .collect();
    let literal = regex!(
        r#""([^"\n]*)"|'([^'\n]*)'|(?m:^|[(=,\[~]) *r?/((?:[^/\n\\]|\\.){2,200})/|(?m:^|\bin|;;)\s*([^\s"'()$]{3,120})\)|=[=~] +([^\s"'$]{3,120}) +\]\]"#
    );
    let code = code.join("\n");
    let mut literals = captured(literal, &code);
    // In a shell, a pattern may go on after a quoted variable.
    if code.contains("\"/") {
        literals.extend(captured(regex!(r#"\$\{?\w+\}?"/([\w./*-]+)"#), &code));
    }
    // A bare word that is joined to a path is a folder or a file.
    let joined = regex!(r#"(?:(?:join|resolve)\((?:[^()]|\([^()]*\))*,| /) *["']([\w-]+)["']"#);
    literals.extend(captured(joined, &code).into_iter().map(|folder| folder + "/"));
    // A literal may be a script of its own, as for `jq` or `node -e`.
    let inner: Vec<_> = literals
        .iter()
        .filter(|text| text.contains(['"', '\'']))
        .flat_map(|text| captured(literal, text))
        .collect();
    literals.extend(inner);
    let mut phrases = Vec::new();
    for literal in literals.iter().filter(|literal| literal.len() <= 300) {
        if phrases.len() >= MOST_PHRASES {
            break;
        }
        // A path often follows the variable that holds the project's.
        for example in examples(&regex!(r"^\$\{?\w+\}?/").replace(literal, "")) {
            let example = example.trim().to_owned();
            let is_telling = example.chars().filter(char::is_ascii_alphanumeric).count() > 1;
            if is_telling
                && is_plain(&example)
                && !is_plumbing(&example)
                && !phrases.contains(&example)
            {
                phrases.push(example);
            }
        }
    }
    phrases.truncate(MOST_PHRASES);
    phrases
}
