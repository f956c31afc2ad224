//! The generated pages on the checks, the protocol and the command line are current.

use std::path::Path;

use clap::CommandFactory;
use hookwright_conformance::cli::Cli;
use hookwright_conformance::{registry, verdict};

fn assert_current(page: &str, body: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/reference").join(page);
    let expected = format!("<!-- Generated: BLESS=1 cargo test rewrites it. -->\n\n{body}");
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(&path, &expected).unwrap();
    }
    let found = std::fs::read_to_string(&path).unwrap_or_default();
    let diff = similar::TextDiff::from_lines(&found, &expected).unified_diff().to_string();
    assert!(diff.is_empty(), "{page} is out of date; run `BLESS=1 cargo test`:\n{diff}");
}

#[test]
fn the_page_of_checks_is_current() {
    let mut page =
        "# Conformance checks\n\n| Check | Level | Requirement |\n|---|---|---|\n".to_owned();
    for check in registry::all() {
        let (id, anchor) = (check.id, check.id.replace('/', ""));
        page += &format!(
            "| [`{id}`](#{anchor}) | {} | {} |\n",
            check.level,
            check.summary.replace('|', "\\|")
        );
    }
    page.extend(registry::all().into_iter().map(|check| format!("\n{}", registry::page(check))));
    assert_current("checks.md", &page);
}

#[test]
fn the_page_of_commands_is_current() {
    let mut cli = Cli::command().disable_help_subcommand(true);
    cli.build();
    let help = |command: &clap::Command| {
        let text = command.clone().render_long_help().to_string();
        format!(
            "```text\n{}\n```\n",
            text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
        )
    };
    let mut page = format!("# hookwright-conformance\n\n{}", help(&cli));
    page.extend(
        cli.get_subcommands()
            .map(|command| format!("\n## {}\n\n{}", command.get_name(), help(command))),
    );
    assert_current("conformance-cli.md", &page);
}

#[test]
fn the_page_of_the_protocol_is_current() {
    assert_current("protocol.md", &verdict::reference::markdown());
}
