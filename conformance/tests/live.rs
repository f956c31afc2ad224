//! The live driver, against the real agents.

use std::process::{Command, Output};

use anyhow::Result;
use hookwright_conformance::lint::{self, Source};
use hookwright_conformance::live::{Agent, HookTrust, Lab, Lane, Mode, Person, Step};
use hookwright_conformance::verdict::{Entry, Places, launch};
use hookwright_schemas::Host;
use serde_json::json;

fn plays_every_kind_of_step(host: Host) -> Result<()> {
    let (agent, lab) = (Agent::find(host)?, Lab::new()?);
    lab.write("given.txt", "given-text\n")?;
    let steps = [
        Step::shell("echo ran > shell.txt"),
        Step::read("given.txt"),
        Step::edit("given.txt", "given-text", "edited"),
        Step::write("new.txt", "written\n"),
        Step::mcp("query", json!({ "sql": "select 1" })),
        Step::Delegate(vec![Step::shell("echo ran > child.txt")]),
        Step::say("First answer."),
    ];
    let first = lab.session(&agent).mode(Mode::Bypass).mcp(["query"]).run("Work.", steps)?;
    assert_eq!(lab.sh("cat shell.txt given.txt new.txt child.txt")?, "ran\nedited\nwritten\nran\n");
    assert!(first.status.success() && first.model_saw("demo-result"));
    assert_eq!(first.mcp_calls.len(), 1);
    assert!(first.requests.iter().any(|request| request.lane == Lane::Subagent));

    let mut session = lab.session(&agent).resume().start()?;
    assert!(session.prompt("Again.", [])?.model_saw("First answer."));
    assert!(session.compact()?.compacted());
    session.clear()?;
    let fresh = session.prompt("Anew.", [])?;
    assert!(fresh.model_saw("Anew.") && !fresh.model_saw("Again."));
    session.finish().map(drop)
}

fn asks_compacts_and_loads_plugins(host: Host) -> Result<()> {
    let (agent, lab) = (Agent::find(host)?, Lab::new()?);
    let plugin = lab.root().join("plugin");
    lab.write(plugin.join(".claude-plugin/plugin.json"), r#"{"name":"demo","version":"1.0.0"}"#)?;
    let hooks = json!({ "hooks": { "UserPromptSubmit": [{ "hooks": [Entry::shell("echo from-the-plugin")] }] } });
    lab.write(plugin.join("hooks/hooks.json"), hooks.to_string())?;
    let mut session =
        lab.session(&agent).plugin(plugin).mode(Mode::Ask).person(Person::Approves).start()?;
    let turn = session.prompt("One.", [Step::shell("touch approved")])?;
    assert!(turn.model_saw("from-the-plugin") && lab.project().join("approved").exists());
    assert_eq!(turn.asked.len(), 1);
    session.prompt("Two.", [])?;
    assert!(session.prompt("Three.", [Step::FillContext])?.compacted());
    assert_eq!(session.prompt("Four.", [Step::Interrupt, Step::say("Never.")])?.unplayed, 1);
    session.finish().map(drop)
}

fn starts_hooks_as_the_model_says(host: Host) -> Result<()> {
    let (agent, lab) = (Agent::find(host)?, Lab::new()?);
    let project = lab.project().join("two words");
    lab.sh("git init -q 'two words'")?;
    let entry = Entry::shell(r#"{ echo "shell=${0##*/}"; echo "cwd=$PWD"; env; } > "$HOME/seen""#);
    lab.add_hooks(host, [("SessionStart", entry.clone())])?;
    lab.session(&agent).folder(&project).run("Hello.", [])?;
    let seen = format!("\n{}", std::fs::read_to_string(lab.home().join("seen"))?);

    let expected = launch(
        host,
        "SessionStart",
        &entry,
        &Places { project: project.clone(), cwd: project, ..Places::default() },
    );
    let shell = expected.program.rsplit('/').next().unwrap_or_default();
    assert!(
        seen.starts_with(&format!("\nshell={shell}\ncwd={}\n", expected.cwd.display())),
        "{seen}"
    );
    // The entry point is `cli` in a terminal, and the session's id is not known here.
    for (name, value) in expected.env.iter().filter(|(name, _)| *name != "CLAUDE_CODE_ENTRYPOINT") {
        assert!(seen.contains(&format!("\n{name}={value}")), "{name} is not {value}:{seen}");
    }
    assert_eq!(
        seen.contains("\nCLAUDE_PROJECT_DIR="),
        expected.env.contains_key("CLAUDE_PROJECT_DIR")
    );
    Ok(())
}

fn runs_a_repeated_hook_as_the_lint_says(host: Host) -> Result<()> {
    let (agent, lab) = (Agent::find(host)?, Lab::new()?);
    let hook = ("SessionStart", Entry::shell(r#"echo >> "$HOME/ran""#));
    lab.add_hooks(host, [hook.clone(), hook.clone()])?;
    lab.session(&agent).run("Hello.", [])?;
    let groups = [0, 1].map(|_| json!({ "hooks": [hook.1] }));
    let file = lab.write("twice.json", json!({ "hooks": { hook.0: groups } }).to_string())?;
    let findings = lint::load(host, &Source::Config(file))?.findings;
    assert_eq!(lab.sh("cat ~/ran")?.len(), 1 + findings.len(), "{findings:?}");
    Ok(())
}

macro_rules! with_agent {
    ($($name:ident: $test:ident($host:ident),)*) => {$(
        #[test]
        #[ignore = "needs the real agent"]
        fn $name() -> Result<()> {
            $test(Host::$host)
        }
    )*};
}

with_agent! {
    claude_code_runs_a_repeated_hook_as_the_lint_says: runs_a_repeated_hook_as_the_lint_says(ClaudeCode),
    codex_runs_a_repeated_hook_as_the_lint_says: runs_a_repeated_hook_as_the_lint_says(Codex),
    gemini_runs_a_repeated_hook_as_the_lint_says: runs_a_repeated_hook_as_the_lint_says(Gemini),
    copilot_runs_a_repeated_hook_as_the_lint_says: runs_a_repeated_hook_as_the_lint_says(Copilot),
    claude_code_starts_hooks_as_the_model_says: starts_hooks_as_the_model_says(ClaudeCode),
    codex_starts_hooks_as_the_model_says: starts_hooks_as_the_model_says(Codex),
    gemini_starts_hooks_as_the_model_says: starts_hooks_as_the_model_says(Gemini),
    copilot_starts_hooks_as_the_model_says: starts_hooks_as_the_model_says(Copilot),
    claude_code_plays_every_kind_of_step: plays_every_kind_of_step(ClaudeCode),
    codex_plays_every_kind_of_step: plays_every_kind_of_step(Codex),
    gemini_plays_every_kind_of_step: plays_every_kind_of_step(Gemini),
    copilot_plays_every_kind_of_step: plays_every_kind_of_step(Copilot),
    claude_code_asks_compacts_and_loads_plugins: asks_compacts_and_loads_plugins(ClaudeCode),
    codex_asks_compacts_and_loads_plugins: asks_compacts_and_loads_plugins(Codex),
}

#[test]
#[ignore = "needs the real agent"]
fn codex_runs_only_approved_hooks() -> Result<()> {
    let (agent, lab) = (Agent::find(Host::Codex)?, Lab::new()?);
    lab.add_hooks(Host::Codex, [("UserPromptSubmit", Entry::shell("echo from-the-hook"))])?;
    for (trust, runs) in
        [(HookTrust::Leave, false), (HookTrust::Approve, true), (HookTrust::Leave, true)]
    {
        assert_eq!(
            lab.session(&agent).hook_trust(trust).run("Hello.", [])?.model_saw("from-the-hook"),
            runs
        );
    }
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn copilot_runs_a_policy_file_as_the_lint_says() -> Result<()> {
    let (agent, lab) = (Agent::find(Host::Copilot)?, Lab::new()?);
    // It reads only policy files that root owns.
    let as_root = format!("#!/bin/sh\nexec unshare -r '{}' \"$@\"\n", agent.cli().display());
    let agent = Agent::at(Host::Copilot, lab.write(lab.root().join("as-root"), as_root)?)?;
    for (entry, works) in [
        (json!({ "type": "command", "command": "true" }), false),
        (json!({ "hooks": [{ "type": "command", "bash": "true" }] }), false),
        (json!({ "type": "command", "bash": "true" }), true),
    ] {
        let policy = json!({ "version": 1, "hooks": { "PreToolUse": [entry] } }).to_string();
        let file = lab.write(lab.etc().join("github-copilot/policy.d/a.json"), policy)?;
        lab.session(&agent).run("Hello.", [Step::shell("touch ran")])?;
        let passes = lint::load(Host::Copilot, &Source::Config(file))?.findings.is_empty();
        assert_eq!((lab.project().join("ran").exists(), passes), (works, works), "{entry}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn an_endless_stop_loop_is_cut_short() -> Result<()> {
    let (agent, lab) = (Agent::find(Host::Codex)?, Lab::new()?);
    lab.add_hooks(Host::Codex, [("Stop", Entry::shell("echo Again. >&2; exit 2"))])?;
    assert_eq!(lab.session(&agent).start()?.prompt("Hello.", [])?.continued, 30);
    Ok(())
}

#[test]
#[ignore = "needs user namespaces"]
fn a_lab_has_only_loopback_its_own_etc_and_no_inherited_variables() -> Result<()> {
    let lab = Lab::new()?;
    assert_eq!(lab.sh("tail -n +3 /proc/net/dev | cut -d: -f1")?.trim(), "lo");
    assert_eq!(
        lab.sh("id -un; echo ${CARGO_PKG_NAME:-unset}; ls /etc/passwd")?,
        "dev\nunset\n/etc/passwd\n"
    );
    lab.write(lab.etc().join("only-in-the-lab"), "private")?;
    assert_eq!(lab.sh("cat /etc/only-in-the-lab")?, "private");
    Ok(())
}

fn verify_host(host: Host, cli: &std::path::Path, more: &[&str]) -> Result<Output> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_hookwright-conformance"));
    Ok(command
        .args(["verify-host", "--format=json", "--host", host.name(), "--cli"])
        .arg(cli)
        .args(more)
        .output()?)
}

#[test]
fn verify_host_cannot_do_its_job_with_a_missing_or_fake_cli() -> Result<()> {
    let fakes = tempfile::tempdir()?;
    let fakes = fakes.path();
    let version_only = fakes.join("agent");
    std::fs::write(
        &version_only,
        "#!/bin/sh\nprintf '%s\\n' '1.0.0 (Claude Code)' 'codex-cli 1.0.0' 1.0.0 'Copilot CLI 1.0.0'\n",
    )?;
    std::fs::set_permissions(&version_only, std::os::unix::fs::PermissionsExt::from_mode(0o755))?;
    for host in Host::ALL {
        for cli in [fakes.join("absent"), "false".into(), version_only.clone()] {
            let output = verify_host(*host, &cli, &[])?;
            assert_eq!((output.status.code(), output.stdout.len()), (Some(2), 0), "{host} {cli:?}");
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn verify_host_refuses_another_agents_cli() -> Result<()> {
    assert_eq!(
        verify_host(Host::Codex, Agent::find(Host::ClaudeCode)?.cli(), &[])?.status.code(),
        Some(2)
    );
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn verify_host_reports_an_agent_that_behaves_differently() -> Result<()> {
    let (agent, lab) = (Agent::find(Host::Codex)?, Lab::new()?);
    let deaf = lab.write(
        "deaf",
        format!("#!/bin/sh\nexec '{}' --disable hooks \"$@\"\n", agent.cli().display()),
    )?;
    let output = verify_host(Host::Codex, &deaf, &["--only", "PreToolUse: block-no-reason"])?;
    let report: serde_json::Value = serde_json::from_slice(&output.stdout)?;
    assert_eq!((output.status.code(), &report["rows"]), (Some(1), &json!(1)));
    assert_eq!(report["disagreements"][0]["observed"], json!(["skipped", "acted", "output"]));
    Ok(())
}
