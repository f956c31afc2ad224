//! Related notes and clusters, by the cosine of their weighted words.
//!
//! A note is compared only with those for which one of its strongest words is strong too, and both
//! lists are cut short, so the work grows with the number of notes and not with its square.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use hookwright_memory::model::{Model, Vector};
use hookwright_memory::words::{self, Term, Vocabulary};

use super::graph::{Contents, Edge, Graph};

pub const SIMILAR: &str = "similar";
const TEXT_LIMIT: usize = 32_000;
/// Counted along with the real ones, so that in a small folder a shared word is not taken for a common one.
const UNSEEN_NOTES: usize = 30;
const STRONG_WORDS: usize = 24;
const NOTES_A_WORD: usize = 32;
const CANDIDATES: usize = 20;
const NEIGHBOURS: usize = 5;
const CLUSTER_ROUNDS: usize = 10;
const TOPIC_WORDS: usize = 3;
const MEANING_SHARE: f32 = 0.25;
/// The notes with which each is compared to find its usual cosine.
const SAMPLE: usize = 32;

/// A note's place among the notes, or a word's in the vocabulary, with a weight or score.
type Scored = (usize, f32);

pub struct Similarity<'a> {
    contents: &'a Contents<'a>,
    /// Of unit length, in the order of the words.
    weights: Vec<Vec<Scored>>,
    /// For each word, how it is first spelled and the notes in which it weighs most.
    words: Vec<(String, Vec<Scored>)>,
    meanings: Option<Meanings>,
}

struct Meanings {
    vectors: Vec<Vector>,
    /// Each note's median cosine with others, since a note in general terms is close to all.
    usual: Vec<f32>,
}

pub struct Cluster {
    pub notes: Vec<usize>,
    pub topic: Vec<String>,
}

fn best(mut scored: Vec<Scored>, limit: usize) -> Vec<Scored> {
    let order = |a: &Scored, b: &Scored| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if scored.len() > limit {
        scored.select_nth_unstable_by(limit, order);
        scored.truncate(limit);
    }
    scored.sort_unstable_by(order);
    scored
}

/// The sum for each place, in order of place.
fn summed(scored: impl Iterator<Item = Scored>) -> Vec<Scored> {
    let mut all: Vec<Scored> = scored.collect();
    all.sort_by_key(|(place, _)| *place);
    all.chunk_by(|a, b| a.0 == b.0)
        .map(|same| (same[0].0, same.iter().map(|scored| scored.1).sum()))
        .collect()
}

impl<'a> Similarity<'a> {
    pub fn of(contents: &'a Contents<'a>) -> Result<Self> {
        let text = |file: &super::graph::NoteFile| {
            let prose = &file.note.prose[..file.note.prose.floor_char_boundary(TEXT_LIMIT)];
            let text = format!("{} {} {prose}", file.note.title, file.note.field("tags").join(" "));
            if contents.book.is_note(&file.name) && !prose.trim().is_empty() {
                text
            } else {
                String::new()
            }
        };
        let texts: Vec<String> = contents.notes.iter().map(text).collect();
        let mut similarity =
            Self { contents, weights: Vec::new(), words: Vec::new(), meanings: None };
        similarity.count_words(&texts);
        similarity.weigh();
        similarity.meanings = Model::installed()?.map(|model| Meanings::of(&model, &similarity));
        Ok(similarity)
    }

    fn count_words(&mut self, texts: &[String]) {
        let (vocabulary, mut places) = (Vocabulary::default(), HashMap::<Term, usize>::new());
        for text in texts {
            let mut found = Vec::new();
            words::each_word(text, |word, _| {
                if let Some(term) = vocabulary.term(word) {
                    let place = *places.entry(term).or_insert(self.words.len());
                    if place == self.words.len() {
                        self.words.push((word.to_owned(), Vec::new()));
                    }
                    found.push((place, 1.0));
                }
            });
            self.weights.push(summed(found.into_iter()));
        }
    }

    fn weigh(&mut self) {
        let mut holders = vec![0.0_f32; self.words.len()];
        for (word, _) in self.weights.iter().flatten() {
            holders[*word] += 1.0;
        }
        let notes = (self.weights.len() + UNSEEN_NOTES) as f32;
        for (note, weights) in self.weights.iter_mut().enumerate() {
            for (word, count) in weights.iter_mut() {
                *count = (1.0 + count.ln()) * (notes / holders[*word]).ln();
            }
            let length = weights.iter().map(|(_, weight)| weight * weight).sum::<f32>().sqrt();
            for (word, weight) in weights {
                *weight /= length;
                self.words[*word].1.push((note, *weight));
            }
        }
        for (_, notes) in &mut self.words {
            *notes = best(std::mem::take(notes), NOTES_A_WORD);
        }
    }

    fn candidates(&self, note: usize) -> Vec<Scored> {
        let shared = self.weights[note].iter().filter(|(word, _)| self.words[*word].1.len() > 1);
        let strong = best(shared.copied().collect(), STRONG_WORDS);
        let products = strong.into_iter().flat_map(|(word, weight)| {
            self.words[word].1.iter().map(move |(other, theirs)| (*other, weight * theirs))
        });
        best(summed(products.filter(|(other, _)| *other != note)), CANDIDATES)
    }

    fn by_words(&self, a: usize, b: usize) -> f32 {
        let mut theirs = self.weights[b].iter().peekable();
        let products = self.weights[a].iter().filter_map(|(word, weight)| {
            while theirs.next_if(|(other, _)| other < word).is_some() {}
            theirs.next_if(|(other, _)| other == word).map(|(_, other)| weight * other)
        });
        products.sum()
    }

    /// A model only adds notes, after those that words find: it ranks them worse than words do.
    fn ranked(&self, note: usize, candidates: Vec<Scored>, limit: usize) -> Vec<Scored> {
        let counts = |(_, score): &Scored| *score >= self.contents.book.library.links.floor;
        let scored = candidates.into_iter().map(|(other, _)| (other, self.by_words(note, other)));
        let (found, others): (Vec<_>, Vec<_>) = scored.partition(counts);
        let mut found = best(found, limit);
        if let Some(meanings) = &self.meanings {
            let blend = |(other, score): Scored| {
                (other, score + MEANING_SHARE * (meanings.closeness(note, other) - score))
            };
            let added =
                best(others.into_iter().map(blend).filter(counts).collect(), limit - found.len());
            let ceiling = found.last().map_or(1.0, |(_, score)| *score);
            found.extend(added.into_iter().map(|(other, score)| (other, score.min(ceiling))));
        }
        found
    }

    /// The closest first. With a model they need share no word, which takes a pass over all notes.
    pub fn related(&self, note: usize, limit: usize) -> Vec<Scored> {
        let close = self.meanings.iter().flat_map(|meanings| {
            let others = (0..self.weights.len()).filter(|other| *other != note);
            best(others.map(|other| (other, meanings.closeness(note, other))).collect(), CANDIDATES)
        });
        self.ranked(note, summed(self.candidates(note).into_iter().chain(close)), limit)
    }

    /// Each note's nearest, and those whose nearest it is.
    fn neighbours(&self) -> Vec<Vec<Scored>> {
        let mut neighbours = vec![Vec::new(); self.weights.len()];
        for note in 0..self.weights.len() {
            for (other, score) in self.ranked(note, self.candidates(note), NEIGHBOURS) {
                neighbours[note].push((other, score));
                neighbours[other].push((note, score));
            }
        }
        neighbours
    }

    /// Adds an edge between neighbours that nothing joins yet.
    pub fn propose(&self, graph: &mut Graph) {
        for (note, neighbours) in self.neighbours().iter().enumerate() {
            for (other, _) in neighbours {
                let (from, to) =
                    (&self.contents.notes[note].name, &self.contents.notes[*other].name);
                if !graph.joins(from, to) {
                    graph.edges.insert(Edge {
                        from: from.clone(),
                        to: to.clone(),
                        kind: SIMILAR.into(),
                    });
                }
            }
        }
    }

    /// The largest first. Each note joins the group that its neighbours favour, until none moves.
    pub fn clusters(&self, least: usize) -> Vec<Cluster> {
        let neighbours = self.neighbours();
        let mut groups: Vec<usize> = (0..neighbours.len()).collect();
        for _ in 0..CLUSTER_ROUNDS {
            let before = groups.clone();
            for (note, neighbours) in neighbours.iter().enumerate() {
                let votes =
                    summed(neighbours.iter().map(|(other, score)| (groups[*other], *score)));
                groups[note] = best(votes, 1).first().map_or(groups[note], |(group, _)| *group);
            }
            if groups == before {
                break;
            }
        }
        let mut members: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (note, group) in groups.into_iter().enumerate() {
            members.entry(group).or_default().push(note);
        }
        let large = members.into_values().filter(|notes| notes.len() >= least.max(2));
        let mut clusters: Vec<_> =
            large.map(|notes| Cluster { topic: self.topic(&notes), notes }).collect();
        clusters.sort_by_key(|cluster| std::cmp::Reverse(cluster.notes.len()));
        clusters
    }

    fn topic(&self, notes: &[usize]) -> Vec<String> {
        let weights = summed(notes.iter().flat_map(|note| &self.weights[*note]).copied());
        best(weights, TOPIC_WORDS).into_iter().map(|(word, _)| self.words[word].0.clone()).collect()
    }
}

impl Meanings {
    fn of(model: &Model, similarity: &Similarity) -> Self {
        // Squared, so that a note's few telling words outweigh its many plain ones.
        let word = |(word, weight): &Scored| (similarity.words[*word].0.as_str(), weight * weight);
        let vectors: Vec<Vector> = similarity
            .weights
            .iter()
            .map(|weights| model.embed_weighted(weights.iter().map(word)))
            .collect();
        let worded: Vec<usize> =
            (0..vectors.len()).filter(|note| !similarity.weights[*note].is_empty()).collect();
        let median = |note: usize| {
            let sample = worded
                .iter()
                .step_by((worded.len() / SAMPLE).max(1))
                .filter(|other| **other != note);
            let mut cosines: Vec<f32> =
                sample.map(|other| vectors[note].cosine(&vectors[*other])).collect();
            cosines.sort_by(f32::total_cmp);
            cosines.get(cosines.len() / 2).copied().unwrap_or(1.0)
        };
        Self { usual: (0..vectors.len()).map(median).collect(), vectors }
    }

    /// 0 for the usual cosine, and 1 for the same meaning.
    fn closeness(&self, a: usize, b: usize) -> f32 {
        let usual = self.usual[a].max(self.usual[b]).max(0.0);
        (self.vectors[a].cosine(&self.vectors[b]) - usual) / (1.0 - usual).max(0.01)
    }
}
