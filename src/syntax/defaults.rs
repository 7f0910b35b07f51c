//! Splits a `defaultproperties` block into its lines.
//!
//! The block has a syntax of its own, in which line breaks matter, so it is parsed by hand from the
//! text. How a value is read depends on the property's type. So values stay text here, and
//! `heap::literal` reads them later.
//!
//! Every mistake here is only a warning. A line that cannot be read is skipped, and the others
//! still apply.

use std::sync::Arc;

use super::DEPTH_MAX;
use super::lexer::block_comment_len;
use crate::source::{Code, Diagnostic, Source, Span};

const KEYWORD: &str = "defaultproperties";

/// The words that can start a declaration after the block.
#[rustfmt::skip]
const DECLARING_WORDS: [&str; 24] = [
    "auto", "const", KEYWORD, "delegate", "enum", "event", "exec", "final", "function", "native",
    "operator", "postoperator", "predicted", "preoperator", "private", "protected", "public",
    "replication", "simulated", "singular", "state", "static", "struct", "var",
];

#[derive(Debug)]
pub enum Line {
    /// `Name=Value` or `Name(Index)=Value`. The value runs to the end of the line, less comments.
    Assign { name: Span, index: Option<Span>, value: Span },
    /// `Begin Object Class=C Name=N`, with the lines up to its `End Object`.
    Object { header: Span, class: Option<Span>, name: Option<Span>, lines: Vec<Line> },
}

/// Parses the block that follows the word `defaultproperties`, which ends at `at`. Returns its
/// lines, and the offset of any declaration after it. The original compiler needs neither brace, so
/// a missing one is only a warning.
pub fn parse(
    source: &Arc<Source>,
    at: u32,
    errors: &mut Vec<Diagnostic>,
) -> (Vec<Line>, Option<u32>) {
    let mut parser = DefaultsParser { source, at: at as usize, errors };
    let lines = parser.block();
    parser.skip_stray_text();
    (lines, (!parser.rest().is_empty()).then_some(parser.at as u32))
}

struct DefaultsParser<'a> {
    source: &'a Arc<Source>,
    at: usize,
    errors: &'a mut Vec<Diagnostic>,
}

impl<'a> DefaultsParser<'a> {
    fn rest(&self) -> &'a str {
        &self.source.text[self.at..]
    }

    fn report(&mut self, code: Code, span: Span, message: &str) -> &mut Diagnostic {
        self.errors.push(Diagnostic::new(code, self.source, span, message));
        self.errors.last_mut().expect("just pushed")
    }

    /// Reads the ASCII character `wanted`, if it comes next.
    fn eat(&mut self, wanted: char) -> bool {
        let found = self.rest().starts_with(wanted);
        self.at += usize::from(found);
        found
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> Span {
        let start = self.at;
        self.at += self.rest().find(|character| !keep(character)).unwrap_or(self.rest().len());
        (start..self.at).into()
    }

    fn skip_spaces(&mut self) {
        self.take_while(|character| character != '\n' && character.is_whitespace());
    }

    /// Skips spaces, line breaks, comments and stray semicolons.
    fn skip_blank(&mut self) {
        loop {
            self.take_while(|character| character.is_whitespace() || character == ';');
            if self.rest().starts_with("//") {
                self.take_while(|character| character != '\n');
            } else if let Some(comment) = self.rest().strip_prefix("/*") {
                self.at += 2 + block_comment_len(comment).unwrap_or(comment.len());
            } else {
                return;
            }
        }
    }

    /// Reads the rest of the line, up to a comment or the block's closing brace. The span leaves
    /// out trailing spaces and semicolons.
    fn line(&mut self) -> Span {
        let rest = self.rest();
        let line = &rest[..rest.find('\n').unwrap_or(rest.len())];
        let start = self.at;
        // A string at the top level may hold bare quotes, so it is measured by its own rule.
        let mut len = top_level_string_len(line).unwrap_or(0);
        let first_brace = line.find('{');
        let mut in_string = false;
        while let Some(&byte) = line.as_bytes().get(len) {
            match byte {
                b'"' => in_string = !in_string,
                b'\\' if in_string => len += 1,
                _ if in_string => {}
                b'/' if matches!(line.as_bytes().get(len + 1), Some(b'/' | b'*')) => break,
                b'}' if first_brace.is_none_or(|at| at > len) => break,
                _ => {}
            }
            len += 1;
        }
        let text = &line[..len.min(line.len())];
        self.at += text.len();
        let value = text.trim_end_matches(|end: char| end.is_whitespace() || end == ';');
        Span::from(start..start + value.len())
    }

    fn word(&mut self) -> Span {
        self.skip_spaces();
        self.take_while(|character| character.is_ascii_alphanumeric() || character == '_')
    }

    /// Reads `words`, if they come next.
    fn eat_words(&mut self, words: &[&str]) -> bool {
        let start = self.at;
        for wanted in words {
            let word = self.word();
            if !self.source.slice(word).eq_ignore_ascii_case(wanted) {
                self.at = start;
                return false;
            }
        }
        true
    }

    /// Reads the block after the keyword, and any spare `}` after that.
    fn block(&mut self) -> Vec<Line> {
        let keyword = Span::from(self.at - KEYWORD.len()..self.at);
        self.skip_blank();
        let is_opened = self.eat('{');
        let lines = self.lines(0);
        let is_closed = self.eat('}');
        if !is_opened || !is_closed {
            self.report(Code::BadDefault, keyword, "a brace of `defaultproperties` is missing")
                .label("its lines are still applied")
                .help("Put the lines between `{` and `}`.");
        }
        self.skip_blank();
        while self.eat('}') {
            self.skip_blank();
        }
        lines
    }

    /// Skips the lines up to the next declaration or directive, with one warning for all of them.
    fn skip_stray_text(&mut self) {
        let mut is_reported = false;
        while !self.rest().is_empty() && !self.starts_declaration() {
            let line = self.line();
            if !is_reported {
                self.report(
                    Code::StrayText,
                    line,
                    "this text after `defaultproperties` is no declaration",
                );
                is_reported = true;
            }
            self.eat('}');
            self.skip_blank();
        }
    }

    fn starts_declaration(&self) -> bool {
        let (known, rest): (&[&str], _) = match self.rest().strip_prefix('#') {
            Some(directive) => (&["exec", "include"], directive.trim_start_matches([' ', '\t'])),
            None => (&DECLARING_WORDS, self.rest()),
        };
        let word = rest
            .split(|end: char| !end.is_ascii_alphanumeric() && end != '_')
            .next()
            .unwrap_or_default();
        // `Event=Open` is a default that a `}` too many has left outside.
        let is_assignment = rest[word.len()..].trim_start().starts_with('=');
        !is_assignment && known.iter().any(|known| known.eq_ignore_ascii_case(word))
    }

    /// Reads lines up to the block's `}`, or the `End Object` of the innermost of `depth` open
    /// objects.
    fn lines(&mut self, depth: u32) -> Vec<Line> {
        let mut lines = Vec::new();
        loop {
            self.skip_blank();
            let start = self.at;
            if self.rest().is_empty() || self.rest().starts_with('}') {
                return lines;
            } else if self.eat_words(&["end", "object"]) {
                if depth > 0 {
                    return lines;
                }
                self.report(
                    Code::BadDefault,
                    (start..self.at).into(),
                    "this `End Object` has no `Begin Object`",
                );
            } else if depth < DEPTH_MAX && self.eat_words(&["begin", "object"]) {
                lines.push(self.object(start, depth));
            } else if let Some(line) = self.assignment() {
                lines.push(line);
            } else {
                self.at = start;
                let line = self.line();
                self.report(Code::BadDefault, line, "expected `Property=Value`");
            }
        }
    }

    /// Reads an object, whose `Begin Object` stands at `start` and has just been read.
    fn object(&mut self, start: usize, depth: u32) -> Line {
        let mut class = None;
        let mut name = None;
        loop {
            let key = self.word();
            self.skip_spaces();
            if key.start == key.end || !self.eat('=') {
                break;
            }
            self.skip_spaces();
            self.eat('"');
            let value = self
                .take_while(|character| character.is_alphanumeric() || "_.-'".contains(character));
            self.eat('"');
            match self.source.slice(key).to_ascii_lowercase().as_str() {
                "class" => class = Some(value),
                "name" => name = Some(value),
                _ => {}
            }
        }
        let header = Span::from(start..self.at);
        self.line();
        Line::Object { header, class, name, lines: self.lines(depth + 1) }
    }

    /// Reads `Name=Value` or `Name(Index)=Value`. After a failure, the caller must restore the
    /// position.
    fn assignment(&mut self) -> Option<Line> {
        let name = self.word();
        self.skip_spaces();
        let mut index = None;
        if self.eat('(') || self.eat('[') {
            index = Some(self.take_while(|character| !matches!(character, ')' | ']' | '\n')));
            if !self.eat(')') && !self.eat(']') {
                return None;
            }
            self.skip_spaces();
        }
        if name.start == name.end || !self.eat('=') {
            return None;
        }
        self.skip_spaces();
        Some(Line::Assign { name, index, value: self.line() })
    }
}

/// The length, with its quotes, of the string that `line` starts with. Such a string may hold
/// unescaped quotes, so it ends at the first quote that ends the value, or else at the last one.
pub fn top_level_string_len(line: &str) -> Option<usize> {
    let body = line.strip_prefix('"')?;
    let mut escaped = false;
    let mut last_end = None;
    for (at, byte) in body.bytes().enumerate() {
        if byte == b'"' && !escaped {
            let len_with_quotes = at + 2;
            if ends_value(&line[len_with_quotes..]) {
                return Some(len_with_quotes);
            }
            last_end = Some(len_with_quotes);
        }
        escaped = byte == b'\\' && !escaped;
    }
    last_end
}

/// Whether the `rest` of a line has only spaces, semicolons, a comment or the block's `}`.
fn ends_value(rest: &str) -> bool {
    let rest = rest.trim_start_matches(|next: char| next.is_whitespace() || next == ';');
    rest.is_empty() || rest.starts_with("//") || rest.starts_with("/*") || rest.trim_end() == "}"
}
