//! The `engine` preset.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::process::{Child, Stdio};

use super::*;

/// The preset, aimed at a port that belongs to this test.
fn engine_on(port: u16) -> World {
    let world = World::preset("engine");
    world.edit_config("3000", &port.to_string());
    world.edit_config("once = \"turn\"", "once = \"turn\"\ntimeout = \"20s\"");
    world
}

/// A copy of this test program that listens on a free port until its stdin closes.
struct Server(Child, u16);

impl Server {
    fn start(folder: &Path) -> Self {
        let mut command = std::process::Command::new(std::env::current_exe().unwrap());
        command.args(["engine::row_46", "--nocapture"]).env("SERVE", "1");
        let mut child = command
            .current_dir(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut lines =
            BufReader::new(child.stdout.as_mut().unwrap()).lines().map_while(Result::ok);
        let port = lines.find_map(|line| line.rsplit_once("port ")?.1.parse().ok()).unwrap();
        Self(child, port)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.wait().unwrap();
    }
}

#[expect(clippy::print_stdout, reason = "the parent reads the port")]
fn serve() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    println!("port {}", listener.local_addr().unwrap().port());
    std::io::stdin().lines().count();
}

#[test]
fn row_43_overdue_reviews_and_a_fresh_handoff_are_named() {
    let world = World::preset("engine");
    assert_eq!(world.start("startup").0, Value::Null);
    let today = jiff::Timestamp::now();
    let sync = json!({ "sync": { "anthropic": "2020-01-01", "stack": today, "services": today } });
    world.write(".claude/engine.json", sync.to_string());
    let bridge = world.write(world.home.join(".claude/bridge.md"), "Take over.");
    let answer = world.start("startup");
    for part in [
        "`sync.anthropic` in .claude/engine.json is stale",
        "no `sync.practice`",
        "bridge.md holds a fresh handoff",
    ] {
        assert_has(answer.context(), part);
    }
    assert_lacks(answer.context(), "sync.stack");
    world.age(bridge, 25 * HOUR);
    assert_lacks(world.start("startup").context(), "handoff");
}

#[test]
fn row_44_a_stale_red_or_corrupt_heartbeat_warns() {
    let world = World::preset("engine");
    let notice = |status: String| {
        world.write(world.home.join(".claude/.kun-maintain.json"), status);
        world.start("startup").notice().to_owned()
    };
    let beat = |age, verdict| {
        json!({ "ts": jiff::Timestamp::now() - HOUR * age, "verdict": verdict }).to_string()
    };
    assert_eq!(notice(beat(47, "GREEN")), "");
    assert_has(&notice(beat(49, "GREEN")), "stale: 49 hours old");
    assert_has(&notice(beat(1, "RED")), "is RED");
    assert_has(&notice("{\"ts\":".into()), "unreadable");
}

#[test]
fn row_45_a_config_change_warns_of_docs_behind_the_vocabulary() {
    let world = World::preset("engine");
    world.write(".claude/vocabulary.json", "{}");
    let page = world.write("src/components/docs/spellbook-data.ts", "Keywords");
    assert_eq!(world.send("ConfigChange", json!({})).notice(), "");
    world.age(page, HOUR);
    assert_has(
        world.send("ConfigChange", json!({})).notice(),
        "older than .claude/vocabulary.json. Run `node",
    );
}

#[test]
fn row_46_only_this_projects_listener_is_stopped_and_politely() {
    use std::os::unix::process::ExitStatusExt;

    if std::env::var_os("SERVE").is_some() {
        return serve();
    }

    let world = World::preset("engine");
    world.edit_config("name = \"open the browser\"", "enabled = false");
    let (mut foreign, mut own) = (Server::start(&world.home), Server::start(&world.project));
    world.edit_config("free_port = 3000", &format!("free_port = {}", foreign.1));
    assert_has(world.shell("pnpm dev").context(), "left alone");
    world.edit_config(&format!("free_port = {}", foreign.1), &format!("free_port = {}", own.1));
    assert_eq!(world.shell("pnpm build").context(), "");
    assert_has(world.shell("pnpm dev").context(), "Stopped this project's earlier server");
    assert_eq!(own.0.wait().unwrap().signal(), Some(15));
    assert!(foreign.0.try_wait().unwrap().is_none());
}

#[test]
fn row_48_the_browser_opens_once_the_server_is_up() {
    use rustix::net::{AddressFamily, SocketType, bind, getsockname, listen, socket};

    // Bound but not listening yet, so the port is ours and refuses connections.
    let server = socket(AddressFamily::INET, SocketType::STREAM, None).unwrap();
    rustix::io::fcntl_setfd(&server, rustix::io::FdFlags::CLOEXEC).unwrap();
    bind(&server, &"127.0.0.1:0".parse::<std::net::SocketAddr>().unwrap()).unwrap();
    let port = std::net::SocketAddr::try_from(getsockname(&server).unwrap()).unwrap().port();
    let world = engine_on(port);
    world.edit_config("localhost", "127.0.0.1");
    let opened = world.fake(if cfg!(target_os = "macos") { "open" } else { "xdg-open" });
    assert_eq!(world.send_with_fakes("PostToolUse", bash("pnpm dev")).notice(), "");
    std::thread::sleep(Duration::from_millis(300));
    assert!(!opened.exists());
    listen(&server, 1).unwrap();
    eventually(|| opened.exists());
    assert_eq!(world.read(&opened), format!("http://127.0.0.1:{port}\n"));
}

#[test]
fn row_49_an_edited_file_is_formatted_and_the_model_is_told() {
    for host in ["claude-code", "codex"] {
        let world = World::preset("engine");
        world.script("node_modules/.bin/prettier", "for last; do :; done; printf tidy > \"$last\"");
        assert_has(
            world.writes_as(host, "src/a.tsx", "messy").context(),
            "src/a.tsx changed on disk",
        );
        assert_eq!(world.read("src/a.tsx"), "tidy");
        assert_eq!(world.writes_as(host, "src/b.tsx", "tidy").0, Value::Null);
        assert_eq!(world.writes_as(host, "notes.txt", "messy").0, Value::Null);
    }
}

#[test]
fn row_51_a_notification_reaches_the_desktop_and_the_terminal() {
    let world = World::preset("engine");
    let shown = world.fake(if cfg!(target_os = "macos") { "osascript" } else { "notify-send" });
    let answer =
        world.send_with_fakes("Notification", json!({ "message": "-u Needs\u{7} approval" }));
    assert_eq!(
        answer.0["terminalSequence"],
        "\x1b]9;Claude Code in project: -u Needs approval\x07"
    );
    eventually(|| shown.exists());
    assert!(world.read(&shown).ends_with("Claude Code in project\n-u Needs approval\n"));
}

#[test]
fn row_52_a_prompt_that_names_a_block_gets_its_records() {
    let world = World::preset("engine");
    world.write("src/components/time-table/README.md", "");
    world.write("lib/billing/ISSUE.md", "");
    world.write("docs/pay.mdx", "");
    world.write(
        ".claude/blocks.json",
        r#"{"blocks": {"invoice": {"path": "lib/billing", "docs": ["docs/pay.mdx"]}}}"#,
    );
    let answer = world.prompt("Show invoices in the Time Table");
    assert_has(answer.context(), "src/components/time-table/README.md");
    assert_has(answer.context(), "lib/billing/ISSUE.md, docs/pay.mdx");
    assert_lacks(world.prompt("Stop invoicing").context(), "ISSUE.md");
}

#[test]
fn row_54_two_changed_files_in_a_block_need_its_records() {
    let world = World::preset("engine");
    world.write("src/components/shop/README.md", "Shop");
    world.write("src/components/shop/cart/README.md", "Cart");
    world.prompt("Go.");
    world.agent_writes("src/components/shop/a.py", "1");
    world.agent_writes("src/components/shop/cart/a.py", "1");
    world.agent_writes("src/components/shop/cart/a.py", "2");
    assert_eq!(world.stop("Done.").verdict(), "");
    world.write("src/components/shop/cart/b.py", "by the shell");
    assert_has(world.stop("Done.").reason(), "records did (src/components/shop/cart/README.md)");
    world.write("content/docs/cart.mdx", "Cart");
    assert_eq!(world.stop("Done.").0, Value::Null);
}

#[test]
fn row_50_each_turn_adds_a_line_to_the_session_log() {
    let world = World::preset("engine");
    assert_eq!([world.stop("One.").0, world.stop("Two.").0], [Value::Null, Value::Null]);
    let log = world.read(world.home.join(".claude/session-log.txt"));
    assert_eq!(log.lines().filter(|line| line.parse::<jiff::civil::DateTime>().is_ok()).count(), 2);
}
