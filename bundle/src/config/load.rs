//! Reads the layers, lowest first: user, project, policy.

use std::fmt;
use std::path::{Path, PathBuf};

use hookwright_base::project::Project;
use hookwright_base::{decode, files, places};
use toml::de::DeTable;

use super::layer::{self, Layer};
use super::{Config, FILE_LIMIT, Policy, TIGHTENING, trust};

/// Something in a config file that has no effect, and why.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Problem {
    pub file: PathBuf,
    pub line: Option<usize>,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let line = self.line.map(|line| format!(":{line}")).unwrap_or_default();
        write!(out, "{}{line}: {}", self.file.display(), self.message)
    }
}

#[derive(Debug, Default)]
pub struct Loaded {
    pub config: Config,
    pub problems: Vec<Problem>,
    /// There is a policy, but what it demands is unknown.
    pub policy_unreadable: bool,
    /// Part of the project's config waits for `hookwright trust`.
    pub untrusted: bool,
}

/// A config file's text. Its line endings change neither a multi-line string nor its trust.
pub fn read_file(file: &Path) -> anyhow::Result<Option<String>> {
    files::read_page(file, FILE_LIMIT)
}

/// Checking a layer by itself doubles the cost of reading it, so that waits until something is wrong.
#[derive(Clone, Copy, PartialEq)]
enum Check {
    MergedOnly,
    EachLayer,
}

impl Loaded {
    /// The config in force for work that started in `folder`, which lies in `project`.
    pub fn read(project: &Project, folder: &Path) -> Self {
        let quick = Self::read_layers(project, folder, Check::MergedOnly);
        if quick.problems.is_empty() {
            quick
        } else {
            Self::read_layers(project, folder, Check::EachLayer)
        }
    }

    fn read_layers(project: &Project, folder: &Path, check: Check) -> Self {
        let mut loaded = Self::default();
        let policy_file = Path::new(places::POLICY_FILE);
        let user_file = places::user_config().unwrap_or_default();
        let project_file = project.root.join(places::PROJECT_FILE);

        let policy_text = loaded.text_of(policy_file);
        let policy_exists = policy_text.is_some() || !loaded.problems.is_empty();
        let (policy, policy_layer) = loaded.policy(policy_file, policy_text.as_deref()).unzip();
        loaded.policy_unreadable = policy_exists && policy.is_none();
        let policy = &policy.unwrap_or_default();
        let is_reserved = |section: &str| {
            let switches_its_rules = || policy_layer.iter().any(|it| it.has_rules_under(section));
            section == "policy" || policy.locks(section) || switches_its_rules()
        };

        let user_text = loaded.text_of(&user_file);
        let user_layer = loaded.layer_under(&is_reserved, &user_file, user_text.as_deref(), check);

        let project_text = loaded.text_of(&project_file);
        let mut project_layer =
            loaded.layer_under(&is_reserved, &project_file, project_text.as_deref(), check);
        if let Some(layer) = &mut project_layer
            && !trust::holds(project, policy, project_text.as_deref())
        {
            loaded.withhold_untrusted(&project_file, layer);
        }
        loaded.report_misplaced(project, folder);

        let mut merged = DeTable::new();
        for layer in [user_layer, project_layer, policy_layer].into_iter().flatten() {
            layer::merge(&mut merged, layer.table);
        }
        match decode::from_table(merged) {
            Ok(config) => loaded.config = Config::without_rules_switched_off(config),
            Err(error) => {
                loaded.policy_unreadable = policy_exists;
                loaded.report(&project_file, format!("the layers conflict: {error}"));
            }
        }
        loaded
    }

    fn report(&mut self, file: &Path, message: String) {
        self.problems.push(Problem { file: file.to_owned(), line: None, message });
    }

    fn text_of(&mut self, file: &Path) -> Option<String> {
        let text = read_file(file);
        text.inspect_err(|error| {
            self.report(file, format!("{}; this file is ignored", error.root_cause()));
        })
        .ok()?
    }

    fn policy<'a>(&mut self, file: &'a Path, text: Option<&'a str>) -> Option<(Policy, Layer<'a>)> {
        let mut layer = Layer::parse(file, text?, &mut self.problems)?;
        Some((layer.sift(&mut self.problems)?.policy, layer))
    }

    /// A layer below the policy, without what only the policy may set.
    fn layer_under<'a>(
        &mut self,
        is_reserved: &dyn Fn(&str) -> bool,
        file: &'a Path,
        text: Option<&'a str>,
        check: Check,
    ) -> Option<Layer<'a>> {
        let mut layer = Layer::parse(file, text?, &mut self.problems)?;
        if check == Check::EachLayer {
            layer.sift(&mut self.problems)?;
        }
        let dropped = layer.restrict(is_reserved, TIGHTENING);
        if !dropped.is_empty() {
            let keys = dropped.join(", ");
            self.report(file, format!("only {} can set {keys}", places::POLICY_FILE));
        }
        Some(layer)
    }

    fn withhold_untrusted(&mut self, file: &Path, layer: &mut Layer) {
        let waiting = layer.restrict(|_| true, TIGHTENING);
        self.untrusted = !waiting.is_empty();
        if self.untrusted {
            let (keys, program) = (waiting.join(", "), places::own_command());
            let advice = format!("read the file, then run `{program} trust` in its folder");
            self.report(file, format!("not trusted, so these wait: {keys}; {advice}"));
        }
    }

    fn report_misplaced(&mut self, project: &Project, folder: &Path) {
        let below_root = folder
            .ancestors()
            .take_while(|up| *up != project.root && up.starts_with(&project.root));
        for file in below_root.map(|up| up.join(places::PROJECT_FILE)).filter(|file| file.exists())
        {
            self.report(
                &file,
                format!("ignored; a project's config belongs in {}", project.root.display()),
            );
        }
    }
}
