//! `uscript test`: runs scenarios, checks each `expect`, and compares each trace with its golden.
//!
//! Scenarios run in parallel, and those that need the same packages share one compiled program. A
//! scenario's failure goes into its own result, so it never keeps the others from being tested.

use std::io::Write as _;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Instant;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::coverage::Coverage;
use super::goldens::GoldenCheck;
use super::load::{Inputs, Target, UnnamedFiles, split_argument};
use super::lookahead::{self, Lookahead};
use super::progress::Progress;
use super::results::{Problem, TestResult, junit, print};
use super::warnings::FatalFault;
use super::{Failure, Outcome, args, files, report};
use crate::compile::{CoverageDetail, Options};
use crate::scenario::{Plan, Scenario};
use crate::sim::{Simulation, why};
use crate::source::tidy;
use crate::trace::{EventKind, MissingNatives, printable};
use crate::vm::{CoverageCounts, FaultPolicy};
use crate::world::Game;

/// The most calls that are shown under a fatal fault.
const FATAL_CALLERS_MAX: usize = 6;

pub fn test(arguments: &args::TestArgs) -> Outcome {
    for argument in &arguments.paths {
        let (_, path) = split_argument(argument);
        if path.is_dir() {
            files::note_misnamed(path)?;
        }
    }
    let scenarios = find_scenarios(arguments)?;
    // Several scenarios share the threads. A single one has them for its machines.
    let jobs = if scenarios.len() == 1 { lookahead::DEFAULT_THREADS_MAX } else { scenarios.len() };
    let (results, coverage) =
        super::thread_pool(None, jobs)?.install(|| test_all(&scenarios, arguments));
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
    let mut printed = print(&results);
    if results.iter().any(|result| result.is_blessed && result.owes_mine_to_flag) {
        report::note(
            "test these goldens with --mine too, or give their scenarios `trace = \"mine\"`",
        );
    }
    if let Some(file) = &arguments.coverage {
        let summary = coverage.report(file)?;
        printed = printed.and_then(|()| write!(std::io::stdout(), "\n{summary}"));
    }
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

/// Lists the scenarios that are to be tested.
pub fn find_scenarios(arguments: &args::TestArgs) -> Outcome<Vec<ListedScenario<'_>>> {
    let mut scenarios = scenarios_below(&arguments.paths)?;
    if let Some(text) = &arguments.filter {
        let (found, wanted) = (scenarios.len(), text.to_lowercase());
        scenarios.retain(|listed| files::shown(&listed.path).to_lowercase().contains(&wanted));
        if scenarios.is_empty() {
            let found = report::counted(found, "scenario");
            return Err(Failure::Usage(format!(
                "--filter leaves none of {found}: no path has `{text}` in it"
            )));
        }
    }
    Ok(scenarios)
}

/// Lists the scenarios in or below the arguments. One that several of them lead to is listed once.
fn scenarios_below(arguments: &[PathBuf]) -> Outcome<Vec<ListedScenario<'_>>> {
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
/// same program share it, because a game's scripts are slow to compile.
fn test_all(
    scenarios: &[ListedScenario<'_>],
    arguments: &args::TestArgs,
) -> (Vec<TestResult>, Coverage) {
    let mut results: Vec<TestResult> = scenarios
        .iter()
        .map(|listed| TestResult { name: files::shown(&listed.path), ..TestResult::default() })
        .collect();
    let mut unnamed = UnnamedFiles::default();
    let mut groups: IndexMap<Inputs, Vec<ScenarioToTest<'_>>> = IndexMap::new();
    for (listed, result) in scenarios.iter().zip(&mut results) {
        match listed.target(arguments) {
            Ok(target) => {
                unnamed.add(&target);
                let (path, is_alone) = (&listed.path, scenarios.len() == 1);
                let member = ScenarioToTest { path, scenario: target.scenario, is_alone, result };
                groups.entry(target.inputs).or_default().push(member);
            }
            Err(failure) => result.problems.push(failure.into()),
        }
    }
    unnamed.note();
    let progress =
        Progress::new(Some(groups.values().map(|members| members.len() as u64).sum()), "scenarios");
    let coverage = Mutex::new(Coverage::default());
    Vec::from_iter(groups).into_par_iter().for_each(|(inputs, members)| {
        test_group(&inputs, members, arguments, &progress, &coverage);
    });
    (results, coverage.into_inner().expect("a panic ends the command"))
}

/// A scenario that has been read, and the result that its test is to fill in.
struct ScenarioToTest<'a> {
    path: &'a Path,
    scenario: Scenario,
    /// No other scenario is being tested.
    is_alone: bool,
    result: &'a mut TestResult,
}

/// Compiles `inputs` once, and tests all the `members` on that program, in parallel.
fn test_group(
    inputs: &Inputs,
    members: Vec<ScenarioToTest<'_>>,
    arguments: &args::TestArgs,
    progress: &Progress,
    coverage: &Mutex<Coverage>,
) {
    let detail = arguments.coverage.is_some().then_some(CoverageDetail::Branches);
    let options = Options { coverage: detail, ..Options::default() };
    let linked = inputs.link(options);
    let counts = members.into_par_iter().map(|member| {
        let ScenarioToTest { path, scenario, is_alone, result } = member;
        let started = Instant::now();
        let tested = match &linked {
            Ok((game, _)) => test_one(path, scenario, is_alone, game, arguments, result),
            Err(failure) => Err(failure.clone()),
        };
        if let Err(failure) = tested {
            result.problems.push(failure.into());
        }
        result.time = started.elapsed();
        progress.advance();
        std::mem::take(&mut result.coverage)
    });
    let counts = counts.reduce(CoverageCounts::default, |mut all, more| {
        all.merge(&more);
        all
    });
    if options.coverage.is_some()
        && let Ok((game, _)) = &linked
    {
        coverage.lock().expect("a panic ends the command").add(game.program(), &counts);
    }
}

/// Runs one scenario, and writes its golden or compares with it. What the run shows to be wrong
/// goes into `result`. An error means that it could not be run, or its golden read or written.
fn test_one(
    path: &Path,
    mut scenario: Scenario,
    is_alone: bool,
    game: &Game,
    arguments: &args::TestArgs,
    result: &mut TestResult,
) -> Outcome {
    result.owes_mine_to_flag = arguments.mine && !scenario.traces_only_mine;
    scenario.traces_only_mine |= arguments.mine;
    let plan = &Plan::new(scenario, game.clone().with_policy(FaultPolicy::HaltAtFatalFault))?;
    result.settings_warnings = plan.check_settings();
    let mut golden = GoldenCheck::new(path, arguments.bless)?;
    let mut lookahead = Lookahead::new();
    let play_ahead = |simulation: &mut Simulation| {
        if is_alone {
            lookahead.play_ahead(simulation);
        }
    };
    let mut verdict = Simulation::run_with(plan, golden.kinds(), play_ahead, |record| {
        golden.push(plan, &record);
        if record.event.kind() == EventKind::Warn {
            let line = record.event.to_line(plan.image());
            result.warnings.add(record.time, plan.machine_name(record.machine), &line);
        }
    });
    why::explain_failures(plan, &mut verdict);
    result.missing_natives = verdict.missing_natives;
    result.coverage = verdict.coverage;
    let TestResult { problems, warnings, .. } = result;
    if verdict.fatal_faults > 0 {
        problems.push(fatal_fault_problem(warnings.first_fatal.as_ref()));
    } else if arguments.deny_warnings && warnings.mine() > 0 {
        problems.push(Problem::new(warnings.headline(), warnings.places()));
        result.has_denied_warnings = true;
    }
    if !verdict.failures.is_empty() {
        problems.push(Failure::Diagnostics(verdict.failures).into());
    }
    // The run has stopped at the fault, so its trace is not one to compare or to keep.
    if verdict.fatal_faults > 0 { Ok(()) } else { golden.finish(plan, result) }
}

/// Describes a fatal fault, with the innermost calls that led to it.
fn fatal_fault_problem(fault: Option<&FatalFault>) -> Problem {
    let Some(FatalFault { summary, stack }) = fault else {
        return Problem::new("a script has a fatal fault", String::new());
    };
    let lines = stack.iter().take(FATAL_CALLERS_MAX).map(|frame| {
        format!("  in {} at {}:{}\n", frame.function, printable(&frame.file), frame.line)
    });
    Problem::new(format!("fatal fault {summary}"), lines.collect())
}
