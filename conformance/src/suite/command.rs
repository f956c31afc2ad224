//! Turns the words after `--` into a line for the agent's shell.

use std::path::Path;

use anyhow::Result;
use hookwright_schemas::Event;
use regex_lite::Captures;

use crate::text::regex;

/// The words as a line for the agent's shell, with the user's relative paths made absolute.
pub(super) fn shell_line(words: &[String], event: &Event, here: &Path) -> Result<String> {
    if let [line] = words
        && line.contains(' ')
        && !here.join(line).exists()
    {
        return Ok(anchor_script(line, here));
    }
    let mut line = Vec::new();
    for (index, word) in words.iter().enumerate() {
        let is_script = index > 0 && words[index - 1] == "-c" && words[0].ends_with("sh");
        line.push(match word.as_str() {
            "{host}" => event.host.to_string(),
            "{event}" => event.name.to_owned(),
            script if is_script => anchor_script(script, here),
            program if index == 0 && !program.contains('/') && which::which(program).is_ok() => {
                word.clone()
            }
            _ => anchor_word(word, here),
        });
    }
    if words.get(1).is_some_and(|flag| flag == "-m") && words[0].contains("python") {
        line.splice(..0, ["env".to_owned(), format!("PYTHONPATH={}", here.display())]);
    }
    Ok(shlex::try_join(line.iter().map(String::as_str))?)
}

fn anchor_word(word: &str, here: &Path) -> String {
    let (flag, value) =
        word.split_once('=').filter(|(flag, _)| flag.starts_with('-')).unwrap_or(("", word));
    let path = here.join(value.strip_prefix("./").unwrap_or(value));
    let is_path = path.is_file()
        || value.starts_with("./")
        || (path.is_dir() && (value == "." || value.contains('/')));
    match (is_path, flag) {
        (false, _) => word.to_owned(),
        (true, "") => path.display().to_string(),
        (true, _) => format!("{flag}={}", path.display()),
    }
}

/// In a shell script, only what stands where a program or its script would.
fn anchor_script(script: &str, here: &Path) -> String {
    let start = regex!(
        r"((?:^|[;&|(]|\b(?:exec|sh|bash|node|python[\d.]*|ruby|perl|run|bun|-f) )\s*)([\w.-]*[./][\w./-]+)"
    );
    let anchored = start.replace_all(script, |found: &Captures| {
        let path = anchor_word(&found[2], here);
        format!("{}{}", &found[1], shlex::try_quote(&path).unwrap_or_default())
    });
    anchored.into_owned()
}
