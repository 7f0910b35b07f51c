//! Assignment, and which expressions can be assigned.
//!
//! The same rule serves `=`, operators such as `+=`, `out` arguments and the variable of a
//! `foreach`. A variable can be assigned unless it is `const`, and a member or an element can if
//! what it is part of can.

use super::Checker;
use super::errors::ReadOnly;
use super::members::Qualifier;
use crate::compile::references::Declaration;
use crate::compile::tree::{Action, Kind, LocalRole, TypedExpr};
use crate::schema::{Constant, FieldId, Flags, FuncId, Type};
use crate::source::{Name, Span};
use crate::syntax::ast::{self, ExprKind, Ident};

impl Checker<'_> {
    /// Checks `target = value`.
    pub(super) fn assignment(&mut self, target: &ast::Expr, value: &ast::Expr) -> Action {
        let target = self.expr(target, None);
        self.require_assignable(&target);
        let value = match target.ty {
            Type::Delegate(delegate) => self.binding(value, delegate),
            // The target may have been a delegate, or have settled which enum a tag is of. Either
            // way the value cannot be checked without it.
            Type::Error if matches!(value.kind, ExprKind::Word(_) | ExprKind::Member(..)) => {
                self.faulty(value.span)
            }
            Type::Fixed(..) => {
                self.report_static_array_assigned(target.span);
                self.faulty(value.span)
            }
            ty => self.expr_as(value, ty),
        };
        Action::Assign(target, value)
    }

    /// Checks the right side of an assignment to `delegate`, which names a function or is `None`.
    fn binding(&mut self, written: &ast::Expr, delegate: FuncId) -> TypedExpr {
        let span = written.span;
        let ty = Type::Delegate(delegate);
        let (object, word) = match &written.kind {
            ExprKind::Word(Name::NONE) => return TypedExpr::new(Kind::Zero, ty, span),
            ExprKind::Word(name) => (None, Ident { name: *name, span }),
            ExprKind::Member(base, word) if let Qualifier::Value(object) = self.qualifier(base) => {
                (Some(object), *word)
            }
            _ => {
                self.report_not_a_function_name(span);
                return self.faulty(span);
            }
        };
        let Some((object, function)) = self.function_named(object, word) else {
            return self.faulty(span);
        };
        self.scope.refer(word.span, Declaration::Function(function));
        if !self.schema.same_signature(function, delegate) {
            self.report_delegate_mismatch(word, delegate);
        }
        let name = Constant::Name(self.schema.text(word.name).into());
        TypedExpr::new(Kind::Binding(object.map(Box::new), name), ty, span)
    }

    pub(super) fn require_assignable(&mut self, target: &TypedExpr) {
        if target.ty != Type::Error
            && let Some((reason, span)) = self.why_read_only(target)
        {
            self.report_not_assignable(span, reason);
        }
    }

    /// If `target` cannot be assigned, gives the reason and the part of it that is to blame.
    pub(super) fn why_read_only(&self, target: &TypedExpr) -> Option<(ReadOnly, Span)> {
        let is_const = |field: FieldId| self.schema[field].flags.contains(Flags::CONST);
        match &target.kind {
            Kind::Error => None,
            Kind::Local(id) => match self.tree.locals[id.0 as usize].role {
                LocalRole::Parameter { is_const: true } => {
                    Some((ReadOnly::ConstParameter, target.word))
                }
                LocalRole::Extern => Some((ReadOnly::Extern, target.word)),
                _ => None,
            },
            Kind::Field(_, field) | Kind::Member(_, field) if is_const(*field) => {
                Some((ReadOnly::ConstVariable, target.word))
            }
            Kind::Field(..) => None,
            Kind::Index(array, _) | Kind::Length(array) if self.has_writable_elements(array) => {
                None
            }
            Kind::Member(base, _) | Kind::Index(base, _) | Kind::Length(base) => {
                self.why_read_only(base)
            }
            Kind::Const(_) => Some((ReadOnly::Constant, target.word)),
            _ => Some((ReadOnly::NotAVariable, target.span)),
        }
    }

    /// Whether `array` is a dynamic array whose contents may change even if it is `const`. The
    /// original allows that, and code that was written for it relies on it.
    pub(super) fn has_writable_elements(&self, array: &TypedExpr) -> bool {
        let Kind::Field(_, field) = array.kind else { return false };
        let is_native = self.schema[self.schema[field].class].flags.contains(Flags::NATIVE);
        matches!(array.ty, Type::Array(_)) && (is_native || self.schema.foreign_engine)
    }
}
