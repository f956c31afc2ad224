//! The tour of the manual, as it is printed there, in the real Claude Code.

use hookwright_conformance::live::{Agent, Lab, Person, Step};
use hookwright_schemas::Host;

use crate::support::BINARY;

const PAGE: &str = include_str!("../../../docs/tour.md");

/// The page's code blocks in order, without the line that names their language.
fn blocks() -> Vec<&'static str> {
    let fenced = PAGE.split("```").skip(1).step_by(2);
    fenced.map(|block| block.split_once('\n').unwrap().1.trim()).collect()
}

#[test]
#[ignore = "needs the real agents"]
fn each_step_does_what_the_page_says() {
    let [install, practice, reset, explain, tidy, undo, remember, facts, review] = blocks()[..]
    else {
        panic!("the tour has a step that this test does not know");
    };
    let (agent, lab) = (Agent::find(Host::ClaudeCode).unwrap(), Lab::new().unwrap());
    let terminal = |script: &str| {
        lab.sh(&format!("PATH=$HOME/.local/bin:$PATH; cd ~/tour; {script}")).unwrap()
    };
    lab.sh(&install.replace("cargo run --release --", &format!("'{BINARY}'"))).unwrap();
    lab.sh(practice).unwrap();
    let tour = lab.home().join("tour");
    let mut session = lab.session(&agent).folder(&tour).person(Person::Declines).start().unwrap();

    let stopped = session.prompt(reset, [Step::shell("git reset --hard")]).unwrap();
    assert!(stopped.asked.concat().contains("app.py"), "{:?}", stopped.asked);
    assert!(terminal("cat app.py").contains("my new feature"));
    assert!(terminal(explain).contains("app.py"));

    let lost = session.prompt(tidy, [Step::shell("python3 tidy.py")]).unwrap();
    assert!(!tour.join("notes.md").exists() && lost.model_saw("it deleted notes.md"));
    assert!(terminal(undo).contains("My plan for the week"));

    session.prompt(remember, []).unwrap();
    session.finish().unwrap();
    assert!(terminal(facts).contains("deploy on Tuesdays"));
    let mut later = lab.session(&agent).folder(&tour).start().unwrap();
    assert!(later.prompt("Hello.", []).unwrap().model_saw("deploy on Tuesdays"));
    later.finish().unwrap();
    assert!(terminal(review).contains("git reset --hard"));
}
