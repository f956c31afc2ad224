//! Each check that only reads tells its own two examples apart.

use hookwright_conformance::Suite;
use hookwright_conformance::finding::Form;
use hookwright_conformance::lint;

use crate::{Project, config, file_of};

#[test]
fn each_example_fails_its_own_check_alone_and_its_twin_passes() {
    for check in lint::CHECKS {
        let example = &check.example;
        let report = |text: &str| {
            let project = Project::new();
            let hooks = config("Stop", "", r#""${CLAUDE_PLUGIN_ROOT}"/hooks/guard.sh"#).to_string();
            let mut suite = Suite { lint_only: true, ..Suite::default() };
            match example.form {
                Form::Policy => suite.config = Some(project.write("policy.d/a.json", text, 0o644)),
                Form::Manifest => {
                    project.write("hooks/extra.json", &hooks, 0o644);
                    project.write(".claude-plugin/plugin.json", text, 0o644);
                    suite.plugin = Some(project.0.path().to_owned());
                }
                Form::Place => {
                    project.write(text, &hooks, 0o644);
                    project.write(".claude-plugin/plugin.json", r#"{"name": "demo"}"#, 0o644);
                    suite.plugin = Some(project.0.path().to_owned());
                }
                _ => suite.config = Some(project.write(file_of(example.host), text, 0o644)),
            }
            if let Form::Oldest { version } = example.form {
                suite.oldest = vec![(example.host, version.parse().unwrap())];
            }
            suite.run().unwrap()
        };
        let failing = report(example.failing);
        let found: Vec<_> = failing.findings.iter().map(|found| found.check.id).collect();
        assert_eq!(found, [check.id]);
        let twin = report(example.passing);
        assert_eq!(
            (twin.findings.len(), twin.hooks.len()),
            (0, 1),
            "the twin of {}: {twin}",
            check.id
        );
    }
}
