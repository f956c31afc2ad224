//! The rules of a Makefile.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::make_text::{Variables, split_outside_references};
use super::{Line, RECIPE_LIMIT, Recipe, Request, Step, read};
use crate::UNKNOWN;

const VALUED: &[&str] =
    &["-C", "-f", "-I", "-o", "-W", "--directory", "--file", "--makefile", "--include-dir"];
const RUNNING_NOTHING: &[&str] = &["--dry-run", "--just-print", "--recon", "--question", "--touch"];
const INCLUDE_LIMIT: usize = 16;

#[derive(Default)]
struct Rule {
    file: PathBuf,
    prerequisites: Vec<String>,
    steps: Vec<Step>,
    /// Assignments that hold for this target alone.
    settings: Vec<String>,
}

struct Makefile<'a> {
    folder: PathBuf,
    variables: Variables<'a>,
    rules: BTreeMap<String, Rule>,
    first_target: Option<String>,
    files_read: usize,
}

/// An `ifeq` or its like that is open. `None` if it cannot be decided, and then neither side counts.
struct Conditional {
    is_taken: Option<bool>,
    was_taken: bool,
}

pub fn recipes(request: &Request) -> Option<Vec<Recipe>> {
    let line = Line::parse(request.args, VALUED);
    let is_rehearsal = line
        .options
        .iter()
        .any(|(option, _)| !option.starts_with("--") && option.contains(['n', 'q', 't']));
    if is_rehearsal || line.has(RUNNING_NOTHING) {
        return None;
    }
    let (settings, mut goals) = line.settings();
    goals.retain(|goal| goal.parse::<u32>().is_err());
    let folder = line.folder(request.cwd, &["-C", "--directory"]);
    let named = line.values(&["-f", "--file", "--makefile"]);
    let file = if named.is_empty() { &["GNUmakefile", "Makefile", "makefile"] } else { &named[..] }
        .iter()
        .map(|name| folder.join(name))
        .find(|file| file.is_file())?;
    let variables = Variables::new(request, &folder, &settings, &goals);
    let mut makefile =
        Makefile { folder, variables, rules: BTreeMap::new(), first_target: None, files_read: 0 };
    makefile.read(&file)?;
    let default = makefile.variables.defined(".DEFAULT_GOAL").or(makefile.first_target.clone());
    if goals.is_empty() {
        goals.extend(default.as_deref());
    }
    let (mut recipes, mut seen) = (Vec::new(), BTreeSet::new());
    for goal in goals {
        makefile.plan(goal, true, &mut seen, &mut recipes);
    }
    Some(recipes)
}

impl Makefile<'_> {
    fn read(&mut self, file: &Path) -> Option<()> {
        let text = read(file)?;
        self.files_read += 1;
        let (mut open, mut targets): (Vec<Conditional>, Vec<String>) = (Vec::new(), Vec::new());
        let mut lines = joined_lines(&text).into_iter();
        while let Some((number, line)) = lines.next() {
            let is_active = open.iter().all(|conditional| conditional.is_taken == Some(true));
            if let Some(code) = line.strip_prefix('\t')
                && !targets.is_empty()
            {
                if is_active {
                    self.add_step(&targets, number, code);
                }
                continue;
            }
            let line = line.replace("\\\n", " ");
            let line = line.split('#').next().unwrap_or_default().trim();
            let (keyword, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
            match keyword {
                "" => {}
                "ifeq" | "ifneq" | "ifdef" | "ifndef" | "else" | "endif" => {
                    self.conditional(keyword, rest, &mut open);
                }
                "define" => {
                    let body: Vec<String> = lines
                        .by_ref()
                        .map(|(_, line)| line)
                        .take_while(|line| line.trim() != "endef")
                        .collect();
                    if is_active {
                        self.variables.assign(&format!(
                            "{} = {}",
                            rest.trim_end_matches([' ', '=', ':']),
                            body.join("\n")
                        ));
                    }
                }
                _ if open.iter().any(|conditional| conditional.is_taken.is_none()) => {
                    self.variables.doubt(line);
                }
                _ if !is_active => {}
                "include" | "-include" | "sinclude" => self.include(rest),
                _ if self.variables.assign(line) => targets.clear(),
                _ => targets = self.add_rule(file, number, line),
            }
        }
        Some(())
    }

    fn conditional(&self, keyword: &str, rest: &str, open: &mut Vec<Conditional>) {
        match (keyword, open.last_mut()) {
            ("endif", _) => drop(open.pop()),
            ("else", Some(last)) => {
                last.was_taken |= last.is_taken == Some(true);
                let further = rest
                    .split_once(' ')
                    .map_or(Some(true), |(keyword, rest)| self.variables.decide(keyword, rest));
                last.is_taken =
                    if last.was_taken { Some(false) } else { last.is_taken.and(further) };
            }
            _ => open.push(Conditional {
                is_taken: self.variables.decide(keyword, rest),
                was_taken: false,
            }),
        }
    }

    /// A file of secrets is not read, so its values never show.
    fn include(&mut self, names: &str) {
        for name in self.variables.expand(names).split_whitespace() {
            let file = self.folder.join(name);
            let may_read = self.files_read < INCLUDE_LIMIT && !name.contains(".env");
            if (!may_read || self.read(&file).is_none())
                && (file.exists() || name.contains([UNKNOWN, '*', '$']))
            {
                self.variables.has_unread_file = true;
            }
        }
    }

    /// Returns the targets that the lines after it belong to.
    fn add_rule(&mut self, file: &Path, number: usize, line: &str) -> Vec<String> {
        let Some((targets, rest)) = split_outside_references(line, ':') else { return Vec::new() };
        let rest = rest.trim_start_matches(':');
        let (prerequisites, code) = split_outside_references(rest, ';').unwrap_or((rest, ""));
        let targets: Vec<String> =
            self.variables.expand(targets).split_whitespace().map(str::to_owned).collect();
        for target in &targets {
            let rule = self.rules.entry(target.clone()).or_default();
            file.clone_into(&mut rule.file);
            if split_outside_references(prerequisites, '=').is_some() {
                rule.settings.push(prerequisites.trim().to_owned());
                continue;
            }
            rule.prerequisites.push(prerequisites.to_owned());
            if !target.starts_with('.') && !target.contains('%') {
                self.first_target.get_or_insert_with(|| target.clone());
            }
        }
        if !code.is_empty() {
            self.add_step(&targets, number, code);
        }
        targets
    }

    fn add_step(&mut self, targets: &[String], line: usize, code: &str) {
        for target in targets {
            self.rules
                .entry(target.clone())
                .or_default()
                .steps
                .push(Step { line, code: code.to_owned() });
        }
    }

    /// Adds the recipes of a target, after those of its prerequisites.
    fn plan(
        &self,
        target: &str,
        is_goal: bool,
        seen: &mut BTreeSet<String>,
        recipes: &mut Vec<Recipe>,
    ) {
        let Some((rule, stem)) = self.rule_for(target, is_goal) else { return };
        if seen.len() == RECIPE_LIMIT || !seen.insert(target.to_owned()) {
            return;
        }
        let prerequisites = self
            .variables
            .expand(&rule.prerequisites.join(" ").replace('%', stem).replace('|', " "));
        for prerequisite in prerequisites.split_whitespace() {
            self.plan(prerequisite, false, seen, recipes);
        }
        // Whether a file that is there must be made again depends on times that we do not compare.
        let is_phony = self.rules.get(".PHONY").is_some_and(|phony| {
            self.variables
                .expand(&phony.prerequisites.join(" "))
                .split_whitespace()
                .any(|name| name == target)
        });
        if rule.steps.is_empty() || (!is_phony && !is_goal && self.folder.join(target).exists()) {
            return;
        }
        let variables = self.variables.for_target(target, stem, &prerequisites, &rule.settings);
        let mut steps: Vec<Step> = Vec::new();
        for Step { line, code } in &rule.steps {
            let expanded = variables.expand(code);
            let lines: Vec<&str> = expanded
                .lines()
                .map(|line| line.trim_start().trim_start_matches(['@', '+']))
                .collect();
            let code = lines.join("\n").trim_start_matches(['-', '@']).to_owned();
            match steps.last_mut() {
                Some(step) if self.rules.contains_key(".ONESHELL") => {
                    step.code.extend(["\n", &code]);
                }
                _ => steps.push(Step { line: *line, code }),
            }
        }
        recipes.push(Recipe {
            file: rule.file.clone(),
            name: target.to_owned(),
            folder: self.folder.clone(),
            environment: variables.exported(),
            loads_environment: variables.has_unread_file,
            steps,
            ..Recipe::default()
        });
    }

    /// A pattern such as `clean-%` counts only for a goal. It comes with what the `%` stands for.
    fn rule_for<'t>(&self, target: &'t str, is_goal: bool) -> Option<(&Rule, &'t str)> {
        match self.rules.get(target) {
            None if is_goal => self.rules.iter().find_map(|(pattern, rule)| {
                let (start, end) = pattern.split_once('%')?;
                Some((rule, target.strip_prefix(start)?.strip_suffix(end)?))
            }),
            rule => Some((rule?, "")),
        }
    }
}

/// Each line with its number. One that ends in a backslash takes in the next.
fn joined_lines(text: &str) -> Vec<(usize, String)> {
    let mut lines: Vec<(usize, String)> = Vec::new();
    for (index, line) in text.lines().enumerate() {
        match lines.last_mut() {
            Some((_, last)) if last.ends_with('\\') => last.extend(["\n", line]),
            _ => lines.push((index + 1, line.to_owned())),
        }
    }
    lines
}
