//! The questions that an editor asks of an [`Analysis`], and the shortcuts that keep it quick.
//!
//! Between two analyses, an edited body can be checked alone, and so can a piece of an expression
//! that is still being typed. Both are checked against the declarations as they were analysed.

use std::sync::Arc;

use super::analysis::Analysis;
use super::declare::BodySyntax;
use super::references::{Declaration, References};
use super::scope::Scope;
use super::unit::ParseCache;
use super::{Package, check};
use crate::schema::{ClassId, FuncId, Function, FunctionKind, Origin, Schema, Type};
use crate::source::{Diagnostic, Name, Names, Source, SourceId, tidy};
use crate::syntax::{self, ast, included_paths};

impl ParseCache {
    /// Parses the scripts of `packages`. Those that include a file are left out, since that file
    /// can change without them.
    pub fn of(packages: &[Package]) -> ParseCache {
        let mut cache = ParseCache::empty();
        for source in packages.iter().flat_map(|package| &package.sources) {
            if included_paths(source).is_empty() {
                let mut errors = Vec::new();
                let file = syntax::parse_file(source, &mut cache.names, &mut errors);
                cache.files.insert(source.id, (Arc::new(file), errors));
            }
        }
        cache
    }
}

/// What an expression is.
pub struct Probed {
    pub ty: Type,
    /// What its last name means.
    pub target: Option<Declaration>,
}

impl Analysis {
    /// Checks `expression` as if it stood in `function`, or else anywhere in `class`, after the
    /// `local` statements in `locals`.
    pub fn probe(
        &self,
        class: ClassId,
        function: Option<FuncId>,
        locals: &str,
        expression: &str,
    ) -> Option<Probed> {
        let schema = &*self.schema;
        let source = Source::new("", format!("{locals} return {expression};"));
        let (mut names, mut errors) = (Names::extending(&schema.names), Vec::new());
        let statements = syntax::parse_statements(&source, &mut names, &mut errors)?;
        let (last, declarations) = statements.split_last()?;
        let ast::StmtKind::Return(Some(written)) = &last.kind else { return None };
        let bare = Function::bare(Name::NONE, Origin::default(), class, FunctionKind::Function);
        let mut references = References::new(true);
        let scope = Scope {
            schema,
            names: &names,
            class,
            source: &source,
            unresolved: &self.deferred.unresolved,
            errors: &mut errors,
            references: &mut references,
        };
        let function = function.map_or(&bare, |id| &schema[id]);
        let ty = check::type_of(scope, function, declarations, written);
        let name_end = source.text.trim_end_matches(['(', ')', ';']).len() as u32;
        let last_name = references.finish().into_iter().find(|used| used.at.span.end == name_end);
        Some(Probed { ty, target: last_name.map(|used| used.target) })
    }

    /// What the name at `offset` of a source means, if a use of a name stands there.
    pub fn declaration_at(&self, source: SourceId, offset: u32) -> Option<Declaration> {
        let following = self
            .references
            .partition_point(|used| (used.at.source, used.at.span.start) <= (source, offset));
        let used = self.references[..following].last()?;
        (used.at.source == source && offset < used.at.span.end).then_some(used.target)
    }

    /// Checks the body of one function or state alone, against the declarations as they were
    /// analysed. `edited` is the new text of its class, with any includes pasted in.
    ///
    /// Gives the mistakes of that body, and the syntax errors of its whole file. Gives `None` if
    /// the text no longer has the function with those parameters, which takes a new analysis.
    pub fn check_again(&self, id: FuncId, edited: &Arc<Source>) -> Option<Vec<Diagnostic>> {
        let schema = &*self.schema;
        let mut names = Names::extending(&schema.names);
        let mut diagnostics = Vec::new();
        let file = syntax::parse_file(edited, &mut names, &mut diagnostics);
        let (function, statements) = find_again(schema, &schema[id], &file)?;
        let mut references = References::new(false);
        let scope = Scope {
            schema,
            names: &names,
            class: function.class,
            source: edited,
            unresolved: &self.deferred.unresolved,
            errors: &mut diagnostics,
            references: &mut references,
        };
        check::body(scope, &function, &BodySyntax::Statements(statements));
        tidy(&mut diagnostics);
        Some(diagnostics)
    }
}

/// `function` with the places that it has in `file`, and its statements there.
fn find_again<'f>(
    schema: &Schema,
    function: &Function,
    file: &'f ast::File,
) -> Option<(Function, &'f [ast::Stmt])> {
    let state_name = function.state.map(|state| schema[state].name);
    let moved_to =
        |span| Function { origin: Origin { source: file.source.id, span }, ..function.clone() };
    let mut candidates: Vec<&ast::FunctionDecl> = Vec::new();
    for decl in &file.decls {
        match decl {
            ast::Decl::Function(declared) if state_name.is_none() => candidates.push(declared),
            ast::Decl::State(state) if state_name == Some(state.name.name) => {
                if function.kind == FunctionKind::StateCode {
                    return Some((moved_to(state.name.span), &state.code));
                }
                candidates.extend(&state.functions);
            }
            _ => {}
        }
    }
    // The overloads of an operator share a name, and are told apart by their order.
    let overloads = schema[function.class].operators.get(&function.name);
    let position = overloads
        .and_then(|ids| ids.iter().position(|&id| schema[id].origin == function.origin))
        .unwrap_or(0);
    candidates.retain(|declared| declared.name.name == function.name);
    let declared = candidates.get(position)?;

    let written: Vec<ast::Ident> = declared.params.iter().map(|var| var.names[0].name).collect();
    if !written.iter().map(|word| word.name).eq(function.params.iter().map(|param| param.name)) {
        return None;
    }
    let mut moved = moved_to(declared.name.span);
    for (param, word) in moved.params.iter_mut().zip(written) {
        param.span = word.span;
    }
    Some((moved, &declared.body))
}
