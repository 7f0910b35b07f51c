//! Lets a debugger follow the scripts.
//!
//! A [`Stepper`] is told of each statement of marked code, and of a few other occasions. It is only
//! shown the machine, so it can neither change a run nor hold it up. To look closer, it takes a
//! [still](Vm::still) of the machine and lets the run go on.

#![cfg_attr(not(feature = "dap"), allow(dead_code, unused, reason = "only a debugger looks"))]

use super::{Host, Vm, work};
use crate::heap::ObjId;
use crate::schema::{FuncId, Op};
use crate::source::Diagnostic;
use crate::trace::ScriptPlace;

/// Why a stepper is called.
#[derive(Clone, Copy)]
pub enum Occasion<'a> {
    /// A statement is about to run.
    Statement,
    /// A statement that has no others inside it has run.
    StatementEnd,
    /// A script has had a fault, which is the latest event of the trace.
    Fault,
    /// A call on this actor has been sent to another machine.
    Sent(ObjId, FuncId),
    /// A new value from the server has been written.
    Received,
    /// A step's `expect` does not hold.
    Unmet(&'a Diagnostic),
}

pub trait Stepper<H: Host>: Send + Sync {
    fn notice(&self, machine: usize, vm: &Vm<H>, occasion: Occasion<'_>);
}

/// A call in progress.
#[derive(Clone)]
pub struct CallView {
    pub place: ScriptPlace,
    pub this: ObjId,
    /// Where its registers start, for [`Vm::registers`].
    pub base: u32,
}

impl<H: Host> Vm<H> {
    #[inline]
    pub fn tell_stepper(&self, occasion: Occasion<'_>) {
        if let Some((stepper, machine)) = &self.runtime.stepper {
            stepper.notice(*machine, self, occasion);
        }
    }

    #[cold]
    pub(super) fn pass_mark(&mut self, mark: Op) {
        // A mark is free, or else being debugged could take a script past its limit.
        self.budget.left.work += work::SLOW_OP as i64;
        let is_start = mark == Op::Mark;
        self.tell_stepper(if is_start { Occasion::Statement } else { Occasion::StatementEnd });
    }

    /// How many calls are in progress.
    pub fn call_depth(&self) -> usize {
        self.frames.len()
    }

    /// One of the calls in progress. The outermost is at depth 0.
    pub fn call_at(&self, depth: usize) -> Option<CallView> {
        let frame = self.frames.get(depth)?;
        Some(CallView { place: self.place_of(frame), this: frame.this, base: frame.base })
    }

    /// The stack from the register at `start` on.
    pub fn registers(&self, start: u32) -> &[u32] {
        &self.stack[start as usize..]
    }
}
