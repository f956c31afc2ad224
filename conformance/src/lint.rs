//! Loads config files and plugins as each agent does, and checks them without running a hook.

use crate::finding::Check;

/// The checks that only read the config.
pub static CHECKS: &[&Check] = &[];
