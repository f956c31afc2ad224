//! Finds a project's notes folders.

use std::fmt::Debug;
use std::path::Path;

use hookwright_base::globs::{self, Anchored};
use hookwright_base::project::Project;
use hookwright_base::values::Glob;
use hookwright_base::{files, places};

use crate::{Notebook, Settings, links};

/// Knows the folders in which nothing may be written.
pub trait Seals {
    fn is_sealed(&self, path: &Path, project: &Project) -> bool;
}

/// A project and its settings for notes.
#[derive(Clone, Copy)]
pub struct Library<'a> {
    pub project: &'a Project,
    pub notes: &'a Settings<dyn Debug>,
    pub links: &'a links::Settings,
    pub seals: &'a dyn Seals,
}

impl<'a> Library<'a> {
    /// The folders that exist.
    pub fn notebooks(self, folders: &[Glob]) -> Vec<Notebook<'a>> {
        let mut roots = globs::expand(folders, &self.project.root);
        roots.retain(|root| root.is_dir());
        roots.sort();
        roots.dedup();
        roots.into_iter().map(|root| Notebook { root, library: self }).collect()
    }

    /// The first folder that is named outright, even if it does not exist yet.
    pub fn main_notebook(self) -> Option<Notebook<'a>> {
        let folder = self.notes.folders.iter().find(|glob| !glob.has_wildcard())?;
        let root = files::resolve(&places::expand(folder.as_str(), &self.project.root));
        Some(Notebook { root, library: self })
    }

    /// The folder that holds a file, and the file's name there. No folder is listed to find it.
    pub fn holding(self, path: &Path, folders: &[Glob]) -> Option<(Notebook<'a>, String)> {
        let path = files::resolve(path);
        let globs: Vec<_> =
            folders.iter().map(|glob| Anchored::new(glob, &self.project.root)).collect();
        let root = path.ancestors().skip(1).find(|up| globs.iter().any(|glob| glob.matches(up)))?;
        let name = path.strip_prefix(root).ok()?.to_str()?.to_owned();
        let book = Notebook { root: root.to_owned(), library: self };
        book.includes(&name).then_some((book, name))
    }

    /// The folders that have a graph: those of the notes, and those named for their links alone.
    pub fn linked_folders(self) -> Vec<Glob> {
        let mut folders = if self.notes.enabled { self.notes.folders.to_vec() } else { Vec::new() };
        folders.extend_from_slice(&self.links.folders);
        folders
    }
}
