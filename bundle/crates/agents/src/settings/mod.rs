//! Where an agent keeps its hooks, how ours are written there, and what keeps them from running.

mod call;
mod document;
mod splice;
mod target;
mod version;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hookwright_base::{decode, files, places};
use hookwright_schemas::{Host, Version};
use serde_json::{Value, json};

pub use call::{Call, NAME, SHELL, is_ours};
pub use document::{Document, Listed, exact_text, is_blank};
pub use target::{Registration, Scope, Target};
pub use version::{installed_versions, knows_event, knows_key, too_old};

const TOML_LIMIT: u64 = 1 << 20;

/// The scopes that are a settings file.
pub const SCOPES: [Scope; 4] = [Scope::User, Scope::Project, Scope::Local, Scope::Managed];

/// An agent's files.
pub struct Layout {
    /// Its command.
    pub program: &'static str,
    /// The oldest release that Hookwright supports.
    pub oldest: Version,
    /// Its folder, below the home folder.
    pub folder: &'static str,
    /// The variable that moves that folder, and the way there from the variable's value.
    pub moved_by: (&'static str, &'static str),
    /// From its folder.
    pub user: &'static str,
    /// From the project's root.
    pub project: &'static str,
    /// Equal to `project` where the agent has no file for one person's settings.
    pub local: &'static str,
    /// `None` where no file binds every user of a machine.
    pub managed: Option<&'static str>,
    /// Further files that can switch hooks off: from its folder, from the project's root, absolute.
    pub switches: [&'static [&'static str]; 3],
    /// Globs, from its folder, for where it keeps plans and memories.
    pub workspaces: &'static [&'static str],
    /// Globs for the files through which a project makes it run things.
    pub runs_from: &'static [&'static str],
    /// Globs for the files of a project that it reads as instructions.
    pub instructions: &'static [&'static str],
    /// The variable that holds a plugin's folder.
    pub plugin_root: &'static str,
    /// The file in a plugin that holds its hooks.
    pub plugin_hooks: &'static str,
}

/// How an agent's hook entries are written.
#[derive(Clone, Copy)]
pub struct Syntax {
    /// A file with no hooks in it.
    pub skeleton: &'static str,
    pub comments: bool,
    /// The JSON stands inside the [bridge](hookwright_schemas::bridge).
    pub bridged: bool,
    /// An event that a release does not know raises a dialog there, or costs every hook of a plugin.
    pub rejects_unknown_events: bool,
    /// Entries stand in groups that share a matcher.
    pub grouped: bool,
    /// `args` runs a program without a shell.
    pub exec_form: bool,
    /// `onFailure` makes a crash or timeout block.
    pub on_failure: bool,
    /// Without a `name`, the agent shows an entry's whole command while it runs.
    pub named: bool,
    /// A person approves each entry, and the approval belongs to its position in the file.
    pub approval: bool,
    pub timeout_units_per_second: u32,
    pub session_end_seconds: u32,
    pub shell_tool: &'static str,
}

impl Syntax {
    pub const USUAL: Self = Self {
        skeleton: "{}\n",
        comments: false,
        bridged: false,
        rejects_unknown_events: false,
        grouped: true,
        exec_form: false,
        on_failure: false,
        named: false,
        approval: false,
        timeout_units_per_second: 1,
        session_end_seconds: 10,
        shell_tool: "Bash",
    };
}

/// What a managed install must also set, or a user could switch every hook off.
#[derive(Clone, Copy)]
pub enum Pin {
    /// The key at `path`, which is one or two names deep, has `value` in the managed settings file.
    Setting { path: &'static [&'static str], value: bool },
    /// `table.key` is true in a TOML file.
    Toml { file: &'static str, table: &'static str, key: &'static str },
}

pub trait Settings {
    fn layout(&self) -> &'static Layout;

    fn syntax(&self) -> Syntax;

    fn pin(&self) -> Option<Pin> {
        None
    }

    /// The keys of an entry that have another name in this scope.
    fn renamed_keys(&self, _scope: Scope) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// Shell code that stops a tool call and gives the model a reason, which holds no quote.
    fn refusal(&self, reason: &str) -> String {
        format!("{{ echo '{reason}' >&2; exit 2; }}")
    }

    /// An answer to SessionStart that reaches the person.
    fn warning(&self, text: &str) -> Value {
        json!({ "systemMessage": text })
    }

    /// Why the agent would not run the entries in a file, each with its remedy.
    fn obstacles(
        &self,
        registration: &Registration,
        project_root: &Path,
        version: Option<Version>,
    ) -> Vec<String>;

    /// What could undo the answer of a hook that does run.
    fn hazards(&self, _project_root: &Path) -> Vec<String> {
        Vec::new()
    }

    /// The files of a plugin, besides its hooks.
    fn plugin_manifests(&self, about: Value) -> Vec<(&'static str, Value)> {
        vec![marketplace(&about), (".claude-plugin/plugin.json", about)]
    }

    /// Whether the person has added our plugin.
    fn has_plugin(&self, project_root: &Path) -> bool;
}

impl Layout {
    pub fn own_folder(&self) -> Result<PathBuf> {
        let (variable, below) = self.moved_by;
        match std::env::var_os(variable).filter(|value| !value.is_empty()) {
            Some(moved) => {
                Ok(std::path::absolute(Path::new(&moved).join(below))?.components().collect())
            }
            None => Ok(places::home().context("HOME is not set")?.join(self.folder)),
        }
    }

    pub fn file(&self, scope: Scope, project_root: &Path) -> Result<PathBuf> {
        Ok(match scope {
            Scope::User | Scope::Plugin => self.own_folder()?.join(self.user),
            Scope::Project => project_root.join(self.project),
            Scope::Local => project_root.join(self.local),
            Scope::Managed => self
                .managed
                .with_context(|| {
                    format!("`{}` has no settings that bind every user", self.program)
                })?
                .into(),
        })
    }

    /// The content of a settings file in its folder.
    pub(super) fn own_settings(&self, name: &str) -> Value {
        self.own_folder().map(|folder| content(&folder.join(name))).unwrap_or_default()
    }

    pub fn is_present(&self) -> bool {
        self.own_folder().is_ok_and(|folder| folder.exists()) || which::which(self.program).is_ok()
    }

    /// The files that can switch hooks off without holding ours, the weakest first.
    pub fn switch_files(&self, project_root: &Path) -> Vec<PathBuf> {
        let bases = [self.own_folder().ok(), Some(project_root.to_owned()), Some("/".into())];
        let known = bases.into_iter().zip(self.switches).filter_map(|(base, it)| Some((base?, it)));
        known.flat_map(|(base, names)| names.iter().map(move |name| base.join(name))).collect()
    }
}

/// Every file, of any agent, that can hold our entries or switch them off. None is read.
pub fn hook_files(project_root: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for layout in layouts() {
        files.extend(SCOPES.iter().filter_map(|scope| layout.file(*scope, project_root).ok()));
        files.extend(layout.switch_files(project_root));
        // A repository can set another agent's variable, which must not hide the usual place.
        files.extend(places::home().map(|home| home.join(layout.folder).join(layout.user)));
    }
    files.sort();
    files.dedup();
    files
}

/// Every agent's layout.
pub fn layouts() -> impl Iterator<Item = &'static Layout> {
    Host::ALL.iter().map(|host| crate::agent(*host).layout())
}

/// The agent's folder, and globs from there for the files it writes as part of its own work.
pub fn own_workspaces(host: Host) -> Option<(PathBuf, &'static [&'static str])> {
    let layout = super::agent(host).layout();
    Some((layout.own_folder().ok()?, layout.workspaces))
}

/// Another settings file's content, JSON or TOML. One that is missing or unreadable sets nothing.
pub(super) fn content(file: &Path) -> Value {
    if file.extension().is_some_and(|extension| extension == "toml") {
        let text = files::read_page(file, TOML_LIMIT).ok().flatten();
        return text.and_then(|text| decode::from_toml(&text).ok()).unwrap_or_default();
    }
    let lenient = Syntax { comments: true, ..Syntax::USUAL };
    Document::read(file, lenient).map_or(Value::Null, |document| document.value().clone())
}

/// The last of `files` to set a switch, if it sets it to `value`.
pub(super) fn switched(files: &[PathBuf], pointer: &str, value: bool) -> Option<PathBuf> {
    let setting = |file| Some((file, content(file).pointer(pointer)?.as_bool()?));
    let (file, set_to) = files.iter().map(PathBuf::as_path).rev().find_map(setting)?;
    (set_to == value).then(|| file.to_owned())
}

/// Whether a key of a plugin table, which is `name@marketplace`, names ours.
pub(super) fn is_our_plugin(key: &str) -> bool {
    key.split('@').next() == Some("hookwright")
}

pub(super) fn enables_plugin(settings: &Path) -> bool {
    let ours = |(key, enabled): (&String, &Value)| is_our_plugin(key) && *enabled == true;
    content(settings)["enabledPlugins"].as_object().is_some_and(|all| all.iter().any(ours))
}

/// A marketplace that lists the plugin in whose folder it lies, which is how agents add a folder.
pub(super) fn marketplace(about: &Value) -> (&'static str, Value) {
    let (name, description) = (&about["name"], &about["description"]);
    let listing = json!({
        "name": name,
        "owner": about["author"],
        "metadata": { "description": description },
        "plugins": [{ "name": name, "source": "./", "description": description }],
    });
    (".claude-plugin/marketplace.json", listing)
}

/// For an agent that runs a project's hooks only in a folder that it trusts.
pub(super) fn untrusted_folder(
    registration: &Registration,
    is_trusted: impl FnOnce() -> bool,
) -> Option<String> {
    let Target { host, scope, .. } = registration.target;
    let (title, program) = (host.title(), super::agent(host).layout().program);
    (matches!(scope, Scope::Project | Scope::Local) && !is_trusted()).then(|| {
        format!("{title} does not trust this folder yet. Start `{program}` here and trust it.")
    })
}

/// For an agent that takes a byte-order mark for broken JSON.
pub(super) fn byte_order_mark(registration: &Registration) -> Option<String> {
    let advice =
        "The agent cannot read a file that starts with a byte-order mark. Save it without.";
    registration.document.text().starts_with('\u{feff}').then(|| advice.to_owned())
}
