//! What every rule has in common, and how the ones that fire are picked.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use anyhow::Result;
use hookwright_agents::reply::Reply;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Deserializer, de};

use super::{Facts, Miss, On, Once, When, remark, session};
use crate::hook::Hook;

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
            fn head(&self, index: usize) -> $crate::workflow::RuleInfo<'_> {
                use $crate::workflow::Validate;
                $crate::workflow::RuleInfo {
                    kind: $kind,
                    index,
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
    fn head(&self, index: usize) -> RuleInfo<'_>;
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

#[derive(Clone, Copy)]
pub struct RuleInfo<'a> {
    pub kind: &'static str,
    pub index: usize,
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

    /// Tells it from every other rule, in stored state.
    pub fn key(&self) -> String {
        format!("{} {} {}", self.kind, self.index, self.name.unwrap_or_default())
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

pub fn heads<R: Rule>(rules: &[Checked<R>]) -> impl Iterator<Item = RuleInfo<'_>> {
    rules.iter().enumerate().map(|(index, rule)| rule.head(index)).filter(|head| head.enabled)
}

/// A rule whose `on`, `when` and `once` let it act at this event.
pub struct Firing<'a, R> {
    pub rule: &'a R,
    pub head: RuleInfo<'a>,
    pub facts: Facts<'a>,
}

impl<R> Firing<'_, R> {
    /// Uses up the rule's `once`; call it just before acting. `false` if a concurrent hook was first.
    pub fn claim(&self) -> Result<bool> {
        session::claim(self.facts.hook, &self.head)
    }

    /// Tells `explain` what became of the rule.
    pub fn remark(&self, text: impl FnOnce() -> String) {
        remark(self.facts.hook, &self.head, text);
    }

    /// Reports a failure without keeping other rules from their turn.
    pub fn report(&self, result: Result<()>, reply: &mut Reply) {
        result.unwrap_or_else(|error| fail(self.facts.hook, &self.head, error, reply));
    }
}

/// The rules that fire now, in the config's order. One that cannot be tested is reported.
pub fn fired<'a, R: Rule>(
    hook: &'a Hook,
    rules: &'a [Checked<R>],
    reply: &mut Reply,
) -> Vec<Firing<'a, R>> {
    let mut firings = Vec::new();
    for (index, Checked(rule)) in rules.iter().enumerate() {
        let head = rule.head(index);
        if !head.enabled {
            remark(hook, &head, || "skipped: it is switched off".into());
            continue;
        }
        let Some(on) = head.on.iter().find(|on| on.is_now(hook)) else {
            let events = || head.on.iter().map(On::to_string).collect::<Vec<_>>().join(", ");
            remark(hook, &head, || format!("skipped: it runs on {}", events()));
            continue;
        };
        match test(hook, &head, *on) {
            Ok(facts) => firings.push(Firing { rule, head, facts }),
            Err(Miss::Unmet(why)) => remark(hook, &head, || format!("skipped: {why}")),
            Err(Miss::Unknown(error)) => fail(hook, &head, error, reply),
        }
    }
    firings
}

fn fail(hook: &Hook, head: &RuleInfo, error: anyhow::Error, reply: &mut Reply) {
    if hook.workflow.is_dry() {
        remark(hook, head, || format!("stopped: {error:#}"));
    } else {
        reply.failed(&error.context(head.to_string()));
    }
}

fn test<'a>(hook: &'a Hook, head: &RuleInfo, on: On) -> Result<Facts<'a>, Miss> {
    if let Some(spent) = session::spent(hook, head)? {
        return Err(Miss::Unmet(spent));
    }
    let mut facts = Facts::of(hook);
    if on == On::Edit {
        facts.paths.retain(|path| path.is_file());
    }
    head.when.test(facts)
}

/// A table that passed [`Validate::validate`] as it was read.
#[derive(Debug)]
pub struct Checked<R>(R);

impl<R> Deref for Checked<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.0
    }
}

impl<'de, R: Deserialize<'de> + Validate> Deserialize<'de> for Checked<R> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let rule = R::deserialize(deserializer)?;
        rule.validate().map_err(de::Error::custom)?;
        Ok(Self(rule))
    }
}

impl<R: JsonSchema> JsonSchema for Checked<R> {
    fn schema_name() -> Cow<'static, str> {
        R::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        R::json_schema(generator)
    }
}
