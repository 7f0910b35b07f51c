//! How a `switch` finds its case.
//!
//! The language tests the cases one by one, in order. If they are all whole numbers that lie close
//! together, as the values of an enum do, a table of jumps gives the same result in one step.
//!
//! ```text
//! switch (N)          JumpTable N, from 1, 5 long
//! {                   Jump      to One
//!     case 1: ...     Jump      to Two
//!     case 2: ...     Jump      to Default        there is no case 3
//!     case 4: ...     Jump      to Four
//!     case 5: ...     Jump      to Five
//!     default: ...    Jump      to Default        any other value comes here
//! }
//! ```

use super::Emitter;
use crate::compile::tree::{Comparison, Kind, Label, TypedExpr};
use crate::schema::{Op, Reg, Type};

/// Fewer cases than this are found as quickly by testing each.
const CASES_MIN: usize = 4;
/// How long a table may be for each case that it has, so that code stays as small as its source.
const ENTRIES_PER_CASE_MAX: usize = 4;

/// The case for each value of the register `switched`, from `low` on.
struct CaseTable {
    switched: Reg,
    low: i32,
    labels: Vec<Option<Label>>,
}

impl Emitter<'_> {
    /// Jumps to the label of the first of `cases` whose test holds, or else to `otherwise`.
    pub(super) fn go_to_case(&mut self, cases: &[(TypedExpr, Label)], otherwise: Label) {
        if let Some(CaseTable { switched, low, labels }) = self.case_table(cases) {
            self.emit(Op::JumpTable { a: switched, low: low as u32, len: labels.len() as u32 });
            for label in labels {
                self.jump(label.unwrap_or(otherwise));
            }
        } else {
            for (test, label) in cases {
                self.decide(test, true, *label);
            }
        }
        self.jump(otherwise);
    }

    /// Gives a table if one will do. Coverage counts the result of each test, so it needs them all.
    fn case_table(&self, cases: &[(TypedExpr, Label)]) -> Option<CaseTable> {
        if cases.len() < CASES_MIN || self.counts_branches() {
            return None;
        }
        let (switched, _) = self.tested_constant(&cases[0].0)?;
        let mut values = Vec::with_capacity(cases.len());
        for (test, _) in cases {
            let (_, value) = self.tested_constant(test)?;
            values.push(value);
        }
        let (low, high) = (*values.iter().min()?, *values.iter().max()?);
        let last = high.abs_diff(low) as usize;
        if last >= cases.len() * ENTRIES_PER_CASE_MAX {
            return None;
        }
        let mut labels = vec![None; last + 1];
        for (value, (_, label)) in values.iter().zip(cases) {
            // If two cases have one value, the first takes it.
            labels[value.abs_diff(low) as usize].get_or_insert(*label);
        }
        Some(CaseTable { switched, low, labels })
    }

    /// If `test` compares the switched value with a whole constant, this gives the value's register
    /// and the constant.
    fn tested_constant(&self, test: &TypedExpr) -> Option<(Reg, i32)> {
        let Kind::Compare(Comparison::Equal, switched, constant) = &test.kind else { return None };
        if !matches!(switched.ty, Type::Int | Type::Byte | Type::Enum(_)) {
            return None;
        }
        Some((self.in_place(switched)?, self.immediate(constant)? as i32))
    }
}
