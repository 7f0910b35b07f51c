//! `uscript test`: runs scenarios, checks each `expect`, and compares each trace with its golden.
//!
//! Scenarios run in parallel, and those that need the same packages share one compiled program. A
//! scenario's failure goes into its own result, so it never keeps the others from being tested.
//!
//! Invariant: `--bless` writes a golden only for a scenario that fails in no other way.

use std::fmt::Write as _;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use rayon::prelude::*;

use super::load::{Inputs, Target, UnnamedFiles, split_argument};
use super::progress::Progress;
use super::report::DIM;
use super::results::{Problem, TestResult, junit, print};
use super::{Failure, Outcome, args, files, output, report};
use crate::compile::Options;
use crate::scenario::{Plan, Scenario};
use crate::sim::golden::{self, Golden};
use crate::sim::{Record, Simulation};
use crate::source::tidy;
use crate::trace::{Cause, Detail, MissingNatives, printable};
use crate::vm::FaultPolicy;
use crate::world::Game;

/// The largest golden, which is about a million lines.
const GOLDEN_BYTES_MAX: usize = 64 << 20;

/// The most lines of a difference that are shown.
const DIFF_LINES_MAX: usize = 120;

/// The most calls that are shown under a fatal fault.
const FATAL_CALLERS_MAX: usize = 6;

pub fn test(arguments: &args::TestArgs) -> Outcome {
    for argument in &arguments.paths {
        let (_, path) = split_argument(argument);
        if path.is_dir() {
            files::note_misnamed(path)?;
        }
    }
    let scenarios = find_scenarios(&arguments.paths)?;
    let results =
        super::thread_pool(None, scenarios.len())?.install(|| test_all(&scenarios, arguments));
    let mut missing = MissingNatives::default();
    let mut settings_warnings = Vec::new();
    for result in &results {
        missing.merge(&result.missing_natives);
        settings_warnings.extend_from_slice(&result.settings_warnings);
    }
    tidy(&mut settings_warnings);
    report::show(&settings_warnings);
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
pub struct ListedScenario<'a> {
    pub path: PathBuf,
    argument: &'a Path,
}

impl ListedScenario<'_> {
    /// Reads the scenario and finds its packages. A `NAME=` in the argument names its package.
    pub fn target(&self, arguments: &args::TestArgs) -> Outcome<Target> {
        let mut target = Target::of_scenario(&self.path, arguments.engine.engine.as_deref())?;
        if let (Some(name), path) = split_argument(self.argument) {
            target.inputs.name_package(name, path)?;
        }
        Ok(target)
    }
}

/// Lists the scenarios in or below the arguments. One that several of them lead to is listed once.
pub fn find_scenarios(arguments: &[PathBuf]) -> Outcome<Vec<ListedScenario<'_>>> {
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
        }
        if path.is_file() && !files::has_extension(path, "toml") {
            return Err(Failure::Usage(format!(
                "{} is not a scenario: `test` takes .toml files, and folders with them",
                files::shown(path)
            )));
        }
        for file in found {
            let real_path = std::fs::canonicalize(&file)
                .map_err(|error| files::cannot("read", &file, error))?;
            scenarios.entry(real_path).or_insert(ListedScenario { path: file, argument });
        }
    }
    Ok(scenarios.into_values().collect())
}

/// Tests the scenarios in parallel, and gives their results in the same order. Those that need the
/// same program share it, because a game's scripts take a second to compile.
fn test_all(scenarios: &[ListedScenario<'_>], arguments: &args::TestArgs) -> Vec<TestResult> {
    let mut results: Vec<TestResult> = scenarios
        .iter()
        .map(|listed| TestResult { name: files::shown(&listed.path), ..TestResult::default() })
        .collect();
    let mut unnamed = UnnamedFiles::default();
    let mut groups: IndexMap<Inputs, Vec<_>> = IndexMap::new();
    for (listed, result) in scenarios.iter().zip(&mut results) {
        match listed.target(arguments) {
            Ok(target) => {
                unnamed.add(&target);
                groups.entry(target.inputs).or_default().push((
                    &listed.path,
                    target.scenario,
                    result,
                ))
            }
            Err(failure) => result.problems.push(failure.into()),
        }
    }
    unnamed.note();
    let progress =
        Progress::new(groups.values().map(|members| members.len() as u64).sum(), "scenarios");
    groups.into_iter().collect::<Vec<_>>().into_par_iter().for_each(|(inputs, members)| {
        let linked = inputs.link(Options::default());
        members.into_par_iter().for_each(|(path, scenario, result)| {
            let started = Instant::now();
            let tested = match &linked {
                Ok((game, _)) => test_one(path, scenario, game, arguments.bless, result),
                Err(failure) => Err(failure.clone()),
            };
            if let Err(failure) = tested {
                result.problems.push(failure.into());
            }
            result.time = started.elapsed();
            progress.advance();
        });
    });
    results
}

/// Runs one scenario, and writes its golden or compares with it. What the run shows to be wrong
/// goes into `result`. An error means that it could not be run, or its golden read or written.
fn test_one(
    path: &Path,
    scenario: Scenario,
    game: &Game,
    bless: bool,
    result: &mut TestResult,
) -> Outcome {
    let plan = &Plan::new(scenario, game.clone().with_policy(FaultPolicy::HaltAtFatalFault))?;
    result.settings_warnings = plan.check_settings();
    let mut traced = Golden::new();
    let mut first_fatal = None;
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
        } else if fault.cause == Cause::Fatal && first_fatal.is_none() {
            first_fatal = Some(record);
        }
    });
    let problems = &mut result.problems;
    result.missing_natives = verdict.missing_natives;
    if verdict.fatal_faults > 0 {
        problems.push(match first_fatal {
            Some(record) => fatal_fault_problem(plan, &record),
            None => Problem::new("a script has a fatal fault", String::new()),
        });
    }
    if !verdict.failures.is_empty() {
        problems.push(Failure::Diagnostics(verdict.failures).into());
    }
    // The run has stopped at the fault, so its trace is not one to compare or to keep.
    if verdict.fatal_faults > 0 {
        return Ok(());
    }
    check_golden(&path.with_extension("golden"), &traced, plan, bless, result)
}

/// Compares a trace with the stored golden, or with `bless` stores it as the new one.
fn check_golden(
    golden_path: &Path,
    traced: &Golden,
    plan: &Plan,
    bless: bool,
    result: &mut TestResult,
) -> Outcome {
    let stored = read_golden(golden_path)?;
    let problems = &mut result.problems;
    result.lacks_golden = stored.is_none();
    match stored {
        Some(stored) if stored.text == traced.text => {}
        Some(stored) if !bless && stored.is_passed_by(traced, plan) => {}
        _ if bless && traced.text.len() > GOLDEN_BYTES_MAX => {
            problems.push(Problem::new(
                format!(
                    "its trace is over {} MB, which is too much for a golden",
                    GOLDEN_BYTES_MAX >> 20
                ),
                String::new(),
            ));
        }
        _ if bless && problems.is_empty() => {
            output::replace(golden_path, &traced.text)?;
            result.is_blessed = true;
        }
        Some(stored) => problems.push(Problem::new(
            format!("its trace differs from {}", files::shown(golden_path)),
            difference(&stored.text, &traced.text),
        )),
        None if plan.has_checks() || bless => {}
        None => problems.push(Problem::new(
            "it has neither a golden nor an `expect`",
            "Read its trace with `uscript run`. \
             If that is right, keep it with `uscript test --bless`.\n"
                .into(),
        )),
    }
    Ok(())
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

/// Describes a fatal fault, with the innermost calls that led to it.
fn fatal_fault_problem(plan: &Plan, Record { time, machine, event }: &Record) -> Problem {
    let machine = plan.machine_name(*machine);
    let event = event.to_line(plan.image());
    let stack = if let Detail::Fault(fault) = &event.detail { &fault.stack[..] } else { &[] };
    let lines = stack.iter().take(FATAL_CALLERS_MAX).map(|frame| {
        format!("  in {} at {}:{}\n", frame.function, printable(&frame.file), frame.line)
    });
    Problem::new(
        format!("fatal fault on `{machine}` at {:.3} s: {}", time.seconds(), event.text),
        lines.collect(),
    )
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
