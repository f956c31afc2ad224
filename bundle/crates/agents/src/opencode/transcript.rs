//! OpenCode keeps its sessions in a SQLite database, and no payload names a transcript.
//!
//! Hooks give memory each prompt and reply as it happens. For an import, the earlier sessions are written out
//! as transcripts of our own making.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hookwright_base::{files, json, places};
use jiff::Timestamp;
use rusqlite::{Connection, OpenFlags};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{OpenCode, unquoted};
use crate::event::is_generated;
use crate::transcript::{Origin, Record, Speaker, Transcripts};

/// The parts that may be text, of sessions that are no subagent's. Our SQLite has no JSON functions.
const PARTS: &str = r#"
    SELECT session.id, session.directory, message.time_created, message.data, part.data,
           session.time_created
    FROM session
    JOIN message ON message.session_id = session.id
    JOIN part ON part.message_id = message.id
    WHERE session.parent_id IS NULL AND instr(part.data, '"type":"text"')
    ORDER BY message.time_created, message.id, part.id"#;

#[derive(Serialize, Deserialize)]
struct Line {
    opencode_session: String,
    directory: PathBuf,
    speaker: Speaker,
    at: String,
    text: String,
}

impl Transcripts for OpenCode {
    fn transcript_folder(&self) -> Option<&'static str> {
        None
    }

    fn write_out_sessions(&self, folder: &Path) -> Result<()> {
        let data =
            std::env::var_os("XDG_DATA_HOME").map(PathBuf::from).filter(|data| data.is_absolute());
        let data = data.or_else(|| Some(places::home()?.join(".local/share")));
        match data.map(|data| data.join("opencode/opencode.db")) {
            Some(database) if database.is_file() => write_out(&database, folder)
                .with_context(|| format!("cannot read the sessions in {}", database.display())),
            _ => Ok(()),
        }
    }

    fn origin(&self, _transcript: &Path, line: &[u8]) -> Option<Origin> {
        let line: Line = json::parse(line).ok()?;
        Some(Origin {
            session: line.opencode_session,
            folder: Some(line.directory),
            of_subagent: false,
        })
    }

    fn records(&self, line: &[u8]) -> serde_json::Result<Vec<Record>> {
        let Line { speaker, at, text, .. } = json::parse(line)?;
        let text = if speaker == Speaker::User { unquoted(&text) } else { text };
        if speaker == Speaker::User && is_generated(&text) {
            return Ok(vec![Record::Other]);
        }
        // A fork gives its copies new ids and keeps their times, so the time is the key.
        Ok(vec![Record::said(speaker, &text, Some(&at), None)])
    }
}

fn write_out(database: &Path, folder: &Path) -> Result<()> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    let mut query = connection.prepare(PARTS)?;
    let mut rows = query.query([])?;
    let mut transcripts: BTreeMap<(i64, String), String> = BTreeMap::new();
    while let Some(row) = rows.next()? {
        let message: Value = json::parse(row.get_ref(3)?.as_bytes()?)?;
        let part: Value = json::parse(row.get_ref(4)?.as_bytes()?)?;
        // Synthetic text is OpenCode's own, or a plugin's.
        let is_spoken = part["type"] == "text"
            && ![&part["synthetic"], &part["ignored"], &message["summary"]]
                .contains(&&Value::Bool(true));
        if !is_spoken {
            continue;
        }
        let line = Line {
            opencode_session: row.get(0)?,
            directory: row.get::<_, String>(1)?.into(),
            speaker: if message["role"] == "user" { Speaker::User } else { Speaker::Assistant },
            at: Timestamp::from_millisecond(row.get(2)?)?.to_string(),
            text: part["text"].as_str().unwrap_or_default().to_owned(),
        };
        let json = serde_json::to_string(&line)?;
        // Oldest first, so that a message belongs to its own session and not to a fork.
        transcripts.entry((row.get(5)?, line.opencode_session)).or_default().extend([&json, "\n"]);
    }
    for (number, text) in transcripts.values().enumerate() {
        files::replace(&folder.join(format!("opencode-{number:06}.jsonl")), text)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use hookwright_schemas::Host;
    use serde_json::json;

    use super::*;
    use crate::transcript::{both_ends, identify};

    #[test]
    fn only_what_was_said_in_main_sessions_is_written_out() {
        let folder = assert_fs::TempDir::new().unwrap();
        let database = folder.join("opencode.db");
        let connection = Connection::open(&database).unwrap();
        let tables = "CREATE TABLE session (id, parent_id, directory, time_created);
            CREATE TABLE message (id, session_id, time_created, data);
            CREATE TABLE part (id, message_id, data);
            INSERT INTO session VALUES ('main', NULL, '/p', 0), ('helper', 'main', '/p', 1);";
        connection.execute_batch(tables).unwrap();
        let text = |text: &str| json!({ "type": "text", "text": text });
        let (user, assistant) =
            (json!({ "role": "user", "summary": { "diffs": [] } }), json!({ "role": "assistant" }));
        let rows = [
            ("main", &user, text("Which lock?")),
            ("main", &user, json!({ "type": "text", "text": "Injected.", "synthetic": true })),
            ("main", &assistant, json!({ "type": "reasoning", "text": "Hmm." })),
            ("helper", &user, text("Look it up.")),
            ("main", &assistant, text("An advisory one.")),
            ("main", &user, text("[hookwright] Run the tests.")),
            ("main", &json!({ "role": "assistant", "summary": true }), text("A summary.")),
        ];
        for (id, (session, message, part)) in (0..).zip(rows) {
            let message = (id, session, message.to_string());
            connection.execute("INSERT INTO message VALUES (?1, ?2, ?1, ?3)", message).unwrap();
            connection
                .execute("INSERT INTO part VALUES (?1, ?1, ?2)", (id, part.to_string()))
                .unwrap();
        }

        write_out(&database, &folder.join("out")).unwrap();
        let files: Vec<_> = std::fs::read_dir(folder.join("out")).unwrap().flatten().collect();
        let [file] = &files[..] else { panic!("{files:?}") };
        let (host, origin) = identify(&file.path()).unwrap().unwrap();
        assert_eq!((host, origin.session.as_str()), (Host::OpenCode, "main"));
        let mut said = Vec::new();
        for record in both_ends(host, &file.path()).unwrap() {
            if let Record::Message(message) = record {
                said.push((message.speaker, message.text));
            }
        }
        assert_eq!(
            said,
            [
                (Speaker::User, "Which lock?".into()),
                (Speaker::Assistant, "An advisory one.".into())
            ]
        );
    }
}
