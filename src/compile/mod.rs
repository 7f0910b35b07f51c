//! The compiler: from the packages' sources to a [`Program`].
//!
//! It has two halves. [`analyse`] finds out what the scripts mean, and survives their errors:
//! `declare` builds the schema, `defaults` applies `defaultproperties`, `check` turns each body
//! into a typed tree, and on request `lint` looks at those trees for network bugs. [`emit`] then
//! turns an analysis without errors into bytecode, once `borrow` has guarded the functions that
//! unrelated classes call, and `survey` has read the trees for `explore`. [`compile`] does both.
//!
//! A scenario's steps and a console's lines are compiled later, against the finished program, by
//! `chunk`, and so are a game's functions that have been `deferred`. What an editor asks of an
//! analysis is in `editing`.

mod analysis;
mod borrow;
mod broken;
mod builtin;
mod check;
mod chunk;
mod declare;
mod defaults;
mod deferred;
#[cfg(any(feature = "lsp", test))]
mod editing;
mod emit;
mod lint;
mod missing;
mod opaque;
mod package;
mod program;
mod references;
mod scope;
mod survey;
#[cfg(test)]
mod tests;
mod tree;
mod unit;
mod ut2004;
mod workers;

use std::sync::Arc;

pub use analysis::analyse;
pub use builtin::spells as is_built_in_spelling;
pub use check::is_intrinsic;
pub use chunk::{Chunk, ChunkKind, Externs};
pub use package::{Naming, Package, is_package_name};
pub use program::{Program, emit};
pub use survey::{Flow, Survey, ValueSources, is_local_member};
pub use ut2004::engine_help;
#[cfg(feature = "lsp")]
pub use {
    analysis::{Analysis, analyse_some},
    lint::Machines,
    references::Declaration,
    unit::ParseCache,
};

use crate::source::{Diagnostic, Names, Source, tidy};
use crate::syntax::{self, Includes, Paster};

/// The stack of a thread that compiles or runs scripts. Both recurse, within stated limits.
pub const STACK_BYTES: usize = 32 << 20;

/// What coverage counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CoverageDetail {
    /// Only the calls of functions and the entries into state code, which costs next to nothing.
    Functions,
    /// Each line and each branch too. That takes about one op in four.
    Branches,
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
    /// Put a mark before each statement, and keep the names of locals. Such code is unoptimised,
    /// so that at each mark every local is in its register.
    pub marks: bool,
    /// Count what of the user's code runs.
    pub coverage: Option<CoverageDetail>,
    /// Keep, for each use of a name, the declaration that it means.
    pub references: bool,
    /// No host will replace the natives of `Object`, as a game that embeds us may.
    pub fixed_library: bool,
    /// Compile a game's functions only as they are first called. It is not for lints, marks or
    /// references, which need all bodies.
    pub defers_game_code: bool,
    /// How many further threads may check and emit bodies.
    pub helper_threads: usize,
}

/// The result of [`compile`].
pub struct Compiled {
    /// `None` if there is an error among the diagnostics.
    pub program: Option<Arc<Program>>,
    /// In the order of files and lines.
    pub diagnostics: Vec<Diagnostic>,
    /// What the user should know of how the packages were taken, though nothing is wrong.
    pub notes: Vec<String>,
}

/// Compiles `packages` on top of the built-in ones, or of their own `Core` and `Engine`.
pub fn compile(packages: Vec<Package>, options: Options) -> Compiled {
    match analyse(packages, options) {
        Ok(mut analysis) => {
            let notes = std::mem::take(&mut analysis.notes);
            let (program, diagnostics) = emit(analysis);
            Compiled { program: program.map(Arc::new), diagnostics, notes }
        }
        Err(diagnostics) => Compiled { program: None, diagnostics, notes: Vec::new() },
    }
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
