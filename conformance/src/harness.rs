//! Golden cases and whole checks as named tests, for a test target with `harness = false`.

use std::path::Path;

use anyhow::Result;
pub use libtest_mimic::Trial;

use crate::case::Case;
use crate::report::CaseResult;
use crate::suite::Suite;

/// One test for each case under `folder`, named after its file, run against the target of `suite`.
pub fn case_tests(suite: &Suite, folder: &Path) -> Result<Vec<Trial>> {
    let test = |case: Case| {
        let name = case.path.strip_prefix(folder).unwrap_or(&case.path).with_extension("");
        let one = Suite {
            cases: vec![case.path],
            only_cases: true,
            hosts: Vec::new(),
            events: Vec::new(),
            ..suite.clone()
        };
        suite_test(format!("case::{}", name.to_string_lossy().replace('/', "::")), one)
    };
    Ok(Case::load(folder)?.into_iter().map(test).collect())
}

/// A test that fails, with the report, on any finding that the baseline does not list.
pub fn suite_test(name: impl Into<String>, suite: Suite) -> Trial {
    Trial::test(name, move || {
        let report = suite.run().map_err(|error| format!("{error:#}"))?;
        // A case that could not be run has no finding, and has not passed either.
        let has_run = |case: &CaseResult| {
            case.passed
                || report.findings.iter().any(|finding| finding.case.as_ref() == Some(&case.case))
        };
        let has_tested =
            report.cases.iter().all(has_run) && (suite.lint_only || report.isolation.is_some());
        if has_tested && report.findings.iter().all(|finding| finding.known) {
            Ok(())
        } else {
            Err(report.into())
        }
    })
}

/// Runs the tests that the command line of `cargo test` selects.
pub fn run(tests: Vec<Trial>) -> std::process::ExitCode {
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), tests).exit_code()
}
