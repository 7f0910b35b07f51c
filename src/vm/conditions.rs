//! Runs replication conditions, most of them without entering the interpreter.
//!
//! A server asks for many conditions in each tick, since a variable that a client must not have
//! stays owed to it. Nearly all are like `bNetOwner && Role == ROLE_Authority`, which compiles to a
//! few jumps. Following those takes a fraction of the time of a call, and also shows whether the
//! result has rested on any other object.

use super::{Host, Vm};
use crate::heap::{Heap, ObjId, ObjectFlags};
use crate::schema::{ConditionResult, Op, RuleId};

/// What a condition has given.
#[derive(Clone, Copy)]
pub struct Evaluation {
    pub result: ConditionResult,
    /// It may give something else later, even if its actor is not written.
    pub may_change: bool,
}

impl Evaluation {
    pub fn holds(self) -> bool {
        self.result == ConditionResult::Holds
    }
}

impl<H: Host> Vm<H> {
    /// Evaluates a condition on the actor as it is.
    #[inline]
    pub fn condition(&mut self, actor: ObjId, rule: RuleId) -> Evaluation {
        let function = self.schema()[rule].condition;
        let ops = &self.callees.as_slice()[function.0 as usize].ops;
        if let Some(evaluation) = follow_jumps(ops, &self.heap, actor) {
            return evaluation;
        }
        let result = ConditionResult::from_word(self.invoke(actor, function, true, |_, _| {})[0]);
        Evaluation { result, may_change: !self.program().code(function).self_contained }
    }
}

/// Evaluates a condition that only tests variables on the way to its result. It gives `None` at any
/// other op, and at one that would warn. A condition has no loop, so this ends.
#[inline]
fn follow_jumps(ops: &[Op], heap: &Heap, actor: ObjId) -> Option<Evaluation> {
    let own = heap.words_from(actor);
    let mut may_change = false;
    let mut pc = 0;
    loop {
        // Each of these is a fused op, which stands for `len` ops.
        let (is_taken, to, len) = match *ops.get(pc)? {
            Op::JumpSelfWithin { offset, low, span, to } => {
                (own[offset as usize].wrapping_sub(low) <= span, to, 2)
            }
            Op::JumpSelfNone { offset, when, to } => {
                let other = ObjId(own[offset as usize]);
                let is_live = heap.is_live(other);
                // An actor may yet be destroyed, and then reads as `None`.
                may_change |= is_live && heap.header(other).flags.contains(ObjectFlags::ACTOR);
                (is_live != when, to, 2)
            }
            Op::JumpSelfField { offset, field, imm, orders, to, .. } => {
                let other = heap.live(ObjId(own[offset as usize]))?;
                may_change = true;
                (orders.admit(heap.words_from(other)[field as usize] as i32, imm), to, 3)
            }
            Op::ReturnImm { value } => {
                return Some(Evaluation { result: ConditionResult::from_word(value), may_change });
            }
            _ => return None,
        };
        pc = if is_taken { to as usize } else { pc + len };
    }
}
