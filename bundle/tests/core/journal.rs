use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use predicates::str::contains;
use serde_json::{Value, json};

use crate::support::{Answer, BINARY, World};

pub fn entries(world: &World, filter: &[&str]) -> Vec<Value> {
    let log = world.output(&[&["log", "--json"], filter].concat());
    log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn only_entry(world: &World) -> Value {
    let [entry] = entries(world, &[]).try_into().unwrap();
    entry
}

fn stats(world: &World) -> Value {
    serde_json::from_str(&world.output(&["stats", "--json"])).unwrap()
}

fn journal_file(world: &World) -> PathBuf {
    world.state_files().find(|path| path.ends_with("journal.jsonl")).unwrap()
}

pub fn fail(world: &World, command: &str, error: &str) {
    let call = json!({ "tool_name": "Bash", "tool_input": { "command": command }, "error": error });
    world.send("PostToolUseFailure", call);
}

#[test]
fn row_55_a_start_is_recorded_with_agent_folder_and_reason() {
    let world = World::new();
    world.send_as("codex", "SessionStart", json!({ "source": "resume" }));
    let entry = only_entry(&world);
    assert_eq!([&entry["event"], &entry["host"], &entry["source"]], ["start", "codex", "resume"]);
    assert_eq!(entry["folder"], json!(world.project));
}

#[test]
fn row_57_a_prompt_is_scrubbed_before_it_is_cut() {
    let world = World::new();
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    world.prompt(&format!("{} {token} {}", "x".repeat(1975), "y".repeat(500)));
    let text = only_entry(&world)["text"].as_str().unwrap().to_owned();
    assert!(text.len() <= 2000 && text.starts_with("xxx"));
    assert!(!text.contains(&token[4..12]), "{text}");
}

#[test]
fn row_53_58_a_call_is_recorded_with_the_files_it_touched() {
    let world = World::new();
    world.agent_writes("src/new.rs", "fn main() {}");
    let [call, result] = entries(&world, &[]).try_into().unwrap();
    assert_eq!([&call["event"], &call["tool"], &call["detail"]], ["call", "Write", "src/new.rs"]);
    assert_eq!(result["files"][0]["path"], json!(world.project.join("src/new.rs")));
}

#[test]
fn row_59_a_failure_is_recorded_and_counted() {
    let world = World::new();
    world.shell("make");
    fail(&world, "make", "Exit code 2\nno rule");
    assert_eq!(entries(&world, &["--failed"])[0]["error"], "Exit code 2\nno rule");
    assert_eq!(stats(&world)["tools"]["Bash"], json!({ "calls": 1, "failures": 1, "tokens": 0 }));
}

#[test]
fn a_shell_exit_code_in_the_result_text_is_a_failure() {
    let world = World::new();
    for (code, gemini_text) in [(0, "Output: ok"), (3, "Output: no\nExit Code: 3")] {
        let input = json!({ "command": "make" });
        let response = json!({ "llmContent": gemini_text });
        let gemini = json!({ "tool_name": "run_shell_command", "tool_input": input, "tool_response": response });
        world.send_as("gemini", "AfterTool", gemini);
        let result = json!({ "text_result_for_llm": format!("<shellId: 1 completed with exit code {code}>") });
        world.send_as(
            "copilot",
            "PostToolUse",
            json!({ "tool_name": "Bash", "tool_input": input, "tool_result": result }),
        );
    }
    assert_eq!((entries(&world, &[]).len(), entries(&world, &["--failed"]).len()), (4, 2));
}

#[test]
fn row_60_61_chapter_boundaries_are_recorded() {
    let world = World::new();
    world.send("PreCompact", json!({ "trigger": "auto", "custom_instructions": null }));
    world.send("SessionEnd", json!({ "reason": "clear" }));
    let [compact, end] = entries(&world, &[]).try_into().unwrap();
    assert_eq!((&compact["automatic"], &end["why"]), (&json!(true), &json!("clear")));
}

#[test]
fn row_50_63_a_reply_is_recorded_with_its_session() {
    let world = World::new();
    world.stop("All done.");
    let entry = only_entry(&world);
    assert_eq!(
        [&entry["event"], &entry["session"], &entry["text"]],
        ["stop", "session-1", "All done."]
    );
}

#[test]
fn row_64_a_subagents_own_reply_is_recorded_but_not_a_summarisers() {
    let world = World::new();
    for (agent_type, reply) in [("Explore", "Found it."), ("", "<summary>")] {
        world.send(
            "SubagentStop",
            json!({ "agent_id": "a1", "agent_type": agent_type, "last_assistant_message": reply }),
        );
    }
    let entry = only_entry(&world);
    assert_eq!([&entry["subagent"], &entry["text"]], ["a1", "Found it."]);
}

#[test]
fn row_31_slash_commands_are_counted() {
    let world = World::new();
    world.send("UserPromptExpansion", json!({ "command_name": "review", "command_args": "main" }));
    assert_eq!(stats(&world)["commands"], json!({ "review": 1 }));
    assert!(world.output(&["log"]).contains("/review main"));
}

#[test]
fn row_28_tokens_read_are_estimated() {
    let world = World::new();
    world.after(
        "Read",
        json!({ "file_path": "README.md" }),
        json!({ "file": { "content": "x".repeat(400) } }),
    );
    assert_eq!(stats(&world)["tokens_read"], 100);
}

#[test]
fn row_62_a_skill_is_scored_by_the_work_that_follows() {
    let world = World::new();
    world.write(
        ".agents/skills/ship/SKILL.md",
        "---\r\ndescription: Use when writing a changelog\r\n---\r\n",
    );
    for (session, work) in ["cat CHANGELOG.md", "ls", "ls", "ls", "ls"].iter().enumerate() {
        for (tool, input) in
            [("Skill", json!({ "skill": "ship" })), ("Bash", json!({ "command": work }))]
        {
            world.send("PreToolUse", json!({ "session_id": session.to_string(), "tool_name": tool, "tool_input": input }));
        }
    }
    assert_eq!(stats(&world)["skills"]["ship"], json!({ "loads": 5, "matched": 1 }));
    assert!(world.output(&["stats"]).contains("reword its description"));
}

#[test]
fn stats_count_each_guards_decisions() {
    let world = World::new();
    world.write("README.md", "Uncommitted.");
    for command in ["ls", "git reset --hard", "rm -rf /"] {
        world.shell(command);
    }
    assert_eq!(
        stats(&world)["guards"]["commands"],
        json!({ "passed": 1, "asked": 1, "denied": 1 })
    );
    let guards = stats(&world)["guards"].clone();
    assert_eq!(
        guards.as_object().unwrap().keys().collect::<Vec<_>>(),
        ["commands", "data", "writes"]
    );
}

#[test]
fn log_filters_and_keeps_the_last_entries_of_all_sessions() {
    let world = World::new();
    for (session, text) in [("a", "One"), ("b", "Two"), ("a", "Three"), ("b", "Four")] {
        world.send("UserPromptSubmit", json!({ "session_id": session, "prompt": text }));
    }
    world.shell("ls");
    let texts = |filter: &[&str]| {
        entries(&world, filter).iter().map(|entry| entry["text"].clone()).collect::<Vec<_>>()
    };
    assert_eq!(texts(&["--event", "prompt", "-n", "3"]), ["Two", "Three", "Four"]);
    assert_eq!(texts(&["--session", "a", "--since", "1h"]), ["One", "Three"]);
    assert_eq!(texts(&["--grep", "FOUR"]), ["Four"]);
    assert_eq!((texts(&["--tool", "bash"]).len(), texts(&["--host", "codex"]).len()), (1, 0));
}

#[test]
fn log_looks_as_far_back_as_its_filter_needs() {
    let world = World::new();
    world.stop("First");
    world.stop("Second");
    (0..3).for_each(|number| _ = world.prompt(&format!("{number} {}", "word ".repeat(400))));
    assert!(entries(&world, &["-n", "1"])[0]["text"].as_str().unwrap().starts_with("2 "));
    let [reply] = entries(&world, &["-n", "1", "--event", "stop"]).try_into().unwrap();
    assert_eq!(reply["text"], "Second");
}

#[test]
fn log_sends_no_escape_sequence_to_the_terminal() {
    let world = World::new();
    world.prompt("red \u{1b}[31m text\u{7}");
    assert!(world.output(&["log"]).ends_with("red [31m text\n"));
}

#[test]
fn log_follows_new_sessions() {
    let world = World::new();
    world.prompt("earlier");
    let mut log =
        world.command(BINARY).args(["log", "--follow"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(log.stdout.take().unwrap()).lines().map(Result::unwrap);
    let first = lines.next().unwrap();
    world.send("UserPromptSubmit", json!({ "session_id": "other", "prompt": "later" }));
    let second = lines.next().unwrap();
    log.kill().unwrap();
    log.wait().unwrap();
    assert!(first.ends_with("earlier") && second.ends_with("later"), "{first}\n{second}");
}

#[test]
fn check_fails_when_no_hook_ran_or_a_call_was_stopped() {
    let world = World::new();
    world.cli(&["log", "--check"]).assert().code(1).stderr(contains("No hook ran"));
    world.shell("ls");
    world.cli(&["log", "--check"]).assert().success();
    world.shell("rm -rf /");
    world.cli(&["log", "--check"]).assert().code(1).stdout(contains("rm -rf /"));
}

#[test]
fn a_torn_line_costs_no_other_entry() {
    let world = World::new();
    world.prompt("before");
    let mut journal = std::fs::File::options().append(true).open(journal_file(&world)).unwrap();
    journal.write_all(br#"{"v":1,"at":"20"#).unwrap();
    assert_eq!(entries(&world, &[]).len(), 1);
    world.prompt("after");
    assert_eq!(entries(&world, &[]).len(), 2);
}

#[test]
#[cfg(target_os = "linux")]
fn a_line_larger_than_memory_costs_no_other_entry() {
    let world = World::new();
    world.prompt("before");
    let journal = std::fs::File::options().write(true).open(journal_file(&world)).unwrap();
    journal.set_len(600 << 20).unwrap();
    world.prompt("after");
    let mut capped = world.command("sh");
    let log =
        capped.args(["-c", "ulimit -v 400000; exec \"$0\" log --json", BINARY]).output().unwrap();
    assert_eq!(log.stdout.lines().count(), 2, "{log:?}");
}

#[test]
fn a_launch_can_be_kept_off_the_record_but_not_unguarded() {
    let world = World::new();
    let call = world.payload(
        "PreToolUse",
        json!({ "tool_name": "Bash", "tool_input": { "command": "rm -rf /" } }),
    );
    let mut hook = world.cli(&["hook", "--host", "claude-code"]);
    let answer =
        Answer::of(hook.env("HOOKWRIGHT_OFF", "Journal, commands").write_stdin(call.to_string()));
    assert_eq!(answer.verdict(), "deny");
    assert!(answer.notice().contains("cannot switch off `commands`"));
    assert!(entries(&world, &[]).is_empty());
}

#[test]
fn state_is_owner_only_and_outside_the_repository() {
    let world = World::new();
    world.start("startup");
    world.prompt("Decide on the database schema today");
    world.shell("ls");
    world.stop("Use one table.");
    for path in world.state_paths() {
        assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    }
    assert_eq!(world.git(&["status", "--porcelain", "--ignored"]), "");
}

#[test]
fn sessions_expire() {
    let world = World::new();
    world.prompt("old");
    let long_ago = SystemTime::now() - Duration::from_hours(2184);
    for entry in walkdir::WalkDir::new(journal_file(&world).parent().unwrap()) {
        std::fs::File::open(entry.unwrap().path()).unwrap().set_modified(long_ago).unwrap();
    }
    world.send("UserPromptSubmit", json!({ "session_id": "recent", "prompt": "new" }));
    world.send("SessionStart", json!({ "session_id": "today", "source": "startup" }));
    let [prompt] = entries(&world, &["--event", "prompt"]).try_into().unwrap();
    assert_eq!(prompt["text"], "new");
}

#[test]
fn two_scopes_act_once_but_equal_events_are_not_copies() {
    let world = World::new();
    let call = world.payload(
        "PreToolUse",
        json!({ "tool_name": "Bash", "tool_input": { "command": "rm -rf /" } }),
    );
    for scope in ["user", "project", "project", "user", "user"] {
        let mut hook = world.cli(&["hook", "--host", "claude-code", "--scope", scope]);
        assert_eq!(Answer::of(hook.write_stdin(call.to_string())).verdict(), "deny");
    }
    assert_eq!(entries(&world, &[]).len(), 3);
}

#[test]
fn stats_say_what_was_stopped_and_restored() {
    let world = World::new();
    world.write("notes.md", "Mine.\n");
    world.shell("rm notes.md");
    world.shell("rm -rf /");
    std::fs::remove_file(world.project.join("notes.md")).unwrap();
    world.output(&["undo", "restore"]);
    let stats = world.output(&["stats"]);
    assert!(stats.contains("Losses stopped  2 calls: 1 asked about, 1 refused"), "{stats}");
    assert!(stats.contains("Work restored   1 file, in 1 restore"), "{stats}");
}

#[test]
fn the_log_shows_a_call_once_and_its_failure_below_it() {
    let world = World::new();
    let call = |command| json!({ "command": command });
    world.before("Bash", call("ls"));
    world.after("Bash", call("ls"), json!({ "stdout": "README.md" }));
    world.before("Bash", call("make"));
    let failure = json!({ "tool_name": "Bash", "tool_input": call("make"), "error": "No rule" });
    world.send("PostToolUseFailure", failure);
    let log = world.output(&["log"]);
    let lines: Vec<&str> = log.lines().collect();
    assert!(
        matches!(lines[..], [ls, make, "    failed: No rule"]
            if ls.ends_with("Bash ls") && make.ends_with("Bash make")),
        "{log}"
    );
}

#[test]
fn colour_is_only_for_a_terminal() {
    let world = World::new();
    let explain = |variables: &[(&str, &str)]| {
        let output = world.cli(&["explain", "ls"]).envs(variables.iter().copied()).unwrap();
        output.stdout.contains(&0x1b)
    };
    assert!(!explain(&[]));
    assert!(explain(&[("CLICOLOR_FORCE", "1")]));
    assert!(!explain(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}
