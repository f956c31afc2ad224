//! Runs our own commands for those who cannot: the person in the chat, and the model in a sandbox.

use anyhow::Result;
use hookwright_agents::event::{Kind, Moment};
use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::text;

use super::{Handler, Phase};
use crate::hook::Hook;
use crate::services::relay::{self, Request};

pub const HANDLER: Handler = Handler {
    name: "requests",
    about: "Carries out `undo turn` typed in the chat, and our commands that an agent's sandbox keeps from writing.",
    phase: Phase::Observe,
    moments: &[Moment::Prompt, Moment::BeforeTool, Moment::AfterTool],
    run,
    ..Handler::DEFAULTS
};

const OUTPUT_LIMIT: usize = 1500;
/// No longer prompt can be one of the commands.
const PROMPT_LIMIT: usize = 40;

fn run(hook: &Hook, reply: &mut Reply) -> Result<()> {
    match &hook.event.kind {
        Kind::Prompt { text, typed: true }
            if hook.config.undo.enabled && hook.event.accepts.deny =>
        {
            from_chat(hook, text, reply)
        }
        Kind::BeforeTool(call) if relay::runs_our_command(call) => relay::invite(&hook.project),
        Kind::AfterTool(call, _) if relay::runs_our_command(call) => from_sandbox(hook, reply),
        _ => Ok(()),
    }
}

/// The prompt is answered here and never reaches the model, which might undo a second turn.
fn from_chat(hook: &Hook, prompt: &str, reply: &mut Reply) -> Result<()> {
    if prompt.len() > PROMPT_LIMIT {
        return Ok(());
    }
    let words: Vec<String> = text::words(prompt).collect();
    let words: Vec<&str> = words.iter().map(String::as_str).collect();
    let (["undo", action @ ("turn" | "redo")] | ["hookwright", "undo", action @ ("turn" | "redo")]) =
        words[..]
    else {
        return Ok(());
    };
    let request = Request {
        args: vec!["undo".into(), action.into()],
        cwd: hook.project.root.clone(),
        stdin: String::new(),
    };
    let (_, printed) = relay::carry_out(&hook.project, request)?;
    reply
        .object(Verdict::Deny, text::cut(printed.trim_start_matches("hookwright: "), OUTPUT_LIMIT));
    reply.answers_prompt = true;
    Ok(())
}

fn from_sandbox(hook: &Hook, reply: &mut Reply) -> Result<()> {
    for request in relay::take(&hook.project)? {
        let name = text::cut(&request.args.join(" "), 60).into_owned();
        let report = match relay::carry_out(&hook.project, request) {
            Ok((true, printed)) => {
                format!("`hookwright {name}` has now run, outside the sandbox:\n{printed}")
            }
            Ok((false, printed)) => {
                format!("`hookwright {name}` failed, outside the sandbox:\n{printed}")
            }
            Err(error) => format!("`hookwright {name}` could not be run: {error:#}"),
        };
        reply.add_context(&text::cut(&report, OUTPUT_LIMIT.min(reply.room())));
    }
    Ok(())
}
