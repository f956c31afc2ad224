use super::{Fault, script};
use crate::finding::{Check, Level};
use crate::run::{Hook, Seen};
use crate::verdict::End;

pub static NO_PATH: Check = Check {
    id: "shape/no-worktree-path",
    level: Level::Must,
    summary: "A WorktreeCreate hook ends its output with the path of the folder that it made",
    why: "This hook takes the place of `git worktree add`, so a logger must not be registered here. Claude Code \
        takes the last line of stdout for the path. It refuses an absolute one that has `.` or `..` in it.",
    example: script(
        "WorktreeCreate",
        "cat >>~/events.log",
        "mkdir -p ~/trees/new\necho ~/trees/new",
    ),
};

pub(super) fn no_path(hook: &Hook, seen: &Seen) -> Option<Fault> {
    if hook.event.name != "WorktreeCreate" || seen.run.end != End::Exit(0) {
        return None;
    }
    let message = match seen.run.stdout.trim().lines().last() {
        None => "The hook printed no path.",
        Some(_) if !seen.traces.named_folder => {
            "The last line that the hook printed is not the path of a folder."
        }
        Some(path)
            if path.starts_with('/') && path.split('/').any(|part| matches!(part, "." | "..")) =>
        {
            "The hook printed an absolute path with `.` or `..` in it."
        }
        Some(_) => return None,
    };
    let effect = format!("{} fails to make any worktree.", hook.host().title());
    let fix = "Make the folder, print its resolved path last, and send all other output to stderr.";
    Some(Fault::new(&NO_PATH, message, effect, fix))
}
