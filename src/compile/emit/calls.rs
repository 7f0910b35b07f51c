//! Calls: the object, the arguments, and copying `out` arguments in and back.
//!
//! A callee's frame starts at the top of the caller's temporaries. So an argument is computed
//! straight into the callee's parameter, and the result is found where the frame began. An `out`
//! argument is no reference: its value is copied in, and copied back after the call.
//!
//! ```text
//! // int Take(int Count, out int Left), with the locals Got in r0 and Stock in r1
//! Got = Take(3, Stock);       Word        r3 = 3      the frame starts at r2, with the result
//!                             Move        r4 = r1     Stock is copied in
//!                             CallVirtual at r2
//!                             Move        r1 = r4     and copied back
//!                             Move        r0 = r2
//! ```
//!
//! The place of an `out` argument is found once, before the call. For `Other.Slots[I]` that takes
//! registers, which must outlast the call and so must lie below the callee's frame. Then the call
//! is *staged*: all the arguments are first evaluated in order into temporaries, and the frame is
//! filled in above them.
//!
//! A call through `None` evaluates no argument. Its `Guard` zeroes the result, and jumps past
//! the arguments and the call.

use super::places::{VariablePlace, object_site};
use super::{Emitter, after, site};
use crate::compile::tree::{Argument, Call, Dispatch, Kind, LocalId, TypedExpr};
use crate::schema::{CallFlags, Flags, Function, Op, Reg, Site, SiteKind, Type};

/// How the arguments of one call are passed.
#[derive(Clone, Copy)]
struct CallPlan<'c> {
    call: &'c Call,
    is_staged: bool,
    /// `out` arguments are read only after all the others have been evaluated. Native operators
    /// work in place, so `X += X++` must see what its right side has done.
    copies_in_last: bool,
    /// Arguments may share their arrays with variables. A native only reads its arguments, so they
    /// need no copy unless evaluating another can change them.
    may_share_arrays: bool,
}

/// What has been done for an argument before the callee's frame is filled in.
enum PreparedArgument<'c> {
    Omitted,
    /// It is yet to be evaluated.
    Unevaluated(&'c TypedExpr),
    /// Its value is in this temporary.
    Staged(Reg),
    /// Its place has been found. `staged` has its value, if that has been read already.
    Out {
        place: VariablePlace,
        staged: Option<Reg>,
    },
}

impl Emitter<'_> {
    /// Emits `call`, which is the expression `whole`. If the result is used, it is left in `dst`.
    pub(super) fn call(&mut self, call: &Call, whole: &TypedExpr, dst: Option<Reg>) {
        if let Some(dst) = dst
            && let Some(op) = self.op_for_native(call, dst)
        {
            return self.emit_at(op, site(whole.word));
        }
        let function = &self.schema[call.function];
        let width = self.schema.width(function.returns);
        let plan = self.plan_call(call);

        let staged_result = self.reserve_result(plan, dst, width);
        let mut object = None;
        if let Some(value) = &call.object {
            let must_last = call.values().any(|argument| argument.writes_locals);
            object = Some(self.operand(value, must_last));
        }
        // Both ways out, with the call and without it, leave the result here.
        let result = staged_result.unwrap_or(self.first_free as Reg);
        let skipped = self.new_label();
        if let Some((object, value)) = object.zip(call.object.as_ref()) {
            let guard = Op::Guard { object, at: result, width: width as u16, to: skipped.0 };
            self.emit_at(guard, object_site(value));
        }

        let prepared = self.prepare_arguments(plan);
        let frame = self.temporary(width);
        self.fill_frame(plan, &prepared, frame);
        if function.flags.contains(Flags::LATENT) {
            // An argument may have changed the state, and then no wait must begin.
            self.emit(Op::Checkpoint);
        }
        let kind = if dst.is_some() { SiteKind::ResultUsed } else { SiteKind::Plain };
        self.emit_at(self.call_op(call, object, frame), Site { kind, ..site(whole.word) });

        for (argument, param) in prepared.iter().zip(&function.params) {
            if let PreparedArgument::Out { place, .. } = argument {
                self.store_back(place, after(frame, param.offset));
            }
        }
        self.copy(result, frame, width);
        self.place_label(skipped);
        if let Some(dst) = dst {
            self.copy(dst, result, width);
        }
    }

    /// If `call` is of a native that has an op of its own, this evaluates the arguments and gives
    /// that op. Game code calls these few all the time, and they cost less than a call does.
    fn op_for_native(&mut self, call: &Call, dst: Reg) -> Option<Op> {
        let function = &self.schema[call.function];
        let is_library =
            self.schema.has_fixed_library && self.schema[function.class].parent.is_none();
        if !self.optimises
            || call.object.is_some()
            || !is_library
            || !self.is_plain_native(function)
        {
            return None;
        }
        let signature = (self.schema.text(function.name), function.returns);
        if let [Argument::Value(value)] = &call.arguments[..] {
            let is_vector = value.ty == self.schema.vector();
            let op: fn(Reg, Reg) -> Op = match signature {
                // The sign of a float is its highest bit.
                ("Abs", Type::Float) => |dst, a| Op::AndImm { dst, a, imm: i32::MAX },
                ("VSize", Type::Float) if is_vector => |dst, src| Op::Size { dst, src },
                ("Normal", ty) if is_vector && ty == value.ty => |dst, src| Op::Normal { dst, src },
                _ => return None,
            };
            return Some(op(dst, self.input(value, false)));
        }
        let [Argument::Value(first), Argument::Value(second)] = &call.arguments[..] else {
            return None;
        };
        let op: fn(Reg, Reg, Reg) -> Op = match signature {
            ("Min", Type::Int) => |dst, a, b| Op::Min { dst, a, b },
            ("Max", Type::Int) => |dst, a, b| Op::Max { dst, a, b },
            ("FMin", Type::Float) => |dst, a, b| Op::FloatMin { dst, a, b },
            ("FMax", Type::Float) => |dst, a, b| Op::FloatMax { dst, a, b },
            _ => return None,
        };
        let a = self.input(first, second.writes_locals);
        let b = self.input(second, false);
        Some(op(dst, a, b))
    }

    fn plan_call<'c>(&self, call: &'c Call) -> CallPlan<'c> {
        let flags = self.schema[call.function].flags;
        let needs_registers = |argument: &Argument| match argument {
            Argument::Out(target) => !self.is_fixed_place(target),
            _ => false,
        };
        CallPlan {
            call,
            is_staged: !self.optimises || call.arguments.iter().any(needs_registers),
            copies_in_last: flags.contains(Flags::NATIVE),
            may_share_arrays: self.optimises
                && flags.contains(Flags::NATIVE | Flags::FINAL)
                && !call.has_out_arguments()
                && !call.values().skip(1).any(has_effects),
        }
    }

    /// Gives a staged call a temporary for its result, below everything else that it takes. Any
    /// other call leaves its result where its frame starts, and this gives `None`.
    fn reserve_result(&mut self, plan: CallPlan<'_>, dst: Option<Reg>, width: u32) -> Option<Reg> {
        let dst = dst.filter(|&dst| self.is_temporary(dst));
        if plan.is_staged {
            return Some(dst.unwrap_or_else(|| self.temporary(width)));
        }
        // If the result is wanted at the top of the stack, the frame can start right there.
        if let Some(dst) = dst
            && u32::from(dst) + width == self.first_free
        {
            self.first_free = dst.into();
        }
        None
    }

    /// Finds the place of each `out` argument, and in a staged call evaluates the others too.
    fn prepare_arguments<'c>(&mut self, plan: CallPlan<'c>) -> Vec<PreparedArgument<'c>> {
        let mut prepared = Vec::with_capacity(plan.call.arguments.len());
        for (index, argument) in plan.call.arguments.iter().enumerate() {
            prepared.push(match argument {
                Argument::Omitted => PreparedArgument::Omitted,
                Argument::Value(value) if plan.is_staged => {
                    PreparedArgument::Staged(self.push_argument(plan, value))
                }
                Argument::Value(value) => PreparedArgument::Unevaluated(value),
                Argument::Out(target) => {
                    let place = self.place(target, true);
                    let mut staged = None;
                    if plan.is_staged && !plan.copies_in_last {
                        let register = self.temporary(self.schema.width(target.ty));
                        self.copy_in(plan.call, index, &place, register);
                        staged = Some(register);
                    }
                    PreparedArgument::Out { place, staged }
                }
            });
        }
        prepared
    }

    /// Takes the registers of the parameters of the callee, whose frame starts at `frame`, and
    /// gives each its value.
    fn fill_frame(&mut self, plan: CallPlan<'_>, prepared: &[PreparedArgument<'_>], frame: Reg) {
        let params = &self.schema[plan.call.function].params;
        for (index, (argument, param)) in prepared.iter().zip(params).enumerate() {
            let width = self.schema.width(param.ty);
            match *argument {
                PreparedArgument::Omitted => {
                    let register = self.temporary(width);
                    self.zero(register, width);
                }
                PreparedArgument::Unevaluated(value) => {
                    self.push_argument(plan, value);
                }
                PreparedArgument::Staged(src) | PreparedArgument::Out { staged: Some(src), .. } => {
                    let register = self.temporary(width);
                    self.copy(register, src, width);
                }
                PreparedArgument::Out { ref place, staged: None } => {
                    let register = self.temporary(width);
                    if !plan.copies_in_last {
                        self.copy_in(plan.call, index, place, register);
                    }
                }
            }
        }
        if !plan.copies_in_last {
            return;
        }
        for (index, (argument, param)) in prepared.iter().zip(params).enumerate() {
            if let PreparedArgument::Out { place, .. } = argument {
                self.copy_in(plan.call, index, place, after(frame, param.offset));
            }
        }
    }

    /// Evaluates an argument into a new temporary.
    fn push_argument(&mut self, plan: CallPlan<'_>, value: &TypedExpr) -> Reg {
        let register = self.temporary(self.schema.width(value.ty));
        if plan.may_share_arrays {
            self.evaluate(value, register);
        } else {
            self.evaluate_owned(value, register);
        }
        register
    }

    /// Reads the `out` argument at `index`, whose place has been found, into `register`.
    fn copy_in(&mut self, call: &Call, index: usize, place: &VariablePlace, register: Reg) {
        let target = call.arguments[index].expr().expect("an `out` argument is given");
        self.load_to_change(place, register);
        if !self.may_lend(call, index, target) {
            self.unshare(register, target.ty, target.span);
        }
    }

    /// Whether the callee may work on the arrays of its `out` argument `target`, and not on copies.
    ///
    /// It cannot see the caller's locals, so a local's arrays will do. But then nothing else may
    /// change them before they are copied back: no later argument, and no other `out` argument,
    /// which would grow them on the way in and write into them on the way back.
    fn may_lend(&self, call: &Call, index: usize, target: &TypedExpr) -> bool {
        let Kind::Local(local) = target.kind else { return false };
        let overlaps = |argument: &&Argument| match argument {
            Argument::Out(other) => local_of(other) == Some(local),
            _ => false,
        };
        let mut later = call.arguments[index + 1..].iter().filter_map(Argument::expr);
        self.optimises
            && !later.any(|value| value.writes_locals)
            && call.arguments.iter().filter(overlaps).count() == 1
    }

    /// Picks the op for a call whose frame starts `at` that register.
    fn call_op(&self, call: &Call, object: Option<Reg>, at: Reg) -> Op {
        let function = call.function;
        let declared = &self.schema[function];
        // A bit for each argument tells a native which of its optional parameters were given.
        let mut given = 0;
        for (index, argument) in call.arguments.iter().enumerate() {
            if argument.expr().is_some() {
                given |= 1 << index;
            }
        }
        // `Global` and `Super` run on `self`, even where a cast of it has been put in `object`.
        let object = object.filter(|_| call.dispatch == Dispatch::Normal);
        match (object, declared.slot, call.dispatch) {
            (Some(object), Some(slot), _) => Op::CallVirtualOn { object, at, given, slot },
            (Some(object), None, _) => Op::CallOn { object, at, given, function },
            (None, ..) if self.optimises && self.is_plain_native(declared) => {
                Op::CallNative { at, given, function }
            }
            (None, Some(slot), Dispatch::Normal) => Op::CallVirtual { at, given, slot },
            (None, Some(slot), Dispatch::Global) => Op::CallGlobal { at, given, slot },
            (None, _, dispatch) => {
                Op::Call { at, given, direct: dispatch == Dispatch::Super, function }
            }
        }
    }

    /// Whether `function` is a native that nothing can override, disable or send elsewhere.
    fn is_plain_native(&self, function: &Function) -> bool {
        function.flags.contains(Flags::NATIVE | Flags::FINAL)
            && !function.flags.intersects(Flags::SINGULAR | Flags::PREDICTED)
            && function.rule.is_none()
            && function.delegate.is_none()
            && CallFlags::probe(self.schema.text(function.name)) == 0
    }
}

/// The local that a place is, or is a part of.
fn local_of(place: &TypedExpr) -> Option<LocalId> {
    match &place.kind {
        Kind::Local(local) => Some(*local),
        Kind::Member(base, _) | Kind::Index(base, _) | Kind::Length(base) | Kind::Convert(base) => {
            local_of(base)
        }
        _ => None,
    }
}

/// Whether evaluating `value` may change any variable.
fn has_effects(value: &TypedExpr) -> bool {
    value.writes_locals
        || matches!(value.kind, Kind::Call(_) | Kind::New(_))
        || value.any_child(has_effects)
}
