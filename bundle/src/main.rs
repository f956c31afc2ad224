//! Guards, memory and workflow rules for coding agents.

mod any_path;
mod cli;
mod config;
mod deadline;
mod diff;
mod effects;
mod event;
mod files;
mod git;
mod handlers;
mod hook;
mod host;
mod install;
mod journal;
mod json;
mod places;
mod process;
mod project;
#[cfg(test)]
mod reference;
mod reply;
mod secrets;
mod shell;
mod state;
mod text;
mod workflow;

use std::process::ExitCode;

/// musl's own allocator maps and unmaps a page for most small allocations.
#[cfg(target_env = "musl")]
#[global_allocator]
static ALLOCATOR: dlmalloc::GlobalDlmalloc = dlmalloc::GlobalDlmalloc;

fn main() -> ExitCode {
    process::survive_file_size_limit();
    // Building clap's parser would cost a third of a whole hook call.
    match hook::Args::as_registered(std::env::args_os().skip(1)) {
        Some(args) => hook::serve(&args, handlers::ALL),
        None => cli::run(),
    }
}
