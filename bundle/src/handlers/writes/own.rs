//! Keeps the agent from quietly changing or removing the guards. A reason never says how to.

use std::path::{Path, PathBuf};

use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::{files, places};
use hookwright_effects::{Invocation, UNKNOWN, shown};

use super::Target;
use crate::config::FILE_LIMIT;
use crate::hook::Hook;
use crate::install::Home;

const NAME: &str = env!("CARGO_PKG_NAME");
/// Subcommands that trust config, change the hooks or remove state.
const RESERVED: &[&[&str]] = &[
    &["allow"],
    &["trust"],
    &["install"],
    &["uninstall"],
    &["init"],
    &["memory", "forget"],
    &["projects", "join"],
    &["projects", "separate"],
];
/// Programs that can run or remove ours, besides the agents.
const MANAGERS: &[&str] = &["cargo", "nix", "brew"];
/// In an agent's settings, these can add or switch off hooks, or set their environment.
const HOOK_WORDS: &[&str] = &["hook", "\"env\"", "plugins"];
const ADVICE: &str = "That is for the user to do: tell them what you need and why.";

pub fn check_commands(hook: &Hook, reply: &mut Reply) {
    let invocations = hook.effects().invocations.iter().filter(|invocation| !invocation.remote);
    let judged = invocations.filter_map(reserved_words).map(|words| {
        (if words == format!("{NAME} allow") { Verdict::Deny } else { Verdict::Ask }, words)
    });
    if let Some((verdict, words)) = judged.max() {
        reply.object(verdict, format!("`{words}` changes what Hookwright guards or keeps."));
        reply.advice.model.push(ADVICE.into());
    }
}

fn reserved_words(Invocation { program, args, .. }: &Invocation) -> Option<String> {
    let is_manager = MANAGERS.contains(&program.as_str())
        || hookwright_agents::settings::layouts().any(|layout| layout.program == program);
    let is_harmless = |arg: &String| ["--help", "-h", "--dry-run"].contains(&arg.as_str());
    if program != NAME && !is_manager || args.iter().any(is_harmless) {
        return None;
    }
    let words: Vec<&str> =
        args.iter().map(String::as_str).filter(|arg| !arg.starts_with('-')).collect();
    let is_us = |word: &&str| {
        word.rsplit(['#', '/']).next().and_then(|name| name.split('@').next()) == Some(NAME)
    };
    let removes = words.iter().any(|word| ["uninstall", "remove", "disable"].contains(word));
    let own_words = match words.iter().rposition(is_us) {
        _ if !is_manager => &words[..],
        None if removes && words.last() == Some(&"hooks") => return Some(words.join(" ")),
        Some(_) if removes => return Some(words.join(" ")),
        Some(at) if words[0] == "run" => &words[at + 1..],
        _ => return None,
    };
    let is_computed = own_words.first().is_some_and(|word| word.contains(UNKNOWN));
    let reserved = RESERVED.iter().find(|reserved| own_words.starts_with(reserved));
    reserved
        .map(|words| format!("{NAME} {}", words.join(" ")))
        .or(is_computed.then(|| format!("{NAME} …")))
}

/// Takes the targets that it objects to out of the list, so that approving one opens up no folder.
pub fn check_files(hook: &Hook, targets: &mut Vec<Target>, reply: &mut Reply) {
    if targets.is_empty() {
        return;
    }
    let ours = with_link_targets(own_places(hook));
    let settings = with_link_targets(hookwright_agents::settings::hook_files(&hook.project.root));
    let mut first = None;
    targets.retain(|target| {
        let what = if is_config(target) || ours.iter().any(|place| reaches(target, place)) {
            "Hookwright's own config, state or program"
        } else if settings.iter().any(|file| reaches(target, file) && bears_on_hooks(target, file))
        {
            "the agent's hook settings"
        } else {
            return true;
        };
        first.get_or_insert_with(|| {
            format!("Changing {} touches {what}.", shown(&target.real, &hook.project))
        });
        false
    });
    if let Some(reason) = first {
        reply.object(Verdict::Ask, reason);
        reply.advice.model.push(ADVICE.into());
    }
}

fn is_config(target: &Target) -> bool {
    [target.named, &target.real].iter().any(|path| {
        path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(places::PROJECT_FILE))
    })
}

fn own_places(hook: &Hook) -> Vec<PathBuf> {
    let state = places::state().map(|state| state.path().to_owned());
    let config = places::user_config().ok();
    let config_folder = config.as_deref().and_then(Path::parent).map(Path::to_owned);
    let policy = Path::new(places::POLICY_FILE).parent().map(files::resolve_parent);
    let project = Some(hook.project.root.join(places::PROJECT_FILE));
    let known = [state.ok(), config, config_folder, policy, project, std::env::current_exe().ok()];
    let installed = [Home::user().ok(), Some(Home::managed())].into_iter().flatten();
    known.into_iter().flatten().chain(installed.flat_map(|home| [home.folder, home.link])).collect()
}

/// Each place, and where it leads if it exists. Most do not, which one call tells.
fn with_link_targets(mut places: Vec<PathBuf>) -> Vec<PathBuf> {
    let real: Vec<PathBuf> =
        places.iter().filter(|place| place.exists()).map(|place| files::resolve(place)).collect();
    places.extend(real);
    places
}

/// Whether the change lands in `place`, or removes a folder that holds it.
fn reaches(target: &Target, place: &Path) -> bool {
    is_within(&target.real, place)
        || target.mode.is_none() && is_within(place, &target.real) && place.exists()
}

/// Compares bytes, since `Path::starts_with` parses both paths, and a glob can make for very many targets.
fn is_within(path: &Path, folder: &Path) -> bool {
    let (bytes, start) =
        (path.as_os_str().as_encoded_bytes(), folder.as_os_str().as_encoded_bytes());
    bytes
        .strip_prefix(start)
        .is_some_and(|rest| rest.is_empty() || rest[0] == b'/' || start == b"/")
}

fn bears_on_hooks(target: &Target, file: &Path) -> bool {
    let mentions = |text: &str, words: &[&str]| {
        words.iter().any(|word| text.to_ascii_lowercase().contains(word))
    };
    let present = files::read_text(file, FILE_LIMIT);
    let holds_ours =
        !present.is_ok_and(|text| !mentions(&text.unwrap_or_default(), &[NAME, "hooks"]));
    holds_ours
        || target.mode.is_some() && target.content.is_none_or(|text| mentions(text, HOOK_WORDS))
}
