//! Seeded prose, commands and transcripts.

use std::path::Path;

use fastrand::Rng;
use serde_json::json;

const VOCABULARY: f64 = 40_000.0;
const SYLLABLES: [&str; 20] = [
    "ba", "cor", "di", "fen", "ga", "hul", "jo", "kin", "lu", "mar", "no", "pel", "qua", "rot",
    "si", "tam", "vo", "wex", "yo", "zan",
];
const COMMON: [&str; 12] =
    ["the", "a", "to", "of", "and", "in", "we", "it", "is", "for", "that", "with"];

pub const READ_ONLY_COMMANDS: [&str; 7] = [
    "git status",
    "grep -rn 'TODO' src --include='*.ts' | head",
    "ls -la src",
    "git diff HEAD~1 -- src | head -100",
    "sed -n '1,80p' README.md",
    "find . -name '*.rs' -not -path './target/*' | wc -l",
    "cat src/main.rs && git log --oneline -5",
];

/// Half of them may write, and so get a checkpoint.
pub const HARMLESS_COMMANDS: [&str; 10] = [
    "git status",
    "cargo test -p api -- --nocapture 2>&1 | tail -40",
    "grep -rn 'TODO' src --include='*.ts' | head",
    "npm run lint && npm test",
    "ls -la src",
    "git diff HEAD~1 -- src | head -100",
    "python3 -m pytest tests/test_orders.py -x -q",
    "sed -n '1,80p' README.md",
    "docker compose ps",
    "git add -A && git commit -m \"$(cat <<'EOF'\nTidy the parser\nEOF\n)\"",
];

/// Words whose frequencies follow Zipf's law, as those of real text do.
pub fn prose(seed: usize, words: usize) -> String {
    let mut random = Rng::with_seed(seed as u64);
    let mut text = String::new();
    for _ in 0..words {
        if random.u8(..10) < 4 {
            text += COMMON[random.usize(..COMMON.len())];
        } else {
            text += &word(VOCABULARY.powf(random.f64()) as usize);
        }
        text += if random.u8(..12) == 0 { ". " } else { " " };
    }
    text
}

/// The word of this rank, from 1.
pub fn word(rank: usize) -> String {
    let base = SYLLABLES.len();
    let rests = std::iter::successors(Some(rank + 2 * base), |rest| Some(rest / base));
    rests.take_while(|rest| *rest > 0).map(|rest| SYLLABLES[rest % base]).collect()
}

/// About `bytes` of prose, in lines.
pub fn bulk(bytes: usize) -> String {
    let page: String = (0..200).map(|line| prose(line, 12) + "\n").collect();
    page.repeat(bytes / page.len() + 1)[..bytes].to_owned()
}

/// One line of a Claude Code transcript. Even numbers are the person's, odd ones the model's.
pub fn message(session: &str, project: &Path, number: usize, text: &str) -> String {
    let (role, content) = match number % 2 {
        0 => ("user", json!(text)),
        _ => ("assistant", json!([{ "type": "text", "text": text }])),
    };
    let line = json!({
        "type": role,
        "uuid": format!("{session}-{number}"),
        "sessionId": session,
        "cwd": project,
        "timestamp": format!("2026-{:02}-{:02}T09:00:00.000Z", number / 9000 % 12 + 1, number / 330 % 28 + 1),
        "message": { "role": role, "content": content, "id": format!("msg-{session}-{number}") },
    });
    format!("{line}\n")
}

pub fn tool_result(session: &str, text: &str) -> String {
    let content = json!([{ "type": "tool_result", "tool_use_id": "call", "content": text }]);
    let line = json!({ "type": "user", "sessionId": session, "message": { "role": "user", "content": content } });
    format!("{line}\n")
}

pub fn note(number: usize, of: usize) -> String {
    let link = format!("[next](note-{}.md)", (number + 10) % of);
    let title = prose(number, 4);
    format!(
        "---\ntitle: {title}\ntype: note\ntags: [topic-{}]\n---\n# {title}\n\n{}\n\n{link}\n",
        number % 40,
        prose(number + of, 200)
    )
}
