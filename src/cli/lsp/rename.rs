//! Renames a declaration with all of its uses, or says why that would not be safe.
//!
//! Much in UnrealScript is found by name at run time: states, properties, settings and commands.
//! The compiler cannot see those uses. So a rename is refused if anything may know the old name
//! that would not be changed with it, or if the new name may mean something already.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use gen_lsp_types::{RenameParams, TextEdit, WorkspaceEdit};

use super::declarations::{all_declared, family, spelling};
use super::navigation::{is_own, meaning, occurrences};
use super::outline::{Outline, has_word};
use super::project::Project;
use super::workspace::Workspace;
use crate::cli::files;
use crate::compile::{Analysis, Declaration, is_package_name};
use crate::schema::{Flags, Origin, Schema};
use crate::source::{Names, Source};
use crate::syntax::skim::{Item, skim};

pub fn rename(workspace: &Workspace, params: RenameParams) -> Result<WorkspaceEdit, String> {
    let (at, new) = (&params.text_document_position_params, params.new_name.as_str());
    let nothing = || "There is nothing here to rename.".to_owned();
    let (analysis, declaration) = meaning(workspace, at).ok_or_else(nothing)?;
    let (_, project) = workspace.find(&at.text_document.uri).ok_or_else(nothing)?;
    let schema = &*analysis.schema;
    let old = spelling(schema, declaration);
    let places = occurrences(analysis, declaration, true);

    let is_local = matches!(declaration, Declaration::Local(_));
    let obstacle = (family(schema, declaration).into_iter())
        .find_map(|member| reason_to_keep_name(schema, member))
        .or_else(|| analysis.has_errors().then(|| "an error may hide some of its uses".to_owned()))
        .or_else(|| reason_against_new_name(analysis, declaration, &places, new))
        .or_else(|| find_unseen_use(project, old).filter(|_| !is_local));
    if let Some(why) = obstacle {
        return Err(format!("`{old}` cannot be renamed safely: {why}."));
    }
    let mut changes: HashMap<_, Vec<TextEdit>> = HashMap::new();
    for place in places {
        let location = workspace.location(&schema[place.source], place.span).ok_or_else(nothing)?;
        let edit = TextEdit { range: location.range, new_text: new.to_owned() };
        changes.entry(location.uri).or_default().push(edit);
    }
    Ok(WorkspaceEdit { changes: Some(changes), ..WorkspaceEdit::default() })
}

fn reason_to_keep_name(schema: &Schema, declaration: Declaration) -> Option<String> {
    let origin = declaration.origin(schema);
    let flags = match declaration {
        Declaration::Field(id) => schema[id].flags,
        Declaration::Function(id) => schema[id].flags,
        _ => Flags::empty(),
    };
    let is_included =
        schema[origin.source].locate(origin.span).0.path != schema[origin.source].path;
    let why = match declaration {
        _ if !is_own(schema, origin) => "the engine or the game declares it",
        _ if is_included => "it is declared in an included file, for each class that includes that",
        _ if !is_package_name(spelling(schema, declaration)) => "it is an operator",
        Declaration::Class(_) => "its file, and maps and settings, know a class by its name",
        Declaration::Label(_) | Declaration::State(_) => "it is found by name at run time",
        _ if flags.intersects(Flags::CONFIG | Flags::LOCALIZED) => "settings files name it",
        _ if flags.contains(Flags::EDITABLE) => "maps store its value under its name",
        _ if flags.contains(Flags::EXEC) => "players type its name, and bind keys to it",
        _ if flags.contains(Flags::NATIVE) => "the engine binds it by its name",
        _ => return None,
    };
    Some(why.to_owned())
}

fn reason_against_new_name(
    analysis: &Analysis,
    declaration: Declaration,
    places: &[Origin],
    new: &str,
) -> Option<String> {
    let schema = &*analysis.schema;
    let is_word = is_package_name(new) && !new.starts_with(|first: char| first.is_ascii_digit());
    if !is_word || Names::new().find(new).is_some() {
        return Some(format!("`{new}` is not a name that a script can declare"));
    }
    if new.eq_ignore_ascii_case(spelling(schema, declaration)) {
        return None;
    }
    let is_taken = match declaration {
        Declaration::Local(origin) => is_used_in_function(schema, origin, new)?,
        _ => is_used_near_member(schema, declaration, places, new)?,
    };
    is_taken.then(|| format!("`{new}` means something else there already"))
}

/// Whether the function that declares `local` has the word `new`, in its header or its body. A
/// local hides other names only there.
fn is_used_in_function(schema: &Schema, local: Origin, new: &str) -> Option<bool> {
    let outline = Outline::of(&schema[local.source].text);
    let at = local.span.start as usize;
    // A parameter stands before its function's body.
    let opening = || outline.code[at..].find('{').map(|length| at + length + 1);
    let body = outline.surroundings(at).body.or_else(|| outline.surroundings(opening()?).body)?;
    let header = outline.code[..body.start as usize].rfind([';', '}', '{']).unwrap_or(0);
    Some(has_word(&outline.code[header..body.end as usize], new))
}

/// Whether `new` is the name of a class, is declared above or below the class of `member`, or is a
/// word in any file that has one of its `places`.
fn is_used_near_member(
    schema: &Schema,
    member: Declaration,
    places: &[Origin],
    new: &str,
) -> Option<bool> {
    let home = member.origin(schema).source;
    let class = schema.class_ids().find(|&class| schema[class].origin.source == home)?;
    let is_related = |other| schema.descends(class, other) || schema.descends(other, class);
    let related = schema.class_ids().filter(|&other| is_related(other));
    let sources: Vec<_> = related.map(|class| schema[class].origin.source).collect();
    for other in all_declared(schema) {
        if spelling(schema, other).eq_ignore_ascii_case(new)
            && (sources.contains(&other.origin(schema).source)
                || matches!(other, Declaration::Class(_)))
        {
            return Some(true);
        }
    }
    let mut by_file = places.chunk_by(|a, b| a.source == b.source);
    Some(by_file.any(|same| has_word(&Outline::of(&schema[same[0].source].text).code, new)))
}

/// Looks for the name where the compiler does not resolve it: as a literal, inside the value of a
/// default, and in a scenario beside the scripts.
fn find_unseen_use(project: &Project, name: &str) -> Option<String> {
    let analysis = project.analysis.as_ref()?;
    let schema = &*analysis.schema;
    let said = |source: &Arc<Source>, at: u32| {
        let (file, line) = source.file_and_line(at);
        let file = Path::new(&file.path).file_name().unwrap_or_default().display();
        format!("line {line} of {file} may use it by name")
    };
    for class in schema.classes.iter().filter(|class| class.own) {
        let source = &schema[class.origin.source];
        let mut is_in_defaults = false;
        for (item, span) in skim(&source.text) {
            let text = source.slice(span);
            is_in_defaults |= text.eq_ignore_ascii_case("defaultproperties");
            let is_unresolved = || analysis.declaration_at(source.id, span.start).is_none();
            if text.rsplit('.').next().is_some_and(|last| last.eq_ignore_ascii_case(name))
                && (item != Item::Word || (is_in_defaults && is_unresolved()))
            {
                return Some(said(source, span.start));
            }
        }
    }
    let folders = project.inputs.packages.iter();
    for path in folders.flat_map(|folder| files::scenarios_below(&folder.path).unwrap_or_default())
    {
        let Ok(scenario) = files::read(&path) else { continue };
        for line in 1..=scenario.text.lines().count() as u32 {
            let span = scenario.line_span(line);
            if has_word(scenario.slice(span), name) {
                return Some(said(&scenario, span.start));
            }
        }
    }
    None
}
