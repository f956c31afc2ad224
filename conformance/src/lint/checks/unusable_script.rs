use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use hookwright_schemas::Host;

use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::{Script, Subject};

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

pub fn check(hook: &Subject) -> Option<Finding> {
    let (message, fix) = hook.scripts().find_map(|script| fault(hook, &script))?;
    Some(hook.finding(
        &CHECK,
        message,
        "The script never runs, so whatever it would do or decide is lost.",
        fix,
    ))
}

fn fault(hook: &Subject, script: &Script) -> Option<(String, String)> {
    let file = hook.file_of(script)?;
    let name = file.display();
    let Ok(metadata) = file.metadata() else {
        let is_known_place = hook.site.certain || !file.starts_with(&hook.site.root);
        let fault =
            (format!("{name} does not exist."), "Correct the path, or add the file.".to_owned());
        return (is_known_place && !may_be_absent(hook, script)).then_some(fault);
    };
    if !script.direct || !metadata.is_file() {
        return None;
    }
    if metadata.permissions().mode() & 0o111 == 0 {
        return Some((
            format!("{name} is not executable."),
            "Set its execute bit with `chmod +x`.".to_owned(),
        ));
    }
    let shebang = shebang(&file)?;
    if shebang.ends_with('\r') {
        return Some((
            format!("The first line of {name} ends in CR LF."),
            "Save it with LF line ends.".to_owned(),
        ));
    }
    let interpreter = shebang
        .split_whitespace()
        .find(|word| *word != "/usr/bin/env" && !word.starts_with('-') && !word.contains('='))?;
    which::which(interpreter).is_err().then(|| {
        (
            format!("{name} needs {interpreter}, which is not installed."),
            "Install it, or correct the script's first line.".to_owned(),
        )
    })
}

/// Whether the command line tests for the script, has another to fall back on, or may build it first.
fn may_be_absent(hook: &Subject, script: &Script) -> bool {
    let mut earlier = hook.line.calls.iter().take_while(|call| !std::ptr::eq(*call, script.call));
    script.call.flow.conditional
        || hook.line.bashism == Some("[[ ]]")
        || hook.scripts().any(|other| other.call.flow.fallback)
        || earlier.any(|call| !call.is(&["cat", "cd", "echo", "export", "jq", "printf"]))
}

fn shebang(file: &Path) -> Option<String> {
    let mut start = Vec::new();
    fs_err::File::open(file).ok()?.take(SHEBANG_BYTES).read_to_end(&mut start).ok()?;
    String::from_utf8_lossy(&start).strip_prefix("#!")?.split('\n').next().map(str::to_owned)
}
