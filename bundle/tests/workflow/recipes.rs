//! Each recipe of the manual, as it is printed there.

use super::*;

const PAGE: &str = include_str!("../../../docs/recipes.md");

fn recipe(heading: &str) -> World {
    let (_, section) = PAGE.split_once(&format!("\n## {heading}\n")).unwrap();
    let (_, config) = section.split_once("```toml\n").unwrap();
    World::configured(config.split("```").next().unwrap())
}

#[test]
fn every_recipe_has_a_test() {
    for heading in PAGE.lines().filter_map(|line| line.strip_prefix("## ")) {
        assert_has(include_str!("recipes.rs"), &format!("recipe(\"{heading}\")"));
    }
}

#[test]
fn format_and_lint() {
    let world = recipe("Format and lint each edited file");
    world.write("ruff.toml", "");
    world.script(".venv/bin/ruff", "for last; do :; done; [ $1 = format ] && echo tidy > \"$last\" || ! echo F821 in $(cat \"$last\")");
    assert_has(world.agent_writes("a.py", "messy").context(), "F821 in tidy");
}

#[test]
fn another_tool() {
    let world = recipe("Run another tool after each edit");
    world.script(".venv/bin/terraform", "echo tidy > \"$2\"");
    world.agent_writes("infra/main.tf", "messy");
    assert_eq!(world.read("infra/main.tf"), "tidy\n");
}

#[test]
fn tests_before_stopping() {
    let world = recipe("Run the tests before the agent stops");
    world.script("node_modules/.bin/npm", "echo 1 failing; exit 1");
    world.prompt("Go");
    assert_eq!(world.stop("Nothing to do.").verdict(), "");
    world.agent_writes("src/a.js", "x");
    assert_has(world.stop("Done.").reason(), "1 failing");
}

#[test]
fn not_on_main() {
    let world = recipe("Allow no edits or commits on main");
    let edit = || world.before("Write", json!({ "file_path": "a.md", "content": "x" }));
    assert_eq!((edit().verdict(), world.shell("git commit -m x").verdict()), ("deny", "deny"));
    world.git(&["switch", "-qc", "fix"]);
    assert_eq!((edit().verdict(), world.shell("git commit -m x").verdict()), ("", ""));
}

#[test]
fn steer() {
    let world = recipe("Steer the agent from one command to another");
    assert_has(world.shell("cd web && docker-compose up").reason(), "Use `docker compose`.");
    assert_verdicts(&world, "", &["docker compose up", "cat docker-compose.yml"]);
}

#[test]
fn ask_before_a_deploy() {
    let world = recipe("Be asked before a deploy");
    assert_verdicts(&world, "ask", &["make deploy", "make -C infra deploy-web"]);
    assert_verdicts(&world, "", &["make test"]);
}

#[test]
fn conventions() {
    let world = recipe("Keep to the project's package manager and commit hooks");
    world.write("pnpm-lock.yaml", "");
    world.write("uv.lock", "");
    assert_verdicts(
        &world,
        "deny",
        &["npm install", "pip install x", "git commit --no-verify", "HUSKY=0 git commit"],
    );
}

#[test]
fn protect() {
    let world = recipe("Protect generated files");
    assert_has(world.shell("echo x > src/generated/a.ts").reason(), "Edit schema.graphql");
}

#[test]
fn notify() {
    let world = recipe("Be notified when the agent waits");
    let shown = world.fake(if cfg!(target_os = "macos") { "osascript" } else { "notify-send" });
    world.send_with_fakes("Notification", json!({ "message": "Claude is waiting" }));
    eventually(|| shown.exists());
    assert_has(&world.read(&shown), "Claude is waiting");
}

#[test]
fn plan_and_git() {
    let world = recipe("Start each session with the plan and the state of git");
    world.write("docs/plan.md", "First the parser.");
    let started = world.start("startup");
    assert_has(started.context(), "First the parser.");
    assert_has(started.context(), "## main");
}

#[test]
fn dependencies() {
    let world = recipe("Install dependencies when they are behind");
    world.write("package.json", r#"{"dependencies": {"pad": "1"}}"#);
    world.script(
        "node_modules/.bin/npm",
        r#"mkdir node_modules/pad; echo '{"version": "1.0.0"}' > node_modules/pad/package.json"#,
    );
    assert_has(world.start("startup").context(), "The fix has run and put that right.");
}

#[test]
fn changelog() {
    let world = recipe("Ask for a changelog entry");
    world.prompt("Go");
    world.agent_writes("src/a.js", "x");
    assert_has(world.stop("Done.").reason(), "CHANGELOG.md");
    assert_eq!(world.stop("No changelog entry is needed, because this is internal.").verdict(), "");
}

#[test]
fn own_script() {
    let world = recipe("Use a Claude Code hook in every agent");
    world.script(".claude/hooks/guard.sh", "echo Not today >&2; exit 2");
    assert_has(world.send_as("codex", "PreToolUse", bash("ls")).reason(), "Not today");
}

#[test]
fn background() {
    let world = recipe("Run something slow in the background");
    world.script("node_modules/.bin/npm", "echo found 0 vulnerabilities");
    world.prompt("Go");
    world.write("package-lock.json", "{}");
    world.stop("Done.");
    eventually(|| world.prompt("Next").context().contains("found 0 vulnerabilities"));
}
