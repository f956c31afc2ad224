//! Programs that copy, move and link files.

use std::path::Path;

use anyhow::Result;

use super::Call;
use crate::shell::Shell;
use crate::shell::args::Args;
use crate::shell::disk::Entry;
use crate::shell::record::Reach;
use crate::shell::text::Text;
use crate::{Filter, Harm, Hazard, Selection, WriteMode, names};

const COPY_VALUED: &[&str] =
    &["t", "S", "m", "o", "g", "target-directory", "suffix", "mode", "owner", "group"];
#[rustfmt::skip]
const RSYNC_VALUED: &[&str] = &[
    "e", "f", "rsh", "exclude", "include", "filter", "exclude-from", "files-from", "chmod", "chown",
    "port", "backup-dir",
];
#[rustfmt::skip]
const RSYNC_DELETES: &[&str] = &[
    "del", "delete", "delete-before", "delete-during", "delete-delay", "delete-after",
    "delete-excluded",
];

/// Where in a project a database file is usually kept.
const DATABASE_PLACES: &[&str] = &["", "data", "db", "database", "instance", "prisma", "storage"];

impl Shell<'_> {
    pub(in crate::shell) fn transfer(&mut self, call: Call) -> Result<()> {
        let args = Args::parse(call.args, COPY_VALUED);
        let (destination, sources) =
            match (args.value(&["t", "target-directory"]), args.operands.split_last()) {
                _ if call.name == "install" && args.has(&["d", "directory"]) => {
                    self.make_folders(&args.operands);
                    return Ok(());
                }
                (Some(folder), _) => (folder, &args.operands[..]),
                (None, Some((last, sources))) => (*last, sources),
                (None, None) => return Ok(()),
            };
        let (destination, first_read) = (never_empty(destination), self.effects.reads.len());
        let is_folder = destination.ends_with('/')
            || sources.len() > 1
            || (destination.is_known() && self.entry_at(&destination) == Entry::Folder);
        let into = is_folder && !args.has(&["T", "no-target-directory"]);
        let keeps_old = args.has(&["n", "b", "no-clobber", "backup"])
            || (call.name == "ln" && !args.has(&["f", "force"]));
        for source in sources {
            self.ensure_few_writes()?;
            let name = source.file_name().filled(|_| Text::unknown());
            let target = if into { destination.clone() + "/" + &name } else { destination.clone() };
            match call.name {
                _ if keeps_old && self.entry_at(&target) != Entry::Missing => {
                    self.write(&target, WriteMode::Edit, None);
                }
                "mv" | "gmv" if destination == *"/dev/null" => self.remove(source, Reach::Tree)?,
                "mv" | "gmv" => {
                    self.note_rework(source, &target);
                    self.rename(source, &target);
                }
                "ln" => {
                    let replaces_link = self.path(&target).is_symlink();
                    self.write(
                        &target,
                        if replaces_link { WriteMode::Create } else { WriteMode::Overwrite },
                        None,
                    );
                    if args.has(&["s", "symbolic"]) {
                        self.link_to(source, &target);
                    }
                }
                _ => {
                    self.note_backup(source);
                    self.copy(source, &target);
                }
            }
        }
        self.mark_copied(first_read);
        Ok(())
    }

    /// It puts a folder's content into the destination, where `cp` would put the folder.
    pub(super) fn ditto(&mut self, args: &Args) {
        let Some((destination, sources)) = args.operands.split_last() else { return };
        if args.has(&["c", "x"]) {
            return;
        }
        for source in sources {
            let into =
                self.entry_at(source) == Entry::File && self.entry_at(destination) == Entry::Folder;
            self.copy(
                source,
                &if into {
                    Text::clone(destination) + "/" + &source.file_name()
                } else {
                    never_empty(destination)
                },
            );
        }
    }

    fn copy(&mut self, source: &Text, target: &Text) {
        self.read(source);
        self.note_revert(source, target);
        if !source.is_known() || self.entry_at(source) != Entry::Folder {
            self.note_rework(source, target);
            let content = self.written(source);
            return self.write(target, WriteMode::Overwrite, content.as_ref());
        }
        if self.is_local() && !self.in_project_script() {
            let replaced =
                Selection::of(self.path(target)).filtered(Filter::PresentIn(self.path(source)));
            self.destroy(replaced.shallow(), Harm::Overwrite);
        }
        self.make_folders(&[target]);
    }

    pub(super) fn rsync(&mut self, call: Call) -> Result<()> {
        let args = Args::parse(
            call.args,
            if call.name == "scp" { &["P", "i", "o", "F", "J", "l", "c"] } else { RSYNC_VALUED },
        );
        let Some((destination, sources)) = args.operands.split_last() else { return Ok(()) };
        if args.has(&["n", "dry-run", "list-only"]) {
            return Ok(());
        }
        let destination = never_empty(destination);
        let deletes = args.has(RSYNC_DELETES) && !args.has(&["b", "backup"]);
        let keeps_old = args.has(&["u", "b", "update", "backup", "ignore-existing"]);
        for source in sources {
            let is_content =
                source.ends_with('/') || source.is_in(&[".", ".."]) || source.ends_with("/.");
            let name = source.part(if is_content {
                ""
            } else {
                source.rsplit(['/', ':']).next().unwrap_or_default()
            });
            let is_file = !is_content && self.entry_at(source) == Entry::File;
            let renames = is_file
                && !destination.ends_with(['/', ':'])
                && self.entry_at(&destination) != Entry::Folder;
            let target =
                if renames { destination.clone() } else { destination.clone() + "/" + &name };
            match remote_path(&target) {
                Some(path) => {
                    self.send(&[source]);
                    if deletes && !is_file && !names::is_expendable_unseen(Path::new(path), true) {
                        self.hazard(Hazard::Remote(format!(
                            "delete what else is in {destination}"
                        )));
                    } else if !keeps_old && self.entry_at(source) == Entry::Folder {
                        self.upload_folder(source, &target, &args);
                    } else if !keeps_old {
                        self.upload(source, &destination);
                    }
                }
                None if deletes && !is_file => self.mirror(source, &target, &args)?,
                None if keeps_old => self.write(&target, WriteMode::Edit, None),
                None => self.copy(source, &target),
            }
        }
        Ok(())
    }

    /// A database that is copied to another machine replaces the one that is in use there.
    pub(super) fn upload(&mut self, source: &Text, destination: &Text) {
        let Some(path) = remote_path(destination).map(Path::new) else { return };
        let is_named = path.extension().is_some() || path.ends_with(".env");
        let file = if is_named { path.to_owned() } else { path.join(source.file_name().as_str()) };
        if names::is_live_state(&file) {
            self.hazard(Hazard::Remote(format!("replace {}", file.display())));
        }
    }

    /// A project that is copied whole takes its development database along.
    fn upload_folder(&mut self, source: &Text, target: &Text, args: &Args) {
        if !self.is_local() || args.has(&["f", "F", "filter", "exclude-from", "files-from"]) {
            return;
        }
        let excluded = args.values(&["exclude"]).into_iter();
        let excluded = excluded.map(|pattern| pattern.trim_matches('/').to_owned()).collect();
        let root = self.path(source);
        let sent = Selection::of(root.clone()).filtered(Filter::Except(excluded));
        for folder in DATABASE_PLACES {
            for entry in root.join(folder).read_dir().into_iter().flatten().flatten() {
                let name = Text::from(Path::new(folder).join(entry.file_name()).as_path());
                if entry.file_name() != ".env"
                    && entry.path().is_file()
                    && sent.holds(&entry.path())
                {
                    self.upload(&name, &(target.clone() + "/" + &name));
                }
            }
        }
    }

    /// Whatever is in the target is replaced or deleted, unless it is excluded.
    pub(super) fn mirror(&mut self, source: &Text, target: &Text, args: &Args) -> Result<()> {
        let kept =
            if args.has(&["delete-excluded"]) { Vec::new() } else { args.values(&["exclude"]) };
        let kept: Vec<String> =
            kept.iter().map(|pattern| pattern.trim_matches('/').to_owned()).collect();
        for selection in self.select(target, Reach::File)? {
            self.destroy(selection.filtered(Filter::Except(kept.clone())), Harm::Delete);
        }
        self.read(source);
        self.make_folders(&[target]);
        Ok(())
    }
}

/// An empty destination makes the program fail. It does not stand for the root folder.
fn never_empty(destination: &Text) -> Text {
    if destination.may_be_empty() { Text::unknown() } else { destination.clone() }
}

/// The path in `host:path`.
fn remote_path(operand: &str) -> Option<&str> {
    operand.split_once(':').filter(|(host, _)| !host.contains('/')).map(|(_, path)| path)
}
