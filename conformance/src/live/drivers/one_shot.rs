//! Gemini CLI and Copilot CLI, which run one prompt per process.

use std::process::ExitStatus;

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::Driver;
use crate::live::rig::{DUMMY_KEY, Rig};
use crate::live::{Mode, http};

pub struct OneShot {
    env: Vec<(&'static str, String)>,
    args: Vec<String>,
    resume_flag: &'static str,
    compact_command: &'static str,
    resumes: bool,
    status: ExitStatus,
}

pub fn gemini(rig: &Rig) -> Result<OneShot> {
    let (setup, lab) = (&rig.setup, rig.setup.lab);
    let defaults = json!({
        "security": { "auth": { "selectedType": "gemini-api-key" } },
        "privacy": { "usageStatisticsEnabled": false },
        "general": { "enableAutoUpdate": false, "enableAutoUpdateNotification": false },
        "model": { "name": "gemini-2.5-pro", "disableLoopDetection": true },
        "tools": { "useRipgrep": false },
        "mcpServers": rig.mcp_servers(json!({}))?,
    });
    lab.configure(".gemini/settings.json", defaults, &setup.settings)?;
    lab.configure(
        ".gemini/trustedFolders.json",
        json!({ rig.project(): "TRUST_FOLDER" }),
        &json!({}),
    )?;
    let extensions = lab.home().join(".gemini/extensions");
    for folder in &setup.plugins {
        fs_err::create_dir_all(&extensions)?;
        lab.run("cp", ["-R".as_ref(), folder.as_path(), &extensions])?;
    }
    Ok(OneShot {
        env: vec![
            ("GEMINI_API_KEY", DUMMY_KEY.into()),
            ("GOOGLE_GEMINI_BASE_URL", http::url("")),
            // Otherwise a second process does the work, and an `ask` hangs it.
            ("GEMINI_CLI_NO_RELAUNCH", "true".into()),
        ],
        args: (setup.mode != Mode::Ask).then(|| "--yolo".into()).into_iter().collect(),
        resume_flag: "--resume=latest",
        compact_command: "/compress",
        resumes: setup.resume,
        status: ExitStatus::default(),
    })
}

pub fn copilot(rig: &Rig) -> Result<OneShot> {
    let setup = &rig.setup;
    let mcp = rig.mcp_servers(json!({ "type": "local", "tools": ["*"] }))?;
    setup.lab.configure(".copilot/mcp-config.json", json!({ "mcpServers": mcp }), &json!({}))?;
    setup.lab.configure(".copilot/settings.json", json!({}), &setup.settings)?;
    // `--trust-folder` cannot be combined with `--continue`.
    setup.lab.configure(
        ".copilot/config.json",
        json!({}),
        &json!({ "trustedFolders": [rig.project()] }),
    )?;
    let mut args = Vec::new();
    args.extend(match setup.mode {
        Mode::Allow => Some("--allow-all-tools".into()),
        Mode::Ask => None,
        Mode::Bypass => Some("--allow-all".into()),
    });
    args.extend(setup.plugins.iter().map(|folder| format!("--plugin-dir={}", folder.display())));
    Ok(OneShot {
        env: vec![
            ("COPILOT_OFFLINE", "true".into()),
            ("COPILOT_AUTO_UPDATE", "false".into()),
            ("COPILOT_MODEL", "scripted".into()),
            ("COPILOT_PROVIDER_BASE_URL", http::url("/v1")),
            ("COPILOT_PROVIDER_API_KEY", DUMMY_KEY.into()),
            (
                "XDG_CACHE_HOME",
                setup
                    .agent
                    .cache()
                    .to_str()
                    .context("the temporary folder's name is not UTF-8")?
                    .into(),
            ),
        ],
        args,
        resume_flag: "--continue",
        compact_command: "/compact",
        resumes: setup.resume,
        status: ExitStatus::default(),
    })
}

impl Driver for OneShot {
    fn prompt(&mut self, rig: &Rig, text: &str) -> Result<()> {
        let env: Vec<_> = self.env.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let prompt = format!("--prompt={text}");
        let args = self
            .args
            .iter()
            .chain([&prompt])
            .map(String::as_str)
            .chain(self.resumes.then_some(self.resume_flag));
        self.status = rig.start(&env, &args.collect::<Vec<_>>())?.finish()?;
        // A prompt that a hook blocks can end in 1.
        ensure!(matches!(self.status.code(), Some(0 | 1)), "the agent failed ({})", self.status);
        self.resumes = true;
        Ok(())
    }

    fn compact(&mut self, rig: &Rig) -> Result<()> {
        self.prompt(rig, self.compact_command)
    }

    fn clear(&mut self, _rig: &Rig) -> Result<()> {
        self.resumes = false;
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<ExitStatus> {
        Ok(self.status)
    }
}
