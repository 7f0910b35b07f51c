//! Conditions, which are emitted as jumps and not as values.
//!
//! A comparison and its branch are one op. `!` only flips the sense of a jump, and `&&` and `||`
//! only choose where the jumps of their two sides go, so none of the three costs an op.
//!
//! ```text
//! if (X > 0 && !bDone)    JumpLessOrEqualImm X <= 0, to End
//!     X = 0;              JumpNotEqualImm    bDone != 0, to End
//!                         Word               X = 0
//!                     End:
//! ```
//!
//! Where a condition's value is wanted, [`Emitter::bool_from_branch`] makes it from the jump.

use super::{Emitter, site};
use crate::compile::tree::{Comparison, Kind, Label, TypedExpr};
use crate::schema::{Op, Reg, Type};

impl Comparison {
    /// The comparison that holds exactly when this one does not. That is not so for floats, which
    /// may be NaN, so their ops say `when` they jump instead.
    fn negated(self) -> Comparison {
        match self {
            Comparison::Less => Comparison::GreaterOrEqual,
            Comparison::LessOrEqual => Comparison::Greater,
            Comparison::Greater => Comparison::LessOrEqual,
            Comparison::GreaterOrEqual => Comparison::Less,
            Comparison::Equal => Comparison::NotEqual,
            Comparison::NotEqual => Comparison::Equal,
        }
    }
}

impl Emitter<'_> {
    /// Jumps to `label` if `test` is `when`, and goes on otherwise.
    pub(super) fn branch(&mut self, test: &TypedExpr, when: bool, label: Label) {
        match &test.kind {
            Kind::Not(inner) => self.branch(inner, !when, label),
            Kind::And(left, right) | Kind::Or(left, right) => {
                // This value of the left side settles the whole, and the right side is skipped.
                let settles = matches!(test.kind, Kind::Or(..));
                let skip = self.new_label();
                self.branch(left, settles, if when == settles { label } else { skip });
                self.branch(right, when, label);
                self.place_label(skip);
            }
            Kind::Compare(comparison, left, right) => {
                let op = self.scoped(|emitter| {
                    emitter.comparison_op(*comparison, left, right, when, label.0)
                });
                let mut site = site(test.span);
                if matches!(op, Op::JumpSameValue { .. }) {
                    site = self.typed(site, left.ty);
                }
                self.emit_at(op, site);
            }
            _ => self.branch_on_value(test, when, label.0),
        }
    }

    /// Branches on a `bool` that is no operator: a constant, a variable or a call's result.
    fn branch_on_value(&mut self, test: &TypedExpr, when: bool, to: u32) {
        if let Some(word) = self.immediate(test) {
            if (word != 0) == when {
                self.emit_at(Op::Jump { to }, site(test.span));
            }
            return;
        }
        let a = self.scoped(|emitter| emitter.value(test));
        let comparison = if when { Comparison::NotEqual } else { Comparison::Equal };
        self.emit_at(immediate_jump(comparison, a, 0, to), site(test.span));
    }

    /// Evaluates the operands of a comparison, and gives the op that jumps if its result is `when`.
    fn comparison_op(
        &mut self,
        comparison: Comparison,
        left: &TypedExpr,
        right: &TypedExpr,
        when: bool,
        to: u32,
    ) -> Op {
        // The right side may change in place an array that the left one holds.
        let a = if self.schema.holds_arrays(left.ty) && !self.is_fixed_place(right) {
            self.owned_value(left)
        } else {
            self.input(left, right.writes_locals)
        };
        let when_equal = when == (comparison == Comparison::Equal);
        match (left.ty, self.immediate(right)) {
            (Type::Object(_) | Type::Class(_), Some(0)) => Op::JumpNone { a, when: when_equal, to },
            (Type::Object(_) | Type::Class(_), _) => {
                Op::JumpSameObject { a, b: self.input(right, false), when: when_equal, to }
            }
            (Type::String, _) => {
                Op::JumpSameText { a, b: self.input(right, false), when: when_equal, to }
            }
            // Games compare these two all the time, and the op for any struct is a slow one.
            (ty, _) if self.optimises && ty == self.schema.vector() => {
                Op::JumpSameVector { a, b: self.input(right, false), when: when_equal, to }
            }
            (ty, _) if self.optimises && ty == self.schema.rotator() => {
                Op::JumpSameRotator { a, b: self.input(right, false), when: when_equal, to }
            }
            (Type::Struct(_) | Type::Array(_) | Type::Fixed(..), _) => {
                Op::JumpSameValue { a, b: self.input(right, false), when: when_equal, to }
            }
            (Type::Float, Some(imm)) if comparison == Comparison::Less => {
                Op::JumpFloatLessImm { a, imm: f32::from_bits(imm), when, to }
            }
            (Type::Float, Some(imm)) if comparison == Comparison::Greater => {
                Op::JumpFloatGreaterImm { a, imm: f32::from_bits(imm), when, to }
            }
            (Type::Float, _) => float_jump(comparison, a, self.input(right, false), when, to),
            (_, imm) => {
                let comparison = if when { comparison } else { comparison.negated() };
                match imm {
                    Some(imm) => immediate_jump(comparison, a, imm as i32, to),
                    None => int_jump(comparison, a, self.input(right, false), to),
                }
            }
        }
    }

    /// Leaves 0 in `dst` if the code that `jump_if_false` emits jumps to the label that it is
    /// given, and 1 otherwise. `dst` is written last, so that code may read it.
    pub(super) fn bool_from_branch(
        &mut self,
        dst: Reg,
        jump_if_false: impl FnOnce(&mut Self, Label),
    ) {
        let is_false = self.new_label();
        let end = self.new_label();
        jump_if_false(self, is_false);
        self.emit(Op::Word { dst, value: 1 });
        self.emit(Op::Jump { to: end.0 });
        self.place_label(is_false);
        self.emit(Op::Word { dst, value: 0 });
        self.place_label(end);
    }
}

/// The jump for two words. There are no ops for `>` and `>=`, which swap their operands instead.
fn int_jump(comparison: Comparison, a: Reg, b: Reg, to: u32) -> Op {
    match comparison {
        Comparison::Less => Op::JumpLess { a, b, to },
        Comparison::LessOrEqual => Op::JumpLessOrEqual { a, b, to },
        Comparison::Greater => Op::JumpLess { a: b, b: a, to },
        Comparison::GreaterOrEqual => Op::JumpLessOrEqual { a: b, b: a, to },
        Comparison::Equal => Op::JumpEqual { a, b, to },
        Comparison::NotEqual => Op::JumpNotEqual { a, b, to },
    }
}

fn immediate_jump(comparison: Comparison, a: Reg, imm: i32, to: u32) -> Op {
    match comparison {
        Comparison::Less => Op::JumpLessImm { a, imm, to },
        Comparison::LessOrEqual => Op::JumpLessOrEqualImm { a, imm, to },
        Comparison::Greater => Op::JumpGreaterImm { a, imm, to },
        Comparison::GreaterOrEqual => Op::JumpGreaterOrEqualImm { a, imm, to },
        Comparison::Equal => Op::JumpEqualImm { a, imm, to },
        Comparison::NotEqual => Op::JumpNotEqualImm { a, imm, to },
    }
}

fn float_jump(comparison: Comparison, a: Reg, b: Reg, when: bool, to: u32) -> Op {
    match comparison {
        Comparison::Less => Op::JumpFloatLess { a, b, when, to },
        Comparison::LessOrEqual => Op::JumpFloatLessOrEqual { a, b, when, to },
        Comparison::Greater => Op::JumpFloatLess { a: b, b: a, when, to },
        Comparison::GreaterOrEqual => Op::JumpFloatLessOrEqual { a: b, b: a, when, to },
        Comparison::Equal => Op::JumpFloatEqual { a, b, when, to },
        Comparison::NotEqual => Op::JumpFloatEqual { a, b, when: !when, to },
    }
}
