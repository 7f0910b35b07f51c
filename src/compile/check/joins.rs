//! Help for `S == "a" $ N`, which compares first and joins afterwards.

use super::Checker;
use crate::source::Span;
use crate::syntax::ast::{self, ExprKind, Term};

/// Whether an operator gives a `bool`. These bind more tightly than `$` and `@`, which few expect.
pub fn is_test(symbol: &str) -> bool {
    matches!(symbol, "==" | "!=" | "~=" | "<" | "<=" | ">" | ">=" | "&&" | "||" | "^^")
}

impl Checker<'_> {
    /// If `written` mixes tests with joins, the advice to put each join in parentheses.
    pub(super) fn join_help(&self, written: &ast::Expr) -> Option<String> {
        let ExprKind::Run(terms) = &written.kind else { return None };
        // The run is cut at each test, and the pieces that hold a join are wrapped.
        let mut pieces = Vec::new();
        let (mut start, mut has_join, mut any_join) = (written.span.start, false, false);
        let piece = |span: Span, has_join: bool| {
            let text = self.scope.spelling(span).trim();
            if has_join { format!("({text})") } else { text.to_owned() }
        };
        for term in terms {
            let Term::Operator(operator) = term else { continue };
            let symbol = self.scope.spelling(operator.span);
            if matches!(symbol, "$" | "@") {
                (has_join, any_join) = (true, true);
            } else if is_test(symbol) {
                pieces.push(piece(Span::new(start, operator.span.start), has_join));
                pieces.push(symbol.to_owned());
                (start, has_join) = (operator.span.end, false);
            }
        }
        if pieces.is_empty() || !any_join {
            return None;
        }
        pieces.push(piece(Span::new(start, written.span.end), has_join));
        Some(format!("Strings are joined after they are compared. Write `{}`.", pieces.join(" ")))
    }
}
