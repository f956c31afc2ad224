use serde_json::json;

use crate::support::World;
use crate::{assert_has, configured, eventually};

fn with_job(settings: &str, script: &str) -> World {
    configured(&format!("[[job]]\nname = 'work'\n{settings}\nrun = ['sh', '-c', '''{script}''']\n"))
}

/// Waits for a file named `go`, but not for ever.
const PAUSE: &str = "i=0; until [ -e go ] || [ $i = 600 ]; do i=$((i+1)); sleep 0.05; done";

#[test]
fn row_16_work_queued_at_each_stop_runs_once_in_the_next_session() {
    let world = with_job("on = 'stop'\nhold_until = 'start'", "echo ran >> runs");
    world.stop("One.");
    world.stop("Two.");
    world.output(&["worker"]);
    assert_has(&world.output(&["inbox"]), &["In the queue: 1 job."]);
    assert_eq!(world.text("runs"), "");
    world.start_as("next", "startup");
    world.drain();
    assert_eq!(world.read("runs"), "ran\n");
}

#[test]
fn row_35_a_prompt_starts_the_users_command_for_each_changed_note() {
    let world =
        with_job("when = { path = 'room/*.md' }\nhold_until = 'prompt'", "cp {path} {path}.page");
    let awkward = "room/$(touch x) 'b'.md";
    for (note, text) in [("room/a.md", "first"), ("room/a.md", "last"), (awkward, "b")] {
        world.agent_writes(note, text);
    }
    assert_has(&world.output(&["inbox"]), &["In the queue: 2 jobs."]);
    world.prompt("Go on");
    world.drain();
    assert_eq!(
        [world.read("room/a.md.page"), world.read(format!("{awkward}.page"))],
        ["last", "b"]
    );
    assert!(!world.project.join("x").exists());
}

#[test]
fn each_write_puts_the_run_off_and_the_files_are_gathered() {
    let run = "run = ['sh', '-c', 'echo $# >> runs', 'sh', '{paths}']";
    let config =
        |debounce| format!("[[job]]\nname = 'work'\non = 'edit'\ndebounce = '{debounce}'\n{run}\n");
    let world = configured(&config("1m"));
    world.agent_writes("a.txt", "");
    world.agent_writes("b.txt", "");
    assert_eq!(world.text("runs"), "");
    world.project_config(&config("0s"));
    world.agent_writes("a.txt", "again");
    world.drain();
    assert_eq!(world.read("runs"), "2\n");
}

#[test]
fn the_hook_returns_at_once_and_what_is_queued_mid_run_survives() {
    let world = with_job("debounce = '0s'", &format!("echo $PPID >> runs; {PAUSE}"));
    world.stop("One.");
    eventually(|| !world.text("runs").is_empty());
    world.stop("Two.");
    world.write("go", "");
    world.drain();
    let runs = world.read("runs");
    let workers: Vec<&str> = runs.lines().collect();
    assert!(workers.len() == 2 && workers[0] == workers[1], "{runs}");
    // An ended process stays a zombie where nothing reaps orphans.
    let state = || {
        world
            .command("sh")
            .args(["-c", &format!("cat /proc/{}/stat", workers[0])])
            .output()
            .unwrap()
            .stdout
    };
    eventually(|| {
        !String::from_utf8_lossy(&state()).contains(") S ")
            && !String::from_utf8_lossy(&state()).contains(") R ")
    });
}

#[test]
fn work_outlives_a_killed_worker() {
    let world = with_job(
        "debounce = '0s'",
        "if [ -e once ]; then echo finished; else touch once; kill -9 $PPID; fi",
    );
    world.stop("Done.");
    eventually(|| world.project.join("once").exists());
    eventually(|| world.prompt("Go on").context().contains("finished"));
}

#[test]
fn a_clock_that_goes_back_does_not_put_a_job_off() {
    let world = with_job("debounce = '30s'", "touch ran");
    world.stop("Done.");

    let is_entry = |path: &std::path::PathBuf| {
        path.parent().unwrap().ends_with("queue")
            && path.extension().is_some_and(|ending| ending == "json")
    };
    let file = world.state_files().find(is_entry).unwrap();
    let mut entry: serde_json::Value = serde_json::from_str(&world.read(&file)).unwrap();
    entry["data"]["saved"] = json!("2999-01-01T00:00:00Z");
    entry["data"]["status"]["due"] = json!("2999-01-01T00:00:30Z");
    std::fs::rename(world.write("../entry", entry.to_string()), file).unwrap();
    world.drain();
    assert!(world.project.join("ran").exists());
}

#[test]
fn a_failing_job_is_retried_reported_and_kept() {
    let world = with_job(
        "debounce = '0s'\nretry = '10ms'",
        "echo try >> runs; test -e fixed || { echo no route >&2; exit 3; }",
    );
    world.stop("Done.");
    eventually(|| world.items("failure").len() == 1);
    assert_eq!(world.read("runs").lines().count(), 3);
    assert_has(&world.failure(&["doctor"]), &["job \"work\" gave up on 1 run", "no route"]);
    assert_has(world.prompt("Go on").context(), &["gave up", "> no route"]);
    world.write("fixed", "");
    world.output(&["inbox", "accept", &world.items("failure")[0]]);
    world.drain();
    assert_eq!(world.read("runs").lines().count(), 4);
    assert_eq!(world.output(&["inbox"]), "Nothing awaits you.\n");
}

#[test]
fn a_hung_job_is_ended_and_a_dismissed_failure_is_dropped() {
    let world = with_job("debounce = '0s'\nattempts = 1\ntimeout = '100ms'", PAUSE);
    world.stop("Done.");
    eventually(|| world.output(&["inbox"]).contains("did not finish"));
    world.output(&["inbox", "dismiss", &world.items("failure")[0]]);
    assert!(!world.failure(&["doctor"]).contains("gave up"));
}

#[test]
fn a_command_runs_only_while_its_config_is_trusted() {
    let world = with_job("hold_until = 'start'", "touch ran");
    world.user_config("[[job]]\non = 'end'\nrun = ['true']\n");
    world.stop("Done.");
    world.write(".hookwright.toml", world.read(".hookwright.toml").replace("ran", "altered"));
    world.start("startup");
    eventually(|| world.output(&["inbox"]).contains("no trusted config has this job"));
    assert!(!world.project.join("ran").exists() && !world.project.join("altered").exists());
}

#[test]
fn the_queue_holds_no_command_and_no_secret() {
    let world = with_job("on = 'prompt'\nhold_until = 'stop'", "echo marker {prompt}");
    let token = format!("ghp_{}", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8");
    world.prompt(&format!("Read; this {token}"));
    let stored: String =
        world.state_files().filter_map(|path| std::fs::read_to_string(path).ok()).collect();
    assert!(!stored.contains(&token));
    let queue = world.state_files().filter(|file| file.parent().unwrap().ends_with("queue"));
    let entries: String = queue.map(|file| world.read(file)).collect();
    assert!(entries.contains("Read; this") && !entries.contains("echo marker"));
    world.send("Stop", json!({}));
    eventually(|| world.output(&["inbox"]).contains("marker Read; this"));
}

#[test]
fn doctor_reports_a_job_that_an_agent_cannot_trigger() {
    let world = configured(
        "[[job]]\non = 'task'\nrun = ['true']\n[[job]]\nhold_until = 'task'\nrun = ['true']\n",
    );
    world.output(&["install", "--host", "codex"]);
    assert_has(
        &world.failure(&["doctor"]),
        &["job 1 can never fire", "job 2 is held until an event"],
    );
}

#[test]
fn a_job_of_a_removed_worktree_runs_nowhere_else() {
    let world = World::new();
    world.user_config("[[job]]\ndebounce = '1s'\nattempts = 1\nrun = ['touch', 'ran']\n");
    world.git(&["worktree", "add", "-q", "side"]);
    world.send("Stop", json!({ "cwd": world.project.join("side") }));
    std::fs::remove_dir_all(world.project.join("side")).unwrap();
    world.prompt("Go on");
    world.drain();
    assert!(!world.project.join("ran").exists());
}
