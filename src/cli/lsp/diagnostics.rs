//! Sends the editor the errors and the lints of each file.
//!
//! After an analysis they are sent for every file whose diagnostics or text have changed. After an
//! edit that stays inside one body, that body is checked alone, and the file's other diagnostics
//! are only moved along.

use std::collections::BTreeMap;

use gen_lsp_types as lsp;
use lsp_server::Notification;

use super::declarations::class_of_file;
use super::outline::Outline;
use super::positions::range_of;
use super::project::is_on_disk;
use super::workspace::Workspace;
use crate::source::{Diagnostic, Span};

impl Workspace {
    pub fn publish_all(&mut self) {
        let mut by_path: BTreeMap<String, Vec<lsp::Diagnostic>> = BTreeMap::new();
        let known = self.published.keys().chain(self.documents.keys());
        by_path.extend(known.map(|path| (path.clone(), Vec::new())));
        let of_scripts = self.projects.iter().flat_map(|project| &project.diagnostics);
        let of_scenarios = self.documents.values().flat_map(|document| &document.errors);
        for found in of_scripts.chain(of_scenarios) {
            if !found.is_allowed() && is_on_disk(&found.source.path) {
                let list = by_path.entry(found.source.path.clone()).or_default();
                let new = self.convert(found);
                // Two projects may have a package in common.
                if !list.contains(&new) {
                    list.push(new);
                }
            }
        }
        for (path, list) in by_path {
            if self.documents.contains_key(&path) || self.published.get(&path) != Some(&list) {
                self.publish(path, list);
            }
        }
    }

    /// Checks the edited body of a file, and sends the file's diagnostics. It gives `None` if the
    /// text differs from the analysed one in anything but the inside of one body.
    pub fn publish_edited_body(&mut self, path: &str) -> Option<()> {
        let document = &self.documents[path];
        let (after, project) = (&document.source, &self.projects[document.project?]);
        let analysis = project.analysis.as_ref()?;
        let (before, pasted) = project.before_and_after(after)?;

        // The first difference must be in a body, and all after that body must be the same.
        let (old, new) = (before.text.as_bytes(), after.text.as_bytes());
        let same_start = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let old_place = Outline::of(&before.text).surroundings(same_start);
        let new_place = Outline::of(&after.text).surroundings(same_start);
        let (old_body, new_body) = (old_place.body?, new_place.body?);
        if old[old_body.end as usize..] != new[new_body.end as usize..] {
            return None;
        }
        let class = class_of_file(&analysis.schema, path)?;
        let function = old_place.function_in(&analysis.schema, class)?;
        let mut all = analysis.check_again(function, &pasted)?;

        // The body's diagnostics are the new ones. The others stay, and move with their text.
        let touches = |body: Span, found: &Diagnostic| {
            (body.start..=body.end).contains(&found.span.start) && found.source.path == path
        };
        all.retain(|found| touches(new_body, found));
        let moved = |at: u32| if at < old_body.end { at } else { at - old_body.end + new_body.end };
        for found in &project.diagnostics {
            if found.source.path == path && !touches(old_body, found) {
                let span = Span::new(moved(found.span.start), moved(found.span.end));
                let (source, notes) = (after.clone(), Vec::new());
                all.push(Diagnostic { source, span, notes, ..found.clone() });
            }
        }
        let list = all.iter().filter(|it| !it.is_allowed()).map(|it| self.convert(it)).collect();
        self.publish(path.to_owned(), list);
        Some(())
    }

    fn publish(&mut self, path: String, diagnostics: Vec<lsp::Diagnostic>) {
        let Some(uri) = self.uri_of(&path) else { return };
        let version = self.documents.get(&path).map(|document| document.version);
        let params = lsp::PublishDiagnosticsParams { uri, version, diagnostics };
        self.outbox.push(Notification::new("textDocument/publishDiagnostics".to_owned(), &params));
        if params.diagnostics.is_empty() {
            self.published.remove(&path);
        } else {
            self.published.insert(path, params.diagnostics);
        }
    }

    pub fn convert(&self, found: &Diagnostic) -> lsp::Diagnostic {
        let mut related = Vec::new();
        for (span, note) in &found.notes {
            if let Some(location) = self.location(&found.source, *span) {
                related.push(lsp::DiagnosticRelatedInformation { location, message: note.clone() });
            }
        }
        let severity = if found.is_error() {
            lsp::DiagnosticSeverity::Error
        } else {
            lsp::DiagnosticSeverity::Warning
        };
        lsp::Diagnostic {
            range: range_of(&found.source, found.span),
            severity: Some(severity),
            code: Some(lsp::Code::String(found.code.name().to_owned())),
            source: Some("uscript".to_owned()),
            message: lsp::Message::String(format!("{}\n{}", found.message, found.advice())),
            related_information: Some(related).filter(|notes| !notes.is_empty()),
            ..lsp::Diagnostic::default()
        }
    }
}
