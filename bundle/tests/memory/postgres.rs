//! Each test runs a PostgreSQL server of its own, so that it can stop it.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use assert_cmd::assert::OutputAssertExt;
use predicates::prelude::*;
use predicates::str::contains;

use crate::chat::*;
use crate::server::certificates;
use crate::support::{BINARY, World};

const PASSWORD: &str = "correct-horse";
/// PostgreSQL refuses to run as root.
const NOBODY: u32 = 65534;

struct Database {
    folder: tempfile::TempDir,
    port: u16,
    authority: String,
}

impl Database {
    fn new() -> Self {
        let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let (authority, certificate, key) = certificates();
        let database = Self { folder: tempfile::tempdir().unwrap(), port, authority };
        hand_over(database.folder.path(), 0o700);
        for (name, content) in [
            ("password", PASSWORD.into()),
            ("crt", certificate.pem()),
            ("key", key.serialize_pem()),
        ] {
            std::fs::write(database.folder.path().join(name), content).unwrap();
            hand_over(&database.folder.path().join(name), 0o600);
        }
        database.run(
            "initdb",
            &[
                "-U",
                "team",
                "-A",
                "scram-sha-256",
                "--pwfile",
                "password",
                "-E",
                "UTF8",
                "--no-sync",
            ],
        );
        database.start();
        database
    }

    fn command(&self, program: &str) -> Command {
        let debian = std::fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
        let installed = debian.map(|version| version.path().join("bin").join(program)).max();
        let mut command = Command::new(installed.unwrap_or_else(|| PathBuf::from(program)));
        command
            .current_dir(&self.folder)
            .env("PGDATA", self.folder.path().join("data"))
            .env("LC_ALL", "C");
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn run(&self, program: &str, args: &[&str]) {
        self.command(program).args(args).assert().success();
    }

    fn start(&self) {
        let tls = "-c ssl=on -c ssl_cert_file=../crt -c ssl_key_file=../key";
        let options = format!("-h 127.0.0.1 -p {} -k '' -c fsync=off {tls}", self.port);
        self.run("pg_ctl", &["start", "-l", "log", "-o", &options]);
    }

    fn crash(&self) {
        self.run("pg_ctl", &["stop", "-m", "immediate"]);
    }

    fn url(&self) -> String {
        format!("postgres://team@127.0.0.1:{}/postgres", self.port)
    }

    fn admin(&self) -> postgres::Client {
        self.url()
            .parse::<postgres::Config>()
            .unwrap()
            .password(PASSWORD)
            .connect(postgres::NoTls)
            .unwrap()
    }

    fn member(&self, author: &str, settings: &str) -> World {
        let world = member(author, "");
        world.write(world.home.join("authority.pem"), &self.authority);
        let access =
            format!("url = \"{}?sslmode=verify-full\"\nca_file = \"~/authority.pem\"", self.url());
        configure(
            &world,
            author,
            &format!("{access}\n{}\n{settings}", secret_file(&world, PASSWORD)),
        );
        world
    }

    /// Makes the writing of any item that says "stall" wait, for as long as the client lives.
    fn stall(&self) -> postgres::Client {
        let mut admin = self.admin();
        let sql = "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS \
            'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END'; \
            CREATE TRIGGER stall AFTER INSERT ON hookwright_memory FOR EACH ROW \
            WHEN (NEW.item ->> 'text' = 'stall') EXECUTE FUNCTION stall(); SELECT pg_advisory_lock(1)";
        admin.batch_execute(sql).unwrap();
        admin
    }

    fn count(&self, rows: &str) -> i64 {
        self.admin().query_one(&format!("SELECT count(*) FROM {rows}"), &[]).unwrap().get(0)
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        let _ = self.command("pg_ctl").args(["stop", "-m", "immediate"]).output();
    }
}

fn hand_over(path: &Path, mode: u32) {
    std::fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
    if rustix::process::geteuid().is_root() {
        std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
    }
}

fn sync(world: &World) {
    world.output(&["memory", "sync"]);
}

fn start_sync(world: &World) -> std::process::Child {
    world
        .command(BINARY)
        .args(["memory", "sync"])
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

const WAITING: &str = "pg_locks WHERE NOT granted";

#[test]
#[ignore = "needs PostgreSQL"]
fn two_homes_share_a_decision_a_fact_and_a_deletion() {
    let database = Database::new();
    let (ada, bo) =
        (database.member("ada", "messages = true"), database.member("bo", "messages = true"));
    Chat::new(&ada, "hers").turn("Decide it'); DROP TABLE hookwright_memory; --\0", DECISION);
    ada.output(&["memory", "remember", "Deploy on Tuesdays."]);
    sync(&ada);
    bo.start("startup");
    eventually(|| rows(&bo) == 3);
    assert!(bo.prompt(QUESTION).context().contains(&format!("shared by ada) {DECISION}")));
    assert!(bo.start("resume").context().contains("(shared by ada) Deploy on Tuesdays."));

    bo.output(&["memory", "forget", &id_of(&bo, DECISION)]);
    sync(&bo);
    sync(&ada);
    assert!(holding(&ada, "advisory locks").is_empty());
    assert_eq!(database.count("hookwright_memory WHERE item::text LIKE '%advisory%'"), 0);

    bo.output(&["memory", "forget", "--project"]);
    sync(&bo);
    assert_eq!(
        database.count("hookwright_memory WHERE item IS NOT NULL"),
        2,
        "Bo cleared only his machine"
    );
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_server_stopped_mid_sync_loses_and_repeats_nothing() {
    let database = Database::new();
    let (ada, bo) =
        (database.member("ada", "messages = true"), database.member("bo", "messages = true"));
    sync(&bo);
    let _stalling = database.stall();
    let mut chat = Chat::new(&ada, "hers");
    (0..150).for_each(|turn| _ = chat.write(&format!("Prompt {turn}"), "Reply"));
    chat.write("stall", DECISION).import();
    let mut syncing = start_sync(&ada);
    eventually(|| database.count(WAITING) == 1);
    assert_eq!(database.count("hookwright_memory"), 200);
    database.crash();
    assert!(!syncing.wait().unwrap().success());
    assert!(ada.prompt("ok").notice().contains("Team memory is not available"));

    database.start();
    sync(&ada);
    sync(&bo);
    assert_eq!((stored(&bo).len(), stored(&bo)), (302, stored(&ada)));
    assert!(bo.prompt(QUESTION).context().contains(DECISION));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_slow_writers_rows_are_not_skipped() {
    let database = Database::new();
    let [slow, quick, reader] =
        ["slow", "quick", "reader"].map(|name| database.member(name, "messages = true"));
    sync(&reader);
    let stalling = database.stall();
    Chat::new(&slow, "a").write("stall", "Slow").import();
    Chat::new(&quick, "b").write("go", "Quick").import();
    let mut first = start_sync(&slow);
    eventually(|| database.count(WAITING) == 1);
    let mut second = start_sync(&quick);
    eventually(|| database.count(WAITING) == 2 || second.try_wait().unwrap().is_some());
    sync(&reader);
    drop(stalling);
    assert!(first.wait().unwrap().success() && second.wait().unwrap().success());
    sync(&reader);
    assert_eq!(stored(&reader), ["stall", "Slow", "go", "Quick"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn each_machine_sends_and_gets_only_what_it_chose() {
    let database = Database::new();
    let job = database.member("job", "messages = true\nread_only = true");
    sync(&job);
    let (ada, bo) = (database.member("ada", "messages = true"), database.member("bo", ""));
    let elsewhere = database.member("cy", "messages = true");
    elsewhere
        .write(".git/config", "[core]\n[remote \"origin\"]\nurl = https://example.com/acme/blog\n");
    for (world, name) in [(&ada, "ada"), (&job, "job"), (&bo, "bo"), (&elsewhere, "cy")] {
        Chat::new(world, name).write(&format!("{name} said"), "").import();
        world.output(&["memory", "remember", &format!("{name} fact")]);
        sync(world);
    }
    let after_sync = |world| {
        sync(world);
        let mut stored = stored(world);
        stored.sort();
        stored.join(", ")
    };
    assert_eq!(after_sync(&ada), "ada fact, ada said, bo fact");
    assert_eq!(after_sync(&bo), "ada fact, bo fact, bo said");
    assert_eq!(after_sync(&job), "ada fact, ada said, bo fact, job fact, job said");
    assert_eq!(after_sync(&elsewhere), "cy fact, cy said");

    database.admin().batch_execute("DROP TABLE hookwright_memory, hookwright_format").unwrap();
    sync(&ada);
    assert_eq!(database.count("hookwright_memory"), 2, "an emptied server is filled again");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_documented_grants_are_enough() {
    let database = Database::new();
    sync(&database.member("first", ""));
    let page = std::fs::read_to_string(fixture("../../../docs/team-memory.md")).unwrap();
    let grants = page.split("```sql").nth(1).unwrap().split("```").next().unwrap();
    let roles = ["developer", "ci_reader"];
    let created = roles.map(|role| format!("CREATE USER {role} PASSWORD '{PASSWORD}';")).concat();
    database.admin().batch_execute(&(created + grants)).unwrap();
    let [writer, reader] = roles.map(|role| {
        let (world, url) = (member(role, ""), database.url().replace("team@", &format!("{role}@")));
        let access = format!("url = \"{url}\"\n{}", secret_file(&world, PASSWORD));
        configure(&world, role, &format!("{access}\nread_only = {}", role == "ci_reader"));
        world
    });
    writer.output(&["memory", "remember", "Shared"]);
    sync(&writer);
    sync(&reader);
    assert_eq!(stored(&reader), ["Shared"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_wrong_password_certificate_or_format_is_refused() {
    let database = Database::new();
    let plain = member("ada", &format!("url = \"{}\"", database.url()));
    let with = |password| {
        plain.cli(&["memory", "sync"]).env("HOOKWRIGHT_MEMORY_SECRET", password).assert()
    };
    with("hunter2")
        .code(1)
        .stderr(contains("password authentication failed").and(contains("hunter2").not()));
    with(PASSWORD).success();
    assert!(holding(&plain, "hunter2").is_empty() && holding(&plain, PASSWORD).is_empty());

    let misled = database.member("bo", "");
    misled.write(misled.home.join("authority.pem"), certificates().0);
    misled.cli(&["memory", "sync"]).assert().code(1).stderr(contains("certificate"));

    database.admin().batch_execute("UPDATE hookwright_format SET version = 2").unwrap();
    with(PASSWORD).code(1).stderr(contains("newer Hookwright"));
}

fn remember(world: &World, fact: &str) {
    world.output(&["memory", "remember", fact]);
    sync(world);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn every_machine_recovers_after_a_restore_from_a_backup() {
    let database = Database::new();
    let [ada, bob, cy] = ["ada", "bob", "cy"].map(|author| database.member(author, ""));
    remember(&ada, "Forgotten since");
    let backup = "CREATE TABLE backup AS SELECT * FROM hookwright_memory";
    database.admin().batch_execute(backup).unwrap();
    remember(&bob, "Lost first");
    remember(&ada, "Lost second");
    ada.output(&["memory", "forget", &id_of(&ada, "Forgotten since")]);
    for member in [&ada, &bob] {
        sync(member);
    }
    let restore = "TRUNCATE hookwright_memory; INSERT INTO hookwright_memory SELECT * FROM backup; \
        SELECT setval(pg_get_serial_sequence('hookwright_memory', 'seq'), max(seq)) FROM backup";
    database.admin().batch_execute(restore).unwrap();
    // A newcomer takes a number that the others are already past.
    remember(&cy, "After the restore");
    for member in [&ada, &bob, &ada, &cy] {
        sync(member);
    }
    for member in [&ada, &bob, &cy] {
        let mut facts = stored(member);
        facts.sort();
        assert_eq!(facts, ["After the restore", "Lost first", "Lost second"]);
    }
    assert!(ada.output(&["memory", "sync"]).contains("Sent 0"));
}

#[test]
#[ignore = "needs PostgreSQL and PgBouncer"]
fn members_sync_side_by_side_through_a_transaction_pooler() {
    let database = Database::new();
    let port = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let settings = format!(
        "[databases]\npostgres = host=127.0.0.1 port={} user=team password={PASSWORD}\n[pgbouncer]\n\
         listen_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n\
         pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n",
        database.port
    );
    std::fs::write(database.folder.path().join("pool.ini"), settings).unwrap();
    hand_over(&database.folder.path().join("pool.ini"), 0o600);
    let path = format!("{}:/usr/sbin", std::env::var("PATH").unwrap());
    let mut pooler = database.command("/usr/bin/env");
    let mut pooler =
        pooler.env("PATH", path).args(["pgbouncer", "-q", "pool.ini"]).spawn().unwrap();
    crate::support::eventually(|| std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
    let url = format!("url = 'postgres://team@127.0.0.1:{port}/postgres?pgbouncer=true'");
    let finished = std::thread::scope(|scope| {
        let members = ["ada", "bob", "cy"].map(|author| {
            let world = member(author, &url);
            scope.spawn(move || {
                for number in 0..4 {
                    remember(&world, &format!("Fact {number} of {author}"));
                }
            })
        });
        members.map(|member| member.join().is_ok())
    });
    pooler.kill().unwrap();
    pooler.wait().unwrap();
    assert_eq!((finished, database.count("hookwright_memory")), ([true; 3], 12));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn the_url_may_name_the_authority_and_ask_for_channel_binding() {
    let database = Database::new();
    let world = database.member("ada", "");
    let url = format!("{}?sslrootcert=../authority.pem&channel_binding=require", database.url());
    configure(&world, "ada", &format!("url = '{url}'\n{}", secret_file(&world, PASSWORD)));
    remember(&world, "Deploy on Tuesdays");
    assert_eq!(database.count("hookwright_memory"), 1);
}
