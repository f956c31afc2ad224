//! What `doctor` says of memory.

use anyhow::Result;
use hookwright_base::project::Project;
use hookwright_base::text;
use hookwright_memory::health::{Health, Task};
use hookwright_memory::model::Model;
use hookwright_memory::remote::{self, Target};
use hookwright_memory::store::{self, Caller, Store};

use crate::config::Config;
use crate::handlers::Diagnosis;
use crate::services::queue::{self, Lane, Queue};

pub fn diagnose(project: &Project, config: &Config) -> Result<Vec<Diagnosis>> {
    let memory = hookwright_memory::folder(project)?;
    let (messages, facts) = Store::if_any(&memory, Caller::Command, Store::count)?;
    let held = format!("{} and {}", text::count(messages, "message"), text::count(facts, "fact"));
    let mut found = vec![Diagnosis::Note(format!("{held} in {}", memory.path().display()))];
    for kept in store::kept_copies(&memory)? {
        found.push(Diagnosis::Note(format!("a corrupt store is kept as {}", kept.display())));
    }
    if let Some(model) = Model::installed()? {
        found.push(Diagnosis::Note(format!(
            "results are ordered by meaning too, with {}",
            model.name()
        )));
    }
    let mut tasks = Vec::new();
    match Target::of(project, &config.memory.remote)? {
        Some(remote) => {
            let backlog = Store::if_any(&memory, Caller::Command, |store| remote.backlog(store))?;
            let backlog = text::count(backlog, "change");
            found.push(Diagnosis::Note(format!("{remote}; backlog: {backlog} not sent yet")));
            tasks.extend([Task::Sync, Task::Recall]);
        }
        None if config.memory.remote.url.is_some() => {
            found.push(Diagnosis::Note(remote::why_unshared(project, &config.memory.remote)));
        }
        None => {}
    }
    let upkeep = queue::Task::TidyMemory.label();
    if let Some(failure) = Queue::of(project, Lane::Upkeep)?.failures()?.get(upkeep) {
        found.push(Diagnosis::Broken(format!("{upkeep} failed: {}", failure.error)));
    }
    for task in tasks {
        if let Health { error: Some(error), failed_at, .. } = Health::load(&memory, task)? {
            found.push(Diagnosis::Broken(format!("{task} failed at {failed_at:.0}: {error}")));
        }
    }
    Ok(found)
}
