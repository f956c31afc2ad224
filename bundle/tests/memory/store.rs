use std::os::unix::fs::PermissionsExt;

use predicates::str::contains;

use crate::chat::*;
use crate::support::{BINARY, World};

fn set_aside(world: &World) -> usize {
    world.state_files().filter(|file| file.to_string_lossy().contains("corrupt")).count()
}

/// The fixture has a merged index, a fresh tail, a fact and one forgotten message. Never rewrite it.
#[test]
fn a_store_of_format_1_opens_whole() {
    let world = decided();
    execute(&world, "SELECT count(*) FROM items");
    std::fs::copy(fixture("version-1.db"), database(&world)).unwrap();
    let expected = std::fs::read_to_string(fixture("version-1.jsonl")).unwrap();
    assert_eq!(world.output(&["memory", "export"]), expected);
    assert_eq!(search(&world, "writing notes")[0]["text"], "I wrote notes.txt.");
    assert_eq!(search(&world, "Tuesday")[0]["text"], "Deploy on Tuesdays.");
    let import =
        world.cli(&["memory", "import"]).arg(crate::chat::transcript("claude-code")).assert();
    import.stdout(contains("0 new messages"));
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let world = decided();
    execute(&world, "PRAGMA user_version = 3");
    let before = std::fs::read(database(&world)).unwrap();
    assert!(Chat::new(&world, "s").turn(QUESTION, "Reply").notice().contains("newer Hookwright"));
    for command in [&["remember", "x"][..], &["search", "x"], &["forget", "--project"]] {
        world.cli(&["memory"]).args(command).assert().code(1).stderr(contains("newer Hookwright"));
    }
    assert_eq!((std::fs::read(database(&world)).unwrap(), set_aside(&world)), (before, 0));
}

#[test]
fn a_corrupt_store_is_set_aside_and_the_turn_is_not_lost() {
    for spared in [0, 4096] {
        let world = decided();
        execute(&world, "SELECT count(*) FROM items");
        let mut bytes = std::fs::read(database(&world)).unwrap();
        bytes[spared..].fill(0x5a);
        std::fs::write(database(&world), &bytes).unwrap();
        assert!(Chat::new(&world, "s").turn("Prompt", "Reply").notice().contains("corrupt"));
        assert_eq!(stored(&world), ["Prompt", "Reply"]);
        assert!(world.state_files().any(|file| std::fs::read(file).unwrap() == bytes));
    }
}

#[test]
fn an_emptied_store_is_not_taken_for_a_new_one() {
    for left in ["", "S"] {
        let world = decided();
        let log = std::fs::read(database(&world).with_extension("db-wal")).unwrap();
        std::fs::write(database(&world), left).unwrap();
        assert!(Chat::new(&world, "s").turn("Prompt", "Reply").notice().contains("corrupt"));
        assert_eq!(stored(&world), ["Prompt", "Reply"]);
        assert!(!log.is_empty());
        assert!(world.state_files().any(|file| std::fs::read(file).unwrap() == log));
    }
}

#[test]
fn impossible_numbers_in_the_index_are_damage_and_no_crash() {
    for damage in [
        "INSERT INTO layout VALUES (0, x'00000000ffffffffffffffff')",
        "UPDATE fresh SET place = -place",
        "UPDATE fresh SET place = place | 0xfffffff0",
    ] {
        let world = decided();
        execute(&world, damage);
        assert!(world.prompt(QUESTION).notice().contains("corrupt"), "{damage}");
    }
}

#[test]
fn a_busy_store_still_answers_and_gets_the_turn_later() {
    let world = decided();
    let other = rusqlite::Connection::open(database(&world)).unwrap();
    other.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let mut chat = Chat::new(&world, "s");
    assert!(chat.prompt(QUESTION).context().contains(DECISION));
    assert_eq!(chat.write(QUESTION, "Reply").stop("Reply").notice(), "");
    other.execute_batch("COMMIT").unwrap();
    eventually(|| rows(&world) == 4);
    assert_eq!(set_aside(&world), 0);
}

#[test]
fn only_the_owner_can_read_it() {
    let world = decided();
    world.prompt("Left in the spool");
    for file in world.state_files() {
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{file:?}");
    }
}

#[test]
fn switched_off_it_writes_nothing() {
    let world = World::without_git();
    world.user_config("[memory]\nenabled = false\n");
    Chat::new(&world, "s").turn("Prompt", "Reply");
    assert!(world.state_files().all(|file| !file.to_string_lossy().contains("/memory/")));
}

/// Runs a command that sees our state on a read-only mount, as in an agent's sandbox.
fn in_a_sandbox(world: &World, args: &[&str]) -> assert_cmd::assert::Assert {
    let script = r#"mount --bind "$0" "$0" && mount -o remount,bind,ro "$0" && exec "$@""#;
    let mut command = world.command("unshare");
    command.args(["-rm", "sh", "-c", script]).arg(world.state()).arg(BINARY).args(args);
    assert_cmd::Command::from_std(command).assert()
}

#[test]
#[ignore = "needs user namespaces"]
fn a_store_that_cannot_be_written_is_still_read() {
    type Preparation = fn(&World);
    let preparations: [Preparation; 4] = [
        |_| {},
        // Without the log's index, then without the log too, then of the first format.
        |world| std::fs::remove_file(database(world).with_extension("db-shm")).unwrap(),
        |world| execute(world, "SELECT count(*) FROM items"),
        |world| execute(world, "PRAGMA user_version = 1"),
    ];
    for prepare in preparations {
        let world = decided();
        world.prompt("Left in the spool");
        let id = id_of(&world, DECISION);
        prepare(&world);
        for command in [&["search", "billing"][..], &["show", &id], &["list"], &["export"]] {
            in_a_sandbox(&world, &[&["memory"], command].concat())
                .success()
                .stdout(contains(DECISION))
                .stderr("");
        }
    }
}

#[test]
fn a_large_store_loses_a_forgotten_text_at_once_and_is_compacted_later() {
    let world = decided();
    Chat::new(&world, "private").turn("The xylograph account", "Noted");
    execute(&world, "INSERT INTO cells VALUES ('ballast', zeroblob(17000000))");
    let deletions = || -> String {
        let db = rusqlite::Connection::open(database(&world)).unwrap();
        db.query_row("SELECT value FROM cells WHERE name = 'deletions'", [], |row| row.get(0))
            .unwrap()
    };
    // While this is held, no worker starts.
    let queue = database(&world).parent().unwrap().with_file_name("queue-upkeep");
    let worker = std::fs::File::open(world.write(queue.join("worker.lock"), "")).unwrap();
    worker.lock().unwrap();
    world.output(&["memory", "forget", "--session", "private"]);
    assert!(holding(&world, "xylograph").is_empty());
    assert!(deletions().contains("in_unused_space"));
    drop(worker);
    world.start("startup");
    eventually(|| deletions().contains("nowhere"));
}
