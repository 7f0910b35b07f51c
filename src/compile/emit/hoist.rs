//! Constants that a loop uses are loaded once, before it.

use super::{Emitter, after};
use crate::compile::tree::{Action, Expr, Kind, Label, Statement};
use crate::schema::{Constant, FunctionKind, Reg};

/// The registers that are set aside for one outermost loop. Each is loaded even if no round needs it.
const WORDS_MAX: u32 = 12;

pub struct Hoisted {
    first: Reg,
    words: u32,
    constants: Vec<(Constant, Reg)>,
    /// Those that have been placed in the loop.
    pub labels: Vec<Label>,
}

impl Emitter<'_> {
    /// Has `emit` emit the loop of that body, and puts the loading of its constants before it.
    pub(super) fn hoisting(&mut self, body: &[Statement], emit: impl FnOnce(&mut Self)) {
        // No register of state code outlasts a wait.
        let is_state_code = self.function.kind == FunctionKind::StateCode;
        if !self.optimises || self.hoisted.is_some() || is_state_code || has_way_in(body, 0) {
            return emit(self);
        }
        let (start, first) = (self.ops.len(), self.temporary(WORDS_MAX));
        self.hoisted = Some(Hoisted { first, words: 0, constants: Vec::new(), labels: Vec::new() });
        emit(self);
        let (end, Some(Hoisted { constants, labels, .. })) = (self.ops.len(), self.hoisted.take())
        else {
            return;
        };
        constants.iter().for_each(|(constant, register)| self.constant(constant, *register));
        let added = self.ops.len() - end;
        self.ops[start..].rotate_right(added);
        self.sites[start..].rotate_right(added);
        labels.iter().for_each(|label| self.labels[label.0 as usize] += added as u32);
    }

    /// As [`Emitter::operand`], for a register that will only be read.
    pub(super) fn input(&mut self, value: &Expr, must_last: bool) -> Reg {
        let width = self.schema.width(value.ty);
        let constant = match &value.kind {
            Kind::Const(constant) => Some(constant),
            Kind::Zero if width == 1 => Some(&Constant::Word(0)),
            _ => None,
        };
        let register = self
            .hoisted
            .as_mut()
            .zip(constant)
            .and_then(|(hoisted, constant)| hoisted.find(constant, width));
        register.unwrap_or_else(|| self.operand(value, must_last))
    }
}

impl Hoisted {
    fn find(&mut self, constant: &Constant, width: u32) -> Option<Reg> {
        let known = self
            .constants
            .iter()
            .find(|(known, _)| known == constant)
            .map(|&(_, register)| register);
        if known.is_some() || self.words + width > WORDS_MAX {
            return known;
        }
        let register = after(self.first, self.words);
        self.words += width;
        self.constants.push((constant.clone(), register));
        Some(register)
    }
}

/// Whether something outside could jump into these statements, which have `cases` labels of their own `switch`.
fn has_way_in(statements: &[Statement], cases: usize) -> bool {
    let nested = |statement: &Statement| match &statement.action {
        Action::If(arms, otherwise) => {
            arms.iter().any(|(_, then)| has_way_in(then, 0)) || has_way_in(otherwise, 0)
        }
        Action::Loop { body, .. } | Action::Foreach { body, .. } => has_way_in(body, 0),
        Action::Switch { cases, default, body } => {
            has_way_in(body, cases.len() + usize::from(default.is_some()))
        }
        _ => false,
    };
    statements.iter().filter(|statement| matches!(statement.action, Action::Label(_))).count()
        > cases
        || statements.iter().any(nested)
}
