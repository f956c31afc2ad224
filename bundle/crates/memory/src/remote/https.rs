//! A web service as the remote. The doc comments here are its contract's.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sync::{Changes, Remote};
use super::{Target, tls};
use crate::item::{Id, Item};

const VERSION: u32 = 1;
const ANSWER_LIMIT: u64 = 4 << 20;

/// The body of `POST /capture`. Any 2xx status says that all of it is stored. It may come again.
#[derive(Serialize, JsonSchema)]
struct CaptureRequest<'a> {
    /// Of this contract.
    #[schemars(extend("const" = VERSION))]
    version: u32,
    /// The project's git remote, such as `github.com/acme/shop`.
    project: &'a str,
    /// To be stored, unless the id is stored already or was deleted.
    items: Vec<Item>,
    /// To be deleted for good. An id may be one that was never sent.
    deleted: Vec<Id>,
}

/// The body of `POST /recall`.
#[derive(Serialize, JsonSchema)]
struct RecallRequest<'a> {
    /// Of this contract.
    #[schemars(extend("const" = VERSION))]
    version: u32,
    /// The project's git remote, such as `github.com/acme/shop`.
    project: &'a str,
    /// The scrubbed prompt. It is absent at a session's start, when the project's facts are wanted.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    query: Option<String>,
    /// The most items that will be used.
    limit: usize,
}

/// The answer to `POST /recall`.
#[derive(Deserialize, JsonSchema)]
struct RecallResponse {
    /// Best first. Whatever is here may be injected, so leave out what is not relevant.
    items: Vec<Item>,
}

pub struct Client {
    agent: ureq::Agent,
    url: String,
    token: Option<String>,
    project: String,
}

impl Client {
    pub fn new(target: &Target, timeout: Duration) -> Result<Self> {
        // A redirect could carry the text to another host.
        let config = tls::http_config(target.ca_file().as_deref())?.max_redirects(0);
        let agent = config.timeout_global(Some(timeout)).http_status_as_error(false).build().into();
        let url = target.url.as_str().trim_end_matches('/').to_owned();
        Ok(Self { agent, url, token: target.secret()?, project: target.project.clone() })
    }

    pub fn recall(&self, query: Option<String>, limit: usize) -> Result<Vec<Item>> {
        let request = RecallRequest { version: VERSION, project: &self.project, query, limit };
        let answer =
            self.post("recall", &request)?.into_with_config().limit(ANSWER_LIMIT).read_to_vec()?;
        let answer = hookwright_base::json::parse::<RecallResponse>(&answer);
        Ok(answer.context("the answer to /recall breaks the contract")?.items)
    }

    fn post(&self, endpoint: &str, body: &impl Serialize) -> Result<ureq::Body> {
        let url = format!("{}/{endpoint}", self.url);
        let mut request = self.agent.post(&url).content_type("application/json");
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        let response = request
            .send(serde_json::to_vec(body)?)
            .with_context(|| format!("cannot reach {url}"))?;
        ensure!(response.status().is_success(), "{url} answered {}", response.status());
        Ok(response.into_body())
    }
}

impl Remote for Client {
    fn send(&mut self, Changes { items, deleted }: Changes) -> Result<()> {
        let request = CaptureRequest { version: VERSION, project: &self.project, items, deleted };
        self.post("capture", &request).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The bodies that Hookwright sends to an HTTPS remote, and the one it reads.
    #[derive(JsonSchema)]
    #[schemars(untagged, title = "Hookwright's team memory over HTTPS, version 1")]
    #[expect(dead_code, reason = "only its schema is used")]
    enum Contract<'a> {
        Capture(CaptureRequest<'a>),
        Recall(RecallRequest<'a>),
        Recalled(RecallResponse),
    }

    #[test]
    fn the_published_contract_is_current() {
        let file =
            concat!(env!("CARGO_MANIFEST_DIR"), "/../../../docs/reference/team-memory.schema.json");
        let schema = serde_json::to_string_pretty(&schemars::schema_for!(Contract)).unwrap() + "\n";
        if std::env::var_os("BLESS").is_some() {
            std::fs::write(file, &schema).unwrap();
        }
        assert_eq!(std::fs::read_to_string(file).unwrap(), schema, "run this test with BLESS=1");
    }
}
