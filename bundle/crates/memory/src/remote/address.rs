//! A PostgreSQL URL, as hosted services hand it out. No error repeats a value from it.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use hookwright_base::text;
use percent_encoding::percent_decode_str;
use postgres::Config;
use postgres::config::{Host, SslMode};

use super::settings::{NO_CREDENTIAL, is_loopback};

/// Hints to a pooler or to one client library, which change nothing for a short connection.
#[rustfmt::skip]
const IGNORED: &[&str] = &[
    "pgbouncer", "supa", "workaround", "pool_mode", "pool_timeout", "pool_max_conns", "connection_limit",
    "socket_timeout", "statement_cache_size", "prepared_statements", "prepareThreshold", "uselibpqcompat",
    "sslcompression", "sslsni", "fallback_application_name", "client_encoding",
];
/// Values that ask for what is done anyway.
const DEFAULTS: &[(&str, &str)] = &[
    ("sslrootcert", "system"),
    ("sslaccept", "strict"),
    ("schema", "public"),
    ("gssencmode", "disable"),
    ("gssencmode", "prefer"),
    ("sslmode", "allow"),
    ("sslmode", "prefer"),
];

pub struct Address {
    pub config: Config,
    pub root_certificate: Option<PathBuf>,
    /// The client's certificate and key.
    pub identity: Option<(PathBuf, PathBuf)>,
}

/// TLS is verified wherever it is used, and is used unless the server is on this machine or the
/// URL says `sslmode=disable`.
pub fn parse(url: &str) -> Result<Address> {
    ensure!(!has_password(url), NO_CREDENTIAL);
    let (server, query) = url.split_once('?').unwrap_or((url, ""));
    let (mut kept, mut root_certificate, mut certificate, mut key) = (Vec::new(), None, None, None);
    for parameter in query.split('&').filter(|parameter| !parameter.is_empty()) {
        let (name, value) = parameter.split_once('=').unwrap_or((parameter, ""));
        let file = Some(PathBuf::from(&*percent_decode_str(value).decode_utf8_lossy()));
        match (name, value) {
            _ if IGNORED.contains(&name) || DEFAULTS.contains(&(name, value)) => {}
            ("password" | "sslpassword" | "api_key", _) => bail!(NO_CREDENTIAL),
            ("sslmode", "verify-ca" | "verify-full") | ("ssl", "true" | "1" | "require") => {
                kept.push("sslmode=require");
            }
            ("ssl", "false" | "0") => kept.push("sslmode=disable"),
            ("sslmode", "no-verify") | ("sslaccept", _) => {
                bail!(
                    "the URL's `{name}` cannot switch verification off; give the server's authority as `ca_file`"
                )
            }
            ("sslrootcert", _) => root_certificate = file,
            ("sslcert", _) => certificate = file,
            ("sslkey", _) => key = file,
            _ if format!("postgres://host?{parameter}").parse::<Config>().is_ok() => {
                kept.push(parameter);
            }
            _ => bail!(
                "the URL's parameter `{}` is not supported, or not with that value",
                text::cut(name, 32)
            ),
        }
    }
    let identity = match (certificate, key) {
        (Some(certificate), Some(key)) => Some((certificate, key)),
        // Prisma names the server's authority in this way.
        (Some(authority), None) => {
            root_certificate = root_certificate.or(Some(authority));
            None
        }
        (None, Some(_)) => bail!("the URL's `sslkey` needs an `sslcert`"),
        (None, None) => None,
    };
    let config = format!("{server}?{}", kept.join("&")).parse::<Config>();
    let mut config =
        config.ok().context("the URL's user, host, port or database cannot be read")?;
    ensure!(config.get_password().is_none(), NO_CREDENTIAL);
    if config.get_ssl_mode() == SslMode::Prefer {
        let names_certificates = root_certificate.is_some() || identity.is_some();
        config.ssl_mode(if stays_here(&config) && !names_certificates {
            SslMode::Disable
        } else {
            SslMode::Require
        });
    }
    Ok(Address { config, root_certificate, identity })
}

/// A password may hold a `?` or a `/`, so it is looked for before the URL is taken apart.
fn has_password(url: &str) -> bool {
    let user_info = url.split_once("://").and_then(|(_, rest)| rest.split_once('@'));
    let Some((_, after_colon)) = user_info.and_then(|(user_info, _)| user_info.split_once(':'))
    else {
        return false;
    };
    let is_port = after_colon.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    !is_port
}

fn stays_here(config: &Config) -> bool {
    config.get_hosts().iter().all(|host| !matches!(host, Host::Tcp(name) if !is_loopback(name)))
        && config.get_hostaddrs().iter().all(std::net::IpAddr::is_loopback)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mode(url: &str) -> SslMode {
        parse(url).unwrap().config.get_ssl_mode()
    }

    #[test]
    fn tls_is_required_of_any_server_but_a_local_one() {
        assert_eq!(mode("postgres://me@db.example.com/team"), SslMode::Require);
        assert_eq!(mode("postgres://me@localhost/team?sslmode=verify-full"), SslMode::Require);
        assert_eq!(mode("postgres://me@127.0.0.1/team"), SslMode::Disable);
    }

    #[test]
    fn the_parameters_of_hosted_services_are_taken() {
        for query in [
            "sslmode=prefer",
            "sslmode=allow",
            "sslmode=require&channel_binding=require",
            "sslmode=require&supa=base-pooler.x",
            "pgbouncer=true&connection_limit=1&schema=public",
            "sslmode=require&options=endpoint%3Dep-calm-1",
            "sslmode=verify-full&sslrootcert=system&sslnegotiation=direct",
            "sslmode=verify-ca&sslrootcert=ca.pem&sslcert=me.pem&sslkey=me.key",
            "ssl=true&user=me%40example.com",
        ] {
            assert_eq!(
                mode(&format!("postgresql://db.example.com:6543/team?{query}")),
                SslMode::Require,
                "{query}"
            );
        }
    }

    #[test]
    fn a_refusal_names_the_parameter_and_never_a_value() {
        for (rest, named) in [
            ("db/team?colour=hidden", "`colour`"),
            ("db/team?schema=hidden", "`schema`"),
            ("db/team?sslmode=no-verify", "`ca_file`"),
            ("db/team?password=hidden", "`secret_file`"),
            ("me:a?hidden=1@db/team", "`secret_file`"),
        ] {
            let error = parse(&format!("postgres://{rest}")).err().unwrap().to_string();
            assert!(error.contains(named) && !error.contains("hidden"), "{error}");
        }
    }
}
