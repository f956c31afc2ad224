//! Which formatter runs, and how.

use super::*;

const FORMAT: &str = "[[action]]\nformat = true";

#[test]
fn the_nearest_formatter_is_chosen_and_none_without_a_sign() {
    let world = World::configured(FORMAT);
    world.write("web/biome.json", "{}");
    world.script("web/node_modules/.bin/biome", "for last; do :; done; echo biome > \"$last\"");
    world.agent_writes("web/src/a.ts", "x");
    assert_eq!(world.agent_writes("b.ts", "x").0, Value::Null);
    assert_eq!([world.read("web/src/a.ts"), world.read("b.ts")], ["biome\n", "x"]);
}

#[test]
fn a_formatter_runs_beside_its_settings_and_is_told_what_to_leave_alone() {
    for (program, sign, settings, file, options) in [
        ("biome", "biome.json", "{}", "a.ts", "format --write --no-errors-on-unmatched"),
        ("deno", "deno.json", "{}", "a.ts", "fmt --permit-no-files"),
        ("stylua", "stylua.toml", "", "a.lua", "--respect-ignores"),
        ("prettier", ".prettierrc", "{}", "a.ts", "--write --ignore-path=ROOT/.prettierignore"),
        (
            "black",
            "pyproject.toml",
            "[tool.black]\nexclude = '/old/'\nextend-exclude = '/gen/'",
            "a.py",
            "--quiet --force-exclude=/old/|/gen/",
        ),
    ] {
        let world = World::configured(FORMAT);
        world.write(".prettierignore", "gen\n");
        world.write(format!("web/{sign}"), settings);
        world.script(format!("node_modules/.bin/{program}"), "echo \"$@\" > args.out");
        world.agent_writes(&format!("web/src/{file}"), "x");
        let given = world.read("web/args.out").replace(world.project.to_str().unwrap(), "ROOT");
        assert_eq!(given, format!("{options} ROOT/web/src/{file}\n"));
    }
}

#[test]
fn the_files_of_one_call_share_a_run() {
    let world = World::configured(FORMAT);
    world.write(".prettierrc", "{}");
    world.script("node_modules/.bin/prettier", "echo $# >> runs");
    world.write("a.ts", "x");
    world.write("src/b.ts", "x");
    world.send("PostToolUse", bash("sed -i s/x/y/ a.ts src/b.ts"));
    assert_eq!(world.read("runs"), "3\n");
}
