//! Whatever destroys the work, `undo turn` brings it back, and only a loss is spoken of.

use serde_json::json;

use crate::support::World;
use crate::{assert_has, quoted_command};

/// What the person has done, what a program then does, and a name that the warning must hold.
/// Without a name, nothing may be said.
#[track_caller]
fn check(cases: &[(&str, &str, &str)]) {
    for (setup, script, told) in cases {
        let world = World::dirty();
        world.sh(setup);
        let before = world.disk();
        let answer = world.turn("Go.", script);
        let after = world.disk();
        assert_ne!(before, after, "{script} changed nothing");
        for said in [answer.context(), answer.notice()] {
            assert!(
                said.contains(told) && said.is_empty() == told.is_empty(),
                "{script}: {said:?}"
            );
        }
        world.output(&["undo", "turn"]);
        assert_eq!(world.disk(), before, "{script}");
        world.output(&["undo", "redo"]);
        assert_eq!(world.disk(), after, "{script}");
    }
}

#[test]
fn uncommitted_work_of_every_kind_comes_back() {
    check(&[
        ("", "rm notes.md .env src/*", "notes.md"),
        (
            "echo b > same.md; echo x > src/b.txt",
            "rm same.md; git checkout -q src/b.txt",
            "same.md",
        ),
        ("", ": > notes.md", "emptied notes.md"),
        ("", "git checkout -q .", "discarded the changes to src/a.txt"),
        (
            "echo staged > src/b.txt; git add src",
            "git reset -q --hard; git gc -q --prune=now",
            "src/b.txt",
        ),
        (
            "git update-index --assume-unchanged src/b.txt; echo x > src/b.txt",
            "rm src/b.txt",
            "src/b.txt",
        ),
        ("echo one > 1.mov; echo two > 2.mov", "for f in *.mov; do mv $f .mov; done", "1.mov"),
        ("echo other > other.md", "mv other.md notes.md", "moved another file over notes.md"),
        (
            "ln -s notes.md link; mkdir -p e/m; chmod 750 e; chmod 600 .env",
            "rm -r link e .env",
            ".env",
        ),
        ("", "rm -r src; echo file > src", "src/a.txt"),
        ("mkdir ../elsewhere", "rm -r src; ln -s ../elsewhere src", "src/a.txt"),
        ("printf 'x' > 'new\nline'; echo x > ./-rf; echo x > ':(glob)'", "rm new* ./-rf :*", "-rf"),
        ("head -c 300000 /dev/urandom > model.bin", "rm model.bin", "model.bin"),
    ]);
}

#[test]
fn a_name_does_not_hide_work() {
    check(&[
        (
            "mkdir src/venv; echo a > src/venv/x.py; git add src/venv; git commit -qm v; echo b > src/venv/x.py",
            "rm -r src/venv",
            "x.py",
        ),
        ("mkdir build; echo by hand > build/deploy.sh", "rm -r build", "deploy.sh"),
        (
            "mkdir dist; echo key > dist/release.jks; echo js > dist/app.js",
            "rm -r dist",
            "release.jks",
        ),
        ("mkdir dist; head -c 1100000 /dev/urandom > dist/render.mp4", "rm -r dist", ""),
        (
            "echo runs >> .gitignore; mkdir runs; echo 1 > runs/results.json",
            "rm -r runs",
            "results.json",
        ),
        ("echo tmp >> .gitignore; mkdir tmp; echo plan > tmp/plan.md", "rm -r tmp", "plan.md"),
        ("mkdir Caches; echo new > Caches/New.swift", "rm -r Caches", "New.swift"),
        ("mkdir dist; echo 1 > dist/results.csv", "rm -r dist", "results.csv"),
        ("echo mesh > ship.obj", "rm ship.obj", "ship.obj"),
    ]);
}

#[test]
fn a_large_build_folder_does_not_hide_a_key_or_results() {
    let fill = |ending| {
        format!("mkdir -p dist/x; for n in $(seq 1001); do echo $n > dist/x/$n.{ending}; done")
    };
    for (ending, work) in [("class", "dist/release.jks"), ("png", "dist/x/results.csv")] {
        for is_there_at_first_sight in [true, false] {
            let world = World::dirty();
            if !is_there_at_first_sight {
                world.turn("Start.", "mkdir dist");
            }
            world.sh(&fill(ending));
            world.turn("Look.", "true");
            world.write(work, "mine");
            assert_has(world.turn("Clean.", "rm -r dist").context(), work);
            world.output(&["undo", "turn"]);
            assert_eq!(world.read(work), "mine");
            assert!(!world.has("dist/x/1.class"));
        }
    }
}

#[test]
fn ordinary_work_says_nothing() {
    check(&[
        ("", "echo more >> notes.md; echo other > src/a.txt; echo new > new.txt", ""),
        ("", "rm src/b.txt", ""),
        ("", "mv notes.md src/; mv src lib", ""),
        ("", "git stash -qu", ""),
        ("", "git checkout -qb side; git add -A; git commit -qm side; git checkout -q main", ""),
        ("mkdir dist; echo js > dist/app.js; echo x > run.log", "rm -r dist run.log", ""),
        ("", "chmod -R go-rx src", ""),
        ("", "chmod 400 notes.md; chmod 500 src", ""),
        (
            "echo bin >> .gitignore; mkdir bin; echo x > bin/App.dll; echo x > bin/App.deps.json",
            "rm -r bin",
            "",
        ),
        (
            "echo site >> .gitignore; mkdir site; echo 1 > site/a1.js",
            "rm site/*; echo 2 > site/b2.js",
            "",
        ),
        ("mkdir -p dist/media; echo x > dist/media/logo.png", "rm -r dist", ""),
    ]);
}

#[test]
fn files_that_git_filters_come_back_as_they_were() {
    let crlf = "echo '*.bat eol=crlf' > .gitattributes; printf 'a\\r\\nb\\r\\n' > run.bat; git add .gitattributes run.bat; git commit -qm crlf";
    let many =
        "for n in $(seq 320); do echo $n > src/$n; done; git add src/[0-9]*; git commit -qm many";
    check(&[(crlf, "rm run.bat", ""), (&format!("{crlf}; {many}"), "rm run.bat src/[0-9]*", "")]);
}

#[test]
fn history_comes_back_with_the_files_when_git_itself_is_deleted() {
    for script in [
        "rm -rf .git src notes.md",
        "find . -type f -delete",
        "cd ..; rm -rf project; mkdir project",
    ] {
        let world = World::dirty();
        let state = || (world.disk(), world.git(&["log", "--all"]), world.git(&["status", "-s"]));
        let before = state();
        let answer = world.turn("Start over.", script);
        assert_has(answer.context(), "deleted .git, ");
        world.output(&quoted_command(answer.context()));
        assert_eq!(state(), before, "{script}");
        world.git(&["fsck"]);
    }
}

#[test]
fn the_persons_git_hooks_come_back() {
    for script in ["rm -r .git/hooks", ": > .git/hooks/pre-push", "rm -rf .git"] {
        let world = World::dirty();
        world.sh("echo 'echo mine' > .git/hooks/pre-push; chmod +x .git/hooks/pre-push");
        assert_has(world.turn("Go.", script).context(), ".git/hooks/pre-push");
        assert_has(&world.output(&["undo", "turn"]), "Restored");
        world.sh("[ $(.git/hooks/pre-push) = mine ]");
    }
}

#[test]
fn a_repository_that_was_replaced_is_kept_beside_the_new_one() {
    let world = World::dirty();
    let (before, log) = (world.disk(), world.git(&["log"]));
    world.turn("Start over.", "rm -rf .git src; git init -q; git add -A; git commit -qm new");
    let said = world.output(&["undo", "turn"]);
    assert_eq!(world.disk(), before);
    let kept = said.split_once("which is kept in ").unwrap().1.lines().next().unwrap();
    assert_eq!(world.git(&["--git-dir", kept.trim_end_matches('.'), "log"]), log);
}

#[test]
fn a_committed_file_survives_a_rewrite_that_prunes_it() {
    let rewrite = "git checkout -q --orphan new; git rm -qf src/b.txt; git commit -qm new; git branch -qD main; git reflog expire --expire=now --all; git gc -q --prune=now";
    check(&[("", rewrite, "")]);
}

#[test]
fn nested_repositories_and_submodules_come_back() {
    let world = World::dirty();
    world.sh("git clone -q . ../library; git -c protocol.file.allow=always submodule -q add ../library lib; git commit -qm lib");
    world.sh("git clone -q . nested; cd nested; echo x > x; git add x; git commit -qm unpushed; echo y > y; echo mine > ../lib/README.md");
    let state = || {
        (
            world.disk(),
            world.git(&["-C", "nested", "log"]),
            world.git(&["-C", "lib", "status", "-s"]),
        )
    };
    let before = state();
    let told = world.turn("Tidy up.", "rm -rf nested lib .git/modules");
    for name in ["nested/.git", "nested/y", "lib/README.md"] {
        assert_has(told.context(), name);
    }
    world.output(&["undo", "turn"]);
    assert_eq!(state(), before);
}

#[test]
fn it_needs_no_git() {
    let world = World::without_git();
    world.sh("mkdir -p src .hg/store; echo a > src/a; echo history > .hg/store/data");
    let before = world.disk();
    assert_has(world.turn("Go.", "rm -r src .hg").context(), "deleted .hg, src/a");
    world.output(&["undo", "turn"]);
    assert_eq!(world.disk(), before);
    world.turn("Use git.", "git init -q; rm src/a");
    world.cli(&["undo", "turn"]).current_dir(world.project.join("src")).assert().success();
    assert_eq!(world.disk(), before);
}

#[test]
fn the_command_in_the_warning_restores_only_what_was_lost() {
    let world = World::dirty();
    let answer = world.turn("Go.", "rm notes.md; echo wanted > new.txt");
    world.output(&quoted_command(answer.context()));
    assert_eq!([world.read("notes.md"), world.read("new.txt")], ["notes\n", "wanted\n"]);
}

#[test]
fn after_an_approved_loss_only_the_model_is_told() {
    let world = World::dirty();
    let (before, after) = world.call("rm notes.md", "rm notes.md");
    assert_eq!((before.verdict(), after.notice()), ("ask", ""));
    world.output(&quoted_command(after.context()));
    assert_eq!(world.read("notes.md"), "notes\n");
    let (_, after) = world.call("rm notes.md; make", "rm notes.md .env");
    assert_has(after.notice(), ".env");
}

#[test]
fn file_tools_and_mcp_calls_are_covered() {
    let world = World::dirty();
    let before = world.disk();
    world.prompt("Go.");
    assert_eq!(world.agent_writes(".env", "B=2\n").context(), "");
    world.agent_writes("deep/new/file.md", "new");
    world.before("mcp__files__remove", json!({}));
    world.sh("rm notes.md");
    assert_has(world.after("mcp__files__remove", json!({}), json!([])).context(), "notes.md");
    world.output(&["undo", "turn"]);
    assert_eq!(world.disk(), before);
}

#[test]
fn what_a_background_program_destroys_is_told_at_the_next_event() {
    let world = World::dirty();
    world.prompt("Go.");
    world.program_runs("true");
    world.sh("rm notes.md");
    assert_has(world.stop("Done.").notice(), "deleted notes.md");
    world.output(&["undo", "turn"]);
    assert_eq!(world.read("notes.md"), "notes\n");
}

#[test]
fn the_agents_own_mess_goes_unremarked_but_not_what_it_handed_over() {
    let world = World::dirty();
    world.prompt("Write the feature.");
    world.agent_writes("feature.rs", "an hour's work");
    world.agent_writes("probe.py", "scratch");
    world.program_runs("echo built > app");
    assert_eq!(world.program_runs("rm probe.py").context(), "");
    world.stop("Done.");
    assert_has(world.turn("Test it.", "rm app feature.rs").context(), "deleted feature.rs.");
}
