use hookwright_schemas::{Host, Version};
use serde::Serialize;

use crate::finding::{Check, Example, Finding, Form, Level, Location};
use crate::lint::hook::Subject;

pub static CHECK: Check = Check {
    id: "host/needs-version",
    level: Level::Must,
    summary: "The oldest release that you support knows every event and key",
    why: "An older agent does not run a hook on an event that it lacks, and some releases of Claude \
        Code then load none of a plugin's hooks, or none of a settings file. Every report names \
        the release that the hooks need. With `--oldest claude-code=2.1.100`, whatever needs a \
        later one is a finding.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Oldest { version: "2.1.100" },
        failing: r#"{"hooks": {"PostToolBatch": [{"hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PostToolUse": [{"hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

/// Something in a config that older releases of the agent lack.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Need {
    pub host: Host,
    /// The first release that has it.
    pub version: Version,
    /// The event, key or type of handler, in words.
    pub feature: String,
    pub location: Location,
}

pub(in crate::lint) fn needs(hook: &Subject) -> Vec<Need> {
    let (host, kind) = (hook.host, hook.entry.kind.to_string());
    let mut features = vec![
        (hook.event.since, format!("the event {}", hook.event.name), hook.locate_event()),
        (host.kind_since(&kind), format!("the type `{kind}`"), hook.locate("type")),
    ];
    for key in hook.handler.value.as_object().into_iter().flat_map(|handler| handler.keys()) {
        features.push((host.key_since(key), format!("the key `{key}`"), hook.locate(key)));
    }
    let needs = features.into_iter().filter_map(|(version, feature, location)| {
        Some(Need { host, version: version?, feature, location })
    });
    needs.collect()
}

impl Need {
    /// The fault, if `oldest` lacks it.
    pub fn beyond(&self, oldest: Version) -> Option<Finding> {
        if self.version <= oldest {
            return None;
        }
        let Self { host, version, feature, location } = self;
        let finding = Finding::new(
            &CHECK,
            *host,
            format!("{} has {feature} from {version} on.", host.title()),
            format!(
                "In {oldest} the hook does not run as it is written, and the whole file may be lost."
            ),
            format!("Do without it, or require {version}."),
        );
        Some(finding.at(location.clone()))
    }
}
