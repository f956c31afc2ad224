//! Verified TLS, against the system's certificate authorities and any that the settings add.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use hookwright_base::files;
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use ureq::config::ConfigBuilder;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

const PEM_LIMIT: u64 = 16 << 20;

/// `identity` is the client's own certificate and key.
pub fn client_config(
    ca_files: &[PathBuf],
    identity: Option<&(PathBuf, PathBuf)>,
) -> Result<rustls::ClientConfig> {
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    if roots.is_empty() {
        // A bare container has none of its own.
        roots.extend(webpki_roots::TLS_SERVER_ROOTS.iter().cloned());
    }
    for file in ca_files {
        roots.add_parsable_certificates(certificates(file)?);
    }
    let builder = rustls::ClientConfig::builder_with_provider(provider());
    let builder = builder.with_safe_default_protocol_versions()?.with_root_certificates(roots);
    let mut config = match identity {
        Some((certificate, key)) => {
            let key = PrivateKeyDer::from_pem_slice(pem(key)?.as_bytes())
                .with_context(|| files::unreadable(key))?;
            builder.with_client_auth_cert(certificates(certificate)?, key)?
        }
        None => builder.with_no_client_auth(),
    };
    // With `sslnegotiation=direct` the server insists on this.
    config.alpn_protocols = vec![b"postgresql".to_vec()];
    Ok(config)
}

pub fn http_config(ca_file: Option<&Path>) -> Result<ConfigBuilder<AgentScope>> {
    let mut authorities = rustls_native_certs::load_native_certs().certs;
    if let Some(file) = ca_file {
        authorities.extend(certificates(file)?);
    }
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

fn pem(file: &Path) -> Result<String> {
    files::read_page(file, PEM_LIMIT)?.with_context(|| format!("there is no {}", file.display()))
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>> {
    let found: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem(file)?.as_bytes()).collect();
    let found = found.with_context(|| files::unreadable(file))?;
    ensure!(!found.is_empty(), "{} holds no certificate", file.display());
    Ok(found)
}
