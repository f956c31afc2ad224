//! The `apply_patch` format of Codex, which Copilot's GPT models use too.

use std::path::Path;

use crate::event::{Change, FileEdit};

/// The edits of a patch. A malformed one is read as far as it goes: the agent refuses it anyway.
pub fn edits(patch: &str, cwd: &Path) -> Vec<FileEdit> {
    let mut edits: Vec<FileEdit> = Vec::new();
    let mut moves = Vec::new();
    for line in patch.lines() {
        // Codex trims a header line before reading it, so an indented one counts.
        let header = |name: &str| {
            Some(cwd.join(line.trim().strip_prefix("*** ")?.strip_prefix(name)?.trim()))
        };
        if let Some(path) = header("Add File:") {
            edits.push(FileEdit { path, change: Change::Write { content: String::new() } });
        } else if let Some(path) = header("Update File:") {
            edits.push(FileEdit {
                path,
                change: Change::Replace { old: String::new(), new: String::new() },
            });
        } else if let Some(path) = header("Delete File:") {
            edits.push(FileEdit { path, change: Change::Delete });
        } else if let (Some(target), Some(edit)) = (header("Move to:"), edits.last()) {
            moves.push(FileEdit { path: edit.path.clone(), change: Change::MoveTo(target) });
        } else if let Some(edit) = edits.last_mut() {
            add_line(&mut edit.change, line);
        }
    }
    edits.extend(moves);
    edits
}

fn add_line(change: &mut Change, line: &str) {
    match (change, line.split_at_checked(1)) {
        (Change::Write { content: new } | Change::Replace { new, .. }, Some(("+", text))) => {
            new.extend([text, "\n"]);
        }
        (Change::Replace { old, .. }, Some(("-", text))) => old.extend([text, "\n"]),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn edit(path: &str, change: Change) -> FileEdit {
        FileEdit { path: path.into(), change }
    }

    #[test]
    fn every_path_of_a_patch_is_an_edit() {
        let patch = "*** Begin Patch\n*** Update File: a\n*** Move to: ../b\n@@\n same\n-one\n+uno\n\
                     *** Add File: /c\n+*** Delete File: text\n  *** Delete File: d\n*** End Patch\n";
        let expected = [
            edit("/p/a", Change::Replace { old: "one\n".into(), new: "uno\n".into() }),
            edit("/c", Change::Write { content: "*** Delete File: text\n".into() }),
            edit("/p/d", Change::Delete),
            edit("/p/a", Change::MoveTo("/p/../b".into())),
        ];
        assert_eq!(edits(patch, Path::new("/p")), expected);
        assert_eq!(edits(&patch.replace('\n', "\r\n"), Path::new("/p")), expected);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_text_before_it_hides_a_header(noise in r"((\*\*\* (Add File|Move to):|[-+ @])?\PC{0,9}\n){0,9}") {
            let found = edits(&format!("{noise}*** Delete File: kept\n"), Path::new("/p"));
            prop_assert!(found.contains(&edit("/p/kept", Change::Delete)));
        }
    }
}
