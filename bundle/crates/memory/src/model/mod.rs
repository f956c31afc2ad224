//! The optional model: a table of word-piece vectors that is mapped, never parsed.
//!
//! The file is a header, the pieces' hashes in order, and then a row of `i8` for each piece.

pub mod convert;
pub mod fetch;
mod vectors;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use hookwright_base::{files, places};
use memmap2::Mmap;
use serde::{Deserialize, Serialize};

use crate::words;

const VERSION: u32 = 1;
/// The header is JSON, filled up with spaces.
const HEADER_BYTES: usize = 1024;
/// Marks a piece that goes on with a word.
const CONTINUING: &str = "##";
/// The rest of a long text would only blur its vector.
const TEXT_LIMIT: usize = 4000;

#[derive(Serialize, Deserialize)]
struct Header {
    v: u32,
    name: String,
    /// A digest of the table, which tells whether stored vectors come from it.
    id: String,
    pieces: usize,
    dimensions: usize,
}

pub struct Model {
    header: Header,
    file: Mmap,
}

/// A direction, whatever its length.
#[derive(Clone, Debug)]
pub struct Vector(Vec<i8>);

impl Model {
    pub fn path() -> Result<PathBuf> {
        Ok(places::state()?.path().join("model.bin"))
    }

    /// `None` until `memory model add` has been run.
    #[allow(unsafe_code)]
    pub fn installed() -> Result<Option<Self>> {
        let path = Self::path()?;
        let Some(file) = files::if_present(fs_err::File::open(&path))? else {
            return Ok(None);
        };
        // SAFETY: the file is only ever replaced by a rename, never written in place.
        let file = unsafe { Mmap::map(file.file()) }?;
        let damaged = || format!("{} is damaged; run `memory model add` again", path.display());
        let header = file.get(..HEADER_BYTES).and_then(|bytes| serde_json::from_slice(bytes).ok());
        let header: Header = header.with_context(damaged)?;
        ensure!(header.v <= VERSION, "{} was written by a newer Hookwright", path.display());
        let table = header.pieces.checked_mul(header.dimensions.saturating_add(8));
        ensure!(table == Some(file.len() - HEADER_BYTES), damaged());
        Ok(Some(Self { header, file }))
    }

    pub fn name(&self) -> &str {
        &self.header.name
    }

    /// The meaning of a text's start, to compare with [`Vector::cosine`].
    pub fn embed(&self, text: &str) -> Vector {
        let mut sum = Sum::new(self);
        words::each_word(&text[..text.floor_char_boundary(TEXT_LIMIT)], |word, _| {
            if !words::is_stop_word(word) {
                sum.add(word, 1.0);
            }
        });
        Vector::along(&sum.total)
    }

    pub fn embed_weighted<'a>(&self, words: impl Iterator<Item = (&'a str, f32)>) -> Vector {
        let mut sum = Sum::new(self);
        for (word, weight) in words {
            sum.add(word, weight);
        }
        Vector::along(&sum.total)
    }

    fn row(&self, piece: &str) -> Option<&[u8]> {
        let (hashes, rows) = self.file[HEADER_BYTES..].split_at(self.header.pieces * 8);
        let index = hashes.as_chunks().0.binary_search(&words::hash(piece).to_be_bytes()).ok()?;
        Some(&rows[index * self.header.dimensions..][..self.header.dimensions])
    }
}

/// Adds up words' unit vectors, reusing its buffers.
struct Sum<'a> {
    model: &'a Model,
    total: Vec<f32>,
    word: Vec<i32>,
    piece: String,
}

impl<'a> Sum<'a> {
    fn new(model: &'a Model) -> Self {
        let dimensions = model.header.dimensions;
        Self {
            model,
            total: vec![0.0; dimensions],
            word: vec![0; dimensions],
            piece: String::new(),
        }
    }

    /// WordPiece: the longest known piece, again and again. A word that cannot be split is left out.
    fn add(&mut self, word: &str, weight: f32) {
        self.word.fill(0);
        let mut start = 0;
        while start < word.len() {
            let mut ends = (start + 1..=word.len()).rev().filter(|end| word.is_char_boundary(*end));
            let longest = ends.find_map(|end| {
                self.piece.clear();
                self.piece.extend([if start == 0 { "" } else { CONTINUING }, &word[start..end]]);
                Some((end, self.model.row(&self.piece)?))
            });
            let Some((end, row)) = longest else { return };
            for (sum, part) in self.word.iter_mut().zip(row) {
                *sum += i32::from(*part as i8);
            }
            start = end;
        }
        let square: i64 = self.word.iter().map(|part| i64::from(*part).pow(2)).sum();
        let scale = weight / (square.max(1) as f32).sqrt();
        for (sum, part) in self.total.iter_mut().zip(&self.word) {
            *sum += scale * *part as f32;
        }
    }
}

impl Vector {
    fn along(parts: &[f32]) -> Self {
        let scale = 127.0 / parts.iter().map(|part| part.abs()).fold(f32::EPSILON, f32::max);
        Self(parts.iter().map(|part| (part * scale + 0.5_f32.copysign(*part)) as i8).collect())
    }

    /// From -1 to 1; 0 if either text had no known word.
    pub fn cosine(&self, other: &Self) -> f32 {
        let lengths = dot(&self.0, &self.0) * dot(&other.0, &other.0);
        dot(&self.0, &other.0) / lengths.sqrt().max(1.0)
    }
}

fn dot(a: &[i8], b: &[i8]) -> f32 {
    a.iter().zip(b).map(|(a, b)| i32::from(*a) * i32::from(*b)).sum::<i32>() as f32
}
