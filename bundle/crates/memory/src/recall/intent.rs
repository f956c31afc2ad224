//! What kind of prompt it is, by its wording. The same words are far likelier to need an earlier
//! session in "why did we drop the cache?" than in "ok, now drop the cache".

use crate::wording::Wording;

/// Further on, a prompt is mostly pasted matter.
const OPENING_BYTES: usize = 300;

#[rustfmt::skip]
const LOOKING_BACK: &[&str] = &[
    "why", "did we", "didn t", "have we", "haven t we", "had we", "do we", "were we", "what was",
    "what were", "what did", "where was", "how was", "how did", "used to", "last time", "before",
    "again", "earlier", "previously", "remember", "recall", "known", "ever", "we still", "any more",
    "anymore", "decide", "decided", "happened", "caused",
];
/// These turn such a question to the work in hand.
const ABOUT_NOW: &[&str] =
    &["why do you", "why are you", "why not", "ideas why", "before we", "before you"];
const QUESTION_MARKS: [char; 2] = ['?', '？'];
/// These ask without a question mark.
const ASKING_BACK: &[&str] = &["remind me", "why do we", "why did", "what did we", "how did we"];
/// Opening words that answer or go on from what was just said.
#[rustfmt::skip]
const GOING_ON: &[&str] = &[
    "ok", "okay", "yes", "yeah", "yep", "no", "nope", "also", "and", "but", "so", "then", "great",
    "good", "sorry", "now", "thanks", "thank", "actually", "hmm", "oh", "well", "1",
];
const POINTING: &[&str] = &["this", "these", "those"];
const REQUESTING: &[&str] =
    &["can you", "could you", "can we", "could we", "should we", "let s", "lets", "please"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intent {
    /// A question about what was done or decided.
    Recollection,
    Question,
    /// A task, a report or a pasted error.
    Statement,
    /// It goes on from what the agent has just said, or points at it.
    FollowUp,
}

impl Intent {
    pub fn of(prompt: &str) -> Self {
        let start = &prompt[..prompt.floor_char_boundary(OPENING_BYTES)];
        let opening = Wording::of(start);
        // A question mark in the middle of a long prompt belongs to what was pasted.
        let is_short = prompt.len() <= 2 * OPENING_BYTES;
        let asks = if is_short {
            prompt.contains(QUESTION_MARKS)
        } else {
            start.contains(QUESTION_MARKS) || prompt.trim_end().ends_with(QUESTION_MARKS)
        };
        let looks_back = asks && opening.has_any(LOOKING_BACK) && !opening.has_any(ABOUT_NOW)
            || opening.has_any(ASKING_BACK);
        let follows_up = opening.starts_with_any(GOING_ON) || opening.has_any(POINTING);
        match (looks_back, follows_up) {
            (true, false) => Self::Recollection,
            (true, true) => Self::Question,
            (false, true) => Self::FollowUp,
            (false, false) if asks && !opening.has_any(REQUESTING) => Self::Question,
            (false, false) => Self::Statement,
        }
    }

    /// What a perfect match is worth as evidence. A follow-up stays below the default floor.
    pub fn factor(self) -> f32 {
        match self {
            Self::Recollection => 1.8,
            Self::Question => 0.9,
            Self::Statement => 0.75,
            Self::FollowUp => 0.5,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wording_tells_the_kinds_apart() {
        for (prompt, intent) in [
            ("Why did we drop the cache?", Intent::Recollection),
            ("Didn't we fix the cache?", Intent::Recollection),
            ("remind me of the cache's limit", Intent::Recollection),
            ("Why do you need the cache?", Intent::Question),
            ("Where is the cache kept?", Intent::Question),
            ("ok, but have we seen this before?", Intent::Question),
            ("缓存在哪里？", Intent::Question),
            ("Can you clear the cache?", Intent::Statement),
            ("Nothing clears the cache", Intent::Statement),
            ("OK, now clear the cache", Intent::FollowUp),
            ("Is this the cache?", Intent::FollowUp),
        ] {
            assert_eq!(Intent::of(prompt), intent, "{prompt}");
        }
    }
}
