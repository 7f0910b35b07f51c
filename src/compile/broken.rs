//! Finds, for each function that did not compile, the error that is to blame.
//!
//! Errors in a game's scripts are not shown, since the user cannot mend them and most are in code
//! that never runs. A function that has one is compiled to a fault, which quotes that error. So is
//! a function that uses a declaration with an error, though nothing is reported in its own text.
//!
//! The checker does not record why a tree is faulty, so the cause is found from the text. It is the
//! first error inside the function, or else that of the first faulty declaration whose name the
//! function mentions. The match is by name alone, so the second is a good guess and no more.

use super::tree::Tree;
use super::unit::Unit;
use crate::schema::{FuncId, Origin, Schema, Type};
use crate::source::{Code, Diagnostic, Map, Name, Source, SourceId, Span};
use crate::syntax::skim::{Item, skim};

/// The errors of a compilation, arranged to be found by the declaration that they are in.
#[derive(Default)]
pub struct Blame {
    /// The whole text of each declaration of each file.
    extents: Map<SourceId, Vec<Span>>,
    /// The errors, by the text that was being compiled. One may lie in a file which that includes.
    by_source: Map<SourceId, Vec<Diagnostic>>,
    /// The names of the variables and functions whose declarations have an error, with that error.
    by_name: Map<Name, Diagnostic>,
}

impl Blame {
    pub fn new(schema: &Schema, units: &[Unit], diagnostics: &[Diagnostic]) -> Blame {
        let mut blame = Blame::default();
        for file in units.iter().flat_map(|unit| &unit.files) {
            blame.extents.insert(file.source.id, file.extents.clone());
        }
        for error in diagnostics.iter().filter(|found| found.is_error()) {
            blame.by_source.entry(error.compiled.id).or_default().push(error.clone());
        }
        blame.by_name = blame.errors_by_declared_name(schema, units);
        blame
    }

    /// Finds the error behind each faulty tree. A function for which none is found is left out.
    pub fn causes(&self, schema: &Schema, trees: &[Tree]) -> Map<FuncId, Diagnostic> {
        let mut causes = Map::default();
        for (id, tree) in (0..).map(FuncId).zip(trees) {
            if tree.is_faulty
                && let Some(error) = self.cause(schema, schema[id].origin, &[])
            {
                causes.insert(id, error);
            }
        }
        causes
    }

    /// Finds the error behind the faulty function at `origin`. If its body has been checked only
    /// since, `later` has what that has found.
    pub fn cause(
        &self,
        schema: &Schema,
        origin: Origin,
        later: &[Diagnostic],
    ) -> Option<Diagnostic> {
        self.error_in(schema, origin)
            .or_else(|| later.iter().find(|found| found.is_error()))
            .or_else(|| self.error_used_by(schema, origin))
            .cloned()
    }

    /// The text of the innermost declaration around `origin`.
    fn extent(&self, origin: Origin) -> Option<Span> {
        let extents = &self.extents[&origin.source];
        let around =
            extents.iter().filter(|extent| extent.range().contains(&(origin.span.start as usize)));
        around.min_by_key(|extent| extent.range().len()).copied()
    }

    /// The first error in the declaration at `origin`.
    fn error_in(&self, schema: &Schema, origin: Origin) -> Option<&Diagnostic> {
        self.error_within(&schema[origin.source], self.extent(origin)?)
    }

    /// The first error that lies in `extent` of `source`.
    fn error_within(&self, source: &Source, extent: Span) -> Option<&Diagnostic> {
        let errors = self.by_source.get(&source.id)?;
        let is_inside = |error: &Diagnostic, span: Span| {
            let mut offsets = source.offsets_of(&error.source, span.start);
            offsets.any(|at| extent.range().contains(&(at as usize)))
        };
        // A missing `}` is reported at the next declaration, with a note at the `{` that is open.
        let is_here = |error: &&Diagnostic| match error.notes.first() {
            Some(&(note, _)) if error.code == Code::Syntax => is_inside(error, note),
            _ => is_inside(error, error.span),
        };
        errors.iter().find(is_here)
    }

    /// Finds the first word in the declaration at `origin` that names a faulty declaration.
    fn error_used_by(&self, schema: &Schema, origin: Origin) -> Option<&Diagnostic> {
        let text = schema[origin.source].slice(self.extent(origin)?);
        let mut words = skim(text).filter(|&(item, _)| item == Item::Word);
        words.find_map(|(_, span)| self.by_name.get(&schema.names.find(&text[span.range()])?))
    }

    fn errors_by_declared_name(&self, schema: &Schema, units: &[Unit]) -> Map<Name, Diagnostic> {
        let mut declarations = Vec::new();
        for field in schema.fields.iter().filter(|field| field.ty == Type::Error) {
            declarations.push((field.name, field.origin));
        }
        for function in &schema.functions {
            if function.returns == Type::Error
                || function.params.iter().any(|param| param.ty == Type::Error)
            {
                declarations.push((function.name, function.origin));
            }
        }
        let mut by_name = Map::default();
        for (name, origin) in declarations {
            if let Some(error) = self.error_in(schema, origin) {
                by_name.insert(name, error.clone());
            }
        }
        // A declaration that did not parse has not declared its name.
        for file in units.iter().flat_map(|unit| &unit.files) {
            for &(name, extent) in &file.unparsed {
                if let Some(error) = self.error_within(&file.source, extent) {
                    by_name.insert(name, error.clone());
                }
            }
        }
        by_name
    }
}
