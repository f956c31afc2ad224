//! GNU's programs and options, and the syntax of bash 4.

use super::Lack;
use crate::lint::code::Code;
use crate::lint::code::lookups::places;
use crate::shell::{Call, Word};
use crate::text::regex;

const LOWER_CASE: &str = "`tr` to change letter case";
const READ_LOOP: &str = "a `while read` loop";
const SHASUM: &str = "`shasum`";

/// Programs that macOS does not have, and what works on both systems.
const PROGRAMS: &[(&str, &str)] = &[
    ("timeout", "the hook's own `timeout` setting"),
    ("tac", "`sed '1!G;h;$!d'`"),
    ("nproc", "`getconf _NPROCESSORS_ONLN`"),
    ("flock", "`mkdir` as a lock"),
    ("setsid", "`nohup`"),
    ("shuf", "`sort -R`"),
    ("numfmt", "`awk`"),
    ("md5sum", SHASUM),
    ("sha1sum", SHASUM),
    ("sha256sum", SHASUM),
    ("python", "`python3`"),
    ("mapfile", READ_LOOP),
    ("readarray", READ_LOOP),
];

/// A program, the letters and the long forms of options that it lacks on macOS, and what to use instead.
const OPTIONS: &[(&str, &str, &[&str], &str)] = &[
    ("grep", "P", &["--perl-regexp"], "`grep -E`"),
    ("sed", "", &["--in-place", "--regexp-extended"], "`sed -E` and `sed -i.bak`"),
    ("stat", "c", &["--format", "--printf"], "`wc -c` for a size, `date -r FILE +%s` for a time"),
    ("date", "d", &["--date", "--iso-8601", "--rfc-3339"], "arithmetic on `date +%s`"),
    ("find", "", &["-printf", "-regextype", "-executable"], "`find -print` and `-perm`"),
    ("xargs", "d", &["--delimiter"], "`xargs -0`"),
    ("realpath", "ms", &["--relative-to", "--canonicalize-missing"], "`cd` and `pwd -P`"),
    ("readlink", "em", &[], "`readlink -f`"),
    ("du", "b", &["--bytes", "--max-depth"], "`du -k` and `du -d`"),
    ("base64", "w", &["--wrap"], "`base64 | tr -d '\\n'`"),
    ("cp", "", &["--parents"], "`mkdir -p` before `cp`"),
    ("mktemp", "", &["--suffix"], "a file inside `mktemp -d`"),
    ("declare", "Agnlu", &[], "plain variables, or `case` for a table"),
    ("typeset", "Agnlu", &[], "plain variables, or `case` for a table"),
    ("local", "Anlu", &[], "plain variables, or `case` for a table"),
    ("wait", "n", &[], "`wait PID`"),
    ("shopt", "", &["globstar", "lastpipe", "inherit_errexit"], "`find`, and no option of bash 4"),
];

/// What scripts fall back on where a GNU program is missing.
const STAND_INS: &[&str] =
    &["md5", "shasum", "cksum", "sysctl", "python3", "perl", "tail", "gtimeout", "gdate"];

/// A script with one of these knows which system it is on.
const SYSTEM_TESTS: &[&str] =
    &["Darwin", "darwin", "OSTYPE", "BASH_VERSINFO", "BASH_VERSION", "GNU"];

pub(super) fn lacks(code: &Code) -> Vec<Lack> {
    if SYSTEM_TESTS.iter().any(|word| code.text.contains(word)) {
        return Vec::new();
    }
    let mut lacks = syntax(code);
    for (index, call) in code.line.calls.iter().enumerate() {
        let Some((what, instead)) = lack_of(call) else { continue };
        if !has_alternative(code, index) {
            let offset = place_of(code, &what);
            lacks.push(Lack { what: format!("`{what}`"), instead, offset });
        }
    }
    lacks
}

fn lack_of(call: &Call) -> Option<(String, &'static str)> {
    let is_known = |word: &Word| OPTIONS.iter().any(|(name, ..)| word.source == *name);
    if call.is(&["xargs", "find"])
        && let Some(start) = call.words[1..].iter().position(is_known)
    {
        let (own, started) = call.words.split_at(start + 1);
        let part = |words: &[Word]| lack_of(&Call { words: words.to_vec(), flow: call.flow });
        return part(own).or_else(|| part(started));
    }
    let program = call.words[0].text()?;
    if let Some((_, instead)) = PROGRAMS.iter().find(|(name, _)| *name == program) {
        return Some((program, instead));
    }
    let arguments: Vec<String> = call.words[1..]
        .iter()
        .map(|word| word.text().unwrap_or_else(|| word.source.clone()))
        .collect();
    let options = arguments.iter().take_while(|word| *word != "--");
    for (_, letters, long, instead) in OPTIONS.iter().filter(|(name, ..)| *name == program) {
        for option in options.clone() {
            let name = option.split('=').next().unwrap_or_default();
            if long.contains(&name) {
                return Some((format!("{program} {name}"), instead));
            }
            if let Some(letter) =
                letters_of(option).chars().find(|letter| letters.contains(*letter))
            {
                return Some((format!("{program} -{letter}"), instead));
            }
        }
    }
    let value_of = |flag: &str| {
        let at = arguments.iter().position(|word| {
            letters_of(word).ends_with(flag) && letters_of(word).len() + 1 == word.len()
        })?;
        arguments.get(at + 1)
    };
    match program.as_str() {
        // BSD's `-i` takes the next word for the suffix of a backup.
        "sed" if value_of("i").is_some_and(|next| !next.is_empty() && !next.starts_with('.')) => {
            Some(("sed -i".to_owned(), "`sed -i.bak`"))
        }
        "sed" => gnu_escape(&arguments)
            .map(|escape| (format!("sed {escape}"), "`sed -E` with `[[:space:]]` and the like")),
        "head" if value_of("n").or(value_of("c")).is_some_and(|count| count.starts_with('-')) => {
            Some(("head -n -".to_owned(), "`sed '$d'`"))
        }
        "date" if arguments.iter().any(|word| regex!(r"^.?\+.*%\d?N").is_match(word)) => {
            Some(("date +%N".to_owned(), "whole seconds"))
        }
        _ => None,
    }
}

/// BSD's sed takes these for plain characters, and so matches something else with no error.
fn gnu_escape(arguments: &[String]) -> Option<&str> {
    let is_extended = arguments.iter().any(|word| letters_of(word).contains(['E', 'r']));
    let letters = if is_extended { "sSwWbLU" } else { "sSwWbLU+?|" };
    let scripts = arguments.iter().filter(|word| word.contains('/') && !word.starts_with("s|"));
    let mut escapes = scripts.flat_map(|script| regex!(r"\\.").find_iter(script));
    escapes
        .find(|escape| escape.as_str().ends_with(|last| letters.contains(last)))
        .map(|escape| escape.as_str())
}

/// The letters of `-abc`, and of `-c%s` the `c`.
fn letters_of(word: &str) -> &str {
    let letters = word.strip_prefix('-').unwrap_or_default();
    // What follows `-I` is its value, as in `date -Iseconds`.
    letters
        .split(|next: char| !next.is_ascii_alphabetic() || next == 'I')
        .next()
        .unwrap_or_default()
}

/// Whether the script first looks for the program, or tries another way beside this call.
fn has_alternative(code: &Code, index: usize) -> bool {
    let calls = &code.line.calls;
    let (call, program) = (&calls[index], calls[index].program());
    let looks_for_it = |other: &Call| {
        let name = other.program();
        let is_probe = other.is(&["command", "which", "type", "hash"])
            || ["has", "have", "exists"].iter().any(|word| name.contains(word));
        (is_probe && other.words[1..].iter().any(|word| word.source == program))
            || other.source() == format!("{program} --version")
    };
    let is_other_way = |other: &Call| {
        // `stat` and `date` are told apart by trying one in an `if`.
        let is_either_or = other.flow.fallback
            || call.flow.fallback
            || (call.is(&["stat", "date"]) && (other.flow.conditional || call.flow.conditional));
        let is_same_job = other.program() == program || other.is(STAND_INS);
        is_either_or && is_same_job && lack_of(other).is_none()
    };
    let nearby = &calls[index.saturating_sub(3)..calls.len().min(index + 4)];
    calls.iter().any(looks_for_it) || nearby.iter().any(is_other_way)
}

/// The parser gives no places inside substitutions, so the call is sought in the text.
fn place_of(code: &Code, what: &str) -> usize {
    let program = what.split(' ').next().unwrap_or_default();
    let option = what.split(' ').nth(1).unwrap_or_default().trim_start_matches(['-', '+', '%']);
    let mut calls = places(&code.text, program).filter(|&at| {
        let rest = code.text[at + program.len()..].lines().next().unwrap_or_default();
        let is_command = code.text[..at]
            .trim_end_matches([' ', '\t'])
            .chars()
            .next_back()
            .is_none_or(|last| "\n;|&(`!{".contains(last));
        let has_option =
            rest.split(' ').any(|word| word.starts_with(['-', '+']) && word.contains(option));
        if option.is_empty() { is_command } else { has_option }
    });
    calls.next().or_else(|| places(&code.text, program).next()).unwrap_or_default()
}

fn syntax(code: &Code) -> Vec<Lack> {
    let patterns = [
        ("${", regex!(r"\$\{\w+(?:\[[^\]]*\])?(?:,,?|\^\^?|@[QULu])\}"), LOWER_CASE),
        ("[-", regex!(r"\$\{\w+\[-\d+\]\}"), "`${list[${#list[@]}-1]}`"),
        ("[[", regex!(r"\[\[ +(?:! +)?-v +\w+"), "`[ -n \"${name+set}\" ]`"),
        ("&>>", regex!(r" &>>"), "`>>FILE 2>&1`"),
        (" |& ", regex!(r" \|& "), "`2>&1 |`"),
        (";&", regex!(r"(?:^|\s);;?&\s*$"), "a separate `case`"),
        ("EPOCH", regex!(r"\$\{?EPOCH(?:SECONDS|REALTIME)\b(?:[^:-]|$)"), "`date +%s`"),
        (
            "/proc/",
            regex!(r"[\s<]\x22?/proc/(?:\$|self|cpuinfo|meminfo|uptime|loadavg|sys/)[^\s\x22]*"),
            "`ps`, `sysctl` or `uuidgen`",
        ),
        (")T", regex!(r"%\([^)]*\)T"), "`date`"),
    ];
    let mut lacks = Vec::new();
    let mut offset = 0;
    for line in code.text.split_inclusive('\n') {
        for (mark, pattern, instead) in patterns.iter().filter(|(mark, ..)| line.contains(mark)) {
            let is_tested_for = *mark == "/proc/"
                && ["||", "[ ", "/dev/null", "/fd/"].iter().any(|sign| line.contains(sign));
            if !is_tested_for && let Some(found) = pattern.find(line) {
                let what = format!("`{}`", found.as_str().trim());
                lacks.push(Lack { what, instead, offset: offset + found.start() });
            }
        }
        offset += line.len();
    }
    lacks
}
