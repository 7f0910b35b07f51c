//! The way in for every expression, and the small forms: conditions, indexing and `new`.
//!
//! Types flow from the leaves upwards, with one exception. Several enums may have a tag of the same
//! name, so each expression is given a `hint`: the enum that its context expects, if any.

use super::Checker;
use super::calls::{CallPosition, WrittenCall};
use crate::compile::tree::{Kind, TypedExpr};
use crate::schema::{EnumId, Type};
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, Ident};

impl Checker<'_> {
    /// Checks an expression whose value is used.
    pub(super) fn expr(&mut self, written: &ast::Expr, hint: Option<EnumId>) -> TypedExpr {
        let value = self.any_expr(written, hint);
        if value.ty == Type::Void {
            self.report_no_value(&value);
            return self.faulty(written.span);
        }
        value
    }

    /// Checks an expression that need not have a value.
    pub(super) fn any_expr(&mut self, written: &ast::Expr, hint: Option<EnumId>) -> TypedExpr {
        let value = match self.scope.literal(written) {
            Some((value, ty)) => TypedExpr::new(Kind::Const(value), ty, written.span),
            None => self.non_literal(written, hint),
        };
        self.tree.is_faulty |= value.ty == Type::Error;
        value
    }

    fn non_literal(&mut self, written: &ast::Expr, hint: Option<EnumId>) -> TypedExpr {
        let span = written.span;
        match &written.kind {
            ExprKind::Word(name) => self.word(Ident { name: *name, span }, hint),
            ExprKind::Member(base, word) => self.member(base, *word, span),
            ExprKind::Index(base, index) => self.index(base, index, span),
            ExprKind::Call(callee, arguments) => {
                self.call(callee, WrittenCall { arguments, span, position: CallPosition::Nested })
            }
            ExprKind::ClassCast(limit, value) => {
                let limit = self.scope.class_named(limit.scope.map(|scope| scope.name), limit.name);
                let ty = self.scope.unless_unresolved(limit, Type::Class);
                let value = self.expr(value, None);
                self.cast(value, ty, span)
            }
            ExprKind::New(arguments, class) => self.new_object(arguments, class, span),
            ExprKind::Postfix(operand, operator) => {
                let operand = self.expr(operand, None);
                self.postfix(*operator, operand)
            }
            ExprKind::Run(terms) => self.operator_run(written, terms, hint),
            _ => unreachable!("all else is a literal"),
        }
    }

    /// Checks an expression that must be a `bool`. No other type converts to one by itself.
    pub(super) fn condition(&mut self, written: &ast::Expr) -> TypedExpr {
        let value = self.first_error_only(|this| this.expr(written, None));
        if matches!(value.ty, Type::Bool | Type::Error) {
            return value;
        }
        self.report_bad_condition(written, &value);
        self.faulty(written.span)
    }

    /// Checks `base[index]`.
    fn index(&mut self, base: &ast::Expr, index: &ast::Expr, span: Span) -> TypedExpr {
        let array = self.expr(base, None);
        let index = self.expr_as(index, Type::Int);
        if let Type::Array(element) | Type::Fixed(element, _) = array.ty {
            return TypedExpr::new(
                Kind::Index(Box::new(array), Box::new(index)),
                element.ty(),
                span,
            );
        }
        if array.ty != Type::Error {
            self.report_not_an_array(&array);
        }
        self.faulty(span)
    }

    /// Checks `new(Outer, Name, Flags) class`. The flags are checked and then dropped.
    fn new_object(
        &mut self,
        arguments: &[Option<ast::Expr>],
        class: &ast::Expr,
        span: Span,
    ) -> TypedExpr {
        if arguments.len() > 3 {
            self.report_new_arguments(span);
        }
        let given = |index: usize| arguments.get(index).and_then(Option::as_ref);
        let outer = self.argument_of_new(given(0), Type::Object(self.schema.core.object), span);
        let name = self.argument_of_new(given(1), Type::String, span);
        self.argument_of_new(given(2), Type::Int, span);

        let class = self.expr(self.without_empty_parentheses(class), None);
        match class.ty {
            // A commandlet has no world to spawn in, and one of UT2004's tries to make an actor
            // with `new`. That compiles, and gives `None`.
            Type::Class(limit) if !self.schema.is_actor(limit) || self.is_in_commandlet() => {
                let kind = Kind::New(Box::new([outer, name, class]));
                return TypedExpr::new(kind, self.schema.reference_to(limit), span);
            }
            Type::Class(limit) => self.report_new_actor(class.span, limit),
            Type::Error => {}
            _ => self.report_new_without_class(&class),
        }
        self.faulty(span)
    }

    /// Checks one of the optional arguments of `new`. The object's name may be a string or a name.
    fn argument_of_new(&mut self, written: Option<&ast::Expr>, ty: Type, span: Span) -> TypedExpr {
        let Some(written) = written else { return TypedExpr::new(Kind::Zero, ty, span) };
        let value = self.expr(written, None);
        if ty == Type::String && value.ty == Type::Name {
            return self.cast(value, ty, written.span);
        }
        self.convert(value, ty)
    }

    /// Drops the parentheses of `new class'C'()`, a habit that the original accepts. They stay if
    /// what is before them could be a function.
    fn without_empty_parentheses<'w>(&self, class: &'w ast::Expr) -> &'w ast::Expr {
        let ExprKind::Call(callee, arguments) = &class.kind else { return class };
        let is_no_function = match callee.kind {
            ExprKind::Object(..) => true,
            ExprKind::Word(name) => {
                self.is_variable(name) || self.scope.find_class(None, name).is_some()
            }
            _ => false,
        };
        if arguments.is_empty() && is_no_function { callee } else { class }
    }

    fn is_in_commandlet(&self) -> bool {
        let mut ancestry = self.schema.ancestry(self.function.class);
        ancestry.any(|class| self.schema.class_name(class) == "Commandlet")
    }
}
