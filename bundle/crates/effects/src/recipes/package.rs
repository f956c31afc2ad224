//! The scripts of package.json, composer.json and deno.json.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use super::{
    Line, Recipe, Request, Step, folder_of, line_of, nearest, quoted, strings, workspaces,
};
use crate::wildcards;

#[rustfmt::skip]
const VALUED: &[&str] = &[
    "--prefix", "-C", "--dir", "--cwd", "--workspace", "--filter", "-F", "--scope", "--include",
    "--from", "--loglevel", "--reporter", "--concurrency", "-j", "--jobs", "-t", "--target",
    "--targets", "-p", "--projects", "-d", "--working-dir",
];
/// `yarn add` and its like run no script, even if one has that name.
#[rustfmt::skip]
const OWN_COMMANDS: &[&str] = &[
    "add", "install", "i", "ci", "remove", "rm", "uninstall", "link", "unlink", "update", "upgrade",
    "up", "exec", "dlx", "x", "init", "create", "publish", "pack", "why", "list", "ls", "info",
    "audit", "outdated", "config", "cache", "store", "prune", "rebuild", "import", "dedupe",
    "deploy",
];

/// What installing a project's dependencies runs, in order.
const ON_INSTALL: &[&str] = &["preinstall", "install", "postinstall", "prepare"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Package {
    #[serde(skip)]
    pub file: PathBuf,
    #[serde(skip)]
    text: String,
    pub name: String,
    #[serde(alias = "tasks")]
    scripts: Map<String, Value>,
    pub workspaces: Value,
}

impl Package {
    pub fn parse(file: PathBuf, text: String) -> Option<Self> {
        let package = serde_json::from_str(&text).ok()?;
        Some(Self { file, text, ..package })
    }

    fn nearest(folder: &Path, names: &[&str]) -> Option<Self> {
        let (file, text) = nearest(folder, names)?;
        Self::parse(file, text)
    }

    fn script(&self, name: &str, args: &[&str]) -> Option<Recipe> {
        let script = self.scripts.get(name)?;
        let section = line_of(&self.text, 1, "\"scripts\"");
        let line = line_of(&self.text, section, &format!("\"{name}\""));
        let steps = strings(script.get("command").unwrap_or(script))
            .into_iter()
            .map(|code| Step { line, code: code.to_owned() + &quoted(args) });
        Some(Recipe {
            file: self.file.clone(),
            name: name.to_owned(),
            folder: folder_of(&self.file),
            steps: steps.collect(),
            ..Recipe::default()
        })
    }

    fn scripts_named(&self, names: &[&str]) -> Vec<Recipe> {
        names.iter().filter_map(|name| self.script(name, &[])).collect()
    }

    /// The script, between its `pre` and `post` scripts.
    fn with_hooks(&self, name: &str, args: &[&str]) -> Vec<Recipe> {
        let Some(script) = self.script(name, args) else { return Vec::new() };
        [
            self.script(&format!("pre{name}"), &[]),
            Some(script),
            self.script(&format!("post{name}"), &[]),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

pub fn of_manager(request: &Request) -> Option<Vec<Recipe>> {
    let valued = if request.program == "npm" { &[VALUED, &["-w"]].concat() } else { VALUED };
    let line = Line::parse(request.args, valued);
    let mut filters = line.values(&["--workspace", "--filter", "-F", "--include"]);
    let mut in_all = line.has(&["--workspaces", "-ws", "--ws", "-r", "--recursive"]);
    let mut words = &line.operands[..];
    match (request.program, words) {
        ("node", _) if !line.has(&["--run"]) => return None,
        ("npm", _) => filters.extend(line.values(&["-w"])),
        ("yarn", ["workspace", name, rest @ ..]) => (filters, words) = (vec![*name], rest),
        ("yarn", ["workspaces", "foreach", rest @ ..] | ["workspaces", rest @ ..])
        | ("pnpm", ["recursive", rest @ ..]) => (in_all, words) = (true, rest),
        _ => {}
    }
    let folder = line.folder(request.cwd, &["--prefix", "-C", "--dir", "--cwd"]);
    let (name, args) = match (request.program, words) {
        (_, ["install" | "i" | "ci"]) | ("yarn", [])
            if !line.has(&["--ignore-scripts", "--dry-run"]) =>
        {
            return Some(Package::nearest(&folder, &["package.json"])?.scripts_named(ON_INSTALL));
        }
        (_, ["run" | "run-script" | "rum" | "urn", name, args @ ..]) => (*name, args),
        ("npm" | "pnpm", ["t" | "tst", args @ ..]) => ("test", args),
        ("npm", [name @ ("test" | "start" | "stop" | "restart"), args @ ..]) => (*name, args),
        ("npm", _) | ("bun", ["test" | "build", ..]) => return None,
        (_, [name, args @ ..]) if !OWN_COMMANDS.contains(name) => (*name, args),
        _ => return None,
    };
    // Npm keeps the options before `--` for itself. The others pass on all that follows the name.
    let after_name = request.args.iter().skip_while(|arg| **arg != name).skip(1);
    let args: Vec<&str> = if request.program == "npm" {
        [args, line.after_dashes].concat()
    } else {
        after_name.copied().filter(|arg| *arg != "--").collect()
    };
    let packages = match request.program {
        _ if in_all || !filters.is_empty() => workspaces::matching(&folder, &filters),
        "pnpm" if line.has(&["-w", "--workspace-root"]) => vec![workspaces::root(&folder)?.0],
        _ => vec![Package::nearest(&folder, &["package.json"])?],
    };
    if line.has(&["--ignore-scripts"]) || request.program == "node" {
        return Some(packages.iter().filter_map(|package| package.script(name, &args)).collect());
    }
    Some(packages.iter().flat_map(|package| package.with_hooks(name, &args)).collect())
}

/// As `npm-run-all clean 'build:*'` does.
pub fn of_names(request: &Request) -> Option<Vec<Recipe>> {
    let package = Package::nearest(request.cwd, &["package.json"])?;
    let mut recipes = Vec::new();
    for operand in Line::parse(request.args, &[]).operands {
        let pattern = operand.split(' ').next().unwrap_or_default();
        for name in package.scripts.keys().filter(|name| wildcards::matches(pattern, name)) {
            recipes.extend(package.with_hooks(name, &[]));
        }
    }
    Some(recipes)
}

pub fn of_monorepo(request: &Request) -> Option<Vec<Recipe>> {
    let line = Line::parse(request.args, VALUED);
    let mut filters = line.values(&["--filter", "-F", "--scope", "-p", "--projects"]);
    let names = match (request.program, &line.operands[..]) {
        _ if line.has(&["--dry", "--dry-run"]) => return None,
        ("nx", ["run-many" | "affected", ..]) => line.values(&["-t", "--target", "--targets"]),
        ("nx", ["run", target, ..]) => {
            let (project, name) = target.split_once(':')?;
            filters.push(project);
            vec![name]
        }
        ("nx", [name, project, ..]) => {
            filters.push(project);
            vec![*name]
        }
        (_, ["run", names @ ..]) | ("turbo", names) => names.to_vec(),
        _ => return None,
    };
    let packages = workspaces::matching(request.cwd, &filters);
    Some(
        names
            .iter()
            .flat_map(|name| packages.iter().flat_map(|package| package.with_hooks(name, &[])))
            .collect(),
    )
}

pub fn of_composer(request: &Request) -> Option<Vec<Recipe>> {
    let line = Line::parse(request.args, VALUED);
    let (["run" | "run-script", name, ..] | [name, ..]) = line.operands[..] else { return None };
    let package =
        Package::nearest(&line.folder(request.cwd, &["-d", "--working-dir"]), &["composer.json"])?;
    let mut recipes = match name {
        "install" | "update" if !line.has(&["--no-scripts", "--dry-run"]) => {
            let (before, after) = (format!("pre-{name}-cmd"), format!("post-{name}-cmd"));
            package.scripts_named(&[&before, "post-autoload-dump", &after])
        }
        _ => vec![package.script(name, line.after_dashes)?],
    };
    for step in recipes.iter_mut().flat_map(|recipe| &mut recipe.steps) {
        step.code = match step.code.strip_prefix('@') {
            Some(code) if code.starts_with("php ") || code.starts_with("composer ") => {
                code.to_owned()
            }
            Some(script) => format!("composer run-script {script}"),
            None => continue,
        };
    }
    Some(recipes)
}

pub fn of_deno(request: &Request) -> Option<Vec<Recipe>> {
    let ["task", name, args @ ..] = request.args else { return None };
    Some(vec![
        Package::nearest(request.cwd, &["deno.json", "deno.jsonc", "package.json"])?
            .script(name, args)?,
    ])
}
