//! The driver of an agent that runs one prompt per process.

use std::process::ExitStatus;

use anyhow::{Context, Result, ensure};

use super::driver::Driver;
use super::rig::Rig;

pub struct OneShot {
    pub env: Vec<(&'static str, String)>,
    pub args: Vec<String>,
    /// What goes before the prompt, in the same argument.
    pub prompt_prefix: &'static str,
    pub resume_flag: &'static str,
    pub compact_command: Option<&'static str>,
    pub resumes: bool,
    pub status: ExitStatus,
}

impl OneShot {
    /// The usual driver: the prompt is a word of its own, and `--continue` resumes.
    pub fn new(rig: &Rig) -> Self {
        Self {
            env: Vec::new(),
            args: Vec::new(),
            prompt_prefix: "",
            resume_flag: "--continue",
            compact_command: None,
            resumes: rig.setup.resume,
            status: ExitStatus::default(),
        }
    }
}

impl Driver for OneShot {
    fn prompt(&mut self, rig: &Rig, text: &str) -> Result<()> {
        let env: Vec<_> = self.env.iter().map(|(name, value)| (*name, value.as_str())).collect();
        let prompt = format!("{}{text}", self.prompt_prefix);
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
        self.prompt(
            rig,
            self.compact_command.context("this agent compacts only by itself when headless")?,
        )
    }

    fn clear(&mut self, _rig: &Rig) -> Result<()> {
        self.resumes = false;
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<ExitStatus> {
        Ok(self.status)
    }
}
