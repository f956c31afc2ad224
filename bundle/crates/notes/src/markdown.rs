//! Writing Markdown in which a title stays text, and following the links of a note.

use std::ops::Range;
use std::path::{Component, Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::note::Link;

const UNSAFE_IN_LINK: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'%')
    .add(b'&')
    .add(b'(')
    .add(b')')
    .add(b':')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'[')
    .add(b'\\')
    .add(b']')
    .add(b'`')
    .add(b'|');

pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if "\\`*_[]<>&|#~$".contains(c) {
            escaped.push('\\');
        }
        escaped.push(if c.is_control() { ' ' } else { c });
    }
    escaped
}

pub fn encode(path: &str) -> String {
    let encode = |c: char| {
        if c.is_ascii() {
            utf8_percent_encode(c.encode_utf8(&mut [0; 4]), UNSAFE_IN_LINK).to_string()
        } else {
            c.to_string()
        }
    };
    let is_plain = |c: char| c.is_alphanumeric() || "/.-_".contains(c);
    if path.chars().all(is_plain) { path.to_owned() } else { path.chars().map(encode).collect() }
}

pub fn link(title: &str, path: &str) -> String {
    format!("[{}]({})", escape(title), encode(path))
}

/// The way from a folder to a file. Both are absolute.
pub fn way(folder: &Path, file: &Path) -> String {
    let shared = folder.components().zip(file.components()).take_while(|(a, b)| a == b).count();
    let up = folder.components().skip(shared).map(|_| Component::ParentDir);
    up.chain(file.components().skip(shared)).collect::<PathBuf>().to_string_lossy().into_owned()
}

impl Link {
    /// The target without its `#fragment`, as it is written.
    fn written_path(&self) -> &str {
        let ends: &[char] = if self.is_wiki { &['#', '^'] } else { &['#', '?'] };
        // In a table, the bar before a wiki link's label has a backslash.
        self.target.split(ends).next().unwrap_or_default().trim().trim_end_matches('\\')
    }

    /// Where its note spells that out.
    pub fn place_of_path(&self, source: &str) -> Option<Range<usize>> {
        let (spelled, path) = (source.get(self.span.clone())?, self.written_path());
        let label_end = spelled.rfind("](").or(spelled.find("]:")).unwrap_or_default();
        let start = self.span.start + label_end + spelled[label_end..].find(path)?;
        Some(start..start + path.len())
    }

    /// The file that it names. `None` for a URL, or a place in the same note.
    pub fn file(&self) -> Option<String> {
        let path = self.written_path();
        let has_scheme = path.split('/').next().is_some_and(|first| first.contains(':'));
        let is_url =
            (has_scheme && !self.is_wiki) || path.contains("://") || path.starts_with("//");
        let decoded = || percent_decode_str(path).decode_utf8_lossy().into_owned();
        (!is_url && !path.is_empty()).then(|| if self.is_wiki { path.into() } else { decoded() })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::note::Note;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_title_and_file_name_read_back(title in "a[ -~é日]{0,12}", name in "[ -.0-~é日]{1,12}\\.md") {
            let note = Note::parse("", &link(&title, &name));
            prop_assert_eq!(note.prose.trim(), title.trim());
            prop_assert_eq!(note.links.iter().map(Link::file).collect::<Vec<_>>(), [Some(name)]);
        }
    }
}
