use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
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
    r#"export a="1 2" b=$(echo 3 4); show "$a" "$b"; set -- p q; show $2"#,
];

pub fn effects(command: &str, cwd: &Path) -> Effects {
    let mut effects = Effects::default();
    evaluate(command, cwd, &|_| false, &mut effects);
    effects
}

#[test]
fn programs_get_the_arguments_that_bash_gives_them() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("src")).unwrap();
    for file in ["a.md", "b.md", "c d.md", ".hidden", "src/main.rs"] {
        std::fs::write(folder.path().join(file), "").unwrap();
    }
    // Bash 3, which macOS ships, lacks some of these expansions.
    let version = Command::new("bash").args(["-c", "((BASH_VERSINFO > 3))"]).status();
    if !version.is_ok_and(|status| status.success()) {
        return;
    }
    for script in SCRIPTS {
        let show = r#"show() { for arg; do printf '[%s]' "$arg"; done; echo; }"#;
        let mut bash = Command::new("bash");
        bash.env("LC_ALL", "C").current_dir(&folder).args(["-c", &format!("{show}\n{script}")]);
        let real = String::from_utf8(bash.output().unwrap().stdout).unwrap();
        let shown = effects(script, folder.path())
            .invocations
            .into_iter()
            .filter(|it| it.program == "show");
        let line = |it: Invocation| {
            it.args.iter().map(|arg| format!("[{arg}]")).collect::<String>() + "\n"
        };
        assert_eq!(shown.map(line).collect::<String>(), real, "{script}");
    }
}

#[test]
fn a_wrapped_command_keeps_its_input_and_says_where_it_runs() {
    let found = effects("echo 'SELECT 1' | sudo ssh -p 22 db \"psql -d $NOT_SET\"", Path::new("/"));
    let programs: Vec<_> =
        found.invocations.iter().map(|it| (&*it.program, it.remote, it.wrapper)).collect();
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
        .map(|it| (it.path.to_str().unwrap(), it.mode, it.content.as_deref()))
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
    fn any_command_is_evaluated_or_refused_and_shows_no_private_mark(command in commands()) {
        let found = effects(&command, Path::new("/nonexistent"));
        let mut texts = found.invocations.iter().flat_map(|it| it.args.iter().chain(&it.stdin));
        prop_assert!(texts.all(|text| text.chars().all(|character| character < UNSEEN)));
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
