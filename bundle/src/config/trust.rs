//! A project's config applies in full only once a person has trusted that very content.

use anyhow::Result;

use crate::project::Project;
use crate::text;

const DOCUMENT: &str = "trust.json";

pub fn is_granted(project: &Project, config: &str) -> bool {
    let trusted = project.state().and_then(|state| state.load::<Option<String>>(DOCUMENT));
    trusted.is_ok_and(|trusted| trusted == Some(text::digest(config)))
}

pub fn grant(project: &Project, config: &str) -> Result<()> {
    project.state()?.save(DOCUMENT, &Some(text::digest(config)))
}

pub fn revoke(project: &Project) -> Result<()> {
    project.state()?.save(DOCUMENT, &None::<String>)
}
