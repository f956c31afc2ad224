//! A scratch world for each core, all made from one original.

use std::collections::BTreeMap;
use std::fmt;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};
use fs_err as fs;
use serde::Serialize;
use tempfile::TempDir;

use super::bring::Porter;
use super::slot::Slot;
use super::{Access, Hook, Seen, Trial, environment, fixture};
use crate::parallel;
use crate::sandbox::Sandbox;
use crate::sandbox::{SCRATCH, View};

const MOST_SLOTS: usize = 8;

/// Where the hooks under test live.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// Their project or plugin. For a bare command, the current folder.
    pub root: PathBuf,
    pub plugin: bool,
    /// Variables that the settings give them.
    pub env: BTreeMap<String, String>,
}

/// How far hooks were kept from the machine. They always have a scratch home and project and a cleared environment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Isolation {
    pub read_only: bool,
    pub network: bool,
    /// Why there were no namespaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<String>,
}

impl fmt::Display for Isolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("scratch home and project, cleared environment")?;
        match (&self.unavailable, self.network) {
            (Some(why), _) => {
                write!(f, "; hooks COULD reach the network and write anywhere ({why})")
            }
            (None, true) => f.write_str(", everything else read-only, network allowed"),
            (None, false) => f.write_str(", everything else read-only, no network"),
        }
    }
}

pub struct Bench {
    idle: Mutex<Vec<Slot>>,
    width: usize,
    runs: AtomicUsize,
    pub isolation: Isolation,
    pub site: Site,
    pub env: BTreeMap<String, String>,
    // Last, so that the sandboxes are gone before their folders.
    folder: TempDir,
}

impl Bench {
    pub fn new(hooks: &[Hook], site: Site, access: &Access) -> Result<Self> {
        let folder = tempfile::Builder::new()
            .prefix("hookwright-check-")
            .tempdir()
            .context("cannot make a scratch folder")?;
        let own = fs::canonicalize(folder.path())?;
        let mut env = environment::base();
        env.extend(site.env.clone());
        env.extend(
            access
                .env
                .iter()
                .map(|text| environment::requested(text))
                .collect::<Result<Vec<_>>>()?,
        );
        let writable =
            access.writable.iter().map(fs::canonicalize).collect::<Result<Vec<_>, _>>()?;
        let project = access.project.as_ref().map(fs::canonicalize).transpose()?;

        let original = own.join("original");
        let said: String = hooks.iter().map(|hook| format!("{}\n", hook.source)).collect();
        furnish(
            &Porter { own: &own, text: &said },
            &original,
            hooks,
            &site,
            project.as_deref(),
            access,
        )?;
        let places =
            writable.iter().chain(&project).chain([&site.root]).map(|path| path.to_string_lossy());
        let reached: String =
            places.chain(env.values().map(Into::into)).map(|place| format!("{place}\n")).collect();
        let shown_in_tmp =
            Porter { own: &own, text: &(said + &reached) }.bring_from_tmp(&original.join("tmp"))?;

        let width = parallel::width(MOST_SLOTS);
        let mut unavailable = access.no_isolation.then(|| "--no-isolation".to_owned());
        let mut slots = Vec::new();
        for number in 0..width {
            let mut slot = Slot::new(&original, own.join(format!("scratch-{number}")))?;
            let root = own.join(format!("root-{number}"));
            let view = View {
                root: &root,
                scratch: slot.root(),
                shown_in_tmp: &shown_in_tmp,
                writable: &writable,
                network: access.network,
            };
            match unavailable.is_none().then(|| Sandbox::build(&view)) {
                Some(Ok(sandbox)) => slot.sandbox = Some(sandbox),
                Some(Err(error)) => {
                    unavailable = Some(format!("this system allows no namespaces: {error}"))
                }
                None => {}
            }
            slots.push(slot);
        }
        let isolation = Isolation {
            read_only: unavailable.is_none(),
            network: access.network || unavailable.is_some(),
            unavailable,
        };
        Ok(Self {
            idle: Mutex::new(slots),
            width,
            runs: AtomicUsize::new(0),
            isolation,
            site,
            env,
            folder,
        })
    }

    /// How many times hooks have been run.
    pub fn runs(&self) -> usize {
        self.runs.load(Relaxed)
    }

    /// Whether every run starts with this file, named as a hook sees it.
    pub fn has(&self, path: &str) -> bool {
        self.folder
            .path()
            .join("original")
            .join(path.trim_start_matches(SCRATCH).trim_start_matches('/'))
            .exists()
    }

    /// A folder for things that outlast a run, by its real path in each scratch world.
    pub fn caches(&self) -> Vec<PathBuf> {
        self.lock().iter().map(|slot| slot.root().join("cache")).collect()
    }

    /// Runs `work` in fresh state. What one of its runs writes, the next one finds.
    pub fn session<T>(
        &self,
        hook: &Hook,
        work: impl FnOnce(&mut dyn FnMut(Trial) -> Result<Seen>) -> Result<T>,
    ) -> Result<T> {
        let mut slot = self.lock().pop().context("more runs at once than scratch worlds")?;
        let result = slot.reset().and_then(|()| {
            work(&mut |trial| {
                self.runs.fetch_add(1, Relaxed);
                slot.run(self, hook, trial)
            })
        });
        self.lock().push(slot);
        result
    }

    /// Calls `work` on every core at once.
    pub fn on_each_core<T: Send>(&self, work: impl Fn() -> Result<T> + Sync) -> Result<Vec<T>> {
        parallel::on_each(self.width, work)
    }

    /// What `work` finds for each item, in order. It must not call this again.
    pub fn filter_map<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I) -> Result<Option<T>> + Sync,
    ) -> Result<Vec<T>> {
        Ok(parallel::map(self.width, items, work)?.into_iter().flatten().collect())
    }

    fn lock(&self) -> std::sync::MutexGuard<'_, Vec<Slot>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn furnish(
    porter: &Porter,
    original: &Path,
    hooks: &[Hook],
    site: &Site,
    own_project: Option<&Path>,
    access: &Access,
) -> Result<()> {
    let [project, home] = ["project", "home"].map(|name| original.join(name));
    for name in ["project", "home", "tmp", "plugin-data", "cache"] {
        fs::create_dir_all(original.join(name))?;
    }
    match own_project {
        Some(source) => porter.copy(source, &project, true)?,
        None => fixture::create_project(&project)?,
    }
    if site.plugin {
        porter.bring_plugin(&site.root, &original.join("plugin"))?;
    } else {
        porter.bring_named(&site.root, &project);
    }
    hooks.iter().try_for_each(|hook| porter.bring_from_home(&hook.entry, &home))?;
    access.files.iter().try_for_each(|request| porter.bring_requested(request, &project, &home))
}
