//! Loops and `switch`: the statements that `break` can leave.
//!
//! While the body of one is checked, it is on the checker's `enclosing` stack. That is how a
//! `break`, a `continue` or a `case` finds what it belongs to.
//!
//! A `switch` stores its value in a hidden local. Each `case` in its body, however deeply nested,
//! becomes a label, and adds a test of that local to the switch.

use super::Checker;
use super::arguments::{class_limit, receives_items};
use super::calls::CallPosition;
use super::convert::{enum_of, implicit_cost};
use super::errors::Misplaced;
use crate::compile::tree::{
    Action, Argument, Comparison, Kind, Label, LocalId, LocalRole, Statement, TypedExpr,
};
use crate::schema::{Flags, Type};
use crate::source::{Name, Span};
use crate::syntax::ast::{self, Ident, LoopHead};

/// A loop or a `switch` whose body is being checked.
pub enum Enclosing {
    Loop,
    /// A `foreach`, with the span of the whole statement.
    Foreach(Span),
    Switch(OpenSwitch),
}

/// What has been found of a `switch` so far.
pub struct OpenSwitch {
    /// The hidden local that holds the value.
    value: LocalId,
    cases: Vec<(TypedExpr, Label)>,
    pub default: Option<Label>,
}

impl Enclosing {
    pub fn is_loop(&self) -> bool {
        !matches!(self, Enclosing::Switch(_))
    }
}

impl Checker<'_> {
    /// The span of the innermost `foreach` around the statement that is being checked.
    pub(super) fn enclosing_foreach(&self) -> Option<Span> {
        self.enclosing.iter().rev().find_map(|around| match around {
            Enclosing::Foreach(span) => Some(*span),
            _ => None,
        })
    }

    /// The switch that a `case` here belongs to. It may jump into a loop, but not into a `foreach`,
    /// whose list of items would not have been made.
    pub(super) fn enclosing_switch(&mut self) -> Option<&mut OpenSwitch> {
        for around in self.enclosing.iter_mut().rev() {
            match around {
                Enclosing::Loop => {}
                Enclosing::Foreach(_) => return None,
                Enclosing::Switch(switch) => return Some(switch),
            }
        }
        None
    }

    fn loop_body(&mut self, around: Enclosing, body: &ast::Stmt) -> Vec<Statement> {
        self.enclosing.push(around);
        let statements = self.nested(body);
        self.enclosing.pop();
        statements
    }

    /// Checks a `for`, a `while` or a `foreach`.
    pub(super) fn loop_statement(
        &mut self,
        head: &LoopHead,
        body: &ast::Stmt,
        span: Span,
        out: &mut Vec<Statement>,
    ) {
        match head {
            LoopHead::For { init, test: written_test, step: written_step } => {
                if let Some(init) = init {
                    self.statement(init, out);
                }
                let mut test = None;
                if let Some(written) = written_test {
                    test = Some(self.condition(written));
                }
                let mut step = Vec::new();
                if let Some(written) = written_step {
                    self.statement(written, &mut step);
                }
                let body = self.loop_body(Enclosing::Loop, body);
                out.push(Action::Loop { test, body_first: false, step, body, span }.at(span));
            }
            LoopHead::Foreach(iterator) => {
                let (variable, items) = self.first_error_only(|this| {
                    let mut items = this.expr_at(iterator, CallPosition::Foreach);
                    (this.take_loop_variable(&mut items), items)
                });
                let mut body = self.loop_body(Enclosing::Foreach(span), body);
                if self.schema.foreign_engine && self.lists_own_touches(&items) {
                    // The first is for a round that `continue` has cut short.
                    body.insert(0, self.break_if_destroyed(items.span));
                    body.push(self.break_if_destroyed(items.span));
                }
                if let Some(variable) = variable {
                    out.push(Action::Foreach { items, variable, body }.at(span));
                }
            }
        }
    }

    fn lists_own_touches(&self, items: &TypedExpr) -> bool {
        matches!(&items.kind, Kind::Call(call) if call.object.is_none()
            && self.schema.text(self.schema[call.function].name) == "TouchingActors")
    }

    /// Makes `if (Self == None) break;`. A destroyed actor touches nothing, and a game's pickups
    /// count on that to give themselves to only one of the pawns that stand on them.
    fn break_if_destroyed(&self, span: Span) -> Statement {
        let operand = |kind| TypedExpr::new(kind, Type::Object(self.schema.core.object), span);
        let (this, none) = (Box::new(operand(Kind::This)), Box::new(operand(Kind::Zero)));
        let test = TypedExpr::new(Kind::Compare(Comparison::Equal, this, none), Type::Bool, span);
        Action::If(vec![(test, vec![Action::Break.at(span)])], Vec::new()).at(span)
    }

    pub(super) fn do_until(&mut self, body: &ast::Stmt, until: &ast::Expr, span: Span) -> Action {
        let body = self.loop_body(Enclosing::Loop, body);
        let is_done = self.condition(until);
        let test = TypedExpr::new(Kind::Not(Box::new(is_done)), Type::Bool, until.span);
        Action::Loop { test: Some(test), body_first: true, step: Vec::new(), body, span }
    }

    /// Takes the variable that receives the items out of an iterator's call, and checks it. At run
    /// time the call gives a list, and the loop itself assigns the variable.
    fn take_loop_variable(&mut self, items: &mut TypedExpr) -> Option<TypedExpr> {
        let Kind::Call(call) = &mut items.kind else {
            if items.ty != Type::Error {
                self.report_foreach_without_call(items.span);
            }
            return None;
        };
        let function = &self.schema[call.function];
        if !function.flags.contains(Flags::ITERATOR) {
            // The call has reported this.
            return None;
        }
        let Some(index) = function.params.iter().position(receives_items) else {
            self.report_no_loop_variable(items.span);
            return None;
        };
        let argument = std::mem::replace(&mut call.arguments[index], Argument::Omitted);
        let Argument::Out(variable) = argument else {
            self.report_no_loop_variable(items.span);
            return None;
        };
        let item = match class_limit(&call.arguments) {
            Some(class) => self.schema.reference_to(class),
            None => function.params[index].ty,
        };
        let has_faulty_argument = call.values().any(|value| value.ty == Type::Error);
        if implicit_cost(self.schema, item, variable.ty).is_none() && !has_faulty_argument {
            self.report_loop_variable_type(&variable, item);
        }
        self.require_assignable(&variable);
        Some(variable)
    }

    pub(super) fn switch(
        &mut self,
        value: &ast::Expr,
        written: &[ast::Stmt],
        span: Span,
        out: &mut Vec<Statement>,
    ) {
        let value = self.first_error_only(|this| this.expr(value, None));
        // No script can write the name `None`, so this local hides nothing.
        let local = self.add_local(Name::NONE, None, value.ty, LocalRole::Variable);
        let target = TypedExpr::new(Kind::Local(local), value.ty, value.span);
        out.push(Action::Assign(target, value).at(span));

        let switch = OpenSwitch { value: local, cases: Vec::new(), default: None };
        self.enclosing.push(Enclosing::Switch(switch));
        let mut body = Vec::new();
        self.statements(written, &mut body);
        let Some(Enclosing::Switch(OpenSwitch { cases, default, .. })) = self.enclosing.pop()
        else {
            unreachable!("the body leaves the stack as it found it")
        };
        out.push(Action::Switch { cases, default, body }.at(span));
    }

    /// Checks `case written:`, adds its test to the switch, and gives its label.
    pub(super) fn case(&mut self, written: &ast::Expr, span: Span) -> Option<Action> {
        let Some(&mut OpenSwitch { value, .. }) = self.enclosing_switch() else {
            self.report_misplaced(span, Misplaced::Case);
            return None;
        };
        let test = self.case_test(value, written);
        let label = self.new_label();
        self.enclosing_switch()?.cases.push((test, label));
        Some(Action::Label(label))
    }

    /// Makes `switched == written`. Strings are compared with `~=`, which ignores letter case.
    fn case_test(&mut self, switched: LocalId, written: &ast::Expr) -> TypedExpr {
        let span = written.span;
        let ty = self.tree.locals[switched.0 as usize].ty;
        let value =
            if ty == Type::Error { self.faulty(span) } else { self.expr(written, enum_of(ty)) };
        let found = value.ty;
        let name = if ty == Type::String { Name::LIKE } else { Name::EQUAL };
        let switched = TypedExpr::new(Kind::Local(switched), ty, span);

        // The script has no operator here, so an error about one would make no sense.
        let errors_before = self.scope.errors.len();
        let test = self.infix(Ident { name, span }, switched, value);
        if self.scope.errors.len() > errors_before || !matches!(test.ty, Type::Bool | Type::Error) {
            self.scope.errors.truncate(errors_before);
            self.report_case_type(span, found, ty);
        }
        test
    }
}
