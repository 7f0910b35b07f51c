//! What a machine does after a fatal fault.
//!
//! A script runs away when it uses up its budget, the stack or the memory. That can take seconds,
//! and an event such as `Tick` would do it again in every tick, so a machine can give up on the
//! event, or halt altogether.

use std::hash::Hash;

use super::{CHUNK, Frame, Host, Vm};
use crate::heap::ObjId;
use crate::schema::FuncId;
use crate::source::{Map, Set};
use crate::trace::{EventData, EventKind, ScriptPlace, TraceEvent};

/// How often an event of one object may run away at one place.
const RUNAWAYS_OF_OBJECT_MAX: u32 = 3;

/// How often an event may run away on all objects together. Without this limit, each of a thousand
/// actors with the same endless loop would take its turns.
const RUNAWAYS_OF_EVENT_MAX: u32 = 10;

/// Whether a machine goes on after a fatal fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultPolicy {
    /// Every event is called, whatever it has done before.
    GoOn,
    /// An event that keeps running away is no longer called. The policies below do this too.
    GiveUp,
    /// No script runs after one has run away.
    HaltAtRunaway,
    /// No script runs after any fatal fault.
    HaltAtFatalFault,
}

/// What a machine remembers of the scripts that have run away. Here an event is whatever function
/// the engine called, at the bottom of the stack.
#[derive(Clone, Default)]
pub(super) struct Runaways {
    /// There has been a fatal fault, so each entry from the engine must ask [`Vm::refuses`].
    pub has_had_fatal_fault: bool,
    /// The innermost frame of the script that is being abandoned, if it has run away.
    pending: Option<Frame>,
    /// Where the first script ran away, and what the fault was.
    first: Option<(ScriptPlace, &'static str)>,
    /// How often each event has run away.
    by_event: Map<FuncId, u32>,
    /// How often each has done so on one object and at one op.
    by_place: Map<RunawayPlace, u32>,
    /// The events that have been given up for one object.
    given_up: Set<(FuncId, ObjId)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct RunawayPlace {
    event: FuncId,
    object: ObjId,
    /// The function and the op at which the script was stopped.
    function: FuncId,
    pc: u32,
}

/// Adds one to the count of `key`, and returns the new count.
fn increment<K: Eq + Hash>(counts: &mut Map<K, u32>, key: K) -> u32 {
    let count = counts.entry(key).or_default();
    *count += 1;
    *count
}

impl<H: Host> Vm<H> {
    /// Whether the policy lets no more script run. The machine's driver should stop.
    pub fn is_halted(&self) -> bool {
        match self.runtime.policy {
            FaultPolicy::GoOn | FaultPolicy::GiveUp => false,
            FaultPolicy::HaltAtRunaway => self.runaways.first.is_some(),
            FaultPolicy::HaltAtFatalFault => self.fatal_faults > 0,
        }
    }

    /// The place and the text of the fault, if a runaway is what has halted the machine.
    pub fn halting_runaway(&self) -> Option<(ScriptPlace, &'static str)> {
        self.runaways.first.clone().filter(|_| self.runtime.policy == FaultPolicy::HaltAtRunaway)
    }

    /// Reports the fatal fault of a script that would never have ended.
    #[cold]
    pub(super) fn run_away(&mut self, text: &'static str) {
        if !self.is_aborting
            && let Some(&frame) = self.frames.last()
        {
            let place = self.place_of(&frame);
            self.runaways.first.get_or_insert((place, text));
            self.runaways.pending = Some(frame);
        }
        self.fatal(text);
    }

    /// Whether the fatal fault that is being reported is a runaway.
    pub(super) fn is_running_away(&self) -> bool {
        self.runaways.pending.is_some()
    }

    /// Whether the engine's call of `event` on `object` is to be skipped.
    #[cold]
    pub(super) fn refuses(&self, event: FuncId, object: ObjId) -> bool {
        let count = self.runaways.by_event.get(&event).copied().unwrap_or(0);
        self.is_halted()
            || count >= RUNAWAYS_OF_EVENT_MAX
            || self.runaways.given_up.contains(&(event, object))
    }

    /// Lets scripts run again, once a fatal fault has abandoned all calls back to the engine's call
    /// of `event` on `object`. If that has now run away too often, it is given up.
    #[cold]
    pub(super) fn end_abort(&mut self, event: FuncId, object: ObjId) {
        self.is_aborting = false;
        let Some(reached) = self.runaways.pending.take() else { return };
        // A step or a console line does not come again.
        if self.runtime.policy == FaultPolicy::GoOn || event == CHUNK {
            return;
        }
        let place = RunawayPlace { event, object, function: reached.function, pc: reached.pc };
        let in_all = increment(&mut self.runaways.by_event, event);
        let here = increment(&mut self.runaways.by_place, place);
        let (count, whom) = if in_all == RUNAWAYS_OF_EVENT_MAX {
            (in_all, "any actor")
        } else if here == RUNAWAYS_OF_OBJECT_MAX {
            self.runaways.given_up.insert((event, object));
            (here, "this actor")
        } else {
            return;
        };
        // The runaway may have filled this tick's trace, and this line must not be dropped.
        if self.tracer.kinds.contains(EventKind::Warn) {
            let path = self.schema().function_path(event);
            let text = format!(
                "Gave up on '{path}', which has run away {count} times: it no longer runs for \
                 {whom}"
            );
            let actor = self.heap.name_text(object).into_owned();
            self.tracer.push(TraceEvent::named(actor, false, EventData::Notice(text)));
        }
    }
}
