//! Colour and progress, for a person at a terminal. A pipe, or `NO_COLOR`, gets plain text.

use std::fmt::Display;
use std::sync::LazyLock;
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

static HAS_COLOUR: LazyLock<bool> =
    LazyLock::new(|| AutoStream::choice(&std::io::stdout()) != ColorChoice::Never);

pub fn good(text: impl Display) -> String {
    paint(AnsiColor::Green.on_default(), text)
}

pub fn caution(text: impl Display) -> String {
    paint(AnsiColor::Yellow.on_default(), text)
}

pub fn bad(text: impl Display) -> String {
    paint(AnsiColor::Red.on_default(), text)
}

pub fn strong(text: impl Display) -> String {
    paint(Style::new().bold(), text)
}

pub fn faint(text: impl Display) -> String {
    paint(Style::new().dimmed(), text)
}

/// A unified diff in git's colours.
pub fn diff(diff: &str) -> String {
    let mut painted = String::new();
    let mut is_in_hunk = false;
    for line in diff.split_terminator('\n') {
        is_in_hunk |= line.starts_with("@@");
        painted += &match line.as_bytes().first() {
            Some(b'-' | b'+') if !is_in_hunk => strong(line),
            Some(b'-') => bad(line),
            Some(b'+') => good(line),
            Some(b'@') => paint(AnsiColor::Cyan.on_default(), line),
            _ => line.to_owned(),
        };
        painted.push('\n');
    }
    painted
}

/// Shows on stderr that long work goes on, until it is dropped. `inc` counts towards `total`.
pub fn progress(what: &'static str, total: Option<u64>) -> ProgressBar {
    let (bar, template) = match total {
        Some(total) => (ProgressBar::new(total), "{msg} {bar:30} {pos}/{len}"),
        None => (ProgressBar::new_spinner(), "{msg} {spinner} {elapsed}"),
    };
    let style = ProgressStyle::with_template(template).expect("a valid template");
    let bar = bar.with_style(style).with_message(what).with_finish(ProgressFinish::AndClear);
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}

fn paint(style: Style, text: impl Display) -> String {
    if *HAS_COLOUR { format!("{style}{text}{style:#}") } else { text.to_string() }
}
