//! Keeps the long strings of a rewritten result out of the reply until the answer is written.
//!
//! A result may be tens of megabytes, and a reply is copied several times on its way to the agent.
//! Each long string stays here once, and a short token makes that way in its place.

use std::rc::Rc;

const LONG: usize = 64 << 10;
/// A token is its number between these, which JSON leaves as they are and no real text holds.
const TOKEN_START: &str = "\u{fdd0}hookwright:";
const TOKEN_END: char = '\u{fdd1}';

#[derive(Clone, Debug, Default)]
pub struct LongTexts(Vec<Rc<String>>);

impl LongTexts {
    /// What to put into the reply's output for this text.
    pub fn hold(&mut self, text: String) -> String {
        if text.len() < LONG {
            return text;
        }
        self.0.push(Rc::new(text));
        format!("{TOKEN_START}{}{TOKEN_END}", self.0.len() - 1)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The JSON with each text in the place of its token.
    pub(crate) fn fill_in(&self, json: String) -> Vec<u8> {
        if self.is_empty() {
            return json.into();
        }
        let length: usize = self.0.iter().map(|text| text.len()).sum();
        let mut whole = Vec::with_capacity(json.len() + length + length / 4);
        let mut rest = json.as_str();
        for (number, text) in self.0.iter().enumerate() {
            let Some((before, after)) =
                rest.split_once(&format!("{TOKEN_START}{number}{TOKEN_END}"))
            else {
                continue;
            };
            whole.extend(before.as_bytes());
            let opening_quote = whole.len();
            serde_json::to_writer(&mut whole, text.as_str())
                .expect("writing to memory cannot fail");
            whole.pop();
            whole.remove(opening_quote);
            rest = after;
        }
        whole.extend(rest.as_bytes());
        whole
    }
}
