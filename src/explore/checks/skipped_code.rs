//! `skipped-code`: a client skips a function or a state's code, and needs what that would have
//! done.
//!
//! Calling a function that is not `simulated` is the usual way to do something on the server alone,
//! so the skip by itself means nothing. It is reported if the code has an effect that no other
//! machine can have for the client: it animates or draws, or it writes a variable that is not
//! replicated and that the client reads.
//!
//! It ignores calls that a game's code makes, and code that sends a replicated call, which is
//! clearly the server's.

use crate::explore::finding::Finding;
use crate::explore::recording::{ClientCopy, LostCall, Recording};
use crate::schema::{FieldId, FuncId, FunctionKind};
use crate::source::Code;
use crate::trace::ScriptPlace;
use crate::vm::Loss;

/// How many calls deep the effects of skipped code are looked for.
const CALL_DEPTH_MAX: usize = 2;

/// The names of the engine's functions whose effect is seen only on the machine that calls them
/// begin with one of these.
const VISIBLE_EFFECTS: [&str; 7] = [
    "PlayAnim",
    "LoopAnim",
    "TweenAnim",
    "AnimBlend",
    "SetBone",
    "Draw",
    "GetLocalPlayerController",
];

/// Why a client needs skipped code.
enum Need {
    Calls(FuncId),
    Writes(FieldId),
}

pub fn check(recording: &Recording) -> Vec<Finding> {
    let skips = recording.lost_calls.iter().filter(|((_, loss), _)| *loss == Loss::Skipped);
    skips.filter_map(|(&(id, _), skip)| check_skip(recording, id, skip)).collect()
}

fn check_skip(recording: &Recording, id: FuncId, skip: &LostCall) -> Option<Finding> {
    let schema = recording.schema();
    let function = &schema[id];
    let is_state = function.kind == FunctionKind::StateCode;
    let caller = skip.place.as_ref().filter(|it| it.function.is_some_and(|id| schema.is_own(id)));
    if caller.is_none() && !is_state {
        return None;
    }
    let need = find_need(recording, id, skip, caller.is_some())?;
    let effect = match need {
        Need::Calls(callee) => format!("calls `{}`", schema.text(schema[callee].name)),
        Need::Writes(field) => {
            format!("writes `{}` for the client to read", schema.text(schema[field].name))
        }
    };

    let original = &recording.server_actors[skip.original];
    let (name, client) = (schema.text(function.name), recording.client_name(skip.client));
    let what = if is_state {
        format!("the code of the state `{name}` of `{}`", original.name)
    } else {
        format!("a call of `{}.{name}`", original.name)
    };
    let message = format!("`{client}` skips {what}, which {effect}");
    let place = ScriptPlace::of(schema, function.origin);
    let key = (schema.class_name(function.class), name);
    let mut finding = Finding::new(Code::SkippedEffects, key, &place, skip.time, message)
        .allowable_at(schema, recording.declarations_around(original.class, caller))
        .allowable_at(schema, [schema[function.class].origin])
        .about(schema.function_path(id))
        .on("server", "would run it")
        .on(client, "skips it");
    if let Some(caller) = caller {
        finding = finding.note(caller, "a client gets here");
    }
    if let Need::Writes(field) = need {
        finding = finding.about(recording.variable_path(field));
    }
    Some(finding)
}

/// A state that a copy merely starts in is often meant for the server. So unless the client's code
/// `has_asked` for it, only a visible effect counts.
fn find_need(recording: &Recording, id: FuncId, skip: &LostCall, has_asked: bool) -> Option<Need> {
    let (schema, survey) = (recording.schema(), recording.survey());
    let bodies = survey.reached_from(id, CALL_DEPTH_MAX);
    let mut callees = bodies.iter().flat_map(|(_, body)| &body.callees).copied();
    if callees.clone().any(|callee| schema[callee].rule.is_some() && schema.is_own(callee)) {
        return None;
    }
    let is_visible = |&callee: &FuncId| {
        let name = schema.text(schema[callee].name).to_ascii_lowercase();
        let is_listed = |start: &&str| name.starts_with(&start.to_ascii_lowercase());
        !schema.is_own(callee) && VISIBLE_EFFECTS.iter().any(is_listed)
    };
    if let Some(callee) = callees.find(is_visible) {
        return Some(Need::Calls(callee));
    }
    if !has_asked {
        return None;
    }
    let is_skipper =
        |copy: &&ClientCopy| (copy.client, copy.original) == (skip.client, skip.original);
    let copy = recording.copies.iter().find(is_skipper)?;
    let is_read = |field: &FieldId| schema[schema[*field].class].own && copy.read.contains(field);
    bodies.iter().flat_map(|(_, body)| &body.written).copied().find(is_read).map(Need::Writes)
}
