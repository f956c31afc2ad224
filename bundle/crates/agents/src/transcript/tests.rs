use std::io::Write;

use hookwright_schemas::Host;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::agent;

const SAMPLES: [(Host, &str); 6] = [
    (Host::ClaudeCode, "claude-code"),
    (Host::ClaudeCode, "claude-code-hooks"),
    (Host::Codex, "codex"),
    (Host::Gemini, "gemini"),
    (Host::Copilot, "copilot"),
    (Host::Qwen, "qwen"),
];

fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("samples/transcripts/{name}.jsonl"))
}

fn file_of(bytes: impl AsRef<[u8]>) -> tempfile::NamedTempFile {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

fn lines_of(lines: &[serde_json::Value]) -> tempfile::NamedTempFile {
    file_of(lines.iter().map(|line| format!("{line}\n")).collect::<String>())
}

/// Prompts start with `>`, and a compaction is `--`.
fn read_on(host: Host, path: &Path, cursor: &mut Cursor) -> Vec<String> {
    let mut reader = Reader::open(host, path, cursor).unwrap().unwrap();
    let mut found = Vec::new();
    while let Some(record) = reader.next_before(u64::MAX).unwrap() {
        match record {
            Record::Message(Message { speaker: Speaker::User, text, .. }) => {
                found.push(format!("> {text}"));
            }
            Record::Message(reply) => found.push(reply.text),
            Record::Compacted(_) => found.push("--".into()),
            Record::Replayed | Record::Queue(_) | Record::Other => {}
        }
    }
    *cursor = reader.cursor().unwrap();
    found
}

fn read(host: Host, path: &Path) -> String {
    read_on(host, path, &mut Cursor::default()).join("|")
}

#[test]
fn recordings_yield_only_what_was_typed_and_replied() {
    let expected = [
        "> Write notes.txt.|I wrote notes.txt.|> Anything else?|Second answer.|--|> /compact keep the file names|> Carry on.|After compaction.|--",
        "> Run the demo.|Finished.|Checked.",
        "> Run the demo.|--|Done.|--|> Interrupt me.",
        "> Run the demo.|All done.|> Run the demo.|Done.",
        "> Run the demo.|All done.|> Run the demo.|Done.",
        "> Make a marker.|done|> Say hello to Ada.|done",
    ];
    for ((host, name), expected) in SAMPLES.into_iter().zip(expected) {
        assert_eq!(read(host, &sample(name)), expected, "{name}");
        let (writer, origin) = identify(&sample(name)).unwrap().unwrap();
        assert_eq!((writer, origin.session.len(), origin.of_subagent), (host, 36, false));
    }
    assert!(identify(&sample("codex-subagent")).unwrap().unwrap().1.of_subagent);
}

#[test]
fn a_bom_crlf_blank_lines_and_no_last_newline_change_nothing() {
    for (host, name) in SAMPLES {
        let clean = std::fs::read_to_string(sample(name)).unwrap();
        let saved = file_of(format!("\u{feff}{}", clean.trim_end().replace('\n', "\r\n\r\n")));
        assert_eq!(read(host, saved.path()), read(host, &sample(name)));
        assert_eq!(identify(saved.path()).unwrap().unwrap().0, host);
    }
}

#[test]
fn a_rewritten_file_is_read_from_its_start() {
    let mut cursor = Cursor::default();
    read_on(Host::ClaudeCode, &sample("claude-code-hooks"), &mut cursor);
    let other = read_on(Host::ClaudeCode, &sample("claude-code"), &mut cursor);
    assert_eq!(other[0], "> Write notes.txt.");
}

#[test]
fn gemini_history_written_out_after_compression_is_not_new() {
    let user = |text: &str| json!({ "id": text, "type": "user", "content": [{ "text": text }] });
    let again = |text: &str| json!({ "id": "n", "type": "gemini", "content": [{ "text": text }] });
    let file = lines_of(&[
        user("<hook_context>facts</hook_context>\n\nFirst"),
        json!({ "id": "b", "type": "gemini", "content": "Reply" }),
        user("A summary"),
        again("Got it. Thanks for the additional context!"),
        user("First"),
        again("Reply"),
        user("Second"),
    ]);
    assert_eq!(read(Host::Gemini, file.path()), "> First|Reply|--|> Second");
}

#[test]
fn gemini_does_not_repeat_a_prompt_after_a_refused_stop() {
    let user = |sent, shown| json!({ "type": "user", "content": sent, "displayContent": shown });
    let file = lines_of(&[
        user("Read @a.md --- Content of a.md", "Read @a.md"),
        user("[hookwright] Run the tests.", "Read @a.md"),
        user("Another hook's reason", "Fix it"),
    ]);
    assert_eq!(read(Host::Gemini, file.path()), "> Read @a.md");
}

#[test]
fn a_custom_slash_command_reads_as_it_was_typed() {
    let content = "<command-message>fix</command-message>\n<command-name>/fix</command-name>\n<command-args>the parser</command-args>";
    let file = lines_of(&[json!({ "type": "user", "message": { "content": content } })]);
    assert_eq!(read(Host::ClaudeCode, file.path()), "> /fix the parser");
}

fn claude_says(role: &str, content: serde_json::Value) -> serde_json::Value {
    json!({ "type": role, "message": { "content": content } })
}

#[test]
fn a_built_in_command_is_a_prompt_if_it_has_words() {
    let command = |name, arguments| {
        claude_says(
            "user",
            json!(format!(
                "<command-name>{name}</command-name>\n<command-args>{arguments}</command-args>"
            )),
        )
    };
    let file = lines_of(&[command("/model", "opus"), command("/plan", "split the billing module")]);
    assert_eq!(read(Host::ClaudeCode, file.path()), "> /plan split the billing module");
}

#[test]
fn what_a_person_says_through_a_tool_call_is_read_and_its_result_is_not() {
    let refused = "The user doesn't want to proceed with this tool use. The tool use was rejected.";
    let reason = format!("{refused} To tell you how to proceed, the user said:\nNever amend.");
    let result =
        |text: &str, failed| json!({ "type": "tool_result", "content": text, "is_error": failed });
    let mut answered = claude_says("user", json!([result("User has answered", false)]));
    answered["toolUseResult"] = json!({
        "questions": [],
        "answers": { "Which store?": "Redis", "Keep the flag?": "No" },
        "annotations": { "Which store?": { "notes": "it is there already" } },
    });
    let file = lines_of(&[
        claude_says("user", json!([result(&reason, true)])),
        claude_says("user", json!([result(refused, true)])),
        claude_says("user", json!([result(&reason, false)])),
        answered,
        claude_says(
            "user",
            json!([result("3 files", false), { "type": "text", "text": "Skip the first." }]),
        ),
    ]);
    assert_eq!(
        read(Host::ClaudeCode, file.path()),
        "> Never amend.|> Which store? → Redis (it is there already)\nKeep the flag? → No|> Skip the first."
    );
}

#[test]
fn a_message_queued_in_mid_turn_is_read_once_however_it_was_recorded() {
    let queue = |operation, text| json!({ "type": "queue-operation", "operation": operation, "content": text });
    let file = lines_of(&[
        queue("enqueue", "Half a thought"),
        queue("popAll", "Half a thought"),
        queue("enqueue", "{\"task_id\":\"b4\"}"),
        queue("enqueue", "Only in the queue"),
        queue("enqueue", "Attached too"),
        queue("remove", ""),
        queue("remove", ""),
        queue("remove", ""),
        json!({ "type": "attachment", "attachment": { "type": "queued_command", "prompt": "Attached too" } }),
        queue("enqueue", "The next turn"),
        claude_says("assistant", json!("Noted.")),
        claude_says("user", json!("Only in the queue")),
        queue("dequeue", ""),
        claude_says("user", json!("The next turn")),
    ]);
    assert_eq!(
        read(Host::ClaudeCode, file.path()),
        "> Attached too|> Only in the queue|Noted.|> The next turn"
    );
}

#[test]
fn codex_and_gemini_give_the_answers_to_their_question_tools() {
    let output = |text: String| json!({ "type": "response_item", "payload": { "type": "function_call_output", "output": text } });
    let answers = json!({ "answers": { "store": { "answers": ["Redis", "user_note: no disk"] } } });
    let file = lines_of(&[output(answers.to_string()), output(format!("Output:\n{answers}"))]);
    assert_eq!(read(Host::Codex, file.path()), "> store → Redis; no disk");

    let response = json!({ "output": json!({ "answers": { "1": "Redis" } }).to_string() });
    let questions = json!([{ "question": "Skipped?" }, { "question": "Which store?" }]);
    let call = json!({ "name": "ask_user", "args": { "questions": questions }, "result": [{ "functionResponse": { "response": response } }] });
    let file = lines_of(&[json!({ "type": "gemini", "content": "", "toolCalls": [call] })]);
    assert_eq!(read(Host::Gemini, file.path()), "> Which store? → Redis");
}

#[test]
fn copilot_tells_a_hooks_reason_from_a_prompt() {
    let prompt = |text| json!({ "type": "user.message", "data": { "content": text } });
    let output = json!({ "decision": "block", "reason": "Run the tests.\n" });
    let lines = [
        prompt("Fix it."),
        json!({ "type": "hook.end", "data": { "hookType": "agentStop", "output": output } }),
        json!({ "type": "hook.start", "data": { "hookType": "userPromptSubmitted" } }),
        prompt("Run the tests.\n"),
        prompt("Thanks."),
    ];
    assert_eq!(read(Host::Copilot, lines_of(&lines).path()), "> Fix it.|> Thanks.");
    let so_far = lines_of(&lines[..3]);
    let is_from_a_hook = |text| agent(Host::Copilot).is_from_a_hook(so_far.path(), text).unwrap();
    assert!(is_from_a_hook("Run the tests.") && !is_from_a_hook("Fix it."));
}

#[test]
fn copilot_gives_a_question_its_answer_and_a_refusals_reason() {
    let complete = |data| json!({ "type": "tool.execution_complete", "data": data });
    let answer = json!({ "content": "User selected: Redis" });
    let refusal =
        json!({ "message": "The user rejected this tool call. User feedback: Never amend." });
    let file = lines_of(&[
        json!({ "type": "tool.execution_start", "data": { "toolName": "ask_user", "arguments": { "question": "Which store?" } } }),
        complete(json!({ "success": true, "result": answer })),
        complete(json!({ "success": true, "result": answer, "shellExecution": {} })),
        complete(json!({ "success": false, "error": refusal })),
    ]);
    assert_eq!(read(Host::Copilot, file.path()), "Which store?|> Redis|> Never amend.");
}

#[test]
fn codex_marks_a_subagent_in_its_source_too() {
    let sources = [
        json!("cli"),
        json!({ "subagent": "review" }),
        json!({ "subagent": { "thread_spawn": {} } }),
    ];
    for (source, of_subagent) in sources.into_iter().zip([false, true, true]) {
        let file = lines_of(&[
            json!({ "type": "session_meta", "payload": { "id": "t", "source": source } }),
        ]);
        assert_eq!(identify(file.path()).unwrap().unwrap().1.of_subagent, of_subagent);
    }
}

#[test]
fn the_last_reply_is_the_one_to_the_latest_prompt() {
    let last = |host, name| agent(host).last_reply(&sample(name)).unwrap();
    assert_eq!(last(Host::Copilot, "copilot").as_deref(), Some("Done."));
    assert_eq!(last(Host::Codex, "codex"), None);
    assert_eq!(last(Host::Copilot, "missing"), None);
}

#[test]
fn codex_names_the_commands_that_failed() {
    let failed = agent(Host::Codex).failed_commands(&sample("codex")).unwrap();
    let failed: Vec<_> =
        failed.iter().map(|run| (run.command.as_str(), run.output.as_str())).collect();
    assert_eq!(failed, [("echo oops >&2; exit 3", "oops\n")]);
}

#[test]
fn added_directories_come_from_the_agent_and_not_from_a_tool() {
    let snapshot = |folder| json!({ "type": "environment", "snapshot": { "additionalWorkingDirectories": [folder] } });
    let file = lines_of(&[
        json!({ "type": "attachment", "attachment": snapshot("/added") }),
        json!({ "type": "user", "padding": "x".repeat(3 << 20) }),
        json!({ "type": "user", "toolUseResult": { "attachment": snapshot("/forged") } }),
    ]);
    let added = agent(Host::ClaudeCode).added_directories(file.path()).unwrap();
    assert_eq!(added, [Path::new("/added")]);
}

#[test]
fn codex_names_added_directories_in_its_latest_turn() {
    let turn = |folder| json!({ "type": "turn_context", "payload": { "sandbox_policy": { "writable_roots": [folder] } } });
    let file = lines_of(&[turn("/earlier"), turn("/added")]);
    assert_eq!(agent(Host::Codex).added_directories(file.path()).unwrap(), [Path::new("/added")]);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_file_that_grows_in_any_steps_reads_as_the_whole_does(
        (host, name) in prop::sample::select(&SAMPLES[..]),
        steps in prop::collection::vec(1..4000_usize, 1..12),
    ) {
        let bytes = std::fs::read(sample(name)).unwrap();
        let (mut file, mut cursor, mut found) = (file_of(""), Cursor::default(), Vec::new());
        let mut rest = &bytes[..];
        for step in steps.into_iter().chain([usize::MAX]) {
            file.write_all(rest.split_off(..step.min(rest.len())).unwrap()).unwrap();
            found.extend(read_on(host, file.path(), &mut cursor));
        }
        prop_assert_eq!(found.join("|"), read(host, &sample(name)));
    }

    #[test]
    fn damage_never_hides_the_lines_after_it(
        (host, name) in prop::sample::select(&SAMPLES[..]),
        damage in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 1..40),
    ) {
        let clean = std::fs::read(sample(name)).unwrap();
        let mut damaged = clean.clone();
        for (at, byte) in &damage { *at.get_mut(&mut damaged) = *byte; }
        let file = file_of([&damaged, &b"\n"[..], &clean].concat());
        prop_assert!(read(host, file.path()).ends_with(&read(host, &sample(name))));
        prop_assert!(identify(file.path()).unwrap().is_some());
    }
}
