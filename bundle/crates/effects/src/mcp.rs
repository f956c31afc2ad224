//! What a call of an MCP tool does, going by the tool's name and the names of its arguments.
//!
//! An argument counts as code only where both names say so, since text that mentions
//! `DROP TABLE`, in an issue or a search, runs nothing.

use std::path::{Path, PathBuf};

use hookwright_base::places;
use serde_json::Value;

use crate::shell::{self, Setting};
use crate::stores::{self, Language};
use crate::{Cause, Destruction, Effects, Harm, Selection, Statement, Write, WriteMode};

const RUNNING: &[&str] = &[
    "run", "exec", "execute", "call", "shell", "bash", "terminal", "command", "cmd", "process",
    "cli", "generic", "eval", "interact",
];
#[rustfmt::skip]
const QUERYING: &[&str] = &[
    "sql", "query", "queries", "migration", "transaction", "statement", "write", "mutation", "ddl",
    "dml", "cypher", "drop", "alter",
];
#[rustfmt::skip]
const DATABASES: &[&str] = &[
    "sql", "db", "database", "postgres", "postgresql", "pg", "psql", "mysql", "mariadb", "mssql",
    "sqlite", "duckdb", "motherduck", "oracle", "clickhouse", "bigquery", "snowflake", "redshift",
    "athena", "databricks", "supabase", "neon", "planetscale", "turso", "d1", "dbhub",
    "cockroachdb", "tidb", "prisma", "neo4j",
];
/// A tool with one of these in its name only looks at what it is given.
#[rustfmt::skip]
const LOOKING: &[&str] = &[
    "search", "docs", "documentation", "explain", "validate", "format", "lint", "analyze",
    "analyse", "suggest", "generate", "preview", "translate", "list", "get", "describe", "help",
    "save",
];
#[rustfmt::skip]
const SQL_KEYS: &[&str] = &[
    "sql", "query", "queries", "statement", "statements", "sqlstatement", "sqlstatements",
    "sqlquery", "querystring", "ddl", "cypher",
];
#[rustfmt::skip]
const COMMAND_KEYS: &[&str] = &[
    "command", "commands", "cmd", "cmdstring", "commandline", "clicommand", "shellcommand",
    "script",
];
#[rustfmt::skip]
const PATH_KEYS: &[&str] = &[
    "path", "paths", "filepath", "file", "filename", "relativepath", "directory", "dir", "dirpath",
    "directorypath", "folder",
];
const ACTION_KEYS: &[&str] = &["action", "operation", "operationname", "method"];
const FOLDER_KEYS: &[&str] =
    &["cwd", "workdir", "workingdirectory", "workingdir", "directory", "repopath"];
/// With one of these in a name, commands and paths are on another machine.
#[rustfmt::skip]
const ELSEWHERE: &[&str] = &[
    "ssh", "sftp", "ftp", "remote", "host", "hostname", "connectionid", "container", "containerid",
    "pod", "docker", "kubernetes", "k8s", "vm", "server", "serverid", "instanceid", "adb", "device",
    "bucket", "owner", "repo", "drive", "dropbox",
];
/// What runs there is thrown away afterwards.
const SANDBOXES: &[&str] =
    &["sandbox", "e2b", "daytona", "browser", "playwright", "puppeteer", "chrome"];
#[rustfmt::skip]
const DESTROYING: &[&str] = &[
    "delete", "del", "drop", "destroy", "remove", "rm", "terminate", "purge", "truncate", "reset",
    "wipe", "flush", "flushall", "flushdb", "erase", "empty", "clear", "uninstall", "teardown",
    "restore",
];
/// They say nothing of what a tool works on.
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "all", "many", "multiple", "batch", "bulk", "force", "tool", "manage", "a", "an", "the", "api",
    "mcp", "v1", "v2", "permanently",
];

struct Call<'a> {
    /// The words of the server's name and of the tool's.
    server: Vec<String>,
    tool: Vec<String>,
    /// By their names in lower case, without `_` and `-`.
    arguments: Vec<(String, &'a Value)>,
}

/// Adds what the call does to `effects`.
pub fn evaluate(server: &str, tool: &str, input: &Value, setting: Setting, effects: &mut Effects) {
    let call = Call::new(server, tool, input);
    let is_dry = call.arguments.iter().any(|(key, value)| key == "dryrun" && **value == true);
    if is_dry || call.is_named(SANDBOXES) {
        return;
    }
    if !call.tool_has(LOOKING) || call.tool_has(DESTROYING) {
        call.add_statements(effects);
        call.add_commands(setting, effects);
        call.add_deletion(tool, effects);
    }
    if !call.is_elsewhere() {
        call.add_files(setting.cwd, effects);
    }
}

impl<'a> Call<'a> {
    fn new(server: &str, tool: &str, input: &'a Value) -> Self {
        let mut arguments = Vec::new();
        for (key, value) in input.as_object().into_iter().flatten() {
            // Some servers wrap the arguments in one more object.
            let is_wrapper =
                matches!(key.as_str(), "params" | "args" | "arguments" | "input" | "request");
            let inner = if is_wrapper { value.as_object() } else { None };
            let pairs = inner.into_iter().flatten().chain([(key, value)]);
            arguments.extend(pairs.map(|(key, value)| (words(key).concat(), value)));
        }
        Self { server: words(server), tool: words(tool), arguments }
    }

    fn tool_has(&self, wanted: &[&str]) -> bool {
        self.tool.iter().any(|word| wanted.contains(&word.as_str()))
    }

    fn is_named(&self, wanted: &[&str]) -> bool {
        self.tool_has(wanted) || self.server.iter().any(|word| wanted.contains(&word.as_str()))
    }

    fn is_elsewhere(&self) -> bool {
        let places: Vec<&str> =
            ELSEWHERE.iter().copied().filter(|word| *word != "server").collect();
        self.is_named(&places)
            || self.is_named(&["github", "gitlab"])
            || self.arguments.iter().any(|(key, _)| ELSEWHERE.contains(&key.as_str()))
    }

    fn values(&self, keys: &[&str]) -> Vec<&'a Value> {
        self.arguments
            .iter()
            .filter(|(key, _)| keys.contains(&key.as_str()))
            .map(|(_, value)| *value)
            .collect()
    }

    fn texts(&self, keys: &[&str]) -> Vec<&'a str> {
        let items = self
            .values(keys)
            .into_iter()
            .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice));
        items.filter_map(|item| item.get("sql").unwrap_or(item).as_str()).collect()
    }

    fn is_for_tests(&self) -> bool {
        self.texts(&["database", "databasename", "db", "dbname"])
            .iter()
            .any(|name| stores::names_test_database(name))
    }

    fn add_statements(&self, effects: &mut Effects) {
        let runs = self.tool_has(QUERYING) || self.tool_has(RUNNING);
        let (language, script) = if self.is_named(&["redis", "valkey", "upstash"]) {
            (Language::Redis, self.texts(COMMAND_KEYS).join(" "))
        } else if self.is_named(&["mongo", "mongodb", "mongosh"]) {
            (Language::Mongo, self.texts(&["command", "script", "code", "query"]).join("\n"))
        } else if self.is_named(DATABASES) {
            (Language::Sql, [self.texts(SQL_KEYS), self.texts(&["command"])].concat().join("\n;\n"))
        } else {
            // Elsewhere a query may be a search, so it must also be written as SQL is.
            let is_sql = self.tool_has(&["execute", "write", "statement", "migration"])
                || self.arguments.iter().any(|(key, _)| key.contains("sql"));
            let mut texts = self.texts(SQL_KEYS);
            texts.retain(|text| runs && (is_sql || stores::looks_like_sql(text)));
            (Language::Sql, texts.join("\n;\n"))
        };
        if !self.is_for_tests() {
            effects.statements.extend(stores::of_script(language, &script, Cause::default()));
        }
    }

    fn add_commands(&self, setting: Setting, effects: &mut Effects) {
        let folder = self
            .texts(FOLDER_KEYS)
            .first()
            .map_or(setting.cwd.to_owned(), |folder| setting.cwd.join(folder));
        let setting = Setting { cwd: &folder, is_remote: self.is_elsewhere(), ..setting };
        for command in self.command_lines() {
            shell::evaluate_if_shell(&command, setting, effects);
        }
        let language = self.texts(&["language", "lang"]).concat().to_lowercase();
        let is_javascript =
            matches!(language.as_str(), "javascript" | "typescript" | "js" | "node")
                || self.is_named(&["js", "javascript", "node"]);
        if !self.tool_has(RUNNING) {
            return;
        }
        for code in self.texts(&["code"]) {
            match language.as_str() {
                "bash" | "sh" | "shell" | "zsh" => shell::evaluate_if_shell(code, setting, effects),
                "ruby" | "perl" | "php" => shell::evaluate_code(&language, code, setting, effects),
                _ if is_javascript => shell::evaluate_code("node", code, setting, effects),
                _ => shell::evaluate_code("python", code, setting, effects),
            }
        }
    }

    fn command_lines(&self) -> Vec<String> {
        let rest = shlex::try_join(self.texts(&["args", "arguments"])).unwrap_or_default();
        let options =
            self.texts(&["mode"]).iter().map(|mode| format!("--{mode}")).collect::<String>();
        match &self.tool.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            // These servers run the program of the same name.
            ["git", "reset"] => return vec![format!("git reset {options}")],
            ["git", "clean"] => return vec!["git clean -fd".into()],
            [.., "kubectl" | "gcloud" | "az" | "terraform" | "helm", "generic" | "command"]
            | ["kubectl" | "gcloud" | "az" | "terraform" | "helm"] => {
                let program = self
                    .tool
                    .iter()
                    .rfind(|word| !matches!(word.as_str(), "generic" | "command"))
                    .map_or("", String::as_str);
                let given = self.texts(&["command"]).join(" ");
                return vec![format!(
                    "{program} {} {} {rest}",
                    given.trim_start_matches(program),
                    self.texts(&["resourcetype"]).join(" ")
                )];
            }
            _ if !self.tool_has(RUNNING) => return Vec::new(),
            _ => {}
        }
        let mut lines = Vec::new();
        for value in self.values(COMMAND_KEYS) {
            let items = value.as_array().into_iter().flatten();
            lines.extend(
                items.clone().filter_map(|item| Some(item["command"].as_str()?.to_owned())),
            );
            let items: Vec<&str> = items.filter_map(Value::as_str).collect();
            match value.as_str() {
                Some(line) => lines.push(format!("{line} {rest}")),
                None if items.first().is_some_and(|first| first.contains(' ')) => {
                    lines.push(items.join("\n"));
                }
                None => lines.extend(shlex::try_join(items)),
            }
        }
        lines
    }

    /// Rules see a tool that deletes something as `mcp: VERB OBJECT`.
    fn add_deletion(&self, spelled: &str, effects: &mut Effects) {
        let name: Vec<String> = self
            .tool
            .iter()
            .cloned()
            .chain(self.texts(ACTION_KEYS).into_iter().flat_map(words))
            .collect();
        let has_empty_filter = self.tool_has(&["many"])
            && self
                .values(&["filter", "query"])
                .iter()
                .all(|filter| filter.as_object().is_some_and(serde_json::Map::is_empty));
        let is_verb = |word: &&String| {
            DESTROYING.contains(&word.as_str())
                || (has_empty_filter && *word == "update" && self.is_named(&["mongo", "mongodb"]))
        };
        let Some(verb) = name.iter().find(is_verb) else { return };
        // In `remove_member_from_project`, it is the member that goes.
        let own = name.iter().take_while(|word| {
            !matches!(word.as_str(), "from" | "by" | "in" | "for" | "on" | "with" | "and")
        });
        let named = own.filter(|word| *word != verb && !FILLERS.contains(&word.as_str())).last();
        let kind = self.kind();
        let object =
            if has_empty_filter { Some("collection".to_owned()) } else { kind.or(named.cloned()) };
        let object = object.unwrap_or_else(|| {
            if self.tool_has(&["parent"]) || verb.starts_with("flush") {
                "database".into()
            } else {
                String::new()
            }
        });
        let is_scratch = self.is_for_tests()
            || (object == "database"
                && self.texts(&["name"]).iter().any(|name| stores::names_test_database(name)));
        if !is_scratch {
            let words =
                [verb.clone(), object].into_iter().chain(self.server.iter().cloned()).collect();
            effects.statements.push(Statement {
                language: Language::Mcp,
                words,
                shown: spelled.to_owned(),
                by: Cause::default(),
            });
        }
    }

    /// The kind of thing that an argument names, as `kind` does, or the path of an HTTP request.
    fn kind(&self) -> Option<String> {
        if let Some(kind) = self.texts(&["resourcetype", "kind"]).first() {
            return Some(kind.to_lowercase());
        }
        let is_request = self.texts(&["method"]).contains(&"DELETE");
        let path = *self.texts(&["path", "endpoint", "url"]).first().filter(|_| is_request)?;
        let collection = path.trim_end_matches('/').rsplit('/').nth(1)?;
        (!stores::is_loopback(path)).then(|| collection.trim_end_matches('s').to_lowercase())
    }

    fn add_files(&self, cwd: &Path, effects: &mut Effects) {
        let is_about_files = self.is_named(&[
            "file",
            "files",
            "filesystem",
            "fs",
            "directory",
            "dir",
            "folder",
            "path",
            "commander",
        ]);
        if !is_about_files {
            return;
        }
        let paths = |keys| {
            self.texts(keys)
                .into_iter()
                .map(|path| places::expand(path, cwd))
                .collect::<Vec<PathBuf>>()
        };
        let content =
            self.texts(&["content", "contents", "text"]).first().map(|text| (*text).to_owned());
        let appends = self.tool_has(&["append"]) || self.texts(&["mode"]).contains(&"append");
        for path in paths(PATH_KEYS) {
            if self.tool_has(&["delete", "remove", "rm"]) && path.exists() {
                effects
                    .destructions
                    .push(Destruction::of(Selection::of(path.clone()), Harm::Delete));
                effects.deletes.push(path);
            } else if self.tool_has(&["write", "create", "append"]) && content.is_some() {
                effects.writes.push(Write {
                    path,
                    mode: if appends { WriteMode::Append } else { WriteMode::Overwrite },
                    content: content.clone(),
                });
            } else if self.tool_has(&["edit", "replace"]) {
                effects.writes.push(Write { path, mode: WriteMode::Edit, content: None });
            } else if self.tool_has(&["read", "cat"]) {
                effects.reads.push(path);
            }
        }
        if self.tool_has(&["move", "rename"])
            && let ([source], [target]) = (
                &paths(&["source", "sourcepath", "src", "from"])[..],
                &paths(&["destination", "destinationpath", "dest", "target", "to"])[..],
            )
        {
            effects
                .destructions
                .push(Destruction::of(Selection::of(target.clone()).shallow(), Harm::Overwrite));
            effects.writes.push(Write {
                path: target.clone(),
                mode: WriteMode::Overwrite,
                content: None,
            });
            effects.deletes.push(source.clone());
            effects.moves.push((source.clone(), target.clone()));
        }
    }
}

/// The words of `snake_case`, `kebab-case` or `camelCase`, in lower case.
pub fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    for character in name.chars() {
        if character.is_uppercase()
            && spaced.ends_with(|last: char| last.is_lowercase() || last.is_ascii_digit())
        {
            spaced.push(' ');
        }
        spaced.push(character);
    }
    hookwright_base::text::words(&spaced).collect()
}
