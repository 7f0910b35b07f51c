//! Runs replication conditions, most of them without entering the interpreter.
//!
//! A server asks for many conditions in each tick, since a variable that a client must not have
//! stays owed to it. Nearly all are like `bNetOwner && Role == ROLE_Authority`, which compiles to a
//! few jumps. Following those takes a fraction of the time of a call.

use super::{Host, Vm};
use crate::heap::{Heap, ObjId};
use crate::schema::{ConditionResult, Op, RuleId};

impl<H: Host> Vm<H> {
    /// Evaluates a condition on the actor as it is.
    #[inline]
    pub fn condition(&mut self, actor: ObjId, rule: RuleId) -> ConditionResult {
        let function = self.schema()[rule].condition;
        let ops = &self.callees.as_slice()[function.0 as usize].ops;
        ConditionResult::from_word(match follow_jumps(ops, &self.heap, actor) {
            Some(result) => result,
            None => self.invoke(actor, function, true, |_, _| {})[0],
        })
    }
}

/// What a condition returns, if it only tests variables on the way there. It gives `None` at any
/// other op, and at one that would warn. A condition has no loop, so this ends.
#[inline]
fn follow_jumps(ops: &[Op], heap: &Heap, actor: ObjId) -> Option<u32> {
    let own = heap.words_from(actor);
    let mut pc = 0;
    loop {
        // Each of these is a fused op, which stands for `len` ops.
        let (is_taken, to, len) = match *ops.get(pc)? {
            Op::JumpSelfWithin { offset, low, span, to } => {
                (own[offset as usize].wrapping_sub(low) <= span, to, 2)
            }
            Op::JumpSelfNone { offset, when, to } => {
                (heap.is_live(ObjId(own[offset as usize])) != when, to, 2)
            }
            Op::JumpSelfField { offset, field, imm, orders, to, .. } => {
                let holder = heap.live(ObjId(own[offset as usize]))?;
                (orders.admit(heap.words_from(holder)[field as usize] as i32, imm), to, 3)
            }
            Op::ReturnImm { value } => return Some(value),
            _ => return None,
        };
        pc = if is_taken { to as usize } else { pc + len };
    }
}
