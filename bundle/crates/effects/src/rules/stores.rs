//! The statements that a database client is given, by argument, file or standard input.
//!
//! Rules match a statement as they do a command, with `sql:`, `mongo:` or `redis:` for a program.

use super::pattern::{Command, is_any};
use super::sql::{self, Dialect};
use crate::{Invocation, names};

const SQL_CLIENTS: &str = "psql|pgcli|sqlite3|sqlite|litecli|duckdb|sqlcmd|osql|isql|mssql-cli|\
    sqlplus|sqlcl|usql|cqlsh|ycqlsh|ysqlsh|vsql|snowsql|trino|presto|beeline|hive|spark-sql|\
    impala-shell|db2|influx|sqlite-utils|cypher-shell";
const MYSQL_CLIENTS: &str = "mysql|mariadb|mycli|mysqlsh|clickhouse|clickhouse-client";
/// Tools with other work too, and the words that make them run SQL.
const SQL_SUBCOMMANDS: &[(&str, &str)] = &[
    ("cockroach|dolt|snow|databricks|surreal", "sql"),
    ("bq", "query"),
    ("wrangler|prisma", "execute"),
    ("turso|pscale", "shell"),
    ("supabase", "query"),
    ("heroku", "pg:psql|psql"),
    ("fly|flyctl|railway", "connect"),
    ("gcloud", "execute-sql|connect|update"),
    ("aws", "execute-statement|start-query-execution"),
    ("rails", "db|dbconsole"),
    ("manage.py|django-admin", "dbshell"),
    ("wp", "query"),
    ("drush", "sqlq|sql:query|sql-query"),
];
/// Clients whose first word is a database file. Without one they work in memory.
const FILE_CLIENTS: &str = "sqlite3|sqlite|duckdb";
const FILE_FLAGS: &str = "-f|--file|-i|--input-file|--queries-file|-init|--filename";

pub struct Statement {
    language: &'static str,
    words: Vec<String>,
}

impl Statement {
    pub fn as_command(&self) -> Command<'_> {
        Command { program: self.language, args: &self.words, cwd: None }
    }
}

type Parser = fn(&str) -> Vec<Vec<String>>;
type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn statements(invocation: &Invocation, read: ReadFile) -> Vec<Statement> {
    let program = invocation.program.as_str();
    let runs_sql = |(tools, words): &(&str, &str)| {
        is_any(tools, program) && invocation.args.iter().any(|arg| is_any(words, arg))
    };
    let (language, parse): (_, Parser) = match program {
        "mongo" | "mongosh" => ("mongo:", mongo_calls),
        "redis-cli" | "valkey-cli" | "keydb-cli" | "iredis" => return redis_commands(invocation),
        _ if is_any(FILE_CLIENTS, program) && is_scratch_database(invocation) => return Vec::new(),
        _ if is_any(MYSQL_CLIENTS, program) => ("sql:", |it| sql::statements(it, Dialect::MySql)),
        _ if is_any(SQL_CLIENTS, program) || SQL_SUBCOMMANDS.iter().any(runs_sql) => {
            ("sql:", |it| sql::statements(it, Dialect::Standard))
        }
        _ => return Vec::new(),
    };
    parse(&script(invocation, read))
        .into_iter()
        .map(|words| Statement { language, words })
        .collect()
}

/// All that the client may run, as one text, since a transaction can span several `-c`.
fn script(invocation: &Invocation, read: ReadFile) -> String {
    let mut parts: Vec<String> = Vec::new();
    let mut previous = "";
    for arg in &invocation.args {
        let (flag, value) = match arg.split_once('=') {
            Some((flag, value)) if flag.starts_with('-') && !flag.contains(' ') => (flag, value),
            _ if arg.starts_with('-') && !arg.starts_with("--") => {
                arg.split_at_checked(2).unwrap_or((arg, ""))
            }
            _ => (previous, arg.as_str()),
        };
        let is_file = is_any(FILE_FLAGS, flag) || value.ends_with(".js") || value.starts_with('@');
        let is_code = value.contains([' ', '(', '\n']);
        parts.extend(is_file.then(|| read(value.trim_start_matches('@'))).flatten());
        parts.extend(is_code.then(|| value.to_owned()));
        previous = arg;
    }
    parts.extend(invocation.stdin.clone());
    let included = parts.iter().flat_map(|part| part.lines()).filter_map(|line| {
        let (word, name) = line.trim().split_once(' ')?;
        is_any("\\i|\\ir|\\include|\\.|.read|source", word)
            .then(|| read(name.trim_matches([' ', ';', '\''])))?
    });
    let included: Vec<String> = included.collect();
    parts.extend(included);
    parts.iter().map(|part| part.trim_start_matches('\u{feff}')).collect::<Vec<_>>().join("\n;\n")
}

fn is_scratch_database(invocation: &Invocation) -> bool {
    let mut files =
        invocation.args.iter().filter(|arg| !arg.starts_with('-') && !arg.contains([' ', ';']));
    let is_scratch = |name: &str| {
        let path = hookwright_base::files::resolve(&invocation.cwd.join(name));
        let is_made = |below| names::is_build_output(below) || names::is_cache(below);
        names::is_temp_outside_home(&path) || path.strip_prefix(&invocation.cwd).is_ok_and(is_made)
    };
    files.all(|name| name == ":memory:" || !invocation.remote && is_scratch(name))
}

fn redis_commands(invocation: &Invocation) -> Vec<Statement> {
    let lines = invocation.stdin.iter().flat_map(|text| text.lines());
    let piped = lines.map(|line| line.split_whitespace().map(str::to_owned).collect());
    let commands = piped.chain([invocation.args.clone()]);
    commands.map(|words| Statement { language: "redis:", words }).collect()
}

/// Each method called, followed by `{}` where its filter is empty or missing.
fn mongo_calls(script: &str) -> Vec<Vec<String>> {
    let code = without_text(script);
    let call = |part: &str| {
        let (method, arguments) = part.split_once('(')?;
        let is_unfiltered = arguments.starts_with(')') || arguments.starts_with("{}");
        let is_command = is_any("runCommand|adminCommand", method);
        let command = arguments.trim_start_matches('{').split(':').next().filter(|_| is_command);
        let filter = is_unfiltered.then(|| "{}".to_owned());
        Some([command.unwrap_or(method).to_owned()].into_iter().chain(filter).collect())
    };
    code.split('.').skip(1).filter_map(call).collect()
}

/// JavaScript without its blanks and comments, and with its strings emptied.
fn without_text(script: &str) -> String {
    let (mut code, mut rest) = (String::new(), script);
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        rest = match first {
            '/' if after.starts_with('/') => sql::after_line(after),
            '/' if after.starts_with('*') => sql::after(after, "*/"),
            '"' | '\'' | '`' => {
                code.push_str("''");
                sql::after_quote(after, first, true)
            }
            _ => {
                code.extend((!first.is_whitespace()).then_some(first));
                after
            }
        };
    }
    code
}
