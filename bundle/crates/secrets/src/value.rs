//! Tells a secret value from a placeholder, a name or a piece of code.

/// Any of these as a word makes the value a stand-in.
#[rustfmt::skip]
const STAND_INS: &[&str] = &[
    "your", "yours", "example", "changeme", "change", "changeit", "changethis", "placeholder",
    "dummy", "fake", "sample", "redacted", "masked", "replace", "replaceme", "todo", "here",
    "insert", "mock", "invalid", "wrong", "insecure",
];

/// A value made of these alone is a default that everyone knows, or a word of the language.
#[rustfmt::skip]
const STOCK: &[&str] = &[
    "a", "access", "admin", "api", "app", "auth", "bar", "bearer", "client", "db", "default",
    "demo", "dev", "development", "empty", "env", "false", "foo", "foobar", "guest", "hidden",
    "jwt", "key", "local", "minioadmin", "mongo", "my", "mypass", "mypassword", "mysecret",
    "mysecretpassword", "mysql", "new", "nil", "no", "none", "not", "null", "old", "optional",
    "pass", "passwd", "password", "postgres", "pw", "pwd", "redis", "refresh", "required", "root",
    "secret", "set", "some", "str", "string", "test", "testing", "testpass", "testpassword", "the",
    "token", "true", "undefined", "unset", "user", "username", "value", "yes",
];

const REFERENCES: &[&str] =
    &["${", "$(", "{{", "#{", "%(", "%s", "://", "...", "…", "***", "process.env", "os.environ"];
#[rustfmt::skip]
const NOT_SECRETS: &[&str] = &[
    "./", "../", "~/", "arn:", "env:", "file:", "npm:", "workspace:", "vault:", "sha1-", "sha256",
    "sha384-", "sha512", "ENC[", "pk_live_", "pk_test_", "projects/",
];

/// The runs of letters, with camelCase taken apart.
pub fn words(text: &str) -> impl Iterator<Item = &[u8]> {
    let runs = text.as_bytes().split(|byte| !byte.is_ascii_alphabetic());
    runs.flat_map(|run| run.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())))
}

pub fn is_among(word: &[u8], list: &[&str]) -> bool {
    list.iter().any(|listed| word.eq_ignore_ascii_case(listed.as_bytes()))
}

/// Generated text changes between digits, capitals and small letters far more often than names do.
pub fn looks_random(value: &str) -> bool {
    let changes = |pair: &&[u8]| {
        let (a, b) = (pair[0], pair[1]);
        let both_plain = a.is_ascii_alphanumeric() && b.is_ascii_alphanumeric();
        both_plain && (a.is_ascii_digit() != b.is_ascii_digit() || is_hump(a, b))
    };
    let changes = value.as_bytes().windows(2).filter(changes).count();
    let is_long_jumble = |part: &str| part.len() >= 20 && has_digit(part) && has_letter(part);
    let needed = if has_digit(value) { value.len() / 5 } else { value.len() * 2 / 11 + 1 };
    let mut parts = value.split(|c: char| !c.is_ascii_alphanumeric());
    (changes >= needed.max(4) || parts.any(is_long_jumble)) && !is_camel_case(value)
}

fn is_hump(a: u8, b: u8) -> bool {
    a.is_ascii_lowercase() && b.is_ascii_uppercase()
}

/// Several words, nearly all of which can be pronounced.
fn is_camel_case(value: &str) -> bool {
    let is_spoken = |word: &&[u8]| {
        word.len() >= 3
            && word[1..].iter().all(u8::is_ascii_lowercase)
            && word.iter().any(|letter| b"aeiouyAEIOU".contains(letter))
    };
    let (spoken, letters) =
        words(value).filter(is_spoken).fold((0, 0), |(n, sum), word| (n + 1, sum + word.len()));
    spoken >= 3 && letters * 5 >= value.len() * 4 && letters >= spoken * 4
}

pub fn has_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn has_letter(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_alphabetic())
}

/// Short words joined by `-`, `_` or `.`, such as `your-key-goes-here` or `tls-cert-v2`.
pub fn is_phrase(value: &str) -> bool {
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_plain = letters.bytes().all(|byte| byte.is_ascii_alphabetic());
        let humps = letters.as_bytes().windows(2).filter(|pair| is_hump(pair[0], pair[1])).count();
        is_plain && letters.len() <= 15 && part.len() - letters.len() <= 4 && humps <= 2
    };
    value.contains(['-', '_', '.']) && value.split(['-', '_', '.', '/', ':']).all(is_word)
}

/// The shape of a token, with the secret part struck out.
pub fn is_blanked(value: &str) -> bool {
    ["xxxxxx", "XXXXXX", "EXAMPLE", "0000000000000000"].iter().any(|blank| value.contains(blank))
}

pub fn is_uuid(value: &str) -> bool {
    let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_hex && value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

pub fn is_hex(value: &str) -> bool {
    value.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether the value stands for a secret, or points at one, rather than being one.
pub fn is_stand_in(value: &str) -> bool {
    let is_variable = |name: &str| {
        let is_name =
            name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:%".contains(&byte));
        is_name && !looks_random(name)
    };
    let is_bracketed = value.starts_with(['<', '{', '[', '(']) && !looks_random(value);
    let says_so = || !looks_random(value) && words(value).any(|word| is_among(word, STAND_INS));
    is_bracketed
        || value.strip_prefix(['$', '%', ':', '@', '*', '&', '!']).is_some_and(is_variable)
        || value.starts_with('/') && !looks_random(value)
        || value.bytes().all(|byte| byte == value.as_bytes()[0])
        || REFERENCES.iter().any(|reference| value.contains(reference))
        || NOT_SECRETS.iter().any(|opening| value.starts_with(opening))
        || value.contains(super::MASK_OPENING)
        || is_blanked(value)
        || is_version(value)
        || says_so()
        || has_letter(value) && value.len() < 32 && words(value).all(|word| is_among(word, STOCK))
}

fn is_version(value: &str) -> bool {
    let mut parts = value.trim_start_matches(['^', '~', '>', '<', '=', 'v', ' ']).split('.');
    let major = parts.next().is_some_and(|major| major.parse::<u16>().is_ok());
    major && parts.next().is_some_and(|minor| minor.starts_with(|c: char| c.is_ascii_digit()))
}
