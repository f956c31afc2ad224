//! OpenCode. It has no command hooks, so our entries stand in a plugin that runs them: the
//! [bridge](hookwright_schemas::bridge).

mod protocol;
mod settings;
mod transcript;

pub struct OpenCode;
