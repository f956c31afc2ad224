//! Where OpenCode looks for plugins. It loads every file in a folder, so ours has its own.

use std::path::Path;

use hookwright_schemas::{Version, bridge};
use serde_json::Value;

use super::OpenCode;
use crate::settings::{self, Layout, Registration, Settings, Syntax};

const LAYOUT: Layout = Layout {
    program: "opencode",
    oldest: Version::new(1, 17, 0),
    folder: ".config/opencode",
    moved_by: ("XDG_CONFIG_HOME", "opencode"),
    user: "plugins/hookwright.js",
    project: ".opencode/plugins/hookwright.js",
    local: ".opencode/plugins/hookwright.local.js",
    // Anyone can start it without plugins.
    managed: None,
    switches: [&[], &[], &[]],
    workspaces: &[],
    runs_from: &[
        "opencode.{json,jsonc}",
        ".opencode/opencode.{json,jsonc}",
        ".opencode/{plugin,plugins,tool,tools}/*.{js,ts}",
    ],
    instructions: &["AGENTS.md", ".opencode/{agent,agents,command,commands,skill,skills}/**/*.md"],
    plugin_root: "PLUGIN_ROOT",
    plugin_hooks: "hookwright.js",
};

impl Settings for OpenCode {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn syntax(&self) -> Syntax {
        Syntax {
            skeleton: bridge::SOURCE,
            bridged: true,
            on_failure: true,
            shell_tool: "bash",
            ..Syntax::USUAL
        }
    }

    fn obstacles(&self, registration: &Registration, _: &Path, _: Option<Version>) -> Vec<String> {
        let mut found = Vec::new();
        if !registration.document.has_current_bridge() {
            let advice = "The plugin's code differs from this release's, and OpenCode skips a broken \
                          plugin without a word. Install it again.";
            found.push(advice.to_owned());
        }
        let is_pure =
            std::env::var("OPENCODE_PURE").is_ok_and(|value| matches!(&*value, "1" | "true"));
        if is_pure {
            found.push("OPENCODE_PURE switches all plugins off. Unset it.".to_owned());
        }
        found
    }

    fn plugin_manifests(&self, _about: Value) -> Vec<(&'static str, Value)> {
        Vec::new()
    }

    fn has_plugin(&self, project_root: &Path) -> bool {
        let folders = LAYOUT.own_folder().into_iter().chain([project_root.to_owned()]);
        let files = folders
            .flat_map(|folder| ["opencode.json", "opencode.jsonc"].map(|name| folder.join(name)));
        files.map(|file| settings::content(&file)).any(|config| {
            let plugins = hookwright_base::json::strings(&config["plugin"]);
            plugins.iter().any(|plugin| plugin.ends_with(LAYOUT.plugin_hooks))
        })
    }
}
