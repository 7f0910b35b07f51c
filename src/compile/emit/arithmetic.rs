//! Arithmetic, and the operators that update a variable with it, such as `+=` and `++`.
//!
//! Ops are typed, so the types of the operands pick the op. Most ops on numbers also have a form
//! that holds a constant right operand as an *immediate*, which saves loading it: `X - 1` is one
//! `AddImm` of -1. Bytes are computed as ints, and the result is cut to eight bits.

use super::{Emitter, site};
use crate::compile::tree::{Arithmetic, TypedExpr};
use crate::schema::{Op, Reg, Type};
use crate::source::Span;

/// The right side of an operator, once it has been evaluated.
#[derive(Clone, Copy)]
enum RightOperand {
    Register(Reg),
    Immediate(u32),
}

/// One binary operator of the script.
#[derive(Clone, Copy)]
pub struct BinaryOperation<'e> {
    pub op: Arithmetic,
    pub left: &'e TypedExpr,
    pub right: &'e TypedExpr,
    /// The operator itself, which a warning of a division by zero points to.
    pub span: Span,
}

impl Emitter<'_> {
    /// Leaves `left op right` in `dst`.
    pub(super) fn arithmetic(&mut self, mut operation: BinaryOperation<'_>, dst: Reg) {
        // Only a right operand can be an immediate, so `0.5 * X` becomes `X * 0.5`.
        let BinaryOperation { op, left, right, .. } = operation;
        let commutes = matches!(op, Arithmetic::Add | Arithmetic::Mul) && left.ty == right.ty;
        if commutes && self.immediate(left).is_some() {
            (operation.left, operation.right) = (right, left);
        }
        let a = self.input(operation.left, operation.right.writes_locals);
        let b = self.right_operand(operation);
        self.compute(operation, dst, a, b);
    }

    /// Emits `left op= right`. If its value is used, that is left in `dst`: the old value of the
    /// variable if it `gives_old`, and otherwise the new one. The variable is read only after the
    /// right side has been evaluated.
    pub(super) fn update(
        &mut self,
        operation: BinaryOperation<'_>,
        dst: Option<Reg>,
        gives_old: bool,
    ) {
        let target = operation.left;
        let width = self.schema.width(target.ty);
        let place = self.place(target, operation.right.writes_locals);
        let b = self.right_operand(operation);
        // A local is changed in its own register. Anything else is loaded, and stored back.
        let local = self.in_place(target);
        let current = local.unwrap_or_else(|| self.temporary(width));
        if local.is_none() {
            self.load_to_change(&place, current);
        }
        let mut result = current;
        if dst.is_some() && gives_old {
            result = self.temporary(width);
            self.copy(result, current, width);
        }
        self.compute(operation, current, current, b);
        if local.is_none() {
            self.store_back(&place, current);
        }
        if let Some(dst) = dst {
            self.copy(dst, result, width);
        }
    }

    fn right_operand(&mut self, operation: BinaryOperation<'_>) -> RightOperand {
        let BinaryOperation { op, left, right, .. } = operation;
        let has_immediate_form = match left.ty {
            Type::Float => right.ty == Type::Float && op != Arithmetic::Div,
            Type::Int | Type::Byte | Type::Enum(_) => {
                !matches!(op, Arithmetic::Div | Arithmetic::Or | Arithmetic::ShrUnsigned)
            }
            _ => false,
        };
        match self.immediate(right) {
            Some(word) if has_immediate_form => RightOperand::Immediate(word),
            _ => RightOperand::Register(self.input(right, false)),
        }
    }

    /// Emits the op for `operation`, whose operands have been evaluated into `a` and `b`.
    fn compute(&mut self, operation: BinaryOperation<'_>, dst: Reg, a: Reg, b: RightOperand) {
        let BinaryOperation { op, left, right, span } = operation;
        let code = match b {
            RightOperand::Immediate(word) if left.ty == Type::Float => {
                float_immediate_op(op, dst, a, f32::from_bits(word))
            }
            RightOperand::Immediate(word) => int_immediate_op(op, dst, a, word as i32),
            // The only struct with ops of its own is `Vector`.
            RightOperand::Register(b) => match (left.ty, right.ty) {
                (Type::String, _) => {
                    Op::Concat { dst, a, b, spaced: op == Arithmetic::ConcatSpaced }
                }
                (Type::Float, Type::Struct(_)) => Op::Scale { dst, a: b, b: a },
                (Type::Struct(_), Type::Float) if op == Arithmetic::Mul => Op::Scale { dst, a, b },
                (Type::Struct(_), Type::Float) => Op::Shrink { dst, a, b },
                (Type::Struct(_), _) => vector_op(op, dst, a, b),
                (Type::Float, _) => float_op(op, dst, a, b),
                _ => int_op(op, dst, a, b),
            },
        };
        self.emit_at(code, site(span));
        if matches!(left.ty, Type::Byte | Type::Enum(_)) {
            self.emit(Op::AndImm { dst, a: dst, imm: 0xFF });
        }
    }
}

// The checker pairs each operation only with types that have an op for it. So in each of these
// functions, the last arm is reached only by a multiplication.

fn int_op(op: Arithmetic, dst: Reg, a: Reg, b: Reg) -> Op {
    match op {
        Arithmetic::Add => Op::Add { dst, a, b },
        Arithmetic::Sub => Op::Sub { dst, a, b },
        Arithmetic::Div => Op::Div { dst, a, b },
        Arithmetic::And => Op::And { dst, a, b },
        Arithmetic::Or => Op::Or { dst, a, b },
        Arithmetic::Xor => Op::Xor { dst, a, b },
        Arithmetic::Shl => Op::Shl { dst, a, b },
        Arithmetic::Shr => Op::Shr { dst, a, b },
        Arithmetic::ShrUnsigned => Op::ShrUnsigned { dst, a, b },
        _ => Op::Mul { dst, a, b },
    }
}

fn int_immediate_op(op: Arithmetic, dst: Reg, a: Reg, imm: i32) -> Op {
    match op {
        Arithmetic::Add => Op::AddImm { dst, a, imm },
        Arithmetic::Sub => Op::AddImm { dst, a, imm: imm.wrapping_neg() },
        Arithmetic::And => Op::AndImm { dst, a, imm },
        Arithmetic::Xor => Op::XorImm { dst, a, imm },
        Arithmetic::Shr => Op::ShrImm { dst, a, imm },
        Arithmetic::Shl => Op::MulImm { dst, a, imm: 1i32.wrapping_shl(imm as u32) },
        _ => Op::MulImm { dst, a, imm },
    }
}

fn float_op(op: Arithmetic, dst: Reg, a: Reg, b: Reg) -> Op {
    match op {
        Arithmetic::Add => Op::FloatAdd { dst, a, b },
        Arithmetic::Sub => Op::FloatSub { dst, a, b },
        Arithmetic::Div => Op::FloatDiv { dst, a, b },
        _ => Op::FloatMul { dst, a, b },
    }
}

fn float_immediate_op(op: Arithmetic, dst: Reg, a: Reg, imm: f32) -> Op {
    match op {
        Arithmetic::Add => Op::FloatAddImm { dst, a, imm },
        Arithmetic::Sub => Op::FloatAddImm { dst, a, imm: -imm },
        _ => Op::FloatMulImm { dst, a, imm },
    }
}

fn vector_op(op: Arithmetic, dst: Reg, a: Reg, b: Reg) -> Op {
    match op {
        Arithmetic::Add => Op::VectorAdd { dst, a, b },
        Arithmetic::Sub => Op::VectorSub { dst, a, b },
        Arithmetic::Dot => Op::Dot { dst, a, b },
        Arithmetic::Cross => Op::Cross { dst, a, b },
        _ => Op::VectorMul { dst, a, b },
    }
}
