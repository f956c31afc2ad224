use std::time::Duration;

use anyhow::Result;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use super::{Report, Status, details, printable, subject};
use crate::finding::Finding;

/// A test for each finding, and one for each hook and golden case that has none.
pub fn render(report: &Report) -> Result<String> {
    let mut suite = TestSuite::new("hooks");
    suite.add_test_cases(
        report.findings.iter().map(|found| finding(found, report.is_failure(found))),
    );
    for hook in report.hooks.iter().filter(|hook| hook.broken.is_none()) {
        let mut status = if hook.status == Status::Untested {
            TestCaseStatus::skipped()
        } else {
            TestCaseStatus::success()
        };
        status.set_message(hook.not_run.clone().unwrap_or_default());
        let mut test = TestCase::new(printable(&hook.hook), status);
        test.set_classname(format!("{}  {}", hook.host, hook.event))
            .set_system_out(hook.notes.join("\n"));
        suite.add_test_case(test);
    }
    let passed = report.cases.iter().filter(|case| case.passed);
    suite.add_test_cases(passed.map(|case| {
        TestCase::new(printable(&case.case.to_string_lossy()), TestCaseStatus::success())
    }));
    suite.add_property(("seed".to_owned(), report.seed.to_string()));
    suite.add_properties(
        report.isolation.iter().map(|isolation| ("isolation".to_owned(), isolation.to_string())),
    );
    let mut junit = quick_junit::Report::new("hookwright-conformance");
    junit.set_time(Duration::from_secs_f64(report.seconds)).add_test_suite(suite);
    Ok(junit.to_string()?)
}

fn finding(finding: &Finding, fails: bool) -> TestCase {
    let text: String =
        details(finding).iter().map(|(label, text)| format!("{label}: {text}\n")).collect();
    let mut status = match (fails, finding.known) {
        (true, _) => TestCaseStatus::non_success(NonSuccessKind::Failure),
        (false, true) => TestCaseStatus::skipped(),
        (false, false) => TestCaseStatus::success(),
    };
    status
        .set_type(finding.check.level.to_string())
        .set_message(printable(&finding.message))
        .set_description(text.clone());
    let mut test = TestCase::new(finding.check.id, status);
    test.set_classname(subject(finding));
    if !fails {
        test.set_system_out(format!("{}\n{text}", finding.check.level));
    }
    test
}
