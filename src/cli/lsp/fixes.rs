//! Quick fixes: edits that follow a diagnostic's advice.

use std::collections::HashMap;
use std::sync::Arc;

use gen_lsp_types::{CodeAction, CodeActionKind, CodeActionParams, TextEdit, WorkspaceEdit};

use super::declarations::{AnalysedFile, spelling};
use super::navigation::is_own;
use super::outline::Outline;
use super::positions::range_of;
use super::workspace::Workspace;
use crate::compile::{Analysis, Declaration};
use crate::schema::{Origin, Schema};
use crate::source::{Code, Diagnostic, Source, Span};
use crate::syntax::skim::{Item, is_in_word, skim};

/// One edit, with what the editor calls it.
struct QuickFix {
    title: String,
    source: Arc<Source>,
    span: Span,
    text: String,
}

impl QuickFix {
    fn insertion(title: String, source: &Arc<Source>, at: usize, text: String) -> QuickFix {
        QuickFix { title, source: source.clone(), span: Span::from(at..at), text }
    }
}

pub fn quick_fixes(workspace: &Workspace, params: CodeActionParams) -> Option<Vec<CodeAction>> {
    let document = workspace.document(&params.text_document.uri)?;
    let project = document.project.map(|index| &workspace.projects[index]);
    let analysis = project.and_then(|project| project.analysis.as_ref());
    let mut actions = Vec::new();
    for found in project.iter().flat_map(|it| &it.diagnostics).chain(&document.errors) {
        let range = range_of(&found.source, found.span);
        let is_near =
            range.start.line <= params.range.end.line && params.range.start.line <= range.end.line;
        if found.source.path != document.source.path || !is_near || found.is_allowed() {
            continue;
        }
        let for_network = analysis.and_then(|analysis| for_network(analysis, found));
        let allowance = allow(found).filter(|_| !document.is_scenario());
        for fix in [respell(found), for_network, allowance].into_iter().flatten() {
            let Some(location) = workspace.location(&fix.source, fix.span) else { continue };
            let edit = TextEdit { range: location.range, new_text: fix.text };
            let changes = Some(HashMap::from([(location.uri, vec![edit])]));
            actions.push(CodeAction {
                title: fix.title,
                kind: Some(CodeActionKind::QuickFix),
                diagnostics: Some(vec![workspace.convert(found)]),
                edit: Some(WorkspaceEdit { changes, ..WorkspaceEdit::default() }),
                ..CodeAction::default()
            });
        }
    }
    Some(actions)
}

/// Follows a "Did you mean". Of the words that the diagnostic covers, the nearest one is replaced.
fn respell(found: &Diagnostic) -> Option<QuickFix> {
    let (right, _) = found.advice().split_once("Did you mean `")?.1.split_once('`')?;
    let covered = found.source.slice(found.span);
    let all = covered.split(|letter: char| !letter.is_ascii() || !is_in_word(letter as u8));
    let distance = |word: &&str| strsim::osa_distance(&word.to_lowercase(), &right.to_lowercase());
    let wrong = all.filter(|word| !word.is_empty()).min_by_key(distance)?;
    let start = found.span.start as usize + covered.rfind(wrong)?;
    right.bytes().all(is_in_word).then(|| QuickFix {
        title: format!("Change to `{right}`"),
        source: found.source.clone(),
        span: Span::from(start..start + wrong.len()),
        text: right.to_owned(),
    })
}

/// Puts a comment above the line of a warning, which silences it.
fn allow(found: &Diagnostic) -> Option<QuickFix> {
    let (line, name) = (found.source.line_span(found.line()), found.code.name());
    let text = found.source.slice(line);
    let indent = &text[..text.len() - text.trim_start().len()];
    let comment = format!("{indent}// uscript: allow({name})\n");
    let title = format!("Allow `{name}` here");
    (!found.is_error())
        .then(|| QuickFix::insertion(title, &found.source, line.start as usize, comment))
}

/// The fix for a lint about what a client skips, or about what is never sent.
fn for_network(analysis: &Analysis, found: &Diagnostic) -> Option<QuickFix> {
    let schema = &*analysis.schema;
    let file = AnalysedFile::find(analysis, &found.source.path)?;
    // The lint is at the name, or at the end of a chain that leads to it.
    let covered = found.source.slice(found.span);
    let name_end = found.span.start + covered.find(['(', '[']).unwrap_or(covered.len()) as u32;
    let declaration = file.meaning_at(name_end).filter(|it| is_own(schema, it.origin(schema)))?;
    match found.code {
        Code::NonSimulatedReceiver
        | Code::OverrideDropsSimulated
        | Code::NonSimulatedResult
        | Code::NonSimulatedState => make_simulated(schema, declaration),
        Code::UnreplicatedVariable => replicate(schema, declaration, "Role == ROLE_Authority"),
        Code::UnlistedRpc => replicate(schema, declaration, "Role < ROLE_Authority"),
        _ => None,
    }
}

/// Puts `simulated` before the keyword that declares a function or a state.
fn make_simulated(schema: &Schema, declaration: Declaration) -> Option<QuickFix> {
    let Origin { source, span } = declaration.origin(schema);
    let code = Outline::of(&schema[source].text).code.to_ascii_lowercase();
    let header = code[..span.start as usize].rfind([';', '{', '}']).map_or(0, |at| at + 1);
    let mut words = skim(&code[header..span.start as usize]).map(|it| it.1.start as usize + header);
    let is_keyword =
        |&at: &usize| ["function", "event", "state"].iter().any(|it| code[at..].starts_with(it));
    let title = format!("Make `{}` simulated", spelling(schema, declaration));
    Some(QuickFix::insertion(
        title,
        &schema[source],
        words.find(is_keyword)?,
        "simulated ".to_owned(),
    ))
}

/// Adds a statement to the replication block of the declaring class. A class that has no block gets
/// one after its last variable.
fn replicate(schema: &Schema, declaration: Declaration, condition: &str) -> Option<QuickFix> {
    let name = spelling(schema, declaration);
    let source = &schema[declaration.origin(schema).source];
    let title = format!("Add `{name}` to the replication block");
    let outline = Outline::of(&source.text);
    let statement = format!("    reliable if ({condition})\n        {name};\n");
    let is_block = |&at: &usize| outline.code[at..].trim_start().starts_with('{');
    if let Some(block) = ends_of_word(source, "replication").find(is_block) {
        let close = outline.closing(block + outline.code[block..].find('{')?);
        return Some(QuickFix::insertion(title, source, close, statement));
    }
    let at = line_after_variables(source, &outline)?;
    Some(QuickFix::insertion(title, source, at, format!("\nreplication\n{{\n{statement}}}\n")))
}

/// The start of the line after a class's last `var`, or else after its `class` declaration.
fn line_after_variables(source: &Source, outline: &Outline) -> Option<usize> {
    let last =
        ends_of_word(source, "var").last().or_else(|| ends_of_word(source, "class").next())?;
    let mut ends = outline.code[last..].match_indices(';').map(|(length, _)| last + length);
    // The last `var` may be in a struct, and then the line after that struct is wanted.
    let is_outside = |&end: &usize| {
        outline.code[..end].matches('{').count() == outline.code[..end].matches('}').count()
    };
    let end = ends.find(is_outside)?;
    Some(end + source.text[end..].find('\n')? + 1)
}

/// The offset after each place where the code has the word `wanted`.
fn ends_of_word(source: &Source, wanted: &str) -> impl Iterator<Item = usize> {
    skim(&source.text)
        .filter(move |&(item, span)| {
            item == Item::Word && source.slice(span).eq_ignore_ascii_case(wanted)
        })
        .map(|(_, span)| span.end as usize)
}
