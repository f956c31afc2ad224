//! An agent session that writes a transcript and calls the hooks, and ways to look at the result.

use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

pub use crate::support::eventually;
use crate::support::{Answer, World};

pub const DECISION: &str = "We chose advisory locks for the billing queue.";
pub const QUESTION: &str = "How does the billing queue take its locks?";
pub const TOKEN: &str = concat!("ghp_", "R8mVq2LxT5nWc7KdY3bHs9JfA4uZe6GpN1oX");

pub struct Chat<'a> {
    world: &'a World,
    pub session: String,
    pub transcript: PathBuf,
    pub off: bool,
    lines: usize,
}

impl<'a> Chat<'a> {
    pub fn new(world: &'a World, session: &str) -> Self {
        let transcript = world.home.join(format!("{session}.jsonl"));
        Self { world, session: session.into(), transcript, off: false, lines: 0 }
    }

    pub fn line(&mut self, role: &str, text: &str) -> String {
        self.lines += 1;
        let content =
            if role == "user" { json!(text) } else { json!([{ "type": "text", "text": text }]) };
        let line = json!({
            "type": role,
            "uuid": format!("{}-{}", self.session, self.lines),
            "sessionId": self.session,
            "cwd": self.world.project,
            "timestamp": "2026-05-08T12:00:00Z",
            "message": { "role": role, "content": content },
        });
        format!("{line}\n")
    }

    pub fn append(&self, bytes: impl AsRef<[u8]>) {
        let file = std::fs::File::options().create(true).append(true).open(&self.transcript);
        file.unwrap().write_all(bytes.as_ref()).unwrap();
    }

    /// Writes a prompt and its reply to the transcript, with no hook.
    pub fn write(&mut self, prompt: &str, reply: &str) -> &mut Self {
        let lines = self.line("user", prompt) + &self.line("assistant", reply);
        self.append(lines);
        self
    }

    pub fn payload(&self, event: &str, mut fields: Value) -> String {
        fields["session_id"] = json!(self.session);
        fields["transcript_path"] = json!(self.transcript);
        self.world.payload(event, fields).to_string()
    }

    pub fn send(&self, event: &str, fields: Value) -> Answer {
        let mut hook = self.world.cli(&["hook", "--host", "claude-code"]);
        hook.envs(self.off.then_some(("HOOKWRIGHT_OFF", "memory,journal")));
        Answer::of(hook.write_stdin(self.payload(event, fields)))
    }

    pub fn start(&self, source: &str) -> Answer {
        self.send("SessionStart", json!({ "source": source }))
    }

    pub fn prompt(&self, text: &str) -> Answer {
        self.send("UserPromptSubmit", json!({ "prompt": text }))
    }

    pub fn stop(&self, reply: &str) -> Answer {
        self.send("Stop", json!({ "last_assistant_message": reply }))
    }

    /// A whole turn; gives the answer to its prompt.
    pub fn turn(&mut self, prompt: &str, reply: &str) -> Answer {
        let answer = self.prompt(prompt);
        self.write(prompt, reply).stop(reply);
        answer
    }

    pub fn import(&self) -> String {
        self.world.output(&["memory", "import", self.transcript.to_str().unwrap()])
    }
}

/// A project in which an earlier session made the decision.
pub fn decided() -> World {
    let world = World::without_git();
    Chat::new(&world, "earlier").turn("Pick a way to serialise the jobs.", DECISION);
    world
}

pub fn exported(world: &World) -> Vec<Value> {
    let export = world.output(&["memory", "export"]);
    export.lines().skip(1).map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn texts(items: &[Value]) -> Vec<String> {
    items.iter().map(|item| item["text"].as_str().unwrap().to_owned()).collect()
}

pub fn stored(world: &World) -> Vec<String> {
    texts(&exported(world))
}

pub fn search(world: &World, query: &str) -> Vec<Value> {
    serde_json::from_str(&world.output(&["memory", "search", "--json", "--explain", query]))
        .unwrap()
}

pub fn id_of(world: &World, text: &str) -> String {
    let item = exported(world).into_iter().find(|item| item["text"] == text).unwrap();
    item["id"].as_str().unwrap().to_owned()
}

/// The files of our state that hold a text.
pub fn holding(world: &World, text: &str) -> Vec<PathBuf> {
    let holds = |bytes: Vec<u8>| memchr::memmem::find(&bytes, text.as_bytes()).is_some();
    world.state_files().filter(|file| std::fs::read(file).is_ok_and(holds)).collect()
}

pub fn database(world: &World) -> PathBuf {
    let of_project = |file: &PathBuf| file.starts_with(world.state().join("projects"));
    world.state_files().filter(of_project).find(|file| file.ends_with("memory.db")).unwrap()
}

/// Opening and closing the store in the usual way leaves all of it in its main file.
pub fn execute(world: &World, sql: &str) {
    rusqlite::Connection::open(database(world)).unwrap().execute_batch(sql).unwrap();
}

/// The excerpts that a prompt gets in a session of its own, without their sources.
pub fn recalled(world: &World, prompt: &str) -> Vec<String> {
    let answer = Chat::new(world, &hookwright_base::text::digest(prompt)).prompt(prompt);
    let quoted = answer.context().lines().filter(|line| line.starts_with("> ("));
    quoted.map(|line| line.split_once(") ").unwrap().1.to_owned()).collect()
}

/// The number of items, read without a command that would first catch up.
pub fn rows(world: &World) -> u32 {
    let db = rusqlite::Connection::open(database(world)).unwrap();
    db.query_row("SELECT count(*) FROM items", [], |row| row.get(0)).unwrap()
}

pub fn transcript(agent: &str) -> PathBuf {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("crates/agents/samples/transcripts");
    samples.join(agent).with_extension("jsonl")
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/memory").join(name)
}

/// A checkout of the shared project on someone's machine.
pub fn member(author: &str, remote: &str) -> World {
    let world = World::without_git();
    world.write(
        ".git/config",
        format!("[core]\n[remote \"origin\"]\n\turl = {author}@example.com:acme/shop.git\n"),
    );
    configure(&world, author, remote);
    world
}

pub fn configure(world: &World, author: &str, remote: &str) {
    let shared = "projects = [\"example.com/acme/*\"]";
    world.user_config(&format!("[memory.remote]\nauthor = \"{author}\"\n{shared}\n{remote}\n"));
}

/// Gives the setting that names it.
pub fn secret_file(world: &World, secret: &str) -> &'static str {
    use std::os::unix::fs::PermissionsExt;
    let file = world.write(world.home.join("secret"), format!("{secret}\r\n"));
    std::fs::set_permissions(file, PermissionsExt::from_mode(0o600)).unwrap();
    "secret_file = \"~/secret\""
}
