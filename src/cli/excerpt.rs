//! Draws one diagnostic with the source lines around it.
//!
//! miette does the drawing, but it is given only an excerpt of the file. A script may have huge
//! lines, or characters that a terminal would obey, and the excerpt has neither. Spans are moved
//! into the excerpt for miette, and its line numbers are moved back into the file.
//!
//! Invariant: the excerpt is exactly as long as the text that it stands for, so that a span differs
//! between the two only by where the excerpt starts.

use std::fmt;

use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};

use super::report::{severity, truncated};
use crate::source::{Diagnostic, Span};
use crate::trace::printable;

/// If a line to be shown is longer than this, only the text around the label is shown.
const LINE_BYTES_MAX: usize = 240;

/// Notes further than this from the label are left out, with the lines between.
const EXCERPT_LINES_MAX: u32 = 400;

/// A message or a label is cut after this, since it may quote a huge word.
const MESSAGE_CHARS_MAX: usize = 600;

/// Draws a diagnostic with colours. If miette cannot, this gives it as plain text.
pub fn render(diagnostic: &Diagnostic) -> String {
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode())
        .with_links(false)
        .with_width(120)
        .with_break_words(false);
    let mut text = String::new();
    match handler.render_report(&mut text, &Excerpt::new(diagnostic)) {
        Ok(()) => text,
        Err(fmt::Error) => format!("{}\n", printable(&diagnostic.to_string())),
    }
}

/// A diagnostic with the lines around it, made safe for a terminal.
#[derive(Debug)]
struct Excerpt<'a> {
    diagnostic: &'a Diagnostic,
    text: String,
    /// The offset in the file at which `text` starts.
    start: u32,
    /// The line of the file on which `text` starts, counting from 0 as miette does.
    first_line: usize,
}

impl Excerpt<'_> {
    fn new(diagnostic: &Diagnostic) -> Excerpt<'_> {
        let source = &diagnostic.source;
        let (first, last) = lines_to_show(diagnostic);
        let is_long = |line| source.line_span(line).range().len() > LINE_BYTES_MAX;
        let (first_line, span) = if (first..=last).any(is_long) {
            (diagnostic.line(), around_label(diagnostic))
        } else {
            (first, source.line_span(first).to(source.line_span(last)))
        };
        Excerpt {
            diagnostic,
            text: mask_unprintable(source.slice(span)),
            start: span.start,
            first_line: first_line as usize - 1,
        }
    }

    /// Turns a span of the file into one of the excerpt, cut off at the excerpt's end. A span that
    /// starts outside the excerpt gives `None`.
    fn within(&self, span: Span) -> Option<SourceSpan> {
        let start = span.start.checked_sub(self.start)? as usize;
        if start > self.text.len() {
            return None;
        }
        let end = ((span.end - self.start) as usize).clamp(start, self.text.len());
        Some((start..end).into())
    }
}

/// The first and last line to show, counting from 1. They take in the label, the notes that are
/// near enough to it, and one more line on each side.
fn lines_to_show(diagnostic: &Diagnostic) -> (u32, u32) {
    let source = &diagnostic.source;
    let label_line = diagnostic.line();
    let (mut first, mut last) = (label_line, label_line);
    for span in diagnostic.notes.iter().map(|&(span, _)| span).chain([diagnostic.span]) {
        for line in [source.line(span.start), source.line(span.end)] {
            if line.abs_diff(label_line) <= EXCERPT_LINES_MAX {
                first = first.min(line);
                last = last.max(line);
            }
        }
    }
    (first.saturating_sub(1).max(1), last + 1)
}

/// A short part of the label's own line, which reaches to both sides of the label's start.
fn around_label(diagnostic: &Diagnostic) -> Span {
    let source = &diagnostic.source;
    let line = source.line_span(diagnostic.line());
    let label = diagnostic.span.start as usize;
    let start = label.saturating_sub(LINE_BYTES_MAX / 4).max(line.start as usize);
    let start = source.text.floor_char_boundary(start);
    let end = (start + LINE_BYTES_MAX / 2).min(line.end as usize).max(label);
    Span::from(start..source.text.floor_char_boundary(end))
}

/// Replaces each character that is unsafe to print with as many question marks as it has bytes.
/// Escaping it would move the spans that come after it.
fn mask_unprintable(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    for character in text.chars() {
        let is_safe = matches!(character, '\n' | '\t')
            || printable(character.encode_utf8(&mut [0; 4])).len() == character.len_utf8();
        if is_safe {
            masked.push(character);
        } else {
            masked.extend(std::iter::repeat_n('?', character.len_utf8()));
        }
    }
    masked
}

fn shortened(text: &str) -> String {
    truncated(text, MESSAGE_CHARS_MAX)
}

impl fmt::Display for Excerpt<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&shortened(&self.diagnostic.message))
    }
}

impl std::error::Error for Excerpt<'_> {}

impl miette::Diagnostic for Excerpt<'_> {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        let severity = severity(self.diagnostic);
        Some(Box::new(format!("{severity}[{}]", self.diagnostic.code.name())))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(if self.diagnostic.is_error() {
            miette::Severity::Error
        } else {
            miette::Severity::Warning
        })
    }

    fn help(&self) -> Option<Box<dyn fmt::Display + '_>> {
        Some(Box::new(
            self.diagnostic.advice().lines().map(shortened).collect::<Vec<_>>().join("\n"),
        ))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        let primary = self.within(self.diagnostic.span).map(|span| {
            LabeledSpan::new_primary_with_span(Some(shortened(&self.diagnostic.label)), span)
        });
        let notes = self.diagnostic.notes.iter().filter_map(|(span, note)| {
            Some(LabeledSpan::new_with_span(Some(shortened(note)), self.within(*span)?))
        });
        Some(Box::new(primary.into_iter().chain(notes)))
    }
}

impl SourceCode for Excerpt<'_> {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        before: usize,
        after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let part = self.text.read_span(span, before, after)?;
        // The excerpt may start in the middle of a line, so the label's column comes from the file.
        let is_primary = self.within(self.diagnostic.span) == Some(*span) && before == 0;
        let column = if is_primary { self.diagnostic.column() as usize - 1 } else { part.column() };
        let name = printable(&self.diagnostic.source.path).into_owned();
        Ok(Box::new(MietteSpanContents::new_named(
            name,
            part.data(),
            *part.span(),
            part.line() + self.first_line,
            column,
            part.line_count(),
        )))
    }
}
