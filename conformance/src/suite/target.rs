//! Works out which hooks to run, on which events of which agents.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use hookwright_schemas::{Event, Host};
use regex_lite::Captures;

use super::Suite;
use crate::case::Case;
use crate::finding::{Finding, Location};
use crate::lint::{self, Source};
use crate::names::{counterpart, no_such_event};
use crate::run::{Hook, Site, scripts_of};
use crate::text::regex;
use crate::verdict::{self, Entry};

const PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(crate) struct Target {
    pub hosts: Vec<Host>,
    pub hooks: Vec<Hook>,
    pub site: Site,
    /// What reading the config found.
    pub findings: Vec<Finding>,
}

impl Target {
    pub fn of(suite: &Suite, cases: &[Case]) -> Result<Self> {
        suite.events.iter().try_for_each(|name| require_event(&suite.hosts, name))?;
        match (&suite.config, &suite.plugin) {
            (Some(file), _) => Self::of_source(suite, &Source::Config(file.clone())),
            (_, Some(folder)) => Self::of_source(suite, &Source::Plugin(folder.clone())),
            _ => Self::of_command(suite, cases),
        }
    }

    pub fn covers(&self, suite: &Suite, case: &Case) -> bool {
        self.hosts.contains(&case.host) && case.event().is_ok_and(|event| is_chosen(suite, event))
    }

    fn of_source(suite: &Suite, source: &Source) -> Result<Self> {
        let hosts = distinct(if suite.hosts.is_empty() {
            lint::hosts_for(source)
        } else {
            suite.hosts.clone()
        });
        let mut target = Self { hosts: hosts.clone(), ..Self::default() };
        for host in hosts {
            let loaded = lint::load_for(host, source, std::env::home_dir().as_deref())?;
            let root = fs_err::canonicalize(loaded.root)?;
            let chosen = loaded.hooks.into_iter().filter(|hook| is_chosen(suite, hook.event));
            target.hooks.extend(
                chosen.map(|found| {
                    hook(suite, found.event, found.entry, Some(found.location), &root)
                }),
            );
            let is_elsewhere = |finding: &Finding| {
                finding
                    .event
                    .as_ref()
                    .and_then(|name| host.event(name))
                    .is_some_and(|event| !is_chosen(suite, event))
            };
            target.findings.extend(
                loaded
                    .findings
                    .into_iter()
                    .filter(|finding| finding.check.kind() == "config" || !is_elsewhere(finding)),
            );
            target.site.env.extend(loaded.env);
            (target.site.root, target.site.plugin) = (root, loaded.plugin);
        }
        Ok(target)
    }

    fn of_command(suite: &Suite, cases: &[Case]) -> Result<Self> {
        ensure!(!suite.command.is_empty(), "give a command, a config or a plugin to check");
        ensure!(
            !suite.events.is_empty() || !cases.is_empty(),
            "say which event the command is for, as in --event PreToolUse"
        );
        let has_event = |host: &Host| {
            suite.events.first().is_none_or(|name| name == "all" || host.event(name).is_some())
        };
        let hosts = distinct(match (suite.hosts.is_empty(), cases.is_empty()) {
            (false, _) => suite.hosts.clone(),
            (true, false) => cases.iter().map(|case| case.host).collect(),
            (true, true) => Vec::from_iter(Host::ALL.iter().copied().find(has_event)),
        });
        let root = std::env::current_dir().context("cannot read the current folder")?;
        let has_case = |event: &Event| {
            cases.iter().any(|case| case.host == event.host && case.event == event.name)
        };
        let wanted = |event: &&Event| {
            if suite.events.is_empty() { has_case(event) } else { is_chosen(suite, event) }
        };
        let mut hooks = Vec::new();
        for event in hosts.iter().flat_map(|host| host.events()).filter(wanted) {
            let entry = Entry {
                matcher: suite.matcher.clone(),
                ..Entry::shell(command_line(&suite.command, event, &root)?)
            };
            let label = suite.command.join(" ");
            hooks.push(Hook { label, ..hook(suite, event, entry, None, &root) });
        }
        Ok(Self { hosts, hooks, site: Site { root, ..Site::default() }, findings: Vec::new() })
    }
}

fn distinct(mut hosts: Vec<Host>) -> Vec<Host> {
    hosts.sort();
    hosts.dedup();
    hosts
}

pub(super) fn is_chosen(suite: &Suite, event: &Event) -> bool {
    suite.events.is_empty()
        || suite
            .events
            .iter()
            .any(|name| name == "all" || counterpart(event.host, name) == Some(event))
}

fn require_event(hosts: &[Host], name: &str) -> Result<()> {
    let hosts = if hosts.is_empty() { Host::ALL } else { hosts };
    let known = name == "all" || hosts.iter().any(|host| counterpart(*host, name).is_some());
    ensure!(known, no_such_event(hosts, name));
    Ok(())
}

fn hook(
    suite: &Suite,
    event: &'static Event,
    entry: Entry,
    location: Option<Location>,
    root: &Path,
) -> Hook {
    let declared = entry
        .timeout
        .map(|_| verdict::timeout(event.host, event.name, &entry).min(LONGEST_PATIENCE));
    // The agent does not wait for a background hook, so there is nothing to learn by waiting long.
    let usual =
        if entry.in_background() { Duration::from_secs(1) } else { declared.unwrap_or(PATIENCE) };
    let patience = suite.timeout.map_or(usual, Duration::from_secs);
    let label = entry.label();
    Hook { event, source: scripts_of(&entry, root), entry, location, label, patience }
}

/// The words as a line for the agent's shell, with the user's relative paths made absolute.
fn command_line(words: &[String], event: &Event, here: &Path) -> Result<String> {
    if let [line] = words
        && line.contains(' ')
        && !here.join(line).exists()
    {
        return Ok(anchor_script(line, here));
    }
    let mut line = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let is_script = index > 0 && words[index - 1] == "-c" && words[0].ends_with("sh");
        line.push(match word.as_str() {
            "{host}" => event.host.to_string(),
            "{event}" => event.name.to_owned(),
            script if is_script => anchor_script(script, here),
            program if index == 0 && !program.contains('/') && which::which(program).is_ok() => {
                word.clone()
            }
            _ => anchor_word(word, here),
        });
    }
    if words.get(1).is_some_and(|flag| flag == "-m") && words[0].contains("python") {
        line.splice(..0, ["env".to_owned(), format!("PYTHONPATH={}", here.display())]);
    }
    Ok(shlex::try_join(line.iter().map(String::as_str))?)
}

fn anchor_word(word: &str, here: &Path) -> String {
    let (flag, value) =
        word.split_once('=').filter(|_| word.starts_with('-')).unwrap_or(("", word));
    let path = here.join(value.strip_prefix("./").unwrap_or(value));
    let is_path = path.is_file()
        || value.starts_with("./")
        || (path.is_dir() && (value == "." || value.contains('/')));
    match (is_path, flag) {
        (false, _) => word.to_owned(),
        (true, "") => path.display().to_string(),
        (true, _) => format!("{flag}={}", path.display()),
    }
}

/// In a shell script, only what stands where a program or its script would.
fn anchor_script(script: &str, here: &Path) -> String {
    let start = regex!(
        r"((?:^|[;&|(]|\b(?:exec|sh|bash|node|python[\d.]*|ruby|perl|run|bun|-f) )\s*)([\w.-]*[./][\w./-]+)"
    );
    let anchored = start.replace_all(script, |found: &Captures| {
        let path = anchor_word(&found[2], here);
        format!("{}{}", &found[1], shlex::try_quote(&path).unwrap_or_default())
    });
    anchored.into_owned()
}
