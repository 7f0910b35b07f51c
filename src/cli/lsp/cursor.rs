//! A place in code that may be half typed, and what an expression would mean there.
//!
//! The place is read from the present text. Its class and its function are then looked up by name
//! in the last analysis, which may be some edits old.

use gen_lsp_types::TextDocumentPositionParams;

use super::declarations::class_of_file;
use super::outline::{Outline, Surroundings};
use super::positions::offset_of;
use super::scenarios;
use super::workspace::Workspace;
use crate::compile::{Analysis, Declaration};
use crate::schema::{ClassId, FuncId, Type};

/// A place in code, with what is known there.
pub struct Cursor<'a> {
    pub analysis: &'a Analysis,
    pub class: ClassId,
    pub function: Option<FuncId>,
    /// The `local` statements that are in force.
    pub locals: Vec<String>,
    /// The whole text, and the place in it.
    pub text: &'a str,
    pub offset: usize,
    pub outline: Outline,
    pub around: Surroundings,
}

impl<'a> Cursor<'a> {
    pub fn at(workspace: &'a Workspace, at: &TextDocumentPositionParams) -> Option<Cursor<'a>> {
        let (document, project) = workspace.find(&at.text_document.uri)?;
        let (analysis, source) = (project.analysis.as_ref()?, &document.source);
        let offset = offset_of(source, at.position) as usize;
        if document.is_scenario() {
            return scenarios::cursor_in_step(document, analysis, offset);
        }
        let class = class_of_file(&analysis.schema, &source.path)?;
        let outline = Outline::of(&source.text);
        let around = outline.surroundings(offset);
        let function = around.function_in(&analysis.schema, class);
        let body_start = around.body.map_or(offset, |body| body.start as usize);
        let locals = outline.local_statements(body_start, offset).map(str::to_owned).collect();
        Some(Cursor {
            analysis,
            class,
            function,
            locals,
            text: &source.text,
            offset,
            outline,
            around,
        })
    }

    /// The text of the chain of members and calls that ends at `end`.
    pub fn chain_before(&self, end: usize) -> Option<&'a str> {
        self.text.get(self.outline.chain_start(end)..end)
    }

    /// The type of an expression here, and what its last name means.
    pub fn probe(&self, expression: &str) -> Option<(Type, Option<Declaration>)> {
        let found =
            self.analysis.probe(self.class, self.function, &self.locals.join(" "), expression)?;
        Some((found.ty, found.target))
    }
}
