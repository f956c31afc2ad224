//! Each preset in the real agents, against a scripted model.

use hookwright_agents::event::Moment;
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
        let stubborn = session
            .prompt(
                "How does the cache work?",
                [Step::shell("cat knowledge-base/*.md"), Step::say("It caches.")],
            )
            .unwrap();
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
    let next = session.prompt("go on", []).unwrap();
    assert!(next.model_saw("exit 3 => ") && next.model_saw("notes stage"));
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

fn with_config(host: Host, config: &str) -> (Agent, Lab) {
    let lab = Lab::new().unwrap();
    lab.run(BINARY, ["install", "--host", host.name()]).unwrap();
    lab.write(".hookwright.toml", config).unwrap();
    lab.run(BINARY, ["trust"]).unwrap();
    (Agent::find(host).unwrap(), lab)
}

/// As people write them for Claude Code: by its tools' names, its fields and its answers.
const SCRIPT: &str = r#"
const event = JSON.parse(require("fs").readFileSync(0));
const answer = (fields) => console.log(JSON.stringify(fields));
const own = (fields) => answer({ hookSpecificOutput: { hookEventName: event.hook_event_name, ...fields } });
const { tool_name: tool, tool_input: input } = event;
switch (event.hook_event_name) {
  case "UserPromptSubmit": console.log("Today is Friday."); break;
  case "PreToolUse":
    if (tool === "Bash" && input.command.includes("deployed")) { console.error("Not on Fridays"); process.exit(2); }
    if (tool === "Write" && input.file_path.endsWith("frozen.txt")) own({ permissionDecision: "deny", permissionDecisionReason: "That is frozen" });
    break;
  case "PostToolUse": if (tool === "Write") own({ additionalContext: `Saw ${input.content.trim()}` }); break;
  case "Stop": if (!event.stop_hook_active) answer({ decision: "block", reason: "Say goodbye first" });
}
"#;

#[test]
#[ignore = "needs the real agents"]
fn a_script_for_claude_code_works_in_every_agent() {
    let config = "[[hook]]\non = ['prompt', 'before-tool', 'after-tool', 'stop']\nrun = ['node', 'hook.cjs']";
    for &host in Host::ALL {
        let (agent, lab) = with_config(host, config);
        lab.write("hook.cjs", SCRIPT).unwrap();
        let steps = [
            Step::shell("touch deployed"),
            Step::write("frozen.txt", "x\n"),
            Step::write("open.txt", "a quince\n"),
            Step::say("Done."),
            Step::say("Goodbye."),
        ];
        let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
        let turn = session.prompt("Ship it", steps).unwrap();
        for part in ["Today is Friday.", "Not on Fridays", "That is frozen", "Saw a quince"] {
            assert!(turn.model_saw(part), "{host}: {part}");
        }
        let wirings = hookwright_agents::agent(host).wirings();
        if wirings.iter().any(|wiring| wiring.moment == Moment::Stop && wiring.accepts.deny) {
            assert!(turn.model_saw("Say goodbye first"), "{host}");
        }
        assert!(
            !lab.project().join("deployed").exists() && !lab.project().join("frozen.txt").exists()
        );
        session.finish().unwrap();
    }
}

#[test]
#[ignore = "needs the real agents"]
fn what_init_switches_on_reaches_the_model() {
    for host in BOTH {
        let (agent, lab) = (Agent::find(host).unwrap(), Lab::new().unwrap());
        lab.write("package.json", r#"{"eslintConfig": {}}"#).unwrap();
        lab.write("pnpm-lock.yaml", "").unwrap();
        lab.write("node_modules/.bin/eslint", "#!/bin/sh\necho no-debugger; exit 1\n").unwrap();
        lab.sh("chmod +x node_modules/.bin/eslint").unwrap();
        lab.run(BINARY, ["install", "--host", host.name()]).unwrap();
        lab.run(BINARY, ["init"]).unwrap();
        let steps = [
            Step::write("a.js", "debugger\n"),
            Step::shell("yarn add left-pad"),
            Step::shell("HUSKY=0 git commit -m x"),
        ];
        let turn = lab.session(&agent).mode(Mode::Bypass).run("Add padding", steps).unwrap();
        for part in ["no-debugger", "This project uses pnpm", "would skip this project's git hooks"]
        {
            assert!(turn.model_saw(part), "{host}: {part}");
        }
    }
}

#[test]
#[ignore = "needs the real agents"]
#[cfg(target_os = "linux")]
fn codex_notifies_when_it_waits_for_an_approval_and_the_hook_approves_nothing() {
    let (agent, lab) = with_config(Host::Codex, "[[action]]\nnotify = '{message}'");
    lab.write("bin/notify-send", "#!/bin/sh\necho \"$@\" > shown\n").unwrap();
    lab.sh("chmod +x bin/notify-send").unwrap();
    let path = format!("{}/bin:{}", lab.project().display(), lab.sh("echo $PATH").unwrap().trim());
    let session = lab
        .session(&agent)
        .mode(Mode::Ask)
        .person(hookwright_conformance::live::Person::Declines)
        .env("PATH", path);
    session.run("Make it", [Step::shell("touch made")]).unwrap();
    assert!(read(&lab, "shown").contains("touch made"));
    assert!(!lab.project().join("made").exists());
}
