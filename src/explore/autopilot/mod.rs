//! Plays a mod for which nobody has written a scenario, or plays along in one that somebody has.
//!
//! `repertoire` finds what the mod has, and `stage` makes a scenario of that, with `map` for the
//! actors and `values` for their properties and the settings. The run then goes in turns of a
//! second. Before each, the `pilot` looks at the worlds and adds steps, with `commands` for what is
//! typed. The `guide` knows which code has run, and has the runs that reached new code continued.
//!
//! Invariant: all that it does is an ordinary step, and something that a player or a map could do.
//! So a run is just a scenario, and no finding rests on a state that the game could not be in.

mod commands;
mod dice;
mod guide;
mod map;
mod pilot;
mod repertoire;
mod stage;
mod values;

use std::sync::{Arc, Mutex, PoisonError};

pub use guide::{Guidance, Guide, Lesson};

use super::recording::RecordedRun;
use super::{Example, Likelihood, RunResult, finish_run, vary};
use crate::scenario::{Plan, Scenario};
use crate::source::Code;
use crate::time::Time;
use crate::world::Game;
use dice::Dice;
use pilot::Pilot;
use repertoire::Repertoire;

/// The pilot plans this far ahead.
const TURN: Time = Time::millis(1000);

/// A run that has grown this long is not continued, as its replay would be too slow to shrink.
const DURATION_MAX: Time = Time::millis(120_000);

/// Where the scenario of each run comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stages {
    MadeUp,
    /// It is the user's, varied as it would be without the autopilot.
    Written,
}

pub struct Autopilot {
    game: Game,
    seed: u64,
    stages: Stages,
    repertoire: Repertoire,
}

/// A run as it was shortly before its end, from which any number of others can go on.
#[derive(Clone)]
pub struct Checkpoint(Arc<Mutex<RecordedRun>>);

impl Checkpoint {
    fn fork(&self) -> RecordedRun {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Autopilot {
    pub fn new(plan: &Plan, stages: Stages) -> Autopilot {
        let (game, seed) = (plan.game.clone(), plan.scenario.seed);
        Autopilot { repertoire: Repertoire::find(&game), game, seed, stages }
    }

    /// The first run of a scenario is the one in which its `expect`s count, and so is left alone.
    pub fn plays_run(&self, number: u32) -> bool {
        self.stages == Stages::MadeUp || number > 1
    }

    /// Plays one run, from a new stage or from a checkpoint. `given` is the user's scenario.
    pub fn play(
        &self,
        given: &Plan,
        number: u32,
        guidance: Guidance,
        gives_up: &dyn Fn() -> bool,
    ) -> Option<RunResult> {
        let mut dice = Dice::new(self.seed, "run", number);
        let (mut run, length) = match &guidance.checkpoint {
            Some(checkpoint) => (checkpoint.fork(), stage::run_length(&self.game)),
            None => {
                let plan = match self.stages {
                    Stages::Written => given.variant(vary::scenario_of_run(given, number)),
                    Stages::MadeUp => {
                        let stage = stage::set(self, &given.scenario, &guidance.hints, &mut dice);
                        Plan::new(stage, self.game.clone())
                    }
                };
                let plan = plan.ok()?;
                (RecordedRun::new(&plan), plan.scenario.duration)
            }
        };
        let end = run.recording.now + length;
        let mut pilot = Pilot::new(self, &guidance.hints, dice);
        while run.recording.now + TURN < end && !run.simulation.is_aborted() {
            let plan = pilot.plan_turn(&mut run);
            run.extend_plan(plan);
            run.play_to(run.recording.now + TURN, gives_up)?;
        }

        let coverage = run.simulation.take_coverage();
        let is_worth_continuing =
            end < DURATION_MAX && !run.simulation.is_aborted() && guidance.hints.is_news(&coverage);
        let checkpoint = is_worth_continuing.then(|| Checkpoint(Arc::new(Mutex::new(run.clone()))));
        let scenario = begin_quiet_end(&mut run, &mut pilot, end);
        let mut result = finish_run(run, scenario, gives_up)?;
        result.coverage.merge(&coverage);
        if self.stages == Stages::MadeUp {
            doubt_failures(&mut result);
        }
        Some(RunResult { checkpoint, ..result })
    }
}

/// A machine that cannot go on may be the doing of the stage. A player may be turned away by a
/// setting that we have drawn, and a search for a place to start may never end in our map.
fn doubt_failures(result: &mut RunResult) {
    let is_failure = |example: &Example| example.finding.diagnostic.code == Code::MachineFailed;
    result.examples.retain(|example| result.has_run_away || !is_failure(example));
    for example in result.examples.iter_mut().filter(|example| is_failure(example)) {
        example.finding.likelihood = Likelihood::Low;
    }
}

/// Has the players let go of their keys, and plans the quiet end. Gives the scenario without that.
fn begin_quiet_end(run: &mut RecordedRun, pilot: &mut Pilot<'_>, end: Time) -> Scenario {
    let mut plan = pilot.plan_rest(run);
    // The fate of a packet on its way is settled, so the links may change only once it is there.
    let last_arrival = Time::from_seconds(run.simulation.last_arrival().seconds().ceil());
    plan.scenario.duration = end.max(last_arrival).max(plan.scenario.duration);
    let scenario = plan.scenario.clone();
    if let Some(step) = vary::prepare_quiet_end(&mut plan.scenario) {
        plan.add_step(step).expect("the step names only the scenario's clients");
    }
    run.extend_plan(plan);
    scenario
}
