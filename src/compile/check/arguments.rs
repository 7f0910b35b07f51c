//! Matches the arguments of a call to the parameters of its function.
//!
//! The result has one [`Argument`] for each parameter. An `out` parameter gets [`Argument::Out`]
//! only if it is given a variable of its own type. Anything else is converted and passed by value,
//! and what the callee assigns to it is lost.

use super::Checker;
use super::callees::FoundCallee;
use super::convert::{converted, enum_of, implicit_cost, is_castable};
use crate::compile::tree::{Argument, Kind, TypedExpr};
use crate::schema::{ClassId, Flags, Function, Param, Type};
use crate::syntax::ast;

/// The arguments between a call's parentheses. One that is skipped, as in `F(A,, C)`, is `None`.
pub type WrittenArguments<'a> = &'a [Option<ast::Expr>];

impl Checker<'_> {
    /// Whether each parameter that is not optional has an argument, and none is left over. If not,
    /// this reports it.
    pub(super) fn check_argument_count(
        &mut self,
        callee: &FoundCallee,
        written: WrittenArguments<'_>,
    ) -> bool {
        let params = &self.schema[callee.function].params;
        let given = written.iter().rposition(Option::is_some).map_or(0, |last| last + 1);
        let missing = params.iter().enumerate().find(|(index, param)| {
            !param.flags.contains(Flags::OPTIONAL) && !matches!(written.get(*index), Some(Some(_)))
        });
        if given <= params.len() && missing.is_none() {
            return true;
        }
        let first_extra = written.iter().skip(params.len()).flatten().next();
        let span = first_extra.map_or(callee.word.span, |extra| extra.span);
        self.report_argument_count(callee, span, given, missing.map(|(_, param)| param));
        false
    }

    /// Checks the arguments from left to right. `checked_first` stands for the first one, if the
    /// caller has checked that already.
    pub(super) fn arguments(
        &mut self,
        function: &Function,
        mut checked_first: Option<TypedExpr>,
        written: WrittenArguments<'_>,
    ) -> Vec<Argument> {
        let is_iterator = function.flags.contains(Flags::ITERATOR);
        let mut arguments = Vec::with_capacity(function.params.len());
        for (index, param) in function.params.iter().enumerate() {
            let Some(Some(argument)) = written.get(index) else {
                arguments.push(Argument::Omitted);
                continue;
            };
            let value = match checked_first.take() {
                Some(value) => value,
                None => self.expr(argument, enum_of(param.ty)),
            };
            if is_iterator && receives_items(param) {
                // `foreach` takes its variable out of the call, and checks it.
                arguments.push(Argument::Out(value));
            } else {
                arguments.push(self.argument(argument, value, param));
            }
        }
        arguments
    }

    fn argument(&mut self, written: &ast::Expr, value: TypedExpr, param: &Param) -> Argument {
        let is_out_variable =
            param.flags.contains(Flags::OUT) && self.why_read_only(&value).is_none();
        if is_out_variable && self.can_copy_back(value.ty, param.ty) {
            return Argument::Out(value);
        }
        let TypedExpr { ty: given, span, .. } = value;
        let is_coerced =
            param.flags.contains(Flags::COERCE) && is_castable(self.schema, given, param.ty);
        let value = if is_coerced {
            converted(value, param.ty)
        } else {
            self.convert_written(written, value, param.ty)
        };
        if is_out_variable && given != Type::Error && value.ty != Type::Error {
            self.warn_of_lost_result(given, span, param);
        }
        Argument::Value(value)
    }

    /// Whether a variable can take the result of an `out` parameter as it is. A byte and an enum
    /// can stand for each other, but two different enums cannot.
    fn can_copy_back(&self, variable: Type, param: Type) -> bool {
        let is_byte = |ty: Type| matches!(ty, Type::Byte | Type::Enum(_));
        let are_bytes = is_byte(variable) && is_byte(param);
        variable == param || (are_bytes && implicit_cost(self.schema, variable, param).is_some())
    }
}

/// Whether a parameter of an iterator is one that receives the objects.
pub fn receives_items(param: &Param) -> bool {
    param.flags.contains(Flags::OUT) && param.ty.is_reference()
}

/// Gives `C`, if the first argument was a `class<C>` before it was converted for its parameter.
pub fn class_limit(arguments: &[Argument]) -> Option<ClassId> {
    limit_as_written(arguments.first()?.expr()?)
}

fn limit_as_written(value: &TypedExpr) -> Option<ClassId> {
    let Type::Class(limit) = value.ty else { return None };
    match &value.kind {
        // An implicit conversion has the span of its operand, and a cast has a longer one.
        Kind::Convert(inner) if inner.span == value.span => limit_as_written(inner).or(Some(limit)),
        _ => Some(limit),
    }
}
