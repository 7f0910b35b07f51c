//! Turns the parser's "unexpected token" into advice, and keeps quiet about its echoes.

use lalrpop_util::ParseError;

use super::build::{Builder, Fault};
use super::habits;
use super::lexer::{Keyword, Tok, Token};
use crate::source::{Code, Span};

/// How many tokens are searched for an open bracket, so that many faults stay cheap.
const LOOKBACK_MAX: usize = 200;

/// Reports the faults in one declaration. True if recovery skipped a brace: the statements
/// that were parsed may then be nested wrongly, and later faults are likely echoes.
pub fn report(faults: Vec<Fault>, tokens: &[Token], builder: &mut Builder<'_>) -> bool {
    // Recovery may resume inside a `for` header, and fail again at its `)`.
    let mut last_line = 0;
    for fault in faults {
        let (at, expected) = match fault.error {
            ParseError::UnrecognizedToken { token: (start, kind, _), expected } => {
                let first = tokens.partition_point(|token| token.span.start < start);
                (
                    first
                        + tokens[first..].iter().position(|token| token.kind == kind).unwrap_or(0),
                    expected,
                )
            }
            ParseError::UnrecognizedEof { expected, .. } => (tokens.len(), expected),
            _ => (tokens.len(), Vec::new()),
        };
        let mistake = Mistake { tokens, at, expected: &expected };
        let line = builder.source.line(mistake.span().start);
        let is_echo = line == last_line || builder.reported_on(line) || builder.truncated;
        if !is_echo && !mistake.statement().iter().any(|token| token.kind == Tok::Bad) {
            mistake.explain(builder);
        }
        last_line = line;
        let end = (at + fault.dropped_tokens.len()).min(tokens.len());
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
    fn kind(&self, back: usize) -> Option<Tok> {
        Some(self.tokens.get(self.at.checked_sub(back)?)?.kind)
    }

    pub fn ahead(&self, steps: usize) -> Option<Tok> {
        Some(self.tokens.get(self.at + steps)?.kind)
    }

    pub fn span(&self) -> Span {
        self.tokens.get(self.at).or(self.tokens.last()).map_or(Span::default(), |token| token.span)
    }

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
        kinds.find(|&kind| {
            depth += i32::from(kind == Tok::CloseParen) - i32::from(kind == Tok::OpenParen);
            depth < 0
        })?;
        kinds.next()
    }

    pub fn in_enum(&self) -> bool {
        let keyword = self.statement_start().checked_sub(3).map(|index| self.tokens[index].kind);
        keyword == Some(Tok::Keyword(Keyword::Enum))
    }

    /// The word before the unexpected token, if the grammar took it for an operator.
    fn word_as_operator(&self) -> Option<Span> {
        let is_infix = matches!(self.kind(1), Some(Tok::Word(_))) && self.expects("string");
        is_infix.then(|| self.tokens[self.at - 1].span)
    }

    fn explain(&self, builder: &mut Builder<'_>) {
        let source = builder.source;
        if let Some(habit) = habits::recognise(self, builder) {
            builder.error(Code::Syntax, habit.span, habit.message).help(habit.help);
        } else if let Some(next) = self.after_missing_semicolon(builder) {
            let end = self.tokens[next - 1].span;
            match self.tokens.get(next).map(|next| next.span).or(builder.following) {
                Some(next) => builder
                    .error(Code::Syntax, next, "a `;` is missing before this")
                    .note(source, end, "add `;` after this"),
                None => {
                    builder.error(Code::Syntax, end, "a `;` is missing").label("add `;` after this")
                }
            }
            .help("Every statement and declaration ends in `;`.");
        } else if let Some(word) = self.word_as_operator() {
            builder
                .error(Code::Syntax, word, format!("expected an operator or the end of the value, found `{}`", source.slice(word)))
                .help("Look for a missing operator, `,` or `;` before it. A word operator such as `dot` needs a value on each side.");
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
            && ends_operand(self.kind(1))
            && !self.ends_condition(self.at - 1)
            && (starts_line(self.at) || self.kind(0) == Some(Tok::CloseBrace))
        {
            return Some(self.at);
        }
        // A word after an operand was taken for an operator, and the error came later.
        (self.statement_start() + 1..self.at.min(self.tokens.len())).rev().take(LOOKBACK_MAX).find(
            |&index| {
                matches!(self.tokens[index].kind, Tok::Word(_))
                    && ends_operand(Some(self.tokens[index - 1].kind))
                    && starts_line(index)
                    && !self.ends_condition(index - 1)
            },
        )
    }

    /// Whether the token at `index` is the `)` of an `if`, a `while` or a `for`.
    fn ends_condition(&self, index: usize) -> bool {
        let mut depth = 0;
        let open = self.tokens[..=index].iter().rposition(|token| {
            depth +=
                i32::from(token.kind == Tok::CloseParen) - i32::from(token.kind == Tok::OpenParen);
            depth == 0
        });
        let before =
            open.filter(|&open| open < index && open > 0).map(|open| self.tokens[open - 1].kind);
        matches!(
            before,
            Some(Tok::Keyword(Keyword::If | Keyword::While | Keyword::For | Keyword::Until))
        )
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
            wanted.extend(self.expects("(").then(|| "`(`".to_owned()));
            wanted.extend(self.expects("word").then(|| "a name".to_owned()));
        }
        match wanted.split_last() {
            None => "something else".to_owned(),
            Some((last, [])) => last.clone(),
            Some((last, others)) => format!("{} or {last}", others.join(", ")),
        }
    }
}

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
