//! Scratch homes, each with one project: fresh, under a preset, or after a year of use.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::measure::{Step, perform};
use crate::{Args, checkpoints, events, scripts, text};

pub const SESSION: &str = "current";
/// Each preset, and where it keeps notes.
pub const PRESETS: [(&str, &str); 5] = [
    ("rooms", "room"),
    ("engine", "docs"),
    ("learnings", "mage/notes"),
    ("recall", "docs"),
    ("research", "knowledge-base"),
];

pub struct World {
    pub home: PathBuf,
    pub project: PathBuf,
    pub transcript: PathBuf,
    pub hookwright: String,
    pub notes: PathBuf,
}

pub struct Worlds {
    scratch: tempfile::TempDir,
    pub programs: PathBuf,
    fresh: OnceCell<World>,
    year: OnceCell<World>,
    long_memory: OnceCell<World>,
    untracked: OnceCell<World>,
    many_notes: OnceCell<World>,
    first_day: OnceCell<World>,
    few_notes: OnceCell<World>,
    scripted: OnceCell<World>,
    real: OnceCell<World>,
    presets: [OnceCell<World>; PRESETS.len()],
    committed: [OnceCell<World>; checkpoints::SIZES.len()],
}

impl Worlds {
    pub fn new(args: &Args) -> Result<Self> {
        Ok(Self {
            scratch: tempfile::tempdir_in(fs_err::canonicalize(&args.scratch)?)?,
            programs: fs_err::canonicalize(&args.programs)?,
            fresh: OnceCell::new(),
            year: OnceCell::new(),
            long_memory: OnceCell::new(),
            untracked: OnceCell::new(),
            many_notes: OnceCell::new(),
            first_day: OnceCell::new(),
            few_notes: OnceCell::new(),
            scripted: OnceCell::new(),
            real: OnceCell::new(),
            presets: Default::default(),
            committed: Default::default(),
        })
    }

    pub fn fresh(&self) -> Result<&World> {
        self.built(&self.fresh, "fresh", "docs", |_| Ok(()))
    }

    /// Just enough state for each subcommand to have work: 20 messages, a turn and a snapshot.
    pub fn first_day(&self) -> Result<&World> {
        self.built(&self.first_day, "first-day", "docs", |world| {
            world.save_snapshots(1)?;
            world.import_history(1, 20)?;
            world.play(&events::turn(world, 0))
        })
    }

    /// Default settings, with 100,000 messages, files and journal lines, 1,000 snapshots and a
    /// 100 MB transcript.
    pub fn year(&self) -> Result<&World> {
        self.built(&self.year, "year", "docs", |world| {
            world.save_snapshots(1000)?;
            world.write_packages(|_| "x\n".into())?;
            world.commit()?;
            world.import_history(200, 500)?;
            world.write(
                &world.transcript,
                text::tool_result(SESSION, &text::bulk(50_000)).repeat(2000),
            )?;
            world.age_journal()
        })
    }

    /// A small project with 100,000 messages, so that no checkpoint hides the time of recall.
    pub fn long_memory(&self) -> Result<&World> {
        self.built(&self.long_memory, "long-memory", "docs", |world| world.import_history(200, 500))
    }

    /// With 100,000 files that git does not have, no two alike.
    pub fn untracked(&self) -> Result<&World> {
        self.built(&self.untracked, "untracked", "docs", |world| {
            world.write_packages(|number| format!("{number}\n"))
        })
    }

    /// With one of the checkpoint benchmark's numbers of committed files.
    pub fn committed(&self, size: usize) -> Result<&World> {
        let files = checkpoints::SIZES[size];
        let name = format!("{files}-file");
        self.built(&self.committed[size], &name, "docs", |world| checkpoints::fill(world, files))
    }

    pub fn scripted(&self) -> Result<&World> {
        self.built(&self.scripted, "scripted", "docs", |world| {
            scripts::fill(world)?;
            world.commit()
        })
    }

    pub fn real(&self, fill: impl FnOnce(&World) -> Result<()>) -> Result<&World> {
        self.built(&self.real, "real", "no-notes", fill)
    }

    pub fn preset(&self, index: usize) -> Result<&World> {
        let (preset, notes) = PRESETS[index];
        self.built(&self.presets[index], preset, notes, |world| world.use_preset(preset, 1000))
    }

    pub fn few_notes(&self) -> Result<&World> {
        let (preset, notes) = PRESETS[0];
        self.built(&self.few_notes, "few-notes", notes, |world| world.use_preset(preset, 50))
    }

    pub fn many_notes(&self) -> Result<&World> {
        let (preset, notes) = PRESETS[0];
        self.built(&self.many_notes, "many-notes", notes, |world| world.use_preset(preset, 5000))
    }

    fn built<'a>(
        &self,
        cell: &'a OnceCell<World>,
        name: &str,
        notes: &str,
        fill: impl FnOnce(&World) -> Result<()>,
    ) -> Result<&'a World> {
        if let Some(world) = cell.get() {
            return Ok(world);
        }
        eprintln!("Preparing the {name} project");
        let home = self.scratch.path().join(name);
        let world = World {
            project: home.join("app"),
            notes: home.join("app").join(notes),
            transcript: home.join(format!("{SESSION}.jsonl")),
            hookwright: self.programs.join("hookwright").display().to_string(),
            home,
        };
        world.write("README.md", text::bulk(2000))?;
        world.write("src/main.rs", "fn main() {}\n")?;
        world.write(".gitignore", "dist/\n")?;
        world.shell("git init -q")?;
        world.commit()?;
        fill(&world)?;
        world.write("src/main.rs", "fn main() { uncommitted() }\n")?;
        world.write("dist/app.js", "built\n")?;
        world.play(&[world.hook("SessionStart", json!({ "source": "startup" }))])?;
        Ok(cell.get_or_init(|| world))
    }
}

impl World {
    pub fn enter<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        let path = std::env::var_os("PATH").unwrap_or_default();
        command.env_clear().env("HOME", &self.home).env("PATH", path).current_dir(&self.project)
    }

    pub fn payload(&self, event: &str, mut fields: Value) -> Value {
        fields["session_id"] = SESSION.into();
        fields["transcript_path"] = json!(self.transcript);
        fields["cwd"] = json!(self.project);
        fields["hook_event_name"] = event.into();
        fields
    }

    /// The command line that `install` registers.
    pub fn hook_argv<'a>(&'a self, host: &'a str, event: &'a str) -> [&'a str; 8] {
        [&self.hookwright, "hook", "--host", host, "--event", event, "--scope", "user"]
    }

    pub fn hook(&self, event: &str, fields: Value) -> Step {
        Step::run(self.hook_argv("claude-code", event), self.payload(event, fields))
    }

    pub fn note(&self, number: usize) -> PathBuf {
        self.notes.join(format!("section-{}/note-{number}.md", number % 10))
    }

    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.project.join(path);
        fs_err::create_dir_all(path.parent().context("no folder")?)?;
        Ok(fs_err::write(path, content)?)
    }

    /// Runs a script with both programs on its `PATH`, and returns what it printed.
    pub fn shell(&self, script: &str) -> Result<String> {
        let with_programs = format!("PATH=${{0%/*}}:$PATH\n{script}");
        let mut command = Command::new("sh");
        let output =
            self.enter(command.args(["-ec", &with_programs, &self.hookwright])).output()?;
        ensure!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    }

    pub fn play(&self, steps: &[Step]) -> Result<()> {
        steps.iter().try_for_each(|step| perform(step, self, &[]).map(drop))
    }

    fn write_packages(&self, content: fn(usize) -> String) -> Result<()> {
        (0..100_000).try_for_each(|n| {
            self.write(format!("packages/p{}/m{}/f{n}.ts", n / 1000, n / 50 % 20), content(n))
        })
    }

    fn commit(&self) -> Result<()> {
        let settings = "-c gc.auto=0 -c user.name=Bench -c user.email=bench@example.com";
        self.shell(&format!("git add -A && git {settings} commit -qm Work")).map(drop)
    }

    fn import_history(&self, sessions: usize, messages_each: usize) -> Result<()> {
        for session in 0..sessions {
            let name = format!("old-{session}");
            let said =
                |n| text::message(&name, &self.project, n, &text::prose(n, 20 + n % 2 * 100));
            let numbers = session * messages_each..(session + 1) * messages_each;
            self.write(format!("../history/{name}.jsonl"), numbers.map(said).collect::<String>())?;
        }
        self.shell("hookwright memory import ../history").map(drop)
    }

    /// Each holds another version of `plan.txt`.
    fn save_snapshots(&self, count: usize) -> Result<()> {
        for number in 0..count {
            self.write("plan.txt", text::prose(number, 300))?;
            self.play(&[self.hook("PreToolUse", events::shell("rm plan.txt"))])?;
        }
        Ok(fs_err::remove_file(self.project.join("plan.txt"))?)
    }

    fn use_preset(&self, preset: &str, notes: usize) -> Result<()> {
        self.shell(&format!("hookwright init --preset {preset}"))?;
        (0..notes)
            .try_for_each(|number| self.write(self.note(number), text::note(number, notes)))?;
        self.commit()
    }

    /// Repeats one real turn's lines: 10,000 in the current session, and 1,000 in each of 90 others.
    fn age_journal(&self) -> Result<()> {
        self.play(&events::turn(self, usize::MAX / 4))?;
        let mut state = walkdir::WalkDir::new(self.home.join(".local/state")).into_iter().flatten();
        let journal = state
            .find(|entry| entry.file_name() == "journal.jsonl")
            .context("no journal")?
            .into_path();
        let sessions = journal.ancestors().nth(2).context("no sessions")?;
        let lines = fs_err::read_to_string(&journal)?;
        let lines: Vec<&str> = lines.split_inclusive('\n').collect();
        let turn = lines[lines.len() - 22..].concat();
        (0..90).try_for_each(|day| {
            self.write(sessions.join(format!("old-{day}/journal.jsonl")), turn.repeat(1000 / 22))
        })?;
        self.write(&journal, turn.repeat(10_000 / 22))
    }
}
