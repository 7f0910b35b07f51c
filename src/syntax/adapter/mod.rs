//! Decides which words are keywords, between the lexer and the grammar.
//!
//! UnrealScript reserves no word, so this goes by position. The adapter makes one pass over the
//! tokens. It looks ahead in its input and back at its output, and knows which braces are open and
//! whether it is in a declaration's header. It also drops what the language allows but ignores, so
//! that the grammar need not know of it.
//!
//! `headers` handles declarations, `statements` and `calls` handle code, and `brackets` the
//! nesting. `deferral` leaves bodies for later.
//!
//! Invariant: the output stays in the order of the source, since a syntax error's token is found by
//! a binary search on its offset.

mod brackets;
mod calls;
mod deferral;
mod headers;
mod statements;

use super::Bodies;
use super::build::Builder;
use super::lexer::{Keyword, Tok, Token};
use crate::source::{Name, Span};

/// The tokens as the grammar wants them, with the keywords marked.
pub struct Adapted {
    pub tokens: Vec<Token>,
    /// The index in `tokens` at which each top-level declaration starts.
    starts: Vec<usize>,
}

impl Adapted {
    /// The tokens of each top-level declaration, with the span of the token that follows them.
    pub fn declarations(&self) -> impl Iterator<Item = (&[Token], Option<Span>)> {
        let starts = std::iter::once(0).chain(self.starts.iter().copied());
        let ends = self.starts.iter().copied().chain([self.tokens.len()]);
        let ranges = starts.zip(ends).filter(|(start, end)| start < end);
        ranges.map(|(start, end)| {
            (&self.tokens[start..end], self.tokens.get(end).map(|token| token.span))
        })
    }
}

/// What a pair of braces holds.
#[derive(Clone, Copy, PartialEq)]
enum BraceKind {
    Enum,
    Struct,
    State,
    Replication,
    Code,
}

/// A `{` that has not yet been closed.
struct Brace {
    kind: BraceKind,
    span: Span,
    /// The declaration that goes on after the closing brace, as in `var enum E { A } X;`.
    header: Option<Keyword>,
}

struct Adapter<'a, 'b> {
    input: Vec<Token>,
    /// For each opening bracket, the index of its partner; 0 if it has none.
    partners: Vec<u32>,
    /// The index in `input` of the next token. Each `ahead` is a distance from here.
    at: usize,
    output: Vec<Token>,
    /// See [`Adapted::starts`].
    starts: Vec<usize>,
    braces: Vec<Brace>,
    /// The declaration whose header is being read.
    header: Option<Keyword>,
    /// What the next `{` opens.
    next_brace: BraceKind,
    /// The index of the `)` that ends the header of a `foreach`.
    foreach_end: Option<usize>,
    /// The index of the `)` that ends the latest `until`.
    until_end: Option<usize>,
    /// The index of the `)` that ends the header of the latest `if`, `while` or `for`.
    condition_end: Option<usize>,
    /// For each `do` that still lacks its `until`, how many braces are open around it.
    open_dos: Vec<usize>,
    bodies: Bodies,
    deferred: Option<deferral::DeferredTokens>,
    builder: &'a mut Builder<'b>,
}

/// Marks the keywords in the lexer's tokens, and finds where each top-level declaration starts.
pub fn adapt(mut input: Vec<Token>, bodies: Bodies, builder: &mut Builder<'_>) -> Adapted {
    let partners = brackets::pair_brackets(&mut input, builder);
    let mut adapter = Adapter {
        output: Vec::with_capacity(input.len() + 8),
        input,
        partners,
        at: 0,
        starts: Vec::new(),
        braces: Vec::new(),
        header: None,
        next_brace: BraceKind::Code,
        foreach_end: None,
        until_end: None,
        condition_end: None,
        open_dos: Vec::new(),
        bodies,
        deferred: None,
        builder,
    };
    while adapter.at < adapter.input.len() {
        adapter.adapt_token();
    }
    adapter.close_braces(0, None);
    Adapted { tokens: adapter.output, starts: adapter.starts }
}

impl Adapter<'_, '_> {
    /// The token `ahead` of the next one. Past the end this is `Tok::Bad`, which no rule looks for.
    fn peek(&self, ahead: usize) -> Tok {
        self.input.get(self.at + ahead).map_or(Tok::Bad, |token| token.kind)
    }

    fn is_word(&self, ahead: usize) -> bool {
        matches!(self.peek(ahead), Tok::Word(_))
    }

    /// How far ahead the partner is of the opening bracket that is `ahead` tokens away.
    fn partner(&self, ahead: usize) -> Option<usize> {
        let partner = *self.partners.get(self.at + ahead)? as usize;
        (partner > self.at).then(|| partner - self.at)
    }

    /// The latest token of the output. The start of the text counts as the end of a statement.
    fn previous(&self) -> Tok {
        self.output.last().map_or(Tok::Semicolon, |token| token.kind)
    }

    /// Passes the next token on as `kind`.
    fn emit(&mut self, kind: Tok) {
        self.output.push(Token { kind, span: self.input[self.at].span });
        self.at += 1;
    }

    /// Handles the next token, and any that belong with it.
    fn adapt_token(&mut self) {
        if self.try_deferred() {
            return;
        }
        match self.peek(0) {
            Tok::Word(word) => self.adapt_word(word),
            // Before a `(`, the symbol is the name of an operator that is being declared.
            Tok::Symbol(symbol) if self.header.is_some() && self.peek(1) != Tok::OpenParen => {
                self.header_symbol(symbol)
            }
            Tok::Str if self.is_description() => self.at += 1,
            Tok::OpenBracket if self.is_string_size() => self.at += 3,
            Tok::OpenBrace if self.header == Some(Keyword::Class) => self.reject_class_braces(),
            Tok::OpenBrace => self.open_brace(),
            Tok::CloseBrace => {
                self.supply_missing_statement();
                self.header = self.braces.pop().and_then(|brace| brace.header);
                self.emit(Tok::CloseBrace);
            }
            Tok::Semicolon if self.is_spare_semicolon() => self.at += 1,
            kind @ (Tok::Semicolon | Tok::Assign) => {
                self.header = None;
                self.next_brace = BraceKind::Code;
                self.emit(kind);
            }
            Tok::CloseParen if self.foreach_end == Some(self.at) => {
                let end = self.input[self.at].span.end;
                self.emit(Tok::CloseParen);
                self.output.push(Token { kind: Tok::Body, span: Span::new(end, end) });
            }
            kind => self.emit(kind),
        }
    }

    fn adapt_word(&mut self, word: Name) {
        if self.try_declaration() {
            return;
        }
        if self.header.is_some() {
            self.header_word(word);
        } else {
            self.code_word(word);
        }
    }
}
