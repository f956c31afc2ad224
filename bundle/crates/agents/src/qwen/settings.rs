//! Where Qwen Code keeps its hooks, and whether a person has approved a project's.

use std::path::{Path, PathBuf};

use hookwright_base::{files, json};
use hookwright_schemas::Version;
use serde_json::{Value, json};

use super::Qwen;
use crate::settings::{self, Layout, NAME, Pin, Registration, SCOPES, Scope, Settings, Syntax};

const LAYOUT: Layout = Layout {
    program: "qwen",
    oldest: Version::new(0, 35, 1),
    folder: ".qwen",
    moved_by: ("QWEN_HOME", ""),
    user: "settings.json",
    project: ".qwen/settings.json",
    local: ".qwen/settings.json",
    managed: Some(if cfg!(target_os = "macos") {
        "/Library/Application Support/QwenCode/settings.json"
    } else {
        "/etc/qwen-code/settings.json"
    }),
    switches: [&[], &[], &[]],
    workspaces: &["plans/**", "projects/*/memory/**", "memories/**", "tmp/**", "QWEN.md"],
    runs_from: &[".qwen/settings.json"],
    instructions: &["QWEN.md", ".qwen/{skills,commands,agents}/**/*.md"],
    plugin_root: "CLAUDE_PLUGIN_ROOT",
    plugin_hooks: "hooks/hooks.json",
};

impl Settings for Qwen {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn syntax(&self) -> Syntax {
        Syntax {
            comments: true,
            named: true,
            on_failure: true,
            // Older releases read every timeout as milliseconds, and newer ones those from 1000 on.
            timeout_units_per_second: 1000,
            shell_tool: "run_shell_command",
            ..Syntax::USUAL
        }
    }

    fn pin(&self) -> Option<Pin> {
        Some(Pin::Setting { path: &["disableAllHooks"], value: false })
    }

    fn obstacles(
        &self,
        registration: &Registration,
        project_root: &Path,
        _: Option<Version>,
    ) -> Vec<String> {
        let scope = registration.target.scope;
        let files: Vec<PathBuf> =
            SCOPES.iter().filter_map(|scope| LAYOUT.file(*scope, project_root).ok()).collect();
        let mut found = Vec::new();
        if let Some(file) = settings::switched(&files, "/disableAllHooks", true) {
            found.push(format!("`disableAllHooks` in {} switches all hooks off.", file.display()));
        }
        if let Some(file) = files.iter().find(|file| disables_ours(file)) {
            found.push(format!("`hooks.disabled` in {} lists these hooks.", file.display()));
        }
        if matches!(scope, Scope::Project | Scope::Local) && !is_approved(project_root) {
            let advice =
                "Qwen Code runs a project's hooks only once you approve them. Start `qwen` here.";
            found.push(advice.to_owned());
        }
        found
    }

    fn plugin_manifests(&self, about: Value) -> Vec<(&'static str, Value)> {
        let (name, version, description) =
            (&about["name"], &about["version"], &about["description"]);
        vec![(
            "qwen-extension.json",
            json!({ "name": name, "version": version, "description": description }),
        )]
    }

    fn has_plugin(&self, _project_root: &Path) -> bool {
        LAYOUT.own_folder().is_ok_and(|folder| folder.join("extensions").join(NAME).exists())
    }
}

fn disables_ours(file: &Path) -> bool {
    json::strings(&settings::content(file)["hooks"]["disabled"]).contains(&NAME)
}

/// An approval also lapses when the hooks change. That is not seen here, and Qwen Code then asks again.
fn is_approved(project_root: &Path) -> bool {
    let approvals = LAYOUT.own_settings("hookApprovals.json");
    let mut folders = approvals.as_object().into_iter().flatten();
    folders.any(|(folder, approval)| {
        approval["status"] == "approved" && files::resolve(Path::new(folder)) == project_root
    })
}
