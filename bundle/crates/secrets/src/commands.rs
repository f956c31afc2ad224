//! Places that hold a secret without naming it: a URL, a cookie, and the arguments of some programs.

use std::ops::Range;

use crate::extent::value_at;
use crate::name::Name;
use crate::text::{
    has_letter, is_name_byte, is_quote, line_before, line_from, offset_in, run_before, run_of,
    starts_like,
};
use crate::value::{self, Tie};
use crate::{Found, PASSWORD, SECRET, chance};

/// Given the text and where the opening stands in it.
type Detector = fn(&str, Range<usize>) -> Option<Range<usize>>;

pub const OPENINGS: &[(&str, Detector)] = &[
    ("://", url_password),
    ("@tcp(", data_source_password),
    (":5432:", last_field),
    ("sqlplus ", after_user),
    ("smbclient ", after_user),
    ("wandb login", last_argument),
    ("mc alias set", last_argument),
    (" -p", short_flag),
    (" -a", short_flag),
    (" -w", short_flag),
    (" -u", user_and_password),
    ("--user", user_and_password),
    ("htpasswd -", batch_password),
    ("ConvertTo-SecureString ", next_argument),
    ("--password-stdin", piped),
    ("--with-token", piped),
    ("chpasswd", piped),
    ("sudo -S", piped),
    ("secret put ", piped),
    (COOKIE, |_, _| None),
];
const COOKIE: &str = "cookie";

/// Programs, and the short flag that gives each a password.
const SHORT_FLAGS: &[(&str, &str)] = &[
    ("mysql", "-p"),
    ("mariadb", "-p"),
    ("sshpass", "-p"),
    ("mongo", "-p"),
    (" login ", "-p"),
    ("twine ", "-p"),
    ("cqlsh", "-p"),
    ("cypher-shell", "-p"),
    ("7z ", "-p"),
    ("security ", "-p"),
    ("security ", "-w"),
    ("ldap", "-w"),
    ("sqlcmd", "-P"),
    ("mosquitto", "-P"),
    ("ipmitool", "-P"),
    ("zip ", "-P"),
    ("redis-cli", "-a"),
    ("valkey-cli", "-a"),
];

pub fn at(text: &str, start: usize, found: &mut Vec<Found>) {
    let rest = &text.as_bytes()[start..];
    let Some((opening, detector)) = OPENINGS.iter().find(|(opening, _)| starts_like(rest, opening))
    else {
        return;
    };
    let end = start + opening.len();
    if *opening == COOKIE {
        cookies(text, end, found);
    }
    found.extend(detector(text, start..end).map(|range| Found { range, kind: PASSWORD }));
}

fn after_blanks(text: &str, start: usize) -> usize {
    start + run_of(&text[start..], 32, |byte| byte == b' ' || byte == b'\t').len()
}

fn range_of(text: &str, part: &str) -> Range<usize> {
    offset_in(text, part)..offset_in(text, part) + part.len()
}

/// `scheme://user:password@host` and `scheme://token@host`. The last `@` counts, and a `/` ends
/// nothing, since people leave both in a password.
fn url_password(text: &str, opening: Range<usize>) -> Option<Range<usize>> {
    let url = run_of(&text[opening.end..], 512, |byte| {
        byte.is_ascii_graphic() && !is_quote(byte) && byte != b'\\'
    });
    let first_at = url.find('@')?;
    let host_end = url[first_at..].find(['/', ',']).map_or(url.len(), |at| first_at + at);
    let (user_info, _) = url[..host_end].rsplit_once('@')?;
    let Some((user, password)) = user_info.split_once(':') else {
        // With 32 hexadecimal digits it is the public part of an error tracker's address.
        let is_token = !user_info.contains('/')
            && user_info.len() >= 20
            && chance::is_surely_generated(user_info);
        return (is_token && !(user_info.len() == 32 && value::is_hex(user_info)))
            .then(|| range_of(text, user_info));
    };
    if user.contains(['?', ',', '[', '<', '/']) || password == user || password.len() < 3 {
        return None;
    }
    let is_real = if password.contains('/') {
        value::is_secret(Name::Login, password, Tie::Plain)
    } else {
        chance::is_surely_generated(password) && !value::is_blanked(password)
            || !value::is_stand_in(password)
    };
    is_real.then(|| range_of(text, password))
}

/// `user:password@tcp(host)`, as Go's MySQL driver takes it.
fn data_source_password(text: &str, opening: Range<usize>) -> Option<Range<usize>> {
    let login =
        run_before(&text[..opening.start], 200, |byte| byte.is_ascii_graphic() && !is_quote(byte));
    let (_, password) = login.split_once(':')?;
    value::is_secret(Name::Password, password, Tie::Plain).then(|| range_of(text, password))
}

fn command_before(text: &str, end: usize) -> &str {
    // A command may go on over several lines.
    let mut command = run_before(&text[..end], 300, |byte| !b";|&".contains(&byte));
    while let Some((at, _)) =
        command.match_indices('\n').find(|(at, _)| !command[..*at].trim_end().ends_with('\\'))
    {
        command = &command[at + 1..];
    }
    command
}

fn short_flag(text: &str, opening: Range<usize>) -> Option<Range<usize>> {
    let (command, flag) =
        (command_before(text, opening.start + 1), &text[opening.start + 1..opening.end]);
    let (program, _) = SHORT_FLAGS
        .iter()
        .find(|(program, listed)| *listed == flag && command.contains(program))?;
    let start = after_blanks(text, opening.end);
    let word = run_of(&text[start..], 200, |byte| !byte.is_ascii_whitespace());
    // After `mysql -p` and a space comes the database, and `docker run -p` takes ports.
    let is_database = start > opening.end && ["mysql", "mariadb"].contains(program);
    let is_ports = word.contains(':') && !has_letter(word);
    let is_other_flag = word.starts_with('-') && !chance::is_surely_generated(word);
    let is_end_of_quote = word.starts_with('`');
    if is_database || is_ports || is_other_flag || is_end_of_quote {
        return None;
    }
    let is_prose = word.bytes().all(|byte| byte.is_ascii_lowercase() || b".,".contains(&byte));
    value_at(
        text,
        start,
        Name::Password,
        if is_prose && start > opening.end { Tie::Pointed } else { Tie::Plain },
    )
}

/// `curl -u user:password`. For `docker run` the same names a user and a group.
fn user_and_password(text: &str, opening: Range<usize>) -> Option<Range<usize>> {
    let start = after_blanks(text, opening.end + usize::from(text[opening.end..].starts_with('=')));
    let user = run_of(&text[start..], 200, |byte| is_name_byte(byte) || b"\"'@+/=".contains(&byte));
    text[start + user.len()..].strip_prefix(':')?;
    let tie = if command_before(text, opening.start + 1).contains("curl ") {
        Tie::Plain
    } else {
        Tie::Beside
    };
    // Some services take a key as the user, and no password.
    let key = user.trim_start_matches(['"', '\'']);
    let password = value_at(text, start + user.len() + 1, Name::Password, tie);
    password.or_else(|| {
        (tie == Tie::Plain && value::is_secret(Name::Key, key, tie)).then(|| range_of(text, key))
    })
}

fn next_argument(text: &str, opening: Range<usize>) -> Option<Range<usize>> {
    let skipped = if text[opening.end..].starts_with("-String ") { "-String ".len() } else { 0 };
    value_at(text, opening.end + skipped, Name::Password, Tie::Pointed)
}

/// `htpasswd` takes a password as an argument only with `-b`.
fn batch_password(text: &str, opening: Range<usize>) -> Option<Range<usize>> {
    let flags = run_of(&text[opening.end..], 16, |byte| byte.is_ascii_alphabetic());
    if flags.contains('b') { last_argument(text, opening) } else { None }
}

fn last_argument(text: &str, opening: Range<usize>) -> Option<Range<usize>> {
    let arguments = line_from(&text[opening.end..], 300).split(' ').skip(1);
    let last = arguments.take_while(|word| !["|", ">", ">>", "&&"].contains(word)).last()?;
    value_at(text, offset_in(text, last), Name::Password, Tie::Pointed)
}

/// `host:5432:database:user:password`, as in `.pgpass`.
fn last_field(text: &str, opening: Range<usize>) -> Option<Range<usize>> {
    let fields = run_of(&text[opening.end..], 300, |byte| byte.is_ascii_graphic());
    value_at(text, offset_in(text, fields.splitn(3, ':').nth(2)?), Name::Password, Tie::Bare)
}

/// An argument that is `user/password@database` or `user%password`.
fn after_user(text: &str, opening: Range<usize>) -> Option<Range<usize>> {
    for argument in line_from(&text[opening.end..], 300).split(' ') {
        let login = argument.trim_matches(['"', '\'']);
        let user = run_of(login, 64, is_name_byte);
        if let Some(rest) = login[user.len()..].strip_prefix(['/', '%'])
            && !user.is_empty()
        {
            let password = rest.rsplit_once('@').map_or(rest, |(password, _)| password);
            let is_secret = value::is_secret(Name::Password, password, Tie::Pointed);
            return is_secret.then(|| range_of(text, password));
        }
    }
    None
}

/// `echo password | program`.
pub fn piped(text: &str, opening: Range<usize>) -> Option<Range<usize>> {
    let (source, _) = line_before(&text[..opening.start], 300).rsplit_once('|')?;
    let word = source.split_whitespace().last()?.trim_matches(['"', '\'']);
    let word = if text[opening].starts_with("chpasswd") { word.split_once(':')?.1 } else { word };
    let is_printed = source.contains("echo ") || source.contains("printf ");
    (is_printed && value::is_secret(Name::Password, word, Tie::Pointed))
        .then(|| range_of(text, word))
}

/// Each generated value of a `Cookie` or `Set-Cookie` header.
fn cookies(text: &str, end: usize, found: &mut Vec<Found>) {
    let sign = run_of(&text[end..], 6, |byte| b":= \\".contains(&byte) || is_quote(byte));
    if sign.trim().is_empty() {
        return;
    }
    let mut start = end + sign.len();
    loop {
        let name = run_of(&text[start..], 64, is_name_byte);
        let Some(rest) = text[start + name.len()..].strip_prefix('=') else { return };
        let cookie = run_of(rest, 4096, |byte| {
            byte.is_ascii_graphic() && !b";\\".contains(&byte) && !is_quote(byte)
        });
        let range = range_of(text, cookie);
        if value::is_secret(Name::Key, cookie, Tie::Plain) {
            found.push(Found { range: range.clone(), kind: SECRET });
        }
        let separator = run_of(&text[range.end..], 2, |byte| byte == b';' || byte == b' ');
        if !separator.starts_with(';') {
            return;
        }
        start = range.end + separator.len();
    }
}
