//! Where Codex keeps its hooks, and whether a person has approved them.

use std::path::Path;

use hookwright_base::files;
use hookwright_base::project::Project;
use hookwright_schemas::{Host, Version};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::Codex;
use crate::settings::{self, Layout, Listed, Pin, Registration, Scope, Settings, Syntax};

const CONFIG: &str = "config.toml";
const REQUIREMENTS: &str = "/etc/codex/requirements.toml";

const LAYOUT: Layout = Layout {
    program: "codex",
    oldest: Version::new(0, 125, 0),
    folder: ".codex",
    moved_by: ("CODEX_HOME", ""),
    user: "hooks.json",
    project: ".codex/hooks.json",
    local: ".codex/hooks.json",
    managed: Some("/etc/codex/hooks.json"),
    switches: [
        &[CONFIG],
        &[".codex/config.toml"],
        &["/etc/codex/managed_config.toml", REQUIREMENTS],
    ],
    workspaces: &["memories/**"],
    runs_from: &[".codex/{config.toml,hooks.json}"],
    instructions: &["AGENTS.md"],
    plugin_root: "PLUGIN_ROOT",
    plugin_hooks: "hooks/hooks.json",
};

/// Older releases run every hook unasked.
const APPROVAL_SINCE: Version = Version::new(0, 129, 0);

const HANDLER_TYPES: [&str; 4] = ["command", "mcp_tool", "prompt", "agent"];

impl Settings for Codex {
    fn layout(&self) -> &'static Layout {
        &LAYOUT
    }

    fn syntax(&self) -> Syntax {
        // Codex warns of a longer SessionEnd timeout at every start.
        Syntax { session_end_seconds: 3, on_failure: true, approval: true, ..Syntax::USUAL }
    }

    fn pin(&self) -> Option<Pin> {
        Some(Pin::Toml { file: REQUIREMENTS, table: "features", key: "hooks" })
    }

    fn obstacles(
        &self,
        registration: &Registration,
        project_root: &Path,
        version: Option<Version>,
    ) -> Vec<String> {
        let config = LAYOUT.own_settings(CONFIG);
        let needs_approval = registration.target.scope != Scope::Managed
            && version.is_none_or(|version| version >= APPROVAL_SINCE);
        let switch =
            settings::switched(&LAYOUT.switch_files(project_root), "/features/hooks", false);
        let found = [
            settings::byte_order_mark(registration),
            voiding_content(registration),
            switch.map(|file| {
                format!("`features.hooks` in {} switches all hooks off.", file.display())
            }),
            settings::untrusted_folder(registration, || trusts(&config, project_root)),
            if needs_approval { unapproved(registration, &config, version) } else { None },
        ];
        found.into_iter().flatten().collect()
    }

    fn plugin_manifests(&self, about: Value) -> Vec<(&'static str, Value)> {
        vec![settings::marketplace(&about), (".codex-plugin/plugin.json", about)]
    }

    fn has_plugin(&self, _project_root: &Path) -> bool {
        let ours =
            |(key, it): (&String, &Value)| settings::is_our_plugin(key) && it["enabled"] != false;
        LAYOUT.own_settings(CONFIG)["plugins"].as_object().is_some_and(|all| all.iter().any(ours))
    }
}

/// A worktree has the trust of its main checkout.
fn trusts(config: &Value, project_root: &Path) -> bool {
    let repository = Project::containing(project_root).repository;
    let folders = [Some(project_root), repository.as_deref().and_then(Path::parent)];
    let mut projects = config["projects"].as_object().into_iter().flatten();
    projects.any(|(folder, project)| {
        project["trust_level"] == "trusted"
            && folders.contains(&Some(&files::resolve(Path::new(folder))))
    })
}

fn voiding_content(registration: &Registration) -> Option<String> {
    let document = &registration.document;
    let mut keys = document.value().as_object()?.keys();
    let unknown_key = keys.find(|key| !matches!(key.as_str(), "hooks" | "description"));
    let entries = document.entries();
    let mut types = entries.iter().map(|entry| &entry.value["type"]);
    let unknown_type = types.find(|name| !HANDLER_TYPES.iter().any(|known| *name == known));
    let cause = unknown_key.map(|key| format!("the key {}", json!(key)));
    let cause = cause.or(unknown_type.map(|name| format!("an entry of type {name}")))?;
    Some(format!("Codex ignores the whole file, because it holds {cause}."))
}

fn unapproved(
    registration: &Registration,
    config: &Value,
    version: Option<Version>,
) -> Option<String> {
    let file = &registration.target.file;
    // Codex resolves the links to its folder, but not a link that is the file itself.
    let real_folder = files::resolve(file.parent()?).join(file.file_name()?);
    let runs = |entry: &&Listed| {
        [file, &real_folder].into_iter().any(|file| {
            let record = &config["hooks"]["state"][approval_key(file, entry)];
            record["trusted_hash"] == approval_hash(entry, version) && record["enabled"] != false
        })
    };
    let mut ours = registration.document.ours();
    ours.retain(|entry| settings::knows_event(Host::Codex, version, &entry.event));
    let waiting = ours.len() - ours.iter().filter(runs).count();
    (waiting > 0).then(|| {
        format!(
            "{waiting} of {} hooks are not approved, and Codex skips those without a word. \
             Start `codex`, type /hooks and approve them.",
            ours.len()
        )
    })
}

fn approval_key(file: &Path, entry: &Listed) -> String {
    let (event, group, index) =
        (snake_case(&entry.event), entry.position, entry.index.unwrap_or(0));
    format!("{}:{event}:{group}:{index}", file.display())
}

/// Codex hashes the entry with its defaults filled in and without keys that it does not know, as compact JSON with sorted keys.
fn approval_hash(Listed { event, value, .. }: &Listed, version: Option<Version>) -> String {
    let mut hook = value.as_object().cloned().unwrap_or_default();
    hook.retain(|key, _| settings::knows_key(Host::Codex, version, key));
    hook.entry("async").or_insert(false.into());
    hook.sort_keys();
    let identity = json!({ "event_name": snake_case(event), "hooks": [hook] });
    format!("sha256:{}", hex::encode(Sha256::digest(identity.to_string())))
}

fn snake_case(event: &str) -> String {
    let letter = |c: char| if c.is_uppercase() { format!("_{c}") } else { c.into() };
    event.chars().map(letter).collect::<String>().trim_start_matches('_').to_lowercase()
}
