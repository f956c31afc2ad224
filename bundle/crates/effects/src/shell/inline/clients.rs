//! Calls to the client libraries of databases, git and AWS, as the commands that do the same.

use super::{Reader, Value};
use crate::shell::among;

const QUERY: &str = "execute executescript executemany exec_driver_sql query exec run raw do unsafe sql \
    executeRaw executeRawUnsafe queryRawUnsafe";
const SQL_VERBS: &str = "drop delete truncate alter update begin";

impl Reader<'_, '_> {
    /// `name` is the function with the name before its dot.
    pub(super) fn client_command(
        &self,
        name: &str,
        function: &str,
        args: &[Value],
    ) -> Option<Value> {
        let first = args.first().map(|arg| arg.join(" ")).unwrap_or_default();
        let is_sql = || {
            let verb = first.split_whitespace().next().unwrap_or_default();
            !self.has_scratch_database && among(&verb.to_lowercase(), SQL_VERBS)
        };
        let words: &[&str] = match function {
            _ if among(function, QUERY) && is_sql() => &["psql", "-c", &first],
            "drop_all" => &["psql", "-c", "DROP TABLE every_table"],
            "flushall" | "flushdb" | "flushAll" | "flushDb" => &["redis-cli", function],
            "dropDatabase" | "drop_database" | "drop_collection" | "dropCollection" => {
                &["mongosh", "--eval", "db.dropDatabase()"]
            }
            "deleteMany" | "delete_many" if args.iter().all(Vec::is_empty) => {
                &["mongosh", "--eval", "db.collection.deleteMany({})"]
            }
            _ if name.starts_with("git.")
                && among(function, "reset checkout restore clean push stash branch") =>
            {
                return Some([vec!["git".into(), function.into()], args.concat()].concat());
            }
            _ if self.uses_aws
                && among(
                    name,
                    "all.delete filter.delete objects.delete object_versions.delete",
                ) =>
            {
                &["aws", "s3", "rm"]
            }
            _ if self.uses_aws
                && (function.starts_with("delete_") || function.starts_with("terminate_")) =>
            {
                &["aws", "boto3", &function.replace('_', "-")]
            }
            _ => return None,
        };
        Some(words.iter().map(std::string::ToString::to_string).collect())
    }
}
