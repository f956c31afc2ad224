//! Random changes by the person and the agent, against what the disk really held.
#![allow(clippy::unwrap_used)]

use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use assert_fs::TempDir;
use hookwright_base::state::Folder;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::{Call, MEGABYTE, Names, Outcome, Scope, Settings, Worktree};

const PATIENCE: Duration = Duration::from_mins(1);
const PATHS: [&str; 8] = ["a", "b.txt", "d", "d/a", "d/e", "d/e/f", "g/h", "g/é i"];

/// Each path's mode, and its content or target.
type Disk = BTreeMap<PathBuf, (u32, Vec<u8>)>;

#[derive(Clone, Debug)]
enum Edit {
    Write(&'static str, u8),
    WriteLarge(&'static str, u8),
    Append(&'static str),
    Remove(&'static str),
    Rename(&'static str, &'static str),
    Link(&'static str, &'static str),
    Chmod(&'static str, u32),
    MakeFolder(&'static str),
    Git(&'static str),
}

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    let path = || prop::sample::select(&PATHS[..]);
    let commands =
        &["add -A", "commit -qam Work", "reset -q --hard", "clean -fdq", "stash -qu"][..];
    let edit = prop_oneof![
        8 => (path(), 0..6_u8).prop_map(|(path, text)| Edit::Write(path, text)),
        1 => (path(), 0..2_u8).prop_map(|(path, text)| Edit::WriteLarge(path, text)),
        3 => path().prop_map(Edit::Append),
        4 => path().prop_map(Edit::Remove),
        3 => (path(), path()).prop_map(|(from, to)| Edit::Rename(from, to)),
        1 => (path(), path()).prop_map(|(path, target)| Edit::Link(path, target)),
        2 => (path(), prop::sample::select(&[0o700, 0o750, 0o755][..])).prop_map(|(path, mode)| Edit::Chmod(path, mode)),
        1 => path().prop_map(Edit::MakeFolder),
        2 => prop::sample::select(commands).prop_map(Edit::Git),
    ];
    prop::collection::vec(edit, 0..5)
}

struct Scene {
    scratch: TempDir,
    root: PathBuf,
    settings: Settings,
}

impl Scene {
    fn new(has_git: bool, small_tree: u64) -> Self {
        let scratch = TempDir::new().unwrap();
        let root = scratch.canonicalize().unwrap().join("project");
        let names = Names {
            is_cache: |_| false,
            is_build_output: |_| false,
            is_leftover: |_| false,
            is_precious: |_| false,
            is_handwritten: |_| false,
        };
        let settings = Settings {
            copies: true,
            keep: PATIENCE,
            call_limit: MEGABYTE,
            store_limit: 100 * MEGABYTE,
            small_tree,
            names,
            is_in_use: |_| false,
        };
        let scene = Self { scratch, root, settings };
        scene.apply(&[
            Edit::Write("a", 1),
            Edit::Write("d/a", 2),
            Edit::Write("d/e/f", 3),
            Edit::WriteLarge("g/h", 1),
        ]);
        if has_git {
            scene.apply(&[
                Edit::Git("init -q"),
                Edit::Git("add -A"),
                Edit::Git("commit -qm First"),
            ]);
        }
        scene
    }

    /// An edit that the disk's state does not allow is skipped.
    fn apply(&self, edits: &[Edit]) {
        for edit in edits {
            let _ = self.try_apply(edit);
        }
    }

    fn try_apply(&self, edit: &Edit) -> std::io::Result<()> {
        let place = |name: &str| {
            let path = self.root.join(name);
            // No edit may go through a link.
            if Path::new(name).ancestors().skip(1).any(|up| self.root.join(up).is_symlink()) {
                return Err(std::io::Error::other("a link"));
            }
            std::fs::create_dir_all(path.parent().unwrap()).map(|()| path)
        };
        let file = |name: &str| {
            place(name).and_then(|path| {
                if path.is_symlink() { Err(std::io::Error::other("a link")) } else { Ok(path) }
            })
        };
        match edit {
            Edit::Write(name, text) => {
                std::fs::write(file(name)?, text.to_string().repeat(usize::from(*text)))
            }
            Edit::WriteLarge(name, text) => std::fs::write(file(name)?, vec![*text; 70_000]),
            Edit::Append(name) => {
                std::fs::write(file(name)?, [std::fs::read(file(name)?)?, b"+".into()].concat())
            }
            Edit::Remove(name) => std::fs::remove_file(place(name)?)
                .or_else(|_| std::fs::remove_dir_all(place(name)?)),
            Edit::Rename(from, to) => std::fs::rename(place(from)?, place(to)?),
            Edit::Link(name, target) => symlink(target, place(name)?),
            Edit::Chmod(name, mode) => {
                std::fs::set_permissions(file(name)?, PermissionsExt::from_mode(*mode))
            }
            Edit::MakeFolder(name) => std::fs::create_dir(place(name)?),
            Edit::Git(command)
                if command.starts_with("init") || self.root.join(".git").exists() =>
            {
                let mut git = std::process::Command::new("git");
                git.env_clear()
                    .env("PATH", std::env::var_os("PATH").unwrap())
                    .env("HOME", self.scratch.path());
                git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"])
                    .args(command.split(' '));
                git.current_dir(&self.root).output().map(drop)
            }
            Edit::Git(_) => Ok(()),
        }
    }

    fn disk(&self) -> Disk {
        let walk = walkdir::WalkDir::new(&self.root).min_depth(1).into_iter();
        let paths = walk
            .filter_entry(|entry| entry.file_name() != ".git")
            .map(|entry| entry.unwrap().into_path());
        let state = |path: PathBuf| {
            let content = path
                .read_link()
                .map(|target| target.into_os_string().into_encoded_bytes())
                .or_else(|_| std::fs::read(&path));
            let mode = path.symlink_metadata().unwrap().permissions().mode();
            let digest = hookwright_base::text::digest(content.unwrap_or_default());
            (
                path.strip_prefix(&self.root).unwrap().to_owned(),
                (mode, digest.as_bytes()[..4].to_vec()),
            )
        };
        paths.map(state).collect()
    }

    /// Each step opens the store afresh, as each hook call does.
    fn with<T>(&self, step: impl FnOnce(&mut Worktree) -> anyhow::Result<T>) -> T {
        let store = Folder::new(self.scratch.join("store"));
        let mut worktree =
            Worktree::lock(&store, &self.root, self.settings, PATIENCE).unwrap().in_session("one");
        let result = step(&mut worktree).unwrap();
        worktree.write().unwrap();
        result
    }

    fn turn(&self, calls: &[Vec<Edit>], is_interrupted: bool) {
        self.with(|worktree| worktree.begin_turn(PATIENCE));
        for (place, edits) in calls.iter().enumerate() {
            self.with(|worktree| {
                worktree
                    .checkpoint(Scope::All, PATIENCE)
                    .map(|()| worktree.begin_call(&Call::default()))
            });
            self.apply(edits);
            if !(is_interrupted && place + 1 == calls.len()) {
                self.with(|worktree| {
                    worktree.end_call(&Call::default(), Outcome::Succeeded, PATIENCE)
                });
            }
        }
        if !is_interrupted {
            self.with(|worktree| worktree.end_turn(PATIENCE));
        }
    }
}

fn config() -> Config {
    let cases =
        std::env::var("PROPTEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(48);
    Config {
        cases,
        rng_seed: RngSeed::Fixed(14),
        failure_persistence: None,
        max_shrink_iters: 300,
        ..Config::default()
    }
}

fn calls() -> impl Strategy<Value = Vec<Vec<Edit>>> {
    prop::collection::vec(edits(), 1..4)
}

fn files(disk: &Disk) -> Disk {
    disk.iter()
        .filter(|(_, (mode, _))| mode & 0o170_000 != 0o040_000)
        .map(|(path, state)| (path.clone(), state.clone()))
        .collect()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn undo_and_redo_restore_each_state_exactly(
        (has_git, small_tree, is_interrupted) in (any::<bool>(), prop::sample::select(&[0, 100][..]), any::<bool>()),
        persons in edits(),
        turns in prop::collection::vec(calls(), 1..4),
    ) {
        let scene = Scene::new(has_git, small_tree);
        scene.with(|worktree| worktree.catch_up(PATIENCE));
        scene.apply(&persons);
        let mut states = vec![scene.disk()];
        for (place, calls) in turns.iter().enumerate() {
            scene.turn(calls, is_interrupted && place + 1 == turns.len());
            states.push(scene.disk());
        }
        states.dedup();
        for state in states.iter().rev().skip(1) {
            let restored = scene.with(Worktree::undo_turn);
            prop_assert_eq!(&scene.disk(), state, "{:?}", restored);
        }
        prop_assert!(scene.with(Worktree::undo_turn).is_none());
        for state in &states[1..] {
            let restored = scene.with(Worktree::redo_turn);
            prop_assert_eq!(&scene.disk(), state, "{:?}", restored);
        }
        prop_assert!(scene.with(Worktree::redo_turn).is_none());
    }

    #[test]
    fn what_the_person_changes_afterwards_stays(has_git in any::<bool>(), earlier in edits(), calls in calls(), later in edits()) {
        let scene = Scene::new(has_git, 0);
        scene.apply(&earlier);
        let before = files(&scene.disk());
        scene.turn(&calls, false);
        let after = files(&scene.disk());
        scene.apply(&later);
        let last = scene.disk();
        let Some(restored) = scene.with(Worktree::undo_turn) else { return Ok(()) };
        let (now, persons) = (files(&scene.disk()), files(&last));
        for path in before.keys().chain(after.keys()).chain(persons.keys()) {
            let is_in_the_way = restored.failed.iter().any(|(failed, _)| failed == path);
            if persons.get(path) != after.get(path) {
                prop_assert_eq!(now.get(path), persons.get(path), "{:?} {:?}", path, restored);
                let both_changed = before.get(path) != after.get(path) && before.get(path) != persons.get(path);
                prop_assert_eq!(restored.left.contains(path), both_changed, "{:?} {:?}", path, restored);
            } else if !is_in_the_way {
                prop_assert_eq!(now.get(path), before.get(path), "{:?} {:?}", path, restored);
            }
        }
        scene.with(Worktree::redo_turn);
        prop_assert_eq!(scene.disk(), last);
    }
}
