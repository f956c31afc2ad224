//! What the library functions of the inline languages do.

use anyhow::Result;

use super::{Chain, Language, Reader, Value, formatted, unknown};
use crate::shell::{HARMLESS, among, is_known, is_mark};
use crate::{UNKNOWN, WriteMode};

const DELETE_TREE: &str = "rmtree remove_tree rm_rf rm_r remove_dir remove_entry remove_entry_secure rmSync \
    rmdirSync removeSync emptyDir emptyDirSync rimraf rimrafSync";
/// Too common as names to count without their module.
const DELETE_TREE_IN_MODULE: &str =
    "fs.rm promises.rm fsp.rm require.rm rm fs.remove Deno.remove rimraf.sync";
const DELETE_FILE: &str = "os.remove File.delete FileUtils.rm FileUtils.rm_f FileUtils.remove";
const COPY_OR_MOVE: &str = "copyFileSync copyFile cpSync renameSync";
const COPY_OR_MOVE_IN_MODULE: &str =
    "shutil.copy shutil.copy2 shutil.copyfile shutil.move os.rename os.replace";
const RUN: &str = "system popen Popen exec execSync execFile execFileSync spawn spawnSync check_call \
    check_output getoutput shell_exec passthru";
const RUN_IN_MODULE: &str = "subprocess.run subprocess.call sp.run run";
/// Of pandas, Polars and NumPy. The file is the first argument, whatever the receiver.
const WRITE_TABLE: &str = "to_csv to_json to_parquet to_excel to_pickle to_feather write_csv write_json \
    write_ndjson write_parquet write_excel write_ipc savetxt";
const READ_TABLE: &str = "read_csv read_table read_json read_ndjson read_parquet read_excel read_pickle \
    read_feather read_ipc scan_csv scan_parquet loadtxt genfromtxt";
const JOIN: &str = "Path PurePath Pathname.new path.join path.resolve File.join require.join require.resolve join resolve";
const UNCHANGED: &str = "str String abspath realpath normpath resolve absolute as_posix strip trim toString \
    to_s sorted list text split";

pub const TAKING_BARE_ARGUMENTS: &str =
    "rmtree remove_tree rm_rf rm_r rm rm_f remove_dir unlink delete system exec glob chdir execute";

impl Reader<'_, '_> {
    /// Follows `.member`.
    pub(super) fn member(&mut self, chain: &mut Chain, member: &str) {
        if chain.name.ends_with("env") && member != "get" {
            chain.value = vec![self.shell.text(member)];
        }
        chain.name = format!("{}.{member}", chain.name.rsplit('.').next().unwrap_or_default());
        match (chain.name.as_str(), member) {
            ("Dir.home", _) => chain.value = vec![self.shell.text("HOME")],
            ("Dir.pwd", _) => chain.value = vec![".".into()],
            ("Dir.tmpdir" | "Dir.mktmpdir", _) => chain.value = vec![HARMLESS.into()],
            (_, "argv") => chain.value = self.named("argv"),
            (_, "parent") => chain.value.iter_mut().for_each(|path| path.push_str("/..")),
            (_, "forEach" | "each" | "map") => self.bind_item(&chain.value),
            _ => {}
        }
    }

    /// The first name after `.each` is the block's parameter.
    fn bind_item(&mut self, items: &Value) {
        let mut names = self.tokens.iter().take(5).filter_map(|token| match token {
            super::Token::Name(name) if !among(name, "do async function") => Some(name),
            _ => None,
        });
        self.variables.extend(names.next().map(|name| (name.to_string(), items.clone())));
    }

    pub(super) fn index(&mut self, chain: &Chain, args: &[Value]) -> Value {
        let key = args.first().and_then(|arg| arg.first()).map_or("", String::as_str);
        match key.parse::<usize>() {
            _ if chain.name.to_lowercase().contains("env") => {
                vec![self.shell.text(if is_known(key) { key } else { "HOME" })]
            }
            Ok(position) => {
                chain.value.get(position).map_or_else(unknown, |item| vec![item.clone()])
            }
            Err(_) => unknown(),
        }
    }

    pub(super) fn call(&mut self, chain: &Chain, args: &[Value]) -> Result<Value> {
        let name = chain.name.as_str();
        let function = name.rsplit('.').next().unwrap_or(name);
        let is = |functions, qualified| among(function, functions) || among(name, qualified);
        // A path is the receiver of a method, or else the first argument.
        let is_table = among(function, WRITE_TABLE) || among(function, READ_TABLE);
        let is_method = name.contains('.') && chain.value != unknown() && !is_table;
        let subject = if is_method { &chain.value } else { args.first().unwrap_or(&chain.value) };
        let first = args.first().map(|arg| arg.join(" ")).unwrap_or_default();
        if let Some(words) = self.client_command(name, function, args) {
            self.shell.run(&words, None)?;
            return Ok(unknown());
        }
        let rest = args.get(usize::from(!is_method)..).unwrap_or_default();
        // A string's `replace` takes two arguments, and a path's one.
        let is_path_move =
            is_method && self.language == Language::Python && among(function, "rename replace");
        let is_transfer =
            is(COPY_OR_MOVE, COPY_OR_MOVE_IN_MODULE) || is_path_move && args.len() == 1;
        match function {
            _ if is_table && (args.is_empty() || self.language != Language::Python) => {}
            _ if is(DELETE_TREE, DELETE_TREE_IN_MODULE) || name == ".rm" => {
                self.remove(subject, true)?;
            }
            _ if is("unlink unlinkSync", DELETE_FILE) => self.remove(subject, false)?,
            _ if is(RUN, RUN_IN_MODULE) && !is_method => return self.run_process(args),
            _ if is_transfer
                && let ([source], [target, ..]) = (&subject[..], rest)
                && is_known(source) =>
            {
                let program = if function.starts_with('c') { "cp" } else { "mv" };
                self.shell.run_words(&[program, "--", source, &target.concat()], None)?;
            }
            "chdir" => _ = self.shell.run_words(&["cd", &first], None)?,
            _ if among(name, "print console.log") => self.printed.push(first),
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
        let second = rest.first().and_then(|arg| arg.first()).map_or("", String::as_str);
        let mode = match function {
            "open" if second.starts_with(['w', '>']) => Some(WriteMode::Overwrite),
            "open" if second.starts_with('a') => Some(WriteMode::Append),
            "write_text" | "write_bytes" | "writeFile" | "writeFileSync" | "writeTextFile"
            | "writeTextFileSync" | "file_put_contents" | "truncateSync" => {
                Some(WriteMode::Overwrite)
            }
            "write" if among(name, "File.write IO.write Bun.write") => Some(WriteMode::Overwrite),
            "appendFile" | "appendFileSync" => Some(WriteMode::Append),
            "open" | "read_text" | "read_bytes" | "readFile" | "readFileSync" | "readTextFile" => {
                None
            }
            _ if among(function, WRITE_TABLE) && second == "a" => Some(WriteMode::Append),
            _ if among(function, WRITE_TABLE) => Some(WriteMode::Overwrite),
            _ if among(function, READ_TABLE) => None,
            "read" | "readlines" if name.starts_with("File.") => None,
            _ => return self.path_call(name, function, subject, rest),
        };
        let content = Some(second).filter(|_| function != "open" && !among(function, WRITE_TABLE));
        for file in subject.iter().filter(|file| !file.starts_with(UNKNOWN)) {
            let first_read = self.shell.effects.reads.len();
            match mode {
                Some(mode) => self.shell.write(file, mode, content),
                None => self.shell.read(file),
            }
            self.shell.mark_copied(first_read);
        }
        Ok(unknown())
    }

    /// The functions that build paths.
    fn path_call(
        &mut self,
        name: &str,
        function: &str,
        subject: &Value,
        rest: &[Value],
    ) -> Result<Value> {
        let tail: String = rest.iter().flatten().flat_map(|part| ["/", part]).collect();
        let extended =
            |tail: &str| subject.iter().map(|path| format!("{path}{tail}")).collect::<Value>();
        let home = self.shell.text("HOME");
        let patterns = match function {
            "home" | "homedir" => return Ok(vec![home]),
            "cwd" | "getcwd" => return Ok(vec![".".into()]),
            "mkdtemp" | "mkdtempSync" | "mkstemp" | "gettempdir" | "tmpdir" | "tempdir"
            | "TemporaryDirectory" | "NamedTemporaryFile" => return Ok(vec![HARMLESS.into()]),
            "getenv" | "get" | "fetch" if name.to_lowercase().contains("env") => {
                return Ok(vec![self.shell.text(&subject.concat())]);
            }
            "expanduser" | "expand_path" | "expandvars" => {
                return Ok(subject
                    .iter()
                    .map(|path| path.replacen('~', &home, 1).replace("$HOME", &home))
                    .collect());
            }
            "dirname" => return Ok(extended("/..")),
            "glob" | "iglob" | "globSync" => extended(&tail),
            "rglob" => extended(&format!("/**{tail}")),
            "iterdir" | "listdir" | "readdirSync" | "scandir" | "walk" if self.picks_waste => {
                return Ok(vec![HARMLESS.into()]);
            }
            "iterdir" | "listdir" | "readdirSync" | "scandir" => extended("/*"),
            "walk" => extended("/**"),
            "format" => return Ok(formatted(subject, "{}", &rest.concat())),
            _ if among(name, JOIN)
                || among(function, "Path joinpath")
                || among(name, ".join .resolve") =>
            {
                let listed = rest
                    .last()
                    .filter(|last| last.iter().any(|it| self.shell.listed(it).is_some()));
                return Ok(listed.cloned().unwrap_or_else(|| extended(&tail)));
            }
            _ if among(function, UNCHANGED) => return Ok(subject.clone()),
            _ => return Ok(unknown()),
        };
        let word = |pattern: &String| {
            if is_known(pattern) { self.shell.pattern_word(pattern) } else { Ok(UNKNOWN.into()) }
        };
        patterns.iter().map(word).collect()
    }

    /// One file whose name we cannot follow is no reason to ask. A whole folder is.
    fn remove(&mut self, paths: &Value, deep: bool) -> Result<()> {
        for path in paths {
            if deep || !path.starts_with(is_mark) || self.shell.listed(path).is_some() {
                self.shell.remove(path, deep)?;
            }
        }
        Ok(())
    }

    fn run_process(&mut self, args: &[Value]) -> Result<Value> {
        let words: Value = match args {
            [code, ..] if code.len() == 1 && code[0].contains(' ') => {
                return self.run_code(&code[0]);
            }
            [words, ..] if self.language == Language::Python => words.clone(),
            _ => args.concat(),
        };
        self.shell.subshell(|shell| shell.run(&words, None))?;
        Ok(unknown())
    }

    /// `exec` and `run` have other meanings too, so text that is no shell code is left alone.
    pub(super) fn run_code(&mut self, code: &str) -> Result<Value> {
        if crate::shell::parse::is_valid(code) {
            self.shell.source_apart(code)?;
        }
        Ok(unknown())
    }
}
