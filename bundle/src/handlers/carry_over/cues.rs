//! Tells a correction from a request, and an external command from a local one, by their words.

use hookwright_base::text::words;

/// Commands that reach beyond the machine, each by its first words.
const EXTERNAL: &[&str] = &[
    "curl",
    "wget",
    "ssh",
    "scp",
    "rsync",
    "gh",
    "glab",
    "aws",
    "gcloud",
    "gsutil",
    "az",
    "kubectl",
    "helm",
    "terraform",
    "tofu",
    "pulumi",
    "ansible",
    "psql",
    "mysql",
    "mongosh",
    "redis cli",
    "vercel",
    "netlify",
    "fly",
    "flyctl",
    "heroku",
    "wrangler",
    "firebase",
    "supabase",
    "git push",
    "git pull",
    "git fetch",
    "git clone",
    "docker push",
    "docker pull",
    "npm publish",
    "npm install",
    "pnpm add",
    "yarn add",
    "pip install",
    "uv add",
    "cargo add",
    "cargo publish",
    "twine upload",
];
const CORRECTION_OPENINGS: &[&str] =
    &["no", "nope", "not", "stop", "wait", "never", "undo", "revert", "but", "why did", "why are"];
const CORRECTION_PHRASES: &[&str] = &[
    "actually",
    "instead",
    "wrong",
    "incorrect",
    "don t",
    "do not",
    "dont",
    "shouldn t",
    "should not",
    "i said",
    "i meant",
    "i asked",
    "i told",
    "not what",
    "that s not",
    "you forgot",
    "you missed",
    "you broke",
    "rather than",
];

pub fn is_correction(prompt: &str) -> bool {
    let spaced = words(prompt).fold(" ".to_owned(), |spaced, word| spaced + &word + " ");
    opens_with(CORRECTION_OPENINGS, prompt)
        || CORRECTION_PHRASES.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
}

pub fn is_external(command: &str) -> bool {
    command.split(['\n', ';', '&', '|', '(']).any(|part| opens_with(EXTERNAL, part))
}

/// Each opening has one or two words.
fn opens_with(openings: &[&str], text: &str) -> bool {
    let first: Vec<String> = words(text).take(2).collect();
    (1..=first.len()).any(|count| openings.contains(&first[..count].join(" ").as_str()))
}
