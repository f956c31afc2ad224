//! What reading a hook's scripts finds, and the correct twins that it must leave alone.

use assert_fs::TempDir;
use assert_fs::prelude::*;
use hookwright_conformance::{Host, Suite};

const MACOS: &str = "launch/not-on-macos";
const FIELD: &str = "input/field-name";
const TOOL: &str = "input/tool-name";

/// The checks that a script breaks, each with its line.
fn read(
    host: Host,
    event: &str,
    matcher: &str,
    runner: &str,
    script: &str,
) -> Vec<(&'static str, usize)> {
    let folder = TempDir::new().unwrap();
    let extension = [("node", "js"), ("bash", "sh")]
        .iter()
        .find(|(name, _)| *name == runner)
        .map_or("py", |pair| pair.1);
    let file = folder.child(format!("hook.{extension}"));
    file.write_str(script).unwrap();
    let command = runner.split(' ').chain(file.to_str());
    let suite = Suite {
        hosts: vec![host],
        matcher: Some(matcher.into()),
        lint_only: true,
        ..Suite::of_command(event, command)
    };
    let findings = suite.run().unwrap().findings.into_iter();
    findings.map(|finding| (finding.check.id, finding.location.unwrap().line)).collect()
}

fn guard(runner: &str, script: &str) -> Vec<(&'static str, usize)> {
    read(Host::ClaudeCode, "PreToolUse", "Bash", runner, script)
}

#[test]
fn gnu_tools_and_bash_4_are_found_on_their_line() {
    for line in [
        "x=${x,,}",
        "declare -A seen",
        "f() { local -n ref=$1; }",
        "mapfile -t lines <list",
        "make &>>log",
        "echo \"${parts[-1]}\"",
        "if grep -oiP 'a\\Kb' f; then grep -q c f; fi",
        "[ -z \"$x\" ] || grep -P a f",
        "sed -i 's/a/b/' f",
        "t=$(stat -c %Y f 2>/dev/null || echo 0)",
        "t=\"$(date -d '1 hour ago' +%s)\"",
        "date +%s%3N",
        "x=$(timeout 5 cat)",
        "cat f | tac | head -n -1",
        "find . -printf '%p'",
        "python hook.py",
        "while timeout 1 read x; do :; done",
        "if [[ $(stat -c %s f) -gt 3 ]]; then :; fi",
        "age=$(( $(date +%s) - $(stat -c %Y f) ))",
        "while read l; do :; done < <(grep -P a f)",
        "for x in $(grep -oP a f); do :; done",
        "ls | xargs sed -i s/a/b/",
        "cat /proc/$PPID/comm",
    ] {
        assert_eq!(
            guard("bash", &format!("#!/bin/bash\nset -u\n{line}\n")),
            [(MACOS, 3)],
            "{line}"
        );
    }
}

#[test]
fn portable_shell_is_left_alone() {
    for script in [
        "# Not grep -P, nor ${x,,}.\ngrep -qE 'a -P' f",
        "echo 'use timeout 5 and grep -P'; cat <<E\ntac f\nE",
        "sed -i.bak s/a/b/ f; sed -i '' s/a/b/ f; date -u +%s; date -Iseconds; head -n 1 f; declare -a list",
        "t=$(stat -c %Y f 2>/dev/null || stat -f %m f)",
        "t=$(stat -f %m f 2>/dev/null || stat -c %Y f)",
        "if command -v timeout >/dev/null; then timeout 5 make; else make; fi",
        "if [ \"$(uname)\" = Darwin ]; then sed -i '' 1d f; else sed -i 1d f; fi",
        "{ sha256sum || shasum -a 256; } <f",
        "echo \"${x:-a,}\" \"${x%,}\" \"${x//,/ }\"",
    ] {
        assert_eq!(guard("bash", script), [], "{script}");
    }
}

#[test]
fn python_newer_than_3_9_is_found_where_the_systems_python_runs_it() {
    for (code, line) in [
        ("def f(a: dict) -> str | None:\n    pass", 2),
        ("def f(\n    a: list[int] | None = None,\n):\n    pass", 3),
        ("class A:\n    name: str | None = None", 3),
        ("match sys.argv:\n    case []: pass", 2),
        ("import tomllib", 2),
        ("Maybe = str | None", 2),
        ("print(f\"{e[\"a\"]}\")", 2),
        ("from datetime import UTC, datetime", 2),
    ] {
        let script = format!("import sys\n{code}\n");
        assert_eq!(guard("python3", &script), [(MACOS, line)], "{code}");
        assert_eq!(guard("uv run", &script), [], "{code}");
    }
    for script in [
        "from __future__ import annotations\ndef f(a: int | None): pass",
        "def f(a: 'int | None', flags: int = re.I | re.M):\n    b: int | None = None\n    return {'a': a | 1}",
        "\"\"\"def f() -> int | None:\"\"\"\nmatch = re.match('a', b)\nif match: x = a | b",
        "try:\n    import tomllib\nexcept ImportError:\n    tomllib = None",
    ] {
        assert_eq!(guard("python3", script), [], "{script}");
    }
}

#[test]
#[allow(clippy::too_many_lines, reason = "it is one table of cases")]
fn a_field_that_is_never_sent_is_found_in_each_language() {
    use Host::{ClaudeCode, Codex, Copilot, Gemini};
    for (host, event, matcher, runner, script, is_faulty) in [
        (ClaudeCode, "PostToolUse", "Bash", "bash", "jq '.tool_response.exit_code // 0'", true),
        (
            ClaudeCode,
            "PostToolUse",
            "",
            "bash",
            "r=$(jq .tool_response)\necho \"$r\" | jq -r '.exitCode'",
            true,
        ),
        (
            ClaudeCode,
            "PostToolUse",
            "Bash",
            "python3",
            "r = e.get('tool_response', {})\nr.get('stdout'), r.get('returncode')",
            true,
        ),
        (
            ClaudeCode,
            "PostToolUse",
            "Bash",
            "node",
            "const { exit_code, stdout } = input.tool_response || {};",
            true,
        ),
        (ClaudeCode, "PostToolUse", "Bash", "node", "input.tool_response?.output", true),
        (
            ClaudeCode,
            "PostToolUse",
            "Bash",
            "node",
            "input.tool_response?.stdout ?? input.tool_response?.output",
            false,
        ),
        (
            ClaudeCode,
            "PostToolUse",
            "Bash",
            "node",
            "const r = judge(input.tool_response);\nr.code",
            false,
        ),
        (ClaudeCode, "PostToolUse", "Skill", "bash", "jq .tool_response.success", false),
        (ClaudeCode, "PostToolUse", "mcp__a__.*", "bash", "jq .tool_response.exit_code", false),
        (ClaudeCode, "PostToolUse", "", "python3", "e['tool_output']", true),
        (
            ClaudeCode,
            "PostToolUse",
            "",
            "python3",
            "e.get('tool_response') or e.get('tool_output')",
            false,
        ),
        (ClaudeCode, "PreToolUse", "Edit", "python3", "e['tool_input'].get('content')", true),
        (
            ClaudeCode,
            "PreToolUse",
            "Edit|Write",
            "python3",
            "e['tool_input'].get('content')",
            false,
        ),
        (ClaudeCode, "PreToolUse", "Write", "node", "e.tool_input.path", true),
        (ClaudeCode, "PreToolUse", "Write", "python3", "os.environ.get('CLAUDE_FILE_PATH')", true),
        (
            ClaudeCode,
            "PreToolUse",
            "Write",
            "bash",
            "TOOL_INPUT=$(cat); echo \"$TOOL_INPUT\"",
            false,
        ),
        (
            ClaudeCode,
            "UserPromptSubmit",
            "",
            "node",
            "const { userPrompt } = JSON.parse(text);",
            true,
        ),
        (ClaudeCode, "UserPromptSubmit", "", "python3", "user_prompt = e['prompt']", false),
        (ClaudeCode, "PreToolUse", "Bash", "bash", "c=$(jq -r .command)", true),
        (ClaudeCode, "PreToolUse", "Bash", "bash", "c=$(jq -r .command settings.json)", false),
        (
            ClaudeCode,
            "UserPromptSubmit",
            "",
            "python3",
            "e = json.load(sys.stdin)\ne.get('message')",
            true,
        ),
        (
            ClaudeCode,
            "UserPromptSubmit",
            "",
            "python3",
            "e = json.load(sys.stdin)\nnote.get('message')",
            false,
        ),
        (ClaudeCode, "Stop", "", "bash", "touch /tmp/$CLAUDE_SESSION_ID", true),
        (Codex, "PostToolUse", "Bash", "bash", "jq .tool_response.stdout", true),
        (Codex, "PreToolUse", "Edit|Write", "bash", "jq .tool_input.file_path", true),
        (Codex, "PreToolUse", "Bash", "bash", "jq .tool_input.command", false),
        (Gemini, "AfterAgent", "", "bash", "jq .last_assistant_message", true),
        (Copilot, "preToolUse", "", "bash", "jq .tool_input.command", true),
    ] {
        let found: Vec<_> =
            read(host, event, matcher, runner, script).into_iter().map(|(id, _)| id).collect();
        assert_eq!(
            found,
            if is_faulty { vec![FIELD] } else { Vec::new() },
            "{host} {matcher}: {script}"
        );
    }
}

#[test]
fn a_tool_name_that_is_never_sent_is_found() {
    use Host::{ClaudeCode, Codex, Gemini};
    for (host, matcher, runner, script, is_faulty) in [
        (ClaudeCode, "Task", "python3", "if e['tool_name'] != 'Task': exit()", true),
        (ClaudeCode, "", "bash", "case $(jq -r .tool_name) in\n  Task) log;;\nesac", true),
        (ClaudeCode, "", "bash", "tool=$(jq -r .tool_name)\n[ \"$tool\" = Task ]", true),
        (ClaudeCode, "", "node", "switch (e.tool_name) {\n  case \"Task\": log()\n}", true),
        (ClaudeCode, "Bash", "node", "if (e.tool_name === 'bash') log()", true),
        (ClaudeCode, "Bash", "node", "if (e.tool_name.toLowerCase() === 'bash') log()", false),
        (ClaudeCode, "Task", "python3", "if e['tool_name'] in ('Task', 'Agent'): log()", false),
        (ClaudeCode, "Bash", "python3", "if e['tool_name'] == 'Task': log()", false),
        (ClaudeCode, "", "python3", "e['tool_name']\nprint('Task')", false),
        (Codex, "Edit|Write", "python3", "if e['tool_name'] in ('Edit', 'Write'): log()", true),
        (
            ClaudeCode,
            "Task",
            "python3",
            "n = e['tool_name']\nif n == 'Task': print('Agent blocked')",
            true,
        ),
        (Gemini, "", "node", "if (e.tool_name === 'Bash') log()", true),
    ] {
        let event = if host == Gemini { "BeforeTool" } else { "PreToolUse" };
        let found: Vec<_> =
            read(host, event, matcher, runner, script).into_iter().map(|(id, _)| id).collect();
        assert_eq!(
            found,
            if is_faulty { vec![TOOL] } else { Vec::new() },
            "{host} {matcher}: {script}"
        );
    }
}

#[test]
fn a_script_that_nests_without_end_is_passed_over() {
    for script in ["if a; then ".repeat(9000), "$(".repeat(9000), "a && ".repeat(9000) + "b"] {
        assert_eq!(guard("bash", &script), []);
    }
}
