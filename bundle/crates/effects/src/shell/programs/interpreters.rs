//! Shells and other interpreters, and the code that they are given.

use anyhow::Result;

use super::editors::keeps_backup;
use super::{Call, program_name};
use crate::shell::args::{Args, Names, after_options};
use crate::shell::inline::{Code, Language};
use crate::shell::record::Reach;
use crate::shell::text::{Text, Unknown};
use crate::shell::{Dialect, Shell, Status};

pub const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh", "mksh", "ash"];
const NODE_VALUED: &[&str] =
    &["e", "r", "eval", "print", "require", "import", "loader", "input-type", "env-file"];

impl Shell<'_> {
    pub(super) fn interpreter(&mut self, call: Call) -> Result<bool> {
        let name = call.name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let (language, inline, valued): (_, Names, Names) = match name {
            "manage.py" | "django-admin" | "rails" | "artisan" => return self.console(call),
            _ if SHELLS.contains(&name) => return self.child_shell(call).map(|()| true),
            "pwsh" | "powershell" | "fish" | "nu" => {
                return self.foreign_shell(call).map(|()| true);
            }
            "cmd" => return self.windows_shell(call).map(|()| true),
            "pytest" | "jest" | "vitest" | "mocha" | "ava" | "rspec" => {
                return self.test_runner(call).map(|()| true);
            }
            _ if let Some(language) = Language::of_file(call.name) => {
                // As `uv run tool.py` does.
                self.run_code_file(language, &call.name.into(), call.args)?;
                return Ok(false);
            }
            "python" | "pypy" => (Language::Python, &["c"], &["c", "m", "W", "X"]),
            "node" | "nodejs" | "bun" | "tsx" | "ts-node" | "deno" | "vite-node" | "zx" => {
                (Language::JavaScript, &["e", "p", "eval", "print"], NODE_VALUED)
            }
            "ruby" => (Language::Ruby, &["e"], &["e", "r", "I"]),
            "perl" => (Language::Perl, &["e", "E"], &["e", "E", "M", "m", "I"]),
            "php" => (Language::Perl, &["r"], &["r", "d"]),
            _ => return Ok(false),
        };
        let mut flags = call.args.iter().take_while(|arg| arg.starts_with('-') && *arg != "-c");
        match flags.position(|arg| arg == "-m") {
            Some(at) if language == Language::Python => {
                let command = &call.args[at + 1..];
                if let Some((module, args)) = command.split_first() {
                    let file = module.replaced(".", &"/".into()) + ".py";
                    self.run_code_file(language, &file, args)?;
                }
                self.spawn(command, call.input)?;
            }
            _ => self.interpret(Call { name, ..call }, language, inline, valued)?,
        }
        Ok(true)
    }

    /// `inline` names the options whose value is code, and `valued` all that take a value.
    fn interpret(
        &mut self,
        call: Call,
        language: Language,
        inline: Names,
        valued: Names,
    ) -> Result<()> {
        let (options, mut operands) = Args::leading(call.args, valued);
        let mut code = options.values(inline);
        if language == Language::JavaScript && options.has(&["p"]) && code.is_empty() {
            code.extend(operands.split_off_first());
        }
        if matches!(call.name, "deno" | "bun")
            && let [verb, rest @ ..] = operands
            && verb.is_in(&["eval", "run", "test"])
        {
            operands = after_options(rest, &[]);
            if verb == "eval" {
                code.extend(operands.first());
            }
        }
        if options.has(&["i"]) && matches!(language, Language::Perl | Language::Ruby) {
            let prints = code
                .iter()
                .any(|code| ["print", "say", "puts"].iter().any(|word| code.contains(word)));
            let is_silent = options.has(&["n"]) && !options.has(&["p"]) && !prints;
            let empties = is_silent && !code.is_empty() && !keeps_backup(call.args);
            for file in operands {
                self.edit_in_place(file, empties);
            }
        }
        let mut prints_temp_path = false;
        match operands.split_first() {
            _ if !code.is_empty() => {
                prints_temp_path =
                    self.inline(Code::of(language, &Text::join(code, "\n"), operands))?;
            }
            // These only check the syntax.
            _ if options.has(&["c", "check", "l"]) && language != Language::Python => {}
            Some((script, args)) if script != "-" => {
                self.console(Call { name: program_name(script), args, ..call })?;
                self.run_code_file(language, script, args)?;
            }
            _ => {
                let args = operands.get(1..).unwrap_or_default();
                prints_temp_path =
                    self.inline(Code::of(language, call.input.unwrap_or(&Text::default()), args))?;
            }
        }
        self.note_outputs(call);
        self.print_line(if prints_temp_path { Unknown::Harmless } else { Unknown::Any });
        Ok(())
    }

    /// Only what the agent has written is read. The scanner follows no branches, so a project's own
    /// program would be taken to do all that it can do.
    fn run_code_file(&mut self, language: Language, file: &Text, args: &[Text]) -> Result<()> {
        let is_own = self.written(file).is_some() || (self.is_own_script)(&self.path(file));
        if is_own
            && let Some(source) = self.script_file(file)
            && source.is_the_agents()
        {
            self.subshell(|shell| {
                shell.within(&source, |shell| {
                    shell.inline(Code {
                        file: Some(file),
                        ..Code::of(language, &source.code, args)
                    })?;
                    Ok(shell.finish(Status::Unsure))
                })
            })?;
        }
        Ok(())
    }

    fn test_runner(&mut self, call: Call) -> Result<()> {
        for operand in Args::parse(call.args, &[]).operands {
            let file = operand.part(operand.split("::").next().unwrap_or_default());
            if let Some(language) = Language::of_file(&file) {
                self.run_code_file(language, &file, &[])?;
            }
        }
        self.note_outputs(call);
        self.print_unknown();
        Ok(())
    }

    /// A web framework's console, which runs code against the application's database.
    fn console(&mut self, call: Call) -> Result<bool> {
        let args = Args::parse(call.args, &["c", "e", "command", "execute", "environment", "env"]);
        let (language, code) = match (call.name, &args.words()[..]) {
            _ if args.has(&["sandbox"]) => return Ok(false),
            ("manage.py" | "django-admin", ["shell" | "shell_plus", ..]) => {
                (Language::Python, args.value(&["c", "command"]))
            }
            ("rails", ["runner" | "r", file, ..]) if Language::of_file(file).is_some() => {
                return self.run_code_file(Language::Ruby, args.operands[1], &[]).map(|()| true);
            }
            ("rails", ["runner" | "r" | "console" | "c", ..]) => {
                (Language::Ruby, args.operands.get(1).copied().filter(|code| *code != "-"))
            }
            ("artisan", ["tinker", ..]) => (Language::Perl, args.value(&["execute"])),
            _ => return Ok(false),
        };
        self.inline(Code::of(language, code.or(call.input).unwrap_or(&Text::default()), &[]))?;
        self.print_unknown();
        Ok(true)
    }

    fn child_shell(&mut self, call: Call) -> Result<()> {
        let (options, operands) = Args::leading(call.args, &["o", "O", "rcfile", "init-file"]);
        if options.has(&["n", "help", "version"]) {
            return Ok(());
        }
        let own_name = [Text::from(call.name)];
        self.subshell(|shell| {
            let file = operands
                .first()
                .filter(|file| !options.has(&["c", "s"]) && !file.is_in(&["-", "/dev/stdin"]));
            let source = file.and_then(|file| shell.script_file(file));
            let args = match operands {
                [_, args @ ..] if options.has(&["c"]) => args.to_vec(),
                _ if file.is_some() => operands.to_vec(),
                _ => [&own_name, operands].concat(),
            };
            shell.start_shell(if call.name == "zsh" { Dialect::Zsh } else { Dialect::Bash });
            let set = &mut shell.scope_mut().options;
            (set.exits_on_error, set.exits_on_unset) = (options.has(&["e"]), options.has(&["u"]));
            for name in ["0", "BASH_SOURCE"] {
                shell.set(name, args.first().unwrap_or(&own_name[0]).clone());
            }
            shell.set_all("@", args.get(1..).unwrap_or_default().into());
            match (source, operands.first(), call.input) {
                (Some(source), ..) => shell.source_script(&source, call.input),
                (_, Some(code), _) if options.has(&["c"]) => shell.source(code, call.input),
                (_, _, Some(code)) if file.is_none() => shell.source(code, None),
                _ => {
                    shell.print_unknown();
                    Ok(shell.finish(Status::Unsure))
                }
            }
        })?;
        Ok(())
    }

    /// `cmd.exe`, as WSL can run it.
    fn windows_shell(&mut self, call: Call) -> Result<()> {
        let line = Text::join(call.args, " ");
        for statement in line.split('&') {
            let (switches, words): (Vec<&str>, Vec<&str>) =
                statement.split_whitespace().partition(|word| word.starts_with('/'));
            let reach = Reach::of(switches.iter().any(|switch| switch.eq_ignore_ascii_case("/s")));
            if let [program, paths @ ..] = &words[..]
                && matches!(program.to_lowercase().as_str(), "rd" | "rmdir" | "del" | "erase")
            {
                for path in paths {
                    let word = self.pattern_word(
                        &line.part(path.trim_matches('"')).replaced("\\", &"/".into()),
                    )?;
                    self.remove(&word, reach)?;
                }
            }
        }
        Ok(())
    }

    /// A simple statement of another shell reads as a POSIX shell's code does. Anything else is left alone.
    fn foreign_shell(&mut self, call: Call) -> Result<()> {
        let from_option = call
            .args
            .iter()
            .skip_while(|arg| !matches!(arg.to_lowercase().as_str(), "-c" | "-command"));
        let code = Text::join(from_option.skip(1), " ").with_known(|code| {
            code.replace('\\', "/").replace("$env:USERPROFILE", "~").replace("$env:", "$")
        });
        let statements: Vec<Text> = code
            .split([';', '\n'])
            .map(|statement| code.part(statement))
            .filter(|code| self.is_shell_code(code))
            .collect();
        let all = Text::join(&statements, "\n");
        if self.is_shell_code(&all) {
            self.source_apart(&all)?;
        }
        Ok(())
    }
}
