//! Makes the table from a model's own files: a BERT-style model's input embeddings, or a
//! model2vec model's static ones.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use half::{bf16, f16};
use hookwright_base::{files, places, text};
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::{HEADER_BYTES, Header, Model, VERSION};
use crate::words;

pub const WEIGHTS: &str = "model.safetensors";
pub const TOKENIZER: &str = "tokenizer.json";
pub const FILE_LIMIT: u64 = 1 << 30;
const MOST_DIMENSIONS: usize = 4096;
const NAME_LIMIT: usize = 128;

#[derive(Deserialize)]
struct Tokenizer {
    model: Pieces,
}

#[derive(Deserialize)]
struct Pieces {
    #[serde(rename = "type")]
    kind: Option<String>,
    /// Its shape depends on the kind.
    vocab: serde_json::Value,
}

/// Converts the model in a folder and makes it the installed one. Says how many pieces it has.
pub fn install(name: &str, folder: &Path) -> Result<usize> {
    let pieces = vocabulary(&folder.join(TOKENIZER))?;
    let rows = rows_by_hash(&folder.join(WEIGHTS), &pieces)?;
    let dimensions = rows.values().next().context("the vocabulary is empty")?.len();

    // What all words have in common would make every two texts look alike.
    let mut mean = vec![0.0; dimensions];
    for row in rows.values() {
        for (mean, part) in mean.iter_mut().zip(row) {
            *mean += part / rows.len() as f32;
        }
    }
    let centred =
        || rows.values().flat_map(|row| row.iter().zip(&mean).map(|(part, mean)| part - mean));
    ensure!(centred().all(f32::is_finite), "the model holds numbers that are not finite");
    // A few outliers are clipped, which leaves finer steps for the rest.
    let squares: f64 = centred().map(|part| f64::from(part * part)).sum();
    let scale = 127.0 / (6.0 * (squares / (rows.len() * dimensions) as f64).sqrt() as f32);
    let mut table: Vec<u8> = rows.keys().flat_map(|hash| hash.to_be_bytes()).collect();
    table.extend(centred().map(|part| ((part * scale).round() as i8).cast_unsigned()));

    let name = text::cut(&text::one_line(name), NAME_LIMIT).into_owned();
    let header =
        Header { v: VERSION, name, id: text::digest(&table), pieces: rows.len(), dimensions };
    let mut header = serde_json::to_vec(&header)?;
    header.resize(HEADER_BYTES, b' ');
    places::state()?.create()?;
    files::replace(&Model::path()?, [header, table].concat())?;
    Ok(rows.len())
}

fn vocabulary(file: &Path) -> Result<HashMap<String, usize>> {
    let json = files::read_text(file, FILE_LIMIT)?
        .with_context(|| format!("there is no {}", file.display()))?;
    let unreadable = || format!("{} is no tokenizer", file.display());
    let Tokenizer { model } = serde_json::from_str(&json).with_context(unreadable)?;
    let kind = model.kind.as_deref().unwrap_or("WordPiece");
    ensure!(
        kind == "WordPiece",
        "the model's tokenizer is {kind}, and only WordPiece is supported"
    );
    serde_json::from_value(model.vocab).with_context(unreadable)
}

fn rows_by_hash(file: &Path, pieces: &HashMap<String, usize>) -> Result<BTreeMap<u64, Vec<f32>>> {
    ensure!(
        fs_err::metadata(file)?.len() <= FILE_LIMIT,
        "{} is larger than the limit of 1 GiB",
        file.display()
    );
    let bytes = fs_err::read(file)?;
    let tensors = SafeTensors::deserialize(&bytes)
        .with_context(|| format!("cannot read {}", file.display()))?;
    let is_table = |name: &str| {
        matches!(name, "embeddings" | "embedding.weight")
            || name.ends_with("word_embeddings.weight")
    };
    let (_, table) = tensors
        .iter()
        .find(|(name, _)| is_table(name))
        .context("the model has no table of word embeddings")?;
    let &[_, dimensions @ 1..=MOST_DIMENSIONS] = table.shape() else {
        bail!(
            "the model's embeddings have the shape {:?}, which is no table of vectors",
            table.shape()
        );
    };
    let table = numbers(&table)?;
    // model2vec may let pieces share rows, each with a weight of its own.
    let optional = |name| tensors.tensor(name).ok().map(|tensor| numbers(&tensor)).transpose();
    let (mapping, weights) = (optional("mapping")?, optional("weights")?);
    let row_of = |piece: usize| {
        let row = mapping.as_ref().map_or(Some(piece), |rows| Some(*rows.get(piece)? as usize))?;
        let weight = weights.as_ref().map_or(Some(1.0), |weights| weights.get(piece).copied())?;
        Some(table.chunks_exact(dimensions).nth(row)?.iter().map(|part| part * weight).collect())
    };
    let rows = pieces.iter().map(|(piece, index)| Some((words::hash(piece), row_of(*index)?)));
    rows.collect::<Option<_>>().context("the tokenizer has more pieces than the model has vectors")
}

fn numbers(tensor: &TensorView) -> Result<Vec<f32>> {
    fn each<const N: usize>(bytes: &[u8], number: impl Fn([u8; N]) -> f32) -> Vec<f32> {
        bytes.as_chunks().0.iter().copied().map(number).collect()
    }
    let bytes = tensor.data();
    Ok(match tensor.dtype() {
        Dtype::F64 => each(bytes, |number| f64::from_le_bytes(number) as f32),
        Dtype::F32 => each(bytes, f32::from_le_bytes),
        Dtype::F16 => each(bytes, |number| f16::from_le_bytes(number).into()),
        Dtype::BF16 => each(bytes, |number| bf16::from_le_bytes(number).into()),
        Dtype::I8 => each(bytes, |number| i8::from_le_bytes(number).into()),
        Dtype::I32 => each(bytes, |number| i32::from_le_bytes(number) as f32),
        Dtype::I64 => each(bytes, |number| i64::from_le_bytes(number) as f32),
        other => bail!("the model's numbers are {other:?}, which is not supported"),
    })
}
