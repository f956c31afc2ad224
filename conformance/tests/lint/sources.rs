//! Which files an agent loads, and which agent a file is for.

use hookwright_conformance::lint::{self, Source};
use hookwright_schemas::Host::{ClaudeCode, Codex, Copilot, Gemini};
use serde_json::json;

use crate::{Project, config, ids};

#[test]
fn a_plugin_loads_its_usual_file_and_what_its_manifest_adds() {
    let project = Project::new();
    let hooks = |event| config(event, "", r#""${CLAUDE_PLUGIN_ROOT}"/hooks/guard.sh"#);
    project.write("hooks/hooks.json", &hooks("Stop").to_string(), 0o644);
    project.write("more.json", &hooks("SessionEnd").to_string(), 0o644);
    let plugin = Source::Plugin(project.0.path().to_owned());
    for declared in [
        json!("./more.json"),
        json!(["./more.json"]),
        json!([hooks("SessionEnd")["hooks"].take()]),
        hooks("SessionEnd")["hooks"].take(),
    ] {
        project.write(
            ".claude-plugin/plugin.json",
            &json!({ "name": "demo", "hooks": declared }).to_string(),
            0o644,
        );
        let loaded = lint::load(ClaudeCode, &plugin).unwrap();
        let events: Vec<_> = loaded.hooks.iter().map(|hook| hook.event.name).collect();
        assert_eq!((ids(&loaded).as_str(), events), ("", vec!["Stop", "SessionEnd"]), "{declared}");
    }
}

#[test]
fn the_agent_is_told_from_the_files_place_or_its_events() {
    let project = Project::new();
    for (name, event, host) in [
        (".codex/hooks.json", "Stop", Codex),
        ("demo.codex.hooks.json", "Stop", Codex),
        (".github/hooks/a.json", "Stop", Copilot),
        ("etc/codex/hooks.json", "Stop", Codex),
        ("etc/github-copilot/policy.d/a.json", "Stop", Copilot),
        ("a.json", "Stop", ClaudeCode),
        ("a.json", "BeforeTool", Gemini),
        ("a.json", "preToolUse", Copilot),
    ] {
        assert_eq!(
            lint::hosts_for(&project.source(name, &config(event, "", "true").to_string())),
            [host],
            "{name}"
        );
    }
}

#[test]
fn a_hook_in_two_layers_is_reported_where_the_agent_runs_both() {
    let text = config("Stop", "", "true").to_string();
    for (host, own, other, expected) in [
        (Codex, "app/.codex/hooks.json", ".codex/hooks.json", "config/registered-twice"),
        (Copilot, "app/.github/hooks/a.json", ".copilot/hooks/a.json", "config/registered-twice"),
        (
            Copilot,
            "app/.github/hooks/a.json",
            "app/.github/hooks/b.json",
            "config/registered-twice",
        ),
        (
            Copilot,
            "app/.github/hooks/a.json",
            "app/.claude/settings.json",
            "config/registered-twice",
        ),
        (Copilot, "app/.github/hooks/a.json", "app/.github/hooks/a.json.bak", ""),
        (Codex, ".codex/hooks.json", ".codex/hooks.json", ""),
        (Codex, "template/hooks.json", ".codex/hooks.json", ""),
        (ClaudeCode, "app/.claude/settings.json", ".claude/settings.json", ""),
    ] {
        let home = Project::new();
        home.source(other, &text);
        let loaded = lint::load_for(host, &home.source(own, &text), Some(home.0.path())).unwrap();
        assert_eq!(ids(&loaded), expected, "{own} beside {other}");
    }
}
