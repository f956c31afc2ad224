//! The entries for one release of an agent, in one scope. They depend on nothing else, since an
//! agent that has a person approve its hooks asks again after any change.

use std::path::Path;

use anyhow::Result;
use hookwright_agents::Wiring;
use hookwright_agents::event::Moment;
use hookwright_agents::settings::{NAME, SHELL, Scope, Target, knows_event, knows_key};
use hookwright_base::files;
use hookwright_schemas::{Host, Version};
use serde_json::{Value, json};

use super::binary;
use super::entry::{Entry, Program};

/// Users' gates and actions may run for minutes. All else is bound by our own deadline, and an
/// agent's timeout lets a call through, so a shorter one would gain nothing.
const TIMEOUT_SECONDS: u32 = 600;

#[derive(Clone)]
pub struct Manifest {
    pub host: Host,
    pub scope: Scope,
    pub program: Program,
    /// The release of the agent that the entries are written for. `None` stands for the newest.
    pub version: Option<Version>,
}

impl Manifest {
    /// What `install` registers at a target.
    pub fn of(target: &Target, installed: Option<Version>) -> Self {
        Self::new(target.host, target.scope, installed)
    }

    /// A project's entries and a plugin reach people with any release, whichever is installed here.
    pub fn new(host: Host, scope: Scope, installed: Option<Version>) -> Self {
        let agent = hookwright_agents::agent(host);
        let version = match scope {
            Scope::User | Scope::Local | Scope::Managed => installed,
            Scope::Project | Scope::Plugin => {
                agent.syntax().rejects_unknown_events.then_some(agent.layout().oldest)
            }
        };
        Self { host, scope, program: Program::of(scope), version }
    }

    /// Each event's name and entry.
    pub fn entries(&self) -> Vec<(&'static str, Value)> {
        let agent = hookwright_agents::agent(self.host);
        let mut entries = Vec::new();
        for wiring in agent.wirings() {
            if !knows_event(self.host, self.version, wiring.name) {
                continue;
            }
            let mut entry = json!(self.entry(*wiring));
            for (usual, name) in agent.renamed_keys(self.scope) {
                entry[name] =
                    json!(entry.as_object_mut().and_then(|keys| keys.shift_remove(*usual)));
            }
            entries.push((wiring.name, entry));
        }
        entries
    }

    /// A whole hooks file.
    pub fn text(&self) -> Result<String> {
        let mut document = hookwright_agents::settings::Document::parse(
            String::new(),
            hookwright_agents::agent(self.host).syntax(),
        )?;
        document.register(&self.entries())?;
        Ok(document.text().to_owned())
    }

    pub(super) fn entry(&self, wiring: Wiring) -> Entry {
        let syntax = hookwright_agents::agent(self.host).syntax();
        let (host, event, scope) = (self.host, wiring.name, self.scope);
        let arguments = format!("hook --host {host} --event {event} --scope {scope}");
        let script = format!("{} {arguments} {}", self.program.in_shell(), self.if_lost(wiring));
        // Other agents read a project's hooks too, and know no `args`.
        let shell_free = syntax.exec_form
            && knows_key(host, self.version, "args")
            && !matches!(scope, Scope::Project | Scope::Local);
        let (command, args) = match &self.program {
            // The warning needs a shell, but must not be one that a setting can replace.
            Program::At(_) if shell_free && wiring.moment == Moment::SessionStart => {
                (SHELL.to_owned(), Some(vec!["-c".to_owned(), script]))
            }
            Program::At(path) if shell_free => {
                (path.clone(), Some(arguments.split(' ').map(str::to_owned).collect()))
            }
            _ => (script, None),
        };
        let ending = wiring.moment == Moment::SessionEnd;
        let seconds = if ending { syntax.session_end_seconds } else { TIMEOUT_SECONDS };
        Entry {
            name: syntax.named.then_some(NAME),
            command,
            args,
            timeout: seconds * syntax.timeout_units_per_second,
            on_failure: (syntax.on_failure
                && knows_key(host, self.version, "onFailure")
                && self.blocks(wiring))
            .then_some("block"),
        }
    }

    /// A project's entries and a plugin reach people who have never installed the binary.
    fn fails_closed(&self) -> bool {
        !matches!(self.scope, Scope::Project | Scope::Plugin)
    }

    fn blocks(&self, wiring: Wiring) -> bool {
        self.fails_closed() && wiring.moment == Moment::BeforeTool
    }

    /// What the shell does if the binary is missing or killed. Left alone, its exit code would
    /// make some agents drop prompts, refuse every end of a turn, or block calls.
    fn if_lost(&self, wiring: Wiring) -> String {
        let agent = hookwright_agents::agent(self.host);
        let recovery = format!(
            "Install it again, or delete the hookwright entries from {}.",
            self.where_registered()
        );
        if self.blocks(wiring) {
            let reason = "Hookwright is missing or was killed, so this call is blocked.";
            return format!("|| {}", agent.refusal(&format!("{reason} Tell the user: {recovery}")));
        }
        if wiring.moment != Moment::SessionStart {
            return "2>/dev/null || true".to_owned();
        }
        let warning = if self.fails_closed() {
            format!("Hookwright is missing, so tool calls are blocked. {recovery}")
        } else {
            "Hookwright is not installed, so its guards are off. Put hookwright on PATH.".to_owned()
        };
        format!("2>/dev/null || echo '{}'", agent.warning(&warning))
    }

    fn where_registered(&self) -> String {
        let layout = hookwright_agents::agent(self.host).layout();
        match self.scope {
            Scope::User | Scope::Plugin => {
                format!("~/{}/{} (or below {})", layout.folder, layout.user, layout.moved_by.0)
            }
            Scope::Project => layout.project.to_owned(),
            Scope::Local => layout.local.to_owned(),
            Scope::Managed => layout.managed.unwrap_or_default().to_owned(),
        }
    }
}

/// Writes an agent's plugin. One that does not carry this binary calls the installed one.
pub fn write_plugin(host: Host, folder: &Path, with_binary: bool) -> Result<()> {
    let agent = hookwright_agents::agent(host);
    let about = json!({
        "name": NAME,
        "version": env!("CARGO_PKG_VERSION"),
        "description": env!("CARGO_PKG_DESCRIPTION"),
        "author": { "name": "Hookwright" },
        "license": env!("CARGO_PKG_LICENSE"),
    });
    for (name, content) in agent.plugin_manifests(about) {
        files::replace(&folder.join(name), format!("{content:#}\n"))?;
    }
    let mut program = Program::Found;
    if with_binary {
        binary::copy_self(&folder.join("bin").join(NAME))?;
        // A plugin's `bin/` is not on a hook's PATH.
        program = Program::At(format!("${{{}}}/bin/{NAME}", agent.layout().plugin_root));
    }
    let hooks = Manifest { program, ..Manifest::new(host, Scope::Plugin, None) }.text()?;
    files::replace(&folder.join(agent.layout().plugin_hooks), hooks)
}
