//! What the guard says, and what config can let through.

use crate::{assert_passes, assert_stops, dirty_world, sh};

#[test]
fn the_reason_names_the_loss_and_the_rule() {
    let world = dirty_world();
    assert_stops(&world, "rm -rf src", "delete 2 modified and 1 untracked file under src/");
    assert_stops(&world, "git reset --hard", "discard 3 modified files");
    assert_stops(&world, "echo > .env", "overwrite 1 ignored file (.env)");
    assert_stops(&world, "rm -rf .git", "the git history in .git");
    assert_stops(&world, "git branch -D spike", "1 unmerged commit found only on spike");
    assert_stops(&world, "git stash drop", "(rule git.stash)");
}

#[test]
fn catastrophes_are_denied_and_other_losses_ask() {
    let world = dirty_world();
    for command in ["rm -rf ~", "rm -rf ~/*", "rm -rf /", "rm -rf /usr", "cat a > /dev/sda"] {
        assert_eq!(world.shell(command).verdict(), "deny", "{command}");
    }
    for command in ["rm -rf src", "rm -rf ~/Documents", "git clean -fd", "git stash clear"] {
        assert_eq!(world.shell(command).verdict(), "ask", "{command}");
    }
}

#[test]
fn the_alternative_passes_and_makes_the_command_safe() {
    let commands = [
        "rm -rf src",
        "git reset --hard",
        "git clean -fd",
        "echo > .env",
        "git branch -D spike",
        "git stash drop",
    ];
    for command in commands {
        let world = dirty_world();
        let answer = world.shell(command);
        let alternative = answer.context().split('`').nth(1).unwrap();
        assert_passes(&world, &format!("{alternative} && {command}"));
        sh(&world, alternative);
        assert_passes(&world, command);
    }
}

#[test]
fn a_file_name_stays_text_in_the_alternative() {
    let world = dirty_world();
    world.write("odd/$(touch ran) it's", "work");
    let answer = world.shell("rm -rf odd");
    sh(&world, answer.context().split('`').nth(1).unwrap());
    assert!(!world.project.join("ran").exists());
    assert_passes(&world, "rm -rf odd");
}

#[test]
fn an_allowed_command_passes_but_not_its_neighbours() {
    let world = dirty_world();
    world.user_config(
        r#"commands.allow = ["git clean -fd", "npx prisma migrate reset", "echo > .env"]"#,
    );
    assert_passes(&world, "ls && git clean -fd");
    assert_passes(&world, "ls && npx prisma migrate reset");
    assert_passes(&world, "echo > .env");
    assert_stops(&world, "git clean -fdx", ".env");
    assert_stops(&world, "git clean -fd; rm notes.md", "notes.md");
}

#[test]
fn an_exception_lifts_one_rule() {
    let world = dirty_world();
    world.user_config("[[commands.exception]]\nrule = [\"git.stash\", \"files.overwrite\"]");
    assert_passes(&world, "git stash clear; echo > .env");
    assert_stops(&world, "rm .env", "files.delete");
}

#[test]
fn an_unseen_destination_is_not_taken_for_the_root_folder() {
    assert_passes(&dirty_world(), "mv a b $DEST; scp host:$FILE $DEST");
}

#[test]
fn a_backup_spares_only_what_it_holds() {
    let world = dirty_world();
    assert_stops(
        &world,
        "cp src/index.ts /tmp/ && git checkout src",
        "1 modified file (src/main.py)",
    );
    assert_stops(&world, "git diff src > /tmp/a.patch && git checkout .", "(docs/guide.md)");
    assert_stops(&world, "git diff --stat > /tmp/a.diff; git checkout .", "3 modified files");
    assert_stops(&world, "rsync -a --exclude src . /tmp/a && git checkout src", "2 modified");
    assert_passes(&world, "cp -r docs /tmp/a && git checkout docs");
    assert!(world.output(&["undo"]).contains("git checkout docs"));
}

#[test]
fn a_folder_may_visit_the_temp_folder_but_not_stay() {
    let world = dirty_world();
    assert_passes(&world, "mv .git /tmp/aside && make; mv /tmp/aside .git");
    assert_stops(&world, "mv ~/Documents /tmp/", "move to a temp folder");
}

#[test]
fn a_data_library_overwrites_as_any_program_does() {
    let world = dirty_world();
    world.write("survey.csv", "answer\nyes\n");
    let python = |code: &str| format!("python3 -c \"import pandas as pd, numpy as np; {code}\"");
    for code in [
        "pd.DataFrame().to_csv('survey.csv', index=False)",
        "table = pd.read_csv('other.csv'); table.to_json('survey.csv')",
        "np.savetxt('survey.csv', np.zeros(3))",
    ] {
        assert_stops(&world, &python(code), "survey.csv");
    }
    for code in [
        "table = pd.read_csv('survey.csv'); table.dropna().to_csv('survey.csv')",
        "pd.DataFrame().to_csv('survey.csv', mode='a')",
        "pd.read_csv('survey.csv').to_csv('new.csv')",
        "print(pd.read_csv('survey.csv').to_json(indent=2))",
    ] {
        assert_passes(&world, &python(code));
    }
    assert_passes(&world, "ruby -rjson -e \"puts 'survey.csv'.to_json()\"");
}

#[test]
fn explain_judges_a_command_for_every_agent() {
    let world = dirty_world();
    for host in ["claude-code", "codex", "gemini", "copilot"] {
        let output = world.output(&["explain", "--host", host, "rm notes.md"]);
        assert!(output.contains("rule files.delete"), "{host}: {output}");
    }
}

#[test]
fn explain_names_paths_plainly() {
    let output = dirty_world().output(&["explain", "cp ./docs/../README.md src/."]);
    assert!(
        output.contains(" src/README.md (whole)") && !output.contains("reads:   docs"),
        "{output}"
    );
}
