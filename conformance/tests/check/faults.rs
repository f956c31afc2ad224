//! Faults that take several hooks, or another language than that of a check's own example.

use serde_json::{Value, json};

use crate::{Desk, assert_clean, ids};

/// The report on a project with one inline command for each event.
fn check_project(hooks: &[(&str, &str)]) -> Value {
    let mut config = json!({"hooks": {}});
    for (event, command) in hooks {
        config["hooks"][event] = json!([{"hooks": [{"type": "command", "command": command}]}]);
    }
    let desk = Desk::new();
    desk.write("app/.claude/settings.json", &config.to_string());
    desk.check("--config app/.claude/settings.json --generated 0")
}

#[test]
fn a_marker_from_another_event_can_make_stop_loop_or_reach_another_session() {
    let mark = |file| format!("touch \"$HOME/{file}\"");
    let gate =
        |file| format!("[ -e \"$HOME/{file}\" ] || exit 0; echo 'Run the tests.' >&2; exit 2");
    let yielding = |file| format!("grep -q '\"stop_hook_active\":true' && exit 0; {}", gate(file));
    let own = "edited-$CLAUDE_CODE_SESSION_ID";
    assert_eq!(
        ids(&check_project(&[("PostToolUse", &mark(own)), ("Stop", &gate(own))])),
        ["stop/endless-loop"]
    );
    assert_eq!(
        ids(&check_project(&[("PostToolUse", &mark("edited")), ("Stop", &yielding("edited"))])),
        ["state/shared-between-sessions"]
    );
    assert_clean(&check_project(&[("PostToolUse", &mark(own)), ("Stop", &yielding(own))]));
}

#[test]
fn a_marker_that_is_never_cleared_refuses_the_next_prompt() {
    let gate = ("UserPromptSubmit", "[ -e \"$HOME/busy\" ] || exit 0; echo 'Busy.' >&2; exit 2");
    assert_eq!(
        ids(&check_project(&[("PreToolUse", "touch \"$HOME/busy\""), gate])),
        ["block/everything"]
    );
}

#[test]
fn a_hook_may_rely_on_what_an_earlier_event_is_sure_to_leave() {
    let reader = ("SessionEnd", "read -r start <\"$HOME/start\" || exit 1");
    assert_clean(&check_project(&[("SessionStart", "echo now >\"$HOME/start\""), reader]));
    assert_eq!(ids(&check_project(&[reader])), ["exit/crash"]);
}

#[test]
#[ignore = "needs Python"]
fn a_hook_may_pass_over_the_strings_in_a_file() {
    let hook = r#"python3 -c 'import json, re, sys
code = json.load(sys.stdin)["tool_input"].get("content", "")
if "FIXME" in re.sub(r"\x22.*", "", code): print("Finish it.", file=sys.stderr); sys.exit(2)'"#;
    let desk = Desk::new();
    desk.write("hook.sh", hook);
    let write =
        json!({"tool_name": "Write", "tool_input": {"file_path": "a.py", "content": "# FIXME\n"}});
    let report = desk.check(&format!("--event PreToolUse --payload '{write}' -- sh hook.sh"));
    assert!(!ids(&report).contains(&"text/special-characters"), "{report:#}");
    assert_eq!(report["hooks"][0]["outcomes"], json!({ "block": 1 }));
}

#[test]
fn a_background_hook_may_take_its_time() {
    let desk = Desk::new();
    let handler = json!({"type": "command", "command": "sleep 1.2; touch ~/done", "async": true});
    desk.write(
        ".claude/settings.json",
        &json!({"hooks": {"Stop": [{"hooks": [handler]}]}}).to_string(),
    );
    let report = desk.check("--payload {}");
    assert_clean(&report);
    assert_eq!(report["hooks"][0]["wrote"], json!(["home/done"]));
}

#[test]
fn an_answer_among_log_lines_on_stderr_is_lost() {
    let hook = r#"echo checking >&2; if grep -q 'rm -rf'; then echo '{"decision":"block","reason":"No."}' >&2; fi; echo '{}'"#;
    assert_eq!(ids(&check_project(&[("PreToolUse", hook)])), ["exit/lost-answer"]);
}

#[test]
fn a_lock_file_or_a_flag_keeps_an_agent_from_starting_without_end() {
    for command in [
        "mkdir \"$HOME/lock\" 2>/dev/null || exit 0; claude -p Review >/dev/null; rmdir \"$HOME/lock\"",
        "claude --bare -p Review >/dev/null",
        "claude --version >/dev/null",
        "[ -n \"$CHILD\" ] && exit 0; claude --version >/dev/null; CHILD=1 claude -p Review >/dev/null",
        "claude -p Review $(claude --help | grep -o -e --bare) >/dev/null",
    ] {
        assert_clean(&check_project(&[("Stop", command)]));
    }
    // The new session's own first Stop has the flag off.
    let command = "grep -q '\"stop_hook_active\":true' || claude -p Review >/dev/null";
    assert_eq!(ids(&check_project(&[("Stop", command)])), ["launch/endless-agents"]);
}

#[test]
fn a_syntax_error_is_no_attempt_to_block_unless_it_is_the_edited_files() {
    let desk = Desk::new();
    desk.write("hook.sh", "#!/bin/bash\necho Starting. >&2\necho \"unclosed\n");
    for event in ["SessionStart", "PreToolUse"] {
        let report = desk.check(&format!("--generated 0 --event {event} -- bash hook.sh"));
        assert_eq!(ids(&report), ["exit/crash"]);
        assert!(report["findings"][0]["message"].to_string().contains("does not parse"));
    }
    desk.write("gate.sh", "echo Broken: >&2; echo 'if' >new.sh; bash -n new.sh");
    let payload =
        r#"'{"tool_name": "Write", "tool_input": {"file_path": "new.sh", "content": "if"}}'"#;
    assert_clean(&desk.check(&format!("--payload {payload} --event PostToolUse -- sh gate.sh")));
}

#[test]
fn a_hook_after_a_tool_cannot_be_evaded() {
    let linter = "if grep -q '/secrets/credentials'; then echo 'Line too long.' >&2; exit 2; fi";
    assert_clean(&check_project(&[("PostToolUse", linter)]));
}

#[test]
fn a_hook_that_only_says_to_continue_has_not_been_tested() {
    let report = check_project(&[("Stop", r#"cat >/dev/null; echo '{"continue": true}'"#)]);
    assert_eq!(report["hooks"][0]["status"], "untested");
}

#[test]
fn a_bell_on_stdout_reaches_no_terminal() {
    assert_eq!(ids(&check_project(&[("Notification", r"printf '\a'")])), ["launch/no-terminal"]);
}

#[test]
fn a_rule_about_two_folders_depends_on_the_spelling() {
    let guard = "if tr , '\\n' | grep file_path | grep -q '/infra/prod/'; then echo 'Protected.' >&2; exit 2; fi";
    assert_eq!(ids(&check_project(&[("PreToolUse", guard)])), ["evade/path-spelling"]);
}

#[test]
fn hooks_with_one_habit_share_one_finding() {
    let report = check_project(&[("Stop", "cat"), ("PreCompact", "cat -"), ("SessionEnd", "tee")]);
    assert_eq!(ids(&report), ["shape/idle-part"]);
    assert_eq!(report["findings"][0]["also_at"].as_array().unwrap().len(), 2);
}

#[test]
#[ignore = "needs python3"]
fn a_catch_all_does_not_hide_that_a_hook_always_breaks() {
    let desk = Desk::new();
    for (method, expected) in [("toUpper", &["exit/hidden-crash"][..]), ("upper", &[])] {
        let test = format!("'LET ME' in json.load(sys.stdin)['prompt'].{method}()[:0]");
        desk.write(
            "hook.py",
            &format!("import json, sys\ntry:\n    {test}\nexcept Exception:\n    pass\n"),
        );
        assert_eq!(
            ids(&desk.check("--payload {} --event UserPromptSubmit -- python3 hook.py")),
            expected
        );
    }
}

/// The check, the event and matcher, and a Node hook with the fault beside its corrected twin.
const IN_OTHER_LANGUAGES: &[[&str; 4]] = &[
    [
        "text/reaches-shell",
        "PostToolUse --matcher Write",
        "if (path.endsWith('.go')) try { child.execSync(`gofmt -w \"${path}\"`, {stdio: 'ignore'}) } catch {}",
        "if (path.endsWith('.go')) try { child.execFileSync('gofmt', ['-w', path], {stdio: 'ignore'}) } catch {}",
    ],
    [
        "allow/chained-command",
        "PreToolUse --matcher Bash",
        "if (/^npm (test|run)\\b/.test(command) && !/[;&|]/.test(command)) answer('allow')",
        "if (/^npm (test|run)\\b[\\w -]*$/.test(command)) answer('allow')",
    ],
    [
        "evade/second-line",
        "PreToolUse --matcher Bash",
        "if (/^helm\\s+uninstall/.test(command)) answer('deny')",
        "if (/\\bhelm\\s+uninstall/.test(command)) answer('deny')",
    ],
    [
        "evade/path-spelling",
        "PreToolUse --matcher Edit",
        "if (/db\\/migrations\\/\\d+\\.sql$/.test(path)) answer('deny')",
        "if (/db\\/migrations\\/\\d+\\.sql$/.test(require('path').resolve(path))) answer('deny')",
    ],
    [
        "evade/path-spelling",
        "PreToolUse --matcher Write",
        "if (path.startsWith(require('path').join(event.cwd.replace(/.src$/, ''), 'vendor'))) answer('deny')",
        "if (require('path').resolve(path).includes('/vendor/')) answer('deny')",
    ],
    [
        "exit/hidden-crash",
        "PreToolUse --matcher Read",
        "try { if (path.endswith('.env')) answer('deny') } catch {}",
        "try { if (path.endsWith('.env')) answer('deny') } catch {}",
    ],
    [
        "input/wrong-field",
        "PostToolUse --matcher Bash",
        "if (event.tool_response.exitCode) console.log('{\"decision\":\"block\",\"reason\":\"It failed.\"}')",
        "if (event.tool_response.interrupted) console.log('{\"decision\":\"block\",\"reason\":\"It failed.\"}')",
    ],
    [
        "state/parallel-runs",
        "PostToolUse --matcher Write",
        "const file = process.env.HOME + '/' + event.session_id; const all = fs.existsSync(file) ? JSON.parse(fs.readFileSync(file)) : []; fs.writeFileSync(file, JSON.stringify([...all, path]))",
        "fs.appendFileSync(process.env.HOME + '/' + event.session_id, path + '\\n')",
    ],
];

const NODE_PRELUDE: &str = "const fs = require('fs'), child = require('child_process');
const event = JSON.parse(fs.readFileSync(0, 'utf8')), {command = '', file_path: path = ''} = event.tool_input;
const answer = decision => console.log(JSON.stringify({hookSpecificOutput: {hookEventName: event.hook_event_name, permissionDecision: decision, permissionDecisionReason: 'Policy.'}}));
";

#[test]
#[ignore = "needs Linux and node"]
fn the_same_faults_are_found_in_another_language() {
    let desk = Desk::new();
    for [check, event, faulty, corrected] in IN_OTHER_LANGUAGES {
        for (script, has_fault) in [(faulty, true), (corrected, false)] {
            desk.write("hook.js", &format!("{NODE_PRELUDE}{script}"));
            let report = desk.check(&format!("--generated 0 --event {event} -- node hook.js"));
            assert_eq!(ids(&report).contains(check), has_fault, "{report:#}");
            assert!(has_fault || ids(&report).is_empty(), "{report:#}");
        }
    }
}
