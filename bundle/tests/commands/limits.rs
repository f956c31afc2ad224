//! Commands that are too big, too deep or not shell at all.

use crate::support::World;
use crate::{assert_passes, assert_stops};

#[test]
fn deep_nesting_gets_a_question() {
    let world = World::new();
    let nested = |open: &str, close: &str| format!("{}ls{}", open.repeat(5000), close.repeat(5000));
    let commands = [
        nested("echo $(", ")"),
        nested("( ", " )"),
        nested("echo ${a:-", "}"),
        nested("if a; then ", "; fi"),
        nested("eval ", ""),
        nested("sudo ", ""),
        format!("find . {}", nested("! ", "")),
        format!("python3 -c '{}'", nested("[", "]")),
        format!("bash <<'E'\n{}\nE", nested("echo $(", ")")),
        "f() { f; f; }; f".into(),
    ];
    for command in commands {
        let answer = world.shell(&command);
        assert!(
            answer.reason().contains("shell.unreadable"),
            "{}: {}",
            &command[..15],
            answer.reason()
        );
    }
}

#[test]
fn a_blow_up_gets_a_question() {
    let world = World::new();
    assert_stops(&world, &format!("echo {}", "{a,b}".repeat(40)), "steps");
    assert_stops(&world, &format!("a=x; {}", "a=$a$a; ".repeat(60)), "expands to more than");
    assert_stops(
        &world,
        &format!("{}:{}", "for a in {1..60}; do ".repeat(6), "; done".repeat(6)),
        "steps",
    );
    let names: String = (0..=10_000).map(|number| format!(" f{number}")).collect();
    assert_stops(&world, &format!("mv{names} sub/"), "writes more than 10000 files");
    let deep = "a/".repeat(60_000);
    for command in ["mkdir -p", "rm -rf", "mv README.md", ">", "{ ls; } >"] {
        let command = format!("{command} {deep}f");
        assert_stops(&world, &command, "more than 256 parts");
    }
    assert_stops(&world, &"ls; ".repeat(1 << 20), "more than 200000 words");
    let script = format!("python3 <<'E'\n{}E", "x = 1\n".repeat(400_000));
    assert_stops(&world, &script, "longer than 2 MiB");
}

#[test]
fn invalid_shell_gets_a_question_that_says_where() {
    assert_stops(&World::new(), "ls\necho 'open", "line 2");
}

#[test]
fn long_but_ordinary_commands_are_judged() {
    let world = World::new();
    world.write("notes.md", "work");
    let document = "call({ \"rm -rf /\" ((\n".repeat(50_000);
    assert_passes(&world, &format!("cat > big.txt <<'EOF'\n{document}EOF"));
    assert_stops(
        &world,
        &format!("cat > big.txt <<EOF\n$HOME\n{document}EOF\nrm notes.md"),
        "notes.md",
    );
    assert_passes(&world, "for i in {1..100000}; do echo $i; done; seq 100000 | xargs -n1 echo");
    assert_stops(&world, &format!("{}rm notes.md", "true && ".repeat(5000)), "notes.md");
}

#[test]
fn a_loop_over_many_files_is_judged_as_a_whole() {
    let world = World::new();
    for number in 0..300 {
        world.write(format!("pages/{number}.md"), "text");
    }
    assert_passes(&world, "for a in pages/*; do for b in pages/*; do cmp $a $b; done; done");
    assert_stops(&world, "rm pages/*", "300 untracked files");
    assert_stops(&world, "rm pages/[0-9][0-9]*", "290 untracked files");
    assert_stops(&world, "for page in pages/*; do rm \"$page\"; done", "300 untracked files");
}

#[test]
fn a_long_text_that_only_looks_like_a_heredoc_is_still_read() {
    let world = World::new();
    world.write("notes.md", "work");
    let script = format!("{}rm notes.md\n", "# comment\n".repeat(30_000));
    assert_stops(
        &world,
        &format!("python3 <<'E'\n{}E", script.replace("rm notes.md", "os.remove('notes.md')")),
        "notes.md",
    );
    assert_stops(&world, &format!("ls # <<E\n{script}E"), "notes.md");
}

#[test]
fn a_range_padded_to_any_width_is_judged() {
    assert_passes(&World::new(), &format!("echo {{{}1..2}}", "0".repeat(70_000)));
}

#[test]
fn a_list_too_long_to_read_is_not_taken_for_its_start() {
    let world = World::new();
    world.write("list.txt", "/tmp/a/b/c/d/e.o\n".repeat(70_000) + "README.md\n");
    assert_stops(&world, "xargs rm < list.txt", "files.unknown");
}

#[test]
fn a_statement_at_the_end_of_a_long_script_is_found() {
    let world = World::new();
    let rows = format!("INSERT INTO notes VALUES ('{}');\n", "x".repeat(5000)).repeat(250);
    world.write("load.sql", format!("{rows}DELETE FROM notes WHERE id = 1;\n"));
    assert_passes(&world, "psql shop -f load.sql");
    world.write("load.sql", format!("{rows}DROP TABLE users;\n"));
    assert_stops(&world, "psql shop -f load.sql", "DROP TABLE users");
    assert_stops(&world, "psql shop < load.sql", "DROP TABLE users");
}
