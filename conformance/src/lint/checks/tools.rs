//! The names of each agent's built-in tools, for judging matchers.

use hookwright_schemas::{Event, Host};

// Each list opens with the names most worth suggesting, up to the `;`.
const CLAUDE_CODE: &str = "Bash Edit Write NotebookEdit Read; Glob Grep Agent Skill Monitor WebFetch WebSearch \
    PowerShell LSP ToolSearch AskUserQuestion EnterPlanMode ExitPlanMode EnterWorktree ExitWorktree TodoWrite \
    TaskCreate TaskGet TaskList TaskUpdate TaskStop CronCreate CronDelete CronList ScheduleWakeup SendMessage \
    RemoteTrigger PushNotification Workflow Artifact ListMcpResourcesTool ReadMcpResourceTool";
const CODEX: &str =
    "Bash apply_patch; view_image update_plan collaborationspawn_agent collaborationwait_agent";
const GEMINI: &str = "run_shell_command write_file replace read_file; read_many_files glob grep_search \
    list_directory web_fetch google_web_search invoke_agent complete_task activate_skill ask_user write_todos \
    enter_plan_mode exit_plan_mode get_internal_docs list_mcp_resources read_mcp_resource update_topic";
const COPILOT: &str =
    "Bash Edit Write Read; Glob Grep Agent WebFetch WebSearch AskUserQuestion TodoWrite";
const COPILOT_NATIVE: &str =
    "bash edit create apply_patch view; glob grep task powershell web_fetch ask_user";

fn list(event: &Event) -> &'static str {
    match event.host {
        Host::ClaudeCode => CLAUDE_CODE,
        Host::Codex => CODEX,
        Host::Gemini => GEMINI,
        Host::Copilot if event.matcher_field() == Some("toolName") => COPILOT_NATIVE,
        Host::Copilot => COPILOT,
    }
}

fn names(list: &'static str) -> impl Iterator<Item = &'static str> {
    list.split([' ', ';']).filter(|name| !name.is_empty())
}

/// The tools as this event's payload names them.
pub fn of(event: &Event) -> impl Iterator<Item = &'static str> {
    names(list(event))
}

pub fn is_of_any_agent(name: &str) -> bool {
    [CLAUDE_CODE, CODEX, GEMINI, COPILOT_NATIVE]
        .into_iter()
        .flat_map(names)
        .any(|tool| tool == name)
}

/// Whether the agent names an MCP tool `mcp__SERVER__TOOL`.
pub fn has_mcp_prefix(host: Host) -> bool {
    matches!(host, Host::ClaudeCode | Host::Codex)
}

pub fn advice(event: &Event) -> String {
    let common = list(event).split(';').next().unwrap_or_default().replace(' ', ", ");
    let mcp = match event.host {
        Host::ClaudeCode | Host::Codex => "mcp__SERVER__TOOL",
        Host::Gemini => "mcp_SERVER_TOOL",
        Host::Copilot => "SERVER-TOOL",
    };
    format!("Use its own names, such as {common} or {mcp}.")
}
