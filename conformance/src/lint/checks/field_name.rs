use hookwright_schemas::{Event, Host};
use serde_json::json;

use super::input_variable::is_invented;
use super::tools;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::code::lookups::{first_lookup, keys_of, may_read, places};
use crate::lint::code::{Code, Language, Program};
use crate::schema;
use crate::text::regex;

pub static CHECK: Check = Check {
    id: "input/field-name",
    level: Level::Should,
    summary: "The hook's code does not read a field under a name that is never sent",
    why: "Published examples use `tool_output`, `user_prompt`, `tool_response.exit_code` and other \
        names that the agent does not send. The command and its scripts are read for them. Code \
        that also reads the real field is not reported.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"UserPromptSubmit": [{"hooks": [
  {"type": "command", "command": "grep -o '\"user_prompt\":.*' >>prompts.log"}
]}]}}"#,
        passing: r#"{"hooks": {"UserPromptSubmit": [{"hooks": [
  {"type": "command", "command": "grep -o '\"prompt\":.*' >>prompts.log"}
]}]}}"#,
    },
};

/// A real field at the top of a payload, and the names that it is mistaken for.
const MISTAKES: &[(&str, &[&str])] = &[
    ("tool_name", &["toolName"]),
    ("toolName", &["tool_name"]),
    ("tool_input", &["toolInput", "toolArgs", "tool_args", "tool_params", "tool_parameters"]),
    ("toolArgs", &["tool_input", "toolInput"]),
    ("tool_response", &["tool_output", "tool_result", "toolOutput", "toolResult", "toolResponse"]),
    ("tool_result", &["tool_output", "tool_response"]),
    ("prompt", &["user_prompt", "userPrompt", "user_message", "userMessage", "user_input"]),
    ("last_assistant_message", &["assistant_message", "assistant_response", "last_message"]),
    ("prompt_response", &["last_assistant_message"]),
    ("compact_summary", &["compacted_summary", "compaction_summary"]),
    ("agent_type", &["subagent_name", "agent_name"]),
    ("stop_hook_active", &["stopHookActive"]),
];

/// As above, for names that code may well look up in other things. They count only where no real field is read.
const COMMON_WORDS: &[(&str, &[&str])] = &[
    ("tool_response", &["exit_code", "output", "result"]),
    ("tool_input", &["command", "file_path", "params", "parameters", "arguments", "tool"]),
    ("prompt", &["message", "input"]),
    ("notification_type", &["type"]),
    ("last_assistant_message", &["response"]),
    ("agent_type", &["subagent_type"]),
];

/// The names under which hooks look for a command's exit status.
const STATUS: &[&str] = &[
    "exit_code",
    "exitCode",
    "exit_status",
    "exitStatus",
    "returncode",
    "return_code",
    "returnCode",
    "code",
    "success",
    "is_error",
    "isError",
    "error",
];

/// A name that is never sent, where it is read, and what to do instead.
struct Mistake<'a> {
    name: String,
    place: (&'a Code, usize),
    fix: String,
}

pub fn check(program: &Program) -> Vec<Finding> {
    let mistakes = [
        at_top(program, MISTAKES).or_else(|| only_common_words(program)),
        exit_status(program),
        inside(program, "tool_input"),
        inside(program, "tool_response"),
        variable(program),
    ];
    let mut findings: Vec<Finding> = Vec::new();
    for Mistake { name, place, fix } in mistakes.into_iter().flatten() {
        let agent = program.event.host.title();
        let message = format!("The hook reads `{name}`, which {agent} does not send.");
        if findings.iter().all(|earlier| earlier.message != message) {
            let effect = "The value is always missing, so what depends on it never happens.";
            findings.push(program.finding(&CHECK, place, [message, effect.to_owned(), fix]));
        }
    }
    findings
}

fn is_sent(event: &Event, field: &str) -> bool {
    schema::unknown_input_fields(event, &json!({ field: 0 }))
        .is_ok_and(|unknown| unknown.is_empty())
}

fn reads(program: &Program, field: &str) -> bool {
    program.is_partial || program.codes.iter().any(|code| may_read(code, field))
}

fn only_common_words<'a>(program: &'a Program) -> Option<Mistake<'a>> {
    let mistake = at_top(program, COMMON_WORDS)?;
    let (code, offset) = mistake.place;
    let is_of_payload = if code.language == Language::Shell {
        // With no file after its filter, jq reads the payload.
        regex!(r"(?:^|[(|;]\s*)jq(?: +-\w+)* +(?:'[^']*'|\.[\w.]+) *(?:$|[)|>;]|2>)")
            .is_match(code.line_at(offset).trim())
            && !code.text.contains("curl")
    } else {
        let parsed = regex!(r"(\w+) *= *(?:json\.loads?\(sys\.stdin|JSON\.parse\(.*(?:\(0|stdin))")
            .captures(&code.text);
        let holder = code.text[..offset]
            .trim_end_matches(['"', '\'', '(', '[', '.'])
            .trim_end_matches(".get");
        parsed.is_some_and(|found| {
            holder.rsplit(|next: char| !next.is_alphanumeric() && next != '_').next()
                == Some(&found[1])
        })
    };
    let fields = ["tool_name", "tool_input", "tool_response", "transcript_path", "hook_event_name"];
    (is_of_payload && !fields.iter().any(|field| reads(program, field))).then_some(mistake)
}

fn at_top<'a>(program: &'a Program, mistakes: &[(&str, &[&str])]) -> Option<Mistake<'a>> {
    for (real, wrong_names) in mistakes {
        for (code, wrong) in
            program.codes.iter().flat_map(|code| wrong_names.iter().map(move |name| (code, name)))
        {
            if let Some(offset) = first_lookup(code, wrong)
                && is_sent(program.event, real)
                && !is_sent(program.event, wrong)
                && !reads(program, real)
            {
                let (name, fix) = ((*wrong).to_owned(), format!("Read `{real}`."));
                return Some(Mistake { name, place: (code, offset), fix });
            }
        }
    }
    None
}

/// Whether this tool's `holder` may have the key. `None` where the schema does not describe it.
fn has_key(event: &Event, tool: &str, holder: &str, key: &str) -> Option<bool> {
    let lacks = |key: &str| {
        let payload = json!({ "tool_name": tool, holder: { key: 0 } });
        let unknown = schema::unknown_input_fields(event, &payload).unwrap_or_default();
        unknown.contains(&format!("{holder}.{key}"))
    };
    if lacks("no such key") {
        return Some(!lacks(key));
    }
    // A value that can only be text has no key at all.
    let payload = json!({ "tool_name": tool, holder: {} });
    let violations = schema::validate_input(event, &payload).ok()?;
    violations.iter().any(|violation| violation.path == format!("/{holder}")).then_some(false)
}

fn lookups<'a>(program: &'a Program, holder: &str) -> Vec<(String, (&'a Code, usize))> {
    let mut lookups = Vec::new();
    for code in &program.codes {
        lookups.extend(keys_of(code, holder).into_iter().map(|(key, at)| (key, (&**code, at))));
    }
    lookups
}

fn exit_status<'a>(program: &'a Program) -> Option<Mistake<'a>> {
    let event = program.event;
    let shell = tools::selected(event, program.entry)
        .into_iter()
        .find(|tool| tools::is_shell(event, tool))?;
    let mut found = lookups(program, "tool_response");
    found.retain(|(key, _)| STATUS.contains(&key.as_str()));
    if found.iter().any(|(key, _)| has_key(event, shell, "tool_response", key) != Some(false)) {
        return None;
    }
    let (key, place) = found.into_iter().next()?;
    let fix = match event.host.event("PostToolUseFailure") {
        Some(failure) => {
            format!("A command that fails fires {} instead: register there.", failure.name)
        }
        None => "The payload has no exit status of its own. Go by the command's output.".to_owned(),
    };
    Some(Mistake { name: format!("tool_response.{key}"), place, fix })
}

/// Reported only if no key that the code reads there is a real one, since most fall back from one to another.
fn inside<'a>(program: &'a Program, holder: &str) -> Option<Mistake<'a>> {
    let event = program.event;
    let selected = tools::selected(event, program.entry);
    let found = lookups(program, holder);
    // One script may serve several matchers, and tell their calls apart by the tool's name.
    let tells_tools_apart = reads(program, "tool_name");
    let is_never_sent = |key: &str| {
        let is_of_another = |tool| has_key(event, tool, holder, key) == Some(true);
        selected.iter().all(|tool| has_key(event, tool, holder, key) == Some(false))
            && !(tells_tools_apart && tools::of(event).any(is_of_another))
    };
    if selected.is_empty()
        || program.is_partial
        || tools::may_select_mcp(event, program.entry)
        || !found.iter().all(|(key, _)| is_never_sent(key))
    {
        return None;
    }
    let (key, place) = found.into_iter().next()?;
    let fix = format!(
        "Read what a {} call has there. `export` writes its schema and recordings.",
        selected[0]
    );
    Some(Mistake { name: format!("{holder}.{key}"), place, fix })
}

/// A script that takes the event from the environment, and never opens the payload.
fn variable<'a>(program: &'a Program) -> Option<Mistake<'a>> {
    let reads_event =
        ["tool_input", "toolArgs", "prompt"].iter().any(|field| reads(program, field));
    let is_missed = |name: &str| match name {
        "CLAUDE_SESSION_ID" => !reads(program, "session_id"),
        _ => is_invented(name) && !reads_event,
    };
    for code in program.codes.iter().filter(|code| code.file.is_some()) {
        let words = code.text.split(|next: char| !next.is_ascii_alphanumeric() && next != '_');
        for name in words.filter(|word| is_missed(word)) {
            let is_read = |at: usize| {
                let before = code.text[..at].trim_end_matches(['"', '\'', '{']);
                match code.language {
                    Language::Shell => before.ends_with('$') && !before.ends_with("\\$"),
                    _ => ["env.", "env[", "environ[", "environ.get(", "getenv(", "ENV["]
                        .iter()
                        .any(|opening| before.ends_with(opening)),
                }
            };
            let is_set_by_hook = program.codes.iter().any(|other| {
                other.text.contains(&format!("{name}="))
                    || other.text.contains(&format!("{name} ="))
            });
            if let Some(at) = places(&code.text, name).next()
                && places(&code.text, name).all(is_read)
                && !is_set_by_hook
                && !program.entry.env.contains_key(name)
            {
                let fix = "Read the JSON payload from standard input.".to_owned();
                return Some(Mistake { name: format!("${name}"), place: (code, at), fix });
            }
        }
    }
    None
}
