//! The driver of an agent that is one process, and speaks Claude Code's stream-json in both directions.

use std::path::Path;
use std::process::ExitStatus;

use anyhow::Result;
use serde_json::{Value, json};

use super::Person;
use super::driver::Driver;
use super::process::{Heard, Process};
use super::rig::Rig;

pub struct StreamJson {
    pub process: Process,
    pub compact_command: &'static str,
}

impl StreamJson {
    pub fn control(&mut self, request: Value) -> Result<()> {
        self.process.send(&json!({ "type": "control_request", "request_id": request["subtype"], "request": request }))
    }

    fn answer(&mut self, rig: &Rig, message: &Value) -> Result<()> {
        let request = &message["request"];
        let response = if request["subtype"] == "can_use_tool" {
            rig.model.note_question(request);
            match rig.setup.person {
                Person::Approves => {
                    json!({ "behavior": "allow", "updatedInput": request["input"] })
                }
                Person::Declines | Person::Absent => {
                    json!({ "behavior": "deny", "message": "The person declined." })
                }
            }
        } else {
            json!({ "action": "accept", "content": {} })
        };
        let response = json!({ "subtype": "success", "request_id": message["request_id"], "response": response });
        self.process.send(&json!({ "type": "control_response", "response": response }))
    }
}

impl Driver for StreamJson {
    fn prompt(&mut self, rig: &Rig, text: &str) -> Result<()> {
        self.process
            .send(&json!({ "type": "user", "message": { "role": "user", "content": text } }))?;
        loop {
            match self.process.hear()? {
                Heard::Message(message) if message["type"] == "result" => return Ok(()),
                Heard::Message(message) if message["type"] == "control_request" => {
                    self.answer(rig, &message)?;
                }
                Heard::Message(_) => {}
                Heard::Stall => self.control(json!({ "subtype": "interrupt" }))?,
            }
        }
    }

    fn compact(&mut self, rig: &Rig) -> Result<()> {
        self.prompt(rig, self.compact_command)
    }

    fn clear(&mut self, rig: &Rig) -> Result<()> {
        self.prompt(rig, "/clear")
    }

    fn add_directory(&mut self, path: &Path) -> Result<()> {
        self.control(json!({ "subtype": "register_repo_root", "directory": path }))?;
        while !matches!(self.process.hear()?, Heard::Message(message) if message["type"] == "control_response")
        {
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result<ExitStatus> {
        self.process.finish()
    }
}
