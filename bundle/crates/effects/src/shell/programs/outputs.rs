//! The files that programs with no model of their own write.

use std::os::unix::fs::PermissionsExt;

use hookwright_base::files;

use super::Call;
use crate::shell::Shell;
use crate::shell::args::Args;
use crate::shell::text::Text;
use crate::{Destruction, Harm, Selection, WriteMode};

/// Options that many programs use to name the file they make.
#[rustfmt::skip]
const OUTPUT_OPTIONS: &[&str] = &[
    "-o", "--out", "--output", "--outfile", "--out-file", "--output-file", "--outdir", "--out-dir",
    "--output-dir", "-out", "-keyout", "-sOutputFile", "--result-file",
];
/// Their last argument is the file that they make.
const CONVERTERS: &[&str] =
    &["ffmpeg", "convert", "magick", "sox", "gm", "qpdf", "pdfunite", "pdftk"];

/// With one of these, a program empties or replaces the folder that it is given.
#[rustfmt::skip]
const CLEARING_OPTIONS: &[&str] = &[
    "--emptyOutDir", "--cleanDestinationDir", "--clear", "--clean", "--overwrite", "--delete",
];
/// Programs that do so unasked or with a more common option, and the word that makes them.
#[rustfmt::skip]
const CLEARERS: &[(&[&str], &[&str])] = &[
    (&["mkdocs", "jekyll"], &["build"]),
    (&["cargo"], &["clean"]),
    (&["degit", "tiged", "giget"], &["--force", "-f", "--force-clean"]),
    (&["fdupes", "jdupes"], &["-N", "-dN", "-rdN", "--noprompt", "--no-prompt"]),
];
const SOURCE_OPTIONS: &[&str] =
    &["-s", "--source", "--config", "--manifest-path", "--python", "-p"];

/// Programs that rewrite the files they are given, and the options with which they do, if they need one.
#[rustfmt::skip]
const IN_PLACE: &[(&[&str], &[&str])] = &[
    (&["mogrify", "jpegoptim", "optipng", "oxipng", "dos2unix", "unix2dos", "recode"], &[]),
    (&["mp3gain", "jhead", "strip", "upx", "nbstripout", "sd"], &[]),
    (&["magick", "gm"], &["mogrify"]),
    (&["sips"], &["-Z", "-z", "-c", "-r", "-f", "-s", "--rotate", "--setProperty"]),
    (&["sips"], &["--resampleWidth", "--resampleHeight", "--resampleHeightWidthMax"]),
    (&["sips"], &["--cropToHeightWidth"]),
    (&["exiftool"], &["-overwrite_original", "-overwrite_original_in_place", "-delete_original!"]),
    (&["pngquant"], &["-f", "--force"]),
    (&["gifsicle"], &["-b", "--batch"]),
    (&["qpdf"], &["--replace-input"]),
    (&["mlr"], &["-I"]),
    (&["jupyter"], &["--clear-output"]),
];
/// The same for tools that mostly work on the project, where they are left to checkpoints.
const REWRITERS: &[(&[&str], &[&str])] = &[
    (&["rename", "prename", "black", "isort", "rustfmt"], &[]),
    (&["prettier", "biome", "gofmt", "goimports", "shfmt"], &["--write", "-w"]),
    (&["eslint", "ruff", "rubocop"], &["--fix", "format", "-a", "-A"]),
    (&["clang-format", "autopep8", "yapf"], &["-i"]),
];
/// With one of these they write somewhere else, or nothing.
#[rustfmt::skip]
const NOT_IN_PLACE: &[&str] = &[
    "-path", "-format", "--out", "--output", "-o", "--dest", "-d", "-n", "--noaction", "--dry-run",
    "--help", "-out", "-dir", "-simulate", "-backup", "-keep", "--preview", "--stdout",
];

impl Shell<'_> {
    pub(super) fn note_outputs(&mut self, call: Call) {
        if !self.is_local() {
            return;
        }
        if call.mentions(CLEARING_OPTIONS) || fits(CLEARERS, call) {
            self.note_cleared(call);
        }
        let edits = fits(IN_PLACE, call) || call.mentions(&["--in-place", "--inplace"]);
        if edits && !writes_elsewhere(call) {
            for file in Args::parse(call.args, &[]).operands {
                self.edit_existing(file);
            }
            return;
        }
        if fits(REWRITERS, call)
            && !writes_elsewhere(call)
            && !call.mentions(&["--check", "--diff"])
        {
            for file in Args::parse(call.args, &["c", "config", "ignore-path"]).operands {
                if !self.path(file).starts_with(&self.cwd().path) {
                    self.edit_existing(file);
                }
            }
        }
        let is_output_option = |option: &str| {
            OUTPUT_OPTIONS.contains(&option)
                || (call.name.starts_with("pg_dump") && matches!(option, "-f" | "--file"))
        };
        for (index, arg) in call.args.iter().enumerate() {
            match arg.split_once('=') {
                Some((option, file)) if is_output_option(option) => {
                    self.note_output(&arg.part(file));
                }
                _ if index > 0 && is_output_option(&call.args[index - 1]) => {
                    self.note_output(arg);
                }
                _ => {}
            }
        }
        // Without `-y`, ffmpeg asks before it replaces a file.
        let converts =
            CONVERTERS.contains(&call.name) && (call.name != "ffmpeg" || call.mentions(&["-y"]));
        let mut operands = call.args.iter().filter(|arg| !arg.starts_with('-'));
        if converts
            && !call.mentions(&["identify"])
            && let Some(last) = operands.next_back()
            && operands.next().is_some()
        {
            self.note_output(last);
        }
    }

    /// The last argument that looks like a path is taken for the one that is cleared.
    fn note_cleared(&mut self, call: Call) {
        let (mut last, mut previous) = (None, "");
        for arg in call.args {
            let (option, value) = arg.split_once('=').unwrap_or((previous, arg));
            let is_path = value.contains(['/', '.']) && !value.starts_with('-');
            if is_path && !SOURCE_OPTIONS.contains(&option) {
                last = Some(arg.part(value));
            }
            previous = arg;
        }
        let Some(folder) = last.filter(Text::is_known).map(|word| self.path(&word)) else { return };
        // A folder above this one is where the project lies, and no output.
        let is_above = self.cwd().path.starts_with(files::tidy(&folder));
        if folder.is_dir() && !is_above && !call.mentions(&["--dry-run", "--help"]) {
            self.destroy_outside_project(Selection::of(folder), Harm::Delete);
        }
    }

    fn edit_existing(&mut self, file: &Text) {
        if let Some(listed) = self.listed(file).map(<[_]>::to_vec) {
            for files in listed {
                self.destroy_outside_project(files.shallow(), Harm::Overwrite);
            }
        } else if self.path(file).exists() {
            self.write(file, WriteMode::Edit, None);
        }
    }

    /// A program that is built anew is no loss.
    pub(in crate::shell) fn note_output(&mut self, file: &Text) {
        if self.listed(file).is_some() {
            return self.edit_existing(file);
        }
        let path = self.path(file);
        if path
            .metadata()
            .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 == 0)
        {
            self.destroy_outside_project(Selection::of(path).shallow(), Harm::Overwrite);
        }
    }

    /// It is a guess that the files are written, and within the project checkpoints need no guess.
    pub(in crate::shell) fn destroy_outside_project(&mut self, files: Selection, harm: Harm) {
        if !self.in_project_script() {
            let guess =
                Destruction { by: self.cause, is_guess: true, ..Destruction::of(files, harm) };
            self.effects.destructions.push(guess);
        }
    }
}

fn fits(table: &[(&[&str], &[&str])], call: Call) -> bool {
    table.iter().any(|(programs, options)| {
        programs.contains(&call.name) && (options.is_empty() || call.mentions(options))
    })
}

/// To jpegoptim, `-o` means that a file may be overwritten.
fn writes_elsewhere(call: Call) -> bool {
    let mut options = call.args.iter().map(|arg| arg.split('=').next().unwrap_or_default());
    options
        .any(|option| NOT_IN_PLACE.contains(&option) && (call.name, option) != ("jpegoptim", "-o"))
}
