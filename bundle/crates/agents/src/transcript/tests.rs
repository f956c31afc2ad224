use std::io::Write;

use hookwright_schemas::Host;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::agent;

const SAMPLES: [(Host, &str); 5] = [
    (Host::ClaudeCode, "claude-code"),
    (Host::ClaudeCode, "claude-code-hooks"),
    (Host::Codex, "codex"),
    (Host::Gemini, "gemini"),
    (Host::Copilot, "copilot"),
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
            Record::Replayed | Record::Other => {}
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
        "> Write notes.txt.|I wrote notes.txt.|> Anything else?|Second answer.|--|> Carry on.|After compaction.|--",
        "> Run the demo.|Finished.|Checked.",
        "> Run the demo.|--|Done.|--|> Interrupt me.",
        "> Run the demo.|All done.|> Run the demo.|Done.",
        "> Run the demo.|All done.|> Run the demo.|Done.",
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
        failed.iter().map(|it| (it.command.as_str(), it.output.as_str())).collect();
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
