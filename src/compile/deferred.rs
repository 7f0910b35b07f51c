//! Compiles those of a game's functions that have been left until their first call.
//!
//! A game has tens of thousands of functions, and a run calls a few hundred. With
//! [`Options::defers_game_code`](super::Options::defers_game_code), the parser skips each body that
//! nothing else depends on, and the program keeps what it takes to compile that body later.
//!
//! Invariant: a deferred function does just what it would if it had been compiled at once.
//! Compiling it changes no heap, so no run can tell whether another has called it before.

use super::broken::Blame;
use super::check;
use super::declare::BodySyntax;
use super::references::References;
use super::scope::{Scope, Unresolved};
use super::tree::Tree;
use crate::schema::{FuncId, Schema};
use crate::source::{Diagnostic, Map, Span};

/// The bodies that have not been checked, and what checking them takes besides the schema.
#[derive(Default)]
pub struct DeferredBodies {
    /// The text of each, in its function's source.
    pub spans: Map<FuncId, Span>,
    pub unresolved: Unresolved,
    pub blame: Blame,
}

impl DeferredBodies {
    pub fn contains(&self, function: FuncId) -> bool {
        self.spans.contains_key(&function)
    }

    /// Parses and checks one of the bodies. A faulty tree comes with the error that is to blame.
    pub fn check(&self, schema: &Schema, id: FuncId) -> (Tree, Option<Diagnostic>) {
        let function = &schema[id];
        let mut errors = Vec::new();
        let scope = Scope {
            schema,
            names: &schema.names,
            class: function.class,
            source: &schema[function.origin.source],
            unresolved: &self.unresolved,
            errors: &mut errors,
            references: &mut References::default(),
        };
        let tree = check::body(scope, function, &BodySyntax::Deferred(self.spans[&id]));
        let cause = tree.is_faulty.then(|| self.blame.cause(schema, function.origin, &errors));
        (tree, cause.flatten())
    }
}

/// The trees of all functions, for a pass that changes a few of them.
pub struct Trees<'a> {
    pub schema: &'a Schema,
    /// By [`FuncId`]. That of a deferred function is empty.
    pub checked: &'a mut [Tree],
    pub deferred: &'a mut DeferredBodies,
    /// The error that each faulty tree rests on.
    pub causes: &'a mut Map<FuncId, Diagnostic>,
}

impl Trees<'_> {
    /// The tree of a function, which from now on is not deferred.
    pub fn get_mut(&mut self, id: FuncId) -> &mut Tree {
        if self.deferred.contains(id) {
            let (tree, cause) = self.deferred.check(self.schema, id);
            self.checked[id.0 as usize] = tree;
            self.causes.extend(cause.map(|cause| (id, cause)));
            self.deferred.spans.remove(&id);
        }
        &mut self.checked[id.0 as usize]
    }
}
