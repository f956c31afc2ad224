//! Checks on the age of a file, or on a value in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result};
use hookwright_base::globs;
use hookwright_base::{decode, files, places, text};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::Seen;
use crate::config::{Glob, OneOrMany, Period};
use crate::workflow::Facts;

const FILE_LIMIT: u64 = 4 << 20;
/// A checkout writes a source and its product moments apart, in either order.
const CHECKOUT_SLACK: Duration = Duration::from_millis(20);

/// A status file that a scheduled job rewrites.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Heartbeat {
    /// A JSON, TOML or YAML file, or any file if only its age matters.
    file: PathBuf,
    /// Dotted keys that each hold a date or time. Without any, the file's own time counts.
    #[serde(default)]
    field: OneOrMany<String>,
    /// The greatest age that passes.
    max_age: Option<Period>,
    /// Dotted keys, each with the values that mean trouble, in any letter case.
    #[serde(default)]
    bad: BTreeMap<String, OneOrMany<String>>,
    /// Whether a missing file passes.
    #[serde(default)]
    optional: bool,
}

impl Heartbeat {
    pub fn examine(&self, facts: &Facts) -> Result<Vec<String>> {
        let file = places::expand(&self.file, facts.root());
        let name = self.file.display();
        let Some(written) = modified(&file)? else {
            return Ok(Vec::from_iter((!self.optional).then(|| format!("{name} is missing"))));
        };
        let status = if self.field.is_empty() && self.bad.is_empty() {
            Value::Null
        } else {
            document(&file)?
        };
        let stale = |what: String, at: Timestamp| {
            let limit = self.max_age.filter(|limit| age(at) > limit.0)?;
            Some(format!(
                "{what} is stale: {} old, and the limit is {}",
                rounded(age(at)),
                rounded(limit.0)
            ))
        };
        let mut found = Vec::new();
        if self.field.is_empty() {
            found.extend(stale(name.to_string(), written));
        }
        for key in self.field.iter() {
            found.extend(match field(&status, key).map(|value| (time(&value), value)) {
                None => Some(format!("{name} has no `{key}`, so it counts as overdue")),
                Some((None, value)) => {
                    Some(format!("`{key}` in {name} is unreadable: \"{value}\" is no date"))
                }
                Some((Some(at), _)) => stale(format!("`{key}` in {name}"), at),
            });
        }
        for (key, bad) in &self.bad {
            let value = field(&status, key)
                .filter(|value| bad.iter().any(|bad| bad.eq_ignore_ascii_case(value)));
            found.extend(value.map(|value| format!("`{key}` in {name} is {value}")));
        }
        Ok(found)
    }
}

/// A note left for the next session.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Handoff {
    /// Where it would be.
    file: OneOrMany<Glob>,
    /// How long it counts as fresh; a day by default.
    within: Option<Period>,
}

impl Handoff {
    pub fn examine(&self, facts: &Facts) -> Result<Vec<String>> {
        let dated = dated(&self.file, facts)?.into_iter();
        let fresh = dated.filter(|(at, _)| age(*at) < self.within.unwrap_or(Period::days(1)).0);
        let pointer = |(at, file): (Timestamp, PathBuf)| {
            format!(
                "{} holds a fresh handoff, written {} ago",
                facts.shown(&file),
                rounded(age(at))
            )
        };
        Ok(fresh.map(pointer).collect())
    }
}

/// Files that a tool makes from others.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Generated {
    /// The generated files.
    file: OneOrMany<Glob>,
    /// Their sources. If there are none, the check passes.
    from: OneOrMany<Glob>,
}

impl Generated {
    pub fn examine(&self, facts: &Facts) -> Result<Vec<String>> {
        let products = dated(&self.file, facts)?;
        let sources =
            dated(&self.from, facts)?.into_iter().filter(|source| !products.contains(source));
        let Some((changed, source)) = sources.max() else {
            return Ok(Vec::new());
        };
        let source = facts.shown(&source);
        if products.is_empty() {
            let names: Vec<&str> = self.file.iter().map(Glob::as_str).collect();
            return Ok(vec![format!(
                "{} has not been generated from {source}",
                names.join(" or ")
            )]);
        }
        let is_behind = |made: &Timestamp| {
            Duration::try_from(changed.duration_since(*made)).is_ok_and(|gap| gap > CHECKOUT_SLACK)
        };
        let behind: Vec<PathBuf> =
            products.into_iter().filter(|(at, _)| is_behind(at)).map(|dated| dated.1).collect();
        let drift = format!("{} has drifted: it is older than {source}", facts.listed(&behind));
        Ok(Vec::from_iter((!behind.is_empty()).then_some(drift)))
    }
}

/// Where a version stands. `{}` means Hookwright's own.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Version {
    /// A file whose first line is the version. While it is missing, the check passes.
    file: Option<PathBuf>,
    /// The dotted key that holds it instead, in a JSON, TOML or YAML file.
    field: Option<String>,
}

impl Version {
    pub fn examine(&self, facts: &Facts, seen: &mut Seen) -> Result<Vec<String>> {
        let (what, now) = match &self.file {
            None => ("Hookwright".into(), Some(env!("CARGO_PKG_VERSION").to_owned())),
            Some(file) => {
                (file.display().to_string(), self.read(&places::expand(file, facts.root()))?)
            }
        };
        let earlier = now.clone().and_then(|now| seen.insert("version".into(), now));
        let change = earlier.zip(now).filter(|(earlier, now)| earlier != now);
        Ok(Vec::from_iter(
            change.map(|(earlier, now)| format!("{what} went from version {earlier} to {now}")),
        ))
    }

    fn read(&self, file: &Path) -> Result<Option<String>> {
        Ok(match (files::read_page(file, FILE_LIMIT)?, &self.field) {
            (None, _) => None,
            (Some(_), Some(key)) => field(&document(file)?, key),
            (Some(page), None) => page.trim().lines().next().map(brief),
        })
    }
}

fn modified(file: &Path) -> Result<Option<Timestamp>> {
    let status = files::if_present(fs_err::metadata(file))?;
    status.map(|status| Ok(status.modified()?.try_into()?)).transpose()
}

fn dated(globs: &[Glob], facts: &Facts) -> Result<Vec<(Timestamp, PathBuf)>> {
    let files = globs::expand(globs, facts.root()).into_iter().filter(|path| path.is_file());
    files.filter_map(|file| Some(modified(&file).transpose()?.map(|at| (at, file)))).collect()
}

fn document(file: &Path) -> Result<Value> {
    let page = files::read_page(file, FILE_LIMIT)?.unwrap_or_default();
    let parse = || -> Result<Value> {
        Ok(match file.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("toml") => decode::from_toml(&page)?,
            Some("yaml" | "yml") => serde_saphyr::from_str(&page)?,
            _ => serde_json::from_str(&page)?,
        })
    };
    parse().with_context(|| files::unreadable(file))
}

fn field(document: &Value, dotted: &str) -> Option<String> {
    match dotted.split('.').try_fold(document, |inner, key| inner.get(key))? {
        Value::Null => None,
        Value::String(text) => Some(brief(text)),
        other => Some(brief(&other.to_string())),
    }
}

fn brief(value: &str) -> String {
    text::cut(&text::one_line(value), 80).into_owned()
}

/// RFC 3339, a local date or time, or seconds or milliseconds since 1970.
fn time(value: &str) -> Option<Timestamp> {
    if let Ok(number) = value.parse::<f64>() {
        return Timestamp::from_second((if number > 1e11 { number / 1e3 } else { number }) as i64)
            .ok();
    }
    let local = || TimeZone::system().to_timestamp(value.parse::<DateTime>().ok()?).ok();
    value.parse().ok().or_else(local)
}

fn age(at: Timestamp) -> Duration {
    Timestamp::now().duration_since(at).try_into().unwrap_or_default()
}

fn rounded(age: Duration) -> String {
    match age.as_secs() / 60 {
        minutes @ ..120 => text::count(minutes as usize, "minute"),
        minutes @ ..5760 => text::count(minutes as usize / 60, "hour"),
        minutes => text::count(minutes as usize / 1440, "day"),
    }
}
