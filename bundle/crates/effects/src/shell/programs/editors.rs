//! `sed`, `awk` and their like, which print a changed text or write it in place.

use anyhow::Result;

use super::Call;
use crate::WriteMode;
use crate::shell::Shell;
use crate::shell::args::{Args, Names};
use crate::shell::inline::{Code, Language};
use crate::shell::text::{Text, Unknown};

const SED_SCRIPTS: &[&str] = &["e", "f", "expression", "file"];
const DELETING_EVERY_LINE: &[&str] =
    &["d", "1,$d", "/.*/d", "/^/d", "/./d", "s/.*//", "s/.*//g", "s/^.*$//"];

impl Shell<'_> {
    pub(super) fn stream_editor(&mut self, call: Call) -> Result<()> {
        let (is_sed, is_awk) = (call.name.ends_with("sed"), call.name.ends_with("awk"));
        let (valued, scripted): (Names, Names) = match (is_sed, is_awk) {
            (true, _) => (SED_SCRIPTS, SED_SCRIPTS),
            (_, true) => (&["f", "v", "F", "i"], &["f"]),
            _ => (&["f"], &["f"]),
        };
        let args = Args::parse(call.args, valued);
        // BSD sed takes a suffix, which may be empty, as a word of its own.
        let has_suffix = is_sed
            && call.args.windows(2).any(|pair| pair[0].is_in(&["-i", "-I"]) && is_suffix(&pair[1]));
        let mut files = args
            .operands
            .iter()
            .copied()
            .filter(|operand| !operand.is_empty())
            .skip(has_suffix.into());
        let script = if args.has(scripted) {
            Text::join(args.values(&["e", "expression"]), "\n")
        } else {
            files.next().cloned().unwrap_or_default()
        };
        let prints_nothing = match (is_sed, is_awk) {
            _ if script.is_empty()
                || !script.is_known()
                || has_suffix
                || keeps_backup(call.args) =>
            {
                false
            }
            (true, _) => is_silent_sed(&script, args.has(&["n", "quiet", "silent"])),
            (_, true) => is_silent_awk(&script),
            _ => false,
        };
        for file in files.filter(|file| !file.contains(['{', '$', ';'])) {
            if args.has(&["i", "in-place", "inplace"]) || (is_sed && args.has(&["I"])) {
                self.edit_in_place(file, prints_nothing);
            } else {
                self.read(file);
            }
        }
        let is_harmless = call
            .input
            .is_some_and(|input| input.part(input.trim()).only() == Some(Unknown::Harmless));
        self.print_line(if is_harmless { Unknown::Harmless } else { Unknown::Any });
        if is_awk && script.contains("system(") {
            self.inline(Code::of(Language::JavaScript, &script, &[]))?;
        }
        Ok(())
    }

    /// The file is replaced by what the script prints.
    pub(super) fn edit_in_place(&mut self, file: &Text, prints_nothing: bool) {
        self.write(file, if prints_nothing { WriteMode::Overwrite } else { WriteMode::Edit }, None);
    }
}

fn is_suffix(word: &str) -> bool {
    word.strip_prefix('.').is_some_and(|ending| ending.chars().all(char::is_alphanumeric))
}

/// Whether a suffix follows the `i`, as in `-i.bak`.
pub(super) fn keeps_backup(args: &[Text]) -> bool {
    let letters = args.iter().filter_map(|arg| arg.strip_prefix('-'));
    letters.filter_map(|letters| letters.split_once('i')).any(|(before, suffix)| match before {
        "-" => suffix.starts_with("n-place="),
        _ => !before.starts_with('-') && !suffix.is_empty(),
    })
}

/// The usual accident is a `-n` kept from a trial run.
fn is_silent_sed(script: &str, is_quiet: bool) -> bool {
    DELETING_EVERY_LINE.contains(&script.trim())
        || is_quiet && !script.split([';', '\n', '}']).any(prints)
}

/// `s/a/b/p` does not count, since it leaves only the lines that it changes.
fn prints(command: &str) -> bool {
    let flags = command.trim_end().rsplit(|c: char| !c.is_ascii_alphanumeric()).next();
    flags.is_some_and(|flags| flags.contains(['p', 'P'])) && !command.trim().starts_with('s')
}

/// A pattern with no action prints, as the `1` in `{ … } 1` does.
fn is_silent_awk(script: &str) -> bool {
    let script = script.trim();
    script.ends_with('}') && !script.contains("print") && !script.contains([';', '\n'])
}
