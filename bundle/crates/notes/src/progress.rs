//! How far the work has come: its stage, what the next one needs, and summaries that are behind.

use std::collections::BTreeMap;

use hookwright_base::text;
use hookwright_base::values::Period;

use hookwright_base::stamp::Stamp;

use crate::catalog::Catalog;
use crate::notebook::{self, Notebook};
use crate::settings::Stage;

pub const LABELS: [&str; 3] = ["Stage", "Next", "Summaries"];
/// A summary this old is behind as soon as one note is newer.
const SUMMARY_AGE: Period = Period::days(7);

#[derive(Default)]
pub struct Progress {
    /// The last of the stages, from the first on, whose needs are met.
    pub reached: Option<String>,
    next: Option<String>,
    /// Each summary that is behind, and how.
    pub behind: Vec<(String, String)>,
}

impl Progress {
    pub fn of(book: &Notebook, catalog: &Catalog) -> Self {
        let settings = book.settings();
        if settings.stage.is_empty() && settings.summary.is_none() {
            return Self::default();
        }
        let is_summary = |name: &str| settings.summary.as_deref() == Some(notebook::split(name).1);
        let notes = catalog
            .listed(book)
            .filter(|(name, _)| notebook::is_markdown(name) && !is_summary(name));
        let notes: Vec<(&str, Stamp)> = notes.map(|(name, entry)| (name, entry.stamp)).collect();
        let mut progress = Self::default();
        for stage in &settings.stage {
            let lacking = lacking(stage, &notes);
            if !lacking.is_empty() {
                progress.next = Some(format!("{} needs {}", stage.name, lacking.join(", ")));
                break;
            }
            progress.reached = Some(stage.name.clone());
        }
        if let Some(summary) = &settings.summary {
            progress.behind = behind(summary, &notes, catalog);
        }
        progress
    }

    pub fn lines(&self) -> Vec<(&'static str, String)> {
        let behind: Vec<_> =
            self.behind.iter().map(|(name, how)| format!("{name} {how}")).collect();
        let behind = (!behind.is_empty()).then(|| behind.join("; "));
        let lines = LABELS.into_iter().zip([self.reached.clone(), self.next.clone(), behind]);
        lines.filter_map(|(label, line)| Some((label, line?))).collect()
    }

    /// Empty if there is nothing to say.
    pub fn sentences(&self) -> String {
        let lines = self.lines().into_iter().map(|(label, line)| format!("{label}: {line}."));
        text::one_line(&lines.collect::<Vec<_>>().join(" "))
    }
}

fn lacking(stage: &Stage, notes: &[(&str, Stamp)]) -> Vec<String> {
    let shortfalls = stage.needs.iter().filter_map(|(folder, needed)| {
        let held = notes.iter().filter(|(name, _)| folder.holds(name)).count();
        let more = (held < *needed).then(|| text::count(needed - held, "more note"))?;
        Some(format!("{more} in {}", folder.as_str()))
    });
    shortfalls.collect()
}

fn behind(summary: &str, notes: &[(&str, Stamp)], catalog: &Catalog) -> Vec<(String, String)> {
    let mut sections: BTreeMap<&str, Vec<Stamp>> = BTreeMap::new();
    for (name, stamp) in notes {
        if let Some((top, _)) = name.split_once('/') {
            sections.entry(top).or_default().push(*stamp);
        }
    }
    let judge = |(top, stamps): (&str, Vec<Stamp>)| {
        let name = format!("{top}/{summary}");
        let Some(written) = catalog.entries.get(&name).map(|entry| entry.stamp.written()) else {
            return (stamps.len() >= 2).then(|| (name, "is missing".to_owned()));
        };
        let newer = stamps.iter().filter(|stamp| stamp.written() > written).count();
        let allowed = usize::from(SUMMARY_AGE.covers(written));
        (newer > allowed).then(|| (name, format!("is {} behind", text::count(newer, "note"))))
    };
    sections.into_iter().filter_map(judge).collect()
}
