//! Tells the person what went wrong, once a session.

use hookwright_agents::event::{Kind, StartSource};
use hookwright_agents::reply::Reply;
use hookwright_base::text;

use super::Hook;

const WARNING_LIMIT: usize = 600;

/// Adds a notice for each of these problems, and each failed handler, that is new in this session.
pub fn add(hook: &Hook, reply: &mut Reply, problems: Vec<String>) {
    if !hook.event.accepts.notice {
        return;
    }
    let mut warnings = problems;
    warnings.retain(|problem| is_new(hook, problem));
    for step in &reply.steps {
        if let Some(error) = &step.error
            && is_new(hook, &format!("failed {}", step.handler))
        {
            warnings.push(format!("{} failed: {error}", step.handler));
        }
    }
    for warning in warnings {
        reply.add_notice(text::cut(&text::one_line(&warning), WARNING_LIMIT));
    }
}

fn is_new(hook: &Hook, key: &str) -> bool {
    let first_time = hook.session().and_then(|session| session.first_time(key));
    first_time.unwrap_or_else(|_| is_due_without_state(hook))
}

/// Where nothing can be remembered, a warning comes at the session's start. If the state was in
/// order then, it comes at each prompt.
fn is_due_without_state(hook: &Hook) -> bool {
    match hook.event.kind {
        Kind::SessionStart(source) => source != StartSource::Compact,
        Kind::Prompt { .. } => hook.session().is_ok_and(|session| session.path().exists()),
        _ => false,
    }
}
