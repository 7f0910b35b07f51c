//! Prints what `explore` has found, and how much of the user's code it has run.

use std::io::Write;
use std::path::PathBuf;

use crate::cli::args::ReportFormat;
use crate::cli::sarif::{self, SarifResult};
use crate::cli::{files, report};
use crate::explore::{CodeReach, Finding, Likelihood};
use crate::schema::Schema;
use crate::source::{Code, Diagnostic};
use crate::trace::printable;

/// How many of the classes with the most code that never ran are named.
const GAPS_SHOWN_MAX: usize = 5;

/// A finding, with how many of the runs had it and the scenario file that shows it.
pub struct ReportedFinding {
    pub finding: Finding,
    pub runs_seen: u32,
    pub runs: u32,
    pub replay: PathBuf,
}

pub fn print(all: &[ReportedFinding], format: ReportFormat) -> std::io::Result<()> {
    match format {
        ReportFormat::Text => {
            report::show(&all.iter().map(ReportedFinding::to_diagnostic).collect::<Vec<_>>());
        }
        ReportFormat::Jsonl => {
            let mut out = std::io::stdout().lock();
            for found in all {
                writeln!(out, "{}", found.to_json())?;
            }
        }
        ReportFormat::Sarif => sarif::print(all.iter().map(ReportedFinding::to_sarif))?,
    }
    Ok(())
}

/// The line that tells of a finding as soon as a run has it.
pub fn announcement(finding: &Finding) -> String {
    let Diagnostic { code, source, message, .. } = &finding.diagnostic;
    let place = format!("{}:{}", source.path, finding.diagnostic.line());
    printable(&format!("Found {} at {place}: {message}", code.name())).into_owned()
}

/// Says what share of the user's functions has run, and where most of the rest are.
pub fn describe_reach(reach: &CodeReach, schema: &Schema) -> String {
    let Some(percent) = (100 * reach.reached).checked_div(reach.functions) else {
        return "Your scripts have no function to run.".to_owned();
    };
    let menus = if reach.has_menus { " outside menus" } else { "" };
    let mut text = format!(
        "Ran {} of your {}{menus} ({percent}%).",
        reach.reached,
        report::counted(reach.functions, "function")
    );
    if !reach.gaps.is_empty() {
        text += " Most of those that never ran are in:";
    }
    for gap in reach.gaps.iter().take(GAPS_SHOWN_MAX) {
        let class = printable(schema.class_name(gap.class));
        text += &format!("\n  {class}: {} of {}", gap.missed, gap.functions);
    }
    text
}

impl ReportedFinding {
    /// Whether a fault on a client depends on timing, which it does if some runs did not have it.
    /// Other kinds of finding give `None`.
    fn is_race(&self) -> Option<bool> {
        (self.finding.diagnostic.code == Code::ClientOnlyFault)
            .then_some(self.runs_seen < self.runs)
    }

    /// The finding's diagnostic, with the machines' values and the way to see it added to its help.
    fn to_diagnostic(&self) -> Diagnostic {
        let Finding { diagnostic, time, values, .. } = &self.finding;
        let mut lines = vec![diagnostic.advice().to_owned()];
        lines.extend(values.iter().map(|(machine, value)| format!("on {machine}: {value}")));
        let verdict = match self.is_race() {
            Some(true) => ", so it is a race",
            Some(false) => ", so it is no race",
            None => "",
        };
        if let Some(time) = time {
            lines.push(format!(
                "Seen in {} of {}{verdict}.",
                self.runs_seen,
                report::counted(self.runs as usize, "run")
            ));
            lines.push(format!(
                "To see it, at {:.2} s: uscript run {}",
                time.seconds(),
                files::shown(&self.replay)
            ));
        }
        Diagnostic { help: Some(lines.join("\n")), ..diagnostic.clone() }
    }

    fn to_sarif(&self) -> SarifResult {
        let key = &self.finding.key;
        let identity = Some(format!("{}/{}/{}", key.code, key.class, key.member));
        SarifResult { diagnostic: self.to_diagnostic(), identity }
    }

    fn to_json(&self) -> serde_json::Value {
        let Finding { key, diagnostic, time, values, .. } = &self.finding;
        let mut json = report::to_json(diagnostic);
        let non_empty = |text: &String| (!text.is_empty()).then(|| text.clone());
        let more = serde_json::json!({
            "class": non_empty(&key.class),
            "member": non_empty(&key.member),
            "t": time.map(|time| time.seconds()),
            "machines": values.iter().map(|(machine, _)| machine).collect::<Vec<_>>(),
            "values": values.iter().map(|(_, value)| value).collect::<Vec<_>>(),
            "likelihood": match self.finding.likelihood {
                Likelihood::High => "high",
                Likelihood::Medium => "medium",
                Likelihood::Low => "low",
            },
            "runs_seen": self.runs_seen,
            "runs": self.runs,
            "race": self.is_race(),
            "replay": files::shown(&self.replay),
        });
        if let serde_json::Value::Object(fields) = more {
            for (name, value) in fields {
                json[name] = value;
            }
        }
        json
    }
}
