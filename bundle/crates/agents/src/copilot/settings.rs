//! Where Copilot CLI keeps its hooks. It reads every file in a folder, so ours have their own.

use std::path::Path;

use hookwright_base::files;
use hookwright_schemas::Version;
use serde_json::{Value, json};

use super::Copilot;
use crate::settings::{self, Layout, Registration, Scope, Settings, Syntax};

const LAYOUT: Layout = Layout {
    program: "copilot",
    oldest: Version::new(1, 0, 62),
    folder: ".copilot",
    moved_by: ("COPILOT_HOME", ""),
    user: "hooks/hookwright.json",
    project: ".github/hooks/hookwright.json",
    local: ".github/hooks/hookwright.local.json",
    managed: Some("/etc/github-copilot/policy.d/hookwright.json"),
    switches: [
        &["settings.json"],
        &[".github/copilot/settings.json", ".github/copilot/settings.local.json"],
        &[],
    ],
    workspaces: &["session-state/**"],
    runs_from: &[".github/hooks/*.json"],
    instructions: &[".github/copilot-instructions.md"],
    plugin_root: "PLUGIN_ROOT",
    plugin_hooks: "hooks/hooks.json",
};

impl Settings for Copilot {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn syntax(&self) -> Syntax {
        Syntax { skeleton: "{\n  \"version\": 1\n}\n", grouped: false, ..Syntax::USUAL }
    }

    /// A policy file knows no `command`, and the error would refuse every prompt.
    fn renamed_keys(&self, scope: Scope) -> &'static [(&'static str, &'static str)] {
        if scope == Scope::Managed {
            &[("command", "bash"), ("timeout", "timeoutSec")]
        } else {
            &[]
        }
    }

    /// Exit 2 would block too, but the model never sees stderr.
    fn refusal(&self, reason: &str) -> String {
        let deny = json!({ "permissionDecision": "deny", "permissionDecisionReason": reason });
        format!("echo '{deny}'")
    }

    fn warning(&self, text: &str) -> Value {
        json!({ "additionalContext": format!("{text} Pass this notice on to the user.") })
    }

    fn obstacles(
        &self,
        registration: &Registration,
        project_root: &Path,
        _: Option<Version>,
    ) -> Vec<String> {
        let scope = registration.target.scope;
        let switch = if scope == Scope::Managed {
            None
        } else {
            settings::switched(&LAYOUT.switch_files(project_root), "/disableAllHooks", true)
        };
        let switched_off = switch.map(|file| {
            format!("`disableAllHooks` in {} switches these hooks off.", file.display())
        });
        let untrusted = settings::untrusted_folder(registration, || trusts(project_root));
        [settings::byte_order_mark(registration), switched_off, untrusted]
            .into_iter()
            .flatten()
            .collect()
    }

    fn has_plugin(&self, project_root: &Path) -> bool {
        LAYOUT.switch_files(project_root).iter().any(|file| settings::enables_plugin(file))
    }
}

fn trusts(project_root: &Path) -> bool {
    let config = LAYOUT.own_settings("config.json");
    let mut folders = hookwright_base::json::strings(&config["trustedFolders"]).into_iter();
    folders.any(|folder| project_root.starts_with(files::resolve(Path::new(folder))))
}
