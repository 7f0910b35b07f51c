//! A disagreement between machines, as it is reported to the user.
//!
//! A finding is a diagnostic that points into script, together with what each machine had or did.
//! One bug shows on many actors, clients and runs, so findings with the same [`FindingKey`] count
//! as one. It may also show in several ways, so of findings that share a subject only the likeliest
//! is reported.

use std::sync::Arc;

use crate::schema::{Origin, Schema};
use crate::source::{Code, Diagnostic, Source, Span};
use crate::time::Time;
use crate::trace::ScriptPlace;

/// What makes two findings the same one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FindingKey {
    /// The name of the check, such as `stale-value`.
    pub code: &'static str,
    /// The class to blame. Empty for a failed step.
    pub class: String,
    /// A variable, a function or a line. Empty if the finding is about the whole class.
    pub member: String,
}

/// How sure it is that a finding is a bug that a player would notice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likelihood {
    /// It is often meant, or does no harm.
    Low,
    Medium,
    /// It is hardly ever meant.
    High,
}

#[derive(Clone)]
pub struct Finding {
    pub key: FindingKey,
    pub diagnostic: Diagnostic,
    /// When it happened. `None` for a failed step, whose message has the time.
    pub time: Option<Time>,
    /// Each machine that is involved, and what it had or did.
    pub values: Vec<(String, String)>,
    pub likelihood: Likelihood,
    /// What has gone wrong, such as a variable or a function, in words that other checks share.
    pub(super) subjects: Vec<String>,
    /// Of a run's findings with one key, the one with the lowest rank is reported.
    pub(super) rank: u8,
    /// An `// uscript: allow(...)` comment silences it.
    pub(super) is_allowed: bool,
}

impl FindingKey {
    /// Whether one of the scenario's own steps or `expect`s has failed, rather than a check.
    pub(super) fn is_failed_step(&self) -> bool {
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
            key: FindingKey {
                code: code.name(),
                class: class.to_owned(),
                member: member.to_owned(),
            },
            is_allowed: diagnostic.source.allows(diagnostic.span.start, code.name()),
            diagnostic,
            time: Some(time),
            values: Vec::new(),
            likelihood: Likelihood::Medium,
            subjects: Vec::new(),
            rank: 0,
        }
    }

    pub(super) fn of_failed_step(diagnostic: Diagnostic) -> Finding {
        let member = format!("line {}", diagnostic.line());
        let key = FindingKey { code: diagnostic.code.name(), class: String::new(), member };
        Finding {
            key,
            diagnostic,
            time: None,
            values: Vec::new(),
            likelihood: Likelihood::High,
            subjects: Vec::new(),
            rank: 0,
            is_allowed: false,
        }
    }

    /// Sets the words beside the underlined script.
    pub(super) fn label(mut self, label: impl Into<String>) -> Finding {
        self.diagnostic.label(label);
        self
    }

    /// Says how to mend it, in place of the code's general advice.
    pub(super) fn help(mut self, help: impl Into<String>) -> Finding {
        self.diagnostic.help(help);
        self
    }

    /// Adds what one machine had or did.
    pub(super) fn on(mut self, machine: &str, value: impl Into<String>) -> Finding {
        self.values.push((machine.to_owned(), value.into()));
        self
    }

    /// Points out a second place, if that is in the same file.
    pub(super) fn note(mut self, place: &ScriptPlace, label: &str) -> Finding {
        if place.span != self.diagnostic.span {
            self.diagnostic.note(&place.source, place.span, label);
        }
        self
    }

    pub(super) fn about(mut self, subject: impl Into<String>) -> Finding {
        self.subjects.push(subject.into());
        self
    }

    pub(super) fn rated(self, likelihood: Likelihood) -> Finding {
        Finding { likelihood, ..self }
    }

    pub(super) fn ranked(self, rank: u8) -> Finding {
        Finding { rank, ..self }
    }

    /// Lets an allow comment at any of these declarations silence it, as one on its line does.
    pub(super) fn allowable_at(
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

/// The place of a whole line, without its indentation.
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
