//! Values: constants, arithmetic, conversions and updates.

use super::{Emitter, after, site};
use crate::compile::tree::{Arithmetic, Expr, Kind};
use crate::schema::{Constant, Op, Reg, Type};
use crate::source::Span;

/// The right side of an operator.
#[derive(Clone, Copy)]
enum Right {
    Register(Reg),
    Immediate(u32),
}

impl Emitter<'_> {
    /// The register that holds `value`: a local's own, or a new temporary.
    pub(super) fn value(&mut self, value: &Expr) -> Reg {
        if let Some(register) = self.in_place(value) {
            return register;
        }
        let dst = self.temporary(self.schema.width(value.ty));
        self.evaluate(value, dst);
        dst
    }

    /// As [`Emitter::value`], but if `must_last`, one that later code cannot change.
    pub(super) fn operand(&mut self, value: &Expr, must_last: bool) -> Reg {
        let register = self.value(value);
        if !must_last || self.is_temporary(register) {
            return register;
        }
        let width = self.schema.width(value.ty);
        let copy = self.temporary(width);
        self.copy(copy, register, width);
        copy
    }

    /// The local's own register, if an op may work on that and not on a copy.
    fn in_place(&self, value: &Expr) -> Option<Reg> {
        self.register_of(value).filter(|_| self.optimises)
    }

    /// The word of a constant, if an op may hold it as an immediate.
    pub(super) fn immediate(&self, value: &Expr) -> Option<u32> {
        value.as_word().filter(|_| self.optimises)
    }

    /// Where `value` already is, if it is a local or a fixed part of one.
    pub(super) fn register_of(&self, value: &Expr) -> Option<Reg> {
        match &value.kind {
            Kind::Local(id) => Some(self.registers[id.0 as usize] as Reg),
            Kind::Member(base, field) => {
                Some(after(self.register_of(base)?, self.schema[*field].offset))
            }
            Kind::Index(base, index) => {
                Some(after(self.register_of(base)?, self.constant_offset(base.ty, index)?))
            }
            Kind::Convert(inner) if self.is_free(inner.ty, value.ty) => self.register_of(inner),
            _ => None,
        }
    }

    /// Leaves in `dst` a value whose dynamic arrays no variable shares.
    pub(super) fn evaluate_owned(&mut self, value: &Expr, dst: Reg) {
        self.evaluate(value, dst);
        if !(self.optimises && matches!(value.kind, Kind::Call(_) | Kind::Zero)) {
            self.unshare(dst, value.ty, value.span);
        }
    }

    pub(super) fn unshare(&mut self, reg: Reg, ty: Type, span: Span) {
        if self.schema.holds_arrays(ty) {
            let site = self.typed(site(span), ty);
            self.emit_at(Op::Unshare { reg }, site);
        }
    }

    /// Leaves `value` in `dst`, which is written only after all that `value` reads.
    pub(super) fn evaluate(&mut self, value: &Expr, dst: Reg) {
        self.scoped(|emitter| emitter.evaluate_unscoped(value, dst));
    }

    fn evaluate_unscoped(&mut self, value: &Expr, dst: Reg) {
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
            Kind::Defaults(Some(of)) => match (self.value(of), of.ty) {
                (src, Type::Class(_)) => self.emit(Op::ClassDefaults { dst, src }),
                (src, _) => self.emit(Op::ObjectDefaults { dst, src }),
            },
            Kind::Convert(inner) => self.convert(inner, value, dst),
            Kind::Arithmetic(op, left, right) => {
                let a = self.input(left, right.writes_locals);
                let b = self.right(*op, left.ty, right);
                self.arithmetic(*op, (left.ty, right.ty), dst, a, b, value.word);
            }
            Kind::Compare(..) | Kind::Not(_) | Kind::And(..) | Kind::Or(..) => {
                self.truth(dst, |emitter, label| emitter.branch(value, false, label))
            }
            Kind::Update { op, place, value: right, gives_old } => {
                self.update(*op, place, right, Some((dst, *gives_old)), value.word)
            }
            Kind::Call(call) => self.call(call, value, Some(dst)),
            Kind::New(operands) => {
                let at = self.next as Reg;
                for operand in operands.iter() {
                    let register = self.temporary(1);
                    self.evaluate(operand, register);
                }
                self.emit_at(Op::New { dst, at }, site(value.span));
            }
            Kind::Splice { inserts, operands } => self.splice(*inserts, operands),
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
    pub(super) fn effect(&mut self, value: &Expr) {
        self.scoped(|emitter| match &value.kind {
            Kind::Update { op, place, value: right, .. } => {
                emitter.update(*op, place, right, None, value.word)
            }
            Kind::Call(call) => emitter.call(call, value, None),
            _ => _ = emitter.value(value),
        });
    }

    pub(super) fn constant(&mut self, constant: &Constant, dst: Reg) {
        match constant {
            Constant::Word(value) => self.emit(Op::Word { dst, value: *value }),
            Constant::Triple([0, 0, 0]) => self.zero(dst, 3),
            Constant::Triple(parts) => (0..)
                .zip(parts)
                .for_each(|(index, &value)| self.emit(Op::Word { dst: after(dst, index), value })),
            _ => {
                self.constants.push(constant.clone());
                self.emit(Op::Constant { dst, index: self.constants.len() as u32 - 1 });
            }
        }
    }

    pub(super) fn assign(&mut self, target: &Expr, value: &Expr) {
        if let Some(dst) = self.in_place(target) {
            return self.evaluate_owned(value, dst);
        }
        let place = self.place(target, value.writes_locals);
        let src = match self.schema.holds_arrays(value.ty) {
            true => {
                let owned = self.temporary(self.schema.width(value.ty));
                self.evaluate_owned(value, owned);
                owned
            }
            false => self.input(value, false),
        };
        self.store(&place, src, false);
    }

    /// `result` is where the value goes, if it is used, and whether that is the old one.
    fn update(
        &mut self,
        op: Arithmetic,
        target: &Expr,
        right: &Expr,
        result: Option<(Reg, bool)>,
        span: Span,
    ) {
        let width = self.schema.width(target.ty);
        let place = self.place(target, right.writes_locals);
        let b = self.right(op, target.ty, right);
        let local = self.in_place(target);
        let current = local.unwrap_or_else(|| self.temporary(width));
        if local.is_none() {
            self.load_to_change(&place, current);
        }
        let mut answer = current;
        if let Some((_, true)) = result {
            answer = self.temporary(width);
            self.copy(answer, current, width);
        }
        self.arithmetic(op, (target.ty, right.ty), current, current, b, span);
        if local.is_none() {
            self.store(&place, current, true);
        }
        if let Some((dst, _)) = result {
            self.copy(dst, answer, width);
        }
    }

    fn right(&mut self, op: Arithmetic, left: Type, right: &Expr) -> Right {
        let has_immediate_form = match left {
            Type::Float => right.ty == Type::Float && op != Arithmetic::Div,
            Type::Int | Type::Byte | Type::Enum(_) => {
                !matches!(op, Arithmetic::Div | Arithmetic::Or | Arithmetic::ShrUnsigned)
            }
            _ => false,
        };
        self.immediate(right)
            .filter(|_| has_immediate_form)
            .map_or_else(|| Right::Register(self.input(right, false)), Right::Immediate)
    }

    fn arithmetic(
        &mut self,
        op: Arithmetic,
        (left, right): (Type, Type),
        dst: Reg,
        a: Reg,
        b: Right,
        span: Span,
    ) {
        use Arithmetic as A;
        let code = match (b, left, right, op) {
            (Right::Immediate(imm), Type::Float, _, _) => match (op, f32::from_bits(imm)) {
                (A::Add, imm) => Op::FloatAddImm { dst, a, imm },
                (A::Sub, imm) => Op::FloatAddImm { dst, a, imm: -imm },
                (_, imm) => Op::FloatMulImm { dst, a, imm },
            },
            (Right::Immediate(imm), ..) => match (op, imm as i32) {
                (A::Add, imm) => Op::AddImm { dst, a, imm },
                (A::Sub, imm) => Op::AddImm { dst, a, imm: imm.wrapping_neg() },
                (A::And, imm) => Op::AndImm { dst, a, imm },
                (A::Xor, imm) => Op::XorImm { dst, a, imm },
                (A::Shr, imm) => Op::ShrImm { dst, a, imm },
                (A::Shl, imm) => Op::MulImm { dst, a, imm: 1i32.wrapping_shl(imm as u32) },
                (_, imm) => Op::MulImm { dst, a, imm },
            },
            (Right::Register(b), Type::String, _, _) => {
                Op::Concat { dst, a, b, spaced: op == A::ConcatSpaced }
            }
            (Right::Register(b), Type::Float, Type::Struct(_), _) => Op::Scale { dst, a: b, b: a },
            (Right::Register(b), Type::Struct(_), Type::Float, A::Mul) => Op::Scale { dst, a, b },
            (Right::Register(b), Type::Struct(_), Type::Float, _) => Op::Shrink { dst, a, b },
            (Right::Register(b), Type::Struct(_), _, _) => match op {
                A::Add => Op::VectorAdd { dst, a, b },
                A::Sub => Op::VectorSub { dst, a, b },
                A::Dot => Op::Dot { dst, a, b },
                A::Cross => Op::Cross { dst, a, b },
                _ => Op::VectorMul { dst, a, b },
            },
            (Right::Register(b), Type::Float, _, _) => match op {
                A::Add => Op::FloatAdd { dst, a, b },
                A::Sub => Op::FloatSub { dst, a, b },
                A::Div => Op::FloatDiv { dst, a, b },
                _ => Op::FloatMul { dst, a, b },
            },
            (Right::Register(b), ..) => match op {
                A::Add => Op::Add { dst, a, b },
                A::Sub => Op::Sub { dst, a, b },
                A::Div => Op::Div { dst, a, b },
                A::And => Op::And { dst, a, b },
                A::Or => Op::Or { dst, a, b },
                A::Xor => Op::Xor { dst, a, b },
                A::Shl => Op::Shl { dst, a, b },
                A::Shr => Op::Shr { dst, a, b },
                A::ShrUnsigned => Op::ShrUnsigned { dst, a, b },
                _ => Op::Mul { dst, a, b },
            },
        };
        self.emit_at(code, site(span));
        if matches!(left, Type::Byte | Type::Enum(_)) {
            self.emit(Op::AndImm { dst, a: dst, imm: 0xFF });
        }
    }

    /// Whether a value of `from` is one of `to` as it stands. A struct starts with the one it extends.
    fn is_free(&self, from: Type, to: Type) -> bool {
        let schema = self.schema;
        match (from, to) {
            (Type::Bool | Type::Byte | Type::Enum(_), Type::Byte | Type::Enum(_) | Type::Int) => {
                true
            }
            (Type::None, Type::Object(_) | Type::Class(_)) | (Type::Array(_), Type::Array(_)) => {
                true
            }
            (Type::Object(from), Type::Object(to)) | (Type::Class(from), Type::Class(to)) => {
                schema.descends(from, to)
            }
            (Type::Class(_), Type::Object(_)) => true,
            (Type::Struct(from), Type::Struct(to)) => {
                std::iter::successors(Some(from), |&id| schema[id].parent).any(|id| id == to)
            }
            _ => from == to,
        }
    }

    fn convert(&mut self, inner: &Expr, value: &Expr, dst: Reg) {
        let (from, to) = (inner.ty, value.ty);
        let width = self.schema.width(to);
        if self.is_free(from, to) && self.schema.width(from) == width {
            return self.evaluate(inner, dst);
        }
        let src = self.value(inner);
        let (op, ty) = match (from, to) {
            _ if self.is_free(from, to) => return self.copy(dst, src, width),
            (Type::Byte | Type::Int | Type::Enum(_), Type::String) => {
                (Op::IntToText { dst, src }, from)
            }
            (_, Type::String) => (Op::ToText { dst, src }, from),
            (Type::String, _) => (Op::FromText { dst, src }, to),
            (_, Type::Bool) => return self.differs_from_zero(src, from, dst),
            (_, Type::Object(class)) => (Op::CastObject { dst, src, class }, to),
            (_, Type::Class(class)) => (Op::CastClass { dst, src, class }, to),
            (_, Type::Float) => (Op::IntToFloat { dst, src }, to),
            (Type::Float, Type::Int) => (Op::FloatToInt { dst, src }, to),
            (Type::Float, _) => {
                self.emit(Op::FloatToInt { dst, src });
                (Op::AndImm { dst, a: dst, imm: 0xFF }, to)
            }
            (Type::Int, _) => (Op::AndImm { dst, a: src, imm: 0xFF }, to),
            _ if to == self.schema.vector() => (Op::RotatorToVector { dst, src }, to),
            _ => (Op::VectorToRotator { dst, src }, to),
        };
        let site = self.typed(site(value.span), ty);
        self.emit_at(op, site);
    }

    fn differs_from_zero(&mut self, a: Reg, ty: Type, dst: Reg) {
        let b = self.temporary(self.schema.width(ty));
        self.zero(b, self.schema.width(ty));
        let site = self.typed(site(self.function.origin.span), ty);
        self.truth(dst, |emitter, label| {
            emitter.emit_at(Op::JumpSameValue { a, b, when: true, to: label.0 }, site)
        });
    }
}
