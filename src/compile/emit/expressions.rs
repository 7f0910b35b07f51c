//! Expressions: getting a value into a register.
//!
//! There are several ways to ask for one. They differ in who picks the register, and in what may be
//! done with it afterwards.
//!
//! | function | the value ends up in | and |
//! | --- | --- | --- |
//! | `evaluate` | the register that the caller gives | may share its arrays with a variable |
//! | `evaluate_owned` | the same | has arrays of its own, so it can be stored |
//! | `value` | a local's own register, or a new temporary | must be used before a local changes |
//! | `operand` | the same | is copied, if it must outlast such a change |
//! | `input` | the same, or a hoisted constant's register | must not be written |
//! | `effect` | no register | is dropped |

use super::arithmetic::BinaryOperation;
use super::{Emitter, after, site};
use crate::compile::tree::{Kind, TypedExpr};
use crate::schema::{Constant, Op, Reg, Type};
use crate::source::Span;

impl Emitter<'_> {
    /// Gives a register that holds `value`: a local's own, or a new temporary.
    pub(super) fn value(&mut self, value: &TypedExpr) -> Reg {
        if let Some(register) = self.in_place(value) {
            return register;
        }
        let dst = self.temporary(self.schema.width(value.ty));
        self.evaluate(value, dst);
        dst
    }

    /// Does what [`Emitter::value`] does. If the value `must_last` past code that may assign a
    /// local, it is never left in a local's own register.
    pub(super) fn operand(&mut self, value: &TypedExpr, must_last: bool) -> Reg {
        let register = self.value(value);
        if !must_last || self.is_temporary(register) {
            return register;
        }
        let width = self.schema.width(value.ty);
        let copy = self.temporary(width);
        self.copy(copy, register, width);
        copy
    }

    /// The register of the local that `value` is, if ops may work on that and not on a copy.
    pub(super) fn in_place(&self, value: &TypedExpr) -> Option<Reg> {
        self.register_of(value).filter(|_| self.optimises)
    }

    /// The word of a constant, if an op may hold it as an immediate.
    pub(super) fn immediate(&self, value: &TypedExpr) -> Option<u32> {
        value.as_word().filter(|_| self.optimises)
    }

    /// Where `value` already is, if it is a local or a fixed part of one.
    pub(super) fn register_of(&self, value: &TypedExpr) -> Option<Reg> {
        match &value.kind {
            Kind::Local(id) => Some(self.registers[id.0 as usize] as Reg),
            Kind::Member(base, field) => {
                Some(after(self.register_of(base)?, self.schema[*field].offset))
            }
            Kind::Index(base, index) => {
                Some(after(self.register_of(base)?, self.constant_offset(base.ty, index)?))
            }
            Kind::Convert(inner) if self.is_free_conversion(inner.ty, value.ty) => {
                self.register_of(inner)
            }
            _ => None,
        }
    }

    /// Leaves in `dst` a value whose dynamic arrays no variable shares.
    pub(super) fn evaluate_owned(&mut self, value: &TypedExpr, dst: Reg) {
        self.evaluate(value, dst);
        // A function returns arrays that nothing else has, and a zero value has none.
        let is_owned = self.optimises && matches!(value.kind, Kind::Call(_) | Kind::Zero);
        if !is_owned {
            self.unshare(dst, value.ty, value.span);
        }
    }

    /// Evaluates `value` into a new temporary, with dynamic arrays that no variable shares.
    pub(super) fn owned_value(&mut self, value: &TypedExpr) -> Reg {
        let dst = self.temporary(self.schema.width(value.ty));
        self.evaluate_owned(value, dst);
        dst
    }

    /// Replaces the dynamic arrays of the value in `reg` with copies, if its type has any.
    pub(super) fn unshare(&mut self, reg: Reg, ty: Type, span: Span) {
        if self.schema.holds_arrays(ty) {
            let site = self.typed(site(span), ty);
            self.emit_at(Op::Unshare { reg }, site);
        }
    }

    /// Leaves `value` in `dst`. That is written only after all that `value` reads, so in
    /// `X = Y - X` it can be the register of `X`.
    pub(super) fn evaluate(&mut self, value: &TypedExpr, dst: Reg) {
        self.scoped(|emitter| emitter.evaluate_unscoped(value, dst));
    }

    fn evaluate_unscoped(&mut self, value: &TypedExpr, dst: Reg) {
        let width = self.schema.width(value.ty);
        match &value.kind {
            Kind::Error => unreachable!("a faulty tree is not emitted"),
            Kind::Const(constant) => self.constant(constant, dst),
            Kind::Zero => self.zero(dst, width),
            Kind::This => self.emit(Op::This { dst }),
            Kind::Local(_)
            | Kind::Field(..)
            | Kind::Member(..)
            | Kind::Index(..)
            | Kind::Length(_) => {
                let place = self.place(value, false);
                self.load(&place, dst);
            }
            Kind::Defaults(None) => self.emit(Op::SelfDefaults { dst }),
            Kind::Defaults(Some(of)) => {
                let src = self.value(of);
                match of.ty {
                    Type::Class(_) => self.emit(Op::ClassDefaults { dst, src }),
                    _ => self.emit(Op::ObjectDefaults { dst, src }),
                }
            }
            Kind::Convert(inner) => self.convert(inner, value, dst),
            Kind::Arithmetic(op, left, right) => {
                self.arithmetic(BinaryOperation { op: *op, left, right, span: value.word }, dst);
            }
            Kind::Compare(..) | Kind::Not(_) | Kind::And(..) | Kind::Or(..) => {
                self.bool_from_branch(dst, |emitter, label| emitter.branch(value, false, label));
            }
            Kind::Update { op, place: left, value: right, gives_old } => {
                let operation = BinaryOperation { op: *op, left, right, span: value.word };
                self.update(operation, Some(dst), *gives_old);
            }
            Kind::Call(call) => self.call(call, value, Some(dst)),
            Kind::New(operands) => {
                // The op finds its three operands in a row.
                let at = self.first_free as Reg;
                for operand in operands.iter() {
                    let register = self.temporary(1);
                    self.evaluate(operand, register);
                }
                self.emit_at(Op::New { dst, at }, site(value.span));
            }
            Kind::Splice { inserts, operands } => self.splice(*inserts, operands),
            // A delegate is two words: an object, and the name of its function.
            Kind::Binding(object, name) => {
                match object {
                    Some(object) => self.evaluate(object, dst),
                    None => self.emit(Op::This { dst }),
                }
                self.constant(name, after(dst, 1));
            }
            Kind::Record(inner) => {
                self.evaluate(inner, dst);
                let site = self.typed(site(value.span), value.ty);
                self.emit_at(Op::Record { src: dst }, site);
            }
        }
    }

    /// Evaluates an expression for its effects alone.
    pub(super) fn effect(&mut self, value: &TypedExpr) {
        self.scoped(|emitter| match &value.kind {
            Kind::Update { op, place: left, value: right, gives_old } => {
                let operation = BinaryOperation { op: *op, left, right, span: value.word };
                emitter.update(operation, None, *gives_old);
            }
            Kind::Call(call) => emitter.call(call, value, None),
            _ => {
                emitter.value(value);
            }
        });
    }

    /// Loads a constant. Plain words go in the ops themselves. Anything else lives in the heap, so
    /// it is listed for the linker.
    pub(super) fn constant(&mut self, constant: &Constant, dst: Reg) {
        match constant {
            Constant::Word(value) => self.emit(Op::Word { dst, value: *value }),
            Constant::Triple([0, 0, 0]) => self.zero(dst, 3),
            Constant::Triple(parts) => self.emit(Op::Triple { dst, parts: *parts }),
            _ => {
                self.constants.push(constant.clone());
                self.emit(Op::Constant { dst, index: self.constants.len() as u32 - 1 });
            }
        }
    }

    /// Emits `target = value`. The place is found first, and the value is evaluated after it.
    pub(super) fn assign(&mut self, target: &TypedExpr, value: &TypedExpr) {
        if let Some(dst) = self.in_place(target) {
            return self.evaluate_owned(value, dst);
        }
        let place = self.place(target, value.writes_locals);
        let src = if self.schema.holds_arrays(value.ty) {
            self.owned_value(value)
        } else {
            self.input(value, false)
        };
        self.store(&place, src);
    }
}
