//! Common runs of ops become one, which spares the interpreter their dispatch.
//!
//! Nothing moves: the fused op replaces the first of its run, and the rest stay behind it. It may leave
//! out the write to a temporary that the next op of the run uses up. A constant that is loaded before a loop is
//! not used up, so a run that begins with a constant writes it, unless it returns.

use super::Emitter;
use crate::schema::{Address, Op, Orders, Reg, Root};

impl Emitter<'_> {
    /// Jumps must have their final targets.
    pub(super) fn fuse(&mut self) {
        let runs: Vec<Option<Op>> =
            (0..self.ops.len()).map(|at| self.run_at(at).or_else(|| self.chain_at(at))).collect();
        for (at, run) in runs.iter().enumerate() {
            // A pair is worth less than the run that its second op begins.
            let pair = || runs.get(at + 1)?.is_none().then(|| pair(&self.ops[at..]))?;
            self.ops[at] = run.or_else(pair).unwrap_or(self.ops[at]);
        }
    }

    fn run_at(&self, at: usize) -> Option<Op> {
        let ops = &self.ops[at..];
        match *ops {
            [Op::GetSelf { dst, offset }, ..] if self.is_temporary(dst) => {
                after_reading(dst, offset, &ops[1..])
            }
            [Op::SetElement { src, array, index }, Op::Add { .. } | Op::AddImm { .. }, ..]
                if src != index =>
            {
                let (counter, to, has_fixed_pace) = match self.run_at(at + 1)? {
                    Op::Step { a, limit, to, .. } => (a, to, limit != a),
                    Op::StepBy { a, step, limit, to, .. } => (a, to, limit != a && step != a),
                    Op::StepWithin { a, to, .. } | Op::StepToLength { a, to, .. } => (a, to, true),
                    _ => return None,
                };
                (counter == index && to as usize == at && has_fixed_pace).then_some(Op::Fill {
                    src,
                    array,
                    index,
                })
            }
            [Op::OwnSelf { dst, offset }, next, ..] => after_owning(dst, offset, next),
            [Op::AddImm { dst, a, imm }, ..] if dst == a => {
                self.step(a, imm, &ops[1..]).filter(|&(_, to)| to as usize <= at).map(|(op, _)| op)
            }
            [Op::Add { dst, a, b: step }, next, ..] if dst == a => {
                let (limit, is_inclusive, to) =
                    limit_of(a, next).filter(|&(.., to)| to as usize <= at)?;
                Some(Op::StepBy { a, step, limit, is_inclusive, to })
            }
            [Op::Bound { dst: bound, index, stride: 1, len }, Op::Load { dst, address }, ..] => {
                let (offset, of_self) = item(self.addresses[address as usize], bound)?;
                Some(Op::GetItem { dst, bound, index, len, offset, of_self })
            }
            [Op::Bound { dst: bound, index, stride: 1, len }, Op::Store { src, address }, ..]
                if src != bound =>
            {
                let (offset, of_self) = item(self.addresses[address as usize], bound)?;
                Some(Op::SetItem { src, bound, index, len, offset, of_self })
            }
            [
                Op::Guard { object, at, width, to },
                Op::CallVirtualOn { object: callee, at: frame, slot, .. },
                ..,
            ] => ((object, at) == (callee, frame)).then_some(Op::GuardedCall {
                object,
                at,
                width,
                slot,
                to,
            }),
            _ => None,
        }
    }

    /// Two ops, of which the second uses up the result of the first.
    fn chain_at(&self, at: usize) -> Option<Op> {
        let [first, second, ..] = self.ops[at..] else { return None };
        let (Op::Word { dst: made, .. }
        | Op::Move { dst: made, .. }
        | Op::Add { dst: made, .. }
        | Op::AddImm { dst: made, .. }
        | Op::Mul { dst: made, .. }
        | Op::MulImm { dst: made, .. }
        | Op::FloatMul { dst: made, .. }
        | Op::Scale { dst: made, .. }
        | Op::GetSelf { dst: made, .. }
        | Op::GetElement { dst: made, .. }
        | Op::GetPart { dst: made, .. }) = first
        else {
            return None;
        };
        // The operand of a sum that is not that result.
        let other =
            |a: Reg, b: Reg| ((a == made) != (b == made)).then_some(if a == made { b } else { a });
        Some(match (first, second) {
            _ if !self.is_temporary(made) => return None,
            (Op::Add { a, b, .. }, Op::AndImm { dst, a: used, imm }) if used == made => {
                Op::AddAnd { dst, a, b, mask: imm as u32 }
            }
            (Op::AddImm { a, imm, .. }, Op::AndImm { dst, a: used, imm: mask }) if used == made => {
                Op::AddImmAnd { dst, a, imm, mask: mask as u32 }
            }
            (Op::Mul { a, b, .. }, Op::Add { dst, a: x, b: y }) => {
                Op::MulAdd { dst, a, b, c: other(x, y)? }
            }
            (Op::MulImm { a, imm, .. }, Op::Add { dst, a: x, b: y }) => {
                Op::MulImmAdd { dst, a, imm, c: other(x, y)? }
            }
            (Op::MulImm { a, imm, .. }, Op::AddImm { dst, a: used, imm: c }) if used == made => {
                Op::MulImmAddImm { dst, a, imm, c }
            }
            (Op::FloatMul { a, b, .. }, Op::FloatAdd { dst, a: x, b: y }) => {
                Op::FloatMulAdd { dst, a, b, c: other(x, y)? }
            }
            (Op::Scale { a, b, .. }, Op::VectorAdd { dst, a: x, b: y }) => {
                Op::ScaleAdd { dst, a, b, c: other(x, y)? }
            }
            (Op::Word { value, .. }, Op::SetSelf { src, offset }) if src == made => {
                Op::SetSelfImm { dst: made, value, offset }
            }
            (Op::Word { value, .. }, Op::ReturnWord { src }) if src == made => {
                Op::ReturnImm { value }
            }
            (Op::GetSelf { offset, .. }, Op::ReturnWord { src }) if src == made => {
                Op::ReturnSelf { offset }
            }
            (Op::Add { a, b, .. }, Op::ReturnWord { src }) if src == made => Op::ReturnSum { a, b },
            (Op::Move { src, .. }, call) => pass(made, src, 0, call)?,
            (Op::AddImm { a, imm, .. }, call) => pass(made, a, imm, call)?,
            (Op::GetElement { array, index, .. }, jump) => {
                compare_part(made, array, index, 0, jump)?
            }
            (Op::GetPart { array, index, offset, width: 1, .. }, jump) => {
                compare_part(made, array, index, offset.try_into().ok()?, jump)?
            }
            _ => return None,
        })
    }

    /// The end of a loop whose counter is `a`, and where it jumps.
    fn step(&self, a: Reg, step: i32, rest: &[Op]) -> Option<(Op, u32)> {
        let reaches = |length: Reg, jump: Op| {
            limit_of(a, jump).filter(|&(limit, is_inclusive, _)| {
                limit == length && !is_inclusive && self.is_temporary(length)
            })
        };
        match *rest {
            [Op::Length { dst, array }, jump, ..] => {
                reaches(dst, jump).map(|(.., to)| (Op::StepToLength { a, step, array, to }, to))
            }
            [Op::GetSelf { dst: read, offset }, Op::Length { dst, array }, jump, ..]
                if read == array && self.is_temporary(read) =>
            {
                reaches(dst, jump)
                    .map(|(.., to)| (Op::StepToSelfLength { a, step, offset, to }, to))
            }
            [jump, ..] if let Some((limit, is_inclusive, to)) = limit_of(a, jump) => {
                Some((Op::Step { a, step, limit, is_inclusive, to }, to))
            }
            [jump, ..] => {
                let (low, span, to) = range_of(a, jump)?;
                Some((Op::StepWithin { step: step.try_into().ok()?, a, low, span, to }, to))
            }
            [] => None,
        }
    }
}

fn pair(ops: &[Op]) -> Option<Op> {
    match *ops {
        [Op::Move { dst: a, src: from_a }, Op::Move { dst: b, src: from_b }, ..] => {
            Some(Op::MoveTwo { dst: [a, b], src: [from_a, from_b] })
        }
        [Op::GetSelf { dst: a, offset: from_a }, Op::GetSelf { dst: b, offset: from_b }, ..] => {
            Some(Op::GetSelfTwo { dst: [a, b], offset: [from_a, from_b] })
        }
        _ => None,
    }
}

fn pass(dst: Reg, a: Reg, imm: i32, call: Op) -> Option<Op> {
    match call {
        Op::Call { at, function, .. } => Some(Op::PassAndCall { dst, a, imm, at, function }),
        Op::CallVirtual { at, slot, .. } => Some(Op::PassAndCallVirtual { dst, a, imm, at, slot }),
        _ => None,
    }
}

fn compare_part(dst: Reg, array: Reg, index: Reg, offset: u8, jump: Op) -> Option<Op> {
    let (less, equal, greater) = (Orders::LESS, Orders::EQUAL, Orders::GREATER);
    let with = |a: Reg, b: Reg, orders: Orders, swapped: Orders, to: u32| {
        let (b, orders) =
            if a == dst { (b, orders) } else { Some((a, swapped)).filter(|_| b == dst)? };
        (b != dst).then_some(Op::JumpPart { dst, array, index, offset, b, orders, to })
    };
    let with_imm = |a: Reg, imm: i32, orders: Orders, to: u32| {
        (a == dst).then_some(Op::JumpPartImm {
            dst,
            array,
            index,
            offset,
            imm: imm.try_into().ok()?,
            orders,
            to,
        })
    };
    match jump {
        Op::JumpLess { a, b, to } => with(a, b, less, greater, to),
        Op::JumpLessOrEqual { a, b, to } => with(a, b, !greater, !less, to),
        Op::JumpEqual { a, b, to } => with(a, b, equal, equal, to),
        Op::JumpNotEqual { a, b, to } => with(a, b, !equal, !equal, to),
        Op::JumpLessImm { a, imm, to } => with_imm(a, imm, less, to),
        Op::JumpLessOrEqualImm { a, imm, to } => with_imm(a, imm, !greater, to),
        Op::JumpGreaterImm { a, imm, to } => with_imm(a, imm, greater, to),
        Op::JumpGreaterOrEqualImm { a, imm, to } => with_imm(a, imm, !less, to),
        Op::JumpEqualImm { a, imm, to } => with_imm(a, imm, equal, to),
        Op::JumpNotEqualImm { a, imm, to } => with_imm(a, imm, !equal, to),
        _ => None,
    }
}

/// The run that begins by reading a variable of `self` into the temporary `read`.
fn after_reading(read: Reg, offset: u32, rest: &[Op]) -> Option<Op> {
    match *rest {
        [change, Op::SetSelf { src, offset: written }, ..]
            if (src, written) == (read, offset)
                && let Some(op) = sum(read, offset, change) =>
        {
            Some(op)
        }
        [Op::Length { dst, array }, ..] if array == read => Some(Op::SelfLength { dst, offset }),
        [Op::GetElement { dst, array, index }, ..] if array == read && index != read => {
            Some(Op::GetSelfElement { dst, array, index, offset })
        }
        [Op::GetPart { dst, array, index, offset: part, width }, ..]
            if array == read && index != read =>
        {
            Some(Op::GetSelfPart { dst, array, index, offset, part, width })
        }
        [Op::JumpNone { a, when, to }, ..] if a == read => {
            Some(Op::JumpSelfNone { offset, when, to })
        }
        [jump, ..] => {
            let (low, span, to) = range_of(read, jump)?;
            Some(Op::JumpSelfWithin { offset: offset.try_into().ok()?, low, span, to })
        }
        [] => None,
    }
}

fn sum(read: Reg, offset: u32, change: Op) -> Option<Op> {
    match change {
        Op::AddImm { dst, a, imm } if [dst, a] == [read; 2] => {
            Some(Op::AddImmToSelf { dst, offset, imm })
        }
        Op::Add { dst, a, b } if [dst, a] == [read; 2] && b != read => {
            Some(Op::AddToSelf { dst, offset, b })
        }
        Op::FloatAdd { dst, a, b } if [dst, a] == [read; 2] && b != read => {
            Some(Op::FloatAddToSelf { dst, offset, b })
        }
        _ => None,
    }
}

fn after_owning(owned: Reg, offset: u32, next: Op) -> Option<Op> {
    match next {
        Op::SetElement { src, array, index } if array == owned => {
            Some(Op::SetSelfElement { src, array, index, offset })
        }
        Op::SetPart { src, array, index, offset: part, width, .. } if array == owned => {
            Some(Op::SetSelfPart { src, array, index, offset, part, width })
        }
        _ => None,
    }
}

/// Where a static array of single words starts, and whether that is in `self` and not in the frame.
fn item(address: Address, bound: Reg) -> Option<(u32, bool)> {
    let is_it = address.index == Some(bound)
        && address.width == 1
        && matches!(address.root, Root::This | Root::Frame);
    is_it.then_some((address.offset, matches!(address.root, Root::This)))
}

/// Of a jump that is taken while `counter` is below a register: that, whether it may be equal, and the target.
fn limit_of(counter: Reg, jump: Op) -> Option<(Reg, bool, u32)> {
    match jump {
        Op::JumpLess { a, b, to } if a == counter => Some((b, false, to)),
        Op::JumpLessOrEqual { a, b, to } if a == counter => Some((b, true, to)),
        _ => None,
    }
}

/// Of a jump that compares `tested` with an immediate: the lowest value for which it is taken, how many
/// more follow that, going round at the end of the ints, and the target.
fn range_of(tested: Reg, jump: Op) -> Option<(u32, u32, u32)> {
    let (a, low, high, to) = match jump {
        Op::JumpLessImm { a, imm, to } => (a, i32::MIN, imm.checked_sub(1)?, to),
        Op::JumpLessOrEqualImm { a, imm, to } => (a, i32::MIN, imm, to),
        Op::JumpGreaterImm { a, imm, to } => (a, imm.checked_add(1)?, i32::MAX, to),
        Op::JumpGreaterOrEqualImm { a, imm, to } => (a, imm, i32::MAX, to),
        Op::JumpEqualImm { a, imm, to } => (a, imm, imm, to),
        Op::JumpNotEqualImm { a, imm, to } => (a, imm.wrapping_add(1), imm.wrapping_sub(1), to),
        _ => return None,
    };
    (a == tested).then_some((low as u32, high.wrapping_sub(low) as u32, to))
}
