//! Goes to a definition, and finds references.

use gen_lsp_types::{Location, ReferenceParams, TextDocumentPositionParams};

use super::declarations::{AnalysedFile, family};
use super::positions::offset_of;
use super::scenarios;
use super::workspace::Workspace;
use crate::compile::{Analysis, Declaration};
use crate::schema::{Origin, Schema};
use crate::source::{Set, Span};
use crate::syntax::included_paths;

/// What the word at a position of a script or a scenario means, and the analysis that says so.
pub fn meaning<'w>(
    workspace: &'w Workspace,
    at: &TextDocumentPositionParams,
) -> Option<(&'w Analysis, Declaration)> {
    let (document, project) = workspace.find(&at.text_document.uri)?;
    let (analysis, offset) = (project.analysis.as_ref()?, offset_of(&document.source, at.position));
    let declaration = if document.is_scenario() {
        scenarios::meaning_at(document, analysis, offset)
    } else {
        AnalysedFile::find(analysis, &document.source.path)?.meaning_at(offset)
    };
    Some((analysis, declaration?))
}

pub fn definition(workspace: &Workspace, at: TextDocumentPositionParams) -> Option<Location> {
    let (document, project) = workspace.find(&at.text_document.uri)?;
    let (source, offset) = (&document.source, offset_of(&document.source, at.position));
    if let Some(entry) = scenarios::cast_entry_at(document, offset) {
        return workspace.location(source, entry);
    }
    let line = source.slice(source.line_span(source.line(offset)));
    let is_here = |path: &&str| line.trim_start().starts_with('#') && line.contains(path);
    if let Some(written) = included_paths(source).into_iter().find(is_here) {
        let mut found = project.own.iter().filter_map(|package| package.includes.get(written));
        return workspace.location(found.find_map(|file| file.as_ref().ok())?, Span::default());
    }
    let (analysis, declaration) = meaning(workspace, &at)?;
    let origin = declaration.origin(&analysis.schema);
    workspace.location(&analysis.schema[origin.source], origin.span)
}

pub fn references(workspace: &Workspace, params: ReferenceParams) -> Option<Vec<Location>> {
    let at = &params.text_document_position_params;
    let (mut analysis, mut declaration) = meaning(workspace, at)?;
    let (document, project) = workspace.find(&at.text_document.uri)?;
    // A game's own uses of a name are in bodies that have not been checked.
    let complete;
    let schema = &analysis.schema;
    let is_foreign = |it: &Declaration| !is_own(schema, it.origin(schema));
    if schema.foreign_engine
        && !document.is_scenario()
        && family(schema, declaration).iter().any(is_foreign)
    {
        complete = project.complete_analysis()?;
        analysis = &complete;
        let file = AnalysedFile::find(analysis, &document.source.path)?;
        declaration = file.meaning_at(offset_of(&document.source, at.position))?;
    }
    let places = occurrences(analysis, declaration, params.context.include_declaration);
    let locate = |origin: Origin| workspace.location(&analysis.schema[origin.source], origin.span);
    Some(places.into_iter().filter_map(locate).collect())
}

/// The places that use a declaration or one of its family, in the order of files and lines. A place
/// in a file that several classes include is given once.
pub fn occurrences(analysis: &Analysis, of: Declaration, with_declarations: bool) -> Vec<Origin> {
    let schema = &*analysis.schema;
    let key = |origin: Origin| (origin.source, origin.span);
    let declared: Vec<Origin> = family(schema, of).iter().map(|it| it.origin(schema)).collect();
    let targets: Set<_> = declared.iter().copied().map(key).collect();
    let uses = analysis.references.iter();
    let uses = uses.filter(|used| targets.contains(&key(used.target.origin(schema))));
    let mut places: Vec<Origin> = uses.map(|used| used.at).collect();
    places.extend(declared.into_iter().filter(|_| with_declarations));
    let in_file = |origin: &Origin| {
        let (file, span) = schema[origin.source].locate(origin.span);
        (file.path.clone(), span)
    };
    places.sort_by_cached_key(in_file);
    places.dedup_by_key(|origin| in_file(origin));
    places
}

/// Whether a place is in one of the user's classes.
pub fn is_own(schema: &Schema, place: Origin) -> bool {
    schema.classes.iter().any(|class| class.own && class.origin.source == place.source)
}
