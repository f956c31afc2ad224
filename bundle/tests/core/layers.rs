//! The compiler keeps the engines from knowing a handler. It cannot keep modules of one crate apart,
//! so this does.

use std::path::{Path, PathBuf};

use regex_lite::Regex;

fn source(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)
}

/// The handler that a file below `handlers/` belongs to.
fn handler_of(file: &Path) -> Option<&str> {
    let top = file.strip_prefix(source("handlers")).ok()?.iter().next()?;
    Path::new(top).file_stem()?.to_str()
}

/// The modules of `handlers/` that a file's text names.
fn handlers_named(file: &Path) -> Vec<String> {
    let mut prefixes = vec!["handlers::".to_owned()];
    if let Ok(below) = file.strip_prefix(source("handlers")) {
        let depth = below.iter().count() - usize::from(file.ends_with("mod.rs"));
        prefixes.push("super::".repeat(depth));
    }
    let path = Regex::new(&format!(r"(?:{})(\w+|\{{[^;]*\}})", prefixes.join("|"))).unwrap();
    let text = std::fs::read_to_string(file).unwrap();
    let mut named = Vec::new();
    for found in path.captures_iter(&text) {
        for name in
            found[1].split([',', '{', '}']).filter_map(|item| item.trim().split("::").next())
        {
            let module = source("handlers").join(name);
            if !name.is_empty() && (module.is_dir() || module.with_extension("rs").is_file()) {
                named.push(name.to_owned());
            }
        }
    }
    named
}

#[test]
fn no_handler_service_or_rule_imports_a_handler() {
    assert!(handlers_named(&source("config/mod.rs")).contains(&"journal".to_owned()));
    let mut imports = Vec::new();
    for folder in ["handlers", "services", "workflow", "journal"] {
        for entry in walkdir::WalkDir::new(source(folder)) {
            let file = entry.unwrap().into_path();
            if file.is_dir() || file == source("handlers/mod.rs") {
                continue;
            }
            for name in handlers_named(&file) {
                if handler_of(&file) != Some(&name) {
                    imports.push(format!("{} imports {name}", file.display()));
                }
            }
        }
    }
    assert_eq!(imports, [""; 0]);
}
