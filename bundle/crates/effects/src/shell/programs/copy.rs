//! Programs that copy, move and link files.

use std::path::Path;

use anyhow::Result;

use super::Call;
use crate::shell::args::Args;
use crate::shell::disk::Entry;
use crate::shell::{Shell, UNSEEN, among, is_known, published};
use crate::{Filter, Harm, Hazard, Selection, UNKNOWN, WriteMode, names};

const COPY_VALUED: &str = "t S m o g target-directory suffix mode owner group";
const RSYNC_VALUED: &str =
    "e f rsh exclude include filter exclude-from files-from chmod chown port backup-dir";
const RSYNC_DELETES: &str =
    "del delete delete-before delete-during delete-delay delete-after delete-excluded";

impl Shell<'_> {
    pub(super) fn transfer(&mut self, call: Call) -> Result<()> {
        let args = Args::parse(call.args, COPY_VALUED);
        let (destination, sources) =
            match (args.value("t target-directory"), args.operands.split_last()) {
                _ if call.name == "install" && args.has("d directory") => {
                    self.make_folders(&args.operands);
                    return Ok(());
                }
                (Some(folder), _) => (folder, &args.operands[..]),
                (None, Some((last, sources))) => (*last, sources),
                (None, None) => return Ok(()),
            };
        let destination = &*published_if_unseen(destination);
        let is_folder = destination.ends_with('/')
            || sources.len() > 1
            || (is_known(destination) && self.entry(&self.path(destination)) == Entry::Folder);
        let keeps_old =
            args.has("n b no-clobber backup") || (call.name == "ln" && !args.has("f force"));
        for source in sources {
            self.ensure_few_writes()?;
            let name =
                published(source.trim_end_matches('/').rsplit('/').next().unwrap_or_default());
            let into = is_folder && !args.has("T no-target-directory");
            let target =
                if into { format!("{destination}/{name}") } else { destination.to_owned() };
            match call.name {
                _ if keeps_old && self.entry(&self.path(&target)) != Entry::Missing => {
                    self.write(&target, WriteMode::Edit, None);
                }
                "mv" | "gmv" if destination == "/dev/null" => self.remove(source, true)?,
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
                    if args.has("s symbolic") {
                        self.link(source, &target);
                    }
                }
                _ => {
                    self.note_backup(source);
                    self.copy(source, &target);
                }
            }
        }
        Ok(())
    }

    fn copy(&mut self, source: &str, target: &str) {
        self.read(source);
        self.note_revert(source, target);
        if !is_known(source) || self.entry(&self.path(source)) != Entry::Folder {
            self.note_rework(source, target);
            let content = self.written(source);
            return self.write(target, WriteMode::Overwrite, content.as_deref());
        }
        let replaced =
            Selection::of(self.path(target)).filtered(Filter::PresentIn(self.path(source)));
        self.destroy(replaced.shallow(), Harm::Overwrite);
        self.make_folders(&[target]);
    }

    pub(super) fn rsync(&mut self, call: Call) -> Result<()> {
        let args =
            Args::parse(call.args, if call.name == "scp" { "P i o F J l c" } else { RSYNC_VALUED });
        let Some((destination, sources)) =
            args.operands.split_last().filter(|_| !args.has("n dry-run list-only"))
        else {
            return Ok(());
        };
        let destination = &published_if_unseen(destination);
        let deletes = args.has(RSYNC_DELETES) && !args.has("b backup");
        for source in sources {
            let whole = source.ends_with('/') || among(source, ". ..") || source.ends_with("/.");
            let name =
                if whole { "" } else { source.rsplit(['/', ':']).next().unwrap_or_default() };
            let is_file = !whole && self.entry(&self.path(source)) == Entry::File;
            let renames = is_file
                && !destination.ends_with('/')
                && self.entry(&self.path(destination)) != Entry::Folder;
            let target =
                if renames { destination.clone() } else { format!("{destination}/{name}") };
            match remote_path(&target) {
                Some(path) => {
                    self.send(&[source]);
                    if deletes && !is_file && !names::is_expendable_unseen(Path::new(path), true) {
                        self.hazard(Hazard::Remote(format!(
                            "delete what else is in {}",
                            published(destination)
                        )));
                    }
                }
                None if deletes && !is_file => self.mirror(source, &target, &args)?,
                None if args.has("u b update backup ignore-existing") => {
                    self.write(&target, WriteMode::Edit, None);
                }
                None => self.copy(source, &target),
            }
        }
        Ok(())
    }

    /// Whatever is in the target is replaced or deleted, unless it is excluded.
    fn mirror(&mut self, source: &str, target: &str, args: &Args) -> Result<()> {
        let kept = args.values("exclude").filter(|_| !args.has("delete-excluded"));
        let kept: Vec<String> = kept.map(|pattern| pattern.trim_matches('/').to_owned()).collect();
        for selection in self.select(target, false)? {
            self.destroy(selection.filtered(Filter::Except(kept.clone())), Harm::Delete);
        }
        self.read(source);
        self.make_folders(&[target]);
        Ok(())
    }
}

/// An empty destination makes the program fail. It does not stand for the root folder.
fn published_if_unseen(destination: &str) -> String {
    if destination.chars().all(|character| character == UNSEEN) {
        UNKNOWN.into()
    } else {
        destination.into()
    }
}

/// The path in `host:path`.
fn remote_path(operand: &str) -> Option<&str> {
    operand.split_once(':').filter(|(host, _)| !host.contains('/')).map(|(_, path)| path)
}
