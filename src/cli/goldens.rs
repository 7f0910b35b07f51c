//! Compares the trace of a scenario with its stored golden, or with `--bless` stores it.
//!
//! A stored golden is compared in its own version of the format, and blessing writes the latest.
//!
//! Invariant: a golden is written only for a scenario that fails in no other way.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::report::DIM;
use super::results::{Problem, TestResult};
use super::{Outcome, files, output};
use crate::scenario::Plan;
use crate::sim::Record;
use crate::sim::golden::{self, Golden};
use crate::trace::{Kinds, printable};

/// The largest golden, which is about a million lines.
const GOLDEN_BYTES_MAX: usize = 64 << 20;

/// The most lines of a difference that are shown.
const DIFF_LINES_MAX: usize = 120;

/// The golden of one scenario, and the trace of the present run in the same form.
pub struct GoldenCheck {
    path: PathBuf,
    stored: Option<Golden>,
    traced: Golden,
    blesses: bool,
}

impl GoldenCheck {
    pub fn new(scenario: &Path, blesses: bool) -> Outcome<GoldenCheck> {
        let path = scenario.with_extension("golden");
        let stored = read_golden(&path)?;
        let compared = stored.as_ref().filter(|_| !blesses);
        let traced = Golden::new(compared.map_or(golden::VERSION, |stored| stored.version));
        Ok(GoldenCheck { path, stored, traced, blesses })
    }

    /// The kinds of event that it needs.
    pub fn kinds(&self) -> Kinds {
        golden::kinds(self.traced.version)
    }

    pub fn push(&mut self, plan: &Plan, record: &Record) {
        if self.traced.text.len() <= GOLDEN_BYTES_MAX {
            self.traced.push(plan, record);
        }
    }

    /// Compares or blesses, once the run has ended and its other problems are in `result`.
    pub fn finish(self, plan: &Plan, result: &mut TestResult) -> Outcome {
        let GoldenCheck { path, stored, traced, blesses } = self;
        let problems = &mut result.problems;
        result.lacks_golden = stored.is_none();
        match stored {
            Some(stored) if stored.text == traced.text => {}
            Some(stored) if !blesses && stored.is_passed_by(&traced, plan) => {}
            _ if blesses && traced.text.len() > GOLDEN_BYTES_MAX => {
                let megabytes = GOLDEN_BYTES_MAX >> 20;
                let summary =
                    format!("its trace is over {megabytes} MB, which is too much for a golden");
                problems.push(Problem::new(summary, String::new()));
            }
            _ if blesses && problems.is_empty() => {
                output::replace(&path, &traced.text)?;
                result.is_blessed = true;
            }
            // The two are of different versions, so a difference would say nothing.
            Some(stored) if stored.version != traced.version => {}
            Some(stored) => problems.push(Problem::new(
                format!("its trace differs from {}", files::shown(&path)),
                difference(&stored.text, &traced.text),
            )),
            None if plan.has_checks() || blesses => {}
            None => problems.push(Problem::new(
                "it has neither a golden nor an `expect`",
                "Read its trace with `uscript run`. \
                 If that is right, keep it with `uscript test --bless`.\n"
                    .into(),
            )),
        }
        Ok(())
    }
}

fn read_golden(path: &Path) -> Outcome<Option<Golden>> {
    if !path.exists() {
        return Ok(None);
    }
    let source = files::read_up_to(path, GOLDEN_BYTES_MAX)?;
    let stored =
        Golden::read(&source.text).map_err(|why| files::cannot("compare with", path, why))?;
    Ok(Some(stored))
}

/// Shows how two traces differ, as a coloured diff. After two seconds the search settles for a diff
/// that is right, but may not be the shortest.
fn difference(stored: &str, traced: &str) -> String {
    let diff =
        similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(stored, traced);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(2) {
        lines.push(format!("{DIM}@@ line {} of the golden{DIM:#}", group[0].old_range().start + 1));
        for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
            let (sign, style) = match change.tag() {
                similar::ChangeTag::Delete => ('-', anstyle::AnsiColor::Red.on_default()),
                similar::ChangeTag::Insert => ('+', anstyle::AnsiColor::Green.on_default()),
                similar::ChangeTag::Equal => (' ', anstyle::Style::new()),
            };
            lines.push(format!("{style}{sign}{}{style:#}", printable(change.value().trim_end())));
        }
    }
    let mut text: String =
        lines.iter().take(DIFF_LINES_MAX).flat_map(|line| [line, "\n"]).collect();
    if lines.len() > DIFF_LINES_MAX {
        let _ = writeln!(text, "... and {} more lines", lines.len() - DIFF_LINES_MAX);
    }
    text + "Lines with - are only in the golden, those with + only in this run. \
            If the run is right, keep it with --bless.\n"
}
