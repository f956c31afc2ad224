//! A repeatable series of payloads drawn from an event's schema.

use anyhow::{Result, anyhow};
use hookwright_schemas::Event;
use proptest::strategy::{BoxedStrategy, Strategy, ValueTree};
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::Value;

use super::{Origin, Sample, recordings};
use crate::generate;

pub(crate) struct Generator {
    event: &'static Event,
    strategy: BoxedStrategy<Value>,
    seed: u64,
}

impl Generator {
    /// With `tools`, every payload is for one of them.
    pub fn new(event: &'static Event, tools: &[String], seed: u64) -> Result<Self> {
        let each = tools
            .iter()
            .map(|tool| generate::tool_payloads(event, tool))
            .collect::<Result<Vec<_>>>()?;
        let strategy = if each.is_empty() {
            generate::payloads(event)?
        } else {
            proptest::strategy::Union::new(each).boxed()
        };
        Ok(Self { event, strategy, seed })
    }

    pub fn sample(&self, number: u64) -> Result<Sample> {
        Ok(self.wrap(number, self.tree(number)?.current()))
    }

    /// Offers `fails` ever simpler forms of that payload. `None` from it ends the search.
    pub fn shrink(
        &self,
        number: u64,
        mut fails: impl FnMut(&Sample) -> Result<Option<bool>>,
    ) -> Result<()> {
        let mut tree = self.tree(number)?;
        let mut best = self.wrap(number, tree.current());
        let mut moved = tree.simplify();
        while moved {
            let candidate = self.wrap(number, tree.current());
            let verdict =
                if candidate.payload == best.payload { Some(true) } else { fails(&candidate)? };
            moved = match verdict {
                Some(true) => {
                    best = candidate;
                    tree.simplify()
                }
                Some(false) => tree.complicate(),
                None => false,
            };
        }
        Ok(())
    }

    fn tree(&self, number: u64) -> Result<Box<dyn ValueTree<Value = Value>>> {
        let key = [self.seed, number, 0, 0].map(u64::to_le_bytes).concat();
        let config = Config { failure_persistence: None, ..Config::default() };
        let mut runner =
            TestRunner::new_with_rng(config, TestRng::from_seed(RngAlgorithm::ChaCha, &key));
        self.strategy
            .new_tree(&mut runner)
            .map_err(|reason| anyhow!("cannot generate a payload: {reason}"))
    }

    fn wrap(&self, number: u64, payload: Value) -> Sample {
        Sample::new(recordings::relocate(self.event.host, payload), Origin::Generated(number))
    }
}
