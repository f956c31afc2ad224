//! Programs that delete, make and overwrite files.

use anyhow::Result;

use super::Call;
use crate::shell::Shell;
use crate::shell::args::Args;
use crate::shell::record::Reach;
use crate::shell::text::Text;
use crate::{Filter, WriteMode, names};

const SOURCE_ENDINGS: &[&str] =
    &["c", "cc", "cpp", "cxx", "h", "hpp", "m", "rs", "go", "py", "ts", "swift"];

impl Shell<'_> {
    pub(super) fn file_tool(&mut self, call: Call) -> Result<bool> {
        if call
            .args
            .iter()
            .take_while(|arg| *arg != "--")
            .any(|arg| arg.is_in(&["--help", "--version"]))
        {
            return Ok(false);
        }
        let plain = Args::parse(call.args, &[]);
        match call.name {
            "rm" | "grm" | "unlink" | "srm" => {
                self.remove_all(&plain.operands, Reach::of(plain.has(&["r", "R", "recursive"])))?;
            }
            "shred" | "gshred" => {
                self.shred(&Args::parse(call.args, &["n", "s", "iterations", "size"]))?;
            }
            "rimraf" | "del" | "del-cli" | "premove" => self.rimraf(&plain)?,
            "Remove-Item" | "remove-item" if !call.mentions(&["-WhatIf"]) => {
                self.remove_all(&plain.operands, Reach::Tree)?;
            }
            "rmdir" | "trash" | "trash-put" => self.note_all_deleted(&plain.operands),
            "mv" | "cp" | "install" | "ln" | "gmv" | "gcp" => self.transfer(call)?,
            "ditto" => self.ditto(&plain),
            "rsync" | "scp" => self.rsync(call)?,
            "mkdir" => self.make_folders(&Args::parse(call.args, &["m", "mode"]).operands),
            "touch" => self.write_all(
                &Args::parse(call.args, &["d", "r", "t", "date", "reference"]).operands,
                WriteMode::Create,
            ),
            "chmod" | "chown" | "chgrp" => {
                let files = call.args.iter().filter(|arg| {
                    !arg.starts_with("--") && !arg.is_in(&["-R", "-v", "-f", "-h", "-c"])
                });
                self.write_all(&files.skip(1).collect::<Vec<_>>(), WriteMode::Edit);
            }
            "truncate" | "gtruncate" => {
                let args = Args::parse(call.args, &["s", "r", "size", "reference"]);
                let grows =
                    args.value(&["s", "size"]).is_some_and(|size| size.starts_with(['+', '>']));
                self.write_all(
                    &args.operands,
                    if grows { WriteMode::Append } else { WriteMode::Overwrite },
                );
            }
            "gzip" | "bzip2" | "xz"
                if !plain.has(&[
                    "c",
                    "d",
                    "k",
                    "l",
                    "r",
                    "t",
                    "stdout",
                    "decompress",
                    "keep",
                    "list",
                    "test",
                ]) =>
            {
                self.compress(call);
            }
            "dd" => self.dd(call),
            "mktemp" => self.mktemp(&Args::parse(call.args, &["p", "suffix"])),
            "tar" | "gtar" | "bsdtar" => self.tar(call)?,
            "zip" => self.zip(&Args::parse(call.args, &["b", "n", "t", "P", "x"])),
            "unzip" => self.unzip(&Args::parse(call.args, &["d", "P"])),
            "cc" | "c++" | "gcc" | "g++" | "clang" | "clang++" | "rustc" | "swiftc" => {
                // In `cc -o main.c util.c`, the program's name was forgotten.
                let args = Args::parse(call.args, &["o"]);
                self.write_all(
                    args.value(&["o"]).filter(|output| is_source(output)).as_slice(),
                    WriteMode::Overwrite,
                );
                return Ok(false);
            }
            // It asks before it replaces a key, so only an answer on its input makes it do so.
            "ssh-keygen"
                if call.input.is_some()
                    && !call.mentions(&["-l", "-y", "-p", "-F", "-R", "-Y"]) =>
            {
                let args = Args::parse(call.args, &["f", "t", "b", "C", "N"]);
                self.write_all(
                    args.value(&["f"]).filter(|key| self.path(key).exists()).as_slice(),
                    WriteMode::Overwrite,
                );
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// For files that go without loss, as into the bin.
    pub(super) fn note_all_deleted(&mut self, files: &[&Text]) {
        if self.is_local() {
            for file in files {
                self.note_deleted(self.path(file));
            }
        }
    }

    fn write_all(&mut self, files: &[&Text], mode: WriteMode) {
        for file in files {
            self.write(file, mode, None);
        }
    }

    pub(in crate::shell) fn make_folders(&mut self, folders: &[&Text]) {
        for folder in folders {
            self.assume_folder(folder);
            self.write(folder, WriteMode::Create, None);
        }
    }

    fn compress(&mut self, call: Call) {
        let ending = match call.name {
            "gzip" => ".gz",
            "xz" => ".xz",
            _ => ".bz2",
        };
        for file in Args::parse(call.args, &["S", "T"]).operands {
            self.rename(file, &(file.clone() + ending));
        }
        self.print_unknown();
    }

    fn shred(&mut self, args: &Args) -> Result<()> {
        let (disks, files): (Vec<&Text>, _) =
            args.operands.iter().partition(|file| names::is_disk(&self.path(file)));
        self.write_all(&disks, WriteMode::Overwrite);
        self.remove_all(&files, Reach::File)
    }

    /// These expand patterns themselves.
    fn rimraf(&mut self, args: &Args) -> Result<()> {
        if args.has(&["dry-run", "d", "h"]) {
            return Ok(());
        }
        for operand in &args.operands {
            let word = self.pattern_word(operand)?;
            self.remove(&word, Reach::Tree)?;
        }
        Ok(())
    }

    /// A word for the files that a library's pattern matches, in which `**` crosses folders.
    pub(in crate::shell) fn pattern_word(&mut self, pattern: &Text) -> Result<Text> {
        let wildcard = match pattern.find(['*', '?', '{']) {
            Some(at) if self.is_local() => at,
            _ => return Ok(pattern.clone()),
        };
        let (folder, rest) =
            pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
        let selections = self.select(
            &if folder.is_empty() { ".".into() } else { pattern.part(folder) },
            Reach::Tree,
        )?;
        Ok(self.listing(
            selections.into_iter().map(|all| all.filtered(Filter::Glob(rest.to_owned()))).collect(),
        ))
    }

    fn dd(&mut self, call: Call) {
        let operand = |key| call.args.iter().find_map(|arg| Some(arg.part(arg.strip_prefix(key)?)));
        if let Some(file) = operand("if=") {
            self.read(&file);
        }
        let keeps_rest = operand("conv=").is_some_and(|flags| flags.contains("notrunc"));
        match operand("of=") {
            // A rule about `dd` speaks for disks.
            Some(file) if names::is_disk(&self.path(&file)) => {}
            Some(file) => self.write(
                &file,
                if keeps_rest { WriteMode::Edit } else { WriteMode::Overwrite },
                None,
            ),
            None => self.print_unknown(),
        }
    }

    fn mktemp(&mut self, args: &Args) {
        let template = if args.has(&["t", "tmpdir"]) { None } else { args.operands.first() };
        let usual = Text::from(if template.is_some() { "." } else { "/tmp" });
        let folder = self.path(args.value(&["p", "tmpdir"]).unwrap_or(&usual));
        let stem = folder.join(template.map_or("tmp.XXXXXXXXXX", |template| template.as_str()));
        let name = Text::from(format!("{}{}", stem.display(), self.effects.invocations.len()));
        if args.has(&["d", "directory"]) {
            self.assume_folder(&name);
        }
        self.print_line(name);
    }
}

fn is_source(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, ending)| SOURCE_ENDINGS.contains(&ending))
}
