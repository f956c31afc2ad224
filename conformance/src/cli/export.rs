use std::path::{Path, PathBuf};

use anyhow::Result;
use fs_err as fs;
use hookwright_schemas::{Host, files};
use serde_json::json;

use super::{Status, print};
use crate::case::{self, Case};
use crate::registry;

/// Writes the schemas, recordings, golden cases and list of checks as plain files, for other runners.
#[derive(clap::Args)]
pub struct Args {
    /// Gets `schemas/`, `cases/` and `checks.json`. Files of the same name are replaced.
    dir: PathBuf,
}

pub(super) fn run(args: Args) -> Result<Status> {
    let mut count = 0;
    let mut write = |path: &Path, text: &str| {
        let file = args.dir.join(path);
        count += 1;
        fs::create_dir_all(file.parent().unwrap_or(&args.dir)).and_then(|()| fs::write(file, text))
    };
    for file in Host::ALL.iter().flat_map(|host| files::all(*host)) {
        write(&Path::new("schemas").join(file.host.name()).join(file.path), file.text)?;
    }
    for file in case::BUILT_IN.dirs().flat_map(include_dir::Dir::files) {
        let case = Case::parse(file.contents_utf8().unwrap_or_default())?;
        write(
            &Path::new("cases").join(file.path()),
            &Case { payload: case.full_payload()?, ..case }.to_text()?,
        )?;
    }
    let checks: Vec<_> = registry::all()
        .iter()
        .map(|check| json!({"check": check.id, "level": check.level, "summary": check.summary}))
        .collect();
    write(Path::new("checks.json"), &format!("{:#}\n", json!({"version": 1, "checks": checks})))?;
    print(format!("Wrote {count} files to {}.\n", args.dir.display()))?;
    Ok(Status::Passed)
}
