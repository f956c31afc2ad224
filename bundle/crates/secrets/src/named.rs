//! Secrets known by what stands before them: a key's name, a flag, a header or a URL's user.

use super::value::{self, has_digit, has_letter, is_among, looks_random};
use super::{Found, at_word_start, run_before, run_of};

pub const PASSWORD: &str = "password";
pub const SECRET: &str = "secret";

const NAME_LIMIT: usize = 64;
/// How much of a value is read to judge it.
const SAMPLE: usize = 160;

/// Given the text, the start of the opening and its end.
type Detector = fn(&str, usize, usize) -> Option<Found>;

pub const OPENINGS: &[(&str, Detector)] = &[
    ("://", url_password),
    (":", assignment),
    ("=", assignment),
    (">", element),
    ("--", long_flag),
    ("-p", short_flag),
    ("-P", short_flag),
    ("-a", short_flag),
    ("-u", short_flag),
    ("Bearer ", bearer),
    ("bearer ", bearer),
    ("password ", after_keyword),
    ("PASSWORD ", after_keyword),
    ("IDENTIFIED BY ", after_keyword),
    ("identified by ", after_keyword),
];

/// Programs, and the short flag that gives each a password.
const SHORT_FLAGS: &[(&str, &str)] = &[
    ("mysql", "-p"),
    ("mariadb", "-p"),
    ("sshpass", "-p"),
    ("mongo", "-p"),
    (" login ", "-p"),
    ("sqlcmd", "-P"),
    ("redis-cli", "-a"),
    ("curl ", "-u"),
];

/// Before `token` or `key`, these name something that opens no door.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "page", "next", "continuation", "pagination", "sync", "cursor", "resume", "idempotency",
    "cancel", "cancellation", "csrf", "xsrf", "request", "public", "publishable", "pub", "cache",
    "gpg", "host", "primary", "foreign", "partition", "sort", "object", "storage", "site", "eos",
    "bos", "pad",
];
#[rustfmt::skip]
const KEY_KINDS: &[&str] = &[
    "api", "secret", "access", "private", "signing", "encryption", "master", "auth", "account",
    "license", "subscription", "service", "app", "admin", "client", "shared", "session", "role",
];

#[derive(Clone, Copy, PartialEq)]
enum Name {
    Password,
    Secret,
    /// A name that hashes and ids have too.
    Vague,
}

#[derive(Clone, Copy, PartialEq)]
enum Setting {
    /// An environment variable, a flag or a URL: what follows is a value for certain.
    Plain,
    /// A string in code or data, which may be a label.
    Quoted,
    /// YAML, an INI file or code, where it may be an expression.
    Bare,
}

pub fn at(text: &str, start: usize) -> Option<Found> {
    let rest = &text.as_bytes()[start..];
    let opens =
        |opening: &str| opening.as_bytes()[0] == rest[0] && rest.starts_with(opening.as_bytes());
    let (opening, detector) = OPENINGS.iter().find(|(opening, _)| opens(opening))?;
    detector(text, start, start + opening.len())
}

/// The whole value of a field of structured data, if the field's name makes it a secret.
pub fn in_field(name: &str, value: &str) -> Option<Found> {
    let sample = run_of(value, SAMPLE, |_| true);
    let name = classify(name).filter(|name| is_secret(*name, sample, Setting::Quoted))?;
    Some(Found { range: 0..value.len(), kind: name.kind() })
}

impl Name {
    fn kind(self) -> &'static str {
        if self == Self::Password { PASSWORD } else { SECRET }
    }
}

fn classify(name: &str) -> Option<Name> {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
    // Nearly every name is turned away by its last two letters.
    let ending = name.as_bytes().last_chunk::<2>()?;
    if !is_among(
        ending,
        &["rd", "wd", "se", "ss", "pw", "et", "en", "ey", "th", "ls", "al", "ta", "at"],
    ) {
        return None;
    }
    let words: Vec<&[u8]> = value::words(name).collect();
    let (last, earlier) = words.split_last()?;
    let last = last.to_ascii_lowercase();
    let ends = |endings: &[&str]| endings.iter().any(|ending| last.ends_with(ending.as_bytes()));
    let follows = |list: &[&str]| earlier.last().is_some_and(|word| is_among(word, list));
    let is_capitals = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    match last.as_slice() {
        _ if ends(&["password", "passwd", "passphrase"]) => Some(Name::Password),
        b"pwd" | b"pw" => Some(Name::Password),
        b"pass" if is_capitals && !earlier.is_empty() => Some(Name::Password),
        b"pass" if follows(&["db", "smtp", "user", "admin", "auth"]) => Some(Name::Password),
        _ if ends(&["secret", "apikey", "secretkey", "accesskey", "privatekey"]) => {
            Some(Name::Secret)
        }
        b"token" | b"key" if follows(HARMLESS) => None,
        b"token" if earlier.is_empty() && !is_capitals => Some(Name::Vague),
        b"token" | b"authtoken" | b"accesstoken" | b"apitoken" => Some(Name::Secret),
        b"key" if follows(KEY_KINDS) => Some(Name::Secret),
        b"base" | b"data" if follows(&["key"]) => Some(Name::Secret),
        b"key" | b"pat" if is_capitals && !earlier.is_empty() => Some(Name::Vague),
        b"auth" | b"pass" if earlier.is_empty() && !is_capitals => Some(Name::Vague),
        b"credential" | b"credentials" => Some(Name::Vague),
        _ => None,
    }
}

fn is_secret(name: Name, value: &str, setting: Setting) -> bool {
    let least = match (name, setting) {
        (Name::Password, Setting::Plain) => 4,
        (Name::Password, _) => 6,
        (Name::Secret, _) => 8,
        (Name::Vague, _) => 16,
    };
    let is_code = setting == Setting::Bare && is_code(value);
    if value.len() < least || is_code || value::is_stand_in(value) {
        return false;
    }
    let names_itself = || {
        let is_label =
            |word| is_among(word, &["password", "pass", "pwd", "pw", "secret", "token", "key"]);
        !looks_random(value) && value::words(value).any(is_label)
    };
    let is_mixed =
        has_letter(value) && (has_digit(value) || value.contains(['!', '@', '#', '%', '^']));
    let is_long_word = value.len() >= 16 && value.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_long_phrase = || value::is_phrase(value) && value.matches('-').count() >= 2;
    match (name, setting) {
        (Name::Password, Setting::Plain) => is_mixed || !names_itself(),
        _ if value.contains(' ') || !value.is_ascii() => false,
        (Name::Vague, _) => looks_random(value) && !value::is_uuid(value) && !is_digest(value),
        _ if looks_random(value) || value.len() >= 32 && value::is_hex(value) => true,
        (Name::Password, Setting::Quoted) if is_mixed => true,
        (Name::Password, _) => (is_mixed || is_long_word || is_long_phrase()) && !names_itself(),
        (Name::Secret, Setting::Plain) => is_mixed || value.len() >= 12 && !names_itself(),
        (Name::Secret, Setting::Quoted) => (is_mixed || is_long_word) && !value::is_phrase(value),
        (Name::Secret, Setting::Bare) => {
            is_mixed && value.len() >= 12 && !value::is_phrase(value) && !names_itself()
        }
    }
}

fn is_digest(value: &str) -> bool {
    value::is_hex(value) && (value.starts_with("0x") || [40, 64].contains(&value.len()))
}

fn is_code(value: &str) -> bool {
    let is_path = value.contains('.') && value::is_phrase(value);
    is_path
        || value.len() <= 18
            && (value.starts_with("0x") || value.starts_with("0b"))
            && value::is_hex(value)
        || value.contains(['(', '[', '<', '{'])
        || ["::", "->", "?."].iter().any(|operator| value.contains(operator))
        || ["String", "Str", "Array", "Bytes", "Buffer"].iter().any(|kind| value.ends_with(kind))
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(&byte)
}

/// The value that starts at `start`, quoted or not, if it is a secret. `ends` may end a bare one.
fn value_at(text: &str, start: usize, name: Name, setting: Setting, ends: &[u8]) -> Option<Found> {
    let rest = &text[start..];
    let quote = ["\"", "'", "\\\""].into_iter().find(|quote| rest.starts_with(quote));
    let start = start + quote.map_or(0, str::len);
    let belongs = |byte: u8| match quote {
        Some(quote) => byte != quote.as_bytes()[0] && byte != b'\n' && byte != b'\r',
        None => !byte.is_ascii_whitespace() && !b"\"'`\\".contains(&byte) && !ends.contains(&byte),
    };
    let read = |limit| {
        let value = run_of(&text[start..], limit, belongs);
        if quote.is_some() { value } else { value.trim_end_matches([',', ';', ')', '}', '.']) }
    };
    let setting =
        if quote.is_some() && setting == Setting::Bare { Setting::Quoted } else { setting };
    let found = || Found { range: start..start + read(usize::MAX).len(), kind: name.kind() };
    let sample = read(SAMPLE);
    // In `token: Sha256Digest,` and `const KEY: Type2 = 1` it is a type.
    let is_type = sample.starts_with(|c: char| c.is_ascii_uppercase())
        && sample.bytes().all(is_name_byte)
        && [",\n", ",\r", " = "].iter().any(|next| text[start + sample.len()..].starts_with(next));
    (!(is_type && setting == Setting::Bare) && is_secret(name, sample, setting)).then(found)
}

fn after_blanks(text: &str, start: usize) -> usize {
    start + run_of(&text[start..], 32, |byte| byte == b' ' || byte == b'\t').len()
}

/// `NAME=value`, `name: value`, `"name": "value"`, `name := value`, `'name' => 'value'`.
fn assignment(text: &str, sign: usize, end: usize) -> Option<Found> {
    let padding = run_before(&text[..sign], 32, |byte| b" \t\"'\\]".contains(&byte));
    let before = &text[..sign - padding.len()];
    let key = run_before(before, NAME_LIMIT, is_name_byte);
    let lead = &before[..before.len() - key.len()];
    let end = match (&text[sign..end], text.as_bytes().get(end)) {
        (":", Some(b'=')) | ("=", Some(b'>')) => end + 1,
        (_, Some(b'=' | b':')) => return None,
        _ => end,
    };
    let start = after_blanks(text, end);
    if is_among(key.as_bytes(), &["authorization", "proxy-authorization"]) {
        return authorization(text, start);
    }
    let name = if ["key", "sig"].contains(&key) && lead.ends_with(['?', '&']) {
        Name::Vague
    } else {
        classify(key)?
    };
    let is_tight = padding.is_empty() && start == sign + 1 && &text[sign..end] == "=";
    let in_list = is_tight && lead.ends_with(['?', '&', ';']);
    let is_variable = !key.bytes().any(|byte| byte.is_ascii_lowercase()) || key.starts_with("--");
    let is_call =
        || is_code(run_of(&text[start..], 48, |byte| is_name_byte(byte) || b"([".contains(&byte)));
    let is_plain = in_list || is_tight && is_variable && !is_call();
    let ends: &[u8] = if in_list { b"&;" } else { b"" };
    // A variable called `SERVICE_KEY` holds a secret even where that looks like a hash.
    let name = if name == Name::Vague && is_plain && is_variable && is_long_hex(&text[start..]) {
        Name::Secret
    } else {
        name
    };
    value_at(text, start, name, if is_plain { Setting::Plain } else { Setting::Bare }, ends)
}

fn is_long_hex(text: &str) -> bool {
    run_of(text.trim_start_matches(['"', '\'']), 32, |byte| byte.is_ascii_hexdigit()).len() == 32
}

/// `<password>value</password>`.
fn element(text: &str, sign: usize, end: usize) -> Option<Found> {
    let tag = run_before(&text[..sign], NAME_LIMIT, is_name_byte);
    text[..sign - tag.len()].strip_suffix('<')?;
    value_at(text, end, classify(tag)?, Setting::Quoted, b"<")
}

fn authorization(text: &str, start: usize) -> Option<Found> {
    let start = start + run_of(&text[start..], 2, |byte| b"\\\"'".contains(&byte)).len();
    let scheme = run_of(&text[start..], 12, |byte| byte.is_ascii_alphabetic());
    if !text[start + scheme.len()..].starts_with(' ') {
        return value_at(text, start, Name::Vague, Setting::Bare, b"");
    }
    let start = start + scheme.len() + 1;
    let is_known =
        is_among(scheme.as_bytes(), &["bearer", "basic", "token", "bot", "apikey", "key"]);
    is_known.then(|| value_at(text, start, Name::Secret, Setting::Plain, b","))?
}

fn bearer(text: &str, _start: usize, end: usize) -> Option<Found> {
    value_at(text, end, Name::Secret, Setting::Bare, b",")
}

/// `scheme://user:password@host`. The last `@` counts, since people leave one in a password.
fn url_password(text: &str, _start: usize, end: usize) -> Option<Found> {
    let is_inside = |byte: u8| !byte.is_ascii_whitespace() && !b"/\"'`\\".contains(&byte);
    let (user_info, _) = run_of(&text[end..], 512, is_inside).rsplit_once('@')?;
    let (user, password) =
        user_info.split_once(':').filter(|(user, _)| !user.contains(['?', ',', '[', '<']))?;
    let start = end + user.len() + 1;
    let is_real = password != user && password.len() >= 3 && !value::is_stand_in(password);
    is_real.then_some(Found { range: start..start + password.len(), kind: PASSWORD })
}

/// `--password value`. The form with `=` is an assignment.
fn long_flag(text: &str, start: usize, end: usize) -> Option<Found> {
    let flag = run_of(&text[end..], NAME_LIMIT, is_name_byte);
    let value =
        text[end + flag.len()..].strip_prefix(' ').filter(|value| !value.starts_with('-'))?;
    let value_start = text.len() - value.len();
    if flag == "user" {
        return user_and_password(text, value_start);
    }
    // Help texts and manuals put a plain word after the flag.
    let word = run_of(value, SAMPLE, |byte| !byte.is_ascii_whitespace());
    let is_prose =
        word.len() < 12 && word.bytes().all(|b| b.is_ascii_alphabetic() || b".,_".contains(&b));
    let name = classify(flag).filter(|_| !is_prose && at_word_start(&text[..start]))?;
    let setting = if name == Name::Password { Setting::Plain } else { Setting::Quoted };
    value_at(text, value_start, name, setting, b"")
}

fn short_flag(text: &str, start: usize, end: usize) -> Option<Found> {
    let command = text[..start]
        .ends_with(' ')
        .then(|| run_before(&text[..start], 200, |byte| !b"\n;|&".contains(&byte)))?;
    let flag = &text[start..end];
    let (program, _) = SHORT_FLAGS.iter().find(|it| it.1 == flag && command.contains(it.0))?;
    let value_start = after_blanks(text, end);
    let value = run_of(&text[value_start..], SAMPLE, |byte| !byte.is_ascii_whitespace());
    // After `mysql -p` and a space comes the database, and `docker run -p` takes ports.
    let is_detached = value_start > end && ["mysql", "mariadb"].contains(program);
    let is_ports = value.contains(':') && !has_letter(value);
    match flag {
        _ if is_detached || is_ports || value.starts_with('-') => None,
        "-u" => user_and_password(text, value_start),
        _ => value_at(text, value_start, Name::Password, Setting::Plain, b""),
    }
}

fn user_and_password(text: &str, start: usize) -> Option<Found> {
    let user =
        run_of(&text[start..], NAME_LIMIT, |byte| is_name_byte(byte) || b"\"'@".contains(&byte));
    let password = text[start + user.len()..].strip_prefix(':')?;
    // `docker run --user 1000:1000` and `--user node:staff` name a group.
    let is_curl = run_before(&text[..start], 400, |byte| !b";|".contains(&byte)).contains("curl ");
    is_curl
        .then(|| value_at(text, text.len() - password.len(), Name::Password, Setting::Plain, b""))?
}

/// SQL's `PASSWORD 'value'`, a netrc file's `password value`, and "the password is value".
fn after_keyword(text: &str, start: usize, end: usize) -> Option<Found> {
    let end = if text[end..].starts_with("is ") { end + "is ".len() } else { end };
    let word = run_of(&text[end..], SAMPLE, |byte| !byte.is_ascii_whitespace());
    let is_marked = has_digit(word) && word.len() >= 7 && !value::is_phrase(word);
    let is_sql = word.starts_with('\'') && !text[start..].starts_with("password");
    let setting = if is_sql { Setting::Plain } else { Setting::Bare };
    (is_sql || is_marked).then(|| value_at(text, end, Name::Password, setting, b""))?
}
