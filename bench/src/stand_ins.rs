//! What `memory sync` and `memory model add` would otherwise need the network for.

use std::path::Path;

use anyhow::{Result, anyhow};
use serde_json::{Map, Value, json};
use tiny_http::{Response, Server};

use crate::text;

/// The size of all-MiniLM-L6-v2's table.
const PIECES: usize = 30_522;
const DIMENSIONS: usize = 384;

/// Starts a team memory service on loopback that takes everything, and returns its URL.
pub fn memory_service() -> Result<String> {
    let server = Server::http("127.0.0.1:0").map_err(|error| anyhow!(error))?;
    let url = format!("http://{}", server.server_addr());
    std::thread::spawn(move || {
        server.incoming_requests().try_for_each(|mut request| {
            std::io::copy(request.as_reader(), &mut std::io::sink())?;
            request.respond(Response::empty(204))
        })
    });
    Ok(url)
}

/// Writes a model with random weights, whose pieces are the commonest words of `text::prose`.
pub fn write_model(folder: &Path) -> Result<()> {
    let vocab: Map<String, Value> = (0..PIECES).map(|n| (text::word(n + 1), n.into())).collect();
    let tokenizer = json!({ "model": { "type": "WordPiece", "vocab": vocab } });

    let mut random = fastrand::Rng::with_seed(1);
    let table: Vec<u8> =
        (0..PIECES * DIMENSIONS).flat_map(|_| random.f32().to_le_bytes()).collect();
    let tensor =
        json!({ "dtype": "F32", "shape": [PIECES, DIMENSIONS], "data_offsets": [0, table.len()] });
    let header = json!({ "embeddings": tensor }).to_string();
    let weights = [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &table].concat();

    fs_err::create_dir_all(folder)?;
    fs_err::write(folder.join("tokenizer.json"), tokenizer.to_string())?;
    Ok(fs_err::write(folder.join("model.safetensors"), weights)?)
}
