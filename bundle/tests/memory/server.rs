//! An HTTPS server on loopback, with a certificate authority of its own.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::pki_types::PrivateKeyDer;
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use serde_json::Value;

#[derive(Clone, Debug, Default)]
pub struct Request {
    pub path: String,
    pub authorization: String,
    pub body: Value,
}

pub struct Server {
    pub url: String,
    /// In PEM.
    pub authority: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// A new authority in PEM, and a certificate of its for 127.0.0.1 with the key.
pub fn certificates() -> (String, rcgen::Certificate, KeyPair) {
    let mut authority = CertificateParams::default();
    authority.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    authority.distinguished_name.push(DnType::CommonName, "Test authority");
    let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate().unwrap()).unwrap();
    let (subject, key) =
        (CertificateParams::new(["127.0.0.1".into()]).unwrap(), KeyPair::generate().unwrap());
    (authority.pem(), subject.signed_by(&key, &authority).unwrap(), key)
}

impl Server {
    /// `answer` gives a status and a body.
    #[expect(deprecated, reason = "the provider that the product uses")]
    pub fn start(answer: impl Fn(&Request) -> (u16, Vec<u8>) + Send + Sync + 'static) -> Self {
        let (authority, certificate, key) = certificates();
        let config =
            ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let key = PrivateKeyDer::try_from(key.serialize_der()).unwrap();
        let config = Arc::new(config.with_single_cert(vec![certificate.into()], key).unwrap());

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("https://{}", listener.local_addr().unwrap()),
            authority,
            requests: Arc::default(),
        };
        let requests = server.requests.clone();
        let serve = Arc::new(move |stream: TcpStream| -> anyhow::Result<()> {
            let mut stream = StreamOwned::new(ServerConnection::new(config.clone())?, stream);
            let request = read_request(&mut BufReader::new(&mut stream))?;
            let (status, body) = answer(&request);
            requests.lock().unwrap().extend((status == 200).then_some(request));
            write!(
                stream,
                "HTTP/1.1 {status} -\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
                body.len()
            )?;
            Ok(stream.write_all(&body).and_then(|()| stream.flush())?)
        });
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let serve = serve.clone();
                std::thread::spawn(move || serve(stream));
            }
        });
        server
    }

    /// The requests to a path that were answered with 200.
    pub fn accepted(&self, path: &str) -> Vec<Request> {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .filter(|request| request.path == path)
            .cloned()
            .collect()
    }
}

fn read_request(stream: &mut impl BufRead) -> anyhow::Result<Request> {
    let (mut request, mut length) = (Request::default(), 0);
    for line in stream.lines() {
        match line?.split_once(' ').map(|(name, rest)| (name.to_lowercase(), rest.to_owned())) {
            Some((name, rest)) if name == "get" || name == "post" => {
                request.path = rest.replace(" HTTP/1.1", "");
            }
            Some((name, rest)) if name == "authorization:" => request.authorization = rest,
            Some((name, rest)) if name == "content-length:" => length = rest.parse()?,
            Some(_) => {}
            None => break,
        }
    }
    request.body = serde_json::from_reader(stream.take(length)).unwrap_or_default();
    Ok(request)
}
