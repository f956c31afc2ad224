//! Notes as people really save them.

use crate::{assert_has, configured};

const CONFIG: &str = "[notes]\nfolders = 'n'\nindex = 'index.md'\nflatten = { key = 'meta' }\nfiled = 'filed'\n\
    rule = [{ path = '**/a.md', headings = ['Points'], schema = { properties = { count = { type = 'integer' }, status = { enum = ['in review'] } } } }]\n\
    [links]\npoints = { Points = 'claims' }\n";
const NOTE: &str = "---\nTitle: Retry budget\ncount: 3\nstatus: in review\nmeta:\n  type: gotcha\n---\n\n\
    ## Points\n\n- Capped\n\n```\n[code](no.md)\n```\n\n[b](filed/b.md)\n";
const PAGE: &str = "# Mine\n\n<!-- hookwright:index -->\n<!-- /hookwright:index -->\nLast\n";

#[test]
fn a_note_reads_the_same_and_keeps_its_form_however_it_is_saved() {
    let ways: [fn(&str) -> String; 5] = [
        |text| text.to_owned(),
        |text| text.replace('\n', "\r"),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| format!("\n \n{text}"),
        |text| text.replace(' ', "\u{a0}"),
    ];
    for save in ways {
        let world = configured(CONFIG);
        world.write("n/a.md", save(NOTE));
        world.write("n/filed/b.md", save("# Other\n[a](../a) [again](../a.md)\n"));
        assert_eq!(world.output(&["notes", "check"]), "");
        assert_has(
            &world.output(&["notes", "graph", "--json"]),
            &["\"Retry budget\"", "\"Capped\"", "\"Other\"", "\"to\":\"filed/b.md\""],
        );

        world.output(&["notes", "flatten"]);
        world.output(&["notes", "groom", "n/a.md"]);
        let filed = NOTE.replace("meta:\n  ", "").replace("filed/", "");
        assert_eq!(world.read("n/filed/a.md"), save(&filed));
        assert_eq!(world.read("n/filed/b.md"), save("# Other\n[a](a) [again](a.md)\n"));
    }
}

#[test]
fn a_schema_with_no_break_spaces_accepts_what_it_seems_to() {
    let world = configured("[notes]\nfolders = 'n'\nrule = [{ schema = 'note.yaml' }]\n");
    world.write(
        "note.yaml",
        "properties:\r  status:\r    const: in review\r".replace(' ', "\u{a0}"),
    );
    world.write("n/a.md", "---\nstatus: in review\n---\n");
    world.write("n/b.md", "---\nstatus: done\n---\n");
    let faults = world.failure(&["notes", "check"]);
    assert!(faults.starts_with("n/b.md") && faults.lines().count() == 1, "{faults}");
}

#[test]
fn a_page_with_lone_carriage_returns_is_updated_in_place() {
    let world = configured(CONFIG);
    world.write("n/a.md", NOTE);
    world.write("n/index.md", PAGE.replace('\n', "\r"));
    for printed in ["Wrote n/index.md\n", ""] {
        assert_eq!(world.output(&["notes", "index"]), printed);
    }
    let listed = PAGE.replacen("-->\n", "-->\n\n- [Retry budget](a.md)\n\n", 1);
    assert_eq!(world.read("n/index.md"), listed.replace('\n', "\r"));
}

#[test]
fn a_note_in_another_encoding_is_named_and_left_alone() {
    let world = configured(CONFIG);
    let latin = b"---\nmeta:\n  title: caf\xe9\n---\n";
    let path = world.write("n/a.md", latin);
    assert_has(&world.failure(&["notes", "check"]), &["n/a.md", "UTF-8"]);
    world.output(&["notes", "flatten"]);
    assert_eq!(std::fs::read(path).unwrap(), latin);
}
