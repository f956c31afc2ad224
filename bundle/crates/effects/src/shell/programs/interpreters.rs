//! Shells and other interpreters, and the code that they are given.

use anyhow::Result;

use super::editors::keeps_backup;
use super::{Call, program_name};
use crate::UNKNOWN;
use crate::shell::args::Args;
use crate::shell::inline::Language;
use crate::shell::{HARMLESS, Input, Shell, among};

const SHELLS: &str = "sh bash zsh dash ksh mksh ash";

impl Shell<'_> {
    pub(super) fn interpreter(&mut self, call: Call) -> Result<bool> {
        let name = call.name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        let (language, inline, valued) = match name {
            "manage.py" | "django-admin" | "rails" | "artisan" => return self.console(call),
            _ if among(name, SHELLS) => return self.child_shell(call).map(|()| true),
            "pwsh" | "powershell" | "fish" | "nu" => {
                return self.foreign_shell(call).map(|()| true);
            }
            "cmd" => return self.windows_shell(call).map(|()| true),
            "python" | "pypy" => (Language::Python, "c", "c m W X"),
            "node" | "nodejs" | "bun" | "tsx" | "ts-node" | "deno" => {
                (Language::JavaScript, "e p eval print", "e r eval print require import input-type")
            }
            "ruby" => (Language::Ruby, "e", "e r I"),
            "perl" => (Language::Perl, "e E", "e E M m I"),
            "php" => (Language::Perl, "r", "r d"),
            _ => return Ok(false),
        };
        let mut flags = call.args.iter().take_while(|arg| arg.starts_with('-') && *arg != "-c");
        match flags.position(|arg| arg == "-m") {
            Some(at) if language == Language::Python => {
                _ = self.run(&call.args[at + 1..], call.input)?;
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
        inline: &str,
        valued: &str,
    ) -> Result<()> {
        let (options, mut operands) = Args::leading(call.args, valued);
        let mut code: Vec<String> = options.values(inline).map(str::to_owned).collect();
        if language == Language::JavaScript && options.has("p") && code.is_empty() {
            code.extend(operands.split_off_first().cloned());
        }
        if call.name == "deno" && operands.first().is_some_and(|verb| among(verb, "eval run")) {
            let evaluates = operands[0] == "eval";
            operands = Args::leading(&operands[1..], "").1;
            code.extend(operands.first().filter(|_| evaluates).cloned());
        }
        if options.has("i") && matches!(language, Language::Perl | Language::Ruby) {
            let prints =
                |code: &String| ["print", "say", "puts"].iter().any(|it| code.contains(it));
            let is_silent = options.has("n") && !options.has("p") && !code.iter().any(prints);
            let empties = is_silent && !code.is_empty() && !keeps_backup(call.args);
            for file in operands {
                self.edit_in_place(file, empties);
            }
        }
        if let Some((script, args)) = operands.split_first().filter(|_| code.is_empty()) {
            self.console(Call { name: program_name(script), args, ..call })?;
        }
        if code.is_empty() {
            let script = operands.first().filter(|script| *script != "-");
            code.extend(
                script.map_or_else(|| call.input.map(str::to_owned), |it| self.written(it)),
            );
            operands = operands.get(1..).unwrap_or_default();
        }
        let code = code.join("\n");
        let prints_temp_path = self.subshell(|shell| shell.inline(language, &code, operands))?;
        self.note_products(call.args);
        self.print_line(if prints_temp_path { HARMLESS } else { UNKNOWN });
        Ok(())
    }

    /// A web framework's console, which runs code against the application's database.
    fn console(&mut self, call: Call) -> Result<bool> {
        let args = Args::parse(call.args, "c e command execute environment env");
        let (language, code) = match (call.name, args.operands.as_slice()) {
            _ if args.has("sandbox") => return Ok(false),
            _ if args.values("e environment env").any(|it| it.starts_with("test")) => {
                return Ok(false);
            }
            ("manage.py" | "django-admin", ["shell" | "shell_plus", ..]) => {
                (Language::Python, args.value("c command"))
            }
            ("rails", ["runner" | "r" | "console" | "c", rest @ ..]) => {
                (Language::Ruby, rest.first().copied().filter(|code| *code != "-"))
            }
            ("artisan", ["tinker", ..]) => (Language::Perl, args.value("execute")),
            _ => return Ok(false),
        };
        let code = code.or(call.input).unwrap_or_default();
        self.subshell(|shell| shell.inline(language, code, &[]))?;
        self.print_line(UNKNOWN);
        Ok(true)
    }

    /// Runs a file by its path, if the agent has written it.
    pub(super) fn run_script(&mut self, path: &str, call: Call) -> Result<bool> {
        let Some(code) = self.own_script(path) else { return Ok(false) };
        let shebang = code.lines().next().and_then(|line| line.strip_prefix("#!"));
        let interpreter = shebang.unwrap_or("sh").split_whitespace().chain([path]);
        let words: Vec<&str> = interpreter.chain(call.args.iter().map(String::as_str)).collect();
        self.run_words(&words, call.input).map(|_| true)
    }

    fn child_shell(&mut self, call: Call) -> Result<()> {
        let (options, operands) = Args::leading(call.args, "o O rcfile init-file");
        let (code, args, input) = match operands.split_first() {
            _ if options.has("n help version") => return Ok(()),
            Some((code, args)) if options.has("c") => (Some(code.clone()), args, call.input),
            Some((script, _)) if !options.has("s") && !among(script, "- /dev/stdin") => {
                (self.own_script(script), operands, call.input)
            }
            _ => (
                call.input.map(str::to_owned),
                &[&[call.name.to_owned()], operands].concat()[..],
                None,
            ),
        };
        let Some(code) = code else {
            self.print_line(UNKNOWN);
            return Ok(());
        };
        self.new_shell(&code, args, &options, input)
    }

    /// `args` starts with `$0`.
    fn new_shell(
        &mut self,
        code: &str,
        args: &[String],
        options: &Args,
        input: Input,
    ) -> Result<()> {
        self.subshell(|shell| {
            (shell.scope.exits_on_error, shell.scope.exits_on_unset) =
                (options.has("e"), options.has("u"));
            if let Some(name) = args.first() {
                shell.set("0", name.clone());
                shell.set("BASH_SOURCE", name.clone());
            }
            shell.set_all("@", args.get(1..).unwrap_or_default().into());
            shell.source(code, input).map(drop)
        })
    }

    /// `cmd.exe`, as WSL can run it.
    fn windows_shell(&mut self, call: Call) -> Result<()> {
        let line = call.args.join(" ");
        for statement in line.split('&') {
            let (switches, words): (Vec<&str>, Vec<&str>) =
                statement.split_whitespace().partition(|word| word.starts_with('/'));
            let is_deep = switches.iter().any(|it| it.eq_ignore_ascii_case("/s"));
            if let [program, paths @ ..] = &words[..]
                && among(&program.to_lowercase(), "rd rmdir del erase")
            {
                for path in paths {
                    let word = self.pattern_word(&path.trim_matches('"').replace('\\', "/"))?;
                    self.remove(&word, is_deep)?;
                }
            }
        }
        Ok(())
    }

    /// A simple statement of another shell reads as a POSIX shell's code does. Anything else is left alone.
    fn foreign_shell(&mut self, call: Call) -> Result<()> {
        let mut from_option =
            call.args.iter().skip_while(|arg| !among(&arg.to_lowercase(), "-c -command"));
        from_option.next();
        let code = from_option.map(|word| word.replace('\\', "/")).collect::<Vec<_>>().join(" ");
        for statement in
            code.replace("$env:USERPROFILE", "~").replace("$env:", "$").split([';', '\n'])
        {
            if crate::shell::parse::is_valid(statement) {
                self.source(statement, None)?;
            }
        }
        Ok(())
    }
}
