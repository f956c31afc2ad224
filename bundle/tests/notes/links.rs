use serde_json::Value;

use crate::support::World;
use crate::{LEARNINGS, ROOMS, assert_has, configured, eventually};

const PLAIN: &str = "[notes]\nfolders = 'notes'\n";

/// Three notes on one subject, and two on others.
fn with_notes(config: &str) -> World {
    let world = configured(config);
    for (name, text) in [
        (
            "market-analysis/fax",
            "Clinics send referrals by fax, and lost referrals delay patients.",
        ),
        ("legal-ip/consent", "Patients must consent before clinics share referrals."),
        ("solution-design/portal", "A portal tracks referrals between clinics for patients."),
        ("team-execution/hiring", "Hire two engineers in spring."),
        ("financial-model/runway", "Cash lasts eighteen months."),
    ] {
        world.write(format!("room/{name}.md"), text);
    }
    world
}

/// Each edge as "from kind to", with labels for ids.
fn edges(world: &World, args: &[&str]) -> Vec<String> {
    let graph: Value =
        serde_json::from_str(&world.output(&[&["notes", "graph", "--json"], args].concat()))
            .unwrap();
    let label =
        |id: &Value| graph["nodes"][id.as_str().unwrap()]["label"].as_str().unwrap().to_owned();
    let edge = |it: &Value| {
        format!("{} {} {}", label(&it["from"]), it["kind"].as_str().unwrap(), label(&it["to"]))
    };
    graph["edges"].as_array().unwrap().iter().map(edge).collect()
}

#[test]
fn row_06_notes_that_converge_are_shown_when_a_session_starts() {
    let world = with_notes(ROOMS);
    let context = world.start("startup").context().to_owned();
    assert_has(&context, &["3 notes converge on referrals", "room/legal-ip/consent.md"]);
    assert!(
        !context.contains("hiring.md") && !world.start("resume").context().contains("converge")
    );
    assert_eq!(world.output(&["notes", "clusters"]).lines().count(), 4);
}

#[test]
fn row_08_a_starting_session_has_the_worker_propose_edges() {
    let world = with_notes(ROOMS);
    (0..70).for_each(|number| drop(world.write(format!("room/x/{number}.md"), "")));
    world
        .write("room/legal-ip/consent.md", "Patients must consent before clinics share referrals.");
    world.start("startup");
    eventually(|| world.items("suggestion").len() == 1);
    assert_eq!(
        edges(&world, &["--similar"]).iter().filter(|edge| edge.contains(" similar ")).count(),
        3
    );
    assert!(edges(&world, &[]).is_empty());
}

#[test]
fn row_25_a_new_note_leaves_one_finding_a_day() {
    let world = with_notes(ROOMS);
    world
        .agent_writes("room/financial-model/burn.md", "At this burn the cash lasts twelve months.");
    eventually(|| world.items("suggestion").len() == 1);
    assert_has(
        &world.output(&["inbox"]),
        &["burn.md is related to room/financial-model/runway.md"],
    );
    world.agent_writes("room/team-execution/jobs.md", "We hire engineers this spring.");
    world.stop("Done.");
    world.drain();
    assert_eq!(world.items("suggestion").len(), 1);
    world.output(&["inbox", "accept", &world.items("suggestion")[0]]);
    assert!(
        world
            .read("room/financial-model/burn.md")
            .ends_with("months.\n\nRelated: [runway](runway.md)\n")
    );
}

#[test]
fn row_26_plans_and_requirements_are_joined_under_stable_ids() {
    let world = configured(ROOMS);
    world.agent_writes(".planning/01-01-PLAN.md", "---\nrequirements: [REQ-1]\n---\n# Schema\n");
    let plan = "---\ndepends_on: ['01-01']\n---\n# API\nMeets REQ-1. See [it](gone.md).\n";
    assert_has(
        world.agent_writes(".planning/01-02-PLAN.md", plan).context(),
        &["does not exist: gone.md"],
    );
    assert_eq!(
        edges(&world, &[]),
        ["Schema requirements REQ-1", "API depends_on Schema", "API mentions REQ-1"]
    );
    let before = world.output(&["notes", "graph"]);
    world.agent_writes(".planning/00-PLAN.md", "# First\n");
    assert_has(&world.output(&["notes", "graph"]), &before.lines().collect::<Vec<_>>());
    world.stop("Done.");
    assert!(!world.project.join(".planning/STATE.md").exists());
}

#[test]
fn row_27_main_points_and_decisions_become_nodes() {
    let world = configured(ROOMS);
    let summary = "# Law\n## Key points\n- Consent is *needed*\n## Decisions\n1. Store in the EU\n";
    world.agent_writes("room/legal-ip/MINTO.md", summary);
    let mut found = edges(&world, &[]);
    found.sort();
    assert_eq!(found, ["Law claims Consent is needed", "Law decides Store in the EU"]);
}

#[test]
fn row_56_the_weekly_report_names_broken_orphaned_and_stale_notes() {
    let world = configured(LEARNINGS);
    world.write("mage/notes/a.md", "---\nlast_reviewed: 2020-01-01\n---\n[[b]] and [[gone]]\n");
    world.write("mage/notes/b.md", "");
    world.write("mage/notes/alone.md", "");
    let report = [
        "1 broken link: notes/a.md -> gone",
        "1 orphan: notes/alone.md",
        "1 stale note: notes/a.md",
    ];
    assert_has(world.start("startup").context(), &report);
    world.output(&["inbox", "dismiss", &world.items("report")[0]]);
    assert_eq!(world.start_as("next", "startup").context(), "");
}

#[test]
fn links_are_found_however_they_are_written() {
    let world = configured(PLAIN);
    world.write("notes/deep/Caf\u{e9} Plan.md", "---\naliases: [menu]\n---\n");
    world.write("notes/deep/pic.png", "");
    let sound = "[a](deep/Caf%C3%A9%20Plan.md#x) [b](<deep/Café Plan>) [[cafe\u{301} plan|c]] [[Menu#y]] ![[pic.png]] \
        [d](/README.md) [e](deep) [f](https://example.com/x) [g](#top) <a@example.com> `[[code]]`\n\n    [h](code.md)\n";
    world.write("notes/a.md", sound);
    world.write("notes/b.md", "---\ncontradicts: '[[a]]'\n---\n![x](lost.png)\n");
    world.write("notes/c.md", "[me](c.md)");
    assert_eq!(edges(&world, &[]), ["a links Café Plan", "b contradicts a"]);
    assert_eq!(edges(&world, &["b"]), ["b contradicts a"]);
    assert_eq!(world.failure(&["notes", "broken"]), "notes/b.md: broken link to lost.png\n");
    assert_eq!(world.output(&["notes", "orphans"]), "notes/c.md\n");
}

#[test]
fn a_title_stays_text_in_mermaid() {
    let world = configured(PLAIN);
    world.write("notes/a.md", "---\ntitle: \"終 \\\"] --> x\\n%%{init} <b>`#1;\"\n---\n");
    let chart = world.output(&["notes", "graph"]);
    assert!(
        chart.ends_with(
            "[\"終 #34;#93; --#62; x #37;#37;#123;init#125; #60;b#62;#96;#35;1#59;\"]\n"
        ),
        "{chart}"
    );
}

#[test]
fn related_notes_are_found_without_spaces_between_words() {
    let world = configured(PLAIN);
    for (name, text) in
        [("a", "数据库连接超时需要重试"), ("b", "重试数据库连接"), ("c", "今天的午餐菜单")]
    {
        world.write(format!("notes/{name}.md"), text);
    }
    let related = world.output(&["notes", "related", "a"]);
    assert!(related.contains("notes/b.md") && related.lines().count() == 1, "{related}");
}

#[test]
fn a_model_finds_a_related_note_that_shares_no_word() {
    let world = configured(PLAIN);
    for (name, text) in [("a", "car"), ("b", "vehicle"), ("c", "fruit"), ("e", "river")] {
        world.write(format!("notes/{name}.md"), text);
    }
    assert_eq!(world.output(&["notes", "related", "a"]), "");
    let model = world.home.join("model");
    crate::tiny_model::write(&model, &[&["car", "vehicle"], &["fruit"], &["river"]]);
    world.output(&["memory", "model", "add", model.to_str().unwrap()]);
    assert_eq!(world.output(&["notes", "related", "a"]), "0.25  notes/b.md  b\n");
}

#[test]
fn a_folder_that_only_has_a_graph_is_checked_but_not_indexed() {
    let world = configured("[links]\nfolders = 'plans'\n");
    world.write("plans/a.markdown", "# First\n[[b]] [[gone]]");
    world.write("plans/b.markdown", "# Second\n");
    assert_eq!(world.failure(&["notes", "check"]), "plans/a.markdown: broken link to gone\n");
    assert_has(&world.failure(&["notes", "index"]), &["set `folders` under [notes]"]);
}

#[test]
fn a_date_that_cannot_be_read_is_named() {
    let world = configured(LEARNINGS);
    world.write("mage/notes/a.md", "---\nupdated: 08/05/2020\n---\n");
    world.write("mage/notes/b.md", "---\nupdated: 2020-05-08T10:00:00Z\nlast_reviewed:\n---\n");
    let fault = "notes/a.md: `updated: 08/05/2020` is not a date such as 2026-05-08";
    let warning = format!("hookwright: mage/{fault}, and is passed over\n");
    world.cli(&["notes", "stale"]).assert().stdout("mage/notes/b.md\n").stderr(warning);
    assert_has(world.start("startup").context(), &[fault]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_note_whose_name_is_not_utf8_is_named() {
    use std::os::unix::ffi::OsStrExt;
    let world = configured(LEARNINGS);
    world.write(std::ffi::OsStr::from_bytes(b"mage/notes/caf\xe9.md"), "");
    assert_has(&world.failure(&["notes", "check"]), &["caf\u{fffd}.md", "not UTF-8"]);
}
