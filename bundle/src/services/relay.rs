//! Lets our own commands work inside an agent's sandbox, where our state is read-only.
//!
//! Hooks run outside the sandbox. Before a call that runs one of our commands, the hook names a
//! temp folder. The command leaves a request there, and the hook after the call carries it out.
//! Whatever runs in the sandbox can write such a request, so the command line accepts only a few
//! harmless commands this way.

use std::io::{ErrorKind, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use hookwright_agents::event::{Action, ToolCall};
use hookwright_base::any_path::AnyPath;
use hookwright_base::project::Project;
use hookwright_base::state::{self, Folder};
use hookwright_base::{deadline, files, places, process, text};
use serde::{Deserialize, Serialize};
use subprocess::Exec;

/// Set for a command that a hook runs on request, to the project that it must stay in.
const VARIABLE: &str = "HOOKWRIGHT_RELAYED_IN";
const INVITATION: &str = "relay.json";
/// How long after its call began a command may ask.
const INVITATION_LIFE: Duration = Duration::from_mins(30);
const REQUEST_LIMIT: u64 = 8 << 20;
const RUN_LIMIT: Duration = Duration::from_secs(25);

#[derive(Serialize, Deserialize)]
struct Invitation {
    #[serde(with = "AnyPath")]
    root: PathBuf,
    #[serde(with = "AnyPath")]
    folder: PathBuf,
    at: SystemTime,
}

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub args: Vec<String>,
    #[serde(with = "AnyPath")]
    pub cwd: PathBuf,
    pub stdin: String,
}

pub fn runs_our_command(call: &ToolCall) -> bool {
    let Action::Shell { command, .. } = &call.action else { return false };
    ["undo", "remember", "stage"].iter().any(|word| command.contains(word))
        && command.contains(env!("CARGO_PKG_NAME"))
}

/// The project that this process must stay in, if a hook runs it on request.
pub fn confinement() -> Option<PathBuf> {
    std::env::var_os(VARIABLE).map(PathBuf::from)
}

/// One folder for each work tree, so that no other project's hook takes a request.
fn requests(project: &Project) -> Result<Folder> {
    let name = text::digest(project.worktree()?.path().as_os_str().as_encoded_bytes());
    Ok(Folder::new(std::env::temp_dir().join(format!("hookwright-{name}"))))
}

fn is_private(folder: &Path) -> bool {
    let user = rustix::process::geteuid().as_raw();
    folder.symlink_metadata().is_ok_and(|found| {
        found.is_dir() && found.uid() == user && found.mode().trailing_zeros() >= 6
    })
}

/// Tells the commands of the coming call where to leave their requests.
pub fn invite(project: &Project) -> Result<()> {
    let folder = requests(project)?.create()?.to_owned();
    ensure!(is_private(&folder), "{} belongs to somebody else", folder.display());
    places::state()?.update(INVITATION, |open: &mut Vec<Invitation>| {
        open.retain(|earlier| earlier.is_current() && earlier.root != project.root);
        open.push(Invitation { root: project.root.clone(), folder, at: SystemTime::now() });
    })
}

impl Invitation {
    fn is_current(&self) -> bool {
        self.at.elapsed().is_ok_and(|age| age < INVITATION_LIFE) && self.folder.exists()
    }
}

/// Where to leave a request, if our state cannot be written and a hook is waiting for one.
pub fn open_invitation(cwd: &Path) -> Option<PathBuf> {
    let state = places::state().ok()?;
    let refusal = state.open("relay.json.lock", fs_err::OpenOptions::new().write(true)).err()?;
    if !(state::is_io(&refusal, ErrorKind::ReadOnlyFilesystem)
        || state::is_io(&refusal, ErrorKind::PermissionDenied))
    {
        return None;
    }
    let open: Vec<Invitation> = state.load(INVITATION).ok()?;
    open.into_iter()
        .rfind(|invitation| invitation.is_current() && cwd.starts_with(&invitation.root))
        .map(|invitation| invitation.folder)
}

pub fn leave(folder: &Path, request: &Request) -> Result<()> {
    let name = format!("{}-{}", jiff::Timestamp::now().as_nanosecond(), std::process::id());
    let written = fs_err::File::create_new(folder.join(name))
        .and_then(|mut file| file.write_all(&serde_json::to_vec(request)?));
    written.context(
        "this sandbox allows no change to Hookwright's store, so the person must run the command",
    )
}

/// The requests that the last call has left, oldest first.
pub fn take(project: &Project) -> Result<Vec<Request>> {
    let folder = requests(project)?;
    if !is_private(folder.path()) {
        return Ok(Vec::new());
    }
    let mut paths: Vec<PathBuf> =
        fs_err::read_dir(folder.path())?.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    let mut taken = Vec::new();
    for path in paths {
        let text = files::read_text(&path, REQUEST_LIMIT).ok().flatten();
        // Whoever removes it carries it out.
        if std::fs::remove_file(&path).is_ok() {
            taken.extend(text.and_then(|text| serde_json::from_str::<Request>(&text).ok()));
        }
    }
    Ok(taken)
}

/// Runs the command outside the sandbox. Gives whether it succeeded, and what it printed.
pub fn carry_out(project: &Project, request: Request) -> Result<(bool, String)> {
    let cwd = files::resolve(&request.cwd);
    ensure!(cwd.starts_with(&project.root), "{} is outside the project", cwd.display());
    // The call may have deleted the folder that it ran in.
    let existing = cwd.ancestors().find(|folder| folder.exists()).unwrap_or(&cwd);
    let command = Exec::cmd(places::own_program()?)
        .args(&request.args)
        .cwd(existing)
        .env(VARIABLE, &project.root);
    let finished =
        deadline::paused(|| process::run(command.stdin(request.stdin.into_bytes()), RUN_LIMIT))?;
    let printed = [finished.stdout, finished.stderr].concat();
    Ok((finished.status.success(), String::from_utf8_lossy(&printed).trim().to_owned()))
}
