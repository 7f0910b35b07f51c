//! Diagnostics for people, through miette, and for programs, as JSON.

use std::fmt;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents,
    SourceCode, SourceSpan, SpanContents,
};

use crate::source::{Diagnostic, Severity, Span};
use crate::trace::{MissingNatives, printable};

pub const RED: Style = AnsiColor::Red.on_default().bold();
pub const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
pub const DIM: Style = Style::new().dimmed();

/// The most diagnostics that are drawn. `--format jsonl` has them all.
const SHOWN_MAX: usize = 200;

/// Of a line longer than this, only the part around the label is shown.
const LINE_BYTES_MAX: usize = 240;

/// Notes further than this from the label are left out, with the lines between.
const EXCERPT_LINES_MAX: u32 = 400;

/// Writes a line to standard error. Colours are dropped where they are not wanted.
pub fn say(line: &str) {
    // There is nowhere left to report that standard error is closed.
    let _ = writeln!(anstream::stderr().lock(), "{line}");
}

pub fn show(diagnostics: &[Diagnostic]) {
    if !diagnostics.is_empty() {
        say(render_all(diagnostics).trim_end());
    }
}

/// With colours, for a stream that drops them where they are not wanted.
pub fn render_all(diagnostics: &[Diagnostic]) -> String {
    // Errors must not be crowded out by warnings.
    let mut warnings_left = SHOWN_MAX
        .saturating_sub(diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count());
    let mut has_room = || warnings_left.checked_sub(1).map(|left| warnings_left = left).is_some();
    let shown =
        diagnostics.iter().filter(|diagnostic| diagnostic.is_error() || has_room()).take(SHOWN_MAX);
    let mut text: String = shown.map(|diagnostic| render(diagnostic) + "\n").collect();
    if diagnostics.len() > SHOWN_MAX {
        text += &format!(
            "... and {} more, which `uscript check --format jsonl` lists.\n",
            diagnostics.len() - SHOWN_MAX
        );
    }
    text
}

fn render(diagnostic: &Diagnostic) -> String {
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::unicode())
        .with_links(false)
        .with_width(120)
        .with_break_words(false);
    let mut text = String::new();
    match handler.render_report(&mut text, &Report::new(diagnostic)) {
        Ok(()) => text,
        Err(fmt::Error) => format!("{}\n", printable(&diagnostic.to_string())),
    }
}

/// Lists the natives that were called and that we lack, the most called first.
pub fn missing_natives(natives: &MissingNatives) {
    let mut sorted: Vec<(&String, &u64)> = natives.0.iter().collect();
    sorted.sort_by_key(|&(_, calls)| std::cmp::Reverse(calls));
    if let Some((_, most)) = sorted.first() {
        say(&format!(
            "{YELLOW}note:{YELLOW:#} these natives are not implemented, so they did nothing and gave zero:"
        ));
        let width = most.to_string().len();
        sorted
            .iter()
            .for_each(|(name, calls)| say(&format!("  {calls:>width$} × {}", printable(name))));
    }
}

/// How many errors and warnings there are, in words.
pub fn tally(diagnostics: &[Diagnostic]) -> String {
    let errors = diagnostics.iter().filter(|diagnostic| diagnostic.is_error()).count();
    format!("{}, {}", counted(errors, "error"), counted(diagnostics.len() - errors, "warning"))
}

pub fn counted(count: usize, noun: &str) -> String {
    format!(
        "{count} {noun}{}",
        if count == 1 {
            ""
        } else if noun.ends_with('s') {
            "es"
        } else {
            "s"
        }
    )
}

pub fn to_json(diagnostic: &Diagnostic) -> serde_json::Value {
    serde_json::json!({
        "severity": if diagnostic.is_error() { "error" } else { "warning" },
        "code": diagnostic.code.name(),
        "file": diagnostic.source.path,
        "line": diagnostic.line(),
        "column": diagnostic.column(),
        "message": diagnostic.message,
        "help": diagnostic.advice(),
    })
}

/// A diagnostic with the lines around it, made safe for a terminal.
#[derive(Debug)]
struct Report<'a> {
    diagnostic: &'a Diagnostic,
    excerpt: String,
    /// Where the excerpt starts: in bytes, and as a line from 0.
    start: u32,
    first_line: usize,
}

impl Report<'_> {
    fn new(diagnostic: &Diagnostic) -> Report<'_> {
        let (source, line) = (&diagnostic.source, diagnostic.line());
        let spans = diagnostic.notes.iter().map(|&(span, _)| span).chain([diagnostic.span]);
        let lines = spans
            .flat_map(|span| [source.line(span.start), source.line(span.end)])
            .filter(|other| other.abs_diff(line) <= EXCERPT_LINES_MAX);
        let (first, last) =
            lines.fold((line, line), |(first, last), other| (first.min(other), last.max(other)));
        let (mut first, last) = (first.saturating_sub(1).max(1), last + 1);
        let mut span = source.line_span(first).to(source.line_span(last));
        if (first..=last).any(|line| source.line_span(line).range().len() > LINE_BYTES_MAX) {
            let (own, at) = (source.line_span(line), diagnostic.span.start as usize);
            let start = source
                .text
                .floor_char_boundary(at.saturating_sub(LINE_BYTES_MAX / 4).max(own.start as usize));
            (first, span) = (
                line,
                Span::from(
                    start
                        ..source.text.floor_char_boundary(
                            (start + LINE_BYTES_MAX / 2).min(own.end as usize).max(at),
                        ),
                ),
            );
        }
        // Each unsafe character becomes as many question marks as it has bytes, so spans still fit.
        let is_safe = |character: char| {
            matches!(character, '\n' | '\t')
                || printable(character.encode_utf8(&mut [0; 4])).len() == character.len_utf8()
        };
        let pieces = source.slice(span).chars().flat_map(|character| match is_safe(character) {
            true => std::iter::repeat_n(character, 1),
            false => std::iter::repeat_n('?', character.len_utf8()),
        });
        Report {
            diagnostic,
            excerpt: pieces.collect(),
            start: span.start,
            first_line: first as usize - 1,
        }
    }

    /// A span of the source as one of the excerpt, if it starts there.
    fn within(&self, span: Span) -> Option<SourceSpan> {
        let start = (span.start.checked_sub(self.start)? as usize).min(self.excerpt.len() + 1);
        (start <= self.excerpt.len()).then(|| {
            (start..((span.end - self.start) as usize).clamp(start, self.excerpt.len())).into()
        })
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&shortened(&self.diagnostic.message))
    }
}

/// Safe for a terminal, and short enough for one even if it quotes a huge word.
fn shortened(text: &str) -> String {
    const CHARS_MAX: usize = 600;
    let kept: String = text.chars().take(CHARS_MAX).collect();
    printable(&kept).into_owned() + if kept.len() < text.len() { "..." } else { "" }
}

impl std::error::Error for Report<'_> {}

impl miette::Diagnostic for Report<'_> {
    fn code(&self) -> Option<Box<dyn fmt::Display + '_>> {
        let severity = if self.diagnostic.is_error() { "error" } else { "warning" };
        Some(Box::new(format!("{severity}[{}]", self.diagnostic.code.name())))
    }

    fn severity(&self) -> Option<miette::Severity> {
        Some(if self.diagnostic.code.severity() == Severity::Error {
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

impl SourceCode for Report<'_> {
    fn read_span<'a>(
        &'a self,
        span: &SourceSpan,
        before: usize,
        after: usize,
    ) -> Result<Box<dyn SpanContents<'a> + 'a>, MietteError> {
        let part = self.excerpt.read_span(span, before, after)?;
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
