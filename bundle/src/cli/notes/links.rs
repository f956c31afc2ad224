//! The subcommands that read the graph. Each gives the lines to print.

use anyhow::{Context, Result};
use hookwright_notes::Notebook;
use hookwright_notes::links::graph::Contents;
use hookwright_notes::links::mermaid;
use hookwright_notes::links::similar::Similarity;

pub fn broken(book: &Notebook) -> Result<Vec<String>> {
    let broken = Contents::read(book)?.graph().broken.into_iter();
    Ok(broken
        .map(|edge| format!("{}: broken link to {}", book.shown(&edge.from), edge.to))
        .collect())
}

pub fn graph(
    book: &Notebook,
    around: Option<&str>,
    similar: bool,
    json: bool,
) -> Result<Vec<String>> {
    let contents = Contents::read(book)?;
    let mut graph = contents.graph();
    if similar {
        Similarity::of(&contents)?.propose(&mut graph);
    }
    if let Some(name) = around {
        graph.around(name);
    }
    Ok(vec![if json {
        serde_json::to_string(&graph)?
    } else {
        mermaid::render(&graph).trim_end().into()
    }])
}

pub fn orphans(book: &Notebook) -> Result<Vec<String>> {
    let contents = Contents::read(book)?;
    Ok(contents.orphans(&contents.graph()).into_iter().map(|name| book.shown(name)).collect())
}

pub fn stale(book: &Notebook) -> Result<Vec<String>> {
    let contents = Contents::read(book)?;
    for fault in contents.unread_dates() {
        crate::cli::warn(format_args!("{}/{fault}, and is passed over", book.shown("")));
    }
    Ok(contents.stale().into_iter().map(|name| book.shown(name)).collect())
}

pub fn related(book: &Notebook, name: &str, limit: usize) -> Result<Vec<String>> {
    let contents = Contents::read(book)?;
    let related = Similarity::of(&contents)?
        .related(contents.position(name).context("the note is gone")?, limit);
    let line = |(other, score): (usize, f32)| {
        let other = &contents.notes[other];
        format!("{score:.2}  {}  {}", book.shown(&other.name), other.note.title)
    };
    Ok(related.into_iter().map(line).collect())
}

pub fn clusters(book: &Notebook, least: usize) -> Result<Vec<String>> {
    let (contents, mut lines) = (Contents::read(book)?, Vec::new());
    for cluster in Similarity::of(&contents)?.clusters(least) {
        lines.push(format!("{} ({} notes)", cluster.topic.join(", "), cluster.notes.len()));
        lines.extend(
            cluster
                .notes
                .iter()
                .map(|note| format!("  {}", book.shown(&contents.notes[*note].name))),
        );
    }
    Ok(lines)
}
