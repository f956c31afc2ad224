//! What a script's exit code and output ask for.

use std::path::PathBuf;

use serde_json::{Map, Value};

use crate::event::Moment;
use crate::reply::Verdict;

/// The exit code with which a script blocks.
const BLOCKS: u32 = 2;
/// Keys that change nothing in the flow.
const HARMLESS: &[&str] = &["hookEventName", "suppressOutput"];
/// Claude Code reads these only inside `hookSpecificOutput`.
const NESTED: &[&str] = &["permissionDecision", "additionalContext", "updatedInput"];

#[derive(Debug, Default, PartialEq)]
pub struct Answer {
    pub verdict: Option<Verdict>,
    pub reason: String,
    /// Whether it wants the whole turn to end, and why.
    pub halts: bool,
    pub stop_reason: String,
    pub approves: bool,
    pub context: Option<String>,
    pub notice: Option<String>,
    pub input: Option<Value>,
    pub output: Option<Value>,
    pub terminal: Option<String>,
    pub watch: Vec<PathBuf>,
    /// What is wrong with the answer, each as the end of a sentence about the script.
    pub faults: Vec<String>,
}

/// Whether what a script prints at this moment goes to the model even if it is not JSON.
fn reads_plain_text(moment: Moment) -> bool {
    matches!(moment, Moment::SessionStart | Moment::Prompt | Moment::SlashCommand)
}

impl Answer {
    /// `code` is `None` for a script that a signal ended.
    pub fn read(moment: Moment, code: Option<u32>, stdout: &str, stderr: &str) -> Self {
        let mut answer = Self::default();
        let printed = stdout.trim_start_matches('\u{feff}').trim();
        match serde_json::from_str(printed) {
            Ok(Value::Object(fields)) => answer.read_json(fields),
            _ if looks_like_an_answer(printed) => {
                answer.faults.push("printed an answer that is not one valid JSON object".into());
            }
            _ if code == Some(0) && reads_plain_text(moment) && !printed.is_empty() => {
                answer.context = Some(printed.to_owned());
            }
            _ => {}
        }
        if code == Some(BLOCKS) {
            (answer.verdict, answer.approves) = (Some(Verdict::Deny), false);
        }
        if answer.verdict.is_some() && answer.reason.is_empty() {
            stderr.trim().clone_into(&mut answer.reason);
        }
        answer
    }

    /// A misplaced or misspelled refusal is taken as it was meant, and reported.
    fn read_json(&mut self, mut fields: Map<String, Value>) {
        for key in NESTED.iter().filter(|key| fields.contains_key(**key)) {
            self.faults.push(format!(
                "put `{key}` outside `hookSpecificOutput`, where Claude Code itself ignores it"
            ));
        }
        if let Some(Value::Object(specific)) = fields.shift_remove("hookSpecificOutput") {
            fields.extend(specific);
        }
        for (key, value) in fields {
            match (key.as_str(), value) {
                (_, Value::Null) | ("continue", Value::Bool(true)) => {}
                ("decision" | "permissionDecision", Value::String(word)) => {
                    self.decide(&key, &word);
                }
                ("reason" | "permissionDecisionReason", Value::String(text)) => self.reason = text,
                ("continue", Value::Bool(false)) => self.halts = true,
                ("stopReason", Value::String(text)) => self.stop_reason = text,
                ("additionalContext", Value::String(text)) => self.context = unless_blank(text),
                ("systemMessage", Value::String(text)) => self.notice = unless_blank(text),
                ("terminalSequence", Value::String(text)) => self.terminal = Some(text),
                ("updatedInput", input @ Value::Object(_)) => self.input = Some(input),
                ("updatedToolOutput" | "updatedMCPToolOutput", output) => {
                    self.output = Some(output);
                }
                ("watchPaths", Value::Array(paths)) => {
                    self.watch.extend(paths.iter().filter_map(Value::as_str).map(PathBuf::from));
                }
                (key, _) if HARMLESS.contains(&key) => {}
                (key, _) => self.faults.push(format!("answered with `{key}`, which has no effect")),
            }
        }
    }

    fn decide(&mut self, key: &str, word: &str) {
        match word.to_ascii_lowercase().as_str() {
            "deny" | "block" => self.verdict = Some(Verdict::Deny),
            "ask" => self.verdict = self.verdict.max(Some(Verdict::Ask)),
            "allow" | "approve" => self.approves = true,
            _ => self.faults.push(format!("set `{key}` to \"{word}\", which has no effect")),
        }
    }
}

fn unless_blank(text: String) -> Option<String> {
    (!text.trim().is_empty()).then_some(text)
}

fn looks_like_an_answer(printed: &str) -> bool {
    let keys = ["\"hookSpecificOutput\"", "\"decision\"", "\"permissionDecision\""];
    keys.iter().any(|key| printed.contains(key))
}
