//! The generated pages. Only the part between two marker lines is ours.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail};
use percent_encoding::percent_decode_str;

use crate::catalog::Catalog;
use crate::notebook::{self, Notebook};
use crate::progress::Progress;
use crate::{markdown, progress, rewrite, source};

const BEGIN: &str = "<!-- hookwright:index -->";
const END: &str = "<!-- /hookwright:index -->";

/// Each page's name, and whether it changed. One page's failure leaves the others their turn.
pub fn write(book: &Notebook, catalog: &Catalog) -> Vec<(String, Result<bool>)> {
    let mut tops: Vec<&str> =
        catalog.listed(book).filter_map(|(name, _)| Some(name.split_once('/')?.0)).collect();
    tops.dedup();
    let mut pages: Vec<String> = Vec::new();
    for page in book.settings().index.iter() {
        match page.as_str().strip_prefix("*/") {
            Some(page) => pages.extend(tops.iter().map(|top| format!("{top}/{page}"))),
            None => pages.push(page.as_str().to_owned()),
        }
    }
    // A page whose last note has gone must be emptied.
    pages.extend(catalog.pages.iter().cloned());
    pages.sort();
    pages.dedup();
    pages.retain(|page| !book.is_sealed(page));
    let write = |page: &str| {
        let folder = book.path(notebook::split(page).0);
        rewrite::rewrite(&book.path(page), |old| {
            splice(old, &listing(book, catalog, page), &folder)
        })
    };
    pages.into_iter().map(|page| (page.clone(), write(&page))).collect()
}

fn listing(book: &Notebook, catalog: &Catalog, page: &str) -> String {
    let folder = notebook::split(page).0;
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let mut groups: BTreeMap<&str, String> = BTreeMap::new();
    for (name, entry) in catalog.listed(book) {
        if let Some(way) = name.strip_prefix(&prefix) {
            let group = groups.entry(notebook::split(way).0).or_default();
            group.extend(["- ", &markdown::link(&entry.title, way), "\n"]);
        }
    }
    let mut text = String::from("\n");
    if folder.is_empty() {
        for (label, line) in Progress::of(book, catalog).lines() {
            text += &format!("**{label}:** {}\n\n", markdown::escape(&line));
        }
    }
    for (group, links) in groups {
        if !group.is_empty() {
            text += &format!("## {}/\n\n", markdown::escape(group));
        }
        text.extend([&links, "\n"]);
    }
    text
}

/// The lines between the markers, and where the line of the last one ends.
fn block(page: &str) -> Result<Option<(Range<usize>, usize)>> {
    let lines = source::placed_lines(page, 0);
    let bare = lines.map(|(line, place)| (line.trim_start_matches('\u{feff}').trim_start(), place));
    let markers: Vec<_> = bare.filter(|(line, _)| [BEGIN, END].contains(line)).collect();
    match &markers[..] {
        [] => Ok(None),
        [(BEGIN, begin), (END, end)] => Ok(Some((begin.end..end.start, end.end))),
        _ => bail!("it must have one line `{BEGIN}` and then one line `{END}`"),
    }
}

/// A page without its generated part.
pub fn own_text(page: &str) -> String {
    match block(page) {
        Ok(Some((inside, _))) => [&page[..inside.start], &page[inside.end..]].concat(),
        _ => page.to_owned(),
    }
}

/// What somebody wrote between the markers moves to just below them.
fn splice(page: &str, listing: &str, folder: &Path) -> Result<String> {
    let Some((inside, end)) = block(page)? else {
        return Ok(rewrite::append(page, &format!("{BEGIN}\n{listing}{END}\n")));
    };
    let listing = listing.replace('\n', source::line_ending(page));
    let upper = [&page[..inside.start], &listing, &page[inside.end..end]].concat();
    if page[inside.clone()] == listing {
        return Ok(page.to_owned());
    }
    let lines = source::lines(&page[inside]).map(|line| line.trim_end_matches(['\n', '\r']));
    let listed: HashSet<&str> = source::lines(&listing).filter_map(listed_way).collect();
    // A link that is no longer listed was ours if it leads to a note, or to nothing.
    let is_ours = |way: &str| {
        let file = || folder.join(&*percent_decode_str(way).decode_utf8_lossy());
        listed.contains(way) || notebook::is_markdown(way) || !file().exists()
    };
    let is_generated = |line: &str| listed_way(line).map_or_else(|| is_label(line), is_ours);
    let theirs: Vec<&str> = lines.filter(|line| !is_generated(line.trim_end())).collect();
    Ok(match theirs.join("\n").trim_matches('\n') {
        "" => upper + &page[end..],
        theirs => rewrite::append(&upper, &format!("{theirs}\n")) + &page[end..],
    })
}

/// The target of a line that has the form of an entry.
fn listed_way(line: &str) -> Option<&str> {
    let (title, way) = line.trim_end().strip_prefix("- [")?.strip_suffix(')')?.rsplit_once("](")?;
    let is_one_link = title.matches(']').count() == title.matches("\\]").count();
    let is_below = !way.contains([' ', ':', '#', ')']) && !way.starts_with(['.', '/']);
    (is_one_link && is_below).then_some(way)
}

/// Whether it has the form of a folder's heading or of a line about progress.
fn is_label(line: &str) -> bool {
    let status = line.strip_prefix("**").and_then(|rest| rest.split_once(":** "));
    status.is_some_and(|(label, _)| progress::LABELS.contains(&label))
        || (line.starts_with("## ") && line.ends_with('/'))
}
