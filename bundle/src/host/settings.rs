//! Where an agent keeps its hooks, and how ours are written there.

pub trait Settings {}
