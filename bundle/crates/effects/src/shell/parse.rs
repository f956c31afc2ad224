//! The parser, behind limits that keep it quick and within its stack.

use std::ops::Range;

use anyhow::{Result, anyhow, ensure};
use rable::{Node, NodeKind};

/// Bytes of shell code. The bodies of heredocs do not count.
const CODE_LIMIT: usize = 256 << 10;
const NESTING_LIMIT: usize = 48;
/// Longer code gets a stack of its own, since a list is parsed into a tree as deep as it is long.
const SHORT_CODE: usize = 2 << 10;
const STACK_PER_BYTE: usize = 2 << 10;
const BASE_STACK: usize = 8 << 20;
const LONG_DOCUMENT: usize = 256 << 10;

#[derive(Default)]
struct Measures {
    /// Of the code outside heredocs.
    size: usize,
    /// What seems to be the body of the longest heredoc.
    document: Range<usize>,
}

/// The body of a long heredoc, for which the parser would take nine times its size.
pub fn long_document(code: &str) -> Option<Range<usize>> {
    let body = (code.len() > LONG_DOCUMENT).then(|| measure(code).ok())??.document;
    // Only in a heredoc can a line be a lone bracket.
    let is_body = || is_valid(&format!("{})\n", &code[..body.start]));
    (body.len() > LONG_DOCUMENT && is_body()).then_some(body)
}

pub fn with_tree<T: Send>(code: &str, walk: impl FnOnce(&[Node]) -> Result<T> + Send) -> Result<T> {
    let size = measure(code)?.size;
    let work = || walk(&tree(code)?);
    if size <= SHORT_CODE {
        return work();
    }
    std::thread::scope(|scope| {
        let roomy = std::thread::Builder::new().stack_size(BASE_STACK + size * STACK_PER_BYTE);
        roomy.spawn_scoped(scope, work)?.join().map_err(|_| anyhow!("the parser has failed"))?
    })
}

pub fn is_valid(code: &str) -> bool {
    with_tree(code, |_| Ok(())).is_ok()
}

/// The words of `text`, which need not be a command.
pub fn words(text: &str) -> Result<Vec<Node>> {
    measure(text)?;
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

/// Fails if the code is past a limit.
fn measure(code: &str) -> Result<Measures> {
    let (mut measures, mut depth) = (Measures::default(), 0_usize);
    let mut rest = code;
    while let Some(line) = rest.split_inclusive('\n').next() {
        rest = &rest[line.len()..];
        measures.size += line.len();
        ensure!(measures.size <= CODE_LIMIT, "it is longer than {} KiB", CODE_LIMIT >> 10);
        for byte in line.bytes() {
            match byte {
                b'(' | b'{' => depth += 1,
                b')' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            ensure!(depth <= NESTING_LIMIT, "it is nested too deeply");
        }
        for delimiter in line.split("<<").skip(1).filter_map(heredoc_delimiter) {
            let body = rest.split_inclusive('\n').take_while(|line| line.trim() != delimiter);
            let (start, length) = (code.len() - rest.len(), body.map(str::len).sum::<usize>());
            let Some(end_line) = rest[length..].split_inclusive('\n').next() else { continue };
            // The parser itself takes the tabs off after `<<-`.
            let is_plain = end_line.starts_with(delimiter) && !line.contains("<<-");
            if is_plain && length > measures.document.len() {
                measures.document = start..start + length;
            }
            rest = &rest[length + end_line.len()..];
        }
    }
    Ok(measures)
}

fn heredoc_delimiter(after_operator: &str) -> Option<&str> {
    let word = after_operator.trim_start_matches(['-', ' ', '\'', '"', '\\']);
    let delimiter = word.split(|c: char| c.is_whitespace() || "'\";|&<>()".contains(c)).next()?;
    (!delimiter.is_empty()).then_some(delimiter)
}
