//! The config that suits a project, and what to tell the person about it.

use std::collections::BTreeSet;

use hookwright_toolchain::slow_checks::SlowCheck;
use hookwright_toolchain::survey::Survey;
use serde_json::json;

const OPENING: &str = "\
# Hookwright's settings for this project. After an edit, run `hookwright trust`.
# The guards, undo, journal and memory are on without any of this.
";

#[derive(Default)]
pub struct Setup {
    pub config: String,
    /// One line for each thing that is switched on.
    pub on: Vec<String>,
    pub missing: Vec<String>,
    /// One line for each rule that is written but switched off.
    pub ready: Vec<String>,
}

fn listed<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    names.into_iter().map(|name| name.as_ref().to_owned()).collect::<Vec<_>>().join(", ")
}

impl Setup {
    pub fn of(survey: &Survey) -> Self {
        let mut setup = Self { config: OPENING.to_owned(), ..Self::default() };
        setup.add_tools("format", &survey.formatters, "Each edited file is formatted with");
        setup.add_tools(
            "lint",
            &survey.linters,
            "After an edit, the model is told the errors found by",
        );
        setup.add_conventions(survey);
        setup.add_locks(survey);
        for (folder, check) in &survey.slow_checks {
            setup.add_slow_check(folder, check);
        }
        if let Some(branch) = &survey.main_branch {
            let rule = format!(
                "when = {{ branch = {}, any = [{{ tool = \"edit\" }}, {{ command = \"git commit\" }}] }}\nhint = \"Make a branch first.\"",
                json!(branch)
            );
            setup.offer("refusal", "branch", &format!("No edits or commits on {branch}"), &rule);
        }
        setup.offer(
            "action",
            "notify",
            "A notification when the agent waits for you",
            "notify = \"{message}\"",
        );
        for (program, installer) in &survey.missing {
            let advice = installer.as_ref().map(|command| format!(" `{command}` may install it."));
            setup
                .missing
                .push(format!("{program} is not installed.{}", advice.unwrap_or_default()));
        }
        setup
    }

    fn switch_on(&mut self, sentence: String, settings: &str) {
        self.config += &format!("# {sentence}\n{settings}\n");
        self.on.push(sentence);
    }

    fn offer(&mut self, kind: &str, name: &str, summary: &str, rule: &str) {
        self.config += &format!(
            "\n# {summary}.\n[[{kind}]]\nname = {}\nenabled = false\n{rule}\n",
            json!(name)
        );
        self.ready.push(format!("{summary}."));
    }

    fn add_tools(&mut self, key: &str, tools: &BTreeSet<String>, opening: &str) {
        if !tools.is_empty() {
            self.config += "\n";
            let rule = format!("[[action]]\nname = \"{key}\"\n{key} = true");
            self.switch_on(format!("{opening} {}.", listed(tools)), &rule);
        }
    }

    fn add_conventions(&mut self, survey: &Survey) {
        if survey.managers.is_empty() && survey.hook_managers.is_none() {
            return;
        }
        self.config += "\n[conventions]\n";
        if !survey.managers.is_empty() {
            let sentence =
                format!("Dependencies are changed only with {}.", listed(&survey.managers));
            self.switch_on(sentence, "package_manager = true");
        }
        if let Some(managers) = &survey.hook_managers {
            let whose = if managers.is_empty() {
                String::new()
            } else {
                format!(" ({})", listed(managers))
            };
            self.switch_on(format!("Git's hooks{whose} cannot be skipped."), "commit_hooks = true");
        }
    }

    fn add_locks(&mut self, survey: &Survey) {
        if survey.locks.is_empty() {
            return;
        }
        let mut table = String::from("[writes.protect]");
        for (name, writer) in &survey.locks {
            table += &format!(
                "\n\"**/{name}\" = \"It is generated. Change the manifest, then run `{writer}`.\""
            );
        }
        self.config += "\n";
        self.switch_on(
            format!("{} cannot be edited by hand.", listed(survey.locks.keys())),
            &table,
        );
    }

    fn add_slow_check(&mut self, folder: &str, SlowCheck { kind, files, words }: &SlowCheck) {
        let line = words.join(" ");
        let (name, files, line, command) = if folder.is_empty() {
            ((*kind).to_owned(), (*files).to_owned(), line, json!(words))
        } else {
            let line = format!("cd {folder} && {line}");
            (
                format!("{kind} in {folder}"),
                format!("{folder}/{files}"),
                line.clone(),
                json!(["sh", "-c", line]),
            )
        };
        let command = command.to_string().replace("\",\"", "\", \"");
        let rule = format!("when = {{ changed = \"{files}\" }}\nrequire = {{ run = {command} }}");
        self.offer("gate", &name, &format!("A turn cannot end while `{line}` fails"), &rule);
    }
}
