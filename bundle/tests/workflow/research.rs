//! The `research` preset, in Claude Code and Codex.

use super::*;

const PAGE: &str = "advanced-site/Claude-Code-Analysis.html";

fn in_both_agents(scenario: impl Fn(&World, &str)) {
    for host in &["claude-code", "codex"] {
        scenario(&World::preset("research"), host);
    }
}

fn prompt(world: &World, host: &str, text: &str) -> Answer {
    world.send_as(host, "UserPromptSubmit", json!({ "prompt": text }))
}

fn stop(world: &World, host: &str, reply: &str) -> Answer {
    world.send_as(host, "Stop", json!({ "last_assistant_message": reply }))
}

#[test]
fn row_73_a_session_starts_with_the_standing_rules() {
    in_both_agents(|world, host| {
        let answer = world.send_as(host, "SessionStart", json!({ "source": "startup" }));
        for rule in ["findings in knowledge-base/", "knowledge-base/index.md", PAGE, "say why"] {
            assert_has(answer.context(), rule);
        }
        assert_eq!(answer.notice(), "");
    });
}

#[test]
fn row_74_only_an_investigation_gets_the_checklist() {
    in_both_agents(|world, host| {
        assert_has(prompt(world, host, "Investigate how tools are run").context(), "Checklist");
        for text in ["Fix the typo in the traceback", "Here is the stack trace"] {
            assert_lacks(prompt(world, host, text).context(), "Checklist");
        }
    });
}

#[test]
fn row_75_an_edit_to_a_note_or_the_page_brings_a_reminder() {
    in_both_agents(|world, host| {
        assert_has(world.writes_as(host, "knowledge-base/a.md", "A").context(), "in step");
        assert_has(world.writes_as(host, PAGE, "A").context(), "in step");
        assert_eq!(world.writes_as(host, "src/a.rs", "A").context(), "");
        let by_shell = world.send_as(host, "PostToolUse", bash("echo B >> knowledge-base/a.md"));
        assert_has(by_shell.context(), "knowledge-base/a.md changed");
    });
}

#[test]
fn row_76_a_new_note_must_be_indexed_and_published() {
    in_both_agents(|world, host| {
        prompt(world, host, "Write a note on tools");
        world.writes_as(host, "knowledge-base/tools.md", "Tools");
        let first = stop(world, host, "Done.");
        assert_eq!(first.verdict(), "block");
        assert_has(first.reason(), "knowledge-base/index.md does not link knowledge-base/tools.md");
        world.writes_as(host, "knowledge-base/index.md", "- [Tools](tools.md)");
        let second = stop(world, host, "Done.");
        assert_has(second.reason(), PAGE);
        assert_lacks(second.reason(), "does not link");
        world.writes_as(host, PAGE, "<p>Tools</p>");
        assert_eq!(stop(world, host, "Done.").0, Value::Null);
    });
}

#[test]
fn row_76_a_reason_waives_the_page_but_not_the_index() {
    in_both_agents(|world, host| {
        prompt(world, host, "Write a note on tools");
        world.write("knowledge-base/tools.md", "Tools");
        let answer =
            stop(world, host, "The public page needs no update, because this is internal.");
        assert_has(answer.reason(), "does not link");
        assert_lacks(answer.reason(), PAGE);
        world.write("knowledge-base/index.md", "[[tools]]");
        assert_eq!(stop(world, host, "Linked.").0, Value::Null);
    });
}

/// Reads files as this agent does. Codex has only the shell for it.
fn read_files(world: &World, host: &str, count: usize) {
    for number in 0..count {
        let file = world.project.join(format!("src/m{number}.py"));
        let call = if host == "codex" {
            bash(&format!(
                "{} src/m{number}.py",
                ["sed -n 1,200p", "rg -n timeout", "nl -ba", "cat"][number % 4]
            ))
        } else {
            json!({ "tool_name": "Read", "tool_input": { "file_path": file } })
        };
        world.send_as(host, "PostToolUse", call);
    }
}

#[test]
fn row_76_a_turn_that_only_read_ends_with_a_note_or_a_reason() {
    in_both_agents(|world, host| {
        for number in 0..6 {
            world.write(format!("src/m{number}.py"), "pass\n");
        }
        let is_held = |text: &str, reads: usize, edits: bool| {
            prompt(world, host, text);
            read_files(world, host, reads);
            if edits {
                world.writes_as(host, "src/m0.py", text);
            }
            stop(world, host, "It is set in m3.").verdict() == "block"
        };
        assert!(!is_held("Here is the stack trace, fix it", 2, false));
        assert!(!is_held("Investigate the crash and mend it", 6, true));
        assert!(!is_held("How does a B-tree work?", 0, false));
        assert!(is_held("How does the timeout work?", 2, false));
        assert!(is_held("Tell me about the timeout", 6, false));
        let waiver = "No knowledge base update needed: the README says all of it.";
        assert_eq!(stop(world, host, waiver).0, Value::Null);
    });
}
