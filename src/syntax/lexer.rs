//! Splits text into tokens. Every word is just a word here, and `adapter` finds the keywords.
//!
//! logos matches the simple tokens. Of comments, quoted text and directives it matches only the
//! start, and the functions here read the rest. Lexing stops at `defaultproperties`, which has a
//! syntax of its own.
//!
//! A bad character is reported and becomes a token that no rule accepts, so that the parser
//! recovers as from any other mistake.

use logos::Logos;

use super::build::Builder;
use super::skim::after_word;
use crate::source::numbers::{leading_float, wrapping_int};
use crate::source::{Code, Name, Span};

/// A token as the grammar sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tok {
    Word(Name),
    /// An operator symbol other than `++` and `--`.
    Symbol(Name),
    /// `++` or `--`.
    Step(Name),
    Int(i32),
    Float(f32),
    Str,
    NameLiteral(Name),
    Assign,
    Dot,
    Comma,
    Semicolon,
    Colon,
    OpenParen,
    CloseParen,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    /// Already reported by the lexer.
    Bad,

    // The rest come from the adapter.
    Keyword(Keyword),
    /// A word before `function` or `state`.
    Modifier(Name),
    OpenAngle,
    CloseAngle,
    /// Ends the header of a `foreach`.
    Body,
    /// Stands for the statements of a deferred body. It has the offset of that body's `{`.
    Deferred(u32),
    /// This and the next two stand before all other tokens, and tell the grammar what to parse.
    StartDecls,
    StartStatements,
    StartExpression,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Class,
    Extends,
    Var,
    Local,
    Const,
    Enum,
    Struct,
    Function,
    Delegate,
    Operator,
    Preoperator,
    Postoperator,
    State,
    Ignores,
    Replication,
    If,
    Else,
    For,
    Foreach,
    While,
    Do,
    /// A `do` that has no `until`.
    Forever,
    Until,
    Switch,
    Case,
    Break,
    Continue,
    Return,
    Goto,
    Stop,
    Assert,
    New,
    /// A `new` that an argument list follows.
    NewWith,
    /// The `class` of `class<C>(Value)`.
    ClassCast,
}

/// A token, with its place in the source.
#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Tok,
    pub span: Span,
}

/// What logos matches, before words are interned and numbers are read.
#[derive(Logos, Clone, Copy, PartialEq)]
#[logos(skip r"[ \t\r\n\x0B\x0C\u{A0}\u{FEFF}]+")]
enum Raw {
    #[token("//")]
    LineComment,
    #[token("/*")]
    BlockComment,
    #[token("#")]
    Directive,
    #[regex("[A-Za-z_][A-Za-z0-9_]*")]
    Word,
    #[regex("[0-9]+")]
    Decimal,
    #[regex("0[xX][0-9A-Fa-f]+")]
    Hexadecimal,
    #[regex(r"[0-9]+\.[0-9.fF]*|\.[0-9]+[fF]?|[0-9]+[fF]")]
    #[regex(r"([0-9]+\.[0-9]*|\.[0-9]+)[eE][+-]?[0-9]+[fF]?")]
    Float,
    #[token("\"")]
    Quote,
    #[token("'")]
    Apostrophe,
    #[regex(r"\+\+|--")]
    Step,
    #[regex(r"[-+*/%<>!~&|^$@?]|[-+*/<>!~=$@]=|\*\*|<<|>>|>>>|&&|\|\||\^\^")]
    Symbol,
    #[token("=", |_| Tok::Assign)]
    #[token(".", |_| Tok::Dot)]
    #[token(",", |_| Tok::Comma)]
    #[token(";", |_| Tok::Semicolon)]
    #[token(":", |_| Tok::Colon)]
    #[token("(", |_| Tok::OpenParen)]
    #[token(")", |_| Tok::CloseParen)]
    #[token("[", |_| Tok::OpenBracket)]
    #[token("]", |_| Tok::CloseBracket)]
    #[token("{", |_| Tok::OpenBrace)]
    #[token("}", |_| Tok::CloseBrace)]
    Punctuation(Tok),
}

type Lexer<'s> = logos::Lexer<'s, Raw>;

pub struct Lexed {
    pub tokens: Vec<Token>,
    /// The offset just after the word `defaultproperties`, where the tokens end.
    pub defaults_at: Option<u32>,
}

/// Reads the source from the offset `start` to its end, or to the next `defaultproperties`.
pub fn lex(builder: &mut Builder<'_>, start: u32) -> Lexed {
    lex_span(builder, Span::from(start as usize..builder.source.text.len()))
}

/// As [`lex`], but it reads no further than the end of `span`.
pub fn lex_span(builder: &mut Builder<'_>, span: Span) -> Lexed {
    let source = builder.source;
    let mut lexer = Raw::lexer(&source.text[..span.end as usize]);
    lexer.bump(span.start as usize);
    let mut tokens: Vec<Token> = Vec::new();
    while let Some(raw) = lexer.next() {
        let kind = match raw {
            Ok(Raw::LineComment) => {
                skip_line(&mut lexer);
                continue;
            }
            Ok(Raw::BlockComment) => {
                skip_block_comment(&mut lexer, builder);
                continue;
            }
            Ok(Raw::Directive) if !is_directive(&lexer, builder) => {
                Tok::Symbol(builder.names.intern("#"))
            }
            Ok(Raw::Directive) => {
                skip_directive(&mut lexer, builder);
                continue;
            }
            Ok(Raw::Word) => match builder.names.intern(lexer.slice()) {
                Name::DEFAULT_PROPERTIES => {
                    return Lexed { tokens, defaults_at: Some(lexer.span().end as u32) };
                }
                Name::CPP_TEXT | Name::CPP_STRUCT if skip_cpp_block(&mut lexer, builder) => {
                    continue;
                }
                name => Tok::Word(name),
            },
            Ok(Raw::Decimal) => Tok::Int(wrapping_int(lexer.slice(), 10)),
            Ok(Raw::Hexadecimal) => Tok::Int(wrapping_int(&lexer.slice()[2..], 16)),
            Ok(Raw::Float) => {
                Tok::Float(leading_float(lexer.slice()).map_or(0.0, |(value, _)| value))
            }
            Ok(Raw::Quote) => quoted(&mut lexer, b'"', builder).map_or(Tok::Bad, |_| Tok::Str),
            Ok(Raw::Apostrophe) => match quoted(&mut lexer, b'\'', builder) {
                // The path of `Type'Path'` is no name, but interning it does no harm.
                Some(text) => Tok::NameLiteral(builder.names.intern(text)),
                None => Tok::Bad,
            },
            Ok(Raw::Step) => Tok::Step(builder.names.intern(lexer.slice())),
            Ok(Raw::Symbol) => Tok::Symbol(builder.names.intern(lexer.slice())),
            Ok(Raw::Punctuation(kind)) => kind,
            Err(()) => {
                bad_character(&lexer, tokens.last(), builder);
                Tok::Bad
            }
        };
        tokens.push(Token { kind, span: lexer.span().into() });
    }
    Lexed { tokens, defaults_at: None }
}

/// Reports a character that starts no token, unless it follows a bad token or its line has an
/// error.
fn bad_character(lexer: &Lexer<'_>, previous: Option<&Token>, builder: &mut Builder<'_>) {
    let span = Span::from(lexer.span());
    let line = builder.source.line(span.start);
    if previous.is_some_and(|token| token.kind == Tok::Bad) || builder.reported_on(line) {
        return;
    }
    let character = lexer.slice().chars().next().unwrap_or_default();
    let message =
        format!("the character `{}` means nothing in UnrealScript", character.escape_debug());
    let error = builder.error(Code::BadToken, span, message);
    if matches!(character, '“' | '”' | '‘' | '’') {
        error.help("Use straight quotes: \" around a string, ' around a name.");
    } else if character == '`' {
        error.help("There are no macros. For the one that logs, write `Log(Text);`.");
    }
}

fn skip_line(lexer: &mut Lexer<'_>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find('\n').unwrap_or(rest.len()));
}

/// Whether the `#` that has just been read starts a directive. Otherwise it is a symbol, which some
/// mods declare as an operator.
fn is_directive(lexer: &Lexer<'_>, builder: &Builder<'_>) -> bool {
    let rest = lexer.remainder();
    let is_first = lexer.span().start == 0 || builder.starts_line(lexer.span().into());
    after_word(rest, "exec").is_some()
        || after_word(rest, "include").is_some()
        || (is_first && !rest.starts_with(|next: char| next.is_ascii_digit() || next == '('))
}

/// Skips a directive's line. `#exec` is for the editor and is ignored. Any other is an error.
fn skip_directive(lexer: &mut Lexer<'_>, builder: &mut Builder<'_>) {
    skip_line(lexer);
    let text = &lexer.slice()[1..];
    if after_word(text, "include").is_some() {
        // A class file's includes have been pasted in by now, so this is a step or a console line.
        builder
            .error(
                Code::BadInclude,
                lexer.span().into(),
                "only a class file can include another file",
            )
            .help("Put the code in a function of a class, and call that.");
    } else if after_word(text, "exec").is_none() {
        builder
            .error(
                Code::BadToken,
                lexer.span().into(),
                "the only directives are `#exec` and `#include`",
            )
            .help("`const` takes the place of `#define`, and a comment starts with `//`.");
    }
}

/// The length of the rest of a block comment whose `/*` has been read, or `None` if it is never
/// closed. Comments nest.
pub fn block_comment_len(rest: &str) -> Option<usize> {
    let bytes = rest.as_bytes();
    let mut at = 0;
    let mut depth = 1;
    while depth > 0 {
        match bytes.get(at..at + 2)? {
            b"/*" => {
                depth += 1;
                at += 2;
            }
            b"*/" => {
                depth -= 1;
                at += 2;
            }
            _ => at += 1,
        }
    }
    Some(at)
}

fn skip_block_comment(lexer: &mut Lexer<'_>, builder: &mut Builder<'_>) {
    let len = block_comment_len(lexer.remainder());
    if len.is_none() {
        builder
            .error(Code::BadToken, lexer.span().into(), "this comment is never closed")
            .help("Comments nest: each `/*` inside needs a `*/` of its own.");
        builder.truncated = true;
    }
    lexer.bump(len.unwrap_or(lexer.remainder().len()));
}

/// Skips the C++ in `cpptext { ... }` by counting braces. Returns false if no block follows.
fn skip_cpp_block(lexer: &mut Lexer<'_>, builder: &mut Builder<'_>) -> bool {
    let rest = lexer.remainder();
    if !rest.trim_start().starts_with('{') {
        return false;
    }
    let len = cpp_block_len(rest);
    if len.is_none() {
        builder
            .error(Code::BadToken, lexer.span().into(), "this block of C++ is never closed")
            .help("End it with `}`.");
        builder.truncated = true;
    }
    lexer.bump(len.unwrap_or(rest.len()));
    true
}

/// The length of `text` up to and including the `}` that closes its first `{`.
fn cpp_block_len(text: &str) -> Option<usize> {
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'{' => depth += 1,
            b'}' if depth == 1 => return Some(at + 1),
            b'}' => depth -= 1,
            _ => {}
        }
    }
    None
}

/// Reads on to the closing `quote` on this line, and gives the text between.
fn quoted<'s>(lexer: &mut Lexer<'s>, quote: u8, builder: &mut Builder<'_>) -> Option<&'s str> {
    let rest = lexer.remainder();
    let mut escaped = false;
    for (at, byte) in rest.bytes().enumerate().take_while(|&(_, byte)| byte != b'\n') {
        if byte == quote && !escaped {
            lexer.bump(at + 1);
            return Some(&rest[..at]);
        }
        escaped = quote == b'"' && byte == b'\\' && !escaped;
    }
    // The quote is never closed. A `;` or a brace at the end of the line is most likely code, so
    // it is left for the next token.
    let line = rest[..rest.find('\n').unwrap_or(rest.len())].trim_end();
    lexer.bump(line.trim_end_matches([';', '{', '}', ' ', '\t']).len());
    let what = if quote == b'"' { "string" } else { "name" };
    builder
        .error(Code::BadToken, lexer.span().into(), format!("this {what} is never closed"))
        .help(format!("End it with {} on the same line.", quote as char));
    None
}
