//! The files that programs with no model of their own write.

use std::os::unix::fs::PermissionsExt;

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

/// Programs that rewrite the files they are given, and the options with which they do, if they need one.
const IN_PLACE: &[(&[&str], &[&str])] = &[
    (
        &[
            "mogrify",
            "jpegoptim",
            "optipng",
            "oxipng",
            "dos2unix",
            "unix2dos",
            "recode",
            "mp3gain",
            "mat2",
            "jhead",
            "strip",
            "upx",
        ],
        &[],
    ),
    (&["magick", "gm"], &["mogrify"]),
    (
        &["sips"],
        &[
            "-Z",
            "-z",
            "-c",
            "-r",
            "-f",
            "-s",
            "--resampleWidth",
            "--resampleHeight",
            "--resampleHeightWidthMax",
            "--cropToHeightWidth",
            "--rotate",
            "--setProperty",
        ],
    ),
    (&["exiftool"], &["-overwrite_original", "-overwrite_original_in_place", "-delete_original!"]),
    (&["pngquant"], &["-f", "--force"]),
    (&["gifsicle"], &["-b", "--batch"]),
    (&["qpdf"], &["--replace-input"]),
    (&["mlr"], &["-I"]),
    (&["nbstripout"], &[]),
    (&["jupyter"], &["--inplace", "--clear-output"]),
];
/// The same for tools that mostly work on the project, where they are left to checkpoints.
const REWRITERS: &[(&[&str], &[&str])] = &[
    (&["rename", "prename", "black", "isort", "rustfmt"], &[]),
    (&["prettier", "biome", "gofmt", "goimports", "shfmt"], &["--write", "-w"]),
    (&["eslint", "ruff", "rubocop"], &["--fix", "format", "-a", "-A"]),
    (&["clang-format", "autopep8", "yapf"], &["-i", "--in-place"]),
];
/// With one of these they write somewhere else, or nothing.
#[rustfmt::skip]
const NOT_IN_PLACE: &[&str] = &[
    "-path", "-format", "--out", "--output", "-o", "--dest", "-d", "-n", "--noaction", "--dry-run",
    "--help",
];

impl Shell<'_> {
    pub(super) fn note_outputs(&mut self, call: Call) {
        if !self.is_local() {
            return;
        }
        if fits(IN_PLACE, call) && !call.mentions(NOT_IN_PLACE) {
            for file in Args::parse(call.args, &[]).operands {
                self.edit_existing(file);
            }
            return;
        }
        if fits(REWRITERS, call)
            && !call.mentions(NOT_IN_PLACE)
            && !call.mentions(&["--check", "--diff"])
        {
            for file in Args::parse(call.args, &["c", "config", "ignore-path"]).operands {
                if !self.path(file).starts_with(&self.cwd().path) {
                    self.edit_existing(file);
                }
            }
        }
        for (index, arg) in call.args.iter().enumerate() {
            match arg.split_once('=') {
                Some((option, file)) if OUTPUT_OPTIONS.contains(&option) => {
                    self.note_output(&arg.part(file));
                }
                _ if index > 0 && call.args[index - 1].is_in(OUTPUT_OPTIONS) => {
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

    fn edit_existing(&mut self, file: &Text) {
        if let Some(listed) = self.listed(file).map(<[_]>::to_vec) {
            for files in listed {
                self.destroy_outside_project(files.shallow());
            }
        } else if self.path(file).exists() {
            self.write(file, WriteMode::Edit, None);
        }
    }

    /// A program that is built anew is no loss.
    fn note_output(&mut self, file: &Text) {
        let path = self.path(file);
        if path
            .metadata()
            .is_ok_and(|metadata| metadata.is_file() && metadata.permissions().mode() & 0o111 == 0)
        {
            self.destroy_outside_project(Selection::of(path).shallow());
        }
    }

    /// It is a guess that the files are written, and within the project checkpoints need no guess.
    fn destroy_outside_project(&mut self, files: Selection) {
        if !self.in_project_script() {
            let guess = Destruction {
                by: self.cause,
                is_guess: true,
                ..Destruction::of(files, Harm::Overwrite)
            };
            self.effects.destructions.push(guess);
        }
    }
}

fn fits(table: &[(&[&str], &[&str])], call: Call) -> bool {
    table.iter().any(|(programs, options)| {
        programs.contains(&call.name) && (options.is_empty() || call.mentions(options))
    })
}
