//! Serves the scripted model on a socket in the agent's network.
//!
//! This is not `tiny_http`, which stops by connecting to its own address: from our side of the namespace that
//! address is somebody else's.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, SocketAddrV4, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use serde_json::Value;

use super::model::Model;

/// Every agent process has a network to itself, so the port is always free.
pub const ADDRESS: SocketAddrV4 = SocketAddrV4::new(Ipv4Addr::LOCALHOST, 8787);

pub fn url(path: &str) -> String {
    format!("http://{ADDRESS}{path}")
}

pub struct Post {
    pub path: String,
    /// The header lines, in lower case.
    pub headers: String,
    pub body: Value,
}

#[derive(Clone)]
pub struct Response {
    pub status: u16,
    pub content_type: &'static str,
    pub body: String,
}

impl Response {
    pub fn json(status: u16, body: impl ToString) -> Self {
        Self { status, content_type: "application/json", body: body.to_string() }
    }

    /// Server-sent events, named after their `type` where they have one.
    pub fn events(events: &[Value]) -> Self {
        let lines = events.iter().map(|event| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        });
        Self { status: 200, content_type: "text/event-stream", body: lines.collect() }
    }
}

/// Serves until dropped.
pub struct Server(Arc<TcpListener>);

impl Server {
    pub fn start(listener: TcpListener, model: Arc<Model>) -> Self {
        let listener = Arc::new(listener);
        let server = Self(Arc::clone(&listener));
        thread::spawn(move || {
            for stream in listener.incoming().map_while(Result::ok) {
                let model = Arc::clone(&model);
                // An error here is the agent hanging up, which it may.
                thread::spawn(move || exchange(&stream, &model).ok());
            }
        });
        server
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = rustix::net::shutdown(&*self.0, rustix::net::Shutdown::Both);
    }
}

fn exchange(mut stream: &TcpStream, model: &Model) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let path = head.first().and_then(|line| line.split(' ').nth(1)).unwrap_or_default().to_owned();
    let headers = head.join("\n").to_lowercase();
    let length =
        headers.lines().find_map(|line| line.strip_prefix("content-length:")?.trim().parse().ok());
    let mut body = Vec::new();
    reader.by_ref().take(length.unwrap_or(0)).read_to_end(&mut body)?;
    let response = match serde_json::from_slice(&body) {
        Ok(body) => model.answer(Post { path, headers, body }),
        Err(_) => Some(Response::json(404, "{}")),
    };
    let Some(Response { status, content_type, body }) = response else {
        return io::copy(&mut reader, &mut io::sink()).map(drop);
    };
    let head =
        format!("HTTP/1.1 {status} Scripted\r\nContent-Type: {content_type}\r\nConnection: close");
    stream.write_all(format!("{head}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes())
}
