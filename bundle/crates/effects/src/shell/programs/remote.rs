//! Programs that run a command on another machine, on a phone or in a container.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

use super::Call;
use crate::shell::args::{Args, after_options};
use crate::shell::record::Reach;
use crate::shell::state::{Outcome, Scope};
use crate::shell::text::Text;
use crate::shell::{Dialect, Input, Place, Shell, Status};

const SSH_VALUED: &[&str] = &[
    "b", "B", "c", "D", "e", "E", "F", "i", "I", "J", "l", "L", "m", "o", "O", "p", "Q", "R", "S",
    "w", "W",
];
#[rustfmt::skip]
const ENGINE_VALUED: &[&str] = &[
    "H", "c", "f", "p", "l", "host", "context", "file", "project-name", "project-directory",
    "profile", "env-file", "config",
];
#[rustfmt::skip]
const CONTAINER_VALUED: &[&str] = &[
    "e", "u", "w", "v", "p", "l", "h", "m", "env", "user", "workdir", "volume", "publish", "label",
    "hostname", "memory", "name", "network", "net", "env-file", "entrypoint", "mount", "platform",
    "add-host", "cpus", "gpus", "restart", "pull", "index", "cap-add", "device", "volumes-from",
    "link", "tmpfs", "shm-size", "security-opt", "log-driver", "ulimit", "pid", "ipc",
    "detach-keys",
];
#[rustfmt::skip]
const KUBECTL_VALUED: &[&str] = &[
    "n", "c", "f", "s", "namespace", "container", "context", "kubeconfig", "cluster", "user",
    "server",
];

impl Shell<'_> {
    pub(super) fn remote_tool(&mut self, call: Call) -> Result<bool> {
        let after_dashes =
            call.args.iter().position(|arg| arg == "--").map(|at| &call.args[at + 1..]);
        match call.name {
            "ssh" | "autossh" => {
                let command = after_operand(after_options(call.args, SSH_VALUED), SSH_VALUED);
                self.remote_code(&Text::join(command, " "), call.input)
            }
            "adb" if call.mentions(&["shell"]) => {
                let command = after_operand(after_options(call.args, &["s", "t", "H", "P"]), &[]);
                self.remote_code(&Text::join(command, " "), call.input)
            }
            "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose"
                if call.mentions(&["exec", "run"]) =>
            {
                self.container(call)
            }
            "kubectl" | "oc" if call.mentions(&["exec", "rsh"]) => {
                let from_pod =
                    after_operand(after_options(call.args, KUBECTL_VALUED), KUBECTL_VALUED);
                let command = after_dashes.or(from_pod.get(1..)).unwrap_or_default();
                self.elsewhere(Place::Remote, |shell| shell.run(command, call.input))
            }
            "kubectl" | "oc" if call.mentions(&["run", "debug"]) => self
                .elsewhere(Place::Container(Vec::new()), |shell| {
                    shell.run(after_dashes.unwrap_or_default(), call.input)
                }),
            "lxc" | "incus" | "multipass" if call.mentions(&["exec"]) => self
                .elsewhere(Place::Remote, |shell| {
                    shell.run(after_dashes.unwrap_or_default(), call.input)
                }),
            "heroku"
                if call.args.first().is_some_and(|first| first.is_in(&["run", "run:detached"])) =>
            {
                let code = Text::join(
                    after_options(&call.args[1..], &["a", "r", "s", "app", "remote", "size"]),
                    " ",
                );
                self.elsewhere(Place::Container(Vec::new()), |shell| {
                    shell.source(&code, call.input)
                })
            }
            "fly" | "flyctl"
                if let [.., verb, source, path] = call.args
                    && verb == "put" =>
            {
                self.upload(source, &(Text::from("host:") + path));
                Ok(())
            }
            "gcloud" | "fly" | "flyctl" | "vagrant" | "aws"
                if call.mentions(&["ssh", "execute-command"]) =>
            {
                let code = Args::parse(call.args, &["c", "C", "command"])
                    .value(&["c", "C", "command"])
                    .cloned();
                self.remote_code(
                    &code.unwrap_or_else(|| Text::join(after_dashes.unwrap_or_default(), " ")),
                    call.input,
                )
            }
            "ansible" => self.ansible(&Args::parse(call.args, &["a", "m", "args", "module-name"])),
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    fn ansible(&mut self, args: &Args) -> Result<()> {
        let Some(given) = args.value(&["a", "args"]) else { return Ok(()) };
        let pairs = given.replace(' ', ",");
        match (field(&pairs, &["state"]), field(&pairs, &["path", "dest"])) {
            (Some("absent"), Some(path)) => self.elsewhere(Place::Remote, |shell| {
                shell.remove(&Text::lossy(path), Reach::Tree)?;
                Ok(shell.finish(Status::Unsure))
            }),
            _ => self.remote_code(given, None),
        }
    }

    /// With no code, a login shell reads it from the input.
    fn remote_code(&mut self, code: &Text, input: Input) -> Result<()> {
        let (code, input) =
            if code.is_empty() { (input.unwrap_or(code), None) } else { (code, input) };
        self.elsewhere(Place::Remote, |shell| shell.source(code, input))
    }

    fn elsewhere(
        &mut self,
        place: Place,
        work: impl FnOnce(&mut Self) -> Result<Outcome>,
    ) -> Result<()> {
        let outer = std::mem::replace(&mut self.place, place);
        let result = self.subshell(|shell| {
            (shell.state.scope, shell.dialect) =
                (Rc::new(Scope::at("/home/user".as_ref())), Dialect::Bash);
            work(shell)
        });
        self.place = outer;
        self.print_unknown();
        result.map(drop)
    }

    fn container(&mut self, call: Call) -> Result<()> {
        let (mut rest, mut is_composed) =
            (after_options(call.args, ENGINE_VALUED), call.name.ends_with("compose"));
        if let Some(group) = rest.first().filter(|group| group.is_in(&["compose", "container"])) {
            (rest, is_composed) = (after_operand(rest, ENGINE_VALUED), group == "compose");
        }
        let Some((verb, rest)) =
            rest.split_first().filter(|(verb, _)| verb.is_in(&["exec", "run"]))
        else {
            self.print_unknown();
            return Ok(());
        };
        let (options, from_name) = Args::leading(rest, CONTAINER_VALUED);
        let command = from_name.iter().skip(1).skip_while(|word| *word == "--");
        let settings =
            options.values(&["e", "env"]).into_iter().filter(|setting| setting.contains('='));
        let command: Vec<Text> =
            settings.chain(options.value(&["entrypoint"])).chain(command).cloned().collect();
        let mounts: Vec<(Text, &str)> =
            options.values(&["v", "volume", "mount"]).into_iter().filter_map(mount).collect();
        // A service or a named volume holds data that outlives the container, and that we cannot see.
        let is_fresh =
            verb == "run" && !is_composed && self.is_local() && !options.has(&["volumes-from"]);
        let place = if is_fresh && mounts.iter().all(|(source, _)| source.starts_with(['/', '.'])) {
            Place::Container(
                mounts
                    .iter()
                    .map(|(source, inner)| (PathBuf::from(inner), self.path(source)))
                    .collect(),
            )
        } else {
            Place::Remote
        };
        self.elsewhere(place, |shell| {
            shell.enter(options.value(&["w", "workdir"]));
            shell.run_with_assignments(&command, call.input)
        })
    }
}

/// What follows the first word and the options after it.
fn after_operand<'a>(words: &'a [Text], valued: &[&str]) -> &'a [Text] {
    after_options(words.get(1..).unwrap_or_default(), valued)
}

/// The source and the inner path of a mount that can be written to.
fn mount(spec: &Text) -> Option<(Text, &str)> {
    if spec.split([':', ',']).any(|part| matches!(part, "ro" | "readonly")) {
        return None;
    }
    let mut parts = spec.split(':');
    let named = field(spec, &["source", "src"]).zip(field(spec, &["target", "dst", "destination"]));
    let (source, inner) = named.or(parts.next().zip(parts.next()))?;
    Some((spec.part(source), inner))
}

fn field<'a>(spec: &'a str, keys: &[&str]) -> Option<&'a str> {
    let mut pairs = spec.split(',').filter_map(|pair| pair.split_once('='));
    pairs.find(|(key, _)| keys.contains(key)).map(|(_, value)| value)
}
