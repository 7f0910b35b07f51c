//! The type checker: it turns the syntax of one body into its typed [`Tree`].
//!
//! The checker walks the body once. It resolves each name against the finished schema, groups the
//! operators that the parser left in a flat run, and makes each conversion explicit. It only reads
//! the schema, so bodies can be checked alone and in any order. Throughout this module `written`
//! is a piece of syntax, and `value` is what the checker has made of one.
//!
//! The checker carries on after an error. A faulty expression gets [`Type::Error`], which fits
//! everywhere and is never reported again, and its tree is marked as faulty so that it is not
//! emitted. The other files here decide *that* something is wrong, and call a `report_*` function
//! of `errors`, which decides what to say.

mod arguments;
mod assignment;
mod callees;
mod calls;
mod convert;
mod errors;
mod expectations;
mod expressions;
mod intrinsics;
mod labels;
mod loops;
mod members;
mod operators;
mod overloads;
mod statements;
mod words;

pub use intrinsics::is_intrinsic;

use super::declare::BodySyntax;
use super::scope::Scope;
use super::tree::{Action, Kind, LocalId, LocalRole, LocalVariable, Tree, TypedExpr};
use crate::schema::{Flags, Function, FunctionKind, Schema, Type};
use crate::source::{Diagnostic, Map, Name, Names, Span};
use crate::syntax::{self, ast};

/// The state of checking one body.
struct Checker<'a> {
    scope: Scope<'a>,
    schema: &'a Schema,
    /// The function, state code or condition whose body this is.
    function: &'a Function,
    /// The result so far.
    tree: Tree,
    local_names: Map<Name, LocalId>,
    /// In a scenario's step or a console's line, the names of the scenario's actors and clients.
    /// Each becomes a local when it is first used.
    externs: Option<&'a Map<Name, Type>>,
    /// The loops and switches around the statement that is being checked, innermost last.
    enclosing: Vec<loops::Enclosing>,
    labels: Map<Name, labels::NamedLabel>,
    /// These are kept apart until the end, so that none takes the place of a statement's one error.
    warnings: Vec<Diagnostic>,
}

/// Checks the body of a function, of a state's code or of a replication condition.
pub fn body(scope: Scope<'_>, function: &Function, body: &BodySyntax<'_>) -> Tree {
    let errors_before = scope.errors.len();
    let mut checker = Checker::new(scope, function, None);
    match body {
        BodySyntax::Empty => {}
        BodySyntax::Statements(statements) => checker.body(statements),
        BodySyntax::Deferred(body) => {
            let Scope { source, errors, .. } = &mut checker.scope;
            // The lexer has been through the body before, so the schema has all of its names.
            let mut names = Names::extending(&checker.schema.names);
            let statements = syntax::parse_deferred(source, *body, &mut names, errors);
            checker.body(&statements);
        }
        BodySyntax::Condition(condition) => {
            let value = checker.condition(condition);
            checker.tree.statements.push(Action::Return(Some(value)).at(condition.span));
        }
    }
    let has_errors = checker.scope.errors[errors_before..].iter().any(Diagnostic::is_error);
    checker.tree.is_faulty |= has_errors;
    checker.scope.errors.append(&mut checker.warnings);
    checker.tree
}

/// Checks the statements of a scenario's step or of a console's line.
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

/// Makes a body that returns the value of `written`, and gives the type of that value too. An
/// expectation must be a `bool`, and records its operands as it runs.
pub fn expression(
    scope: Scope<'_>,
    function: &Function,
    externs: &Map<Name, Type>,
    written: &ast::Expr,
    is_expectation: bool,
) -> (Tree, Type) {
    let mut checker = Checker::new(scope, function, Some(externs));
    let value = if is_expectation {
        expectations::record_operands(checker.condition(written))
    } else {
        checker.any_expr(written, None)
    };
    let ty = value.ty;
    let action = if ty == Type::Void { Action::Eval(value) } else { Action::Return(Some(value)) };
    checker.tree.statements.push(action.at(written.span));
    (checker.tree, ty)
}

/// The type of `written`, were it to stand in `function` after the statements `before`.
#[cfg(any(feature = "lsp", test))]
pub fn type_of(
    scope: Scope<'_>,
    function: &Function,
    before: &[ast::Stmt],
    written: &ast::Expr,
) -> Type {
    let mut checker = Checker::new(scope, function, None);
    checker.body(before);
    checker.any_expr(written, None).ty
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
            enclosing: Vec::new(),
            labels: Map::default(),
            warnings: Vec::new(),
        };
        for param in &function.params {
            let role = LocalRole::Parameter { is_const: param.flags.contains(Flags::CONST) };
            checker.add_local(param.name, Some(param.span), param.ty, role);
        }
        checker
    }

    /// Adds a local to the tree. If its name is taken, the name goes on meaning the earlier one.
    fn add_local(&mut self, name: Name, span: Option<Span>, ty: Type, role: LocalRole) -> LocalId {
        let id = LocalId(self.tree.locals.len() as u32);
        self.tree.locals.push(LocalVariable { name, span, ty, role });
        self.local_names.entry(name).or_insert(id);
        id
    }

    fn is_state_code(&self) -> bool {
        self.function.kind == FunctionKind::StateCode
    }

    /// Runs `check`, and keeps only the first error that it finds. The later errors of a statement
    /// mostly follow from its first.
    fn first_error_only<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let errors_before = self.scope.errors.len();
        let checked = check(self);
        self.scope.errors.truncate(errors_before + 1);
        checked
    }

    /// Makes the stand-in for an expression whose error has been reported, here or elsewhere.
    fn faulty(&mut self, span: Span) -> TypedExpr {
        self.tree.is_faulty = true;
        TypedExpr::new(Kind::Error, Type::Error, span)
    }
}
