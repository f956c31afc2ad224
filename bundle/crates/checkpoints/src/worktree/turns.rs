//! A session's turns and calls, and what it has yet to be told.

use super::{Occasion, Worktree};
use crate::authorship::Origin;
use crate::history;
use crate::losses::Lost;
use crate::scan::Scope;
use crate::sessions::{self, Call, Gap, Outcome, Window};
use crate::version::{self};
use anyhow::Result;
use std::path::PathBuf;
use std::time::Duration;

impl Worktree {
    /// Ends the session's last turn, which may have been interrupted, and begins the next.
    pub fn begin_turn(&mut self, patience: Duration) -> Result<()> {
        let taken = self.catch_up(patience);
        let log_start = history::length(&self.store)?;
        self.close_turn();
        if let Some(key) = self.session {
            let session = self.state.session(key);
            (session.turn, session.log_start) = (0, log_start);
            session.displaced.retain(|(_, owner)| owner.origin(key) == Origin::Other);
        }
        self.state.interlude = None;
        taken
    }

    /// The agent has stopped. If a hook makes it go on, the turn goes on too.
    pub fn end_turn(&mut self, patience: Duration) -> Result<()> {
        let taken = self.checkpoint(Scope::All, patience);
        self.close_turn();
        taken
    }

    pub fn end_session(&mut self, patience: Duration) -> Result<()> {
        // The end of a turn has taken a checkpoint already, unless the turn was interrupted.
        let is_interrupted = self.state.calls.iter().any(|call| Some(call.session) == self.session);
        let taken = if is_interrupted { self.catch_up(patience) } else { Ok(()) };
        self.close_turn();
        if let Some(key) = self.session {
            self.state.session(key).is_over = true;
        }
        taken
    }

    fn close_turn(&mut self) {
        let Some(key) = self.session else { return };
        self.state.calls.retain(|call| call.session != key);
        self.state.session(key).has_run_program = false;
    }

    /// Notes that a call is about to run. A checkpoint must just have been taken for it.
    pub fn begin_call(&mut self, call: &Call) {
        let Some(window) = self.window(call) else { return };
        self.state.session(window.session).has_run_program |=
            call.files.is_none() && call.asked_about.is_none();
        self.state.session(window.session).outside.expect(&call.outside);
        // Hooks in two scopes both report the call.
        if window.id.is_some() {
            self.state.calls.retain(|known| !known.is_running(&window));
        }
        self.state.calls.push(window);
    }

    fn window(&self, call: &Call) -> Option<Window> {
        let inside = |file: &PathBuf| Some(file.strip_prefix(&self.root).ok()?.into());
        Some(Window {
            session: self.session?,
            id: call.id.as_deref().map(sessions::key_of),
            start: version::now(),
            end: None,
            files: call.files.as_ref().map(|files| files.iter().filter_map(inside).collect()),
            asked_about: call.asked_about,
            lingers: call.lingers,
            restores: call.restores,
        })
    }

    /// Looks at what a call has done.
    pub fn end_call(&mut self, call: &Call, outcome: Outcome, patience: Duration) -> Result<()> {
        let Some(reported) = self.window(call) else { return Ok(()) };
        let mut call = match self.state.calls.iter().rposition(|known| known.is_running(&reported))
        {
            Some(place) => self.state.calls.remove(place),
            // The checkpoint before it has failed. It goes in the turn, but makes nothing the agent's.
            None => Window { start: self.last_event, restores: true, ..reported },
        };
        let end = *call.end.insert(version::now());
        if !call.restores {
            self.state.session(call.session).outside.add_call(call.start, end);
        }
        match &call.files {
            // A file tool that failed has written nothing.
            Some(_) if outcome == Outcome::Failed => Ok(()),
            Some(files) => {
                let paths: Vec<PathBuf> = files.iter().map(|file| self.root.join(file)).collect();
                self.take(Scope::Files(&paths), Occasion::AfterCall(&call), patience)
            }
            None => {
                let scope = if self.state.files <= self.settings.small_tree {
                    Scope::All
                } else {
                    Scope::Uncommitted
                };
                self.state.calls.push(call.clone());
                self.take(scope, Occasion::AfterCall(&call), patience)
            }
        }
    }

    /// The work that this session's calls have destroyed since it last asked.
    pub fn take_losses(&mut self) -> Vec<Lost> {
        let mut losses = std::mem::take(&mut self.losses);
        if let Some(key) = self.session {
            losses.append(&mut self.state.session(key).untold);
        }
        losses
    }

    /// What has no copy, of which nobody has been told yet.
    pub fn take_gaps(&mut self) -> Vec<(PathBuf, Gap)> {
        self.state.take_gaps()
    }

    /// Leaves word for the model of each session, which otherwise believes its changes to be there.
    pub fn leave_note(&mut self, note: &str) {
        for (key, session) in &mut self.state.sessions {
            let is_running_it =
                self.state.calls.iter().any(|call| call.session == *key && call.restores);
            if !is_running_it {
                session.note = Some(note.to_owned());
            }
        }
    }

    pub fn take_note(&mut self) -> Option<String> {
        self.state.session(self.session?).note.take()
    }
}
