use std::path::Path;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::journal::entries;
use crate::support::World;

const JOURNAL_OFF: &str = "[journal]\nenabled = false\n";

fn records(world: &World) -> bool {
    let before = entries(world, &[]).len();
    world.shell("ls");
    entries(world, &[]).len() > before
}

#[test]
fn a_bad_entry_is_dropped_alone_and_reported_once_with_its_line() {
    let world = World::new();
    world.user_config(
        "[journal]\nkep = '1d'\nenabled = false\nkeep = 'soon'\n\n[carry_ovr]\npin = []\n",
    );
    let notice = world.shell("ls").notice().to_owned();
    for expected in [
        "config.toml:2: unknown key `kep` (did you mean `keep`?)",
        "config.toml:4: `soon` is no length of time",
        "config.toml:6: unknown key `carry_ovr` (did you mean `carry_over`?)",
    ] {
        assert!(notice.contains(expected), "{expected} in {notice}");
    }
    assert_eq!(world.shell("ls").notice(), "");
    assert!(world.send("SessionStart", json!({ "session_id": "next" })).notice().contains("`kep`"));
    assert!(!records(&world));
}

#[test]
fn a_bad_rule_is_dropped_whole_and_its_neighbours_stay() {
    let world = World::new();
    let rule =
        |text: &str, extra: &str| format!("[[context]]\non = 'prompt'\ntext = '{text}'\n{extra}\n");
    world.user_config(
        &[rule("first", ""), rule("second", "when = { lable = 'x' }"), rule("third", "")].concat(),
    );
    let answer = world.prompt("hello");
    assert!(answer.notice().contains("config.toml:8: unknown key `lable`"), "{answer:?}");
    let delivered = ["first", "second", "third"].map(|text| answer.context().contains(text));
    assert_eq!(delivered, [true, false, true]);
}

#[test]
fn a_file_that_does_not_parse_costs_only_its_layer() {
    let world = World::new();
    world.user_config(JOURNAL_OFF);
    world.write(".hookwright.toml", "\n[commands\n");
    let answer = world.shell("rm -rf /");
    assert_eq!(answer.verdict(), "deny");
    assert!(answer.notice().contains(".hookwright.toml:2:"), "{answer:?}");
    assert!(!records(&world));
}

#[test]
fn a_bom_crlf_and_blank_lines_change_nothing() {
    let world = World::new();
    world.project_config("\u{feff}\r\n\r\n[journal]\r\n\r\nenabled = false # не писать\r\n");
    assert!(!records(&world));
    world.user_config("[[context]]\r\non = 'prompt'\r\ntext = '''\r\nTwo\r\nlines'''\r\n");
    assert!(world.prompt("hello").context().ends_with(" Two\nlines"));
}

#[test]
fn lone_carriage_returns_end_lines() {
    let world = World::new();
    world.project_config("# A note.\r[[context]]\ron = 'prompt'\rtext = '''\rTwo\rlines'''\r");
    assert!(world.prompt("hello").context().ends_with(" Two\nlines"));
    world.user_config("\r\r[jornal]\r");
    assert!(world.prompt("hello").notice().contains("config.toml:3: unknown key `jornal`"));
}

#[test]
fn a_keyword_is_read_in_any_letter_case() {
    let world = World::new();
    world.project_config(
        r#"
        journal.keep = "14D"
        inbox.autonomy = "Approver"
        commands.rule = [{ id = "deploy", command = "deploy", verdict = "DENY", reason = "No." }]
        data.tool = [{ name = "mcp__x__*", check = "INPUT", personal = ["Home_Path"] }]
        context = [
          { on = "PROMPT", once = "Session", to = "USER", text = "Once." },
          { on = ["Before Tool"], when = { tool = "SHELL" }, text = "A command." },
          { when = { source = "Resume" }, text = "Again." },
        ]
        "#,
    );
    assert_eq!(world.prompt("hello").notice(), "[hookwright] Once.");
    assert_eq!(world.prompt("hello").notice(), "");
    assert!(world.shell("ls").context().ends_with("A command."));
    assert!(world.start("resume").context().contains("Again."));
    assert_eq!(world.shell("deploy").verdict(), "deny");
}

#[test]
fn a_value_of_the_wrong_kind_is_named_with_its_line() {
    for (config, cause) in [
        ("[gate]\nwarn = true", ":1: invalid type: table, expected a list; give each header [[two"),
        ("[[journal]]", ":1: invalid type: array, expected a table"),
        ("[[action]]\nrun = 'make test'", ":2: invalid type: string, expected a list"),
        ("\ncontext_budget = -1", ":2: invalid value: integer `-1`"),
        ("journal.keep = '3M'", ":1: `3M` is no length of time"),
    ] {
        let world = World::without_git();
        world.user_config(config);
        let answer = world.start("startup");
        assert!(answer.notice().contains(cause), "{answer:?}");
    }
}

#[test]
fn one_switch_turns_off_a_handlers_rules_in_every_layer() {
    let world = World::new();
    world.project_config("context = [{ text = 'Hi.' }]\ngate = [{ require.exists = 'never' }]");
    for (switches, has_context, verdict) in [
        ("", true, "block"),
        ("[gates]\nenabled = false", true, ""),
        ("[context]\nenabled = false", false, "block"),
    ] {
        world.user_config(switches);
        let start = world.start("startup");
        assert_eq!((start.context().contains("Hi."), start.notice()), (has_context, ""));
        assert_eq!(world.stop("Done.").verdict(), verdict, "{switches}");
    }
}

#[test]
fn a_file_that_is_not_utf8_is_named() {
    let world = World::new();
    world.write(".hookwright.toml", b"\xff\xfe[\0");
    assert!(
        world
            .start("startup")
            .notice()
            .contains(".hookwright.toml: stream did not contain valid UTF-8")
    );
}

#[test]
fn project_config_waits_for_trust() {
    let world = World::new();
    world.write(".hookwright.toml", JOURNAL_OFF);
    assert!(
        world.start("startup").notice().contains("not trusted, so these wait: journal.enabled")
    );
    assert!(records(&world));
    world.output(&["trust"]);
    assert!(!records(&world));
    world.output(&["trust", "--revoke"]);
    assert!(records(&world));
}

#[test]
fn every_trusted_version_stays_trusted_and_no_other_is() {
    let world = World::new();
    let version = |text: &str| format!("[[context]]\non = 'prompt'\ntext = '{text}'\n");
    world.project_config(&version("First."));
    world.project_config(&version("Second."));
    for (text, is_trusted) in [("First.", true), ("Third.", false), ("Second.", true)] {
        world.write(".hookwright.toml", version(text));
        assert_eq!(!world.prompt("hello").context().is_empty(), is_trusted, "{text}");
    }
    world.output(&["trust", "--revoke"]);
    world.write(".hookwright.toml", version("First."));
    assert_eq!(world.prompt("hello").context(), "");
}

fn remembers(world: &World) -> bool {
    world.prompt("The merger closes in March.");
    world.stop("Noted.");
    world.output(&["memory", "export"]).contains("merger")
}

const FILES: [&str; 2] = ["../.config/hookwright/config.toml", ".hookwright.toml"];

#[test]
fn no_slip_turns_recording_back_on() {
    let off = format!("[memory]\nenabled = false\n{JOURNAL_OFF}");
    let slips = [
        format!("{off}# a comment\n").into_bytes(),
        format!("{off}[commands]\nallow = [\"x]\n").into_bytes(),
        format!("<<<<<<< HEAD\n{off}=======\n>>>>>>> main\n").into_bytes(),
        off.replace("false", "\"no\"").into_bytes(),
        off.replace("enabled", "activated").into_bytes(),
        off.replace("[memory]", "[recall]").into_bytes(),
        b"\xff\xfe[\0".to_vec(),
    ];
    for file in FILES {
        let world = World::new();
        world.write(file, &off);
        world.cli(&["trust"]).output().unwrap();
        world.start("startup");
        for slip in &slips {
            world.write(file, slip);
            let shown = String::from_utf8_lossy(slip);
            assert!(!remembers(&world) && !records(&world), "{file}: {shown}");
        }
    }
}

#[test]
fn a_switch_that_never_worked_still_keeps_memory_off() {
    for (file, slip) in FILES.into_iter().cycle().zip([
        "[memory]\nenabled = flase\n",
        "[memory]\nenabled = false\n",
        "[memroy]\nenable = false\n",
        "memory = { enabled = False }\n",
    ]) {
        let world = World::new();
        world.write(file, slip);
        assert!(!remembers(&world), "{file}: {slip}");
    }
    let world = World::new();
    world.user_config("[memory]\nenabled = true\nexcerpts = 'many'\n");
    assert!(remembers(&world));
}

#[test]
fn a_file_that_does_not_parse_keeps_its_guards() {
    let world = World::new();
    let config = "commands.rule = [{ id = 'deploy', command = 'deploy', verdict = 'deny', reason = 'No.' }]\n";
    world.user_config(config);
    world.start("startup");
    world.user_config(&format!("{config}[writes"));
    let answer = world.shell("deploy");
    assert_eq!(answer.verdict(), "deny");
    assert!(answer.notice().contains("its last version that worked applies"), "{answer:?}");
}

/// Whether a session of a year ago survives the sweep of a session that starts in `folder`.
fn survives_a_sweep(world: &World, folder: &Path) -> bool {
    let then = SystemTime::now() - Duration::from_hours(24 * 365);
    for path in world.state_paths() {
        std::fs::File::open(path).unwrap().set_modified(then).unwrap();
    }
    std::fs::remove_file(world.state().join("swept.json")).unwrap();
    world.send("SessionStart", json!({ "session_id": "later", "cwd": folder }));
    !entries(world, &["--session", "session-1"]).is_empty()
}

#[test]
fn no_slip_lets_the_sweep_delete_a_journal() {
    let keep = "[journal]\nkeep = '3650d'\n";
    for file in FILES {
        for slip in
            [&format!("{keep}# a comment\n"), &format!("{keep}["), "[journal]\nkeep = 'ages'"]
        {
            let world = World::new();
            world.write(file, keep);
            world.cli(&["trust"]).output().unwrap();
            world.start("startup");
            world.write(file, slip);
            assert!(survives_a_sweep(&world, &world.project), "{file}: {slip}");
        }
    }
}

#[test]
fn a_sweep_from_elsewhere_goes_by_the_projects_config_of_today() {
    let world = World::new();
    world.git(&["worktree", "add", "-q", "--detach", "../tree"]);
    world.start("startup");
    world.project_config("journal.keep = '3650d'");
    assert!(survives_a_sweep(&world, &world.home.join("tree")));
    world.project_config("journal.keep = '30d'");
    assert!(!survives_a_sweep(&world, &world.home.join("tree")));
}

#[test]
fn an_untrusted_project_can_tighten_a_guard_but_not_loosen_one() {
    let world = World::new();
    let config = "commands.enabled = false\nwrites.protect = { 'gen/**' = 'Run make.' }\n";
    world.write(".hookwright.toml", config);
    assert_eq!(world.shell("rm -rf /").verdict(), "deny");
    let write = json!({ "file_path": world.project.join("gen/a"), "content": "" });
    assert!(world.before("Write", write).reason().contains("Run make."));
}

#[test]
fn the_project_overrides_the_user_and_lists_add_up() {
    let world = World::new();
    world.user_config(&format!("{JOURNAL_OFF}[carry_over]\npin = ['a']"));
    world.project_config("journal.enabled = true\ncarry_over.pin = ['b']");
    world.write("a", "from the user");
    world.write("b", "from the project");
    assert!(records(&world));
    let answer = world.start("compact");
    assert!(
        answer.context().contains("from the user") && answer.context().contains("from the project")
    );
}

#[test]
fn settings_in_the_wrong_place_are_reported() {
    let world = World::new();
    world.user_config("policy.trust = ['/**']");
    let misplaced = world.write("app/.hookwright.toml", JOURNAL_OFF);
    let answer = world.send("SessionStart", json!({ "cwd": misplaced.parent() }));
    assert!(answer.notice().contains("only /etc/hookwright/policy.toml can set policy.trust"));
    assert!(answer.notice().contains("app/.hookwright.toml: ignored"));
}
