//! Parses the declarations of a file one by one, so that a mistake spoils only the one it is in.
//!
//! That matters most in a game's scripts, whose errors the user cannot mend: the rest of the class
//! must still run. So each function of a state is parsed apart from the state, and a function whose
//! body cannot be parsed keeps its header, so that its callers still compile.

use super::ast::{Decl, Parsed};
use super::build::Builder;
use super::lexer::{Keyword, Tok, Token};
use super::parse;
use crate::source::{Name, Span};

/// Parses the tokens of one top-level declaration. `following` is the token after them.
pub fn parse_declaration(
    tokens: &[Token],
    following: Option<Span>,
    builder: &mut Builder<'_>,
) -> Vec<Decl> {
    if keyword_of(tokens) != Some(Keyword::State) {
        return parse_alone(tokens, following, builder);
    }
    let mut state_tokens = Vec::new();
    let mut functions = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let starts_item = at > 0 && !matches!(tokens[at - 1].kind, Tok::Modifier(_));
        if !(starts_item && starts_function(&tokens[at..])) {
            state_tokens.push(tokens[at]);
            at += 1;
            continue;
        }
        let end = at + function_len(&tokens[at..]);
        let next = tokens.get(end).map(|token| token.span).or(following);
        for decl in parse_alone(&tokens[at..end], next, builder) {
            if let Decl::Function(function) = decl {
                functions.push(*function);
            }
        }
        at = end;
    }
    let mut decls = parse_alone(&state_tokens, following, builder);
    if let Some(Decl::State(state)) = decls.first_mut() {
        state.functions = functions;
    }
    decls
}

/// Runs the grammar over one declaration. If that fails, keeps what it can: the header, or else the
/// likely name.
fn parse_alone(tokens: &[Token], following: Option<Span>, builder: &mut Builder<'_>) -> Vec<Decl> {
    builder.following = following;
    let extent = tokens[0].span.to(tokens[tokens.len() - 1].span);
    builder.extents.push(extent);
    let Some(Parsed::Decls(mut decls)) = parse(Tok::StartDecls, tokens, builder) else {
        builder.note_unparsed(tokens);
        let decls = parse_header(tokens, builder);
        if decls.is_empty() {
            builder.unparsed.extend(likely_name(tokens).map(|name| (name, extent)));
        }
        return decls;
    };
    // The adapter has supplied a `}` that was missing, and where that belongs is only a guess.
    if tokens.iter().any(|token| token.kind == Tok::CloseBrace && token.span.range().is_empty()) {
        for decl in &mut decls {
            decl.forget_code();
        }
    }
    decls
}

/// Parses the function or state that `tokens` declare as if its body were empty. Nothing is
/// reported, since the failed parse of the whole has done that.
fn parse_header(tokens: &[Token], builder: &mut Builder<'_>) -> Vec<Decl> {
    let has_code = starts_function(tokens) || keyword_of(tokens) == Some(Keyword::State);
    let Some(open) = tokens.iter().position(|token| has_code && token.kind == Tok::OpenBrace)
    else {
        return Vec::new();
    };
    let mut header = tokens[..=open].to_vec();
    header.push(Token { kind: Tok::CloseBrace, span: tokens[open].span });
    let Some(Parsed::Decls(mut decls)) =
        builder.silently(|builder| parse(Tok::StartDecls, &header, builder))
    else {
        return Vec::new();
    };
    for decl in &mut decls {
        decl.forget_code();
    }
    decls
}

/// The last word before the first bracket or `;`, which in a declaration is mostly its name.
fn likely_name(tokens: &[Token]) -> Option<Name> {
    let mut name = None;
    for token in tokens {
        match token.kind {
            Tok::Word(word) => name = Some(word),
            Tok::OpenParen | Tok::OpenBracket | Tok::OpenBrace | Tok::Semicolon
                if name.is_some() =>
            {
                break;
            }
            _ => {}
        }
    }
    name
}

/// The keyword that `tokens` start with, after any modifiers.
fn keyword_of(tokens: &[Token]) -> Option<Keyword> {
    match tokens.iter().find(|token| !matches!(token.kind, Tok::Modifier(_)))?.kind {
        Tok::Keyword(keyword) => Some(keyword),
        _ => None,
    }
}

fn starts_function(tokens: &[Token]) -> bool {
    use Keyword::{Delegate, Function, Operator, Postoperator, Preoperator};
    matches!(keyword_of(tokens), Some(Function | Delegate | Operator | Preoperator | Postoperator))
}

/// The number of tokens in the function that `tokens` start with, which is one of a state's.
fn function_len(tokens: &[Token]) -> usize {
    let keyword = tokens.iter().take_while(|token| matches!(token.kind, Tok::Modifier(_))).count();
    let mut depth = 0;
    for (index, token) in tokens.iter().enumerate().skip(keyword + 1) {
        match token.kind {
            Tok::OpenBrace => depth += 1,
            Tok::CloseBrace if depth > 1 => depth -= 1,
            Tok::CloseBrace if depth == 1 => return index + 1,
            Tok::Semicolon if depth == 0 => return index + 1,
            // The header has neither a body nor a `;`, and the state ends or goes on.
            Tok::CloseBrace => return index,
            _ if depth == 0 && starts_function(&tokens[index..]) => return index,
            _ => {}
        }
    }
    tokens.len()
}
