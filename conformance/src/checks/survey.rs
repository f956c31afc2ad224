//! The first pass: every input once, each from fresh state.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::{Probe, blame_isolation, budget, fault, hang};
use crate::inputs::seeds::{self, Speller};
use crate::inputs::{Generator, Origin, Sample, mined, recordings};
use crate::report::HookResult;
use crate::run::Seen;
use crate::verdict::Role;

const USUAL_GENERATED: u64 = 12;

/// A slow hook is given no more of the built-in inputs after this long.
const ALLOWANCE: Duration = Duration::from_secs(20);

/// Past this, a hook gets fewer variations.
const SLOW: Duration = Duration::from_millis(600);

const MOST_TIMES: usize = 10_000;

#[derive(Default)]
pub(super) struct Survey {
    /// Every run but those on generated payloads, which are only counted.
    pub seen: Vec<Seen>,
    /// The first run to show each fault.
    pub faulty: Vec<Seen>,
    /// The hook hangs or floods, so running it more would only cost time.
    pub cut_short: bool,
    pub outcomes: BTreeMap<String, u64>,
    /// The tools that payloads were generated for. Empty for all.
    pub tools: Vec<String>,
    times: Vec<Duration>,
    skipped: bool,
    broken: BTreeSet<&'static str>,
}

impl Survey {
    pub fn take(probe: &Probe) -> Result<Self> {
        let (samples, started) = (samples(probe)?, Instant::now());
        let shared = Mutex::new(Self::default());
        let run = |sample: Sample, optional: bool| {
            let late = optional && started.elapsed() > ALLOWANCE;
            lock(&shared).skipped |= late;
            if late || lock(&shared).cut_short {
                return Ok(None);
            }
            let seen = probe.run(sample)?;
            blame_isolation(probe.bench, &seen)?;
            lock(&shared).count(probe, &seen);
            Ok(Some(seen))
        };
        let seen = probe
            .bench
            .filter_map(&samples, |sample| run(sample.clone(), sample.origin != Origin::Author))?;
        lock(&shared).keep_faulty(probe, &seen);

        let wanted = probe.suite.generated.unwrap_or(if probe.suite.payload.is_some() {
            0
        } else {
            USUAL_GENERATED
        });
        let tools = tools_to_generate(probe, &samples);
        let next = AtomicU64::new(0);
        probe.bench.on_each_core(|| {
            let generator = Generator::new(probe.hook.event, &tools, probe.suite.seed)?;
            for number in std::iter::repeat_with(|| next.fetch_add(1, Relaxed))
                .take_while(|number| *number < wanted)
            {
                let sample = generator.sample(number)?;
                if probe.hook.selects(&sample) {
                    let Some(seen) = run(sample, probe.suite.generated.is_none())? else { break };
                    lock(&shared).keep_faulty(probe, &[seen]);
                }
            }
            Ok(())
        })?;
        let mut survey = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
        survey.times.sort();
        Ok(Self { seen, tools, ..survey })
    }

    fn count(&mut self, probe: &Probe, seen: &Seen) {
        *self.outcomes.entry(seen.summary()).or_default() += 1;
        if self.times.len() < MOST_TIMES {
            self.times.push(seen.run.elapsed);
        }
        self.cut_short |=
            hang::overrun(probe.hook, seen).or(budget::flood(probe.hook, seen)).is_some();
    }

    fn keep_faulty(&mut self, probe: &Probe, runs: &[Seen]) {
        let is_new = |seen: &&Seen| {
            fault(probe.hook, seen).is_some_and(|fault| self.broken.insert(fault.check.id))
        };
        let new: Vec<_> = runs.iter().filter(is_new).cloned().collect();
        self.faulty.extend(new);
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

    pub fn describe(&self, probe: &Probe, result: &mut HookResult) {
        let milliseconds = |percent| self.percentile(percent).as_micros() as f64 / 1000.0;
        (result.median_ms, result.p95_ms) = (milliseconds(50), milliseconds(95));
        result.outcomes = self.outcomes.clone();
        let written: BTreeSet<_> =
            self.seen.iter().flat_map(|seen| &seen.written).map(|file| &file.path).collect();
        result.wrote = written.into_iter().take(20).cloned().collect();
        let guards =
            matches!(probe.hook.abilities().role, Role::BeforeTool | Role::Permission | Role::Stop);
        let is_inert =
            |seen: &Seen| seen.written.is_empty() && seen.run.stdout == self.seen[0].run.stdout;
        let note = if self.outcomes.is_empty() {
            Some("Not tested: no payload matches its matcher or `if`. Add one with --cases.")
        } else if self.ever_attempts() || !self.faulty.is_empty() {
            None
        } else if guards {
            Some(
                "It never blocked, so its deny branch, if it has one, is untested. Add a payload that it should stop with --cases.",
            )
        } else {
            self.seen.iter().all(is_inert).then_some("Its behaviour never varied with its input. Add a payload that it should act on with --cases.")
        };
        result.notes.extend(note.map(String::from));
        result.notes.extend(
            self.skipped
                .then(|| "It is slow, so some of the built-in inputs were left out.".into()),
        );
    }
}

fn lock(survey: &Mutex<Survey>) -> MutexGuard<'_, Survey> {
    survey.lock().unwrap_or_else(PoisonError::into_inner)
}

fn samples(probe: &Probe) -> Result<Vec<Sample>> {
    let hook = probe.hook;
    let mut samples = probe.own.clone();
    if probe.suite.payload.is_none() {
        let speller = Speller::new(hook.event);
        let mined = mined::actions(hook).into_iter().map(|action| (action, Origin::Mined));
        let actions = seeds::actions()?.into_iter().chain(mined);
        samples.extend(actions.filter_map(|(action, origin)| speller.spell(&action, origin)));
        samples.extend(recordings::distinct(hook.event));
        if !samples.iter().any(|sample| hook.selects(sample)) {
            let names = hook.entry.matcher.iter().flat_map(|matcher| matcher.split(['|', ',']));
            let names =
                names.map(|name| name.replace(".*", "demo").replace(['^', '$', '(', ')', ' '], ""));
            samples.extend(
                names
                    .filter(|name| name.starts_with("mcp"))
                    .filter_map(|name| speller.other_tool(&name)),
            );
        }
    }
    samples.retain(|sample| hook.selects(sample));
    Ok(samples)
}

/// Under a matcher, payloads are generated for the tools that it selects, so that few are wasted.
fn tools_to_generate(probe: &Probe, samples: &[Sample]) -> Vec<String> {
    let narrowed = probe.hook.entry.matcher.is_some() && probe.hook.event.is_tool_event();
    let seeded = samples.iter().filter(|sample| narrowed && sample.origin == Origin::Harmless);
    seeded.map(Sample::tool).collect::<BTreeSet<_>>().into_iter().map(String::from).collect()
}
