//! Verified TLS, against the system's certificate authorities and any that the settings add.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hookwright_base::files;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use ureq::config::ConfigBuilder;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

const PEM_LIMIT: u64 = 16 << 20;

pub fn client_config(ca_file: Option<&Path>) -> Result<rustls::ClientConfig> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(authorities(ca_file)?);
    let builder = rustls::ClientConfig::builder_with_provider(provider());
    Ok(builder
        .with_safe_default_protocol_versions()?
        .with_root_certificates(roots)
        .with_no_client_auth())
}

pub fn http_config(ca_file: Option<&Path>) -> Result<ConfigBuilder<AgentScope>> {
    let authorities = authorities(ca_file)?;
    let owned = authorities.iter().map(|der| Certificate::from_der(der).to_owned());
    // A bare container has none of its own.
    let roots = if authorities.is_empty() { RootCerts::WebPki } else { owned.into() };
    let tls = TlsConfig::builder().root_certs(roots).unversioned_rustls_crypto_provider(provider());
    let user_agent = concat!("hookwright/", env!("CARGO_PKG_VERSION"));
    Ok(ureq::Agent::config_builder().tls_config(tls.build()).user_agent(user_agent))
}

#[expect(deprecated, reason = "it lacks post-quantum key exchange, but needs only a C compiler")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

fn authorities(ca_file: Option<&Path>) -> Result<Vec<CertificateDer<'static>>> {
    let mut authorities = rustls_native_certs::load_native_certs().certs;
    if let Some(file) = ca_file {
        let pem = files::read_page(file, PEM_LIMIT)?
            .with_context(|| format!("there is no {}", file.display()))?;
        let added: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
        let added = added.with_context(|| files::unreadable(file))?;
        ensure!(!added.is_empty(), "{} holds no certificate", file.display());
        authorities.extend(added);
    }
    Ok(authorities)
}
