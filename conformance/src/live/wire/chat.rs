//! The chat completions API, which several agents speak. A string input is a free-form call.

use serde_json::{Value, json};

use super::{Lane, Post, Reply, Response, SUBTASK, Stage, Step, Tools, Wire, list, mentions};

pub struct Completions {
    pub tools: Tools,
    /// Words that only a request to summarise the conversation has, in its first or last message.
    pub compaction_words: &'static str,
    /// The call that gives [`SUBTASK`] to a subagent and waits for it.
    pub delegate: fn() -> Step,
}

impl Wire for Completions {
    fn lane(&self, post: &Post) -> Option<Lane> {
        let messages = list(&post.body, "messages");
        let ends = [messages.first()?, messages.last()?];
        Some(if ends.iter().any(|message| mentions(message, self.compaction_words)) {
            Lane::Compaction
        } else if list(&post.body, "tools").len() <= 1 {
            // Grok Build offers one tool when it asks for a title.
            Lane::Side
        } else if messages
            .iter()
            .any(|message| message["role"] == "user" && mentions(message, SUBTASK))
        {
            Lane::Subagent
        } else {
            Lane::Main
        })
    }

    fn native(&self, step: Step, stage: &Stage) -> Option<Step> {
        self.tools.call(step, stage)
    }

    fn delegate(&self) -> Vec<Step> {
        vec![(self.delegate)()]
    }

    fn respond(&self, post: &Post, reply: &Reply, serial: usize, tokens: u32) -> Response {
        let calling = |kind: &str, call: Value| {
            let call =
                json!({ "index": 0, "id": format!("call_{serial}"), "type": kind, kind: call });
            ("tool_calls", json!({ "role": "assistant", "tool_calls": [call] }))
        };
        let (finish_reason, message) = match reply {
            Reply::Text(text) => ("stop", json!({ "role": "assistant", "content": text })),
            Reply::Call { name, input: Value::String(text) } => {
                calling("custom", json!({ "name": name, "input": text }))
            }
            Reply::Call { name, input } => {
                calling("function", json!({ "name": name, "arguments": input.to_string() }))
            }
        };
        let streams = post.body["stream"] == true;
        let (object, key) = if streams {
            ("chat.completion.chunk", "delta")
        } else {
            ("chat.completion", "message")
        };
        let body = json!({
            "id": format!("chat_{serial}"), "object": object, "created": 1, "model": post.body["model"],
            "choices": [{ "index": 0, "finish_reason": finish_reason, key: message }],
            "usage": { "prompt_tokens": tokens, "completion_tokens": 10, "total_tokens": tokens + 10 },
        });
        if !streams {
            return Response::json(200, body);
        }
        let mut response = Response::events(&[body]);
        response.body.push_str("data: [DONE]\n\n");
        response
    }
}
