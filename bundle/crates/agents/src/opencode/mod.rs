//! OpenCode. It has no command hooks, so our entries stand in a plugin that runs them: the
//! [bridge](hookwright_schemas::bridge).

mod protocol;
mod settings;
mod transcript;

pub struct OpenCode;

/// `opencode run` puts quotes around a prompt that has a space in it, and escapes those inside.
fn unquoted(prompt: &str) -> String {
    match prompt.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inner) if inner.contains(' ') && !inner.replace("\\\"", "").contains('"') => {
            inner.replace("\\\"", "\"")
        }
        _ => prompt.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_quotes_of_a_headless_prompt_go() {
        assert_eq!(super::unquoted(r#""Say \"hi\" now""#), r#"Say "hi" now"#);
        for typed in [r#""a b" or "c d""#, r#""word""#, "plain text", "\""] {
            assert_eq!(super::unquoted(typed), typed);
        }
    }
}
