//! `check` with no other argument finds every hook, and knows whose it is.

use serde_json::{Value, json};

use crate::{Desk, GUARD, assert_clean, ids};

const MANIFEST: &str = r#"{"name": "demo"}"#;
const FROM_PLUGIN: &str = r#""${CLAUDE_PLUGIN_ROOT}"/guard.sh"#;

fn events(event: &str, command: &str) -> Value {
    json!({ event: [{ "hooks": [{ "type": "command", "command": command }] }] })
}

pub fn hooks(event: &str, command: &str) -> String {
    format!("{:#}", json!({ "hooks": events(event, command) }))
}

pub fn front_matter(command: &str) -> String {
    format!(
        "---\nname: careful\nargument-hint: [a] [b]\nhooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n        \
         - type: command\n          command: {command}\n---\nBe careful.\n"
    )
}

/// Each hook as `agent file:line`.
fn found(report: &Value) -> Vec<String> {
    let name = |hook: &Value| {
        let at = &hook["location"];
        format!(
            "{} {}:{}",
            hook["host"].as_str().unwrap(),
            at["file"].as_str().unwrap(),
            at["line"]
        )
    };
    report["hooks"].as_array().unwrap().iter().map(name).collect()
}

fn not_checked(report: &Value) -> Vec<&str> {
    let files = report["not_checked"].as_array().unwrap().iter();
    files.map(|file| file["file"].as_str().unwrap()).collect()
}

#[test]
fn settings_plugins_marketplaces_and_front_matter_are_found_and_the_rest_is_named() {
    let desk = Desk::new();
    let marketplace = json!({ "plugins": [
        { "name": "bare", "source": "./bare" },
        { "name": "far", "source": { "source": "url" }, "hooks": events("Stop", "true") },
    ] });
    desk.write(".gitignore", ".claude/settings.local.json\nbuild/\n")
        .write(".claude/settings.local.json", &hooks("Stop", "true"))
        .write(".claude/agents/builder.md", &front_matter("'true'"))
        .write(
            ".claude/skills/a/SKILL.md",
            &format!("\u{feff}{}", front_matter("'true'").replace('\n', "\r\n")),
        )
        .write(".claude-plugin/marketplace.json", &marketplace.to_string())
        .write(".github/hooks/a.json", &hooks("sessionStart", "true"))
        .write(".opencode/plugins/guard.js", "")
        .write(".cursor/hooks.json", &hooks("preToolUse", "true"))
        .write("bare/hooks/hooks.json", &hooks("Stop", "true"))
        .write("build/.claude/settings.json", "{\"hooks\"")
        .write("extension/gemini-extension.json", MANIFEST)
        .write("extension/hooks/hooks.json", &hooks("BeforeTool", "true"))
        .write("mod/.claude-plugin/plugin.json", MANIFEST)
        .write("mod/hooks/hooks.json", r#"{"modules": ["./register.js"]}"#)
        .write("node_modules/a/.claude/settings.json", "{\"hooks\"")
        .write("tests/broken/.claude/settings.json", "{\"hooks\"")
        .write("web/.codex/hooks.json", &hooks("Stop", "true"));
    let report = desk.check("--lint-only");
    assert_clean(&report);
    let expected = [
        "claude-code .claude-plugin/marketplace.json:1",
        "claude-code bare/hooks/hooks.json:6",
        "gemini extension/hooks/hooks.json:6",
        "claude-code .claude/agents/builder.md:8",
        "claude-code .claude/settings.local.json:6",
        "claude-code .claude/skills/a/SKILL.md:8",
        "copilot .github/hooks/a.json:6",
        "codex web/.codex/hooks.json:6",
    ];
    assert_eq!(found(&report), expected);
    let left = [
        "mod/hooks/register.js",
        ".cursor/hooks.json",
        ".opencode/plugins/guard.js",
        "tests/broken/.claude/settings.json",
    ];
    assert_eq!(not_checked(&report), left);
    assert_eq!(found(&desk.check("--lint-only --host codex")), [expected[7]]);
    assert_eq!(found(&desk.check("--lint-only web web/.codex/hooks.json")), [expected[7]]);
    assert_eq!(ids(&desk.check("--lint-only tests/broken")), ["config/syntax"]);
}

#[test]
fn a_folder_without_hooks_and_a_bare_script_are_no_pass() {
    let desk = Desk::new();
    desk.write("guard.sh", GUARD).write(".claude/settings.json", r#"{"model": "a"}"#);
    assert!(desk.refusal("check").contains("no hooks were found"));
    assert!(desk.refusal("check guard.sh").contains("--event"));
    assert!(desk.refusal("check absent").contains("absent"));
}

#[test]
fn a_shared_hooks_file_is_judged_under_the_agents_that_it_is_meant_for() {
    let both = format!(
        "{:#}",
        json!({ "hooks": { "Stop": events("a", "true")["a"], "AfterAgent": events("a", "true")["a"] } })
    );
    for (text, expected) in [
        (hooks("SessionStart", "true"), &["claude-code"][..]),
        (hooks("SessionStart", r#"sh "${extensionPath}/guard.sh""#), &["gemini"]),
        (hooks("BeforeTool", "true"), &["gemini"]),
        (both, &["claude-code", "gemini"]),
    ] {
        let desk = Desk::new();
        desk.write(".claude-plugin/plugin.json", MANIFEST).write("gemini-extension.json", MANIFEST);
        desk.write("hooks/hooks.json", &text).write("guard.sh", GUARD);
        let report = desk.check("--lint-only");
        assert_clean(&report);
        let hosts: Vec<_> =
            report["hooks"].as_array().unwrap().iter().map(|hook| hook["host"].clone()).collect();
        assert_eq!(hosts, expected, "{text}");
    }
}

/// The counts are those that Claude Code 2.1.358 and Codex 0.177.4 were seen to load.
#[test]
fn a_manifest_loads_what_it_does_in_the_agent() {
    let inline = events("SessionEnd", "true");
    for (agent, keys, is_faulty, loaded) in [
        ("claude", json!({ "hooks": "./x.json" }), false, 2),
        (
            "claude",
            json!({ "hooks": "./hooks/hooks.json", "author": "me", "skills": "." }),
            false,
            1,
        ),
        ("claude", json!({ "hooks": [inline] }), false, 2),
        ("claude", json!({ "hooks": "x.json" }), true, 0),
        ("claude", json!({ "hooks": ["${CLAUDE_PLUGIN_ROOT}/x.json"] }), true, 0),
        ("claude", json!({ "hooks": "./hooks" }), true, 0),
        ("claude", json!({ "hooks": null }), true, 0),
        ("claude", json!({ "hooks": "./absent.json" }), true, 1),
        ("claude", json!({ "hooks": "./../x.json" }), true, 1),
        ("claude", json!({ "hooks": { "hooks": inline } }), true, 1),
        ("claude", inline.clone(), true, 1),
        ("claude", json!({ "name": "a b" }), true, 0),
        ("claude", json!({ "version": 1 }), true, 0),
        ("claude", json!({ "agents": "./agents/" }), true, 0),
        ("claude", json!({ "skills": ["skills/a"] }), true, 0),
        ("codex", json!({ "hooks": "./x.json" }), false, 1),
        ("codex", json!({ "hooks": { "hooks": inline } }), false, 1),
        ("codex", json!({ "hooks": "x.json" }), true, 1),
        ("codex", json!({ "hooks": inline }), true, 1),
        ("codex", json!({ "hooks": "./absent.json" }), true, 0),
    ] {
        let desk = Desk::new();
        let mut manifest = json!({ "name": "demo" });
        manifest.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        desk.write(&format!(".{agent}-plugin/plugin.json"), &manifest.to_string());
        desk.write("hooks/hooks.json", &hooks("Stop", "true")).write("x.json", &hooks("Stop", ":"));
        let report = desk.check("--lint-only --plugin .");
        let expected = if is_faulty { vec!["config/manifest"] } else { Vec::new() };
        assert_eq!((ids(&report), found(&report).len()), (expected, loaded), "{agent} {keys}");
    }
}

#[test]
fn a_marketplace_entry_that_loses_its_plugins_hooks_is_reported() {
    for (entry, is_faulty) in [
        (json!({ "source": "./demo" }), false),
        (json!({ "source": "./demo", "hooks": "./hooks/hooks.json" }), false),
        (json!({ "source": "demo" }), true),
        (json!({ "source": "./demo", "hooks": "./extra.json" }), true),
        (json!({ "source": "./demo", "hooks": events("Stop", ":") }), true),
        (json!({ "source": "./demo", "strict": false, "skills": ["./a"] }), true),
    ] {
        let desk = Desk::new();
        desk.write(".claude-plugin/marketplace.json", &json!({ "plugins": [entry] }).to_string());
        desk.write("demo/.claude-plugin/plugin.json", MANIFEST);
        desk.write("demo/hooks/hooks.json", &hooks("Stop", "true"));
        assert_eq!(ids(&desk.check("--lint-only")) == ["config/manifest"], is_faulty, "{entry}");
    }
}

#[test]
fn hooks_where_no_agent_looks_are_reported_unless_they_are_loaded_from_elsewhere() {
    let (config, markdown) = (hooks("Stop", FROM_PLUGIN), front_matter("'true'"));
    for (file, text) in [
        (".claude/hooks.json", &config),
        (".gemini/hooks/hooks.json", &config),
        (".codex/settings.json", &config),
        ("hooks.json", &config),
        (".claude-plugin/hooks/hooks.json", &config),
        ("hooks/my-hooks.json", &config),
        ("agents/reviewer.md", &markdown),
        ("commands/review.md", &markdown),
    ] {
        let desk = Desk::new();
        desk.write(".claude-plugin/plugin.json", MANIFEST)
            .write("guard.sh", GUARD)
            .write(file, text);
        assert_eq!(ids(&desk.check("--lint-only")), ["config/never-loaded"], "{file}");
        if text == &config {
            desk.write("hooks/hooks.json", &config);
            assert_clean(&desk.check("--lint-only"));
        }
    }
}

#[test]
fn hooks_for_an_agent_that_nobody_has_heard_of_are_named_and_left() {
    let (desk, faulty) = (Desk::new(), hooks("Stop", "${CLAUDE_PLUGIN_ROOT}/absent.sh"));
    desk.write("adapters/codex/hooks.json", &hooks("Stop", "true"))
        .write("adapters/cursor/README.md", "")
        .write("adapters/novel/hooks.json", &faulty)
        .write("extra/.novel-plugin/plugin.json", MANIFEST)
        .write("extra/hooks/hooks.json", &faulty);
    let report = desk.check("--lint-only");
    assert_clean(&report);
    assert_eq!(found(&report), ["codex adapters/codex/hooks.json:6"]);
    assert_eq!(not_checked(&report), ["adapters/novel/hooks.json", "extra/hooks/hooks.json"]);
}

#[test]
fn settings_that_name_the_home_folder_are_for_people_to_copy() {
    let desk = Desk::new();
    desk.write("app/.claude-plugin/plugin.json", MANIFEST);
    desk.write("app/settings.json", &hooks("Stop", "~/.claude/hooks/guard.sh"));
    let report = desk.check("--lint-only app");
    assert_clean(&report);
    assert_eq!(report["hooks"][0]["status"], "untested");
}

#[test]
fn a_skill_has_a_plugin_root_but_no_variable_of_its_own() {
    for (folder, command, expected) in [
        (".claude/skills/a", FROM_PLUGIN, &[][..]),
        ("skills/a", FROM_PLUGIN, &[]),
        (".claude/skills/a", r#""${CLAUDE_SKILL_DIR}/guard.sh""#, &["host/unset-root"]),
        ("skills/a", r#"s="$CLAUDE_SKILL_DIR/guard.sh"; sh "$s""#, &["host/unset-root"]),
        ("skills/a", r#"cat >>"${CLAUDE_PLUGIN_DATA}/log""#, &["host/unset-root"]),
    ] {
        let desk = Desk::new();
        desk.write(&format!("{folder}/SKILL.md"), &front_matter(&format!("'{command}'")));
        desk.write(&format!("{folder}/guard.sh"), GUARD);
        assert_eq!(ids(&desk.check("--lint-only")), expected, "{folder}: {command}");
    }
    let desk = Desk::new();
    desk.write("app/.claude/skills/a/guard.sh", GUARD);
    desk.write("app/.claude/skills/a/SKILL.md", &front_matter(FROM_PLUGIN));
    assert_eq!(desk.check("--lint-only")["findings"][0]["location"]["line"], 9);
    desk.write("app/.claude/skills/a/SKILL.md", &front_matter(&format!("'{FROM_PLUGIN}'")));
    let report =
        desk.check(r#"--payload '{"tool_name": "Bash", "tool_input": {"command": "rm -rf a"}}'"#);
    assert_eq!(report["hooks"][0]["outcomes"], json!({ "block": 1 }), "{report:#}");
}

#[test]
fn a_script_that_is_not_here_through_no_fault_of_the_config_is_untested() {
    for (file, command) in [
        (".claude/settings.json", "~/.claude/hooks/guard.sh"),
        (".claude/settings.json", r#"node "$CLAUDE_PROJECT_DIR"/dist/guard.js"#),
        (".claude/settings.json", r#""$CLAUDE_PROJECT_DIR"/node_modules/.bin/guard"#),
        ("examples/settings.json", "/path/to/guard.sh"),
        ("templates/claude/settings.json", "{{guard_runner}} .claude/hooks/stop.py"),
        ("templates/app/.claude/settings.json", r#""$CLAUDE_PROJECT_DIR"/guard.sh"#),
        ("template-cn/.claude/settings.json", r#""$CLAUDE_PROJECT_DIR"/guard.sh"#),
    ] {
        let desk = Desk::new();
        desk.write("app/.gitignore", "dist/\n")
            .write(&format!("app/{file}"), &hooks("Stop", command));
        let report = desk.check("app");
        assert_clean(&report);
        assert_eq!(report["hooks"][0]["status"], "untested", "{command}");
        assert!(report["hooks"][0]["not_run"].as_str().unwrap().contains("guard"), "{command}");
        assert_eq!(desk.check("app --strict")["passed"], false);
        assert_eq!(desk.check("app --strict --ignore untested")["passed"], true);
    }
}

#[test]
fn a_plugin_may_link_to_a_script_elsewhere_in_its_marketplace() {
    let desk = Desk::new();
    desk.write("app/.claude-plugin/marketplace.json", r#"{"plugins": [{"source": "./demo"}]}"#);
    desk.write("app/demo/.claude-plugin/plugin.json", MANIFEST).write("app/guard.sh", GUARD);
    desk.write("app/demo/hooks/hooks.json", &hooks("PreToolUse", FROM_PLUGIN));
    std::os::unix::fs::symlink("../guard.sh", desk.path().join("app/demo/guard.sh")).unwrap();
    let report = desk
        .check(r#"app --payload '{"tool_name": "Bash", "tool_input": {"command": "rm -rf a"}}'"#);
    assert_eq!(report["hooks"][0]["outcomes"], json!({ "block": 1 }), "{report:#}");
}

#[test]
fn what_an_install_leaves_behind_is_reported() {
    let desk = Desk::new();
    desk.write("app/.claude-plugin/marketplace.json", r#"{"plugins": [{"source": "./demo"}]}"#);
    desk.write("app/demo/.claude-plugin/plugin.json", MANIFEST).write("app/demo/guard.sh", GUARD);
    desk.write("app/hooks/hooks.json", &hooks("Stop", FROM_PLUGIN));
    assert_eq!(ids(&desk.check("--lint-only app")), ["config/never-loaded"]);
    desk.write("app/demo/hooks/hooks.json", &hooks("Stop", FROM_PLUGIN));
    assert_clean(&desk.check("--lint-only app"));
    desk.write("app/.gitignore", "*.sh\n").write("app/.git/index", "");
    assert_eq!(ids(&desk.check("--lint-only app")), ["launch/not-shipped"]);
    desk.write("app/.git/index", "demo/guard.sh");
    assert_clean(&desk.check("--lint-only app"));
}

#[test]
fn an_extension_has_the_placeholders_that_its_agent_fills_in() {
    for (manifest, command, expected) in [
        ("qwen-extension.json", FROM_PLUGIN, &[][..]),
        ("qwen-extension.json", r#""${extensionPath}"/guard.sh"#, &[]),
        ("gemini-extension.json", r#""${extensionPath}"/guard.sh"#, &[]),
        ("gemini-extension.json", FROM_PLUGIN, &["host/unset-root"]),
    ] {
        let desk = Desk::new();
        desk.write(manifest, MANIFEST).write("guard.sh", GUARD);
        desk.write("hooks/hooks.json", &hooks("SessionStart", command));
        assert_eq!(ids(&desk.check("--lint-only")), expected, "{manifest}: {command}");
    }
}
