use std::path::Path;

use assert_cmd::assert::OutputAssertExt;
use serde_json::json;

use crate::journal::entries;
use crate::support::{World, eventually};

fn prompt_in(world: &World, folder: &Path) {
    world.send("UserPromptSubmit", json!({ "cwd": folder, "prompt": "hello" }));
}

/// Moves the checkout away, and makes a new repository at its path.
fn replace_checkout(world: &World, kept_as: &str) {
    std::fs::rename(&world.project, world.home.join(kept_as)).unwrap();
    world.write("README.md", "Another.");
    world.git(&["init", "-q"]);
}

#[test]
fn worktrees_and_subfolders_are_one_project() {
    let world = World::new();
    world.git(&["worktree", "add", "-q", "--detach", "../second tree"]);
    prompt_in(&world, &world.home.join("second tree"));
    prompt_in(&world, world.write("a/b/file", "").parent().unwrap());
    assert_eq!(entries(&world, &[]).len(), 2);
}

#[test]
fn a_first_commit_or_a_remote_changes_nothing() {
    let world = World::without_git();
    world.git(&["init", "-q"]);
    world.start("startup");
    world.commit();
    world.git(&["remote", "add", "origin", "https://example.com/app.git"]);
    world.start("startup");
    assert_eq!(entries(&world, &[]).len(), 2);
}

#[test]
fn another_repository_at_the_same_path_is_another_project() {
    let world = World::new();
    world.start("startup");
    replace_checkout(&world, "first");
    assert!(entries(&world, &[]).is_empty());
}

/// What the person does, from the home folder and unseen by the hooks.
fn person(world: &World, script: &str) {
    let identity = "export GIT_AUTHOR_NAME=T GIT_AUTHOR_EMAIL=t@example.com \
        GIT_COMMITTER_NAME=T GIT_COMMITTER_EMAIL=t@example.com";
    let mut shell = world.command("sh");
    shell
        .current_dir(&world.home)
        .args(["-ec", &format!("{identity}; {script}")])
        .assert()
        .success();
}

const PUSHED: &str = "git clone -q --bare project o.git; git -C project remote add origin ~/o.git";
const FROM_TEMPLATE: &str = "mv project template; git clone -q ~/template project";
const COPIED_TEMPLATE: &str = "mv project template; cp -R template project";
const OWN_WORK: &str = "cd project; echo Mine > mine; git add .; git commit -qm Mine; cd ..";
const SCAFFOLD: &str = "rm -rf project/.git; mv project template; \
    echo b > template/b; echo c > template/c; cp -R template project";
const NO_GIT: &str = "rm -rf project/.git";

/// Whether a session in `folder`, after `event`, finds the session that came before it.
fn is_same_project(before: &str, event: &str, folder: &str) -> bool {
    let mut world = World::new();
    person(&world, before);
    world.start("startup");
    person(&world, event);
    world.project = world.home.join(folder);
    world.send("SessionStart", json!({ "source": "startup", "session_id": "second" }));
    entries(&world, &[]).len() == 2
}

#[test]
fn a_project_keeps_its_state_through_ordinary_events() {
    let restore = "tar cf b.tar project; rm -rf project; tar xf b.tar";
    let clone_again = "rm -rf project; git clone -q ~/template project";
    let across_disks = "mkdir disk; cp -R project disk/renamed; rm -rf project";
    for (before, event, folder) in [
        (NO_GIT, "git init -q project", "project"),
        ("rm -rf project; mkdir project", "git init -q project", "project"),
        (NO_GIT, "echo new > project/README.md; git init -q project", "project"),
        (":", NO_GIT, "project"),
        (":", "cd project; rm -rf .git; git init -q; git add .; git commit -qm New", "project"),
        (":", "mv project renamed", "renamed"),
        (":", restore, "project"),
        (NO_GIT, restore, "project"),
        (":", across_disks, "disk/renamed"),
        (NO_GIT, across_disks, "disk/renamed"),
        (PUSHED, "rm -rf project; git clone -q ~/o.git project", "project"),
        (PUSHED, "mv project project.old; git clone -q ~/o.git project", "project"),
        (PUSHED, "rm -rf project; git clone -q ~/o.git elsewhere", "elsewhere"),
        (PUSHED, "git -C project remote set-url origin git@example.com:new/name", "project"),
        (
            &format!("{FROM_TEMPLATE}; {OWN_WORK}; git -C project push -q origin HEAD:mine"),
            &format!(
                "git -C template branch -qD mine; git -C template gc -q --prune=now; {clone_again}"
            ),
            "project",
        ),
        (
            &format!("mv project project.git; git clone -q ~/project.git; {OWN_WORK}"),
            "rm -rf project; git clone -q ~/project.git",
            "project",
        ),
        (&format!("tar cf b.tar project; {OWN_WORK}"), "rm -rf project; tar xf b.tar", "project"),
        (
            &format!("{SCAFFOLD}; tar cf b.tar project; echo Mine > project/mine"),
            "rm -rf project; tar xf b.tar",
            "project",
        ),
        (":", &format!("{PUSHED}; rm -rf project; git clone -q ~/o.git project"), "project"),
        (
            PUSHED,
            "rm -rf project; git clone -q ~/o.git project; git -C project worktree add -q ../w",
            "w",
        ),
    ] {
        assert!(is_same_project(before, event, folder), "{before}, and then {event}");
    }
}

#[test]
fn unrelated_projects_never_share_state() {
    let other =
        "mkdir other; cd other; git init -q; echo b > b; git add .; git commit -qm B; cd ..";
    let client =
        format!("{FROM_TEMPLATE}; git -C project remote set-url origin git@example.com:a/x");
    let worked_on = format!("{FROM_TEMPLATE}; {OWN_WORK}");
    let changed = format!("{COPIED_TEMPLATE}; cd project; git commit -q --allow-empty -m Mine");
    for (before, event, folder) in [
        (":", &*format!("{other}; rm -rf project; mv other project"), "project"),
        (
            ":",
            &format!("{other}; cd project; rm -rf .git README.md; git clone -q ../other ."),
            "project",
        ),
        (NO_GIT, "rm -rf project; mkdir project; echo Another. > project/README.md", "project"),
        (":", "cp -R project copy", "copy"),
        (":", "git clone -q project clone", "clone"),
        (FROM_TEMPLATE, "git clone -q ~/template second", "second"),
        (FROM_TEMPLATE, "rm -rf project; git clone -q ~/template second", "second"),
        (FROM_TEMPLATE, "mv project client-a; git clone -q ~/template project", "project"),
        (&client, "rm -rf project; git clone -q ~/template project", "project"),
        (COPIED_TEMPLATE, "mv project client-a; cp -R template project", "project"),
        (&worked_on, "rm -rf project; git clone -q ~/template project", "project"),
        (&worked_on, "cd project; rm -rf .git ./*; git clone -q ~/template .", "project"),
        (&worked_on, "rm -rf project; git clone -q ~/template b/project", "b/project"),
        (
            &format!("{COPIED_TEMPLATE}; {OWN_WORK}"),
            "rm -rf project; cp -R template project",
            "project",
        ),
        (
            &format!("{SCAFFOLD}; git init -q project; {OWN_WORK}"),
            "rm -rf project; cp -R template project",
            "project",
        ),
        (
            &format!("{COPIED_TEMPLATE}; {OWN_WORK}; touch -r project/mine project/README.md"),
            "rm -rf project; cp -R template project",
            "project",
        ),
        (&changed, "rm -rf project; cp -R template second", "second"),
    ] {
        assert!(!is_same_project(before, event, folder), "{before}, and then {event}");
    }
}

#[test]
fn a_project_that_only_seemed_gone_takes_its_state_back() {
    let mut world = World::new();
    person(&world, FROM_TEMPLATE);
    world.start("startup");
    person(&world, "mkdir away; mv project away/a; git clone -q ~/template project");
    world.start("startup");
    person(&world, "mv project away/b; mv away/a project; git -C project remote set-url origin /a");
    assert_eq!(entries(&world, &[]).len(), 2);
    person(&world, "mv project away/a; mv away/b project");
    world.project = world.home.join("project");
    assert!(entries(&world, &[]).is_empty());
}

#[test]
fn a_running_session_keeps_its_journal_when_its_folder_is_replaced() {
    let world = World::new();
    world.send("SessionStart", json!({ "source": "startup", "session_id": "earlier" }));
    world.start("startup");
    person(&world, "rm -rf project; mkdir project; echo Scaffold > project/index.js");
    world.prompt("hello");
    let sessions: Vec<_> =
        entries(&world, &[]).iter().map(|entry| entry["session"].clone()).collect();
    assert_eq!(sessions, ["session-1", "session-1"]);
}

#[test]
fn a_session_in_a_subfolder_stays_in_its_project_when_git_is_deleted() {
    let world = World::new();
    let folder = world.write("src/file", "").parent().unwrap().to_owned();
    prompt_in(&world, &folder);
    person(&world, NO_GIT);
    prompt_in(&world, &folder);
    assert_eq!(entries(&world, &[]).len(), 2);
}

#[test]
fn a_repository_in_the_home_folder_does_not_join_the_folders_below_it() {
    let world = World::without_git();
    world.git(&["init", "-q", ".."]);
    prompt_in(&world, world.write("../other/file", "").parent().unwrap());
    assert!(entries(&world, &[]).is_empty());
}

#[test]
fn a_session_id_cannot_name_a_path() {
    let world = World::new();
    world.send(
        "UserPromptSubmit",
        json!({ "session_id": "../../../../../../project/x", "prompt": "hello" }),
    );
    assert_eq!(entries(&world, &[]).len(), 1);
    assert_eq!(world.git(&["status", "--porcelain"]), "");
}

#[test]
fn two_projects_can_be_joined_and_separated_by_hand() {
    let mut world = World::new();
    world.project_config("context = [{ on = 'prompt', text = 'House rules.' }]");
    world.start("startup");
    world.output(&["memory", "remember", "Deploy on Tuesdays"]);
    person(&world, "cp -R project copy");
    let first = std::mem::replace(&mut world.project, world.home.join("copy"));
    world.output(&["memory", "remember", "Billing takes a lock"]);
    let listed = world.output(&["projects"]);
    assert!(
        listed.contains("1 session, 1 fact") && listed.contains(&*first.to_string_lossy()),
        "{listed}"
    );
    world.cli(&["projects", "join", "../nowhere"]).assert().failure();

    world.output(&["projects", "join", "../project"]);
    assert_eq!(entries(&world, &[]).len(), 1);
    assert!(world.prompt("hello").context().contains("House rules."));
    for folder in [first, world.project.clone()] {
        world.project = folder;
        let facts = world.output(&["memory", "facts"]);
        assert!(facts.contains("Tuesdays") && facts.contains("Billing"), "{facts}");
    }
    assert_eq!(world.output(&["projects", "--json"]).matches("\"id\"").count(), 1);

    world.output(&["projects", "separate"]);
    assert!(!world.output(&["memory", "facts"]).contains("Tuesdays"));
}

#[test]
fn a_joined_project_brings_its_inbox_its_queue_and_its_labels() {
    let mut world = World::new();
    world.user_config(
        "label = [{ name = 'release', words = ['ship'], lasts = 'project' }]
        context = [{ on = 'prompt', when = { label = 'release' }, text = 'Mind the release.' }]
        [[job]]
        on = 'prompt'
        when = { words = ['ship', 'sail'] }
        run = ['echo', 'Now {prompt}']
        [[job]]
        on = 'prompt'
        when = { words = 'ship' }
        hold_until = 'start'
        run = ['echo', 'Held']",
    );
    let is_in_inbox = |world: &World, text| world.output(&["inbox"]).contains(text);
    world.prompt("ship");
    eventually(|| is_in_inbox(&world, "Now ship"));
    person(&world, "cp -R project copy");
    world.project = world.home.join("copy");

    world.output(&["projects", "join", "../project"]);
    world.send("SessionStart", json!({ "source": "startup", "session_id": "new" }));
    let answer = world.send("UserPromptSubmit", json!({ "prompt": "sail", "session_id": "new" }));
    assert!(answer.context().contains("Mind the release."), "{answer:?}");
    // A held job waits for its own checkout.
    world.project = world.home.join("project");
    world.start("resume");
    eventually(|| ["Now ship", "Now sail", "Held"].iter().all(|text| is_in_inbox(&world, text)));
}
