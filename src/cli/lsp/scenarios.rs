//! What the language server does for scenario files.
//!
//! A scenario is checked as `uscript run` would check it, short of playing it. Its steps are
//! script, in which each actor and client is a variable. So inside a step the cursor is one in
//! code, with a `local` for each of those.

use std::path::Path;

use gen_lsp_types::CompletionItemKind;

use super::completion::Candidates;
use super::cursor::Cursor;
use super::outline::{Outline, Surroundings, word_at, words};
use super::workspace::{Document, Workspace};
use crate::cli::Failure;
use crate::cli::files::{folder_of, scenarios_in};
use crate::cli::load::Target;
use crate::compile::{Analysis, Declaration, is_package_name};
use crate::scenario::{Plan, Scenario, keys_of};
use crate::schema::{ClassId, Schema};
use crate::source::Span;

const SCRIPT_KEYS: [&str; 3] = ["do", "expect", "agree"];

/// The keys that name a class, each with what that class must descend from.
const CLASS_KEYS: [(&str, &str); 5] = [
    ("class", "Engine.Actor"),
    ("game", "Engine.GameInfo"),
    ("mutators", "Engine.Mutator"),
    ("controller", "Engine.PlayerController"),
    ("pawn", "Engine.Pawn"),
];

/// An actor or a client that steps can name.
pub struct CastMember {
    name: String,
    class: String,
    /// Where its name is given.
    span: Span,
}

/// Reads and binds an open scenario, and leaves the results in its document.
pub fn check(workspace: &mut Workspace, path: &str) {
    let source = workspace.documents[path].source.clone();
    let folder = folder_of(Path::new(path));
    // An editor may send any TOML file, such as a `Cargo.toml`.
    let is_listed = |all: Vec<_>| all.contains(&Path::new(path).to_owned());
    if Path::new(path).exists() && !scenarios_in(folder).is_ok_and(is_listed) {
        return;
    }
    let target = match Target::of_text(&source, folder, workspace.engine()) {
        Ok(target) => target,
        Err(Failure::Diagnostics(errors)) => {
            workspace.document_mut(path).errors = errors;
            return;
        }
        Err(failure) => return workspace.complain(failure),
    };
    let project = workspace.project_of(target.inputs);
    let mut cast = cast_of(&target.scenario);
    workspace.analyse_stale_projects();
    let mut errors = Vec::new();
    if let Some(game) = project.and_then(|index| workspace.projects[index].game()) {
        match Plan::new(target.scenario, game.clone()) {
            Ok(plan) => {
                errors = plan.check_settings();
                let schema = &game.program().schema;
                for (name, class) in &plan.variables {
                    if let Some(member) = cast.iter_mut().find(|member| member.name == *name) {
                        member.class = schema.class_name(*class).to_owned();
                    }
                }
            }
            Err(found) => errors = found,
        }
    }
    let document = workspace.document_mut(path);
    document.project = project;
    document.errors = errors;
    document.cast = cast;
}

fn cast_of(scenario: &Scenario) -> Vec<CastMember> {
    let mut cast = Vec::new();
    for client in &scenario.clients {
        let class = client.controller.as_ref().map_or("PlayerController", |it| &it.value);
        let name = &client.name;
        cast.push(CastMember {
            name: name.value.clone(),
            class: class.to_owned(),
            span: name.span,
        });
    }
    for actor in &scenario.actors {
        if let Some(name) = &actor.name {
            let class = actor.class.value.clone();
            cast.push(CastMember { name: name.value.clone(), class, span: name.span });
        }
    }
    cast
}

/// Where in the TOML a place is.
#[derive(Default)]
struct TomlPlace<'t> {
    /// The name in the last `[[header]]`.
    table: &'t str,
    /// Where the line of that header starts.
    table_start: usize,
    /// The key in whose value it is, and where that value starts.
    value: Option<(&'t str, usize)>,
}

impl TomlPlace<'_> {
    fn of(text: &str, offset: usize) -> TomlPlace<'_> {
        let (mut place, mut start, mut is_in_long_string) = (TomlPlace::default(), 0, false);
        for line in text[..offset].split('\n') {
            if !is_in_long_string {
                let is_header = line.trim_start().starts_with('[');
                if is_header {
                    place.table = line.trim().trim_matches(['[', ']']);
                    place.table_start = start;
                }
                let key = line.split_once('=').map(|it| it.0).filter(|key| !key.contains('#'));
                place.value = key.map(|key| (key.trim(), start + key.len() + 1));
            }
            let quotes = line.matches("'''").count() + line.matches("\"\"\"").count();
            is_in_long_string ^= quotes % 2 == 1;
            start += line.len() + 1;
        }
        place
    }
}

/// The cursor, if `offset` is in the script of a step.
pub fn cursor_in_step<'a>(
    document: &'a Document,
    analysis: &'a Analysis,
    offset: usize,
) -> Option<Cursor<'a>> {
    let whole = document.source.text.as_str();
    let (_, value) = TomlPlace::of(whole, offset).value.filter(|it| SCRIPT_KEYS.contains(&it.0))?;
    let start = offset - whole[value..offset].trim_start_matches([' ', '"', '\'']).len();
    let line_end = whole[offset..].find('\n').map_or(whole.len(), |length| offset + length);
    let (text, offset) = (&whole[start..line_end], offset - start);
    let outline = Outline::of(text);
    let cast = document.cast.iter().filter(|member| is_package_name(&member.name));
    let mut locals: Vec<String> =
        cast.map(|it| format!("local {} {};", it.class, it.name)).collect();
    locals.extend(outline.local_statements(0, offset).map(str::to_owned));
    let around = Surroundings { body: Some(Span::from(0..text.len())), ..Surroundings::default() };
    let class = analysis.schema.class_by_path("Engine.LevelInfo", None)?;
    Some(Cursor { analysis, class, function: None, locals, text, offset, outline, around })
}

/// Offers what can stand at a place outside the steps' script.
pub fn add_candidates(document: &Document, offset: usize, candidates: &mut Candidates<'_>) {
    let text = document.source.text.as_str();
    let place = TomlPlace::of(text, offset);
    let schema = candidates.analysis.map(|analysis| &*analysis.schema);
    let key = place.value.map(|(key, _)| key);
    let line = text[..offset].rsplit('\n').next().unwrap_or_default();
    let mut keys = keys_of(key.unwrap_or(place.table));
    if line.trim_start().starts_with('[') {
        keys = vec!["actor", "client", "step"];
    }
    for key in keys {
        candidates.add_word(key, CompletionItemKind::Property);
    }
    if let Some("on" | "owner") = key {
        let cast = document.cast.iter().map(|member| member.name.as_str());
        let groups = ["server", "clients", "all"].into_iter().filter(|_| key == Some("on"));
        for name in cast.chain(groups) {
            candidates.add_word(name, CompletionItemKind::Variable);
        }
    }
    let Some(schema) = schema else { return };
    if let Some((_, base)) = CLASS_KEYS.iter().find(|it| Some(it.0) == key) {
        candidates.add_classes(schema, schema.class_by_path(base, None));
    }
    if (key == Some("properties") || place.table == "actor.properties")
        && let Some(class) = actor_class_before(text, offset, schema)
    {
        candidates.add_properties(schema, class);
    }
}

/// The class of the last `[[actor]]` before `offset`.
fn actor_class_before(text: &str, offset: usize, schema: &Schema) -> Option<ClassId> {
    let header = text[..offset].rfind("[[actor]]")?;
    let table = TomlPlace::of(text, header + "[[actor]]".len()).table_start;
    let lines = text[table..].lines().skip(1).take_while(|line| !line.starts_with('['));
    let mut entries = lines.filter_map(|line| line.split_once('='));
    let (_, value) = entries.find(|(key, _)| key.trim() == "class")?;
    schema.class_by_path(value.split(['"', '\'']).nth(1)?, None)
}

/// Where the actor or the client is given that the word at `offset` names.
pub fn cast_entry_at(document: &Document, offset: u32) -> Option<Span> {
    let (word, start) = word_at(&document.source.text, offset as usize);
    let member = document.cast.iter().find(|member| member.name.eq_ignore_ascii_case(word))?;
    let is_class =
        TomlPlace::of(&document.source.text, start).value.is_some_and(|it| it.0 == "class");
    (!document.source.text[..start].ends_with('.') && !is_class).then_some(member.span)
}

/// The declaration in the scripts that the word at `offset` means.
pub fn meaning_at(document: &Document, analysis: &Analysis, offset: u32) -> Option<Declaration> {
    let (text, schema) = (document.source.text.as_str(), &*analysis.schema);
    let (word, start) = word_at(text, offset as usize);
    let class = schema.class_by_path(words(word).next()?, None).map(Declaration::Class);
    let Some(cursor) = cursor_in_step(document, analysis, start + word.len()) else {
        let actor = actor_class_before(text, start, schema);
        let is_key = text[start + word.len()..].trim_start().starts_with('=');
        let is_property = is_key && !keys_of(TomlPlace::of(text, start).table).contains(&word);
        let property = actor.and_then(|actor| schema.find_property(actor, word));
        return if is_property {
            property.map(Declaration::Field)
        } else {
            class.filter(|_| !is_key)
        };
    };
    let chain = cursor.chain_before(cursor.offset)?;
    let is_call = cursor.text[cursor.offset..].trim_start().starts_with('(');
    match cursor.probe(&format!("{chain}{}", if is_call { "()" } else { "" })) {
        Some((ty, Some(Declaration::Local(_)))) => Declaration::of_type(schema, ty),
        Some((_, Some(target))) => Some(target),
        _ => class,
    }
}
