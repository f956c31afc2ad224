//! A notice on the desktop and in the terminal.

use anyhow::{Result, ensure};
use hookwright_agents::reply::Reply;
use hookwright_base::text;

use crate::hook::Hook;
use crate::workflow::Argv;

const LIMIT: usize = 200;

pub fn send(hook: &Hook, message: &str, reply: &mut Reply) -> Result<()> {
    let project = hook.project.root.file_name().unwrap_or_default().to_string_lossy();
    let title = text::one_line(&format!("{} in {project}", hook.event.sender().title()));
    let message = text::cut(&text::one_line(message), LIMIT).into_owned();
    // The title comes first, since some terminals read a leading number as a command.
    let sequence = format!("\x1b]9;{title}: {message}\x07");
    let in_terminal = if hook.event.accepts.terminal {
        reply.terminal = Some(sequence);
        true
    } else {
        write_to_terminal(&sequence)
    };
    reply.acted();
    let desktop = desktop_command(&title, &message);
    if which::which(desktop.name()).is_ok() {
        return desktop.detach(&hook.project.root);
    }
    ensure!(in_terminal, "`{}` is not on PATH", desktop.name().display());
    Ok(())
}

/// For an agent that writes nothing to its terminal for a hook. Says whether the hook has one.
fn write_to_terminal(sequence: &str) -> bool {
    std::env::var_os("TERM").is_some() && std::fs::write("/dev/tty", sequence).is_ok()
}

fn desktop_command(title: &str, message: &str) -> Argv {
    if cfg!(target_os = "macos") {
        let script = "on run argv\ndisplay notification (item 2 of argv) with title (item 1 of argv)\nend run";
        Argv::new(["osascript", "-e", script, title, message])
    } else {
        // Notification servers read the body as markup, and notify-send reads backslash escapes.
        let body = message.replace('&', "&amp;").replace('<', "&lt;").replace('\\', "\\\\");
        Argv::new(["notify-send", "--", title, &body])
    }
}
