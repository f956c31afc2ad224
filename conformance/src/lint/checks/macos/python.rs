//! The syntax and the library of Python 3.10 and later.

use regex_lite::Captures;

use super::Lack;
use crate::lint::code::{Code, Language, Program, blanked};
use crate::text::regex;

const POSTPONE: &str = "`from __future__ import annotations`";
const OLDER: &str = "what Python 3.9 has";

/// Whether the hook takes whichever `python3` is on the PATH, and not one that uv or a wrapper picks.
pub(super) fn is_started_by_system(program: &Program) -> bool {
    let is_system =
        |name: &str| ["python", "python3", "/usr/bin/python3", "/usr/bin/python"].contains(&name);
    let calls = &program.codes[0].line.calls;
    if calls.iter().any(|call| call.words[0].text().is_some_and(|name| is_system(&name))) {
        return true;
    }
    let is_started_directly =
        calls.iter().any(|call| call.script().is_some_and(|(_, direct)| direct));
    let first = program.codes.get(1).filter(|code| code.language == Language::Python);
    is_started_directly
        && first.is_some_and(|code| is_system(code.shebang.trim_start_matches("/usr/bin/env ")))
}

pub(super) fn lacks(code: &Code) -> Vec<Lack> {
    let mut lacks = Vec::new();
    if code.shebang.ends_with("python") {
        lacks.push(Lack { what: "`python`".to_owned(), instead: "`python3`", offset: 0 });
    }
    if code.text.contains("version_info") {
        return lacks;
    }
    let same_quotes_inside =
        regex!(r#"\bf"[^"\n{]*\{[\w.]+(?:\[|\.get\()"|\bf'[^'\n{]*\{[\w.]+(?:\[|\.get\()'"#);
    if let Some(found) = same_quotes_inside.find(&code.text) {
        let what = "an f-string's own quotes inside its braces".to_owned();
        lacks.push(Lack { what, instead: "the other kind of quotes", offset: found.start() });
    }
    let string_or_comment = regex!(r#""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|#.*"#);
    let text = string_or_comment.replace_all(&code.text, |found: &Captures| blanked(&found[0]));
    if !text.contains("__future__ import annotations") {
        let what = "`|` in an annotation".to_owned();
        lacks.extend(union_annotation(&text).map(|offset| Lack {
            what,
            instead: POSTPONE,
            offset,
        }));
    }
    let newer = [
        (
            " | ",
            regex!(r"^\w+ *= *(?:str|int|float|bool|bytes|dict|list|tuple|Path)(?:\[.*\])? \| "),
            "`|` between types",
            "`Union` or `Optional`",
        ),
        ("match ", regex!(r"^\s*match +[^=\s].*:\s*$"), "`match`", "`if` and `elif`"),
        ("except", regex!(r"^\s*except *\*"), "`except*`", OLDER),
        ("type ", regex!(r"^type +\w+(?:\[.*\])? *="), "a `type` statement", "a plain assignment"),
        ("[", regex!(r"^\s*(?:def|class) +\w+\["), "type parameters", "`TypeVar`"),
        (
            "isinstance",
            regex!(r"isinstance\([^()]*, *\w+ *\| *\w"),
            "`|` in `isinstance`",
            "a tuple",
        ),
        ("tomllib", regex!(r"^(?:import|from) +.*\btomllib\b"), "`tomllib`", "JSON, or a fallback"),
        (
            "UTC",
            regex!(r"^from datetime import .*\bUTC\b|\b(?:datetime|dt)\.UTC\b"),
            "`datetime.UTC`",
            "`timezone.utc`",
        ),
        (
            "StrEnum",
            regex!(r"^from enum import .*\bStrEnum\b|\benum\.StrEnum\b"),
            "`StrEnum`",
            "`(str, Enum)`",
        ),
        (
            "typing",
            regex!(
                r"^from typing import .*\b(?:Self|Never|NotRequired|Required|TypeAlias|TypeGuard|ParamSpec|LiteralString|Unpack|override|assert_never)\b"
            ),
            "a new name of `typing`",
            OLDER,
        ),
        (
            "itertools",
            regex!(r"itertools(?:\.| import .*)\b(?:pairwise|batched)\b"),
            "a new name of `itertools`",
            OLDER,
        ),
        (
            "dataclass",
            regex!(r"dataclass\(.*\b(?:slots|kw_only) *="),
            "`slots` or `kw_only` of a dataclass",
            OLDER,
        ),
        ("strict", regex!(r"\bzip\(.*\bstrict *="), "`zip(strict=)`", OLDER),
    ];
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        for (mark, pattern, what, instead) in &newer {
            if line.contains(mark) && pattern.is_match(line) {
                lacks.push(Lack { what: (*what).to_owned(), instead, offset });
            }
        }
        offset += line.len();
    }
    lacks
}

/// The first `A | B` that Python evaluates: in a signature, or on a variable outside any function.
fn union_annotation(text: &str) -> Option<usize> {
    let union =
        regex!(r"(?:\w *:|->) *[\w.]+(?:[\w.\[\], ]*\])? *\| *\w|(?:\w *:|->) *[\w.]+\[[^=:]*\|");
    let variable = regex!(r"^\s*\w+ *:");
    // The indentation of each `def` and `class` that the line is inside, and whether it is a `def`.
    let mut scopes: Vec<(usize, bool)> = Vec::new();
    let (mut offset, mut open_brackets, mut is_in_signature) = (0, 0_usize, false);
    for line in text.split_inclusive('\n') {
        let statement = line.trim_start();
        let starts_statement = open_brackets == 0 && !statement.is_empty();
        if starts_statement {
            let indentation = line.len() - statement.len();
            scopes.retain(|(outer, _)| *outer < indentation);
            is_in_signature = statement.trim_start_matches("async ").starts_with("def ");
            if is_in_signature || statement.starts_with("class ") {
                scopes.push((indentation, is_in_signature));
            }
        }
        let is_local = scopes.last().is_some_and(|(_, is_function)| *is_function);
        if line.contains('|')
            && (is_in_signature || (starts_statement && !is_local && variable.is_match(line)))
            && let Some(found) = union.find(line)
        {
            return Some(offset + found.start());
        }
        open_brackets = (open_brackets + line.matches(['(', '[', '{']).count())
            .saturating_sub(line.matches([')', ']', '}']).count());
        offset += line.len();
    }
    None
}
