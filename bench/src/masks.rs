//! What it costs to search a tool's result for secrets, and to mask one.

use anyhow::Result;
use serde_json::json;

use crate::measure::Case;
use crate::world::Worlds;

/// Code that speaks of keys and tokens all the time, so that the search has much to look at.
const SOURCE: &str = include_str!("../../bundle/crates/memory/src/remote/settings.rs");

pub fn cases(worlds: &Worlds) -> Result<Vec<Case<'_>>> {
    let world = worlds.fresh()?;
    let results = [
        ("A result of 10 KB without a secret", 10_000, false),
        ("A result of 10 KB with one", 10_000, true),
        ("A result of 1 MB without a secret", 1_000_000, false),
        ("A result of 1 MB with one", 1_000_000, true),
        ("A result of 50 MB with one", 50_000_000, true),
    ];
    let cases = results.map(|(name, bytes, has_secret)| {
        Case::new(name, world, move |_| {
            let mut stdout = SOURCE.repeat(bytes / SOURCE.len());
            if has_secret {
                stdout.extend(["DB_PASSWORD=", "q7Zr", "4xKm", "92Lw\n"]);
            }
            let call = json!({
                "tool_name": "Bash",
                "tool_input": { "command": "cat settings" },
                "tool_response": { "stdout": stdout, "stderr": "" },
            });
            let answer = if has_secret { "[masked:password]" } else { "" };
            vec![world.hook("PostToolUse", call).expecting(answer)]
        })
    });
    Ok(cases.into())
}
