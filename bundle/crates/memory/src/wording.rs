//! Looks for English phrases in a text, whatever its case and punctuation.

/// A text's words in lower case, each with a space on both sides. "Didn't" becomes "didn t".
pub struct Wording(String);

impl Wording {
    pub fn of(text: &str) -> Self {
        let mut spaced = String::with_capacity(text.len() + 2);
        spaced.push(' ');
        for word in text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            spaced.extend([word, " "]);
        }
        spaced.make_ascii_lowercase();
        Self(spaced)
    }

    pub fn has_any(&self, phrases: &[&str]) -> bool {
        self.0.match_indices(' ').any(|(space, _)| self.goes_on_with(space, phrases))
    }

    pub fn starts_with_any(&self, phrases: &[&str]) -> bool {
        self.goes_on_with(0, phrases)
    }

    pub fn ends_with_any(&self, phrases: &[&str]) -> bool {
        let words = self.0.trim_end();
        phrases
            .iter()
            .filter_map(|phrase| words.strip_suffix(phrase))
            .any(|before| before.ends_with(' '))
    }

    fn goes_on_with(&self, space: usize, phrases: &[&str]) -> bool {
        let rest = &self.0[space + 1..];
        phrases
            .iter()
            .filter_map(|phrase| rest.strip_prefix(phrase))
            .any(|after| after.starts_with(' '))
    }
}
