//! Every value is made here at run time, so that the repository holds nothing like a live secret.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::formats::FORMATS;
use crate::shape::Field;
use crate::{Found, MASK_OPENING, excerpt, find, find_while, mask, scrub};

const PASSWORDS: &[&str] = &["<alnum:16>", "<symbols:20>", "<base64:24>", "<hex:32>"];
const KEYS: &[&str] = &["<alnum:32>", "<hex:40>", "<base64:40>", "<url64:43>"];
const DRAWS: usize = 100;

/// A seeded source of random text.
struct Dice(u64);

impl Dice {
    fn draw(&mut self, length: usize, holds: impl Fn(u8) -> bool) -> String {
        let alphabet: Vec<u8> = (b'!'..=b'~').filter(|byte| holds(*byte)).collect();
        let mut drawn = String::new();
        for _ in 0..length {
            self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            drawn.push(alphabet[(self.0 >> 33) as usize % alphabet.len()].into());
        }
        drawn
    }

    fn alnum(&mut self, length: usize) -> String {
        self.draw(length, |byte| byte.is_ascii_alphanumeric())
    }

    /// The text of a form, and the last value in it.
    fn fill(&mut self, form: &str) -> (String, String) {
        let form = form.replace('⏎', "\n").replace("\\t", "\t");
        let mut parts = form.split('<');
        let (mut text, mut last) = (parts.next().unwrap_or_default().to_owned(), String::new());
        for part in parts {
            let blank = part.split_once('>').and_then(|(blank, rest)| {
                let (alphabet, length) = blank.split_once(':')?;
                Some((alphabet, length.parse().ok()?, rest))
            });
            match blank {
                Some((alphabet, length, rest)) => {
                    last = self.draw(length, |byte| is_in(alphabet, byte));
                    text.extend([&last, rest]);
                }
                None => text.extend(["<", part]),
            }
        }
        (text, last)
    }
}

fn is_in(alphabet: &str, byte: u8) -> bool {
    let is_alnum = byte.is_ascii_alphanumeric();
    match alphabet {
        "alnum" => is_alnum,
        "letters" => byte.is_ascii_alphabetic(),
        "digits" => byte.is_ascii_digit(),
        "hex" => matches!(byte, b'0'..=b'9' | b'a'..=b'f'),
        "upper" => matches!(byte, b'2'..=b'7' | b'A'..=b'Z'),
        "base64" => is_alnum || b"+/".contains(&byte),
        "url64" => is_alnum || b"-_".contains(&byte),
        "symbols" => is_alnum || b"!@#$%^&*()-_=+[]{}<>?".contains(&byte),
        "django" => is_alnum && !byte.is_ascii_uppercase() || b"!@#$%^&*(-_=+)".contains(&byte),
        other => panic!("there is no alphabet {other}"),
    }
}

fn forms(file: &str) -> impl Iterator<Item = &str> {
    file.lines().filter(|line| !line.is_empty() && !line.starts_with("# "))
}

/// Whether six characters in a row of the value can still be read.
fn shows(value: &str, text: &str) -> bool {
    let width = value.len().min(6);
    (0..=value.len() - width).any(|start| text.contains(&value[start..start + width]))
}

fn key_block(label: &str) -> String {
    let dice = &mut Dice(1);
    let body = [dice.alnum(64), dice.alnum(64), dice.alnum(9)].join("\n");
    format!("-----BEGIN {label}-----\n{body}\n-----END {label}-----")
}

#[test]
fn no_form_leaks_more_than_one_value_in_a_hundred() {
    let (mut dice, mut leaks) = (Dice(1), Vec::new());
    for form in forms(include_str!("forms.txt")) {
        let blanks = if form.contains('§') {
            PASSWORDS
        } else if form.contains('¶') {
            KEYS
        } else {
            &[""]
        };
        for form in blanks.iter().map(|blank| form.replace(['§', '¶'], blank)) {
            let mut leaked = Vec::new();
            for _ in 0..DRAWS {
                let (text, value) = dice.fill(&form);
                let seen = scrub(&text);
                if shows(&value, &seen) {
                    leaked.push(seen.into_owned());
                }
            }
            if leaked.len() > DRAWS / 100 {
                leaks.push(format!("{} of {form}: {:?}", leaked.len(), leaked[0]));
            }
        }
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
}

#[test]
fn a_password_that_a_person_chose_is_masked() {
    let mut leaks = Vec::new();
    for parts in [["hunter", "2222"], ["Tr0ub", "4dor!3"], ["Summer", "2024!"]] {
        let password = parts.concat();
        for form in forms(include_str!("forms.txt")).filter(|form| form.contains('§')) {
            let text = Dice(1).fill(form).0.replace('§', &password);
            // Alone on a later line, only a generated value is taken for the name's.
            let is_alone = text.lines().skip(1).any(|line| line.trim() == password);
            let is_password = !form.contains("ecret") && !form.contains("_PROD");
            if is_password && !is_alone && scrub(&text).contains(&password) {
                leaks.push(text);
            }
        }
    }
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn a_mask_takes_the_value_and_nothing_around_it() {
    let (mut dice, mut wrong) = (Dice(1), Vec::new());
    for form in forms(include_str!("forms.txt")).filter(|form| form.contains(['§', '¶'])) {
        let (text, value) = dice.fill(&form.replace(['§', '¶'], "<alnum:24>"));
        for text in [text.replace('\n', "\r\n") + "\r\n", text] {
            let found: Vec<&str> = find(&text).map(|found| &text[found.range]).collect();
            if found != [&value] {
                wrong.push(scrub(&text).into_owned());
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn code_placeholders_hashes_and_prose_are_left_alone() {
    let (mut dice, mut changed) = (Dice(1), Vec::new());
    for form in forms(include_str!("plain.txt")) {
        let texts: Vec<String> = (0..20).map(|_| dice.fill(form).0).collect();
        changed.extend(
            texts.iter().find(|text| scrub(text) != **text).map(|text| scrub(text).into_owned()),
        );
    }
    assert!(changed.is_empty(), "{changed:#?}");
    assert_eq!(scrub(&key_block("CERTIFICATE")), key_block("CERTIFICATE"));
}

fn token_of(mut shape: &str, dice: &mut Dice) -> String {
    let mut token = String::new();
    while let Some(at) = shape.find('{') {
        let (field, rest) = Field::parse(&shape[at..]).expect("a valid field");
        let length = field.least + if field.is_open { 12 } else { 0 };
        let is_hex = !field.holds(b'G');
        // No token ends in a dot.
        let drawn = dice.draw(length, |byte| {
            field.holds(byte) && byte != b'.' && !(is_hex && byte.is_ascii_uppercase())
        });
        token.extend([&shape[..at], &drawn]);
        shape = rest;
    }
    token + shape
}

#[test]
fn every_vendors_token_is_masked_whole_wherever_it_stands() {
    let places = [("", ""), ("use ", "."), ("é\"", "\"é"), ("a\\n", "\\n"), ("\x1b[31m ", " ")];
    let (mut dice, mut missed) = (Dice(1), Vec::new());
    for format in FORMATS {
        for (before, after) in places {
            let token = token_of(&[format.before, format.anchor, format.after].concat(), &mut dice);
            let text = format!("{before}{token}{after}");
            let found: Vec<Found> = find(&text).collect();
            if !matches!(&found[..], [only] if only.is_certain() && text[only.range.clone()] == token)
            {
                missed.push(text);
            }
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn a_private_key_is_masked_and_its_lines_stay() {
    for block in [
        key_block("OPENSSH PRIVATE KEY"),
        key_block("PRIVATE KEY").replace('\n', "\\n"),
        key_block("RSA PRIVATE KEY").replace('\n', "\r\n"),
    ] {
        let breaks: String = block.matches(['\r', '\n']).collect();
        assert_eq!(scrub(&format!("a = '{block}'")), format!("a = '[masked:private-key]{breaks}'"));
    }
    let block = key_block("EC PRIVATE KEY");
    let cut_short: Vec<&str> = block.lines().take(3).collect();
    assert_eq!(scrub(&format!("{}\nnext", cut_short.join("\n"))), "[masked:private-key]\n\n\nnext");
}

#[test]
fn an_excerpt_never_ends_in_part_of_a_secret() {
    let (text, _) =
        Dice(1).fill("é ghp_<alnum:300> and DB_PASSWORD=<alnum:20>, use <alnum:32> as the API key");
    assert_eq!(scrub(&text).matches(MASK_OPENING).count(), 3);
    for limit in 0..120 {
        assert_eq!(excerpt(&text, limit), hookwright_base::text::cut(&scrub(&text), limit));
    }
}

#[test]
fn what_there_is_no_time_to_search_is_withheld() {
    let (line, password) = Dice(1).fill("DB_PASSWORD=<alnum:20>⏎");
    let text = line.repeat(5000);
    let seen = mask(&text, find_while(&text, || false));
    assert!(seen.starts_with("DB_PASSWORD=[masked:password]\n") && !shows(&password, &seen));
    assert!(seen.ends_with("[masked:unsearched]") && seen.len() < text.len() / 2);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 1000, ..Default::default() })]

    #[test]
    fn any_text_is_scrubbed_without_a_panic(
        text in r#"(password|TOKEN|key|login|密码|://|ghp_|eyJ|mysql -p| -u|--|Bearer |Cookie: |kind: Secret|data:| is |value|\*\*|\x1b\[|-----BEGIN PRIVATE KEY-----|[=:@ "'\\<>\n\r\t|,;&.é→]|[a-zA-Z0-9]{1,24}){0,24}"#,
        limit in 0..200_usize,
    ) {
        let scrubbed = scrub(&text);
        prop_assert_eq!(excerpt(&text, limit), hookwright_base::text::cut(&scrubbed, limit));
    }
}
