//! A disagreement between machines, in words and with its place.

use std::sync::Arc;

use crate::schema::{Origin, Schema};
use crate::source::{Code, Diagnostic, Source, Span};
use crate::time::Time;
use crate::vm::ScriptPlace;

/// What makes two findings the same one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub code: &'static str,
    pub class: String,
    /// A variable, a function or a line. Empty if the finding is about the whole class.
    pub member: String,
}

pub struct Finding {
    pub key: Key,
    pub diagnostic: Diagnostic,
    /// `None` for a failed step, whose message has it.
    pub time: Option<Time>,
    /// Each machine that is involved, and what it had or did.
    pub values: Vec<(String, String)>,
    /// Of those with one key, the lowest is the most telling.
    pub(super) rank: u8,
    pub(super) is_allowed: bool,
}

impl Key {
    pub(super) fn is_of_written_scenario(&self) -> bool {
        [Code::ExpectFailed, Code::StepFailed].iter().any(|code| code.name() == self.code)
    }
}

impl Finding {
    pub(super) fn new(
        code: Code,
        (class, member): (&str, &str),
        place: &ScriptPlace,
        time: Time,
        message: String,
    ) -> Finding {
        let diagnostic = Diagnostic::new(code, &place.source, place.span, message);
        Finding {
            key: Key { code: code.name(), class: class.to_owned(), member: member.to_owned() },
            is_allowed: diagnostic.source.allows(diagnostic.span.start, code.name()),
            diagnostic,
            time: Some(time),
            values: Vec::new(),
            rank: 0,
        }
    }

    pub(super) fn of_failure(diagnostic: Diagnostic) -> Finding {
        let member = format!("line {}", diagnostic.line());
        let key = Key { code: diagnostic.code.name(), class: String::new(), member };
        Finding { key, diagnostic, time: None, values: Vec::new(), rank: 0, is_allowed: false }
    }

    pub(super) fn label(mut self, label: impl Into<String>) -> Finding {
        self.diagnostic.label(label);
        self
    }

    pub(super) fn fix(mut self, fix: impl Into<String>) -> Finding {
        self.diagnostic.help(fix);
        self
    }

    pub(super) fn on(mut self, machine: &str, value: impl Into<String>) -> Finding {
        self.values.push((machine.to_owned(), value.into()));
        self
    }

    pub(super) fn ranked(self, rank: u8) -> Finding {
        Finding { rank, ..self }
    }

    /// An allow comment at one of these declarations silences it too.
    pub(super) fn declared_at(
        mut self,
        schema: &Schema,
        origins: impl IntoIterator<Item = Origin>,
    ) -> Finding {
        self.is_allowed |= origins
            .into_iter()
            .any(|Origin { source, span }| schema[source].allows(span.start, self.key.code));
        self
    }
}

pub(super) fn place_of(schema: &Schema, origin: Origin) -> ScriptPlace {
    ScriptPlace { source: schema[origin.source].clone(), span: origin.span, function: None }
}

/// The text of a line, without its indentation.
pub(super) fn place_of_line(source: &Arc<Source>, line: u32) -> ScriptPlace {
    let whole = source.line_span(line);
    let text = source.slice(whole);
    let start = whole.start + (text.len() - text.trim_start().len()) as u32;
    ScriptPlace {
        source: source.clone(),
        span: Span::new(start, start + text.trim().len() as u32),
        function: None,
    }
}
