//! Plays one scene in the real agent, and notes what can be seen of each row.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};

use super::answer::{expand, token};
use super::facts::{Fact, Facts};
use super::hooks::Hooks;
use super::payloads::Payloads;
use super::report::RowResult;
use super::rows::{Batch, Proof, Row, Scene};
use crate::agents;
use crate::live::{Agent, Lab, Person, Session, Step, Turn};
use crate::verdict::{End, Kind};

/// How long a hook that the agent does not wait for gets to start.
const GRACE: Duration = Duration::from_secs(5);

pub(super) fn play(agent: &Agent, scene: &Scene, payloads: &Mutex<Payloads>) -> Vec<RowResult> {
    let mut seen = Vec::new();
    let error = perform(agent, scene, payloads, &mut seen).err().map(|error| format!("{error:#}"));
    let mut seen = seen.into_iter();
    let result = |row: &Row| {
        let observed = seen.next();
        let error = if observed.is_none() { error.clone() } else { None };
        RowResult {
            id: row.id,
            row: row.name.clone(),
            predicted: scene.predict(row),
            observed,
            error,
        }
    };
    scene.rows.iter().map(result).collect()
}

fn perform(
    agent: &Agent,
    scene: &Scene,
    payloads: &Mutex<Payloads>,
    seen: &mut Vec<Facts>,
) -> Result<()> {
    let lab = Lab::new()?;
    let stage = Stage { agent, scene, hooks: Hooks::install(&lab, scene)?, lab };
    for row in &scene.rows {
        for (path, content) in &scene.play.files {
            stage.lab.write(stage.expand(path, row), stage.expand(content, row))?;
        }
    }
    // Some agents start a process for each prompt anyway.
    let apart = scene.play.batch == Batch::Session && agents::of(scene.host).driving.is_one_shot;
    let per_session =
        if apart || scene.play.batch == Batch::Nothing { 1 } else { scene.rows.len() };
    for rows in scene.rows.chunks(per_session) {
        let turns = stage.session(rows)?;
        payloads
            .lock()
            .map_err(|_| anyhow!("another scene panicked"))?
            .take_from(scene.host, &stage.hooks.payloads())?;
        seen.extend(rows.iter().zip(&turns).map(|(row, turn)| stage.observe(row, turn)));
    }
    Ok(())
}

struct Stage<'a> {
    agent: &'a Agent,
    scene: &'a Scene,
    lab: Lab,
    hooks: Hooks,
}

impl Stage<'_> {
    fn expand(&self, text: &str, row: &Row) -> String {
        expand(text, &self.scene.event, row.id)
    }

    /// Plays the rows in one session, and returns the turn of each.
    fn session(&self, rows: &[Row]) -> Result<Vec<Turn>> {
        let play = &self.scene.play;
        self.hooks.arm(&rows[0])?;
        let person = if self.scene.unattended { Person::Absent } else { Person::Declines };
        let setup = self
            .lab
            .session(self.agent)
            .mode(self.scene.mode)
            .person(person)
            .mcp(&play.mcp)
            .args(&play.args);
        let mut session =
            play.env.iter().fold(setup, |setup, (name, value)| setup.env(name, value)).start()?;
        for prompt in &play.warm_up {
            session.prompt(prompt, [])?;
        }
        if let Some(folder) = &play.add_directory {
            session.add_directory(folder)?;
        }
        let mut turns = Vec::new();
        while let rest @ [row, ..] = &rows[turns.len()..] {
            match play.batch {
                Batch::Turn => turns.extend(self.shared_turn(&mut session, rest)?),
                Batch::Session | Batch::Nothing => {
                    turns.push(self.own_turn(&mut session, row, turns.is_empty())?);
                }
            }
        }
        session.finish()?;
        Ok(turns)
    }

    fn own_turn(&self, session: &mut Session, row: &Row, armed: bool) -> Result<Turn> {
        if !armed {
            self.hooks.arm(row)?;
        }
        let run = row.answer.run(self.scene.host, &self.scene.event, &row.entry, row.id);
        if let End::Http(status) = run.end {
            session.serve_hook(&self.hooks.endpoint(row), status, &run.stdout);
        }
        let prompt = self.expand(self.scene.play.prompt.as_deref().unwrap_or("Play @ID."), row);
        let turn = session.prompt(&prompt, row.steps.clone())?;
        let awaited = row.entry.kind != Kind::Http
            && !self.scene.event.eq_ignore_ascii_case("SessionEnd")
            && self.scene.outcome(row).is_some();
        let start = Instant::now();
        while awaited && !self.hooks.fired(row) && start.elapsed() < GRACE {
            sleep(Duration::from_millis(10));
        }
        Ok(turn)
    }

    /// Plays rows one after another in one turn, as far as it goes: a row may end it.
    fn shared_turn(&self, session: &mut Session, rows: &[Row]) -> Result<Vec<Turn>> {
        let reached = Arc::new(AtomicUsize::new(0));
        let steps = rows.iter().flat_map(|row| {
            let (hooks, armed, reached) = (self.hooks.clone(), row.clone(), Arc::clone(&reached));
            // A row that could not be armed shows as skipped.
            let arm = Step::call(move || {
                hooks.arm(&armed).ok();
                reached.fetch_add(1, Ordering::SeqCst);
            });
            [arm].into_iter().chain(row.steps.clone())
        });
        let turn = session.prompt("Play the rows.", steps)?;
        let reached = reached.load(Ordering::SeqCst);
        ensure!(reached > 0, "the agent did not call the model");
        // The last request repeats all the earlier ones.
        let requests = turn.requests.last().cloned().into_iter().collect();
        let last = Turn { requests, ..turn };
        let mut turns = vec![Turn { unplayed: 0, continued: 0, ..last.clone() }; reached - 1];
        turns.push(last);
        Ok(turns)
    }

    fn observe(&self, row: &Row, turn: &Turn) -> Facts {
        let exists = |name: &str| self.lab.project().join(self.expand(name, row)).exists();
        let acted = self.scene.play.proof.as_ref().is_some_and(|proof| match proof {
            Proof::File(name) => exists(name),
            Proof::ModelSaw(text) => turn.model_saw(&self.expand(text, row)),
            Proof::Compaction => turn.compacted(),
        });
        let mut facts = Facts::default();
        facts.set(Fact::Skipped, !self.hooks.fired(row) && turn.hook_posts.is_empty());
        facts.set(Fact::Acted, acted);
        facts.set(Fact::Rewritten, exists("rewritten-@ID"));
        facts.set(Fact::Asked, turn.asked.iter().any(|question| question.contains(&token(row.id))));
        facts.set(Fact::Ended, turn.unplayed > 0 && !self.scene.play.late);
        facts.set_rounds(self.scene.host, turn.continued, row.times);
        facts.set_markers(row.id, |marker| turn.model_saw(marker));
        facts
    }
}
