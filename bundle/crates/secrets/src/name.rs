//! The names that secrets go by, in code and in prose.

use std::ops::Range;

use crate::text::{Words, has_small_letter, is_among, is_name_byte, run_before, run_of, words};
use crate::{PASSWORD, SECRET, chance};

const NAME_LIMIT: usize = 64;

/// Every name holds one of these. From `kennwort` on they mean "password" in other languages.
#[rustfmt::skip]
pub const STEMS: &[&str] = &[
    "pass", "pwd", "pw", "secret", "token", "key", "auth", "bearer", "cred", "login", "_pat", "pat=", "pat:", "pat ", "psk",
    "pepper", "sig=", "sessionid=", "sessid=", ".sid=", "identified", "getconnection", "connect(", "session=",
    "_salt", "encrypt", "community", "adduser", "add_user", "setuser", "jwt.",
    "kennwort", "wachtwoord", "contraseña", "senha", "hasło", "lösenord", "пароль", "Пароль", "密码", "密碼",
    "密钥", "パスワード", "비밀번호",
];
const FIRST_FOREIGN_STEM: usize = 31;

/// Before `token` or `key`, these name something that opens no door.
#[rustfmt::skip]
static HARMLESS: Words = Words::of(&[
    "page", "next", "continuation", "pagination", "sync", "cursor", "resume", "idempotency",
    "cancel", "cancellation", "csrf", "xsrf", "request", "public", "publishable", "pub", "cache",
    "gpg", "pgp", "host", "primary", "foreign", "partition", "sort", "object", "storage", "site", "eos",
    "bos", "pad", "socket", "websocket", "row", "dedup", "lock", "routing", "lookup", "hash", "unique", "delta",
    "skip", "verification", "verify", "kms", "issue", "project", "change", "task", "index",
]);
/// Before `key`, these make it a secret.
#[rustfmt::skip]
static KEY_KINDS: Words = Words::of(&[
    "api", "secret", "access", "private", "priv", "signing", "encryption", "master", "auth", "account",
    "license", "licence", "subscription", "service", "app", "application", "admin", "client", "shared",
    "preshared", "session", "role", "hmac", "jwt", "deploy", "write", "consumer", "developer",
    "recovery", "root", "unseal", "functions", "webhook", "integration",
]);
/// After a secret's name, these leave it one.
#[rustfmt::skip]
static QUALIFIERS: Words = Words::of(&[
    "value", "val", "string", "str", "text", "plain", "plaintext", "data", "base", "b", "hex", "v",
    "prod", "production", "staging", "stage", "dev", "test", "live", "local", "new", "old",
    "primary", "secondary", "confirmation", "confirm", "admin",
]);
/// These name something about a secret, or some other value that is generated but public.
#[rustfmt::skip]
pub static LABELS: Words = Words::of(&[
    "id", "ids", "uuid", "guid", "name", "names", "file", "path", "dir", "url", "uri", "arn", "ref", "hash",
    "hashed", "digest", "checksum", "fingerprint", "thumbprint", "sha", "md", "integrity", "commit",
    "revision", "version", "etag", "request", "trace", "address", "public", "pub", "kid", "length",
    "size", "count", "prefix", "salt", "nonce", "image", "branch", "serial", "signature", "cert",
    "certificate", "identifier", "pod", "container", "build", "tag", "mint", "contract", "accessor",
]);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Name {
    Password,
    Secret,
    /// A name that ids have too, where it stands so that a hash would be the secret itself.
    Key,
    /// A name that hashes and ids have too.
    Vague,
    /// A user and a password follow it.
    Login,
}

impl Name {
    /// Whether nothing but a secret goes by it.
    pub fn is_strong(self) -> bool {
        matches!(self, Self::Password | Self::Secret)
    }

    pub fn kind(self) -> &'static str {
        if matches!(self, Self::Password | Self::Login) { PASSWORD } else { SECRET }
    }
}

/// The whole word around a stem, and the secret that it names, if any.
pub fn around(text: &str, stem: Range<usize>) -> (Range<usize>, Option<Name>) {
    if is_among(&text[stem.clone()], &STEMS[FIRST_FOREIGN_STEM..]) {
        return (stem, Some(Name::Password));
    }
    let start = stem.start - run_before(&text[..stem.start], NAME_LIMIT, is_name_byte).len();
    let rest = run_of(&text[stem.start..], NAME_LIMIT, is_name_byte).trim_end_matches(['.', '-']);
    let range = start..stem.start + rest.len();
    // An escaped line break is no part of the name.
    let skipped = usize::from(text[..start].ends_with('\\') && start < stem.start);
    let name = classify(&text[start + skipped..range.end], &text[..start], &text[range.end..]);
    (range, name)
}

pub fn of_field(field: &str) -> Option<Name> {
    let field = run_before(field, NAME_LIMIT, |byte| byte.is_ascii());
    classify(field, "", ":")
}

fn classify(name: &str, before: &str, after: &str) -> Option<Name> {
    // In prose the word before belongs to the name, as in "API key".
    let word_before = before
        .strip_suffix(' ')
        .and_then(|before| words(run_before(before, 24, is_name_byte)).last());
    let (mut previous, mut found, mut is_followed) = (word_before.unwrap_or_default(), None, false);
    for (index, word) in words(name).enumerate() {
        if let Some(named) = of_word(word, previous, index, name) {
            (found, is_followed) = (Some(named), false);
        } else if found.is_none() {
            // Nothing so far names a secret.
        } else if LABELS.has(word) || is_among(word, &["key", "keys", "token", "tokens"]) {
            found = None;
        } else if !QUALIFIERS.has(word) {
            is_followed = true;
        }
        previous = word;
    }
    // In a long stretch of Base64, a short name turns up by chance.
    let is_chance = name.len() >= 24
        && !name.contains(['_', '-', '.'])
        && chance::bits_per_character(name) > 1.5;
    if is_chance || name.ends_with("PublicKeyToken") || name == "publicKeyToken" {
        return None;
    }
    // As a part of an ARN it names where a secret is kept.
    if before.ends_with([':', '/'])
        && run_before(before, 200, |byte| is_name_byte(byte) || b":/".contains(&byte))
            .starts_with("arn:")
    {
        return None;
    }
    let is_tight = after.starts_with('=');
    if is_among(name, &["sessionid", "phpsessid", "jsessionid", "connect.sid", "asp.net_sessionid"])
    {
        return is_tight.then_some(Name::Secret);
    }
    if name == "session" {
        return is_tight.then_some(Name::Vague);
    }
    if name == "sig" {
        return (is_tight && before.ends_with(['?', '&', ';'])).then_some(Name::Vague);
    }
    if is_followed {
        // `API_KEY_STRIPE` and `pypi-token.internal` name a secret only where they are given a value.
        let is_assigned = after.trim_start_matches([' ', '"', '\'']).starts_with(['=', ':']);
        let is_set = is_assigned || after.starts_with(' ') && name.contains('-');
        return (is_set && found.is_some_and(Name::is_strong)).then_some(Name::Vague);
    }
    found
}

/// `index` is the word's place in `name`.
fn of_word(word: &str, previous: &str, index: usize, name: &str) -> Option<Name> {
    let mut buffer = [0; 32];
    let lower = buffer.get_mut(..word.len())?;
    lower.copy_from_slice(word.as_bytes());
    lower.make_ascii_lowercase();
    let is_plural = lower.ends_with(b"s") && !lower.ends_with(b"ss");
    let word = &lower[..lower.len() - usize::from(is_plural)];
    let ends = |endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending.as_bytes()));
    let is_variable = index > 0 && !has_small_letter(name);
    match word {
        _ if is_among(previous, &["hashed", "public"]) => None,
        _ if ends(&["password", "passwd", "passphrase", "passcode", "passwort"]) => {
            Some(Name::Password)
        }
        b"pwd" | b"pw" | b"requirepass" | b"masterauth" | b"sshpass" | b"dbpass" | b"storepass"
        | b"keypass" | b"rootpw" | b"bindpw" | b"psk" | b"identified" => Some(Name::Password),
        b"passe" if previous == "de" => Some(Name::Password),
        b"pass"
            if is_variable
                || is_among(previous, &["db", "smtp", "user", "admin", "auth", "root"]) =>
        {
            Some(Name::Password)
        }
        b"pass" if name != "PASS" => Some(Name::Login),
        _ if ends(&[
            "secret",
            "apikey",
            "secretkey",
            "accesskey",
            "privatekey",
            "authkey",
            "appkey",
        ]) =>
        {
            Some(Name::Secret)
        }
        b"token" | b"key" if HARMLESS.has(previous) => None,
        b"token"
            if is_plural
                || index == 0
                    && has_small_letter(name)
                    && !name.starts_with("--")
                    && !KEY_KINDS.has(previous)
                    && !is_among(previous, &["refresh", "bearer", "bot"]) =>
        {
            Some(Name::Vague)
        }
        b"token" | b"authtoken" | b"accesstoken" | b"apitoken" | b"authorization" | b"bearer"
        | b"pepper" => Some(Name::Secret),
        b"key" if KEY_KINDS.has(previous) => Some(Name::Secret),
        b"key" | b"oauth" => Some(Name::Vague),
        b"pat" if name.contains("PAT") || index > 0 => Some(Name::Vague),
        b"auth" | b"credential" | b"cred" | b"login" | b"authenticate" | b"connect" => {
            Some(Name::Login)
        }
        b"salt" if is_variable => Some(Name::Secret),
        b"encrypt" if name == "encrypt" => Some(Name::Vague),
        b"adduser" | b"setuser" | b"community" | b"rocommunity" | b"rwcommunity" => {
            Some(Name::Login)
        }
        b"user" if previous == "add" => Some(Name::Login),
        b"basic" if is_among(previous, &["credentials", "auth"]) => Some(Name::Login),
        b"authentication" if index > 0 && previous == "Password" => Some(Name::Login),
        b"sign" | b"verify" | b"encode" | b"decode" if index > 0 && previous == "jwt" => {
            Some(Name::Secret)
        }
        b"connection" if previous == "get" => Some(Name::Login),
        _ => None,
    }
}
