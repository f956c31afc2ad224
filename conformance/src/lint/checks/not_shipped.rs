use std::path::{Component, Path, PathBuf};

use hookwright_schemas::Host;

use super::relative_script::anchored;
use super::unusable_script::is_ignored_by_git;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;

pub static CHECK: Check = Check {
    id: "launch/not-shipped",
    level: Level::Should,
    summary: "A plugin's scripts are part of what is installed",
    why: "An agent installs a plugin by copying its folder out of its repository, and builds nothing. A \
        script above that folder, or one that git ignores, is there only for the plugin's author.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Manifest,
        failing: r#"{"name": "demo", "hooks": {"Stop": [{"hooks": [
  {"type": "command", "command": "[ -z \"$CI\" ] || \"$CLAUDE_PLUGIN_ROOT\"/../common/guard.sh"}
]}]}}"#,
        passing: r#"{"name": "demo", "hooks": {"Stop": [{"hooks": [
  {"type": "command", "command": "[ -z \"$CI\" ] || \"$CLAUDE_PLUGIN_ROOT\"/hooks/guard.sh"}
]}]}}"#,
    },
};

pub fn check(hook: &Subject) -> Option<Finding> {
    let site = hook.site;
    if !site.plugin || !site.certain || site.skill.as_ref() == Some(&site.root) {
        return None;
    }
    left_behind(hook).or_else(|| sought_elsewhere(hook))
}

fn left_behind(hook: &Subject) -> Option<Finding> {
    let site = hook.site;
    hook.scripts().filter(|script| !script.call.flow.conditional).find_map(|script| {
        let path = script.path.as_ref()?.strip_prefix(&site.root).ok()?;
        let (cause, fix) = if leads_out(path) {
            ("lies outside the plugin's folder", "Move it into the plugin.")
        } else if is_ignored_by_git(&site.root, path) && !is_tracked(&site.root, path) {
            ("is ignored by git", "Commit it, unless the plugin is published from a build.")
        } else {
            return None;
        };
        let effect = "A plugin that is installed from this repository lacks the script.";
        Some(hook.finding(&CHECK, format!("`{}` {cause}.", script.word.source), effect, fix))
    })
}

/// A script that the plugin does have, named as if it were on the PATH or at a fixed place in the home folder.
fn sought_elsewhere(hook: &Subject) -> Option<Finding> {
    let (root, home) = (&hook.site.root, std::env::home_dir()?);
    let [call] = hook.line.calls.as_slice() else { return None };
    let (word, inside) = if let Some(script) = hook.scripts().next() {
        let path = script.path.filter(|path| !path.starts_with(root))?;
        let parts: Vec<_> = path.strip_prefix(home).ok()?.iter().collect();
        let mut endings = (0..parts.len()).map(|start| parts[start..].iter().collect::<PathBuf>());
        (script.word, endings.find(|ending| root.join(ending).is_file())?)
    } else {
        let name = call.words[0].text().filter(|name| name.contains('.'))?;
        let mut places =
            ["", "bin", "hooks", "scripts"].iter().map(|folder| Path::new(folder).join(&name));
        (&call.words[0], places.find(|path| root.join(path).is_file())?)
    };
    let (fix, _) = anchored(hook, word, &inside);
    let message = format!("`{}` is not where the plugin's own copy is installed.", word.source);
    let effect = "The script is found only by people who have put it there themselves.";
    Some(hook.finding(&CHECK, message, effect, fix))
}

fn leads_out(path: &Path) -> bool {
    let mut depth = 0;
    path.components().any(|part| {
        depth += if part == Component::ParentDir { -1 } else { 1 };
        depth < 0
    })
}

/// Git keeps a file that was added by force. Its index is searched for the name, so that no git is run here.
fn is_tracked(root: &Path, path: &Path) -> bool {
    let Some(git) = root.ancestors().map(|folder| folder.join(".git")).find(|git| git.exists())
    else {
        return false;
    };
    let name = path.as_os_str().as_encoded_bytes();
    match fs_err::read(git.join("index")) {
        Ok(index) => index.windows(name.len().max(1)).any(|part| part == name),
        // A linked work tree keeps its index elsewhere.
        Err(_) => git.is_file() && root.join(path).exists(),
    }
}
