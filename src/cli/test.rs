//! `uscript test`.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use rayon::prelude::*;

use super::load::{Inputs, Target, split_argument};
use super::progress::Progress;
use super::report::DIM;
use super::results::{Problem, Tested, junit, print};
use super::{Failure, Outcome, args, files, output, report};
use crate::compile::Options;
use crate::scenario::Plan;
use crate::sim::golden::{self, Golden};
use crate::sim::{Record, Simulation};
use crate::trace::{Cause, Detail, MissingNatives, printable};
use crate::vm::FaultPolicy;

/// The largest golden, which is about a million lines.
const GOLDEN_BYTES_MAX: usize = 64 << 20;

/// The most lines of a difference that are shown.
const DIFF_LINES_MAX: usize = 120;

pub fn test(arguments: &args::TestArgs) -> Outcome {
    for (_, path) in arguments.paths.iter().map(|argument| split_argument(argument)) {
        if path.is_dir() {
            files::note_misnamed(path)?;
        }
    }
    let scenarios = find(&arguments.paths)?;
    let results =
        super::thread_pool(None, scenarios.len())?.install(|| test_all(&scenarios, arguments));
    let mut missing = MissingNatives::default();
    results.iter().for_each(|result| missing.merge(&result.missing_natives));
    report::missing_natives(&missing);
    // A closed pipe must not hide a failure from the exit status.
    let printed = print(&results);
    if let Some(file) = &arguments.junit {
        file.write(&junit(&results).map_err(|error| files::cannot("write", file.path(), error))?)?;
    }
    let problems = || results.iter().flat_map(|result| &result.problems);
    match problems().find(|problem| problem.is_unreadable) {
        Some(problem) => Err(Failure::Usage(problem.summary.clone())),
        None if problems().next().is_some() => Err(Failure::Reported),
        None => Ok(printed?),
    }
}

/// A scenario's file, and the argument that has led to it.
pub struct Listed<'a> {
    pub path: PathBuf,
    argument: &'a Path,
}

impl Listed<'_> {
    pub fn target(&self, arguments: &args::TestArgs) -> Outcome<Target> {
        let mut target = Target::of_scenario(&self.path, arguments.engine.engine.as_deref())?;
        if let (Some(name), path) = split_argument(self.argument) {
            target.inputs.name_package(name, path)?;
        }
        Ok(target)
    }
}

pub fn find(arguments: &[PathBuf]) -> Outcome<Vec<Listed<'_>>> {
    let mut scenarios = IndexMap::new();
    for argument in arguments {
        let (_, path) = split_argument(argument);
        let found =
            if path.is_dir() { files::scenarios_below(path)? } else { vec![path.to_owned()] };
        if found.is_empty() {
            return Err(Failure::Usage(format!(
                "there is no scenario.toml or NAME.scenario.toml in or below {}",
                files::shown(path)
            )));
        } else if path.is_file() && !files::has_extension(path, "toml") {
            return Err(Failure::Usage(format!(
                "{} is not a scenario: `test` takes .toml files, and folders with them",
                files::shown(path)
            )));
        }
        for file in found {
            scenarios
                .entry(
                    std::fs::canonicalize(&file)
                        .map_err(|error| files::cannot("read", &file, error))?,
                )
                .or_insert(Listed { path: file, argument });
        }
    }
    Ok(scenarios.into_values().collect())
}

/// Scenarios that need the same program share it: a game's scripts take a second to compile.
fn test_all(scenarios: &[Listed<'_>], arguments: &args::TestArgs) -> Vec<Tested> {
    let mut results: Vec<Tested> = scenarios
        .iter()
        .map(|listed| Tested { name: files::shown(&listed.path), ..Tested::default() })
        .collect();
    let mut groups: IndexMap<Inputs, Vec<_>> = IndexMap::new();
    for (listed, result) in scenarios.iter().zip(&mut results) {
        match listed.target(arguments) {
            Ok(Target { scenario, inputs }) => {
                groups.entry(inputs).or_default().push((&listed.path, scenario, result))
            }
            Err(failure) => result.problems.push(failure.into()),
        }
    }
    let progress =
        Progress::new(groups.values().map(|members| members.len() as u64).sum(), "scenarios");
    groups.into_iter().collect::<Vec<_>>().into_par_iter().for_each(|(inputs, members)| {
        let linked = inputs.link(Options::default());
        members.into_par_iter().for_each(|(path, scenario, result)| {
            let started = Instant::now();
            let plan = linked.as_ref().map_err(Failure::clone).and_then(|(game, _)| {
                Ok(Plan::new(scenario, game.clone().with_policy(FaultPolicy::HaltAtFatalFault))?)
            });
            let judged = plan.and_then(|plan| judge(path, &plan, arguments, result));
            result.problems.extend(judged.err().map(Problem::from));
            result.time = started.elapsed();
            progress.advance();
        });
    });
    results
}

/// Runs one scenario, and writes its golden or compares with it.
fn judge(path: &Path, plan: &Plan, arguments: &args::TestArgs, result: &mut Tested) -> Outcome {
    let (mut traced, mut first_fatal) = (Golden::new(), None);
    let verdict = Simulation::run(plan, golden::kinds(), |record| {
        if traced.text.len() <= GOLDEN_BYTES_MAX {
            traced.push(plan, &record);
        }
        let Some(fault) = record.event.fault() else { return };
        if fault.cause == Cause::Mistake {
            if result.warnings == 0 {
                result.first_warning = fault.message.clone();
            }
            result.warnings += 1;
        } else if fault.cause == Cause::Fatal {
            first_fatal.get_or_insert(record);
        }
    });
    let problems = &mut result.problems;
    result.missing_natives = verdict.missing_natives;
    if verdict.fatal_faults > 0 {
        problems.push(first_fatal.map_or_else(
            || Problem::new("a script has a fatal fault", String::new()),
            |record| fatal(plan, &record),
        ));
    }
    if !verdict.failures.is_empty() {
        problems.push(Failure::Diagnostics(verdict.failures).into());
    }
    // The run has stopped at the fault, so its trace is not one to compare or to keep.
    if verdict.fatal_faults > 0 {
        return Ok(());
    }
    let golden_path = path.with_extension("golden");
    let stored = golden_path
        .exists()
        .then(|| files::read_up_to(&golden_path, GOLDEN_BYTES_MAX))
        .transpose()?;
    let stored = stored
        .map(|source| {
            Golden::read(&source.text)
                .map_err(|why| files::cannot("compare with", &golden_path, why))
        })
        .transpose()?;
    result.is_unguarded = stored.is_none();
    match stored {
        Some(stored) if stored.text == traced.text => {}
        Some(stored) if !arguments.bless && stored.is_passed_by(&traced, plan) => {}
        _ if arguments.bless && traced.text.len() > GOLDEN_BYTES_MAX => {
            problems.push(Problem::new(
                format!("its trace is over {} MB, which is too much for a golden", GOLDEN_BYTES_MAX >> 20),
                String::new(),
            ));
        }
        _ if arguments.bless && problems.is_empty() => {
            output::replace(&golden_path, &traced.text)?;
            result.is_blessed = true;
        }
        Some(stored) => problems.push(Problem::new(
            format!("its trace differs from {}", files::shown(&golden_path)),
            difference(&stored.text, &traced.text),
        )),
        None if plan.has_checks() || arguments.bless => {}
        None => problems.push(Problem::new(
            "it has neither a golden nor an `expect`",
            "Read its trace with `uscript run`. If that is right, keep it with `uscript test --bless`.\n".into(),
        )),
    }
    Ok(())
}

fn fatal(plan: &Plan, Record { time, machine, event }: &Record) -> Problem {
    let machine = plan.machine_name(*machine);
    let event = event.to_line(plan.image());
    let stack = if let Detail::Fault(fault) = &event.detail { &fault.stack[..] } else { &[] };
    let lines = stack.iter().take(6).map(|frame| {
        format!("  in {} at {}:{}\n", frame.function, printable(&frame.file), frame.line)
    });
    Problem::new(
        format!("fatal fault on `{machine}` at {:.3} s: {}", time.seconds(), event.text),
        lines.collect(),
    )
}

fn difference(stored: &str, traced: &str) -> String {
    let diff =
        similar::TextDiff::configure().timeout(Duration::from_secs(2)).diff_lines(stored, traced);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(2) {
        lines.push(format!("{DIM}@@ line {} of the golden{DIM:#}", group[0].old_range().start + 1));
        lines.extend(group.iter().flat_map(|op| diff.iter_changes(op)).map(|change| {
            let (sign, style) = match change.tag() {
                similar::ChangeTag::Delete => ('-', anstyle::AnsiColor::Red.on_default()),
                similar::ChangeTag::Insert => ('+', anstyle::AnsiColor::Green.on_default()),
                similar::ChangeTag::Equal => (' ', anstyle::Style::new()),
            };
            format!("{style}{sign}{}{style:#}", printable(change.value().trim_end()))
        }));
    }
    let mut text: String =
        lines.iter().take(DIFF_LINES_MAX).flat_map(|line| [line, "\n"]).collect();
    if lines.len() > DIFF_LINES_MAX {
        let _ = writeln!(text, "... and {} more lines", lines.len() - DIFF_LINES_MAX);
    }
    text + "Lines with - are only in the golden, those with + only in this run. If the run is right, keep it with --bless.\n"
}
