//! Programs that delete, move, copy and overwrite files.

use std::path::Path;

use anyhow::Result;

use super::Call;
use crate::effects::{Filter, Harm, Hazard, Selection, UNKNOWN, WriteMode, names};
use crate::shell::args::Args;
use crate::shell::disk::Entry;
use crate::shell::{Shell, UNSEEN, among, glob, is_known, published};

const COPY_VALUED: &str = "t S m o g target-directory suffix mode owner group";
const RSYNC_VALUED: &str =
    "e f rsh exclude include filter exclude-from files-from chmod chown port backup-dir";
const RSYNC_DELETES: &str =
    "del delete delete-before delete-during delete-delay delete-after delete-excluded";

impl Shell<'_> {
    pub(super) fn file_tool(&mut self, call: Call) -> Result<bool> {
        if call.args.iter().take_while(|arg| *arg != "--").any(|arg| among(arg, "--help --version"))
        {
            return Ok(false);
        }
        let plain = || Args::parse(call.args, "");
        match call.name {
            "rm" | "grm" | "unlink" | "srm" => {
                self.remove_all(&plain().operands, plain().has("r R recursive"))?
            }
            "shred" => self.shred(&Args::parse(call.args, "n s iterations size"))?,
            "rimraf" | "del" | "del-cli" | "premove" => self.rimraf(&plain())?,
            "Remove-Item" | "remove-item" if !call.mentions("-WhatIf") => {
                self.remove_all(&plain().operands, true)?
            }
            "rmdir" | "trash" | "trash-put" => {
                let removed = plain().operands.into_iter().filter(|_| self.is_local());
                let removed: Vec<_> = removed.map(|it| self.path(&published(it))).collect();
                self.effects.deletes.extend(removed);
            }
            "mv" | "cp" | "install" | "ln" | "gmv" | "gcp" => {
                self.copying(|shell| shell.transfer(call))?
            }
            "rsync" | "scp" => self.rsync(call)?,
            "mkdir" => self.make_folders(&Args::parse(call.args, "m mode").operands),
            "touch" => self.write_all(
                &Args::parse(call.args, "d r t date reference").operands,
                WriteMode::Create,
            ),
            "chmod" | "chown" | "chgrp" => {
                let files = call
                    .args
                    .iter()
                    .filter(|arg| !arg.starts_with("--") && !among(arg, "-R -v -f -h -c"));
                self.write_all(
                    &files.skip(1).map(String::as_str).collect::<Vec<_>>(),
                    WriteMode::Edit,
                );
            }
            "truncate" => {
                let args = Args::parse(call.args, "s r size reference");
                let grows = args.value("s size").is_some_and(|size| size.starts_with(['+', '>']));
                self.write_all(
                    &args.operands,
                    if grows { WriteMode::Append } else { WriteMode::Overwrite },
                );
            }
            "dd" => self.dd(call),
            "mktemp" => self.mktemp(&Args::parse(call.args, "p suffix")),
            "tar" | "unzip" => self.archive(call),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn write_all(&mut self, files: &[&str], mode: WriteMode) {
        files.iter().for_each(|file| self.write(file, mode, None));
    }

    pub(in crate::shell) fn make_folders(&mut self, folders: &[&str]) {
        for folder in folders {
            self.assume_folder(folder);
            self.write(folder, WriteMode::Create, None);
        }
    }

    fn shred(&mut self, args: &Args) -> Result<()> {
        let (disks, files): (Vec<&str>, _) =
            args.operands.iter().partition(|it| names::is_disk(Path::new(it)));
        self.write_all(&disks, WriteMode::Overwrite);
        self.remove_all(&files, false)
    }

    /// These expand patterns themselves.
    fn rimraf(&mut self, args: &Args) -> Result<()> {
        for operand in args.operands.iter().filter(|_| !args.has("dry-run d h")) {
            let word = self.pattern_word(operand)?;
            self.remove(&word, true)?;
        }
        Ok(())
    }

    /// A word for the files that a library's pattern matches, in which `**` crosses folders.
    pub(in crate::shell) fn pattern_word(&mut self, pattern: &str) -> Result<String> {
        let Some(wildcard) = pattern.find(['*', '?', '{']).filter(|_| self.is_local()) else {
            return Ok(pattern.to_owned());
        };
        let (folder, rest) =
            pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
        let mut selections = self.select(if folder.is_empty() { "." } else { folder }, true)?;
        selections.iter_mut().for_each(|it| it.filters.push(Filter::Glob(rest.to_owned())));
        Ok(self.listing(selections).into())
    }

    fn transfer(&mut self, call: Call) -> Result<()> {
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
                _ => self.copy(source, &target),
            }
        }
        Ok(())
    }

    pub(in crate::shell) fn copy(&mut self, source: &str, target: &str) {
        self.read(source);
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

    fn rsync(&mut self, call: Call) -> Result<()> {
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
                if renames { destination.to_string() } else { format!("{destination}/{name}") };
            match remote_path(&target) {
                Some(path) => {
                    self.send(call, &[source]);
                    if deletes && !is_file && !names::is_expendable_unseen(Path::new(path), true) {
                        self.hazard(Hazard::Remote(format!(
                            "delete what else is in {}",
                            published(destination)
                        )));
                    }
                }
                None if deletes && !is_file => self.mirror(source, &target, &args)?,
                None if args.has("u b update backup ignore-existing") => {
                    self.write(&target, WriteMode::Edit, None)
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

    fn dd(&mut self, call: Call) {
        let operand = |key| call.args.iter().find_map(|arg| arg.strip_prefix(key));
        operand("if=").into_iter().for_each(|file| self.read(file));
        let keeps_rest = operand("conv=").is_some_and(|flags| flags.contains("notrunc"));
        match operand("of=") {
            // A rule about `dd` speaks for disks.
            Some(file) if names::is_disk(Path::new(file)) => {}
            Some(file) => self.write(
                file,
                if keeps_rest { WriteMode::Edit } else { WriteMode::Overwrite },
                None,
            ),
            None => self.print_line(UNKNOWN),
        }
    }

    fn mktemp(&mut self, args: &Args) {
        let template = args.operands.first().filter(|_| !args.has("t tmpdir"));
        let folder =
            args.value("p tmpdir").unwrap_or(if template.is_some() { "." } else { "/tmp" });
        let stem = self.path(folder).join(template.unwrap_or(&"tmp.XXXXXXXXXX"));
        let name = format!("{}{}", stem.display(), self.effects.invocations.len());
        if args.has("d directory") {
            self.assume_folder(&name);
        }
        self.print_line(name);
    }

    fn archive(&mut self, call: Call) {
        let args = Args::parse(call.args, "C d f directory file");
        let mode = call.args.first().map_or("", |first| first.trim_start_matches('-'));
        let extracts =
            call.name == "unzip" || args.has("x extract") || glob::matches_text("x*", mode);
        if let Some(folder) = args.value("C d directory").filter(|_| extracts) {
            self.make_folders(&[folder]);
        }
        // The first word of `tar czf out.tgz` needs no dash.
        let is_bare = glob::matches_text("c*f", mode) && !call.args[0].starts_with('-');
        let created = match call.name {
            "tar" if is_bare => call.args.get(1).map(String::as_str),
            "tar" if args.has("c create") => args.value("f file"),
            _ => None,
        };
        // An archive is made to be replaced. Any other name is an operand in the wrong place.
        if let Some(file) = created.filter(|it| *it != "-" && !is_archive(it)) {
            self.write(file, WriteMode::Overwrite, None);
        }
        self.print_line(UNKNOWN);
    }
}

fn is_archive(name: &str) -> bool {
    !is_known(name)
        || name.split('.').skip(1).any(|it| among(it, "tar tgz tbz tbz2 txz gz bz2 xz zst"))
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
