//! The one error type of the public interface, and the compiler's diagnostics as plain data.
//!
//! A message may repeat text from a script or from the other side of a connection, so control
//! characters in it are spelled out before it is stored or printed.

use std::fmt;

use crate::source;
use crate::trace::printable;

/// Why something could not be done. It prints as a message that says what to change.
#[derive(Clone)]
pub struct Error {
    message: String,
    diagnostics: Vec<Diagnostic>,
}

/// An error or a warning of the compiler.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// This is false for a warning.
    pub is_error: bool,
    /// A name that stays the same in later versions, such as `unknown-class`.
    pub code: &'static str,
    /// The path or the name under which the script was added.
    pub file: String,
    /// The line, counting from 1.
    pub line: u32,
    /// The column, in characters and counting from 1.
    pub column: u32,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: String,
}

impl Error {
    /// What the compiler has said, if it is the scripts that are at fault.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub(super) fn new(message: impl AsRef<str>) -> Error {
        Error { message: printable(message.as_ref()).into_owned(), diagnostics: Vec::new() }
    }

    /// An error whose message lists the errors among `found`, and which keeps the warnings too.
    pub(super) fn of_scripts(found: &[source::Diagnostic]) -> Error {
        let diagnostics: Vec<Diagnostic> = found.iter().map(Diagnostic::new).collect();
        let lines: Vec<String> =
            diagnostics.iter().filter(|found| found.is_error).map(Diagnostic::to_string).collect();
        Error { message: lines.join("\n"), diagnostics }
    }
}

impl Diagnostic {
    pub(super) fn new(found: &source::Diagnostic) -> Diagnostic {
        Diagnostic {
            is_error: found.is_error(),
            code: found.code.name(),
            file: found.source.path.clone(),
            line: found.line(),
            column: found.column(),
            message: found.message.clone(),
            help: found.advice().to_owned(),
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Diagnostic { file, line, column, message, help, .. } = self;
        out.write_str(&printable(&format!("{file}:{line}:{column}: {message}. {help}")))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

/// Prints the message as `Display` does, since this is what `unwrap` and a failing `main` print.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
