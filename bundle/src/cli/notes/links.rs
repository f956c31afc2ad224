//! The subcommands that read the graph. Each gives the lines to print.

use anyhow::{Context, Result};

use crate::handlers::links::graph::Shelf;
use crate::handlers::links::mermaid;
use crate::handlers::links::similar::Likeness;
use crate::handlers::notes::book::Book;

pub fn broken(book: &Book) -> Result<Vec<String>> {
    let broken = Shelf::read(book)?.graph().broken.into_iter();
    Ok(broken
        .map(|edge| format!("{}: broken link to {}", book.shown(&edge.from), edge.to))
        .collect())
}

pub fn graph(book: &Book, around: Option<&str>, similar: bool, json: bool) -> Result<Vec<String>> {
    let shelf = Shelf::read(book)?;
    let mut graph = shelf.graph();
    if similar {
        Likeness::of(&shelf)?.propose(&mut graph);
    }
    for name in around {
        graph.around(name);
    }
    Ok(vec![if json {
        serde_json::to_string(&graph)?
    } else {
        mermaid::render(&graph).trim_end().into()
    }])
}

pub fn orphans(book: &Book) -> Result<Vec<String>> {
    let shelf = Shelf::read(book)?;
    Ok(shelf.orphans(&shelf.graph()).into_iter().map(|name| book.shown(name)).collect())
}

pub fn stale(book: &Book) -> Result<Vec<String>> {
    let shelf = Shelf::read(book)?;
    for fault in shelf.unread_dates() {
        crate::cli::warn(format_args!("{}/{fault}, and is passed over", book.shown("")));
    }
    Ok(shelf.stale().into_iter().map(|name| book.shown(name)).collect())
}

pub fn related(book: &Book, name: &str, limit: usize) -> Result<Vec<String>> {
    let shelf = Shelf::read(book)?;
    let related =
        Likeness::of(&shelf)?.related(shelf.position(name).context("the note is gone")?, limit);
    let line = |(other, score): (usize, f32)| {
        let other = &shelf.notes[other];
        format!("{score:.2}  {}  {}", book.shown(&other.name), other.note.title)
    };
    Ok(related.into_iter().map(line).collect())
}

pub fn clusters(book: &Book, least: usize) -> Result<Vec<String>> {
    let (shelf, mut lines) = (Shelf::read(book)?, Vec::new());
    for cluster in Likeness::of(&shelf)?.clusters(least) {
        lines.push(format!("{} ({} notes)", cluster.topic.join(", "), cluster.notes.len()));
        lines.extend(
            cluster.notes.iter().map(|it| format!("  {}", book.shown(&shelf.notes[*it].name))),
        );
    }
    Ok(lines)
}
