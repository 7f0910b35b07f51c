//! What a script says, without its comments and its layout.
//!
//! Two texts with the same essence compile to the same program, but for line numbers. The handshake
//! compares classes in this way, and a saved world the calls in which state code waits.

use std::sync::Arc;

use super::build::Builder;
use super::defaults::Line;
use super::lex_file;
use crate::source::{Names, Source, Span};

/// The tokens of a class, and then the parts of its default properties, in order.
pub fn essence(source: &Arc<Source>) -> Vec<Span> {
    let (mut names, mut errors) = (Names::new(), Vec::new());
    let (tokens, defaults) = lex_file(&mut Builder::new(source, &mut names, &mut errors));
    let mut spans: Vec<Span> = tokens.iter().map(|token| token.span).collect();
    add_lines(source, &defaults, &mut spans);
    spans
}

fn add_lines(source: &Source, lines: &[Line], spans: &mut Vec<Span>) {
    for line in lines {
        match line {
            Line::Assign { name, index, value } => {
                spans.push(*name);
                spans.push(index.unwrap_or_default());
                add_value(source, *value, spans);
            }
            Line::Object { class, name, lines, .. } => {
                // No assignment starts with an empty span, so one marks each end of the object.
                spans.extend([
                    Span::default(),
                    class.unwrap_or_default(),
                    name.unwrap_or_default(),
                ]);
                add_lines(source, lines, spans);
                spans.push(Span::default());
            }
        }
    }
}

/// Adds a value without the spaces around the signs of a struct or a list. Other spaces may belong
/// to a string, which needs no quotes here.
fn add_value(source: &Source, value: Span, spans: &mut Vec<Span>) {
    let text = source.slice(value);
    if !text.starts_with('(') {
        return spans.push(value);
    }
    let offset = value.start as usize;
    let mut add_trimmed = |start: usize, end: usize| {
        let end = start + text[start..end].trim_end().len();
        let start = end - text[start..end].trim_start().len();
        spans.push(Span::from(offset + start..offset + end));
    };
    let (mut start, mut is_quoted, mut is_escaped) = (0, false, false);
    for (at, byte) in text.bytes().enumerate() {
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        if !is_quoted && matches!(byte, b'(' | b')' | b',' | b'=') {
            add_trimmed(start, at);
            add_trimmed(at, at + 1);
            start = at + 1;
        }
    }
    add_trimmed(start, text.len());
}
