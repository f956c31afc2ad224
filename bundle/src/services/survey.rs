//! Reads a whole folder, and puts what it finds in the inbox.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use anyhow::Result;
use hookwright_base::text;
use hookwright_base::values::Period;
use hookwright_notes::links::graph::{Contents, Graph};
use hookwright_notes::links::similar::{Cluster, Similarity};
use hookwright_notes::{Notebook, notebook};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::inbox::{self, Inbox, Item, ItemKind, Remedy};
use super::notes::{HOOK_LIMIT, some_of};

const DOCUMENT: &str = "survey.json";
/// Only notes this fresh prompt a suggestion or bring up their cluster.
const RECENT: Period = Period::days(14);
const NOTES_CONSIDERED: usize = 20;
const CLUSTERS_POSTED: usize = 3;
const NAMED: usize = 5;

#[derive(Default, Serialize, Deserialize)]
struct Done {
    /// Of the files' names and stamps, when their words were last compared.
    compared: String,
    suggested: Option<Timestamp>,
    reported: Option<Timestamp>,
}

pub struct Due {
    pub suggestion: bool,
    pub clusters: bool,
    pub report: bool,
}

impl Due {
    pub fn of(book: &Notebook) -> Result<Self> {
        Ok(Self::after(&book.state()?.load(DOCUMENT)?, book))
    }

    fn after(done: &Done, book: &Notebook) -> Self {
        let settings = &book.library.links;
        let is_due = |every: Option<Period>, last: Option<Timestamp>| {
            every.is_some_and(|every| !last.is_some_and(|last| every.covers(last)))
        };
        Self {
            suggestion: is_due(settings.suggest, done.suggested),
            clusters: settings.clusters.is_some(),
            report: is_due(settings.report, done.reported),
        }
    }
}

pub fn run(book: &Notebook) -> Result<()> {
    let state = book.state()?;
    let mut done: Done = state.load(DOCUMENT)?;
    let due = Due::after(&done, book);
    let files = book.files()?;
    let notes: Vec<_> = files
        .iter()
        .filter(|file| book.is_note(&file.name))
        .map(|file| (&file.name, file.stamp))
        .collect();
    let compared =
        text::digest(format!("{} {:?} {notes:?}", due.suggestion, book.library.links.clusters));
    let compares = compared != done.compared && (due.suggestion || due.clusters);
    if !compares && !due.report {
        return Ok(());
    }
    let contents = Contents::read(book)?;
    let graph = contents.graph();
    if due.report {
        let report = report(&contents, &graph);
        // A sound folder is looked at again next time, but only while that is cheap.
        done.reported = (report.is_some() || !book.holds_at_most(HOOK_LIMIT)).then(Timestamp::now);
        inbox::replace(book.library.project, &book.key("report"), report.into_iter().collect())?;
    }
    if compares {
        let similarity = Similarity::of(&contents)?;
        if let Some(item) = due
            .suggestion
            .then(|| suggestion(&contents, &graph, &similarity))
            .transpose()?
            .flatten()
        {
            done.suggested = Some(Timestamp::now());
            inbox::replace(book.library.project, &item.id.clone(), vec![item])?;
        }
        if let Some(least) = book.library.links.clusters {
            inbox::replace(
                book.library.project,
                &book.key("clusters"),
                clusters(&contents, &similarity, least),
            )?;
        }
        done.compared = compared;
    }
    state.save(DOCUMENT, &done)
}

fn report(contents: &Contents, graph: &Graph) -> Option<Item> {
    let owned = |names: Vec<&str>| names.into_iter().map(str::to_owned).collect();
    let findings: [(&str, Vec<String>); 4] = [
        (
            "broken link",
            graph.broken.iter().map(|edge| format!("{} -> {}", edge.from, edge.to)).collect(),
        ),
        ("orphan", owned(contents.orphans(graph))),
        ("stale note", owned(contents.stale())),
        ("unreadable date", contents.unread_dates()),
    ];
    let found = findings.iter().filter(|(_, all)| !all.is_empty());
    let lines: Vec<_> = found
        .map(|(noun, all)| format!("{}: {}", text::count(all.len(), noun), some_of(all, NAMED)))
        .collect();
    let text = format!("The health of {}/:\n{}", contents.book.shown(""), lines.join("\n"));
    (!lines.is_empty()).then(|| {
        Item::new(ItemKind::Report, &contents.book.key(&Timestamp::now().to_string()), &text)
    })
}

/// For the newest note that has one, its closest relative that is neither linked nor suggested before.
fn suggestion(contents: &Contents, graph: &Graph, similarity: &Similarity) -> Result<Option<Item>> {
    let book = contents.book;
    let known: BTreeSet<String> =
        Inbox::load(book.library.project)?.items.into_iter().map(|item| item.id).collect();
    let mut recent: Vec<_> =
        contents.notes.iter().enumerate().filter(|(_, file)| RECENT.covers(file.written)).collect();
    recent.sort_by_key(|(_, file)| Reverse(file.written));
    let pairs = recent.into_iter().take(NOTES_CONSIDERED).flat_map(|(place, note)| {
        let related = similarity.related(place, NAMED).into_iter();
        related.map(move |(other, score)| (&note.name, &contents.notes[other].name, score))
    });
    let mut items =
        pairs.filter(|(from, to, _)| !graph.joins(from, to)).map(|(from, to, score)| {
            let (a, b) = (book.shown(from), book.shown(to));
            let text =
                format!("{a} is related to {b} (similarity {score:.2}). Accepting links them.");
            let pair = book.key(&format!("{} {}", from.min(to), from.max(to)));
            Item::new(ItemKind::Suggestion, &pair, &text)
                .with(Remedy::Link { from: book.path(from), to: book.path(to) })
        });
    Ok(items.find(|item| !known.contains(&item.id)))
}

fn clusters(contents: &Contents, similarity: &Similarity, least: usize) -> Vec<Item> {
    let item = |cluster: Cluster| {
        let notes: Vec<_> = cluster.notes.iter().map(|note| &contents.notes[*note]).collect();
        let folders: BTreeSet<_> = notes.iter().map(|file| notebook::split(&file.name).0).collect();
        let is_large = notes.len() >= least || folders.len() > 1;
        let is_recent = notes.iter().any(|file| RECENT.covers(file.written));
        let names: Vec<_> = notes.iter().map(|file| contents.book.shown(&file.name)).collect();
        let text = format!(
            "{} notes converge on {}: {}",
            notes.len(),
            cluster.topic.join(", "),
            some_of(&names, NAMED)
        );
        // Known by its oldest note, so that a cluster which grows is not brought up anew.
        let oldest = notes.iter().min_by_key(|file| file.written)?;
        (is_large && is_recent)
            .then(|| Item::new(ItemKind::Cluster, &contents.book.key(&oldest.name), &text))
    };
    similarity
        .clusters(least.saturating_sub(1))
        .into_iter()
        .filter_map(item)
        .take(CLUSTERS_POSTED)
        .collect()
}
