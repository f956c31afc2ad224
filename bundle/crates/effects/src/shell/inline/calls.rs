//! The library functions that delete, write and run things.

use anyhow::Result;

use super::reader::{Chain, Reader};
use super::tokens::Token;
use super::{Language, Value, harmless, unknown};
use crate::shell::programs::Call;
use crate::shell::record::Reach;
use crate::shell::text::{self, Text};
use crate::{Harm, Selection, WriteMode};

#[rustfmt::skip]
const DELETE_TREE: &[&str] = &[
    "rmtree", "remove_tree", "rm_rf", "rm_r", "remove_dir", "remove_entry", "remove_entry_secure",
    "rmSync", "rmdirSync", "removeSync", "emptyDir", "emptyDirSync", "rimraf", "rimrafSync",
];
/// Too common as names to count without their module.
#[rustfmt::skip]
const DELETE_TREE_IN_MODULE: &[&str] = &[
    "fs.rm", "promises.rm", "fsp.rm", "require.rm", "rm", ".rm", "fs.remove", "Deno.remove",
    "rimraf.sync",
];
const DELETE_FILE_IN_MODULE: &[&str] =
    &["os.remove", "File.delete", "FileUtils.rm", "FileUtils.rm_f", "FileUtils.remove"];
const COPY_OR_MOVE: &[&str] = &["copyFileSync", "copyFile", "cpSync", "renameSync"];
#[rustfmt::skip]
const COPY_OR_MOVE_IN_MODULE: &[&str] = &[
    "shutil.copy", "shutil.copy2", "shutil.copyfile", "shutil.move", "os.rename", "os.replace",
    "FileUtils.mv", "FileUtils.cp",
];
#[rustfmt::skip]
const RUN: &[&str] = &[
    "system", "popen", "Popen", "exec", "execSync", "execFile", "execFileSync", "spawn",
    "spawnSync", "check_call", "check_output", "getoutput", "shell_exec", "passthru", "execa",
    "execaSync",
];
const RUN_IN_MODULE: &[&str] = &["subprocess.run", "subprocess.call", "sp.run", "run"];
/// GitPython and simple-git run git with the function's name for a verb.
const GIT_VERBS: &[&str] = &["reset", "checkout", "restore", "clean", "push", "stash", "branch"];
/// Of pandas, Polars and NumPy. The file is the first argument, whatever the receiver.
#[rustfmt::skip]
const WRITE_TABLE: &[&str] = &[
    "to_csv", "to_json", "to_parquet", "to_excel", "to_pickle", "to_feather", "write_csv",
    "write_json", "write_ndjson", "write_parquet", "write_excel", "write_ipc", "savetxt",
];
#[rustfmt::skip]
const READ_TABLE: &[&str] = &[
    "read_csv", "read_table", "read_json", "read_ndjson", "read_parquet", "read_excel",
    "read_pickle", "read_feather", "read_ipc", "scan_csv", "scan_parquet", "loadtxt", "genfromtxt",
];
#[rustfmt::skip]
const WRITE_FILE: &[&str] = &[
    "write_text", "write_bytes", "writeFile", "writeFileSync", "writeTextFile", "writeTextFileSync",
    "file_put_contents", "truncateSync",
];
const READ_FILE: &[&str] =
    &["open", "read_text", "read_bytes", "readFile", "readFileSync", "readTextFile"];

#[rustfmt::skip]
pub const TAKING_BARE_ARGUMENTS: &[&str] = &[
    "rmtree", "remove_tree", "rm_rf", "rm_r", "rm", "rm_f", "remove_dir", "unlink", "delete",
    "system", "exec", "glob", "chdir", "execute",
];

impl Reader<'_, '_> {
    /// Follows `.member`.
    pub fn member(&mut self, chain: &mut Chain, member: &str) {
        if chain.name.ends_with("env") && member != "get" {
            chain.value = vec![self.shell.text(member)];
        }
        chain.name = format!("{}.{member}", chain.name.rsplit('.').next().unwrap_or_default());
        match (chain.name.as_str(), member) {
            ("Dir.home", _) => chain.value = vec![self.shell.text("HOME")],
            ("Dir.pwd", _) => chain.value = vec![".".into()],
            ("Dir.tmpdir" | "Dir.mktmpdir", _) => chain.value = harmless(),
            ("meta.dirname" | "meta.dir", _) => chain.value = self.named("__dirname"),
            (_, "argv") => chain.value = self.named("argv"),
            (_, "parent") => {
                chain.value = chain.value.iter().map(|path| path.clone() + "/..").collect();
            }
            (_, "name" | "stem" | "suffix" | "length")
                if chain.value != harmless() && !chain.value.iter().any(Text::lists_files) =>
            {
                chain.value = unknown();
            }
            (_, "forEach" | "each" | "map") => self.bind_item(&chain.value),
            _ => {}
        }
    }

    /// The first name after `.each` is the block's parameter.
    fn bind_item(&mut self, items: &Value) {
        for token in self.tokens.iter().take(5) {
            if let Token::Name(name) = token
                && !matches!(*name, "do" | "async" | "function")
            {
                self.facts.variables.insert((*name).to_owned(), items.clone());
                return;
            }
        }
    }

    pub fn index(&mut self, chain: &Chain, args: &[Value]) -> Value {
        let key = args.first().and_then(|arg| arg.first()).cloned().unwrap_or_default();
        let is_environment =
            matches!(chain.name.rsplit('.').next(), Some("environ" | "env" | "ENV" | "_ENV"));
        match key.parse::<usize>() {
            // Perl's `$ENV{HOME}` has no quotes.
            _ if is_environment && !key.is_known() && self.language == Language::Perl => {
                vec![self.shell.text("HOME")]
            }
            _ if is_environment => vec![self.shell.text(&key)],
            _ if chain.value == harmless() => harmless(),
            Ok(position) => {
                chain.value.get(position).map_or_else(unknown, |item| vec![item.clone()])
            }
            Err(_) => unknown(),
        }
    }

    /// `spelled` is the arguments as tokens.
    pub fn call(&mut self, chain: &Chain, args: &[Value], spelled: &[Token]) -> Result<Value> {
        let name = chain.name.as_str();
        let function = name.rsplit('.').next().unwrap_or(name);
        self.follow_call(name, args)?;
        if let Some(value) = self.client_call(chain, function, args, spelled) {
            return Ok(value);
        }
        // A path is the receiver of a method, or else the first argument.
        let is_table = WRITE_TABLE.contains(&function) || READ_TABLE.contains(&function);
        let is_method = name.contains('.') && chain.value != unknown() && !is_table;
        let subject = if is_method { &chain.value } else { args.first().unwrap_or(&chain.value) };
        let rest = args.get(usize::from(!is_method)..).unwrap_or_default();
        // A string's `replace` takes two arguments, and a path's one.
        let is_path_move = is_method
            && self.language == Language::Python
            && matches!(function, "rename" | "replace")
            && args.len() == 1;
        let is_transfer = COPY_OR_MOVE.contains(&function)
            || COPY_OR_MOVE_IN_MODULE.contains(&name)
            || is_path_move;
        let deletes_tree = DELETE_TREE.contains(&function) || DELETE_TREE_IN_MODULE.contains(&name);
        match function {
            _ if self.facts.is_test && deletes_tree => self.remove_in_test(subject),
            _ if self.facts.is_test => return self.path_call(name, function, subject, rest),
            _ if is_table && (args.is_empty() || self.language != Language::Python) => {}
            _ if deletes_tree => self.remove(subject, Reach::Tree)?,
            _ if matches!(function, "unlink" | "unlinkSync")
                || DELETE_FILE_IN_MODULE.contains(&name) =>
            {
                self.remove(subject, Reach::File)?;
            }
            _ if (RUN.contains(&function) || RUN_IN_MODULE.contains(&name)) && !is_method => {
                self.run_process(args, spelled)?;
            }
            _ if name.starts_with("git.") && GIT_VERBS.contains(&function) => {
                self.shell
                    .spawn(&[text::words(&["git", function]), args.concat()].concat(), None)?;
            }
            _ if is_transfer
                && let ([source], [target, ..]) = (&subject[..], rest)
                && source.is_known() =>
            {
                let args = ["--".into(), source.clone(), Text::join(target, "")];
                self.shell.transfer(Call {
                    name: if function.starts_with('c') { "cp" } else { "mv" },
                    args: &args,
                    input: None,
                })?;
            }
            // Pillow, sharp and their like. A loss within the project is left to its checkpoint.
            "save" | "toFile" | "imwrite" => {
                for file in args.iter().take(1).flatten() {
                    self.shell.note_output(file);
                }
            }
            "chdir" => self.shell.enter(args.first().and_then(|folder| folder.first())),
            _ if matches!(name, "print" | "console.log") => {
                self.facts.printed.push(Text::join(args.iter().take(1).flatten(), " "));
            }
            _ => return self.file_call(name, function, subject, rest),
        }
        Ok(unknown())
    }

    /// `rest` holds the arguments after the subject.
    fn file_call(
        &mut self,
        name: &str,
        function: &str,
        subject: &Value,
        rest: &[Value],
    ) -> Result<Value> {
        let second = rest.first().and_then(|arg| arg.first()).cloned().unwrap_or_default();
        let (mode, content) = match function {
            "open" if second.starts_with(['w', '>']) => (Some(WriteMode::Overwrite), None),
            "open" if second.starts_with('a') => (Some(WriteMode::Append), None),
            "appendFile" | "appendFileSync" => (Some(WriteMode::Append), Some(&second)),
            _ if WRITE_FILE.contains(&function)
                || matches!(name, "File.write" | "IO.write" | "Bun.write") =>
            {
                (Some(WriteMode::Overwrite), Some(&second))
            }
            _ if WRITE_TABLE.contains(&function) && second == *"a" => {
                (Some(WriteMode::Append), None)
            }
            _ if WRITE_TABLE.contains(&function) => (Some(WriteMode::Overwrite), None),
            _ if READ_FILE.contains(&function)
                || READ_TABLE.contains(&function)
                || matches!(name, "File.read" | "File.readlines") =>
            {
                (None, None)
            }
            _ => return self.path_call(name, function, subject, rest),
        };
        for file in subject.iter().filter(|file| !file.starts_unknown() || file.lists_files()) {
            let first_read = self.shell.effects.reads.len();
            match mode {
                Some(mode) => self.shell.write(file, mode, content),
                None => self.shell.read(file),
            }
            self.shell.mark_copied(first_read);
        }
        Ok(unknown())
    }

    /// One file whose name we cannot follow is no reason to ask. A whole folder is.
    fn remove(&mut self, paths: &Value, reach: Reach) -> Result<()> {
        for path in paths {
            if reach == Reach::Tree || !path.starts_unknown() || self.shell.listed(path).is_some() {
                self.shell.remove(path, reach)?;
            }
        }
        Ok(())
    }

    /// A teardown that clears the real `~/.config` is out of any checkpoint's reach.
    fn remove_in_test(&mut self, paths: &Value) {
        for path in paths.iter().filter(|path| path.is_known() && !self.facts.has_stand_ins) {
            self.shell.destroy_outside_project(Selection::of(self.shell.path(path)), Harm::Delete);
        }
    }

    fn run_process(&mut self, args: &[Value], spelled: &[Token]) -> Result<()> {
        let option =
            ["cwd", "chdir"].into_iter().find(|option| spelled.contains(&Token::Name(option)));
        let folder = option.map(|option| Text::join(&self.named(option), ""));
        let (code, words) = match args {
            [code, ..] if code.len() == 1 && code[0].contains(' ') => (Some(&code[0]), Vec::new()),
            [words, ..] if self.language == Language::Python => (None, words.clone()),
            _ => (None, args.concat()),
        };
        if folder.as_ref().is_some_and(|folder| !folder.is_known())
            || code.is_some_and(|code| !self.shell.is_shell_code(code))
        {
            return Ok(());
        }
        self.shell.subshell(|shell| {
            shell.enter(folder.as_ref());
            shell.dialect = crate::shell::Dialect::Bash;
            match code {
                Some(code) => shell.source(code, None),
                None => shell.run(&words, None),
            }
        })?;
        Ok(())
    }

    /// Backticks have other uses too, so text that is no shell code is left alone.
    pub fn run_code(&mut self, code: &Text) -> Result<Value> {
        if !self.facts.is_test && self.shell.is_shell_code(code) {
            self.shell.source_apart(code)?;
        }
        Ok(unknown())
    }
}
