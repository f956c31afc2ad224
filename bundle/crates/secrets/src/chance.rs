//! Whether a word was drawn by chance, or written by a person.
//!
//! `pairs.txt` has a row and a column for each printable ASCII character. A cell is the surprise in
//! bits, in hexadecimal, of the column's character after the row's. It was counted over the 390,000
//! different words, hashes left out, of 28 MB of Rust, Python, JavaScript, shell and Markdown. A
//! word is generated if its pairs are more surprising than a fair draw from its alphabet would be.

use crate::text::{has_capital, has_digit, has_small_letter, run_of, words};

static PAIRS: &[u8] = include_bytes!("pairs.txt");
/// A row is its character, a space, 94 cells and a line break.
const ROW: usize = 97;
/// How much of a long word is read to judge it.
const SAMPLE: usize = 96;

/// Generated words reach about 3, and written ones stay near or below 0.
pub fn bits_per_character(word: &str) -> f32 {
    let word = run_of(word, SAMPLE, |byte| byte.is_ascii_graphic());
    if word.len() < 2 {
        return 0.0;
    }
    let mut surprise = 0;
    for pair in word.as_bytes().windows(2) {
        let cell = PAIRS[usize::from(pair[0] - b'!') * ROW + 2 + usize::from(pair[1] - b'!')];
        surprise += char::from(cell).to_digit(16).unwrap_or(0);
    }
    let fair = f32::from(alphabet_size(word)).log2() * (word.len() - 1) as f32;
    (surprise as f32 - fair) / word.len() as f32
}

fn alphabet_size(word: &str) -> u8 {
    let cases = u8::from(has_small_letter(word)) + u8::from(has_capital(word));
    if cases < 2 && word.bytes().all(|byte| byte.is_ascii_hexdigit() || b"-.".contains(&byte)) {
        return 16;
    }
    let symbols = if word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        0
    } else if word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=._-".contains(&byte)) {
        2
    } else {
        20
    };
    26 * cases + 10 * u8::from(has_digit(word)) + symbols
}

pub fn is_generated(word: &str) -> bool {
    if word.len() < 8 || !word.is_ascii() || is_mostly_words(word) {
        return false;
    }
    // Abbreviations joined into a name, such as `k8s-db-pw`, are surprising too.
    let mut parts = word.split(['-', '_', '.', '/', ':', '=', ',']);
    if parts.all(is_like_a_word) && !word.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return word.len() >= 16 && bits_per_character(word) >= 1.5;
    }
    bits_per_character(word) >= 0.6
}

/// Digits and capitals make a name such as `AuthenticationKerberosV5` surprising, but chance
/// spells no long words.
fn is_mostly_words(name: &str) -> bool {
    let name = run_of(name, SAMPLE, |byte| byte.is_ascii_graphic());
    let mut spelt = 0;
    for word in words(name) {
        if word.len() >= 6 && has_small_letter(word) && bits_per_character(word) < 0.0 {
            spelt += word.len();
        }
    }
    spelt >= 9 && 3 * spelt >= 2 * name.len()
}

fn is_like_a_word(part: &str) -> bool {
    let is_mixed_case = has_small_letter(part) && part.get(1..).is_some_and(has_capital);
    part.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && (part.len() < 8 && !is_mixed_case || part.len() >= 8 && bits_per_character(part) < 0.0)
}

/// Whether the word is so plainly generated that anything in it which looks like code is chance.
pub fn is_surely_generated(word: &str) -> bool {
    word.len() >= 12
        && is_generated(word)
        && bits_per_character(word) * word.len().min(40) as f32 >= 18.0
}
