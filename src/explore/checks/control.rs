//! Learns what any copy of an actor does on arriving, such as a sound in `PostNetBeginPlay`.
//!
//! A late joiner is not to be blamed for that. It cannot be read off an earlier copy, since that
//! has had news meanwhile. So a **control run** plays the scenario again, with the earlier client's
//! link cut as soon as it has the actor. One such run serves for all actors that arrived together.
//!
//! Invariant: a run has at most [`CONTROL_RUNS_MAX`] control runs, however many late copies it has.

use std::cell::OnceCell;

use crate::explore::recording::{ActorHistory, ClientCopy, RecordedRun, Recording};
use crate::explore::vary::loss_step;
use crate::scenario::Machine;
use crate::time::Time;

/// Beyond this many, a late copy has no control, and nothing is reported of it.
const CONTROL_RUNS_MAX: usize = 2;

/// On a game's own scripts, a control run goes on for only this long after the cut.
const HOSTED_CONTROL_TIME: Time = Time::millis(8000);

/// The control runs of one run. Each is played when it is first needed.
pub struct ControlRuns<'a> {
    recording: &'a Recording,
    gives_up: &'a dyn Fn() -> bool,
    played: [OnceCell<ControlRun>; CONTROL_RUNS_MAX],
}

struct ControlRun {
    /// The client whose link was cut, and when.
    cut: (usize, Time),
    end: Time,
    copies: Vec<ClientCopy>,
}

/// What a copy does if it hears nothing more from the server, as far as `end`.
pub struct ControlCopy<'a> {
    pub history: &'a ActorHistory,
    pub end: Time,
}

impl<'a> ControlRuns<'a> {
    pub fn new(recording: &'a Recording, gives_up: &'a dyn Fn() -> bool) -> ControlRuns<'a> {
        ControlRuns { recording, gives_up, played: Default::default() }
    }

    /// Gives `None` if there can be no further control run, or if that has no such copy.
    pub fn of(&self, copy: &ClientCopy) -> Option<ControlCopy<'_>> {
        let cut = (copy.client, copy.history.began);
        let mut runs = self.played.iter().map(|cell| cell.get_or_init(|| self.play(cut)));
        let run = runs.find(|run| run.cut == cut)?;
        let same = run.copies.iter().find(|other| other.original == copy.original)?;
        Some(ControlCopy { history: &same.history, end: run.end })
    }

    fn play(&self, cut: (usize, Time)) -> ControlRun {
        let mut end = self.recording.now;
        if self.recording.schema().foreign_engine {
            end = end.min(cut.1 + HOSTED_CONTROL_TIME);
        }
        ControlRun { cut, end, copies: self.copies_after_cut(cut, end).unwrap_or_default() }
    }

    /// Plays the run again, with a client that hears nothing and takes no step after `time`. Gives
    /// the copies that it got at that time.
    fn copies_after_cut(
        &self,
        (client, time): (usize, Time),
        end: Time,
    ) -> Option<Vec<ClientCopy>> {
        let plan = &self.recording.plan;
        let mut scenario = plan.scenario.clone();
        // The plan has one compiled step for each step of the scenario, in the same order.
        let mut planned_steps = plan.steps.iter();
        scenario.steps.retain(|step| {
            let runs_on_client =
                planned_steps.next().is_some_and(|step| step.runs_on(Machine::Client(client)));
            step.at.value <= if runs_on_client { time } else { Time::NEVER }
        });
        scenario.steps.push(loss_step(time, vec![scenario.clients[client].name.clone()], 1.0));
        let mut run = RecordedRun::new(&plan.variant(scenario).ok()?);
        run.play_to(end, self.gives_up)?;
        let mut copies = run.recording.copies;
        copies.retain(|copy| (copy.client, copy.history.began) == (client, time));
        Some(copies)
    }
}
