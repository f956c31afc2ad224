//! Compiles a JSON Schema to a proptest strategy.
