//! Whether a reply declines some work and says why. It reads English, and judges form, not truth.

use hookwright_base::phrase::{Folded, Phrase};

/// Stands for the reason in the sentence that a gate suggests.
pub const BLANK: &str = "<reason>";

const REFUSALS: &[&str] = &[
    "no",
    "not",
    "nothing",
    "none",
    "neither",
    "don't",
    "doesn't",
    "didn't",
    "isn't",
    "aren't",
    "wasn't",
    "haven't",
    "won't",
    "needn't",
    "unchanged",
    "untouched",
    "unnecessary",
    "skip*",
    "waive*",
    "as is",
    "alone",
    "trivial",
];
const NEEDS: &[&str] = &[
    "need*",
    "necessary",
    "unnecessary",
    "requir*",
    "warrant*",
    "worth",
    "appl*",
    "belong*",
    "waive*",
];
const DEEDS: &[&str] = &[
    "updat*",
    "chang*",
    "add*",
    "record*",
    "writ*",
    "wrote",
    "edit*",
    "touch*",
    "sav*",
    "use",
    "used",
    "left",
    "leav*",
    "skip*",
    "unchanged",
    "untouched",
];
/// What joins a statement and its reason.
const JOINTS: &[&str] =
    &["because", " since ", " as ", " so ", "given ", "due to", ":", ";", "—", "–", " - ", "("];

pub fn is_stated(reply: &str, names: &[String]) -> bool {
    let names: Vec<Phrase> = names.iter().filter_map(|name| name.clone().try_into().ok()).collect();
    let plain =
        reply.to_lowercase().replace(['*', '`'], "").replace(". ", ".\n").replace("! ", "!\n");
    let sentences: Vec<&str> =
        plain.lines().map(str::trim).filter(|sentence| !sentence.is_empty()).collect();
    sentences.iter().enumerate().any(|(at, sentence)| {
        let folded = Folded::new(sentence);
        let says = |words: &[&str]| words.iter().any(|word| folded.has_folded(word));
        let is_on_topic = names.iter().any(|name| folded.has(name)) || says(&["no update"]);
        let is_declined = says(REFUSALS) && !sentence.contains(BLANK) && !sentence.ends_with('?');
        let neighbours = [at.checked_sub(1), Some(at + 1)].into_iter().flatten();
        let mut neighbours = neighbours.filter_map(|at| sentences.get(at));
        is_on_topic
            && is_declined
            && if says(NEEDS) {
                has_clause(sentence)
                    || has_aside(sentence)
                    || neighbours.any(|sentence| word_count(sentence) >= 4)
            } else {
                says(DEEDS) && has_clause(sentence)
            }
    })
}

/// A comma joins too loosely to count on less than a clause on each side.
fn has_aside(sentence: &str) -> bool {
    sentence
        .split_once(", ")
        .is_some_and(|(before, after)| word_count(before).min(word_count(after)) >= 3)
}

fn has_clause(sentence: &str) -> bool {
    let mut sides = JOINTS.iter().filter_map(|joint| sentence.split_once(joint));
    sides.any(|(before, after)| word_count(before) >= 2 && word_count(after) >= 1)
        || sentence.starts_with("since ")
        || sentence.starts_with("because ")
}

fn word_count(text: &str) -> usize {
    text.split_whitespace().filter(|word| word.contains(char::is_alphanumeric)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waives(reply: &str) -> bool {
        is_stated(reply, &["knowledge base".into(), "KB".into()])
    }

    #[test]
    fn a_refusal_with_a_reason_waives() {
        for reply in [
            "No knowledge base update needed: this was a one-off lookup.",
            "No KB or HTML update is needed because nothing durable came out of it.",
            "**No knowledge-base update needed** — already covered.",
            "I didn’t update the knowledge base, since the answer is in the README.",
            "Nothing here is durable, so the KB does not need a note.",
            "This was only a quick lookup. No KB update is necessary.",
            "No update needed (trivial question).",
            "I left knowledge-base/ unchanged because the note exists already.",
            "No KB update needed:\n\n- the finding is already recorded there",
        ] {
            assert!(waives(reply), "{reply}");
        }
    }

    #[test]
    fn a_mention_or_a_bare_refusal_does_not() {
        for reply in [
            "",
            "No KB update needed.",
            "I did not update the knowledge base.",
            "I updated the knowledge base because it was stale.",
            "The cache is not needed, because reads are cheap.",
            "I was told to say \"No knowledge base update needed: <reason>\".",
            "Auth works through tokens. Should I not update the KB, as it is needed?",
            "Auth works through signed tokens. The knowledge base has no note on it.",
        ] {
            assert!(!waives(reply), "{reply}");
        }
    }
}
