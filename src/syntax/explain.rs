//! Turns the parser's "unexpected token" into advice.
//!
//! Each error is tried as a habit from another language, as a forgotten `;`, and as a word taken
//! for an operator. Only then does the message list what the grammar expected.
//!
//! One mistake often makes the parser fail several times. Such follow-on errors are not reported:
//! that is, a second one on a line, one in a statement with a bad token, and any after a brace was
//! lost.

use lalrpop_util::ParseError;

use super::build::{Builder, SyntaxError};
use super::habits;
use super::lexer::{Keyword, Tok, Token};
use crate::source::{Code, Span};

/// How many tokens are searched for an open bracket or for the place of a forgotten `;`, so that
/// many errors stay cheap.
const LOOKBACK_MAX: usize = 200;

/// Reports the syntax errors in one declaration. Returns true if recovery skipped a brace or lost
/// an `until`, since the statements that were parsed may then be nested wrongly.
pub fn report(errors: Vec<SyntaxError>, tokens: &[Token], builder: &mut Builder<'_>) -> bool {
    // Recovery may resume inside a `for` header, and fail again at its `)`.
    let mut last_line = 0;
    for recovery in errors {
        let (at, expected) = match recovery.error {
            ParseError::UnrecognizedToken { token: (start, kind, _), expected } => {
                let first = tokens.partition_point(|token| token.span.start < start);
                // A token that the adapter inserted may share its offset with the next one.
                let skipped = tokens[first..].iter().position(|token| token.kind == kind);
                (first + skipped.unwrap_or(0), expected)
            }
            ParseError::UnrecognizedEof { expected, .. } => (tokens.len(), expected),
            _ => (tokens.len(), Vec::new()),
        };
        let mistake = Mistake { tokens, at, expected: &expected };
        let line = builder.source.line(mistake.span().start);
        let is_follow_on = line == last_line || builder.reported_on(line) || builder.truncated;
        if !is_follow_on && !mistake.statement().iter().any(|token| token.kind == Tok::Bad) {
            mistake.explain(builder);
        }
        last_line = line;
        let end = (at + recovery.dropped_tokens.len()).min(tokens.len());
        let lost = &tokens[mistake.statement_start()..end.max(mistake.statement_start())];
        builder.note_unparsed(lost);
        let is_structure = |token: &Token| matches!(token.kind, Tok::OpenBrace | Tok::CloseBrace);
        if lost.iter().any(is_structure) || mistake.expects("until") {
            return true;
        }
    }
    false
}

/// A token that the grammar did not expect, among those of its declaration.
pub struct Mistake<'a> {
    tokens: &'a [Token],
    /// The index of the unexpected token; past the end if the tokens ran out.
    at: usize,
    /// The terminals that would have fitted, each in quotes.
    expected: &'a [String],
}

impl Mistake<'_> {
    /// The token that stands `back` places before the unexpected one.
    fn behind(&self, back: usize) -> Option<Tok> {
        Some(self.tokens.get(self.at.checked_sub(back)?)?.kind)
    }

    /// The token that stands `steps` places after the unexpected one.
    pub fn ahead(&self, steps: usize) -> Option<Tok> {
        Some(self.tokens.get(self.at + steps)?.kind)
    }

    pub fn span(&self) -> Span {
        self.tokens.get(self.at).or(self.tokens.last()).map_or(Span::default(), |token| token.span)
    }

    /// Whether the grammar would have accepted `terminal` here. This also tells where the parser
    /// was: `var` fits where a declaration can start, `while` a statement, and `string` a value.
    pub fn expects(&self, terminal: &str) -> bool {
        self.expected.iter().any(|expected| expected.trim_matches('"') == terminal)
    }

    fn statement_start(&self) -> usize {
        let ends_item =
            |token: &Token| matches!(token.kind, Tok::Semicolon | Tok::OpenBrace | Tok::CloseBrace);
        self.tokens[..self.at.min(self.tokens.len())]
            .iter()
            .rposition(ends_item)
            .map_or(0, |index| index + 1)
    }

    /// The statement so far, with the unexpected token.
    pub fn statement(&self) -> &[Token] {
        &self.tokens[self.statement_start()..(self.at + 1).min(self.tokens.len())]
    }

    /// The token before the innermost `(` that is still open.
    pub fn before_open_paren(&self) -> Option<Tok> {
        let mut depth = 0;
        let before = self.tokens[..self.at.min(self.tokens.len())].iter().rev().take(LOOKBACK_MAX);
        let mut kinds = before
            .map(|token| token.kind)
            .take_while(|kind| !matches!(kind, Tok::OpenBrace | Tok::CloseBrace));
        while depth >= 0 {
            match kinds.next()? {
                Tok::CloseParen => depth += 1,
                Tok::OpenParen => depth -= 1,
                _ => {}
            }
        }
        kinds.next()
    }

    /// Whether the unexpected token is among the tags after `enum Name {`.
    pub fn in_enum(&self) -> bool {
        let keyword = self.statement_start().checked_sub(3).map(|index| self.tokens[index].kind);
        keyword == Some(Tok::Keyword(Keyword::Enum))
    }

    /// The word before the unexpected token, if the grammar took it for an operator.
    fn word_as_operator(&self) -> Option<Span> {
        let is_infix = matches!(self.behind(1), Some(Tok::Word(_))) && self.expects("string");
        is_infix.then(|| self.tokens[self.at - 1].span)
    }

    fn explain(&self, builder: &mut Builder<'_>) {
        let source = builder.source;
        if let Some(habit) = habits::recognise(self, builder) {
            builder.error(Code::Syntax, habit.span, habit.message).help(habit.help);
        } else if let Some(next) = self.after_missing_semicolon(builder) {
            let end = self.tokens[next - 1].span;
            let error = match self.tokens.get(next).map(|next| next.span).or(builder.following) {
                Some(next) => builder
                    .error(Code::Syntax, next, "a `;` is missing before this")
                    .note(source, end, "add `;` after this"),
                None => {
                    builder.error(Code::Syntax, end, "a `;` is missing").label("add `;` after this")
                }
            };
            error.help("Every statement and declaration ends in `;`.");
        } else if let Some(word) = self.word_as_operator() {
            let found = source.slice(word);
            let message = format!("expected an operator or the end of the value, found `{found}`");
            builder.error(Code::Syntax, word, message).help(
                "Look for a missing operator, `,` or `;` before it. A word operator such as `dot` \
                 needs a value on each side.",
            );
        } else {
            let found = match source.slice(self.span()) {
                text if text.is_empty() || self.at >= self.tokens.len() => "the end".to_owned(),
                text => format!("`{}`", text.chars().take(40).collect::<String>()),
            };
            builder.error(
                Code::Syntax,
                self.span(),
                format!("expected {}, found {found}", self.wanted()),
            );
        }
    }

    /// The index of the token that a forgotten `;` should stand before.
    fn after_missing_semicolon(&self, builder: &Builder<'_>) -> Option<usize> {
        let starts_line = |index: usize| {
            self.tokens.get(index).is_none_or(|token| builder.starts_line(token.span))
        };
        let statement = self.statement();
        let count = |kind: Tok| statement.iter().filter(|token| token.kind == kind).count();
        if count(Tok::OpenParen) > count(Tok::CloseParen) || self.at == 0 {
            return None;
        }
        if self.expects(";")
            && ends_operand(self.behind(1))
            && !self.ends_condition(self.at - 1)
            && (starts_line(self.at) || self.behind(0) == Some(Tok::CloseBrace))
        {
            return Some(self.at);
        }
        // A word after an operand was taken for an operator, and the error came later.
        let should_start_statement = |index: usize| {
            matches!(self.tokens[index].kind, Tok::Word(_))
                && ends_operand(Some(self.tokens[index - 1].kind))
                && starts_line(index)
                && !self.ends_condition(index - 1)
        };
        let earlier = self.statement_start() + 1..self.at.min(self.tokens.len());
        earlier.rev().take(LOOKBACK_MAX).find(|&index| should_start_statement(index))
    }

    /// Whether the token at `index` is the `)` of an `if`, a `while`, a `for` or an `until`.
    fn ends_condition(&self, index: usize) -> bool {
        let mut depth = 0;
        for at in (1..=index).rev() {
            match self.tokens[at].kind {
                Tok::CloseParen => depth += 1,
                Tok::OpenParen => depth -= 1,
                _ => {}
            }
            if depth == 0 {
                use Keyword::{For, If, Until, While};
                let before = self.tokens[at - 1].kind;
                return at < index && matches!(before, Tok::Keyword(If | While | For | Until));
            }
        }
        false
    }

    /// What would have fitted, in a few words.
    fn wanted(&self) -> String {
        if self.expects("var") {
            return "a declaration".to_owned();
        }
        if self.expects("while") {
            return "a statement".to_owned();
        }
        if self.expects("string") {
            return "a value".to_owned();
        }
        let shown = [";", ")", "]", "}", "{", ":", ",", ">", "until", "if"];
        let mut wanted: Vec<String> = shown
            .iter()
            .filter(|terminal| self.expects(terminal))
            .map(|terminal| format!("`{terminal}`"))
            .collect();
        if !self.expects("symbol") || wanted.is_empty() {
            if self.expects("(") {
                wanted.push("`(`".to_owned());
            }
            if self.expects("word") {
                wanted.push("a name".to_owned());
            }
        }
        match wanted.split_last() {
            None => "something else".to_owned(),
            Some((last, [])) => last.clone(),
            Some((last, others)) => format!("{} or {last}", others.join(", ")),
        }
    }
}

/// Whether a value, or a statement without its `;`, can end with a token of this kind.
fn ends_operand(kind: Option<Tok>) -> bool {
    matches!(
        kind,
        Some(
            Tok::Word(_)
                | Tok::Int(_)
                | Tok::Float(_)
                | Tok::Str
                | Tok::NameLiteral(_)
                | Tok::Step(_)
                | Tok::CloseParen
                | Tok::CloseBracket
                | Tok::CloseBrace
                | Tok::Keyword(Keyword::Break | Keyword::Continue | Keyword::Return)
        )
    )
}
