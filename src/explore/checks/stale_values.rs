//! `stale-value`: at the end of the run, a client's replicated variable has not caught up.
//!
//! The quiet end gives every update time to arrive. So if a client's value is none of those that
//! the server had in the last window, no update will ever put it right. Usually the client has
//! overwritten it, or it is sent only with `bNetInitial` and has changed since.
//!
//! It ignores:
//! - a variable whose condition is false for that client, which is then not meant to have it;
//! - movement, which a client simulates, and variables that are different for each client;
//! - references to actors that the client does not have;
//! - a float or vector that the client advances by itself, as long as it stays close;
//! - an owner's copy while a prediction is waiting for the server's verdict;
//! - what an owner has written, once the actor is no longer its own;
//! - actors of built-in classes, unless the user's code has written the variable;
//! - a game's variables, unless a call from the server has had the user's code write them.

use crate::explore::comparable::{ComparableValue, FLOAT_TOLERANCE};
use crate::explore::finding::Finding;
use crate::explore::recording::{ClientCopy, LAST_MOMENTS, RecordedRun, Recording};
use crate::schema::Type;
use crate::source::Code;
use crate::time::Time;
use crate::trace::ScriptPlace;
use crate::world::{Viewer, World};

/// This evaluates replication conditions, which are script, so the run must be over.
pub fn check(run: &mut RecordedRun) -> Vec<Finding> {
    let recording = &run.recording;
    let mut findings = Vec::new();
    let (server, clients) = run.simulation.machines();
    for client in clients {
        let Some(world) = client.world else { continue };
        for copy in recording.copies.iter().filter(|copy| copy.client == client.index) {
            let is_predicting = copy.is_owned && world.has_pending_predictions();
            if is_predicting || !recording.lasts_to_the_end(copy) {
                continue;
            }
            for &slot in &recording.original_of(copy).compared_slots {
                if is_stale(recording, copy, slot, world) {
                    findings.extend(explain(recording, copy, slot, world, server));
                }
            }
        }
    }
    findings
}

/// Whether the server had none of the client's last values of a slot in the last window.
fn is_stale(recording: &Recording, copy: &ClientCopy, index: usize, world: &World) -> bool {
    let original = recording.original_of(copy);
    let slot = &original.layout.slots[index];
    let samples = [&original.history.values, &copy.history.values];
    if samples.iter().all(|values| values.has_kept_default(index))
        || is_movement(world, slot.offset)
        || original.layout.personal.contains(&Some(index))
    {
        return false;
    }
    let image = &world.program().image;
    let logs = samples.map(|values| values.of_slot(image, &original.layout, index));
    let [Some(on_server), Some(on_client)] = logs else { return false };
    let now = recording.now;
    let server_values = on_server.during(now - recording.window(copy) - LAST_MOMENTS, now);
    let client_lacks = |name: &str| world.find_actor(name).is_none();
    let is_advanced_by_client = copy.written.contains_key(&slot.field)
        && [Type::Float, recording.schema().vector()].contains(&slot.ty);
    let agrees = |on_client: &ComparableValue| {
        server_values.clone().any(|value| value.agrees_with(on_client, &client_lacks))
            || (is_advanced_by_client && is_near(on_client, server_values.clone()))
    };
    !on_client.during(Time::ZERO, now).any(agrees)
}

/// Whether the variable at `offset` is one with which a client moves or turns an actor.
fn is_movement(world: &World, offset: u32) -> bool {
    let vars = &world.bindings().actor;
    let turning = [
        vars.rotation_rate.offset,
        vars.desired_rotation.offset,
        vars.fixed_rotation_dir.offset,
        vars.rotates_to_desired.offset,
    ];
    world.movement_offsets().contains(&offset) || turning.contains(&offset)
}

/// Whether each component of a float or vector lies within the range that it has in
/// `server_values`, give or take the tolerance.
fn is_near<'a>(
    on_client: &ComparableValue,
    server_values: impl Iterator<Item = &'a ComparableValue>,
) -> bool {
    let server_values: Vec<Vec<f32>> = server_values.map(ComparableValue::floats).collect();
    let slack = |value: f32| value.abs() * FLOAT_TOLERANCE;
    on_client.floats().iter().enumerate().all(|(axis, &component)| {
        let on_server = || server_values.iter().map(|components| components[axis]);
        on_server().any(|value| component >= value - slack(value))
            && on_server().any(|value| component <= value + slack(value))
    })
}

/// Works out why a slot is stale. Returns `None` if the client is not meant to have the value, or
/// if it is nothing that the user can mend.
fn explain(
    recording: &Recording,
    copy: &ClientCopy,
    index: usize,
    world: &World,
    server: &mut World,
) -> Option<Finding> {
    let schema = recording.schema();
    let original = recording.original_of(copy);
    let actor = original.history.object;
    let slot = &original.layout.slots[index];
    let client = recording.client_name(copy.client);

    let player = server.controller_of(client).and_then(|own| server.player_owning(own));
    let is_owner = player.is_some() && server.player_owning(actor) == player;
    let condition = original.layout.rules[slot.rule];
    let is_sent_later =
        server.condition_holds_for(actor, condition, Viewer { is_initial: false, is_owner });
    let is_sent_first =
        server.condition_holds_for(actor, condition, Viewer { is_initial: true, is_owner });
    if !is_sent_later && !is_sent_first {
        return None;
    }
    let users_write = copy.written.get(&slot.field).and_then(|it| it.first_place.as_ref());
    let class = &schema[original.class];
    let is_games = schema.foreign_engine && !schema[schema[slot.field].class].own;
    // Mods override a game's values on purpose, such as the clock and the looks of a pawn.
    let is_by_call = copy.written.get(&slot.field).is_some_and(|it| it.is_written_by_call);
    let is_former_owners = copy.is_owned && !is_owner && users_write.is_some();
    if (!class.own && users_write.is_none())
        || (is_games && !(is_by_call && is_sent_later))
        || is_former_owners
    {
        return None;
    }

    let field = &schema[slot.field];
    let origin = if schema[field.class].own { field.origin } else { class.origin };
    let declaration = ScriptPlace::of(schema, origin);
    let place = users_write.unwrap_or(&declaration);
    let name = schema.text(field.name);
    let element = slot.element.map_or(String::new(), |element| format!("[{element}]"));
    let message =
        format!("`{client}` is left with an old value of `{}.{name}{element}`", original.name);
    let (label, help) = label_and_help(users_write.is_some(), is_sent_later);
    let value_text =
        |world: &World, actor| world.display_value(slot.ty, slot.words(&world.heap, actor));
    let finding = recording
        .finding_of_variable(Code::StaleValue, copy, slot.field, place, recording.now, message)
        .label(label)
        .help(help)
        .on("server", value_text(server, actor))
        .on(client, value_text(world, copy.history.object));
    Some(finding)
}

/// `is_sent_later` says whether the variable's condition still holds after the first update.
fn label_and_help(is_written_by_client: bool, is_sent_later: bool) -> (&'static str, &'static str) {
    match (is_written_by_client, is_sent_later) {
        (true, true) => (
            "the client writes its own copy here",
            "The server cannot see what a client writes, and sends nothing until its own value \
             changes. Write the variable only with authority, or keep the client's value in a \
             second one.",
        ),
        (true, false) => (
            "the client changes it by itself here",
            "It is sent only in the first update, so the client is behind by the time that took, \
             and drifts. Replicate a stamp of `Level.ServerTime`, and work the value out from \
             that.",
        ),
        (false, false) => (
            "sent only in the first update",
            "The server changes it later. Take `bNetInitial` out of its condition.",
        ),
        (false, true) => (
            "never brought up to date",
            "Check that `NetUpdateFrequency` is above 0, or set `NetUpdateTime` to the past after \
             each change.",
        ),
    }
}
