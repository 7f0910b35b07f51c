//! `uscript explore`: plays a scenario many times, and reports where the machines disagree.
//!
//! The runs are spread over a pool of threads, and their tallies are merged. Each distinct finding
//! is then shrunk to a small scenario, which `replay` writes to a file. A run depends only on its
//! number, so the report is the same with any number of threads.

use std::io::Write;
use std::path::PathBuf;

use rayon::prelude::*;

use super::args::{self, Format, Shard};
use super::load::Target;
use super::progress::Progress;
use super::replay::write_replay;
use super::{Failure, Outcome, files, output, report};
use crate::compile::Options;
use crate::explore::{Explorer, Finding, Shrunk, Tally};
use crate::source::{Code, Diagnostic};

/// A finding, with how many of the runs had it and the scenario file that shows it.
struct ReportedFinding {
    finding: Finding,
    runs_seen: u32,
    runs: u32,
    replay: PathBuf,
}

pub fn explore(arguments: &args::ExploreArgs) -> Outcome {
    output::check_folder("--out", &arguments.out)?;
    let target = Target::find(&arguments.scenario, arguments.engine.engine.as_deref())?;
    let inputs = target.inputs.clone();
    let explored = PathBuf::from(&target.scenario.source.path);
    let (plan, warnings) = target.plan(Options { instrument: true, ..Options::default() })?;
    report::show(&warnings);
    let explorer = Explorer::new(plan);
    let pool = super::thread_pool(arguments.threads, arguments.runs as usize)?;
    let tally = pool.install(|| play_shard(&explorer, arguments.runs, arguments.shard));
    let shrunk = pool.install(|| shrink_all(&explorer, &tally));

    let mut all = Vec::new();
    for (Shrunk { finding, replay }, occurrences) in
        shrunk.into_iter().zip(tally.occurrences.values())
    {
        let replay = match replay {
            Some(scenario) => write_replay(&finding, scenario, &inputs, &explored, arguments)?,
            None => explored.clone(),
        };
        all.push(ReportedFinding {
            finding,
            runs_seen: occurrences.runs,
            runs: tally.runs,
            replay,
        });
    }
    report::missing_natives(&tally.missing_natives);
    // A closed pipe must not hide a finding from the exit status.
    let printed = print(&all, arguments.format);
    report::say(&format!(
        "Explored {}: {}.",
        report::counted(tally.runs as usize, "run"),
        report::counted(all.len(), "finding")
    ));
    if all.is_empty() { Ok(printed?) } else { Err(Failure::Reported) }
}

/// Plays this shard's part of the runs, which are numbered from 1 to `all_runs`. The shards take
/// those numbers in turn.
fn play_shard(explorer: &Explorer, all_runs: u32, Shard { index, count }: Shard) -> Tally {
    let runs = all_runs.checked_sub(index).map_or(0, |later| later / count + 1);
    let progress = Progress::new(runs.into(), "runs");
    let play = |turn: u32| {
        let tally = explorer.run(index + turn * count);
        progress.advance();
        tally
    };
    (0..runs).into_par_iter().map(play).reduce(Tally::default, Tally::merged)
}

/// Shrinks each finding of `tally`, and keeps them in its order.
fn shrink_all(explorer: &Explorer, tally: &Tally) -> Vec<Shrunk> {
    let progress = Progress::new(tally.occurrences.len() as u64, "findings shrunk");
    let shrink = |(key, &occurrences)| {
        let shrunk = explorer.shrink(key, occurrences);
        progress.advance();
        shrunk
    };
    tally.occurrences.par_iter().map(shrink).collect()
}

fn print(all: &[ReportedFinding], format: Format) -> std::io::Result<()> {
    if format == Format::Text {
        report::show(&all.iter().map(ReportedFinding::to_diagnostic).collect::<Vec<_>>());
        return Ok(());
    }
    let mut out = std::io::stdout().lock();
    for found in all {
        writeln!(out, "{}", found.to_json())?;
    }
    Ok(())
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
