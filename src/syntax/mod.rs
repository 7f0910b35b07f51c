//! Turns a script's text into a syntax tree. What the words mean is left to the checker.
//!
//! The stages are, in order:
//!
//! 1. `include` pastes in the included files.
//! 2. `lexer` makes tokens, and leaves each `defaultproperties` block to `defaults`.
//! 3. `adapter` marks the words that are keywords where they stand.
//! 4. `declarations` runs the lalrpop grammar on each declaration. Its actions are in `build`.
//! 5. `explain` and `habits` turn the grammar's errors into advice.
//!
//! `skim` and `essence` stand apart from these. They answer questions about a text without parsing
//! it.
//!
//! Invariants: a class file always gives a tree, whatever errors come with it, and no tree is
//! deeper than [`DEPTH_MAX`].

mod adapter;
pub mod ast;
mod build;
mod declarations;
pub mod defaults;
mod essence;
mod explain;
mod habits;
mod include;
mod lexer;
pub mod skim;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::pedantic, missing_docs)]
    grammar
);

use std::sync::Arc;

use crate::source::{Code, Diagnostic, Name, Names, Source, Span};
use ast::{Decl, Expr, File, Parsed, Stmt, StmtKind};
use build::{Builder, SyntaxError};
pub use essence::essence;
pub use include::{Includes, NotIncluded, Paster, included_paths};
use lexer::{Tok, Token};

/// The deepest tree of statements or operators. Later passes recurse over it; the deepest in
/// UT2004 is under 100.
pub const DEPTH_MAX: u32 = 400;

/// What becomes of the bodies of a file's functions.
#[derive(Clone, Copy, PartialEq)]
pub enum Bodies {
    Parsed,
    /// Most are left for [`parse_deferred`], so their mistakes are not reported yet.
    Deferred,
}

/// Parses a class file.
pub fn parse_file(source: &Arc<Source>, names: &mut Names, errors: &mut Vec<Diagnostic>) -> File {
    parse_file_with(Bodies::Parsed, source, names, errors)
}

/// As [`parse_file`], with a choice about the bodies.
pub fn parse_file_with(
    bodies: Bodies,
    source: &Arc<Source>,
    names: &mut Names,
    errors: &mut Vec<Diagnostic>,
) -> File {
    let mut builder = Builder::new(source, names, errors);
    let (tokens, defaults) = lex_file(&mut builder);
    let adapted = adapter::adapt(tokens, bodies, &mut builder);
    let mut decls: Vec<Decl> = Vec::new();
    let mut unparsed_words: Vec<Name> = Vec::new();
    for (tokens, following) in adapted.declarations() {
        decls.extend(declarations::parse_declaration(tokens, following, &mut builder));
        unparsed_words.append(&mut builder.unparsed_words);
    }
    for (name, value) in builder.inner_constants {
        decls.push(Decl::Const(name, Box::new(value)));
    }
    let is_partial = builder.truncated;
    File {
        source: source.clone(),
        decls,
        defaults,
        unparsed_words,
        is_partial,
        extents: builder.extents,
        unparsed: builder.unparsed,
    }
}

/// Returns the tokens of a file's declarations, and the lines of its `defaultproperties`. More
/// declarations may follow that block, so the lexer and the block's parser take turns.
fn lex_file(builder: &mut Builder<'_>) -> (Vec<Token>, Vec<defaults::Line>) {
    let lexer::Lexed { mut tokens, mut defaults_at } = lexer::lex(builder, 0);
    let mut lines = Vec::new();
    while let Some(at) = defaults_at.take() {
        let (block, code_at) = defaults::parse(builder.source, at, builder.errors);
        lines.extend(block);
        if let Some(start) = code_at {
            let more = lexer::lex(builder, start);
            tokens.extend(more.tokens);
            defaults_at = more.defaults_at;
        }
    }
    (tokens, lines)
}

/// Parses the body that a [`StmtKind::Deferred`] has the span of.
pub fn parse_deferred(
    source: &Arc<Source>,
    body: Span,
    names: &mut Names,
    errors: &mut Vec<Diagnostic>,
) -> Vec<Stmt> {
    let mut builder = Builder::new(source, names, errors);
    let with_braces = Span::new(body.start, body.end + 1);
    let tokens = lexer::lex_span(&mut builder, with_braces).tokens;
    let adapted = adapter::adapt(tokens, Bodies::Parsed, &mut builder);
    if let Some(Parsed::Statements(mut block)) =
        parse(Tok::StartStatements, &adapted.tokens, &mut builder)
        && let Some(Stmt { kind: StmtKind::Block(statements), .. }) = block.pop()
        && !builder.has_reported_error()
    {
        return statements;
    }
    vec![Stmt::error(body)]
}

/// Parses the statements of a scenario step or a console line.
pub fn parse_statements(
    source: &Arc<Source>,
    names: &mut Names,
    errors: &mut Vec<Diagnostic>,
) -> Option<Vec<Stmt>> {
    match parse_fragment(Tok::StartStatements, source, names, errors)? {
        Parsed::Statements(statements) => Some(statements),
        _ => None,
    }
}

/// Parses one expression.
pub fn parse_expression(
    source: &Arc<Source>,
    names: &mut Names,
    errors: &mut Vec<Diagnostic>,
) -> Option<Expr> {
    match parse_fragment(Tok::StartExpression, source, names, errors)? {
        Parsed::Expression(expression) => Some(expression),
        _ => None,
    }
}

/// Parses code that stands outside any class. Unlike a file, it gives no tree if it has an error.
fn parse_fragment(
    start: Tok,
    source: &Arc<Source>,
    names: &mut Names,
    errors: &mut Vec<Diagnostic>,
) -> Option<Parsed> {
    let mut builder = Builder::new(source, names, errors);
    let lexed = lexer::lex(&mut builder, 0);
    if let Some(at) = lexed.defaults_at {
        builder.error(
            Code::Misplaced,
            Span::new(at, at),
            "`defaultproperties` belongs in a class file",
        );
    }
    let adapted = adapter::adapt(lexed.tokens, Bodies::Parsed, &mut builder);
    let parsed = parse(start, &adapted.tokens, &mut builder);
    if let Some(&(name, _)) = builder.inner_constants.first() {
        builder
            .error(Code::Misplaced, name.span, "a `const` belongs in a class file")
            .help("Use a `local` here.");
    }
    parsed.filter(|_| !builder.has_reported_error())
}

/// Runs the grammar over `tokens`, and reports its errors. The grammar has one entry point, so the
/// token `start` is put first to say what is wanted. Returns `None` if it could not recover.
fn parse(start: Tok, tokens: &[Token], builder: &mut Builder<'_>) -> Option<Parsed> {
    let at = tokens.first().map_or(0, |token| token.span.start);
    let stream = tokens.iter().map(|token| (token.span.start, token.kind, token.span.end));
    let result =
        grammar::StartParser::new().parse(builder, std::iter::once((at, start, at)).chain(stream));
    let mut syntax_errors = std::mem::take(&mut builder.syntax_errors);
    let mut parsed = match result {
        Ok(parsed) => Some(parsed),
        Err(error) => {
            syntax_errors.push(SyntaxError { error, dropped_tokens: Vec::new() });
            None
        }
    };
    let is_nesting_lost = explain::report(syntax_errors, tokens, builder);
    if is_nesting_lost && let Some(Parsed::Decls(decls)) = &mut parsed {
        builder.note_unparsed(tokens);
        for decl in decls {
            decl.forget_code();
        }
    }
    parsed
}
