//! Tasks that are tables in a TOML file: those of mise, Poe, PDM, Pipenv, Pixi and Rye.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{
    Line, Recipe, Request, Step, folder_of, interpolated, line_of, nearest, quoted, strings,
};

#[rustfmt::skip]
const MISE_FILES: &[&str] = &[
    "mise.toml", ".mise.toml", "mise.local.toml", ".config/mise.toml", ".mise/config.toml",
    ".config/mise/config.toml",
];
const MISE_TASK_FOLDERS: &[&str] =
    &["mise-tasks", ".mise-tasks", ".mise/tasks", "mise/tasks", ".config/mise/tasks"];
const CODE_KEYS: &[&str] = &["run", "cmd", "shell"];
const DEPENDENCY_KEYS: &[&str] =
    &["depends", "depends_post", "depends-on", "deps", "sequence", "composite", "chain"];

pub fn recipes(request: &Request) -> Option<Vec<Recipe>> {
    let line = Line::parse(request.args, &["-C", "--cd", "-j", "--jobs", "-E", "--env", "-e"]);
    let (name, args) = match (request.program, &line.operands[..]) {
        _ if line.has(&["-n", "--dry-run"]) => return None,
        (_, ["run" | "r", name, args @ ..])
        | ("mise", ["tasks", "run", name, args @ ..])
        | ("mise" | "poe" | "pdm", [name, args @ ..]) => (*name, args),
        _ => return None,
    };
    let folder = line.folder(request.cwd, &["-C", "--cd"]);
    let args = quoted(&[args, line.after_dashes].concat());
    let recipe = from_table(request, &folder, name, &args)
        .or_else(|| from_file(request.program, &folder, name, &args))?;
    Some(vec![recipe])
}

fn from_table(request: &Request, start: &Path, name: &str, args: &str) -> Option<Recipe> {
    let (files, tables): (&[&str], &[&str]) = match request.program {
        "mise" => (MISE_FILES, &["/tasks"]),
        "pipenv" => (&["Pipfile"], &["/scripts"]),
        _ => (
            &["pixi.toml", "pyproject.toml"],
            &[
                "/tasks",
                "/tool/pixi/tasks",
                "/tool/poe/tasks",
                "/tool/pdm/scripts",
                "/tool/rye/scripts",
            ],
        ),
    };
    let (file, text) = nearest(start, files)?;
    let content: Value = toml::from_str(&text).ok()?;
    let mut tasks = tables.iter().filter_map(|table| content.pointer(table)?.as_object()).flatten();
    let (name, task) =
        tasks.find(|(own, task)| *own == name || strings(&task["alias"]).contains(&name))?;
    let (root, line) = (project_of(&file), line_of(&text, 1, name));
    let fill = |code: &str| {
        interpolated(code, |expression| match expression.split_once('.') {
            Some((table @ ("vars" | "env"), name)) => {
                content[table][name].as_str().map(str::to_owned)
            }
            _ => (expression == "config_root").then(|| root.display().to_string()),
        })
    };
    let runner = if request.program == "poe" {
        "poe".to_owned()
    } else {
        format!("{} run", request.program)
    };
    let dependencies = DEPENDENCY_KEYS.iter().flat_map(|key| strings(&task[key]));
    let mut steps: Vec<Step> =
        dependencies.map(|task| Step { line, code: format!("{runner} {task}") }).collect();
    for code in strings(CODE_KEYS.iter().find_map(|key| task.get(key)).unwrap_or(task)) {
        steps.push(Step {
            line: line_of(&text, line, code),
            code: fill(code).trim_end().to_owned(),
        });
    }
    steps.last_mut()?.code.push_str(args);
    let settings =
        [&content["env"], &task["env"]].into_iter().filter_map(Value::as_object).flatten();
    Some(Recipe {
        folder: root
            .join(fill(task.get("dir").unwrap_or(&task["cwd"]).as_str().unwrap_or_default())),
        environment: settings
            .filter_map(|(name, value)| Some((name.clone(), fill(value.as_str()?))))
            .collect(),
        loads_environment: request.program != "mise" || content["env"].get("_").is_some(),
        name: name.clone(),
        file,
        steps,
        ..Recipe::default()
    })
}

/// Mise also takes each script in certain folders for a task.
fn from_file(program: &str, start: &Path, name: &str, args: &str) -> Option<Recipe> {
    if program != "mise" {
        return None;
    }
    let mut candidates = start.ancestors().flat_map(|root| {
        MISE_TASK_FOLDERS
            .iter()
            .map(move |folder| (root, root.join(folder).join(name.replace(':', "/"))))
    });
    let (root, file) = candidates.find(|(_, file)| file.is_file())?;
    let steps = vec![Step { line: 1, code: quoted(&[file.to_str()?]) + args }];
    Some(Recipe {
        name: name.to_owned(),
        folder: root.to_owned(),
        file,
        steps,
        ..Recipe::default()
    })
}

fn project_of(file: &Path) -> PathBuf {
    let mut folder = folder_of(file);
    while [".config/mise", ".config", ".mise"].iter().any(|own| folder.ends_with(own)) {
        folder.pop();
    }
    folder
}
