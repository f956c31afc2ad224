//! Just enough reading of a valid regular expression to tell that no tool's name can match it.

/// The pattern's parts: a character, an escape, a class or a group each.
fn atoms(pattern: &str) -> Vec<&str> {
    let mut atoms = Vec::new();
    let (mut start, mut depth, mut is_in_class, mut is_escaped) = (0, 0_usize, false, false);
    for (at, next) in pattern.char_indices() {
        match next {
            _ if is_escaped => is_escaped = false,
            '\\' => is_escaped = true,
            '[' => is_in_class = true,
            ']' => is_in_class = false,
            '(' | '{' if !is_in_class => depth += 1,
            ')' | '}' if !is_in_class => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth == 0 && !is_in_class && !is_escaped {
            let end = at + next.len_utf8();
            atoms.push(&pattern[start..end]);
            start = end;
        }
    }
    atoms
}

/// The alternatives that `|` parts outside any group.
pub fn top_level(pattern: &str) -> Vec<&str> {
    let mut alternatives = Vec::new();
    let (mut start, mut end) = (0, 0);
    for atom in atoms(pattern) {
        if atom == "|" {
            alternatives.push(&pattern[start..end]);
            start = end + 1;
        }
        end += atom.len();
    }
    alternatives.push(&pattern[start..]);
    alternatives
}

/// What stands between the parentheses, if the whole pattern is one group and no lookaround.
pub fn inside_group(pattern: &str) -> Option<&str> {
    let inside = pattern.strip_prefix('(')?.strip_suffix(')')?;
    let inside = inside.strip_prefix("?:").unwrap_or(inside);
    (atoms(pattern).len() == 1 && !inside.starts_with('?')).then_some(inside)
}

/// Whether every match of this alternative holds a character that no tool's name has.
pub fn needs_other_than_name(alternative: &str) -> bool {
    let atoms = atoms(alternative);
    atoms.iter().enumerate().any(|(index, atom)| {
        let is_optional =
            atoms.get(index + 1).is_some_and(|next| next.starts_with(['?', '*', '{']));
        !is_optional && is_foreign(atom)
    })
}

fn is_foreign(atom: &str) -> bool {
    if let Some(group) = inside_group(atom) {
        return top_level(group).into_iter().all(needs_other_than_name);
    }
    match atom.strip_prefix('\\') {
        Some(escaped) => {
            escaped == "s"
                || escaped
                    .contains(|next: char| next.is_ascii_punctuation() && !"_-".contains(next))
        }
        None => atom.len() == 1 && " :/=&\"'!<>@~;,".contains(atom),
    }
}
