//! Runs any hook and says what the real agent would do with it.
