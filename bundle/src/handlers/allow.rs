//! The `allow` handler.

use super::{Handler, Role};

pub const HANDLER: Handler = Handler {
    name: "allow",
    about: "",
    role: Role::Guard,
    moments: &[],
    enabled: |_| false,
    run: |_, _| Ok(()),
    diagnose: None,
};
