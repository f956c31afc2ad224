//! The real agents do what the checks say of them, where a row of `verify-host` cannot show it.

use anyhow::Result;
use hookwright_conformance::Host;
use hookwright_conformance::live::{Agent, Lab, Mode, Step};
use hookwright_conformance::verdict::Entry;

#[test]
#[ignore = "needs the real agents"]
fn only_some_agents_tidy_a_path_or_take_the_terminal_away() -> Result<()> {
    for (host, event, tidies, has_own_session) in [
        (Host::ClaudeCode, "PreToolUse", true, true),
        (Host::Codex, "PreToolUse", false, true),
        (Host::Gemini, "BeforeTool", false, false),
        (Host::Copilot, "PreToolUse", false, false),
    ] {
        let (agent, lab) = (Agent::find(host)?, Lab::new()?);
        lab.write("config/keep", "")?;
        let hook = r#"cat >~/payload; [ "$(cut -d' ' -f6 /proc/$$/stat)" = $$ ] && touch ~/own-session; exit 0"#;
        lab.add_hooks(host, [(event, Entry::shell(hook))])?;
        lab.session(&agent)
            .mode(Mode::Bypass)
            .run("Work.", [Step::write("config/./prod.yml", "a")])?;
        assert!(lab.project().join("config/prod.yml").exists(), "{host}");
        assert_eq!(!lab.sh("cat ~/payload")?.contains("config/./prod.yml"), tidies, "{host}");
        assert_eq!(lab.home().join("own-session").exists(), has_own_session, "{host}");
    }
    Ok(())
}

#[test]
#[ignore = "needs the real agent"]
fn claude_code_runs_the_hook_again_in_a_session_that_the_hook_starts() -> Result<()> {
    let agent = Agent::find(Host::ClaudeCode)?;
    for (flags, sessions) in [("", 3), ("--bare", 1)] {
        let lab = Lab::new()?;
        let cli = agent.cli().display();
        let hook = format!(
            "echo >>~/runs; [ $(wc -l <~/runs) -lt 3 ] && '{cli}' {flags} -p Hello </dev/null >/dev/null; exit 0"
        );
        lab.add_hooks(Host::ClaudeCode, [("SessionStart", Entry::shell(hook))])?;
        lab.session(&agent).run("Work.", [])?;
        assert_eq!(lab.sh("cat ~/runs")?.len(), sessions, "{flags}");
    }
    Ok(())
}
