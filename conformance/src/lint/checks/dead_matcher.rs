use hookwright_schemas::{Host, MatcherTarget};

use super::ignored_matcher::has_empty_alternative;
use super::pattern::{inside_group, needs_other_than_name, top_level};
use super::{nearest, tools};
use crate::agents;
use crate::agents::matchers::is_name_list;
use crate::finding::{Check, Example, Finding, Form, Level};
use crate::lint::hook::Subject;
use crate::schema::Document;
use crate::verdict::matcher_matches;

pub static CHECK: Check = Check {
    id: "matcher/never-matches",
    level: Level::Must,
    summary: "The matcher can select what it names",
    why: "A matcher is compared with a tool's name, or with one field of other events. It is \
        case-sensitive, takes no permission rule such as `Bash(git *)`, and needs the whole name \
        of an MCP tool. Each agent has its own tool names. No agent warns about a matcher that \
        selects nothing.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash(git push *)", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh", "if": "Bash(git push *)"}
]}]}}"#,
    },
};

pub static UNKNOWN_TOOL: Check = Check {
    id: "matcher/unknown-tool",
    level: Level::Should,
    summary: "The matcher names a tool that the agent is known to have",
    why: "None of the names in the matcher is a tool of the verified release. A newer release may \
        have it. A list with one known name, such as `Edit|MultiEdit`, is not reported.",
    example: Example {
        host: Host::ClaudeCode,
        form: Form::Config,
        failing: r#"{"hooks": {"PreToolUse": [{"matcher": "MultiEdit", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
        passing: r#"{"hooks": {"PreToolUse": [{"matcher": "Edit|Write", "hooks": [
  {"type": "command", "command": "\"$CLAUDE_PROJECT_DIR\"/hooks/guard.sh"}
]}]}}"#,
    },
};

/// Why the matcher fails, and the repair.
struct Fault {
    cause: String,
    fix: String,
    /// The matcher as it should be, where there is no doubt of it.
    corrected: Option<String>,
}

impl Fault {
    fn new(cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { cause: cause.into(), fix: fix.into(), corrected: None }
    }

    fn misspelt(cause: impl Into<String>, matcher: &str, wrong: &str, right: &str) -> Self {
        let corrected =
            (matcher.matches(wrong).count() == 1).then(|| matcher.replace(wrong, right));
        Self { corrected, ..Self::new(cause, format!("Write `{right}`.")) }
    }
}

const ONLY_THE_NAME: &str = "a matcher sees only the tool's name, never its input";
const TEST_INSIDE: &str = "Match the tool's name, and test its input inside the hook.";

pub fn check(hook: &Subject) -> Option<Finding> {
    let matcher = hook.entry.matcher.as_deref().filter(|matcher| !matcher.is_empty())?;
    let field = hook.event.matcher_field()?;
    if has_empty_alternative(hook, matcher) {
        return None;
    }
    let certain = if hook.event.is_tool_event() {
        tool_fault(hook, matcher)
    } else {
        value_fault(hook, matcher, field)
    };
    let (check, Fault { cause, fix, corrected }) = match certain {
        Some(fault) => (&CHECK, fault),
        None => (&UNKNOWN_TOOL, unknown_tool(hook, matcher)?),
    };
    let effect = format!("{} never runs the hook for it, and gives no warning.", hook.agent());
    let finding = hook.finding(check, format!("Matcher `{matcher}`: {cause}."), effect, fix);
    let edits = corrected.map(|corrected| hook.rewrite_matcher(&corrected));
    Some(finding.at(hook.locate_matcher()).fixed_by(edits.unwrap_or_default()))
}

fn selects(hook: &Subject, matcher: &str, subject: &str) -> bool {
    matcher_matches(hook.host, hook.event.name, matcher, subject)
}

fn selects_a_tool(hook: &Subject, matcher: &str) -> bool {
    tools::of(hook.event).any(|tool| selects(hook, matcher, tool))
}

fn value_fault(hook: &Subject, matcher: &str, field: &str) -> Option<Fault> {
    if hook.event.matcher == MatcherTarget::WatchedFiles {
        let is_pattern = |name: &str| name.contains('*') && name.contains(char::is_alphabetic);
        let fault =
            Fault::new("it lists the names of files, and takes no pattern", "Name each file.");
        return matcher.split('|').any(is_pattern).then_some(fault);
    }
    let notifications = agents::of(hook.host).matchers.notifications;
    // Other kinds may exist, so only a part of a known one is taken for a mistake.
    let is_meant = |kind: &&&str| kind.split('_').any(|part| part.eq_ignore_ascii_case(matcher));
    if field == "notification_type"
        && !notifications.iter().any(|kind| selects(hook, matcher, kind))
        && let Some(meant) = notifications.iter().find(is_meant)
    {
        let cause = "it must be the whole of a notification's type";
        return Some(Fault::new(cause, format!("Write `{meant}`.")));
    }
    let listed =
        Document::input(hook.event).ok()?.schema["properties"][field]["enum"].as_array()?;
    let values: Vec<_> = listed.iter().filter_map(|value| value.as_str()).collect();
    let fix = if selects(hook, "a|b", "a") {
        "Name one of them, or remove the matcher.".to_owned()
    } else {
        format!("Name exactly one of them: {} takes no list or pattern here.", hook.agent())
    };
    let cause = format!(
        "{} is matched on `{field}`, which is one of {}",
        hook.event.name,
        values.join(", ")
    );
    (!values.iter().any(|value| selects(hook, matcher, value))).then(|| Fault::new(cause, fix))
}

fn tool_fault(hook: &Subject, matcher: &str) -> Option<Fault> {
    if let Some(fault) = alternatives(matcher).find_map(|name| misspelling(hook, matcher, name)) {
        return Some(fault);
    }
    if let Some(fault) = beyond_the_name(hook, matcher) {
        return Some(fault);
    }
    if selects_a_tool(hook, matcher) {
        return None;
    }
    if !is_valid_pattern(hook.host, matcher) {
        let cause = format!("{} does not accept it as a regular expression", hook.agent());
        return Some(Fault::new(
            cause,
            "List names as `A|B`, write `.*` for any text, or remove the matcher.",
        ));
    }
    let is_foreign = |name: &str| {
        tools::is_of_any_agent(name)
            || (name.starts_with("mcp__") && !tools::has_mcp_prefix(hook.host))
    };
    let cause = format!("{} has no tool of that name on {}", hook.agent(), hook.event.name);
    alternatives(matcher).all(is_foreign).then(|| Fault::new(cause, tools::advice(hook.event)))
}

/// A mistake in one alternative that leaves the tool it means unmatched.
fn misspelling(hook: &Subject, matcher: &str, name: &str) -> Option<Fault> {
    let missed = |tool: &&str| !selects(hook, matcher, tool);
    if let Some((tool, _)) =
        name.split_once('(').filter(|(tool, _)| tools::is_of_any_agent(tool) && missed(tool))
    {
        let fix = if agents::of(hook.host).matchers.takes_rules {
            format!("Match `{tool}`, and put the rule in the handler's `if`.")
        } else {
            TEST_INSIDE.to_owned()
        };
        // `Task(Create|Update)` is a pattern that works.
        let is_pattern =
            tools::of(hook.event).any(|known| known.starts_with(tool) && !missed(&known));
        return (!is_pattern).then(|| Fault::new(ONLY_THE_NAME, fix));
    }
    let is_server =
        name.strip_prefix("mcp__").is_some_and(|rest| !rest.trim_end_matches('_').contains("__"));
    let server = name.trim_end_matches('_');
    if is_server
        && is_name(name)
        && tools::has_mcp_prefix(hook.host)
        && missed(&format!("{server}__tool").as_str())
    {
        let cause = format!("`{name}` is only the start of a tool's name");
        let mut fault = Fault::misspelt(cause, matcher, name, &format!("{server}__.*"));
        // With a pattern in it, a list of exact names would become a search for parts of names.
        if name != matcher {
            fault.corrected = None;
        }
        return Some(fault);
    }
    if name.contains(' ')
        && name.split_whitespace().all(|word| tools::is_of_any_agent(word) && missed(&word))
    {
        let joined = name.split_whitespace().collect::<Vec<_>>().join("|");
        return Some(Fault::misspelt("a space does not separate names", matcher, name, &joined));
    }
    let meant =
        tools::of(hook.event).filter(missed).find(|tool| tool.eq_ignore_ascii_case(name))?;
    (meant != name).then(|| Fault::misspelt("names are case-sensitive", matcher, name, meant))
}

/// An alternative that no name can match, because it describes a path, a command or a condition.
fn beyond_the_name(hook: &Subject, matcher: &str) -> Option<Fault> {
    if !is_valid_pattern(hook.host, matcher) {
        return None;
    }
    let is_dead = |alternative: &&str| {
        let is_mcp = alternative.contains("mcp_")
            || (!tools::has_mcp_prefix(hook.host) && alternative.contains('/'));
        let mut after_tool = tools::of(hook.event)
            .filter_map(|tool| alternative.trim_start_matches('^').strip_prefix(tool));
        let goes_on = after_tool.any(|rest| rest.starts_with(['.', ':', '[', '\\']));
        !is_mcp
            && !selects_a_tool(hook, alternative)
            && (goes_on || needs_other_than_name(alternative))
    };
    let parts = if is_name_list(matcher, "_-|, ") {
        alternatives(matcher).collect()
    } else {
        top_level(matcher)
    };
    let dead = parts.into_iter().find(is_dead)?;
    let fix = if agents::of(hook.host).matchers.takes_rules {
        "Match the tool's name, and put a rule such as `Edit(*.go)` in the handler's `if`."
    } else {
        TEST_INSIDE
    };
    Some(Fault::new(format!("no tool's name fits `{dead}`, and {ONLY_THE_NAME}"), fix))
}

fn unknown_tool(hook: &Subject, matcher: &str) -> Option<Fault> {
    // Any pattern, and any name of this form, may select some MCP server's tool.
    let is_builtin = |name: &str| is_name(name) && !name.starts_with("mcp_") && !name.contains('-');
    if !hook.event.is_tool_event()
        || selects_a_tool(hook, matcher)
        || !alternatives(matcher).all(is_builtin)
    {
        return None;
    }
    let meant = alternatives(matcher).find_map(|name| nearest(name, tools::of(hook.event)));
    let fix =
        meant.map_or_else(|| tools::advice(hook.event), |meant| format!("Did you mean `{meant}`?"));
    Some(Fault::new(
        format!("{} {} has no such tool", hook.agent(), hook.host.verified_version()),
        fix,
    ))
}

/// The parts of `A|B`, `A, B` or `^(A|B)$`. A group inside a name, as in `mcp__a__(b|c)`, stays whole.
fn alternatives(matcher: &str) -> impl Iterator<Item = &str> {
    let mut names = Vec::new();
    for part in top_level(matcher) {
        let bare = part.trim_matches([' ', '^', '$']);
        match inside_group(bare) {
            Some(list) => names.extend(alternatives(list).collect::<Vec<_>>()),
            None => names.extend(bare.split(',').map(str::trim)),
        }
    }
    names.into_iter()
}

fn is_name(text: &str) -> bool {
    text.chars().all(|next| next.is_ascii_alphanumeric() || matches!(next, '_' | '-'))
}

fn is_valid_pattern(host: Host, matcher: &str) -> bool {
    agents::of(host).matchers.engine.compiles(matcher)
}
