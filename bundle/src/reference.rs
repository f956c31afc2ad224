//! Keeps the manual true: generates its reference pages, and parses its config examples.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use clap::CommandFactory;
use hookwright_agents::event::{Accepts, Moment};
use hookwright_schemas::Host;
use serde_json::Value;
use strum::VariantArray;

use crate::cli;
use crate::config::{Config, Layer};
use crate::handlers;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..")
}

fn assert_current(page: &str, title: &str, body: &str) {
    let expected =
        format!("<!-- Generated: BLESS=1 cargo test rewrites it. -->\n\n# {title}\n{body}");
    assert_generated(&format!("docs/reference/{page}"), expected);
}

fn assert_generated(file: &str, expected: String) {
    let path = repository().join(file);
    if std::env::var_os("BLESS").is_some() {
        hookwright_base::files::replace(&path, &expected).unwrap();
    }
    let found = std::fs::read_to_string(&path).unwrap_or_default();
    let diff = hookwright_base::diff::unified(("found", &found), ("expected", &expected), 3);
    assert!(diff.is_empty(), "{file} is out of date; run `BLESS=1 cargo test`:\n{diff}");
}

fn table(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let head = format!("\n| {} |\n|{}\n", header.join(" | "), "---|".repeat(header.len()));
    rows.into_iter().fold(head, |table, row| {
        let cells: Vec<String> =
            row.iter().map(|cell| cell.replace('|', "\\|").replace('\n', " ")).collect();
        format!("{table}| {} |\n", cells.join(" | "))
    })
}

fn joined<T: ToString>(items: impl IntoIterator<Item = T>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

#[test]
fn handler_reference_is_current() {
    let handler_rows = handlers::ALL.iter().map(|handler| {
        let default = if (handler.enabled)(&Config::default()) { "on" } else { "when configured" };
        vec![
            format!("`{}`", handler.name),
            handler.phase.to_string(),
            default.into(),
            handler.about.into(),
            joined(handler.moments, ", "),
        ]
    });
    let moment_rows =
        Moment::VARIANTS.iter().filter(|moment| **moment != Moment::Other).map(|moment| {
            let events = Host::ALL.iter().map(|host| {
                let wirings = hookwright_agents::agent(*host)
                    .wirings()
                    .iter()
                    .filter(|wiring| wiring.moment == *moment);
                joined(
                    wirings.map(|wiring| format!("`{}`{}", wiring.name, abilities(wiring.accepts))),
                    "<br>",
                )
            });
            std::iter::once(moment.to_string()).chain(events).collect()
        });
    let agents: Vec<&str> =
        std::iter::once("Moment").chain(Host::ALL.iter().map(|host| host.title())).collect();
    let body = format!(
        "\nHandlers run in this order, in one process.\n{}\n## Events\n\nThe event behind each moment, \
         and what Hookwright can answer there.\n{}",
        table(&["Handler", "Phase", "Runs", "What it does", "Moments"], handler_rows),
        table(&agents, moment_rows),
    );
    assert_current("handlers.md", "Handlers", &body);
}

fn abilities(accepts: Accepts) -> String {
    let Accepts { deny, ask, context, notice, input, output, .. } = accepts;
    let all = [
        (deny, "refuse"),
        (ask, "ask"),
        (context, "context"),
        (notice, "notice"),
        (input || output, "rewrite"),
    ];
    let list = joined(all.iter().filter(|(can, _)| *can).map(|(_, name)| name), ", ");
    if list.is_empty() { list } else { format!(": {list}") }
}

#[test]
fn every_registered_event_has_a_handler_and_is_a_verified_one() {
    for &host in Host::ALL {
        for wiring in hookwright_agents::agent(host).wirings() {
            assert!(host.event(wiring.name).is_some(), "{host} {}", wiring.name);
            let used = handlers::ALL.iter().any(|handler| handler.moments.contains(&wiring.moment));
            assert!(used, "no handler uses {host} {}", wiring.name);
        }
    }
}

#[test]
fn cli_reference_is_current() {
    fn describe(command: &mut clap::Command, page: &mut String) {
        let name = command.get_bin_name().unwrap_or(command.get_name()).to_owned();
        let help = command.render_help().to_string();
        writeln!(
            page,
            "\n## {name}\n\n```text\n{}\n```",
            joined(help.lines().map(str::trim_end), "\n")
        )
        .unwrap();
        let shown = command
            .get_subcommands_mut()
            .filter(|sub| !sub.is_hide_set() && sub.get_name() != "help");
        shown.for_each(|subcommand| describe(subcommand, page));
    }
    let (mut command, mut page) = (cli::Command::command(), String::new());
    command.build();
    describe(&mut command, &mut page);
    assert_current("cli.md", "The `hookwright` command", &page);
}

#[test]
fn config_reference_is_current() {
    let schema = schemars::schema_for!(Config).to_value();
    assert_generated("bundle/config.schema.json", format!("{schema:#}\n"));
    let mut page = "\n[Configuration](../config.md) explains the files. `hookwright schema` prints this as a JSON Schema.\n".to_owned();
    page += &describe_type(&schema);
    for (name, definition) in schema["$defs"].as_object().unwrap() {
        let about = definition["description"]
            .as_str()
            .map(|text| format!("\n{text}\n"))
            .unwrap_or_default();
        write!(page, "\n## {name}\n{about}{}", describe_type(definition)).unwrap();
    }
    assert_current("config.md", "Settings", &page);
}

fn describe_type(schema: &Value) -> String {
    let about = |schema: &Value| schema["description"].as_str().unwrap_or_default().to_owned();
    if let Some(fields) = schema["properties"].as_object() {
        let rows = fields.iter().map(|(key, field)| {
            let required = schema["required"]
                .as_array()
                .is_some_and(|keys| keys.contains(&key.as_str().into()));
            let default = match &field["default"] {
                _ if required => "required".into(),
                Value::Null | Value::Object(_) => String::new(),
                value => format!("`{value}`"),
            };
            vec![format!("`{key}`"), type_name(field), default, about(field)]
        });
        table(&["Key", "Type", "Default", "Meaning"], rows)
    } else if let Some(choices) = schema["oneOf"].as_array() {
        table(
            &["Value", "Meaning"],
            choices.iter().map(|choice| vec![type_name(choice), about(choice)]),
        )
    } else {
        format!("\nType: {}.\n", type_name(schema))
    }
}

fn type_name(schema: &Value) -> String {
    if let Some(name) = schema["$ref"].as_str().and_then(|target| target.rsplit('/').next()) {
        format!("[{name}](#{})", name.to_lowercase())
    } else if let Some(choices) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        joined(choices.iter().filter(|choice| choice["type"] != "null").map(type_name), " or ")
    } else if let Some(values) = schema["enum"].as_array() {
        joined(values.iter().map(|value| format!("`{value}`")), ", ")
    } else if !schema["const"].is_null() {
        format!("`{}`", schema["const"])
    } else if let Some(fields) = schema["properties"].as_object() {
        format!(
            "{{ {} }}",
            joined(
                fields.iter().map(|(key, field)| format!("`{key}`: {}", type_name(field))),
                ", "
            )
        )
    } else if schema["items"].is_object() {
        format!("list of {}", type_name(&schema["items"]))
    } else if schema["additionalProperties"].is_object() {
        format!("table of {}", type_name(&schema["additionalProperties"]))
    } else {
        schema["type"].as_str().or(schema["type"][0].as_str()).unwrap_or("any").to_owned()
    }
}

fn manual() -> impl Iterator<Item = (PathBuf, String)> {
    let pages = walkdir::WalkDir::new(repository().join("docs"))
        .into_iter()
        .flatten()
        .map(walkdir::DirEntry::into_path);
    let pages = pages
        .chain([repository().join("README.md")])
        .filter(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap()))
}

#[test]
fn every_config_example_in_the_manual_is_valid() {
    let (mut examples, mut problems) = (0, Vec::new());
    for (path, page) in manual() {
        for rest in page.split("```toml\n").skip(1) {
            examples += 1;
            let layer = Layer::parse(&path, rest.split("```").next().unwrap(), &mut problems);
            layer.and_then(|mut layer| layer.sift(&mut problems));
        }
    }
    assert!(examples > 0 && problems.is_empty(), "{problems:#?}");
}

#[test]
fn every_link_in_the_manual_leads_to_a_file() {
    for (path, page) in manual() {
        for event in pulldown_cmark::Parser::new(&page) {
            if let pulldown_cmark::Event::Start(pulldown_cmark::Tag::Link { dest_url, .. }) = event
            {
                let file = dest_url.split('#').next().unwrap();
                let found =
                    file.is_empty() || file.contains("://") || path.with_file_name(file).exists();
                assert!(found, "{} links to {dest_url}", path.display());
            }
        }
    }
}
