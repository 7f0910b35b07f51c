//! Text to tree. Every parse gives a tree and a list of errors; what the words mean is left
//! to the checker.
//!
//! The stages are `include`, `lexer` (logos), `adapter` (which words are keywords here), the lalrpop
//! grammar with its actions in `build`, and `defaults` for `defaultproperties`.

mod adapter;
pub mod ast;
mod build;
mod declarations;
pub mod defaults;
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
use ast::{Decl, Expr, File, Parsed, Stmt};
use build::Builder;
pub use include::{Includes, NotIncluded, Paster, included_paths};
use lexer::{Tok, Token};

/// The deepest tree of statements or operators. Later passes recurse over it; the deepest in
/// UT2004 is under 100.
pub const DEPTH_MAX: u32 = 400;

/// Parses a class file.
pub fn parse_file(source: &Arc<Source>, names: &mut Names, errors: &mut Vec<Diagnostic>) -> File {
    let mut builder = Builder::new(source, names, errors);
    let (tokens, defaults) = lex_file(&mut builder);
    let adapted = adapter::adapt(tokens, &mut builder);
    let mut decls: Vec<Decl> = Vec::new();
    let mut unparsed_words: Vec<Name> = Vec::new();
    for (tokens, following) in adapted.declarations() {
        decls.extend(declarations::parse_declaration(tokens, following, &mut builder));
        unparsed_words.append(&mut builder.unparsed_words);
    }
    decls.extend(
        builder.inner_constants.drain(..).map(|(name, value)| Decl::Const(name, Box::new(value))),
    );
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

/// The tokens of the declarations, before and after `defaultproperties`, and the lines of that.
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

fn parse_fragment(
    start: Tok,
    source: &Arc<Source>,
    names: &mut Names,
    errors: &mut Vec<Diagnostic>,
) -> Option<Parsed> {
    let errors_before = errors.len();
    let mut builder = Builder::new(source, names, errors);
    let lexed = lexer::lex(&mut builder, 0);
    if let Some(at) = lexed.defaults_at {
        builder.error(
            Code::Misplaced,
            Span::new(at, at),
            "`defaultproperties` belongs in a class file",
        );
    }
    let adapted = adapter::adapt(lexed.tokens, &mut builder);
    let unit = parse(start, &adapted.tokens, &mut builder);
    if let Some(&(name, _)) = builder.inner_constants.first() {
        builder
            .error(Code::Misplaced, name.span, "a `const` belongs in a class file")
            .help("Use a `local` here.");
    }
    unit.filter(|_| !errors[errors_before..].iter().any(Diagnostic::is_error))
}

fn parse(start: Tok, tokens: &[Token], builder: &mut Builder<'_>) -> Option<Parsed> {
    let at = tokens.first().map_or(0, |token| token.span.start);
    let stream = tokens.iter().map(|token| (token.span.start, token.kind, token.span.end));
    let result =
        grammar::StartParser::new().parse(builder, std::iter::once((at, start, at)).chain(stream));
    let mut faults = std::mem::take(&mut builder.faults);
    let mut unit = result
        .map_err(|error| {
            faults.push(lalrpop_util::ErrorRecovery { error, dropped_tokens: Vec::new() })
        })
        .ok();
    let derailed = explain::report(faults, tokens, builder);
    if derailed && let Some(Parsed::Decls(decls)) = &mut unit {
        builder.note_unparsed(tokens);
        decls.iter_mut().for_each(Decl::forget_code);
    }
    unit
}
