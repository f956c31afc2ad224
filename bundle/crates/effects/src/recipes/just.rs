//! The recipes of a justfile.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::{Line, RECIPE_LIMIT, Recipe, Request, Step, folder_of, interpolated, nearest, read};
use crate::UNKNOWN;

const VALUED: &[&str] =
    &["-f", "-d", "--justfile", "--working-directory", "--dotenv-path", "--shell"];
#[rustfmt::skip]
const RUNNING_NOTHING: &[&str] = &[
    "-n", "-l", "-s", "--dry-run", "--list", "--show", "--summary", "--dump", "--evaluate", "--fmt",
    "--variables", "--choose", "--init",
];
const IMPORT_LIMIT: usize = 16;

#[derive(Default)]
struct Definition {
    file: PathBuf,
    attributes: String,
    parameters: Vec<String>,
    dependencies: String,
    body: Vec<Step>,
}

#[derive(Default)]
struct Justfile {
    folder: PathBuf,
    variables: BTreeMap<String, String>,
    exported: Vec<String>,
    definitions: Vec<(String, Definition)>,
    aliases: BTreeMap<String, String>,
    loads_environment: bool,
    files_read: usize,
}

pub fn recipes(request: &Request) -> Option<Vec<Recipe>> {
    let (own, words) = request.args.split_at(first_recipe(request.args));
    let line = Line::parse(own, VALUED);
    if line.has(RUNNING_NOTHING) {
        return None;
    }
    let (file, text) = match line.values(&["-f", "--justfile"]).pop() {
        Some(name) => (request.cwd.join(name), read(&request.cwd.join(name))?),
        None => nearest(request.cwd, &["justfile", "Justfile", ".justfile", "JUSTFILE"])?,
    };
    let mut justfile = Justfile {
        folder: line.folder(&folder_of(&file), &["-d", "--working-directory"]),
        ..Justfile::default()
    };
    justfile.variables.extend(
        line.settings().0.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())),
    );
    justfile.read(&file, &text, request);
    let (mut recipes, mut seen, mut words) = (Vec::new(), BTreeSet::new(), words);
    if words.is_empty() {
        justfile.plan(&justfile.definitions.first()?.0, &[], request, &mut seen, &mut recipes);
    }
    while let Some(name) = words.split_off_first() {
        let parameters = &justfile.definition(name)?.parameters;
        let takes_all = parameters.last().is_some_and(|last| last.starts_with(['*', '+']));
        let args = words
            .split_off(..if takes_all { words.len() } else { parameters.len().min(words.len()) })?;
        justfile.plan(name, args, request, &mut seen, &mut recipes);
    }
    Some(recipes)
}

fn first_recipe(args: &[&str]) -> usize {
    let is_name = (0..args.len()).position(|at| {
        !args[at].starts_with('-')
            && !args[at].contains('=')
            && (at == 0 || !VALUED.contains(&args[at - 1]))
    });
    is_name.unwrap_or(args.len())
}

impl Justfile {
    fn read(&mut self, file: &Path, text: &str, request: &Request) {
        self.files_read += 1;
        let (mut attributes, mut in_body) = (String::new(), false);
        for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
            if line.starts_with([' ', '\t']) {
                if in_body && let Some((_, last)) = self.definitions.last_mut() {
                    last.body.push(Step { line: index + 1, code: line.trim_start().to_owned() });
                }
                continue;
            }
            in_body = false;
            let words = shlex::split(line).unwrap_or_default();
            match (words.first().map_or("", String::as_str), line.split_once(":=")) {
                _ if line.starts_with('#') => {}
                _ if line.starts_with('[') => attributes.push_str(line),
                ("set", _) => {
                    self.loads_environment |= line.contains("dotenv") || line.contains("export");
                }
                ("import" | "import?", _) => {
                    let imported = folder_of(file).join(words.get(1).map_or("", String::as_str));
                    if self.files_read < IMPORT_LIMIT
                        && let Some(text) = read(&imported)
                    {
                        self.read(&imported, &text, request);
                    }
                }
                ("alias", Some((alias, name))) => drop(
                    self.aliases.insert(alias["alias".len()..].trim().into(), name.trim().into()),
                ),
                (keyword, Some((target, expression))) => {
                    let name = target.split_whitespace().last().unwrap_or_default().to_owned();
                    if keyword == "export" {
                        self.exported.push(name.clone());
                    }
                    let value = value(expression, &self.variables, request)
                        .unwrap_or_else(|| UNKNOWN.into());
                    self.variables.entry(name).or_insert(value);
                }
                _ => {
                    in_body =
                        self.add_definition(file, line, std::mem::take(&mut attributes)).is_some();
                }
            }
        }
    }

    fn add_definition(&mut self, file: &Path, line: &str, attributes: String) -> Option<()> {
        let [head, dependencies, ..] = split_outside_quotes(line, ':')[..] else { return None };
        let mut words = split_outside_quotes(head, ' ').into_iter().filter(|word| !word.is_empty());
        let name = words.next()?.trim_start_matches('@').to_owned();
        if attributes.contains("[windows]") {
            return None;
        }
        let (parameters, dependencies) =
            (words.map(str::to_owned).collect(), dependencies.split('#').next()?.to_owned());
        self.definitions.push((
            name,
            Definition {
                file: file.to_owned(),
                attributes,
                parameters,
                dependencies,
                body: Vec::new(),
            },
        ));
        Some(())
    }

    fn definition(&self, name: &str) -> Option<&Definition> {
        let name = self.aliases.get(name).map_or(name, String::as_str);
        self.definitions.iter().find(|(own, _)| own == name).map(|(_, definition)| definition)
    }

    fn plan(
        &self,
        name: &str,
        args: &[&str],
        request: &Request,
        seen: &mut BTreeSet<String>,
        recipes: &mut Vec<Recipe>,
    ) {
        let Some(definition) = self.definition(name) else { return };
        if seen.len() == RECIPE_LIMIT || !seen.insert(format!("{name} {}", args.join(" "))) {
            return;
        }
        let (mut variables, mut exported) = (self.variables.clone(), self.exported.clone());
        for (index, parameter) in definition.parameters.iter().enumerate() {
            let (spelled, default) = parameter.split_once('=').unwrap_or((parameter, "''"));
            let given = match args.get(index) {
                Some(_) if spelled.starts_with(['*', '+']) => args[index..].join(" "),
                Some(arg) => (*arg).to_owned(),
                None => value(default, &variables, request).unwrap_or_else(|| UNKNOWN.into()),
            };
            let name = spelled.trim_start_matches(['*', '+', '$']).to_owned();
            if spelled.contains('$') {
                exported.push(name.clone());
            }
            variables.insert(name, given);
        }
        for dependency in split_outside_quotes(&definition.dependencies, ' ') {
            let words = split_outside_quotes(dependency.trim_matches(['(', ')']), ' ');
            let args: Vec<String> = words[1..]
                .iter()
                .map(|arg| value(arg, &variables, request).unwrap_or_else(|| UNKNOWN.into()))
                .collect();
            self.plan(
                words[0],
                &args.iter().map(String::as_str).collect::<Vec<_>>(),
                request,
                seen,
                recipes,
            );
        }
        let own_folder = definition
            .attributes
            .split_once("working-directory")
            .and_then(|(_, rest)| rest.split(['\'', '"']).nth(1));
        recipes.push(Recipe {
            file: definition.file.clone(),
            name: name.to_owned(),
            folder: if definition.attributes.contains("no-cd") {
                request.cwd.to_owned()
            } else {
                self.folder.join(own_folder.unwrap_or_default())
            },
            environment: exported
                .iter()
                .filter_map(|name| Some((name.clone(), variables.get(name)?.clone())))
                .collect(),
            loads_environment: self.loads_environment,
            args: args.iter().map(|arg| (*arg).to_owned()).collect(),
            steps: steps(&definition.body, &variables, request),
        });
    }
}

/// Each line has a shell of its own, unless the body starts with `#!`.
fn steps(body: &[Step], variables: &BTreeMap<String, String>, request: &Request) -> Vec<Step> {
    let shebang = body.first().filter(|first| first.code.starts_with("#!"));
    if shebang.is_some_and(|first| {
        !first.code.split([' ', '/']).any(|word| matches!(word, "sh" | "bash" | "zsh"))
    }) {
        return Vec::new();
    }
    let mut steps: Vec<Step> = Vec::new();
    for Step { line, code } in body {
        let code = interpolated(code, |expression| value(expression, variables, request));
        match steps.last_mut() {
            Some(step) if shebang.is_some() || step.code.ends_with('\\') => {
                step.code.extend(["\n", &code]);
            }
            _ => steps
                .push(Step { line: *line, code: code.trim_start_matches(['@', '-']).to_owned() }),
        }
    }
    steps
}

/// Strings, names and a few functions, joined by `+` and `/`.
fn value(
    expression: &str,
    variables: &BTreeMap<String, String>,
    request: &Request,
) -> Option<String> {
    let mut parts = Vec::new();
    for part in split_outside_quotes(split_outside_quotes(expression, '#')[0], '/') {
        let terms = split_outside_quotes(part, '+')
            .into_iter()
            .map(|term| term_value(term.trim(), variables, request));
        parts.push(terms.collect::<Option<String>>()?);
    }
    Some(parts.join("/")).filter(|value| value.len() < 1 << 16)
}

fn term_value(
    term: &str,
    variables: &BTreeMap<String, String>,
    request: &Request,
) -> Option<String> {
    if let Some(text) =
        term.strip_prefix(['"', '\'']).and_then(|rest| rest.strip_suffix(['"', '\'']))
    {
        return Some(text.to_owned());
    }
    let Some((function, args)) = term.strip_suffix(')').and_then(|call| call.split_once('('))
    else {
        return variables.get(term).cloned();
    };
    let mut args = args.split(',').map(|arg| arg.trim().trim_matches(['"', '\'']));
    match function {
        "env" | "env_var" | "env_var_or_default" => {
            (request.variable)(args.next()?).or_else(|| args.next().map(str::to_owned))
        }
        "justfile_directory" | "justfile_dir" => Some(".".into()),
        "home_directory" | "home_dir" => (request.variable)("HOME"),
        "just_executable" => Some("just".into()),
        _ => None,
    }
}

/// Splits at each `separator` that is outside quotes and brackets.
fn split_outside_quotes(text: &str, separator: char) -> Vec<&str> {
    let (mut quote, mut depth) = (None, 0);
    let pieces = text.split(|character| {
        match quote {
            Some(open) if open == character => quote = None,
            None if matches!(character, '"' | '\'' | '`') => quote = Some(character),
            None => depth += i32::from(character == '(') - i32::from(character == ')'),
            Some(_) => {}
        }
        character == separator && quote.is_none() && depth == 0
    });
    pieces.collect()
}
