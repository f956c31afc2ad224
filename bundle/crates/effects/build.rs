//! Turns the rule files into a table, so that no hook call has to parse them.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::{env, fs};

use toml::{Table, Value};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=rules");
    let mut files: Vec<_> = fs::read_dir("rules")?.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.extension().is_some_and(|ending| ending == "toml"));
    files.sort();
    let (mut rules, mut programs) = (Vec::new(), BTreeMap::<String, Vec<usize>>::new());
    for file in files {
        let family: Table = fs::read_to_string(&file)?
            .parse()
            .map_err(|error| format!("{}: {error}", file.display()))?;
        for rule in family["rule"].as_array().ok_or("`rule` is no list")? {
            for pattern in strings(rule.get("command")) {
                for program in pattern.split(' ').next().unwrap_or_default().split('|') {
                    let indexes = programs.entry(program.to_lowercase()).or_default();
                    if indexes.last() != Some(&rules.len()) {
                        indexes.push(rules.len());
                    }
                }
            }
            rules.push(entry(&family["title"], rule));
        }
    }
    let (patterns, names): (Vec<_>, Vec<_>) =
        programs.into_iter().partition(|(program, _)| program.contains('*'));
    let code = format!(
        "pub static RULES: &[Entry] = &[{}];\nstatic BY_NAME: Index = &[{}];\nstatic BY_PATTERN: Index = &[{}];\n",
        rules.join(",\n"),
        index(&names),
        index(&patterns),
    );
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("rules.rs"), code)?)
}

fn entry(title: &Value, rule: &Value) -> String {
    let mut fields = vec![
        format!("#[cfg(test)] title: {:?}", title.as_str().unwrap_or_default()),
        format!("denies: {}", rule["verdict"].as_str() == Some("deny")),
        format!(
            "spares_tests: {}",
            rule.get("spares_tests").and_then(Value::as_bool).unwrap_or_default()
        ),
    ];
    for key in ["id", "reason", "instead"] {
        fields.push(format!("{key}: {:?}", rule[key].as_str().unwrap_or_default()));
    }
    for key in ["command", "with", "unless"] {
        fields.push(format!("{key}: &{:?}", strings(rule.get(key))));
    }
    for key in ["stops", "passes"] {
        fields.push(format!("#[cfg(test)] {key}: &{:?}", strings(rule.get(key))));
    }
    format!("Entry {{ {} }}", fields.join(", "))
}

fn strings(value: Option<&Value>) -> Vec<&str> {
    match value {
        Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
        _ => value.and_then(Value::as_str).into_iter().collect(),
    }
}

fn index(programs: &[(String, Vec<usize>)]) -> String {
    programs.iter().map(|(program, rules)| format!("({program:?}, &{rules:?}),\n")).collect()
}
