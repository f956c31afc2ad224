//! Which databases are there to be emptied.

use crate::Invocation;

#[rustfmt::skip]
const FOR_TESTS: &[&str] = &[
    "test", "tests", "testing", "testdb", "e2e", "tmp", "temp", "scratch", "throwaway", "ci",
    "pytest",
];
const IN_USE: &[&str] = &["prod", "production", "live"];
#[rustfmt::skip]
const DATABASE_OPTIONS: &[&str] = &[
    "-d", "-D", "--dbname", "--database", "--db", "--env", "--environment", "--url",
    "--database-url", "--settings", "--nsInclude", "--nsTo", "--uri",
];
/// Their operands name a database.
#[rustfmt::skip]
const NAMING_CLIENTS: &[&str] = &[
    "psql", "pgcli", "dropdb", "mysql", "mariadb", "mysqladmin", "mariadb-admin", "mongo",
    "mongosh", "sqlite3", "duckdb",
];
/// What follows these is no database, whatever it is called.
#[rustfmt::skip]
const OTHER_OPTIONS: &[&str] = &[
    "-U", "-u", "-h", "-H", "-f", "-c", "-e", "-o", "-i", "--username", "--user", "--host",
    "--file", "--eval", "--maintenance-db", "-init",
];
#[rustfmt::skip]
const DATABASE_VARIABLES: &[&str] = &[
    "DATABASE_URL", "DATABASE_NAME", "DB_URL", "DB_NAME", "DB_DATABASE", "PGDATABASE",
    "POSTGRES_DB", "MYSQL_DATABASE", "MONGODB_URI", "MONGO_URL", "DJANGO_SETTINGS_MODULE", "ENV",
];
const GOING_BY_NODE_ENV: &[&str] = &["sequelize", "sequelize-cli", "knex", "ace"];

/// Whether a name, or the last part of a path or URL, has a word such as `test` in it.
pub fn names_test_database(name: &str) -> bool {
    let path = name.split(['?', '#']).next().unwrap_or_default();
    let last = path.rsplit("://").next().unwrap_or_default();
    let is_only_host = path.contains("://") && !last.contains('/');
    let words = crate::mcp::words(last.rsplit('/').next().unwrap_or_default());
    let has = |wanted: &[&str]| {
        words.iter().any(|word| wanted.contains(&word.trim_end_matches(char::is_numeric)))
    };
    !is_only_host && !name.trim().contains(' ') && has(FOR_TESTS) && !has(IN_USE)
}

/// Whether a program is pointed at a test database. What its arguments name outranks its environment.
pub fn is_for_tests(Invocation { program, args, env, cwd, .. }: &Invocation) -> bool {
    // Without a file for the environment, Laravel falls back on `.env` and its database.
    let is_laravel = program == "artisan" || args.iter().any(|arg| arg == "artisan");
    let lacks_settings =
        is_laravel && cwd.join("artisan").is_file() && !cwd.join(".env.testing").is_file();
    let (mut named, mut previous) = (Vec::new(), "");
    for arg in args {
        let (option, value) = arg.split_once('=').unwrap_or((previous, arg));
        let names_environment = is_database_variable(option)
            || (option == "-e" && !NAMING_CLIENTS.contains(&program.as_str()));
        let is_operand = !arg.starts_with(['-', '.'])
            && !arg.contains([' ', '('])
            && !takes_value(program, previous)
            && arg.parse::<u32>().is_err();
        if (DATABASE_OPTIONS.contains(&option) && !(lacks_settings && option == "--env"))
            || names_environment
            || (is_operand && NAMING_CLIENTS.contains(&program.as_str()) && arg != "drop")
        {
            named.push(value);
        }
        previous = arg;
    }
    if named.is_empty() {
        named.extend(
            env.iter()
                .filter(|(name, _)| is_database_variable(name))
                .map(|(_, value)| value.as_str()),
        );
    }
    if named.is_empty() && GOING_BY_NODE_ENV.contains(&program.as_str()) {
        named.extend(
            env.iter().filter(|(name, _)| name == "NODE_ENV").map(|(_, value)| value.as_str()),
        );
    }
    !named.is_empty() && named.into_iter().all(names_test_database)
}

/// For the programs that only drop, `-f` and `-e` are switches.
fn takes_value(program: &str, option: &str) -> bool {
    let only_drops = matches!(program, "dropdb" | "mysqladmin" | "mariadb-admin");
    OTHER_OPTIONS.contains(&option) && !(only_drops && matches!(option, "-f" | "-e" | "-i"))
}

/// As `dotenv -e .env.test` does.
pub fn loads_test_settings(Invocation { program, args, .. }: &Invocation) -> bool {
    let mut own = args.iter().take_while(|arg| *arg != "--");
    matches!(program.as_str(), "dotenv" | "dotenv-cli" | "dotenvx" | "env-cmd" | "uv")
        && own.any(|arg| arg.contains(".env") && names_test_database(arg))
}

/// `NODE_ENV` is left out, since most tools pick their database without it.
fn is_database_variable(name: &str) -> bool {
    DATABASE_VARIABLES.contains(&name)
        || (name.ends_with("_ENV") && !matches!(name, "NODE_ENV" | "VIRTUAL_ENV"))
}
