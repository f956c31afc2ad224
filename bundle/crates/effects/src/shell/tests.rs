use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use assert_fs::TempDir;
use assert_fs::prelude::*;

use super::*;
use crate::UNKNOWN;
use crate::{Invocation, WriteMode};

/// Harmless scripts whose outcome is certain. `show` reports the arguments it gets.
const SCRIPTS: &[&str] = &[
    r#"show a\ b 'c  d' "e'f" "g\"h" "i\j" '' "" $'k\tl' x"y"'z'"#,
    r#"a='1  2'; show $a "$a" x${a}y "${a}"z; b=; show $b "$b" c$b"#,
    r#"a=(x 'y z' *.md); show "${a[@]}" ${a[1]} "${a[0]}"; a+=(w); show "${a[@]}""#,
    r#"f() { show "$@" "$1" "$*"; shift; show "$@"; }; f a 'b c'; g() { show "$@"; }; g"#,
    r"p=/a/b.tar.gz; show ${p##*/} ${p%.*} ${p%%.*} ${p#*/} ${p/b/c} ${p//a/o} ${p^^}",
    r#"e=; show ${e:-x y} "${e:-"q r"}" ${e-x} ${e:+y} ${nope:=d} $nope"#,
    r#"show {a,b}{1,2} x{,y} {1..3} {c..a} {01..03} {a,{b,c}d} {a} "{a,b}" {1..7..3}"#,
    r#"show * '*' \* src/* */*.rs .h* ?.md [ab].md *.none s*/ "src"/m*"#,
    r#"show $(echo a b) "$(echo a; echo b)" `echo c` "$(echo "$(echo "$(echo "d e")")")""#,
    r"show `echo \`echo a\``",
    "x=1; show \"$(cat <<EOF\n$x \"q\" \\$y \\\" $(echo \"a)\") it's\nEOF\n)\"",
    "show \"$(cat <<'EOF'\n$x `no` (\nEOF\n)\"; show \"$(cat <<-EOF\n\ta\n\tEOF\n)\"",
    "for a in 1 2 3; do [ $a = 2 ] && continue; show $a; done; for b in x y; do show $b; break; done",
    "case a.md in *.rs) show no;; b|*.md) show yes;; *) show other;; esac",
    "true && show a || true; false && show b; false || show c; ! true || show d",
    "if [ -d src ]; then show a; else show b; fi; if [[ a.md == *.rs ]]; then show c; fi",
    "cd src; show *; (cd ..; show *.md); show *; cd - >/dev/null; show src/*",
    "x=1; (x=2); echo | x=3; x=4 true; show $x; { x=5; }; show $x",
    r#"printf '%s\n' a 'b c' | while read -r l; do show "$l"; done; read -r p q <<< '1 2 3'; show "$q""#,
    r#"trap 'show last' EXIT; eval 'show "a b"' c; show first; exit; show never"#,
    "show a \\\n b # c\nshow d#e; show $(basename /a/b.c .c) $(dirname a/b/c)",
    r#"show "$((1)) $((2))" ${e:-"}"} a$ "$"; x=1; y=2 bash -c 'true'; f() { local x=2; }; f; show $x"#,
    r#"set -- -v a b; while [ $# -gt 0 ]; do case $1 in -v) ;; *) show "$1";; esac; shift; done"#,
    "show \"$(case a in a) echo b;; esac)\" \"$(cat <<E\n)\nE\n)\"; time time show $'\\x41\\101'",
    r#"export a="1 2" b=$(echo 3 4); show "$a" "$b"; set -- p q; show $2"#,
];

pub fn effects(command: &str, cwd: &Path) -> Effects {
    let mut effects = Effects::default();
    evaluate(command, Setting::at(cwd), &mut effects);
    effects
}

const ZSH_SCRIPTS: &[&str] = &[
    r#"a='1  2'; show $a ${=a} "$a"; b=(x 'y z'); show $b $b[1] ${b[2]} ${b[-1]} "$b""#,
    "f=src/main.rs; show $f:h $f:t ${f:r} $f:e ${f:t:r}",
    "show *(.) *(/) (a|b).md ?.md(N); noglob show a; nocorrect show b",
    r#"l=(${(f)"$(printf 'a b\nc\n')"}); show $l; p=a:b; show ${(s.:.)p}; echo d | read v; show $v"#,
    "for x (a b) show $x; foreach y (c d)\nshow $y\nend; if [[ -d src ]] { show e } else { show f }",
    "{ show a } always { show b }; () { show c }; function g { show d }; g",
];

/// `show` reports its arguments and `here` its folder. Each `try` exits by the next bit of `$BITS`.
const STUBS: &str = r#"
show() { for arg; do printf '[%s]' "$arg"; done >&3; echo >&3; }
here() { printf '[%s]\n' "${PWD##*/}" >&3; }
try() { read -r n < "$COUNT"; echo $((n + 1)) > "$COUNT"; return $(( (BITS >> n) & 1 )); }
"#;

fn sample_folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    for file in ["a.md", "b.md", "c d.md", ".hidden", "src/main.rs"] {
        folder.child("top").child(file).touch().unwrap();
    }
    folder
}

/// The calls of `show` and `here` that a real shell makes, for each choice of statuses in `choices`.
fn real_calls(shell: &str, script: &str, folder: &Path, choices: u32) -> String {
    let runs = format!(
        "exec 3>&1 >/dev/null; {STUBS}\nBITS=0; while [ $BITS -lt {choices} ]; do echo 0 > \"$COUNT\"; (eval \"$SCRIPT\"); BITS=$((BITS + 1)); done"
    );
    let mut command = Command::new(shell);
    command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", folder).env("LC_ALL", "C");
    command.env("COUNT", folder.join("count")).env("SCRIPT", script);
    let output = command.current_dir(folder.join("top")).args(["-c", &runs]).output().unwrap();
    String::from_utf8(output.stdout).unwrap()
}

fn our_calls(dialect: Dialect, script: &str, folder: &Path) -> String {
    let (mut found, cwd) = (Effects::default(), folder.join("top"));
    evaluate(script, Setting { dialect, ..Setting::at(&cwd) }, &mut found);
    assert_eq!(found.unevaluated, None, "{script}");
    let lines =
        found.invocations.iter().filter_map(|Invocation { program, args, cwd, .. }| match program
            .as_str()
        {
            "show" => Some(args.iter().map(|arg| format!("[{arg}]")).collect::<String>() + "\n"),
            "here" => Some(format!("[{}]\n", cwd.file_name()?.display())),
            _ => None,
        });
    lines.collect()
}

#[test]
#[cfg_attr(target_os = "macos", ignore = "needs bash 4 or later, and macOS ships bash 3")]
fn programs_get_the_arguments_that_bash_gives_them() {
    let folder = sample_folder();
    for script in SCRIPTS {
        assert_eq!(
            our_calls(Dialect::Bash, script, &folder),
            real_calls("bash", script, &folder, 1),
            "{script}"
        );
    }
}

#[test]
#[ignore = "needs zsh"]
fn programs_get_the_arguments_that_zsh_gives_them() {
    let folder = sample_folder();
    for script in ZSH_SCRIPTS {
        assert_eq!(
            our_calls(Dialect::Zsh, script, &folder),
            real_calls("zsh", script, &folder, 1),
            "{script}"
        );
    }
}

/// Harmless scripts in which `try` may succeed or fail.
fn branching_scripts() -> impl Strategy<Value = String> {
    let simple = prop::sample::select(
        &[
            "try",
            "try",
            "try",
            "x=a",
            "x=b",
            "y=$x",
            "y=c$y",
            "show $x $y",
            "show \"$x\"",
            "cd src",
            "cd \"$HOME/top\"",
            "here",
            "true",
            "false",
            "[ \"$x\" = a ]",
            "exit",
            "set -e",
            "unset x",
            "x=$(try >/dev/null && echo p || echo q)",
            "f",
            "y=z try",
        ][..],
    );
    let script = simple.prop_map(str::to_owned).prop_recursive(4, 24, 3, |inner| {
        let shapes = prop::sample::select(
            &[
                "A; B; C",
                "A; B; C",
                "{ A; } && { B; }; C",
                "{ A; } || { B; }; C",
                "{ A; } && { B; } || { C; }",
                "if A; then B; fi; C",
                "if A; then B; else C; fi",
                "( A; B ); C",
                "! { A; }; B",
                "for i in 1 2; do A; try && break; B; done; C",
                "for i in 1 2; do { A; } || continue; B; done",
                "until try; do A; done; B",
                "case $x in a) A;; b) B;; esac; C",
                "g() { A; try || return; B; }; g; C",
                "{ A; } | cat; B",
            ][..],
        );
        (shapes, inner.clone(), inner.clone(), inner).prop_map(|(shape, a, b, c)| {
            let filled = shape.chars().map(|letter| match letter {
                'A' => a.clone(),
                'B' => b.clone(),
                'C' => c.clone(),
                _ => letter.to_string(),
            });
            filled.collect()
        })
    });
    script.prop_map(|body| format!("x=o; y=o; f() {{ try && x=f; }}; {body}; show $x $y; here"))
}

fn assert_every_real_call_is_foreseen(shell: &str, dialect: Dialect) {
    let folder = sample_folder();
    let config = Config {
        cases: 60,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    proptest!(config, |(script in branching_scripts())| {
        let ours = our_calls(dialect, &script, &folder);
        for call in real_calls(shell, &script, &folder, 16).lines() {
            let is_foreseen = ours.lines().any(|own| crate::wildcards::matches(&crate::wildcards::escaped(own).replace(UNKNOWN, "*"), call));
            prop_assert!(is_foreseen, "{call} is not among\n{ours}");
        }
    });
}

#[test]
fn every_call_that_bash_makes_is_foreseen() {
    assert_every_real_call_is_foreseen("bash", Dialect::Bash);
}

#[test]
#[ignore = "needs zsh"]
fn every_call_that_zsh_makes_is_foreseen() {
    assert_every_real_call_is_foreseen("zsh", Dialect::Zsh);
}

#[test]
fn a_library_call_is_no_invocation() {
    let found =
        effects("python3 -c \"db.execute('DROP TABLE a'); shutil.copy('a', 'b')\"", Path::new("/"));
    assert_eq!(found.invocations.len(), 1);
    assert_eq!(found.statements[0].shown, "DROP TABLE a");
}

#[test]
fn no_character_passes_for_an_unknown_part() {
    let found = effects("cd /; rm -r \u{fffd} \u{10f001}", Path::new("/"));
    assert_eq!(found.deletes, [Path::new("/\u{fffd}"), Path::new("/\u{10f001}")]);
}

#[test]
fn a_wrapped_command_keeps_its_input_and_says_where_it_runs() {
    let found = effects("echo 'SELECT 1' | sudo ssh -p 22 db \"psql -d $NOT_SET\"", Path::new("/"));
    let programs: Vec<_> = found
        .invocations
        .iter()
        .map(|invocation| (&*invocation.program, invocation.remote, invocation.wrapper))
        .collect();
    assert_eq!(
        programs,
        [
            ("echo", false, None),
            ("sudo", false, None),
            ("ssh", false, Some(1)),
            ("psql", true, Some(2))
        ]
    );
    assert_eq!(found.invocations[3].args, ["-d", &UNKNOWN.to_string()]);
    assert_eq!(found.invocations[3].stdin.as_deref(), Some("SELECT 1\n"));
}

#[test]
fn writes_reads_and_sends_are_told_apart() {
    let command = "cd /; echo a > w; cat r >> x 2>/dev/null; sed -i s/a/b/ e; rm d; curl -d @s https://example.com";
    let found = effects(command, Path::new("/usr"));
    let writes: Vec<_> = found
        .writes
        .iter()
        .map(|write| (write.path.to_str().unwrap(), write.mode, write.content.as_deref()))
        .collect();
    assert_eq!(
        writes,
        [
            ("/w", WriteMode::Overwrite, Some("a\n")),
            ("/x", WriteMode::Append, None),
            ("/e", WriteMode::Edit, None)
        ]
    );
    assert_eq!(found.reads, [Path::new("/r"), Path::new("/s")]);
    assert_eq!(found.deletes, [Path::new("/d")]);
    assert_eq!(found.sends, [Path::new("/s")]);
}

/// Pieces that reach every part of the evaluation when they are thrown together.
const WORDS: &str = "rm -rf git find xargs sh -c eval cd mv cp echo printf cat grep ls sed ssh docker run exec -v \
    tar xf unzip -o awk -i -n base64 -d gzip cmd /c curl -O archive config alias.a=a diff \
    python3 node perl ruby -e sudo env timeout npx pnpm su rsync --delete stash checkout clean branch -D -f -- - . .. / \
    ~ ~é * ** ? [ ] a é 日本 $a ${a:-é} ${a%é} ${#a} ${a[1]} $@ $1 a=é a=(é) a+=b {a,é} {1..3} '' \"$a\" -name -exec {} \
    \\; \\( \\) ! -o -delete read set shift trap test %s 'é(' 'rmtree(' 'f(\"é\")' '`é' '/é' 'a=[x for x in é]' $(echo é)";
const SYNTAX: &[&str] = &[
    ";",
    "&&",
    "||",
    "|",
    "&",
    "\n",
    ">",
    ">>",
    "<",
    "<<<",
    "<<E\n$é \"`\nE\n",
    "(",
    ")",
    "$(",
    "${",
    "}",
    "{",
    "`",
    "'",
    "\"",
    "\\",
    "$((",
    "))",
    "[[",
    "]]",
    "f() {",
    "if",
    "; then",
    "; fi",
    "for a in",
    "while",
    "; do",
    "; done",
    "<(",
];

fn commands() -> impl Strategy<Value = String> {
    let word = prop::sample::select(WORDS.split(' ').collect::<Vec<_>>());
    let piece = prop_oneof![12 => word, 1 => prop::sample::select(SYNTAX)];
    let command = prop::collection::vec(piece, 1..8).prop_map(|pieces| pieces.join(" "));
    prop::collection::vec(command, 1..4).prop_map(|commands| commands.join(" | "))
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_command_is_evaluated_or_refused(command in commands()) {
        let found = effects(&command, Path::new("/nonexistent"));
        prop_assert!(found.changed_paths().all(Path::is_absolute));
    }

    #[test]
    fn quoted_text_never_runs(command in commands()) {
        let found = effects(&format!("git commit -m {}", shlex::try_quote(&command).unwrap()), Path::new("/"));
        prop_assert_eq!(found.unevaluated, None);
        prop_assert_eq!(found.invocations.len(), 1);
        prop_assert_eq!(found.invocations[0].args.last(), Some(&command));
    }
}
