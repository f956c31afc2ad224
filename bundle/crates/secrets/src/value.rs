//! Tells a secret value from a placeholder, a name, a piece of code or prose.

use crate::chance::{is_generated, is_surely_generated};
use crate::name::Name;
use crate::text::{
    Words, has_capital, has_digit, has_letter, has_small_letter, is_among, is_base64, is_name_byte,
    words,
};

pub const LENGTH_LIMIT: usize = 16 << 10;

/// How firmly the text ties a value to a name. The looser the tie, the more the value itself must show.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Tie {
    /// Other words stand between, as in a table's row or a call around the value.
    Distant,
    /// The two stand side by side and no more, as in `token X`.
    Beside,
    /// A word, a sign or a table points at the value, as in "the password is X".
    Pointed,
    /// It is assigned in YAML, an INI file or code, where it may be an expression.
    Bare,
    /// It is assigned as a string, which may be a label.
    Quoted,
    /// An environment variable, a flag or a URL: what follows is a value for certain.
    Plain,
}

/// Any of these as a word makes the value a stand-in.
#[rustfmt::skip]
static STAND_INS: Words = Words::of(&[
    "your", "yours", "example", "changeme", "change", "changeit", "changethis", "placeholder",
    "dummy", "fake", "sample", "redacted", "masked", "replace", "replaceme", "todo", "here",
    "insert", "mock", "invalid", "wrong", "insecure", "xxx", "xxxx",
]);

/// A value made of these alone is a default that everyone knows, or a word of the trade.
#[rustfmt::skip]
static STOCK: Words = Words::of(&[
    "a", "abc", "access", "admin", "aes", "api", "app", "argon", "auth", "bar", "base", "bcrypt", "bearer", "cbc",
    "client", "db", "def", "default", "demo", "dev", "development", "ed", "empty", "env", "false", "foo", "foobar",
    "gcm", "guest", "hidden", "hmac", "i", "id", "int", "jwt", "key", "local", "md", "minioadmin", "mongo", "my", "mypass",
    "mypassword", "mysecret", "mysecretpassword", "mysql", "new", "nil", "no", "none", "not", "null",
    "oauth", "old", "optional", "pass", "passwd", "password", "pbkdf", "pkcs", "postgres", "pw", "pwd", "redis",
    "refresh", "required", "root", "rsa", "secret", "set", "sha", "some", "str", "string", "test", "testing",
    "testpass", "testpassword", "the", "token", "true", "u", "uint", "undefined", "unset", "user", "username",
    "utf", "v", "value", "varchar", "x", "xyz", "yes",
]);

/// These bring digits into the names of types and variables.
static ALGORITHMS: Words = Words::of(&[
    "argon", "base", "sha", "md", "utf", "pbkdf", "pkcs", "aes", "rsa", "secp", "ed", "uint",
    "oauth", "ipv", "ec",
]);

/// How the names of types, and of variables that hold a secret, end.
const CODE_ENDINGS: &[&str] =
    &["String", "Str", "Array", "Bytes", "Buffer", "Key", "Token", "Jwt", "Auth"];

const REFERENCES: &[&str] =
    &["${", "$(", "{{", "#{", "%(", "%s", "...", "***", "process.env", "os.environ"];
/// The starts of public identifiers, hashes and pointers to secrets.
#[rustfmt::skip]
const NOT_SECRETS: &[&str] = &[
    "./", "../", "~/", "arn:", "env:", "file:", "npm:", "workspace:", "vault:", "sha1-", "sha256",
    "SHA256:", "sha384-", "sha512", "h1:", "md5:", "ENC[", "pk_live_", "pk_test_", "projects/", "$2a$", "$2b$", "$2y$",
    "$argon2", "$6$", "pbkdf2_", "AAAAB3Nza", "AAAAC3Nza", "AAAAE2Vj", "MIIBIjAN", "MFkwEwYH", "req_", "age1",
];

pub fn is_secret(name: Name, value: &str, tie: Tie) -> bool {
    if tie == Tie::Distant {
        return name.is_strong()
            && is_surely_generated(value)
            && !is_prefixed_id(value)
            && is_secret(Name::Login, value, Tie::Pointed);
    }
    let least = match (name, tie) {
        (Name::Password, Tie::Plain) => 4,
        (Name::Password, Tie::Quoted | Tie::Bare) => 6,
        (Name::Password, _) | (Name::Secret, Tie::Bare | Tie::Quoted | Tie::Plain) => 8,
        (Name::Secret | Name::Login, _) => 12,
        (Name::Key | Name::Vague, _) => 16,
    };
    let is_a_word = value.len() < 10 && value.bytes().all(|byte| byte.is_ascii_alphabetic());
    let is_prose = tie < Tie::Bare && (is_a_word || is_list_of_words(value));
    if value.len() < least || is_prose || is_public(value) {
        return false;
    }
    if value.contains(' ') || !value.is_ascii() {
        return name == Name::Password
            && tie == Tie::Plain
            && !is_stand_in(value)
            && !names_itself(value);
    }
    if !is_surely_generated(value) && (is_stand_in(value) || tie < Tie::Quoted && is_code(value)) {
        return false;
    }
    if tie < Tie::Bare
        && ["PASSWORD", "password", "SECRET", "TOKEN", "_/"].iter().any(|word| value.contains(word))
    {
        return false;
    }
    let is_id = is_uuid(value) || is_digest(value);
    match name {
        Name::Vague
            if is_id
                || value
                    .split(['-', ':'])
                    .any(|part| part.len() >= 32 && is_hex(part) && part != value) =>
        {
            false
        }
        // So short a number is the id of a key.
        Name::Vague if value.len() == 16 && is_hex(value) => false,
        Name::Key if is_uuid(value) && tie < Tie::Plain => false,
        Name::Key | Name::Vague => {
            let takes_signs = name == Name::Key && value.len() <= 64 && !is_expression(value);
            is_surely_generated(value)
                && (takes_signs || value.bytes().all(is_token_byte))
                && !is_path(value)
        }
        Name::Login => !is_id && is_generated(value) && !is_path(value) && !is_expression(value),
        _ if tie == Tie::Beside && is_id => name == Name::Password && is_uuid(value),
        _ if tie < Tie::Quoted && is_expression(value) || is_path(value) => false,
        _ if is_id || value.len() >= 10 && is_generated(value) => true,
        _ if is_long_number(name, value) && tie > Tie::Beside => true,
        Name::Password => is_chosen_password(value, tie),
        Name::Secret => is_chosen_secret(value, tie),
    }
}

fn is_long_number(name: Name, value: &str) -> bool {
    let least = if name == Name::Password { 8 } else { 16 };
    value.len() >= least
        && value.bytes().all(|byte| byte.is_ascii_digit())
        && !value.contains("12345")
        && !value.contains("00000")
}

/// A password that a person thought of.
fn is_chosen_password(value: &str, tie: Tie) -> bool {
    let is_long_word = value.len() >= 16 && value.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_passphrase = is_phrase(value) && value.matches('-').count() >= 3;
    match tie {
        Tie::Plain => is_mixed(value) || !names_itself(value),
        Tie::Quoted if is_mixed(value) => true,
        Tie::Quoted | Tie::Bare => {
            (is_mixed(value) || is_long_word || is_passphrase || is_generated(value))
                && !names_itself(value)
        }
        Tie::Pointed => {
            (is_mixed(value) && !is_phrase(value) || is_passphrase) && !names_itself(value)
        }
        Tie::Beside | Tie::Distant => {
            is_mixed(value) && has_digit(value) && !is_phrase(value) && !names_itself(value)
        }
    }
}

fn is_chosen_secret(value: &str, tie: Tie) -> bool {
    let is_long_word = value.len() >= 16 && value.bytes().all(|byte| byte.is_ascii_lowercase());
    match tie {
        Tie::Plain => is_mixed(value) || value.len() >= 12 && !names_itself(value),
        Tie::Quoted => {
            (is_mixed(value) || is_long_word) && !is_phrase(value) && !names_itself(value)
        }
        // What is left here is mostly the name of a type or a variable.
        Tie::Bare | Tie::Pointed | Tie::Beside | Tie::Distant => false,
    }
}

fn is_mixed(value: &str) -> bool {
    has_letter(value) && (has_digit(value) || value.contains(['!', '@', '#', '%', '^']))
}

fn names_itself(value: &str) -> bool {
    words(value).any(|word| {
        is_among(word, &["password", "passwd", "pass", "pwd", "pw", "secret", "token", "key"])
    })
}

fn is_token_byte(byte: u8) -> bool {
    is_base64(byte) || is_name_byte(byte) || matches!(byte, b'~' | b'%' | b':')
}

/// Identifiers, hashes and patterns, which look generated and are no secret.
fn is_public(value: &str) -> bool {
    NOT_SECRETS.iter().any(|opening| value.starts_with(opening))
        || ["://", "(?:", "[_-]", "function(", ":\""].iter().any(|part| value.contains(part))
        || value.ends_with("...")
        || value.rsplit_once('@').is_some_and(|(_, version)| is_version(version))
        || value.contains(&crate::MASK_OPENING[1..])
        || is_blanked(value)
        || is_version(value)
        || is_date(value)
        || value.starts_with("0x") && is_hex(value) && (value.len() <= 18 || value.len() == 42)
}

/// As many services name a customer or a request: `cus_` and a generated part.
fn is_prefixed_id(value: &str) -> bool {
    value.split_once('_').is_some_and(|(kind, rest)| {
        (3..=8).contains(&kind.len())
            && kind.bytes().all(|byte| byte.is_ascii_lowercase())
            && rest.bytes().all(|byte| byte.is_ascii_alphanumeric())
    })
}

fn is_digest(value: &str) -> bool {
    is_hex(value) && (value.starts_with("0x") || [40, 64].contains(&value.len()))
}

fn is_code(value: &str) -> bool {
    value.contains('.') && is_phrase(value)
        || value.starts_with("0b")
        || words(value).any(|word| ALGORITHMS.has(word))
        || value.contains(['(', '[', '<', '{']) && !is_generated(value)
        || ["::", "->", "?."].iter().any(|operator| value.contains(operator))
        || CODE_ENDINGS.iter().any(|ending| value.ends_with(ending))
}

/// Minified code surprises as chance does, but its words are short and few of its signs are rare ones.
fn is_expression(value: &str) -> bool {
    let signs = value.bytes().filter(|byte| b"()[]{}<>,;?|&.".contains(byte)).count();
    if signs == 0 || value.bytes().all(is_token_byte) {
        return false;
    }
    let is_call = value.split_once(['(', '[', '<']).is_some_and(|(callee, _)| {
        callee.len() >= 4
            && callee.bytes().all(is_name_byte)
            && crate::chance::bits_per_character(callee) < -0.5
    });
    let has_rare_sign = value.contains(['@', '#', '^', '%']);
    let is_written = value.contains([',', ';'])
        || value.matches('.').count() > 1
        || value.contains("||")
        || is_call && value.ends_with([')', ']', '>']);
    value.len() > 128 || is_written && !has_rare_sign
}

/// A file's path or an object's key, of which one part may well be generated.
fn is_path(value: &str) -> bool {
    let is_word = |part: &str| {
        part.len() >= 4 && part.bytes().all(|byte| byte.is_ascii_lowercase()) && !is_generated(part)
    };
    let extension = value.rsplit_once('.').map(|(_, extension)| extension);
    let has_extension = extension.is_some_and(|extension| {
        (2..=4).contains(&extension.len()) && !has_capital(extension) && has_small_letter(extension)
    });
    let folders = value.split(['/', ':']).filter(|part| is_word(part)).count();
    value.bytes().all(is_token_byte)
        && (has_extension
            || folders >= 2
            || value.strip_prefix('/').and_then(|path| path.split('/').next()).is_some_and(is_word)
            || folders == 1
                && crate::chance::bits_per_character(value) < 2.0
                && !value.contains('+'))
        && value.contains(['/', ':', '.'])
}

/// Short words joined by `-`, `_` or `.`, such as `your-key-goes-here` or `tls-cert-v2`.
fn is_phrase(value: &str) -> bool {
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_plain = letters.bytes().all(|byte| byte.is_ascii_alphabetic());
        is_plain && letters.len() <= 24 && part.len() - letters.len() <= 5 && !is_generated(letters)
    };
    value.contains(['-', '_', '.']) && value.split(['-', '_', '.', '/', ':']).all(is_word)
}

/// Alternatives or a remark in brackets, such as `(Google/GitHub)` or `HS256/RS256`.
fn is_list_of_words(value: &str) -> bool {
    let is_word = |part: &str| {
        let letters = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_abbreviation = letters.len() <= 4 && !has_small_letter(letters);
        let is_spelt = letters == part && !part.get(1..).is_some_and(has_capital);
        letters.bytes().all(|byte| byte.is_ascii_alphabetic()) && (is_abbreviation || is_spelt)
    };
    let parts = || value.split(['/', '|', '(', ')']).filter(|part| !part.is_empty());
    parts().count() > 1 && parts().all(|part| part.len() > 1 && has_letter(part) && is_word(part))
}

/// The shape of a token, with the secret part struck out.
pub fn is_blanked(value: &str) -> bool {
    [
        "xxxxxx",
        "XXXXXX",
        "EXAMPLE",
        "0000000000000000",
        "…",
        "*****",
        "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA",
        "abcdefgh",
        "ABCDEFGH",
    ]
    .iter()
    .any(|blank| value.contains(blank))
}

fn is_uuid(value: &str) -> bool {
    let is_hex = value.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    is_hex && value.split('-').map(str::len).eq([8, 4, 4, 4, 12])
}

pub fn is_hex(value: &str) -> bool {
    value.trim_start_matches("0x").bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Whether the value stands for a secret, or points at one, rather than being one.
pub fn is_stand_in(value: &str) -> bool {
    let is_variable = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:%-/".contains(&byte))
    };
    let is_marked = value.starts_with(['<', '{', '[', '(', '/'])
        || value.starts_with("--")
        || value.ends_with(['-', '_'])
        || value.strip_prefix(['$', '%', ':', '@', '*', '&', '!']).is_some_and(is_variable);
    is_marked && !is_generated(value)
        || value.bytes().all(|byte| byte == value.as_bytes()[0])
        || REFERENCES.iter().any(|reference| value.contains(reference))
        || is_public(value)
        || words(value).any(|word| STAND_INS.has(word))
        || has_letter(value) && value.len() < 32 && words(value).all(|word| STOCK.has(word))
}

fn is_version(value: &str) -> bool {
    let mut parts = value.trim_start_matches(['^', '~', '>', '<', '=', 'v', ' ']).split('.');
    let major = parts.next().is_some_and(|major| major.parse::<u16>().is_ok());
    major && parts.next().is_some_and(|minor| minor.starts_with(|c: char| c.is_ascii_digit()))
}

fn is_date(value: &str) -> bool {
    matches!(
        value.as_bytes(),
        [
            b'1' | b'2',
            b'0'..=b'9',
            b'0'..=b'9',
            b'0'..=b'9',
            b'-',
            b'0' | b'1',
            b'0'..=b'9',
            b'-',
            ..
        ]
    )
}
