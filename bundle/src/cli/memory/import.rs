//! `hookwright memory import`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use hookwright_agents::transcript;
use hookwright_base::project::Project;
use hookwright_base::text::{count, one_line};
use hookwright_base::{files, json};
use hookwright_memory as memory;
use hookwright_memory::capture;
use hookwright_memory::store::{Caller, Store};
use hookwright_schemas::Host;
use indicatif::ProgressBar;
use serde_json::Value;

use super::export;
use crate::cli::{style, warn};
use crate::config::Loaded;

const UNUSED_SESSION_LIMIT: u64 = 1 << 20;
/// A commit writes much of the index of ids, so small transcripts share one.
const BYTES_IN_A_COMMIT: u64 = 16 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// Put every transcript into this project, and not into the one it was recorded in
    #[arg(long, requires = "paths")]
    here: bool,
    /// Files, or folders to search. By default, where the agents keep theirs
    #[arg(value_name = "TRANSCRIPT")]
    paths: Vec<PathBuf>,
}

struct Transcript {
    file: PathBuf,
    size: u64,
    host: Host,
    origin: transcript::Origin,
    /// It was not found by searching a folder.
    named: bool,
}

/// The files to import, by where they go.
#[derive(Default)]
struct Plan {
    exports: Vec<PathBuf>,
    /// By the folder of each project's memory.
    projects: BTreeMap<PathBuf, (Project, Vec<Transcript>)>,
    /// Recorded in a folder that is gone.
    homeless: Vec<Transcript>,
    /// The work trees that Hookwright has seen and that are no longer there.
    gone_folders: Vec<PathBuf>,
    failed: bool,
}

pub fn run(args: &Args, here: &Project, out: &mut dyn Write) -> Result<ExitCode> {
    let written_out = tempfile::tempdir()?;
    let mut plan = Plan::new(args, here, written_out.path())?;
    let is_empty = plan.exports.is_empty() && plan.projects.is_empty() && plan.homeless.is_empty();
    if is_empty && !plan.failed {
        writeln!(out, "No transcripts found.")?;
    }
    for file in std::mem::take(&mut plan.exports) {
        let added =
            export::load(&file, here).and_then(|added| memory::catch_up(here).map(|()| added));
        if let Some(added) = plan.unless_failed(&file, added) {
            writeln!(
                out,
                "{}: {} from {}",
                here.root.display(),
                count(added, "new item"),
                file.display()
            )?;
        }
    }
    for (project, mut transcripts) in std::mem::take(&mut plan.projects).into_values() {
        let subagents =
            transcripts.extract_if(.., |transcript| transcript.origin.of_subagent).collect();
        let root = project.root.display();
        if !Loaded::read(&project, &project.root).config.memory.enabled {
            writeln!(out, "{root}: skipped, since memory is switched off there")?;
            continue;
        }
        let (files, added) = (transcripts.len(), plan.import(&project, transcripts, subagents)?);
        writeln!(
            out,
            "{root}: {} from {}",
            count(added, "new message"),
            count(files, "transcript")
        )?;
    }
    if let Some(first) = plan.homeless.first() {
        let skipped = count(plan.homeless.len(), "transcript");
        writeln!(
            out,
            "Skipped {skipped} of folders that are gone, such as {}.",
            first.file.display()
        )?;
        writeln!(out, "Name one with --here to put it into this project.")?;
    }
    Ok(if plan.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

impl Plan {
    fn new(args: &Args, here: &Project, written_out: &Path) -> Result<Self> {
        let usual =
            Host::ALL.iter().map(|host| hookwright_agents::agent(*host)).filter_map(|agent| {
                Some(agent.layout().own_folder().ok()?.join(agent.transcript_folder()?))
            });
        let seen =
            hookwright_base::project::known()?.into_iter().flat_map(|project| project.folders);
        let mut plan =
            Self { gone_folders: seen.filter(|root| !root.exists()).collect(), ..Self::default() };
        let paths = if args.paths.is_empty() {
            for host in Host::ALL {
                let written = hookwright_agents::agent(*host).write_out_sessions(written_out);
                plan.unless_failed(Path::new(host.title()), written);
            }
            usual.filter(|folder| folder.is_dir()).chain([written_out.to_owned()]).collect()
        } else {
            args.paths.clone()
        };
        for path in &paths {
            let named = !path.is_dir();
            for file in if named { vec![path.clone()] } else { plan.files_below(path) } {
                let planned = plan.add(&file, named, args.here.then_some(here));
                plan.unless_failed(&file, planned);
            }
        }
        // Among several projects' transcripts, one without a folder could be anyone's.
        let own = memory::folder(here)?;
        if plan.projects.keys().all(|folder| folder == own.path()) {
            let adopted: Vec<_> =
                plan.homeless.extract_if(.., |transcript| transcript.named).collect();
            for transcript in adopted {
                plan.assign(here.clone(), transcript)?;
            }
        }
        Ok(plan)
    }

    fn add(&mut self, file: &Path, named: bool, forced: Option<&Project>) -> Result<()> {
        let metadata = fs_err::metadata(file)?;
        ensure!(metadata.is_file(), "not a regular file");
        if named && export::is_export(file)? {
            self.exports.push(file.to_owned());
            return Ok(());
        }
        let Some((host, origin)) = transcript::identify(file)? else {
            ensure!(
                !named || is_unused_session(file),
                "neither an agent's transcript nor an export, which have a JSON object on each line and end it with LF or CRLF"
            );
            return Ok(());
        };
        let project = forced.cloned().or_else(|| self.project_of(origin.folder.as_deref()?));
        let transcript =
            Transcript { file: file.to_owned(), size: metadata.len(), host, origin, named };
        match project {
            None if transcript.origin.of_subagent => {}
            Some(project) => self.assign(project, transcript)?,
            None => self.homeless.push(transcript),
        }
        Ok(())
    }

    /// A folder that is gone, such as a removed worktree, may still be known to be a project's.
    fn project_of(&self, folder: &Path) -> Option<Project> {
        if folder.is_absolute() && folder.is_dir() {
            return Some(Project::containing(folder));
        }
        self.gone_folders
            .iter()
            .find(|root| folder.starts_with(root))
            .map(|root| Project::containing(root))
    }

    fn assign(&mut self, project: Project, transcript: Transcript) -> Result<()> {
        let folder = memory::folder(&project)?.path().to_owned();
        self.projects.entry(folder).or_insert((project, Vec::new())).1.push(transcript);
        Ok(())
    }

    fn import(
        &mut self,
        project: &Project,
        mut transcripts: Vec<Transcript>,
        subagents: Vec<Transcript>,
    ) -> Result<usize> {
        // The oldest first, so that a message belongs to its own session and not to a fork.
        transcripts.sort_by_cached_key(|transcript| {
            transcript.file.metadata().and_then(|file| file.modified()).ok()
        });
        let sizes = transcripts.iter().map(|transcript| transcript.size);
        let progress = style::progress("Importing, in kB:", Some(sizes.sum::<u64>() / 1000));
        let folder = memory::folder(project)?;
        let imported = Store::with(&folder, Caller::Command, |store| {
            // The spools say which launches were off the record.
            capture::fold_all(store, &folder)?;
            for subagent in &subagents {
                retract(store, subagent, &transcripts)?;
            }
            let mut added = 0;
            store.expect_many()?;
            for batch in batches(&transcripts) {
                added += match batch {
                    // It may be of any size, and is committed portion by portion.
                    [_] => self.import_each(store, batch, &progress)?,
                    _ => store.write(|| self.import_each(store, batch, &progress))?,
                };
            }
            store.tidy().map(|()| added)
        });
        imported.with_context(|| format!("cannot import into {}", project.root.display()))
    }

    fn import_each(
        &mut self,
        store: &Store,
        batch: &[Transcript],
        progress: &ProgressBar,
    ) -> Result<usize> {
        let mut added = 0;
        for Transcript { file, host, origin, .. } in batch {
            let advance = |bytes| progress.inc(bytes / 1000);
            let imported = match capture::import(store, (*host, &origin.session), file, advance) {
                Err(error) if memory::store::is_own_fault(&error) => return Err(error),
                imported => imported,
            };
            let (new, damage) = self.unless_failed(file, imported).unwrap_or_default();
            added += new;
            // An agent that is killed can leave a torn line, so this is no failure.
            if let Some(first) = damage.first {
                let lines = count(damage.lines, "line");
                report(file, &format!("left out {lines} of broken JSON, first line {first}"));
            }
        }
        Ok(added)
    }

    /// One bad file does not stop the others.
    fn unless_failed<T>(&mut self, file: &Path, result: Result<T>) -> Option<T> {
        self.failed |= result.is_err();
        result.inspect_err(|error| report(file, &format!("{error:#}"))).ok()
    }

    fn files_below(&mut self, folder: &Path) -> Vec<PathBuf> {
        let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter();
        let entries =
            entries.filter_map(|entry| self.unless_failed(folder, entry.map_err(Into::into)));
        let files =
            entries.filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path);
        files
            .filter(|file| {
                file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jsonl"))
            })
            .collect()
    }
}

fn batches(transcripts: &[Transcript]) -> impl Iterator<Item = &[Transcript]> {
    let mut bytes = 0;
    transcripts.chunk_by(move |last, next| {
        bytes += last.size;
        let fits = bytes + next.size <= BYTES_IN_A_COMMIT;
        if !fits {
            bytes = 0;
        }
        fits
    })
}

/// Earlier versions took some subagents' threads for sessions. One that was forked may hold the only
/// copy of what the person typed before, so it stays unless its parent is imported too.
fn retract(store: &Store, subagent: &Transcript, imported: &[Transcript]) -> Result<()> {
    let (agent, session) = (hookwright_agents::agent(subagent.host), &subagent.origin.session);
    if !agent.names_subagents_apart() || store.next_place(session)?.is_none() {
        return Ok(());
    }
    let parent = agent.forked_from(&subagent.file)?;
    if parent.is_none_or(|parent| imported.iter().any(|other| other.origin.session == parent)) {
        capture::retract(store, session)?;
    }
    Ok(())
}

fn report(file: &Path, problem: &str) {
    warn(one_line(&format!("{}: {problem}", file.display())));
}

/// A session in which nothing was said leaves a file that is empty or holds only bookkeeping.
fn is_unused_session(file: &Path) -> bool {
    let text = files::read_text(file, UNUSED_SESSION_LIMIT).ok().flatten();
    let has_type = |line: Value| line.get("type").is_some();
    let is_bookkeeping =
        |line: &str| line.trim().is_empty() || json::parse(line.as_bytes()).is_ok_and(has_type);
    text.is_some_and(|text| text.lines().all(is_bookkeeping))
}
