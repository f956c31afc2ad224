//! Context, labels, and the shared `on`, `when` and `once`.

use super::*;

const MANUAL: &str = r#"
[commands]
allow = ["docker compose down -v"]

[writes]
roots = ["~/notes"]
protect = { "docs/generated/**" = "Run `make docs` instead." }

[[label]]
name = "research"
words = ["investigate", "how does", "trace"]

[[context]]
on = "prompt"
when = { label = "research" }
once = "session"
text = "Put durable findings in knowledge-base/ and link them from its index."

[[action]]
on = "edit"
when = { path = "**/*.{ts,tsx}" }
run = ["prettier", "--write", "{path}"]

[[gate]]
when = { created = "knowledge-base/*.md" }
require = { changed = "knowledge-base/index.md" }
"#;

#[test]
fn the_four_kinds_of_rule_work_together() {
    let world = World::configured(MANUAL);
    world.script("node_modules/.bin/prettier", "echo tidy > \"$2\"");
    assert_lacks(world.prompt("Add a button").context(), "durable");
    assert_has(world.prompt("How does login work?").context(), "durable");
    assert_lacks(world.prompt("Trace it").context(), "Put durable");
    assert_has(world.agent_writes("a.ts", "messy").context(), "a.ts changed on disk");
    world.agent_writes("knowledge-base/login.md", "Login");
    assert_has(world.stop("Done.").reason(), "knowledge-base/index.md");
    world.agent_writes("knowledge-base/index.md", "Updated");
    assert_eq!(world.stop("Done.").verdict(), "");
}

#[test]
fn row_04_context_is_fitted_by_priority_and_shrinks_to_its_short_form() {
    let world = World::preset("rooms");
    world.write("room/USER.md", "Long notes. ".repeat(2000));
    let answer = world.start("startup");
    let (persona, room) = (
        answer.context().find("thinking partner"),
        answer.context().find("state is in room/STATE.md"),
    );
    assert!(persona.is_some() && persona < room, "{}", answer.context());
    assert_lacks(answer.context(), "Long notes.");
}

#[test]
fn a_long_file_is_cut_and_what_has_no_room_is_reported() {
    let world = World::configured(
        "context_budget = 500\n[[context]]\ntext = \"Lesser rule.\"\n[[context]]\nfile = \"big.md\"\npriority = 1",
    );
    world.write("big.md", "é".repeat(5000));
    let answer = world.start("startup");
    assert!(answer.context().len() <= 500 && answer.context().ends_with('…'));
    assert_has(answer.notice(), "context 1: left out");
}

#[test]
fn command_output_and_git_state_are_given_and_a_failure_spares_the_rest() {
    let world = World::configured(
        "[[context]]\nrun = [\"false\"]\n[[context]]\ntext = \"Open:\"\nrun = [\"echo\", \"two\"]\n[[context]]\ngit = true",
    );
    let answer = world.start("startup");
    for part in ["Open:\ntwo", "## main", "?? .hookwright.toml", " Work"] {
        assert_has(answer.context(), part);
    }
    assert_has(answer.notice(), "`false` failed");
}

#[test]
fn a_link_in_the_project_cannot_bring_in_a_file_from_outside() {
    let world = World::configured("[[context]]\nfile = [\"NOTES.md\", \"docs/*.md\"]");
    let private = world.write(world.home.join("diary.txt"), "private words");
    world.write("docs/fine.md", "fine");
    for link in ["NOTES.md", "docs/more.md"] {
        std::os::unix::fs::symlink(&private, world.project.join(link)).unwrap();
        let answer = world.start("startup");
        assert_lacks(answer.context(), "private words");
        std::fs::remove_file(world.project.join(link)).unwrap();
    }
    assert_has(world.start("startup").context(), "fine");
}

#[test]
fn once_counts_turns_chapters_sessions_and_time() {
    let rule = |once| {
        format!("[[context]]\non = \"after-tool\"\nonce = \"{once}\"\ntext = \"<{once}>\"\n")
    };
    let spans = ["turn", "chapter", "session", "4h"];
    let world = World::configured(&spans.map(rule).concat());
    let shown = |session: &str| {
        let answer =
            world.send("PostToolUse", json!({ "tool_name": "Other", "session_id": session }));
        spans.map(|once| answer.context().contains(&format!("<{once}>")))
    };
    assert_eq!(shown("session-1"), [true; 4]);
    world.prompt("<task-notification>done");
    assert_eq!(shown("session-1"), [false; 4]);
    world.prompt("Next.");
    assert_eq!(shown("session-1"), [true, false, false, false]);
    world.start("compact");
    assert_eq!(shown("session-1"), [false, true, false, false]);
    assert_eq!(shown("session-2"), [true, true, true, false]);
}

#[test]
fn a_chapter_ends_in_an_agent_that_announces_no_new_one() {
    let world =
        World::configured("context = [{ on = 'prompt', once = 'chapter', text = '<new>' }]");
    let is_shown = || {
        let answer = world.send_as("copilot", "UserPromptSubmit", json!({ "prompt": "Go." }));
        answer.context().contains("<new>")
    };
    assert_eq!([is_shown(), is_shown()], [true, false]);
    world.send_as("copilot", "PreCompact", json!({ "trigger": "auto" }));
    assert_eq!([is_shown(), is_shown()], [true, false]);
}

#[test]
fn every_rule_that_fails_at_one_event_is_named() {
    let world = World::configured("context = [{ run = ['false'] }, { run = ['no-such-program'] }]");
    let answer = world.start("startup");
    assert_has(answer.notice(), "context 1: `false` failed");
    assert_has(answer.notice(), "context 2: `no-such-program` failed");
}

#[test]
fn a_command_is_found_in_chains_and_wrappers_but_not_in_text() {
    let world =
        World::configured("[[context]]\nwhen = { command = \"pnpm dev\" }\ntext = \"Serving.\"");
    for command in
        ["pnpm dev --port 1", "cd web && X=1 timeout 5 pnpm dev", "sh -c '/opt/pnpm dev'"]
    {
        assert_has(world.shell(command).context(), "Serving.");
    }
    for command in ["echo pnpm dev", "pnpm develop", "pnpm"] {
        assert_eq!(world.shell(command).context(), "", "{command}");
    }
}

#[test]
fn a_pinned_label_holds_against_guesses() {
    let world = World::configured(
        r#"
        label = [
          { name = "plan", group = "mode", words = "/plan", pin = true },
          { name = "build", group = "mode", words = ["build", "write"], at_least = 2 },
        ]
        context = [{ on = "prompt", text = "<{labels}>" }]
        "#,
    );
    assert_has(world.prompt("build it").context(), "<>");
    assert_has(world.prompt("build and write it").context(), "<build>");
    assert_has(world.prompt("/plan to build and write").context(), "<plan>");
    assert_has(world.prompt("build and write more").context(), "<plan>");
}

#[test]
fn a_bad_rule_is_dropped_with_its_line_and_the_others_work() {
    for (rule, cause) in [
        ("[[gate]]\nwarn = true", ":3: a gate needs `require`"),
        ("[[context]]\ntext = \"{pth}\"", ":4: {pth} is no placeholder"),
        (
            "[[context]]\ntext = \"x\"\non = \"promt\"",
            ":5: unknown value `promt` (did you mean `prompt`?)",
        ),
        (
            "[[action]]\non = \"stop\"\nrun = [\"python3\", \"-c\", \"print('{reply}')\"]",
            ":5: a placeholder in a script",
        ),
        ("[[action]]\non = \"prompt\"\nrun = [\"{prompt}\"]", ":5: a program's name cannot"),
    ] {
        let world = World::without_git();
        world.user_config(&format!("[[context]]\ntext = \"Fine.\"\n{rule}"));
        let answer = world.start("startup");
        assert_has(answer.context(), "Fine.");
        assert_has(answer.notice(), cause);
    }
}
