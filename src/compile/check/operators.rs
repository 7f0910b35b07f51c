//! Groups a flat run of operands and operators into a tree.
//!
//! Scripts declare operators and their precedence, so the parser cannot group them, and hands over
//! `A + B * -C` as six terms in a row. Here they are grouped with a stack, as in the shunting-yard
//! algorithm. A lower level binds more tightly, operators of one level group to the left, and
//! postfix operators bind before prefix ones. `overloads` then picks what each operator means.

use super::Checker;
use super::convert::enum_of;
use super::overloads::Fixity;
use crate::compile::tree::TypedExpr;
use crate::schema::{EnumId, FunctionKind, Type};
use crate::source::Name;
use crate::syntax::ast::{self, ExprKind, Ident, Term};

/// An operand and the infix operator after it, which wait for their right side.
struct PendingOperator {
    left: TypedExpr,
    operator: Ident,
    level: i32,
}

impl Checker<'_> {
    /// Checks the run `written`, which is made of `terms`. `hint` is the enum that the context
    /// expects of the first operand, and each later operand takes its hint from the one before.
    pub(super) fn operator_run(
        &mut self,
        written: &ast::Expr,
        terms: &[Term],
        mut hint: Option<EnumId>,
    ) -> TypedExpr {
        if let Some((before, word)) = self.find_stray_word(terms) {
            self.report_stray_word(before.span, word);
            return self.faulty(word.span);
        }
        let mut pending: Vec<PendingOperator> = Vec::new();
        let mut rest = terms;
        let mut right = self.take_operand(&mut rest, hint);
        while let &[Term::Operator(operator), ref after @ ..] = rest {
            rest = after;
            hint = enum_of(right.ty);
            let level = self.precedence_level(operator.name, right.ty);
            while let Some(earlier) = pending.pop_if(|earlier| earlier.level <= level) {
                right = self.reduce(written, earlier, right);
            }
            pending.push(PendingOperator { left: right, operator, level });
            right = self.take_operand(&mut rest, hint);
        }
        while let Some(earlier) = pending.pop() {
            right = self.reduce(written, earlier, right);
        }
        right
    }

    /// Applies one operator of the run `written`, whose shape may explain why no overload fits.
    fn reduce(
        &mut self,
        written: &ast::Expr,
        pending: PendingOperator,
        right: TypedExpr,
    ) -> TypedExpr {
        let first_error = self.scope.errors.len();
        let value = self.infix(pending.operator, pending.left, right);
        if self.scope.errors.len() > first_error && self.is_test(pending.operator) {
            self.add_join_help(first_error, written);
        }
        value
    }

    /// Finds a word that follows an operand but is no operator, and gives both. Most often the word
    /// starts the next statement, so the operands are not what they seem and are left unchecked.
    fn find_stray_word<'t>(&self, terms: &'t [Term]) -> Option<(&'t ast::Expr, Ident)> {
        let is_letter = |first: char| first.is_ascii_alphabetic() || first == '_';
        for pair in terms.windows(2) {
            if let [Term::Operand(before), Term::Operator(word)] = pair
                && self.scope.spelling(word.span).starts_with(is_letter)
                && !self.has_operator(word.name, Fixity::Infix)
            {
                return Some((before, *word));
            }
        }
        None
    }

    /// Takes one operand off `rest`, with its prefix and postfix operators.
    fn take_operand(&mut self, rest: &mut &[Term], hint: Option<EnumId>) -> TypedExpr {
        let prefix_count = rest.iter().take_while(|term| !is_operand(term)).count();
        let (prefixes, [Term::Operand(written), after @ ..]) = rest.split_at(prefix_count) else {
            unreachable!("the grammar ends no run with a binary operator")
        };
        *rest = after;
        let hint = hint.or_else(|| self.hint_from_right(written, after));
        let mut value = self.expr(written, hint);
        while let [Term::Operator(operator), after @ ..] = *rest
            && self.is_postfix(operator.name, after)
        {
            value = self.postfix(*operator, value);
            *rest = after;
        }
        for prefix in prefixes.iter().rev() {
            if let Term::Operator(operator) = prefix {
                value = self.prefix(*operator, value);
            }
        }
        value
    }

    /// Whether an operator that follows an operand is postfix, given the terms `after` it. One that
    /// could be either is infix if an operand comes next.
    fn is_postfix(&self, operator: Name, after: &[Term]) -> bool {
        if !after.iter().any(is_operand) {
            return true;
        }
        self.has_operator(operator, Fixity::Postfix)
            && !(is_operand(&after[0]) && self.has_operator(operator, Fixity::Infix))
    }

    /// In `TAG == Variable`, where several enums have that tag, gives the enum of the variable.
    fn hint_from_right(&mut self, written: &ast::Expr, after: &[Term]) -> Option<EnumId> {
        let ExprKind::Word(name) = written.kind else { return None };
        let [_, Term::Operand(right), ..] = after else { return None };
        // The right side is checked twice, so only `A.B.C` is looked at, which nests nothing.
        let mut root = right;
        while let ExprKind::Member(base, _) = &root.kind {
            root = base;
        }
        if !matches!(root.kind, ExprKind::Word(_)) || self.tags_for(name, None).len() < 2 {
            return None;
        }
        // This look lacks the hint that the second will have, so a fault in it must not count.
        let errors_before = self.scope.errors.len();
        let was_faulty = self.tree.is_faulty;
        let ty = self.expr(right, None).ty;
        self.scope.errors.truncate(errors_before);
        self.tree.is_faulty = was_faulty;
        enum_of(ty)
    }

    /// The level of an infix operator. Its overloads may differ in level, so those whose first
    /// parameter has the type `before` are preferred, and then the lowest level is taken.
    fn precedence_level(&self, name: Name, before: Type) -> i32 {
        let ranked = self.overloads(name, Fixity::Infix).filter_map(|id| {
            let function = &self.schema[id];
            let FunctionKind::Operator(level) = function.kind else { return None };
            Some((function.params[0].ty != before, level))
        });
        ranked.min().map_or(i32::MAX, |(_, level)| level)
    }
}

fn is_operand(term: &Term) -> bool {
    matches!(term, Term::Operand(_))
}
