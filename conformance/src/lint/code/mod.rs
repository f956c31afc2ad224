//! The text of all that a hook runs: its command, its scripts, and the files that those bring in.

pub(super) mod lookups;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hookwright_schemas::Event;
use regex_lite::Captures;

use super::hook::Subject;
use super::{Hook, shown};
use crate::finding::{Check, Finding, Location};
use crate::shell::{Line, Word};
use crate::text::regex;
use crate::verdict::Entry;

/// A longer file is a bundle or a binary, which nobody mends by hand.
const LONGEST_SCRIPT: u64 = 200 << 10;
const MOST_FILES: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Language {
    Shell,
    Python,
    JavaScript,
    Other,
}

pub(super) struct Code {
    /// `None` for the command line itself.
    pub file: Option<PathBuf>,
    pub language: Language,
    /// Its comments are blanked, and every other byte keeps its place.
    pub text: String,
    /// Without the `#!`.
    pub shebang: String,
    /// The programs that a shell script calls.
    pub line: Line,
    ignores: Vec<String>,
    /// The scripts and modules beside it that it names.
    named: Vec<PathBuf>,
}

/// The files that have been read. Many hooks of one config share theirs.
#[derive(Default)]
pub(super) struct Library(HashMap<PathBuf, Option<Rc<Code>>>);

/// A hook with its code.
pub(super) struct Program<'a> {
    pub event: &'static Event,
    pub entry: &'a Entry,
    /// The command line first, then the files that it names, then the files that those name.
    pub codes: Vec<Rc<Code>>,
    /// Whether some of its code could not be read.
    pub is_partial: bool,
    label: String,
    location: Option<Location>,
    scripts: Vec<PathBuf>,
}

impl Code {
    fn new(file: Option<&Path>, language: Language, text: &str) -> Self {
        let first_line = text.lines().next().unwrap_or_default();
        let ignores = text.lines().filter_map(|line| line.split_once("hookwright-ignore:"));
        let ignores = ignores.flat_map(|(_, ids)| ids.split([' ', ',']));
        let mut code = Self {
            file: file.map(Path::to_owned),
            language,
            text: without_comments(language, text),
            shebang: first_line.strip_prefix("#!").unwrap_or_default().trim().to_owned(),
            line: if language == Language::Shell {
                Line::parse_script(text)
            } else {
                Line::default()
            },
            ignores: ignores.filter(|id| !id.is_empty()).map(str::to_owned).collect(),
            named: Vec::new(),
        };
        if let Some(folder) = file.and_then(Path::parent) {
            code.named = code.files_named(folder);
        }
        code
    }

    fn read(file: &Path) -> Option<Self> {
        if file.metadata().ok()?.len() > LONGEST_SCRIPT {
            return None;
        }
        let text = fs_err::read_to_string(file).ok()?;
        Some(Self::new(Some(file), language_of(file, &text)?, &text))
    }

    /// The line that holds this byte.
    pub fn line_at(&self, offset: usize) -> &str {
        let start = self.text[..offset].rfind('\n').map_or(0, |end| end + 1);
        self.text[start..].lines().next().unwrap_or_default()
    }

    fn files_named(&self, folder: &Path) -> Vec<PathBuf> {
        let (marks, pattern): (&[&str], _) = match self.language {
            Language::Python => (&["import "], regex!(r"^\s*(?:from|import) +\.?([\w.]+)")),
            Language::JavaScript => (&["./"], regex!(r#"["'](\.\.?/[\w./-]+)["']"#)),
            _ => (
                &[".sh", ".py", "js", ".ts"],
                regex!(r"((?:\.\./)*(?:[\w-]+/)?[\w-]+\.(?:sh|py|[cm]?js|ts))\b"),
            ),
        };
        let mut files = Vec::new();
        for line in self.text.lines().filter(|line| marks.iter().any(|mark| line.contains(mark))) {
            for found in pattern.captures_iter(line) {
                let name = &found[1];
                let candidates = match self.language {
                    Language::Python => {
                        let module = name.replace('.', "/");
                        vec![format!("{module}.py"), format!("../{module}.py")]
                    }
                    Language::JavaScript => {
                        let stem = name.trim_end_matches(".js");
                        vec![name.to_owned(), format!("{stem}.js"), format!("{stem}.ts")]
                    }
                    // The folder before the name may be a variable's.
                    _ => vec![name.to_owned(), name.rsplit('/').next().unwrap_or(name).to_owned()],
                };
                let file =
                    candidates.iter().map(|name| folder.join(name)).find(|file| file.is_file());
                files.extend(file.and_then(|file| fs_err::canonicalize(file).ok()));
            }
        }
        files
    }
}

/// `None` for a file that is no script.
fn language_of(file: &Path, text: &str) -> Option<Language> {
    let shebang = text.lines().next().filter(|line| line.starts_with("#!")).unwrap_or_default();
    let names = |words: &[&str]| words.iter().any(|word| shebang.contains(word));
    Some(match file.extension().and_then(|extension| extension.to_str()).unwrap_or_default() {
        "py" => Language::Python,
        "js" | "mjs" | "cjs" | "ts" | "mts" => Language::JavaScript,
        _ if names(&["python", "uv "]) => Language::Python,
        _ if names(&["node", "bun", "deno"]) => Language::JavaScript,
        _ if names(&["zsh", "fish", "pwsh"]) => Language::Other,
        "sh" | "bash" => Language::Shell,
        _ if names(&["/sh", " sh", "bash", "dash"]) => Language::Shell,
        "rb" | "pl" | "php" | "go" => Language::Other,
        _ if shebang.is_empty() => return None,
        _ => Language::Other,
    })
}

/// Spaces in place of all but the line ends.
pub(super) fn blanked(text: &str) -> String {
    text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect()
}

/// Blanks the lines that are only a comment, and Python's docstrings.
fn without_comments(language: Language, text: &str) -> String {
    let openings: &[&str] =
        if language == Language::JavaScript { &["//", "/*", "*"] } else { &["#"] };
    let mut kept = String::new();
    for line in text.split_inclusive('\n') {
        if openings.iter().any(|opening| line.trim_start().starts_with(opening)) {
            kept += &blanked(line);
        } else {
            kept += line;
        }
    }
    if language != Language::Python {
        return kept;
    }
    let long_string = regex!(r#"(?s)""".*?"""|'''.*?'''"#);
    long_string.replace_all(&kept, |found: &Captures| blanked(&found[0])).into_owned()
}

impl<'a> Program<'a> {
    pub fn of_subject(hook: &Subject<'a>, library: &mut Library) -> Self {
        let mut program = Self::new(hook.event, hook.entry, hook.files(), library);
        program.location = Some(hook.location());
        program
    }

    pub fn of_command(event: &'static Event, entry: &'a Entry, label: String) -> Self {
        let line = Line::parse(&entry.command);
        let words = line.calls.iter().flat_map(|call| &call.words).filter_map(Word::text);
        let files = words.map(PathBuf::from).filter(|path| path.is_absolute() && path.is_file());
        Self { label, ..Self::new(event, entry, files.collect(), &mut Library::default()) }
    }

    fn new(
        event: &'static Event,
        entry: &'a Entry,
        files: Vec<PathBuf>,
        library: &mut Library,
    ) -> Self {
        let scripts: Vec<_> = files.iter().flat_map(fs_err::canonicalize).collect();
        let is_powershell = entry.shell.as_deref() == Some("powershell");
        let language = if is_powershell { Language::Other } else { Language::Shell };
        let command = match &entry.args {
            Some(args) => {
                let words = std::iter::once(&entry.command).chain(args).map(String::as_str);
                shlex::try_join(words).unwrap_or_default()
            }
            None => entry.command.clone(),
        };
        let mut codes = vec![Rc::new(Code::new(None, language, &command))];
        let (mut queue, mut next, mut is_partial) = (scripts.clone(), 0, false);
        while next < queue.len().min(MOST_FILES) {
            let file = queue[next].clone();
            let code =
                library.0.entry(file.clone()).or_insert_with(|| Code::read(&file).map(Rc::new));
            if let Some(code) = code {
                for named in &code.named {
                    if !queue.contains(named) {
                        queue.push(named.clone());
                    }
                }
                codes.push(Rc::clone(code));
            } else {
                is_partial = true;
            }
            next += 1;
        }
        is_partial |= next < queue.len();
        Self { event, entry, codes, is_partial, label: entry.label(), location: None, scripts }
    }

    /// Whether the command line names this file itself.
    pub fn starts(&self, code: &Code) -> bool {
        code.file.as_ref().is_none_or(|file| self.scripts.contains(file))
    }

    /// A finding about the byte at `offset` of one of its files, or about its command line.
    pub fn finding(
        &self,
        check: &'static Check,
        (code, offset): (&Code, usize),
        [message, effect, fix]: [String; 3],
    ) -> Finding {
        let finding = Finding::new(check, self.event.host, message, effect, fix);
        let in_file =
            code.file.as_ref().map(|file| Location::in_text(&shown(file), &code.text, offset));
        Finding {
            location: in_file.or(self.location.clone()),
            handler: self.location.clone(),
            ..finding.on_event(self.event.name).of_hook(&self.label)
        }
    }

    pub fn into_hook(self) -> Hook {
        Hook {
            event: self.event,
            entry: self.entry.clone(),
            ignores: self.codes.iter().flat_map(|code| code.ignores.clone()).collect(),
            label: self.label,
            location: self.location,
            scripts: self.scripts,
            obstacle: None,
        }
    }
}
