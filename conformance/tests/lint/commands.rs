//! What reading a command line and its scripts finds.

use hookwright_conformance::lint;
use hookwright_schemas::Host::{ClaudeCode, Codex, Gemini};

use crate::{Project, config, ids};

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
        (ClaudeCode, r#"a="$(cat)"; b=$(jq -r .cwd)"#, "input/read-twice"),
        (ClaudeCode, r"a=$(cat); b=$(jq -r .cwd a.json); c=$(echo 1 | jq .)", ""),
        (ClaudeCode, "if a; then :; a=$(cat); else :; a=$(jq .); fi", ""),
        (ClaudeCode, r"sed 's/\s\+/ /'", "launch/not-on-macos"),
        (ClaudeCode, r"sed -E 's/a\|b\.\\s/ /'", ""),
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
