//! A project's config applies in full only once a person has trusted that very content.

use std::path::Path;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::text;

use super::Policy;

const DOCUMENT: &str = "trust.json";

/// Whether the policy trusts the project, or a person has trusted this text of its config.
pub fn holds(project: &Project, policy: &Policy, config: Option<&str>) -> bool {
    policy.trust.iter().any(|glob| glob.matches(&project.root, Path::new("/")))
        || config.is_some_and(|config| is_granted(project, config))
}

fn is_granted(project: &Project, config: &str) -> bool {
    let trusted = project.state().and_then(|state| state.load::<Option<String>>(DOCUMENT));
    trusted.is_ok_and(|trusted| trusted == Some(text::digest(config)))
}

pub fn grant(project: &Project, config: &str) -> Result<()> {
    project.state()?.save(DOCUMENT, &Some(text::digest(config)))
}

pub fn revoke(project: &Project) -> Result<()> {
    project.state()?.save(DOCUMENT, &None::<String>)
}
