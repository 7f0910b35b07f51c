//! Warnings and fatal faults, with the script stack that led to them.
//!
//! Most mistakes, such as `Accessed None`, are warnings: they are traced, and the script goes on
//! with a zero. A fatal fault, such as a failed `assert`, abandons every script call in progress.
//! Rust's stack is not unwound for that. The VM sets a flag, natives run to their end, and each
//! interpreter returns as soon as it sees the flag. `runaways` decides what happens afterwards.

use super::{Host, Occasion, Vm, work};
use crate::heap::{Heap, ObjId};
use crate::trace::{Cause, EventData, EventKind, Fault, Subject, TraceEvent};

/// The innermost frames that a fault keeps. Endless recursion has 250, all alike.
const STACK_SHOWN_MAX: usize = 32;

impl<H: Host> Vm<H> {
    /// Reports a mistake that the script survives. `text` is called only if warnings are traced.
    pub fn warn(&mut self, text: impl FnOnce(&Heap) -> String) {
        self.fault(Cause::Mistake, text);
    }

    /// Reports a fault, and abandons all script calls in progress. Further faults on the way out
    /// are not reported.
    pub fn fatal(&mut self, text: &str) {
        if !self.is_aborting {
            self.fault(Cause::Fatal, |_| text.to_owned());
            self.fatal_faults += 1;
            self.runaways.has_had_fatal_fault = true;
            text.clone_into(&mut self.last_fatal_fault);
            self.is_aborting = !self.frames.is_empty();
        }
    }

    /// Reports a fatal fault of `actor` that the engine finds while no script is running.
    pub fn fatal_for(&mut self, actor: ObjId, text: &str) {
        self.fatal_faults += 1;
        self.runaways.has_had_fatal_fault = true;
        self.trace(EventKind::Warn, actor, |_| {
            let message = text.to_owned();
            EventData::Fault(Box::new(Fault { cause: Cause::Fatal, message, stack: Vec::new() }))
        });
    }

    /// Reports that the running function has no body, because of an error in a game's scripts.
    pub(super) fn did_not_compile(&mut self) {
        let error = self.frames.last().and_then(|frame| self.code_of(frame).error.as_ref());
        let cause =
            error.map_or("there is an error in the game's scripts".to_owned(), ToString::to_string);
        self.fatal(&format!("This code did not compile: {cause}"));
    }

    /// Reports that the running script has asked for more memory than it may have.
    pub fn out_of_memory(&mut self) {
        self.run_away("Out of script memory");
    }

    /// Traces a fault of any kind, and charges the script for one that it survives.
    pub(super) fn fault(&mut self, cause: Cause, text: impl FnOnce(&Heap) -> String) {
        // An endless loop that logs has filled the tick's trace by the time it is stopped, and its
        // place is what the user needs most. So that fault is traced even beyond the limit.
        let must_fit = cause == Cause::Fatal && (self.fatal_faults == 0 || self.is_running_away());
        let is_traced = if must_fit {
            self.tracer.kinds.contains(EventKind::Warn)
        } else {
            self.tracer.admits(EventKind::Warn)
        };
        if is_traced {
            self.trace_fault(cause, text);
            if matches!(cause, Cause::Mistake | Cause::Fatal) {
                self.tell_stepper(Occasion::Fault);
            }
        }
        if cause != Cause::Fatal {
            self.charge_work(work::FAULT);
        }
    }

    fn trace_fault(&mut self, cause: Cause, text: impl FnOnce(&Heap) -> String) {
        let innermost = self.frames.iter().rev().take(STACK_SHOWN_MAX);
        let stack = innermost.map(|frame| self.place_of(frame)).collect();
        let actor = self.frames.last().map_or(ObjId::NONE, |frame| self.acting_actor(frame.this));
        let data = EventData::Fault(Box::new(Fault { cause, message: text(&self.heap), stack }));
        let is_mine = self.has_user_code_on_stack();
        let subject = Subject::of(&self.heap, actor);
        self.tracer.push(TraceEvent::new(self.name_in_trace(actor), subject, is_mine, data));
    }
}
