//! Programs that download and upload.

use anyhow::Result;

use super::Call;
use crate::shell::Shell;
use crate::shell::args::Args;
use crate::shell::text::Text;
use crate::stores::{self, Language};
use crate::{Hazard, WriteMode};

const CURL_DATA: &[&str] = &["d", "F", "data", "data-binary", "data-urlencode", "form", "json"];
#[rustfmt::skip]
const CURL_VALUED: &[&str] = &[
    "o", "d", "F", "T", "H", "X", "u", "A", "e", "b", "c", "m", "w", "x", "output", "data",
    "data-binary", "data-raw", "data-urlencode", "form", "json", "upload-file", "header", "request",
    "user",
];

impl Shell<'_> {
    pub(super) fn network_tool(&mut self, call: Call) -> Result<bool> {
        match call.name {
            "curl" => self.curl(&Args::parse(call.args, CURL_VALUED)),
            "wget" => {
                let args =
                    Args::parse(call.args, &["O", "output-document", "post-file", "body-file"]);
                self.send(&args.values(&["post-file", "body-file"]));
                self.save_all(&args.values(&["O", "output-document"]));
            }
            "docker" | "podman" | "kubectl" | "oc" | "gcloud" if call.mentions(&["cp", "scp"]) => {
                if let [.., source, destination] =
                    Args::parse(call.args, &["n", "c", "namespace", "container", "zone", "project"])
                        .operands[..]
                {
                    self.upload(source, destination);
                }
            }
            // Rules speak for a destination elsewhere.
            "rclone"
                if let args =
                    Args::parse(call.args, &["exclude", "include", "config", "transfers"])
                    && let [verb, source, target] = args.operands[..]
                    && verb == "sync"
                    && !target.contains(':')
                    && !args.has(&["n", "dry-run", "backup-dir"]) =>
            {
                self.mirror(source, target, &args)?;
            }
            "lftp" => self.lftp(call),
            "aws" | "gsutil" | "rclone" | "s3cmd" if call.mentions(&["cp", "copyto", "put"]) => {
                // Most databases in a bucket are backups, so only one that is marked as in use counts.
                if let [.., source, destination] =
                    Args::parse(call.args, &["profile", "region"]).operands[..]
                    && crate::mcp::words(destination)
                        .iter()
                        .any(|word| matches!(word.as_str(), "prod" | "production" | "live"))
                {
                    self.upload(source, destination);
                }
            }
            "adb"
                if let [.., verb, source, path] = call.args
                    && verb == "push"
                    && !path.starts_with("/data/local/tmp") =>
            {
                self.upload(source, &(Text::from("device:") + path));
            }
            "sftp" => {
                for line in call.input.into_iter().flat_map(Text::items) {
                    if let ["put", .., source, path] =
                        line.split_whitespace().collect::<Vec<_>>()[..]
                    {
                        self.upload(&Text::from(source), &Text::from(format!("host:{path}")));
                    }
                }
            }
            _ => return Ok(false),
        }
        self.print_unknown();
        Ok(true)
    }

    fn lftp(&mut self, call: Call) {
        let scripts = call.args.iter().chain(call.input);
        for line in scripts.flat_map(|script| script.split([';', '\n'])) {
            let words: Vec<Text> = line.split_whitespace().map(Text::from).collect();
            let args = Args::parse(&words, &["x", "X", "i", "I", "exclude", "exclude-glob"]);
            if let ["mirror", folders @ ..] = &args.words()[..]
                && args.has(&["R", "reverse"])
                && args.has(&["e", "delete"])
                && !args.has(&["dry-run", "just-print"])
            {
                let target = folders.get(1).unwrap_or(&"the site");
                self.hazard(Hazard::Remote(format!("delete what else is in {target}")));
            }
        }
    }

    /// Some databases and their hosts take SQL in the body of a request.
    fn note_posted_sql(&mut self, args: &Args) {
        let is_database = |url: &&Text| {
            url.contains(":8123") || (url.contains("://") && !stores::is_loopback(url))
        };
        if !args.operands.iter().any(is_database) {
            return;
        }
        for body in args.values(&["d", "data", "data-binary", "data-raw", "json"]) {
            let fields: serde_json::Value = serde_json::from_str(body).unwrap_or_default();
            let field = ["sql", "query", "statement"].iter().find_map(|key| fields[key].as_str());
            let script = field.unwrap_or(body);
            if stores::looks_like_sql(script) {
                let statements = stores::of_script(Language::Sql, script, self.cause);
                self.effects.statements.extend(statements);
            }
        }
    }

    fn curl(&mut self, args: &Args) {
        self.note_posted_sql(args);
        let attached: Vec<Text> =
            args.values(CURL_DATA).into_iter().filter_map(attachment).collect();
        self.send(&attached.iter().chain(args.values(&["T", "upload-file"])).collect::<Vec<_>>());
        self.save_all(&args.values(&["o", "output"]));
        if args.has(&["O", "remote-name"]) && !args.has(&["J", "output-dir"]) {
            for url in args.operands.iter().filter(|operand| operand.contains("://")) {
                self.save_all(&[&url
                    .part(url.split(['?', '#']).next().unwrap_or_default())
                    .file_name()]);
            }
        }
    }

    fn save_all(&mut self, files: &[&Text]) {
        for file in files.iter().filter(|file| **file != "-") {
            self.write(file, WriteMode::Overwrite, None);
        }
    }

    pub(super) fn send(&mut self, uploads: &[&Text]) {
        let first_read = self.effects.reads.len();
        for file in uploads {
            self.read(file);
        }
        self.effects.sends.extend_from_slice(&self.effects.reads[first_read..]);
    }
}

/// The file in `@file` or `field=@file;type=…`.
fn attachment(data: &Text) -> Option<Text> {
    let file = data.strip_prefix('@').or_else(|| Some(data.split_once("=@")?.1))?;
    Some(data.part(file.split(';').next()?))
}
