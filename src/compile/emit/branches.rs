//! Conditions, as jumps. A comparison and its branch are one op.

use super::{Emitter, site};
use crate::compile::tree::{Comparison, Expr, Kind, Label};
use crate::schema::{Op, Reg, Type};

impl Comparison {
    /// The comparison that holds exactly when this does not. Not for floats, which may be NaN.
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
    pub(super) fn branch(&mut self, test: &Expr, when: bool, label: Label) {
        let to = label.0;
        let op = match &test.kind {
            Kind::Not(inner) => return self.branch(inner, !when, label),
            Kind::And(a, b) | Kind::Or(a, b) => {
                // The value of the left side that settles the whole.
                let settles = matches!(test.kind, Kind::Or(..));
                let skip = self.new_label();
                self.branch(a, settles, if when == settles { label } else { skip });
                self.branch(b, when, label);
                return self.place_label(skip);
            }
            Kind::Compare(comparison, a, b) => {
                self.scoped(|emitter| emitter.comparison(*comparison, a, b, when, to))
            }
            _ => match self.immediate(test) {
                Some(word) if (word != 0) == when => Op::Jump { to },
                Some(_) => return,
                None => {
                    let a = self.scoped(|emitter| emitter.value(test));
                    if when {
                        Op::JumpNotEqualImm { a, imm: 0, to }
                    } else {
                        Op::JumpEqualImm { a, imm: 0, to }
                    }
                }
            },
        };
        let site = match (&op, &test.kind) {
            (Op::JumpSameValue { .. }, Kind::Compare(_, a, _)) => self.typed(site(test.span), a.ty),
            _ => site(test.span),
        };
        self.emit_at(op, site);
    }

    fn comparison(
        &mut self,
        comparison: Comparison,
        left: &Expr,
        right: &Expr,
        when: bool,
        to: u32,
    ) -> Op {
        // The right side may change in place an array that the left one holds.
        let a = if self.schema.holds_arrays(left.ty) && !self.is_fixed_place(right) {
            let owned = self.temporary(self.schema.width(left.ty));
            self.evaluate_owned(left, owned);
            owned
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

    /// Leaves 1 or 0 in `dst`. It is written last, so `test` may read it.
    pub(super) fn truth(&mut self, dst: Reg, jump_if_false: impl FnOnce(&mut Self, Label)) {
        let (is_false, end) = (self.new_label(), self.new_label());
        jump_if_false(self, is_false);
        self.emit(Op::Word { dst, value: 1 });
        self.emit(Op::Jump { to: end.0 });
        self.place_label(is_false);
        self.emit(Op::Word { dst, value: 0 });
        self.place_label(end);
    }
}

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
