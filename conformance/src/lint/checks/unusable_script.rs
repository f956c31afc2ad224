use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hookwright_schemas::Host;
use ignore::gitignore::Gitignore;

use crate::finding::{Check, Edit, Example, Finding, Form, Level};
use crate::lint::hook::{Script, Subject};
use crate::lint::shown;
use crate::text::regex;

pub static CHECK: Check = Check {
    id: "launch/unusable-script",
    level: Level::Must,
    summary: "The hook's script exists and can be started",
    why: "A script that is started directly needs its execute bit, and a first line that names an \
        installed interpreter and does not end in CR LF. What a failed start does depends on the \
        agent and the interpreter: a guard then allows every call, or blocks every call.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/gaurd.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

/// The kernel reads no more of a `#!` line.
const SHEBANG_BYTES: u64 = 256;

/// Interpreters that this machine may lack and the hook's users have.
const RUNTIMES: &[&str] = &[
    "bash",
    "zsh",
    "fish",
    "nu",
    "pwsh",
    "python",
    "python3",
    "uv",
    "uvx",
    "pipx",
    "node",
    "npx",
    "bun",
    "deno",
    "tsx",
    "ts-node",
    "ruby",
    "perl",
    "php",
    "lua",
    "swift",
    "osascript",
    "bb",
    "elixir",
    "nix-shell",
    "mise",
];

/// Programs that neither test for a script nor make one.
const MAKE_NO_SCRIPT: &[&str] =
    &["cat", "cd", "echo", "export", "jq", "printf", "mkdir", "set", "pwd"];

/// Folders that a package manager or a build fills.
const GENERATED: &[&str] = &["node_modules", ".venv", "venv", "vendor", "target"];

pub fn check(hook: &Subject) -> Option<Finding> {
    hook.scripts().find_map(|script| fault(hook, &script))
}

/// Why the hook cannot be tried here: its script is not at hand, and nothing says that it should be.
pub fn obstacle(hook: &Subject) -> Option<String> {
    let placeholder = regex!(r"\{\{[\w. ]+\}\}|\b__[A-Z_]+__\b|<%.*%>");
    if hook.site.is_sample
        && let Some(found) = placeholder.find(&hook.entry.command)
    {
        return Some(format!(
            "{} is a blank that is filled when this template is used",
            found.as_str()
        ));
    }
    hook.scripts().filter(|script| !may_be_absent(hook, script)).find_map(|script| {
        let source = &script.word.source;
        if hook.in_any_project(&script).is_some_and(|path| !hook.site.root.join(path).exists()) {
            return Some(format!("{source} is a file of the project that it is used in"));
        }
        let file = hook.file_of(&script).filter(|file| !file.exists())?;
        excuse(hook, &file).map(|excuse| format!("{source} {excuse}"))
    })
}

/// Why a missing file is no fault of the config's.
fn excuse(hook: &Subject, file: &Path) -> Option<&'static str> {
    let (site, home) = (hook.site, std::env::home_dir().unwrap_or_default());
    let is_own_settings = site.root == home;
    match file.strip_prefix(&site.root) {
        _ if site.is_sample => Some("is not beside this sample"),
        Ok(_) if is_own_settings && hook.entry.label().contains("PROJECT_DIR") => {
            Some("is a file of the project that it is used in")
        }
        Ok(_) if is_own_settings => None,
        Ok(_) if !site.certain => Some("is not beside this file"),
        Ok(path) if is_generated(&site.root, path) => {
            Some("is built or installed, and not here yet")
        }
        Err(_) if file.starts_with(home) && !is_own_settings => {
            Some("is not installed in your home folder")
        }
        _ => None,
    }
}

pub fn is_ignored_by_git(root: &Path, path: &Path) -> bool {
    for folder in root.ancestors() {
        let (ignored, _) = Gitignore::new(folder.join(".gitignore"));
        let inside = root.strip_prefix(folder).unwrap_or(root).join(path);
        let is_in_repository =
            folder == root || folder.ancestors().any(|above| above.join(".git").exists());
        if is_in_repository
            && !inside.has_root()
            && ignored.matched_path_or_any_parents(inside, false).is_ignore()
        {
            return true;
        }
        if !is_in_repository || folder.join(".git").exists() {
            break;
        }
    }
    false
}

fn is_generated(root: &Path, path: &Path) -> bool {
    // A submodule that was never fetched is an empty folder.
    let is_in_submodule = path.ancestors().skip(1).any(|folder| {
        root.join(".gitmodules").exists()
            && fs_err::read_dir(root.join(folder)).is_ok_and(|mut entries| entries.next().is_none())
    });
    is_ignored_by_git(root, path)
        || is_in_submodule
        || path.iter().any(|part| GENERATED.iter().any(|name| part == *name))
}

fn fault(hook: &Subject, script: &Script) -> Option<Finding> {
    let file = hook.file_of(script)?;
    let name = shown(&file);
    let finding = |cause: &str, fix: &str| {
        let effect = "The script never runs, so whatever it would do or decide is lost.";
        hook.finding(&CHECK, format!("{} {cause}.", name.display()), effect, fix)
    };
    let Ok(metadata) = file.metadata() else {
        if excuse(hook, &file).is_some() || may_be_absent(hook, script) {
            return None;
        }
        return Some(finding("does not exist", "Correct the path, or add the file."));
    };
    if !script.direct || !metadata.is_file() {
        return None;
    }
    if metadata.permissions().mode() & 0o111 == 0 && !hook.line.calls_any(&["chmod"]) {
        let finding = finding("is not executable", "Set its execute bit with `chmod +x`.");
        return Some(finding.fixed_by(vec![Edit::MakeExecutable(name.clone())]));
    }
    let shebang = shebang(&file)?;
    if shebang.ends_with('\r') {
        return Some(finding(
            "has CR LF at the end of its first line",
            "Save it with LF line ends.",
        ));
    }
    let interpreter = shebang
        .split_whitespace()
        .find(|word| *word != "/usr/bin/env" && !word.starts_with('-') && !word.contains('='))?;
    let bare = interpreter.trim_start_matches("/usr/bin/").trim_start_matches("/bin/");
    if RUNTIMES.contains(&bare) || bare.starts_with("python3.") || which::which(interpreter).is_ok()
    {
        return None;
    }
    let cause = format!("needs {interpreter}, which is not installed");
    Some(finding(&cause, "Install it, or correct the script's first line."))
}

/// Whether the command line tests for the script, has another to fall back on, or may build it first.
fn may_be_absent(hook: &Subject, script: &Script) -> bool {
    let mut earlier = hook.line.calls.iter().take_while(|call| !std::ptr::eq(*call, script.call));
    script.call.flow.conditional
        || hook.line.bashism == Some("[[ ]]")
        || hook.scripts().any(|other| other.call.flow.fallback)
        || earlier
            .any(|call| !call.is(MAKE_NO_SCRIPT) && !call.source().starts_with("git rev-parse"))
}

fn shebang(file: &Path) -> Option<String> {
    let mut start = Vec::new();
    fs_err::File::open(file).ok()?.take(SHEBANG_BYTES).read_to_end(&mut start).ok()?;
    String::from_utf8_lossy(&start).strip_prefix("#!")?.split('\n').next().map(str::to_owned)
}
