//! Loading and linting of config files and plugins.
#![allow(clippy::unwrap_used)]

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use hookwright_conformance::Suite;
use hookwright_conformance::finding::Form;
use hookwright_conformance::lint::{self, Loaded, Source};
use hookwright_schemas::Host::{self, ClaudeCode, Codex, Copilot, Gemini};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A project with one correct script, `hooks/guard.sh`.
struct Project(TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("hooks/guard.sh", "#!/bin/sh\n", 0o755);
        project
    }

    fn write(&self, name: &str, text: &str, mode: u32) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        std::fs::set_permissions(&path, PermissionsExt::from_mode(mode)).unwrap();
        path
    }

    fn source(&self, name: &str, text: &str) -> Source {
        Source::Config(self.write(name, text, 0o644))
    }

    fn load(&self, host: Host, text: &str) -> Loaded {
        lint::load(host, &self.source(file_of(host), text)).unwrap()
    }
}

fn file_of(host: Host) -> &'static str {
    let others = [
        (Codex, ".codex/hooks.json"),
        (Gemini, ".gemini/settings.json"),
        (Copilot, ".github/hooks/demo.json"),
    ];
    others
        .iter()
        .find(|(other, _)| *other == host)
        .map_or(".claude/settings.json", |(_, file)| file)
}

fn ids(loaded: &Loaded) -> String {
    loaded.findings.iter().map(|finding| finding.check.id).collect::<Vec<_>>().join(" ")
}

fn lines(loaded: &Loaded) -> Vec<usize> {
    loaded.findings.iter().map(|finding| finding.location.as_ref().unwrap().line).collect()
}

fn config(event: &str, matcher: &str, command: &str) -> Value {
    json!({ "hooks": { event: [{ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] }] } })
}

#[test]
fn each_example_fails_its_own_check_alone_and_its_twin_passes() {
    for check in lint::CHECKS {
        let example = &check.example;
        let report = |text: &str| {
            let project = Project::new();
            let hooks = config("Stop", "", r#""${CLAUDE_PLUGIN_ROOT}"/hooks/guard.sh"#).to_string();
            let mut suite = Suite { lint_only: true, ..Suite::default() };
            match example.form {
                Form::Policy => suite.config = Some(project.write("policy.d/a.json", text, 0o644)),
                Form::Manifest => {
                    project.write("hooks/extra.json", &hooks, 0o644);
                    project.write(".claude-plugin/plugin.json", text, 0o644);
                    suite.plugin = Some(project.0.path().to_owned());
                }
                Form::Place => {
                    project.write(text, &hooks, 0o644);
                    project.write(".claude-plugin/plugin.json", r#"{"name": "demo"}"#, 0o644);
                    suite.plugin = Some(project.0.path().to_owned());
                }
                _ => suite.config = Some(project.write(file_of(example.host), text, 0o644)),
            }
            if let Form::Oldest { version } = example.form {
                suite.oldest = vec![(example.host, version.parse().unwrap())];
            }
            suite.run().unwrap()
        };
        let failing = report(example.failing);
        let found: Vec<_> = failing.findings.iter().map(|found| found.check.id).collect();
        assert_eq!(found, [check.id]);
        let twin = report(example.passing);
        assert_eq!(
            (twin.findings.len(), twin.hooks.len()),
            (0, 1),
            "the twin of {}: {twin}",
            check.id
        );
    }
}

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
fn matchers_are_judged_by_each_agents_names() {
    let project = Project::new();
    let dead = "matcher/never-matches";
    for (host, event, expected, matchers) in [
        (
            ClaudeCode,
            "PreToolUse",
            "",
            &["*", "Edit|Write|MultiEdit", "Bash, Write", "Task", "Bash|bash", "Bash(.*)"][..],
        ),
        (
            ClaudeCode,
            "PreToolUse",
            "",
            &[
                "mcp__a__b",
                "mcp__a__.*",
                "mcp__a__*",
                ".*delete.*",
                "^(?!Read).*",
                "Task(Create|Update)",
            ],
        ),
        (
            ClaudeCode,
            "PreToolUse",
            dead,
            &["bash", "Edit|write", "Bash(git:*)", "Read|Bash(rm *)", "mcp__a", "mcp__a__"],
        ),
        (ClaudeCode, "PreToolUse", dead, &["Edit Write", "*.ts", "(", "apply_patch"]),
        (
            ClaudeCode,
            "PreToolUse",
            dead,
            &[r"Edit:.*\.go", r"Read|(Edit|Write) .*", "Bash.*git", r".*\.py$"],
        ),
        (
            ClaudeCode,
            "PreToolUse",
            dead,
            &[r#"tool == "Bash" && x"#, "^(Edit:a|Write:a)$", "src/.*"],
        ),
        (
            ClaudeCode,
            "PreToolUse",
            "",
            &["Web.*", "Edit.*|Bash:?", "[^ ]+", "Bash(?! )", r"mcp__a\-b__.*"],
        ),
        (
            ClaudeCode,
            "PreToolUse",
            "matcher/ignored",
            &[r#"tool == "Edit" || tool == "Write""#, "Edit.*|"],
        ),
        (ClaudeCode, "PreToolUse", dead, &["Edit|Write:*.go", "Bash git", "npm test", "mcp:a:*"]),
        (ClaudeCode, "Notification", dead, &["idle"]),
        (ClaudeCode, "Notification", "", &["idle_prompt", "auth_success"]),
        (ClaudeCode, "FileChanged", dead, &["*.py"]),
        (ClaudeCode, "FileChanged", "", &[".env|.envrc"]),
        (ClaudeCode, "PreToolUse", "matcher/unknown-tool", &["Bsah", "SlashCommand"]),
        (ClaudeCode, "SessionStart", dead, &["init", "Startup"]),
        (ClaudeCode, "SubagentStop", "", &["my-reviewer"]),
        (Codex, "PreToolUse", "", &["Edit|Write", "Read|Bash", "^Bash$"]),
        (Codex, "PreToolUse", dead, &["Read", "Edit, Write", "(?!Read).*", "Bash(echo *)"]),
        (Gemini, "BeforeTool", "", &["shell", "write_file|replace", "mcp_a_.*"]),
        (Gemini, "BeforeTool", dead, &["Bash", "^(Edit|Write)$", "mcp__.*"]),
        (Gemini, "SessionStart", dead, &["startup|resume"]),
        (Copilot, "PreToolUse", "", &["*", "Bash", "bash", "demo-echo"]),
        (Copilot, "preToolUse", dead, &["*", "Bash"]),
    ] {
        for matcher in matchers {
            let loaded = project.load(host, &config(event, matcher, "true").to_string());
            assert_eq!(ids(&loaded), expected, "{host} {event} {matcher}");
        }
    }
}

#[test]
fn commands_are_read_as_a_shell_reads_them() {
    let project = Project::new();
    project.write("plain.sh", "#!/bin/sh\n", 0o644);
    project.write("crlf.sh", "#!/bin/sh\r\n", 0o755);
    project.write("odd.sh", "#!/usr/bin/env no-such-interpreter\n", 0o755);
    let (unquoted, unusable) = ("quote/unquoted-root", "launch/unusable-script");
    for (host, command, expected) in [
        (ClaudeCode, r#"p=$CLAUDE_PROJECT_DIR; "$p/hooks/guard.sh""#, ""),
        (ClaudeCode, r#"cd "$CLAUDE_PROJECT_DIR" && hooks/guard.sh"#, ""),
        (ClaudeCode, r#"sh "${CLAUDE_PROJECT_DIR:-.}/plain.sh""#, ""),
        (
            ClaudeCode,
            r#"[ ! -f "$CLAUDE_PROJECT_DIR/gone.sh" ] || "$CLAUDE_PROJECT_DIR/gone.sh""#,
            "",
        ),
        (ClaudeCode, r#"PROMPT=$(jq -r .prompt); log "$PROMPT" '$CLAUDE_PROJECT_DIR'"#, ""),
        (ClaudeCode, "~/bin/guard --config a/b.js", ""),
        (ClaudeCode, "node -e \"require('./a.js')\"", ""),
        (ClaudeCode, "jq -r .tool_input.file_path | xargs fmt", ""),
        (ClaudeCode, "sleep 9 &", ""),
        (ClaudeCode, "A=1 sh ${CLAUDE_PROJECT_DIR}/plain.sh", unquoted),
        (ClaudeCode, r#"x="$(cat $CLAUDE_PROJECT_DIR/a)""#, unquoted),
        (ClaudeCode, "uv run --frozen hooks/guard.sh", "cwd/relative-script"),
        (ClaudeCode, r#""$CLAUDE_PLUGIN_ROOT"/a.sh"#, "host/unset-root"),
        (ClaudeCode, r#""$CLAUDE_PROJECT_DIR"/plain.sh"#, unusable),
        (ClaudeCode, r#""$CLAUDE_PROJECT_DIR"/crlf.sh"#, unusable),
        (ClaudeCode, r#""$CLAUDE_PROJECT_DIR"/odd.sh"#, unusable),
        (ClaudeCode, r#"python3 "$CLAUDE_PROJECT_DIR"/gone.py || true"#, unusable),
        (ClaudeCode, r#"r="$CLAUDE_PROJECT_DIR"; "$r/gone.sh""#, unusable),
        (ClaudeCode, r#"s="$CLAUDE_PROJECT_DIR/gone"; bash "$s""#, unusable),
        (ClaudeCode, r#"a="$a/x"; "$a/b.sh""#, ""),
        (ClaudeCode, r#"bash -c 'sh "$CLAUDE_PROJECT_DIR/gone.sh"'"#, unusable),
        (ClaudeCode, "uv run --with a hooks/guard.sh", "cwd/relative-script"),
        (ClaudeCode, "if [ -f gradlew ]; then ./gradlew build; fi", ""),
        (ClaudeCode, r#"export R="$CLAUDE_PROJECT_DIR"; node "$R/gone.js""#, unusable),
        (ClaudeCode, "npx -y tsx hooks/guard.sh", "cwd/relative-script"),
        (ClaudeCode, r#"[ -z "${CLAUDE_PLUGIN_ROOT}" ] || true"#, "host/unset-root"),
        (Codex, r#""$(git rev-parse --show-toplevel)"/gone.sh"#, unusable),
        (ClaudeCode, "sh -c 'log \"$TOOL_INPUT_command\"'", "input/unset-variable"),
        (Codex, "$(git rev-parse --show-toplevel)/hooks/guard.sh", unquoted),
        (Codex, r#""${CLAUDE_PROJECT_DIR:-.}"/hooks/guard.sh"#, "cwd/relative-script"),
        (Codex, "(a; b) >/dev/null 2>&1 &", ""),
        (Codex, "a 2>&1 >/dev/null &", "hang/background-output"),
        (Gemini, "$GEMINI_PROJECT_DIR/hooks/guard.sh", ""),
        (Gemini, "hooks/guard.sh", ""),
        (Gemini, r#""$GEMINI_PROJECT_DIR"/hooks/guard.sh"#, unquoted),
        (ClaudeCode, &"$(".repeat(5000), ""),
    ] {
        let loaded = project.load(host, &config("SessionEnd", "", command).to_string());
        assert_eq!(ids(&loaded), expected, "{host}: {command:.200}");
    }
}

#[test]
fn a_loose_file_is_not_blamed_for_scripts_that_lie_elsewhere() {
    let project = Project::new();
    let text = config("Stop", "", r#"node "${CLAUDE_PLUGIN_ROOT}/a.js""#).to_string();
    let loaded = lint::load(ClaudeCode, &project.source("copy.json", &text)).unwrap();
    assert_eq!((ids(&loaded).as_str(), loaded.plugin), ("", true));
}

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
