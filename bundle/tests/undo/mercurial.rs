//! In Mercurial, as in git, only the loss of uncommitted work is spoken of.

use crate::support::World;

#[test]
#[ignore = "needs Mercurial"]
fn a_revert_is_told_and_what_is_committed_or_shelved_is_not() {
    let cases: [(&[&str], &str); 6] = [
        (&["hg revert -qC a"], "discarded the changes to a."),
        (&["hg update -qC 0"], "discarded the changes to a."),
        (&["rm a b"], "deleted a."),
        (&["hg shelve -q"], ""),
        (&["hg commit -qm mine; hg update -q 0"], ""),
        (&["echo edit > b; touch c", "hg revert -qC b"], ""),
    ];
    for (scripts, told) in cases {
        let world = World::without_git();
        world.write(world.home.join(".hgrc"), "[ui]\nusername = Test\n");
        world.sh("hg init; echo 0 > a; echo 0 > b; hg commit -qAm 0; echo 1 > b; hg commit -qm 1");
        world.sh("echo mine > a");
        world.prompt("Go.");
        let said: String =
            scripts.iter().map(|script| world.program_runs(script).notice().to_owned()).collect();
        assert!(said.contains(told) && said.is_empty() == told.is_empty(), "{scripts:?}: {said:?}");
        world.output(&["undo", "turn"]);
        assert_eq!(world.read("a"), "mine\n");
    }
}
