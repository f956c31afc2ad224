//! `hookwright uninstall`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use hookwright_base::places;
use hookwright_schemas::Host;

use super::{Args, Run};
use crate::install::Plan;

pub fn uninstall(args: &Args, out: &mut dyn Write) -> Result<ExitCode> {
    let mut run = Run::start(args)?;
    let mut removed_any = false;
    for host in run.hosts(|_| true) {
        let removed = run.unregister(host);
        removed_any |= run.noting_failure(removed) == Some(true);
    }
    if !removed_any && run.failures.is_empty() {
        run.say(format!("There are no hooks of ours in the {} scope.", args.scope));
    }
    if args.dry_run {
        return run.finish(out);
    }
    let binary = run.home.binary();
    match run.ledger.still_needed_by(args.scope, &run.project.root) {
        Some(file) => run.say(format!("{} still has hooks, so the binary stays.", file.display())),
        None if removed_any || (binary.exists() && run.failures.is_empty()) => {
            std::mem::take(&mut run.ledger).remove_binary(&run.home)?;
            run.say(format!("Removed {}.", binary.display()));
        }
        None => {}
    }
    if let Some(state) = places::state().ok().filter(|state| state.path().exists()) {
        run.say(format!("The journal, undo copies and memory stay in {}.", state.path().display()));
    }
    run.finish(out)
}

impl Run<'_> {
    /// Whether the agent had entries of ours.
    fn unregister(&mut self, host: Host) -> Result<bool> {
        let Some(plan) = Plan::uninstall(&self.target(host)?, &self.project, &self.ledger)? else {
            return Ok(false);
        };
        let own_edit =
            format!("Delete the entries that call hookwright from {}.", plan.target.file.display());
        if self.args.dry_run {
            self.preview(&plan, &own_edit);
        } else {
            self.refuse_read_only(&plan, &own_edit)?;
            self.ledger.uninstall(&self.home, &plan)?;
            self.say_done(&plan, "removed from");
        }
        Ok(true)
    }
}
