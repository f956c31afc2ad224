//! What it costs to read a project's scripts before a command that runs one.

use anyhow::Result;

use crate::events;
use crate::measure::Case;
use crate::world::{World, Worlds};

const PACKAGE: &str = r#"{
  "scripts": {
    "pretest": "npm run lint && npm run build",
    "test": "vitest run --coverage",
    "lint": "eslint . && prettier --check .",
    "build": "rimraf dist && tsc -p tsconfig.json",
    "reset": "terraform destroy -auto-approve"
  }
}"#;
const MAKEFILE: &str = "OUT = dist\n\nbuild: clean generate\n\tgo build -o $(OUT)/app ./cmd/app\n\n\
                        generate:\n\tgo generate ./...\n\nclean:\n\trm -rf $(OUT)/app\n";

pub fn fill(world: &World) -> Result<()> {
    world.write("package.json", PACKAGE)?;
    world.write("Makefile", MAKEFILE)
}

/// Each of these takes a checkpoint, so the first row is the floor of the others.
pub fn cases(worlds: &Worlds) -> Result<Vec<Case<'_>>> {
    let world = worlds.scripted()?;
    let commands = [
        ("A command with no script to read", "./vendor-tool sync", ""),
        ("`npm test`, through four scripts", "npm test", ""),
        ("`make build`, through three recipes", "make build", ""),
        ("`npm run reset`, stopped for what its script holds", "npm run reset", "package.json"),
    ];
    let cases = commands.map(|(name, command, answer)| {
        Case::new(name, world, move |_| {
            vec![world.hook("PreToolUse", events::shell(command)).expecting(answer)]
        })
    });
    Ok(cases.into())
}
