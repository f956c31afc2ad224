use serde_json::json;

use crate::support::World;
use crate::{LEARNINGS, ROOMS, assert_has, configured, eventually};

const INDEXED: &str = "[notes]\nfolders = 'notes'\nindex = 'index.md'\n";
const BEGIN: &str = "<!-- hookwright:index -->";
const END: &str = "<!-- /hookwright:index -->";

#[test]
fn row_12_the_state_page_is_regenerated_when_a_turn_ends() {
    let world = configured(ROOMS);
    world.write("room/problem-definition/a.md", "# Clinics lose referrals\n");
    world.write("room/problem-definition/b.md", "---\ntitle: Faxes\n---\n");
    world.stop("Done.");
    assert_has(
        &world.read("room/STATE.md"),
        &[
            "**Stage:** Discovery",
            "- [Clinics lose referrals](problem-definition/a.md)\n- [Faxes](problem-definition/b.md)",
            "problem-definition/MINTO.md is missing",
        ],
    );
    assert_has(
        world.start("startup").context(),
        &["Validation needs 2 more notes in market-analysis"],
    );
}

#[test]
fn row_21_a_written_note_is_filed_and_its_section_listed() {
    let world = configured(ROOMS);
    let answer = world.agent_writes("room/buyers.md", "# Buyers\nEach customer segment.\n");
    assert_has(answer.context(), &["notes groom room/buyers.md", "in room/market-analysis/"]);
    world.write("room/legal-ip/terms.pdf", [0xff, 0xfe]);
    eventually(|| world.text("room/legal-ip/ROOM.md").contains("[terms.pdf](terms.pdf)"));
    world.output(&["notes", "file", "buyers"]);
    assert_has(&world.read("room/market-analysis/ROOM.md"), &["- [Buyers](buyers.md)"]);
    assert_eq!(world.agent_writes("room/STATE.md", "[gone](gone.md)").context(), "");
}

#[test]
fn row_22_front_matter_is_checked_against_the_schema_of_its_path() {
    let world = configured(ROOMS);
    let answer = world.agent_writes("room/legal-ip/a.md", "---\ntags: law\n---\n");
    assert_has(answer.context(), &["room/legal-ip/a.md", "\"title\" is a required", "`tags`"]);
    assert_eq!(answer.verdict(), "");
    let answer = world.agent_writes("room/legal-ip/b.md", "---\ntitle: x\ntitle: [\n---\n");
    assert_has(answer.context(), &["not valid YAML", "line 3"]);
    for sound in ["No front matter.\n", "\u{feff}---\r\ntitle: no\r\n---\r\n"] {
        assert_eq!(world.agent_writes("room/legal-ip/c.md", sound).context(), "");
    }
    assert_eq!(world.agent_writes("docs/a.md", "---\ntags: law\n---\n").context(), "");
    assert_eq!(world.failure(&["notes", "check"]).lines().count(), 3);
}

#[test]
fn row_24_a_note_is_complete_once_each_heading_has_text() {
    let world = configured(ROOMS);
    let write = |text| world.agent_writes("room/legal-ip/MINTO.md", text);
    let answer = write("## Key Points\n### First\nOne.\n## Decisions\n## Other\nTwo.\n");
    assert!(
        answer.context().ends_with("MINTO.md: no text under a heading \"Decisions\"."),
        "{answer:?}"
    );
    let complete = "## Key points\nOne.\n## Decisions\n- Two.\n";
    assert_has(write(complete).context(), &["MINTO.md is complete."]);
    assert_eq!(write(complete).context(), "");
}

#[test]
fn row_39_a_note_changed_outside_the_agent_is_indexed() {
    let world = configured(ROOMS);
    let note = world.write("room/legal-ip/a.md", "# Old\n");
    assert_eq!(world.start("startup").0["hookSpecificOutput"]["watchPaths"], json!([note]));
    world.write(&note, "# Renamed\n");
    world.send("FileChanged", json!({ "file_path": note, "event": "change" }));
    assert_has(&world.read("room/legal-ip/ROOM.md"), &["[Renamed](a.md)"]);
}

#[test]
fn row_41_a_subagents_notes_are_checked_and_indexed() {
    let world = configured(ROOMS);
    world.write("room/legal-ip/a.md", "---\ntitle: 7\n---\n");
    world.send("SubagentStop", json!({ "agent_id": "a1", "agent_type": "Explore" }));
    assert_has(&world.read("room/STATE.md"), &["[7](legal-ip/a.md)"]);
    assert_has(world.prompt("Go on").context(), &["room/legal-ip/a.md: front matter `title`"]);
}

#[test]
fn row_42_a_finished_task_announces_the_stage_and_stale_summaries_once() {
    let world = configured(ROOMS);
    let finish = || world.send("TaskCompleted", json!({ "task_subject": "Interviews" }));
    let summary =
        std::fs::File::create(world.write("room/problem-definition/MINTO.md", "")).unwrap();
    summary.set_modified(std::time::SystemTime::now() - std::time::Duration::from_mins(1)).unwrap();
    world.write("room/problem-definition/a.md", "One.\n");
    assert_eq!(finish().notice(), "");
    world.write("room/problem-definition/b.md", "Two.\n");
    assert_has(finish().notice(), &["Stage: Discovery.", "MINTO.md is 2 notes behind"]);
    assert_eq!(finish().notice(), "");
    assert_has(&world.output(&["notes", "stages"]), &["room: 3 notes", "Stage: Discovery"]);
}

#[test]
fn row_67_uncommitted_notes_are_flattened_when_a_turn_ends() {
    let world = configured(LEARNINGS);
    let nested =
        "---\nname: \"\"\nmetadata:\n  node_type: memory\n  # mine\n  type: gotcha\n---\nBody  \n";
    world.write("mage/notes/committed.md", nested);
    world.commit();
    world.write("mage/notes/new.md", format!("\u{feff}{}", nested.replace('\n', "\r\n")));
    world.start("startup");
    assert!(world.read("mage/notes/new.md").contains("metadata"));
    for _ in 0..2 {
        world.stop("Done.");
        assert_eq!(
            world.read("mage/notes/new.md"),
            "\u{feff}---\r\n# mine\r\ntype: gotcha\r\n---\r\nBody  \r\n"
        );
    }
    assert_eq!(world.read("mage/notes/committed.md"), nested);
    assert_eq!(world.git(&["diff", "--cached", "--name-only"]), "");
}

#[test]
fn nothing_is_flattened_while_git_cannot_say_what_is_committed() {
    let world = configured(LEARNINGS);
    let nested = "---\nmetadata:\n  type: gotcha\n---\n";
    world.write("mage/notes/committed.md", nested);
    world.commit();
    let without_git = world.cli(&["notes", "flatten"]).env("PATH", &world.home).assert();
    without_git.code(1).stderr(predicates::str::contains("git is not installed"));
    assert_eq!(world.read("mage/notes/committed.md"), nested);
}

#[test]
fn an_index_keeps_what_people_wrote_around_and_inside_it() {
    let world = configured(INDEXED);
    world.write("notes/größe (1).md", "---\ntitle: '日本語 [x](y) <b> *z*'\n---\n");
    let page = |inside: &str, below: &str| {
        format!("\u{feff}# Mine\n\n{BEGIN}\n{inside}{END}\n{below}Last").replace('\n', "\r\n")
    };
    world.write("notes/the plan.pdf", "");
    let theirs = "- [A](a.md): read first\n- [Plan](the%20plan.pdf)\n";
    world.write("notes/index.md", page(&format!("- [Gone](gone.md) \n{theirs}"), ""));
    let entry = "\n- [日本語 \\[x\\](y) \\<b\\> \\*z\\*](größe%20%281%29.md)\n\n";
    for printed in ["Wrote notes/index.md\n", ""] {
        assert_eq!(world.output(&["notes", "index"]), printed);
        assert_eq!(world.read("notes/index.md"), page(entry, &format!("\n{theirs}")));
    }
    world.write("notes/b.md", "");
    world.output(&["notes", "index"]);
    assert_eq!(world.read("notes/index.md").matches("日本語").count(), 1);
}

#[test]
fn a_page_that_cannot_be_updated_safely_is_left_and_reported() {
    let world = configured(INDEXED);
    world.write("notes/a.md", "");
    for page in [format!("{BEGIN}\nMy text\n").into_bytes(), b"caf\xe9".to_vec()] {
        let path = world.write("notes/index.md", &page);
        assert_has(&world.failure(&["notes", "index"]), &["notes/index.md"]);
        assert_eq!(std::fs::read(path).unwrap(), page);
    }
    assert_has(world.stop("Done.").notice(), &["notes failed", "index.md"]);
}

#[test]
fn a_large_folder_is_left_to_the_worker() {
    let world = configured(INDEXED);
    for count in [100, 250] {
        (0..count).for_each(|number| drop(world.write(format!("notes/{number}.md"), "")));
        world.stop("Done.");
        eventually(|| world.text("notes/index.md").matches("- [").count() == count);
    }
}

#[test]
fn other_and_sealed_folders_are_not_written() {
    let sealed = "[[scope]]\nname = 'old'\npath = 'room/old'\nsealed = true\n";
    let world = configured(&format!("{ROOMS}\n{sealed}"));
    for note in ["../MindrianRooms/a/x/n.md", "../MindrianRooms/b/x/n.md", "room/old/n.md"] {
        world.write(note, "");
    }
    world.agent_writes("../MindrianRooms/a/x/m.md", "");
    world.stop("Done.");
    eventually(|| world.home.join("MindrianRooms/a/STATE.md").exists());
    assert!(!world.home.join("MindrianRooms/b/STATE.md").exists());
    assert_has(&world.failure(&["notes", "groom", "room/old/n.md", "--to", "new"]), &["sealed"]);
    assert!(
        world.project.join("room/STATE.md").exists()
            && !world.project.join("room/old/ROOM.md").exists()
    );
}

#[test]
fn a_schema_file_is_used_and_a_bad_one_is_reported() {
    let world = configured(&format!("{INDEXED}[[notes.rule]]\nschema = 'note.json'\n"));
    world.write("notes/a.md", "---\nday: 2026-13-01\n---\n");
    assert_has(&world.failure(&["doctor"]), &["there is no note.json"]);
    assert_has(world.stop("Done.").notice(), &["there is no note.json"]);
    assert_has(&world.read("notes/index.md"), &["(a.md)"]);
    world.write("note.json", r#"{"properties": {"day": {"type": "string", "format": "date"}}}"#);
    assert_has(&world.failure(&["notes", "check"]), &["notes/a.md: front matter `day`"]);
}

#[test]
fn without_config_nothing_is_kept_and_a_folder_can_be_named() {
    let world = World::new();
    assert_eq!(world.agent_writes("notes/a.md", "[b](b.md)").context(), "");
    world.stop("Done.");
    let names = ["notes", "queue", "inbox.json"];
    assert!(!world.state_paths().any(|path| names.iter().any(|name| path.ends_with(name))));
    assert_has(&world.failure(&["notes", "check"]), &["--folder"]);
    world.write("old [2019]/a.md", "");
    assert_eq!(world.output(&["notes", "orphans", "--folder", "old [2019]"]), "old [2019]/a.md\n");
    assert_eq!(
        world.failure(&["notes", "check", "--folder", "notes"]),
        "notes/a.md: broken link to b.md\n"
    );
}

#[test]
fn front_matter_that_expands_past_the_limit_is_refused() {
    let world = configured(LEARNINGS);
    let doubled = (1..16).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1));
    world.write("mage/notes/a.md", format!("---\na0: &a0 x\n{}---\n", doubled.collect::<String>()));
    assert_has(&world.failure(&["notes", "check"]), &["mage/notes/a.md", "(100000)"]);
}
