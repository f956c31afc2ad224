//! The commands that change the shell itself.

use anyhow::Result;

use super::args::Args;
use super::disk::Entry;
use super::programs::Call;
use super::state::{Cwd, Outcome, either};
use super::text::{Text, Unknown};
use super::{Dialect, Shell, Status};

impl Shell<'_> {
    /// `None` if the call is to no builtin.
    pub(super) fn builtin(&mut self, call: Call) -> Result<Option<Outcome>> {
        let status = match call.name {
            "cd" | "pushd" | "popd" => return Ok(Some(self.change_folder(call))),
            "eval" => return self.eval(call).map(Some),
            "source" | "." => return self.source_file(call).map(Some),
            "exit" | "return" | "break" | "continue" => return Ok(Some(self.jump(call))),
            "test" | "[" => self.test(call.args),
            "false" => Status::Failure,
            "true" | ":" => Status::Success,
            "set" => self.set_options(call.args),
            "shopt" | "setopt" => self.set_named_options(call),
            "shift" => self.shift(call.args),
            "getopts" => self.getopts(call.args),
            "read" | "mapfile" | "readarray" => self.read_into(call),
            "let" => {
                self.forget_assigned(&Text::join(call.args, " "));
                Status::Unsure
            }
            "unset" => {
                for name in call.args {
                    self.set_all(name, [].into());
                }
                Status::Success
            }
            "trap" => {
                let args = Args::parse(call.args, &[]);
                if let [code, _, ..] = args.operands[..] {
                    self.scope_mut().traps.push(code.clone());
                }
                Status::Success
            }
            _ => return Ok(None),
        };
        Ok(Some(self.finish(status)))
    }

    fn eval(&mut self, call: Call) -> Result<Outcome> {
        let code = Text::join(call.args, " ");
        self.scope_mut().options.has_unread_code |= code.starts_unknown();
        self.source(&code, call.input)
    }

    fn jump(&mut self, call: Call) -> Outcome {
        let number = call.args.first().and_then(|number| number.parse::<usize>().ok());
        let loops = self.jumps.loops.len();
        if loops == 0 && matches!(call.name, "break" | "continue") {
            return self.finish(Status::Unsure);
        }
        let outcome = self.finish(number.map_or(Status::Unsure, |number| Status::of(number == 0)));
        let level = loops.saturating_sub(number.unwrap_or(1).max(1));
        let states = match call.name {
            "exit" => return self.leave(outcome),
            "return" => {
                self.jumps.returned.add(outcome);
                return Outcome::default();
            }
            "break" => &mut self.jumps.loops[level].broke,
            _ => &mut self.jumps.loops[level].continued,
        };
        *states = either(states.take(), outcome.any());
        Outcome::default()
    }

    /// Ends the shell with this outcome.
    pub(super) fn leave(&mut self, outcome: Outcome) -> Outcome {
        self.jumps.exited.add(outcome);
        Outcome::default()
    }

    fn change_folder(&mut self, call: Call) -> Outcome {
        let operand = Args::parse(call.args, &[]).operands.first().copied();
        let before = self.state.clone();
        let target = match (call.name, operand) {
            ("popd", _) | ("pushd", None) => {
                self.scope_mut().pushed.pop().unwrap_or_else(|| self.cwd().clone())
            }
            (_, Some(dash)) if dash == "-" => self.folder(&self.text("OLDPWD")),
            (_, Some(folder)) if folder.only() != Some(Unknown::UnsetWord) => self.folder(folder),
            _ => self.folder(&self.text("HOME")),
        };
        // Where a program has printed the folder or was told to make it, it is taken to be there.
        let exists = !self.is_local()
            || target.unknown.is_some_and(|unknown| unknown != Unknown::Harmless)
            || self.entry(&target.path) == Entry::Folder
            || operand.is_some_and(|folder| self.was_just_named(folder));
        self.set("OLDPWD", self.cwd_text());
        if call.name == "pushd" {
            let from = self.cwd().clone();
            self.scope_mut().pushed.push(from);
        }
        self.move_to(target);
        Outcome {
            success: Some(self.take_state()),
            failure: if exists { None } else { Some(before) },
        }
    }

    pub(super) fn move_to(&mut self, folder: Cwd) {
        self.scope_mut().folders = vec![folder];
    }

    /// Changes to a folder that is taken to be there, as the `-C` of many programs does.
    pub(super) fn enter(&mut self, folder: Option<&Text>) {
        if let Some(folder) = folder {
            self.move_to(self.folder(folder));
        }
    }

    fn set_options(&mut self, words: &[Text]) -> Status {
        let mut rest = words;
        while let Some((word, later)) =
            rest.split_first().filter(|(word, _)| word.starts_with(['-', '+']))
        {
            rest = later;
            if word == "--" {
                self.set_all("@", rest.into());
                return Status::Success;
            }
            let name = if word.ends_with('o') {
                rest.split_off_first().map_or("", Text::as_str)
            } else {
                ""
            };
            let options = &mut self.scope_mut().options;
            for (option, letter, long) in [
                (&mut options.exits_on_error, 'e', "errexit"),
                (&mut options.exits_on_unset, 'u', "nounset"),
                (&mut options.exports_all, 'a', "allexport"),
            ] {
                if word.contains(letter) || name == long {
                    *option = word.starts_with('-');
                }
            }
        }
        if !rest.is_empty() {
            self.set_all("@", rest.into());
        }
        Status::Success
    }

    fn set_named_options(&mut self, call: Call) -> Status {
        if call.name == "shopt" && !call.mentions(&["-s"]) {
            return Status::Unsure;
        }
        for name in call.args.iter().map(|name| name.to_lowercase().replace('_', "")) {
            let options = &mut self.scope_mut().options;
            options.globs_match_dots |= name == "dotglob" || name == "globdots";
            options.exits_on_error |= name == "errexit";
            if name == "shwordsplit" {
                self.dialect = Dialect::Bash;
            }
        }
        Status::Unsure
    }

    fn shift(&mut self, args: &[Text]) -> Status {
        let values = self.variable("@");
        let count = args.first().map_or(Some(1), |count| count.parse().ok());
        let rest = match count {
            Some(count) if !values.iter().take(count).any(|value| value.only().is_some()) => {
                values.get(count..).unwrap_or_default().into()
            }
            _ if values.is_empty() => values,
            _ => [Text::unknown()].into(),
        };
        self.set_all("@", rest);
        Status::Expected
    }

    /// With no option among the arguments it fails at once. Otherwise any of them may come next.
    fn getopts(&mut self, args: &[Text]) -> Status {
        let given = self.variable("@");
        if args.len() == 2 && given.iter().all(|arg| !arg.starts_with('-') && !arg.starts_unknown())
        {
            self.set("OPTIND", "1".into());
            return Status::Failure;
        }
        if let Some(name) = args.get(1) {
            self.set(name, Text::unknown());
        }
        Status::Unsure
    }

    fn read_into(&mut self, call: Call) -> Status {
        let unknown = Text::unknown();
        let input = call.input.unwrap_or(&unknown);
        if call.name != "read" {
            self.set_all(call.args.last().map_or("MAPFILE", Text::as_str), input.items().collect());
            return Status::Expected;
        }
        let args = Args::parse(call.args, &["a", "d", "i", "n", "N", "p", "t", "u"]);
        let line = input.split(['\n', '\0']).next().unwrap_or_default().trim();
        let separators = self.text("IFS");
        let separators = if separators.is_known() { separators.as_str() } else { " \t" };
        let is_separator = |character| separators.contains(character);
        if let Some(array) = args.value(&["a"]) {
            self.set_all(array, line.split(is_separator).map(|field| input.part(field)).collect());
        }
        let mut names = args.words();
        if names.is_empty() {
            names.push("REPLY");
        }
        let mut fields = line.splitn(names.len(), is_separator);
        for name in names {
            self.set(
                name,
                fields.next().map_or_else(Text::unknown, |field| input.part(field.trim())),
            );
        }
        Status::Unsure
    }
}
