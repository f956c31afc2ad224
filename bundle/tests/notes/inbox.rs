use crate::{LEARNINGS, ROOMS, assert_has, configured};

const TWO_JOBS: &str = "[[job]]\ndebounce = '0s'\nrun = ['echo', 'first finding']\n\
    [[job]]\ndebounce = '0s'\nrun = ['echo', 'second finding']\n";

#[test]
fn row_07_an_unclear_claim_is_raised_in_three_sessions_however_often_they_compact() {
    let world = configured(ROOMS);
    world.write("room/meetings/claim.md", "---\ntitle: Price\nstatus: Ambiguous\n---\n");
    let is_shown = |session, source| world.start_as(session, source).context().contains("claim.md");
    assert!(is_shown("a", "startup"));
    assert!(!(0..3).any(|_| is_shown("a", "compact")));
    assert!(is_shown("b", "startup") && is_shown("c", "resume") && !is_shown("d", "startup"));
    assert_eq!(world.items("review").len(), 1);
    world.write("room/meetings/claim.md", "---\ntitle: Price\nstatus: settled\n---\n");
    world.stop("Done.");
    assert!(world.items("review").is_empty());
}

#[test]
fn row_38_each_prompt_gets_one_unseen_finding() {
    let world = configured(TWO_JOBS);
    world.stop("Done.");
    world.drain();
    assert_eq!(world.prompt("<task-notification>done").context(), "");
    let (one, other) = (world.prompt("Go on"), world.prompt("Go on"));
    assert_has(one.context(), &["first finding", "1 more not shown", "accept|dismiss|snooze"]);
    assert_has(one.notice(), &["first finding"]);
    assert!(!one.context().contains("second") && other.context().contains("second finding"));
    assert_eq!(world.prompt("Go on").context(), "");
}

#[test]
fn row_56_the_backlog_line_is_rare_and_worded_by_autonomy() {
    for (level, words) in
        [("operator", "Ask the user"), ("approver", "clear cases"), ("overseer", "doubtful cases")]
    {
        let world = configured(&LEARNINGS.replace("= \"operator\"", &format!("= \"{level}\"")));
        world.output(&["notes", "stage", "One", "Text"]);
        world.output(&["notes", "stage", "Two", "Text"]);
        assert_eq!(world.start("clear").context(), "");
        assert_has(world.start("startup").context(), &["Backlog: 2 drafts.", words]);
        assert_eq!(world.start_as("next", "startup").context(), "");
        assert_has(world.start("compact").context(), &["Backlog: 2 drafts."]);
    }
}

#[test]
fn what_did_not_fit_the_budget_is_not_marked_as_seen() {
    let world = configured(&format!("context_budget = 50\n{TWO_JOBS}"));
    world.stop("Done.");
    world.drain();
    assert_eq!(world.prompt("Go on").context(), "");
    world.project_config(TWO_JOBS);
    assert_has(world.prompt("Go on").context(), &["first finding"]);
}

#[test]
fn a_dismissed_item_stays_away_and_a_snoozed_one_returns() {
    let world = configured(TWO_JOBS);
    world.stop("Done.");
    world.drain();
    let ids = world.items("result");
    world.output(&["inbox", "dismiss", &ids[0][..6]]);
    world.output(&["inbox", "snooze", &ids[1]]);
    world.stop("The same findings again.");
    world.drain();
    assert!(!world.start("startup").context().contains("inbox"));
    assert_has(&world.output(&["inbox", "list", "--all"]), &["dismissed", "snoozed"]);
    world.output(&["inbox", "snooze", &ids[1], "--for", "0s"]);
    assert_has(world.prompt("Go on").context(), &["second finding"]);
    assert_has(&world.failure(&["inbox", "accept", "zz"]), &["no item `zz`"]);
}
