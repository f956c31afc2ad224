//! An agent's own record of a session.

pub trait Transcripts {}
