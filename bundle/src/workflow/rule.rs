//! What every rule has in common, and how the ones that fire are picked.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use anyhow::Result;
use hookwright_agents::reply::Reply;
use hookwright_base::decode::Twice;
use hookwright_base::text;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

use super::{Facts, Miss, On, Once, When, remark, session};
use crate::hook::Hook;

/// A rule without a name stays the same rule when one of these keys is changed.
const TUNING: &[&str] = &[
    "enabled",
    "once",
    "priority",
    "timeout",
    "debounce",
    "hold_until",
    "attempts",
    "retry",
    "quiet",
];

/// Declares a rule's struct with `name`, `enabled`, `on`, `when` and `once` before its own fields.
/// (Serde's `flatten` would let unknown keys through.) Config holds it as `Checked<_>`.
macro_rules! rule {
    ($kind:literal, $(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        #[derive(Debug, Default, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default, deny_unknown_fields)]
        $(#[$meta])*
        pub struct $name {
            /// What messages, `explain` and `doctor` call this rule.
            pub name: Option<String>,
            /// `false` switches this rule off.
            pub enabled: Option<bool>,
            /// The events at which this rule is tested.
            pub on: $crate::config::OneOrMany<$crate::workflow::On>,
            /// What must hold for it to fire.
            pub when: $crate::workflow::When,
            /// How often it may fire at most.
            pub once: Option<$crate::workflow::Once>,
            $($fields)*
        }

        impl $crate::workflow::Rule for $name {
            fn info(&self) -> $crate::workflow::RuleInfo<'_> {
                use $crate::workflow::Validate;
                $crate::workflow::RuleInfo {
                    kind: $kind,
                    index: 0,
                    identity: "",
                    namesakes: 0,
                    name: self.name.as_deref(),
                    enabled: self.enabled != Some(false),
                    on: if self.on.is_empty() { self.usual_events() } else { &self.on },
                    when: &self.when,
                    other_condition: self.other_condition(),
                    once: self.once,
                }
            }
        }
    };
}
pub(crate) use rule;

/// Implemented by [`rule!`].
pub trait Rule {
    /// All but its place among the others, which [`infos`] adds.
    fn info(&self) -> RuleInfo<'_>;
}

/// What a kind of rule says for itself.
pub trait Validate {
    /// The events of a rule without `on`.
    fn usual_events(&self) -> &'static [On] {
        &[]
    }

    /// An error drops the rule, and is reported with its line.
    fn validate(&self) -> Result<()>;

    /// A condition besides `when`.
    fn other_condition(&self) -> Option<&When> {
        None
    }
}

/// What rules of every kind have.
#[derive(Clone, Copy)]
pub struct RuleInfo<'a> {
    pub kind: &'static str,
    pub index: usize,
    /// Its name or, without one, what it says.
    pub identity: &'a str,
    /// How many earlier rules of its kind have the same identity.
    pub namesakes: usize,
    pub name: Option<&'a str>,
    pub enabled: bool,
    pub on: &'a [On],
    pub when: &'a When,
    pub other_condition: Option<&'a When>,
    pub once: Option<Once>,
}

impl<'a> RuleInfo<'a> {
    /// Its conditions, nested ones too.
    pub fn conditions(self) -> impl Iterator<Item = &'a When> {
        std::iter::once(self.when).chain(self.other_condition).flat_map(When::with_nested)
    }

    /// Tells it from every other rule in stored state, wherever it is moved to in the config.
    pub fn id(&self) -> String {
        format!("{}/{}/{}", self.kind, text::digest(self.identity), self.namesakes)
    }
}

impl fmt::Display for RuleInfo<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.name {
            Some(name) => write!(out, "{} \"{name}\"", self.kind),
            None => write!(out, "{} {}", self.kind, self.index + 1),
        }
    }
}

fn infos<R: Rule>(rules: &[Checked<R>]) -> impl Iterator<Item = RuleInfo<'_>> {
    rules.iter().enumerate().map(|(index, Checked { rule, identity })| {
        let namesakes = rules[..index].iter().filter(|other| other.identity == *identity).count();
        RuleInfo { index, identity, namesakes, ..rule.info() }
    })
}

/// Those that are switched on.
pub fn enabled<R: Rule>(rules: &[Checked<R>]) -> impl Iterator<Item = RuleInfo<'_>> {
    infos(rules).filter(|info| info.enabled)
}

/// A rule whose `on`, `when` and `once` let it act at this event.
pub struct Firing<'a, R> {
    pub rule: &'a R,
    pub info: RuleInfo<'a>,
    pub facts: Facts<'a>,
}

impl<R> Firing<'_, R> {
    /// Uses up the rule's `once`; call it just before acting. `false` if a concurrent hook was first.
    pub fn claim(&self) -> Result<bool> {
        session::claim(self.facts.hook, &self.info)
    }

    /// Tells `explain` what became of the rule.
    pub fn remark(&self, text: impl FnOnce() -> String) {
        remark(self.facts.hook, &self.info, text);
    }

    /// Reports a failure without keeping other rules from their turn.
    pub fn report(&self, result: Result<()>, reply: &mut Reply) {
        result.unwrap_or_else(|error| fail(self.facts.hook, &self.info, error, reply));
    }
}

/// The rules that fire now, in the config's order. One that cannot be tested is reported.
pub fn fired<'a, R: Rule>(
    hook: &'a Hook,
    rules: &'a [Checked<R>],
    reply: &mut Reply,
) -> Vec<Firing<'a, R>> {
    let mut firings = Vec::new();
    for (Checked { rule, .. }, info) in rules.iter().zip(infos(rules)) {
        if !info.enabled {
            remark(hook, &info, || "skipped: it is switched off".into());
            continue;
        }
        let Some(on) = info.on.iter().find(|on| on.is_now(hook)) else {
            let events = || info.on.iter().map(On::to_string).collect::<Vec<_>>().join(", ");
            remark(hook, &info, || format!("skipped: it runs on {}", events()));
            continue;
        };
        match test(hook, &info, *on) {
            Ok(facts) => firings.push(Firing { rule, info, facts }),
            Err(Miss::Unmet(why)) => remark(hook, &info, || format!("skipped: {why}")),
            Err(Miss::Unknown(error)) => fail(hook, &info, error, reply),
        }
    }
    firings
}

fn fail(hook: &Hook, info: &RuleInfo, error: anyhow::Error, reply: &mut Reply) {
    if hook.workflow.is_dry() {
        remark(hook, info, || format!("stopped: {error:#}"));
    } else {
        reply.failed(&error.context(info.to_string()));
    }
}

fn test<'a>(hook: &'a Hook, info: &RuleInfo, on: On) -> Result<Facts<'a>, Miss> {
    if let Some(spent) = session::spent(hook, info)? {
        return Err(Miss::Unmet(spent));
    }
    let mut facts = Facts::of(hook);
    if on == On::Edit {
        facts.paths.retain(|path| path.is_file());
    }
    info.when.test(facts)
}

/// A table that passed [`Validate::validate`] as it was read.
#[derive(Debug)]
pub struct Checked<R> {
    rule: R,
    identity: String,
}

impl<R> Deref for Checked<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.rule
    }
}

impl<'de, R: Deserialize<'de> + Validate> Deserialize<'de> for Checked<R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Twice::<R, _>(rule, written) = Twice::deserialize(deserializer)?;
        rule.validate().map_err(de::Error::custom)?;
        Ok(Self { rule, identity: identity(written) })
    }
}

/// Neither the order of the keys nor the layout of the text counts.
fn identity(mut written: Value) -> String {
    if let Some(name) = written["name"].as_str() {
        return name.to_owned();
    }
    if let Some(table) = written.as_object_mut() {
        table.retain(|key, _| !TUNING.contains(&key.as_str()));
    }
    written.sort_all_objects();
    written.to_string()
}

impl<R: JsonSchema> JsonSchema for Checked<R> {
    fn schema_name() -> Cow<'static, str> {
        R::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        R::json_schema(generator)
    }
}
