//! The difference between two texts, for a person to read.

use std::time::Duration;

use similar::TextDiff;

/// After this long, the diff settles for a result that is right but not the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

/// A unified diff of two named texts, with `context` lines around each change. Empty if they are equal.
pub fn unified(before: (&str, &str), after: (&str, &str), context: usize) -> String {
    let ((old_name, old), (new_name, new)) = (before, after);
    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(old, new);
    diff.unified_diff().context_radius(context).header(old_name, new_name).to_string()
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
        assert_eq!(diff, "--- f\n+++ f\n@@ -1 +1 @@\n-a\n+A\n@@ -3 +3 @@\n-b\n+B\n");
    }
}
