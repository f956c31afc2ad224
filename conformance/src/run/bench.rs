//! A scratch world for each core, all made from one original.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result};
use fs_err as fs;
use serde::Serialize;
use tempfile::TempDir;

use super::bring::Porter;
use super::slot::Slot;
use super::tree::{Tree, remove_folder};
use super::{Access, Hook, Method, Seen, Trial, environment, fixture, stand_ins};
use crate::sandbox::{Layer, SCRATCH, Sandbox, Unconfined, View};
use crate::{agents, parallel};

const MOST_SLOTS: usize = 16;

/// How long one run may take: usually, and at most where the entry has a timeout.
const PATIENCE: Duration = Duration::from_secs(10);
const LONGEST_PATIENCE: Duration = Duration::from_mins(1);

/// Where the hooks under test live.
#[derive(Clone, Debug, Default)]
pub struct Site {
    /// Their project or plugin. For a bare command, the current folder.
    pub root: PathBuf,
    pub plugin: bool,
    /// Variables that the settings give them.
    pub env: BTreeMap<String, String>,
}

impl Site {
    /// Whether `root` is one project, and not a home folder or some other place that holds a config.
    fn is_project(&self) -> bool {
        let mut marks =
            agents::all().flat_map(|(_, agent)| agent.config.project_folders).chain(&[".git"]);
        !self.plugin
            && self.root != Path::new("/tmp")
            && !std::env::home_dir().is_some_and(|home| home.starts_with(&self.root))
            && marks.any(|name| self.root.join(name).exists())
    }
}

/// How far hooks were kept from the machine. They always have a scratch home and project and a cleared environment.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Isolation {
    pub method: Option<Method>,
    pub read_only: bool,
    pub network: bool,
    /// Why hooks were not confined.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unavailable: Option<String>,
}

impl Isolation {
    /// Whether hooks have a `/tmp` of their own, and a network on which the suite sees what they try.
    pub(crate) fn has_namespaces(&self) -> bool {
        self.method == Some(Method::Namespaces)
    }
}

impl fmt::Display for Isolation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("scratch home and project, cleared environment")?;
        let network = if self.network { "network allowed" } else { "no network" };
        match self.method {
            Some(method) => write!(f, ", everything else read-only, {network} ({method})"),
            None => {
                f.write_str("; hooks COULD reach the network and write anywhere (--no-isolation)")
            }
        }
    }
}

/// The system has no way to confine a hook. It holds what went wrong with each way.
#[derive(Debug)]
pub struct NoSandbox(String);

impl fmt::Display for NoSandbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "this system cannot confine it ({}), and --no-isolation would run it unconfined",
            self.0
        )
    }
}

impl std::error::Error for NoSandbox {}

#[derive(Default)]
struct Pool {
    idle: Vec<Slot>,
    made: usize,
}

pub struct Bench {
    pool: Mutex<Pool>,
    freed: Condvar,
    pub width: usize,
    runs: AtomicUsize,
    pub isolation: Isolation,
    pub site: Site,
    pub env: BTreeMap<String, String>,
    /// What `--timeout` gave.
    timeout: Option<Duration>,
    /// The time of every file that the suite writes.
    stamp: SystemTime,
    shown_in_tmp: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    caches: Vec<Layer>,
    real_agents: Vec<Layer>,
    own: PathBuf,
    _folder: TempDir,
}

impl Bench {
    /// Fails with [`NoSandbox`] where hooks cannot be confined.
    pub fn new(
        hooks: &[Hook],
        site: Site,
        access: &Access,
        timeout: Option<Duration>,
    ) -> Result<Self> {
        let folder =
            TempDir::with_prefix("hookwright-check-").context("cannot make a scratch folder")?;
        let network = access.network || access.no_isolation;
        let mut env = environment::base(network);
        env.extend(site.env.clone());
        for text in &access.env {
            env.extend([environment::requested(text)?]);
        }
        environment::add_stand_ins(&mut env);
        let seconds = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let mut bench = Self {
            pool: Mutex::default(),
            freed: Condvar::new(),
            width: parallel::width(MOST_SLOTS),
            runs: AtomicUsize::new(0),
            isolation: Isolation {
                method: None,
                read_only: !access.no_isolation,
                network,
                unavailable: access.no_isolation.then(|| "--no-isolation".to_owned()),
            },
            site,
            env,
            timeout,
            stamp: SystemTime::UNIX_EPOCH + Duration::from_secs(seconds.saturating_sub(2)),
            shown_in_tmp: Vec::new(),
            writable: access.writable.iter().map(fs::canonicalize).collect::<Result<_, _>>()?,
            caches: environment::warm_caches(),
            real_agents: stand_ins::real_agents(),
            own: fs::canonicalize(folder.path())?,
            _folder: folder,
        };
        bench.furnish(hooks, access)?;
        let first = bench.first_slot(access)?;
        bench.pool = Mutex::new(Pool { idle: vec![first], made: 1 });
        Ok(bench)
    }

    /// Fills the folder that every run starts from.
    fn furnish(&mut self, hooks: &[Hook], access: &Access) -> Result<()> {
        let (original, site) = (self.original(), &self.site);
        let said: String = hooks.iter().map(|hook| format!("{}\n", hook.source)).collect();
        let porter = Porter { own: &self.own, text: &said };
        for name in ["project", "home", "tmp", "plugin-data"] {
            fs::create_dir_all(original.join(name))?;
        }
        let [project, home] = ["project", "home"].map(|name| original.join(name));
        let is_configured = hooks.iter().any(|hook| hook.location.is_some());
        let source = match &access.project {
            Some(folder) => Some(fs::canonicalize(folder)?),
            None => (is_configured && site.is_project()).then(|| site.root.clone()),
        };
        if let Some(source) = &source {
            porter.bring_whole(source, &project)?;
        }
        fixture::complete_project(&project, self.stamp)?;
        if site.plugin {
            porter.bring_plugin(&site.root, &original.join("plugin"))?;
        } else if source.as_ref() != Some(&site.root) {
            porter.bring_named(&site.root, &project);
        }
        for hook in hooks {
            porter.bring_from_home(&hook.entry, &home)?;
        }
        for request in &access.files {
            porter.bring_requested(request, &project, &home)?;
        }
        let places = self
            .writable
            .iter()
            .chain(&source)
            .chain([&site.root])
            .map(|path| path.to_string_lossy());
        let reached: String = places
            .chain(self.env.values().map(Into::into))
            .map(|place| format!("{place}\n"))
            .collect();
        self.shown_in_tmp = Porter { own: &self.own, text: &(said + &reached) }
            .bring_from_tmp(&original.join("tmp"))?;
        Ok(())
    }

    /// Also settles the method, for all the slots to come.
    fn first_slot(&mut self, access: &Access) -> Result<Slot> {
        if access.no_isolation {
            return self.slot(0);
        }
        let tree = self.tree(0)?;
        let mut errors = Vec::new();
        for &method in access.isolation.as_ref().map_or(Method::USUAL, std::slice::from_ref) {
            self.isolation.method = Some(method);
            match self.sandbox(&tree) {
                Ok(sandbox) => {
                    return Ok(Slot::new(tree, sandbox, self.isolation.has_namespaces()));
                }
                Err(error) => errors.push(format!("{method}: {error}")),
            }
        }
        Err(NoSandbox(errors.join("; ")).into())
    }

    fn slot(&self, number: usize) -> Result<Slot> {
        let tree = self.tree(number)?;
        let sandbox = self.sandbox(&tree)?;
        Ok(Slot::new(tree, sandbox, self.isolation.has_namespaces()))
    }

    fn tree(&self, number: usize) -> Result<Tree> {
        Ok(Tree::copy_of(&self.original(), self.own.join(format!("scratch-{number}")), self.stamp)?)
    }

    fn sandbox(&self, tree: &Tree) -> std::io::Result<Box<dyn Sandbox>> {
        let scratch = &tree.root;
        stand_ins::install(
            scratch,
            if self.isolation.has_namespaces() { Path::new(SCRATCH) } else { scratch },
        )?;
        let Some(method) = self.isolation.method else {
            return Ok(Box::new(Unconfined { scratch: scratch.clone() }));
        };
        method.build(&View {
            spare: &scratch.with_extension("sandbox"),
            scratch,
            shown_in_tmp: &self.shown_in_tmp,
            writable: &self.writable,
            network: self.isolation.network,
            layers: &self.caches,
            covers: &self.real_agents,
        })
    }

    fn original(&self) -> PathBuf {
        self.own.join("original")
    }

    /// How long the suite lets one run of the hook take.
    pub fn patience(&self, hook: &Hook) -> Duration {
        let declared = hook.entry.timeout.map(|_| hook.timeout().min(LONGEST_PATIENCE));
        self.timeout.or(declared).unwrap_or(PATIENCE)
    }

    /// How many times hooks have been run.
    pub fn runs(&self) -> usize {
        self.runs.load(Relaxed)
    }

    /// Whether every run starts with this file, named as a hook sees it.
    pub fn has(&self, path: &Path) -> bool {
        path.strip_prefix(SCRATCH).is_ok_and(|inside| self.original().join(inside).exists())
    }

    /// Runs `work` in fresh state, when a core is free. What one of its runs writes, the next one finds.
    pub fn session<T>(
        &self,
        work: impl FnOnce(&mut dyn FnMut(&Hook, Trial) -> Result<Seen>) -> Result<T>,
    ) -> Result<T> {
        let mut slot = self.take_slot()?;
        let result = slot.reset().and_then(|()| {
            work(&mut |hook, trial| {
                self.runs.fetch_add(1, Relaxed);
                slot.run(self, hook, trial)
            })
        });
        self.lock().idle.push(slot);
        self.freed.notify_one();
        result
    }

    fn take_slot(&self) -> Result<Slot> {
        let is_exhausted = |pool: &mut Pool| pool.idle.is_empty() && pool.made >= self.width;
        let mut pool = self
            .freed
            .wait_while(self.lock(), is_exhausted)
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(slot) = pool.idle.pop() {
            return Ok(slot);
        }
        let number = pool.made;
        pool.made += 1;
        drop(pool);
        self.slot(number)
    }

    /// What `work` finds for each item, in order, using every core that is free.
    pub fn filter_map<I: Sync, T: Send>(
        &self,
        items: &[I],
        work: impl Fn(&I) -> Result<Option<T>> + Sync,
    ) -> Result<Vec<T>> {
        Ok(parallel::map(self.width, items, work)?.into_iter().flatten().collect())
    }

    fn lock(&self) -> MutexGuard<'_, Pool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        // The sandboxes go before their folders, some of which tools and overlays have made unwritable.
        self.lock().idle.clear();
        let _ = remove_folder(&self.own);
    }
}
