//! Prepares the condition of a scenario's `expect`, so that a failure can show why it failed.
//!
//! The values that explain the result are wrapped in [`Kind::Record`], which keeps each of them as
//! the condition runs. For `Health > Limit(3)` those are `Health` and `Limit(3)`. Constants are not
//! recorded, and neither are the results of comparisons and logical operators.

use crate::compile::tree::{Argument, Call, Kind, TypedExpr};

/// Wraps the operands of the operators in `expr`, and the arguments and objects of its calls.
pub fn record_operands(expr: TypedExpr) -> TypedExpr {
    let inner = |operand: Box<TypedExpr>| Box::new(record_operands(*operand));
    let TypedExpr { kind, ty, span, .. } = expr;
    let kind = match kind {
        Kind::And(a, b) => Kind::And(inner(a), inner(b)),
        Kind::Or(a, b) => Kind::Or(inner(a), inner(b)),
        Kind::Not(operand) => Kind::Not(inner(operand)),
        Kind::Compare(comparison, a, b) => Kind::Compare(comparison, inner(a), inner(b)),
        // An implicit conversion has the span of its operand, which is shown as it was written.
        Kind::Convert(operand) if operand.span == span => Kind::Convert(inner(operand)),
        kind @ (Kind::Const(_) | Kind::Zero | Kind::Error) => kind,
        Kind::Arithmetic(op, a, b) => {
            return record(TypedExpr::new(Kind::Arithmetic(op, inner(a), inner(b)), ty, span));
        }
        Kind::Call(mut call) => {
            record_inputs(&mut call);
            return record(TypedExpr { kind: Kind::Call(call), ..expr });
        }
        kind => return record(TypedExpr { kind, ..expr }),
    };
    TypedExpr { kind, ..expr }
}

/// Wraps a call's object and arguments. An `out` argument must stay a variable, so it is left.
fn record_inputs(call: &mut Call) {
    if let Some(object) = call.object.take_if(|object| !matches!(object.kind, Kind::Defaults(_))) {
        call.object = Some(record(object));
    }
    for argument in &mut call.arguments {
        *argument = match std::mem::replace(argument, Argument::Omitted) {
            Argument::Value(value) => Argument::Value(record_operands(value)),
            other => other,
        };
    }
}

fn record(expr: TypedExpr) -> TypedExpr {
    let TypedExpr { ty, span, .. } = expr;
    TypedExpr::new(Kind::Record(Box::new(expr)), ty, span)
}
