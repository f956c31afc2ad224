//! Where Claude Code keeps its hooks.

use std::path::{Path, PathBuf};

use hookwright_schemas::Version;
use serde_json::Value;

use super::{ClaudeCode, mods};
use crate::settings::{self, Layout, Registration, SCOPES, Scope, Settings, Syntax};

const MAC: bool = cfg!(target_os = "macos");

const LAYOUT: Layout = Layout {
    program: "claude",
    oldest: Version::new(2, 1, 116),
    folder: ".claude",
    moved_by: ("CLAUDE_CONFIG_DIR", ""),
    user: "settings.json",
    project: ".claude/settings.json",
    local: ".claude/settings.local.json",
    managed: Some(if MAC {
        "/Library/Application Support/ClaudeCode/managed-settings.d/hookwright.json"
    } else {
        "/etc/claude-code/managed-settings.d/hookwright.json"
    }),
    switches: [
        &[],
        &[],
        &[if MAC {
            "/Library/Application Support/ClaudeCode/managed-settings.json"
        } else {
            "/etc/claude-code/managed-settings.json"
        }],
    ],
    workspaces: &["plans/**", "projects/*/memory/**", "agent-memory/**"],
    runs_from: &[
        ".mcp.json",
        ".claude/settings*.json",
        ".claude/hooks/**",
        ".claude-plugin/*.json",
        "hooks/hooks.json",
    ],
    instructions: &["CLAUDE.md", ".claude/{skills,commands,agents,rules}/**/*.md"],
    plugin_root: "CLAUDE_PLUGIN_ROOT",
    plugin_hooks: "hooks/hooks.json",
};

const HANDLER_TYPES: [&str; 5] = ["command", "http", "mcp_tool", "prompt", "agent"];

impl Settings for ClaudeCode {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn syntax(&self) -> Syntax {
        Syntax { exec_form: true, on_failure: true, rejects_unknown_events: true, ..Syntax::USUAL }
    }

    fn obstacles(
        &self,
        registration: &Registration,
        project_root: &Path,
        _: Option<Version>,
    ) -> Vec<String> {
        let managed = managed_files(project_root);
        let everyones = [personal_files(project_root), managed.clone()].concat();
        let switches = match registration.target.scope {
            Scope::Managed => vec![("disableAllHooks", &managed)],
            _ => vec![("disableAllHooks", &everyones), ("allowManagedHooksOnly", &managed)],
        };
        let switched_off = switches.into_iter().filter_map(|(key, files)| {
            let file = settings::switched(files, &format!("/{key}"), true)?;
            Some(format!("`{key}` in {} switches these hooks off.", file.display()))
        });
        switched_off.chain(voiding_entry(registration)).collect()
    }

    fn hazards(&self, project_root: &Path) -> Vec<String> {
        let settings = [personal_files(project_root), managed_files(project_root)].concat();
        let mods =
            LAYOUT.own_folder().map(|folder| mods::enabled(&folder, project_root, &settings));
        let warn = |(name, folder): (String, PathBuf)| {
            format!(
                "The plugin {name} is a mod: its JavaScript can overrule a hook's deny. \
                 If you do not trust the code in {}, switch it off with /plugin.",
                folder.display()
            )
        };
        mods.unwrap_or_default().into_iter().map(warn).collect()
    }

    fn has_plugin(&self, project_root: &Path) -> bool {
        personal_files(project_root).iter().any(|file| settings::enables_plugin(file))
    }
}

fn personal_files(project_root: &Path) -> Vec<PathBuf> {
    let scopes = SCOPES.into_iter().filter(|scope| *scope != Scope::Managed);
    scopes.filter_map(|scope| LAYOUT.file(scope, project_root).ok()).collect()
}

/// The main file, then the drop-in files by name.
fn managed_files(project_root: &Path) -> Vec<PathBuf> {
    let folder = Path::new(LAYOUT.managed.unwrap_or_default()).with_file_name("");
    let listing = walkdir::WalkDir::new(folder).max_depth(1).sort_by_file_name();
    let drop_ins = listing.into_iter().flatten().map(walkdir::DirEntry::into_path);
    let drop_ins =
        drop_ins.filter(|file| file.extension().is_some_and(|extension| extension == "json"));
    LAYOUT.switch_files(project_root).into_iter().chain(drop_ins).collect()
}

/// One malformed entry under an event that decides on a call costs every hook in the file.
fn voiding_entry(registration: &Registration) -> Option<String> {
    let malformed = |entry: &Value| {
        !HANDLER_TYPES.iter().any(|known| entry["type"] == *known)
            || entry.get("timeout").is_some_and(|timeout| !timeout.is_number())
    };
    let entries = registration.document.entries();
    let found = entries.iter().find(|entry| {
        matches!(entry.event.as_str(), "PreToolUse" | "PermissionRequest")
            && malformed(&entry.value)
    })?;
    Some(format!(
        "Claude Code ignores the whole file, because an entry under {} has a bad `type` or `timeout`.",
        found.event
    ))
}
