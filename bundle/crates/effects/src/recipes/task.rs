//! The tasks of a Taskfile.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{
    Line, Recipe, Request, Step, folder_of, interpolated, line_of, nearest, quoted, read, strings,
};
use crate::UNKNOWN;

#[rustfmt::skip]
const NAMES: &[&str] = &[
    "Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml", "Taskfile.dist.yml",
    "Taskfile.dist.yaml",
];
const VALUED: &[&str] =
    &["-d", "-t", "-o", "-C", "--dir", "--taskfile", "--output", "--concurrency"];
const RUNNING_NOTHING: &[&str] =
    &["-n", "-l", "-a", "--dry", "--list", "--list-all", "--summary", "--status", "--init"];

type Variables = BTreeMap<String, String>;

struct Taskfile {
    file: PathBuf,
    text: String,
    folder: PathBuf,
    content: Value,
}

pub fn recipes(request: &Request) -> Option<Vec<Recipe>> {
    let line = Line::parse(request.args, VALUED);
    if line.has(RUNNING_NOTHING) {
        return None;
    }
    let folder = line.folder(request.cwd, &["-d", "--dir"]);
    let (file, text) = match line.values(&["-t", "--taskfile"]).pop() {
        Some(name) => locate(&folder.join(name))?,
        None => nearest(&folder, NAMES)?,
    };
    let taskfile = Taskfile::parse(folder_of(&file), file, text)?;
    let (settings, names) = line.settings();
    let mut given: Variables =
        settings.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    given.insert("CLI_ARGS".into(), quoted(line.after_dashes));
    let names = if names.is_empty() { vec!["default"] } else { names };
    Some(names.into_iter().filter_map(|name| taskfile.recipe(name, &given, request)).collect())
}

fn locate(path: &Path) -> Option<(PathBuf, String)> {
    let mut candidates = NAMES.iter().map(|name| path.join(name)).chain([path.to_owned()]);
    candidates.find_map(|file| Some((file.clone(), read(&file)?)))
}

impl Taskfile {
    fn parse(folder: PathBuf, file: PathBuf, text: String) -> Option<Self> {
        Some(Self { content: serde_saphyr::from_str(&text).ok()?, file, text, folder })
    }

    fn recipe(&self, name: &str, given: &Variables, request: &Request) -> Option<Recipe> {
        let mut tasks = self.content["tasks"].as_object().into_iter().flatten();
        let Some((own_name, task)) =
            tasks.find(|(own, task)| *own == name || strings(&task["aliases"]).contains(&name))
        else {
            let (space, name) = name.split_once(':')?;
            return self.included(space)?.recipe(name, given, request);
        };
        let mut variables = Variables::from(
            ["ROOT_DIR", "TASKFILE_DIR"]
                .map(|name| (name.to_owned(), self.folder.display().to_string())),
        );
        define(&mut variables, &self.content["vars"], request);
        variables.extend(given.clone());
        define(&mut variables, &task["vars"], request);
        let mut environment = Vec::new();
        for (name, value) in
            [&self.content["env"], &task["env"]].into_iter().filter_map(Value::as_object).flatten()
        {
            environment.push((name.clone(), scalar(value, &variables, request)));
        }
        let start = line_of(&self.text, line_of(&self.text, 1, "tasks:"), &format!(" {own_name}:"));
        let dependencies = task["deps"].as_array().into_iter().flatten();
        let mut steps: Vec<Step> = dependencies
            .filter_map(|task| self.call(task, &variables, request))
            .map(|code| Step { line: start, code })
            .collect();
        let commands = task.get("cmds").or(task.get("cmd")).unwrap_or(task);
        for command in commands.as_array().map_or(std::slice::from_ref(commands), Vec::as_slice) {
            let command = command.get("defer").unwrap_or(command);
            match command.get("cmd").unwrap_or(command).as_str() {
                Some(code) => steps.push(Step {
                    line: line_of(&self.text, start, code),
                    code: filled(code, &variables, request),
                }),
                None => steps.extend(
                    self.call(command, &variables, request).map(|code| Step { line: start, code }),
                ),
            }
        }
        Some(Recipe {
            file: self.file.clone(),
            name: own_name.clone(),
            folder: self.folder.join(filled(
                task["dir"].as_str().unwrap_or_default(),
                &variables,
                request,
            )),
            environment,
            loads_environment: self.content.get("dotenv").is_some() || task.get("dotenv").is_some(),
            steps,
            ..Recipe::default()
        })
    }

    fn included(&self, space: &str) -> Option<Self> {
        let include = &self.content["includes"][space];
        let (file, text) = locate(
            &folder_of(&self.file).join(include.get("taskfile").unwrap_or(include).as_str()?),
        )?;
        Self::parse(self.folder.join(include["dir"].as_str().unwrap_or_default()), file, text)
    }

    /// The command line that runs another task, as a dependency or a `task:` entry does.
    fn call(&self, entry: &Value, variables: &Variables, request: &Request) -> Option<String> {
        let name = entry.get("task").unwrap_or(entry).as_str()?;
        let mut passed = variables.clone();
        define(&mut passed, &entry["vars"], request);
        let settings: Vec<String> =
            passed.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let words = ["-t", self.file.to_str()?, name]
            .into_iter()
            .chain(settings.iter().map(String::as_str));
        Some(format!("task{}", quoted(&words.collect::<Vec<_>>())))
    }
}

fn define(variables: &mut Variables, table: &Value, request: &Request) {
    for (name, value) in table.as_object().into_iter().flatten() {
        variables.insert(name.clone(), scalar(value, variables, request));
    }
}

fn scalar(value: &Value, variables: &Variables, request: &Request) -> String {
    match value {
        Value::String(text) => filled(text, variables, request),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        _ => UNKNOWN.into(),
    }
}

/// Fills in `{{.NAME}}` and `{{.NAME | default "text"}}`. Text with a condition in it is unknown as a whole.
fn filled(text: &str, variables: &Variables, request: &Request) -> String {
    if text.contains("{{if") || text.contains("{{ if") || text.contains("{{- if") {
        return UNKNOWN.into();
    }
    interpolated(text, |expression| {
        let (name, default) = match expression.split_whitespace().collect::<Vec<_>>()[..] {
            [name] => (name, None),
            [name, "|", "default", default] | ["default", default, name] => {
                (name, Some(default.trim_matches('"').to_owned()))
            }
            _ => return None,
        };
        let name = name.strip_prefix('.')?;
        variables.get(name).cloned().or_else(|| (request.variable)(name)).or(default)
    })
}
