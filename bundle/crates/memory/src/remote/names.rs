//! The name that a repository has on every machine, however each one reaches it.
//!
//! Git's and SSH's settings are read as text, since this runs at each prompt.

use std::path::{Path, PathBuf};

use hookwright_base::project::{Project, remote_name};
use hookwright_base::{files, places, text};

const FILE_LIMIT: u64 = 1 << 20;

/// The shared name, and then the name as the remote is written, by which 0.1.0 knew it.
pub fn of(project: &Project) -> Option<[String; 2]> {
    let url = project.remote()?;
    let home = places::home().unwrap_or_default();
    let shared_by_xdg = places::xdg("XDG_CONFIG_HOME", ".config")
        .ok()
        .map(|ours| ours.with_file_name("git/config"));
    let git_files = [
        shared_by_xdg,
        Some(home.join(".gitconfig")),
        Some(project.repository.as_ref()?.join("config")),
    ];
    let git: String = git_files.iter().flatten().map(|file| read(file)).collect();
    Some([shared(&url, &git, &ssh_settings(&home.join(".ssh"))), remote_name(&url)])
}

fn read(file: &Path) -> String {
    files::read_page(file, FILE_LIMIT).ok().flatten().unwrap_or_default() + "\n"
}

fn shared(url: &str, git: &str, ssh: &str) -> String {
    let name = remote_name(url);
    let host = name.split('/').next().unwrap_or_default();
    // A rewrite of a real host leads to a mirror, which is no name for the team.
    let url = if host.contains('.') { url.to_owned() } else { rewritten(url, git) };
    let name = remote_name(&url);
    let (host, path) = name.split_once('/').unwrap_or((&name, ""));
    let is_ssh = url.starts_with("ssh://") || !url.contains("://");
    match ssh_host(host, ssh) {
        Some(real) if is_ssh && (!host.contains('.') || host.contains(&real)) => {
            usual(&format!("{real}/{path}"))
        }
        _ => usual(&name),
    }
}

/// Of a host's several addresses for one repository, the one that a browser shows.
pub fn usual(name: &str) -> String {
    let (host, path) = name.split_once('/').unwrap_or((name, ""));
    if let Some(path) = path.strip_prefix("v3/")
        && ["ssh.dev.azure.com", "vs-ssh.visualstudio.com"].contains(&host)
    {
        return match path.splitn(3, '/').collect::<Vec<_>>()[..] {
            [organisation, project, repository] => {
                format!("dev.azure.com/{organisation}/{project}/_git/{repository}")
            }
            _ => format!("dev.azure.com/{path}"),
        };
    }
    if let Some(organisation) = host.strip_suffix(".visualstudio.com") {
        return format!(
            "dev.azure.com/{organisation}/{}",
            path.trim_start_matches("defaultcollection/")
        );
    }
    match host.split_once('.') {
        Some((
            "ssh" | "altssh" | "www",
            site @ ("github.com" | "gitlab.com" | "bitbucket.org"),
        )) => format!("{site}/{path}"),
        _ => name.to_owned(),
    }
}

/// The URL after the longest `insteadOf` that fits.
fn rewritten(url: &str, git: &str) -> String {
    let (mut base, mut best) = (None, ("", ""));
    for line in git.lines().map(str::trim) {
        if line.starts_with('[') {
            base = line.strip_prefix("[url \"").and_then(|rest| rest.strip_suffix("\"]"));
        } else if let (Some(base), Some((key, start))) = (base, line.split_once('=')) {
            let start = start.trim().trim_matches('"');
            if key.trim().eq_ignore_ascii_case("insteadof")
                && url.starts_with(start)
                && start.len() > best.1.len()
            {
                best = (base, start);
            }
        }
    }
    format!("{}{}", best.0, &url[best.1.len()..])
}

/// SSH's config, with the files that it includes in their places.
fn ssh_settings(folder: &Path) -> String {
    let mut settings = String::new();
    for line in read(&folder.join("config")).lines() {
        let mut words = line.split_whitespace();
        if !words.next().is_some_and(|keyword| keyword.eq_ignore_ascii_case("include")) {
            settings.extend([line, "\n"]);
            continue;
        }
        for pattern in words.map(|word| places::expand(word.trim_matches('"'), folder)) {
            let entries =
                pattern.parent().and_then(|parent| parent.read_dir().ok()).into_iter().flatten();
            let mut included: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).collect();
            included
                .retain(|file| text::is_like(&pattern.to_string_lossy(), &file.to_string_lossy()));
            included.sort();
            settings.extend(included.iter().map(|file| read(file)));
        }
    }
    settings
}

fn ssh_host(alias: &str, ssh: &str) -> Option<String> {
    let mut applies = false;
    for line in ssh.lines() {
        let mut words = line.split([' ', '\t', '=', '"']).filter(|word| !word.is_empty());
        match words.next().map(str::to_lowercase).as_deref() {
            Some("host") => applies = words.any(|pattern| text::is_like(pattern, alias)),
            Some("match") => applies = false,
            Some("hostname") if applies => {
                return Some(words.next()?.to_lowercase().replace("%h", alias));
            }
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIT: &str = "[url \"git@work:\"]\n\tinsteadOf = gh:\n[url \"https://mirror.example/\"]\n\tinsteadOf = https://github.com/\n";
    const SSH: &str = "Host work github.com-work\n  HostName github.com\nHost github.com\n  Hostname=ssh.github.com\nHost git.example\n  HostName 10.0.0.1\n";

    #[test]
    fn every_way_to_reach_a_repository_gives_one_name() {
        for url in [
            "https://github.com/acme/shop",
            "git@github.com:acme/shop.git",
            "git@work:acme/shop.git",
            "git@github.com-work:acme/shop.git",
            "ssh://git@ssh.github.com:443/acme/shop.git",
            "gh:acme/shop",
        ] {
            assert_eq!(shared(url, GIT, SSH), "github.com/acme/shop", "{url}");
        }
        for url in [
            "https://acme@dev.azure.com/acme/web/_git/shop",
            "git@ssh.dev.azure.com:v3/acme/web/shop",
            "https://acme.visualstudio.com/DefaultCollection/web/_git/shop",
        ] {
            assert_eq!(shared(url, GIT, SSH), "dev.azure.com/acme/web/_git/shop", "{url}");
        }
        assert_eq!(shared("git@git.example:acme/shop", GIT, SSH), "git.example/acme/shop");
    }
}
