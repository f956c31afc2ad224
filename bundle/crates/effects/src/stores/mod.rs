//! The statements that a database client is given, by argument, file or standard input.

mod mongo;
mod sql;
mod test_databases;

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use hookwright_base::files;

pub use test_databases::{is_for_tests, loads_test_settings, names_test_database};

use crate::{Cause, Invocation, Statement, TEXT_LIMIT, UNKNOWN, names};

#[rustfmt::skip]
const SQL_CLIENTS: &[&str] = &[
    "psql", "pgcli", "sqlite3", "sqlite", "litecli", "duckdb", "sqlcmd", "osql", "isql",
    "mssql-cli", "sqlplus", "sqlcl", "usql", "cqlsh", "ycqlsh", "ysqlsh", "vsql", "snowsql",
    "trino", "presto", "beeline", "hive", "spark-sql", "impala-shell", "db2", "influx", "influx3",
    "sqlite-utils", "cypher-shell", "dbsqlcli", "athenacli", "spanner-cli", "crash", "harlequin",
];
const MYSQL_CLIENTS: &[&str] =
    &["mysql", "mariadb", "mycli", "mysqlsh", "clickhouse", "clickhouse-client"];
/// Tools with other work too, and the words that make them run SQL.
#[rustfmt::skip]
const SQL_SUBCOMMANDS: &[(&[&str], &[&str])] = &[
    (&["cockroach", "dolt", "snow", "databricks", "surreal"], &["sql"]),
    (&["bq", "supabase", "wp"], &["query"]),
    (&["wrangler", "prisma"], &["execute"]),
    (&["turso", "pscale"], &["shell"]),
    (&["heroku", "ddev", "lando"], &["pg:psql", "psql", "mysql"]),
    (&["fly", "flyctl", "railway"], &["connect"]),
    (&["gcloud"], &["execute-sql", "connect", "update"]),
    (&["aws"], &["execute-statement", "batch-execute-statement", "start-query-execution"]),
    (&["rails"], &["db", "dbconsole"]),
    (&["manage.py", "django-admin"], &["dbshell"]),
    (&["drush"], &["sqlq", "sql:query", "sql-query"]),
];
/// Clients whose first word is a database file. Without one they work in memory.
const FILE_CLIENTS: &[&str] = &["sqlite3", "sqlite", "duckdb"];
const FILE_FLAGS: &[&str] =
    &["-f", "--file", "-i", "--input-file", "--queries-file", "-init", "--filename"];
const CHANGING: &[&str] = &["drop", "truncate", "delete", "update", "alter", "rollback;"];
const INCLUDES: &[&str] = &["\\i", "\\ir", "\\include", "\\.", ".read", "source", "SOURCE"];

/// Rules match a statement as they do a command, with one of these for a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
pub enum Language {
    #[strum(serialize = "sql:")]
    Sql,
    /// In which `#` starts a comment, and a backslash escapes a quote.
    #[strum(serialize = "sql:")]
    MySql,
    #[strum(serialize = "mongo:")]
    Mongo,
    #[strum(serialize = "redis:")]
    Redis,
    /// A new table of jobs.
    #[strum(serialize = "cron:")]
    Cron,
    /// A function of a database's library or an ORM.
    #[strum(serialize = "call:")]
    Library,
    /// A function of a cloud's library.
    #[strum(serialize = "cloud:")]
    Cloud,
    #[strum(serialize = "mcp:")]
    Mcp,
}

type ReadFile<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

pub fn client_language(Invocation { program, args, .. }: &Invocation) -> Option<Language> {
    let program = program.as_str();
    let mut subcommands = SQL_SUBCOMMANDS.iter().filter(|(tools, _)| tools.contains(&program));
    match program {
        "mongo" | "mongosh" => Some(Language::Mongo),
        "redis-cli" | "valkey-cli" | "keydb-cli" | "iredis" => Some(Language::Redis),
        "crontab" => Some(Language::Cron),
        _ if MYSQL_CLIENTS.contains(&program) => Some(Language::MySql),
        _ if SQL_CLIENTS.contains(&program) => Some(Language::Sql),
        _ => subcommands
            .any(|(_, words)| args.iter().any(|arg| words.contains(&arg.as_str())))
            .then_some(Language::Sql),
    }
}

pub fn of_client(invocation: &Invocation, by: Cause, read: ReadFile) -> Vec<Statement> {
    let Invocation { program, args, stdin, .. } = invocation;
    match client_language(invocation) {
        Some(language @ Language::Redis) => {
            let mut statements = of_script(language, stdin.as_deref().unwrap_or_default(), by);
            statements.push(Statement {
                language,
                words: args.clone(),
                shown: format!("{program} {}", args.join(" ")),
                by,
            });
            statements
        }
        // A table that is all known holds nothing of `crontab -l`, so it replaces every job.
        Some(language @ Language::Cron)
            if args == &["-"] && stdin.as_ref().is_some_and(|table| !table.contains(UNKNOWN)) =>
        {
            vec![Statement {
                language,
                words: vec!["replace".into()],
                shown: "crontab -".into(),
                by,
            }]
        }
        None | Some(Language::Cron) => Vec::new(),
        Some(_) if FILE_CLIENTS.contains(&program.as_str()) && is_scratch_database(invocation) => {
            Vec::new()
        }
        Some(language) => of_script(language, &script(invocation, read), by),
    }
}

pub fn of_script(language: Language, script: &str, by: Cause) -> Vec<Statement> {
    let statements = match language {
        Language::Sql | Language::MySql => sql::statements(script, language),
        Language::Mongo => mongo::calls(script),
        _ => script
            .lines()
            .map(|line| line.split_whitespace().map(str::to_owned).collect())
            .collect(),
    };
    statements
        .into_iter()
        .map(|words: Vec<String>| Statement { language, shown: words.join(" "), words, by })
        .collect()
}

/// Whether a text that could be anything is written as SQL is.
pub fn looks_like_sql(text: &str) -> bool {
    let verb = text.split_whitespace().next().unwrap_or_default();
    text.trim_end().ends_with(';') || verb.chars().all(|letter| letter.is_ascii_uppercase())
}

/// The start of a script, and from the rest of a long one each line that is a whole statement other
/// than one that adds. A dump is mostly rows, which would take too long to split into words.
pub fn script_at(path: &Path) -> Option<String> {
    let mut script = crate::text_at(path, TEXT_LIMIT)?;
    if path.metadata().ok()?.len() < TEXT_LIMIT {
        return Some(script);
    }
    let mut file = BufReader::new(File::open(path).ok()?);
    file.seek_relative(script.rfind('\n').unwrap_or(0).try_into().ok()?).ok()?;
    // The start may have been cut within a string or a condition.
    script.truncate(script.rfind(";\n").map_or(0, |end| end + 2));
    for line in file.split(b'\n').map_while(Result::ok) {
        let line = line.trim_ascii();
        let verb = line.split(|byte| *byte == b' ').next().unwrap_or_default();
        let changes = CHANGING.iter().any(|known| verb.eq_ignore_ascii_case(known.as_bytes()));
        if changes && line.ends_with(b";") {
            script += &String::from_utf8_lossy(line);
            script.push('\n');
        }
    }
    Some(script)
}

pub fn is_loopback(url: &str) -> bool {
    let host = url.rsplit("://").next().unwrap_or_default().split([':', '/']).next();
    matches!(host, Some("localhost" | "127.0.0.1" | "0.0.0.0" | "localstack" | "minio"))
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
        if FILE_FLAGS.contains(&flag)
            || value.starts_with('@')
            || value.rsplit('.').next() == Some("js")
        {
            parts.extend(read(value.trim_start_matches('@')));
        }
        if value.contains([' ', '(', '\n']) {
            parts.push(value.to_owned());
        }
        previous = arg;
    }
    parts.extend(invocation.stdin.clone());
    let commands =
        parts.iter().flat_map(|part| part.lines()).filter_map(|line| line.trim().split_once(' '));
    let named = commands
        .filter(|(word, _)| INCLUDES.contains(word))
        .map(|(_, name)| name.trim_matches([' ', ';', '\'']));
    let included: Vec<String> = named.filter_map(read).collect();
    parts.extend(included);
    parts.iter().map(|part| part.trim_start_matches('\u{feff}')).collect::<Vec<_>>().join("\n;\n")
}

fn is_scratch_database(invocation: &Invocation) -> bool {
    let mut names =
        invocation.args.iter().filter(|arg| !arg.starts_with('-') && !arg.contains([' ', ';']));
    names.all(|name| {
        let path = files::resolve(&invocation.cwd.join(name));
        let is_made = path
            .strip_prefix(&invocation.cwd)
            .is_ok_and(|below| names::is_build_output(below) || names::is_cache(below));
        name == ":memory:" || !invocation.remote && (is_made || names::is_temp_outside_home(&path))
    })
}
