//! Programs that run another program on this machine.

use anyhow::Result;

use super::Call;
use crate::shell::args::{Args, Names, after_options};
use crate::shell::state::Outcome;
use crate::shell::syntax::is_name;
use crate::shell::text::Text;
use crate::shell::{Input, Shell, Status};

struct Wrapper {
    names: Names<'static>,
    /// One of these comes first, unless there are none.
    subcommands: Names<'static>,
    /// The options that take a value.
    valued: Names<'static>,
    /// The operands before the command, such as the time of `timeout`.
    operands: usize,
    /// The options that name the folder to run in.
    folder: Names<'static>,
    /// The options whose value is shell code.
    code: Names<'static>,
    /// The options with which it runs nothing.
    idle: Names<'static>,
    /// Whether it sets variables from a file or a service.
    loads_environment: bool,
}

const PLAIN: Wrapper = Wrapper {
    names: &[],
    subcommands: &[],
    valued: &[],
    operands: 0,
    folder: &[],
    code: &[],
    idle: &["help", "version"],
    loads_environment: false,
};
const LOADER: Wrapper = Wrapper { loads_environment: true, ..PLAIN };

#[rustfmt::skip]
const WRAPPERS: &[Wrapper] = &[
    Wrapper { names: &["sudo", "doas", "run0", "pkexec"], valued: &["u", "g", "h", "p", "C", "D", "R", "T", "U", "r", "t", "user", "group", "chdir"], folder: &["D", "chdir"], idle: &["l", "list", "help"], ..PLAIN },
    Wrapper { names: &["env", "genv", "cross-env"], valued: &["u", "C", "S", "P", "unset", "chdir", "split-string"], folder: &["C", "chdir"], code: &["S", "split-string"], ..PLAIN },
    Wrapper { names: &["nohup", "setsid", "busybox", "toybox", "shx", "chronic", "unbuffer", "fakeroot", "eatmydata", "corepack", "winpty"], ..PLAIN },
    Wrapper { names: &["caffeinate"], valued: &["t", "w"], ..PLAIN },
    Wrapper { names: &["arch"], valued: &["e", "d"], ..PLAIN },
    Wrapper { names: &["xcrun"], valued: &["sdk", "toolchain"], idle: &["find", "help", "version"], ..PLAIN },
    Wrapper { names: &["sandbox-exec"], valued: &["f", "n", "p", "D"], ..PLAIN },
    Wrapper { names: &["taskpolicy"], valued: &["c", "d", "g", "t", "l"], ..PLAIN },
    Wrapper { names: &["time", "gtime"], valued: &["f", "o", "format", "output"], ..PLAIN },
    Wrapper { names: &["nice", "gnice", "ionice"], valued: &["n", "c", "adjustment", "class", "classdata"], ..PLAIN },
    Wrapper { names: &["stdbuf", "gstdbuf"], valued: &["i", "o", "e"], ..PLAIN },
    Wrapper { names: &["strace", "ltrace"], valued: &["e", "o", "p", "s", "u", "E"], ..PLAIN },
    Wrapper { names: &["xvfb-run"], valued: &["n", "s", "f", "e"], ..PLAIN },
    Wrapper { names: &["sshpass"], valued: &["p", "f", "d", "P"], ..PLAIN },
    Wrapper { names: &["systemd-run"], valued: &["u", "p", "E", "unit", "property", "uid"], ..PLAIN },
    Wrapper { names: &["dotenv", "dotenv-cli", "env-cmd"], valued: &["e", "f", "v"], ..LOADER },
    Wrapper { names: &["timeout", "gtimeout"], valued: &["k", "s", "kill-after", "signal"], operands: 1, ..PLAIN },
    Wrapper { names: &["taskset", "chrt", "gosu", "su-exec", "run-as"], operands: 1, ..PLAIN },
    Wrapper { names: &["flock", "lockf"], valued: &["w", "E", "c", "t", "timeout", "command"], operands: 1, code: &["c", "command"], ..PLAIN },
    Wrapper { names: &["runuser"], valued: &["c", "s", "u", "g", "command", "shell"], code: &["c", "command"], ..PLAIN },
    Wrapper { names: &["su", "sg"], valued: &["c", "s", "g", "command", "shell"], operands: 2, code: &["c", "command"], ..PLAIN },
    Wrapper { names: &["script"], valued: &["c", "t", "T", "command"], operands: 1, code: &["c", "command"], ..PLAIN },
    Wrapper { names: &["nix-shell"], valued: &["p", "run", "command"], code: &["run", "command"], ..PLAIN },
    Wrapper { names: &["nix"], subcommands: &["develop", "shell"], ..PLAIN },
    Wrapper { names: &["screen"], valued: &["S", "c"], ..PLAIN },
    Wrapper { names: &["npx", "pnpx", "bunx", "uvx"], valued: &["p", "c", "package", "call", "from", "with", "python"], code: &["c", "call"], ..PLAIN },
    Wrapper { names: &["npm"], subcommands: &["exec", "x"], valued: &["c", "w", "package", "call", "workspace", "prefix"], code: &["c", "call"], ..PLAIN },
    Wrapper { names: &["pnpm", "yarn", "bun"], subcommands: &["exec", "dlx", "x"], valued: &["C", "F", "filter", "dir", "cwd", "package"], folder: &["C", "dir", "cwd"], ..PLAIN },
    Wrapper { names: &["bundle", "bundler", "rbenv", "pyenv", "asdf", "composer"], subcommands: &["exec"], ..PLAIN },
    Wrapper { names: &["uv", "poetry", "pipenv", "pdm", "hatch", "rye", "pipx", "pixi"], subcommands: &["run"], valued: &["p", "e", "C", "with", "python", "project", "directory", "group", "extra", "package", "env-file", "spec"], folder: &["C", "directory"], ..PLAIN },
    Wrapper { names: &["conda", "mamba", "micromamba"], subcommands: &["run"], valued: &["n", "p", "name", "prefix", "cwd"], folder: &["cwd"], ..PLAIN },
    Wrapper { names: &["doppler", "op", "infisical", "dotenvx", "railway", "devbox", "volta"], subcommands: &["run"], valued: &["c", "p", "f", "e", "s", "config", "project", "env", "env-file", "environment", "service"], ..LOADER },
    Wrapper { names: &["direnv", "aws-vault"], subcommands: &["exec"], operands: 1, ..LOADER },
    Wrapper { names: &["mise"], subcommands: &["exec", "x"], ..LOADER },
];

/// What `yarn`, `pnpm` and `bun` do themselves, though a program has the same name.
const PACKAGE_COMMANDS: &[&str] = &[
    "rm", "remove", "unlink", "install", "test", "link", "ln", "ls", "list", "env", "exec", "set",
    "source",
];
#[rustfmt::skip]
const XARGS_VALUED: &[&str] = &[
    "a", "d", "E", "I", "J", "L", "n", "P", "R", "s", "S", "arg-file", "delimiter", "max-args",
    "max-procs",
];

impl Shell<'_> {
    /// The words that the shell itself reads in front of a command, which may then be a builtin.
    pub(super) fn precommand(&mut self, call: Call) -> Result<Option<Outcome>> {
        if !matches!(call.name, "command" | "builtin" | "noglob" | "nocorrect" | "exec") {
            return Ok(None);
        }
        let (options, command) = Args::leading(call.args, &["a"]);
        if options.has(&["v", "V"]) || command.is_empty() {
            self.print_unknown();
            return Ok(Some(self.finish(Status::Unsure)));
        }
        let outcome = self.run(command, call.input)?;
        Ok(Some(if call.name == "exec" { self.leave(outcome) } else { outcome }))
    }

    pub(super) fn wrapper(&mut self, call: Call) -> Result<bool> {
        match call.name {
            "xargs" | "gxargs" => self.xargs(call)?,
            "zargs" => {
                if let [_, items, command] =
                    call.args.splitn(3, |arg| arg == "--").collect::<Vec<_>>()[..]
                {
                    self.spawn(&[command, items].concat(), None)?;
                }
            }
            "parallel" => self.parallel(call)?,
            "watch" => {
                _ = self
                    .source_apart(&Text::join(after_options(call.args, &["n", "interval"]), " "))?;
            }
            "tmux"
                if call.mentions(&[
                    "new",
                    "new-session",
                    "new-window",
                    "split-window",
                    "send-keys",
                ]) =>
            {
                let args = Args::parse(call.args, &["s", "t", "n", "c"]);
                if let Some(code) =
                    args.after(1).iter().find(|word| word.contains(' ') && self.is_shell_code(word))
                {
                    self.source_apart(code)?;
                }
            }
            "concurrently" => {
                for command in
                    Args::parse(call.args, &["n", "c", "p", "names", "prefix-colors", "prefix"])
                        .operands
                {
                    let script = command
                        .split_once(':')
                        .filter(|(runner, _)| matches!(*runner, "npm" | "pnpm" | "yarn" | "bun"));
                    self.source_apart(
                        &script
                            .map_or(command.clone(), |(_, name)| format!("run-s '{name}'").into()),
                    )?;
                }
            }
            _ => match WRAPPERS.iter().find(|wrapper| wrapper.names.contains(&call.name)) {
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
            self.print_unknown();
            return Ok(true);
        }
        self.subshell(|shell| {
            shell.enter(options.value(wrapper.folder));
            shell.scope_mut().options.has_unread_code |= wrapper.loads_environment;
            match options.value(wrapper.code) {
                Some(code) => shell.source(code, call.input),
                None => shell.run_with_assignments(command, call.input),
            }
        })?;
        Ok(true)
    }

    pub(super) fn run_with_assignments(
        &mut self,
        mut words: &[Text],
        input: Input,
    ) -> Result<Outcome> {
        while let Some((word, rest)) = words.split_first()
            && let Some((name, value)) = word.split_once('=')
            && is_name(name)
        {
            self.set_exported(name, word.part(value));
            words = rest;
        }
        self.run(words, input)
    }

    fn xargs(&mut self, call: Call) -> Result<()> {
        let (options, command) = Args::leading(call.args, XARGS_VALUED);
        let input = match options.value(&["a", "arg-file"]) {
            Some(file) => self.content(file),
            None => call.input.cloned().unwrap_or_else(Text::unknown),
        };
        let placeholder = options
            .value(&["I", "J", "replace"])
            .map(Text::as_str)
            .or(options.has(&["i", "replace"]).then_some("{}"));
        let by_line = placeholder.is_some() || options.has(&["0", "null", "d", "delimiter"]);
        let items =
            input.split(|c: char| c == '\n' || c == '\0' || (!by_line && c.is_whitespace()));
        let items = items
            .filter(|item| !item.is_empty())
            .map(|item| input.part(item.trim_matches(['"', '\''])));
        match placeholder {
            _ if command.is_empty() => self.print(&input),
            Some(placeholder) => self.run_for_each(command, placeholder, items.collect())?,
            None => {
                _ = self.spawn(&command.iter().cloned().chain(items).collect::<Vec<_>>(), None)?;
            }
        }
        Ok(())
    }

    pub(super) fn run_for_each(
        &mut self,
        command: &[Text],
        placeholder: &str,
        items: Vec<Text>,
    ) -> Result<()> {
        self.subshell(|shell| {
            shell.each(items, |shell, item| {
                let words: Vec<Text> =
                    command.iter().map(|word| word.replaced(placeholder, &item)).collect();
                let status = shell.spawn(&words, None)?;
                Ok(shell.finish(status))
            })
        })?;
        Ok(())
    }

    fn parallel(&mut self, call: Call) -> Result<()> {
        let (options, rest) = Args::leading(call.args, &["j", "P", "n", "N", "jobs"]);
        let mut groups = rest.split(|word| word == ":::");
        let mut code = Text::join(groups.next().unwrap_or_default(), " ");
        if !code.contains("{}") {
            code.push_str(" {}");
        }
        let items =
            groups.flatten().cloned().chain(call.input.into_iter().flat_map(Text::items)).collect();
        let command = [
            "sh".into(),
            "-c".into(),
            code.replaced("{}", &"\"$1\"".into()),
            "sh".into(),
            "{}".into(),
        ];
        if options.has(&["dry-run"]) { Ok(()) } else { self.run_for_each(&command, "{}", items) }
    }
}

/// The wrapper's own arguments, and the command that it runs.
fn split<'a>(wrapper: &Wrapper, call: Call<'a>) -> Option<(&'a [Text], &'a [Text])> {
    let mut rest = match (call.name, call.args) {
        // These macOS programs spell long options with one dash.
        ("xcrun" | "arch", [option, _, rest @ ..])
            if option.is_in(&["-sdk", "-toolchain", "-arch"]) =>
        {
            rest
        }
        ("mise", _) => {
            return call
                .args
                .iter()
                .position(|arg| arg == "--")
                .map(|at| call.args.split_at(at + 1));
        }
        _ => after_options(call.args, wrapper.valued),
    };
    if !wrapper.subcommands.is_empty() {
        let first = rest.first()?;
        let runs_by_name = matches!(call.name, "pnpm" | "yarn") && !first.is_in(PACKAGE_COMMANDS);
        if first.is_in(wrapper.subcommands) || (runs_by_name && first == "run") {
            rest = after_options(&rest[1..], wrapper.valued);
        } else if !runs_by_name {
            return None;
        }
    }
    for _ in 0..wrapper.operands {
        rest = after_options(rest.get(1..).unwrap_or_default(), wrapper.valued);
    }
    Some(call.args.split_at(call.args.len() - rest.len()))
}
