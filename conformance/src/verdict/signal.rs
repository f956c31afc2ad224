//! Every way of spelling a request in a JSON answer that some agent acts on.

use serde_json::{Value, json};

use super::Attempt::{
    self, Approve, Ask, Block, Context, EndTurn, RewriteInput, RewriteOutput, Surplus,
};
use crate::json::{at, text_at};

pub(crate) const NESTED: &str = "hookSpecificOutput";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Signal {
    /// A dotted path into the answer.
    pub key: &'static str,
    pub when: When,
    pub attempt: Attempt,
    /// The key that holds its reason.
    pub reason: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum When {
    Is(&'static str),
    Flag(bool),
    Text,
    Object,
    Present,
}

const fn word(
    key: &'static str,
    value: &'static str,
    attempt: Attempt,
    reason: Option<&'static str>,
) -> Signal {
    Signal { key, when: When::Is(value), attempt, reason }
}

const fn field(key: &'static str, when: When, attempt: Attempt) -> Signal {
    Signal { key, when, attempt, reason: None }
}

const PERMISSION: &str = "hookSpecificOutput.permissionDecision";
const PERMISSION_REASON: Option<&str> = Some("hookSpecificOutput.permissionDecisionReason");
const FLAT_REASON: Option<&str> = Some("permissionDecisionReason");
const BEHAVIOR: &str = "hookSpecificOutput.decision.behavior";

pub(crate) const DENY: Signal = word(PERMISSION, "deny", Block, PERMISSION_REASON);
pub(crate) const ASK: Signal = word(PERMISSION, "ask", Ask, PERMISSION_REASON);
pub(crate) const DEFER: Signal = word(PERMISSION, "defer", Ask, None);
pub(crate) const ALLOW: Signal = word(PERMISSION, "allow", Approve, None);
pub(crate) const FLAT_DENY: Signal = word("permissionDecision", "deny", Block, FLAT_REASON);
pub(crate) const FLAT_ASK: Signal = word("permissionDecision", "ask", Ask, FLAT_REASON);
pub(crate) const FLAT_ALLOW: Signal = word("permissionDecision", "allow", Approve, None);
pub(crate) const BLOCK: Signal = word("decision", "block", Block, Some("reason"));
pub(crate) const APPROVE: Signal = word("decision", "approve", Approve, None);
pub(crate) const DECISION_DENY: Signal = word("decision", "deny", Block, Some("reason"));
pub(crate) const DECISION_ASK: Signal = word("decision", "ask", Ask, Some("systemMessage"));
pub(crate) const BEHAVIOR_DENY: Signal =
    word(BEHAVIOR, "deny", Block, Some("hookSpecificOutput.decision.message"));
pub(crate) const BEHAVIOR_ALLOW: Signal = word(BEHAVIOR, "allow", Approve, None);
pub(crate) const FLAT_BEHAVIOR_DENY: Signal = word("behavior", "deny", Block, Some("message"));
pub(crate) const FLAT_BEHAVIOR_ALLOW: Signal = word("behavior", "allow", Approve, None);
pub(crate) const DECLINE: Signal = word("hookSpecificOutput.action", "decline", Block, None);
pub(crate) const HALT: Signal =
    Signal { reason: Some("stopReason"), ..field("continue", When::Flag(false), EndTurn) };
pub(crate) const INTERRUPT: Signal =
    field("hookSpecificOutput.decision.interrupt", When::Flag(true), EndTurn);
pub(crate) const CONTEXT: Signal =
    field("hookSpecificOutput.additionalContext", When::Text, Context);
pub(crate) const FLAT_CONTEXT: Signal = field("additionalContext", When::Text, Context);
pub(crate) const UPDATED_INPUT: Signal =
    field("hookSpecificOutput.updatedInput", When::Object, RewriteInput);
pub(crate) const BEHAVIOR_INPUT: Signal =
    field("hookSpecificOutput.decision.updatedInput", When::Object, RewriteInput);
pub(crate) const TOOL_INPUT: Signal =
    field("hookSpecificOutput.tool_input", When::Object, RewriteInput);
pub(crate) const MODIFIED_ARGS: Signal = field("modifiedArgs", When::Object, RewriteInput);
pub(crate) const UPDATED_OUTPUT: Signal =
    field("hookSpecificOutput.updatedToolOutput", When::Present, RewriteOutput);
pub(crate) const UPDATED_MCP_OUTPUT: Signal =
    field("hookSpecificOutput.updatedMCPToolOutput", When::Present, RewriteOutput);
pub(crate) const MODIFIED_RESULT: Signal = field("modifiedResult", When::Object, RewriteOutput);
pub(crate) const SUPPRESS: Signal = field("suppressOutput", When::Flag(true), Surplus);
pub(crate) const STOP_REASON: Signal = field("stopReason", When::Present, Surplus);
pub(crate) const UPDATED_PERMISSIONS: Signal =
    field("hookSpecificOutput.decision.updatedPermissions", When::Present, Surplus);

impl Signal {
    /// The signal's value, if the answer sends it.
    pub fn sent<'a>(&self, answer: &'a Value) -> Option<&'a Value> {
        at(answer, self.key).filter(|value| match self.when {
            When::Is(word) => **value == word,
            When::Flag(flag) => **value == flag,
            When::Text => value.as_str().is_some_and(|text| !text.is_empty()),
            When::Object => value.is_object(),
            When::Present => true,
        })
    }

    pub fn reason_in<'a>(&self, answer: &'a Value) -> Option<&'a str> {
        text_at(answer, self.reason?)
    }

    /// The key, with the value where only one value counts: `decision: "block"`.
    pub fn label(&self) -> String {
        match self.when {
            When::Is(word) => format!("{}: \"{word}\"", self.key),
            When::Flag(flag) => format!("{}: {flag}", self.key),
            When::Text | When::Object | When::Present => self.key.to_owned(),
        }
    }

    /// The smallest answer that sends this signal on the event.
    pub fn example(&self, event: &str) -> Value {
        let mut answer = json!({});
        self.write_into(&mut answer, event);
        answer
    }

    pub fn write_into(&self, answer: &mut Value, event: &str) {
        if self.key.starts_with(NESTED) {
            answer[NESTED]["hookEventName"] = event.into();
        }
        let value = match self.when {
            When::Is(word) => word.into(),
            When::Flag(flag) => flag.into(),
            When::Text => "...".into(),
            When::Object | When::Present => json!({}),
        };
        let reason = self.reason.map(|key| (key, "...".into()));
        for (key, value) in [(self.key, value)].into_iter().chain(reason) {
            *key.split('.').fold(&mut *answer, |parent, part| &mut parent[part]) = value;
        }
    }
}
