//! The built `hookwright`, judged by the public suite as any other hook would be.
//!
//! The golden cases always run. The whole suite on every event takes minutes, so it needs `--ignored`.

use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Result, ensure};
use hookwright_conformance::{Host, Suite, harness};

const BINARY: &str = env!("CARGO_BIN_EXE_hookwright");
const PRESETS: [&str; 5] = ["rooms", "engine", "learnings", "recall", "research"];

const _: () = assert!(PRESETS.len() <= Host::ALL.len(), "each preset needs an agent");

fn main() -> Result<ExitCode> {
    let home = tempfile::tempdir()?;
    let bundle = Suite {
        command: [BINARY, "hook", "--host", "{host}", "--event", "{event}"]
            .map(String::from)
            .into(),
        // Speed is for benchmarks: this is a debug build, perhaps on a busy machine.
        budget: Some(60_000),
        timeout: Some(60),
        ..Suite::default()
    };
    let cases = Path::new(env!("CARGO_MANIFEST_DIR")).join("../conformance/cases");
    let mut whole = Vec::new();
    for (index, &host) in Host::ALL.iter().enumerate() {
        // A hook on WorktreeCreate has to make the worktree, so the bundle is never registered there.
        let events = host.events().iter().map(|event| event.name.to_owned());
        let events = events.filter(|name| name != "WorktreeCreate").collect();
        let on_host = Suite { hosts: vec![host], events, ..bundle.clone() };
        whole.push(harness::suite_test(
            format!("default::{host}"),
            Suite { cases: vec![cases.clone()], ..on_host.clone() },
        ));
        // Presets use no agent's own features, so each is tried on one agent, to keep CI short.
        if let Some(preset) = PRESETS.get(index) {
            let file = home.path().join(format!("{preset}.toml"));
            std::fs::write(&file, printed(home.path(), &["init", "--print", "--preset", preset])?)?;
            let mut suite =
                Suite { events: registered_events(home.path(), host)?, ..on_host.clone() };
            suite.access.files.push(format!("{}=~/.config/hookwright/config.toml", file.display()));
            whole.push(harness::suite_test(format!("preset::{preset}::{host}"), suite));
        }
    }
    let mut tests = harness::case_tests(&bundle, &cases)?;
    tests.extend(whole.into_iter().map(|test| test.with_ignored_flag(true)));
    Ok(harness::run(tests))
}

/// A preset changes nothing on an event that the bundle does not register for.
fn registered_events(home: &Path, host: Host) -> Result<Vec<String>> {
    let file =
        String::from_utf8(printed(home, &["manifest", "--host", host.name(), "--scope", "user"])?)?;
    let manifest: serde_json::Value =
        serde_json::from_str(hookwright_schemas::bridge::json_of(&file))?;
    Ok(manifest["hooks"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(event, _)| event.clone())
        .collect())
}

fn printed(home: &Path, args: &[&str]) -> Result<Vec<u8>> {
    let output =
        Command::new(BINARY).args(args).env_clear().env("HOME", home).current_dir(home).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}
