//! Says on which machines a function runs, and to whom a variable is sent.
//!
//! Both are judged from the declaration and from the defaults of its class. The same short phrases
//! appear in hovers and as inlay hints.

use gen_lsp_types::{InlayHint, InlayHintParams, Label};

use super::declarations::{AnalysedFile, declared_in};
use super::outline::Outline;
use super::positions::position_of;
use super::workspace::Workspace;
use crate::compile::{Analysis, Declaration, Machines};
use crate::schema::{ClassId, FieldId, Flags, FuncId, RuleId, Schema};

/// The kinds of actor that exist only on the server, and those that exist only at a screen.
const SERVER_KINDS: [&str; 4] =
    ["Engine.GameInfo", "Engine.Mutator", "Engine.GameRules", "Engine.AIController"];
const SCREEN_KINDS: [&str; 3] = ["Engine.HUD", "Engine.ScoreBoard", "Engine.Interaction"];

/// The owner's copy of one of these is autonomous, and runs even what is not `simulated`.
const AUTONOMOUS_KINDS: [&str; 2] = ["Engine.PlayerController", "Engine.Pawn"];

/// The phrase for a function, a state or a variable, if there is anything to say.
pub fn phrase(analysis: &Analysis, declaration: Declaration) -> Option<String> {
    let schema = &*analysis.schema;
    match declaration {
        Declaration::Function(id) => where_function_runs(analysis, id).map(str::to_owned),
        Declaration::State(id) => {
            where_function_runs(analysis, schema[id].code?).map(str::to_owned)
        }
        Declaration::Field(id) => audience(analysis, id),
        _ => None,
    }
}

fn where_function_runs(analysis: &Analysis, id: FuncId) -> Option<&'static str> {
    let schema = &*analysis.schema;
    let (class, flags) = (schema[id].class, schema[id].flags);
    let is_any = |kinds: &[&str]| kinds.iter().any(|kind| schema.descends_from(class, kind));
    if flags.contains(Flags::PREDICTED) {
        return Some("predicted by the owner, decided by the server");
    }
    if let Some(rule) = schema[id].rule {
        return Some(match directions(analysis, rule) {
            (true, false) => "sent to the owner",
            (false, true) => "sent to the server",
            _ => "sent between the server and the owner",
        });
    }
    if is_any(&SCREEN_KINDS) {
        return Some("player's machine only");
    }
    if !schema.is_actor(class) || flags.intersects(Flags::STATIC | Flags::NATIVE) {
        return None;
    }
    Some(match (has_copies(analysis, class), flags.contains(Flags::SIMULATED)) {
        (false, _) if is_any(&SERVER_KINDS) => "server only",
        (_, true) => "everywhere",
        (false, false) => "where the actor was spawned",
        (true, false) if is_any(&AUTONOMOUS_KINDS) => "server and owner",
        (true, false) => "server only",
    })
}

/// Whether clients get copies of its actors, which is so unless `RemoteRole` is `ROLE_None`.
fn has_copies(analysis: &Analysis, class: ClassId) -> bool {
    let (image, role) = (&analysis.defaults, analysis.schema.find_property(class, "RemoteRole"));
    role.is_some_and(|role| image.field(image.defaults(class), role) != [0])
}

/// Whether a rule's condition may hold on the server, and whether it may on a client.
fn directions(analysis: &Analysis, rule: RuleId) -> (bool, bool) {
    let senders = analysis.senders.get(rule.0 as usize).copied().unwrap_or(Machines::all());
    (senders.intersects(!Machines::CLIENT), senders.contains(Machines::CLIENT))
}

/// Says to whom a variable is sent, if a replication statement names it.
fn audience(analysis: &Analysis, id: FieldId) -> Option<String> {
    let rule = analysis.schema[id].rule?;
    if directions(analysis, rule) == (false, true) {
        return Some("listed for clients to send, which they never do".to_owned());
    }
    let terms = required_terms(condition(&analysis.schema, rule));
    let requires = |term: &str| terms.iter().any(|it| it.eq_ignore_ascii_case(term));
    let whom = match (requires("bNetOwner"), requires("!bNetOwner")) {
        (true, _) => "the owner",
        (_, true) => "all but the owner",
        _ => "all clients",
    };
    let is_understood = |term: &String| {
        let plain = ["bNetOwner", "!bNetOwner", "bNetInitial", "bNetDirty", "Role==ROLE_Authority"];
        plain.iter().any(|known| known.eq_ignore_ascii_case(term))
    };
    let once = if requires("bNetInitial") { ", once" } else { "" };
    let proviso = if terms.iter().all(is_understood) { "" } else { ", on a condition" };
    Some(format!("replicated to {whom}{once}{proviso}"))
}

/// The text of a rule's condition.
pub fn condition(schema: &Schema, rule: RuleId) -> &str {
    let origin = schema[schema[rule].condition].origin;
    schema[origin.source].slice(origin.span)
}

/// The terms of a condition that are joined by `&&`, and so must all hold, without white space.
fn required_terms(condition: &str) -> Vec<String> {
    let outline = Outline { code: Outline::of(condition).code.split_whitespace().collect() };
    let code = outline.code.as_str();
    if code.starts_with('(') && outline.closing(0) == code.len() - 1 {
        return required_terms(&code[1..code.len() - 1]);
    }
    let outside_brackets = |operator: &'static str| {
        let mut places = code.match_indices(operator).map(|(at, _)| at);
        places.find(|&at| code[..at].matches('(').count() == code[..at].matches(')').count())
    };
    match (outside_brackets("||"), outside_brackets("&&")) {
        (None, Some(at)) => [required_terms(&code[..at]), required_terms(&code[at + 2..])].concat(),
        _ => vec![outline.code.clone()],
    }
}

/// A hint at the end of the line of each declaration that has a phrase.
pub fn inlay_hints(workspace: &Workspace, params: InlayHintParams) -> Option<Vec<InlayHint>> {
    let (document, project) = workspace.find(&params.text_document.uri)?;
    let analysis = project.analysis.as_ref()?;
    let file = AnalysedFile::find(analysis, &document.source.path)?;
    let code = Outline::of(&file.file.text).code;
    let mut hints: Vec<InlayHint> = Vec::new();
    for declaration in declared_in(analysis, file.compiled.id) {
        let Some(name) = file.locate(declaration.origin(&analysis.schema)) else { continue };
        let line = file.file.line_span(file.file.line(name.start));
        let position =
            position_of(file.file, line.start + code[line.range()].trim_end().len() as u32);
        if (params.range.start.line..=params.range.end.line).contains(&position.line)
            && let Some(label) = phrase(analysis, declaration).map(Label::String)
            && !hints.last().is_some_and(|last| last.position == position && last.label == label)
        {
            hints.push(InlayHint {
                position,
                label,
                padding_left: Some(true),
                padding_right: None,
                kind: None,
                text_edits: None,
                tooltip: None,
                data: None,
            });
        }
    }
    Some(hints)
}
