//! Leaves the statements of a function unparsed, until somebody wants to run it.
//!
//! A mod runs only a small part of a game's functions. So on request the adapter puts one token in
//! the place of a body's statements, and `syntax::parse_deferred` reads them later.
//!
//! Invariant: a body is deferred only if nothing but the function itself can depend on it. Its
//! locals are always parsed, since their types tell which classes a game has only in its C++.

use std::ops::Range;

use super::Adapter;
use crate::source::{Name, Span};
use crate::syntax::lexer::{Tok, Token};

/// The statements that the adapter is about to skip.
pub(super) struct DeferredTokens {
    /// The offset of the body's `{`.
    open: u32,
    /// Their indices in the input.
    range: Range<usize>,
}

impl Adapter<'_, '_> {
    /// Decides whether to defer the body of the function whose `{` is the next token.
    pub(super) fn plan_deferral(&mut self) {
        let Some(close) = self.partner(0) else { return };
        let body = &self.input[self.at..self.at + close];
        let (locals, statements) = body.split_at(locals_end(body));
        let is_empty = statements.iter().all(|token| token.kind == Tok::Semicolon);
        if !is_empty && !matters_elsewhere(statements) {
            let range = self.at + locals.len()..self.at + close;
            self.deferred = Some(DeferredTokens { open: body[0].span.start, range });
        }
    }

    /// If deferred statements start here, passes on one token for all of them and returns true.
    pub(super) fn try_deferred(&mut self) -> bool {
        let Some(DeferredTokens { open, range }) =
            self.deferred.take_if(|deferred| deferred.range.start == self.at)
        else {
            return false;
        };
        let span = Span::new(self.input[range.start].span.start, self.input[range.end].span.start);
        self.output.push(Token { kind: Tok::Deferred(open), span });
        self.at = range.end;
        true
    }
}

/// How many tokens the `{` of a body and the `local` statements after it take.
fn locals_end(body: &[Token]) -> usize {
    let is_end = |token: &Token| matches!(token.kind, Tok::Semicolon | Tok::OpenBrace);
    let mut end = 1;
    while body.get(end).is_some_and(|token| token.kind == Tok::Word(Name::LOCAL))
        && let Some(length) = body[end..].iter().position(is_end)
        && body[end + length].kind == Tok::Semicolon
    {
        end += length + 1;
    }
    end
}

/// Whether the rest of the program may depend on what is in these statements.
fn matters_elsewhere(statements: &[Token]) -> bool {
    statements.array_windows().any(|[first, second]| match (first.kind, second.kind) {
        // A constant belongs to the class, and any other declaration shows that a `}` is missing.
        (Tok::Word(word), Tok::Word(_)) => DECLARING_WORDS.contains(&word),
        // `Super(C)` may borrow a function, which changes how that one is compiled.
        (Tok::Word(word), Tok::OpenParen) => matches!(word, Name::SUPER | Name::OPERATOR),
        // An asset that any code names exists from the start, and can be found by its path.
        (Tok::Word(word), Tok::NameLiteral(_)) => {
            !matches!(word, Name::CLASS | Name::CASE | Name::RETURN)
        }
        _ => false,
    })
}

/// The words that start a declaration, which no statement does.
const DECLARING_WORDS: [Name; 8] = [
    Name::CONST,
    Name::LOCAL,
    Name::FUNCTION,
    Name::EVENT,
    Name::DELEGATE,
    Name::PREOPERATOR,
    Name::POSTOPERATOR,
    Name::STATE,
];
