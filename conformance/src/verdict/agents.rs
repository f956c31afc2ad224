//! One table per agent.

mod claude_code;
mod codex;
mod copilot;
mod gemini;

use hookwright_schemas::Host;

use super::rules::Protocol;

pub(super) fn protocol(host: Host) -> &'static Protocol {
    match host {
        Host::ClaudeCode => &claude_code::PROTOCOL,
        Host::Codex => &codex::PROTOCOL,
        Host::Gemini => &gemini::PROTOCOL,
        Host::Copilot => &copilot::PROTOCOL,
    }
}
