//! Programs that delete, make and overwrite files.

use std::path::Path;

use anyhow::Result;

use super::Call;
use crate::shell::args::Args;
use crate::shell::{Shell, among, published};
use crate::{Filter, UNKNOWN, WriteMode, names};

impl Shell<'_> {
    pub(super) fn file_tool(&mut self, call: Call) -> Result<bool> {
        if call.args.iter().take_while(|arg| *arg != "--").any(|arg| among(arg, "--help --version"))
        {
            return Ok(false);
        }
        let plain = || Args::parse(call.args, "");
        match call.name {
            "rm" | "grm" | "unlink" | "srm" => {
                self.remove_all(&plain().operands, plain().has("r R recursive"))?;
            }
            "shred" => self.shred(&Args::parse(call.args, "n s iterations size"))?,
            "rimraf" | "del" | "del-cli" | "premove" => self.rimraf(&plain())?,
            "Remove-Item" | "remove-item" if !call.mentions("-WhatIf") => {
                self.remove_all(&plain().operands, true)?;
            }
            "rmdir" | "trash" | "trash-put" => {
                let removed = plain().operands.into_iter().filter(|_| self.is_local());
                let removed: Vec<_> = removed.map(|it| self.path(&published(it))).collect();
                self.effects.deletes.extend(removed);
            }
            "mv" | "cp" | "install" | "ln" | "gmv" | "gcp" => {
                self.copying(|shell| shell.transfer(call))?;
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
            "gzip" | "bzip2" | "xz"
                if !plain().has("c d k l r t stdout decompress keep list test") =>
            {
                let ending = if call.name == "gzip" {
                    "gz"
                } else if call.name == "xz" {
                    "xz"
                } else {
                    "bz2"
                };
                let files = Args::parse(call.args, "S T").operands;
                for file in &files {
                    self.rename(file, &format!("{file}.{ending}"));
                }
                self.print_line(UNKNOWN);
            }
            "dd" => self.dd(call),
            "mktemp" => self.mktemp(&Args::parse(call.args, "p suffix")),
            "tar" | "gtar" | "bsdtar" => self.tar(call)?,
            "unzip" => self.unzip(&Args::parse(call.args, "d P")),
            "cc" | "c++" | "gcc" | "g++" | "clang" | "clang++" | "rustc" => {
                // In `cc -o main.c util.c`, the program's name was forgotten.
                let output = Args::parse(call.args, "o").value("o");
                self.write_all(output.filter(|it| is_source(it)).as_slice(), WriteMode::Overwrite);
                return Ok(false);
            }
            // It asks before it replaces a key, so only an answer on its input makes it do so.
            "ssh-keygen" if call.input.is_some() && !call.mentions("-l -y -p -F -R -Y") => {
                let key = Args::parse(call.args, "f t b C N").value("f");
                self.write_all(
                    key.filter(|it| self.path(it).exists()).as_slice(),
                    WriteMode::Overwrite,
                );
            }
            // A table that is all known holds nothing of `crontab -l`, so it replaces every job.
            "crontab"
                if call.args == ["-"] && call.input.is_some_and(|it| !it.contains(UNKNOWN)) =>
            {
                self.run_words(&["crontab", "-r"], None)?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn write_all(&mut self, files: &[&str], mode: WriteMode) {
        for file in files {
            self.write(file, mode, None);
        }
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
        for it in &mut selections {
            it.filters.push(Filter::Glob(rest.to_owned()));
        }
        Ok(self.listing(selections).into())
    }

    fn dd(&mut self, call: Call) {
        let operand = |key| call.args.iter().find_map(|arg| arg.strip_prefix(key));
        for file in operand("if=") {
            self.read(file);
        }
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
}

fn is_source(file: &str) -> bool {
    file.rsplit_once('.').is_some_and(|(_, it)| among(it, "c cc cpp cxx h hpp m rs go py ts"))
}
