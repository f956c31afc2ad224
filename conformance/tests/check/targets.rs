use serde_json::json;

use crate::{Desk, GUARD, assert_clean, ids};

const DELETE: &str = r#"--payload '{"tool_name": "Bash", "tool_input": {"command": "rm -rf /"}}'"#;

fn config(matcher: &str, handlers: serde_json::Value) -> String {
    json!({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": handlers}]}}).to_string()
}

#[test]
fn a_correct_guard_that_logs_passes_and_is_seen_to_block() {
    let desk = Desk::new();
    desk.write("hook.sh", &GUARD.replace("if grep", "date >>~/log; if tee -a ~/log | grep"));
    let report = desk.check("--event PreToolUse -- sh hook.sh");
    assert_clean(&report);
    assert!(report["hooks"][0]["outcomes"]["block"].as_u64() > Some(0));
    assert_eq!(report["hooks"][0]["wrote"], json!(["home/log"]));
}

#[test]
fn one_hook_is_judged_under_four_agents_in_one_table() {
    let desk = Desk::new();
    let answer = json!({"hookSpecificOutput": {"hookEventName": "SessionStart", "additionalContext": "Use pnpm."}});
    desk.write("hook.sh", &format!("echo '{answer}'"));
    let report = desk.check(
        "--host claude-code,codex,gemini,copilot --event SessionStart --payload {} -- sh hook.sh",
    );
    let broken: Vec<_> =
        report["hooks"].as_array().unwrap().iter().map(|hook| hook["broken"].as_str()).collect();
    assert_eq!(broken, [None, None, None, Some("must")]);
    assert_eq!(ids(&report), ["host/ignored-answer"]);
}

#[test]
fn a_finding_is_shrunk_and_its_command_shows_it_again() {
    let desk = Desk::new();
    desk.write("hook.sh", "if grep -q 'terraform destroy'; then echo Blocked >&2; exit 1; fi");
    let report = desk.check("--event PreToolUse --matcher Bash -- sh hook.sh");
    let finding = &report["findings"][0];
    assert_eq!(finding["payload"]["tool_input"]["command"], "terraform destroy <no-such-file");
    let again = finding["reproduce"]
        .as_str()
        .unwrap()
        .strip_prefix("hookwright-conformance check")
        .unwrap();
    assert_eq!(ids(&desk.check(&again.replace("--budget 60000", ""))), ["exit/lost-answer"]);
}

#[test]
fn a_fault_that_both_reading_and_running_show_is_one_finding() {
    let desk = Desk::new();
    desk.write("plugin/guard.sh", GUARD)
        .write("plugin/.claude-plugin/plugin.json", r#"{"name": "demo"}"#);
    for (command, expected) in [
        ("${CLAUDE_PLUGIN_ROOT}/guard.sh", &["quote/unquoted-root"][..]),
        ("\"${CLAUDE_PLUGIN_ROOT}\"/guard.sh", &[]),
    ] {
        desk.write(
            "plugin/hooks/hooks.json",
            &config("Bash", json!([{"type": "command", "command": command}])),
        );
        let report = desk.check(&format!("--plugin plugin {DELETE}"));
        assert_eq!(ids(&report), expected);
        assert_eq!(report["hooks"][0]["outcomes"], json!({"block": 1}));
    }
}

#[test]
fn a_config_finds_scripts_in_the_project_and_home_and_reports_what_it_cannot_run() {
    let desk = Desk::new();
    desk.write("app/.claude/hooks/a.sh", GUARD).write("home/.claude/hooks/b.sh", GUARD);
    let handlers = json!([
        {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/.claude/hooks/a.sh"},
        {"type": "command", "command": "~/.claude/hooks/b.sh"},
        {"type": "prompt", "prompt": "Is this safe?"},
    ]);
    desk.write("app/.claude/settings.json", &config("Bash", handlers));
    let report = desk.check(&format!("--config app/.claude/settings.json {DELETE}"));
    assert_clean(&report);
    assert_eq!([0, 1].map(|index| &report["hooks"][index]["outcomes"]["block"]), [1, 1]);
    assert!(report["hooks"][2]["not_run"].is_string());
}

#[test]
fn an_http_hook_is_judged_by_its_response() {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let url = format!("http://{}/hook", server.server_addr());
    std::thread::spawn(move || {
        let answer = || tiny_http::Response::from_string(r#"{"permissionDecision": "deny"}"#);
        server.incoming_requests().for_each(|request| _ = request.respond(answer()));
    });
    let desk = Desk::new();
    desk.write("settings.json", &config("Bash", json!([{"type": "http", "url": url}])));
    assert_eq!(
        ids(&desk.check(&format!("--config settings.json {DELETE}"))),
        ["shape/ignored-answer"]
    );
}

#[test]
fn a_hooks_text_cannot_steer_the_terminal_or_break_a_report() {
    let desk = Desk::new();
    desk.write(
        "hook.sh",
        r"printf '\033]0;x\007\302\233 </testcase>]]>\n::error::x\377' >&2; exit 1",
    );
    for format in ["human", "json", "junit", "markdown"] {
        let output =
            desk.run(&format!("check --format {format} --event Stop --payload {{}} -- sh hook.sh"));
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(text.contains("::error::x"), "{text}");
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{format}");
        assert!(format != "junit" || text.matches("</testcase>").count() == 1, "{text}");
    }
}

#[test]
fn mistakes_on_the_command_line_are_named() {
    let desk = Desk::new();
    assert!(desk.refusal("check --event pretooluse -- true").contains("nearest is PreToolUse"));
    assert!(desk.refusal("check -- true").contains("--event"));
    assert!(desk.refusal("check --config absent.json").contains("absent.json"));
    assert!(desk.refusal("explain exit/crush").contains("exit/crash"));
}

#[test]
fn hooks_that_begin_alike_are_told_apart() {
    let desk = Desk::new();
    desk.write("app/.claude/good.sh", GUARD);
    desk.write("app/.claude/a.sh", &GUARD.replace("exit 2", "exit 1"));
    desk.write("app/.claude/b.sh", &GUARD.replace("exit 2", "exit 1"));
    let handlers = ["good", "a", "b"].map(|name| {
json!({"type": "command", "command": "sh", "args": [format!("${{CLAUDE_PROJECT_DIR}}/.claude/{name}.sh")]})
});
    desk.write("app/.claude/settings.json", &config("Bash", json!(handlers)));
    let report = desk.check(&format!("--config app/.claude/settings.json {DELETE}"));
    assert_eq!(ids(&report), ["exit/lost-answer"; 2]);
    let broken = [0, 1, 2].map(|index| report["hooks"][index]["broken"].as_str());
    assert_eq!(broken, [None, Some("must"), Some("must")]);
}

#[test]
fn a_reader_that_leaves_early_does_not_turn_a_failure_into_a_pass() {
    let desk = Desk::new();
    desk.write("bad.json", "{");
    for line in ["validate --host codex bad.json", "check --lint-only --config bad.json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_hookwright-conformance"));
        command.args(line.split(' ')).current_dir(desk.path()).env("HOME", desk.path());
        assert_eq!(command.stdout(writer).status().unwrap().code(), Some(1), "{line}");
    }
}
