use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// Random-looking letters and digits, made here so that the repository holds nothing like a secret.
fn jumble(seed: usize, length: usize) -> String {
    let alphabet: Vec<char> = ('a'..='z').chain('A'..='Z').chain('0'..='9').collect();
    let pick = |index| {
        let digest = hookwright_base::text::digest(format!("{seed} {index}"));
        alphabet[usize::from_str_radix(&digest[..4], 16).unwrap() % alphabet.len()]
    };
    (0..length).map(pick).collect()
}

fn key_block(label: &str) -> String {
    let body = [jumble(1, 64), jumble(2, 64), jumble(3, 9)].join("\n");
    format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----")
}

#[test]
fn a_token_is_masked_whole_wherever_it_stands() {
    let tokens = [
        format!("ghp_{}", jumble(1, 36)),
        format!("github_pat_{}_{}", jumble(2, 22), jumble(3, 59)),
        format!("sk-ant-api03-{}-{}_AA", jumble(4, 40), jumble(5, 40)),
        format!("sk-{}", jumble(6, 48)),
        format!("AKIA{}", jumble(7, 16).to_uppercase()),
        format!("xoxb-{}-{}", "1234567890", jumble(8, 24)),
        format!("SG.{}.{}", jumble(9, 22), jumble(10, 43)),
        format!("eyJ{}.eyJ{}.{}-_a", jumble(11, 30), jumble(12, 300), jumble(13, 40)),
        key_block("OPENSSH PRIVATE KEY"),
        key_block("PRIVATE KEY").replace('\n', "\\n"),
        key_block("RSA PRIVATE KEY").replace('\n', "\r\n"),
    ];
    let places = [
        ("", ""),
        ("use ", "."),
        ("é\"", "\"é"),
        ("a\\n", "\\n"),
        ("?q%3D", "&b"),
        ("\x1b[31m", " "),
    ];
    for (token, (before, after)) in tokens.iter().flat_map(|token| places.map(|it| (token, it))) {
        let text = format!("{before}{token}{after}");
        let found: Vec<&str> = find(&text).map(|found| &text[found.range]).collect();
        assert_eq!(found, [token], "{text}");
    }
}

#[test]
fn a_key_that_was_cut_short_is_masked() {
    let block = key_block("EC PRIVATE KEY");
    let head: Vec<&str> = block.lines().take(3).collect();
    assert_eq!(
        scrub(&format!("{}\nnext line", head.join("\n"))),
        "[masked:private-key]\nnext line"
    );
}

#[test]
fn a_value_is_masked_for_the_words_before_it() {
    let passwords = [
        "DB_PASSWORD=§",
        "export PGPASSWORD='§' && psql",
        "  password: §\r\n",
        "password = §",
        "{\"password\": \"§\", \"a\": 1}",
        "{\\\"dbPassword\\\":\\\"§\\\"}",
        "'passwd' => '§',",
        "<password>§</password>",
        "Server=db;Password=§;Pooling=true",
        "postgres://app:§@db.internal:5432/shop",
        "redis://:§@cache",
        "mysql -u root -p§ shop",
        "sshpass -p § ssh host",
        "docker login -u me -p §",
        "redis-cli -a § ping",
        "curl -u me:§ https://host",
        "tool --password § run",
        "tool --db-password=§",
        "ALTER ROLE app PASSWORD '§';",
        "machine host login me password §",
    ];
    let secrets = [
        "API_KEY=§",
        "STRIPE_KEY=§",
        "aws_secret_access_key = §",
        "const clientSecret = \"§\";",
        "apiKey := \"§\"",
        "curl -H 'Authorization: Bearer §' host",
        "{\"Authorization\": \"Basic §\"}",
        "X-Api-Key: §",
        "https://host/path?access_token=§&page=2",
        "//registry.example/:_authToken=§",
        "    client-key-data: §",
        "vercel --token §",
    ];
    let check = |form: &str, value: &str| {
        let text = form.replace('§', value);
        let found: Vec<&str> = find(&text).map(|found| &text[found.range]).collect();
        assert_eq!(found, [value], "{text}");
    };
    for seed in 0..20 {
        let values = [jumble(seed, 32), hookwright_base::text::digest([seed as u8])];
        passwords
            .iter()
            .chain(&secrets)
            .for_each(|form| values.iter().for_each(|it| check(form, it)));
    }
    for value in
        [["hunter", "22"].concat(), ["Tr0ub", "4dor!3"].concat(), ["p@ss", "W0rd#9"].concat()]
    {
        for form in &passwords {
            check(form, &value);
        }
    }
}

#[test]
fn code_placeholders_hashes_and_lock_files_are_left_alone() {
    let hash = hookwright_base::text::digest("a") + &hookwright_base::text::digest("b");
    let texts = format!(
        r#"commit {hash}
checksum = "{hash}"
"integrity": "sha512-{random}==",
"registry-auth-token": "^5.0.1-beta.12",
  GTMAppAuth: {hash}
id: 3f2b8c1e-9d4a-4e7b-8a6c-1b2d3e4f5a6b token: 3f2b8c1e-9d4a-4e7b-8a6c-1b2d3e4f5a6b
"nextPageToken": "{random}", cache_key: {hash}, PUBLIC_KEY={random}
API_KEY=your-api-key-here
OPENAI_API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxx
ANTHROPIC_API_KEY=sk-ant-put-the-key-in-this-place
DB_PASSWORD=changeme
POSTGRES_PASSWORD=postgres
JWT_SECRET=<generate one>
SECRET_KEY=
TOKEN=$GITHUB_TOKEN PASSWORD="${{DB_PASSWORD}}" API_KEY=$(cat key)
token: ${{{{ secrets.NPM_TOKEN }}}}
DATABASE_URL=postgres://user:password@localhost:5432/db
https://host:8080/a@b and git@host:team/repo.git
PWD=/home/dev/app2 OLDPWD=/srv
password = request.form["password"]
password: string; secret: Uint8Array, token: Base64String
let token = tokens.next()?; if password == password2 {{
connect(password=db_password1, api_key=settings.API_KEY_V2)
SECRET_KEY=os.getenv("SECRET_KEY")
const accessToken = oauth2AccessTokenFromTheHeader;
"password": "Enter your password", password: "Passwort"
ACCESS_TOKEN = "access_token"
login({{ password: "password123" }})
secret: tls-cert-v2
Authorization: Bearer $TOKEN, or Bearer authentication
  --password PASSWORD   the password to use; --password prompts for it
mysql -u root -p shop2024; docker run --name mongo -p 27017:27017 --user 1000:1000 mongo
pip install sk-learn-contrib-lightning; task-runner-configuration-v2
npm_config_registry_for_the_scoped_packages hf_hub_download_with_retries_and_backoff
if line.starts_with("-----BEGIN RSA PRIVATE KEY-----") {{ parseThePrivateKeyBlock(line) }}
const ChangePassword: MSV1_0_MESSAGE_TYPE = 6; const LONG_PASSWORD = 0x00000001;
the feature identified by 0b0011, at http://[::1]:9@host, after `mysql -p` or `mysql -p`
--- PASS: TestLogin2FAFlowWithRecoveryCodes (0.01s)
the password is stored as argon2id"#,
        random = jumble(1, 60),
    );
    let changed: Vec<_> = texts.lines().map(scrub).filter(|it| it.contains(MASK_OPENING)).collect();
    assert!(changed.is_empty(), "{changed:#?}");
    assert_eq!(scrub(&key_block("CERTIFICATE")), key_block("CERTIFICATE"));
}

#[test]
fn an_excerpt_never_ends_in_part_of_a_secret() {
    let text = format!("é ghp_{} and DB_PASSWORD={} end", jumble(1, 300), jumble(2, 20));
    for limit in 0..90 {
        assert_eq!(excerpt(&text, limit), hookwright_base::text::cut(&scrub(&text), limit));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_text_is_scrubbed_without_a_panic(
        text in r#"(password|TOKEN|://|ghp_|eyJ|mysql -p|--|Bearer |-----BEGIN PRIVATE KEY-----|[=:@ "'\\<>\né]|[a-zA-Z0-9]{1,24}){0,24}"#,
        limit in 0..200_usize,
    ) {
        let scrubbed = scrub(&text);
        prop_assert_eq!(excerpt(&text, limit), hookwright_base::text::cut(&scrubbed, limit));
    }
}
