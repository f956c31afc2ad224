//! `sed`, `awk` and their like, which print a changed text or write it in place.

use anyhow::Result;

use super::Call;
use crate::shell::args::Args;
use crate::shell::inline::Language;
use crate::shell::{HARMLESS, Shell, among, is_known};
use crate::{UNKNOWN, WriteMode};

const SED_SCRIPTS: &str = "e f expression file";
const DELETING_EVERY_LINE: &str = "d 1,$d /.*/d /^/d /./d s/.*// s/.*//g s/^.*$//";

impl Shell<'_> {
    pub(super) fn stream_editor(&mut self, call: Call) -> Result<()> {
        let (is_sed, is_awk) = (call.name.ends_with("sed"), call.name.ends_with("awk"));
        let (valued, scripted) = match (is_sed, is_awk) {
            (true, _) => (SED_SCRIPTS, SED_SCRIPTS),
            (_, true) => ("f v F i", "f"),
            _ => ("f", "f"),
        };
        let args = Args::parse(call.args, valued);
        // BSD sed takes a suffix, which may be empty, as a word of its own.
        let mut files = args.operands.iter().copied().filter(|operand| !operand.is_empty());
        let script = if args.has(scripted) {
            args.values("e expression").collect::<Vec<_>>().join("\n")
        } else {
            files.next().unwrap_or_default().to_owned()
        };
        let prints_nothing = match (is_sed, is_awk) {
            _ if script.is_empty() || !is_known(&script) || keeps_backup(call.args) => false,
            (true, _) => is_silent_sed(&script, args.has("n quiet silent")),
            (_, true) => is_silent_awk(&script),
            _ => false,
        };
        for file in files.filter(|file| !file.contains(['{', '$', ';'])) {
            if args.has("i in-place inplace") {
                self.edit_in_place(file, prints_nothing)
            } else {
                self.read(file)
            }
        }
        let only_harmless = call.input.is_some_and(|input| input.trim().parse() == Ok(HARMLESS));
        self.print_line(if only_harmless { HARMLESS } else { UNKNOWN });
        if is_awk && script.contains("system(") {
            self.inline(Language::JavaScript, &script, &[])?;
        }
        Ok(())
    }

    /// The file is replaced by what the script prints.
    pub(super) fn edit_in_place(&mut self, file: &str, prints_nothing: bool) {
        self.write(file, if prints_nothing { WriteMode::Overwrite } else { WriteMode::Edit }, None);
    }
}

/// Whether a suffix follows the `i`, as in `-i.bak`.
pub(super) fn keeps_backup(args: &[String]) -> bool {
    let letters = args.iter().filter_map(|arg| arg.strip_prefix('-'));
    letters.filter_map(|it| it.split_once('i')).any(|(before, suffix)| match before {
        "-" => suffix.starts_with("n-place="),
        _ => !before.starts_with('-') && !suffix.is_empty(),
    })
}

/// The usual accident is a `-n` kept from a trial run.
fn is_silent_sed(script: &str, is_quiet: bool) -> bool {
    let prints = |command: &str| {
        let flags = command.trim_end().rsplit(|c: char| !c.is_ascii_alphanumeric()).next();
        // `s/a/b/p` leaves only the lines that it changes.
        flags.is_some_and(|flags| flags.contains(['p', 'P'])) && !command.trim().starts_with('s')
    };
    among(script.trim(), DELETING_EVERY_LINE)
        || is_quiet && !script.split([';', '\n', '}']).any(prints)
}

/// A pattern with no action prints, as the `1` in `{ … } 1` does.
fn is_silent_awk(script: &str) -> bool {
    let script = script.trim();
    script.ends_with('}') && !script.contains("print") && !script.contains([';', '\n'])
}
