//! Programs that run a command on another machine or in a container.

use std::path::PathBuf;

use anyhow::Result;

use super::Call;
use crate::UNKNOWN;
use crate::shell::args::Args;
use crate::shell::{Input, Place, Scope, Shell, Status, among};

const SSH_VALUED: &str = "b B c D e E F i I J l L m o O p Q R S w W";
const ENGINE_VALUED: &str =
    "H c f p l host context file project-name project-directory profile env-file config";
const CONTAINER_VALUED: &str = "e u w v p l h m env user workdir volume publish label hostname memory name \
    network net env-file entrypoint mount platform add-host cpus gpus restart pull index cap-add device \
    volumes-from link tmpfs shm-size security-opt log-driver ulimit pid ipc detach-keys";
const KUBECTL_VALUED: &str = "n c f s namespace container context kubeconfig cluster user server";

impl Shell<'_> {
    pub(super) fn remote_tool(&mut self, call: Call) -> Result<bool> {
        let after_dashes =
            call.args.iter().position(|arg| arg == "--").map(|at| &call.args[at + 1..]);
        let code_in = |options| Args::parse(call.args, options).value(options);
        match call.name {
            "ssh" | "autossh" => {
                let (_, from_host) = Args::leading(call.args, SSH_VALUED);
                let (_, command) =
                    Args::leading(from_host.get(1..).unwrap_or_default(), SSH_VALUED);
                self.remote_code(&command.join(" "), call.input)
            }
            "docker" | "podman" | "nerdctl" | "docker-compose" | "podman-compose" => {
                self.container(call)
            }
            "kubectl" | "oc" if call.mentions("exec rsh") => {
                let operands =
                    Args::leading(call.args, KUBECTL_VALUED).1.get(1..).unwrap_or_default();
                let from_pod =
                    Args::leading(operands, KUBECTL_VALUED).1.get(1..).unwrap_or_default();
                self.elsewhere(Place::Remote, |it| {
                    it.run(after_dashes.unwrap_or(from_pod), call.input)
                })
            }
            "kubectl" | "oc" if call.mentions("run debug") => {
                let place = Place::Container(Vec::new());
                self.elsewhere(place, |it| it.run(after_dashes.unwrap_or_default(), call.input))
            }
            "lxc" | "incus" | "multipass" if call.mentions("exec") => self
                .elsewhere(Place::Remote, |it| {
                    it.run(after_dashes.unwrap_or_default(), call.input)
                }),
            "heroku" if call.args.first().is_some_and(|first| among(first, "run run:detached")) => {
                let (_, command) = Args::leading(&call.args[1..], "a r s app remote size");
                self.elsewhere(Place::Container(Vec::new()), |it| {
                    it.source(&command.join(" "), call.input)
                })
            }
            "gcloud" | "fly" | "flyctl" | "vagrant" | "aws"
                if call.mentions("ssh execute-command") =>
            {
                let code = code_in("c C command")
                    .map(str::to_owned)
                    .or(after_dashes.map(|it| it.join(" ")));
                self.remote_code(&code.unwrap_or_default(), call.input)
            }
            "ansible" => self.remote_code(code_in("a args").unwrap_or_default(), None),
            _ => return Ok(false),
        }?;
        Ok(true)
    }

    /// With no code, a login shell reads it from the input.
    fn remote_code(&mut self, code: &str, input: Input) -> Result<Status> {
        let (code, input) =
            if code.is_empty() { (input.unwrap_or_default(), None) } else { (code, input) };
        self.elsewhere(Place::Remote, |shell| shell.source(code, input))
    }

    fn elsewhere(
        &mut self,
        place: Place,
        work: impl FnOnce(&mut Self) -> Result<Status>,
    ) -> Result<Status> {
        let outer = std::mem::replace(&mut self.place, place);
        let status = self.subshell(|shell| {
            shell.scope = Scope { cwd: "/home/user".into(), ..Scope::default() };
            work(shell)
        });
        self.place = outer;
        self.print_line(UNKNOWN);
        status
    }

    fn container(&mut self, call: Call) -> Result<Status> {
        let (mut rest, mut composed) =
            (Args::leading(call.args, ENGINE_VALUED).1, call.name.ends_with("compose"));
        if let Some((group, later)) =
            rest.split_first().filter(|(it, _)| among(it, "compose container"))
        {
            (rest, composed) = (Args::leading(later, ENGINE_VALUED).1, group == "compose");
        }
        let Some((verb, rest)) = rest.split_first().filter(|(verb, _)| among(verb, "exec run"))
        else {
            self.print_line(UNKNOWN);
            return Ok(Status::Unsure);
        };
        let (options, from_name) = Args::leading(rest, CONTAINER_VALUED);
        let command = from_name.iter().skip(1).map(String::as_str).skip_while(|word| *word == "--");
        let command: Vec<&str> = options.value("entrypoint").into_iter().chain(command).collect();
        let mounts: Vec<(&str, &str)> =
            options.values("v volume mount").filter_map(mount).collect();
        let is_path = |source: &str| source.starts_with(['/', '.']);
        // A service or a named volume holds data that outlives the container, and that we cannot see.
        let is_fresh =
            verb == "run" && !composed && self.is_local() && !options.has("volumes-from");
        let place = if is_fresh && mounts.iter().all(|(source, _)| is_path(source)) {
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
            shell.scope.cwd = shell.path(options.value("w workdir").unwrap_or("."));
            shell.run_words(&command, call.input)
        })
    }
}

/// The source and the inner path of a mount that can be written to.
fn mount(spec: &str) -> Option<(&str, &str)> {
    let field = |names| {
        spec.split(',').filter_map(|it| it.split_once('=')).find(|(key, _)| among(key, names))
    };
    let mut parts = spec.split(':');
    let named =
        field("source src").zip(field("target dst destination")).map(|(from, to)| (from.1, to.1));
    let is_read_only = spec.split([':', ',']).any(|part| among(part, "ro readonly"));
    named.or(parts.next().zip(parts.next())).filter(|_| !is_read_only)
}
