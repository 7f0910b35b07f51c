//! The compiler's front end: from packages to all that is known about them, short of bytecode.
//!
//! [`analyse`] parses, declares, applies the defaults, checks each body and lints. Each pass goes
//! on after an error, and accepts in silence whatever an earlier error has left behind. So an
//! [`Analysis`] describes broken scripts as far as they can be understood, which an editor needs.

use std::sync::Arc;

use super::declare::{self, BodySyntax};
use super::lint::Linter;
use super::references::{Declaration, Reference, References};
use super::scope::{Scope, Unresolved};
use super::tree::Tree;
use super::{Options, Package, broken, builtin, check, defaults, missing, package};
use crate::heap::Heap;
use crate::schema::{FuncId, Function, FunctionKind, Origin, Schema};
use crate::source::{Code, Diagnostic, Map, Names, Set, Source, SourceId, tidy};
use crate::syntax::{self, ast};

/// What the scripts declare and mean, whether or not they have errors.
pub struct Analysis {
    pub schema: Arc<Schema>,
    /// The typed tree of each function, by [`FuncId`].
    pub trees: Vec<Tree>,
    /// A heap with each class's defaults, and the subobjects in them.
    pub defaults: Heap,
    /// What the user is to be told, in the order of files and lines.
    pub diagnostics: Vec<Diagnostic>,
    /// The error in a game's scripts that each faulty function rests on. These are not shown.
    pub hidden_errors: Map<FuncId, Diagnostic>,
    /// What the user should know of how the packages were taken, though nothing is wrong.
    pub notes: Vec<String>,
    /// Each use of a name, by file and place. Empty unless [`Options::references`] is set.
    pub references: Vec<Reference>,
    pub options: Options,
    unresolved: Unresolved,
}

/// Analyses `packages` on top of the built-in ones, or of their own `Core` and `Engine`. It fails
/// only if no class can be laid out: `Core` lacks what the language needs, or they are too large.
pub fn analyse(mut packages: Vec<Package>, options: Options) -> Result<Analysis, Vec<Diagnostic>> {
    let notes = package::take_names_from_scripts(&mut packages, &builtin::summary());
    package::drop_replaced(&mut packages);
    let has_engine = builtin::has_engine(&packages);
    let mut names = Names::new();
    let mut diagnostics = Vec::new();
    let mut references = References::new(options.references);
    let units = builtin::parse_with(packages, &mut names, &mut diagnostics);

    let declared = declare::declare(&units, names, has_engine, &mut diagnostics, &mut references);
    let Some(declared) = declared else {
        // Our own scripts do not fit such a game either, which is no news to the user.
        let ours = builtin::sources_of_ours(&units);
        diagnostics.retain(|found| {
            found.code == Code::EngineMismatch || !has_engine || !ours.contains(&found.compiled.id)
        });
        tidy(&mut diagnostics);
        return Err(diagnostics);
    };
    let schema = Arc::new(Schema { is_instrumented: options.instrument, ..declared.schema });
    let unresolved = declared.unresolved;
    let mut defaults = Heap::new(schema.clone());
    defaults::apply(&units, &unresolved, &mut defaults, &mut diagnostics, &mut references);

    let mut trees = Vec::with_capacity(declared.bodies.len());
    for (function, body) in schema.functions.iter().zip(&declared.bodies) {
        let scope = Scope {
            schema: &schema,
            names: &schema.names,
            class: function.class,
            source: &schema[function.origin.source],
            unresolved: &unresolved,
            errors: &mut diagnostics,
            references: &mut references,
        };
        trees.push(check::body(scope, function, body));
    }
    if options.lint
        && let Some(mut linter) = Linter::new(&schema)
    {
        for (index, tree) in trees.iter().enumerate() {
            linter.gather(FuncId(index as u32), tree);
        }
        linter.finish(&units, &defaults, &mut diagnostics);
    }

    // The user cannot mend a game's scripts, nor ours where they do not fit that game. What is
    // wrong with them shows if it is ever run.
    let mut hidden_errors = Map::default();
    if has_engine {
        let own: Set<SourceId> =
            units.iter().filter(|unit| unit.own).map(|unit| unit.file().source.id).collect();
        let is_own = |found: &Diagnostic| own.contains(&found.compiled.id);
        if !diagnostics.iter().any(|found| found.is_error() && is_own(found)) {
            hidden_errors = broken::causes(&schema, &units, &trees, &diagnostics);
        }
        diagnostics.retain(is_own);
    }
    tidy(&mut diagnostics);
    missing::merge_errors(&schema, &mut diagnostics);
    Ok(Analysis {
        schema,
        trees,
        defaults,
        diagnostics,
        hidden_errors,
        notes,
        references: references.finish(),
        options,
        unresolved,
    })
}

impl Analysis {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

/// One body, checked again after an edit.
#[cfg_attr(not(test), expect(dead_code, reason = "only an editor asks for this"))]
pub struct CheckedBody {
    pub tree: Tree,
    /// The mistakes of this body, and the syntax errors of its whole file.
    pub diagnostics: Vec<Diagnostic>,
    pub references: Vec<Reference>,
}

#[cfg_attr(not(test), expect(dead_code, reason = "only an editor asks these"))]
impl Analysis {
    /// What the name at `offset` of a source means, if a use of a name stands there.
    pub fn declaration_at(&self, source: SourceId, offset: u32) -> Option<Declaration> {
        let following = self
            .references
            .partition_point(|used| (used.at.source, used.at.span.start) <= (source, offset));
        let used = self.references[..following].last()?;
        (used.at.source == source && offset < used.at.span.end).then_some(used.target)
    }

    /// The places that use the declaration whose name stands at `origin`.
    pub fn uses_of(&self, origin: Origin) -> impl Iterator<Item = Origin> {
        let uses = self.references.iter();
        uses.filter(move |used| used.target.origin(&self.schema) == origin).map(|used| used.at)
    }

    /// Checks the body of one function or state alone, against the declarations as they were
    /// analysed. `edited` is the new text of its class, with any includes pasted in. Gives `None`
    /// if that no longer has the function with those parameters, which takes a new analysis.
    pub fn check_again(&self, id: FuncId, edited: &Arc<Source>) -> Option<CheckedBody> {
        let schema = &*self.schema;
        let mut names = Names::extending(&schema.names);
        let mut diagnostics = Vec::new();
        let file = syntax::parse_file(edited, &mut names, &mut diagnostics);
        let (function, statements) = find_again(schema, &schema[id], &file)?;
        let mut references = References::new(self.options.references);
        let scope = Scope {
            schema,
            names: &names,
            class: function.class,
            source: edited,
            unresolved: &self.unresolved,
            errors: &mut diagnostics,
            references: &mut references,
        };
        let tree = check::body(scope, &function, &BodySyntax::Statements(statements));
        tidy(&mut diagnostics);
        Some(CheckedBody { tree, diagnostics, references: references.finish() })
    }
}

/// `function` with the places that it has in `file`, and its statements there.
fn find_again<'f>(
    schema: &Schema,
    function: &Function,
    file: &'f ast::File,
) -> Option<(Function, &'f [ast::Stmt])> {
    let state_name = function.state.map(|state| schema[state].name);
    let moved_to =
        |span| Function { origin: Origin { source: file.source.id, span }, ..function.clone() };
    let mut candidates: Vec<&ast::FunctionDecl> = Vec::new();
    for decl in &file.decls {
        match decl {
            ast::Decl::Function(declared) if state_name.is_none() => candidates.push(declared),
            ast::Decl::State(state) if state_name == Some(state.name.name) => {
                if function.kind == FunctionKind::StateCode {
                    return Some((moved_to(state.name.span), &state.code));
                }
                candidates.extend(&state.functions);
            }
            _ => {}
        }
    }
    // The overloads of an operator share a name, and are told apart by their order.
    let overloads = schema[function.class].operators.get(&function.name);
    let position = overloads
        .and_then(|ids| ids.iter().position(|&id| schema[id].origin == function.origin))
        .unwrap_or(0);
    candidates.retain(|declared| declared.name.name == function.name);
    let declared = candidates.get(position)?;

    let written: Vec<ast::Ident> = declared.params.iter().map(|var| var.names[0].name).collect();
    if !written.iter().map(|word| word.name).eq(function.params.iter().map(|param| param.name)) {
        return None;
    }
    let mut moved = moved_to(declared.name.span);
    for (param, word) in moved.params.iter_mut().zip(written) {
        param.span = word.span;
    }
    Some((moved, &declared.body))
}
