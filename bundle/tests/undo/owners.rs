//! What the agent's programs have made is the agent's, and the person's work never becomes so.

use crate::support::World;

/// What the person has done, what the agent's programs then do, and a command that follows.
#[track_caller]
fn expect(verdict: &str, cases: &[(&str, &[&str], &str)]) {
    for (setup, scripts, command) in cases {
        let world = World::dirty();
        world.sh(&format!("git commit -qam work; {setup}"));
        world.prompt("Go.");
        for script in *scripts {
            world.program_runs(script);
        }
        let answer = world.shell(command);
        assert_eq!(answer.verdict(), verdict, "{scripts:?} {command}: {}", answer.reason());
    }
}

#[test]
fn the_agent_may_clean_up_after_its_own_programs() {
    let branch = "git checkout -qb side; echo side > src/b.txt; git commit -qam side; git checkout -q main; echo main > src/b.txt; git commit -qam main";
    expect(
        "",
        &[
            ("", &["echo built > app"], "rm app"),
            ("", &["echo >> src/b.txt", "echo >> src/b.txt"], "git checkout -- src"),
            (branch, &["! git merge side"], "git reset --hard"),
            (
                "",
                &["git clone -q . work/clone", "cd work/clone; git commit -q --allow-empty -m x"],
                "rm -rf work",
            ),
            ("", &["echo 1 > a.out", "mv a.out b.out"], "rm b.out"),
            ("", &["cp notes.md copy.md"], "rm copy.md"),
            ("", &["echo >> src/b.txt", "git stash -q", "git stash pop -q"], "git checkout -- src"),
        ],
    );
}

#[test]
fn the_persons_work_stays_theirs_however_it_travels() {
    expect(
        "ask",
        &[
            ("", &["mv notes.md moved.md"], "rm moved.md"),
            ("", &["cp notes.md copy.md", "rm notes.md"], "rm copy.md"),
            ("", &["cp notes.md moved.md; rm notes.md"], "rm moved.md"),
            ("", &["mv notes.md moved.md; echo more >> moved.md"], "rm moved.md"),
            ("", &["tar cf notes.tar notes.md; rm notes.md"], "rm notes.tar"),
            ("", &["cp notes.md ..; rm notes.md", "cp ../notes.md ."], "rm notes.md"),
            ("echo mine > ../far.md; sleep 0.05", &["mv ../far.md ."], "rm far.md"),
            ("echo mine > src/b.txt", &["git stash -q", "git stash pop -q"], "git checkout -- src"),
            (
                "echo mine > src/b.txt",
                &["git diff > ../p; git checkout -q .", "git apply ../p"],
                "git checkout -- src",
            ),
            ("echo mine > src/b.txt", &["git mv src lib"], "git reset --hard"),
            ("", &["git reset -q HEAD~"], "git checkout -- src"),
        ],
    );
}

#[test]
fn outside_the_project_only_what_a_call_named_and_made_is_the_agents() {
    let world = World::dirty();
    let make = "git clone -q . ../trial; echo x > ../trial/out.txt";
    world.call(make, make);
    assert_eq!(world.shell("rm -rf ../trial").reason(), "");
    world.sh("sleep 0.05; echo mine > ../trial/mine.txt");
    crate::assert_has(world.shell("rm -r ../trial").reason(), "mine.txt");
}

#[test]
fn the_agents_copy_is_the_persons_once_the_original_has_gone_in_any_turn() {
    let world = World::dirty();
    world.sh("mkdir docs; echo draft > docs/draft.md");
    world.turn("Back up.", "cp -r docs saved");
    world.turn("Remove.", "rm -r docs");
    world.prompt("Tidy up.");
    assert_eq!(world.shell("rm -r saved").verdict(), "ask");
    crate::assert_has(world.program_runs("rm -r saved").context(), "deleted saved/draft.md");
}
