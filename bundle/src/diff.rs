//! The difference between two texts, for a person to read.

use gix_imara_diff::{Algorithm, BasicLineDiffPrinter, Diff, InternedInput, UnifiedDiffConfig};

/// A unified diff of two named texts, with `context` lines around each change. Empty if they are equal.
pub fn unified(before: (&str, &str), after: (&str, &str), context: u32) -> String {
    let ((old_name, old), (new_name, new)) = (before, after);
    if old == new {
        return String::new();
    }
    let lines = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Myers, &lines);
    diff.postprocess_lines(&lines);
    let mut config = UnifiedDiffConfig::default();
    config.context_len(context);
    let printer = BasicLineDiffPrinter(&lines.interner);
    format!("--- {old_name}\n+++ {new_name}\n{}", diff.unified_diff(&printer, config, &lines))
}

#[cfg(test)]
mod tests {
    #[test]
    fn shows_each_change_at_its_line() {
        let diff = super::unified(("old", "a\nb\nc\nd\ne\n"), ("new", "a\nb\nC\nd\ne\n"), 1);
        assert_eq!(diff, "--- old\n+++ new\n@@ -2,3 +2,3 @@\n b\n-c\n+C\n d\n");
    }

    #[test]
    fn without_context_it_quotes_no_unchanged_line() {
        let diff = super::unified(("f", "a\ntoken\nb\n"), ("f", "A\ntoken\nB\n"), 0);
        assert_eq!(diff, "--- f\n+++ f\n@@ -1,1 +1,1 @@\n-a\n+A\n@@ -3,1 +3,1 @@\n-b\n+B\n");
    }
}
