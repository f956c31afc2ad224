//! What one Markdown note says.

use std::collections::HashMap;
use std::ops::Range;

use anyhow::{Context, Result, anyhow, bail};
use hookwright_base::{files, json, text};
use pulldown_cmark::{BrokenLink, Event, HeadingLevel, LinkType, Options, Parser, Tag, TagEnd};
use serde_json::{Map, Value};

use crate::notebook::{self, Notebook};
use crate::pieces::{self, Definition};
use crate::source::{self, NO_BREAK_SPACE};

pub const SIZE_LIMIT: u64 = 4 << 20;
const TITLE_LIMIT: usize = 200;
/// A few lines of aliases can stand for billions of values.
const YAML_EVENT_LIMIT: usize = 100_000;

pub type Fields = Map<String, Value>;

#[derive(Debug, Default)]
pub struct Note {
    pub title: String,
    /// `None` without front matter.
    pub fields: Option<Fields>,
    /// Why the file or its front matter cannot be read.
    pub unreadable: Option<String>,
    pub headings: Vec<Heading>,
    pub links: Vec<Link>,
    /// The body without its markup.
    pub prose: String,
}

#[derive(Debug)]
pub struct Heading {
    pub text: String,
    level: HeadingLevel,
    pub has_content: bool,
    /// The list items right below it.
    pub items: Vec<String>,
}

#[derive(Debug)]
pub struct Link {
    pub target: Box<str>,
    pub is_wiki: bool,
    /// The part of the file that spells out the target.
    pub span: Range<usize>,
}

/// YAML 1.2, in which `no` is a word.
pub fn parse_yaml(yaml: &str) -> Result<Value> {
    let budget = serde_saphyr::budget! { max_events: YAML_EVENT_LIMIT };
    let options =
        serde_saphyr::options! { budget: budget, strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(&source::as_yaml(yaml), options)
        .map_err(|error| anyhow!("{error}"))
}

pub fn parse_fields(yaml: &str) -> Result<Fields> {
    // The opening fence's line is counted, so that an error has the file's line number.
    match parse_yaml(&format!("\n{yaml}")).context("the front matter is not valid YAML")? {
        Value::Object(fields) => Ok(fields),
        Value::Null => Ok(Fields::new()),
        _ => bail!("the front matter is not a list of `key: value` lines"),
    }
}

/// Nobody can see the difference, so a no-break space in a value reads as a plain one.
pub fn plain_spaces(value: &mut Value) {
    json::edit_strings(value, &mut |text| {
        if text.contains(NO_BREAK_SPACE) {
            *text = text.replace(NO_BREAK_SPACE, " ");
        }
    });
}

/// A field's value, or each item of its list, as text.
pub fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Number(_) | Value::Bool(_) => vec![value.to_string()],
        Value::Null | Value::Object(_) => Vec::new(),
    }
}

impl Note {
    /// An unreadable file is a note that says so.
    pub fn read(book: &Notebook, name: &str) -> Self {
        match files::read_page(&book.path(name), SIZE_LIMIT) {
            Ok(Some(page)) if book.is_page(name) => {
                Self::parse(name, &crate::index::own_text(&page))
            }
            Ok(source) => Self::parse(name, &source.unwrap_or_default()),
            Err(error) => Self {
                unreadable: Some(format!("cannot be read: {}", error.root_cause())),
                ..Self::parse(name, "")
            },
        }
    }

    pub fn parse(name: &str, source: &str) -> Self {
        let mut note = Self::default();
        let mut body = 0;
        let fields = source::layout(source).and_then(|(front, start)| {
            body = start;
            front.map(|front| parse_fields(&source[front])).transpose()
        });
        match fields {
            Ok(fields) => note.fields = fields,
            Err(error) => note.unreadable = Some(text::one_line(&format!("{error:#}"))),
        }
        for value in note.fields.iter_mut().flat_map(Fields::values_mut) {
            plain_spaces(value);
        }
        note.read_body(source, body);
        let heading = note.headings.iter().find(|heading| heading.level == HeadingLevel::H1);
        let titles =
            note.field("title").into_iter().chain(heading.map(|heading| heading.text.clone()));
        let title = titles.map(|title| text::one_line(&title)).find(|title| !title.is_empty());
        let title = title.unwrap_or_else(|| text::one_line(notebook::stem(name)));
        note.title = hookwright_secrets::excerpt(&title, TITLE_LIMIT);
        note
    }

    /// The key may be in any letter case.
    pub fn field(&self, key: &str) -> Vec<String> {
        let fields = self.fields.iter().flatten();
        fields
            .filter(|(name, _)| name.eq_ignore_ascii_case(key))
            .flat_map(|(_, value)| texts(value))
            .collect()
    }

    /// Its links, with each target once.
    pub fn distinct_links(&self) -> Vec<&Link> {
        let mut links: Vec<&Link> = self.links.iter().collect();
        links.sort_by_key(|link| (&link.target, link.is_wiki));
        links.dedup_by_key(|link| (&link.target, link.is_wiki));
        links
    }

    pub fn heading(&self, wanted: &str) -> Option<&Heading> {
        self.headings.iter().find(|heading| text::words(&heading.text).eq(text::words(wanted)))
    }

    fn read_body(&mut self, source: &str, start: usize) {
        let body = source::as_markdown(&source[start..]);
        let pieces = pieces::of(&body);
        let definitions = pieces::definitions(&body, &pieces);
        for piece in pieces {
            self.read_piece(&body[piece.clone()], piece.start, &definitions);
        }
        for link in &mut self.links {
            link.span = start + link.span.start..start + link.span.end;
        }
    }

    /// `start` is the piece's place in the body.
    fn read_piece(&mut self, piece: &str, start: usize, definitions: &HashMap<String, Definition>) {
        let options = Options::ENABLE_WIKILINKS
            | Options::ENABLE_TABLES
            | Options::ENABLE_FOOTNOTES
            | Options::ENABLE_TASKLISTS;
        let defined_elsewhere = |link: BrokenLink| {
            let definition = definitions.get(&link.reference.to_lowercase())?;
            Some((definition.target.clone().into(), "".into()))
        };
        let parser = Parser::new_with_broken_link_callback(piece, options, Some(defined_elsewhere));
        // Where in the prose the open heading and list items began.
        let mut opened = Vec::new();
        let mut in_heading = false;
        for (event, span) in parser.into_offset_iter() {
            let span = start + span.start..start + span.end;
            match event {
                Event::Text(words) | Event::Code(words) => {
                    self.prose.push_str(&words);
                    if !in_heading {
                        self.mark_content();
                    }
                }
                Event::Start(
                    Tag::Link { link_type, dest_url, id, .. }
                    | Tag::Image { link_type, dest_url, id, .. },
                ) if link_type != LinkType::Email => {
                    let definition = definitions.get(&id.to_lowercase());
                    self.links.push(Link {
                        target: (*dest_url).into(),
                        is_wiki: matches!(link_type, LinkType::WikiLink { .. }),
                        span: definition.map_or(span, |definition| definition.span.clone()),
                    });
                }
                Event::Html(tags) | Event::InlineHtml(tags) if !tags.starts_with("<!--") => {
                    for rest in tags.split(" href=\"").skip(1) {
                        let target = rest.split('"').next().unwrap_or_default().into();
                        self.links.push(Link { target, is_wiki: false, span: span.clone() });
                    }
                }
                Event::Start(tag @ (Tag::Heading { .. } | Tag::Item)) => {
                    in_heading = tag != Tag::Item;
                    self.prose.push('\n');
                    opened.push(self.prose.len());
                }
                Event::End(tag @ (TagEnd::Heading(_) | TagEnd::Item)) => {
                    in_heading = false;
                    self.close(tag, opened.pop().unwrap_or_default(), opened.is_empty());
                }
                Event::SoftBreak
                | Event::HardBreak
                | Event::End(TagEnd::Paragraph | TagEnd::TableCell) => self.prose.push('\n'),
                _ => {}
            }
        }
    }

    fn close(&mut self, tag: TagEnd, from: usize, is_outermost: bool) {
        let words = || text::one_line(&self.prose[from..]);
        match (tag, self.headings.last_mut()) {
            (TagEnd::Heading(level), _) => {
                self.headings.push(Heading {
                    text: words(),
                    level,
                    has_content: false,
                    items: Vec::new(),
                });
            }
            (_, Some(heading)) if is_outermost => heading.items.push(words()),
            _ => {}
        }
        self.prose.push('\n');
    }

    /// Text counts for its heading and for each one above that.
    fn mark_content(&mut self) {
        let mut below = None;
        for heading in self.headings.iter_mut().rev() {
            if below.is_none_or(|below| heading.level < below) {
                if std::mem::replace(&mut heading.has_content, true) {
                    return;
                }
                below = Some(heading.level);
            }
        }
    }
}
