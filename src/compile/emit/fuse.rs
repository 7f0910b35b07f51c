//! Fusion: a common run of ops becomes one, which spares the interpreter their dispatch.
//!
//! ```text
//! Score += 5;     GetSelf r0 = Score     becomes     AddImmToSelf Score += 5, and skip two ops
//!                 AddImm  r0 = r0 + 5                AddImm       r0 = r0 + 5
//!                 SetSelf Score = r0                 SetSelf      Score = r0
//! ```
//!
//! Nothing moves. The fused op replaces only the first of its run, and the rest stay behind it. So
//! no jump or site changes, a jump into the middle of a run still works, and a fused op that meets
//! a hard case can do just the first op's work and leave the rest to the ops that follow.
//!
//! A fused op may leave out the write to a temporary that the next op of the run uses up. A hoisted
//! constant is in a temporary but is not used up, so a run that begins with a constant does write
//! it, unless the run returns.

use super::Emitter;
use crate::schema::{Address, Op, Orders, Reg, Root};

impl Emitter<'_> {
    /// Fuses the finished code. Its jumps must have their final targets.
    pub(super) fn fuse(&mut self) {
        self.return_instead_of_jumping();
        // Runs may overlap, so all of them are found before any op is replaced.
        let runs: Vec<Option<Op>> = (0..self.ops.len())
            .map(|at| self.fused_run(at).or_else(|| self.fused_chain(at)))
            .collect();
        for (at, run) in runs.iter().enumerate() {
            // A pair would skip its second op, and is worth less than a run that begins there.
            let next_is_unfused = matches!(runs.get(at + 1), Some(None));
            if let Some(op) = run {
                self.ops[at] = *op;
            } else if next_is_unfused && let Some(op) = fused_pair(&self.ops[at..]) {
                self.ops[at] = op;
            }
        }
    }

    /// Replaces each jump to a return with that return.
    fn return_instead_of_jumping(&mut self) {
        for at in 0..self.ops.len() {
            if let Op::Jump { to } = self.ops[at]
                && let end @ (Op::Return | Op::ReturnWord { .. }) = self.ops[to as usize]
            {
                self.ops[at] = end;
            }
        }
    }

    /// Fuses the run that starts at op `at`, if it is an access to a variable, the end of a loop,
    /// a call on another object, or the return of a constant.
    fn fused_run(&self, at: usize) -> Option<Op> {
        match self.ops[at..] {
            [Op::GetSelf { dst, offset }, ref rest @ ..] if self.is_temporary(dst) => {
                let test = self.fused_self_field_test(dst, offset, rest);
                test.or_else(|| fused_self_read(dst, offset, rest))
            }
            [read @ Op::GetField { .. }, jump, ..] => self.fused_field_test(read, jump),
            [Op::OwnSelf { dst, offset }, next, ..] => fused_self_array_write(dst, offset, next),
            [Op::AddImm { dst, a, imm }, ref rest @ ..] if dst == a => {
                let (op, to) = self.fused_loop_end(a, imm, rest)?;
                (to as usize <= at).then_some(op)
            }
            [Op::Bound { dst: bound, index, stride: 1, len }, Op::Load { dst, address }, ..] => {
                let (offset, of_self) = static_array_at(self.addresses[address as usize], bound)?;
                Some(Op::GetItem { dst, bound, index, len, offset, of_self })
            }
            [Op::Bound { dst: bound, index, stride: 1, len }, Op::Store { src, address }, ..]
                if src != bound =>
            {
                let (offset, of_self) = static_array_at(self.addresses[address as usize], bound)?;
                Some(Op::SetItem { src, bound, index, len, offset, of_self })
            }
            [
                Op::Guard { object, at, width, to },
                Op::CallVirtualOn { object: callee, at: frame, slot, .. },
                ..,
            ] if object == callee && at == frame => {
                Some(Op::GuardedCall { object, at, width, slot, to })
            }
            [Op::Word { dst: 0, value }, Op::Return, ..] => Some(Op::ReturnImm { value }),
            _ => None,
        }
    }

    /// Fuses the `read` of a variable of another object with a `jump` that tests it.
    fn fused_field_test(&self, read: Op, jump: Op) -> Option<Op> {
        let Op::GetField { dst, object, offset } = read else { return None };
        if !self.is_temporary(dst) {
            return None;
        }
        if let Op::JumpNone { a, when, to } = jump {
            return (a == dst).then_some(Op::JumpFieldNone { dst, object, offset, when, to });
        }
        let ImmediateJump { imm, orders, to } = ImmediateJump::of(dst, jump)?;
        let offset = offset.try_into().ok()?;
        Some(Op::JumpField { dst, object, offset, imm, orders, to })
    }

    /// The same for the ops of `rest`, if their object has been read into `holder` from the
    /// variable of `self` at `offset`.
    fn fused_self_field_test(&self, holder: Reg, offset: u32, rest: &[Op]) -> Option<Op> {
        let [read, jump, ..] = *rest else { return None };
        let offset = offset.try_into().ok()?;
        match self.fused_field_test(read, jump)? {
            Op::JumpField { object, offset: field, imm, orders, to, .. } if object == holder => {
                Some(Op::JumpSelfField { object, offset, field, imm, orders, to })
            }
            _ => None,
        }
    }

    /// Fuses the two ops at `at`, if the second uses up a temporary that the first has made.
    fn fused_chain(&self, at: usize) -> Option<Op> {
        let [first, second, ..] = self.ops[at..] else { return None };
        let made = chain_result(first).filter(|&made| self.is_temporary(made))?;
        // Of the two operands of a sum, exactly one must be that temporary. This gives the other.
        let other = |a: Reg, b: Reg| match (a == made, b == made) {
            (true, false) => Some(b),
            (false, true) => Some(a),
            _ => None,
        };
        Some(match (first, second) {
            (Op::Add { a, b, .. }, Op::AndImm { dst, a: used, imm }) if used == made => {
                Op::AddAnd { dst, a, b, mask: imm as u32 }
            }
            (Op::Mul { a, b, .. }, Op::Add { dst, a: x, b: y }) => {
                Op::MulAdd { dst, a, b, c: other(x, y)? }
            }
            (Op::MulImm { a, imm, .. }, Op::AddImm { dst, a: used, imm: c }) if used == made => {
                Op::MulImmAddImm { dst, a, imm, c }
            }
            (Op::FloatMul { a, b, .. }, Op::FloatAdd { dst, a: x, b: y }) => {
                Op::FloatMulAdd { dst, a, b, c: other(x, y)? }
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
            (Op::Move { src, .. }, call) => fused_last_argument(made, src, 0, call)?,
            (Op::AddImm { a, imm, .. }, call) => fused_last_argument(made, a, imm, call)?,
            (Op::GetElement { array, index, .. }, jump) => {
                fused_element_test(made, array, index, 0, jump)?
            }
            (Op::GetPart { array, index, offset, width: 1, .. }, jump) => {
                fused_element_test(made, array, index, offset.try_into().ok()?, jump)?
            }
            _ => return None,
        })
    }

    /// Fuses the addition of `step` to the counter `a` with the loop's test, which begins `rest`.
    /// Gives the op, and where it jumps to.
    fn fused_loop_end(&self, a: Reg, step: i32, rest: &[Op]) -> Option<(Op, u32)> {
        let target_while_below = |length: Reg, jump: Op| {
            let LimitJump { limit, is_inclusive, to } = LimitJump::of(a, jump)?;
            (limit == length && !is_inclusive && self.is_temporary(length)).then_some(to)
        };
        match *rest {
            [Op::Length { dst, array }, jump, ..] => {
                let to = target_while_below(dst, jump)?;
                Some((Op::StepToLength { a, step, array, to }, to))
            }
            [Op::GetSelf { dst: read, offset }, Op::Length { dst, array }, jump, ..]
                if read == array && self.is_temporary(read) =>
            {
                let to = target_while_below(dst, jump)?;
                Some((Op::StepToSelfLength { a, step, offset, to }, to))
            }
            [jump, ..] => {
                if let Some(LimitJump { limit, is_inclusive, to }) = LimitJump::of(a, jump) {
                    return Some((Op::Step { a, step, limit, is_inclusive, to }, to));
                }
                let RangeJump { low, span, to } = RangeJump::of(a, jump)?;
                Some((Op::StepWithin { step: step.try_into().ok()?, a, low, span, to }, to))
            }
            [] => None,
        }
    }
}

/// The register that `op` writes, if it is an op that can begin a chain.
fn chain_result(op: Op) -> Option<Reg> {
    match op {
        Op::Word { dst, .. }
        | Op::Move { dst, .. }
        | Op::Add { dst, .. }
        | Op::AddImm { dst, .. }
        | Op::Mul { dst, .. }
        | Op::MulImm { dst, .. }
        | Op::FloatMul { dst, .. }
        | Op::GetSelf { dst, .. }
        | Op::GetElement { dst, .. }
        | Op::GetPart { dst, .. } => Some(dst),
        _ => None,
    }
}

/// Fuses two ops of one kind that need have nothing to do with each other.
fn fused_pair(ops: &[Op]) -> Option<Op> {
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

/// Fuses `dst = a + imm`, which passes an argument, with the `call` that follows it.
fn fused_last_argument(dst: Reg, a: Reg, imm: i32, call: Op) -> Option<Op> {
    match call {
        Op::Call { at, function, .. } => Some(Op::PassAndCall { dst, a, imm, at, function }),
        Op::CallVirtual { at, slot, .. } => Some(Op::PassAndCallVirtual { dst, a, imm, at, slot }),
        _ => None,
    }
}

/// Fuses the read of one word of an element into `dst` with a `jump` that compares that word.
fn fused_element_test(dst: Reg, array: Reg, index: Reg, offset: u8, jump: Op) -> Option<Op> {
    let (less, equal, greater) = (Orders::LESS, Orders::EQUAL, Orders::GREATER);
    // The fused op has the element on its left. `swapped` is for a jump that has it on its right.
    let with_register = |a: Reg, b: Reg, orders: Orders, swapped: Orders, to: u32| {
        let (b, orders) = match (a == dst, b == dst) {
            (true, false) => (b, orders),
            (false, true) => (a, swapped),
            _ => return None,
        };
        Some(Op::JumpPart { dst, array, index, offset, b, orders, to })
    };
    match jump {
        Op::JumpLess { a, b, to } => with_register(a, b, less, greater, to),
        Op::JumpLessOrEqual { a, b, to } => with_register(a, b, !greater, !less, to),
        Op::JumpEqual { a, b, to } => with_register(a, b, equal, equal, to),
        Op::JumpNotEqual { a, b, to } => with_register(a, b, !equal, !equal, to),
        _ => {
            let ImmediateJump { imm, orders, to } = ImmediateJump::of(dst, jump)?;
            let imm = imm.try_into().ok()?;
            Some(Op::JumpPartImm { dst, array, index, offset, imm, orders, to })
        }
    }
}

/// Fuses the read of the variable of `self` at `offset`, into the temporary `read`, with the ops of
/// `rest` that use it.
fn fused_self_read(read: Reg, offset: u32, rest: &[Op]) -> Option<Op> {
    match *rest {
        [change, Op::SetSelf { src, offset: written }, ..]
            if src == read
                && written == offset
                && let Some(op) = fused_self_sum(read, offset, change) =>
        {
            Some(op)
        }
        [Op::GetField { dst, object, offset: field }, ..] if object == read => {
            Some(Op::GetSelfField { dst, object, offset, field })
        }
        [
            Op::CastObject { dst: cast, src, class },
            Op::GetField { dst, object, offset: field },
            ..,
        ] if src == read && object == cast => {
            let (offset, field) = (offset.try_into().ok()?, field.try_into().ok()?);
            Some(Op::GetCastField { dst, read, object, offset, field, class })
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
            let RangeJump { low, span, to } = RangeJump::of(read, jump)?;
            Some(Op::JumpSelfWithin { offset: offset.try_into().ok()?, low, span, to })
        }
        [] => None,
    }
}

/// The op for `+=` on a variable of `self`, if `change` adds something to the temporary `read`.
fn fused_self_sum(read: Reg, offset: u32, change: Op) -> Option<Op> {
    match change {
        Op::AddImm { dst, a, imm } if dst == read && a == read => {
            Some(Op::AddImmToSelf { dst, offset, imm })
        }
        Op::Add { dst, a, b } if dst == read && a == read && b != read => {
            Some(Op::AddToSelf { dst, offset, b })
        }
        Op::FloatAdd { dst, a, b } if dst == read && a == read && b != read => {
            Some(Op::FloatAddToSelf { dst, offset, b })
        }
        _ => None,
    }
}

/// Fuses the lookup of the array of `self` at `offset`, into `owned`, with a write into it.
fn fused_self_array_write(owned: Reg, offset: u32, next: Op) -> Option<Op> {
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

/// If `address` is a single word of a static array, indexed by `bound`, this gives where the array
/// starts, and whether that is in `self` as opposed to the frame.
fn static_array_at(address: Address, bound: Reg) -> Option<(u32, bool)> {
    if address.index != Some(bound) || address.width != 1 {
        return None;
    }
    match address.root {
        Root::This => Some((address.offset, true)),
        Root::Frame => Some((address.offset, false)),
        _ => None,
    }
}

/// A jump that is taken while a counter is below the register `limit`.
struct LimitJump {
    limit: Reg,
    /// It is also taken when the two are equal.
    is_inclusive: bool,
    to: u32,
}

impl LimitJump {
    fn of(counter: Reg, jump: Op) -> Option<LimitJump> {
        let (a, limit, is_inclusive, to) = match jump {
            Op::JumpLess { a, b, to } => (a, b, false, to),
            Op::JumpLessOrEqual { a, b, to } => (a, b, true, to),
            _ => return None,
        };
        (a == counter).then_some(LimitJump { limit, is_inclusive, to })
    }
}

/// A jump that is taken if an int and `imm` are in one of the `orders`.
struct ImmediateJump {
    imm: i32,
    orders: Orders,
    to: u32,
}

impl ImmediateJump {
    fn of(tested: Reg, jump: Op) -> Option<ImmediateJump> {
        let (a, imm, orders, to) = match jump {
            Op::JumpLessImm { a, imm, to } => (a, imm, Orders::LESS, to),
            Op::JumpLessOrEqualImm { a, imm, to } => (a, imm, !Orders::GREATER, to),
            Op::JumpGreaterImm { a, imm, to } => (a, imm, Orders::GREATER, to),
            Op::JumpGreaterOrEqualImm { a, imm, to } => (a, imm, !Orders::LESS, to),
            Op::JumpEqualImm { a, imm, to } => (a, imm, Orders::EQUAL, to),
            Op::JumpNotEqualImm { a, imm, to } => (a, imm, !Orders::EQUAL, to),
            _ => return None,
        };
        (a == tested).then_some(ImmediateJump { imm, orders, to })
    }
}

/// A jump that is taken for the ints from `low` to `low + span`, wrapping round at the end. Every
/// comparison with an immediate has this form, so one fused op serves all six.
struct RangeJump {
    low: u32,
    span: u32,
    to: u32,
}

impl RangeJump {
    fn of(tested: Reg, jump: Op) -> Option<RangeJump> {
        let ImmediateJump { imm, orders, to } = ImmediateJump::of(tested, jump)?;
        let admits = |order: Orders| orders.contains(order);
        // The range stops one short of `imm`, unless that is in it.
        let gap = i32::from(!admits(Orders::EQUAL));
        let (low, high) = match (admits(Orders::LESS), admits(Orders::GREATER)) {
            (true, false) => (i32::MIN, imm.checked_sub(gap)?),
            (false, true) => (imm.checked_add(gap)?, i32::MAX),
            // `==` is a range of one int, and `!=` wraps round to leave out just that one.
            _ => (imm.wrapping_add(gap), imm.wrapping_sub(gap)),
        };
        Some(RangeJump { low: low as u32, span: high.wrapping_sub(low) as u32, to })
    }
}
