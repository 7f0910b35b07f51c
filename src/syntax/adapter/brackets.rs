//! Pairs brackets, and keeps track of the braces that are open.
//!
//! Pairing comes first, in a pass of its own, so that the adapter can look past a bracketed group
//! in one step.
//!
//! Invariant: each `{` of the output is closed. A `}` that had to be supplied has an empty span, by
//! which later stages know that its place is a guess.

use super::{Adapter, Brace, BraceKind};
use crate::source::{Code, Name, Span};
use crate::syntax::build::Builder;
use crate::syntax::lexer::{Keyword, Tok, Token};
use crate::syntax::{Bodies, DEPTH_MAX};

/// Returns the index of the partner of each opening bracket, or 0 where there is none. If brackets
/// nest too deeply, that is reported and `tokens` is cut off there.
pub(super) fn pair_brackets(tokens: &mut Vec<Token>, builder: &mut Builder<'_>) -> Vec<u32> {
    let mut partners = vec![0; tokens.len()];
    let mut parens = Vec::new();
    let mut braces = Vec::new();
    // Types nest too. This counts each `array<` and `class<` since the last `;`.
    let mut angles = 0;
    for (index, token) in tokens.iter().enumerate() {
        let is_angle = |next: &Token| next.kind == Tok::Symbol(Name::LESS);
        let opener = match token.kind {
            Tok::Word(Name::ARRAY | Name::CLASS) if tokens.get(index + 1).is_some_and(is_angle) => {
                angles += 1;
                None
            }
            Tok::Semicolon => {
                angles = 0;
                None
            }
            Tok::OpenParen | Tok::OpenBracket => {
                parens.push(index);
                None
            }
            Tok::OpenBrace => {
                // A `(` that was left open must not pair with a `)` of another block.
                parens.clear();
                braces.push(index);
                None
            }
            Tok::CloseParen | Tok::CloseBracket => parens.pop(),
            Tok::CloseBrace => braces.pop(),
            _ => None,
        };
        if let Some(opener) = opener {
            partners[opener] = index as u32;
        }
        if angles.max(parens.len() + braces.len()) > DEPTH_MAX as usize {
            builder.too_deep(token.span);
            builder.truncated = true;
            builder.note_unparsed(&tokens[index..]);
            tokens.truncate(index);
            break;
        }
    }
    partners
}

impl Adapter<'_, '_> {
    pub(super) fn open_brace(&mut self) {
        if self.header == Some(Keyword::Function) && self.bodies == Bodies::Deferred {
            self.plan_deferral();
        }
        let kind = std::mem::replace(&mut self.next_brace, BraceKind::Code);
        let header = self.header.filter(|_| matches!(kind, BraceKind::Enum | BraceKind::Struct));
        self.braces.push(Brace { kind, span: self.input[self.at].span, header });
        // An enum's tags are plain words, as those of a header are.
        if kind != BraceKind::Enum {
            self.header = None;
        }
        self.emit(Tok::OpenBrace);
    }

    /// Reports and closes all open braces but the outermost `depth`. `next` is the start of the
    /// declaration that shows them to have been forgotten, or `None` at the end of the text.
    pub(super) fn close_braces(&mut self, depth: usize, next: Option<Span>) {
        if self.braces.len() <= depth {
            return;
        }
        let Some(last) = self.output.last().map(|token| token.span) else { return };
        if !self.builder.truncated {
            let source = self.builder.source;
            let opened = self.braces[depth].span;
            let label =
                if next.is_some() { "a new declaration starts here" } else { "the code ends here" };
            self.builder
                .error(Code::Syntax, next.unwrap_or(last), "a `}` is missing")
                .label(label)
                .note(source, opened, "this is still open")
                .help(
                    "Close each `{` with a `}`. The one that is missing may belong to a block \
                     further in.",
                );
        }
        for _ in self.braces.drain(depth..) {
            self.output.push(Token { kind: Tok::CloseBrace, span: Span::new(last.end, last.end) });
        }
    }

    /// Reports braces around a class, and reads on as if they were not there.
    pub(super) fn reject_class_braces(&mut self) {
        self.builder
            .error(Code::Syntax, self.input[self.at].span, "a class has no braces around it")
            .help("End the header with `;`. The rest of the file is the class.");
        if let Some(close) = self.partner(0) {
            self.input[self.at + close].kind = Tok::Semicolon;
        }
        self.input[self.at].kind = Tok::Semicolon;
    }
}
