//! Secrets known by their own shape: providers' tokens and private keys.

use super::{Found, at_word_start, run_of, value};

/// How much of a token is read to judge it.
const SAMPLE: usize = 96;
/// Room for a key's header fields, before its first line of Base64.
const KEY_PREAMBLE: usize = 240;
const KEY_LIMIT: usize = 16 << 10;
const JWT_HEADER_LIMIT: usize = 512;

pub struct Token {
    pub prefix: &'static str,
    kind: &'static str,
    /// The fewest bytes after the prefix.
    least: usize,
    body: Body,
}

#[derive(Clone, Copy, PartialEq)]
enum Body {
    /// Letters, digits, `-` and `_`, after a prefix that nothing else has.
    Any,
    /// The same after a prefix that names have too, so it must look random.
    Random,
    /// Random, with dots, slashes and padding as well.
    Dotted,
    /// Exactly so many capitals and digits.
    Capitals,
    /// Exactly so many hexadecimal digits.
    Hex,
    Jwt,
    PrivateKey,
}

const fn token(prefix: &'static str, kind: &'static str, least: usize, body: Body) -> Token {
    Token { prefix, kind, least, body }
}

/// Where one prefix starts with another, the longer comes first.
pub const TOKENS: &[Token] = {
    use Body::{Any, Capitals, Dotted, Hex, Jwt, PrivateKey, Random};
    &[
        token("-----BEGIN ", "private-key", 0, PrivateKey),
        token("AGE-SECRET-KEY-1", "private-key", 40, Any),
        token("LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVkt", "private-key", 40, Dotted),
        token("LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0t", "private-key", 40, Dotted),
        token("eyJ", "jwt", 8, Jwt),
        token("AKIA", "aws-key", 16, Capitals),
        token("ASIA", "aws-key", 16, Capitals),
        token("ABSK", "aws-key", 90, Dotted),
        token("AIza", "google-key", 30, Any),
        token("GOCSPX-", "google-secret", 20, Any),
        token("ya29.", "google-token", 20, Dotted),
        token("ghp_", "github-token", 20, Any),
        token("gho_", "github-token", 20, Any),
        token("ghu_", "github-token", 20, Any),
        token("ghs_", "github-token", 20, Any),
        token("ghr_", "github-token", 20, Any),
        token("github_pat_", "github-token", 30, Any),
        token("glpat-", "gitlab-token", 20, Any),
        token("glrt-", "gitlab-token", 20, Any),
        token("gldt-", "gitlab-token", 20, Any),
        token("glptt-", "gitlab-token", 20, Any),
        token("glsa_", "grafana-token", 30, Any),
        token("glc_", "grafana-token", 30, Dotted),
        token("sk-ant-", "anthropic-key", 20, Any),
        token("sk-proj-", "openai-key", 20, Any),
        token("sk-svcacct-", "openai-key", 20, Any),
        token("sk-admin-", "openai-key", 20, Any),
        token("sk-or-v1-", "openrouter-key", 20, Any),
        token("sk-", "api-key", 20, Random),
        token("sk_live_", "stripe-key", 16, Any),
        token("rk_live_", "stripe-key", 16, Any),
        token("sk_test_", "stripe-key", 20, Random),
        token("whsec_", "webhook-secret", 20, Dotted),
        token("xoxb-", "slack-token", 16, Any),
        token("xoxp-", "slack-token", 16, Any),
        token("xoxa-", "slack-token", 16, Any),
        token("xoxc-", "slack-token", 16, Any),
        token("xoxe-", "slack-token", 16, Any),
        token("xoxr-", "slack-token", 16, Any),
        token("xoxs-", "slack-token", 16, Any),
        token("xapp-1-", "slack-token", 16, Any),
        token("hooks.slack.com/services/", "slack-webhook", 24, Dotted),
        token("discord.com/api/webhooks/", "discord-webhook", 40, Dotted),
        token("npm_", "npm-token", 30, Random),
        token("pypi-AgE", "pypi-token", 30, Any),
        token("rubygems_", "rubygems-token", 48, Hex),
        token("dckr_pat_", "docker-token", 20, Any),
        token("hf_", "huggingface-token", 30, Random),
        token("gsk_", "groq-key", 40, Random),
        token("xai-", "xai-key", 40, Random),
        token("pplx-", "perplexity-key", 40, Random),
        token("r8_", "replicate-token", 30, Random),
        token("lsv2_", "langsmith-key", 30, Random),
        token("SG.", "sendgrid-key", 40, Dotted),
        token("SK", "twilio-key", 32, Hex),
        token("xkeysib-", "brevo-key", 40, Any),
        token("shpat_", "shopify-token", 30, Any),
        token("shpss_", "shopify-token", 30, Any),
        token("shpca_", "shopify-token", 30, Any),
        token("sq0atp-", "square-token", 20, Any),
        token("sq0csp-", "square-token", 20, Any),
        token("dop_v1_", "digitalocean-token", 40, Any),
        token("doo_v1_", "digitalocean-token", 40, Any),
        token("dapi", "databricks-token", 32, Hex),
        token("dp.pt.", "doppler-token", 30, Dotted),
        token("dp.st.", "doppler-token", 30, Dotted),
        token("hvs.", "vault-token", 24, Random),
        token("hvb.", "vault-token", 24, Random),
        token("ops_eyJ", "1password-token", 40, Dotted),
        token("pul-", "pulumi-token", 40, Hex),
        token("pscale_tkn_", "planetscale-token", 24, Any),
        token("pscale_pw_", "planetscale-password", 24, Any),
        token("sbp_", "supabase-token", 40, Hex),
        token("sb_secret_", "supabase-key", 20, Random),
        token("nfp_", "netlify-token", 30, Random),
        token("fm2_", "fly-token", 60, Dotted),
        token("HRKU-", "heroku-token", 30, Any),
        token("tskey-", "tailscale-key", 24, Random),
        token("lin_api_", "linear-key", 30, Any),
        token("ntn_", "notion-token", 40, Random),
        token("figd_", "figma-token", 30, Random),
        token("ATATT3", "atlassian-token", 40, Dotted),
        token("PMAK-", "postman-key", 40, Any),
        token("NRAK-", "newrelic-key", 27, Capitals),
        token("sntrys_", "sentry-token", 40, Dotted),
        token("sntryu_", "sentry-token", 40, Any),
    ]
};

pub fn at(text: &str, start: usize) -> Option<Found> {
    let (before, rest) = text.split_at(start);
    if !at_word_start(before) && !rest.starts_with("-----") {
        return None;
    }
    let first = rest.as_bytes()[0];
    let mut candidates = TOKENS.iter().filter(|token| token.prefix.as_bytes()[0] == first);
    let token = candidates.find(|token| rest.starts_with(token.prefix))?;
    let length = token.body_length(&rest[token.prefix.len()..])?;
    Some(Found { range: start..start + token.prefix.len() + length, kind: token.kind })
}

impl Token {
    fn body_length(&self, rest: &str) -> Option<usize> {
        let belongs = |byte: u8| match self.body {
            Body::Capitals | Body::Hex => byte.is_ascii_alphanumeric(),
            Body::Dotted => is_base64(byte) || b"._-".contains(&byte),
            _ => is_url_safe(byte),
        };
        let sample = run_of(rest, SAMPLE, belongs);
        let is_exactly =
            |passes: fn(u8) -> bool| sample.len() == self.least && sample.bytes().all(passes);
        let fits = match self.body {
            Body::PrivateKey => return private_key_length(rest),
            _ if sample.len() < self.least => false,
            Body::Jwt => return jwt_length(rest),
            Body::Any => !value::is_phrase(sample),
            Body::Random | Body::Dotted => value::looks_random(sample),
            Body::Capitals => is_exactly(|byte| !byte.is_ascii_lowercase()),
            Body::Hex => is_exactly(|byte| byte.is_ascii_hexdigit()),
        };
        let whole = || run_of(rest, usize::MAX, belongs).trim_end_matches('.').len();
        (fits && !value::is_blanked(sample)).then(whole)
    }
}

fn is_url_safe(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'-' || byte == b'_'
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

/// Base64 of any other JSON starts the same, but has no second part.
fn jwt_length(rest: &str) -> Option<usize> {
    let header = run_of(rest, JWT_HEADER_LIMIT, is_url_safe);
    rest[header.len()..].strip_prefix(".ey")?;
    let whole = run_of(rest, usize::MAX, |byte| is_url_safe(byte) || byte == b'.');
    Some(whole.trim_end_matches('.').len())
}

/// To the end line or, where the text was cut short, to the last line of Base64.
fn private_key_length(rest: &str) -> Option<usize> {
    let label = run_of(rest, 40, |byte| byte != b'-' && byte != b'\n');
    let body =
        rest[label.len()..].strip_prefix("-----").filter(|_| label.contains("PRIVATE KEY"))?;
    // Code that only names the header has brackets before anything like Base64.
    let preamble = run_of(body, KEY_PREAMBLE, |byte| !b"(){}<$".contains(&byte));
    let preamble = preamble.split("-----").next().unwrap_or_default();
    if !has_key_material(preamble) {
        return None;
    }
    let body_start = rest.len() - body.len();
    let reach = &body[..body.floor_char_boundary(KEY_LIMIT)];
    let end_line = format!("-----END {label}-----");
    if let Some(end) = reach.find("-----").filter(|at| body[*at..].starts_with(&end_line)) {
        return Some(body_start + end + end_line.len());
    }
    let mut lines = reach.split_inclusive('\n').peekable();
    let mut length = 0;
    while let Some(line) = lines.next_if(|line| !has_key_material(line)) {
        length += line.len();
    }
    length += lines.take_while(|line| has_key_material(line)).map(str::len).sum::<usize>();
    Some(body_start + body[..length].trim_end().len())
}

fn has_key_material(text: &str) -> bool {
    let mut runs = text.as_bytes().split(|byte| !is_base64(*byte));
    runs.any(|run| run.len() >= 16 && run.iter().any(u8::is_ascii_uppercase))
}
