//! Finds the formatter that a project has chosen for a file. Nothing is downloaded.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use hookwright_base::{decode, files};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use strum::Display;

use crate::hook::Hook;
use crate::workflow::{Argv, find_program};

const MANIFEST_LIMIT: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[schemars(rename = "Formatter")]
pub enum Name {
    Biome,
    Deno,
    Prettier,
    Ruff,
    Black,
    Rustfmt,
    Gofmt,
    ClangFormat,
    Stylua,
}

struct Formatter {
    name: Name,
    extensions: &'static str,
    /// Files that show a project uses it, each with text that it must hold.
    signs: &'static [(&'static str, &'static str)],
    args: &'static [&'static str],
}

const FORMATTERS: &[Formatter] = &[
    Formatter {
        name: Name::Biome,
        extensions: "js jsx mjs cjs ts tsx mts cts json jsonc css",
        signs: &[("biome.json", ""), ("biome.jsonc", "")],
        args: &["format", "--write", "--no-errors-on-unmatched"],
    },
    Formatter {
        name: Name::Deno,
        extensions: "js jsx mjs ts tsx mts json jsonc md",
        signs: &[("deno.json", ""), ("deno.jsonc", "")],
        args: &["fmt", "--permit-no-files"],
    },
    Formatter {
        name: Name::Prettier,
        extensions: "js jsx mjs cjs ts tsx mts cts json jsonc css scss less md mdx html vue yaml yml",
        signs: &[
            ("package.json", "\"prettier\""),
            (".prettierrc", ""),
            (".prettierrc.json", ""),
            (".prettierrc.json5", ""),
            (".prettierrc.toml", ""),
            (".prettierrc.yaml", ""),
            (".prettierrc.yml", ""),
            (".prettierrc.js", ""),
            (".prettierrc.cjs", ""),
            (".prettierrc.mjs", ""),
            ("prettier.config.js", ""),
            ("prettier.config.cjs", ""),
            ("prettier.config.mjs", ""),
            ("prettier.config.ts", ""),
            ("node_modules/.bin/prettier", ""),
        ],
        args: &["--write"],
    },
    Formatter {
        name: Name::Black,
        extensions: "py pyi",
        signs: &[("pyproject.toml", "[tool.black")],
        args: &["--quiet"],
    },
    Formatter {
        name: Name::Ruff,
        extensions: "py pyi",
        signs: &[("ruff.toml", ""), (".ruff.toml", ""), ("pyproject.toml", "[tool.ruff")],
        args: &["format", "--force-exclude"],
    },
    Formatter {
        name: Name::Rustfmt,
        extensions: "rs",
        signs: &[("Cargo.toml", ""), ("rustfmt.toml", ""), (".rustfmt.toml", "")],
        // Or it would also rewrite the modules that the file declares.
        args: &["--config", "skip_children=true"],
    },
    Formatter { name: Name::Gofmt, extensions: "go", signs: &[("go.mod", "")], args: &["-w"] },
    Formatter {
        name: Name::ClangFormat,
        extensions: "c h cc cpp cxx hpp m mm",
        signs: &[(".clang-format", "")],
        args: &["-i"],
    },
    Formatter {
        name: Name::Stylua,
        extensions: "lua",
        signs: &[("stylua.toml", ""), (".stylua.toml", "")],
        args: &["--respect-ignores"],
    },
];

impl Formatter {
    fn is_chosen_in(&self, folder: &Path) -> bool {
        self.signs.iter().any(|(file, text)| match *text {
            "" => folder.join(file).exists(),
            text => manifest(&folder.join(file)).contains(text),
        })
    }
}

fn manifest(file: &Path) -> String {
    files::read_page(file, MANIFEST_LIMIT).ok().flatten().unwrap_or_default()
}

/// The formatters that are configured in a folder.
pub fn chosen_in(folder: &Path) -> Vec<Name> {
    FORMATTERS.iter().filter(|it| it.is_chosen_in(folder)).map(|it| it.name).collect()
}

/// The command, and the folder to run it in, where the formatter finds its settings.
///
/// The choice nearest to the file wins. A file outside the project is left alone.
pub fn command(hook: &Hook, file: &Path, fallback: Option<Name>) -> Option<(Argv, PathBuf)> {
    let extension = file.extension()?.to_str()?.to_ascii_lowercase();
    let able = || FORMATTERS.iter().filter(|it| it.extensions.split(' ').any(|it| it == extension));
    let folders: Vec<&Path> =
        file.ancestors().skip(1).take_while(|up| up.starts_with(&hook.project.root)).collect();
    let root = *folders.last().filter(|_| file.is_file())?;
    let locate =
        |it: &Formatter| find_program(it.name.to_string(), &hook.project, &hook.config, &folders);
    let chosen = folders.iter().find_map(|up| Some((able().find(|it| it.is_chosen_in(up))?, *up)));
    let installed = || able().find(|it| Some(it.name) == fallback && locate(it).is_some());
    let (formatter, folder) = chosen.or_else(|| Some((installed()?, root)))?;

    let mut argv = Argv::new([formatter.name.to_string()]);
    argv.program = locate(formatter);
    argv.words.extend(formatter.args.iter().map(Into::into));
    match formatter.name {
        Name::Prettier => argv.words.extend(ignore_files(&folders, folder)),
        Name::Black => argv.words.extend(exclusions(folder).map(Into::into)),
        Name::Rustfmt => {
            argv.words
                .extend(edition(&folders).map(|edition| format!("--edition={edition}").into()));
            argv.variables.push(("RUSTUP_AUTO_INSTALL".into(), "0".into()));
        }
        _ => {}
    }
    argv.words.push(file.into());
    Some((argv, folder.to_owned()))
}

/// Prettier reads only those in the folder it runs in, unless all are named. Version 2 takes the last.
fn ignore_files(folders: &[&Path], runs_in: &Path) -> Vec<OsString> {
    let named = |name| folders.iter().rev().map(move |folder| folder.join(name));
    let all = named(".gitignore").chain(named(".prettierignore"));
    let files: Vec<PathBuf> = all.filter(|file| file.is_file()).collect();
    if files.iter().all(|file| file.parent() == Some(runs_in)) {
        return Vec::new();
    }
    files
        .into_iter()
        .map(|file| OsString::from_iter(["--ignore-path=".into(), file.into_os_string()]))
        .collect()
}

/// Black applies only `force-exclude` to a file that it is given by name.
fn exclusions(folder: &Path) -> Option<String> {
    let project: Value = decode::from_toml(&manifest(&folder.join("pyproject.toml"))).ok()?;
    let is_exclusion = |(key, _): &(&String, &Value)| key.ends_with("exclude");
    let settings = project["tool"]["black"].as_object()?.iter().filter(is_exclusion);
    let patterns: Vec<&str> = settings.filter_map(|(_, pattern)| pattern.as_str()).collect();
    (!patterns.is_empty()).then(|| format!("--force-exclude={}", patterns.join("|")))
}

/// Cargo passes this to rustfmt, which by itself assumes 2015.
fn edition(folders: &[&Path]) -> Option<String> {
    folders.iter().find_map(|folder| {
        let cargo: Value = decode::from_toml(&manifest(&folder.join("Cargo.toml"))).ok()?;
        let packages = [&cargo["package"], &cargo["workspace"]["package"]];
        packages.iter().find_map(|package| package["edition"].as_str()).map(str::to_owned)
    })
}
