//! A PostgreSQL database as the remote.
//!
//! Readers follow `seq`. A sequence alone would let a later number commit first, and a reader
//! would step over the earlier one for good. So the writers of a project take turns: each holds a
//! lock from before it draws its numbers until it commits.

use anyhow::{Context, Result, ensure};
use postgres::config::{Host, SslMode};
use postgres::{Config, IsolationLevel};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::settings::{Url, is_loopback};
use super::sync::{BATCH_ITEMS, Changes, PATIENCE, Remote};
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

/// TLS is verified wherever it is used, and is used unless the server is on this machine or the
/// URL says `sslmode=disable`.
pub fn parse(url: &Url) -> Result<Config> {
    let verified = url.as_str().replace("sslmode=verify-full", "sslmode=require");
    let mut config: Config = verified.replace("sslmode=verify-ca", "sslmode=require").parse()?;
    let is_local = |host: &Host| !matches!(host, Host::Tcp(name) if !is_loopback(name));
    let stays_here = config.get_hosts().iter().all(is_local)
        && config.get_hostaddrs().iter().all(std::net::IpAddr::is_loopback);
    if config.get_ssl_mode() == SslMode::Prefer {
        config.ssl_mode(if stays_here { SslMode::Disable } else { SslMode::Require });
    }
    Ok(config)
}

impl Client {
    pub fn connect(target: &Target) -> Result<Self> {
        let mut config = parse(&target.url)?;
        if let Some(password) = target.secret()? {
            config.password(password);
        }
        config.application_name("hookwright").connect_timeout(PATIENCE / 2);
        let connected = match config.get_ssl_mode() {
            SslMode::Disable => config.connect(postgres::NoTls),
            _ => config
                .connect(MakeRustlsConnect::new(tls::client_config(target.ca_file().as_deref())?)),
        };
        let mut db =
            connected.with_context(|| format!("cannot connect to {}", target.url.as_str()))?;
        let is_set_up = "SELECT to_regclass('hookwright_format') IS NOT NULL";
        let mut is_set_up: bool = db.query_one(is_set_up, &[])?.try_get(0)?;
        if !is_set_up && !target.settings.read_only {
            db.batch_execute(include_str!("postgres.sql")).context("cannot make the tables")?;
            is_set_up = true;
        }
        let epoch = is_set_up.then(|| epoch(&mut db)).transpose()?;
        Ok(Self { epoch, db, project: target.project.clone(), messages: target.settings.messages })
    }
}

fn epoch(db: &mut postgres::Client) -> Result<String> {
    let row = db.query_one(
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

    fn send(&mut self, Changes { items, deleted }: Changes) -> Result<()> {
        let builder = self.db.build_transaction().isolation_level(IsolationLevel::ReadCommitted);
        let mut transaction = builder.start()?;
        // A client that falls asleep must not keep the lock from the team.
        transaction.batch_execute("SET LOCAL idle_in_transaction_session_timeout = '10s'")?;
        transaction.execute(
            "SELECT pg_advisory_xact_lock(hashtext('hookwright'), hashtext($1))",
            &[&self.project],
        )?;
        transaction.execute(
            "INSERT INTO hookwright_memory (project, id, item) \
             SELECT $1, item ->> 'id', item FROM jsonb_array_elements($2::text::jsonb) AS item \
             ON CONFLICT DO NOTHING",
            &[&self.project, &serde_json::to_string(&items)?],
        )?;
        transaction.execute(
            "INSERT INTO hookwright_memory AS old (project, id) \
             SELECT DISTINCT $1, unnest($2::text[]) \
             ON CONFLICT (project, id) DO UPDATE SET item = NULL, seq = excluded.seq \
             WHERE old.item IS NOT NULL",
            &[&self.project, &deleted.iter().map(Id::as_str).collect::<Vec<_>>()],
        )?;
        Ok(transaction.commit()?)
    }

    fn receive(&mut self, after: i64) -> Result<Option<(Changes, i64)>> {
        if self.epoch.is_none() {
            return Ok(None);
        }
        let rows = self.db.query(
            "SELECT seq, id, item::text FROM hookwright_memory \
             WHERE project = $1 AND seq > $2 AND ($3 OR item IS NULL OR item ->> 'kind' = 'fact') \
             ORDER BY seq LIMIT $4",
            &[&self.project, &after, &self.messages, &(BATCH_ITEMS as i64)],
        )?;
        let mut changes = Changes::default();
        for row in &rows {
            let id: String = row.try_get(1)?;
            let unreadable =
                format!("the row of hookwright_memory with the id {id:?} is unreadable");
            match row.try_get(2)? {
                Some(json) => {
                    changes.items.push(serde_json::from_str::<Item>(json).context(unreadable)?);
                }
                None => changes.deleted.push(Id::try_from(id).context(unreadable)?),
            }
        }
        rows.last().map(|last| Ok((changes, last.try_get(0)?))).transpose()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tls_is_required_of_any_server_but_a_local_one() {
        let mode =
            |url: &str| parse(&Url::try_from(url.to_owned()).unwrap()).unwrap().get_ssl_mode();
        assert_eq!(mode("postgres://me@db.example.com/team"), SslMode::Require);
        assert_eq!(mode("postgres://me@db.example.com/team?sslmode=prefer"), SslMode::Require);
        assert_eq!(mode("postgres://me@localhost/team?sslmode=verify-full"), SslMode::Require);
        assert_eq!(mode("postgres://me@127.0.0.1/team"), SslMode::Disable);
    }
}
