//! `tar` and `unzip`.

use std::path::Path;

use anyhow::Result;
use hookwright_base::git::{self, States};

use super::Call;
use crate::shell::args::Args;
use crate::shell::{Shell, among, is_known};
use crate::{Archive, Filter, Harm, Selection, UNKNOWN, WriteMode, names};

const TAR_VALUED: &str = "C f T X directory file files-from exclude strip-components";
const TAR_KEEPS_FILES: &str = "k O keep-old-files skip-old-files keep-newer-files to-stdout backup";

impl Shell<'_> {
    pub(super) fn tar(&mut self, call: Call) -> Result<()> {
        let mut words = call.args.to_vec();
        // The first word of `tar xfz in.tgz` needs no dash, and its `f` need not come last.
        if let Some(first) = words.first_mut().filter(|it| !it.starts_with('-')) {
            let file_option = if first.contains('f') { "f" } else { "" };
            *first = format!("-{}{file_option}", first.replace('f', ""));
        }
        let args = Args::parse(&words, TAR_VALUED);
        let file = args.value("f file").filter(|file| *file != "-");
        match file {
            _ if args.has("x extract") => self.untar(&args, file, call),
            Some(file) if args.has("remove-files") && names::is_stream(Path::new(file)) => {
                self.remove_all(&args.operands, true)?;
            }
            // An archive is made to be replaced. Any other name is an operand in the wrong place.
            Some(file) if args.has("c create") && !is_archive(file) => {
                self.write(file, WriteMode::Overwrite, None);
            }
            _ => {}
        }
        self.print_line(UNKNOWN);
        Ok(())
    }

    fn untar(&mut self, args: &Args, file: Option<&str>, call: Call) {
        self.make_folders(args.value("C directory").as_slice());
        if args.has(TAR_KEEPS_FILES) {
            return;
        }
        let folder = args.value("C directory").unwrap_or(".");
        let stripped = args.value("strip-components").and_then(|it| it.parse().ok()).unwrap_or(0);
        let written = file.map_or(call.input.map(str::to_owned), |file| self.written(file));
        // `git archive` prints the list of what it packs.
        if let Some(packed) = written.as_ref().and_then(|it| self.listed(it.trim_end())) {
            let folder = self.path(folder);
            let lands_on_itself = |it: &&Selection| {
                it.root.starts_with(&folder) && git::top(&folder).is_some() && stripped == 0
            };
            let replaced: Vec<Selection> = packed.iter().filter(lands_on_itself).cloned().collect();
            for it in replaced {
                self.destroy(it, Harm::Overwrite);
            }
        } else if let Some(file) = file {
            let archive = Archive { path: self.path(file), stripped, ..Archive::default() };
            self.unpack(archive, folder, &args.operands);
        }
    }

    /// Without `-o`, it asks before it replaces a file.
    pub(super) fn unzip(&mut self, args: &Args) {
        self.make_folders(args.value("d").as_slice());
        if let [file, members @ ..] = &args.operands[..]
            && args.has("o")
            && !args.has("c j l p t x")
        {
            let archive = Archive { path: self.path(file), is_zip: true, ..Archive::default() };
            self.unpack(archive, args.value("d").unwrap_or("."), members);
        }
        self.print_line(UNKNOWN);
    }

    /// Only changes to tracked files count: an untracked file may be from the last unpacking.
    fn unpack(&mut self, archive: Archive, folder: &str, members: &[&str]) {
        if !self.is_local() || !archive.path.is_file() {
            return;
        }
        for member in if members.is_empty() { &["*"][..] } else { members } {
            let all = Selection { states: States::UNSTAGED, ..Selection::of(self.path(folder)) };
            let named = all.filtered(Filter::Pathspec(member.trim_end_matches('/').into()));
            self.destroy(named.filtered(Filter::Unpacked(archive.clone())), Harm::Overwrite);
        }
    }
}

fn is_archive(name: &str) -> bool {
    !is_known(name)
        || name.split('.').skip(1).any(|it| among(it, "tar tgz tbz tbz2 txz gz bz2 xz zst"))
}
