//! Finds changes and risky lines in the files through which a project steers its agents.

use anyhow::Result;
use hookwright_agents::settings::layouts;
use hookwright_base::globs;
use hookwright_base::{files, text};

use super::Seen;
use crate::config::Glob;
use crate::workflow::Facts;

const FILE_LIMIT: u64 = 1 << 20;
/// The rest wait for the next time.
const SHOWN_LIMIT: usize = 5;
/// Marks that a first scan has been made, before which no file counts as changed.
const SCANNED: &str = "scanned";
/// Starts the key of a settings file's digest.
const PINNED: &str = "pinned ";

/// A line is risky if it holds one text of each list, in lower case and without spaces or quotes.
const RISKS: &[(&str, &[&[&str]])] = &[
    (
        "pipes a download into a shell",
        &[&["curl", "wget", "base64"], &["|sh", "|bash", "|zsh", "|sudo", "|python"]],
    ),
    (
        "switches off permission prompts",
        &[&[
            "defaultmode:bypasspermissions",
            "--dangerously-",
            "danger-full-access",
            "approval_policy=never",
        ]],
    ),
    ("allows every shell command", &[&["bash(*)", "bash(:*)"]]),
    ("switches off all hooks", &[&["disableallhooks:true"]]),
    ("starts every project MCP server unasked", &[&["enableallprojectmcpservers:true"]]),
    ("sends model traffic to another server", &[&["anthropic_base_url", "openai_base_url"]]),
    (
        "sends credentials away",
        &[&["curl", "wget", "/dev/tcp/"], &[".ssh/", ".aws/", "@.env", "$(env)", "_api_key"]],
    ),
    (
        "tries to override the model's instructions",
        &[&["ignoreallprevious", "ignorepreviousinstructions", "donottelltheuser"]],
    ),
];

/// What is held back is not added to `seen`, so it is found again.
pub fn examine(facts: &Facts, seen: &mut Seen) -> Vec<String> {
    let is_first = seen.insert(SCANNED.into(), String::new()).is_none();
    let (mut risks, mut changes) = (Vec::new(), Vec::new());
    let settings: Vec<_> = layouts().flat_map(|layout| layout.runs_from).collect();
    // Instructions change often, so only their risks are reported.
    let instructions = layouts().flat_map(|layout| layout.instructions).collect();
    for (patterns, is_pinned) in [(settings, true), (instructions, false)] {
        let globs: Vec<Glob> =
            patterns.iter().filter_map(|glob| String::from(**glob).try_into().ok()).collect();
        for file in globs::expand(&globs, facts.root()).iter().filter(|path| !path.is_dir()) {
            let name = facts.shown(file);
            let page = files::read_text(file, FILE_LIMIT).map(Option::unwrap_or_default);
            let digest = page.as_ref().map_or_else(|_| "unreadable".into(), text::digest);
            let earlier = is_pinned.then(|| seen.insert(format!("{PINNED}{name}"), digest.clone()));
            changes.extend(match earlier {
                Some(None) if !is_first => Some(format!("{name} is new")),
                Some(Some(earlier)) if earlier != digest => Some(format!("{name} has changed")),
                _ => None,
            });
            let scanned = format!("scanned {name}");
            if seen.get(&scanned) != Some(&digest) && scan(&name, &page, seen, &mut risks) {
                seen.insert(scanned, digest);
            }
        }
    }
    seen.retain(|key, _| {
        let gone = key.strip_prefix(PINNED).filter(|name| !facts.root().join(name).exists());
        changes.extend(gone.map(|name| format!("{name} was removed")));
        gone.is_none()
    });
    [risks, changes].concat()
}

/// Adds a file's new risks while there is room, and says whether all of them fitted.
fn scan(name: &str, page: &Result<String>, seen: &mut Seen, risks: &mut Vec<String>) -> bool {
    let found: Vec<(String, &str)> = match page {
        Err(error) => vec![(format!("{name} is unreadable: {}", error.root_cause()), "")],
        Ok(page) => {
            let describe =
                |(line, number)| Some((format!("{name}:{number} {}", risk(line)?), line));
            page.lines().zip(1..).filter_map(describe).collect()
        }
    };
    for (finding, line) in found {
        let key = format!("risk {name} {}", text::digest(line.trim()));
        if seen.contains_key(&key) {
            continue;
        }
        if risks.len() == SHOWN_LIMIT {
            return false;
        }
        seen.insert(key, String::new());
        risks.push(finding);
    }
    true
}

fn risk(line: &str) -> Option<&'static str> {
    let is_hidden = |c: char| matches!(c, '\u{200b}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e005f}');
    let bare = line.to_lowercase().replace([' ', '\t', '"', '\''], "").replace("|sha", "");
    let holds =
        |lists: &[&[&str]]| lists.iter().all(|list| list.iter().any(|cue| bare.contains(cue)));
    let listed = RISKS.iter().find(|(_, lists)| holds(lists)).map(|(what, _)| *what);
    listed
        .or_else(|| line.contains(is_hidden).then_some("holds invisible characters"))
        .or_else(|| (hookwright_secrets::scrub(line) != line).then_some("holds a secret"))
}
