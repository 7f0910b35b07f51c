//! Finds, for each function that did not compile, the error that is to blame.
//!
//! Errors in a game's scripts are not shown, since the user cannot mend them and most are in code
//! that never runs. A function that has one is compiled to a fault, which quotes that error. So is
//! a function that uses a declaration with an error, though nothing is reported in its own text.

use super::tree::Tree;
use super::unit::Unit;
use crate::schema::{FuncId, Origin, Schema, Type};
use crate::source::{Code, Diagnostic, Map, Name, Source, SourceId, Span};
use crate::syntax::ast::File;
use crate::syntax::skim::{Item, skim};

/// The error behind each faulty tree, where one can be found.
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
    let files = units.iter().flat_map(|unit| &unit.files).map(|file| (file.source.id, file));
    let mut blame = Blame { schema, units, files: files.collect(), errors: Map::default() };
    for error in diagnostics.iter().filter(|found| found.is_error()) {
        blame.errors.entry(error.compiled.id).or_default().push(error);
    }
    let spoiled = blame.spoiled_names();
    for (index, tree) in trees.iter().enumerate() {
        let id = FuncId(index as u32);
        let origin = schema[id].origin;
        if tree.is_faulty
            && let Some(error) =
                blame.error_in(origin).or_else(|| blame.error_used_by(origin, &spoiled))
        {
            causes.insert(id, error.clone());
        }
    }
    causes
}

struct Blame<'a> {
    schema: &'a Schema,
    units: &'a [Unit],
    files: Map<SourceId, &'a File>,
    /// By the text that was being compiled.
    errors: Map<SourceId, Vec<&'a Diagnostic>>,
}

impl<'a> Blame<'a> {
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

    fn error_within(&self, source: &Source, extent: Span) -> Option<&'a Diagnostic> {
        let errors = self.errors.get(&source.id)?;
        let is_inside = |error: &Diagnostic, span: Span| {
            source
                .offsets_of(&error.source, span.start)
                .any(|at| extent.range().contains(&(at as usize)))
        };
        // A missing `}` is reported at the next declaration, with a note at the `{` that is open.
        let is_here = |error: &&Diagnostic| match error.notes.first() {
            Some(&(note, _)) if error.code == Code::Syntax => is_inside(error, note),
            _ => is_inside(error, error.span),
        };
        errors.iter().copied().find(is_here)
    }

    /// The error of the first spoiled declaration that the text of the one at `origin` names.
    fn error_used_by(
        &self,
        origin: Origin,
        spoiled: &Map<Name, &'a Diagnostic>,
    ) -> Option<&'a Diagnostic> {
        let text = self.schema[origin.source].slice(self.extent(origin)?);
        let mut words = skim(text).filter(|&(item, _)| item == Item::Word);
        words.find_map(|(_, span)| {
            spoiled.get(&self.schema.names.find(&text[span.range()])?).copied()
        })
    }

    /// The variables and functions whose declarations have an error, with that error.
    fn spoiled_names(&self) -> Map<Name, &'a Diagnostic> {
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
        let mut spoiled = Map::default();
        for (name, origin) in declarations {
            spoiled.extend(self.error_in(origin).map(|error| (name, error)));
        }
        // A declaration that did not parse has not declared its name.
        for file in self.units.iter().flat_map(|unit| &unit.files) {
            for &(name, extent) in &file.unparsed {
                spoiled.extend(self.error_within(&file.source, extent).map(|error| (name, error)));
            }
        }
        spoiled
    }
}
