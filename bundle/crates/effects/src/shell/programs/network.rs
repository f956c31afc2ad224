//! Programs that download and upload.

use anyhow::Result;

use super::Call;
use crate::shell::Shell;
use crate::shell::args::Args;
use crate::{UNKNOWN, WriteMode};

const CURL_DATA: &str = "d F data data-binary data-urlencode form json";
const CURL_VALUED: &str = "o d F T H X u A e b c m w x output data data-binary data-raw data-urlencode \
    form json upload-file header request user";

impl Shell<'_> {
    pub(super) fn network_tool(&mut self, call: Call) -> Result<bool> {
        let (saved, uploads): (Vec<&str>, Vec<&str>) = match call.name {
            "curl" => {
                let args = Args::parse(call.args, CURL_VALUED);
                let attached = args.values(CURL_DATA).filter_map(attachment);
                let urls = args.operands.iter().filter(|it| {
                    it.contains("://") && args.has("O remote-name") && !args.has("J output-dir")
                });
                let names = urls.filter_map(|url| url.split(['?', '#']).next()?.rsplit('/').next());
                (
                    args.values("o output").chain(names).collect(),
                    attached.chain(args.values("T upload-file")).collect(),
                )
            }
            "wget" => {
                let args = Args::parse(call.args, "O output-document post-file body-file");
                (
                    args.values("O output-document").collect(),
                    args.values("post-file body-file").collect(),
                )
            }
            _ => return Ok(false),
        };
        self.send(&uploads);
        for file in saved.into_iter().filter(|file| *file != "-") {
            self.write(file, WriteMode::Overwrite, None);
        }
        self.print_line(UNKNOWN);
        Ok(true)
    }

    pub(super) fn send(&mut self, uploads: &[&str]) {
        let first_read = self.effects.reads.len();
        for file in uploads {
            self.read(file);
        }
        self.effects.sends.extend_from_slice(&self.effects.reads[first_read..]);
    }
}

/// The file in `@file` or `field=@file;type=…`.
fn attachment(data: &str) -> Option<&str> {
    data.strip_prefix('@').or_else(|| Some(data.split_once("=@")?.1))?.split(';').next()
}
