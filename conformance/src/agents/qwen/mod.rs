//! Qwen Code, which has Claude Code's events and answers, and tools that are named much like Gemini CLI's.

mod answers;
mod config;
mod driver;
mod launch;
mod matchers;
mod payloads;

use super::Profile;

pub static PROFILE: Profile = Profile {
    answers: &answers::PROTOCOL,
    launcher: &launch::LAUNCHER,
    matchers: &matchers::MATCHERS,
    config: &config::CONFIG,
    payloads: &payloads::PAYLOADS,
    driving: &driver::DRIVING,
};
