//! Sources to a [`Program`]: names, types, layouts, bytecode and class defaults.
//!
//! `declare` builds the schema, `check` turns each body into a typed tree, and `emit` turns that
//! into bytecode. Each pass goes on after an error, and accepts in silence whatever an earlier
//! error left behind. On request, `lint` looks at the same trees for network bugs.

mod borrow;
mod broken;
mod builtin;
mod check;
mod chunk;
mod declare;
mod defaults;
mod emit;
mod lint;
mod missing;
mod opaque;
mod package;
mod scope;
mod tree;

use std::sync::Arc;

pub use builtin::{engine_help, spells as is_built_in_spelling};
pub use chunk::{Chunk, ChunkKind, Externs};
pub use package::{Naming, Package, is_package_name};

use crate::heap::Heap;
use crate::schema::{Bytecode, FuncId, Schema};
use crate::source::{self, Diagnostic, Map, Names, Set, Source};
use crate::syntax::{self, Includes, Paster};
use borrow::Borrowings;
use declare::{Body, Unit};
use lint::Linter;

/// The stack of a thread that compiles or runs scripts. Both recurse, within stated limits.
pub const STACK_BYTES: usize = 32 << 20;

/// Compiled scripts. Immutable, and shared by every world that runs them.
pub struct Program {
    pub schema: Arc<Schema>,
    /// By [`FuncId`].
    pub code: Vec<Bytecode>,
    /// What each world's heap starts as.
    pub image: Heap,
    /// Why each function that did not compile is a fault to run.
    pub errors: Map<FuncId, Diagnostic>,
}

pub struct Compiled {
    /// `None` if there is an error among the diagnostics.
    pub program: Option<Arc<Program>>,
    /// In the order of files and lines.
    pub diagnostics: Vec<Diagnostic>,
    /// What the user should know of how the packages were taken, though nothing is wrong.
    pub notes: Vec<String>,
}

/// What a command wants of the compiler, beyond a program.
#[derive(Clone, Copy, Default)]
pub struct Options {
    /// Warn of what would go wrong on a client, in the user's own packages.
    pub lint: bool,
    /// Make code that records observations for `explore`.
    pub instrument: bool,
    /// Take none of the emitter's shortcuts. Tests compare such code with the usual.
    pub unoptimised: bool,
}

/// Compiles `packages` on top of the built-in ones, or of their own `Core` and `Engine`.
pub fn compile(mut packages: Vec<Package>, options: Options) -> Compiled {
    let notes = package::take_names_from_scripts(&mut packages, &builtin::PACKAGES);
    // The user's own copy of a package takes the place of the game's.
    let own: Vec<String> =
        packages.iter().filter(|package| package.own).map(|package| package.name.clone()).collect();
    packages.retain(|package| {
        package.own || !own.iter().any(|name| name.eq_ignore_ascii_case(&package.name))
    });

    let has_engine = builtin::has_engine(&packages);
    let given: Set<String> = packages
        .iter()
        .flat_map(|package| &package.sources)
        .map(|source| source.path.clone())
        .collect();
    let mut names = Names::new();
    let mut diagnostics = Vec::new();
    let units = builtin::parse_with(packages, &mut names, &mut diagnostics);
    let mut program = build(&units, names, has_engine, options, &mut diagnostics);

    // The user cannot mend a game's scripts, nor ours where they do not fit that game. What is
    // wrong with them shows if it is ever run.
    if has_engine && let Some(program) = &mut program {
        let own: Set<_> = units
            .iter()
            .filter(|unit| unit.own)
            .map(|unit| Arc::as_ptr(&unit.file().source))
            .collect();
        let is_own = |found: &Diagnostic| own.contains(&Arc::as_ptr(&found.compiled));
        if !diagnostics.iter().any(|found| found.is_error() && is_own(found)) {
            program.errors = broken::causes(&program.schema, &units, &program.code, &diagnostics);
        }
        diagnostics.retain(is_own);
    } else if has_engine {
        diagnostics.retain(|found| {
            found.code == source::Code::EngineMismatch || given.contains(&found.compiled.path)
        });
    }
    tidy(&mut diagnostics);
    if let Some(program) = &program {
        missing::merge_errors(&program.schema, &mut diagnostics);
    }
    let program = program.filter(|_| !diagnostics.iter().any(Diagnostic::is_error)).map(Arc::new);
    Compiled { program, diagnostics, notes }
}

/// Parses one file alone, with the files that it includes.
pub fn check_syntax(source: &Arc<Source>, includes: &Includes) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    let pasted = Paster::new(includes).paste(source, &mut diagnostics);
    let file = syntax::parse_file(&pasted.source, &mut Names::new(), &mut diagnostics);
    declare::check_has_class(&file, &mut diagnostics);
    tidy(&mut diagnostics);
    diagnostics
}

/// Sorts by place, and says nothing twice about one line, however many classes include it.
pub fn tidy(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.sort_by(|a, b| (&a.source.path, a.span.start).cmp(&(&b.source.path, b.span.start)));
    let mut said = Set::default();
    diagnostics.retain(|found| {
        said.insert((found.source.path.clone(), found.line(), found.message.clone()))
    });
}

fn build(
    units: &[Unit],
    names: Names,
    foreign_engine: bool,
    options: Options,
    errors: &mut Vec<Diagnostic>,
) -> Option<Program> {
    let declared = declare::declare(units, names, foreign_engine, errors)?;
    let schema = Arc::new(Schema { is_instrumented: options.instrument, ..declared.schema });
    let mut image = Heap::new(schema.clone());
    defaults::apply(units, &declared.unresolved, &mut image, errors);
    let mut linter = options.lint.then(|| Linter::new(&schema)).flatten();
    let emit = if options.unoptimised { emit::unoptimised_function } else { emit::function };
    let mut compile_body = |id: FuncId,
                            linter: Option<&mut Linter<'_>>,
                            borrowings: &mut Borrowings| {
        let mut tree = check_body(
            &schema,
            id,
            &declared.bodies[id.0 as usize],
            &declared.unresolved,
            linter,
            errors,
        );
        borrowings.guard(&schema, id, &mut tree);
        let mut code = emit(&schema, &schema[id], &tree, &schema[schema[id].origin.source], errors);
        image.link(&mut code);
        code
    };
    let mut borrowings = Borrowings::default();
    let mut code = Vec::with_capacity(declared.bodies.len());
    for index in 0..declared.bodies.len() {
        code.push(compile_body(FuncId(index as u32), linter.as_mut(), &mut borrowings));
    }
    // The diagnostics of a function that is compiled again are repeats, which `tidy` drops.
    while let Some(id) = borrowings.next_stale() {
        code[id.0 as usize] = compile_body(id, None, &mut borrowings);
    }
    if let Some(linter) = linter {
        linter.finish(units, &image, errors);
    }
    image.collect(&[], &[], false);
    Some(Program { schema, code, image, errors: Map::default() })
}

fn check_body(
    schema: &Schema,
    id: FuncId,
    body: &Body<'_>,
    unresolved: &scope::Unresolved,
    linter: Option<&mut Linter<'_>>,
    errors: &mut Vec<Diagnostic>,
) -> tree::Tree {
    let function = &schema[id];
    let source = &schema[function.origin.source];
    let errors_before = errors.len();
    let scope = scope::Scope {
        schema,
        names: &schema.names,
        class: function.class,
        source,
        unresolved,
        errors,
    };
    let mut tree = check::body(scope, function, body);
    tree.is_faulty |= errors[errors_before..].iter().any(Diagnostic::is_error);
    if let Some(linter) = linter {
        linter.gather(id, &tree);
    }
    builtin::trace_events(schema, id, &mut tree);
    tree
}

impl Unit {
    /// The file that declares the class; the others hold our additions to it.
    fn file(&self) -> &syntax::ast::File {
        &self.files[0]
    }
}
