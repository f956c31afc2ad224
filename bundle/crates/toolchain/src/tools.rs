//! The formatters and linters that are quick enough to run after each edit.

use schemars::JsonSchema;
use serde::Deserialize;
use strum::IntoStaticStr;

use super::packages::Language;
use super::{Place, Sign};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Job {
    Format,
    Lint,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Formatter {
    Biome,
    Deno,
    Dprint,
    Oxfmt,
    Prettier,
    Ruff,
    Black,
    Yapf,
    Rustfmt,
    Gofmt,
    ClangFormat,
    Stylua,
}

pub struct Tool {
    pub job: Job,
    /// The program and its first arguments.
    pub words: &'static [&'static str],
    pub extensions: &'static [&'static str],
    /// Any one of them shows that a project uses it.
    signs: &'static [Sign],
}

const SCRIPTS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];
const COMPONENTS: &[&str] =
    &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"];
const SCRIPTS_AND_DATA: &[&str] =
    &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "json", "jsonc", "css"];
const WEB: &[&str] = &[
    "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "json", "jsonc", "css", "scss", "less",
    "md", "mdx", "html", "vue", "yaml", "yml",
];
const PYTHON: &[&str] = &["py", "pyi"];

const PRE_COMMIT: &str = ".pre-commit-config.y*ml";
const BIOME: &[Sign] = &[("biome.json*", "")];
const DENO: &[Sign] = &[("deno.json*", "")];
const RUFF: &[Sign] = &[
    ("ruff.toml", ""),
    (".ruff.toml", ""),
    ("pyproject.toml", "[tool.ruff"),
    ("pyproject.toml", "\"ruff"),
    (PRE_COMMIT, "id: ruff"),
];
const RUFF_FORMAT: &[&str] = &["ruff", "format", "--force-exclude"];

const fn formatter(
    words: &'static [&'static str],
    extensions: &'static [&'static str],
    signs: &'static [Sign],
) -> Tool {
    Tool { job: Job::Format, words, extensions, signs }
}

const fn linter(
    words: &'static [&'static str],
    extensions: &'static [&'static str],
    signs: &'static [Sign],
) -> Tool {
    Tool { job: Job::Lint, words, extensions, signs }
}

/// Of the formatters that one folder has for a file, the first wins.
pub const TOOLS: &[Tool] = &[
    formatter(&["biome", "format", "--write", "--no-errors-on-unmatched"], SCRIPTS_AND_DATA, BIOME),
    formatter(
        &["dprint", "fmt", "--allow-no-files"],
        WEB,
        &[("dprint.json*", ""), (".dprint.json*", "")],
    ),
    formatter(
        &["oxfmt", "--no-error-on-unmatched-pattern"],
        WEB,
        &[(".oxfmtrc*", ""), ("package.json", "\"oxfmt\"")],
    ),
    formatter(
        &["deno", "fmt", "--permit-no-files"],
        &["js", "jsx", "mjs", "ts", "tsx", "mts", "json", "jsonc", "md"],
        DENO,
    ),
    formatter(
        &["prettier", "--write"],
        WEB,
        &[(".prettierrc*", ""), ("prettier.config.*", ""), ("package.json", "\"prettier\"")],
    ),
    // Many projects lint with Ruff and format with Black, so only a plain sign puts Ruff first.
    formatter(
        RUFF_FORMAT,
        PYTHON,
        &[
            (PRE_COMMIT, "id: ruff-format"),
            ("pyproject.toml", "[tool.ruff.format"),
            ("*ruff.toml", "[format]"),
        ],
    ),
    formatter(
        &["black", "--quiet"],
        PYTHON,
        &[
            ("pyproject.toml", "[tool.black"),
            ("pyproject.toml", "\"black>"),
            ("pyproject.toml", "\"black="),
            ("pyproject.toml", "\nblack ="),
            ("requirements*.txt", "black=="),
            (PRE_COMMIT, "id: black\n"),
        ],
    ),
    formatter(
        &["yapf", "--in-place"],
        PYTHON,
        &[(".style.yapf", ""), ("pyproject.toml", "[tool.yapf")],
    ),
    formatter(RUFF_FORMAT, PYTHON, RUFF),
    // Without this option it would also rewrite the modules that the file declares.
    formatter(
        &["rustfmt", "--config", "skip_children=true"],
        &["rs"],
        &[("Cargo.toml", ""), ("*rustfmt.toml", "")],
    ),
    formatter(&["gofmt", "-w"], &["go"], &[("go.mod", "")]),
    formatter(
        &["clang-format", "-i"],
        &["c", "h", "cc", "cpp", "cxx", "hpp", "m", "mm"],
        &[(".clang-format", "")],
    ),
    formatter(&["stylua", "--respect-ignores"], &["lua"], &[("*stylua.toml", "")]),
    linter(
        &["biome", "lint", "--no-errors-on-unmatched", "--diagnostic-level=error", "--colors=off"],
        SCRIPTS_AND_DATA,
        BIOME,
    ),
    linter(
        &["oxlint", "--quiet", "--format=unix"],
        COMPONENTS,
        &[(".oxlintrc*", ""), ("oxlint.config.*", ""), ("package.json", "\"oxlint\"")],
    ),
    linter(&["deno", "lint", "--permit-no-files", "--compact"], SCRIPTS, DENO),
    linter(
        &["eslint", "--quiet"],
        COMPONENTS,
        &[("eslint.config.*", ""), (".eslintrc*", ""), ("package.json", "\"eslintConfig\"")],
    ),
    linter(
        &["ruff", "check", "--force-exclude", "--no-fix", "--quiet", "--output-format=concise"],
        PYTHON,
        RUFF,
    ),
    linter(
        &["flake8"],
        &["py"],
        &[
            (".flake8", ""),
            ("setup.cfg", "[flake8]"),
            ("tox.ini", "[flake8]"),
            (PRE_COMMIT, "id: flake8"),
        ],
    ),
    linter(&["go", "vet"], &["go"], &[("go.mod", "")]),
    linter(
        &["shellcheck", "--format=gcc", "--severity=warning"],
        &["sh", "bash"],
        &[(".shellcheckrc", ""), (PRE_COMMIT, "id: shellcheck")],
    ),
];

impl Tool {
    pub fn program(&self) -> &'static str {
        self.words[0]
    }

    /// As people call it.
    pub fn title(&self) -> String {
        if self.program() == "go" { self.words.join(" ") } else { self.program().to_owned() }
    }

    /// Whose package managers install it.
    pub fn language(&self) -> Option<Language> {
        match self.extensions[0] {
            "js" => Some(Language::JavaScript),
            "py" => Some(Language::Python),
            _ => None,
        }
    }

    pub fn is_chosen_in(&self, place: &Place) -> bool {
        place.shows(self.signs) && !self.is_switched_off_in(place)
    }

    /// A project may keep only one half of Biome.
    fn is_switched_off_in(&self, place: &Place) -> bool {
        let section = if self.job == Job::Format { "formatter" } else { "linter" };
        self.program() == "biome"
            && ["biome.json", "biome.jsonc"].iter().any(|name| {
                let options = jsonc_parser::ParseOptions::default();
                let settings = jsonc_parser::parse_to_serde_value::<serde_json::Value>(
                    &place.text_of(name),
                    &options,
                );
                settings.is_ok_and(|settings| settings[section]["enabled"] == false)
            })
    }
}

/// The tools for a job that are configured in a folder, without those that an earlier one always beats.
pub fn chosen_in(place: &Place, job: Job) -> Vec<&'static Tool> {
    let mut chosen: Vec<&Tool> = Vec::new();
    for tool in TOOLS.iter().filter(|tool| tool.job == job && tool.is_chosen_in(place)) {
        let is_taken =
            |extension| chosen.iter().any(|earlier| earlier.extensions.contains(extension));
        if job == Job::Lint || !tool.extensions.iter().all(is_taken) {
            chosen.push(tool);
        }
    }
    chosen
}
