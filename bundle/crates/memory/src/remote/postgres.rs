//! A PostgreSQL database as the remote.
//!
//! Readers follow `seq`. A sequence alone would let a later number commit first, and a reader
//! would step over the earlier one for good. So the writers of a project take turns: each holds a
//! lock from before it draws its numbers until it commits.
//!
//! A transaction pooler gives each transaction another session, so nothing here outlives one: no
//! statement is prepared by name, and locks and settings end with the transaction.

use anyhow::{Context, Result, ensure};
use hookwright_base::places;
use postgres::IsolationLevel;
use postgres::config::SslMode;
use postgres::types::Type;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::address::{self, Address};
use super::sync::{BATCH_ITEMS, Batch, Changes, PATIENCE, Remote, Trace};
use super::{Target, tls};
use crate::item::{Id, Item};

const VERSION: i32 = 1;

pub struct Client {
    /// `None` if no writer has made the tables yet.
    epoch: Option<String>,
    db: postgres::Client,
    project: String,
    messages: bool,
}

impl Client {
    pub fn connect(target: &Target) -> Result<Self> {
        let mut db = connect(target)?;
        let is_set_up = "SELECT to_regclass('hookwright_format') IS NOT NULL";
        let mut is_set_up: bool = db.query_typed_one(is_set_up, &[])?.try_get(0)?;
        if !is_set_up && !target.settings.read_only {
            db.batch_execute(include_str!("postgres.sql")).context("cannot make the tables")?;
            is_set_up = true;
        }
        let epoch = if is_set_up { Some(epoch(&mut db)?) } else { None };
        Ok(Self { epoch, db, project: target.project.clone(), messages: target.settings.messages })
    }

    /// The row's number and version, and whether its item is forgotten.
    fn row(&mut self, id: &str) -> Result<Option<(i64, String, bool)>> {
        let row = self.db.query_typed_opt(
            "SELECT seq, xmin::text, item IS NULL FROM hookwright_memory WHERE project = $1 AND id = $2",
            &[(&self.project, Type::TEXT), (&id, Type::TEXT)],
        )?;
        let Some(row) = row else { return Ok(None) };
        Ok(Some((row.try_get(0)?, row.try_get(1)?, row.try_get(2)?)))
    }
}

fn connect(target: &Target) -> Result<postgres::Client> {
    let Address { mut config, root_certificate, identity } = address::parse(target.url.as_str())?;
    if let Some(password) = target.secret()? {
        config.password(password);
    }
    config.application_name("hookwright").connect_timeout(PATIENCE / 2);
    let connected = if config.get_ssl_mode() == SslMode::Disable {
        config.connect(postgres::NoTls)
    } else {
        let root = &target.root;
        let mut ca_files = Vec::from_iter(target.ca_file());
        ca_files.extend(root_certificate.map(|file| places::expand(file, root)));
        let identity = identity.map(|(certificate, key)| {
            (places::expand(certificate, root), places::expand(key, root))
        });
        config.connect(MakeRustlsConnect::new(tls::client_config(&ca_files, identity.as_ref())?))
    };
    connected.map_err(|error| {
        let error = anyhow::Error::new(error);
        let is_unknown = format!("{error:#}").contains("UnknownIssuer");
        let advice = if is_unknown {
            " (give its provider's certificate authority as `ca_file`)"
        } else {
            ""
        };
        error.context(format!("cannot connect to {}{advice}", target.url.as_str()))
    })
}

fn epoch(db: &mut postgres::Client) -> Result<String> {
    let row = db.query_typed_one(
        "SELECT version, epoch::text FROM hookwright_format ORDER BY 1 DESC LIMIT 1",
        &[],
    )?;
    let version: i32 = row.try_get(0)?;
    ensure!(
        version <= VERSION,
        "the database has format {version}, from a newer Hookwright, and is left as it is"
    );
    Ok(row.try_get(1)?)
}

impl Remote for Client {
    fn epoch(&self) -> String {
        self.epoch.clone().unwrap_or_default()
    }

    fn still_holds(&mut self, trace: &Trace) -> Result<bool> {
        if let Some((id, is_deletion)) = &trace.sent {
            let is_there =
                self.row(id)?.is_some_and(|(_, _, is_forgotten)| is_forgotten || !is_deletion);
            if !is_there {
                return Ok(false);
            }
        }
        for (id, seq, version) in trace.received.iter().rev() {
            match self.row(id)? {
                // Forgetting gives a row a new number, so the one before it has to tell.
                Some((later, _, true)) if later > *seq => {}
                Some((now, same, _)) => return Ok(now == *seq && same == *version),
                None => return Ok(false),
            }
        }
        Ok(trace.received.is_empty())
    }

    fn send(&mut self, Changes { items, deleted }: Changes) -> Result<()> {
        let builder = self.db.build_transaction().isolation_level(IsolationLevel::ReadCommitted);
        let mut transaction = builder.start()?;
        // A client that falls asleep must not keep the lock from the team.
        transaction.batch_execute("SET LOCAL idle_in_transaction_session_timeout = '10s'")?;
        transaction.execute_typed(
            "SELECT pg_advisory_xact_lock(hashtext('hookwright'), hashtext($1))",
            &[(&self.project, Type::TEXT)],
        )?;
        transaction.execute_typed(
            "INSERT INTO hookwright_memory (project, id, item) \
             SELECT $1, item ->> 'id', item FROM jsonb_array_elements($2::jsonb) AS item \
             ON CONFLICT DO NOTHING",
            &[(&self.project, Type::TEXT), (&serde_json::to_string(&items)?, Type::TEXT)],
        )?;
        let deleted: Vec<&str> = deleted.iter().map(Id::as_str).collect();
        transaction.execute_typed(
            "INSERT INTO hookwright_memory AS old (project, id) \
             SELECT DISTINCT $1, unnest($2) \
             ON CONFLICT (project, id) DO UPDATE SET item = NULL, seq = excluded.seq \
             WHERE old.item IS NOT NULL",
            &[(&self.project, Type::TEXT), (&deleted, Type::TEXT_ARRAY)],
        )?;
        Ok(transaction.commit()?)
    }

    fn receive(&mut self, after: i64) -> Result<Batch> {
        let mut batch = Batch::default();
        if self.epoch.is_none() {
            return Ok(batch);
        }
        let rows = self.db.query_typed(
            "SELECT id, seq, xmin::text, item::text FROM hookwright_memory \
             WHERE project = $1 AND seq > $2 AND ($3 OR item IS NULL OR item ->> 'kind' = 'fact') \
             ORDER BY seq LIMIT $4",
            &[
                (&self.project, Type::TEXT),
                (&after, Type::INT8),
                (&self.messages, Type::BOOL),
                (&(BATCH_ITEMS as i64), Type::INT8),
            ],
        )?;
        for row in &rows {
            let id: String = row.try_get(0)?;
            let unreadable =
                format!("the row of hookwright_memory with the id {id:?} is unreadable");
            batch.rows.push((id.clone(), row.try_get(1)?, row.try_get(2)?));
            match row.try_get(3)? {
                Some(json) => batch
                    .changes
                    .items
                    .push(serde_json::from_str::<Item>(json).context(unreadable)?),
                None => batch.changes.deleted.push(Id::try_from(id).context(unreadable)?),
            }
        }
        Ok(batch)
    }
}
