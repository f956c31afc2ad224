//! The first pass: each input once, from fresh state.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::Result;

use super::{Probe, fault, input, is_sound};
use crate::inputs::{Generator, Origin, Sample, plan};
use crate::parallel;
use crate::report::HookResult;
use crate::run::{Hook, Lack, Seen, behind_silence, files_needed};
use crate::verdict::{Decision, End, Role};

/// Past this, a hook gets fewer variations.
const SLOW: Duration = Duration::from_millis(600);

const MOST_TIMES: usize = 10_000;

/// After this many runs that all lacked something, more would teach nothing.
const MOST_FUTILE: u64 = 3;

/// A guard that has not yet acted gets up to this many times its share of inputs.
const SEARCH: usize = 4;

#[derive(Default)]
pub(super) struct Survey {
    /// Every run but those on generated payloads, which are only counted.
    pub seen: Vec<Seen>,
    /// The first run to show each fault.
    pub faulty: Vec<Seen>,
    /// The hook hangs or floods, so running it more would only cost time.
    pub cut_short: bool,
    /// It leaves its input unread, so that one payload is as good as another.
    pub is_deaf: bool,
    /// The tools that payloads were generated for. Empty for all.
    pub tools: Vec<String>,
    outcomes: BTreeMap<String, u64>,
    times: Vec<Duration>,
    spent: Duration,
    lacking: u64,
    broken: BTreeSet<&'static str>,
}

/// The survey while several cores add to it.
struct Pass<'a> {
    probe: &'a Probe<'a>,
    survey: Mutex<Survey>,
}

impl Pass<'_> {
    fn lock(&self) -> MutexGuard<'_, Survey> {
        self.survey.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` where a run would teach nothing. An input that was asked for is not left out for time.
    fn run(&self, sample: &Sample, is_asked_for: bool) -> Result<Option<Seen>> {
        let survey = self.lock();
        let is_futile = survey.lacking >= MOST_FUTILE
            && survey.lacking == survey.outcomes.values().sum::<u64>();
        if survey.cut_short || (is_futile && !is_asked_for) {
            return Ok(None);
        }
        if survey.spent > self.probe.effort.allowance && !is_asked_for {
            self.probe.note("It is slow, so some of the built-in inputs were left out.");
            return Ok(None);
        }
        drop(survey);
        let seen = self.probe.run(sample.clone())?;
        if self.spoiled_own_file(&seen)? {
            return Ok(None);
        }
        self.lock().count(&seen);
        Ok(Some(seen))
    }

    /// A path in a hook's text may be its own state or program, which our made-up file then spoils.
    /// That is so if the file alone makes another payload go wrong in the same way.
    fn spoiled_own_file(&self, seen: &Seen) -> Result<bool> {
        let hook = self.probe.hook;
        let trouble = |seen: &Seen| (seen.lack.clone(), fault(hook, seen).map(|it| it.check.id));
        if seen.sample().origin != Origin::Mined || trouble(seen) == (None, None) {
            return Ok(false);
        }
        let files = files_needed(hook.event, &seen.trial);
        let other = self.lock().seen.iter().find(|other| trouble(other) != trouble(seen)).cloned();
        let Some(mut sample) = other.map(|other| other.trial.sample) else { return Ok(false) };
        sample.files.extend(files.into_iter().map(|file| (file.path, file.content)));
        Ok(trouble(&self.probe.run(sample)?) == trouble(seen))
    }

    fn send(&self, samples: &[Sample]) -> Result<()> {
        let runs = self
            .probe
            .bench
            .filter_map(samples, |sample| self.run(sample, sample.origin == Origin::Author))?;
        let mut survey = self.lock();
        for seen in runs {
            survey.keep_if_faulty(self.probe, &seen);
            survey.seen.push(seen);
        }
        Ok(())
    }

    fn send_generated(&self, tools: &[String], count: u64) -> Result<()> {
        let (probe, next) = (self.probe, AtomicU64::new(0));
        parallel::on_each(probe.bench.width.min(count as usize), || {
            let generator = Generator::new(probe.hook.event, tools, probe.suite.seed)?;
            while let Some(number) =
                Some(next.fetch_add(1, Relaxed)).filter(|number| *number < count)
            {
                let sample = generator.sample(number)?;
                if probe.hook.selects(&sample) {
                    let Some(seen) = self.run(&sample, probe.suite.generated.is_some())? else {
                        break;
                    };
                    self.lock().keep_if_faulty(probe, &seen);
                }
            }
            Ok(())
        })?;
        Ok(())
    }
}

impl Survey {
    pub fn take(probe: &Probe) -> Result<Self> {
        let (hook, effort) = (probe.hook, probe.effort);
        let built_in =
            if probe.suite.payload.is_some() { Vec::new() } else { plan::for_hook(hook)? };
        let mut samples: Vec<_> =
            probe.own.iter().filter(|sample| hook.selects(sample)).cloned().collect();
        let own = samples.len();
        samples.extend(built_in);
        let pass = Pass { probe, survey: Mutex::default() };

        // The first run goes alone. It may show that the hook hangs, or that it does not look at its input.
        pass.send(&samples[..samples.len().min(1)])?;
        let is_deaf = pass.lock().seen.first().is_some_and(|seen| !seen.traces.read_input)
            && !input::may_read_variables(hook);
        let share = if is_deaf { effort.pick(4, 2) } else { effort.inputs };
        let mut sent = samples.len().min(own.saturating_add(share));
        pass.send(samples.get(1..sent).unwrap_or_default())?;
        let most = samples.len().min(sent.saturating_mul(SEARCH));
        while sent < most && !is_deaf && is_guard(hook) && !pass.lock().ever_decides() {
            pass.send(&samples[sent..most.min(sent + 2)])?;
            sent += 2;
        }

        let tools = plan::tools_to_generate(hook, &samples);
        let fewest = if samples.is_empty() { 4 } else { 0 };
        let usual =
            if probe.suite.payload.is_some() || is_deaf { 0 } else { effort.generated.max(fewest) };
        pass.send_generated(&tools, probe.suite.generated.unwrap_or(usual))?;
        let mut survey = pass.survey.into_inner().unwrap_or_else(PoisonError::into_inner);
        survey.times.sort();
        Ok(Self { is_deaf, tools, ..survey })
    }

    fn count(&mut self, seen: &Seen) {
        *self.outcomes.entry(seen.summary()).or_default() += 1;
        if self.times.len() < MOST_TIMES {
            self.times.push(seen.traces.uncrowded);
        }
        self.spent += seen.traces.uncrowded;
        self.lacking += u64::from(seen.lack.is_some());
        self.cut_short |= seen.run.end == End::Timeout || seen.traces.flooded;
    }

    fn keep_if_faulty(&mut self, probe: &Probe, seen: &Seen) {
        if let Some(lack) = &seen.lack {
            probe.tally.lack.get_or_init(|| lack.clone());
        }
        if fault(probe.hook, seen).is_some_and(|fault| self.broken.insert(fault.check.id)) {
            self.faulty.push(seen.clone());
        }
    }

    /// The runs that can stand as controls.
    pub fn sound<'a>(&'a self, hook: &Hook) -> impl Iterator<Item = &'a Seen> {
        self.seen.iter().filter(move |seen| is_sound(hook, seen))
    }

    /// The time that this share of runs stayed within.
    pub fn percentile(&self, percent: usize) -> Duration {
        self.times
            .get(self.times.len().saturating_sub(1) * percent / 100)
            .copied()
            .unwrap_or_default()
    }

    pub fn is_slow(&self) -> bool {
        self.percentile(50) > SLOW
    }

    pub fn ever_attempts(&self) -> bool {
        self.seen.iter().any(Seen::attempts)
    }

    fn ever_decides(&self) -> bool {
        self.seen.iter().any(|seen| seen.attempts() || seen.outcome.decision == Decision::Approve)
    }

    pub fn describe(&self, probe: &Probe, result: &mut HookResult) {
        [result.median_ms, result.p95_ms] =
            [50, 95].map(|percent| self.percentile(percent).as_micros() as f64 / 1000.0);
        result.outcomes = self.outcomes.clone();
        result.runs = probe.tally.runs.load(Relaxed);
        let written: BTreeSet<_> =
            self.seen.iter().flat_map(|seen| &seen.written).map(|file| &file.path).collect();
        result.wrote = written.into_iter().take(20).cloned().collect();
        result.notes.append(&mut probe.tally.notes.lock().unwrap_or_else(PoisonError::into_inner));
        if let Some(reason) = self.why_untested(probe) {
            result.not_run = Some(reason);
        }
    }

    fn why_untested(&self, probe: &Probe) -> Option<String> {
        if let Some(lack) = probe.tally.lack.get() {
            return Some(lack.to_string());
        }
        if self.outcomes.is_empty() {
            return Some("no payload matches its matcher or `if`: add one with --cases".to_owned());
        }
        let only_proceeds = self.outcomes.keys().all(|outcome| outcome == "proceed");
        if !only_proceeds || !self.faulty.is_empty() {
            return None;
        }
        let is_inert = !self.seen.iter().any(Seen::has_effect);
        let tried_network = self.seen.iter().find(|seen| seen.traces.tried_network);
        let suspect = tried_network.or(self.seen.first().filter(|_| is_inert));
        if let Some(lack) = suspect.and_then(|seen| behind_silence(probe.bench, probe.hook, seen)) {
            Some(lack.to_string())
        } else if is_inert && !probe.keeps_state() {
            Some(Lack::Writing.to_string())
        } else if is_guard(probe.hook) {
            Some("no input made it object: add one that it should stop with --cases".to_owned())
        } else {
            is_inert.then(|| {
                "no input made it do anything: add one that it should act on with --cases"
                    .to_owned()
            })
        }
    }
}

/// Whether it runs where a hook can refuse something, and its text speaks of doing so.
pub(super) fn is_guard(hook: &Hook) -> bool {
    const REFUSALS: [&str; 11] = [
        "deny\"",
        "deny'",
        "deny\\",
        "\"block\"",
        "'block'",
        "\"block\\",
        "\"ask\"",
        "exit 2",
        "exit(2",
        "exitCode = 2",
        "BLOCKED",
    ];
    let role = hook.abilities().role;
    matches!(role, Role::BeforeTool | Role::Permission | Role::Prompt | Role::Stop)
        && hook.contains_any(&REFUSALS)
}
