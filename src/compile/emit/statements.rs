//! Statements and their control flow.
//!
//! A statement frees all its temporaries when it ends. Only a loop keeps some across the statements
//! of its body: the list of a `foreach`, or hoisted constants. A loop's test stands at its bottom,
//! so that a round takes one jump and not two.
//!
//! ```text
//! for (I = 0; I < N; I++)         Word     I = 0
//!     Body;                       Jump     to Test
//!                         Start:  (the body)
//!                         Step:   AddImm   I = I + 1      `continue` comes here
//!                         Test:   JumpLess I < N, to Start
//!                         End:                            `break` comes here
//! ```

use super::counters::is_generated;
use super::{Emitter, site};
use crate::compile::tree::{Action, Argument, Kind, Label, LocalRole, Statement, TypedExpr};
use crate::schema::{ConditionResult, Constant, CounterKind, Flags, FunctionKind, Op, Reg, Type};
use crate::source::Span;

/// Where `break` and `continue` go in one loop or `switch`.
pub struct ExitLabels {
    on_break: Label,
    /// A `switch` has none, so a `continue` in it belongs to the loop around it.
    on_continue: Option<Label>,
}

impl Emitter<'_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        for statement in statements {
            let set_aside = self.counters.take_if(|_| is_generated(statement));
            if !matches!(statement.action, Action::Label(_)) {
                self.checkpoint();
                self.mark(Op::Mark, statement);
                self.count(CounterKind::Line, statement.span);
            }
            self.scoped(|emitter| emitter.statement(&statement.action));
            if matches!(statement.action, Action::Eval(_) | Action::Assign(..)) {
                self.mark(Op::EndMark, statement);
            }
            if set_aside.is_some() {
                self.counters = set_aside;
            }
        }
    }

    /// In marked code, notes that a statement begins or ends here.
    fn mark(&mut self, mark: Op, statement: &Statement) {
        if self.has_marks && !is_generated(statement) {
            self.emit_at(mark, site(statement.span));
        }
    }

    /// In state code, whatever ran last may have changed the state, and then the code must end
    /// here.
    fn checkpoint(&mut self) {
        if self.function.kind == FunctionKind::StateCode {
            self.emit(Op::Checkpoint);
        }
    }

    pub(super) fn jump(&mut self, label: Label) {
        self.emit(Op::Jump { to: label.0 });
    }

    fn statement(&mut self, action: &Action) {
        match action {
            Action::Eval(value) => self.effect(value),
            Action::Assign(target, value) => self.assign(target, value),
            Action::If(arms, otherwise) => self.if_statement(arms, otherwise),
            Action::Loop { test, body_first, step, body, span } => {
                self.with_hoisting(body, |emitter| {
                    emitter.loop_statement(test.as_ref(), *body_first, step, body, *span);
                });
            }
            Action::Foreach { items, variable, body } => self.foreach(items, variable, body),
            Action::Switch { cases, default, body } => {
                let end = self.new_label();
                self.go_to_case(cases, default.unwrap_or(end));
                self.breakable(end, None, body);
                self.place_label(end);
            }
            Action::Label(label) => {
                self.place_label(*label);
                self.count_state_label(*label);
            }
            Action::Goto(label, span) => self.emit_at(Op::Jump { to: label.0 }, site(*span)),
            Action::GotoName(label) => {
                let name = self.value(label);
                self.checkpoint();
                self.emit_at(Op::GotoLabel { name }, site(label.span));
            }
            Action::Return(None) => self.return_zero(),
            Action::Return(Some(test)) if self.function.kind == FunctionKind::Condition => {
                self.require_terms(test);
                self.return_condition(ConditionResult::Holds, test.span);
            }
            Action::Return(Some(value)) => self.return_value(value),
            Action::Assert(test) => {
                let holds = self.new_label();
                self.branch(test, true, holds);
                self.emit_at(Op::AssertionFailed, site(test.span));
                self.place_label(holds);
            }
            Action::Break => {
                let label = self.exits.last().map(|exits| exits.on_break);
                self.jump(label.expect("the checker allows `break` only in a loop or a `switch`"));
            }
            Action::Continue => {
                let label = self.exits.iter().rev().find_map(|exits| exits.on_continue);
                self.jump(label.expect("the checker allows `continue` only in a loop"));
            }
            Action::Latent(call) => {
                self.effect(call);
                // A saved world finds its waits again by the text of the call.
                self.emit_at(Op::Wait, site(call.span));
            }
        }
    }

    fn if_statement(&mut self, arms: &[(TypedExpr, Vec<Statement>)], otherwise: &[Statement]) {
        let end = self.new_label();
        for (index, (test, then)) in arms.iter().enumerate() {
            let next = self.new_label();
            self.decide(test, false, next);
            self.statements(then);
            if index + 1 < arms.len() || !otherwise.is_empty() {
                self.jump(end);
            }
            self.place_label(next);
        }
        self.statements(otherwise);
        self.place_label(end);
    }

    /// Emits the body of a loop or of a `switch`.
    fn breakable(&mut self, on_break: Label, on_continue: Option<Label>, body: &[Statement]) {
        self.exits.push(ExitLabels { on_break, on_continue });
        self.statements(body);
        self.exits.pop();
    }

    fn loop_statement(
        &mut self,
        test: Option<&TypedExpr>,
        body_first: bool,
        step: &[Statement],
        body: &[Statement],
        span: Span,
    ) {
        let start = self.new_label();
        let before_step = self.new_label();
        let before_test = self.new_label();
        let end = self.new_label();
        if test.is_some() && !body_first {
            self.jump(before_test);
        }
        self.place_label(start);
        self.breakable(end, Some(before_step), body);
        self.place_label(before_step);
        self.statements(step);
        self.checkpoint();
        self.place_label(before_test);
        match test {
            Some(test) => self.decide(test, true, start),
            None => self.emit_at(Op::Jump { to: start.0 }, site(span)),
        }
        self.place_label(end);
    }

    /// The iterator is called once, for a list of objects, and `Next` then walks that list.
    fn foreach(&mut self, items: &TypedExpr, variable: &TypedExpr, body: &[Statement]) {
        let next_round = self.new_label();
        let exhausted = self.new_label();
        let end = self.new_label();
        let list = self.temporary(1);
        self.evaluate(items, list);
        // `Next` finds its position in the register after the list.
        let position = self.temporary(1);
        let item = self.temporary(1);
        self.zero(position, 1);
        // An iterator that is called through `None` gives no list, and the variable is left alone.
        self.emit(Op::JumpEqualImm { a: list, imm: 0, to: end.0 });

        self.place_label(next_round);
        self.emit_at(Op::Next { dst: item, list, to: exhausted.0 }, site(items.span));
        // Given `None` for its class, an iterator lists all actors, which the variable may not fit.
        if let Type::Object(class) = variable.ty
            && has_computed_class(items)
        {
            self.emit(Op::CastObject { dst: item, src: item, class });
            self.emit(Op::JumpEqualImm { a: item, imm: 0, to: next_round.0 });
        }
        self.count(CounterKind::Line, items.span);
        self.count(CounterKind::Branch(true), items.span);
        self.set_loop_variable(variable, item);
        self.set_further_outs(items, list, position);
        self.breakable(end, Some(next_round), body);
        self.checkpoint();
        self.emit_at(Op::Jump { to: next_round.0 }, site(items.span));

        // A loop that runs to its end leaves `None` in its variable, and a `break` does not.
        self.place_label(exhausted);
        self.count(CounterKind::Branch(false), items.span);
        self.set_loop_variable(variable, item);
        self.place_label(end);
    }

    fn set_loop_variable(&mut self, variable: &TypedExpr, item: Reg) {
        self.scoped(|emitter| {
            let place = emitter.place(variable, false);
            emitter.store(&place, item);
        });
    }

    /// Assigns an iterator's other `out` arguments, such as where `TraceActors` met this actor.
    /// Their values follow the object in the element that `Next` has just passed.
    fn set_further_outs(&mut self, items: &TypedExpr, list: Reg, position: Reg) {
        let Kind::Call(call) = &items.kind else { return };
        let mut offset = 1;
        for (param, argument) in self.schema[call.function].params.iter().zip(&call.arguments) {
            if !param.flags.contains(Flags::OUT) || param.ty != self.schema.vector() {
                continue;
            }
            let width = self.schema.width(param.ty) as u16;
            if let Argument::Out(variable) = argument {
                self.scoped(|emitter| {
                    let index = emitter.temporary(1);
                    let dst = emitter.temporary(width.into());
                    emitter.emit(Op::AddImm { dst: index, a: position, imm: -1 });
                    let load = Op::GetPart { dst, array: list, index, offset, width };
                    emitter.emit_at(load, site(items.span));
                    emitter.set_loop_variable(variable, dst);
                });
            }
            offset += width;
        }
    }

    /// Returns the zero value of the function's type, as a bare `return` or the end of a body does.
    pub(super) fn return_zero(&mut self) {
        self.zero(0, self.schema.width(self.function.returns));
        self.emit(Op::Return);
    }

    /// In a replication condition: returns at the first term that is false, and says which it is.
    fn require_terms(&mut self, test: &TypedExpr) {
        if let Kind::And(first, second) = &test.kind {
            self.require_terms(first);
            return self.require_terms(second);
        }
        let holds = self.new_label();
        self.branch(test, true, holds);
        self.return_condition(ConditionResult::FalseAt(self.ops.len()), test.span);
        self.place_label(holds);
    }

    fn return_condition(&mut self, result: ConditionResult, term: Span) {
        self.emit_at(Op::Word { dst: 0, value: result.to_word() }, site(term));
        self.emit(Op::Return);
    }

    /// Returns `value`. The result of a function is at register 0 of its frame.
    fn return_value(&mut self, value: &TypedExpr) {
        // A local dies here, so its arrays need no copy.
        let is_dying = self.optimises && self.is_local_variable(value);
        if self.schema.holds_arrays(value.ty) && !is_dying {
            self.evaluate_owned(value, 0);
            self.emit(Op::Return);
        } else if matches!(value.ty, Type::Struct(_) | Type::Fixed(..) | Type::Delegate(_)) {
            self.evaluate(value, 0);
            self.emit(Op::Return);
        } else {
            let src = self.value(value);
            self.emit(Op::ReturnWord { src });
        }
    }

    /// Whether `value` is a `local`. A parameter is not, since it may be copied back to the caller.
    fn is_local_variable(&self, value: &TypedExpr) -> bool {
        let Kind::Local(id) = value.kind else { return false };
        self.tree.locals[id.0 as usize].role == LocalRole::Variable
    }
}

/// Whether an iterator's call has a class for its first argument that is known only at run time.
fn has_computed_class(items: &TypedExpr) -> bool {
    let Kind::Call(call) = &items.kind else { return false };
    let Some(mut class) = call.arguments.first().and_then(|argument| argument.expr()) else {
        return false;
    };
    // An implicit conversion has the span of its operand, and cannot fail.
    while let Kind::Convert(inner) = &class.kind
        && inner.span == class.span
    {
        class = inner;
    }
    matches!(class.ty, Type::Class(_)) && !matches!(class.kind, Kind::Const(Constant::Class(_)))
}
