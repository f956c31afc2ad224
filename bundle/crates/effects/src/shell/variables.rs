//! Setting variables, and looking them up.

use std::rc::Rc;

use anyhow::Result;
use hookwright_base::places;

use super::Shell;
use super::args::Args;
use super::state::{Outcome, Scope, Values, Variable};
use super::syntax::is_name;
use super::syntax::tree::{Assignment, Target, Value};
use super::text::{Text, Unknown};

/// The shell sets these itself, to something that changes from run to run.
#[rustfmt::skip]
const COMPUTED: &[&str] = &[
    "?", "-", "_", "SECONDS", "LINENO", "OSTYPE", "HOSTNAME", "HOST", "HOSTTYPE", "MACHTYPE", "UID",
    "EUID", "SHLVL", "IFS", "FUNCNAME", "PIPESTATUS", "BASH", "BASH_VERSION", "BASH_VERSINFO",
    "BASH_REMATCH", "ZSH_VERSION", "EPOCHSECONDS", "REPLY", "OPTARG", "OPTIND", "status", "match",
];
const RANDOM: &[&str] = &["$", "!", "RANDOM", "SRANDOM", "PPID", "BASHPID"];

/// An assignment, expanded.
pub struct Binding {
    pub name: String,
    pub values: Values,
}

/// A variable as it was, to be put back later.
#[derive(Clone)]
pub struct Saved {
    name: Rc<str>,
    variable: Option<Variable>,
}

impl Outcome {
    pub fn restore(&mut self, saved: &[Saved]) {
        if saved.is_empty() {
            return;
        }
        self.change_scopes(|scope| {
            for Saved { name, variable } in saved.iter().rev() {
                match variable {
                    Some(variable) => scope.variables.insert(Rc::clone(name), variable.clone()),
                    None => scope.variables.remove(name),
                };
            }
        });
    }
}

impl Shell<'_> {
    pub(super) fn set(&mut self, name: &str, value: Text) {
        self.set_all(name, [value].into());
    }

    pub(super) fn set_all(&mut self, name: &str, values: Values) {
        self.set_candidate(name, Some(values));
    }

    fn set_candidate(&mut self, name: &str, candidate: Option<Values>) {
        let scope = &self.state.scope;
        let is_exported = match scope.variables.get(name) {
            Some(variable) if variable.is_exported => true,
            _ => is_name(name) && (scope.options.exports_all || std::env::var_os(name).is_some()),
        };
        self.scope_mut()
            .variables
            .insert(name.into(), Variable { candidates: [candidate].into(), is_exported });
    }

    pub(super) fn export(&mut self, name: &str) {
        if let Some(variable) = self.scope_mut().variables.get_mut(name) {
            variable.is_exported = true;
        }
    }

    pub(super) fn set_exported(&mut self, name: &str, value: Text) {
        self.set(name, value);
        self.export(name);
    }

    pub(super) fn saved(&self, name: &str) -> Saved {
        Saved { name: name.into(), variable: self.state.scope.variables.get(name).cloned() }
    }

    /// What the command has put in a program's environment.
    pub(super) fn environment(&self) -> Vec<(String, String)> {
        let exported =
            self.state.scope.variables.iter().filter(|(_, variable)| variable.is_exported);
        let set =
            exported.filter(|(name, _)| &***name != "OLDPWD" && !self.variable(name).is_empty());
        set.map(|(name, _)| (name.to_string(), self.text(name).to_string())).collect()
    }

    /// What a program finds in its environment. A value that the hook has inherited shows only if it is a path.
    pub(super) fn exported_value(&self, name: &str) -> Option<String> {
        let is_set = match self.state.scope.variables.get(name) {
            Some(variable) => variable.is_exported,
            None => name == "PWD" || (is_name(name) && std::env::var_os(name).is_some()),
        };
        is_set.then(|| self.text(name).to_string())
    }

    /// Leaves the scope as a new shell gets it: with the exported variables, and nothing else.
    pub(super) fn start_shell(&mut self, dialect: super::Dialect) {
        let scope = self.scope_mut();
        scope.variables.retain(|_, variable| variable.is_exported);
        scope.options = super::state::Options {
            has_unread_code: scope.options.has_unread_code,
            ..super::state::Options::default()
        };
        (self.dialect, self.in_condition) = (dialect, false);
    }

    /// The first item of a variable.
    pub(super) fn text(&self, name: &str) -> Text {
        self.variable(name).first().cloned().unwrap_or_default()
    }

    /// Where it may have several values, it is unknown.
    pub(super) fn variable(&self, name: &str) -> Values {
        match self.state.scope.variables.get(name).map(|variable| &*variable.candidates) {
            Some([Some(values)]) => Rc::clone(values),
            None | Some([None]) => self.inherited(name),
            Some(_) => [Text::unknown()].into(),
        }
    }

    /// The value on the way that is being expanded.
    pub(super) fn pick_variable(&mut self, name: &str) -> Values {
        let candidates = self.state.scope.variables.get(name).map(|variable| &variable.candidates);
        if let Some(candidates) = candidates.filter(|candidates| candidates.len() > 1)
            && let Some(index) = self.choices.pick(candidates.len())
        {
            self.set_candidate(name, candidates[index].clone());
        }
        self.variable(name)
    }

    /// The value of a variable that the command has not set.
    fn inherited(&self, name: &str) -> Values {
        let value = match name {
            "@" => return [].into(),
            "PWD" => self.cwd_text(),
            "0" | "BASH_SOURCE" => "bash".into(),
            _ if RANDOM.contains(&name) => Unknown::Harmless.into(),
            _ if COMPUTED.contains(&name) || name.starts_with("npm_") => Text::unknown(),
            "HOME" if !self.is_local() => "/home/user".into(),
            "HOME" => places::home().map_or(Unknown::Unset.into(), |home| home.as_path().into()),
            _ if !self.is_local() || !is_name(name) => Unknown::Unset.into(),
            _ => match std::env::var(name) {
                // Only paths and the user's name are taken, since other values may be secrets.
                Ok(value) if value.starts_with('/') || matches!(name, "USER" | "LOGNAME") => {
                    value.into()
                }
                // A project's script has switches such as `CI` and `FORCE`, which are off unless set.
                Err(_) if self.in_project_script() && !self.state.scope.options.has_unread_code => {
                    return [].into();
                }
                _ => Unknown::Unset.into(),
            },
        };
        [value].into()
    }

    pub(super) fn expand_assignment(
        &mut self,
        Assignment { name, target, value }: &Assignment,
    ) -> Result<Binding> {
        let mut values = match value {
            Value::Array(words) => self.expand_words(words)?,
            Value::One(word) => {
                let text = self.expand_text(word)?;
                let is_output = text.only() == Some(Unknown::Any) && super::expand::is_output(word);
                vec![if is_output { Unknown::OneName.into() } else { text }]
            }
        };
        if *target != Target::Whole && self.state.scope.variables.contains_key(name.as_str()) {
            values = [&self.pick_variable(name), &values[..]].concat();
            if *target == Target::End && matches!(value, Value::One(_)) {
                values = vec![Text::join(&values, "")];
            }
            self.spend_words(&values)?;
        }
        Ok(Binding { name: name.clone(), values: values.into() })
    }

    /// Carries out `export`, `local` and their like. `words` are their other arguments.
    pub(super) fn declare(&mut self, keyword: &str, words: &[Text], bindings: Vec<Binding>) {
        let args = Args::parse(words, &[]);
        let is_local =
            matches!(keyword, "local" | "declare" | "typeset") && !args.has(&["g", "p", "f", "F"]);
        let mut declared: Vec<(String, Option<Values>)> =
            bindings.into_iter().map(|binding| (binding.name, Some(binding.values))).collect();
        for word in &args.operands {
            self.scope_mut().options.has_unread_code |= word.starts_unknown();
            declared.push(match word.split_once('=') {
                Some((name, value)) => (name.to_owned(), Some([word.part(value)].into())),
                None => (word.to_string(), None),
            });
        }
        for (name, values) in declared {
            let outer = self.saved(&name);
            if is_local && let Some(locals) = self.locals.last_mut() {
                locals.push(outer);
                self.set_all(&name, [].into());
            }
            match values {
                // Neither a reference to another variable nor a table is followed.
                Some(_) if args.has(&["n", "A", "i"]) => self.set(&name, Text::unknown()),
                Some(values) => self.set_all(&name, values),
                None => {}
            }
            if keyword == "export" || args.has(&["x"]) {
                self.export(&name);
            }
        }
    }

    /// Lets each variable that has changed have any value too, as it may after more rounds of a loop.
    pub(super) fn forget_changes_since(&mut self, before: &Scope) {
        for (name, variable) in &mut self.scope_mut().variables {
            let unknown = Some([Text::unknown()].into());
            if before.variables.get(name) != Some(variable)
                && !variable.candidates.contains(&unknown)
            {
                variable.candidates =
                    variable.candidates.iter().cloned().chain([unknown]).collect();
            }
        }
    }
}
