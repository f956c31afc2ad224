//! Posts a payload to an http hook.

use std::collections::BTreeMap;
use std::io::Read;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use ureq::Agent;
use ureq::http::Uri;
use ureq::tls::TlsConfig;

use super::OUTPUT_CAP;
use crate::verdict::{End, Run};

pub fn is_loopback(url: &str) -> bool {
    let is_local = |host: &str| {
        host == "localhost"
            || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    url.parse::<Uri>().is_ok_and(|uri| uri.host().is_some_and(is_local))
}

pub fn post(url: &str, headers: &BTreeMap<String, String>, body: &str, limit: Duration) -> Run {
    let started = Instant::now();
    let (end, stdout) = match exchange(url, headers, body, limit) {
        Ok((status, answer)) => (End::Http(status), answer),
        Err(ureq::Error::Timeout(_)) => (End::Timeout, String::new()),
        Err(error) => (End::NotStarted(error.to_string()), String::new()),
    };
    Run { end, stdout, stderr: String::new(), elapsed: started.elapsed() }
}

fn exchange(
    url: &str,
    headers: &BTreeMap<String, String>,
    body: &str,
    limit: Duration,
) -> Result<(u16, String), ureq::Error> {
    #[expect(
        deprecated,
        reason = "it lacks post-quantum key exchange, but needs only a C compiler"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = Agent::config_builder()
        .timeout_global(Some(limit))
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(ureq::Proxy::try_from_env().filter(|_| !is_loopback(url)))
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build());
    let request = Agent::from(config.build()).post(url).content_type("application/json");
    let mut response = headers
        .iter()
        .fold(request, |request, (name, value)| request.header(name, value))
        .send(body)?;
    let mut answer = Vec::new();
    response.body_mut().as_reader().take(OUTPUT_CAP as u64).read_to_end(&mut answer)?;
    Ok((response.status().as_u16(), String::from_utf8_lossy(&answer).into_owned()))
}
