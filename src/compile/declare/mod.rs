//! Trees to a [`Schema`]. Classes may refer to each other in any order, so this goes in rounds:
//! the class tree, then the names of all types, then what is made of those types.

mod classes;
mod dispatch;
mod functions;
mod modifiers;
mod replication;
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

/// The most words in what all classes have of their own, inherited or not.
const PROGRAM_WORDS_MAX: usize = 32 << 20;

/// What a function's bytecode is made from.
pub enum BodySyntax<'a> {
    /// A native, an ignored function, or a stand-in for one that only some states have.
    Empty,
    Statements(&'a [ast::Stmt]),
    Condition(&'a ast::Expr),
}

pub struct Declared<'a> {
    pub schema: Schema,
    /// By [`FuncId`].
    pub bodies: Vec<BodySyntax<'a>>,
    pub unresolved: Unresolved,
}

/// A file of a class.
#[derive(Clone, Copy)]
struct Part {
    class: ClassId,
    source: SourceId,
    /// [`Flags::ADDITION`], or nothing.
    flags: Flags,
}

impl Part {
    fn origin(self, span: Span) -> Origin {
        Origin { source: self.source, span }
    }
}

struct Declarer<'a, 'e> {
    units: &'a [Unit],
    schema: Schema,
    bodies: Vec<BodySyntax<'a>>,
    unresolved: Unresolved,
    errors: &'e mut Vec<Diagnostic>,
    references: &'e mut References,
    /// By class: its files, in the order of `Unit::files`.
    parts: Vec<Vec<Part>>,
    /// By struct: its declaration, until that has been laid out.
    structs: Vec<variables::Pending<'a>>,
    /// By class: the functions that only its states declare, as the stand-ins that hold their slots.
    stand_ins: Vec<Map<Name, Vec<FuncId>>>,
}

/// `None` if the packages lack what the language itself needs.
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
        parts: Vec::new(),
        structs: Vec::new(),
        stand_ins: vec![Map::default(); units.len()],
    };
    let order = declarer.class_tree()?;
    for &class in &order {
        declarer.type_names(class);
    }
    declarer.core_structs()?;
    for &class in &order {
        declarer.constants(class);
    }
    declarer.lay_out_structs();
    let mut words = 0;
    for &class in &order {
        declarer.variables(class);
        declarer.functions(class);
        words += declarer.schema[class].words_at_most();
        if words > PROGRAM_WORDS_MAX {
            return declarer.outgrown(class);
        }
        declarer.dispatch_tables(class);
        declarer.replication(class);
    }
    declarer.core_fields()?;
    Some(Declared {
        schema: declarer.schema,
        bodies: declarer.bodies,
        unresolved: declarer.unresolved,
    })
}

impl<'a> Declarer<'a, '_> {
    fn scope(&mut self, part: Part) -> Scope<'_> {
        let schema = &self.schema;
        Scope {
            schema,
            names: &schema.names,
            class: part.class,
            source: &schema[part.source],
            unresolved: &self.unresolved,
            errors: self.errors,
            references: self.references,
        }
    }

    /// Notes that `word` means `target`.
    fn refer(&mut self, part: Part, word: Ident, target: Declaration) {
        self.references.note(part.origin(word.span), target);
    }

    fn error(&mut self, part: Part, code: Code, span: Span, message: String) -> &mut Diagnostic {
        self.errors.push(Diagnostic::new(code, &self.schema[part.source], span, message));
        self.errors.last_mut().expect("just pushed")
    }

    fn spelling(&self, part: Part, word: Ident) -> String {
        self.schema[part.source].slice(word.span).to_owned()
    }

    /// Reports a name that is taken, unless it is one of our additions, which gives way.
    fn duplicate(&mut self, part: Part, word: Ident, first: Option<Origin>) {
        if part.flags.is_empty() {
            let message = format!("`{}` is declared twice", self.spelling(part, word));
            let first = first.map(|first| (self.schema[first.source].clone(), first.span));
            let error = self.error(part, Code::Duplicate, word.span, message);
            first.map(|(source, span)| error.note(&source, span, "first declared here"));
        }
    }

    /// The declarations of a class. Nothing is made of those of a class whose ancestors are unknown.
    fn decls(&self, class: ClassId) -> impl Iterator<Item = (Part, &'a Decl)> + use<'a> {
        let parts = if self.unresolved.classes.contains(&class) {
            Vec::new()
        } else {
            self.parts[class.0 as usize].clone()
        };
        let files = parts.into_iter().zip(&self.units[class.0 as usize].files);
        files.flat_map(|(part, file)| file.decls.iter().map(move |decl| (part, decl)))
    }

    /// Reports that with this class the program passes [`PROGRAM_WORDS_MAX`].
    fn outgrown<T>(&mut self, class: ClassId) -> Option<T> {
        let (part, span) = (self.parts[class.0 as usize][0], self.schema[class].origin.span);
        let message = format!(
            "with this class, the defaults and tables of all classes take more than {} MB",
            PROGRAM_WORDS_MAX >> 18
        );
        self.error(part, Code::TooLarge, span, message).help(
            "Each subclass has its own copy of all that it inherits. Use a dynamic `array<Type>` for large tables.",
        );
        None
    }

    /// Reports that the game's `Core` lacks something.
    fn lacks<T>(&mut self, what: &str) -> Option<T> {
        let part = self.parts[self.schema.core.object.0 as usize][0];
        let span = self.schema[part.class].origin.span;
        self.error(part, Code::EngineMismatch, span, format!("`Core` must declare {what}"));
        None
    }
}
