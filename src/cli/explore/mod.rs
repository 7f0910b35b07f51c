//! `uscript explore`: plays a mod or a scenario many times, and reports where the machines
//! disagree.
//!
//! This has the threads and the clock, and the search itself decides what is played. Each finding
//! is announced and gets its `replay` as soon as a run has it, so that nothing is lost however the
//! command ends. Afterwards each is shrunk, and `findings` prints them in order.

mod findings;
mod replay;

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use rayon::ThreadPool;
use rayon::prelude::*;

use super::args::ExploreArgs;
use super::coverage::Coverage;
use super::load::Target;
use super::progress::Progress;
use super::{Failure, Outcome, output, report, signals};
use crate::compile::{CoverageDetail, Options};
use crate::explore::{
    CodeReach, Example, Explorer, Occurrences, RunNumbers, Search, Stages, Tally,
};
use findings::ReportedFinding;
use replay::ReplayWriter;

const DEFAULT_RUNS: u32 = 200;

/// How long the autopilot plays a mod that has no scenario, unless the user sets a limit.
const DEFAULT_TIME: Duration = Duration::from_secs(60);

/// Once there are findings, the search gets this share of the time, and shrinking the rest.
const SEARCH_SHARE: f32 = 0.85;

/// The share of the time after which only the report is left to do.
const WORK_SHARE: f32 = 0.99;

/// When the work has to stop.
struct TimeLimit {
    start: Instant,
    length: Option<Duration>,
    /// Ctrl-C sets this.
    is_interrupted: Arc<AtomicBool>,
}

impl TimeLimit {
    /// The moment at which that share of the time is over, if there is a limit.
    fn at_share(&self, share: f32) -> Option<Instant> {
        self.length.map(|length| self.start + length.mul_f32(share))
    }

    fn is_past(&self, deadline: Option<Instant>) -> bool {
        self.was_interrupted() || deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn was_interrupted(&self) -> bool {
        self.is_interrupted.load(Ordering::Relaxed)
    }
}

pub fn explore(arguments: &ExploreArgs) -> Outcome {
    let start = Instant::now();
    output::check_folder("--out", &arguments.out)?;
    let (target, stages) = find_target(arguments)?;
    let mut replays = ReplayWriter::new(&target, arguments);
    // The autopilot is guided by the branches that it reaches. The summary needs only functions.
    let needs_branches = stages.is_some() || arguments.coverage.is_some();
    let detail = if needs_branches { CoverageDetail::Branches } else { CoverageDetail::Functions };
    let options = Options { instrument: true, coverage: Some(detail), ..Options::default() };
    let (plan, mut warnings) = target.plan(options)?;
    if stages == Some(Stages::MadeUp) {
        // The user has not chosen these settings files, and `check` has the compiler's warnings.
        warnings.clear();
    }
    report::show(&warnings);
    let program = plan.game.program().clone();
    let explorer = Explorer::new(plan, stages);

    let is_default = stages == Some(Stages::MadeUp) && arguments.runs.is_none();
    let length = arguments.time.map(|time| Duration::from_secs_f64(time.seconds()));
    let length = length.or(is_default.then_some(DEFAULT_TIME));
    let limit = TimeLimit { start, length, is_interrupted: signals::ask_before_ending()? };
    let last = arguments.runs.unwrap_or(arguments.time.map_or(DEFAULT_RUNS, |_| u32::MAX));
    let numbers = RunNumbers { first: arguments.shard.index, step: arguments.shard.count, last };
    let pool = super::thread_pool(arguments.threads, numbers.count() as usize)?;
    let tally = search(&explorer, numbers, &pool, &limit, &mut replays)?;

    let ranked = tally.ranked();
    let shrunk = pool.install(|| shrink_all(&explorer, &ranked, &limit));
    let mut all = Vec::new();
    for (example, found) in shrunk.into_iter().zip(ranked) {
        let replay = replays.write(&example)?;
        let (runs_seen, runs) = (found.runs, tally.runs);
        all.push(ReportedFinding { finding: example.finding, runs_seen, runs, replay });
    }
    replays.keep_only(&all.iter().map(|found| found.replay.as_path()).collect::<Vec<&Path>>());
    report::missing_natives(&tally.missing_natives);
    // A closed pipe must not hide a finding from the exit status.
    let printed = findings::print(&all, arguments.format);
    if let Some(file) = &arguments.coverage {
        let mut coverage = Coverage::default();
        coverage.add(&program, &tally.coverage);
        report::say(&coverage.report(file)?);
    }
    report::say(&format!(
        "Explored {}: {}.\n{}",
        report::counted(tally.runs as usize, "run"),
        report::counted(all.len(), "finding"),
        findings::describe_reach(&CodeReach::new(&program, &tally.coverage), &program.schema)
    ));
    match all[..] {
        [] if limit.was_interrupted() => Err(Failure::Interrupted),
        [] => Ok(printed?),
        _ => Err(Failure::Reported),
    }
}

/// What is to be explored, and where the autopilot gets its scenarios if it plays.
fn find_target(arguments: &ExploreArgs) -> Outcome<(Target, Option<Stages>)> {
    let (path, engine) = (&arguments.target, arguments.engine.engine.as_deref());
    let (mut target, stages) = match Target::of_bare_mod(path, engine)? {
        Some(target) => (target, Some(Stages::MadeUp)),
        None => (Target::find(path, engine)?, arguments.auto.then_some(Stages::Written)),
    };
    for path in &arguments.packages {
        target.inputs.add_argument(path)?;
    }
    if stages == Some(Stages::MadeUp) {
        target.use_settings_nearby()?;
    }
    target.scenario.seed = arguments.seed.unwrap_or(target.scenario.seed);
    Ok((target, stages))
}

/// Plays the runs, with as many at a time as there are threads.
fn search(
    explorer: &Explorer,
    numbers: RunNumbers,
    pool: &ThreadPool,
    limit: &TimeLimit,
    replays: &mut ReplayWriter<'_>,
) -> Outcome<Tally> {
    let mut search = Search::new(explorer, numbers);
    let is_endless = numbers.last == u32::MAX;
    let progress = Progress::new((!is_endless).then_some(numbers.count().into()), "runs");
    let (has_findings, is_over) = (AtomicBool::new(false), AtomicBool::new(false));
    let gives_up = || {
        let share = if has_findings.load(Ordering::Relaxed) { SEARCH_SHARE } else { WORK_SHARE };
        is_over.load(Ordering::Relaxed) || limit.is_past(limit.at_share(share))
    };
    pool.in_place_scope(|scope| {
        let (sender, results) = mpsc::channel();
        let mut playing = 0;
        let mut outcome = Ok(());
        loop {
            while playing < pool.current_num_threads()
                && !gives_up()
                && let Some(order) = search.next_order()
            {
                let sender = sender.clone();
                playing += 1;
                scope.spawn(move |_| {
                    let play = std::panic::AssertUnwindSafe(|| {
                        (order.turn, explorer.play(order, &gives_up))
                    });
                    _ = sender.send(std::panic::catch_unwind(play));
                });
            }
            if playing == 0 {
                return outcome;
            }
            playing -= 1;
            let played = results.recv().expect("each run sends its result");
            // Our own bug must end the command, and not leave it waiting.
            let (turn, result) = played.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            let Some(result) = result else { continue };
            progress.advance();
            for example in search.add(turn, result) {
                outcome = outcome.and(replays.write(&example).map(drop));
                progress.say(&findings::announcement(&example.finding));
            }
            has_findings.store(search.tally.has_findings(), Ordering::Relaxed);
            is_over.store(outcome.is_err() || search.has_run_away(), Ordering::Relaxed);
        }
    })?;
    Ok(search.finish())
}

/// Shrinks each finding, and keeps them in their order. With a time limit, each gets an equal part
/// of what is left when its turn comes.
fn shrink_all(explorer: &Explorer, ranked: &[&Occurrences], limit: &TimeLimit) -> Vec<Example> {
    let progress = Progress::new(Some(ranked.len() as u64), "findings shrunk");
    let waiting = AtomicUsize::new(ranked.len());
    let shrink = |found: &&Occurrences| {
        let turns_left =
            waiting.fetch_sub(1, Ordering::Relaxed).div_ceil(rayon::current_num_threads());
        let now = Instant::now();
        let end = limit.at_share(WORK_SHARE);
        let deadline = end.map(|end| now + end.saturating_duration_since(now) / turns_left as u32);
        let shrunk = explorer.shrink(&found.mildest, &|| limit.is_past(deadline));
        progress.advance();
        shrunk
    };
    ranked.par_iter().with_max_len(1).map(shrink).collect()
}
