//! Checks one body and gives its typed tree.
//!
//! A faulty expression gets [`Type::Error`], which fits everywhere and is never reported again.

mod calls;
mod convert;
mod expressions;
mod joins;
mod operators;
mod statements;
mod words;

use super::declare::Body;
use super::scope::Scope;
use super::tree::{Action, Argument, Expr, Kind, Local, LocalId, LocalRole, Tree};
use crate::schema::{Flags, Function, FunctionKind, Schema, Type};
use crate::source::{Code, Diagnostic, Map, Name, Span};
use crate::syntax::ast;

struct Checker<'a> {
    scope: Scope<'a>,
    schema: &'a Schema,
    function: &'a Function,
    tree: Tree,
    local_names: Map<Name, LocalId>,
    /// Further variables, which become locals when they are first used.
    externs: Option<&'a Map<Name, Type>>,
    flow: statements::Flow,
    /// Kept apart until the end, so that none takes the place of a statement's one error.
    warnings: Vec<Diagnostic>,
}

pub fn body(scope: Scope<'_>, function: &Function, body: &Body<'_>) -> Tree {
    let errors_before = scope.errors.len();
    let mut checker = Checker::new(scope, function, None);
    match body {
        Body::Empty => {}
        Body::Statements(statements) => checker.body(statements),
        Body::Condition(condition) => {
            let value = checker.condition(condition);
            checker.tree.statements.push(Action::Return(Some(value)).at(condition.span));
        }
    }
    let has_errors = checker.scope.errors[errors_before..].iter().any(Diagnostic::is_error);
    checker.tree.is_faulty |= has_errors;
    checker.scope.errors.append(&mut checker.warnings);
    checker.tree
}

pub fn step(
    scope: Scope<'_>,
    function: &Function,
    externs: &Map<Name, Type>,
    statements: &[ast::Stmt],
) -> Tree {
    let mut checker = Checker::new(scope, function, Some(externs));
    checker.body(statements);
    checker.tree
}

/// A body that returns the value of `written`, and the type of that value.
pub fn expression(
    scope: Scope<'_>,
    function: &Function,
    externs: &Map<Name, Type>,
    written: &ast::Expr,
    is_expectation: bool,
) -> (Tree, Type) {
    let mut checker = Checker::new(scope, function, Some(externs));
    let value = if is_expectation {
        record_operands(checker.condition(written))
    } else {
        checker.any_expr(written, None)
    };
    let ty = value.ty;
    let action = if ty == Type::Void { Action::Eval(value) } else { Action::Return(Some(value)) };
    checker.tree.statements.push(action.at(written.span));
    (checker.tree, ty)
}

/// Marks the values that explain a condition's result: the operands of its operators, and the
/// arguments and objects of its calls.
fn record_operands(expr: Expr) -> Expr {
    let inner = |operand: Box<Expr>| Box::new(record_operands(*operand));
    let Expr { kind, ty, span, .. } = expr;
    let kind = match kind {
        Kind::And(a, b) => Kind::And(inner(a), inner(b)),
        Kind::Or(a, b) => Kind::Or(inner(a), inner(b)),
        Kind::Not(operand) => Kind::Not(inner(operand)),
        Kind::Compare(comparison, a, b) => Kind::Compare(comparison, inner(a), inner(b)),
        Kind::Convert(operand) if operand.span == span => Kind::Convert(inner(operand)),
        kind @ (Kind::Const(_) | Kind::Zero | Kind::Error) => kind,
        Kind::Arithmetic(op, a, b) => {
            return record(Expr::new(Kind::Arithmetic(op, inner(a), inner(b)), ty, span));
        }
        Kind::Call(mut call) => {
            call.object = call.object.take().map(|object| {
                if matches!(object.kind, Kind::Defaults(_)) { object } else { record(object) }
            });
            for argument in &mut call.arguments {
                *argument = match std::mem::replace(argument, Argument::Omitted) {
                    Argument::Value(value) => Argument::Value(record_operands(value)),
                    other => other,
                };
            }
            return record(Expr { kind: Kind::Call(call), ..expr });
        }
        kind => return record(Expr { kind, ..expr }),
    };
    Expr { kind, ..expr }
}

fn record(expr: Expr) -> Expr {
    let (ty, span) = (expr.ty, expr.span);
    Expr::new(Kind::Record(Box::new(expr)), ty, span)
}

impl<'a> Checker<'a> {
    fn new<'s: 'a>(
        scope: Scope<'s>,
        function: &'a Function,
        externs: Option<&'a Map<Name, Type>>,
    ) -> Checker<'a> {
        let mut checker = Checker {
            schema: scope.schema,
            scope,
            function,
            tree: Tree::default(),
            local_names: Map::default(),
            externs,
            flow: statements::Flow::default(),
            warnings: Vec::new(),
        };
        for param in &function.params {
            checker.add_local(
                param.name,
                Some(param.span),
                param.ty,
                LocalRole::Parameter { is_const: param.flags.contains(Flags::CONST) },
            );
        }
        checker
    }

    fn add_local(&mut self, name: Name, span: Option<Span>, ty: Type, role: LocalRole) -> LocalId {
        let id = LocalId(self.tree.locals.len() as u32);
        self.tree.locals.push(Local { name, span, ty, role });
        self.local_names.entry(name).or_insert(id);
        id
    }

    fn is_static(&self) -> bool {
        self.function.flags.contains(Flags::STATIC)
    }

    fn is_state_code(&self) -> bool {
        self.function.kind == FunctionKind::StateCode
    }

    fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.scope.error(code, span, message)
    }

    /// Keeps only the first error that `check` finds, so that a statement is reported once.
    fn once<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let errors_before = self.scope.errors.len();
        let checked = check(self);
        self.scope.errors.truncate(errors_before + 1);
        checked
    }

    /// Whether this is in a state whose parent is unknown, and may have declared any function.
    fn in_unresolved_state(&self) -> bool {
        self.function.state.is_some_and(|state| self.scope.unresolved.states.contains(&state))
    }

    /// Stands for an expression whose error has been reported, here or elsewhere.
    fn faulty(&mut self, span: Span) -> Expr {
        self.tree.is_faulty = true;
        Expr::new(Kind::Error, Type::Error, span)
    }

    /// The source of an expression, cut short for a message.
    fn quote(&self, span: Span) -> String {
        let words: Vec<&str> = self.scope.spelling(span).split_whitespace().take(40).collect();
        let text = words.join(" ");
        if text.chars().count() > 40 {
            text.chars().take(37).chain("...".chars()).collect()
        } else {
            text
        }
    }

    fn type_name(&self, ty: Type) -> String {
        self.schema.type_name(ty)
    }
}
