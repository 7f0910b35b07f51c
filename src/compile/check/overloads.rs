//! Applies one operator to its checked operands, by picking the overload that fits them best.
//!
//! Each overload in scope is priced by the conversions that its operands would need. The one whose
//! dearest conversion is cheapest wins, and the sum of the costs breaks a tie. If that still leaves
//! two, the operator is ambiguous, unless the first hides the other by having the same parameters.
//! The winner becomes a call, or a node of its own if `intrinsics` knows it.

use super::Checker;
use super::convert::{COERCE_COST, converted, implicit_cost, is_castable};
use super::errors::NeedsObject;
use super::intrinsics::Intrinsic;
use crate::compile::references::Declaration;
use crate::compile::tree::{Argument, Call, Comparison, Dispatch, Kind, TypedExpr};
use crate::schema::{Flags, FuncId, Function, FunctionKind, Param, Type};
use crate::source::{Name, Span};
use crate::syntax::ast::Ident;

/// Where an operator stands in relation to its operands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fixity {
    Prefix,
    Infix,
    Postfix,
}

impl Fixity {
    fn of(function: &Function) -> Fixity {
        match function.kind {
            FunctionKind::Preoperator => Fixity::Prefix,
            FunctionKind::Postoperator => Fixity::Postfix,
            _ => Fixity::Infix,
        }
    }
}

/// What the conversions for one overload cost. Costs are compared in the order of these fields.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct OverloadCost {
    worst: u32,
    sum: u32,
}

/// The outcome of looking for the best overload.
enum OverloadChoice {
    Best(FuncId),
    Ambiguous,
    NoneFits,
}

impl<'a> Checker<'a> {
    /// The overloads of an operator, those of the most derived class first.
    pub(super) fn overloads(
        &self,
        name: Name,
        fixity: Fixity,
    ) -> impl Iterator<Item = FuncId> + use<'a> {
        let schema = self.schema;
        let ancestry = schema.ancestry(self.function.class);
        let declared = ancestry.filter_map(move |class| schema[class].operators.get(&name));
        declared.flatten().copied().filter(move |&id| Fixity::of(&schema[id]) == fixity)
    }

    pub(super) fn has_operator(&self, name: Name, fixity: Fixity) -> bool {
        self.overloads(name, fixity).next().is_some()
    }

    /// Applies a prefix operator. A sign before a constant is folded into it.
    pub(super) fn prefix(&mut self, operator: Ident, operand: TypedExpr) -> TypedExpr {
        let span = operator.span.to(operand.span);
        match (operator.name, operand.ty, operand.as_word()) {
            (Name::MINUS, Type::Int, Some(word)) => {
                TypedExpr::word(word.wrapping_neg(), Type::Int, span)
            }
            (Name::MINUS, Type::Float, Some(word)) => {
                TypedExpr::word((-f32::from_bits(word)).to_bits(), Type::Float, span)
            }
            (Name::PLUS, Type::Int | Type::Float, Some(_)) => operand,
            _ => self.apply(operator, Fixity::Prefix, vec![operand], span),
        }
    }

    pub(super) fn postfix(&mut self, operator: Ident, operand: TypedExpr) -> TypedExpr {
        let span = operand.span.to(operator.span);
        self.apply(operator, Fixity::Postfix, vec![operand], span)
    }

    pub(super) fn infix(
        &mut self,
        operator: Ident,
        left: TypedExpr,
        right: TypedExpr,
    ) -> TypedExpr {
        let span = left.span.to(right.span);
        if let Some(comparison) = self.struct_comparison(operator.name, left.ty, right.ty) {
            let kind = Kind::Compare(comparison, Box::new(left), Box::new(right));
            return TypedExpr::new(kind, Type::Bool, span);
        }
        self.apply(operator, Fixity::Infix, vec![left, right], span)
    }

    /// Every struct has `==` and `!=`, which compare its members, unless a script declares them.
    fn struct_comparison(&self, operator: Name, left: Type, right: Type) -> Option<Comparison> {
        if !matches!(left, Type::Struct(_)) || left != right {
            return None;
        }
        let comparison = match operator {
            Name::EQUAL => Comparison::Equal,
            Name::NOT_EQUAL => Comparison::NotEqual,
            _ => return None,
        };
        let is_exact = |id: FuncId| self.schema[id].params.iter().all(|param| param.ty == left);
        let is_declared = self.overloads(operator, Fixity::Infix).any(is_exact);
        (!is_declared).then_some(comparison)
    }

    fn apply(
        &mut self,
        operator: Ident,
        fixity: Fixity,
        operands: Vec<TypedExpr>,
        span: Span,
    ) -> TypedExpr {
        if operands.iter().any(|operand| operand.ty == Type::Error) {
            return self.faulty(span);
        }
        let id = match self.choose_overload(operator.name, fixity, &operands) {
            OverloadChoice::Best(id) => id,
            OverloadChoice::Ambiguous => {
                self.report_ambiguous_operator(operator, &operands);
                return self.faulty(operator.span);
            }
            OverloadChoice::NoneFits => {
                self.report_no_operator(operator, fixity, &operands);
                return self.faulty(operator.span);
            }
        };
        let function = &self.schema[id];
        // The comparison that a `case` stands for has no operator in the text.
        if operands.iter().all(|operand| operand.span != operator.span) {
            self.scope.refer(operator.span, Declaration::Function(id));
        }
        if !function.flags.intersects(Flags::STATIC | Flags::NATIVE) {
            self.require_object(operator, NeedsObject::Operator);
        }
        for (operand, param) in operands.iter().zip(&function.params) {
            if param.flags.contains(Flags::OUT) {
                self.require_assignable(operand);
            }
        }
        let arguments = operands.into_iter().zip(&function.params).map(as_argument).collect();
        let kind = match Intrinsic::of(self.schema, function) {
            Some(intrinsic) => intrinsic.node(function.returns, arguments, operator.span),
            None => {
                let dispatch = Dispatch::Normal;
                Kind::Call(Box::new(Call { object: None, function: id, dispatch, arguments }))
            }
        };
        TypedExpr::new(kind, function.returns, span).with_word(operator.span)
    }

    fn choose_overload(
        &self,
        name: Name,
        fixity: Fixity,
        operands: &[TypedExpr],
    ) -> OverloadChoice {
        let param_types = |id: FuncId| self.schema[id].params.iter().map(|param| param.ty);
        let mut best: Option<(OverloadCost, FuncId)> = None;
        let mut is_tied = false;
        for id in self.overloads(name, fixity) {
            let Some(cost) = self.overload_cost(id, operands) else { continue };
            match best {
                Some((lowest, _)) if lowest < cost => {}
                Some((lowest, first)) if lowest == cost => {
                    let is_hidden = param_types(first).eq(param_types(id));
                    is_tied |= !is_hidden;
                }
                _ => {
                    best = Some((cost, id));
                    is_tied = false;
                }
            }
        }
        match best {
            Some(_) if is_tied => OverloadChoice::Ambiguous,
            Some((_, id)) => OverloadChoice::Best(id),
            None => OverloadChoice::NoneFits,
        }
    }

    /// What it costs to pass `operands` to an overload, or `None` if one of them does not fit.
    fn overload_cost(&self, overload: FuncId, operands: &[TypedExpr]) -> Option<OverloadCost> {
        let mut total = OverloadCost::default();
        for (operand, param) in operands.iter().zip(&self.schema[overload].params) {
            let cost = self.operand_cost(operand.ty, param)?;
            total.worst = total.worst.max(cost);
            total.sum += cost;
        }
        Some(total)
    }

    fn operand_cost(&self, operand: Type, param: &Param) -> Option<u32> {
        let cost = implicit_cost(self.schema, operand, param.ty);
        if param.flags.contains(Flags::OUT) {
            // The result is copied back, so the operand cannot be converted.
            return cost.filter(|&cost| cost == 0 && operand != Type::None);
        }
        if cost.is_none() && param.flags.contains(Flags::COERCE) {
            return is_castable(self.schema, operand, param.ty).then_some(COERCE_COST);
        }
        cost
    }
}

fn as_argument((operand, param): (TypedExpr, &Param)) -> Argument {
    if param.flags.contains(Flags::OUT) {
        Argument::Out(operand)
    } else {
        Argument::Value(converted(operand, param.ty))
    }
}
