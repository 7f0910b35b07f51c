//! Turns the parser's "unexpected token" into advice, and keeps quiet about its echoes.

use lalrpop_util::ParseError;

use super::build::{Builder, Fault};
use super::lexer::{Keyword, Tok, Token};
use crate::source::{Code, Name, Span};

/// Reports the faults in one declaration. True if recovery skipped a brace: the statements
/// that were parsed may then be nested wrongly, and later faults are likely echoes.
pub fn report(faults: Vec<Fault>, tokens: &[Token], builder: &mut Builder<'_>) -> bool {
    // Recovery may resume inside a `for` header, and fail again at its `)`.
    let mut last_line = 0;
    for fault in faults {
        let (at, expected) = match fault.error {
            ParseError::UnrecognizedToken { token: (start, kind, _), expected } => {
                let first = tokens.partition_point(|token| token.span.start < start);
                (first + tokens[first..].iter().position(|token| token.kind == kind).unwrap_or(0), expected)
            }
            ParseError::UnrecognizedEof { expected, .. } => (tokens.len(), expected),
            _ => (tokens.len(), Vec::new()),
        };
        let mistake = Mistake { tokens, at, expected: &expected };
        let line = builder.source.line(mistake.span().start);
        if line != last_line && !builder.truncated && !mistake.statement().iter().any(|token| token.kind == Tok::Bad) {
            mistake.explain(builder);
        }
        last_line = line;
        let end = (at + fault.dropped_tokens.len()).min(tokens.len());
        let lost = &tokens[mistake.statement_start()..end.max(mistake.statement_start())];
        builder.doubt(lost);
        let is_structure = |token: &Token| matches!(token.kind, Tok::OpenBrace | Tok::CloseBrace);
        if lost.iter().any(is_structure) {
            return true;
        }
    }
    false
}

struct Mistake<'a> {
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

    fn span(&self) -> Span {
        self.tokens.get(self.at).or(self.tokens.last()).map_or(Span::default(), |token| token.span)
    }

    fn expects(&self, terminal: &str) -> bool {
        self.expected.iter().any(|expected| expected.trim_matches('"') == terminal)
    }

    fn statement_start(&self) -> usize {
        let ends_item = |token: &Token| matches!(token.kind, Tok::Semicolon | Tok::OpenBrace | Tok::CloseBrace);
        self.tokens[..self.at.min(self.tokens.len())].iter().rposition(ends_item).map_or(0, |index| index + 1)
    }

    /// The statement so far, with the unexpected token.
    fn statement(&self) -> &[Token] {
        &self.tokens[self.statement_start()..(self.at + 1).min(self.tokens.len())]
    }

    fn explain(&self, builder: &mut Builder<'_>) {
        let source = builder.source;
        if let Some((span, message, help)) = self.foreign_habit(builder) {
            builder.error(Code::Syntax, span, message).help(help);
        } else if let Some(next) = self.after_missing_semicolon(builder) {
            let end = self.tokens[next - 1].span;
            match self.tokens.get(next) {
                Some(next) => builder.error(Code::Syntax, next.span, "a `;` is missing before this").note(
                    source,
                    end,
                    "add `;` after this",
                ),
                None => builder.error(Code::Syntax, end, "a `;` is missing").label("add `;` after this"),
            }
            .help("Every statement and declaration ends in `;`.");
        } else {
            let found = match source.slice(self.span()) {
                text if text.is_empty() || self.at >= self.tokens.len() => "the end".to_owned(),
                text => format!("`{}`", text.chars().take(40).collect::<String>()),
            };
            builder.error(Code::Syntax, self.span(), format!("expected {}, found {found}", self.wanted()));
        }
    }

    /// The index of the token that a forgotten `;` should stand before.
    fn after_missing_semicolon(&self, builder: &Builder<'_>) -> Option<usize> {
        let starts_line = |index: usize| self.tokens.get(index).is_none_or(|token| builder.starts_line(token.span));
        let statement = self.statement();
        let count = |kind: Tok| statement.iter().filter(|token| token.kind == kind).count();
        if count(Tok::OpenParen) > count(Tok::CloseParen) || self.at == 0 {
            return None;
        }
        if self.expects(";")
            && ends_operand(self.kind(1))
            && (starts_line(self.at) || self.kind(0) == Some(Tok::CloseBrace))
        {
            return Some(self.at);
        }
        // A word after an operand was taken for an operator, and the error came later.
        (self.statement_start() + 1..self.at.min(self.tokens.len())).rev().find(|&index| {
            matches!(self.tokens[index].kind, Tok::Word(_))
                && ends_operand(Some(self.tokens[index - 1].kind))
                && starts_line(index)
                && !self.ends_condition(index - 1)
        })
    }

    /// Whether the token at `index` is the `)` of an `if`, a `while` or a `for`.
    fn ends_condition(&self, index: usize) -> bool {
        let mut depth = 0;
        let open = self.tokens[..=index].iter().rposition(|token| {
            depth += i32::from(token.kind == Tok::CloseParen) - i32::from(token.kind == Tok::OpenParen);
            depth == 0
        });
        let before = open.filter(|&open| open < index && open > 0).map(|open| self.tokens[open - 1].kind);
        matches!(before, Some(Tok::Keyword(Keyword::If | Keyword::While | Keyword::For | Keyword::Until)))
    }

    fn foreign_habit(&self, builder: &Builder<'_>) -> Option<(Span, &'static str, &'static str)> {
        let statement = self.statement();
        let kinds: Vec<Tok> = statement.iter().map(|token| token.kind).collect();
        let here = self.span();
        let question = statement.iter().find(|token| token.kind == Tok::Symbol(Name::QUESTION));
        Some(match (&kinds[..], question) {
            ([.., Tok::Colon], Some(question)) => (
                question.span,
                "UnrealScript has no `a ? b : c`",
                "Use `if` and `else`. To choose between two strings there is also `Eval(a, b, c)`.",
            ),
            ([Tok::Keyword(Keyword::Var), ..], _) if kinds.len() == 1 => (
                here,
                "`var` declares a variable of the class, outside any function or state",
                "Inside a function, write `local int Count;` before the first statement.",
            ),
            ([Tok::Keyword(Keyword::Var), .., Tok::Assign], _) => (
                here,
                "a `var` cannot have an initial value",
                "Give it one in the class's `defaultproperties { Name=Value }`.",
            ),
            ([Tok::Keyword(Keyword::For), Tok::OpenParen, Tok::Word(_), Tok::Word(_), Tok::Assign], _)
            | ([Tok::Word(_), Tok::Word(_), Tok::Assign | Tok::Semicolon], _)
                if !builder.starts_line(statement[kinds.len() - 2].span) =>
            {
                (
                    statement[kinds.len() - 3].span,
                    "a variable is declared with `local` or `var`",
                    "Write `local int Count;` at the top of the function, and assign it in a statement of its own.",
                )
            }
            ([Tok::Keyword(Keyword::For), .., Tok::Comma], _) => (
                here,
                "each part of a `for` is one statement",
                "Move the other statement before the loop, or into its body.",
            ),
            ([.., Tok::Assign], _) if self.expects(")") && kinds.contains(&Tok::Keyword(Keyword::Function)) => (
                here,
                "a parameter cannot have a default value",
                "Declare it `optional`: it is then zero when it is left out.",
            ),
            ([.., Tok::Assign], _) if self.expects(")") && self.expects("symbol") => {
                (here, "`=` is a statement, and has no value", "To compare, write `==`.")
            }
            ([earlier @ .., Tok::Assign], _) if self.expects(";") && earlier.contains(&Tok::Assign) => {
                (here, "`=` is a statement, and has no value", "Write one assignment for each variable.")
            }
            ([Tok::Keyword(Keyword::Else)], _) => (
                here,
                "this `else` has no `if`",
                "Look for a `;` straight after the `if (...)`, or for missing braces.",
            ),
            ([Tok::Word(_), ..], _) if kinds.len() == 1 && self.expects("function") && self.expects("var") => (
                here,
                "expected a declaration",
                "A function starts with `function`, a variable with `var`. If this is a statement, a `}` too many ended its function.",
            ),
            _ => return None,
        })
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
        let mut wanted: Vec<String> =
            shown.iter().filter(|terminal| self.expects(terminal)).map(|terminal| format!("`{terminal}`")).collect();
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
