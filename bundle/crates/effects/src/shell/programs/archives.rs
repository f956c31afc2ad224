//! `tar`, `zip` and `unzip`.

use anyhow::Result;
use hookwright_base::git::{self, States};

use super::Call;
use crate::shell::Shell;
use crate::shell::args::Args;
use crate::shell::record::Reach;
use crate::shell::text::Text;
use crate::{Archive, Filter, Harm, Selection, WriteMode, names};

const TAR_VALUED: &[&str] =
    &["C", "f", "T", "X", "directory", "file", "files-from", "exclude", "strip-components"];
const TAR_KEEPS_FILES: &[&str] =
    &["k", "O", "keep-old-files", "skip-old-files", "keep-newer-files", "to-stdout", "backup"];
const ARCHIVE_ENDINGS: &[&str] = &["tar", "tgz", "tbz", "tbz2", "txz", "gz", "bz2", "xz", "zst"];

impl Shell<'_> {
    pub(super) fn tar(&mut self, call: Call) -> Result<()> {
        let mut words = call.args.to_vec();
        // The first word of `tar xfz in.tgz` needs no dash, and its `f` need not come last.
        if let Some(first) = words.first_mut().filter(|first| !first.starts_with('-')) {
            let file_option = if first.contains('f') { "f" } else { "" };
            *first = format!("-{}{file_option}", first.replace('f', "")).into();
        }
        let args = Args::parse(&words, TAR_VALUED);
        let file = args.value(&["f", "file"]).filter(|file| *file != "-");
        match file {
            _ if args.has(&["x", "extract"]) => self.untar(&args, file, call),
            Some(file) if args.has(&["remove-files"]) && names::is_stream(&self.path(file)) => {
                self.remove_all(&args.operands, Reach::Tree)?;
            }
            Some(file) if args.has(&["remove-files"]) => self.move_into(file, &args.operands),
            // An archive is made to be replaced. Any other name is an operand in the wrong place.
            Some(file) if args.has(&["c", "create"]) && !is_archive(file) => {
                self.write(file, WriteMode::Overwrite, None);
            }
            _ => {}
        }
        self.print_unknown();
        Ok(())
    }

    fn untar(&mut self, args: &Args, file: Option<&Text>, call: Call) {
        let folder = args.value(&["C", "directory"]);
        self.make_folders(folder.as_slice());
        if args.has(TAR_KEEPS_FILES) {
            return;
        }
        let stripped =
            args.value(&["strip-components"]).and_then(|count| count.parse().ok()).unwrap_or(0);
        let written = file.map_or(call.input.cloned(), |file| self.written(file));
        // `git archive` prints the list of what it packs.
        if let Some(packed) =
            written.and_then(|text| Some(self.listed(&text.part(text.trim_end()))?.to_vec()))
        {
            let folder = self.path(folder.unwrap_or(&".".into()));
            for files in packed {
                if files.root.starts_with(&folder) && git::top(&folder).is_some() && stripped == 0 {
                    self.destroy(files, Harm::Overwrite);
                }
            }
        } else if let Some(file) = file {
            self.unpack(
                &Archive { path: self.path(file), stripped, ..Archive::default() },
                folder,
                &args.words(),
            );
        }
    }

    pub(super) fn zip(&mut self, args: &Args) {
        if let [archive, files @ ..] = &args.operands[..]
            && args.has(&["m", "move"])
        {
            self.move_into(archive, files);
        }
        self.print_unknown();
    }

    /// The archive then stands for a folder, so that deleting it loses the files.
    fn move_into(&mut self, archive: &Text, files: &[&Text]) {
        for file in files {
            self.rename(file, &(archive.clone() + "/" + &file.file_name()));
        }
    }

    /// Without `-o`, it asks before it replaces a file.
    pub(super) fn unzip(&mut self, args: &Args) {
        self.make_folders(args.value(&["d"]).as_slice());
        if let Some(file) = args.operands.first()
            && args.has(&["o"])
            && !args.has(&["c", "j", "l", "p", "t", "x"])
        {
            let archive = Archive { path: self.path(file), is_zip: true, ..Archive::default() };
            self.unpack(&archive, args.value(&["d"]), &args.words()[1..]);
        }
        self.print_unknown();
    }

    /// In a checkout only changes to tracked files count, since an untracked file may be from the last unpacking.
    fn unpack(&mut self, archive: &Archive, folder: Option<&Text>, members: &[&str]) {
        if !self.is_local() || self.in_project_script() || !archive.path.is_file() {
            return;
        }
        for member in if members.is_empty() { &["*"][..] } else { members } {
            let all = Selection {
                states: States::UNSTAGED,
                ..Selection::of(self.path(folder.unwrap_or(&".".into())))
            };
            let named = all.filtered(Filter::Pathspec(member.trim_end_matches('/').into()));
            let replaced = named.filtered(Filter::Unpacked(archive.clone()));
            let unversioned = Selection { states: States::OUTSIDE_GIT, ..replaced.clone() };
            self.destroy_outside_project(unversioned, Harm::Overwrite);
            self.destroy(replaced, Harm::Overwrite);
        }
    }
}

fn is_archive(name: &Text) -> bool {
    !name.is_known() || name.split('.').skip(1).any(|ending| ARCHIVE_ENDINGS.contains(&ending))
}
