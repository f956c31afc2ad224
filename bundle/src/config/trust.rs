//! A project's config applies in full only once a person has trusted that very content. Every
//! version that they trusted stays trusted, so that branches and worktrees can differ.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::state::Folder;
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
    Ok(versions(&project.state()?)?.contains(&text::digest(config)))
}

fn versions(state: &Folder) -> Result<Vec<String>> {
    let mut versions: Vec<String> = state.load(VERSIONS)?;
    versions.extend(state.load::<Option<String>>(SINGLE_VERSION)?);
    Ok(versions)
}

fn add(project: &Project, digests: Vec<String>) -> Result<()> {
    project.state()?.update(VERSIONS, |versions: &mut BTreeSet<String>| versions.extend(digests))
}

pub fn grant(project: &Project, config: &str) -> Result<()> {
    add(project, vec![text::digest(config)])?;
    Origin::Project.remember(project, Some(config))
}

/// Trusts what was trusted in a project that is being joined to this one.
pub fn take_over(project: &Project, other: &Folder) -> Result<()> {
    add(project, versions(other)?)
}

/// Takes back the trust in every version.
pub fn revoke(project: &Project) -> Result<()> {
    let state = project.state()?;
    state.save(VERSIONS, &Vec::<String>::new())?;
    state.save(SINGLE_VERSION, &None::<String>)
}
