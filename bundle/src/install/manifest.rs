//! The entries for one agent and scope. They depend on nothing else, since any change to one
//! revokes its approval in Codex.

use std::path::Path;

use anyhow::Result;
use hookwright_agents::Wiring;
use hookwright_agents::event::Moment;
use hookwright_agents::settings::{NAME, SHELL, Scope, Target};
use hookwright_base::files;
use hookwright_schemas::Host;
use serde_json::{Value, json};

use super::binary;
use super::entry::{Entry, Program};

/// Users' gates and actions may run for minutes. All else is bound by our own deadline, and an
/// agent's timeout lets a call through, so a shorter one would gain nothing.
const TIMEOUT_SECONDS: u32 = 600;

pub struct Manifest {
    pub host: Host,
    pub scope: Scope,
    pub program: Program,
}

impl Manifest {
    /// What `install` registers at a target.
    pub fn of(target: &Target) -> Self {
        Self { host: target.host, scope: target.scope, program: Program::of(target.scope) }
    }

    /// Each event's name and entry.
    pub fn entries(&self) -> Vec<(&'static str, Value)> {
        let agent = hookwright_agents::agent(self.host);
        let spelled = |wiring: &Wiring| {
            let mut entry = json!(self.entry(*wiring));
            for (usual, name) in agent.renamed_keys(self.scope) {
                entry[name] = json!(entry.as_object_mut().and_then(|it| it.shift_remove(*usual)));
            }
            (wiring.name, entry)
        };
        agent.wirings().iter().map(spelled).collect()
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
        // Copilot also reads a project's Claude Code hooks, and knows no `args`.
        let shell_free = syntax.exec_form && !matches!(scope, Scope::Project | Scope::Local);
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
            on_failure: (syntax.on_failure && self.blocks(wiring)).then_some("block"),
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
    /// drop prompts and refuse every Stop in Gemini, and block calls in Copilot.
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
            Scope::Managed => layout.managed.to_owned(),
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
    let hooks = Manifest { host, scope: Scope::Plugin, program }.text()?;
    files::replace(&folder.join("hooks/hooks.json"), hooks)
}
