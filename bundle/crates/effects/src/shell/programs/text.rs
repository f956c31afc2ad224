//! Programs whose output can name files, or become another program's code.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use hookwright_base::files;

use super::Call;
use crate::shell::Shell;
use crate::shell::args::{Args, Names, or_here};
use crate::shell::braces::RANGE_LIMIT;
use crate::shell::disk::Entry;
use crate::shell::syntax::unescaped;
use crate::shell::text::{Text, Unknown};
use crate::{Filter, LinePattern, Selection, WriteMode};

/// They print their operands' content in some form.
const READERS: &[&str] = &[
    "less", "more", "bat", "nl", "od", "xxd", "hexdump", "strings", "base32", "cut", "paste",
    "column", "diff", "rev", "fold", "envsubst",
];
#[rustfmt::skip]
const GREP_VALUED: &[&str] = &[
    "e", "f", "m", "A", "B", "C", "g", "t", "T", "regexp", "file", "max-count", "include",
    "exclude", "exclude-dir", "glob", "type",
];
/// Longer text is not searched, since the result would be no list of files.
const SEARCH_LIMIT: usize = 16 << 10;

impl Shell<'_> {
    pub(super) fn text_tool(&mut self, call: Call) -> Result<bool> {
        match call.name {
            "echo" | "print" => self.echo(call.args),
            "printf" => self.printf(call.args)?,
            "pwd" => self.print_line(self.text("PWD")),
            "which" => self.print_line(call.args.last().cloned().unwrap_or_default()),
            "whoami" => self.print_line(self.text("USER")),
            "date" | "gdate" => self.date(call),
            "uuidgen" => self.print_line(Unknown::Harmless),
            "dirname" | "basename" | "realpath" | "readlink" | "grealpath" | "greadlink" => {
                self.path_tool(call);
            }
            "seq" => self.seq(call.args),
            "cat" | "tac" | "head" | "tail" | "sort" | "uniq" | "shuf" => self.pass_on(call)?,
            "tr" => self.print(call.input.unwrap_or(&Text::default())),
            "tee" | "sponge" => self.tee(call),
            "base64" => self.base64(call),
            "ls" => self.ls(call),
            "grep" | "egrep" | "fgrep" | "ggrep" | "rg" | "ag" => self.grep(call),
            "sed" | "gsed" | "awk" | "gawk" | "jq" | "yq" => self.stream_editor(call)?,
            "go" | "npm" | "yarn" | "pip" | "pip3" | "uv" | "brew" | "pnpm"
                if names_a_cache(call) =>
            {
                self.print_line(Unknown::Harmless);
            }
            name if READERS.contains(&name) => {
                self.read_all(&Args::parse(call.args, &[]).operands);
                self.print_unknown();
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn read_all(&mut self, files: &[&Text]) {
        for file in files {
            self.read(file);
        }
    }

    fn echo(&mut self, args: &[Text]) {
        let (options, words) =
            args.split_at(args.iter().take_while(|arg| is_echo_option(arg)).count());
        let letters = Text::join(options, "");
        let text = Text::join(words, if letters.contains('l') { "\n" } else { " " });
        let text = if letters.contains('e') { unescaped(&text) } else { text };
        self.print(&(text + if letters.contains('n') { "" } else { "\n" }));
    }

    fn printf(&mut self, args: &[Text]) -> Result<()> {
        let (variable, args) = match args {
            [option, name, rest @ ..] if option == "-v" => (Some(name), rest),
            [dashes, rest @ ..] if dashes == "--" => (None, rest),
            _ => (None, args),
        };
        let Some((format, values)) = args.split_first() else { return Ok(()) };
        let (format, mut values, mut text) = (unescaped(format), values.iter(), Text::default());
        loop {
            self.spend_text(format.len())?;
            let (left, mut rest) = (values.len(), format.as_str());
            while let Some((before, after)) = rest.split_once('%') {
                text.push(&format.part(before));
                let end = after
                    .find(|c: char| c.is_ascii_alphabetic() || c == '%')
                    .map_or(after.len(), |at| at + 1);
                if after[..end].ends_with('%') {
                    text.push_str("%");
                } else if let Some(value) = values.next() {
                    text.push(value);
                }
                rest = &after[end..];
            }
            text.push(&format.part(rest));
            if values.len() == 0 || values.len() == left {
                break;
            }
        }
        match variable {
            Some(name) => self.set(name, text),
            None => self.print(&text),
        }
        Ok(())
    }

    /// A time of day makes a name that is new. A year or a day may be the name of work.
    fn date(&mut self, call: Call) {
        let has_time = call
            .args
            .iter()
            .any(|arg| ["%s", "%S", "%N", "%T"].iter().any(|field| arg.contains(field)));
        self.print_line(if has_time { Unknown::Harmless } else { Unknown::Any });
    }

    fn path_tool(&mut self, call: Call) {
        let args = Args::parse(call.args, &[]);
        let Some(&operand) = args.operands.first() else { return };
        let result = match call.name {
            "dirname" | "basename" if operand.ends_unknown() && !operand.has(Unknown::Harmless) => {
                Text::unknown()
            }
            "dirname" => match operand.trim_end_matches('/').rsplit_once('/') {
                Some(("", _)) => "/".into(),
                Some((folder, _)) => operand.part(folder),
                None => ".".into(),
            },
            "basename" => {
                let name = operand.file_name();
                name.part(name.strip_suffix(args.words().get(1).unwrap_or(&"")).unwrap_or(&name))
            }
            _ if !operand.is_known() => operand.clone(),
            _ => files::resolve(&self.path(operand)).as_path().into(),
        };
        self.print_line(result);
    }

    fn seq(&mut self, args: &[Text]) {
        let bounds: Option<Vec<u64>> = args.iter().map(|arg| arg.parse().ok()).collect();
        let numbers = match bounds.as_deref() {
            Some(&[last @ ..=RANGE_LIMIT]) => 1..=last,
            Some(&[first, last @ ..=RANGE_LIMIT]) => first..=last,
            _ => return self.print_unknown(),
        };
        for number in numbers {
            self.print_line(number.to_string());
        }
    }

    /// They print at most the lines that they are given.
    fn pass_on(&mut self, call: Call) -> Result<()> {
        let valued: Names = match call.name {
            "head" | "tail" | "shuf" => &["n", "c", "lines", "bytes"],
            "sort" => &["k", "t", "o", "S", "T", "output"],
            _ => &[],
        };
        let args = Args::parse(call.args, valued);
        let first_read = self.effects.reads.len();
        if let Some(input) = call.input
            && (args.operands.is_empty() || call.mentions(&["-"]))
        {
            self.print(input);
        }
        for file in args.operands.iter().filter(|file| **file != "-") {
            self.read(file);
            // Many files at once are no list of names and no script.
            if call.name != "cat" || args.operands.len() > 16 {
                self.print_unknown();
            } else if self.is_captured() {
                let text = self.content(file);
                self.spend_text(text.len())?;
                self.print(&text);
            }
        }
        if let Some(file) = args.value(&["o", "output"]) {
            self.mark_copied(first_read);
            self.write(file, WriteMode::Overwrite, None);
        }
        Ok(())
    }

    /// Agents encode a script to get it past a second round of quoting.
    fn base64(&mut self, call: Call) {
        let args = Args::parse(call.args, &["w", "b", "wrap"]);
        self.read_all(&args.operands);
        let file = args.operands.first().filter(|file| **file != "-");
        let converted = match file.map_or(call.input.cloned(), |file| self.written(file)) {
            Some(text) if args.has(&["d", "D", "decode"]) => {
                let bytes = BASE64_STANDARD.decode(text.replace(char::is_whitespace, ""));
                bytes.ok().and_then(|bytes| String::from_utf8(bytes).ok())
            }
            Some(text) if text.is_known() => Some(BASE64_STANDARD.encode(text.as_str()) + "\n"),
            _ => None,
        };
        self.print(&converted.map_or(Text::unknown() + "\n", Text::from));
    }

    fn tee(&mut self, call: Call) {
        let args = Args::parse(call.args, &[]);
        let mode = match call.name {
            _ if args.has(&["a", "append"]) => WriteMode::Append,
            "sponge" => WriteMode::Edit,
            _ => WriteMode::Overwrite,
        };
        for file in &args.operands {
            self.write(file, mode, call.input);
        }
        self.print(call.input.unwrap_or(&Text::default()));
    }

    fn ls(&mut self, call: Call) {
        let args = Args::parse(call.args, &["I", "ignore"]);
        if !self.is_captured() || args.has(&["l", "R"]) {
            return self.print_unknown();
        }
        for operand in or_here(&args.operands) {
            let folder = self.path(&operand);
            if args.has(&["d"]) || (self.is_local() && self.entry(&folder) != Entry::Folder) {
                self.print_line(operand);
            } else {
                let children =
                    Filter::Children { hidden: args.has(&["a", "A", "all", "almost-all"]) };
                let listing = self.listing(vec![Selection::of(folder).filtered(children)]);
                self.print_line(listing);
            }
        }
    }

    fn grep(&mut self, call: Call) {
        let args = Args::parse(call.args, GREP_VALUED);
        let (patterns, files) = match args.operands.split_first() {
            Some((first, rest)) if !args.has(&["e", "f", "regexp", "file", "files"]) => {
                (vec![*first], rest)
            }
            _ => (args.values(&["e", "regexp"]), &args.operands[..]),
        };
        let lists_files =
            args.has(&["l", "L", "files", "files-with-matches", "files-without-match"]);
        if !lists_files && !args.has(&["q", "c", "quiet", "count"]) {
            self.read_all(files);
        }
        if !self.is_captured() || args.has(&["q", "quiet"]) {
            return;
        }
        let pattern = LinePattern {
            alternatives: patterns.iter().map(ToString::to_string).collect(),
            extended: !matches!(call.name, "grep" | "fgrep" | "ggrep")
                || args.has(&["E", "P", "extended-regexp"]),
            fixed: call.name == "fgrep" || args.has(&["F", "fixed-strings"]),
            whole_line: args.has(&["x", "line-regexp"]),
            any_case: args.has(&["i", "ignore-case"]),
            inverted: args.has(&["v", "L", "invert-match", "files-without-match"]),
            ..LinePattern::default()
        };
        match call.input {
            _ if lists_files => self.list_matching_files(&args, files, pattern),
            Some(input)
                if files.is_empty()
                    && input.len() <= SEARCH_LIMIT
                    && !args.has(&["o", "c", "n", "f"]) =>
            {
                self.filter_lines(input, &pattern);
            }
            _ => self.print_unknown(),
        }
    }

    fn list_matching_files(&mut self, args: &Args, roots: &[&Text], pattern: LinePattern) {
        let names =
            args.values(&["include", "g", "glob"]).iter().map(ToString::to_string).collect();
        let mut selections = Vec::new();
        for root in or_here(roots) {
            match self.listed(&root) {
                Some(listed) => selections.extend_from_slice(listed),
                None => selections.push(Selection::of(self.path(&root))),
            }
        }
        self.print_filtered(selections, &Filter::Containing { pattern, names });
    }

    fn filter_lines(&mut self, input: &Text, pattern: &LinePattern) {
        for line in input.items() {
            if let Some(listed) = self.listed(&line) {
                let from = self.cwd().path.to_path_buf();
                self.print_filtered(
                    listed.to_vec(),
                    &Filter::Printed { pattern: pattern.clone(), from },
                );
            } else if !line.is_known() || pattern.keeps(&line) {
                self.print_line(line);
            }
        }
    }

    fn print_filtered(&mut self, selections: Vec<Selection>, filter: &Filter) {
        let listing = self
            .listing(selections.into_iter().map(|files| files.filtered(filter.clone())).collect());
        self.print_line(listing);
    }
}

/// Those of zsh's `print` are among them.
fn is_echo_option(arg: &str) -> bool {
    arg.strip_prefix('-')
        .is_some_and(|letters| !letters.is_empty() && letters.chars().all(|c| "neElr".contains(c)))
}

/// As `go env GOCACHE` and `pip cache dir` do.
fn names_a_cache(call: Call) -> bool {
    call.mentions(&["env", "get", "dir", "path", "--cache"])
        && call.args.iter().any(|arg| {
            arg.is_in(&["cache", "store", "--cache", "cacheFolder", "GOCACHE", "GOMODCACHE"])
        })
}
