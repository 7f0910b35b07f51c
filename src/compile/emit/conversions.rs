//! Conversions from one type to another, whether implicit or written as casts.
//!
//! Registers have no types, so many conversions are free: the same words are a value of both types,
//! and nothing is emitted. The checker has already refused the conversions that are not allowed.

use super::{Emitter, site};
use crate::compile::tree::TypedExpr;
use crate::schema::{Op, Reg, Type};

impl Emitter<'_> {
    /// Whether a value of `from` is one of `to` as it stands. It may have words to spare, since a
    /// struct starts with the struct that it extends.
    pub(super) fn is_free_conversion(&self, from: Type, to: Type) -> bool {
        let schema = self.schema;
        match (from, to) {
            (Type::Bool | Type::Byte | Type::Enum(_), Type::Byte | Type::Enum(_) | Type::Int)
            | (Type::None, Type::Object(_) | Type::Class(_))
            | (Type::Class(_), Type::Object(_))
            | (Type::Array(_), Type::Array(_)) => true,
            (Type::Object(from), Type::Object(to)) | (Type::Class(from), Type::Class(to)) => {
                schema.descends(from, to)
            }
            (Type::Struct(from), Type::Struct(to)) => {
                std::iter::successors(Some(from), |&id| schema[id].parent).any(|id| id == to)
            }
            _ => from == to,
        }
    }

    /// Leaves in `dst` the value of `whole`, which is a conversion of `inner`.
    pub(super) fn convert(&mut self, inner: &TypedExpr, whole: &TypedExpr, dst: Reg) {
        let (from, to) = (inner.ty, whole.ty);
        let width = self.schema.width(to);
        let is_free = self.is_free_conversion(from, to);
        if is_free && self.schema.width(from) == width {
            return self.evaluate(inner, dst);
        }
        let src = self.value(inner);
        if is_free {
            return self.copy(dst, src, width);
        }
        let op = match (from, to) {
            (Type::Byte | Type::Int | Type::Enum(_), Type::String) => Op::IntToText { dst, src },
            (_, Type::String) => Op::ToText { dst, src },
            (Type::String, _) => Op::FromText { dst, src },
            (_, Type::Bool) => return self.differs_from_zero(src, from, dst),
            (_, Type::Object(class)) => Op::CastObject { dst, src, class },
            (_, Type::Class(class)) => Op::CastClass { dst, src, class },
            (_, Type::Float) => Op::IntToFloat { dst, src },
            (Type::Float, Type::Int) => Op::FloatToInt { dst, src },
            // The only numbers that are left to convert to are bytes and enums.
            (Type::Float, _) => {
                self.emit(Op::FloatToInt { dst, src });
                Op::AndImm { dst, a: dst, imm: 0xFF }
            }
            (Type::Int, _) => Op::AndImm { dst, a: src, imm: 0xFF },
            _ if to == self.schema.vector() => Op::RotatorToVector { dst, src },
            _ => Op::VectorToRotator { dst, src },
        };
        // An op that makes text needs the type that it reads, and any other the type that it makes.
        let site = self.typed(site(whole.span), if to == Type::String { from } else { to });
        self.emit_at(op, site);
    }

    /// Converts the value in `a`, of type `ty`, to a `bool`.
    fn differs_from_zero(&mut self, a: Reg, ty: Type, dst: Reg) {
        let b = self.temporary(self.schema.width(ty));
        self.zero(b, self.schema.width(ty));
        let site = self.typed(site(self.function.origin.span), ty);
        self.bool_from_branch(dst, |emitter, is_false| {
            emitter.emit_at(Op::JumpSameValue { a, b, when: true, to: is_false.0 }, site);
        });
    }
}
