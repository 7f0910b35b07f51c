//! Control flow.

use super::{Emitter, after, site};
use crate::compile::tree::{Action, Expr, Kind, Label, LocalRole, Statement};
use crate::schema::{FunctionKind, Op, Type};
use crate::source::Span;

impl Emitter<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            if !matches!(statement.action, Action::Label(_)) {
                self.checkpoint();
                self.mark(statement.span);
            }
            self.scoped(|emitter| emitter.statement(&statement.action));
        }
    }

    fn mark(&mut self, statement: Span) {
        if self.has_marks {
            self.emit_at(Op::Mark, site(statement));
        }
    }

    /// In state code, whatever ran last may have changed the state.
    fn checkpoint(&mut self) {
        if self.function.kind == FunctionKind::StateCode {
            self.emit(Op::Checkpoint);
        }
    }

    fn jump(&mut self, label: Label) {
        self.emit(Op::Jump { to: label.0 });
    }

    fn statement(&mut self, action: &Action) {
        match action {
            Action::Eval(value) => self.effect(value),
            Action::Assign(target, value) => self.assign(target, value),
            Action::If(arms, otherwise) => self.choice(arms, otherwise),
            Action::Loop { test, body_first, step, body, span } => self.hoisting(body, |emitter| {
                emitter.repetition(test.as_ref(), *body_first, step, body, *span)
            }),
            Action::Foreach { items, variable, body } => self.foreach(items, variable, body),
            Action::Switch { cases, default, body } => {
                let end = self.new_label();
                cases.iter().for_each(|(test, label)| self.branch(test, true, *label));
                self.jump(default.unwrap_or(end));
                self.breakable(end, None, body);
                self.place_label(end);
            }
            Action::Label(label) => self.place_label(*label),
            Action::Goto(label, span) => self.emit_at(Op::Jump { to: label.0 }, site(*span)),
            Action::GotoName(label) => {
                let name = self.value(label);
                self.checkpoint();
                self.emit_at(Op::GotoLabel { name }, site(label.span));
            }
            Action::Return(None) => self.return_zero(),
            Action::Return(Some(value)) => self.return_value(value),
            Action::Assert(test) => {
                let holds = self.new_label();
                self.branch(test, true, holds);
                self.emit_at(Op::AssertionFailed, site(test.span));
                self.place_label(holds);
            }
            Action::Break => {
                self.jump(self.exits.last().expect("the checker allows `break` only in a loop").0)
            }
            Action::Continue => self.jump(
                self.exits
                    .iter()
                    .rev()
                    .find_map(|exit| exit.1)
                    .expect("the checker allows `continue` only in a loop"),
            ),
            Action::Latent(call) => {
                self.effect(call);
                self.emit(Op::Wait);
            }
        }
    }

    fn choice(&mut self, arms: &[(Expr, Vec<Statement>)], otherwise: &[Statement]) {
        let end = self.new_label();
        for (index, (test, then)) in arms.iter().enumerate() {
            let next = self.new_label();
            self.branch(test, false, next);
            self.statements(then);
            if index + 1 < arms.len() || !otherwise.is_empty() {
                self.jump(end);
            }
            self.place_label(next);
        }
        self.statements(otherwise);
        self.place_label(end);
    }

    fn breakable(&mut self, end: Label, again: Option<Label>, body: &[Statement]) {
        self.exits.push((end, again));
        self.statements(body);
        self.exits.pop();
    }

    /// The test stands at the bottom, so that a round takes one jump.
    fn repetition(
        &mut self,
        test: Option<&Expr>,
        body_first: bool,
        step: &[Statement],
        body: &[Statement],
        span: Span,
    ) {
        let [start, again, decide, end] = [(); 4].map(|()| self.new_label());
        if test.is_some() && !body_first {
            self.jump(decide);
        }
        self.place_label(start);
        self.breakable(end, Some(again), body);
        self.place_label(again);
        self.statements(step);
        self.checkpoint();
        self.place_label(decide);
        match test {
            Some(test) => self.branch(test, true, start),
            None => self.emit_at(Op::Jump { to: start.0 }, site(span)),
        }
        self.place_label(end);
    }

    fn foreach(&mut self, items: &Expr, variable: &Expr, body: &[Statement]) {
        let [again, exhausted, end] = [(); 3].map(|()| self.new_label());
        let list = self.temporary(1);
        self.evaluate(items, list);
        let (_position, item) = (self.temporary(1), self.temporary(1));
        self.zero(after(list, 1), 1);
        // Through `None` the variable is left alone.
        self.emit(Op::JumpEqualImm { a: list, imm: 0, to: end.0 });
        let store = |emitter: &mut Self| {
            emitter.scoped(|emitter| {
                let place = emitter.place(variable, false);
                emitter.store(&place, item, false);
            });
        };
        self.place_label(again);
        self.emit_at(Op::Next { dst: item, list, to: exhausted.0 }, site(items.span));
        store(self);
        self.breakable(end, Some(again), body);
        self.checkpoint();
        self.emit_at(Op::Jump { to: again.0 }, site(items.span));
        self.place_label(exhausted);
        store(self);
        self.place_label(end);
    }

    pub(super) fn return_zero(&mut self) {
        self.zero(0, self.schema.width(self.function.returns));
        self.emit(Op::Return);
    }

    fn return_value(&mut self, value: &Expr) {
        // A local dies here, so its arrays need no copy.
        let is_dying = self.optimises
            && matches!(value.kind, Kind::Local(id) if self.tree.locals[id.0 as usize].role == LocalRole::Variable);
        match value.ty {
            ty if self.schema.holds_arrays(ty) && !is_dying => self.evaluate_owned(value, 0),
            Type::Struct(_) | Type::Fixed(..) | Type::Delegate(_) => self.evaluate(value, 0),
            _ => {
                let src = self.value(value);
                return self.emit(Op::ReturnWord { src });
            }
        }
        self.emit(Op::Return);
    }
}
