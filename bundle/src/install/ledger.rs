//! What `install` made and found, so that `uninstall` can leave things as they were.
//!
//! It lies beside the installed binary and goes with it. It holds no one's settings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use hookwright_agents::settings::{Document, Scope, Target};
use hookwright_base::any_path::AnyPath;
use hookwright_base::files;
use hookwright_base::state::Folder;
use hookwright_schemas::Host;
use serde::{Deserialize, Serialize};
use serde_with::{As, Same};

use super::binary::{self, Home};
use super::{Edit, Plan};

const FILE: &str = "installs.json";

#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    /// By settings file.
    #[serde(with = "As::<BTreeMap<AnyPath, Same>>")]
    receipts: BTreeMap<PathBuf, Receipt>,
    /// Files and folders that did not exist before.
    #[serde(with = "As::<BTreeSet<AnyPath>>")]
    created: BTreeSet<PathBuf>,
}

/// What a settings file was like before our entries.
#[derive(Clone, Serialize, Deserialize)]
pub struct Receipt {
    pub host: Host,
    /// Its text, if that was only white space.
    pub blank: Option<String>,
    /// The keys that we would otherwise have added, with dots between their parts.
    pub had: BTreeSet<String>,
}

impl Ledger {
    pub fn load(home: &Home) -> Result<Self> {
        Folder::new(home.folder.clone()).load(FILE)
    }

    /// Waits for any other install or uninstall. Locking a folder leaves no file behind.
    pub fn lock(home: &Home) -> Option<std::fs::File> {
        let prefix = home.link.ancestors().nth(3)?;
        std::fs::File::open(prefix).ok().filter(|folder| folder.lock().is_ok())
    }

    pub fn receipt(&self, file: &Path) -> Option<&Receipt> {
        self.receipts.get(file)
    }

    pub fn has_created(&self, file: &Path) -> bool {
        self.created.contains(&files::resolve(file))
    }

    /// Puts the binary in place and links it, unless another file has the link's name.
    pub fn place_binary(&mut self, home: &Home) -> Result<()> {
        self.note_missing(&home.binary());
        binary::copy_self(&home.binary())?;
        if home.link.symlink_metadata().is_err() {
            self.note_missing(&home.link);
            // The hooks do not need the link, and the caller reports that there is none.
            let _ = fs_err::create_dir_all(home.link.with_file_name(""))
                .and_then(|()| fs_err::os::unix::fs::symlink(home.binary(), &home.link));
        }
        self.save(home)
    }

    pub fn install(&mut self, home: &Home, plan: &Plan) -> Result<()> {
        if let Some(receipt) = &plan.receipt {
            self.receipts.insert(plan.target.file.clone(), receipt.clone());
        }
        for edit in &plan.edits {
            self.note_missing(&edit.file);
        }
        self.save(home)?;
        plan.edits.iter().try_for_each(Edit::apply)
    }

    pub fn uninstall(&mut self, home: &Home, plan: &Plan) -> Result<()> {
        for edit in &plan.edits {
            edit.apply()?;
            self.remove_empty_folders(&edit.file);
        }
        if self.receipts.remove(&plan.target.file).is_some() {
            self.save(home)?;
        }
        Ok(())
    }

    /// A settings file whose entries still call the binary, or might: losing it would block there.
    pub fn still_needed_by(&self, scope: Scope, project_root: &Path) -> Option<PathBuf> {
        let same_binary =
            |target: &Target| (target.scope == Scope::Managed) == (scope == Scope::Managed);
        let here = Host::ALL.iter().flat_map(|host| Target::all(*host, project_root));
        let here = here.filter(same_binary).map(|target| (target.file, target.host));
        let elsewhere = self.receipts.iter().map(|(file, receipt)| (file.clone(), receipt.host));
        let calls = |(file, host): &(PathBuf, Host)| {
            let document = Document::read(file, hookwright_agents::agent(*host).syntax());
            match document {
                Ok(document) => !document.ours().is_empty(),
                Err(_) => self.receipts.contains_key(file),
            }
        };
        here.chain(elsewhere).find(calls).map(|(file, _)| file)
    }

    pub fn remove_binary(mut self, home: &Home) -> Result<()> {
        let link = home.is_linked().then(|| home.link.clone());
        for file in link.into_iter().chain([home.folder.join(FILE), home.binary()]) {
            files::if_present(fs_err::remove_file(file))?;
        }
        for folder in std::mem::take(&mut self.created).iter().rev() {
            // It stays if anything has been put there since.
            let _ = std::fs::remove_dir(folder);
        }
        Ok(())
    }

    fn note_missing(&mut self, file: &Path) {
        let file = files::resolve(file);
        self.created.extend(file.ancestors().take_while(|up| !up.exists()).map(Path::to_owned));
    }

    fn remove_empty_folders(&mut self, file: &Path) {
        for path in files::resolve(file).ancestors() {
            if self.created.contains(path) && (!path.exists() || std::fs::remove_dir(path).is_ok())
            {
                self.created.remove(path);
            }
        }
    }

    fn save(&self, home: &Home) -> Result<()> {
        Folder::new(home.folder.clone()).save(FILE, self)
    }
}
