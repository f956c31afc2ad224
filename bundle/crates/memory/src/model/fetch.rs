//! Downloads a model's two files from Hugging Face, or from the mirror that `HF_ENDPOINT` names.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::convert::{FILE_LIMIT, TOKENIZER, WEIGHTS};
use crate::remote::tls;

const HUB: &str = "https://huggingface.co";
const TO_ANSWER: Duration = Duration::from_mins(2);
const TO_FINISH: Duration = Duration::from_hours(1);

pub fn download(name: &str, into: &Path) -> Result<()> {
    let is_plain = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let is_name =
        name.split_once('/').is_some_and(|(owner, model)| is_plain(owner) && is_plain(model));
    ensure!(
        is_name,
        "`{name}` is neither a folder nor a name like sentence-transformers/all-MiniLM-L6-v2"
    );

    let hub = std::env::var("HF_ENDPOINT").ok().filter(|hub| !hub.is_empty());
    let hub = hub.as_deref().unwrap_or(HUB).trim_end_matches('/');
    let config = tls::http_config(None)?
        .timeout_connect(Some(TO_ANSWER))
        .timeout_recv_response(Some(TO_ANSWER));
    let agent: ureq::Agent = config.timeout_recv_body(Some(TO_FINISH)).build().into();
    for file in [TOKENIZER, WEIGHTS] {
        let fetch = || -> Result<u64> {
            let response = agent.get(format!("{hub}/{name}/resolve/main/{file}")).call()?;
            let mut body = response.into_body().into_with_config().limit(FILE_LIMIT).reader();
            Ok(std::io::copy(&mut body, &mut fs_err::File::create(into.join(file))?)?)
        };
        fetch().with_context(|| format!("cannot download {file} of {name}"))?;
    }
    Ok(())
}
