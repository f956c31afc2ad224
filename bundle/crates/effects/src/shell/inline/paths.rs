//! The library functions that build paths and list folders.

use anyhow::Result;

use super::reader::{Reader, formatted};
use super::{Value, harmless, unknown};
use crate::shell::text::Text;

const JOIN: &[&str] = &["Path", "joinpath", "PurePath"];
#[rustfmt::skip]
const JOIN_IN_MODULE: &[&str] = &[
    "Pathname.new", "path.join", "path.resolve", "File.join", "require.join", "require.resolve",
    "join", "resolve", ".join", ".resolve",
];
const UNCHANGED: &[&str] = &[
    "str", "String", "abspath", "realpath", "normpath", "resolve", "absolute", "as_posix", "strip",
    "trim", "toString", "to_s", "sorted", "list", "text", "split", "dedent",
];
#[rustfmt::skip]
const TEMPORARY: &[&str] = &[
    "mkdtemp", "mkdtempSync", "mkstemp", "gettempdir", "tmpdir", "tempdir", "TemporaryDirectory",
    "NamedTemporaryFile",
];
const LISTING: &[&str] = &["iterdir", "listdir", "readdirSync", "readdir", "scandir", "walk"];

impl Reader<'_, '_> {
    /// `rest` holds the arguments after the subject.
    pub fn path_call(
        &mut self,
        name: &str,
        function: &str,
        subject: &Value,
        rest: &[Value],
    ) -> Result<Value> {
        let tail = rest.iter().flatten().fold(Text::default(), |tail, part| tail + "/" + part);
        let home = self.shell.text("HOME");
        let reads_environment =
            function == "getenv" || matches!(name, "environ.get" | "ENV.fetch" | "env.get");
        let pattern = match function {
            "home" | "homedir" => return Ok(vec![home]),
            "cwd" | "getcwd" => return Ok(vec![".".into()]),
            _ if TEMPORARY.contains(&function) => return Ok(harmless()),
            _ if reads_environment => {
                let value = self.shell.text(&Text::join(subject, ""));
                return Ok(match rest.first() {
                    Some(default) if value.may_be_empty() => default.clone(),
                    _ => vec![value],
                });
            }
            "expanduser" | "expand_path" | "expandvars" => {
                return Ok(subject
                    .iter()
                    .map(|path| path.replaced("~", &home).replaced("$HOME", &home))
                    .collect());
            }
            "dirname" => return Ok(extended(subject, &"/..".into())),
            "glob" | "iglob" | "globSync" => tail,
            "rglob" => Text::from("/**") + &tail,
            _ if LISTING.contains(&function) && self.facts.picks_waste => return Ok(harmless()),
            "walk" => "/**".into(),
            _ if LISTING.contains(&function) => "/*".into(),
            "format" => return Ok(formatted(subject, "{}", &rest.concat())),
            _ if JOIN.contains(&function) || JOIN_IN_MODULE.contains(&name) => {
                let listed = rest
                    .last()
                    .filter(|last| last.iter().any(|item| self.shell.listed(item).is_some()));
                return Ok(listed.cloned().unwrap_or_else(|| extended(subject, &tail)));
            }
            _ if UNCHANGED.contains(&function) => return Ok(subject.clone()),
            _ => return Ok(unknown()),
        };
        let mut listings = Vec::new();
        for pattern in extended(subject, &pattern) {
            listings.push(if pattern.is_known() {
                self.shell.pattern_word(&pattern)?
            } else {
                pattern
            });
        }
        Ok(listings)
    }
}

fn extended(paths: &Value, tail: &Text) -> Value {
    paths.iter().map(|path| path.clone() + tail).collect()
}
