//! Where Gemini CLI keeps its hooks.

use std::path::{Path, PathBuf};

use hookwright_schemas::Version;
use serde_json::{Value, json};

use super::Gemini;
use crate::settings::{self, Layout, Pin, Registration, SCOPES, Settings, Syntax};

const LAYOUT: Layout = Layout {
    program: "gemini",
    oldest: Version::new(0, 42, 0),
    folder: ".gemini",
    moved_by: ("GEMINI_CLI_HOME", ".gemini"),
    user: "settings.json",
    project: ".gemini/settings.json",
    local: ".gemini/settings.json",
    managed: Some(if cfg!(target_os = "macos") {
        "/Library/Application Support/GeminiCli/settings.json"
    } else {
        "/etc/gemini-cli/settings.json"
    }),
    switches: [&[], &[], &[]],
    workspaces: &["tmp/**", "GEMINI.md"],
    runs_from: &[".gemini/settings.json"],
    instructions: &["GEMINI.md"],
    plugin_root: "extensionPath",
    plugin_hooks: "hooks/hooks.json",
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
        Some(Pin::Setting { path: &["hooksConfig", "enabled"], value: true })
    }

    fn obstacles(
        &self,
        registration: &Registration,
        project_root: &Path,
        _: Option<Version>,
    ) -> Vec<String> {
        let files: Vec<PathBuf> =
            SCOPES.iter().filter_map(|scope| LAYOUT.file(*scope, project_root).ok()).collect();
        let all_off = settings::switched(&files, "/hooksConfig/enabled", false).map(|file| {
            format!("`hooksConfig.enabled` in {} switches all hooks off.", file.display())
        });
        let ours_off = files
            .iter()
            .find(|file| disables_ours(file))
            .map(|file| format!("`hooksConfig.disabled` in {} lists these hooks.", file.display()));
        let untrusted = settings::untrusted_folder(registration, || trusts(project_root));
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
    let disabled = &settings::content(file)["hooksConfig"]["disabled"];
    disabled.as_array().is_some_and(|names| names.contains(&"hookwright".into()))
}

/// The rule for the longest path decides.
fn trusts(project_root: &Path) -> bool {
    let asks = LAYOUT.own_settings(LAYOUT.user)["security"]["folderTrust"]["enabled"] != false;
    let rules = LAYOUT.own_settings("trustedFolders.json");
    let applies = |(folder, level): &(&String, &Value)| {
        let folder = Path::new(folder);
        let covered =
            if **level == "TRUST_PARENT" { folder.parent().unwrap_or(folder) } else { folder };
        project_root.starts_with(hookwright_base::files::resolve(covered))
    };
    let applying = rules.as_object().into_iter().flatten().filter(applies);
    let rule = applying.max_by_key(|(folder, _)| folder.len());
    !asks || rule.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
