//! `hookwright init`, with stand-ins for the project's tools.

use super::*;

const APPEND: &str = "for last; do :; done; echo tidy >> \"$last\"";

fn javascript() -> World {
    let world = World::new();
    let scripts = json!({ "test": "node --test", "typecheck": "tsc" });
    world.write(
        "package.json",
        json!({ "scripts": scripts, "devDependencies": { "prettier": "3" } }).to_string(),
    );
    for file in
        ["pnpm-lock.yaml", "eslint.config.mjs", ".husky/pre-commit", "tests/fixtures/old/yarn.lock"]
    {
        world.write(file, "x\n");
    }
    world.write(".gitignore", "node_modules\n");
    world.script("node_modules/.bin/prettier", APPEND);
    world.script("node_modules/.bin/eslint", "for last; do :; done; ! grep -n debugger \"$last\"");
    world.script("node_modules/.bin/pnpm", "echo \"$2 failed\"; exit 1");
    world.commit();
    world
}

#[test]
fn init_says_what_it_switched_on_and_all_of_it_works() {
    let world = javascript();
    let said = world.output(&["init"]);
    for part in [
        "formatted with prettier",
        "found by eslint",
        "only with pnpm.",
        "(Husky)",
        "pnpm-lock.yaml cannot",
        "`pnpm run test` fails",
    ] {
        assert_has(&said, part);
    }
    assert_eq!((world.start("startup").notice(), world.prompt("Go").notice()), ("", ""));
    let edited = world.agent_writes("src/a.ts", "debugger\n");
    assert_has(edited.context(), "1:debugger");
    assert_eq!(world.read("src/a.ts"), "debugger\ntidy\n");
    assert_verdicts(
        &world,
        "deny",
        &["npm install", "git commit -n", "sed -i s/a/b/ pnpm-lock.yaml"],
    );
    assert_verdicts(
        &world,
        "",
        &[
            "pnpm install",
            "git commit -m x",
            "git checkout pnpm-lock.yaml",
            "git add pnpm-lock.yaml",
            "cp pnpm-lock.yaml /tmp/x",
        ],
    );
    assert_eq!(world.stop("Done.").0, Value::Null);
}

#[test]
fn every_rule_that_is_ready_works_once_enabled() {
    let world = javascript();
    world.output(&["init"]);
    world.edit_config("enabled = false", "enabled = true");
    world.prompt("Go");
    assert_has(world.shell("git commit -m x").reason(), "Make a branch first.");
    world.write("src/a.ts", "x");
    let held = world.stop("Done.");
    assert_has(held.reason(), "typecheck failed");
    assert_has(held.reason(), "test failed");
}

#[test]
fn only_commands_that_exist_are_offered() {
    let world = World::new();
    world.write(
        "package.json",
        r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#,
    );
    world.write("Makefile", "build:\n\ttrue\n");
    let config = world.output(&["init", "--print"]);
    for absent in ["[[gate]]", "format = true", "lint = true", "package_manager", "writes.protect"]
    {
        assert_lacks(&config, absent);
    }
}

#[test]
fn each_package_of_a_repository_brings_its_own_tools() {
    let world = World::new();
    world.write(
        "api/pyproject.toml",
        "[tool.black]\r\n[tool.ruff]\r\n[tool.pytest.ini_options]\r\n",
    );
    world.write("api/poetry.lock", "");
    world.script("api/.venv/bin/pytest", "pwd; exit 1");
    world.script("api/.venv/bin/ruff", "true");
    world.script("api/.venv/bin/black", APPEND);
    world.write("web/package.json", "{}");
    world.write("web/bun.lock", "");
    world.write(
        "web/biome.jsonc",
        "{ // Prettier formats.\n \"formatter\": { \"enabled\": false } }",
    );
    let said = world.output(&["init"]);
    for part in
        ["formatted with black.", "by biome, ruff.", "with bun, poetry.", "biome is not installed"]
    {
        assert_has(&said, part);
    }
    assert_has(world.agent_writes("web/a.ts", "x").notice(), "uses biome, which is not installed");
    world.edit_config("tests in api\"\nenabled = false", "tests in api\"");
    world.prompt("Go");
    world.agent_writes("api/a.py", "x\n");
    assert_eq!(world.read("api/a.py"), "x\ntidy\n");
    assert_has(world.stop("Done.").reason(), "project/api");
}

#[test]
fn init_works_outside_git_and_never_overwrites() {
    let world = World::without_git();
    world.write("go.mod", "module a\n");
    world.write("go.sum", "");
    assert_has(&world.output(&["init"]), "go.sum cannot be edited");
    let written = world.read(".hookwright.toml");
    let again = world.cli(&["init", "--preset", "engine"]).assert().failure();
    assert_has(&String::from_utf8_lossy(&again.get_output().stderr), "exists already");
    assert_eq!(world.read(".hookwright.toml"), written);
}
