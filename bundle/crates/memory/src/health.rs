//! How the work that nobody watches has gone, for backoff, one notice an outage, and `doctor`.

use anyhow::Result;
use hookwright_base::state::Folder;
use hookwright_base::{places, text};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

const FIRST_PAUSE: SignedDuration = SignedDuration::from_secs(2);
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_mins(10);
const ERROR_LIMIT: usize = 400;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Task {
    Sync,
    Recall,
}

impl Task {
    pub fn lock_name(self) -> String {
        format!("{self}.lock")
    }

    fn document(self) -> String {
        format!("{self}.json")
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Health {
    /// Why the last attempt failed, if it did.
    pub error: Option<String>,
    failures: u32,
    pub failed_at: Timestamp,
    told: bool,
}

impl Health {
    pub fn load(memory: &Folder, task: Task) -> Result<Self> {
        memory.load(&task.document())
    }

    /// Notes how a task went, and passes its result on.
    pub fn record<T>(memory: &Folder, task: Task, result: Result<T>) -> Result<T> {
        memory.update(&task.document(), |health: &mut Self| match &result {
            Ok(_) => *health = Self::default(),
            Err(error) => {
                health.error = Some(hookwright_secrets::excerpt(
                    &text::one_line(&format!("{error:#}")),
                    ERROR_LIMIT,
                ));
                (health.failures, health.failed_at) = (health.failures + 1, Timestamp::now());
            }
        })?;
        result
    }

    /// The pause after a failure doubles each time. A clock that has gone back ends it.
    pub fn is_due(&self) -> bool {
        let pause =
            (FIRST_PAUSE * (1 << self.failures.saturating_sub(1).min(16))).min(LONGEST_PAUSE);
        let since = Timestamp::now().duration_since(self.failed_at);
        self.error.is_none() || since.is_negative() || since >= pause
    }
}

/// Tells the person that the remote is failing, once until it has worked again. `tell` says
/// whether the notice could be shown.
pub fn tell_of_outage(memory: &Folder, tell: impl FnOnce(String) -> bool) -> Result<()> {
    let mut failing = Vec::new();
    for task in [Task::Sync, Task::Recall] {
        let Health { error, told, .. } = Health::load(memory, task)?;
        failing.extend(error.map(|error| (task, error, told)));
    }
    let Some((task, error, _)) = failing.first().filter(|_| failing.iter().all(|(.., told)| !told))
    else {
        return Ok(());
    };
    let advice = format!(
        "Nothing is lost, and it will be tried again; see `{} doctor`",
        places::own_command()
    );
    if tell(format!("Team memory is not available: {error}. {advice}.")) {
        memory.update(&task.document(), |health: &mut Health| health.told = true)?;
    }
    Ok(())
}
