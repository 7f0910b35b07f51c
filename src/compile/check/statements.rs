//! A body, its locals, and its simple statements.
//!
//! Each statement is checked in the order of the text, and appended to a list. One written
//! statement may add none, as a stray `break` does, or several, as a `for` does. Blocks are
//! flattened, since they open no scope. `loops` has the statements that `break` can leave, and
//! `labels` has `goto`.

use super::Checker;
use super::calls::{CallPosition, WrittenCall};
use super::errors::Misplaced;
use super::loops::Enclosing;
use crate::compile::declare::LOCAL_MODIFIERS;
use crate::compile::tree::{Action, Kind, LocalRole, Statement, TypedExpr};
use crate::schema::{Flags, FunctionKind, Type};
use crate::source::{Name, Span};
use crate::syntax::ast::{self, ExprKind, StmtKind};

impl Checker<'_> {
    /// Checks a whole body, and leaves its statements in the tree.
    pub(super) fn body(&mut self, written: &[ast::Stmt]) {
        let header_len = if self.is_state_code() {
            self.require_first_label(written);
            0
        } else {
            written.iter().take_while(|statement| may_precede_local(statement)).count()
        };
        let (header, rest) = written.split_at(header_len);
        let mut statements = Vec::new();
        for statement in header {
            match &statement.kind {
                StmtKind::Local(var) => self.declare_locals(var),
                _ => self.statement(statement, &mut statements),
            }
        }
        self.statements(rest, &mut statements);
        self.tree.statements = statements;
        self.check_gotos();
    }

    /// State code is only ever entered at a label, so a statement before the first could not run.
    fn require_first_label(&mut self, written: &[ast::Stmt]) {
        let Some(first) = written.first() else { return };
        if !is_declaration_or_blank(first) && !matches!(first.kind, StmtKind::Label(_)) {
            self.report_misplaced(first.span, Misplaced::CodeBeforeLabel);
        }
    }

    fn declare_locals(&mut self, var: &ast::VarDecl) {
        self.scope.flags(&var.modifiers, LOCAL_MODIFIERS, "a local");
        let item = self.scope.resolve(&var.ty);
        for declarator in &var.names {
            let name = declarator.name;
            // A size may be the `ArrayCount` of an earlier local, or of a variable of the class.
            let ty = self.scope.sized(item, name, declarator.size.as_ref(), &|scope, array| {
                let Some(id) = self.local_names.get(&array.name) else {
                    return scope.field_len(array);
                };
                let local = &self.tree.locals[id.0 as usize];
                scope.refer_to_local(array.span, local.span);
                if let Type::Fixed(_, len) = local.ty { Some(len) } else { None }
            });
            if self.local_names.contains_key(&name.name) {
                self.report_duplicate_local(name);
            }
            self.add_local(name.name, Some(name.span), ty, LocalRole::Variable);
        }
    }

    pub(super) fn statements(&mut self, written: &[ast::Stmt], out: &mut Vec<Statement>) {
        for statement in written {
            self.statement(statement, out);
        }
    }

    /// Checks a statement that is part of another, into a list of its own.
    pub(super) fn nested(&mut self, written: &ast::Stmt) -> Vec<Statement> {
        let mut statements = Vec::new();
        self.statement(written, &mut statements);
        statements
    }

    /// Checks one statement, and appends what it becomes to `out`.
    pub(super) fn statement(&mut self, written: &ast::Stmt, out: &mut Vec<Statement>) {
        let span = written.span;
        let action = match &written.kind {
            StmtKind::Empty => None,
            StmtKind::Error => {
                self.tree.is_faulty = true;
                None
            }
            StmtKind::Deferred(_) => unreachable!("a deferred body is parsed before it is checked"),
            StmtKind::Local(var) => return self.late_locals(var, span),
            StmtKind::Block(body) => return self.statements(body, out),
            StmtKind::Expr(value) => Some(self.first_error_only(|this| this.effect(value))),
            StmtKind::Assign(target, value) => {
                Some(self.first_error_only(|this| this.assignment(target, value)))
            }
            StmtKind::If(arms, otherwise) => Some(self.if_statement(arms, otherwise.as_deref())),
            StmtKind::Loop(head, body) => return self.loop_statement(head, body, span, out),
            StmtKind::DoUntil(body, until) => Some(self.do_until(body, until, span)),
            StmtKind::Switch(value, body) => return self.switch(value, body, span, out),
            StmtKind::Case(value) => self.first_error_only(|this| this.case(value, span)),
            StmtKind::Label(word) => Some(Action::Label(self.label(*word))),
            StmtKind::Goto(target) => self.first_error_only(|this| this.goto(target)),
            StmtKind::Return(value) => {
                Some(self.first_error_only(|this| this.return_statement(value.as_deref(), span)))
            }
            StmtKind::Assert(test) => Some(Action::Assert(self.condition(test))),
            StmtKind::Break if !self.enclosing.is_empty() => Some(Action::Break),
            StmtKind::Break => return self.report_misplaced(span, Misplaced::Break),
            StmtKind::Continue if self.enclosing.iter().any(Enclosing::is_loop) => {
                Some(Action::Continue)
            }
            StmtKind::Continue => return self.report_misplaced(span, Misplaced::Continue),
            StmtKind::Stop if self.is_state_code() => Some(Action::Return(None)),
            StmtKind::Stop => return self.report_misplaced(span, Misplaced::Stop),
        };
        if let Some(action) = action {
            out.push(action.at(span));
        }
    }

    /// Reports locals that are out of place. They are declared anyway, so that their uses pass.
    fn late_locals(&mut self, var: &ast::VarDecl, span: Span) {
        let what = if self.is_state_code() { Misplaced::LocalInState } else { Misplaced::Local };
        self.report_misplaced(span, what);
        self.declare_locals(var);
    }

    /// Checks an `if` with its `else if`s, which the parser lists from the last to the first.
    fn if_statement(
        &mut self,
        written: &[(ast::Expr, ast::Stmt)],
        otherwise: Option<&ast::Stmt>,
    ) -> Action {
        let mut arms = Vec::with_capacity(written.len());
        for (test, then) in written.iter().rev() {
            arms.push((self.condition(test), self.nested(then)));
        }
        match otherwise {
            Some(otherwise) => Action::If(arms, self.nested(otherwise)),
            None => Action::If(arms, Vec::new()),
        }
    }

    /// Checks an expression that stands at `position`. If it is a call, that may allow it more.
    pub(super) fn expr_at(&mut self, written: &ast::Expr, position: CallPosition) -> TypedExpr {
        let ExprKind::Call(callee, arguments) = &written.kind else {
            return self.any_expr(written, None);
        };
        // These two look like calls, but are literals.
        if matches!(callee.kind, ExprKind::Word(Name::VECT | Name::ROT)) {
            return self.any_expr(written, None);
        }
        let value = self.call(callee, WrittenCall { arguments, span: written.span, position });
        self.tree.is_faulty |= value.ty == Type::Error;
        value
    }

    /// Checks an expression that is a whole statement.
    fn effect(&mut self, written: &ast::Expr) -> Action {
        let value = self.expr_at(written, CallPosition::Statement);
        if !self.has_effect(&value) {
            self.report_no_effect(&value);
        }
        match &value.kind {
            Kind::Call(call) if self.schema[call.function].flags.contains(Flags::LATENT) => {
                Action::Latent(value)
            }
            _ => Action::Eval(value),
        }
    }

    /// Whether evaluating `value` may do anything. A faulty expression is taken to, and so is any
    /// call but that of a native operator.
    fn has_effect(&self, value: &TypedExpr) -> bool {
        let acts_itself = match &value.kind {
            Kind::Call(call) => {
                let function = &self.schema[call.function];
                function.kind == FunctionKind::Function || !function.flags.contains(Flags::NATIVE)
            }
            kind => matches!(kind, Kind::New(_) | Kind::Error),
        };
        acts_itself
            || value.writes_locals
            || value.ty == Type::Error
            || value.any_child(|child| self.has_effect(child))
    }

    fn return_statement(&mut self, value: Option<&ast::Expr>, span: Span) -> Action {
        if self.is_state_code() {
            self.report_misplaced(span, Misplaced::ReturnInState);
            return Action::Return(None);
        }
        match (value, self.function.returns) {
            (None, Type::Void | Type::Error) => {}
            (None, _) => self.report_missing_return_value(span),
            (Some(value), Type::Void) => self.report_unwanted_return_value(value.span),
            (Some(value), ty) => return Action::Return(Some(self.expr_as(value, ty))),
        }
        Action::Return(None)
    }
}

fn is_declaration_or_blank(statement: &ast::Stmt) -> bool {
    matches!(statement.kind, StmtKind::Local(_) | StmtKind::Empty | StmtKind::Error)
}

/// Mods switch a function off with a `return;` above its locals, which the original allows.
fn may_precede_local(statement: &ast::Stmt) -> bool {
    is_declaration_or_blank(statement) || matches!(statement.kind, StmtKind::Return(None))
}
