//! `HOOKWRIGHT_OFF`, which names handlers to skip in one launch of an agent.

use crate::config::Config;
use crate::handlers::Handler;

/// The handlers that it switches off. A repository can set a hook's variables, so no guard is among them.
pub fn read(
    config: &Config,
    handlers: &[Handler],
    problems: &mut Vec<String>,
) -> Vec<&'static str> {
    let names = std::env::var("HOOKWRIGHT_OFF").unwrap_or_default();
    let names = names.to_lowercase().replace('_', "-");
    let mut off = Vec::new();
    for name in names.split([',', ' ']).filter(|name| !name.is_empty()) {
        match handlers.iter().find(|handler| handler.name == name) {
            Some(handler) if !handler.phase.guards() && !config.policy.locks(name) => {
                off.push(handler.name);
            }
            Some(_) => problems.push(format!("HOOKWRIGHT_OFF cannot switch off `{name}`")),
            None => problems.push(format!("HOOKWRIGHT_OFF names `{name}`, which is no handler")),
        }
    }
    off
}
