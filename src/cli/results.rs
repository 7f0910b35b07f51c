//! The results of `uscript test`, and their two forms: lines for a terminal, and JUnit XML.
//!
//! Scenarios are tested in parallel, so each gathers what it has to say in a [`TestResult`]. Those
//! are printed afterwards in the order in which the scenarios were found, whichever finished first.

use std::io::Write;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::report::{GREEN, RED};
use super::warnings::WarningTally;
use super::{Failure, report};
use crate::source::Diagnostic;
use crate::trace::{MissingNatives, printable};
use crate::vm::CoverageCounts;

/// What came of testing one scenario. It has passed if it has no problems.
#[derive(Default)]
pub struct TestResult {
    pub name: String,
    pub time: Duration,
    /// The golden has been written.
    pub is_blessed: bool,
    pub lacks_golden: bool,
    /// Its golden has only the user's events because of `--mine`, and not by its own wish.
    pub owes_mine_to_flag: bool,
    pub warnings: WarningTally,
    /// One of its problems is that it has warnings.
    pub has_denied_warnings: bool,
    pub settings_warnings: Vec<Diagnostic>,
    pub problems: Vec<Problem>,
    pub missing_natives: MissingNatives,
    pub coverage: CoverageCounts,
}

/// Why a scenario fails.
pub struct Problem {
    pub summary: String,
    /// The lines to show under the summary. They have colours, and are already safe to print.
    pub details: String,
    /// Some input could not be read, so that nothing is known about the scripts.
    pub is_unreadable: bool,
}

impl Problem {
    pub fn new(summary: impl Into<String>, details: String) -> Problem {
        Problem { summary: summary.into(), details, is_unreadable: false }
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Problem {
        match failure {
            Failure::Diagnostics(found) => {
                let first_error = found.iter().find(|diagnostic| diagnostic.is_error());
                let summary = first_error.map_or(String::new(), |error| error.to_string());
                Problem::new(summary, report::render_all(&found))
            }
            Failure::Usage(message) => {
                Problem { is_unreadable: true, ..Problem::new(message, String::new()) }
            }
            Failure::Reported | Failure::ClosedPipe | Failure::Interrupted => {
                unreachable!("testing a scenario prints nothing")
            }
        }
    }
}

/// Says what is wrong on standard error, and lists the results on standard output.
pub fn print(results: &[TestResult]) -> std::io::Result<()> {
    for result in results {
        // A golden has the warnings in it, so they are news only if it is new or there is none.
        let warnings = &result.warnings;
        let is_news = (result.is_blessed || result.lacks_golden) && !result.has_denied_warnings;
        if is_news && warnings.first_fatal.is_none() && warnings.my_mistakes + warnings.games > 0 {
            let (name, headline) = (printable(&result.name), warnings.headline());
            report::say(format!("{name}: {headline}\n{}", warnings.places()).trim_end());
        }
        for problem in &result.problems {
            report::say(&format!(
                "{RED}{}{RED:#}: {}\n{}",
                printable(&result.name),
                printable(&problem.summary),
                problem.details
            ));
        }
    }
    let mut out = anstream::stdout().lock();
    for result in results {
        let (style, word) = if !result.problems.is_empty() {
            (RED, "FAILED")
        } else if result.is_blessed {
            (GREEN, "blessed")
        } else {
            (GREEN, "ok")
        };
        writeln!(out, "{style}{word:<7}{style:#} {}", printable(&result.name))?;
    }
    let failed = results.iter().filter(|result| !result.problems.is_empty()).count();
    writeln!(out, "{} passed, {failed} failed", results.len() - failed)
}

/// Makes a JUnit report with one test case for each scenario. Input that could not be read is an
/// error in JUnit's terms, and any other problem is a failure.
pub fn junit(results: &[TestResult]) -> Result<String, quick_junit::SerializeError> {
    let mut suite = TestSuite::new("scenarios");
    for result in results {
        let mut status = TestCaseStatus::success();
        if let Some(first) = result.problems.first() {
            status = TestCaseStatus::non_success(if first.is_unreadable {
                NonSuccessKind::Error
            } else {
                NonSuccessKind::Failure
            });
            let details: String = result
                .problems
                .iter()
                .map(|problem| format!("{}\n{}", printable(&problem.summary), problem.details))
                .collect();
            status
                .set_message(&*printable(&first.summary))
                .set_description(anstream::adapter::strip_str(&details).to_string());
        }
        let mut case = TestCase::new(&*printable(&result.name), status);
        case.set_classname("uscript").set_time(result.time);
        suite.add_test_case(case);
    }
    let mut report = Report::new("uscript");
    report.add_test_suite(suite);
    report.to_string()
}
