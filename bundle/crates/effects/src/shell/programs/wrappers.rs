//! Programs that run another program on this machine.

use anyhow::Result;

use super::Call;
use crate::UNKNOWN;
use crate::shell::args::Args;
use crate::shell::{Input, Shell, Status, among, parse};

struct Wrapper {
    names: &'static str,
    /// One of these comes first, unless there are none.
    subcommands: &'static str,
    /// The options that take a value.
    valued: &'static str,
    /// The operands before the command, such as the time of `timeout`.
    operands: usize,
    /// The options that name the folder to run in.
    folder: &'static str,
    /// The options whose value is shell code.
    code: &'static str,
    /// The options with which it runs nothing.
    idle: &'static str,
}

const PLAIN: Wrapper = Wrapper {
    names: "",
    subcommands: "",
    valued: "",
    operands: 0,
    folder: "",
    code: "",
    idle: "help version",
};

#[rustfmt::skip]
const WRAPPERS: &[Wrapper] = &[
    Wrapper { names: "sudo doas run0 pkexec", valued: "u g h p C D R T U r t user group chdir", folder: "D chdir", idle: "l list help", ..PLAIN },
    Wrapper { names: "env cross-env", valued: "u C S unset chdir split-string", folder: "C chdir", code: "S split-string", ..PLAIN },
    Wrapper { names: "command", idle: "v V", ..PLAIN },
    Wrapper { names: "builtin nohup setsid busybox toybox shx chronic unbuffer caffeinate noglob fakeroot eatmydata corepack winpty", ..PLAIN },
    Wrapper { names: "exec", valued: "a", ..PLAIN },
    Wrapper { names: "time gtime", valued: "f o format output", ..PLAIN },
    Wrapper { names: "nice ionice", valued: "n c adjustment class classdata", ..PLAIN },
    Wrapper { names: "stdbuf", valued: "i o e", ..PLAIN },
    Wrapper { names: "strace ltrace", valued: "e o p s u E", ..PLAIN },
    Wrapper { names: "xvfb-run", valued: "n s f e", ..PLAIN },
    Wrapper { names: "sshpass", valued: "p f d P", ..PLAIN },
    Wrapper { names: "systemd-run", valued: "u p E unit property uid", ..PLAIN },
    Wrapper { names: "dotenv env-cmd", valued: "e f v", ..PLAIN },
    Wrapper { names: "timeout gtimeout", valued: "k s kill-after signal", operands: 1, ..PLAIN },
    Wrapper { names: "taskset chrt gosu su-exec", operands: 1, ..PLAIN },
    Wrapper { names: "flock", valued: "w E c timeout command", operands: 1, code: "c command", ..PLAIN },
    Wrapper { names: "runuser", valued: "c s u g command shell", code: "c command", ..PLAIN },
    Wrapper { names: "su script sg", valued: "c s g command shell", operands: 2, code: "c command", ..PLAIN },
    Wrapper { names: "nix-shell", valued: "p run command", code: "run command", ..PLAIN },
    Wrapper { names: "nix", subcommands: "develop shell", ..PLAIN },
    Wrapper { names: "screen", valued: "S c", ..PLAIN },
    Wrapper { names: "npx pnpx bunx uvx", valued: "p c package call from with python", code: "c call", ..PLAIN },
    Wrapper { names: "npm", subcommands: "exec x", valued: "c w package call workspace prefix", code: "c call", ..PLAIN },
    Wrapper { names: "pnpm yarn bun", subcommands: "exec dlx x", valued: "C F filter dir cwd package", folder: "C dir cwd", ..PLAIN },
    Wrapper { names: "bundle bundler rbenv pyenv asdf composer", subcommands: "exec", ..PLAIN },
    Wrapper { names: "uv poetry pipenv pdm hatch rye pipx pixi", subcommands: "run", valued: "p e C with python project directory group extra package env-file spec", folder: "C directory", ..PLAIN },
    Wrapper { names: "conda mamba micromamba", subcommands: "run", valued: "n p name prefix cwd", folder: "cwd", ..PLAIN },
    Wrapper { names: "doppler op infisical dotenvx railway devbox volta", subcommands: "run", valued: "c p f e s config project env env-file environment service", ..PLAIN },
    Wrapper { names: "direnv aws-vault mise", subcommands: "exec x", operands: 1, ..PLAIN },
];

/// What `yarn`, `pnpm` and `bun` do themselves, though a program has the same name.
const PACKAGE_COMMANDS: &str = "rm remove unlink install test link ln ls list env exec set source";

impl Shell<'_> {
    pub(super) fn wrapper(&mut self, call: Call) -> Result<bool> {
        match call.name {
            "xargs" | "gxargs" => self.xargs(call)?,
            "parallel" => self.parallel(call)?,
            "watch" => {
                let (_, command) = Args::leading(call.args, "n interval");
                self.source_apart(&command.join(" "))?;
            }
            "tmux" if call.mentions("new new-session new-window split-window send-keys") => {
                let mut words = Args::parse(call.args, "s t n c").operands.into_iter().skip(1);
                let code = words.find(|word| word.contains(' ') && parse::is_valid(word));
                self.source_apart(code.unwrap_or_default())?;
            }
            "concurrently" => {
                for command in Args::parse(call.args, "n c p names prefix-colors prefix").operands {
                    self.source_apart(command)?;
                }
            }
            _ => match WRAPPERS.iter().find(|wrapper| among(call.name, wrapper.names)) {
                Some(wrapper) => return self.unwrap_command(wrapper, call),
                None => return Ok(false),
            },
        }
        Ok(true)
    }

    fn unwrap_command(&mut self, wrapper: &Wrapper, call: Call) -> Result<bool> {
        let Some((own, command)) = split(wrapper, call) else { return Ok(false) };
        let options = Args::parse(own, wrapper.valued);
        if options.has(wrapper.idle) {
            self.print_line(UNKNOWN);
            return Ok(true);
        }
        let run = |shell: &mut Self| {
            shell.scope.cwd = shell.path(options.value(wrapper.folder).unwrap_or("."));
            match options.value(wrapper.code) {
                Some(code) => shell.source(code, call.input),
                None => shell.run_with_assignments(command, call.input),
            }
        };
        if among(call.name, "command builtin") {
            run(self)?
        } else {
            self.subshell(run)?
        };
        Ok(true)
    }

    fn run_with_assignments(&mut self, words: &[String], input: Input) -> Result<Status> {
        let assignments = words.iter().map_while(|word| word.split_once('='));
        let count = assignments.map(|(name, value)| self.set(name, value.to_owned())).count();
        self.run(&words[count..], input)
    }

    fn xargs(&mut self, call: Call) -> Result<()> {
        let valued = "a d E I J L n P s arg-file delimiter max-args max-procs";
        let (options, command) = Args::leading(call.args, valued);
        let from_file = options.value("a arg-file").map(|file| self.content(file));
        let input = from_file.unwrap_or_else(|| call.input.map_or(UNKNOWN.into(), str::to_owned));
        let placeholder = options.value("I J replace").or(options.has("i replace").then_some("{}"));
        let by_line = placeholder.is_some() || options.has("0 null d delimiter");
        let items =
            input.split(|c: char| c == '\n' || c == '\0' || (!by_line && c.is_whitespace()));
        let items = items
            .filter(|item| !item.is_empty())
            .map(|item| item.trim_matches(['"', '\'']).to_owned());
        match placeholder {
            _ if command.is_empty() => self.print(&input),
            Some(placeholder) => self.run_for_each(command, placeholder, items.collect())?,
            None => {
                let words: Vec<String> = command.iter().cloned().chain(items).collect();
                self.subshell(|shell| shell.run(&words, None))?;
            }
        }
        Ok(())
    }

    pub(super) fn run_for_each(
        &mut self,
        command: &[String],
        placeholder: &str,
        items: Vec<String>,
    ) -> Result<()> {
        self.each(items, |shell, item| {
            let words: Vec<String> =
                command.iter().map(|word| word.replace(placeholder, &item)).collect();
            shell.subshell(|shell| shell.run(&words, None))
        })?;
        Ok(())
    }

    fn parallel(&mut self, call: Call) -> Result<()> {
        let (options, rest) = Args::leading(call.args, "j P n N jobs");
        let mut groups = rest.split(|word| word == ":::");
        let mut code = groups.next().unwrap_or_default().join(" ");
        if !code.contains("{}") {
            code.push_str(" {}");
        }
        let piped =
            call.input.unwrap_or_default().split(['\n', '\0']).filter(|line| !line.is_empty());
        let items = groups.flatten().cloned().chain(piped.map(str::to_owned)).collect();
        let command = ["sh", "-c", &code.replace("{}", "\"$1\""), "sh", "{}"].map(str::to_owned);
        if options.has("dry-run") { Ok(()) } else { self.run_for_each(&command, "{}", items) }
    }
}

/// The wrapper's own arguments, and the command that it runs.
fn split<'a>(wrapper: &Wrapper, call: Call<'a>) -> Option<(&'a [String], &'a [String])> {
    let skip_options = |words| Args::leading(words, wrapper.valued).1;
    let mut rest = skip_options(call.args);
    if !wrapper.subcommands.is_empty() {
        let first = rest.first()?;
        let runs_by_name = among(call.name, "pnpm yarn") && !among(first, PACKAGE_COMMANDS);
        if among(first, wrapper.subcommands) || (runs_by_name && first == "run") {
            rest = skip_options(&rest[1..]);
        } else if !runs_by_name {
            return None;
        }
    }
    for _ in 0..wrapper.operands {
        rest = skip_options(rest.get(1..).unwrap_or_default());
    }
    Some(call.args.split_at(call.args.len() - rest.len()))
}
