//! What a handler has to tell `doctor`.

#[derive(Debug)]
pub enum Diagnosis {
    /// Makes `doctor` exit 1.
    Broken(String),
    Note(String),
}
