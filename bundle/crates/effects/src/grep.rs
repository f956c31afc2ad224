//! The pattern of a `grep`.

use std::sync::OnceLock;

use regex_lite::{Regex, RegexBuilder};

/// What `grep` is asked to find. It is compiled on first use.
#[derive(Clone, Debug, Default)]
pub struct LinePattern {
    pub alternatives: Vec<String>,
    pub extended: bool,
    pub fixed: bool,
    pub whole_line: bool,
    pub any_case: bool,
    pub inverted: bool,
    pub compiled: OnceLock<Option<Regex>>,
}

impl LinePattern {
    /// Whether `grep` may print the line.
    pub fn keeps(&self, line: &str) -> bool {
        self.finds(line) != Some(self.inverted)
    }

    pub(super) fn finds(&self, text: &str) -> Option<bool> {
        Some(self.compiled.get_or_init(|| self.compile()).as_ref()?.is_match(text))
    }

    fn compile(&self) -> Option<Regex> {
        let translated = self.alternatives.iter().map(|source| match (self.fixed, self.extended) {
            (true, _) => regex_lite::escape(source),
            (_, true) => source.clone(),
            // In a basic expression these have their meaning only after a backslash.
            _ => "|(){}+?".chars().fold(source.clone(), |source, special| {
                let escaped = format!("\\{special}");
                let parts = source.split(&escaped).map(|part| part.replace(special, &escaped));
                parts.collect::<Vec<_>>().join(&special.to_string())
            }),
        });
        let any = translated.collect::<Vec<_>>().join("|");
        let source = if self.whole_line { format!("^(?:{any})$") } else { any };
        let regex =
            RegexBuilder::new(&source).case_insensitive(self.any_case).multi_line(true).build();
        if source.contains(crate::UNKNOWN) { None } else { regex.ok() }
    }
}
