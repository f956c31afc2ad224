//! The parser, behind limits that keep it quick and within its stack.

use anyhow::{Result, anyhow, ensure};
use rable::{Node, NodeKind};

/// Bytes of shell code. The bodies of heredocs do not count.
const CODE_LIMIT: usize = 256 << 10;
const NESTING_LIMIT: usize = 48;
/// Longer code gets a stack of its own, since a list is parsed into a tree as deep as it is long.
const SHORT_CODE: usize = 2 << 10;
const STACK_PER_BYTE: usize = 2 << 10;
const BASE_STACK: usize = 8 << 20;

pub fn with_tree<T: Send>(code: &str, walk: impl FnOnce(&[Node]) -> Result<T> + Send) -> Result<T> {
    let size = checked_size(code)?;
    let work = || walk(&tree(code)?);
    if size <= SHORT_CODE {
        return work();
    }
    std::thread::scope(|scope| {
        let roomy = std::thread::Builder::new().stack_size(BASE_STACK + size * STACK_PER_BYTE);
        roomy
            .spawn_scoped(scope, work)?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

pub fn is_valid(code: &str) -> bool {
    with_tree(code, |_| Ok(())).is_ok()
}

/// The words of `text`, which need not be a command.
pub fn words(text: &str) -> Result<Vec<Node>> {
    checked_size(text)?;
    let first = tree(&format!(": {text}"))?.into_iter().next();
    match first.map(|node| node.kind) {
        Some(NodeKind::Command { mut words, .. }) => Ok(words.split_off(1)),
        _ => Err(anyhow!("it is not valid shell")),
    }
}

fn tree(code: &str) -> Result<Vec<Node>> {
    // With extended globs on from the start, `!(command)` would be a pattern.
    let parsed = rable::parse(code, false).or_else(|_| rable::parse(code, true));
    parsed.map_err(|error| anyhow!("it is not valid shell ({error})"))
}

/// The size of the code outside heredocs, if it is within the limits.
fn checked_size(code: &str) -> Result<usize> {
    let (mut size, mut depth) = (0, 0_usize);
    let mut lines = code.split_inclusive('\n');
    while let Some(line) = lines.next() {
        size += line.len();
        ensure!(size <= CODE_LIMIT, "it is longer than {} KiB", CODE_LIMIT >> 10);
        for byte in line.bytes() {
            match byte {
                b'(' | b'{' => depth += 1,
                b')' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            ensure!(depth <= NESTING_LIMIT, "it is nested too deeply");
        }
        for delimiter in line.split("<<").skip(1).filter_map(heredoc_delimiter) {
            let mut rest = lines.clone();
            if rest.any(|line| line.trim() == delimiter) {
                lines = rest;
            }
        }
    }
    Ok(size)
}

fn heredoc_delimiter(after_operator: &str) -> Option<&str> {
    let word = after_operator.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    let delimiter = word.split(|c: char| c.is_whitespace() || "'\";|&<>()".contains(c)).next()?;
    (!delimiter.is_empty()).then_some(delimiter)
}
