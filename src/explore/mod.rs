//! Plays a scenario under many seeds and networks, and finds where the machines disagree.
//!
//! A network bug seldom crashes anything. A client just shows something other than the server, and
//! only with a certain latency or if it joined at a certain moment. The simulator has every machine
//! in one process, so it can compare them directly. Each run goes through these modules:
//!
//! 1. `vary` makes the run's scenario, with a random network and a client that joins late.
//! 2. `recording` plays it, and records what each actor does on each machine.
//! 3. `checks` looks in the recording for disagreements, each of which is a [`Finding`].
//! 4. `tally` counts the runs that show each finding, and picks the mildest of them.
//! 5. `shrink` takes out of that run's scenario whatever the finding does not need.
//!
//! Invariant: a run depends on nothing but its number, so runs can be spread over threads and
//! computers in any way and still give the same report.
//!
//! A script that runs away takes seconds each time. So the first run in which one does is all that
//! is reported, and later runs are not played.

mod change_log;
mod checks;
mod comparable;
mod finding;
mod recording;
mod shrink;
mod tally;
mod vary;

use std::sync::atomic::{AtomicU32, Ordering};

pub use finding::{Finding, FindingKey};
pub use tally::{Occurrences, Tally};

use crate::scenario::{Plan, Scenario};
use crate::source::Code;
use crate::trace::MissingNatives;
use crate::vm::FaultPolicy;
use recording::RecordedRun;

/// Explores one scenario, whose program must be instrumented.
pub struct Explorer {
    plan: Plan,
    /// The lowest number of a run in which a script is known to run away.
    first_runaway: AtomicU32,
}

/// What one run has shown.
struct RunResult {
    /// The scenario as it was played, including its quiet end.
    scenario: Scenario,
    /// At most one for each key, in the order of the keys.
    findings: Vec<Finding>,
    has_run_away: bool,
    missing_natives: MissingNatives,
}

/// A finding as its smallest scenario shows it.
pub struct Shrunk {
    pub finding: Finding,
    /// `None` for a failed `expect` or step, which the scenario shows as it is written.
    pub replay: Option<Scenario>,
}

impl Explorer {
    pub fn new(mut plan: Plan) -> Explorer {
        assert!(plan.game.program().schema.is_instrumented, "most findings rest on observations");
        plan.game = plan.game.with_policy(FaultPolicy::HaltAtRunaway);
        Explorer { plan, first_runaway: AtomicU32::new(u32::MAX) }
    }

    /// Plays one run. Runs are numbered from 1.
    pub fn run(&self, number: u32) -> Tally {
        if number > self.first_runaway.load(Ordering::Relaxed) {
            return Tally::default();
        }
        let scenario = vary::scenario_of_run(&self.plan.scenario, number);
        let occurrence = Occurrences::in_run(number, shrink::harshness(&scenario));
        let Some(result) = self.play(scenario) else {
            return Tally { runs: 1, ..Tally::default() };
        };
        if result.has_run_away {
            self.first_runaway.fetch_min(number, Ordering::Relaxed);
        }
        Tally {
            runs: 1,
            occurrences: result.findings.into_iter().map(|found| (found.key, occurrence)).collect(),
            missing_natives: result.missing_natives,
            runaway: result.has_run_away.then_some(number),
        }
    }

    /// Replays the mildest run that showed a finding, and makes its scenario as small as it can.
    pub fn shrink(&self, key: &FindingKey, occurrences: Occurrences) -> Shrunk {
        let reproduce = |scenario: &Scenario| {
            let result = self.play(scenario.clone())?;
            let finding = result.findings.into_iter().find(|finding| finding.key == *key)?;
            Some(Shrunk { finding, replay: Some(result.scenario) })
        };
        let number = occurrences.mildest_run();
        let scenario = vary::scenario_of_run(&self.plan.scenario, number);
        let unshrunk = reproduce(&scenario).expect("a run gives the same each time");
        if key.is_failed_step() {
            return Shrunk { replay: None, ..unshrunk };
        }
        if self.first_runaway.load(Ordering::Relaxed) == number {
            // Each attempt would take seconds.
            return unshrunk;
        }
        shrink::shrink(scenario, reproduce).unwrap_or(unshrunk)
    }

    /// Plays a scenario and checks it. Returns `None` if its steps do not compile, as when they
    /// name a client that shrinking has removed.
    fn play(&self, scenario: Scenario) -> Option<RunResult> {
        let plan = Plan::new(vary::with_quiet_end(scenario), self.plan.game.clone()).ok()?;
        let mut recorder = RecordedRun::new(&plan);
        recorder.play_to_quiet_end();
        let mut findings = checks::all(&mut recorder);
        let duration = recorder.recording.now;
        let verdict = recorder.simulation.finish();
        if verdict.has_run_away {
            // The run was cut short, and the other checks need the machines to have caught up.
            findings.retain(|finding| finding.diagnostic.code == Code::ClientOnlyFault);
        }
        findings.extend(verdict.failures.into_iter().map(Finding::of_failed_step));
        findings.retain(|finding| !finding.is_allowed);
        findings.sort_by(|a, b| (&a.key, a.rank, a.time).cmp(&(&b.key, b.rank, b.time)));
        findings.dedup_by(|later, first| later.key == first.key);
        Some(RunResult {
            scenario: Scenario { duration, ..plan.scenario },
            findings,
            has_run_away: verdict.has_run_away,
            missing_natives: verdict.missing_natives,
        })
    }
}
