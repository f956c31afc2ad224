//! Each preset in the real agents, against a scripted model.

use hookwright_conformance::live::{Agent, Lab, Mode, Step};
use hookwright_schemas::Host;

use crate::support::BINARY;

const BOTH: [Host; 2] = [Host::ClaudeCode, Host::Codex];

fn with_preset(host: Host, preset: &str) -> (Agent, Lab) {
    let lab = Lab::new().unwrap();
    lab.run(BINARY, ["install", "--host", host.name()]).unwrap();
    lab.run(BINARY, ["init", "--preset", preset]).unwrap();
    (Agent::find(host).unwrap(), lab)
}

fn read(lab: &Lab, path: &str) -> String {
    std::fs::read_to_string(lab.project().join(path)).unwrap()
}

#[test]
#[ignore = "needs the real agents"]
fn research_holds_the_turn_until_the_note_is_indexed_and_the_page_is_waived() {
    for host in BOTH {
        let (agent, lab) = with_preset(host, "research");
        let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
        let steps = [
            Step::write("knowledge-base/tools.md", "# Tools\n"),
            Step::say("Done."),
            Step::shell("echo '- [Tools](tools.md)' >> knowledge-base/index.md"),
            Step::say("Linked. No HTML update needed: the note is internal."),
        ];
        let turn = session.prompt("Investigate how tools are run", steps).unwrap();
        for part in [
            "keeps its research",
            "Checklist",
            "in step with it",
            "does not link knowledge-base/tools.md",
        ] {
            assert!(turn.model_saw(part), "{host}: {part}");
        }
        assert_eq!((turn.unplayed, turn.continued), (0, 0), "{host}");
        let stubborn =
            session.prompt("How does the cache work?", [Step::say("It caches.")]).unwrap();
        assert_eq!(stubborn.continued, 2, "{host}");
        session.finish().unwrap();
    }
}

#[test]
#[ignore = "needs the real agents"]
fn engine_formats_warns_and_keeps_a_blocks_records_in_step() {
    for host in BOTH {
        let (agent, lab) = with_preset(host, "engine");
        lab.write("node_modules/.bin/prettier", "#!/bin/sh\necho tidy > \"$2\"\n").unwrap();
        lab.write("src/components/cart/README.md", "Cart\n").unwrap();
        lab.sh(r#"chmod +x node_modules/.bin/prettier; mkdir -p ~/.claude; echo '{"ts": "2020-01-01", "verdict": "RED"}' > ~/.claude/.kun-maintain.json"#).unwrap();
        let steps = [
            Step::write("src/components/cart/a.ts", "messy\n"),
            Step::shell("echo b > src/components/cart/b.py"),
            Step::say("Done."),
            Step::shell("echo Totals >> src/components/cart/README.md"),
            Step::say("Recorded."),
        ];
        let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
        let turn = session.prompt("Add totals to the cart", steps).unwrap();
        for part in
            ["is RED", "Read its records first", "a.ts changed on disk", "none of its records did"]
        {
            assert!(turn.model_saw(part), "{host}: {part}");
        }
        assert_eq!((turn.unplayed, turn.continued), (0, 0), "{host}");
        assert_eq!(read(&lab, "src/components/cart/a.ts"), "tidy\n");
        session.finish().unwrap();
    }
}

#[test]
#[ignore = "needs the real agents"]
fn rooms_loads_the_room_keeps_a_seal_and_refuses_an_admin_command() {
    let (agent, lab) = with_preset(Host::ClaudeCode, "rooms");
    lab.write("room/USER.md", "Bakes rye bread.\n").unwrap();
    let sealed = lab.home().join("MindrianRooms/ferry");
    lab.write(sealed.join("GUARDRAIL.md"), "").unwrap();
    let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
    let steps = [
        Step::write(sealed.join("plan.md"), "x\n"),
        Step::write("room/problem-definition/queues.md", "---\ntitle: Queues\n---\nThe problem.\n"),
        Step::say("1. Interview\n2. Build\n\nWhich do you prefer?"),
        Step::say("I will interview."),
    ];
    let turn = session.prompt("Let us brainstorm", steps).unwrap();
    for part in
        ["Bakes rye bread.", "Mode and goal: exploring", "is sealed", "Ask with the question tool"]
    {
        assert!(turn.model_saw(part), "{part}");
    }
    assert!(!sealed.join("plan.md").exists());
    assert!(session.prompt("/mos:admin reset", []).unwrap().requests.is_empty());
    session.finish().unwrap();
    assert!(read(&lab, "room/STATE.md").contains("problem-definition"));
}

#[test]
#[ignore = "needs the real agents"]
fn learnings_masks_a_note_guards_the_index_and_digests_the_chapter() {
    let (agent, lab) = with_preset(Host::ClaudeCode, "learnings");
    let token = ["ghp", "Zq8Lm3Xw7Rt1Vb5Nc9Kd2Hf6Js4Ga0PyUeIo"].join("_");
    let steps = [
        Step::write("mage/notes/deploy.md", format!("# Deploy\nUse {token}\n")),
        Step::write("mage/INDEX.md", "by hand\n"),
        Step::shell("echo no such target; exit 3"),
    ];
    let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
    assert!(session.prompt("Note how we deploy", steps).unwrap().model_saw("edit a note instead"));
    session.compact().unwrap();
    assert!(session.prompt("go on", []).unwrap().model_saw("exit 3 => "));
    session.finish().unwrap();
    let note = read(&lab, "mage/notes/deploy.md");
    assert!(note.contains("# Deploy") && !note.contains(&token), "{note}");
    assert!(read(&lab, "mage/INDEX.md").contains("deploy.md"));
}

#[test]
#[ignore = "needs the real agents"]
fn recall_brings_an_earlier_session_to_the_next() {
    let (agent, lab) = with_preset(Host::ClaudeCode, "recall");
    let decision = "We chose Quillfeather for invoice rendering because it embeds fonts.";
    lab.session(&agent).run("Pick a library for invoice rendering", [Step::say(decision)]).unwrap();
    let next = lab.session(&agent).run("Which library did we choose for invoice rendering?", []);
    assert!(next.unwrap().model_saw("Quillfeather"));
}

#[test]
#[ignore = "needs the real agents"]
#[cfg(target_os = "linux")]
fn a_gate_holds_the_turn_for_a_file_whose_name_is_not_utf8() {
    for host in BOTH {
        let (agent, lab) = (Agent::find(host).unwrap(), Lab::new().unwrap());
        lab.run(BINARY, ["install", "--host", host.name()]).unwrap();
        let gate =
            "[[gate]]\nwhen.changed = '*.txt'\nrequire.run = ['grep', '-q', 'sound', '{paths}']";
        lab.write(lab.home().join(".config/hookwright/config.toml"), gate).unwrap();
        let write = |text| Step::shell(format!(r#"echo {text} >> "$(printf 'caf\351.txt')""#));
        let steps = [write("broken"), Step::say("Done."), write("sound"), Step::say("Mended.")];
        let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
        let turn = session.prompt("Write it down", steps).unwrap();
        assert!(turn.model_saw("does not pass gate"), "{host}");
        assert_eq!((turn.unplayed, turn.continued), (0, 0), "{host}");
        session.finish().unwrap();
    }
}
