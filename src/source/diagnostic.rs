//! Errors and warnings as data. Rendering them is left to the caller.
//!
//! A diagnostic is made from a span of the text being compiled, and at once translates that to the
//! file that a user would open. So its `span` and its notes always refer to its `source`.

use std::fmt;
use std::sync::Arc;

use super::{Code, Set, Source, Span};

/// Whether a diagnostic stops the scripts from running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Severity {
    Error,
    Warning,
}

/// What is wrong, where, and what to do about it.
#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub code: Code,
    pub message: String,
    /// The file that a user would open.
    pub source: Arc<Source>,
    /// The text that was being compiled. For a mistake in an included file, that is the class's.
    pub compiled: Arc<Source>,
    pub span: Span,
    pub label: String,
    /// Further labels in the same source.
    pub notes: Vec<(Span, String)>,
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn new(
        code: Code,
        source: &Arc<Source>,
        span: Span,
        message: impl Into<String>,
    ) -> Diagnostic {
        let compiled = source.clone();
        let (source, span) = source.locate(span);
        Diagnostic {
            code,
            message: message.into(),
            source,
            compiled,
            span,
            label: code.label().to_owned(),
            notes: Vec::new(),
            help: None,
        }
    }

    pub fn label(&mut self, label: impl Into<String>) -> &mut Diagnostic {
        self.label = label.into();
        self
    }

    /// Adds a label at `span` of `source`, if that is in the same file.
    pub fn note(
        &mut self,
        source: &Arc<Source>,
        span: Span,
        note: impl Into<String>,
    ) -> &mut Diagnostic {
        let (source, span) = source.locate(span);
        if source.id == self.source.id {
            self.notes.push((span, note.into()));
        }
        self
    }

    pub fn help(&mut self, help: impl Into<String>) -> &mut Diagnostic {
        self.help = Some(help.into());
        self
    }

    /// Sets the help if there is one; otherwise the code's own advice stands.
    pub fn suggest(&mut self, help: Option<String>) -> &mut Diagnostic {
        self.help = help.or(self.help.take());
        self
    }

    /// The help to show: this diagnostic's own, or else that of its code.
    pub fn advice(&self) -> &str {
        self.help.as_deref().unwrap_or(self.code.advice())
    }

    pub fn is_error(&self) -> bool {
        self.code.severity() == Severity::Error
    }

    /// Whether it is a warning that a comment in its source allows.
    pub fn is_allowed(&self) -> bool {
        !self.is_error() && self.source.allows(self.span.start, self.code.name())
    }

    pub fn line(&self) -> u32 {
        self.source.line(self.span.start)
    }

    /// The column at which the span starts, in characters, from 1.
    pub fn column(&self) -> u32 {
        let line = self.source.line_span(self.line());
        self.source.slice(Span::new(line.start, self.span.start)).chars().count() as u32 + 1
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}:{}: {}", self.source.path, self.line(), self.column(), self.message)
    }
}

/// Sorts diagnostics by place, and drops each that repeats a message on the same line. Such repeats
/// come from a file that several classes include.
pub fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.sort_by(|a, b| (&a.source.path, a.span.start).cmp(&(&b.source.path, b.span.start)));
    let mut said = Set::default();
    diagnostics.retain(|found| {
        said.insert((found.source.path.clone(), found.line(), found.message.clone()))
    });
}
