//! What is stored about a rule follows it when the config is edited.

use super::*;

const OLD: &str = "[[context]]\non = 'prompt'\nonce = '7d'\ntext = 'The old one.'\n";
const NEW: &str = "[[context]]\non = 'prompt'\nonce = '7d'\ntext = 'The new one.'\n";

#[test]
fn once_stays_with_a_rule_that_is_moved_or_laid_out_anew() {
    let world = World::configured(OLD);
    assert_has(world.prompt("Go").context(), "The old one.");
    let relaid = "[[context]]\ntext = \"The old one.\" # kept\nonce = '14d'\non = 'prompt'\n";
    world.project_config(&format!("{NEW}{relaid}"));
    assert_eq!(world.prompt("Go").context(), "[hookwright] The new one.");
}

#[test]
fn a_mark_of_the_first_release_goes_to_the_rule_that_made_it() {
    let world = World::configured(OLD);
    world.prompt("Go");
    let marks = world.state_files().find(|file| file.ends_with("last-fired.json")).unwrap();
    world.write(
        marks,
        json!({ "v": 1, "data": { "context 0 ": jiff::Timestamp::now() } }).to_string(),
    );
    assert_eq!(world.prompt("Go").context(), "");
    world.project_config(&format!("{NEW}{OLD}"));
    assert_eq!(world.prompt("Go").context(), "[hookwright] The new one.");
}

#[test]
fn a_held_job_runs_after_another_is_put_above_it() {
    let held = "[[job]]\nhold_until = 'start'\nrun = ['touch', 'ran']\n";
    let world = World::configured(held);
    world.stop("Done.");
    world.project_config(&format!("[[job]]\non = 'end'\nrun = ['false']\n{held}timeout = '1m'\n"));
    world.start("startup");
    eventually(|| world.project.join("ran").exists());
}
