//! What OpenCode's bridge sends and accepts.

use anyhow::Result;
use hookwright_base::json;
use serde_json::Value;

use super::{OpenCode, unquoted};
use crate::event::{Accepts, Action, Kind, Moment};
use crate::payload::{Input, Payload};
use crate::reply::Reply;
use crate::wire::{self, CONTEXT, CONTEXT_OR_REFUSAL, REFUSAL, SILENT};
use crate::{Protocol, Wiring, patch, wired};

const WIRINGS: &[Wiring] = &[
    wired("session.created", Moment::SessionStart, CONTEXT),
    wired("chat.message", Moment::Prompt, CONTEXT_OR_REFUSAL),
    // A plugin has no way to ask the person.
    wired("tool.execute.before", Moment::BeforeTool, Accepts { input: true, ..CONTEXT_OR_REFUSAL }),
    wired("tool.execute.after", Moment::AfterTool, Accepts { output: true, ..CONTEXT }),
    wired("session.idle", Moment::Stop, REFUSAL),
    wired("experimental.session.compacting", Moment::BeforeCompact, SILENT),
    wired("dispose", Moment::SessionEnd, SILENT),
    wired("permission.asked", Moment::Notification, SILENT),
];

impl Protocol for OpenCode {
    fn wirings(&self) -> &'static [Wiring] {
        WIRINGS
    }

    fn kind(&self, wiring: Wiring, payload: &mut Payload) -> Result<Kind> {
        let server = payload.text("mcp_server_name").map(str::to_owned);
        let exited = payload.get("exit_code").as_i64().is_some_and(|code| code != 0);
        let failed = exited || payload.flag("is_error");
        let kind = wire::kind(wiring.moment, payload, |tool, input| {
            classify(tool, server.as_deref(), input)
        })?;
        Ok(match kind {
            // A subagent's result has gone to the agent above it before a hook could object.
            Kind::Stop { .. } if payload.has("agent_id") => Kind::Other,
            Kind::Prompt { text, .. } => wire::prompt(unquoted(&text), payload),
            Kind::Notification { .. } => {
                let detail = json::strings(payload.get("patterns")).join("; ");
                wire::permission_needed("OpenCode", &payload.string("permission"), &detail)
            }
            Kind::AfterTool(call, mut result) if failed => {
                result.error = result.output.as_str().map(str::to_owned);
                Kind::AfterTool(call, result)
            }
            other => other,
        })
    }

    fn announces_compaction(&self) -> bool {
        false
    }

    fn encode(&self, wiring: Wiring, reply: &Reply) -> Value {
        wire::answer_with_rewrites(wiring, reply)
    }
}

fn classify(tool: &str, mcp_server: Option<&str>, input: &Input) -> Result<Action> {
    match tool {
        "bash" => input.shell(input.folder("workdir")),
        "write" => input.write("filePath", "content"),
        "edit" => input.replace("filePath", "oldString", "newString"),
        "apply_patch" => Ok(Action::Edit(patch::edits(input.required("patchText")?, input.cwd))),
        "read" => input.path("filePath").map(Action::Read),
        "glob" | "grep" | "list" => Ok(Action::Search(input.folder("path"))),
        "webfetch" | "websearch" => Ok(Action::Web),
        "skill" => Ok(Action::Skill(input.string("name"))),
        "question" => Ok(Action::Question),
        _ => {
            let own_name =
                mcp_server.and_then(|server| tool.strip_prefix(server)?.strip_prefix('_'));
            Ok(mcp_server.zip(own_name).map_or(Action::Other, wire::mcp))
        }
    }
}
