//! Qwen Code.

mod protocol;
mod settings;
mod transcript;

pub struct Qwen;
