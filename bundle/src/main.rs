//! Guards, memory and workflow rules for coding agents.

mod cli;
mod config;
mod diagnosis;
mod handlers;
mod hook;
mod install;
mod journal;
#[cfg(test)]
mod reference;
mod services;
mod worker;
mod workflow;

use std::process::ExitCode;

use hookwright_base::process;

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
