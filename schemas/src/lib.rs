//! The hook protocol of each agent, as JSON Schemas backed by recordings.
