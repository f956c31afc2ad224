//! Asks before a private key or a credential file is read.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use hookwright_agents::reply::{Reply, Verdict};
use hookwright_base::{files, places, text};
use hookwright_effects::{Invocation, TEXT_LIMIT, names};

use crate::hook::Hook;
use crate::services::approvals::{self, Grant};

const NAMES_LIMIT: usize = 300;

/// Below the home folder, these hold credentials and little else.
const STORES: &[&str] = &[
    ".ssh",
    ".ssh/id_*",
    ".ssh/*_{rsa,dsa,ecdsa,ed25519}",
    ".ssh/*.{pem,key}",
    ".gnupg",
    ".gnupg/{private-keys-v1.d,secring.gpg}",
    ".gnupg/private-keys-v1.d/*",
    ".aws",
    ".aws/credentials",
    ".aws/{sso,cli}/cache/*",
    ".azure/{accessTokens.json,msal_token_cache.*}",
    ".kube/config",
    ".docker/config.json",
    ".config/gcloud/{*credentials*,access_tokens.db}",
    ".config/gcloud/legacy_credentials/**",
    ".config/gh/hosts.yml",
    ".config/{git,op}/credentials",
    ".config/rclone/rclone.conf",
    ".config/sops/age/*",
    ".{cargo,gem,terraform.d}/credentials*",
    ".*/{auth,.credentials,oauth_creds}.json",
    ".cache/huggingface/token",
    ".vault-token",
    ".password-store/**",
    ".local/share/keyrings/*",
    "Library/Keychains/**",
];
/// The same, by name, in any folder.
const KEYS: &[&str] = &[
    "id_{rsa,dsa,ecdsa,ed25519}",
    "id_{ecdsa,ed25519}_sk",
    "ssh_host_*_key",
    "{.,_}netrc",
    ".pgpass",
    ".git-credentials",
    "*.{p12,pfx,jks,keystore,ppk,kdbx}",
    "master.key",
];
/// These count only if a secret is in them.
const SUSPECTS: &[&str] = &[
    ".env",
    ".env.*",
    "*.env",
    ".envrc",
    ".dev.vars",
    "*.{pem,key,p8}",
    ".{npmrc,pypirc,my.cnf,s3cfg,boto}",
    "{credentials,secrets,.secrets}",
    "{credentials,secrets,secret}.{json,yml,yaml,toml,ini}",
    "*{service-account,service_account,serviceAccount,client_secret,adminsdk}*.json",
    "*.{tfvars,tfstate}",
    "kubeconfig",
    "*.kubeconfig",
];
const PUBLIC: &[&str] = &[
    "*.pub",
    "*.{example,sample,template,dist,defaults}",
    "{example,sample}.env",
    "debug.keystore",
    "{cacerts,truststore}*",
];
const FIXTURES: &[&str] =
    &["test", "tests", "testdata", "fixtures", "__fixtures__", "__tests__", "spec", "examples"];

pub fn check_reads(hook: &Hook, reply: &mut Reply) {
    let reads = hook
        .effects()
        .reads
        .iter()
        .filter(|path| is_guarded(hook, path) && !is_only_copied(hook, path));
    let mut files: Vec<_> = reads.map(|path| files::resolve(path)).collect();
    if files.is_empty() {
        return;
    }
    let approved = approvals::credentials(hook).unwrap_or_default();
    files.retain(|file| !approved.contains(file));
    files.dedup();
    if files.is_empty() {
        return;
    }
    let names: Vec<String> =
        files.iter().map(|file| hookwright_effects::shown(file, &hook.project)).collect();
    let verb = if names.len() == 1 { "holds" } else { "hold" };
    reply.object(
        Verdict::Ask,
        format!(
            "This reads {}, which {verb} credentials.",
            text::cut(&names.join(", "), NAMES_LIMIT)
        ),
    );
    reply.advice.model.push(
        "Pass the path to the program that needs it, or ask the user for what you need to know."
            .into(),
    );
    reply
        .advice
        .person
        .push("Allowing it holds for this session; `data.readable` allows it for good.".into());
    if let Err(error) = approvals::offer(
        hook,
        files.iter().map(|file| Grant::Credentials(file.to_string_lossy().into())),
    ) {
        reply.failed(&error);
    }
}

fn is_guarded(hook: &Hook, path: &Path) -> bool {
    let resolved = files::resolve(path);
    let (names, readable) = ([path, &resolved], &hook.config.data.readable);
    names.iter().any(|name| holds_credentials(hook, name, &resolved))
        && !names
            .iter()
            .any(|name| readable.iter().any(|glob| glob.matches(name, &hook.project.root)))
}

fn is_among(path: &Path, globs: &[&str]) -> bool {
    globs.iter().any(|glob| fast_glob::glob_match(glob, path.as_os_str().as_bytes()))
}

fn holds_credentials(hook: &Hook, path: &Path, resolved: &Path) -> bool {
    let name = Path::new(path.file_name().unwrap_or_default());
    let below_home = places::home().and_then(|home| path.strip_prefix(home).ok());
    let in_project = resolved.strip_prefix(&hook.project.root);
    let is_fixture = in_project.is_ok_and(|inside| {
        names::is_cache(inside)
            || names::is_dependency(inside)
            || FIXTURES.iter().any(|folder| inside.iter().any(|part| part == *folder))
    });
    let has_secret = || {
        let text = hookwright_effects::text_at(path, TEXT_LIMIT);
        text.is_some_and(|text| !hook.config.data.secrets_in("", &text, || true).is_empty())
    };
    let is_suspect =
        is_among(name, SUSPECTS) || below_home.is_some_and(|below| below.starts_with(".ssh"));
    let is_known = below_home.is_some_and(|below| is_among(below, STORES))
        || is_among(name, KEYS)
        || path == "/etc/shadow"
        || path.ends_with("etc/master.passwd");
    !is_fixture && (is_known || is_suspect && has_secret()) && !is_among(name, PUBLIC)
}

/// A backup such as `cp .env .env.old` shows nothing, and the copy is as guarded as the file.
fn is_only_copied(hook: &Hook, path: &Path) -> bool {
    let effects = hook.effects();
    let mut users = effects
        .invocations
        .iter()
        .filter(|invocation| invocation.args.iter().any(|arg| invocation.cwd.join(arg) == path));
    let is_copy = |it: &Invocation| {
        let is_guarded = |target: &String| {
            Path::new(target).file_name().is_some_and(|name| is_among(name.as_ref(), SUSPECTS))
        };
        it.program == "cp"
            && it
                .args
                .last()
                .is_some_and(|target| is_guarded(target) || it.cwd.join(target).is_dir())
    };
    let times_read = effects.reads.iter().filter(|read| *read == path).count();
    times_read == 1 && users.next().is_some_and(is_copy)
}
