//! OpenCode, with the [bridge](hookwright_schemas::bridge) that gives it command hooks.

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
