//! Prints what would be masked in the files that stdin lists, one path a line. It measures false masks:
//! `git ls-files | cargo run --release -p hookwright-secrets --example masks`.

use std::io::{BufRead, Write};
use std::time::{Duration, Instant};

fn main() -> std::io::Result<()> {
    let mut out = std::io::stdout().lock();
    let (mut bytes, mut masks, mut spent) = (0, 0, Duration::ZERO);
    for path in std::io::stdin().lock().lines() {
        let path = path?;
        let Ok(text) = std::fs::read_to_string(&path) else { continue };
        let started = Instant::now();
        let all: Vec<_> = hookwright_secrets::find(&text).collect();
        spent += started.elapsed();
        (bytes, masks) = (bytes + text.len(), masks + all.len());
        for found in all {
            let before = &text
                [text.ceil_char_boundary(found.range.start.saturating_sub(50))..found.range.start];
            let value = hookwright_base::text::cut(&text[found.range], 60);
            writeln!(
                out,
                "{}\t{}«{}»\t{path}",
                found.kind,
                before.escape_debug(),
                value.escape_debug()
            )?;
        }
    }
    writeln!(out, "{masks} masks in {bytes} bytes, found in {spent:?}")
}
