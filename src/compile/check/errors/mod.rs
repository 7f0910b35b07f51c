//! The wording of the checker's errors.
//!
//! Each `report_*` function adds one diagnostic, which says what is wrong and, where it can be
//! guessed, what the author meant. None of them changes the tree, and none runs for a correct
//! script, so they are free to allocate and to search. Where one gives no help, that of its
//! [`Code`] is shown.
//!
//! An unknown name is not reported if its declaration had an error, which has been reported there.

mod calls;
mod names;
mod operators;
mod statements;
mod values;

pub use calls::LatentMistake;
pub use names::NeedsObject;
pub use statements::Misplaced;
pub use values::ReadOnly;

use super::Checker;
use crate::schema::Type;
use crate::source::{Code, Diagnostic, Span};

/// The most characters of a script that a message quotes.
const QUOTE_CHARS_MAX: usize = 40;

impl Checker<'_> {
    fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.scope.error(code, span, message)
    }

    /// The text at `span`, on one line and cut short for a message.
    fn quote(&self, span: Span) -> String {
        let words = self.scope.spelling(span).split_whitespace().take(QUOTE_CHARS_MAX);
        let text = words.collect::<Vec<_>>().join(" ");
        if text.chars().count() <= QUOTE_CHARS_MAX {
            return text;
        }
        text.chars().take(QUOTE_CHARS_MAX - "...".len()).collect::<String>() + "..."
    }

    fn type_name(&self, ty: Type) -> String {
        self.schema.type_name(ty)
    }
}
