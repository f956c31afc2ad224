use anyhow::Result;
use hookwright_conformance::live::{Agent, Lab, Mode, Step};
use hookwright_schemas::Host;
use serde_json::{Value, json};

use crate::chat::{DECISION, QUESTION, texts};
use crate::support::BINARY;

const FACT: &str = "Deploy on Tuesdays.";

fn lab_with(hosts: &[Host]) -> Result<Lab> {
    let lab = Lab::new()?;
    for host in hosts {
        lab.run(BINARY, ["install", "--host", host.name()])?;
    }
    lab.run(BINARY, ["memory", "remember", FACT])?;
    Ok(lab)
}

/// Without the fact.
fn messages(lab: &Lab) -> Result<Vec<String>> {
    let export = lab.run(BINARY, ["memory", "export"])?;
    let items =
        export.lines().skip(2).map(serde_json::from_str).collect::<Result<Vec<Value>, _>>()?;
    Ok(texts(&items))
}

fn a_decision_passes(from: Host, to: Host) -> Result<()> {
    let lab = lab_with(&[from, to])?;
    let prompt = "Pick a way to serialise the jobs.";
    lab.session(&Agent::find(from)?)
        .run(prompt, [Step::shell("echo noise"), Step::say(DECISION)])?;
    let later = lab.session(&Agent::find(to)?).run(QUESTION, [Step::say("With locks.")])?;
    assert!(later.model_saw(&format!("assistant in {}) {DECISION}", from.title())));
    assert!(later.model_saw(FACT));
    assert_eq!(messages(&lab)?, [prompt, DECISION, QUESTION, "With locks."]);
    assert_eq!(
        lab.run(BINARY, ["memory", "import"])?.trim().rsplit(": ").next(),
        Some("0 new messages from 2 transcripts")
    );
    Ok(())
}

#[test]
#[ignore = "needs the real agents"]
fn a_decision_passes_between_claude_code_and_codex() -> Result<()> {
    a_decision_passes(Host::ClaudeCode, Host::Codex)?;
    a_decision_passes(Host::Codex, Host::ClaudeCode)
}

#[test]
#[ignore = "needs the real agents"]
fn a_decision_passes_between_gemini_and_copilot() -> Result<()> {
    a_decision_passes(Host::Gemini, Host::Copilot)?;
    a_decision_passes(Host::Copilot, Host::Gemini)
}

#[test]
#[ignore = "needs the real agents"]
fn compaction_brings_back_the_facts_and_the_sessions_own_turns() -> Result<()> {
    for host in [Host::ClaudeCode, Host::Codex] {
        let (lab, agent) = (lab_with(&[host])?, Agent::find(host)?);
        let mut session = lab.session(&agent).start()?;
        session.prompt("Decide.", [Step::say(DECISION)])?;
        assert!(!session.prompt(QUESTION, [Step::say("Once.")])?.model_saw("quoted history"));
        session.compact()?;
        let turn = session.prompt(QUESTION, [Step::say("Twice.")])?;
        assert!(turn.model_saw(&format!(") {DECISION}")) && turn.model_saw(FACT), "{host}");
        session.finish()?;
        assert_eq!(messages(&lab)?, ["Decide.", DECISION, QUESTION, "Once.", QUESTION, "Twice."]);
    }
    Ok(())
}

#[test]
#[ignore = "needs the real agents"]
fn a_launch_off_the_record_stays_off_when_the_session_is_resumed() -> Result<()> {
    for host in Host::ALL {
        let (lab, agent) = (lab_with(&[*host])?, Agent::find(*host)?);
        lab.session(&agent).env("HOOKWRIGHT_OFF", "memory").run("Hush.", [Step::say("Hushed.")])?;
        assert!(
            lab.session(&agent).resume().run("Go on.", [Step::say("Going.")])?.model_saw("Hushed.")
        );
        lab.run(BINARY, ["memory", "import"])?;
        assert_eq!(messages(&lab)?, ["Go on.", "Going."], "{host}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn a_fork_in_claude_code_repeats_nothing() -> Result<()> {
    let (lab, agent) = (lab_with(&[Host::ClaudeCode])?, Agent::find(Host::ClaudeCode)?);
    lab.session(&agent).run("Decide.", [Step::say(DECISION)])?;
    lab.session(&agent).resume().args(["--fork-session"]).run("Go on.", [Step::say("Going.")])?;
    assert!(lab.run(BINARY, ["memory", "import"])?.contains("from 2 transcripts"));
    assert_eq!(messages(&lab)?, ["Decide.", DECISION, "Go on.", "Going."]);
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn gemini_compresses_without_an_event_and_still_gets_its_turns_back() -> Result<()> {
    let (lab, agent) = (lab_with(&[Host::Gemini])?, Agent::find(Host::Gemini)?);
    let mut session = lab.session(&agent).start()?;
    session.prompt("Decide.", [Step::say(DECISION)])?;
    assert!(session.prompt("Fill up.", [Step::FillContext, Step::say("Full.")])?.compacted());
    assert!(session.prompt(QUESTION, [Step::say("So.")])?.model_saw(&format!(") {DECISION}")));
    session.finish()?;
    assert_eq!(messages(&lab)?, ["Decide.", DECISION, "Fill up.", "Full.", QUESTION, "So."]);
    Ok(())
}

#[test]
#[ignore = "needs the real agents"]
fn with_the_journal_off_carry_over_reads_the_transcript() -> Result<()> {
    let (goal, correction) = ("Move the billing code", "No, keep the retry limit");
    for host in [Host::ClaudeCode, Host::Codex] {
        let (lab, agent) = (lab_with(&[host])?, Agent::find(host)?);
        let mut session = lab.session(&agent).env("HOOKWRIGHT_OFF", "memory,journal").start()?;
        session.prompt(goal, [Step::say("Moved.")])?;
        session.prompt(correction, [Step::say("Kept.")])?;
        session.compact()?;
        let turn = session.prompt("Go on.", [Step::say("Going.")])?;
        assert!(turn.model_saw(&format!("Goal, as first asked: {goal}")), "{host}");
        assert!(turn.model_saw(&format!("- {correction}")), "{host}");
        session.finish()?;
    }
    Ok(())
}

#[test]
#[ignore = "needs the real agents"]
fn the_model_hears_of_search_and_both_commands_work_from_its_shell() -> Result<()> {
    for host in &[Host::ClaudeCode, Host::Codex, Host::Gemini, Host::Copilot] {
        let (lab, agent) = (lab_with(&[*host])?, Agent::find(*host)?);
        lab.session(&agent)
            .run("Remember that invoices are numbered by year.", [Step::say(DECISION)])?;
        let remember = Step::shell("hookwright memory remember Locks expire hourly.");
        let later = lab.session(&agent).run(
            "Go on.",
            [Step::shell("hookwright memory search advisory"), remember, Step::say("So.")],
        )?;
        assert!(later.model_saw("hookwright memory search WORDS"), "{host}");
        assert!(later.model_saw("- invoices are numbered by year."), "{host}");
        assert!(later.model_saw(DECISION) && later.model_saw("Remembered "), "{host}");
        assert!(lab.run(BINARY, ["memory", "facts"])?.contains("Locks expire hourly."), "{host}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn search_and_remember_work_in_the_sandbox_of_codex() -> Result<()> {
    let (lab, agent) = (lab_with(&[Host::Codex])?, Agent::find(Host::Codex)?);
    lab.session(&agent).run("Decide.", [Step::say(DECISION)])?;
    let steps = [
        Step::shell("[ -w ~/.local/state/hookwright ] || echo state is read''-only"),
        Step::shell("hookwright memory search advisory"),
        Step::shell("hookwright memory remember Locks expire hourly."),
        Step::say("So."),
    ];
    // The lab is in /tmp, which the sandbox would otherwise leave writable.
    let settings = json!({ "sandbox_workspace_write": { "exclude_slash_tmp": true } });
    let later =
        lab.session(&agent).mode(Mode::Sandboxed).settings(settings).run("Go on.", steps)?;
    assert!(later.model_saw("state is read-only"));
    assert!(later.model_saw(DECISION));
    assert!(lab.run(BINARY, ["memory", "facts"])?.contains("Locks expire hourly."));
    Ok(())
}

#[test]
#[ignore = "needs the real agents"]
fn the_person_sees_a_notice_of_a_recall() -> Result<()> {
    for host in [Host::ClaudeCode, Host::Codex] {
        let (lab, agent) = (lab_with(&[host])?, Agent::find(host)?);
        lab.session(&agent).run("Decide.", [Step::say(DECISION)])?;
        let later = lab.session(&agent).run(QUESTION, [Step::say("So.")])?;
        assert!(later.stdout.contains("Recalled 1 earlier message"), "{host}");
        assert!(!later.model_saw("Recalled 1"), "{host}");
    }
    Ok(())
}
