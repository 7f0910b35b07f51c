//! The ops with which coverage counts calls, statements and the results of tests.
//!
//! Each has a [`Counter`] that says what it stands for. A test that decides where to go gets one
//! for each of its two results, on a short path of its own:
//!
//! ```text
//! if (Health > 0)                 Count    the line
//!     Body;                       Jump     if Health > 0, to Holds
//!                                 Count    false
//!                                 Jump     to End
//!                         Holds:  Count    true
//!                                 (the body)
//!                         End:
//! ```

use super::{Emitter, site};
use crate::compile::CoverageDetail;
use crate::compile::tree::{Action, Label, Statement, TypedExpr};
use crate::schema::{Counter, CounterKind, FuncId, FunctionKind, Op};
use crate::source::Span;

/// Where the counters of one body go.
pub struct Counters<'a> {
    pub function: FuncId,
    pub detail: CoverageDetail,
    /// Those of the whole program.
    pub all: &'a mut Vec<Counter>,
}

impl Emitter<'_> {
    pub(super) fn count(&mut self, kind: CounterKind, span: Span) {
        if kind != CounterKind::Entry && !self.counts_branches() {
            return;
        }
        let Some(Counters { function, all, .. }) = &mut self.counters else { return };
        let counter = all.len() as u32;
        all.push(Counter { function: *function, kind, span });
        self.emit_at(Op::Count { counter }, site(span));
    }

    pub(super) fn counts_branches(&self) -> bool {
        self.counters.as_ref().is_some_and(|counters| counters.detail == CoverageDetail::Branches)
    }

    /// Counts the call of a function. State code is not called, but entered at its labels.
    pub(super) fn count_call(&mut self) {
        if self.function.kind != FunctionKind::StateCode {
            self.count(CounterKind::Entry, self.function.origin.span);
        }
    }

    pub(super) fn count_state_label(&mut self, label: Label) {
        if self.counters.is_some() && self.tree.state_labels.iter().any(|named| named.1 == label) {
            self.count(CounterKind::Entry, self.function.origin.span);
        }
    }

    /// Like [`Emitter::branch`], for the test of a statement. A constant has only one result, so
    /// it is no branch.
    pub(super) fn decide(&mut self, test: &TypedExpr, when: bool, to: Label) {
        if !self.counts_branches() || test.as_word().is_some() {
            return self.branch(test, when, to);
        }
        let otherwise = self.new_label();
        self.count(CounterKind::Line, test.span);
        self.branch(test, !when, otherwise);
        self.count(CounterKind::Branch(when), test.span);
        self.emit_at(Op::Jump { to: to.0 }, site(test.span));
        self.place_label(otherwise);
        self.count(CounterKind::Branch(!when), test.span);
    }
}

/// Whether the checker has made this `if` up. One that is written is longer than its test.
pub fn is_generated(statement: &Statement) -> bool {
    matches!(&statement.action, Action::If(arms, _) if arms[0].0.span == statement.span)
}
