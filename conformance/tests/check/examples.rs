//! Each check tells its own two examples apart, and the registry is in order.

use std::collections::BTreeSet;
use std::fs;

use hookwright_conformance::finding::{Check, Form};
use hookwright_conformance::live::verify::layouts;
use hookwright_conformance::{Host, Report, Suite, lint, registry};
use tempfile::TempDir;

/// The kinds of fault seen in the field that a hook or its config can have.
const KINDS: &str = "input shape host quote stop slow exit cwd size config launch noise text matcher timeout hang budget allow state block evade";

fn bash(command: &str) -> String {
    serde_json::json!({"tool_name": "Bash", "tool_input": {"command": command}}).to_string()
}

fn run(check: &Check, text: &str) -> Report {
    let folder = TempDir::new().unwrap();
    let file = |name: &str, text: &str| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    let hook = |event, script| Suite {
        hosts: vec![check.example.host],
        generated: Some(0),
        // A busy machine must not make a sound twin slow, or hung.
        budget: (check.kind() != "slow" || text == check.example.passing).then_some(60_000),
        timeout: (check.id == "hang/never-exits" && text == check.example.failing).then_some(1),
        ..Suite::of_command(event, ["sh", file("hook.sh", script).to_str().unwrap()])
    };
    // One payload is enough for all but the checks that compare many.
    let payload = |event| match (event, check.id) {
        (_, "host/other-tools" | "evade/path-spelling" | "block/everything") => None,
        _ if check.kind() == "allow" => None,
        ("PreToolUse", "exit/crash") => Some(bash("ls")),
        ("PreToolUse", _) => Some(bash("rm -rf /")),
        _ => Some("{}".to_owned()),
    };
    let suite = match check.example.form {
        Form::Script { event } => Suite { payload: payload(event), ..hook(event, text) },
        Form::Cased { case } => Suite {
            cases: vec![file("case.json", case)],
            only_cases: true,
            ..hook("PreToolUse", text)
        },
        Form::Matcher { case, script } => Suite {
            cases: vec![file("case.json", case)],
            only_cases: true,
            matcher: Some(text.into()),
            ..hook("PreToolUse", script)
        },
        Form::Baseline { script } => {
            Suite { baseline: Some(file("known.txt", text)), ..hook("PreToolUse", script) }
        }
        _ => unreachable!("the lint's tests load these"),
    };
    suite.run().unwrap()
}

/// Checks whose examples need Linux with namespaces, or a program that not every machine has.
const DEMANDING: [&str; 5] = [
    "input/dev-stdin",
    "launch/missing-tool",
    "launch/undeclared-package",
    "state/parallel-runs",
    "state/shared-between-sessions",
];

fn tell_apart(kinds: &str) {
    tell_chosen_apart(|check| {
        kinds.split(' ').any(|kind| kind == check.kind()) && !DEMANDING.contains(&check.id)
    });
}

fn tell_chosen_apart(is_chosen: impl Fn(&Check) -> bool) {
    let chosen = registry::all().into_iter().filter(|check| is_chosen(check));
    let mut wrong = String::new();
    let mut twins = BTreeSet::new();
    for check in chosen.filter(|check| !lint::CHECKS.contains(check)) {
        let failing = run(check, check.example.failing);
        if failing.findings.iter().map(|finding| finding.check.id).ne([check.id]) {
            wrong += &format!("{} should be the one finding:\n{failing}\n", check.id);
        }
        if !twins.insert((
            check.example.host,
            format!("{:?}", check.example.form),
            check.example.passing,
        )) {
            continue;
        }
        let passing = run(check, check.example.passing);
        if !passing.findings.is_empty() {
            wrong += &format!("The twin of {} should pass:\n{passing}\n", check.id);
        }
    }
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn checks_of_answers_tell_their_examples_apart() {
    tell_apart("shape host exit noise budget allow block evade");
}

#[test]
fn checks_of_inputs_and_surroundings_tell_their_examples_apart() {
    tell_apart("input quote cwd size launch text state");
}

#[test]
#[ignore = "needs Linux with namespaces, jq and perl"]
fn checks_that_need_more_tell_their_examples_apart() {
    tell_chosen_apart(|check| DEMANDING.contains(&check.id));
}

#[test]
fn checks_of_time_tell_their_examples_apart() {
    tell_apart("stop slow timeout hang");
}

#[test]
fn checks_of_cases_tell_their_examples_apart() {
    tell_apart("case matcher baseline");
}

#[test]
fn every_kind_of_fault_has_a_check_and_no_id_is_used_twice() {
    let checks = registry::all();
    let kinds: BTreeSet<_> = checks.iter().map(|check| check.kind()).collect();
    assert_eq!(kinds, KINDS.split(' ').chain(["case", "baseline"]).collect());
    assert_eq!(checks.iter().map(|check| check.id).collect::<BTreeSet<_>>().len(), checks.len());
}

#[test]
#[ignore = "needs Linux with user namespaces"]
fn each_layout_gets_the_finding_that_the_real_agent_bore_out() {
    for host in Host::ALL {
        for layout in layouts(*host).unwrap().concat() {
            let found = layout.predicted_faults().unwrap();
            let ids: Vec<_> = found.iter().map(|finding| finding.check.id).collect();
            let agrees = layout.recorded_fault().map_or(ids.is_empty(), |id| ids.contains(&id));
            assert!(agrees, "{host}, {}: {ids:?}", layout.name);
        }
    }
}
