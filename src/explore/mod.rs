//! Plays scripts under many seeds and networks, and finds where the machines disagree.
//!
//! A network bug seldom crashes anything. A client just shows something other than the server, and
//! only with a certain latency or if it joined at a certain moment. The simulator has every machine
//! in one process, so it can compare them directly. A search goes through these modules:
//!
//! 1. `search` orders the runs.
//! 2. `vary` makes a run's scenario from the user's, with a random network and a late joiner. Or
//!    the `autopilot` makes one up, and adds steps as it is played.
//! 3. `recording` plays it, and records what each actor does on each machine.
//! 4. `checks` looks in the recording for disagreements, each of which is a [`Finding`].
//! 5. `tally` counts the runs that show each finding, and picks the mildest of them.
//! 6. `shrink` takes out of that run's scenario whatever the finding does not need.
//!
//! Invariant: a run is the same as a plain run of its [`Example::replay`], however it came about.
//!
//! All that can take long asks a function, `gives_up`, now and then. That is how the caller, who
//! has the clock, sets a limit.

mod autopilot;
mod change_log;
mod checks;
mod comparable;
mod finding;
mod reach;
mod recording;
mod search;
mod shrink;
mod tally;
mod vary;

use std::sync::Arc;

pub use autopilot::Stages;
pub use finding::{Finding, FindingKey, Likelihood};
pub use reach::CodeReach;
pub use search::{RunNumbers, Search};
pub use tally::{Occurrences, Tally};

use crate::net::SharedStart;
use crate::scenario::{Plan, Scenario};
use crate::source::Code;
use crate::time::Time;
use crate::trace::MissingNatives;
use crate::vm::{CoverageCounts, FaultPolicy};
use autopilot::{Autopilot, Checkpoint};
use recording::RecordedRun;
use search::RunOrder;

/// Explores one program, which must be instrumented and count its coverage.
pub struct Explorer {
    /// The user's scenario. If the autopilot sets the stages, it has only a seed and settings.
    plan: Plan,
    autopilot: Option<Autopilot>,
}

/// What one run has shown.
#[derive(Default)]
pub struct RunResult {
    /// At most one for each key, in the order of the keys.
    examples: Vec<Example>,
    has_run_away: bool,
    missing_natives: MissingNatives,
    coverage: CoverageCounts,
    /// A place to go on from, if the autopilot has played the run and has reached new code.
    checkpoint: Option<Checkpoint>,
}

/// A finding, with a scenario that shows it.
#[derive(Clone)]
pub struct Example {
    pub finding: Finding,
    /// It is without its quiet end.
    scenario: Arc<Scenario>,
    /// When the quiet end was over.
    end: Time,
    has_run_away: bool,
}

impl Example {
    /// The scenario as it was played. It is `None` for a failed `expect` or step, which the user's
    /// scenario shows as it is written.
    pub fn replay(&self) -> Option<Scenario> {
        let played = || vary::with_quiet_end(Scenario::clone(&self.scenario));
        (!self.finding.key.is_failed_step()).then(|| Scenario { duration: self.end, ..played() })
    }
}

impl Explorer {
    /// With `stages`, the autopilot plays.
    pub fn new(mut plan: Plan, stages: Option<Stages>) -> Explorer {
        assert!(plan.game.program().schema.is_instrumented, "most findings rest on observations");
        plan.game = plan.game.with_policy(FaultPolicy::HaltAtRunaway);
        if stages != Some(Stages::MadeUp) {
            plan.shared_start = usual_start(&plan);
        }
        Explorer { autopilot: stages.map(|stages| Autopilot::new(&plan, stages)), plan }
    }

    /// Plays one run. It gives `None` only if it has given up.
    pub fn play(&self, order: RunOrder, gives_up: &dyn Fn() -> bool) -> Option<RunResult> {
        let pilot = self.autopilot.as_ref().filter(|pilot| pilot.plays_run(order.number));
        let result = match pilot.zip(order.guidance) {
            Some((pilot, guidance)) => pilot.play(&self.plan, order.number, guidance, gives_up),
            None => self.play_varied(order.number, gives_up),
        };
        (result.is_some() || !gives_up()).then(|| result.unwrap_or_default())
    }

    /// Makes an example's scenario as small as it can, within its bounds or until it gives up.
    pub fn shrink(&self, example: &Example, gives_up: &dyn Fn() -> bool) -> Example {
        // After a runaway, each attempt would take seconds.
        if example.finding.key.is_failed_step() || example.has_run_away {
            return example.clone();
        }
        let reproduce = |scenario: Scenario| {
            let mut examples = self.play_shrunk(scenario, gives_up)?.examples.into_iter();
            examples.find(|other| other.finding.key == example.finding.key)
        };
        let is_hosted = self.plan.game.program().schema.foreign_engine;
        shrink::shrink(example, is_hosted, reproduce, gives_up)
    }

    /// Plays the user's scenario as the run of that number has it, and checks it.
    fn play_varied(&self, number: u32, gives_up: &dyn Fn() -> bool) -> Option<RunResult> {
        let scenario = vary::scenario_of_run(&self.plan, number);
        let plan = self.plan.variant(vary::with_quiet_end(scenario.clone())).ok()?;
        finish_run(RecordedRun::new(&plan), scenario, gives_up)
    }

    /// The same for a scenario that may lack some of the user's actors and settings. It also gives
    /// `None` if its steps do not compile, as when they name a client that shrinking has removed.
    fn play_shrunk(&self, scenario: Scenario, gives_up: &dyn Fn() -> bool) -> Option<RunResult> {
        let plan =
            Plan::new(vary::with_quiet_end(scenario.clone()), self.plan.game.clone()).ok()?;
        finish_run(RecordedRun::new(&plan), scenario, gives_up)
    }
}

/// The start that most runs of the user's scenario have. The first may not, since only the later
/// ones are sure to have a remote client.
fn usual_start(written: &Plan) -> Option<Arc<SharedStart>> {
    let later = Scenario { uptime: written.scenario.uptime, ..vary::scenario_of_run(written, 2) };
    written.variant(later).ok()?.start_to_share(RecordedRun::traced_kinds())
}

/// Plays a run to its quiet end, and checks it. `scenario` is its own, but for that end.
fn finish_run(
    mut run: RecordedRun,
    scenario: Scenario,
    gives_up: &dyn Fn() -> bool,
) -> Option<RunResult> {
    run.play_to_quiet_end(gives_up)?;
    let mut findings = checks::all(&mut run, gives_up);
    if run.simulation.is_aborted() {
        // The run was cut short, and the other checks need the machines to have caught up.
        findings.retain(|finding| finding.diagnostic.code == Code::ClientOnlyFault);
    }
    let end = run.recording.now;
    let verdict = run.simulation.finish();
    findings.extend(verdict.failures.into_iter().map(Finding::of_failed_step));
    findings.retain(|finding| !finding.is_allowed);
    findings.sort_by(|a, b| (&a.key, a.rank, a.time).cmp(&(&b.key, b.rank, b.time)));
    findings.dedup_by(|later, first| later.key == first.key);
    let (scenario, has_run_away) = (Arc::new(scenario), verdict.has_run_away);
    let example = |finding| Example { finding, scenario: scenario.clone(), end, has_run_away };
    Some(RunResult {
        examples: findings.into_iter().map(example).collect(),
        has_run_away,
        missing_natives: verdict.missing_natives,
        coverage: verdict.coverage,
        checkpoint: None,
    })
}
