//! Matchers that can select what they name, and those that cannot.

use hookwright_schemas::Host::{ClaudeCode, Codex, Copilot, Gemini};

use crate::{Project, config, ids};

#[test]
fn matchers_are_judged_by_each_agents_names() {
    let project = Project::new();
    let dead = "matcher/never-matches";
    for (host, event, expected, matchers) in [
        (
            ClaudeCode,
            "PreToolUse",
            "",
            &["*", "Edit|Write|MultiEdit", "Bash, Write", "Task", "Bash|bash", "Bash(.*)"][..],
        ),
        (
            ClaudeCode,
            "PreToolUse",
            "",
            &[
                "mcp__a__b",
                "mcp__a__.*",
                "mcp__a__*",
                ".*delete.*",
                "^(?!Read).*",
                "Task(Create|Update)",
                "mcp__a__(edit|read|write)",
                "^(?:Edit|mcp__a__(bash|b))$",
            ],
        ),
        (
            ClaudeCode,
            "PreToolUse",
            dead,
            &["bash", "Edit|write", "Bash(git:*)", "Read|Bash(rm *)", "mcp__a", "mcp__a__"],
        ),
        (
            ClaudeCode,
            "PreToolUse",
            dead,
            &["Edit Write", "^(?:edit|write)$", "*.ts", "(", "apply_patch"],
        ),
        (
            ClaudeCode,
            "PreToolUse",
            dead,
            &[r"Edit:.*\.go", r"Read|(Edit|Write) .*", "Bash.*git", r".*\.py$"],
        ),
        (
            ClaudeCode,
            "PreToolUse",
            dead,
            &[r#"tool == "Bash" && x"#, "^(Edit:a|Write:a)$", "src/.*"],
        ),
        (
            ClaudeCode,
            "PreToolUse",
            "",
            &["Web.*", "Edit.*|Bash:?", "[^ ]+", "Bash(?! )", r"mcp__a\-b__.*"],
        ),
        (
            ClaudeCode,
            "PreToolUse",
            "matcher/ignored",
            &[r#"tool == "Edit" || tool == "Write""#, "Edit.*|"],
        ),
        (ClaudeCode, "PreToolUse", dead, &["Edit|Write:*.go", "Bash git", "npm test", "mcp:a:*"]),
        (ClaudeCode, "Notification", dead, &["idle"]),
        (ClaudeCode, "Notification", "", &["idle_prompt", "auth_success"]),
        (ClaudeCode, "FileChanged", dead, &["*.py"]),
        (ClaudeCode, "FileChanged", "", &[".env|.envrc"]),
        (ClaudeCode, "PreToolUse", "matcher/unknown-tool", &["Bsah", "SlashCommand"]),
        (ClaudeCode, "SessionStart", dead, &["init", "Startup"]),
        (ClaudeCode, "SubagentStop", "", &["my-reviewer"]),
        (Codex, "PreToolUse", "", &["Edit|Write", "Read|Bash", "^Bash$"]),
        (Codex, "PreToolUse", dead, &["Read", "Edit, Write", "(?!Read).*", "Bash(echo *)"]),
        (Gemini, "BeforeTool", "", &["shell", "write_file|replace", "mcp_a_.*"]),
        (Gemini, "BeforeTool", dead, &["Bash", "^(Edit|Write)$", "mcp__.*"]),
        (Gemini, "SessionStart", dead, &["startup|resume"]),
        (Copilot, "PreToolUse", "", &["*", "Bash", "bash", "demo-echo"]),
        (Copilot, "preToolUse", dead, &["*", "Bash"]),
    ] {
        for matcher in matchers {
            let loaded = project.load(host, &config(event, matcher, "true").to_string());
            assert_eq!(ids(&loaded), expected, "{host} {event} {matcher}");
        }
    }
}
