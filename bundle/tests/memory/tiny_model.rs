//! A model in which the words of each group mean the same, and nothing else.
#![allow(dead_code, reason = "each test crate uses a part of this")]

use std::path::Path;

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::json;

const DIMENSIONS: usize = 32;

/// In the layout of a model2vec model.
pub fn write(folder: &Path, groups: &[&[&str]]) {
    write_as(folder, groups, "embeddings");
}

pub fn write_as(folder: &Path, groups: &[&[&str]], tensor: &str) {
    // Unused pieces give the table a mean near zero, as a real one has.
    let unused = (0..DIMENSIONS).map(|axis| (format!("[unused{axis}]"), axis));
    let words = groups
        .iter()
        .zip(0..)
        .flat_map(|(words, axis)| words.iter().map(move |word| (word.to_string(), axis)));
    let (mut vocab, mut table) = (serde_json::Map::new(), Vec::new());
    for (piece, axis) in unused.chain(words) {
        vocab.insert(piece, vocab.len().into());
        table.extend((0..DIMENSIONS).flat_map(|at| f32::from(at == axis).to_le_bytes()));
    }
    let table = TensorView::new(Dtype::F32, vec![vocab.len(), DIMENSIONS], &table).unwrap();
    let tokenizer = json!({ "model": { "type": "WordPiece", "vocab": vocab } });
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
    std::fs::write(
        folder.join("model.safetensors"),
        safetensors::serialize([(tensor, table)], None).unwrap(),
    )
    .unwrap();
}
