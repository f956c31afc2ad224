//! Where Gemini CLI keeps its hooks.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::Gemini;
use crate::hook::Scope;
use crate::host::settings::{self, Layout, Pin, SCOPES, Settings, Syntax};
use crate::install::Registration;

const LAYOUT: Layout = Layout {
    program: "gemini",
    folder: ".gemini",
    moved_by: ("GEMINI_CLI_HOME", ".gemini"),
    user: "settings.json",
    project: ".gemini/settings.json",
    local: ".gemini/settings.json",
    managed: if cfg!(target_os = "macos") {
        "/Library/Application Support/GeminiCli/settings.json"
    } else {
        "/etc/gemini-cli/settings.json"
    },
    switches: [&[], &[], &[]],
    workspaces: &["tmp/**", "GEMINI.md"],
    plugin_root: "extensionPath",
};

impl Settings for Gemini {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn syntax(&self) -> Syntax {
        Syntax {
            comments: true,
            named: true,
            timeout_units_per_second: 1000,
            shell_tool: "run_shell_command",
            ..Syntax::USUAL
        }
    }

    fn pin(&self) -> Option<Pin> {
        Some(Pin::Setting { section: "hooksConfig", key: "enabled" })
    }

    fn obstacles(&self, registration: &Registration, project_root: &Path) -> Vec<String> {
        let files: Vec<PathBuf> =
            SCOPES.iter().filter_map(|scope| LAYOUT.file(*scope, project_root).ok()).collect();
        let all_off = settings::switched(&files, "/hooksConfig/enabled", false).map(|file| {
            format!("`hooksConfig.enabled` in {} switches all hooks off.", file.display())
        });
        let ours_off = files
            .iter()
            .find(|file| disables_ours(file))
            .map(|file| format!("`hooksConfig.disabled` in {} lists these hooks.", file.display()));
        let in_project = matches!(registration.target.scope, Scope::Project | Scope::Local);
        let untrusted = (in_project && !trusts(project_root)).then(|| {
            "Gemini CLI does not trust this folder yet. Start `gemini` here and trust it."
                .to_owned()
        });
        let found = [settings::byte_order_mark(registration), all_off, ours_off, untrusted];
        found.into_iter().flatten().collect()
    }

    fn plugin_manifests(&self, about: Value) -> Vec<(&'static str, Value)> {
        let (name, version, description) =
            (&about["name"], &about["version"], &about["description"]);
        let extension = json!({ "name": name, "version": version, "description": description });
        vec![("gemini-extension.json", extension)]
    }

    fn has_plugin(&self, _project_root: &Path) -> bool {
        LAYOUT.own_folder().is_ok_and(|folder| folder.join("extensions/hookwright").exists())
    }
}

fn disables_ours(file: &Path) -> bool {
    let disabled = &settings::json_in(file)["hooksConfig"]["disabled"];
    disabled.as_array().is_some_and(|names| names.contains(&"hookwright".into()))
}

/// The rule for the longest path decides.
fn trusts(project_root: &Path) -> bool {
    let read = |name| LAYOUT.own_folder().map(|it| settings::json_in(&it.join(name)));
    let asks = read(LAYOUT.user).unwrap_or_default()["security"]["folderTrust"]["enabled"] != false;
    let rules = read("trustedFolders.json").unwrap_or_default();
    let applies = |(folder, level): &(&String, &Value)| {
        let folder = Path::new(folder);
        let covered = folder.parent().filter(|_| **level == "TRUST_PARENT").unwrap_or(folder);
        project_root.starts_with(crate::files::resolve(covered))
    };
    let applying = rules.as_object().into_iter().flatten().filter(applies);
    let rule = applying.max_by_key(|(folder, _)| folder.len());
    !asks || rule.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
