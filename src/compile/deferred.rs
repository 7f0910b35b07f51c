//! Compiles those of a game's functions that have been left until their first call.
//!
//! A game has tens of thousands of functions, and a run calls few of them. With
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

#[cfg(test)]
mod tests {
    use std::path::Path;

    use crate::compile::{Options, Package, Program, compile};
    use crate::disk::Folder;
    use crate::schema::{FuncId, Op};
    use crate::source::Source;

    const TOOL: &str = "class Tool extends Actor;
        var Missing Unknown;
        function int Plain(int A) { local int B; B = A * 2; if (Tag == 'Some') B++; return B; }
        function string Text() { return \"a\" $ Name; }
        function Mistyped() { Tag = 1; }
        function Unparsed() { Tag = ; }
        function UsesUnknown() { Unknown = None; }
        function Borrowed() { Plain(1); }
        function DeclaresConstant() { const Inner = 3; Plain(Inner); }
        function Object NamesAsset() { return Sound'Pack.Beep'; }
        function Empty() { local int Unused; ; }
        state Busy { function int Plain(int A) { return Inner; } }";

    const THIEF: &str = "class Thief extends Actor; function Steal() { Super(Tool).Borrowed(); }";

    fn game(defers_game_code: bool) -> std::sync::Arc<Program> {
        let mut packages = Vec::new();
        for path in ["scripts/builtin/Core", "tests/engine/Game/Engine"] {
            let folder = Folder::rooted_at(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path));
            packages.push(folder.ok().flatten().unwrap().read(false).ok().unwrap());
        }
        let tools = Package::new("Tools", vec![Source::new("Tool.uc", TOOL)]);
        packages.push(Package { own: false, ..tools });
        packages.push(Package::new("Mod", vec![Source::new("Thief.uc", THIEF)]));
        compile(packages, Options { defers_game_code, ..Options::default() }).program.unwrap()
    }

    #[test]
    fn only_bodies_that_nothing_depends_on_are_deferred() {
        let program = game(true);
        let mut waiting = Vec::new();
        for (id, body) in (0..).map(FuncId).zip(&program.bodies) {
            let path = program.schema.function_path(id);
            if let Some(name) = path.strip_prefix("Tool.").filter(|_| body.get().is_none()) {
                waiting.push(name.to_owned());
            }
        }
        assert_eq!(waiting, ["Plain", "Text", "Mistyped", "Unparsed", "UsesUnknown", "Busy.Plain"]);
    }

    #[test]
    fn a_deferred_function_gets_the_same_code_and_the_same_error() {
        let (early, late) = (game(false), game(true));
        let mut errors = 0;
        for id in (0..early.bodies.len() as u32).map(FuncId) {
            let path = early.schema.function_path(id);
            let (first, second) = (early.code(id), late.code(id));
            assert_eq!(early.call_flags(id), late.call_flags(id), "{path}");
            assert_eq!(first.ops.len(), second.ops.len(), "{path}");
            for pair in first.ops.iter().zip(&*second.ops) {
                // A string has no id yet, or another one.
                if !matches!(pair, (Op::Word { .. }, Op::Word { .. } | Op::Constant { .. })) {
                    assert_eq!(pair.0, pair.1, "{path}");
                }
            }
            let [first, second] =
                [first, second].map(|it| it.error.as_ref().map(|e| e.to_string()));
            assert_eq!(first, second, "{path}");
            errors += usize::from(first.is_some() && path.starts_with("Tool."));
        }
        assert_eq!(errors, 3);
    }
}
