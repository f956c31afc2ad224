//! The hooks that a scene installs: a recorder on every event, and one for each distinct entry of its rows.
//!
//! Each entry's command is a link to one script, which does nothing until a row is armed behind it. So rows
//! share a session, and the config never changes under the agent.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_schemas::Host;

use super::answer::token;
use super::rows::{Row, Scene};
use crate::live::{Lab, Session};
use crate::verdict::{Entry, Kind};

const DISPATCHER: &str = "#!/bin/sh\ncat >/dev/null\nif [ -e \"$0.row\" ]; then . \"$0.row\"; fi\n";

/// A hook on this event would stand in for the operation.
const NEVER_RECORDED: &str = "WorktreeCreate";

#[derive(Clone)]
pub(super) struct Hooks {
    folder: PathBuf,
    host: Host,
    event: String,
    entries: Vec<Entry>,
}

impl Hooks {
    pub fn install(lab: &Lab, scene: &Scene) -> Result<Self> {
        let mut hooks = Self {
            folder: lab.root().join("hooks"),
            host: scene.host,
            event: scene.event.clone(),
            entries: Vec::new(),
        };
        for row in &scene.rows {
            if !hooks.entries.contains(&row.entry) {
                hooks.entries.push(row.entry.clone());
            }
        }
        lab.write(hooks.folder.join("dispatcher"), DISPATCHER)?;
        fs_err::create_dir(hooks.payloads())?;
        hooks.disarm()?;
        let mut config = Vec::new();
        for (index, entry) in hooks.entries.iter().enumerate() {
            config.push((scene.event.as_str(), hooks.pointed(index, entry)?));
        }
        let folder = quoted(&hooks.payloads())?;
        for event in scene
            .host
            .events()
            .iter()
            .filter(|event| event.name != NEVER_RECORDED || scene.event == event.name)
        {
            config.push((event.name, Entry::shell(format!("cat >{folder}/{}.$$", event.name))));
        }
        lab.add_hooks(scene.host, config)?;
        Ok(hooks)
    }

    /// Holds one file for each payload, named after its event.
    pub fn payloads(&self) -> PathBuf {
        self.folder.join("payloads")
    }

    /// The name under which a row's http hook is served.
    pub fn endpoint(&self, row: &Row) -> String {
        self.entries.iter().position(|entry| *entry == row.entry).unwrap_or_default().to_string()
    }

    pub fn fired(&self, row: &Row) -> bool {
        row.answer.missing || self.file(row, "fired").exists()
    }

    /// Makes the row's entry give the row's answer, and every other entry none.
    pub fn arm(&self, row: &Row) -> Result<()> {
        self.disarm()?;
        let program = self.folder.join(self.endpoint(row));
        if row.answer.missing {
            return Ok(fs_err::remove_file(program)?);
        }
        let run = row.answer.run(self.host, &self.event, &row.entry, row.id);
        fs_err::write(self.file(row, "out"), run.stdout)?;
        fs_err::write(self.file(row, "err"), run.stderr)?;
        let end = match row.answer.signal {
            Some(signal) => format!("kill -{signal} $$"),
            None if row.answer.hangs => "exec sleep 10".to_owned(),
            None if row.answer.lingers => "sleep 10 &".to_owned(),
            None => format!("exit {}", row.answer.exit),
        };
        let (files, times) = (quoted(&self.folder.join(token(row.id)))?, row.times);
        let script = format!(
            "echo >>{files}.fired\n[ $(wc -l <{files}.fired) -le {times} ] || exit 0\ncat {files}.out\ncat {files}.err >&2\n{end}\n"
        );
        Ok(fs_err::write(program.with_extension("row"), script)?)
    }

    fn disarm(&self) -> Result<()> {
        for program in (0..self.entries.len()).map(|index| self.folder.join(index.to_string())) {
            if program.with_extension("row").exists() {
                fs_err::remove_file(program.with_extension("row"))?;
            }
            if !program.exists() {
                symlink("dispatcher", program)?;
            }
        }
        Ok(())
    }

    fn pointed(&self, index: usize, entry: &Entry) -> Result<Entry> {
        let program = self.folder.join(index.to_string());
        Ok(match (entry.kind, &entry.args) {
            (Kind::Http, _) => {
                Entry { url: Some(Session::hook_url(&index.to_string())), ..entry.clone() }
            }
            (_, Some(_)) => Entry { command: program.display().to_string(), ..entry.clone() },
            (_, None) => Entry { command: quoted(&program)?, ..entry.clone() },
        })
    }

    fn file(&self, row: &Row, extension: &str) -> PathBuf {
        self.folder.join(token(row.id)).with_extension(extension)
    }
}

fn quoted(path: &Path) -> Result<String> {
    Ok(shlex::try_quote(&path.to_string_lossy())?.into_owned())
}
