//! A note's way: staged as a draft, groomed into its folder, graduated into a skill.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hookwright_base::files::{self, USUAL_MODE};
use hookwright_base::phrase::Folded;
use hookwright_base::state::Folder;
use hookwright_base::{places, text};
use serde_json::{Value, json};

use crate::note::{Link, Note};
use crate::notebook::{self, Notebook};
use crate::settings::Inside;
use crate::{markdown, rewrite, source};

/// The longest name of a skill.
const SLUG_LIMIT: usize = 64;

fn slug(title: &str) -> String {
    let slug = text::words(title).collect::<Vec<_>>().join("-");
    let slug = slug[..slug.floor_char_boundary(SLUG_LIMIT)].trim_end_matches('-');
    if slug.is_empty() { "note".into() } else { slug.into() }
}

/// A name in the drafts folder that no file has.
pub fn free_name(book: &Notebook, stem: &str) -> String {
    let folder = book.settings().drafts.as_str();
    let mut name = format!("{folder}/{stem}.md");
    for number in 2.. {
        if book.path(&name).symlink_metadata().is_err() {
            break;
        }
        name = format!("{folder}/{stem}-{number}.md");
    }
    name
}

/// Returns the draft's name. Secrets are masked.
pub fn stage(book: &Notebook, title: &str, tags: &[String], body: &str) -> Result<String> {
    let title = text::one_line(&hookwright_secrets::scrub(title));
    ensure!(!title.is_empty(), "a draft needs a title");
    // JSON is YAML, and keeps any title a string.
    let mut front =
        format!("title: {}\ncreated: {}\n", json!(title), jiff::ZonedDateTime::now().date());
    if !tags.is_empty() {
        front += &format!("tags: {}\n", json!(tags));
    }
    let body = text::with_line_feeds(body.to_owned());
    let draft = format!("---\n{front}---\n\n{}\n", body.trim_start_matches('\u{feff}').trim_end());
    // Or two at once would find the same name free.
    let _turn = book.state()?.lock("stage.lock")?;
    let name = free_name(book, &slug(&title));
    book.ensure_unsealed(&name)?;
    files::create(&book.path(&name), &hookwright_secrets::scrub(&draft), USUAL_MODE)?;
    Ok(name)
}

/// The section that the note names or whose words it uses most, or else the folder for the rest.
pub fn home<'a>(book: &Notebook<'a>, note: &Note) -> Option<&'a Inside> {
    let settings = book.settings();
    let (title, prose, named) =
        (Folded::new(&note.title), Folded::new(&note.prose), note.field("section"));
    let scores = settings.sections.iter().map(|(section, words)| {
        let hits = words
            .iter()
            .map(|word| 2 * usize::from(title.has(word)) + usize::from(prose.has(word)));
        (
            (
                named.iter().any(|name| name.eq_ignore_ascii_case(section.as_str())),
                hits.sum::<usize>(),
            ),
            section,
        )
    });
    let best =
        scores.rev().max_by_key(|(score, _)| *score).filter(|(score, _)| *score > (false, 0));
    best.map(|(_, section)| section).or(settings.filed.as_ref())
}

fn exact_text(book: &Notebook, name: &str) -> Result<String> {
    rewrite::read(&book.path(name))?.with_context(|| format!("there is no {}", book.shown(name)))
}

/// Moves a note to its folder, and mends the links from and to it. Returns its new name.
pub fn groom(book: &Notebook, name: &str, folder: Option<&Inside>) -> Result<String> {
    let from = book.path(name);
    let source = exact_text(book, name)?;
    let folder = folder.or_else(|| home(book, &Note::parse(name, &source)));
    let file = notebook::split(name).1;
    let new_name = folder.map_or(file.to_owned(), |folder| format!("{}/{file}", folder.as_str()));
    ensure!(new_name != name, "no other folder fits {}; name one with --to", book.shown(name));
    book.ensure_unsealed(name)?;
    book.ensure_unsealed(&new_name)?;
    let to = book.path(&new_name);
    let moved = |target: PathBuf| if target == from { to.clone() } else { target };
    let (original, filed) = (fs_err::metadata(&from)?, relink(&source, &from, &to, moved));
    // The original goes last, so a move that was cut short can be run again.
    let is_begun = to.metadata().is_ok_and(|copy| copy.ino() != original.ino())
        && rewrite::ensure_unchanged(&to, Some(&filed)).is_ok();
    if !is_begun {
        files::create(&to, &filed, original.mode())?;
    }
    let is_other = |file: &&notebook::File| ![name, &new_name].contains(&file.name.as_str());
    for other in book.files()?.iter().filter(is_other).filter(|file| book.is_note(&file.name)) {
        let path = book.path(&other.name);
        let source = rewrite::read(&path).ok().flatten().unwrap_or_default();
        // Most notes cannot name it, even with percent codes, and need not be parsed.
        let may_link = source.contains(notebook::stem(name)) || source.contains('%');
        if may_link
            && relink(&source, &path, &path, moved) != source
            && !book.is_sealed(&other.name)
        {
            rewrite::rewrite(&path, |old| Ok(relink(old, &path, &path, moved)))?;
        }
    }
    rewrite::ensure_unchanged(&from, Some(&source)).with_context(|| {
        format!("{} is kept beside {}", book.shown(name), book.shown(&new_name))
    })?;
    fs_err::remove_file(&from)?;
    Ok(new_name)
}

/// The text of the file `from` as it must read at `to`, once each link's target has `moved`.
fn relink(source: &str, from: &Path, to: &Path, moved: impl Fn(PathBuf) -> PathBuf) -> String {
    let (Some(old_folder), Some(new_folder)) = (from.parent(), to.parent()) else {
        return source.into();
    };
    let mend = |link: &Link| {
        let file = link.file()?;
        // A link may leave the extension out, and then it stays out.
        let spellings = [(file.clone(), ""), (file + ".md", ".md")].into_iter();
        let (unmended, target, implied) = spellings
            .map(|(file, implied)| {
                (
                    files::tidy(&new_folder.join(&file)),
                    moved(files::tidy(&old_folder.join(&file))),
                    implied,
                )
            })
            .find(|(_, target, _)| target.exists())?;
        let way = markdown::encode(&markdown::way(new_folder, &target));
        (target != unmended)
            .then_some((link.place_of_path(source)?, way.strip_suffix(implied)?.to_owned()))
    };
    let mut edits: Vec<_> = Note::parse("", source)
        .links
        .iter()
        .filter(|link| !link.is_wiki)
        .filter_map(mend)
        .collect();
    edits.sort_by_key(|(place, _)| place.start);
    let (mut text, mut done) = (String::new(), 0);
    for (place, way) in edits {
        // Links that share a definition have one place.
        if place.start >= done {
            text.extend([&source[done..place.start], &way]);
            done = place.end;
        }
    }
    text + &source[done..]
}

fn skill_file(book: &Notebook, name: &str) -> Option<PathBuf> {
    let skills = places::expand(book.settings().skills.as_ref()?, &book.library.project.root);
    Some(skills.join(slug(notebook::stem(name))).join("SKILL.md"))
}

pub fn has_graduated(book: &Notebook, name: &str) -> bool {
    skill_file(book, name).is_some_and(|file| file.exists())
}

/// Copies a note into a new skill, and returns that file. The note stays.
pub fn graduate(book: &Notebook, name: &str) -> Result<PathBuf> {
    let skill =
        skill_file(book, name).context("set notes.skills to the folder of your agent's skills")?;
    let from = book.path(name);
    let source = exact_text(book, name)?;
    let source = relink(&source, &from, &skill, |target| target);
    let note = Note::parse(name, &source);
    let description = note.field("description").into_iter().next().unwrap_or(note.title);
    let (name, description) = (Value::from(slug(notebook::stem(name))), Value::from(description));
    let front = format!("---\nname: {name}\ndescription: {description}\n---\n");
    let body = &source[source::layout(&source)?.1..];
    files::create(&skill, &(front.replace('\n', source::line_ending(&source)) + body), USUAL_MODE)?;
    Ok(skill)
}

/// Each note has a file here, as long as the number of sessions that read it.
fn reads(book: &Notebook) -> Result<Folder> {
    Ok(book.state()?.child("reads-1"))
}

pub fn count_read(book: &Notebook, name: &str, session: &Folder) -> Result<()> {
    if session.first_time(&book.key(&format!("read {name}")))? {
        reads(book)?.append(&text::digest(name), b".")?;
    }
    Ok(())
}

/// The digests of the names of the notes that enough sessions have read.
pub fn well_read(book: &Notebook) -> Result<HashSet<String>> {
    let settings = book.settings();
    let mut digests = HashSet::new();
    if settings.skills.is_none() {
        return Ok(digests);
    }
    for count in
        files::if_present(fs_err::read_dir(reads(book)?.path()))?.into_iter().flatten().flatten()
    {
        if count.metadata().is_ok_and(|file| file.len() >= settings.graduate_after) {
            digests.insert(count.file_name().to_string_lossy().into_owned());
        }
    }
    Ok(digests)
}
