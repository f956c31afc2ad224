use predicates::str::contains;

use crate::chat::*;
use crate::support::World;

#[test]
fn recordings_of_all_four_agents_import_once() {
    let world = World::without_git();
    let files = ["claude-code", "codex", "codex-subagent", "gemini", "copilot"];
    let files = files.map(crate::chat::transcript);
    for report in ["18 new messages from 4 transcripts", "0 new messages"] {
        let import = world.cli(&["memory", "import"]).args(&files).assert();
        import.success().stdout(contains(report));
    }
}

#[test]
fn with_no_argument_each_transcript_goes_to_the_project_it_was_recorded_in() {
    let world = World::without_git();
    let other = world.home.join("other");
    std::fs::create_dir(&other).unwrap();
    for name in ["project", "other", "gone"] {
        let line = Chat::new(&world, name).line("user", &format!("Said in {name}"));
        let line =
            line.replace(world.project.to_str().unwrap(), world.home.join(name).to_str().unwrap());
        world.write(world.home.join(format!(".claude/projects/{name}/s.jsonl")), line);
    }
    assert!(world.output(&["memory", "import"]).contains("Skipped 1 transcript"));
    assert_eq!(stored(&world), ["Said in project"]);
    world.cli(&["memory", "export"]).current_dir(other).assert().stdout(contains("Said in other"));
    world.output(&["memory", "import", "--here", "../.claude/projects/gone"]);
    assert_eq!(stored(&world), ["Said in project", "Said in gone"]);
}

#[test]
fn a_bad_file_is_named_and_the_others_are_imported() {
    let world = World::without_git();
    world.write("notes.txt", "Not a transcript\n");
    Chat::new(&world, "s").write("Prompt", "Reply");
    let import = world.cli(&["memory", "import", "notes.txt", "missing", "../s.jsonl"]).assert();
    import.code(1).stderr(contains("notes.txt: neither")).stderr(contains("missing: "));
    assert_eq!(stored(&world), ["Prompt", "Reply"]);
}

#[test]
fn broken_json_in_a_transcript_is_named() {
    let world = World::without_git();
    let mut chat = Chat::new(&world, "s");
    chat.write("Prompt", "Reply").append("\n{\"type\":\"user\",}\n");
    chat.write("Later", "Reply");
    let import = || world.cli(&["memory", "import", "../s.jsonl"]).assert();
    import().success().stderr(contains("left out 1 line of broken JSON, first line 4"));
    assert_eq!(stored(&world), ["Prompt", "Reply", "Later", "Reply"]);
    world.write("../s.jsonl", world.read("../s.jsonl").replace('\n', "\r"));
    import().code(1).stderr(contains("LF or CRLF"));
}

#[test]
fn an_export_round_trips_however_it_is_saved() {
    let world = decided();
    world.output(&["memory", "remember", "--importance", "7", "Two\nlines"]);
    world.output(&["memory", "remember", "--global", "Everywhere"]);
    let export = world.output(&["memory", "export"]);
    for saved in [export.clone(), format!("\u{feff}\r\n{}", export.replace('\n', "\r\n\r\n"))] {
        let other = World::without_git();
        other.write("export.jsonl", saved);
        other.output(&["memory", "import", "export.jsonl", "export.jsonl"]);
        assert_eq!(other.output(&["memory", "export"]), export);
        assert_eq!(search(&other, QUESTION), search(&world, QUESTION));
    }
}

#[test]
fn a_newer_or_damaged_export_is_refused_with_its_cause() {
    let world = World::without_git();
    for (export, cause) in [
        ("{\"hookwright_memory\":2}\n", "newer"),
        ("{\"hookwright_memory\":1}\n{}\n", "line 2: missing field `id` at column 2"),
        ("{\"hookwright_memory\":\"1\"}\n", "first line is damaged"),
    ] {
        world.write("export.jsonl", export);
        world.cli(&["memory", "import", "export.jsonl"]).assert().code(1).stderr(contains(cause));
    }
}

#[test]
fn the_transcript_of_a_removed_worktree_goes_to_its_project() {
    let world = World::new();
    let git = |args: &[&str]| assert!(world.command("git").args(args).status().unwrap().success());
    git(&["worktree", "add", "-q", "../feature"]);
    let worktree = world.home.join("feature");
    world.send("SessionStart", serde_json::json!({ "source": "startup", "cwd": worktree }));
    git(&["worktree", "remove", "../feature"]);
    let line = Chat::new(&world, "s").line("user", "Said there");
    let line = line.replace(world.project.to_str().unwrap(), worktree.to_str().unwrap());
    world.write(world.home.join(".claude/projects/feature/s.jsonl"), line);
    world.output(&["memory", "import"]);
    assert_eq!(stored(&world), ["Said there"]);
}
