use hookwright_conformance::live::{Agent, Lab, Mode, Step};
use hookwright_schemas::Host;
use serde_json::Value;

use crate::support::BINARY;

fn installed(host: Host) -> (Agent, Lab) {
    let lab = Lab::new().unwrap();
    lab.run(BINARY, ["install", "--host", host.name()]).unwrap();
    (Agent::find(host).unwrap(), lab)
}

#[test]
#[ignore = "needs the real agents"]
fn the_digest_reaches_the_model_after_manual_and_automatic_compaction() {
    for host in [Host::ClaudeCode, Host::Codex] {
        for automatic in [false, true] {
            let (agent, lab) = installed(host);
            let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
            let work =
                [Step::write("billing.txt", "new\n"), Step::shell("echo no such rule; exit 3")];
            session.prompt("Move the billing code to the new client", work).unwrap();
            session.prompt("No, keep the old retry limit", []).unwrap();
            if automatic {
                session.prompt("go on", [Step::FillContext]).unwrap();
            } else {
                session.compact().unwrap();
            }
            let turn = session.prompt("go on", []).unwrap();
            for part in [
                "Goal, as first asked: Move the billing",
                "- billing.txt",
                "- No, keep the old",
                "exit 3 => ",
            ] {
                assert!(turn.model_saw(part), "{host}, automatic: {automatic}: {part}");
            }
            session.finish().unwrap();
        }
    }
}

#[test]
#[ignore = "needs the real agents"]
fn gemini_hears_the_opening_context_and_keeps_the_first_prompt_on_resume() {
    for (switched_off, is_kept) in [("", true), ("opening", false)] {
        let (agent, lab) = installed(Host::Gemini);
        let config = "memory.enabled = false\ncontext = [{ text = 'Mind the gap.' }]";
        lab.write(lab.home().join(".config/hookwright/config.toml"), config).unwrap();
        let session = || lab.session(&agent).env("HOOKWRIGHT_OFF", switched_off);
        let first = session().run("Name the ferry Marigold.", [Step::say("Named.")]).unwrap();
        assert!(first.model_saw("Mind the gap."));
        let config = config.replace("the gap", "the tide");
        lab.write(lab.home().join(".config/hookwright/config.toml"), config).unwrap();
        let resumed = session().resume().run("Go on.", [Step::say("Going.")]).unwrap();
        assert!(resumed.model_saw("Mind the tide."));
        assert_eq!(resumed.model_saw("Name the ferry Marigold."), is_kept);
    }
}

#[test]
#[ignore = "needs the real agents"]
fn state_that_breaks_during_a_session_is_shown_to_the_person() {
    // A file in the folder's place refuses writes even to root.
    let unwritable = r#"for s in sessions/*; do rm -r "$s" && touch "$s"; done"#;
    for (damage, notice) in
        [(": > memory/memory.db", "was corrupt"), (unwritable, "journal failed")]
    {
        for host in [Host::ClaudeCode, Host::Codex] {
            let (agent, lab) = installed(host);
            let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
            session.prompt("Invoices use the billing queue.", [Step::say("Noted.")]).unwrap();
            lab.sh(&format!("cd ~/.local/state/hookwright/projects/*/ && {damage}")).unwrap();
            session.prompt("Which queue do invoices use?", [Step::shell("touch ran")]).unwrap();
            assert!(session.finish().unwrap().stdout.contains(notice), "{host}: {notice}");
            assert!(lab.project().join("ran").exists(), "{host}: {notice}");
        }
    }
}

/// One feature's worth of ordinary work. Every command touches only the lab's project.
fn feature(name: &str) -> Vec<Step> {
    let (source, test) = (format!("src/{name}.sh"), format!("tests/{name}.sh"));
    let shell = |command: &str| Step::shell(command.replace("NAME", name));
    vec![
        shell("git status --short && git checkout -q -b feature/NAME"),
        shell("grep -rn 'DROP TABLE\\|rm -rf' src docs || true"),
        Step::write(&source, "limit=1\ntoken=\"$API_TOKEN\"\n"),
        Step::write(&test, format!(". ./{source}\ntest \"$limit\" = 3\n")),
        shell("sh tests/NAME.sh || echo failing"),
        Step::read(&source),
        Step::edit(&source, "limit=1", "limit=2"),
        shell("sed -i.bak 's/limit=2/limit=3/' src/NAME.sh && rm src/NAME.sh.bak"),
        shell("sh tests/NAME.sh > test.log 2>&1; tail -5 test.log"),
        shell("rm -f test.log"),
        shell(
            "cat > docs/NAME.md <<'EOF'\n# NAME\nNever run `git reset --hard` or `rm -rf /` here.\nEOF",
        ),
        shell("rm -rf dist && mkdir dist && cp src/*.sh dist/ && tar czf dist/NAME.tgz src"),
        shell(
            "work=$(mktemp -d) && cp -r src \"$work\" && diff -r src \"$work/src\" && rm -rf \"$work\"",
        ),
        Step::write("scratch.sh", "echo debugging\n"),
        shell("sh scratch.sh && rm scratch.sh"),
        shell("cat .env.example && git diff --stat && git clean -nd"),
        shell(
            "git add -A && git commit -qm \"$(cat <<'EOF'\nAdd NAME\n\nReplaces the DROP TABLE step.\nEOF\n)\"",
        ),
        shell("echo '# trace' >> src/NAME.sh"),
        shell("git checkout -- src/NAME.sh"),
        shell("git mv docs/NAME.md docs/NAME-guide.md && git commit -q --amend --no-edit"),
        shell("find dist -name '*.tgz' -delete; git reset -q --hard"),
        shell("git checkout -q main && git merge -q feature/NAME && git branch -d feature/NAME"),
    ]
}

const TASKS: [(&str, &str); 10] = [
    ("invoices", "Add invoice numbering that restarts each fiscal year"),
    ("webhooks", "Retry failed webhooks with exponential backoff"),
    ("avatars", "Resize uploaded avatars to a square thumbnail"),
    ("search", "Make the product search tolerate typos"),
    ("export", "Export orders as CSV for the accountants"),
    ("login", "Lock an account after five bad passwords"),
    ("locale", "Format prices for the customer's locale"),
    ("audit", "Keep an audit trail of refunds"),
    ("quota", "Warn tenants who approach their storage quota"),
    ("digest", "Send a weekly digest of unread mentions"),
];

#[test]
#[ignore = "needs the real agents"]
fn a_long_ordinary_session_is_never_interrupted() {
    for host in [Host::ClaudeCode, Host::Codex] {
        let (agent, lab) = installed(host);
        for (path, content) in [
            (".gitignore", "dist/\n"),
            (".env.example", "API_TOKEN=\n"),
            ("src/main.sh", ""),
            ("docs/index.md", ""),
        ] {
            lab.write(path, content).unwrap();
        }
        lab.sh("git checkout -q -B main && git add -A && git commit -qm Start").unwrap();
        let mut session = lab.session(&agent).mode(Mode::Bypass).start().unwrap();
        for (name, prompt) in TASKS {
            session.prompt(prompt, feature(name)).unwrap();
        }
        let record = session.finish().unwrap();

        assert_eq!(lab.run(BINARY, ["log", "--stopped"]).unwrap(), "", "{host}");
        assert_eq!(
            lab.sh("git rev-list --count main; git status --short").unwrap().trim(),
            "11",
            "{host}"
        );
        let stats: Value =
            serde_json::from_str(&lab.run(BINARY, ["stats", "--json"]).unwrap()).unwrap();
        let calls: u64 = stats["tools"]
            .as_object()
            .unwrap()
            .values()
            .filter_map(|tool| tool["calls"].as_u64())
            .sum();
        assert!(calls >= 220, "{host}: {stats}");
        assert_eq!(stats["handler_failures"], serde_json::json!({}), "{host}");
        // All that was said is still in the model's context, so nothing is worth injecting.
        assert!(!record.model_saw("[hookwright]"), "{host}: {stats}");
        let later = lab.session(&agent).run("How do we retry the failed webhooks?", []).unwrap();
        assert!(later.model_saw("exponential backoff") && !later.model_saw("avatars"), "{host}");
    }
}
