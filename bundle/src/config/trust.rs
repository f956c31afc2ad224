//! A project's config applies in full only once a person has trusted that very content. Every
//! version that they trusted stays trusted, so that branches and worktrees can differ.

use std::path::Path;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::text;

use super::Policy;
use super::source::Origin;

const VERSIONS: &str = "trusted.json";
/// The one version that 0.1.0 kept.
const SINGLE_VERSION: &str = "trust.json";

/// Whether the policy trusts the project, or a person has trusted this text of its config.
pub fn holds(project: &Project, policy: &Policy, config: Option<&str>) -> bool {
    policy.trust.iter().any(|glob| glob.matches(&project.root, Path::new("/")))
        || config.is_some_and(|config| is_granted(project, config).unwrap_or(false))
}

fn is_granted(project: &Project, config: &str) -> Result<bool> {
    let (state, digest) = (project.state()?, text::digest(config));
    Ok(state.load::<Vec<String>>(VERSIONS)?.contains(&digest)
        || state.load::<Option<String>>(SINGLE_VERSION)? == Some(digest))
}

pub fn grant(project: &Project, config: &str) -> Result<()> {
    let digest = text::digest(config);
    project.state()?.update(VERSIONS, |versions: &mut Vec<String>| {
        if !versions.contains(&digest) {
            versions.push(digest);
        }
    })?;
    Origin::Project.remember(project, Some(config))
}

/// Takes back the trust in every version.
pub fn revoke(project: &Project) -> Result<()> {
    let state = project.state()?;
    state.save(VERSIONS, &Vec::<String>::new())?;
    state.save(SINGLE_VERSION, &None::<String>)
}
