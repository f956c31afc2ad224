//! The subcommands that check, index and file notes. Each gives the lines to print.

use std::io::{IsTerminal, Read};

use anyhow::{Context, Result, ensure};
use hookwright_base::text;
use hookwright_notes::catalog::Catalog;
use hookwright_notes::note::SIZE_LIMIT;
use hookwright_notes::progress::Progress;
use hookwright_notes::rules::Rules;
use hookwright_notes::{Inside, Note, Notebook, drafts, notebook};

use crate::services::{inbox, notes};

pub fn problems(book: &Notebook) -> Result<Vec<String>> {
    let (rules, mut lines) = (Rules::of(book), Vec::new());
    rules.compile_all()?;
    for file in book.files()?.iter().filter(|file| book.is_note(&file.name)) {
        let problems = rules.problems(&file.name, &Note::read(book, &file.name))?;
        lines.extend(
            problems.iter().map(|problem| format!("{}: {problem}", book.shown(&file.name))),
        );
    }
    let misnamed = book.misnamed().map(|name| book.shown(&name));
    lines.extend(
        misnamed.map(|name| format!("{name}: is passed over, since its name is not UTF-8")),
    );
    Ok(lines)
}

pub fn upkeep(book: &Notebook, flatten: bool) -> Result<Vec<String>> {
    let settings = book.settings();
    ensure!(
        flatten || !settings.index.is_empty(),
        "set `index` under [notes] to the pages to generate"
    );
    ensure!(
        !flatten || settings.flatten.is_some(),
        "set `flatten` under [notes] to the key to lift"
    );
    let swept = notes::sweep_all(book, flatten)?;
    swept.failure.map_or(Ok(()), Err)?;
    Ok(swept.written.iter().map(|name| format!("Wrote {}", book.shown(name))).collect())
}

pub fn stages(book: &Notebook) -> Result<Vec<String>> {
    let mut catalog = Catalog::default();
    catalog.refresh(book, usize::MAX)?;
    let notes = catalog.listed(book).filter(|(name, _)| notebook::is_markdown(name)).count();
    let progress = Progress::of(book, &catalog).lines().into_iter();
    let progress = progress.map(|(label, line)| format!("  {label}: {}", text::one_line(&line)));
    Ok([format!("{}: {}", book.shown(""), text::count(notes, "note"))]
        .into_iter()
        .chain(progress)
        .collect())
}

pub fn stage(book: &Notebook, title: &str, text: Option<&str>, tags: &[String]) -> Result<String> {
    let mut body = text.unwrap_or_default().to_owned();
    if text.is_none() && !std::io::stdin().is_terminal() {
        std::io::stdin().take(SIZE_LIMIT).read_to_string(&mut body).context("cannot read stdin")?;
    }
    ensure!((body.len() as u64) < SIZE_LIMIT, "the text is larger than the limit of 4 MiB");
    let name = drafts::stage(book, title, tags, &body)?;
    inbox::close_newest_chapter(book.library.project)?;
    notes::sweep_all(book, false)?;
    Ok(book.shown(&name))
}

pub fn list_drafts(book: &Notebook) -> Result<Vec<String>> {
    let line = |file: notebook::File| {
        let note = Note::read(book, &file.name);
        let home = book.shown(drafts::home(book, &note).map_or("", Inside::as_str));
        format!("{} -> {home}/  {}", book.shown(&file.name), note.title)
    };
    Ok(book.files()?.into_iter().filter(|file| book.is_draft(&file.name)).map(line).collect())
}

pub fn groom(book: &Notebook, name: &str, to: Option<&Inside>) -> Result<String> {
    let filed = drafts::groom(book, name, to)?;
    notes::sweep_all(book, false)?;
    Ok(format!("{} -> {}", book.shown(name), book.shown(&filed)))
}

pub fn graduate(book: &Notebook, name: &str) -> Result<String> {
    Ok(format!("Wrote {}", book.library.project.relative(&drafts::graduate(book, name)?).display()))
}
