//! Resolves what is written in one class's text, for both declarations and code.
//!
//! A [`Scope`] is the schema as seen from one class, with the place where its errors and its
//! references go. This module has the reporting. The submodules add the methods that resolve
//! `types`, the sizes of `arrays`, `literals` and `modifiers`.
//!
//! Invariant: one mistake gives one error. What does not resolve is reported and becomes
//! `Type::Error`, and nothing is reported about that type or about anything in [`Unresolved`].

mod arrays;
mod literals;
mod modifiers;
mod types;

use std::sync::Arc;

pub use modifiers::Modifiers;

use super::references::{Declaration, References};
use crate::schema::{ClassId, Origin, Schema, StateId, StructId, Type};
use crate::source::{Code, Diagnostic, Name, Names, Set, Source, Span, did_you_mean};
use crate::syntax::ast::Ident;

/// The most classes along a chain of `within` clauses that are searched for a name. A class may be
/// within itself, so the chain need not end.
pub const WITHIN_DEPTH_MAX: usize = 4;

/// Errors after this many get no suggestion. No one reads that far.
const SUGGESTIONS_MAX: usize = 500;

/// What earlier errors have made unknowable, so that nothing more is said of it.
#[derive(Default)]
pub struct Unresolved {
    /// Names that a faulty declaration may have meant to declare: the words of one that did not
    /// parse, a refused class name or operator, and the types and tags of an unresolved class.
    pub names: Set<Name>,
    /// Classes whose ancestors or declarations are not all known.
    pub classes: Set<ClassId>,
    /// Structs and states whose parents are not known.
    pub structs: Set<StructId>,
    pub states: Set<StateId>,
}

/// The view from `class`, while the text of `source` is compiled.
pub struct Scope<'a> {
    pub schema: &'a Schema,
    /// The schema's names, and those of the text being compiled.
    pub names: &'a Names,
    pub class: ClassId,
    pub source: &'a Arc<Source>,
    pub unresolved: &'a Unresolved,
    pub errors: &'a mut Vec<Diagnostic>,
    pub references: &'a mut References,
}

impl<'a> Scope<'a> {
    pub fn error(&mut self, code: Code, span: Span, message: impl Into<String>) -> &mut Diagnostic {
        self.errors.push(Diagnostic::new(code, self.source, span, message));
        self.errors.last_mut().expect("just pushed")
    }

    /// `span` of the text that is being compiled.
    pub fn origin(&self, span: Span) -> Origin {
        Origin { source: self.source.id, span }
    }

    /// Notes that the word at `span` means `target`.
    pub fn refer(&mut self, span: Span, target: Declaration) {
        self.references.note(self.origin(span), target);
    }

    /// Notes that the word at `span` names `ty`, unless that is one of the language's own types.
    pub fn refer_to_type(&mut self, span: Span, ty: Type) {
        if let Some(target) = Declaration::of_type(self.schema, ty) {
            self.refer(span, target);
        }
    }

    /// Notes that the word at `span` means a local. A local that the compiler made has no
    /// declaration to refer to.
    pub fn refer_to_local(&mut self, span: Span, declared: Option<Span>) {
        if let Some(declared) = declared {
            self.refer(span, Declaration::Local(self.origin(declared)));
        }
    }

    /// Reports an unknown name, unless an earlier error may be why it is unknown.
    pub fn unknown(&mut self, code: Code, word: Ident, message: String, help: Option<String>) {
        if !self.unresolved.names.contains(&word.name) {
            self.error(code, word.span, message).suggest(help);
        }
    }

    /// "Did you mean", unless errors are so many that searching for each would take long.
    pub fn similar<'w>(
        &self,
        wrong: &str,
        known: impl IntoIterator<Item = &'w str>,
    ) -> Option<String> {
        if self.errors.len() < SUGGESTIONS_MAX { did_you_mean(wrong, known) } else { None }
    }

    pub fn spelling(&self, span: Span) -> &'a str {
        self.source.slice(span)
    }

    /// The class and its ancestors, then those of its `within` class, and so on outwards.
    pub fn surroundings(&self) -> impl Iterator<Item = ClassId> + use<'a> {
        let schema = self.schema;
        let nested = std::iter::successors(Some(self.class), move |&class| schema[class].within);
        nested.take(WITHIN_DEPTH_MAX).flat_map(|class| schema.ancestry(class))
    }
}
