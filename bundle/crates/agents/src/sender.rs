//! Who really sent a payload. Many agents also run the hooks and plugins that were made for Claude Code.

use hookwright_schemas::Host;

use crate::{Guest, Payload, Protocol, agent};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sender {
    /// For a guest, the agent whose hooks it borrows.
    pub host: Host,
    pub guest: Option<Guest>,
}

impl From<Host> for Sender {
    fn from(host: Host) -> Self {
        Self { host, guest: None }
    }
}

impl Sender {
    pub fn of(registered_for: Host, payload: &Payload) -> Self {
        if registered_for != Host::ClaudeCode {
            return registered_for.into();
        }
        // Marks in the payload come first, since an agent inherits the variables of one that started it.
        let guests = |guests: [Guest; 2]| guests.into_iter().map(Self::guest);
        let candidates = guests([Guest::Grok, Guest::Cursor])
            .chain(Host::ALL.iter().copied().map(Self::from))
            .chain(guests([Guest::Devin, Guest::VsCode]));
        let mut candidates = candidates.chain([Self::guest(Guest::Unknown)]);
        candidates
            .find(|sender| sender.protocol().recognises(payload))
            .unwrap_or(registered_for.into())
    }

    fn guest(guest: Guest) -> Self {
        Self { host: Host::ClaudeCode, guest: Some(guest) }
    }

    pub fn protocol(self) -> &'static dyn Protocol {
        match self.guest {
            Some(guest) => guest.protocol(),
            None => agent(self.host),
        }
    }

    /// As the journal shows it.
    pub fn name(self) -> &'static str {
        self.guest.map_or(self.host.name(), Into::into)
    }

    /// The product's name, for messages.
    pub fn title(self) -> &'static str {
        self.guest.map_or(self.host.title(), Guest::title)
    }
}
