//! Conversions between types: which are implicit, which need a cast, and what each costs.
//!
//! Costs only serve to choose among the overloads of an operator, where the cheapest wins. A step
//! up a hierarchy of classes or structs costs 1, and any conversion between numbers costs more than
//! 100 such steps. Widening a number is cheaper than narrowing it.

use super::Checker;
use crate::compile::tree::{Kind, TypedExpr};
use crate::schema::{ClassId, Constant, EnumId, Schema, Type};
use crate::source::Span;
use crate::syntax::ast;

/// The most that going up a hierarchy of classes costs, however deep it is.
const GENERATIONS_COST_MAX: usize = 100;
const BYTE_TO_INT_COST: u32 = 101;
const TO_FLOAT_COST: u32 = 103;
const NARROWING_COST: u32 = 104;

/// What a `coerce` parameter pays for a conversion that would otherwise need a cast.
pub const COERCE_COST: u32 = 105;

/// The cost of converting `from` to `to` without a cast, or `None` if that is not allowed.
pub fn implicit_cost(schema: &Schema, from: Type, to: Type) -> Option<u32> {
    match (from, to) {
        _ if from == to => Some(0),
        (Type::Error, _)
        | (_, Type::Error)
        | (Type::Enum(_), Type::Byte)
        | (Type::None, Type::Object(_) | Type::Class(_)) => Some(0),
        (Type::Object(class), Type::Object(ancestor))
        | (Type::Class(class), Type::Class(ancestor)) => generations(schema, class, ancestor),
        (Type::Class(_), Type::Object(ancestor)) => {
            generations(schema, schema.core.class, ancestor)
        }
        (Type::Struct(id), Type::Struct(ancestor)) => {
            let mut ancestry = std::iter::successors(Some(id), |&id| schema[id].parent);
            Some(ancestry.position(|id| id == ancestor)? as u32)
        }
        // Arrays are copied, so nothing of the wrong class can get into the original.
        (Type::Array(from), Type::Array(to)) if from.ty().is_reference() => {
            implicit_cost(schema, from.ty(), to.ty())
        }
        (Type::Byte | Type::Enum(_), Type::Int) => Some(BYTE_TO_INT_COST),
        (Type::Byte | Type::Enum(_) | Type::Int, Type::Float) => Some(TO_FLOAT_COST),
        (Type::Float, Type::Int | Type::Byte)
        | (Type::Int, Type::Byte)
        | (Type::Byte | Type::Int | Type::Float, Type::Enum(_)) => Some(NARROWING_COST),
        _ => None,
    }
}

/// How many steps lead up from `class` to `ancestor`, if it is one.
fn generations(schema: &Schema, class: ClassId, ancestor: ClassId) -> Option<u32> {
    if !schema.descends(class, ancestor) {
        return None;
    }
    let below = schema.ancestry(class).take_while(|&class| class != ancestor);
    Some(below.take(GENERATIONS_COST_MAX).count() as u32)
}

/// Whether the cast `to(value)` is allowed for a value of type `from`.
pub fn is_castable(schema: &Schema, from: Type, to: Type) -> bool {
    if implicit_cost(schema, from, to).is_some() {
        return true;
    }
    let is_triple = |ty: Type| ty == schema.vector() || ty == schema.rotator();
    let is_scalar = |ty: Type| ty.is_number() || matches!(ty, Type::Bool | Type::String);
    match (from, to) {
        (_, Type::Bool | Type::String) => {
            is_scalar(from) || is_triple(from) || from.is_reference() || from == Type::Name
        }
        // This is a cast down to a subclass, which is tested when it runs.
        (Type::Object(_) | Type::Class(_), Type::Object(_) | Type::Class(_)) => {
            implicit_cost(schema, to, from).is_some()
        }
        _ if to.is_number() => is_scalar(from),
        _ => is_triple(to) && (is_triple(from) || from == Type::String),
    }
}

/// The enum that `ty` is, if any. It tells which enum an ambiguous tag belongs to.
pub fn enum_of(ty: Type) -> Option<EnumId> {
    if let Type::Enum(id) = ty { Some(id) } else { None }
}

/// Gives `value` as type `to`. The caller has found the conversion to be allowed.
pub fn converted(value: TypedExpr, to: Type) -> TypedExpr {
    if value.ty == to {
        return value;
    }
    let span = value.span;
    match fold_conversion(&value, to) {
        Some(word) => TypedExpr::word(word, to, span).with_word(value.word),
        None => TypedExpr::new(Kind::Convert(Box::new(value)), to, span),
    }
}

/// Does the conversion at compile time, if `value` is a constant and the conversion a simple one.
fn fold_conversion(value: &TypedExpr, to: Type) -> Option<u32> {
    let word = value.as_word()?;
    match (value.ty, to) {
        (Type::Float, Type::Int) => Some(f32::from_bits(word) as i32 as u32),
        (Type::Byte | Type::Int | Type::Enum(_), Type::Float) => {
            Some((word as i32 as f32).to_bits())
        }
        (Type::Byte | Type::Int | Type::Enum(_), Type::Byte | Type::Enum(_)) => Some(word & 0xFF),
        (Type::Byte | Type::Enum(_), Type::Int)
        | (Type::None, Type::Object(_) | Type::Class(_)) => Some(word),
        _ => None,
    }
}

impl Checker<'_> {
    /// Checks an expression that must convert to `to` without a cast.
    pub(super) fn expr_as(&mut self, written: &ast::Expr, to: Type) -> TypedExpr {
        let value = self.expr(written, enum_of(to));
        self.convert_written(written, value, to)
    }

    /// Does what [`Checker::convert`] does, and looks at how `value` was `written` to explain a
    /// failure.
    pub(super) fn convert_written(
        &mut self,
        written: &ast::Expr,
        value: TypedExpr,
        to: Type,
    ) -> TypedExpr {
        let is_string_for_bool = value.ty == Type::String && to == Type::Bool;
        let first_error = self.scope.errors.len();
        let value = self.convert(value, to);
        if is_string_for_bool {
            self.add_join_help(first_error, written);
        }
        value
    }

    /// Converts `value` to `to` implicitly, or reports that it cannot be.
    pub(super) fn convert(&mut self, value: TypedExpr, to: Type) -> TypedExpr {
        if implicit_cost(self.schema, value.ty, to).is_some() {
            self.tree.is_faulty |= to == Type::Error;
            return converted(value, to);
        }
        // The asset behind `Material'Name'` may well be a `Texture`.
        if let Kind::Const(Constant::Asset(stated, path)) = &value.kind
            && let Type::Object(class) = to
            && self.schema.descends(class, *stated)
        {
            return TypedExpr::new(
                Kind::Const(Constant::Asset(class, path.clone())),
                to,
                value.span,
            );
        }
        self.report_type_mismatch(&value, to);
        self.faulty(value.span)
    }

    /// Checks the cast `to(value)`, which stands at `span`.
    pub(super) fn cast(&mut self, value: TypedExpr, to: Type, span: Span) -> TypedExpr {
        if !is_castable(self.schema, value.ty, to) {
            self.report_bad_cast(&value, to);
            return self.faulty(span);
        }
        if value.as_word().is_some() {
            return TypedExpr { span, ..converted(value, to) };
        }
        // The node is made even for the type that `value` has, since a cast cannot be assigned.
        TypedExpr::new(Kind::Convert(Box::new(value)), to, span)
    }
}
