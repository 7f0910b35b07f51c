//! The compiler's front end: from packages to all that is known about them, short of bytecode.
//!
//! [`analyse`] parses, declares, applies the defaults, checks each body and lints. Each pass goes
//! on after an error, and accepts in silence whatever an earlier error has left behind. So an
//! [`Analysis`] describes broken scripts as far as they can be understood, which an editor needs.

use std::sync::Arc;

use super::broken::Blame;
use super::declare::BodySyntax;
use super::deferred::DeferredBodies;
use super::lint::{self, Machines};
use super::references::{Reference, References};
use super::scope::{Scope, Unresolved};
use super::tree::Tree;
use super::unit::ParseCache;
use super::{Options, Package, builtin, check, declare, defaults, missing, package, workers};
use crate::heap::Heap;
use crate::schema::{ClassId, FuncId, FunctionKind, Schema};
use crate::source::{Code, Diagnostic, Map, Set, SourceId, tidy};

/// What the scripts declare and mean, whether or not they have errors.
#[cfg_attr(not(feature = "lsp"), allow(dead_code, reason = "some of it only an editor reads"))]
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
    /// The machines on which the condition of each replication rule may hold. It comes with the
    /// lints, and is empty without them.
    pub senders: Vec<Machines>,
    pub options: Options,
    pub(super) deferred: DeferredBodies,
}

/// Analyses `packages` on top of the built-in ones, or of their own `Core` and `Engine`. It fails
/// only if no class can be laid out: `Core` lacks what the language needs, or they are too large.
pub fn analyse(packages: Vec<Package>, options: Options) -> Result<Analysis, Vec<Diagnostic>> {
    analyse_some(packages, options, &ParseCache::empty(), |schema| schema.class_ids().collect())
}

/// As [`analyse`], but it parses no file that is in `cache`, and checks the bodies of only those
/// classes that `choose` gives. The other functions get empty trees.
pub fn analyse_some(
    mut packages: Vec<Package>,
    options: Options,
    cache: &ParseCache,
    choose: impl FnOnce(&Schema) -> Set<ClassId>,
) -> Result<Analysis, Vec<Diagnostic>> {
    let notes = package::take_names_from_scripts(&mut packages, &builtin::summary());
    package::drop_replaced(&mut packages);
    let has_engine = builtin::has_engine(&packages);
    let mut names = cache.names.clone();
    let mut diagnostics = Vec::new();
    let mut references = References::new(options.references);
    let units = builtin::parse_with(packages, cache, options, &mut names, &mut diagnostics);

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
    let schema = Arc::new(Schema {
        is_instrumented: options.instrument,
        has_fixed_library: options.fixed_library,
        ..declared.schema
    });
    let unresolved = declared.unresolved;
    let mut defaults = Heap::new(schema.clone());
    defaults::apply(&units, &unresolved, &mut defaults, &mut diagnostics, &mut references);

    let trees = check_bodies(
        &schema,
        &unresolved,
        &declared.bodies,
        &choose(&schema),
        options,
        &mut diagnostics,
        &mut references,
    );
    let mut senders = Vec::new();
    if options.lint {
        senders = lint::run(&schema, &units, &trees, &defaults, &mut diagnostics);
    }

    let mut deferred = DeferredBodies { unresolved, ..DeferredBodies::default() };
    for (id, body) in (0..).map(FuncId).zip(&declared.bodies) {
        if let BodySyntax::Deferred(span) = body {
            deferred.spans.insert(id, *span);
        }
    }

    // The user cannot mend a game's scripts, nor ours where they do not fit that game. What is
    // wrong with them shows if it is ever run.
    let mut hidden_errors = Map::default();
    if has_engine {
        let own: Set<SourceId> =
            units.iter().filter(|unit| unit.own).map(|unit| unit.file().source.id).collect();
        let is_own = |found: &Diagnostic| own.contains(&found.compiled.id);
        if !diagnostics.iter().any(|found| found.is_error() && is_own(found)) {
            deferred.blame = Blame::new(&schema, &units, &diagnostics);
            hidden_errors = deferred.blame.causes(&schema, &trees);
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
        senders,
        options,
        deferred,
    })
}

/// Gives the tree of each of `bodies`. Those of the `chosen` classes are checked unless they are
/// deferred, and so are all replication conditions. The other trees are empty.
fn check_bodies(
    schema: &Schema,
    unresolved: &Unresolved,
    bodies: &[BodySyntax<'_>],
    chosen: &Set<ClassId>,
    options: Options,
    diagnostics: &mut Vec<Diagnostic>,
    references: &mut References,
) -> Vec<Tree> {
    let jobs = schema.functions.iter().zip(bodies).collect();
    let checked = workers::map_in_order(jobs, options.helper_threads, |(function, body)| {
        let mut errors = Vec::new();
        let mut references = References::new(options.references);
        let is_chosen =
            chosen.contains(&function.class) || function.kind == FunctionKind::Condition;
        if !is_chosen || matches!(body, BodySyntax::Deferred(_)) {
            return (Tree::default(), errors, references);
        }
        let scope = Scope {
            schema,
            names: &schema.names,
            class: function.class,
            source: &schema[function.origin.source],
            unresolved,
            errors: &mut errors,
            references: &mut references,
        };
        (check::body(scope, function, body), errors, references)
    });
    let mut trees = Vec::with_capacity(checked.len());
    for (tree, errors, its_references) in checked {
        trees.push(tree);
        diagnostics.extend(errors);
        references.append(its_references);
    }
    trees
}

impl Analysis {
    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}
