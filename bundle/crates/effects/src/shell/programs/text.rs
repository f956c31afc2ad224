//! Programs whose output can name files, or become another program's code.

use std::path::Path;

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::Call;
use crate::shell::args::Args;
use crate::shell::braces::RANGE_LIMIT;
use crate::shell::disk::Entry;
use crate::shell::{HARMLESS, Shell, among, is_known, is_mark};
use crate::{Filter, LinePattern, Selection, UNKNOWN, WriteMode};

/// They print their operands' content in some form.
const READERS: &str =
    "less more bat nl od xxd hexdump strings base32 cut paste column diff rev fold envsubst";
const GREP_VALUED: &str =
    "e f m A B C g t T regexp file max-count include exclude exclude-dir glob type";
/// Longer text is not searched, since the result would be no list of files.
const SEARCH_LIMIT: usize = 16 << 10;

impl Shell<'_> {
    pub(super) fn text_tool(&mut self, call: Call) -> Result<bool> {
        match call.name {
            "echo" => self.echo(call.args),
            "printf" => self.printf(call.args)?,
            "pwd" => self.print_line(self.text("PWD")),
            "which" => self.print_line(call.args.last().map_or("", String::as_str)),
            "whoami" => self.print_line(self.text("USER")),
            "date" | "uuidgen" => self.print_line(HARMLESS),
            "dirname" | "basename" | "realpath" | "readlink" => self.path_tool(call),
            "seq" => self.seq(call.args),
            "cat" | "tac" | "head" | "tail" | "sort" | "uniq" | "shuf" => self.pass_on(call)?,
            "tr" => self.print(call.input.unwrap_or_default()),
            "tee" | "sponge" => self.tee(call),
            "base64" => self.base64(call),
            "ls" => self.ls(call),
            "grep" | "egrep" | "fgrep" | "rg" | "ag" => self.grep(call),
            "sed" | "gsed" | "awk" | "gawk" | "jq" | "yq" => self.stream_editor(call)?,
            "go" | "npm" | "yarn" | "pip" | "pip3" | "uv" | "brew" | "pnpm"
                if names_a_cache(call) =>
            {
                self.print_line(HARMLESS);
            }
            name if among(name, READERS) => {
                Args::parse(call.args, "").operands.iter().for_each(|file| self.read(file));
                self.print_line(UNKNOWN);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn echo(&mut self, args: &[String]) {
        let is_option = |arg: &&String| {
            arg.len() > 1 && arg.starts_with('-') && arg[1..].chars().all(|c| "neE".contains(c))
        };
        let (options, words) = args.split_at(args.iter().take_while(is_option).count());
        let has = |letter| options.iter().any(|option| option.contains(letter));
        let text = words.join(" ");
        self.print(&if has('e') { unescaped(&text) } else { text });
        self.print(if has('n') { "" } else { "\n" });
    }

    fn printf(&mut self, args: &[String]) -> Result<()> {
        let (variable, args) = match args {
            [option, name, rest @ ..] if option == "-v" => (Some(name), rest),
            [dashes, rest @ ..] if dashes == "--" => (None, rest),
            _ => (None, args),
        };
        let Some((format, values)) = args.split_first() else { return Ok(()) };
        let (format, mut values, mut text) = (unescaped(format), values.iter(), String::new());
        loop {
            self.spend_text(format.len())?;
            let (left, mut characters) = (values.len(), format.chars());
            while let Some(character) = characters.next() {
                let conversion =
                    (character == '%').then(|| characters.find(|c| c.is_alphabetic() || *c == '%'));
                match conversion.flatten() {
                    None | Some('%') => text.push(character),
                    Some(_) => text.extend(values.next().map(String::as_str)),
                }
            }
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

    fn path_tool(&mut self, call: Call) {
        let operands = Args::parse(call.args, "").operands;
        let Some(operand) = operands.first() else { return };
        let path = Path::new(operand);
        let result = match call.name {
            "realpath" | "readlink" if self.listed(operand).is_some() => operand.to_string(),
            _ if operand.ends_with(is_mark) && !operand.contains(HARMLESS) => UNKNOWN.into(),
            "dirname" => match path.parent().unwrap_or(path).to_string_lossy() {
                folder if folder.is_empty() => ".".into(),
                folder => folder.into_owned(),
            },
            "basename" => {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                name.strip_suffix(operands.get(1).unwrap_or(&"")).unwrap_or(&name).to_owned()
            }
            _ => hookwright_base::files::resolve(&self.path(operand)).display().to_string(),
        };
        self.print_line(result);
    }

    fn seq(&mut self, args: &[String]) {
        let bounds: Option<Vec<u64>> = args.iter().map(|arg| arg.parse().ok()).collect();
        match bounds.as_deref() {
            Some(&[last @ ..=RANGE_LIMIT]) => (1..=last).for_each(|number| self.print_line(number)),
            Some(&[first, last @ ..=RANGE_LIMIT]) => {
                (first..=last).for_each(|number| self.print_line(number));
            }
            _ => self.print_line(UNKNOWN),
        }
    }

    /// They print at most the lines that they are given.
    fn pass_on(&mut self, call: Call) -> Result<()> {
        let valued = match call.name {
            "head" | "tail" | "shuf" => "n c lines bytes",
            "sort" => "k t o S T output",
            _ => "",
        };
        let args = Args::parse(call.args, valued);
        let sources = if args.operands.is_empty() { &["-"][..] } else { &args.operands };
        let first_read = self.effects.reads.len();
        for &source in sources {
            self.read(source);
            match source {
                "-" => self.print(call.input.unwrap_or_default()),
                _ if self.output.is_none() => {}
                // Many files at once are no list of names and no script.
                _ if call.name != "cat" || sources.len() > 16 => self.print_line(UNKNOWN),
                file => {
                    let text = self.content(file);
                    self.spend_text(text.len())?;
                    self.print(&text);
                }
            }
        }
        if let Some(file) = args.value("o output") {
            self.mark_copied(first_read);
            self.write(file, WriteMode::Overwrite, None);
        }
        Ok(())
    }

    /// Agents encode a script to get it past a second round of quoting.
    fn base64(&mut self, call: Call) {
        let args = Args::parse(call.args, "w b wrap");
        args.operands.iter().for_each(|file| self.read(file));
        let file = args.operands.first().filter(|file| **file != "-");
        let text = file.map_or(call.input.map(str::to_owned), |file| self.written(file));
        let converted = text.and_then(|text| {
            if args.has("d D decode") {
                String::from_utf8(
                    BASE64_STANDARD.decode(text.replace(char::is_whitespace, "")).ok()?,
                )
                .ok()
            } else {
                Some(BASE64_STANDARD.encode(text) + "\n")
            }
        });
        self.print(&converted.unwrap_or_else(|| format!("{UNKNOWN}\n")));
    }

    fn tee(&mut self, call: Call) {
        let args = Args::parse(call.args, "");
        let mode = match call.name {
            _ if args.has("a append") => WriteMode::Append,
            "sponge" => WriteMode::Edit,
            _ => WriteMode::Overwrite,
        };
        args.operands.iter().for_each(|file| self.write(file, mode, call.input));
        self.print(call.input.unwrap_or_default());
    }

    fn ls(&mut self, call: Call) {
        if self.output.is_none() {
            return;
        }
        let args = Args::parse(call.args, "I ignore");
        if args.has("l R") {
            return self.print_line(UNKNOWN);
        }
        for &operand in if args.operands.is_empty() { &["."][..] } else { &args.operands } {
            let folder = self.path(operand);
            if args.has("d") || (self.is_local() && self.entry(&folder) != Entry::Folder) {
                self.print_line(operand);
            } else {
                let children = Filter::Children { hidden: args.has("a A all almost-all") };
                let listing = self.listing(vec![Selection::of(folder).filtered(children)]);
                self.print_line(listing);
            }
        }
    }

    fn grep(&mut self, call: Call) {
        let args = Args::parse(call.args, GREP_VALUED);
        let mut files = &args.operands[..];
        let mut patterns: Vec<&str> = args.values("e regexp").collect();
        if let Some((first, rest)) =
            files.split_first().filter(|_| !args.has("e f regexp file files"))
        {
            (patterns, files) = (vec![*first], rest);
        }
        let lists_files = args.has("l L files files-with-matches files-without-match");
        if !lists_files && !args.has("q c quiet count") {
            for file in files {
                self.read(file);
            }
        }
        let pattern = LinePattern {
            alternatives: patterns.iter().map(std::string::ToString::to_string).collect(),
            extended: !among(call.name, "grep fgrep") || args.has("E P extended-regexp"),
            fixed: call.name == "fgrep" || args.has("F fixed-strings"),
            whole_line: args.has("x line-regexp"),
            any_case: args.has("i ignore-case"),
            inverted: args.has("v L invert-match files-without-match"),
            ..LinePattern::default()
        };
        match call.input {
            _ if self.output.is_none() => {}
            _ if lists_files => self.list_matching_files(&args, files, &pattern),
            Some(input)
                if files.is_empty() && input.len() <= SEARCH_LIMIT && !args.has("o c n f") =>
            {
                self.filter_lines(input, &pattern);
            }
            _ => self.print_line(UNKNOWN),
        }
    }

    fn list_matching_files(&mut self, args: &Args, roots: &[&str], pattern: &LinePattern) {
        let names: Vec<String> = args.values("include g glob").map(str::to_owned).collect();
        let mut selections = Vec::new();
        for root in if roots.is_empty() { &["."][..] } else { roots } {
            selections.extend(
                self.listed(root)
                    .map_or_else(|| vec![Selection::of(self.path(root))], <[_]>::to_vec),
            );
        }
        let containing = Filter::Containing { pattern: pattern.clone(), names };
        let listing = self
            .listing(selections.into_iter().map(|it| it.filtered(containing.clone())).collect());
        self.print_line(listing);
    }

    fn filter_lines(&mut self, input: &str, pattern: &LinePattern) {
        for line in input.split(['\n', '\0']).filter(|line| !line.is_empty()) {
            if let Some(listed) = self.listed(line) {
                let filter =
                    Filter::Printed { pattern: pattern.clone(), from: self.scope.cwd.clone() };
                let listing = self
                    .listing(listed.iter().map(|it| it.clone().filtered(filter.clone())).collect());
                self.print_line(listing);
            } else if !is_known(line) || pattern.keeps(line) {
                self.print_line(line);
            }
        }
    }
}

/// As `go env GOCACHE` and `pip cache dir` do.
fn names_a_cache(call: Call) -> bool {
    call.mentions("env get dir path --cache")
        && call.args.iter().any(|arg| arg.to_lowercase().contains("cache") || arg == "store")
}

fn unescaped(text: &str) -> String {
    let parts = text
        .split("\\\\")
        .map(|part| part.replace("\\n", "\n").replace("\\t", "\t").replace("\\0", "\0"));
    parts.collect::<Vec<_>>().join("\\")
}
