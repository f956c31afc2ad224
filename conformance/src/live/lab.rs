use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use hookwright_schemas::{Host, bridge};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::agent::agents_folder;
use super::{Agent, Setup, isolation};
use crate::agents;
use crate::json::merge;
use crate::verdict::Entry;

/// Who processes in a lab believe they are. Claude Code refuses `bypassPermissions` to root.
pub(crate) const USER_ID: u32 = 1000;

/// What programs need of the machine's `/etc`. Copilot CLI wants trust roots even for plain HTTP.
const FROM_ETC: &[&str] = &[
    "/etc/ld.so.cache",
    "/etc/alternatives",
    "/etc/os-release",
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
];

/// A scratch home, project and `/etc`, which any number of sessions of any agents can share.
///
/// It is deleted when dropped, unless `HOOKWRIGHT_KEEP_LAB` is set.
pub struct Lab {
    _folder: TempDir,
    root: PathBuf,
    env: BTreeMap<OsString, OsString>,
}

impl Lab {
    /// A lab in the system's temporary folder. Its project is an empty git repository.
    pub fn new() -> Result<Self> {
        let keep = std::env::var_os("HOOKWRIGHT_KEEP_LAB").is_some();
        let folder =
            tempfile::Builder::new().prefix("hookwright-lab-").disable_cleanup(keep).tempdir()?;
        let root = fs_err::canonicalize(folder.path())?;
        let mut lab = Self { _folder: folder, root, env: BTreeMap::new() };
        for name in ["home", "project", "etc", "tmp", "logs"] {
            fs_err::create_dir(lab.root.join(name))?;
        }
        lab.set_env("HOME", lab.home()).set_env("SHELL", "/bin/bash").set_env("LANG", "C.UTF-8");
        lab.set_env("TMPDIR", lab.root.join("tmp"));
        lab.set_env("PATH", lab.search_path()?);
        lab.command("sh").args(["-c", ""]).status().context(
            "cannot isolate the agent: that needs Linux with user namespaces allowed \
             (on Ubuntu: sysctl kernel.apparmor_restrict_unprivileged_userns=0; in a container: --privileged)",
        )?;
        lab.fill_etc()?;
        lab.sh("git init -q -b main")?;
        Ok(lab)
    }

    /// The folder that holds the others.
    pub fn root(&self) -> &Path {
        &self.root
    }

    pub fn home(&self) -> PathBuf {
        self.root.join("home")
    }

    pub fn project(&self) -> PathBuf {
        self.root.join("project")
    }

    /// What processes in the lab see as `/etc`. The machine's own managed settings are not in it.
    pub fn etc(&self) -> PathBuf {
        self.root.join("etc")
    }

    /// Sets a variable for every later command and session.
    pub fn set_env(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> &mut Self {
        self.env.insert(name.into(), value.into());
        self
    }

    /// Writes a file and its folders. A relative path is in the project, and a `#!` file is made executable.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = self.project().join(path);
        fs_err::create_dir_all(path.parent().unwrap_or(&self.root))?;
        fs_err::write(&path, &content)?;
        if content.as_ref().starts_with(b"#!") {
            fs_err::set_permissions(&path, Permissions::from_mode(0o755))?;
        }
        Ok(path)
    }

    /// A command that starts in the project, isolated as the agent is.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(self.project()).stdin(Stdio::null());
        isolation::confine(&mut command, &self.etc());
        command
    }

    /// Runs a program that must succeed, and returns its stdout.
    pub fn run<S: AsRef<OsStr>>(
        &self,
        program: impl AsRef<OsStr>,
        args: impl IntoIterator<Item = S>,
    ) -> Result<String> {
        let mut command = self.command(&program);
        let name = program.as_ref().display();
        let output = command.args(args).output().with_context(|| format!("cannot start {name}"))?;
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        ensure!(output.status.success(), "{name} failed ({}):\n{stdout}{stderr}", output.status);
        Ok(stdout.into_owned())
    }

    /// Runs a shell script that must succeed, and returns its stdout.
    pub fn sh(&self, script: &str) -> Result<String> {
        self.run("sh", ["-ec", script])
    }

    /// Appends hooks to the agent's user-level config, each under its event.
    pub fn add_hooks<'a>(
        &self,
        host: Host,
        hooks: impl IntoIterator<Item = (&'a str, Entry)>,
    ) -> Result<()> {
        let layout = agents::of(host).config;
        let mut config = layout.version.map_or(json!({}), |version| json!({ "version": version }));
        let path = self.home().join(layout.user_file);
        merge(&mut config, read_config(&path)?);
        for (event, mut entry) in hooks {
            let matcher = entry.matcher.take();
            let mut group =
                if layout.allows_ungrouped { json!(entry) } else { json!({ "hooks": [entry] }) };
            if let Some(matcher) = matcher {
                group["matcher"] = matcher.into();
            }
            match &mut config["hooks"][event] {
                Value::Array(groups) => groups.push(group),
                absent => *absent = json!([group]),
            }
        }
        self.write_config(&path, &config)
    }

    /// Begins to describe a session of `agent` in this lab.
    pub fn session<'a>(&'a self, agent: &'a Agent) -> Setup<'a> {
        Setup::new(self, agent)
    }

    /// Changes a JSON or TOML file under the home folder: `defaults` fill gaps and `overrides` win.
    pub(crate) fn configure(
        &self,
        file: &str,
        mut defaults: Value,
        overrides: &Value,
    ) -> Result<()> {
        let path = self.home().join(file);
        let before = read_config(&path)?;
        merge(&mut defaults, before.clone());
        merge(&mut defaults, overrides.clone());
        if defaults == before { Ok(()) } else { self.write_config(&path, &defaults) }
    }

    fn write_config(&self, path: &Path, config: &Value) -> Result<()> {
        let text = if is_toml(path) {
            toml::to_string(config)?
        } else if path.extension().is_some_and(|extension| extension == "js") {
            bridge::with_hooks(&serde_json::to_string_pretty(config)?)
        } else {
            serde_json::to_string_pretty(config)?
        };
        self.write(path, text).map(drop)
    }

    /// The system's folders, and wherever this machine keeps the programs that agents need.
    fn search_path(&self) -> Result<OsString> {
        let tools = ["node", "git", "bash"]
            .into_iter()
            .filter_map(|tool| Some(which::which(tool).ok()?.parent()?.to_owned()));
        // Qwen Code needs a newer Node.js than many machines have, so one may lie beside the agents.
        let own_node = agents_folder().ok().map(|folder| folder.join("node/bin"));
        let folders = [self.home().join(".local/bin")].into_iter().chain(own_node).chain(tools);
        Ok(std::env::join_paths(
            folders.chain(["/usr/local/bin", "/usr/bin", "/bin"].map(PathBuf::from)),
        )?)
    }

    fn fill_etc(&self) -> Result<()> {
        let (etc, home) = (self.etc(), self.home());
        self.write(
            etc.join("passwd"),
            format!("dev:x:{USER_ID}:{USER_ID}::{}:/bin/bash\n", home.display()),
        )?;
        self.write(etc.join("group"), format!("dev:x:{USER_ID}:\n"))?;
        self.write(etc.join("hosts"), "127.0.0.1 localhost\n")?;
        self.write(etc.join("gitconfig"), "[user]\nname = dev\nemail = dev@example.com\n")?;
        let copied = FROM_ETC.iter().filter(|path| Path::new(path).exists());
        for path in copied {
            let status =
                Command::new("cp").args(["-RH", "--parents", path]).arg(&self.root).status()?;
            ensure!(status.success(), "cannot copy {path}");
        }
        Ok(())
    }
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}

fn read_config(path: &Path) -> Result<Value> {
    if !path.exists() {
        return Ok(json!({}));
    }
    let text = fs_err::read_to_string(path)?;
    let config: Result<Value> = if is_toml(path) {
        toml::from_str(&text).map_err(Into::into)
    } else {
        jsonc_parser::parse_to_serde_value(
            bridge::json_of(&text),
            &jsonc_parser::ParseOptions::default(),
        )
        .map_err(Into::into)
    };
    config.with_context(|| format!("cannot parse {}", path.display()))
}
