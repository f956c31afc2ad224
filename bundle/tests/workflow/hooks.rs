//! `[[hook]]`: scripts for Claude Code, in every agent.

use hookwright_conformance::{Host, schema};

use super::*;

fn with_hook(on: &str, body: &str) -> World {
    let world =
        World::configured(&format!("[[hook]]\nname = 'mine'\non = {on}\nrun = ['./hook.sh']\n"));
    world.script("hook.sh", body);
    world
}

fn answering(on: &str, answer: &Value) -> World {
    with_hook(&format!("'{on}'"), &format!("echo '{answer}'"))
}

/// The payloads that a script which runs `cat >> seen` has had.
fn seen(world: &World) -> Vec<Value> {
    world.read("seen").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn shell_in(world: &World, host: &str, command: &str) -> Answer {
    if host != "gemini" {
        return world.send_as(host, "PreToolUse", bash(command));
    }
    let call = json!({ "tool_name": "run_shell_command", "tool_input": { "command": command } });
    world.send_as(host, "BeforeTool", call)
}

#[test]
fn exit_code_2_blocks_in_every_agent() {
    let script = r#"grep -q '"tool_name":"Bash".*deploy' && { echo "Not in $CLAUDE_PROJECT_DIR" >&2; exit 2; }; exit 0"#;
    let world = with_hook("'PreToolUse'\nwhen.tool = 'Bash'", script);
    for host in ["claude-code", "codex", "gemini", "copilot"] {
        assert_has(
            shell_in(&world, host, "make deploy").reason(),
            &format!("Not in {}", world.project.display()),
        );
        assert_eq!(shell_in(&world, host, "ls").0, Value::Null, "{host}");
    }
}

#[test]
fn claude_codes_own_payload_is_passed_on_whole() {
    let world = with_hook("'before-tool'", "cat >> seen");
    let fields = json!({ "tool_name": "Bash", "tool_input": { "command": "ls", "timeout": 5 }, "permission_mode": "plan" });
    world.send("PreToolUse", fields.clone());
    assert_eq!(seen(&world), [world.payload("PreToolUse", fields)]);
}

#[test]
fn a_patch_is_one_call_for_each_file_that_when_picks() {
    let world = with_hook("['before-tool', 'after-tool']\nwhen.path = 'src'", "cat >> seen");
    let patch = "*** Begin Patch\n*** Add File: src/a\n+new\n*** Update File: src/b\n@@\n-one\n+two\n*** Delete File: src/c\n*** Add File: d\n+x\n*** End Patch";
    for event in ["PreToolUse", "PostToolUse"] {
        world.send_as("codex", event, json!({ "tool_name": "apply_patch", "tool_input": { "command": patch }, "tool_response": "Done" }));
    }
    let payloads = seen(&world);
    let tools: Vec<_> =
        payloads.iter().map(|payload| payload["tool_name"].as_str().unwrap()).collect();
    assert_eq!(tools, ["Write", "Edit", "Write", "Write", "Edit"]);
    assert_eq!(
        payloads[0]["tool_input"],
        json!({ "file_path": world.project.join("src/a"), "content": "new\n" })
    );
    assert_eq!(payloads[4]["tool_input"]["new_string"], "two\n");
}

#[test]
fn what_a_script_gets_from_another_agent_fits_claude_codes_schemas() {
    let world = with_hook(
        "['start', 'prompt', 'before-tool', 'after-tool', 'stop', 'compact', 'end', 'notification']",
        "cat >> seen",
    );
    let call = json!({ "tool_name": "read_file", "tool_input": { "file_path": "README.md" }, "tool_response": { "llmContent": "A project." } });
    for (event, fields) in [
        ("SessionStart", json!({ "source": "startup" })),
        ("BeforeAgent", json!({ "prompt": "Go" })),
        ("BeforeTool", call.clone()),
        ("AfterTool", call),
        ("AfterAgent", json!({ "prompt_response": "Done." })),
        ("PreCompress", json!({ "trigger": "manual" })),
        ("Notification", json!({ "message": "Tool Shell requires permission" })),
        ("SessionEnd", json!({ "reason": "exit" })),
    ] {
        world.send_as("gemini", event, fields);
    }
    let payloads = seen(&world);
    assert_eq!(payloads.len(), 8);
    for payload in &payloads {
        let event = Host::ClaudeCode.event(payload["hook_event_name"].as_str().unwrap()).unwrap();
        let errors = schema::validate_input(event, payload).unwrap();
        assert!(errors.is_empty(), "{payload}: {errors:?}");
    }
    assert_eq!(payloads[3]["tool_response"]["file"]["content"], "A project.");
}

#[test]
fn an_ask_is_a_question_where_that_works_and_a_refusal_elsewhere() {
    let answer = json!({ "hookSpecificOutput": { "hookEventName": "PreToolUse", "permissionDecision": "ask", "permissionDecisionReason": "Sure?" } });
    let world = answering("before-tool", &answer);
    for (host, verdict) in
        [("claude-code", "ask"), ("codex", "deny"), ("gemini", "block"), ("copilot", "ask")]
    {
        let answer = shell_in(&world, host, "ls");
        assert_eq!(answer.verdict(), verdict, "{host}");
        assert_has(answer.reason(), "Sure?");
    }
}

#[test]
fn context_arrives_as_json_as_plain_text_and_as_a_block_after_a_call() {
    let world = with_hook("'prompt'", "echo Today is Friday");
    assert_has(
        world.send_as("codex", "UserPromptSubmit", json!({ "prompt": "Go" })).context(),
        "Today is Friday",
    );
    let world = with_hook("'after-tool'", "echo Two type errors >&2; exit 2");
    let after = world.send_as("codex", "PostToolUse", bash("ls"));
    assert_eq!((after.verdict(), after.context()), ("", "[hookwright] Two type errors"));
    let world = answering(
        "before-tool",
        &json!({ "hookSpecificOutput": { "additionalContext": "Mind the gap" } }),
    );
    assert_has(shell_in(&world, "copilot", "ls").context(), "Mind the gap");
    assert_has(
        shell_in(&world, "gemini", "ls").notice(),
        "context for the model, which cannot take effect in Gemini CLI",
    );
}

#[test]
fn a_rewrite_keeps_the_agents_own_shape() {
    let world = answering(
        "before-tool",
        &json!({ "hookSpecificOutput": { "updatedInput": { "command": "ls -a" } } }),
    );
    let call = json!({ "tool_name": "run_shell_command", "tool_input": { "command": "ls", "dir_path": "." } });
    let answer = world.send_as("gemini", "BeforeTool", call);
    assert_eq!(
        answer.0["hookSpecificOutput"]["tool_input"],
        json!({ "command": "ls -a", "dir_path": "." })
    );
}

#[test]
fn what_cannot_take_effect_is_reported_once() {
    for (body, report) in [
        (r#"echo '{"hookSpecificOutput": {"permissionDecision": "allow"}}'"#, "approved a call"),
        (
            r#"echo '{"hookSpecificOutput": {"permissionDecision": "defer"}}'"#,
            "\"defer\", which has no effect",
        ),
        (r#"echo checking; echo '{"decision": "block"}'"#, "not one valid JSON object"),
        ("echo Forbidden >&2; exit 1", "only exit code 2 blocks. Forbidden"),
    ] {
        let world = with_hook("'before-tool'", body);
        let first = world.shell("ls");
        assert_eq!(first.verdict(), "", "{body}");
        assert_has(first.notice(), report);
        assert_eq!(world.shell("ls").0, Value::Null, "{body}");
    }
}

#[test]
fn a_report_waits_for_an_event_that_can_show_it() {
    let world = with_hook(
        "['compact', 'start']",
        "[ -z \"$CLAUDE_ENV_FILE\" ] && exit 2; echo 'export A=1' >> \"$CLAUDE_ENV_FILE\"",
    );
    assert_has(
        world.send_as("codex", "SessionStart", json!({})).notice(),
        "exported variables, which Codex cannot take",
    );
    assert_eq!(world.send("PreCompact", json!({ "trigger": "auto" })).0, Value::Null);
    assert_has(
        world.prompt("Go").notice(),
        "a block, which cannot take effect in Claude Code at PreCompact",
    );
}

#[test]
fn a_script_cannot_hold_a_turn_for_ever() {
    let world = with_hook(
        "'stop'",
        r#"cat >> seen; echo '{"decision": "block", "reason": "Run the tests"}'"#,
    );
    let stop = || world.send_as("codex", "Stop", json!({ "last_assistant_message": "Done." }));
    for _ in 0..8 {
        assert_has(stop().reason(), "Run the tests");
    }
    assert_has(stop().notice(), "overruled after 8 blocks");
    assert_eq!(
        [&seen(&world)[0]["stop_hook_active"], &seen(&world)[1]["stop_hook_active"]],
        [false, true]
    );
    world.prompt("Again");
    assert_eq!(stop().verdict(), "block");
}

#[test]
fn a_hung_script_fails_closed_only_if_told_to() {
    let world = with_hook("'before-tool'\ntimeout = '200ms'", "sleep 30");
    assert_has(world.shell("ls").notice(), "did not finish");
    world.edit_config("timeout", "fail_closed = true\ntimeout");
    assert_eq!(world.shell("ls").verdict(), "deny");
}

#[test]
fn a_child_left_running_and_an_unread_payload_hold_nothing_up() {
    let world = with_hook(
        "'prompt'",
        "(until [ -e go ] || [ ! -e hook.sh ]; do sleep 0.1; done; touch ended) &\necho Started",
    );
    assert_has(world.prompt(&"word ".repeat(100_000)).context(), "Started");
    world.write("go", "");
    eventually(|| world.project.join("ended").exists());
}

#[test]
fn no_script_runs_untrusted_or_under_explain() {
    let world = with_hook("'before-tool'", "touch ran");
    assert_has(&world.output(&["explain", "ls"]), "it would run `./hook.sh`");
    world.write(".hookwright.toml", world.read(".hookwright.toml") + "# edited\n");
    world.shell("ls");
    assert!(!world.project.join("ran").exists());
}

#[test]
fn both_a_command_and_what_a_script_makes_of_it_are_judged() {
    for (sent, rewritten) in [("ls", "terraform destroy"), ("terraform destroy", "wrap it")] {
        let answer = json!({ "hookSpecificOutput": { "updatedInput": { "command": rewritten } } });
        let world = with_hook("'before-tool'", &format!("echo '{answer}'"));
        assert!(world.shell(sent).reason().contains("terraform destroy"), "{sent}");
    }
}
