//! Calls: the object, the arguments, and copying `out` arguments in and back.

use super::places::{Place, object_site};
use super::{Emitter, after, site};
use crate::compile::tree::{Argument, Call, Dispatch, Expr, Kind, LocalId};
use crate::schema::{CallFlags, Flags, Op, Reg, Site, SiteKind};

/// An argument that has been dealt with before the callee's frame was laid out.
enum Prepared {
    Nothing,
    Value(Reg),
    /// With its value, if that has been copied in already.
    Out(Place, Option<Reg>),
}

impl Emitter<'_> {
    /// Leaves the result of `whole`, which is `call`, in `dst` if there is one.
    pub(super) fn call(&mut self, call: &Call, whole: &Expr, dst: Option<Reg>) {
        let function = &self.schema[call.function];
        let width = self.schema.width(function.returns);
        let values = || call.arguments.iter().filter_map(Argument::expr);
        let has_outs = call.arguments.iter().any(|argument| matches!(argument, Argument::Out(_)));
        let is_indirect = |argument: &Argument| matches!(argument, Argument::Out(target) if !self.is_fixed_place(target));
        let needs_staging = !self.optimises || call.arguments.iter().any(is_indirect);
        // If the result is wanted at the top of the stack, the frame can start right there.
        if let Some(dst) = dst.filter(|&dst| {
            self.is_temporary(dst) && u32::from(dst) + width == self.next && !needs_staging
        }) {
            self.next = dst.into();
        }
        let result = if needs_staging {
            dst.filter(|&dst| self.is_temporary(dst)).unwrap_or_else(|| self.temporary(width))
        } else {
            0
        };
        let object = call.object.as_ref().map(|object| {
            (self.operand(object, values().any(|value| value.writes_locals)), object_site(object))
        });
        let (skipped, result) =
            (self.new_label(), if needs_staging { result } else { self.next as Reg });
        if let Some((object, site)) = object {
            self.emit_at(
                Op::Guard { object, at: result, width: width as u16, to: skipped.0 },
                site,
            );
        }

        // The registers that say where an `out` argument goes must outlast the call, so they lie
        // below its frame, and the arguments before them wait there too.
        // Native operators work in place, so they must see what their other operand has changed.
        let copies_in_last = function.flags.contains(Flags::NATIVE);
        // Natives only read their arguments, which need no copy unless another argument can change them.
        let may_borrow = self.optimises
            && function.flags.contains(Flags::NATIVE | Flags::FINAL)
            && !has_outs
            && !values().skip(1).any(has_effects);
        let prepared: Vec<Prepared> = call
            .arguments
            .iter()
            .enumerate()
            .map(|(index, argument)| match argument {
                Argument::Out(target) => {
                    let place = self.place(target, true);
                    let value = (needs_staging && !copies_in_last)
                        .then(|| self.temporary(self.schema.width(target.ty)));
                    value
                        .into_iter()
                        .for_each(|register| self.copy_in(call, index, &place, register));
                    Prepared::Out(place, value)
                }
                Argument::Value(value) if needs_staging => {
                    Prepared::Value(self.argument(value, may_borrow))
                }
                _ => Prepared::Nothing,
            })
            .collect();
        let at = self.temporary(width);
        for (index, param) in function.params.iter().enumerate() {
            let param_width = self.schema.width(param.ty);
            if let (Argument::Value(value), Prepared::Nothing) =
                (&call.arguments[index], &prepared[index])
            {
                self.argument(value, may_borrow);
                continue;
            }
            let register = self.temporary(param_width);
            match &prepared[index] {
                Prepared::Value(src) | Prepared::Out(_, Some(src)) => {
                    self.copy(register, *src, param_width)
                }
                Prepared::Out(place, None) if !copies_in_last => {
                    self.copy_in(call, index, place, register)
                }
                Prepared::Out(..) => {}
                Prepared::Nothing => self.zero(register, param_width),
            }
        }
        let outs = || {
            prepared.iter().zip(&function.params).enumerate().filter_map(
                |(index, (prepared, param))| match prepared {
                    Prepared::Out(place, _) => Some((index, place, after(at, param.offset))),
                    _ => None,
                },
            )
        };
        if copies_in_last {
            outs().for_each(|(index, place, register)| self.copy_in(call, index, place, register));
        }
        if function.flags.contains(Flags::LATENT) {
            self.emit(Op::Checkpoint);
        }
        let kind = if dst.is_some() { SiteKind::ResultUsed } else { SiteKind::Plain };
        self.emit_at(
            self.call_op(call, object.map(|(object, _)| object), at),
            Site { kind, ..site(whole.word) },
        );
        if has_outs {
            outs().for_each(|(_, place, register)| self.store(place, register, true));
        }
        self.copy(result, at, width);
        self.place_label(skipped);
        if let Some(dst) = dst {
            self.copy(dst, result, width);
        }
    }

    /// Evaluates an argument into a new temporary, with copies of its arrays unless it `may_borrow` them.
    fn argument(&mut self, value: &Expr, may_borrow: bool) -> Reg {
        let register = self.temporary(self.schema.width(value.ty));
        if may_borrow {
            self.evaluate(value, register)
        } else {
            self.evaluate_owned(value, register)
        }
        register
    }

    fn copy_in(&mut self, call: &Call, index: usize, place: &Place, register: Reg) {
        let target = call.arguments[index].expr().expect("an `out` argument is given");
        self.load_to_change(place, register);
        if !self.may_lend(call, index, target) {
            self.unshare(register, target.ty, target.span);
        }
    }

    /// Whether the callee may work on the arrays of its `out` argument `target`, and not on copies.
    ///
    /// It cannot see the caller's locals, so a local's arrays will do. But then nothing else may change
    /// them before they are copied back: no later argument, and no other `out` argument, which would
    /// grow them on the way in and write into them on the way back.
    fn may_lend(&self, call: &Call, index: usize, target: &Expr) -> bool {
        let Kind::Local(local) = target.kind else { return false };
        let is_part = |argument: &&Argument| matches!(argument, Argument::Out(out) if local_of(out) == Some(local));
        let may_change = call.arguments[index + 1..]
            .iter()
            .filter_map(Argument::expr)
            .any(|later| later.writes_locals);
        self.optimises && !may_change && call.arguments.iter().filter(is_part).count() == 1
    }

    fn call_op(&self, call: &Call, object: Option<Reg>, at: Reg) -> Op {
        let (function, declared) = (call.function, &self.schema[call.function]);
        let given = call
            .arguments
            .iter()
            .enumerate()
            .filter(|(_, argument)| argument.expr().is_some())
            .fold(0, |given, (index, _)| given | 1 << index);
        let is_plain_native = self.optimises
            && declared.flags.contains(Flags::NATIVE | Flags::FINAL)
            && !declared.flags.intersects(Flags::SINGULAR | Flags::PREDICTED)
            && declared.rule.is_none()
            && declared.delegate.is_none()
            && CallFlags::probe(self.schema.text(declared.name)) == 0;
        match (object.filter(|_| call.dispatch == Dispatch::Normal), declared.slot, call.dispatch) {
            (Some(object), Some(slot), _) => Op::CallVirtualOn { object, at, given, slot },
            (Some(object), None, _) => Op::CallOn { object, at, given, function },
            (None, ..) if is_plain_native => Op::CallNative { at, given, function },
            (None, Some(slot), Dispatch::Normal) => Op::CallVirtual { at, given, slot },
            (None, Some(slot), Dispatch::Global) => Op::CallGlobal { at, given, slot },
            (None, _, dispatch) => {
                Op::Call { at, given, direct: dispatch == Dispatch::Super, function }
            }
        }
    }
}

/// The local that a place is, or is a part of.
fn local_of(place: &Expr) -> Option<LocalId> {
    match &place.kind {
        Kind::Local(local) => Some(*local),
        Kind::Member(base, _) | Kind::Index(base, _) | Kind::Length(base) | Kind::Convert(base) => {
            local_of(base)
        }
        _ => None,
    }
}

/// Whether evaluating `value` may change any variable.
fn has_effects(value: &Expr) -> bool {
    let mut found = value.writes_locals || matches!(value.kind, Kind::Call(_) | Kind::New(_));
    value.for_each_child(&mut |child| found = found || has_effects(child));
    found
}
