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
use crate::syntax::ast::File;
use crate::syntax::skim::{Item, skim};

/// Finds the error behind each faulty tree. A function for which none is found is left out.
pub fn causes(
    schema: &Schema,
    units: &[Unit],
    trees: &[Tree],
    diagnostics: &[Diagnostic],
) -> Map<FuncId, Diagnostic> {
    let mut causes = Map::default();
    if !trees.iter().any(|tree| tree.is_faulty) {
        return causes;
    }
    let files = units.iter().flat_map(|unit| &unit.files).map(|file| (file.source.id, &**file));
    let mut errors =
        ErrorIndex { schema, units, files: files.collect(), by_source: Map::default() };
    for error in diagnostics.iter().filter(|found| found.is_error()) {
        errors.by_source.entry(error.compiled.id).or_default().push(error);
    }
    let by_name = errors.errors_by_declared_name();
    for (index, tree) in trees.iter().enumerate() {
        let id = FuncId(index as u32);
        let origin = schema[id].origin;
        if tree.is_faulty
            && let Some(error) =
                errors.error_in(origin).or_else(|| errors.error_used_by(origin, &by_name))
        {
            causes.insert(id, error.clone());
        }
    }
    causes
}

/// The errors of a compilation, arranged to be found by the declaration that they are in.
struct ErrorIndex<'a> {
    schema: &'a Schema,
    units: &'a [Unit],
    files: Map<SourceId, &'a File>,
    /// The errors, by the text that was being compiled. One may lie in a file which that includes.
    by_source: Map<SourceId, Vec<&'a Diagnostic>>,
}

impl<'a> ErrorIndex<'a> {
    /// The text of the innermost declaration around `origin`.
    fn extent(&self, origin: Origin) -> Option<Span> {
        let extents = &self.files[&origin.source].extents;
        let around =
            extents.iter().filter(|extent| extent.range().contains(&(origin.span.start as usize)));
        around.min_by_key(|extent| extent.range().len()).copied()
    }

    /// The first error in the declaration at `origin`.
    fn error_in(&self, origin: Origin) -> Option<&'a Diagnostic> {
        self.error_within(&self.schema[origin.source], self.extent(origin)?)
    }

    /// The first error that lies in `extent` of `source`.
    fn error_within(&self, source: &Source, extent: Span) -> Option<&'a Diagnostic> {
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
        errors.iter().copied().find(is_here)
    }

    /// Finds the first word in the declaration at `origin` that has an error in `by_name`.
    fn error_used_by(
        &self,
        origin: Origin,
        by_name: &Map<Name, &'a Diagnostic>,
    ) -> Option<&'a Diagnostic> {
        let text = self.schema[origin.source].slice(self.extent(origin)?);
        let mut words = skim(text).filter(|&(item, _)| item == Item::Word);
        words.find_map(|(_, span)| {
            by_name.get(&self.schema.names.find(&text[span.range()])?).copied()
        })
    }

    /// The names of the variables and functions whose declarations have an error, with that error.
    fn errors_by_declared_name(&self) -> Map<Name, &'a Diagnostic> {
        let schema = self.schema;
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
            if let Some(error) = self.error_in(origin) {
                by_name.insert(name, error);
            }
        }
        // A declaration that did not parse has not declared its name.
        for file in self.units.iter().flat_map(|unit| &unit.files) {
            for &(name, extent) in &file.unparsed {
                if let Some(error) = self.error_within(&file.source, extent) {
                    by_name.insert(name, error);
                }
            }
        }
        by_name
    }
}
