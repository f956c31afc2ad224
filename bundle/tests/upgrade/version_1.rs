//! Lays the first release's files out in a scratch home, as if it had written them there.
#![allow(clippy::unwrap_used, reason = "this is test code")]

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::UNIX_EPOCH;

use hookwright_base::text;

use crate::support::World;

/// The home folder in which the files were written.
const RECORDED_HOME: &str = "/tmp/v1/home";

pub const SETTINGS: [(&str, &str); 4] = [
    ("claude-code", ".claude/settings.json"),
    ("codex", ".codex/hooks.json"),
    ("gemini", ".gemini/settings.json"),
    ("copilot", ".copilot/hooks/hookwright.json"),
];

pub fn world() -> World {
    let world = World::new();
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/upgrade/version-1");
    place(&world, &fixture.join("config.toml"), ".hookwright.toml".as_ref());
    let ledger = world.home.join(".local/share/hookwright/installs.json");
    place(&world, &fixture.join("installs.json"), &ledger);
    for (host, file) in SETTINGS {
        place(&world, &fixture.join(format!("settings/{host}.json")), &world.home.join(file));
    }

    let state = fixture.join("state");
    for file in walkdir::WalkDir::new(&state).into_iter().map(Result::unwrap) {
        if file.file_type().is_file() {
            let below = file.path().strip_prefix(&state).unwrap();
            place(&world, file.path(), &world.state().join(below));
        }
    }
    let projects = world.state().join("projects");
    let id = project_id(&world.project.join(".git"));
    std::fs::rename(projects.join("ID"), projects.join(id)).unwrap();
    world
}

fn place(world: &World, from: &Path, to: &Path) {
    match String::from_utf8(std::fs::read(from).unwrap()) {
        Ok(text) if !text.contains('\0') => {
            world.write(to, text.replace(RECORDED_HOME, world.home.to_str().unwrap()))
        }
        _ => world.write(to, std::fs::read(from).unwrap()),
    };
}

/// The name that the first release gave a repository's state.
fn project_id(repository: &Path) -> String {
    let metadata = repository.metadata().unwrap();
    let inode = metadata.ino();
    match metadata.created().ok().filter(|born| *born != UNIX_EPOCH) {
        Some(born) => {
            text::digest(format!("{inode} {}", born.duration_since(UNIX_EPOCH).unwrap().as_nanos()))
        }
        None => {
            text::digest([&inode.to_le_bytes(), repository.as_os_str().as_encoded_bytes()].concat())
        }
    }
}
