//! What a file that has a slip in it, or awaits trust, seems to ask for. It is read line by line
//! and forgiving of spelling, so it is used only to record less and to send less.

pub struct Intent {
    /// Each dotted key, in lower case, with its value as written.
    settings: Vec<(String, String)>,
}

impl Intent {
    pub fn of(text: &str) -> Self {
        let (mut section, mut settings) = (String::new(), Vec::new());
        for line in text.lines() {
            let line = line.split('#').next().unwrap_or_default().to_lowercase();
            let line = line.replace([' ', '\t', '"', '\'', '}', '\0'], "").replace("={", ".");
            if let Some((key, value)) = line.split_once(['=', ':']) {
                settings.push((format!("{section}{key}"), value.to_owned()));
            } else if line.starts_with('[') || line.ends_with(']') && line.len() > 1 {
                section = format!("{}.", line.trim_matches(['[', ']']));
            }
        }
        Self { settings }
    }

    pub fn switches_off(&self, section: &str) -> bool {
        self.settings.iter().any(|(key, value)| {
            let Some((written, key)) = key.split_once('.') else { return false };
            is_close(written, section)
                && is_close(key, "enabled")
                && !key.starts_with("dis")
                && !is_close(value, "true")
        })
    }

    pub fn has_team_memory(&self) -> bool {
        self.has_key_part("remote")
    }

    pub fn has_retention(&self) -> bool {
        self.has_key_part("keep")
    }

    fn has_key_part(&self, wanted: &str) -> bool {
        self.settings.iter().any(|(key, _)| key.split('.').any(|part| is_close(part, wanted)))
    }
}

fn is_close(written: &str, wanted: &str) -> bool {
    strsim::osa_distance(written, wanted) <= wanted.len() / 3
}
