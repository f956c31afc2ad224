//! Nodes and typed edges, from links, front matter, ids and listed points.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use hookwright_base::text;
use jiff::Timestamp;
use serde::Serialize;

use super::resolve::{self, Names};
use crate::note::{self, Note};
use crate::notebook::{self, Notebook};

const NOTE: &str = "note";
const LABEL_LIMIT: usize = 120;

/// Every Markdown file of a folder, read.
pub struct Contents<'a> {
    pub book: &'a Notebook<'a>,
    /// Sorted by name.
    pub notes: Vec<NoteFile>,
    pub(super) names: Names,
}

pub struct NoteFile {
    pub name: String,
    pub written: Timestamp,
    pub note: Note,
}

/// A note's id is its name. Other ids are made from their text, so they too stay the same.
#[derive(Default, Serialize)]
pub struct Graph {
    pub nodes: BTreeMap<String, Node>,
    pub edges: BTreeSet<Edge>,
    /// Edges whose `to` is a target, as written, that does not exist.
    pub broken: BTreeSet<Edge>,
}

#[derive(Serialize)]
pub struct Node {
    pub kind: String,
    pub label: String,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Edge {
    pub from: String,
    pub to: String,
    pub kind: String,
}

enum Target {
    Node(String),
    /// It exists, but is no note of this folder.
    Other,
    Missing(String),
}

impl NoteFile {
    /// When it says that it was reviewed or updated. `08/05/2026` could be in May or in August.
    fn dates(&self) -> impl Iterator<Item = Result<Timestamp, String>> {
        ["last_reviewed", "updated"].into_iter().flat_map(move |key| {
            let stated = self.note.field(key).into_iter().filter(|text| !text.trim().is_empty());
            stated.map(move |text| {
                let day =
                    text.trim().get(..10).and_then(|day| day.parse::<jiff::civil::Date>().ok());
                day.and_then(|day| Some(day.in_tz("UTC").ok()?.timestamp())).ok_or_else(|| {
                    let (name, text) = (text::one_line(&self.name), label(&text));
                    format!("{name}: `{key}: {text}` is not a date such as 2026-05-08")
                })
            })
        })
    }
}

impl<'a> Contents<'a> {
    pub fn read(book: &'a Notebook<'a>) -> Result<Self> {
        let (mut names, mut notes) = (Names::default(), Vec::new());
        for notebook::File { name, stamp } in book.files()? {
            names.add_file(&name);
            if notebook::is_markdown(&name) {
                notes.push(NoteFile {
                    note: Note::read(book, &name),
                    written: stamp.written(),
                    name,
                });
            }
        }
        for it in &notes {
            names.add_aliases(&it.name, &it.note);
        }
        Ok(Self { book, notes, names })
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.notes.binary_search_by(|file| file.name.as_str().cmp(name)).ok()
    }

    /// Without drafts and generated pages.
    pub fn filed(&self) -> impl Iterator<Item = &NoteFile> {
        self.notes
            .iter()
            .filter(|file| self.book.is_note(&file.name) && !self.book.is_draft(&file.name))
    }

    pub fn stale(&self) -> Vec<&str> {
        let is_stale = |file: &&NoteFile| {
            let at = file.dates().flatten().max().unwrap_or(file.written);
            at < Timestamp::now() && !self.book.library.links.stale.covers(at)
        };
        self.filed().filter(is_stale).map(|file| file.name.as_str()).collect()
    }

    /// What is wrong with each date that [`Self::stale`] has to pass over.
    pub fn unread_dates(&self) -> Vec<String> {
        self.filed().flat_map(NoteFile::dates).filter_map(Result::err).collect()
    }

    /// The notes with no edge from or to another.
    pub fn orphans(&self, graph: &Graph) -> Vec<&str> {
        let between_notes = graph.edges.iter().filter(|edge| self.position(&edge.to).is_some());
        let linked: BTreeSet<&String> =
            between_notes.flat_map(|edge| [&edge.from, &edge.to]).collect();
        self.filed()
            .filter(|file| !linked.contains(&file.name))
            .map(|target| target.name.as_str())
            .collect()
    }

    pub fn graph(&self) -> Graph {
        let mut graph = Graph::default();
        for NoteFile { name, note, .. } in &self.notes {
            let mut targets = self.of_fields(name, note, &mut graph);
            for link in note.distinct_links() {
                if let Some(file) = link.file() {
                    graph.connect(name, "links", self.find(name, &file, link.is_wiki));
                }
            }
            targets.extend(
                self.mentions(&note.prose, &mut graph).into_iter().map(|edge| ("mentions", edge)),
            );
            targets.extend(self.points(name, note, &mut graph));
            for (kind, target) in targets {
                graph.connect(name, kind, target);
            }
        }
        let joined: BTreeSet<&String> =
            graph.edges.iter().flat_map(|file| [&file.from, &file.to]).collect();
        let shown = self
            .notes
            .iter()
            .filter(|file| self.book.is_note(&file.name) || joined.contains(&file.name));
        let node = |path: &NoteFile| {
            (path.name.clone(), Node { kind: NOTE.into(), label: path.note.title.clone() })
        };
        graph.nodes.extend(shown.map(node));
        graph
    }

    fn target(&self, name: &str) -> Target {
        self.position(name).map_or(Target::Other, |_| Target::Node(name.to_owned()))
    }

    fn find(&self, from: &str, file: &str, by_name_too: bool) -> Target {
        let path = resolve::by_path(self.book, from, file);
        if let Some(path) = &path
            && path.is_file()
            && let Some(name) = path.strip_prefix(&self.book.root).ok().and_then(Path::to_str)
        {
            return self.target(name);
        }
        if by_name_too && let Some(name) = self.names.exact(file) {
            return self.target(name);
        }
        if path.is_some() || (by_name_too && self.book.path(file).exists()) {
            return Target::Other;
        }
        Target::Missing(file.to_owned())
    }

    /// A `[[wiki link]]` makes an edge in any field, and a plain value in the fields of the config.
    fn of_fields<'n>(
        &self,
        name: &str,
        note: &'n Note,
        graph: &mut Graph,
    ) -> Vec<(&'n str, Target)> {
        let mut targets = Vec::new();
        for (key, value) in note.fields.iter().flatten() {
            for value in note::texts(value) {
                let links =
                    if value.contains("[[") { Note::parse("", &value).links } else { Vec::new() };
                let mut found: Vec<Target> = links
                    .iter()
                    .filter_map(|link| Some(self.find(name, &link.file()?, true)))
                    .collect();
                let mut listed = self.book.library.links.fields.iter();
                if found.is_empty() && listed.any(|field| field.eq_ignore_ascii_case(key)) {
                    found = self.of_value(name, &value, graph);
                }
                targets.extend(found.into_iter().map(|target| (key.as_str(), target)));
            }
        }
        targets
    }

    fn of_value(&self, name: &str, value: &str, graph: &mut Graph) -> Vec<Target> {
        match self.find(name, value, true) {
            _ if value.trim().is_empty() || value.contains("://") => Vec::new(),
            Target::Missing(value) => {
                match (self.mentions(&value, graph), self.names.by_number(&value)) {
                    (ids, _) if !ids.is_empty() => ids,
                    (_, Some(numbered)) => vec![self.target(numbered)],
                    _ => vec![Target::Missing(value)],
                }
            }
            found => vec![found],
        }
    }

    /// An id stands for the note that has it as its name or `id`, and is otherwise a node of its own.
    fn mentions(&self, text: &str, graph: &mut Graph) -> Vec<Target> {
        let patterns = self.book.library.links.ids.iter();
        let ids = patterns
            .flat_map(|(kind, pattern)| pattern.find_iter(text).map(move |id| (kind, id.as_str())));
        let target = |(kind, id): (&String, &str)| match self.names.exact(id) {
            Some(name) => self.target(name),
            None => graph.add(format!("{kind}:{id}"), kind, id),
        };
        ids.filter(|(_, id)| !id.is_empty()).map(target).collect()
    }

    fn points(&self, name: &str, note: &Note, graph: &mut Graph) -> Vec<(&'a str, Target)> {
        let mut targets = Vec::new();
        for (heading, kind) in &self.book.library.links.points {
            for item in note.heading(heading).iter().flat_map(|heading| &heading.items) {
                let id = format!("{name}#{}", &text::digest(item)[..8]);
                targets.push((kind.as_str(), graph.add(id, "point", item)));
            }
        }
        targets
    }
}

fn label(text: &str) -> String {
    text::one_line(&hookwright_secrets::excerpt(text, LABEL_LIMIT))
}

impl Graph {
    fn add(&mut self, id: String, kind: &str, text: &str) -> Target {
        self.nodes
            .entry(id.clone())
            .or_insert_with(|| Node { kind: kind.into(), label: label(text) });
        Target::Node(id)
    }

    fn connect(&mut self, from: &str, kind: &str, target: Target) {
        let (edges, to) = match target {
            Target::Node(to) if to != from => (&mut self.edges, to),
            Target::Missing(to) => (&mut self.broken, label(&to)),
            _ => return,
        };
        edges.insert(Edge { from: from.to_owned(), to, kind: kind.to_owned() });
    }

    /// Whether an edge of any type joins them, either way.
    pub fn joins(&self, a: &str, b: &str) -> bool {
        [(a, b), (b, a)].into_iter().any(|(from, to)| {
            let first = Edge { from: from.into(), to: to.into(), kind: String::new() };
            self.edges.range(first..).next().is_some_and(|edge| edge.from == from && edge.to == to)
        })
    }

    /// Keeps one node and its neighbours.
    pub fn around(&mut self, id: &str) {
        self.edges.retain(|edge| edge.from == id || edge.to == id);
        self.broken.retain(|edge| edge.from == id);
        let kept: BTreeSet<&String> =
            self.edges.iter().flat_map(|edge| [&edge.from, &edge.to]).collect();
        self.nodes.retain(|node, _| node == id || kept.contains(node));
    }
}

impl Node {
    pub fn is_note(&self) -> bool {
        self.kind == NOTE
    }
}
