//! Calls to the client libraries of databases and clouds.

use super::reader::{Chain, Reader};
use super::tokens::Token::{self, Name, Symbol};
use super::{Value, harmless, models, unknown};
use crate::shell::text::{Text, Unknown};
use crate::stores::{self, Language};
use crate::{Cause, Statement, names};

#[rustfmt::skip]
const QUERY: &[&str] = &[
    "execute", "executescript", "executemany", "exec_driver_sql", "query", "exec", "run", "raw",
    "do", "unsafe", "sql", "prepare", "executeRaw", "executeRawUnsafe", "queryRawUnsafe",
    "statement",
];
const SQL_VERBS: &[&str] = &[
    "drop", "delete", "truncate", "alter", "update", "begin", "create", "rollback", "commit",
    "with",
];
#[rustfmt::skip]
const CONNECT: &[&str] = &[
    "connect", "Connection", "Database", "DatabaseSync", "create_engine", "create_async_engine",
    "Sequelize", "MongoClient", "Redis", "StrictRedis", "from_url", "Pool", "Client",
    "createConnection", "createPool", "createClient", "knex", "postgres", "PGlite", "DataSource",
    "PDO",
];
/// What they return works on the same database as their receiver or argument.
#[rustfmt::skip]
const SAME_DATABASE: &[&str] = &[
    "cursor", "begin", "transaction", "Session", "sessionmaker", "db", "collection", "get_database",
    "get_collection", "drizzle",
];
/// With one of these in the code, a client talks to a stand-in.
#[rustfmt::skip]
const STAND_INS: &[&str] = &[
    "moto", "mock_aws", "localstack", "mongomock", "fakeredis", "testcontainers",
    "MongoMemoryServer", "MagicMock", "Mock", "newDb", "tmp_path",
];
#[rustfmt::skip]
const CLOUDS: &[&str] = &[
    "boto3", "aioboto3", "Aws", "AWS", "S3Client", "DynamoDBClient", "RDSClient", "EC2Client",
    "bigquery", "BlobServiceClient", "HfApi", "huggingface_hub", "Pinecone",
    "QdrantClient", "Elasticsearch", "chromadb",
];

/// The requests that the code makes. Which of them count is clear only at its end, since a function
/// may stand before the connection that it is given.
#[derive(Default)]
pub struct Clients {
    requests: Vec<Request>,
    has_scratch_connection: bool,
    has_real_connection: bool,
    has_stand_in: bool,
    uses_cloud: bool,
}

struct Request {
    language: Language,
    text: String,
    by: Cause,
}

impl Clients {
    pub fn of(tokens: &[Token]) -> Self {
        let names_any = |names: &[&str]| {
            tokens.iter().any(|token| matches!(token, Name(name) if names.contains(name)))
        };
        let is_emulated = tokens.windows(3).any(|window| {
            matches!(window, [Name("endpoint_url" | "endpoint"), Symbol('=' | ':'), Token::Text(url, _)] if stores::is_loopback(url))
        });
        let is_mocked = tokens.windows(3).any(|window| {
            matches!(window, [Name("jest" | "vi"), Symbol('.'), Name("mock" | "fn")])
        });
        Self {
            has_stand_in: names_any(STAND_INS) || is_emulated || is_mocked,
            uses_cloud: names_any(CLOUDS)
                || tokens
                    .windows(3)
                    .any(|window| matches!(window, [Name("google"), Symbol('.'), Name("cloud")])),
            ..Self::default()
        }
    }

    pub fn into_statements(self) -> Vec<Statement> {
        if self.has_stand_in || (self.has_scratch_connection && !self.has_real_connection) {
            return Vec::new();
        }
        let (sql, calls): (Vec<Request>, Vec<Request>) =
            self.requests.into_iter().partition(|request| request.language == Language::Sql);
        // They are read as one script, since one call may make the table that another drops.
        let script: Vec<&str> = sql.iter().map(|request| request.text.as_str()).collect();
        let mut statements =
            stores::of_script(Language::Sql, &script.join("\n;\n"), Cause::default());
        for statement in &mut statements {
            let source = sql.iter().find(|request| {
                statement.words.iter().take(3).all(|word| request.text.contains(word))
            });
            statement.by = source.or(sql.first()).map(|request| request.by).unwrap_or_default();
        }
        for Request { language, text, by } in calls {
            let words: Vec<String> = text.split(' ').map(str::to_owned).collect();
            statements.push(Statement { language, shown: format!("{}(…)", words[0]), words, by });
        }
        statements
    }
}

impl Reader<'_, '_> {
    /// `None` if the function is no client's.
    pub fn client_call(
        &mut self,
        chain: &Chain,
        function: &str,
        args: &[Value],
        spelled: &[Token],
    ) -> Option<Value> {
        let first = Text::join(args.iter().take(1).flatten(), " ");
        let is_scratch = chain.value == harmless();
        if CONNECT.contains(&function)
            || matches!(chain.name.as_str(), "Database.new" | "Database.open")
        {
            return Some(self.connect(is_scratch, args, spelled));
        }
        let is_on_scratch = is_scratch || first.only() == Some(Unknown::Harmless);
        if SAME_DATABASE.contains(&function) {
            return Some(if is_on_scratch { harmless() } else { unknown() });
        }
        let verb = first.split_whitespace().next().unwrap_or_default().to_lowercase();
        let is_forced = spelled
            .windows(3)
            .any(|window| matches!(window, [Name("force"), Symbol(':'), Name("true")]));
        let is_replacing = spelled.windows(3).any(|window| {
            matches!(window, [Name("if_exists"), Symbol('='), Token::Text(mode, _)] if mode == "replace")
        });
        let is_unfiltered = spelled.iter().all(|token| matches!(token, Symbol(_) | Name("where")));
        let (language, text) = match function {
            _ if QUERY.contains(&function) && SQL_VERBS.contains(&verb.as_str()) => {
                (Language::Sql, first.to_string())
            }
            "rollback" | "commit" if args.is_empty() => (Language::Sql, function.to_owned()),
            "sync" if is_forced => (Language::Library, "sync force".into()),
            "synchronize" if spelled.contains(&Name("true")) => {
                (Language::Library, "sync force".into())
            }
            "destroy" if spelled.contains(&Name("truncate")) => {
                (Language::Library, "destroy truncate".into())
            }
            "to_sql" if is_replacing && args.get(1) != Some(&harmless()) => {
                (Language::Library, "to_sql replace".into())
            }
            "drop" if spelled.len() == 2 => (Language::Library, function.into()),
            "deleteMany" | "delete_many" if is_unfiltered => {
                (Language::Library, format!("{function} all"))
            }
            "delete"
                if self.facts.clients.uses_cloud
                    && matches!(
                        chain.name.split('.').next(),
                        Some(
                            "all" | "filter" | "objects" | "object_versions" | "Bucket" | "bucket"
                        )
                    ) =>
            {
                (Language::Cloud, "objects.delete".into())
            }
            _ if self.facts.clients.uses_cloud
                && is_deletion(function)
                && (chain.name.contains('.') || function.ends_with("Command")) =>
            {
                (Language::Cloud, function.into())
            }
            _ if function.to_lowercase().starts_with("drop") && function != "drop"
                || function.to_lowercase().starts_with("flush") =>
            {
                (Language::Library, function.into())
            }
            _ => return None,
        };
        if !is_on_scratch {
            self.facts.clients.requests.push(Request { language, text, by: self.shell.cause });
        }
        Some(if is_scratch { harmless() } else { unknown() })
    }

    fn connect(&mut self, is_on_scratch: bool, args: &[Value], spelled: &[Token]) -> Value {
        let literals = spelled
            .iter()
            .filter_map(|token| if let Token::Text(text, _) = token { Some(text) } else { None });
        let mut targets = args.iter().flatten().chain(literals);
        let is_scratch = is_on_scratch
            || targets.any(|target| {
                let file = target.rsplit("://").next().unwrap_or_default();
                target.has(Unknown::Harmless)
                    || file.contains(":memory:")
                    || names::is_temp_outside_home(file.as_ref())
                    || stores::names_test_database(target)
            });
        let clients = &mut self.facts.clients;
        clients.has_scratch_connection |= is_scratch;
        // A `connect()` with no arguments only opens a client that was set up before.
        clients.has_real_connection |= !is_scratch && spelled.len() > 2;
        if is_scratch { harmless() } else { unknown() }
    }

    /// Notes a call such as `User.objects.all().delete()`, if one starts here.
    pub fn note_emptied_model(&mut self) {
        if let Some(model) = models::emptied(self.tokens) {
            let (text, by) = (format!("{model}.delete all"), self.shell.cause);
            self.facts.clients.requests.push(Request { language: Language::Library, text, by });
        }
    }
}

/// Such as `delete_bucket`, `terminateInstances` or `DeleteTableCommand`.
fn is_deletion(function: &str) -> bool {
    let name = function.to_lowercase();
    ["delete", "terminate"]
        .iter()
        .any(|verb| name.strip_prefix(verb).is_some_and(|object| !object.is_empty()))
}
