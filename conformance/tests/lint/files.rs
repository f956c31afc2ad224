//! What each agent makes of the text and the shape of a config file.

use hookwright_conformance::lint::{self, Source};
use hookwright_schemas::Host::{self, ClaudeCode, Codex, Copilot, Gemini};
use serde_json::{Value, json};

use crate::{Project, config, ids, lines};

#[test]
fn each_agent_takes_or_refuses_a_file_as_people_save_it() {
    let plain = format!("{:#}", config("SessionStart", "", "true"));
    for (text, loads) in [
        (plain.replace('\n', "\r\n") + "\r\n\r\n", [true, true, true, true]),
        (format!("\u{feff}{plain}"), [true, false, false, false]),
        (format!("// note\n{plain}"), [false, false, true, false]),
        (plain.replace("\"true\"", "\"true\","), [false, false, false, false]),
        (plain.chars().flat_map(|next| [next, '\0']).collect(), [false, false, false, false]),
        ("[".repeat(100_000), [false, false, false, false]),
    ] {
        for (&host, loads) in Host::ALL.iter().zip(loads) {
            let loaded = Project::new().load(host, &text);
            let expected = if loads { ("", 1) } else { ("config/syntax", 0) };
            assert_eq!(
                (ids(&loaded).as_str(), loaded.hooks.len()),
                expected,
                "{host}: {text:.200}"
            );
        }
    }
}

#[test]
fn a_bad_handler_takes_down_as_much_as_it_does_in_the_agent() {
    let project = Project::new();
    for (host, event, survivors) in [
        (ClaudeCode, "PreToolUse", 0),
        (ClaudeCode, "Stop", 1),
        (Codex, "Stop", 0),
        (Gemini, "BeforeTool", 1),
        (Copilot, "PreToolUse", 1),
    ] {
        let mut config = config(event, "", "true");
        config["hooks"][event][0]["hooks"]
            .as_array_mut()
            .unwrap()
            .push(json!({ "type": "command" }));
        let loaded = project.load(host, &format!("{config:#}"));
        assert_eq!(
            (ids(&loaded).as_str(), lines(&loaded), loaded.hooks.len()),
            ("config/invalid", vec![11], survivors),
            "{host}"
        );
        assert_eq!(loaded.findings[0].effect.contains("whole file"), survivors == 0);
    }
}

#[test]
fn codex_takes_a_null_matcher_and_its_rarer_names_but_no_extra_top_level_key() {
    let project = Project::new();
    let mut config = config("Stop", "", "true");
    config["hooks"]["Stop"][0]["matcher"] = Value::Null;
    assert_eq!(project.load(Codex, &config.to_string()).hooks.len(), 1);
    config["hooks"]["Stop"][0]["hooks"][0]["onFailure"] = json!("block");
    config["hooks"]["PreModelRequest"] = config["hooks"]["Stop"].clone();
    assert_eq!(ids(&project.load(Codex, &config.to_string())), "");
    config["$schema"] = json!("x");
    let loaded = project.load(Codex, &config.to_string());
    assert_eq!((ids(&loaded).as_str(), loaded.hooks.len()), ("config/invalid", 0));
}

#[test]
fn a_file_that_does_not_parse_still_shows_its_timeouts() {
    let loaded =
        Project::new().load(ClaudeCode, "{\n\"command\": \"node \"x\"\",\n\"timeout\": 5000}");
    assert_eq!(
        (ids(&loaded).as_str(), lines(&loaded)),
        ("config/syntax timeout/wrong-unit", vec![2, 3])
    );
}

#[test]
fn codex_hooks_load_from_toml_with_their_lines() {
    let text = "model = \"x\"\n[hooks.state.\"a:b\"]\ntrusted_hash = \"c\"\n\
        [[hooks.Stop]]\n[[hooks.Stop.hooks]]\ntype = \"command\"\ncommand = \"true\"\ntimeout = 5000\n";
    let project = Project::new();
    let loaded = lint::load(Codex, &project.source(".codex/config.toml", text)).unwrap();
    assert_eq!((ids(&loaded).as_str(), lines(&loaded)), ("timeout/wrong-unit", vec![8]));
    assert_eq!(
        (loaded.hooks[0].entry.command.as_str(), loaded.hooks[0].location.as_ref().unwrap().line),
        ("true", 5)
    );
}

#[test]
fn copilot_handlers_load_flat_under_their_own_keys() {
    let config = json!({ "version": 1, "hooks": { "preToolUse": [
        { "bash": "true", "powershell": "exit", "timeoutSec": 5, "matcher": "bash" },
        { "exec": "my tool", "args": ["a"] },
    ] } });
    let loaded = Project::new().load(Copilot, &config.to_string());
    let entries: Vec<_> =
        loaded.hooks.iter().map(|hook| (hook.entry.command.as_str(), hook.entry.timeout)).collect();
    assert_eq!(
        (ids(&loaded).as_str(), entries),
        ("", vec![("true", Some(5.0)), ("'my tool' a", None)])
    );
}

#[test]
fn a_copilot_policy_file_takes_neither_groups_nor_timeout() {
    let project = Project::new();
    for (entry, expected) in [
        (json!({ "hooks": [{ "bash": "true" }] }), "config/policy-file"),
        (json!({ "bash": "true", "timeout": 5 }), "config/unknown-key"),
        (json!({ "bash": "true", "command": "true", "timeoutSec": 5 }), ""),
    ] {
        let text = json!({ "version": 1, "hooks": { "PreToolUse": [entry] } }).to_string();
        let loaded = lint::load(Copilot, &project.source("policy.d/a.json", &text)).unwrap();
        assert_eq!(ids(&loaded), expected, "{entry}");
    }
}

#[test]
fn events_under_a_misspelt_hooks_key_are_reported() {
    for key in ["Hooks", "HOOKS", "hook", "hooks "] {
        let text = json!({ key: config("Stop", "", "true")["hooks"] }).to_string();
        assert_eq!(ids(&Project::new().load(ClaudeCode, &text)), "config/stray-event", "{key}");
    }
}

#[test]
fn only_codex_skips_a_file_that_is_not_utf_8() {
    let project = Project::new();
    let text = config("Stop", "", "echo café").to_string();
    let file = project.write("hooks.json", "", 0o644);
    std::fs::write(&file, text.chars().map(|letter| letter as u8).collect::<Vec<_>>()).unwrap();
    let found =
        [Codex, Copilot].map(|host| ids(&lint::load(host, &Source::Config(file.clone())).unwrap()));
    assert_eq!(found, ["config/syntax", ""]);
}
