//! The checks that run nothing, one to a file.

mod async_guard;
mod background;
mod bashism;
mod dead_condition;
mod dead_matcher;
mod echo_payload;
mod empty_command;
mod exec_form;
mod exit_one;
mod field_name;
mod handler_type;
mod ignored_key;
mod ignored_matcher;
mod input_variable;
mod invalid;
mod macos;
pub(super) mod manifest;
pub(super) mod needs_version;
pub(super) mod never_loaded;
mod not_shipped;
mod output_before_json;
mod package_runner;
mod pattern;
mod payload_argument;
mod policy_file;
mod read_twice;
pub(super) mod registered_twice;
mod relative_script;
mod repeated_key;
mod shell_syntax;
mod stop_command;
mod stray_event;
mod switched_off;
mod syntax;
mod timeout_unit;
mod tool_name;
mod tools;
mod ungrouped;
mod unknown_event;
mod unknown_key;
mod unquoted_root;
mod unset_root;
pub(super) mod unusable_script;

use hookwright_schemas::Host;

use super::code::Program;
use super::document::Document;
use super::hook::Subject;
use super::layout::Layout;
use crate::finding::{Check, Finding};
use crate::names::nearest;

/// The checks that only read a config and its scripts.
pub static CHECKS: &[&Check] = &[
    &syntax::CHECK,
    &invalid::CHECK,
    &manifest::CHECK,
    &never_loaded::CHECK,
    &never_loaded::NOT_INSTALLED,
    &empty_command::CHECK,
    &ungrouped::CHECK,
    &stray_event::CHECK,
    &repeated_key::CHECK,
    &switched_off::CHECK,
    &registered_twice::CHECK,
    &policy_file::CHECK,
    &unknown_key::CHECK,
    &unknown_event::CHECK,
    &needs_version::CHECK,
    &handler_type::CHECK,
    &ignored_key::CHECK,
    &unset_root::CHECK,
    &dead_matcher::CHECK,
    &dead_matcher::UNKNOWN_TOOL,
    &ignored_matcher::CHECK,
    &dead_condition::CHECK,
    &timeout_unit::CHECK,
    &timeout_unit::TOO_SHORT,
    &unquoted_root::CHECK,
    &relative_script::CHECK,
    &relative_script::AT_STARTUP,
    &unusable_script::CHECK,
    &not_shipped::CHECK,
    &shell_syntax::CHECK,
    &bashism::CHECK,
    &exec_form::CHECK,
    &input_variable::CHECK,
    &field_name::CHECK,
    &tool_name::CHECK,
    &read_twice::CHECK,
    &async_guard::CHECK,
    &macos::CHECK,
    &relative_script::OUTSIDE_PLUGIN,
    &stop_command::CHECK,
    &package_runner::CHECK,
    &exit_one::CHECK,
    &payload_argument::CHECK,
    &echo_payload::CHECK,
    &output_before_json::CHECK,
    &background::CHECK,
];

const OF_FILE: &[fn(&Layout) -> Vec<Finding>] = &[
    syntax::check,
    invalid::check,
    empty_command::check,
    ungrouped::check,
    stray_event::check,
    repeated_key::check,
    switched_off::check,
    policy_file::check,
    unknown_key::check,
    unknown_event::check,
    timeout_unit::check,
];

const OF_HOOK: &[fn(&Subject) -> Option<Finding>] = &[
    handler_type::check,
    ignored_key::check,
    unset_root::check,
    dead_matcher::check,
    ignored_matcher::check,
    dead_condition::check,
    unquoted_root::check,
    relative_script::check,
    unusable_script::check,
    not_shipped::check,
    shell_syntax::check,
    bashism::check,
    exec_form::check,
    input_variable::check,
    stop_command::check,
    package_runner::check,
    exit_one::check,
    payload_argument::check,
    echo_payload::check,
    output_before_json::check,
    background::check,
];

/// These read the hook's scripts too, and need no config.
const OF_PROGRAM: &[fn(&Program) -> Vec<Finding>] =
    &[field_name::check, tool_name::check, read_twice::check, async_guard::check, macos::check];

/// Programs that build or test, and report on standard output.
const BUILD_TOOLS: &[&str] =
    &["npm", "pnpm", "yarn", "make", "pytest", "tsc", "cargo", "go", "eslint", "prettier", "ruff"];

pub(super) fn of_file(layout: &Layout) -> Vec<Finding> {
    OF_FILE.iter().flat_map(|check| check(layout)).collect()
}

pub(super) fn of_hook(hook: &Subject) -> Vec<Finding> {
    OF_HOOK.iter().filter_map(|check| check(hook)).collect()
}

pub(super) fn of_program(program: &Program) -> Vec<Finding> {
    OF_PROGRAM.iter().flat_map(|check| check(program)).collect()
}

fn whole_file_lost(document: &Document) -> String {
    if document.is_toml() {
        return "Codex refuses to start.".to_owned();
    }
    format!("{} skips the whole file: none of its hooks run.", document.host.title())
}

fn loss(host: Host, what: &str) -> String {
    format!("{} skips {what}.", host.title())
}
