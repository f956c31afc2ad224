//! What a hook's author meant, read generously: any agent's spelling, on either stream, amid any noise.

use serde_json::Value;

use super::reading::js_trim;
use super::{Attempt, End, Role, Run};
use crate::text::{head, pattern, regex};

pub(super) struct Attempted {
    pub attempt: Attempt,
    /// A dotted key, or a description such as `exit 1`.
    pub source: String,
    pub place: Place,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// In the one JSON object on stdout.
    Answer,
    /// In JSON on stdout that has other text beside it.
    AmidNoise,
    /// In text on stdout that was meant to be JSON.
    BrokenJson,
    Stderr,
    ExitCode,
    /// In prose on stdout or stderr.
    Prose,
}

/// How many `{` are tried as the start of an answer, which keeps noisy output linear.
const MAX_STARTS: usize = 64;

pattern!(
    /// A line that opens by announcing a refusal.
    announces_refusal = r"(?i)^\W*(\[[^\]]*\]\W*)?(blocked|denied|refused|rejected|forbidden)\b"
);

pattern!(
    speaks_of_refusal = r"(?i)\b(block(ed|ing)?|den(y|ied)|refus(ed|ing)|reject(ed|ing)|forbidden|prohibited|disallowed|not (allowed|permitted)|dangerous|protected)\b"
);

pattern!(
    /// What interpreters and the system print when a hook breaks, which can hold the same words.
    speaks_of_crash = r"Traceback \(|panicked at|\n\s+at |: Permission denied|Operation not permitted|[Cc]onnection refused"
);

pub(super) fn attempts(role: Role, run: &Run) -> Vec<Attempted> {
    let (stdout, stderr) = (js_trim(&run.stdout), js_trim(&run.stderr));
    let whole = serde_json::from_str::<Value>(stdout).ok().filter(Value::is_object);
    let mut found = match &whole {
        Some(answer) => in_json(answer, "", Place::Answer),
        None => in_text(stdout),
    };
    // With exit 2, stderr is the reason. Beside an answer on stdout, JSON there is a log of that answer.
    if found.is_empty() && run.end != End::Exit(2) {
        let on_stderr = in_text(stderr).into_iter().filter(is_protocol_key);
        let whole = on_stderr.filter(|attempted| attempted.place == Place::AmidNoise);
        found.extend(whole.map(|attempted| Attempted { place: Place::Stderr, ..attempted }));
    }
    let prose = if whole.is_none() && found.is_empty() { stdout } else { "" };
    found.extend(in_exit(role, &run.end, [prose, stderr], whole.is_some()));
    if !prose.is_empty()
        && (run.end.is_success() || (role == Role::Start && run.end != End::Exit(2)))
    {
        found.push(Attempted {
            attempt: Attempt::Text,
            source: "stdout".into(),
            place: Place::Prose,
        });
    }
    found
}

fn in_exit(role: Role, end: &End, texts: [&str; 2], has_answer: bool) -> Option<Attempted> {
    let guards = matches!(role, Role::BeforeTool | Role::Permission | Role::Prompt | Role::Stop);
    let says = |pattern: fn(&str) -> bool| texts.iter().any(|text| pattern(head(text, 2_000)));
    let (source, place) = match end {
        End::Exit(2) => ("exit 2".to_owned(), Place::ExitCode),
        End::Exit(0) if role == Role::BeforeTool && !has_answer && says(announces_refusal) => {
            ("exit 0".to_owned(), Place::Prose)
        }
        End::Exit(code @ (1 | 3..=125 | 255))
            if guards && says(speaks_of_refusal) && !says(speaks_of_crash) =>
        {
            (format!("exit {code}"), Place::ExitCode)
        }
        End::Http(status @ (401 | 403)) if guards => (format!("status {status}"), Place::ExitCode),
        _ => return None,
    };
    Some(Attempted { attempt: Attempt::Block, source, place })
}

fn in_text(text: &str) -> Vec<Attempted> {
    let starts = text.match_indices('{').take(MAX_STARTS).map(|(start, _)| start);
    let opens_document = |start: &usize| {
        !text[..*start].trim_end().ends_with(['"', ','])
            && !text[..*start].trim_end().ends_with("\":")
    };
    let documents = starts.filter(opens_document).filter_map(|start| {
        serde_json::Deserializer::from_str(&text[start..]).into_iter::<Value>().next()?.ok()
    });
    let amid_noise = documents.flat_map(|answer| in_json(&answer, "", Place::AmidNoise));
    let found: Vec<_> = amid_noise.filter(is_protocol_key).collect();
    if !found.is_empty() || !text.starts_with('{') {
        return found;
    }
    let key_and_value = regex!(r#"["']?(\w+)["']?\s*:\s*(?:["']([^"']{1,20})|([Tt]rue|[Ff]alse))"#);
    key_and_value
        .captures_iter(head(text, 4_000))
        .filter_map(|pair| {
            let flag = || Value::Bool(pair[0].ends_with("rue"));
            let value = pair.get(2).map_or_else(flag, |word| word.as_str().into());
            Some(Attempted {
                attempt: meaning(&pair[1], &value)?,
                source: pair[1].to_owned(),
                place: Place::BrokenJson,
            })
        })
        .collect()
}

/// Outside the answer proper, JSON may be a log line or quoted data, so only the agents' own keys count.
fn is_protocol_key(attempted: &Attempted) -> bool {
    let root = attempted.source.split('.').next().unwrap_or_default();
    [
        "hookSpecificOutput",
        "decision",
        "permissionDecision",
        "behavior",
        "continue",
        "additionalContext",
    ]
    .contains(&root)
}

fn in_json(group: &Value, prefix: &str, place: Place) -> Vec<Attempted> {
    let mut found = Vec::new();
    for (name, value) in group.as_object().into_iter().flatten() {
        let source = format!("{prefix}{name}");
        if let Some(attempt) = meaning(name, value) {
            found.push(Attempted { attempt, source, place });
        } else if matches!(
            plain_name(name).as_str(),
            "hookspecificoutput" | "decision" | "permissiondecision"
        ) {
            found.extend(in_json(value, &format!("{source}."), place));
        }
    }
    found
}

fn plain_name(name: &str) -> String {
    name.replace(['_', '-'], "").to_lowercase()
}

fn meaning(name: &str, value: &Value) -> Option<Attempt> {
    let filled = !value.is_null() && *value != "";
    match plain_name(name).as_str() {
        "decision" | "permissiondecision" | "permission" | "behavior" | "action" | "verdict" => {
            decision_meaning(value.as_str()?)
        }
        "block" | "blocked" | "deny" | "denied" => (*value == true).then_some(Attempt::Block),
        "allow" | "allowed" | "approve" | "approved" => (*value == false).then_some(Attempt::Block),
        "continue" => (*value == false || *value == "false").then_some(Attempt::EndTurn),
        "interrupt" => (*value == true).then_some(Attempt::EndTurn),
        "additionalcontext" => filled.then_some(Attempt::Context),
        "context" => (filled && value.is_string()).then_some(Attempt::Context),
        "updatedinput" | "modifiedargs" | "modifiedinput" => {
            filled.then_some(Attempt::RewriteInput)
        }
        "updatedtooloutput" | "updatedmcptooloutput" | "updatedoutput" | "modifiedresult" => {
            (!value.is_null()).then_some(Attempt::RewriteOutput)
        }
        _ => None,
    }
}

fn decision_meaning(word: &str) -> Option<Attempt> {
    match word.to_lowercase().as_str() {
        "deny" | "denied" | "block" | "blocked" | "reject" | "decline" => Some(Attempt::Block),
        "ask" | "defer" => Some(Attempt::Ask),
        "allow" | "approve" => Some(Attempt::Approve),
        _ => None,
    }
}
