//! Follows what a person typed while the agent was at work.
//!
//! Claude Code notes each such text as it is queued. Its older versions hand the text to the model
//! without recording it as a message, so there the note is all that is left of it.

use std::collections::VecDeque;

use super::{Message, Record, Speaker};

#[derive(Clone, Debug, PartialEq)]
pub enum Queueing {
    /// `None` for a text that no person typed.
    Added(Option<Message>),
    /// The oldest text starts a turn, and will be recorded as its prompt.
    Prompted,
    /// The oldest text goes to the model in mid-turn.
    Delivered,
    /// The person took all texts back to edit them.
    Withdrawn,
    /// A hook wrote this text, and the agent will record it as a prompt.
    FromHook(String),
}

#[derive(Default)]
pub(super) struct Queue {
    waiting: VecDeque<Option<Message>>,
    /// Given to the model, and not seen as a message of their own so far.
    delivered: Vec<Message>,
    /// The texts that were passed on from their notes, in case their own record comes late, and
    /// those that a hook wrote. Neither is given out when it turns up as a prompt.
    passed_on: Vec<String>,
}

impl Queue {
    /// Passes a record on to `ready`, after any delivered texts that can no longer turn up.
    pub fn pass(&mut self, record: Record, ready: &mut VecDeque<Record>) {
        match record {
            Record::Queue(Queueing::Added(message)) => self.waiting.push_back(message),
            Record::Queue(Queueing::Prompted) => {
                self.waiting.pop_front();
                self.passed_on.clear();
            }
            Record::Queue(Queueing::FromHook(text)) => self.passed_on.push(text),
            Record::Queue(Queueing::Withdrawn) => self.waiting.clear(),
            Record::Queue(Queueing::Delivered) => {
                self.delivered.extend(self.waiting.pop_front().flatten());
            }
            Record::Message(message) if message.speaker == Speaker::User => {
                self.delivered.retain(|sent| !message.text.contains(&sent.text));
                let late = self.passed_on.iter().position(|text| *text == message.text);
                if let Some(index) = late {
                    self.passed_on.remove(index);
                } else {
                    // A new turn may well repeat the words of an earlier one.
                    self.passed_on.clear();
                    ready.push_back(Record::Message(message));
                }
            }
            Record::Message(reply) => {
                for message in self.delivered.drain(..) {
                    self.passed_on.push(message.text.clone());
                    ready.push_back(Record::Message(message));
                }
                ready.push_back(Record::Message(reply));
            }
            other => ready.push_back(other),
        }
    }
}
