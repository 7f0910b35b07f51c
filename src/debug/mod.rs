//! The debugger: stops a scenario anywhere, on any machine, going forwards or backwards.
//!
//! A run depends on nothing but its plan, so the occasions that its machines tell of always come in
//! the same order. A place in a run is therefore just a count of occasions. The debugger never
//! holds a run up. To move, `replay` plays the run from a bookmark while `search` looks for the
//! count to stop at. It then plays up to that count once more, and takes a still of every machine.
//! `inspect` reads those stills, so nothing that the user looks at or evaluates can change the run.
//! `senders` uses the same searches to go back from what has arrived to the line that sent it.

mod inspect;
mod replay;
mod search;
mod senders;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use inspect::{Holder, Shown};
pub use replay::Halt;
pub use search::{Breakpoints, DataWatch, Heading, LineBreakpoint, StopCause, Stride};

use crate::scenario::Plan;
use crate::sim::{Record, RunOutcome};
use replay::Replay;
use search::Goal;

pub struct Debugger {
    replay: Replay,
    pub breakpoints: Breakpoints,
    /// Where the run stands. It is `None` before the start.
    pub halt: Option<Halt>,
    /// While this is set, the next statement is a stop.
    interrupt: Arc<AtomicBool>,
}

impl Debugger {
    /// The plan's program must have been compiled with marks.
    pub fn new(plan: Plan, interrupt: Arc<AtomicBool>) -> Debugger {
        Debugger {
            replay: Replay::new(plan),
            breakpoints: Breakpoints::default(),
            halt: None,
            interrupt,
        }
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.replay.plan
    }

    /// Goes to the next stop in one direction. Forwards, it gives `None` if the run ends first.
    /// Backwards, the first statement of the run is the last resort.
    pub fn go(&mut self, heading: Heading, stride: Stride) -> Option<StopCause> {
        let from = self.halt.as_ref();
        let goal = Goal::new(self.breakpoints.clone(), stride, from, self.interrupt.clone());
        let now = from.map_or(0, |halt| halt.count);
        let found = match heading {
            Heading::Forwards => self.replay.first_after(now, goal),
            Heading::Backwards => self.replay.last_before(now, goal).or_else(|| {
                let start = Goal::new(Breakpoints::default(), Stride::Entry, None, Arc::default());
                self.replay.first_after(0, start)
            }),
        };
        let (count, cause) = found?;
        self.halt = self.replay.halt_at(count);
        Some(cause)
    }

    /// The trace up to where the run stands.
    pub fn trace_so_far(&self) -> &[Record] {
        &self.replay.trace[..self.halt.as_ref().map_or(0, |halt| halt.traced)]
    }

    /// The whole trace of the run, and how the run has gone.
    pub fn finish(&mut self) -> (&[Record], RunOutcome) {
        let outcome = self.replay.outcome();
        (&self.replay.trace, outcome)
    }
}
