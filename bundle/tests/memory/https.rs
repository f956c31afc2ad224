use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use predicates::prelude::*;
use predicates::str::contains;
use serde_json::{Value, json};

use crate::chat::*;
use crate::server::{Request, Server};
use crate::support::World;

const BEARER: &str = "open-sesame";

fn accepting() -> Server {
    Server::start(|_| (200, Vec::new()))
}

fn client_of(server: &Server, settings: &str) -> World {
    let world = member("ada", "");
    let as_notepad_saves = format!("\u{feff}{}", server.authority.replace('\n', "\r\n"));
    world.write(world.home.join("authority.pem"), as_notepad_saves);
    let access = format!(
        "url = \"{}/v1/\"\nca_file = \"~/authority.pem\"\n{}",
        server.url,
        secret_file(&world, BEARER)
    );
    configure(&world, "ada", &format!("{access}\n{settings}"));
    world
}

fn assert_keeps_the_contract(request: &Request, definition: &str) {
    let schema = std::fs::read(fixture("../../../docs/reference/team-memory.schema.json")).unwrap();
    let schema: Value = serde_json::from_slice(&schema).unwrap();
    let part = json!({ "$ref": format!("#/$defs/{definition}"), "$defs": schema["$defs"] });
    jsonschema::validate(&part, &request.body).unwrap();
    assert_eq!(request.authorization, format!("Bearer {BEARER}"));
    assert_eq!(request.body["project"], "example.com/acme/shop");
}

/// One field of every capture, joined.
fn captured(server: &Server, field: &str) -> Vec<Value> {
    let requests = server.accepted("/v1/capture");
    for request in &requests {
        assert_keeps_the_contract(request, "CaptureRequest");
    }
    requests.iter().flat_map(|request| request.body[field].as_array().unwrap().clone()).collect()
}

#[test]
fn row_68_to_70_each_boundary_posts_its_turns_once_and_scrubbed() {
    let server = accepting();
    let world = client_of(&server, "messages = true");
    let mut chat = Chat::new(&world, "s");
    for (count, event) in [(2, "Stop"), (4, "PreCompact"), (6, "SessionEnd")] {
        chat.write(&format!("Before {event}, with {TOKEN}"), "Reply").send(event, json!({}));
        eventually(|| captured(&server, "items").len() == count);
    }
    world.output(&["memory", "sync"]);
    let items = captured(&server, "items");
    assert_eq!((texts(&items), &items[0]["author"]), (stored(&world), &json!("ada")));
    assert!(!json!(items).to_string().contains(TOKEN));
}

#[test]
fn only_this_projects_facts_and_their_deletions_leave_by_default() {
    let server = accepting();
    let world = client_of(&server, "");
    Chat::new(&world, "s").turn(QUESTION, DECISION);
    world.output(&["memory", "remember", "--global", "Personal"]);
    world.output(&["memory", "remember", "Shared"]);
    world.output(&["memory", "sync"]);
    let id = id_of(&world, "Shared");
    world.output(&["memory", "forget", &id]);
    world.output(&["memory", "sync"]);
    assert_eq!(texts(&captured(&server, "items")), ["Shared"]);
    assert_eq!(captured(&server, "deleted"), [id]);
    assert!(server.accepted("/v1/recall").is_empty());
}

#[test]
fn nothing_leaves_a_read_only_machine_an_unlisted_project_or_an_untrusted_one() {
    let server = accepting();
    let read_only = client_of(&server, "read_only = true\nmessages = true");
    let unlisted = client_of(&server, "");
    unlisted
        .write(".git/config", "[core]\n[remote \"origin\"]\nurl = https://example.com/me/diary\n");
    let untrusted = client_of(&server, "");
    let user_config = untrusted.home.join(".config/hookwright/config.toml");
    std::fs::rename(user_config, untrusted.project.join(".hookwright.toml")).unwrap();
    for (world, says) in [
        (read_only, ""),
        (unlisted, "projects = [\"example.com/me/diary\"]"),
        (untrusted, "not trusted"),
    ] {
        world.output(&["memory", "remember", "Private"]);
        world
            .cli(&["memory", "sync"])
            .assert()
            .code(i32::from(!says.is_empty()))
            .stderr(contains(says));
    }
    assert!(captured(&server, "items").is_empty());
}

#[test]
fn row_71_and_72_the_remotes_facts_and_excerpts_are_merged_with_ours() {
    let server = Server::start(|request| {
        let (id, kind, text) = match request.body["query"].as_str() {
            Some(_) => ("a", "assistant", "The queue is drained nightly."),
            None => ("b", "fact", "Deploy on Tuesdays."),
        };
        let item = json!({ "id": id.repeat(32), "kind": kind, "text": text, "at": "2026-01-02T03:04:05Z", "author": "bo" });
        (200, json!({ "items": [item] }).to_string().into())
    });
    let world = client_of(
        &server,
        "messages = true\nread_only = true\nrecall = true\nrecall_deadline = \"3s\"",
    );
    Chat::new(&world, "earlier").write("Decide", DECISION).import();
    assert!(world.start("startup").context().contains("- (shared by bo) Deploy on Tuesdays."));
    let answer = world.prompt(&format!("{QUESTION} {TOKEN}"));
    assert!(
        answer.context().contains("(2026-01-02, assistant, shared by bo) The queue is drained")
    );
    assert!(answer.context().contains(DECISION));
    assert!(!world.prompt(QUESTION).context().contains("drained"));
    for request in server.accepted("/v1/recall") {
        assert_keeps_the_contract(&request, "RecallRequest");
        assert!(!request.body.to_string().contains(TOKEN));
    }
}

#[test]
fn a_remote_that_hangs_leaves_the_prompt_its_local_excerpts() {
    let server = Server::start(|_| {
        loop {
            std::thread::park();
        }
    });
    let world = client_of(&server, "recall = true\nrecall_deadline = \"50ms\"");
    Chat::new(&world, "earlier").write("Decide", DECISION).import();
    let answer = world.prompt(QUESTION);
    assert!(
        answer.context().contains(DECISION)
            && answer.notice().contains("Team memory is not available")
    );
    assert_eq!(world.prompt(QUESTION).notice(), "");
}

#[test]
fn an_outage_loses_nothing_is_told_once_and_shows_in_doctor() {
    let is_up = Arc::new(AtomicBool::new(false));
    let server = Server::start({
        let is_up = is_up.clone();
        move |request| {
            (
                if is_up.load(Ordering::SeqCst) { 200 } else { 503 },
                request.authorization.clone().into(),
            )
        }
    });
    let world = client_of(&server, "messages = true");
    let mut chat = Chat::new(&world, "s");
    chat.write("First", "One").import();
    world
        .cli(&["memory", "sync"])
        .assert()
        .code(1)
        .stderr(contains("503").and(contains(BEARER).not()));
    assert!(chat.turn("Second", "Two").notice().contains("503"));
    assert_eq!(chat.turn("Third", "Three").notice(), "");
    world.cli(&["doctor"]).assert().stdout(contains("backlog: 6 changes").and(contains("503")));

    is_up.store(true, Ordering::SeqCst);
    world.output(&["memory", "sync"]);
    assert_eq!(
        texts(&captured(&server, "items")),
        ["First", "One", "Second", "Two", "Third", "Three"]
    );
    world
        .cli(&["doctor"])
        .assert()
        .stdout(contains("backlog: 0 changes").and(contains("503").not()));
    assert!(holding(&world, BEARER).is_empty());
}

#[test]
fn a_certificate_from_another_authority_is_refused() {
    let server = accepting();
    let world = client_of(&server, "");
    world.write(world.home.join("authority.pem"), accepting().authority);
    world.output(&["memory", "remember", "Shared"]);
    world.cli(&["memory", "sync"]).assert().code(1).stderr(contains("certificate"));
    assert!(captured(&server, "items").is_empty());
}

#[test]
fn unsafe_settings_are_refused_without_repeating_a_password() {
    for (url, cause) in [
        ("postgres://me:hunter2@127.0.0.1:1/db", "no password"),
        ("postgres://me@127.0.0.1:1/db?password=hunter2", "no password"),
        ("https://me:hunter2@127.0.0.1:1", "no password"),
        ("http://memory.invalid/hunter2", "must start with"),
    ] {
        let world = member("ada", &format!("url = \"{url}\""));
        world
            .cli(&["memory", "sync"])
            .assert()
            .code(1)
            .stderr(contains(cause).and(contains("hunter2").not()));
    }
    let world = client_of(&accepting(), "");
    let readable = std::os::unix::fs::PermissionsExt::from_mode(0o644);
    std::fs::set_permissions(world.home.join("secret"), readable).unwrap();
    world.cli(&["memory", "sync"]).assert().code(1).stderr(contains("mode 600"));
}
