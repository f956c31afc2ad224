//! Scratch homes, each with one project: fresh, under a preset, or after a year of use.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::measure::{Step, perform};
use crate::{Args, events, text};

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
    many_notes: OnceCell<World>,
    presets: [OnceCell<World>; PRESETS.len()],
}

impl Worlds {
    pub fn new(args: &Args) -> Result<Self> {
        Ok(Self {
            scratch: tempfile::tempdir_in(fs_err::canonicalize(&args.scratch)?)?,
            programs: fs_err::canonicalize(&args.programs)?,
            fresh: OnceCell::new(),
            year: OnceCell::new(),
            many_notes: OnceCell::new(),
            presets: Default::default(),
        })
    }

    pub fn fresh(&self) -> Result<&World> {
        self.built(&self.fresh, "fresh", "docs", |_| Ok(()))
    }

    /// Default settings, with 100,000 messages, files and journal lines, and a 100 MB transcript.
    pub fn year(&self) -> Result<&World> {
        self.built(&self.year, "year", "docs", |world| {
            (0..100_000).try_for_each(|n| {
                world.write(format!("packages/p{}/m{}/f{n}.ts", n / 1000, n / 50 % 20), "x\n")
            })?;
            world.commit()?;
            for session in 0..200 {
                let numbers = session * 500..(session + 1) * 500;
                let said = |n| {
                    text::message(
                        &format!("old-{session}"),
                        &world.project,
                        n,
                        &text::prose(n, 20 + n % 2 * 100),
                    )
                };
                world.write(
                    world.home.join(format!("history/old-{session}.jsonl")),
                    numbers.map(said).collect::<String>(),
                )?;
            }
            world.cli(&["memory", "import", "../history"])?;
            world.write(
                &world.transcript,
                text::tool_result(SESSION, &text::bulk(50_000)).repeat(2000),
            )?;
            world.age_journal()
        })
    }

    pub fn preset(&self, index: usize) -> Result<&World> {
        let (preset, notes) = PRESETS[index];
        self.built(&self.presets[index], preset, notes, |world| world.use_preset(preset, 1000))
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
        world.program("git", &["init", "-q"])?;
        world.commit()?;
        fill(&world)?;
        world.write("src/main.rs", "fn main() { uncommitted() }\n")?;
        world.write("dist/app.js", "built\n")?;
        perform(&world.hook("SessionStart", json!({ "source": "startup" })), &world, &[])?;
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

    fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<()> {
        let path = self.project.join(path);
        fs_err::create_dir_all(path.parent().context("no folder")?)?;
        Ok(fs_err::write(path, content)?)
    }

    fn program(&self, program: &str, args: &[&str]) -> Result<()> {
        let output = self.enter(Command::new(program).args(args)).output()?;
        ensure!(
            output.status.success(),
            "{program} {args:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(())
    }

    fn cli(&self, args: &[&str]) -> Result<()> {
        self.program(&self.hookwright, args)
    }

    fn commit(&self) -> Result<()> {
        self.program("git", &["add", "-A"])?;
        let settings =
            "-c gc.auto=0 -c user.name=Bench -c user.email=bench@example.com commit -qm Work";
        self.program("git", &settings.split(' ').collect::<Vec<_>>())
    }

    fn use_preset(&self, preset: &str, notes: usize) -> Result<()> {
        self.cli(&["init", "--preset", preset])?;
        (0..notes)
            .try_for_each(|number| self.write(self.note(number), text::note(number, notes)))?;
        self.commit()
    }

    /// Repeats one real turn's lines: 10,000 in the current session, and 1,000 in each of 90 others.
    fn age_journal(&self) -> Result<()> {
        events::turn(self, usize::MAX / 4)
            .iter()
            .try_for_each(|step| perform(step, self, &[]).map(drop))?;
        let mut state = walkdir::WalkDir::new(self.home.join(".local/state")).into_iter().flatten();
        let journal = state
            .find(|entry| entry.file_name() == "journal.jsonl")
            .context("no journal")?
            .into_path();
        let (turn, sessions) =
            (fs_err::read_to_string(&journal)?, journal.ancestors().nth(2).context("no sessions")?);
        (0..90).try_for_each(|day| {
            self.write(sessions.join(format!("old-{day}/journal.jsonl")), turn.repeat(1000 / 22))
        })?;
        self.write(&journal, turn.repeat(10_000 / 22))
    }
}
