//! Folders of Markdown notes: reading a note, checking it against rules, generating index pages,
//! filing drafts, and following the links between notes. A [`Library`] holds a project's settings
//! and finds its [`Notebook`]s, one for each notes folder. Nothing here knows of hooks or the inbox.

pub mod catalog;
pub mod drafts;
mod flatten;
mod index;
mod library;
pub mod links;
pub mod markdown;
pub mod note;
pub mod notebook;
mod pieces;
pub mod progress;
pub mod rewrite;
pub mod rules;
mod settings;
mod source;
pub mod sweep;

pub use library::{Library, Seals};
pub use note::Note;
pub use notebook::Notebook;
pub use settings::{Inside, Settings};
