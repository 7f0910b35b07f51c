//! What one tick of one machine has produced, as data that the recorder can take in later.
//!
//! A tick writes to nothing but its own machine and its report. That is what lets machines
//! [play ahead](super::lookahead) of each other, and still be recorded in order.

use super::origins;
use crate::net::{TaggedCall, TickHooks};
use crate::scenario::{Director, Machine, Plan, StepEffect};
use crate::source::Diagnostic;
use crate::time::{TickRate, Time};
use crate::trace::{MissingNatives, ScriptPlace, TraceEvent};
use crate::world::World;

#[derive(Clone)]
pub struct TickReport {
    pub machine: Machine,
    /// The true scenario time of the tick.
    pub time: Time,
    /// What has come of the steps that were due.
    pub effects: Vec<StepEffect>,
    /// An error for each step that came before the machine's world started.
    pub missed_steps: Vec<Diagnostic>,
    pub events: Vec<TraceEvent>,
    pub fatal_faults: u64,
    pub missing_natives: MissingNatives,
    /// Why the machine cannot go on, if it cannot.
    pub breakdown: Option<Box<Breakdown>>,
}

/// What has stopped a machine. One fault may do so in both ways.
#[derive(Clone)]
pub struct Breakdown {
    /// The game's policy has halted it at a fault.
    pub is_halted: bool,
    /// The place and the text of that fault, if a script has run away.
    pub runaway: Option<(ScriptPlace, &'static str)>,
    /// The message for scripts that hold too much memory, if they do.
    pub out_of_memory: Option<String>,
}

impl TickReport {
    pub fn new(machine: Machine, time: Time) -> TickReport {
        TickReport {
            machine,
            time,
            effects: Vec::new(),
            missed_steps: Vec::new(),
            events: Vec::new(),
            fatal_faults: 0,
            missing_natives: MissingNatives::default(),
            breakdown: None,
        }
    }

    /// Takes a world's events and faults after its tick, in which it has received `calls`.
    pub fn collect(&mut self, world: &mut World, calls: &[TaggedCall]) {
        self.events = world.tracer.take();
        origins::mark_calls(&mut self.events, calls);
        if world.is_halted() || world.is_out_of_memory {
            self.breakdown = Some(Box::new(Breakdown {
                is_halted: world.is_halted(),
                runaway: world.halting_runaway(),
                out_of_memory: world.is_out_of_memory.then(|| world.out_of_memory_message()),
            }));
        }
        self.fatal_faults = std::mem::take(&mut world.fatal_faults);
        world.count_missing_natives(&mut self.missing_natives);
    }

    /// The number of the machine's next tick, if this one has `number`. A step may have stalled the
    /// machine, but it wakes up by `deadline` all the same.
    pub fn next_tick(&self, number: i64, rate: TickRate, deadline: Time) -> i64 {
        let mut next = number + 1;
        for effect in &self.effects {
            if let StepEffect::Stall(length) = *effect {
                next = next.max(rate.first_meeting(deadline.min(self.time + length)));
            }
        }
        next
    }
}

/// Runs a machine's steps inside one of its ticks, and reports what comes of them.
pub struct StepHooks<'a> {
    pub plan: &'a Plan,
    pub director: &'a mut Director,
    pub report: &'a mut TickReport,
}

impl TickHooks for StepHooks<'_> {
    fn before_actors(&mut self, world: &mut World) {
        self.report.effects = self.director.run_due(self.plan, world, self.report.time);
    }
}
