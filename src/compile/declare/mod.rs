//! Builds the [`Schema`] from the syntax trees of all classes. Bodies are left to `check`.
//!
//! Classes may refer to each other in any order, so the work is done in passes over all of them:
//!
//! 1. `classes` links the class tree.
//! 2. `types` registers the name of every enum and struct, so that any type can be resolved.
//! 3. `variables` declares the constants, which the sizes of static arrays may use.
//! 4. `structs` lays out every struct, so that the width of every type is known.
//! 5. Each class gets its `variables`, `functions`, `states`, `dispatch` tables and `replication`.
//!
//! Invariant: a pass over classes visits a parent before its children, so a class can start from
//! a copy of what it inherits. A mistake is reported once, and what it leaves unknown is recorded
//! in [`Unresolved`], so that it causes no further errors.

mod classes;
mod dispatch;
mod functions;
mod intrinsics;
mod modifiers;
mod overrides;
mod replication;
mod states;
mod structs;
mod types;
mod variables;

use std::sync::Arc;

pub use classes::check_has_class;
pub use modifiers::LOCAL as LOCAL_MODIFIERS;

use super::references::{Declaration, References};
use super::scope::{Scope, Unresolved};
use super::unit::Unit;
use crate::schema::{ClassId, Flags, FuncId, Origin, Schema};
use crate::source::{Code, Diagnostic, Map, Name, Names, SourceId, Span};
use crate::syntax::ast::{self, Decl, Ident};

/// The most words that the defaults and tables of all classes may take together.
const PROGRAM_WORDS_MAX: usize = 32 << 20;

/// What a function's bytecode is made from.
pub enum BodySyntax<'a> {
    /// A native, an ignored function, or a stand-in for one that only some states have.
    Empty,
    Statements(&'a [ast::Stmt]),
    /// Statements that have not been parsed yet. See [`ast::StmtKind::Deferred`].
    Deferred(Span),
    Condition(&'a ast::Expr),
}

/// The result of [`declare`].
pub struct Declared<'a> {
    pub schema: Schema,
    /// The body of each function, indexed by [`FuncId`].
    pub bodies: Vec<BodySyntax<'a>>,
    pub unresolved: Unresolved,
}

/// The file that a declaration is in: a class's own, or one with our additions to that class.
#[derive(Clone, Copy)]
struct ClassFile {
    class: ClassId,
    source: SourceId,
    /// The flags that each member declared in the file gets: [`Flags::ADDITION`], or none.
    flags: Flags,
}

impl ClassFile {
    fn origin(self, span: Span) -> Origin {
        Origin { source: self.source, span }
    }

    fn is_addition(self) -> bool {
        self.flags.contains(Flags::ADDITION)
    }
}

/// The schema under construction. Each submodule adds the methods of one pass.
struct Declarer<'a, 'e> {
    units: &'a [Unit],
    schema: Schema,
    bodies: Vec<BodySyntax<'a>>,
    unresolved: Unresolved,
    errors: &'e mut Vec<Diagnostic>,
    references: &'e mut References,
    /// The files of each class, in the order of `Unit::files`.
    files: Vec<Vec<ClassFile>>,
    /// How far the layout of each struct has come.
    structs: Vec<structs::LayoutProgress<'a>>,
    /// For each class, the stand-ins of the functions that only its states declare. A stand-in is
    /// an empty function that fills the dispatch slot while the object is in no such state.
    stand_ins: Vec<Map<Name, Vec<FuncId>>>,
}

/// Declares every class. Returns `None`, after reporting why, if `Core` lacks something that the
/// language itself needs, or if the program is too large. Any other error still gives a schema.
pub fn declare<'a>(
    units: &'a [Unit],
    names: Names,
    foreign_engine: bool,
    errors: &mut Vec<Diagnostic>,
    references: &mut References,
) -> Option<Declared<'a>> {
    let mut declarer = Declarer {
        units,
        schema: Schema { names: Arc::new(names), foreign_engine, ..Schema::default() },
        bodies: Vec::new(),
        unresolved: Unresolved::default(),
        errors,
        references,
        files: Vec::new(),
        structs: Vec::new(),
        stand_ins: vec![Map::default(); units.len()],
    };
    let parents_first = declarer.build_class_tree()?;
    for &class in &parents_first {
        declarer.declare_type_names(class);
    }
    declarer.find_core_structs()?;
    for &class in &parents_first {
        declarer.declare_constants(class);
    }
    declarer.lay_out_structs();
    let mut words = 0;
    for &class in &parents_first {
        declarer.declare_variables(class);
        declarer.declare_functions_and_states(class);
        // The size is checked before the dispatch tables are allocated.
        words += declarer.schema[class].words_at_most();
        if words > PROGRAM_WORDS_MAX {
            declarer.report_program_too_large(class);
            return None;
        }
        declarer.build_dispatch_tables(class);
        declarer.declare_replication(class);
    }
    declarer.find_core_fields()?;
    Some(Declared {
        schema: declarer.schema,
        bodies: declarer.bodies,
        unresolved: declarer.unresolved,
    })
}

impl<'a> Declarer<'a, '_> {
    fn scope(&mut self, file: ClassFile) -> Scope<'_> {
        let schema = &self.schema;
        Scope {
            schema,
            names: &schema.names,
            class: file.class,
            source: &schema[file.source],
            unresolved: &self.unresolved,
            errors: self.errors,
            references: self.references,
        }
    }

    /// Notes that `word` means `target`.
    fn refer(&mut self, file: ClassFile, word: Ident, target: Declaration) {
        self.references.note(file.origin(word.span), target);
    }

    fn error(
        &mut self,
        file: ClassFile,
        code: Code,
        span: Span,
        message: impl Into<String>,
    ) -> &mut Diagnostic {
        self.errors.push(Diagnostic::new(code, &self.schema[file.source], span, message));
        self.errors.last_mut().expect("just pushed")
    }

    fn spelling(&self, file: ClassFile, word: Ident) -> String {
        self.schema[file.source].slice(word.span).to_owned()
    }

    /// Reports a name that is taken, unless it is one of our additions, which gives way.
    fn report_duplicate(&mut self, file: ClassFile, word: Ident, first: Option<Origin>) {
        if file.is_addition() {
            return;
        }
        let message = format!("`{}` is declared twice", self.spelling(file, word));
        let mut error =
            Diagnostic::new(Code::Duplicate, &self.schema[file.source], word.span, message);
        if let Some(first) = first {
            error.note(&self.schema[first.source], first.span, "first declared here");
        }
        self.errors.push(error);
    }

    /// The file that has the class's header.
    fn main_file(&self, class: ClassId) -> ClassFile {
        self.files[class.0 as usize][0]
    }

    /// The declarations in all files of a class. An unresolved class has none, so that every pass
    /// skips it.
    fn decls(&self, class: ClassId) -> impl Iterator<Item = (ClassFile, &'a Decl)> + use<'a> {
        let files = if self.unresolved.classes.contains(&class) {
            Vec::new()
        } else {
            self.files[class.0 as usize].clone()
        };
        let with_trees = files.into_iter().zip(&self.units[class.0 as usize].files);
        with_trees.flat_map(|(file, tree)| tree.decls.iter().map(move |decl| (file, decl)))
    }

    /// Reports that with this class the program passes [`PROGRAM_WORDS_MAX`].
    fn report_program_too_large(&mut self, class: ClassId) {
        let span = self.schema[class].origin.span;
        let message = format!(
            "with this class, the defaults and tables of all classes take more than {} MB",
            PROGRAM_WORDS_MAX >> 18
        );
        self.error(self.main_file(class), Code::TooLarge, span, message).help(
            "Each subclass has its own copy of all that it inherits. \
             Use a dynamic `array<Type>` for large tables.",
        );
    }
}
