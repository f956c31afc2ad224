//! Users' commands.

use super::*;

#[test]
fn payload_text_stays_text_in_arguments_and_in_a_shell_script() {
    let world = World::configured(
        r#"
        [[action]]
        on = "prompt"
        run = ["./record", "{prompt}", "--text={prompt}"]
        [[action]]
        on = "prompt"
        run = ["sh", "-ec", "printf '%s\\n' {prompt} \"a {prompt}\" 'b {prompt}' > script.out"]
        "#,
    );
    world.script("record", "printf '%s\\n' \"$@\" > args.out");
    let text = "-x  $(touch ran) `touch ran` '; touch ran; \" {root} *";
    assert_eq!(world.prompt(text).notice(), "");
    assert_eq!(world.read("args.out"), format!(" {text}\n--text={text}\n"));
    assert_eq!(world.read("script.out"), format!("{text}\na {text}\nb {text}\n"));
    assert!(!world.project.join("ran").exists());
}

#[test]
fn each_file_of_a_patch_is_passed_by_its_absolute_path() {
    let world = World::configured(
        "[[action]]\nwhen = { path = \"*.ts\" }\nrun = [\"./record\", \"{path}\"]",
    );
    world.script("record", "echo \"$1\" >> args.out");
    let files = ["--write.ts", "b c.ts"].map(|name| world.write(name, "x").display().to_string());
    let patch = "*** Begin Patch\n*** Add File: --write.ts\n+x\n*** Add File: b c.ts\n+x\n*** Delete File: gone.ts\n*** End Patch";
    let call = json!({ "tool_name": "apply_patch", "tool_input": { "command": patch } });
    assert_eq!(world.send_as("codex", "PostToolUse", call).0, Value::Null);
    assert_eq!(world.read("args.out"), files.join("\n") + "\n");
}

#[test]
fn a_complaint_goes_to_the_model_and_a_missing_program_to_the_person() {
    let world = World::configured(
        "[[action]]\non = \"edit\"\nrun = [\"sh\", \"-c\", \"echo line 3 is bad >&2; exit 1\"]",
    );
    let answer = world.agent_writes("a.txt", "x");
    assert_has(answer.context(), "line 3 is bad");
    assert_eq!(answer.notice(), "");
    world.edit_config("\"sh\"", "\"no-such-program\"");
    assert_has(
        world.agent_writes("a.txt", "y").notice(),
        "actions failed: action 1: `no-such-program",
    );
}

#[test]
fn a_program_that_an_untrusted_clone_ships_is_not_run() {
    let world = World::new();
    world.user_config("[[action]]\non = \"edit\"\nrun = [\"true\"]");
    world.script("node_modules/.bin/true", "touch ran");
    world.agent_writes("a.txt", "x");
    assert!(!world.project.join("ran").exists());
}

#[test]
fn a_trusted_projects_own_program_is_found_whatever_the_configs_line_endings() {
    let world = World::configured("[[action]]\r\non = \"edit\"\r\nrun = [\"lint\"]\r\n");
    world.script("node_modules/.bin/lint", "touch ran");
    assert_eq!(world.agent_writes("a.txt", "x").notice(), "");
    assert!(world.project.join("ran").exists());
}

#[test]
fn a_command_at_the_end_of_a_session_outlives_the_hook() {
    let world = World::configured(
        "[[action]]\non = \"end\"\nrun = [\"timeout\", \"30\", \"sh\", \"-c\", \"until test -e go; do sleep 0.02; done; touch done\"]",
    );
    world.send("SessionEnd", json!({ "reason": "other" }));
    world.write("go", "");
    eventually(|| world.project.join("done").exists());
}

#[test]
fn the_files_of_a_file_change_rule_are_watched() {
    let world = World::configured(
        "[[action]]\non = \"file-change\"\nwhen = { path = \".envrc\" }\nrun = [\"cp\", \"{path}\", \"copy\"]",
    );
    let file = world.project.join(".envrc");
    assert_eq!(world.start("startup").0["hookSpecificOutput"]["watchPaths"], json!([file]));
    world.write(&file, "new");
    world.send("FileChanged", json!({ "file_path": file }));
    assert_eq!(world.read("copy"), "new");
}
