//! Lists the symbols of a file or of the workspace, and tells what kind of name each word is.

use gen_lsp_types::{self as lsp, DocumentSymbol, SemanticToken};

use super::declarations::{AnalysedFile, all_declared, declared_in, kinds, spelling};
use super::hover::signature;
use super::outline::Outline;
use super::positions::{position_of, range_of};
use super::workspace::Workspace;
use crate::compile::{Declaration, is_package_name};
use crate::source::{Map, SourceId, Span};

pub const TOKEN_TYPES: [&str; 10] = [
    "class",
    "struct",
    "enum",
    "enumMember",
    "property",
    "method",
    "namespace",
    "macro",
    "variable",
    "label",
];
pub const TOKEN_MODIFIERS: [&str; 2] = ["declaration", "replicated"];

/// The most symbols that one search gives.
const MATCHES_MAX: usize = 200;

pub fn in_document(
    workspace: &Workspace,
    params: lsp::DocumentSymbolParams,
) -> Option<Vec<DocumentSymbol>> {
    let (document, project) = workspace.find(&params.text_document.uri)?;
    let analysis = project.analysis.as_ref()?;
    let file = AnalysedFile::find(analysis, &document.source.path)?;
    let outline = Outline::of(&file.file.text);
    let mut symbols: Vec<DocumentSymbol> = Vec::new();
    for declaration in declared_in(analysis, file.compiled.id) {
        let name = file.locate(declaration.origin(&analysis.schema));
        let Some(name) = name.filter(|name| !name.range().is_empty()) else { continue };
        let end = match declaration {
            Declaration::Local(_) => continue,
            Declaration::Function(_)
            | Declaration::State(_)
            | Declaration::Struct(_)
            | Declaration::Enum(_) => end_of_block(&outline, name.end as usize),
            _ => name.end as usize,
        };
        #[expect(deprecated, reason = "the field is deprecated, but must be given")]
        let symbol = DocumentSymbol {
            name: file.file.slice(name).to_owned(),
            detail: Some(signature(analysis, declaration)),
            kind: kinds(declaration).symbol,
            range: range_of(file.file, Span::new(name.start, end as u32)),
            selection_range: range_of(file.file, name),
            children: None,
            tags: None,
            deprecated: None,
        };
        let key = |at: lsp::Position| (at.line, at.character);
        match symbols.last_mut() {
            Some(outer) if key(symbol.range.end) <= key(outer.range.end) => {
                outer.children.get_or_insert_default().push(symbol)
            }
            _ => symbols.push(symbol),
        }
    }
    Some(symbols)
}

/// The end of the block that follows `at`. If a `;` comes first, there is none.
fn end_of_block(outline: &Outline, at: usize) -> usize {
    match outline.code[at..].find(['{', ';']).map(|length| at + length) {
        Some(open) if outline.code[open..].starts_with('{') => {
            (outline.closing(open) + 1).min(outline.code.len())
        }
        _ => at,
    }
}

/// The declarations with the query in their names: the user's first, and then the shortest.
pub fn in_workspace(
    workspace: &Workspace,
    params: lsp::WorkspaceSymbolParams,
) -> Vec<lsp::SymbolInformation> {
    let query = params.query.to_ascii_lowercase();
    let mut found = Vec::new();
    for analysis in workspace.projects.iter().flat_map(|project| &project.analysis) {
        let schema = &*analysis.schema;
        let classes: Map<SourceId, _> =
            schema.classes.iter().map(|it| (it.origin.source, it)).collect();
        for declaration in all_declared(schema) {
            let (name, origin) = (spelling(schema, declaration), declaration.origin(schema));
            if name.to_ascii_lowercase().contains(&query)
                && let Some(class) = classes.get(&origin.source)
            {
                let (source, container) = (&schema[origin.source], schema.text(class.name));
                let order = (!class.own, name.len(), name, container, &source.path, origin.span);
                found.push((order, source, declaration));
            }
        }
    }
    found.sort_by_key(|it| it.0);
    found.dedup_by_key(|it| it.0);
    let mut symbols = Vec::new();
    for ((_, _, name, container, _, span), source, declaration) in
        found.into_iter().take(MATCHES_MAX)
    {
        let Some(location) = workspace.location(source, span) else { continue };
        let base_symbol_information = lsp::BaseSymbolInformation {
            name: name.to_owned(),
            kind: kinds(declaration).symbol,
            tags: None,
            container_name: Some(container.to_owned()),
        };
        #[expect(deprecated, reason = "the field is deprecated, but must be given")]
        symbols.push(lsp::SymbolInformation {
            location,
            base_symbol_information,
            deprecated: None,
        });
    }
    symbols
}

pub fn tokens(
    workspace: &Workspace,
    params: lsp::SemanticTokensParams,
) -> Option<lsp::SemanticTokens> {
    let (document, project) = workspace.find(&params.text_document.uri)?;
    let analysis = project.analysis.as_ref()?;
    let schema = &*analysis.schema;
    let file = AnalysedFile::find(analysis, &document.source.path)?;
    let mut data = Vec::new();
    // The protocol gives each token's place as its distance from the one before.
    let mut previous = lsp::Position::default();
    for NameInFile { span, declaration, is_declared_here } in names_in(&file) {
        let start = position_of(file.file, span.start);
        let is_replicated = match declaration {
            Declaration::Field(id) => schema[id].rule.is_some(),
            Declaration::Function(id) => schema[id].rule.is_some(),
            _ => false,
        };
        let line_start = if start.line == previous.line { previous.character } else { 0 };
        data.push(SemanticToken {
            delta_line: start.line - previous.line,
            delta_start: start.character - line_start,
            length: span.end - span.start,
            token_type: TOKEN_TYPES.iter().position(|&it| it == kinds(declaration).token)? as u32,
            token_modifiers_bitset: u32::from(is_declared_here) | u32::from(is_replicated) << 1,
        });
        previous = start;
    }
    Some(lsp::SemanticTokens { result_id: None, data })
}

/// A word that declares something, or that uses it.
struct NameInFile {
    span: Span,
    declaration: Declaration,
    is_declared_here: bool,
}

/// The names in a file, each once and in their order. Operators are left out.
fn names_in(file: &AnalysedFile<'_>) -> Vec<NameInFile> {
    let analysis = file.analysis;
    let mut names = Vec::new();
    for declaration in declared_in(analysis, file.compiled.id) {
        if let Some(span) = file.locate(declaration.origin(&analysis.schema)) {
            names.push(NameInFile { span, declaration, is_declared_here: true });
        }
    }
    for used in analysis.references.iter().filter(|used| used.at.source == file.compiled.id) {
        if let Some(span) = file.locate(used.at) {
            names.push(NameInFile { span, declaration: used.target, is_declared_here: false });
        }
    }
    names.retain(|name| is_package_name(file.file.slice(name.span)));
    names.sort_by_key(|name| name.span.start);
    names.dedup_by_key(|name| name.span.start);
    names
}
