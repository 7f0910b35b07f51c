//! Hoisting: the constants that a loop uses are loaded once, before it.
//!
//! Many ops have no form with an immediate, so a constant operand would be loaded in every round.
//! Instead an outermost loop sets some registers aside, and [`Emitter::input`] hands them out to
//! the constants that it meets. Those are only known once the loop has been emitted, so their loads
//! are emitted after it, and then rotated to its front.
//!
//! ```text
//! while (X > 0)       0  Word           r1 = 10       hoisted out of the loop
//!     X = X / 10;     1  Jump           to 3
//!                     2  Div            r0 = r0 / r1
//!                     3  JumpGreaterImm r0 > 0, to 2
//! ```
//!
//! This is right only if the loop is always entered from its top, and nothing writes those
//! registers.

use super::{Emitter, after};
use crate::compile::tree::{Action, Kind, Label, Statement, TypedExpr};
use crate::schema::{Constant, FunctionKind, Reg};

/// How many registers are set aside for one outermost loop. They are few because each constant is
/// loaded even if no round needs it.
const WORDS_MAX: u32 = 12;

/// The constants of the loop that is being emitted.
pub struct HoistedConstants {
    first_register: Reg,
    words_used: u32,
    constants: Vec<(Constant, Reg)>,
    /// The labels that have been placed in the loop. They move down when the loads are put first.
    pub labels: Vec<Label>,
}

impl Emitter<'_> {
    /// Has `emit_loop` emit the loop whose body is `body`, and loads its constants before it.
    pub(super) fn with_hoisting(&mut self, body: &[Statement], emit_loop: impl FnOnce(&mut Self)) {
        // No register of state code outlasts a wait.
        let is_state_code = self.function.kind == FunctionKind::StateCode;
        let is_inner_loop = self.hoisted.is_some();
        if !self.optimises || is_inner_loop || is_state_code || can_be_jumped_into(body, 0) {
            return emit_loop(self);
        }
        let loop_start = self.ops.len();
        self.hoisted = Some(HoistedConstants {
            first_register: self.temporary(WORDS_MAX),
            words_used: 0,
            constants: Vec::new(),
            labels: Vec::new(),
        });
        emit_loop(self);
        let hoisted = self.hoisted.take().expect("an inner loop leaves it alone");

        let loop_end = self.ops.len();
        for (constant, register) in &hoisted.constants {
            self.constant(constant, *register);
        }
        let load_count = self.ops.len() - loop_end;
        self.ops[loop_start..].rotate_right(load_count);
        self.sites[loop_start..].rotate_right(load_count);
        for label in hoisted.labels {
            self.labels[label.0 as usize] += load_count as u32;
        }
    }

    /// Does what [`Emitter::operand`] does, for a register that will only be read. In a loop, that
    /// may be the register of a hoisted constant.
    pub(super) fn input(&mut self, value: &TypedExpr, must_last: bool) -> Reg {
        let width = self.schema.width(value.ty);
        let constant = match &value.kind {
            Kind::Const(constant) => constant,
            Kind::Zero if width == 1 => &Constant::Word(0),
            _ => return self.operand(value, must_last),
        };
        if let Some(hoisted) = &mut self.hoisted
            && let Some(register) = hoisted.register_for(constant, width)
        {
            return register;
        }
        self.operand(value, must_last)
    }
}

impl HoistedConstants {
    /// The register that `constant` has, or a new one. It is `None` if they have run out.
    fn register_for(&mut self, constant: &Constant, width: u32) -> Option<Reg> {
        if let Some(&(_, register)) = self.constants.iter().find(|(known, _)| known == constant) {
            return Some(register);
        }
        if self.words_used + width > WORDS_MAX {
            return None;
        }
        let register = after(self.first_register, self.words_used);
        self.words_used += width;
        self.constants.push((constant.clone(), register));
        Some(register)
    }
}

/// Whether these statements have a label that something outside could jump to. If they are the body
/// of a `switch`, `own_cases` of their labels are only reached from that switch.
fn can_be_jumped_into(statements: &[Statement], own_cases: usize) -> bool {
    let is_label = |statement: &&Statement| matches!(statement.action, Action::Label(_));
    if statements.iter().filter(is_label).count() > own_cases {
        return true;
    }
    statements.iter().any(|statement| match &statement.action {
        Action::If(arms, otherwise) => {
            arms.iter().any(|(_, then)| can_be_jumped_into(then, 0))
                || can_be_jumped_into(otherwise, 0)
        }
        Action::Loop { body, .. } | Action::Foreach { body, .. } => can_be_jumped_into(body, 0),
        Action::Switch { cases, default, body } => {
            can_be_jumped_into(body, cases.len() + usize::from(default.is_some()))
        }
        _ => false,
    })
}
