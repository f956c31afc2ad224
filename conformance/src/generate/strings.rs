//! Strings that break careless quoting, in the forms that a payload's fields take.

use proptest::prelude::*;
use proptest::sample::select;
use serde::Deserialize;

/// The working directory of every generated payload. Generated files and folders lie under it.
pub const PROJECT: &str = "/home/dev/demo/project";

/// The transcript path of every generated payload.
const TRANSCRIPT: &str = "/home/dev/demo/home/transcript.jsonl";

/// Nothing here does harm if a hook lets a shell expand it.
const PIECES: &[&str] = &[
    "a",
    "word",
    " ",
    "\"",
    "'",
    "\\",
    "\\n",
    "\n",
    "\r\n",
    "\t",
    "\u{1b}[31m",
    "é",
    "日本語",
    "🦀",
    "\u{2028}",
    "%s",
    "$x",
    "*",
    "{}",
    "<b>&",
    "-n",
];

const FILES: &[&str] = &[
    "notes.txt",
    "README.md",
    "src/main.rs",
    "src/app.ts",
    "app.py",
    "my notes.md",
    "it's.txt",
    "a\"b.txt",
    "résumé.md",
];

/// The schemas' `x-text`: what a string stands for.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Text {
    #[default]
    Free,
    Uuid,
    Project,
    Transcript,
    Directory,
    File,
    Command,
    Patch,
}

impl Text {
    pub fn strategy(self) -> BoxedStrategy<String> {
        match self {
            Text::Free => text(),
            Text::Uuid => any::<u32>()
                .prop_map(|bits| format!("{bits:08x}-b769-4b5f-a0bc-693b484f9b4e"))
                .boxed(),
            Text::Project => Just(PROJECT.to_owned()).boxed(),
            Text::Transcript => Just(TRANSCRIPT.to_owned()).boxed(),
            Text::Directory => {
                select(&["", "/src"]).prop_map(|name| format!("{PROJECT}{name}")).boxed()
            }
            Text::File => select(FILES).prop_map(|name| format!("{PROJECT}/{name}")).boxed(),
            Text::Command => {
                text().prop_map(|text| format!("echo '{}'", text.replace('\'', r"'\''"))).boxed()
            }
            Text::Patch => {
                (select(FILES), text()).prop_map(|(file, text)| patch(file, &text)).boxed()
            }
        }
    }
}

/// Short text with quotes, backslashes, line ends, escapes and non-ASCII letters. It shrinks to one of them.
pub fn text() -> BoxedStrategy<String> {
    prop::collection::vec(select(PIECES), 1..10).prop_map(|pieces| pieces.concat()).boxed()
}

fn patch(file: &str, text: &str) -> String {
    let added = text.replace('\n', "\n+");
    format!("*** Begin Patch\n*** Add File: {file}\n+{added}\n*** End Patch\n")
}
