//! Rows about where and how hooks are registered. `check` predicts whether each hook works, and the agent shows it.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result};
use hookwright_schemas::Host;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::answer::token;
use super::facts::{Fact, Facts};
use super::report::RowResult;
use super::rows::embedded;
use crate::finding::{Finding, Level};
use crate::json::{edit_strings, merge};
use crate::live::{Agent, Lab, Mode, Record, Step};
use crate::names::counterpart;
use crate::suite::Suite;

const FILES: &[(&str, &str)] = embedded![
    "claude-code/layouts.toml",
    "codex/layouts.toml",
    "copilot/layouts.toml",
    "gemini/layouts.toml"
];

/// The files of a project or a plugin with one hook, and whether the real agent was seen to make it work.
#[derive(Clone, Debug)]
pub struct Layout {
    pub name: String,
    host: Host,
    id: usize,
    data: LayoutData,
}

/// `rows/claude-code/layouts.toml` explains the fields.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct LayoutData {
    fails: Option<String>,
    place: Place,
    files: BTreeMap<String, String>,
    install: Option<String>,
    event: Option<String>,
    matcher: Option<String>,
    command: Option<String>,
    steps: Vec<Value>,
    model_saw: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Place {
    #[default]
    Project,
    Plugin,
    Marketplace,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LayoutFile {
    group: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    #[serde(default)]
    alone: bool,
    rows: Map<String, Value>,
    #[serde(flatten)]
    common: Map<String, Value>,
}

/// The agent's layouts, in the lists that each share a session.
pub fn layouts(host: Host) -> Result<Vec<Vec<Layout>>> {
    let mut sessions = vec![Vec::new()];
    for (path, text) in FILES.iter().filter(|(path, _)| path.starts_with(host.name())) {
        let file: LayoutFile = toml::from_str(text).with_context(|| format!("rows/{path}"))?;
        for group in file.group {
            for (name, own) in group.rows {
                let mut fields = Value::from(group.common.clone());
                merge(&mut fields, own);
                let data = LayoutData::deserialize(fields)
                    .with_context(|| format!("row `{name}` of rows/{path}"))?;
                let id = sessions.iter().map(Vec::len).sum();
                let layout = Layout { name: format!("Layout: {name}"), host, id, data };
                if group.alone {
                    sessions.push(vec![layout]);
                } else {
                    sessions[0].push(layout);
                }
            }
        }
    }
    Ok(sessions)
}

impl Layout {
    /// The check that names why the hook did not work in the real agent. `None` if it did.
    pub fn recorded_fault(&self) -> Option<&str> {
        self.data.fails.as_deref()
    }

    /// The findings of `check` that say that the hook does not work.
    pub fn predicted_faults(&self) -> Result<Vec<Finding>> {
        let folder = tempfile::Builder::new().prefix("hookwright-layout-").tempdir()?;
        self.write(folder.path())?;
        let is_recorded = |id: &str| self.recorded_fault() == Some(id);
        let needs_run = self.data.model_saw.is_some()
            || crate::checks::CHECKS.iter().any(|check| is_recorded(check.id));
        let suite = Suite {
            paths: vec![folder.path().to_owned()],
            hosts: vec![self.host],
            lint_only: !needs_run,
            ..Suite::default()
        };
        let mut findings = suite.run()?.findings;
        findings.retain(|found| found.check.level == Level::Must || is_recorded(found.check.id));
        Ok(findings)
    }

    fn expand(&self, text: &str) -> String {
        let before_tool = counterpart(self.host, "PreToolUse").map(|event| event.name);
        let event = self.data.event.as_deref().or(before_tool).unwrap_or_default();
        let handler = json!({ "type": "command", "command": self.data.command.as_deref().unwrap_or("@WORK") });
        let mut group = json!({ "hooks": [handler] });
        if let Some(matcher) = &self.data.matcher {
            group["matcher"] = matcher.as_str().into();
        }
        text.replace("@CONFIG", r#"{"hooks": @EVENTS}"#)
            .replace("@EVENTS", &json!({ event: [group] }).to_string())
            .replace("@GROUP", &group.to_string())
            .replace("@HANDLER", &handler.to_string())
            .replace("@WORK", "touch ~/worked-@ID")
            .replace("@ID", &token(self.id))
    }

    fn write(&self, folder: &Path) -> Result<()> {
        for (name, text) in &self.data.files {
            let file = folder.join(self.expand(name));
            fs_err::create_dir_all(file.parent().unwrap_or(folder))?;
            fs_err::write(&file, self.expand(text))?;
            if text.starts_with("#!") {
                fs_err::set_permissions(&file, PermissionsExt::from_mode(0o755))?;
            }
        }
        Ok(())
    }

    fn steps(&self) -> Result<Vec<Step>> {
        let mut steps = json!(self.data.steps);
        edit_strings(&mut steps, &|text| self.expand(text));
        Ok(serde_json::from_value(steps)?)
    }

    fn has_worked(&self, lab: &Lab, record: &Record) -> bool {
        match &self.data.model_saw {
            Some(text) => record.model_saw(&self.expand(text)),
            None => lab.home().join(self.expand("worked-@ID")).exists(),
        }
    }
}

/// Plays the layouts in one session.
pub(super) fn play(agent: &Agent, layouts: &[Layout]) -> Result<Vec<RowResult>> {
    let lab = Lab::new()?;
    let played = perform(agent, &lab, layouts);
    let mut results = Vec::new();
    for layout in layouts {
        results.push(RowResult {
            id: layout.id,
            row: layout.name.clone(),
            predicted: worked(layout.predicted_faults()?.is_empty()),
            observed: played.as_ref().ok().map(|record| worked(layout.has_worked(&lab, record))),
            error: played.as_ref().err().map(|error| format!("{error:#}")),
        });
    }
    Ok(results)
}

fn perform(agent: &Agent, lab: &Lab, layouts: &[Layout]) -> Result<Record> {
    let mut session = lab.session(agent).mode(Mode::Bypass);
    let mut steps = Vec::new();
    for layout in layouts {
        let folder = match layout.data.place {
            Place::Project => lab.project(),
            Place::Plugin | Place::Marketplace => lab.root().join(token(layout.id)),
        };
        layout.write(&folder)?;
        if let Some(script) = &layout.data.install {
            // The agent may refuse what it is given, and the hook then does not work.
            let mut shell = lab.command("sh");
            shell.args(["-c", &layout.expand(script)]).arg(agent.cli());
            shell.current_dir(&folder).output()?;
        }
        if layout.data.place == Place::Plugin {
            session = session.plugin(folder);
        }
        steps.extend(layout.steps()?);
    }
    steps.push(Step::shell("echo ready"));
    session.run("Work.", steps)
}

fn worked(holds: bool) -> Facts {
    let mut facts = Facts::default();
    facts.set(Fact::Worked, holds);
    facts
}
