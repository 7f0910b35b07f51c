//! Tells the keyword of a statement from a function of the same name, as in `N = For(4);`.
//!
//! Whatever can be read as the statement is the statement: `If(B);` and `Return(1);` call nothing.
//! A function of such a name is still reached with `Self.If(B);`.

use super::statements::statement_keyword;
use super::{Adapter, BraceKind};
use crate::source::Name;
use crate::syntax::lexer::{Keyword, Tok};

impl Adapter<'_, '_> {
    /// Whether `word`, the next token, is spelled like a statement's keyword but names a function.
    pub(super) fn names_a_function(&self, word: Name, starts_statement: bool) -> bool {
        let Some(keyword) =
            statement_keyword(word).or((word == Name::SWITCH).then_some(Keyword::Switch))
        else {
            return false;
        };
        if self.peek(1) != Tok::OpenParen {
            // Without a call, a function is named in a replication block, and in
            // `Delegate = Function;`.
            let is_replicated =
                self.braces.last().is_some_and(|brace| brace.kind == BraceKind::Replication);
            let is_bound = self.previous() == Tok::Assign && self.peek(1) == Tok::Semicolon;
            return is_replicated || is_bound || self.peek(1) == Tok::Assign;
        }
        let Some(close) = self.partner(1) else { return false };
        let is_in_header = self.condition_end.is_some_and(|end| self.at < end);
        if starts_statement && !is_in_header {
            self.starts_with_call(keyword, close)
        } else {
            self.expects_operand() && self.continues_expression(close + 1)
        }
    }

    /// Whether a statement that starts with `keyword(...)` can only be a call. The `)` is `close`
    /// tokens ahead.
    fn starts_with_call(&self, keyword: Keyword, close: usize) -> bool {
        let is_whole = self.peek(close + 1) == Tok::Semicolon;
        let has_member = self.peek(close + 1) == Tok::Dot;
        if !is_whole && !has_member {
            return false;
        }
        let is_one_value = close > 2 && !self.arguments_contain(close, |kind| kind == Tok::Comma);
        // `else (N++);` is a statement, and `Else(1);` cannot be one.
        let may_have_effect = || {
            has_member
                || self.arguments_contain(close, |kind| {
                    matches!(kind, Tok::OpenParen | Tok::Step(_) | Tok::Symbol(_))
                })
        };
        let follows_statement = matches!(self.previous(), Tok::Semicolon | Tok::CloseBrace);
        match keyword {
            Keyword::For => {
                !self.arguments_contain(close, |kind| matches!(kind, Tok::Semicolon | Tok::Assign))
            }
            Keyword::Foreach | Keyword::Break | Keyword::Continue => true,
            _ if !is_one_value => true,
            Keyword::If | Keyword::While => has_member,
            Keyword::Switch | Keyword::Case => is_whole,
            Keyword::Else => !(follows_statement && may_have_effect()),
            Keyword::Do => {
                is_whole && !(self.peek(close + 2) == Tok::Word(Name::UNTIL) && may_have_effect())
            }
            Keyword::Until => {
                has_member || !follows_statement || self.open_dos.last() != Some(&self.braces.len())
            }
            _ => false,
        }
    }

    /// Whether a token that `is_wanted` stands in the parentheses after the next word, outside any
    /// inner brackets. Their `)` is `close` tokens ahead.
    fn arguments_contain(&self, close: usize, is_wanted: impl Fn(Tok) -> bool) -> bool {
        let mut ahead = 2;
        while ahead < close {
            if is_wanted(self.peek(ahead)) {
                return true;
            }
            ahead = self.partner(ahead).unwrap_or(ahead) + 1;
        }
        false
    }

    /// Whether what has been read so far needs a value next.
    fn expects_operand(&self) -> bool {
        match self.previous() {
            // An operator such as `dot`, unless a `;` was forgotten at the end of the line.
            Tok::Word(word) => {
                !matches!(word, Name::RELIABLE | Name::UNRELIABLE)
                    && !self.builder.starts_line(self.input[self.at].span)
            }
            Tok::Assign | Tok::Comma | Tok::Semicolon | Tok::OpenParen | Tok::OpenBracket => true,
            Tok::Symbol(_) | Tok::Step(_) | Tok::Keyword(_) => true,
            _ => false,
        }
    }

    /// Whether the token `ahead` can follow a value. If it cannot, the word most likely starts a
    /// statement after an unfinished one, and the error is better told that way.
    fn continues_expression(&self, ahead: usize) -> bool {
        match self.peek(ahead) {
            Tok::Semicolon | Tok::Comma | Tok::Colon | Tok::CloseParen | Tok::CloseBracket => true,
            Tok::Dot | Tok::OpenBracket | Tok::Symbol(_) => true,
            Tok::Word(_) => !self.builder.starts_line(self.input[self.at].span),
            _ => false,
        }
    }
}
