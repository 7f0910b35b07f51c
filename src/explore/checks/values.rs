//! `unreplicated-read` and `stale-value`: a client has a value that the server has left behind.

use crate::explore::finding::{Finding, place_of};
use crate::explore::held::Held;
use crate::explore::history::Copy;
use crate::explore::watch::{LAST_MOMENTS, Seen, Watch};
use crate::schema::{FieldId, Type};
use crate::source::Code;
use crate::time::Time;
use crate::vm::ScriptPlace;
use crate::world::{Viewer, World};

/// How far a float that the client advances may be from the server's.
const FLOAT_TOLERANCE: f32 = 0.01;

pub fn unreplicated_reads(seen: &Seen<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for copy in &seen.copies {
        let original = &seen.originals[copy.original];
        for (&field, reads) in
            copy.doubtful_reads.iter().filter(|(field, _)| !copy.written.contains_key(field))
        {
            let lasts = |time: Time| {
                let (start, end) = original.unreplicated[&field].has_moved_on.stretch(time);
                start + seen.window(copy) <= end.min(original.life.ended).min(seen.now)
            };
            let Some(read) = reads.iter().find(|read| original.is_tied && lasts(read.time)) else {
                continue;
            };
            let (name, client) =
                (seen.schema().text(seen.schema()[field].name), seen.client_name(copy.client));
            let message = format!(
                "`{client}` reads `{}.{name}`, which only the server has changed",
                original.name
            );
            let finding = seen.finding_of_variable(
                Code::UnreplicatedRead,
                copy,
                field,
                &read.place,
                read.time,
                message,
            );
            findings.push(finding.on("server", &read.on_server).on(client, &read.on_client));
        }
    }
    findings
}

/// Runs replication conditions, so the run must be over.
pub fn stale_values(watch: &mut Watch<'_>) -> Vec<Finding> {
    let (seen, mut findings) = (&watch.seen, Vec::new());
    let (server, clients) = watch.simulation.machines();
    for (client, world) in clients.filter_map(|client| Some((client.index, &*client.world?))) {
        let copies =
            seen.copies.iter().filter(|copy| copy.client == client && seen.lasts_to_the_end(copy));
        // Its predictions are ahead of the server, as they should be.
        for copy in copies.filter(|copy| !(copy.is_owned && world.has_pending_predictions())) {
            let slots =
                (0..copy.life.values.len()).filter(|&slot| seen.is_stale(copy, slot, world));
            findings.extend(slots.filter_map(|slot| seen.stale_value(copy, slot, world, server)));
        }
    }
    findings
}

impl Seen<'_> {
    fn is_stale(&self, copy: &Copy, index: usize, world: &World) -> bool {
        let original = &self.originals[copy.original];
        let (slot, Some(on_server)) =
            (&original.layout.slots[index], original.life.values.get(index))
        else {
            return false;
        };
        let vars = &world.host.bound.actor;
        let turning = [vars.rotation_rate.offset, vars.desired_rotation.offset];
        let turning_flags = [vars.fixed_rotation_dir.offset, vars.rotates_to_desired.offset];
        let is_movement = world
            .movement_offsets()
            .iter()
            .chain(&turning)
            .chain(&turning_flags)
            .any(|&at| at == slot.offset);
        if is_movement || original.layout.personal.contains(&Some(index)) {
            return false;
        }
        let held = on_server.during(self.now - self.window(copy) - LAST_MOMENTS, self.now);
        let lacks = |name: &str| world.find_actor(name).is_none();
        let is_advanced = copy.written.contains_key(&slot.field)
            && [Type::Float, self.schema().vector()].contains(&slot.ty);
        let agrees = |seen: &Held| {
            held.clone().any(|value| value.is_seen_as(seen, &lacks))
                || (is_advanced && is_near(seen, held.clone()))
        };
        !copy.life.values[index].during(Time::ZERO, self.now).any(agrees)
    }

    /// `None` if the client is not meant to have the value, or if it is nothing that the user can mend.
    fn stale_value(
        &self,
        copy: &Copy,
        index: usize,
        world: &World,
        server: &mut World,
    ) -> Option<Finding> {
        let (schema, original) = (self.schema(), &self.originals[copy.original]);
        let (slot, actor) = (&original.layout.slots[index], original.life.object);
        let (field, class) = (&schema[slot.field], &schema[original.class]);
        let written = copy
            .written
            .get(&slot.field)
            .and_then(Option::as_ref)
            .filter(|place| self.is_users(place));
        let client = self.client_name(copy.client);
        let owner =
            server.controller_of(client).and_then(|controller| server.player_owning(controller));
        let is_owner = owner.is_some() && server.player_owning(actor) == owner;
        let [is_sent, is_sent_first] = [false, true].map(|is_initial| {
            server.holds_for(
                actor,
                original.layout.rules[slot.rule],
                Viewer { is_initial, is_owner },
            )
        });
        if !(is_sent || is_sent_first) || !(class.own || written.is_some()) {
            return None;
        }
        let declaration =
            place_of(schema, if schema[field.class].own { field.origin } else { class.origin });
        let element = slot.element.map_or(String::new(), |element| format!("[{element}]"));
        let name = schema.text(field.name);
        let message =
            format!("`{client}` is left with an old value of `{}.{name}{element}`", original.name);
        let (label, fix) = match (written, is_sent) {
            (Some(_), true) => (
                "the client writes its own copy here",
                "The server cannot see what a client writes, and sends nothing until its own value changes. \
                 Write the variable only with authority, or keep the client's value in a second one.",
            ),
            (Some(_), false) => (
                "the client changes it by itself here",
                "It is sent only in the first update, so the client is behind by the time that took, and drifts. \
                 Replicate a stamp of `Level.ServerTime`, and work the value out from that.",
            ),
            (None, false) => (
                "sent only in the first update",
                "The server changes it later. Take `bNetInitial` out of its condition.",
            ),
            (None, true) => (
                "never brought up to date",
                "Check that `NetUpdateFrequency` is above 0, or set `NetUpdateTime` to the past after each change.",
            ),
        };
        let place = written.unwrap_or(&declaration);
        let finding =
            self.finding_of_variable(Code::StaleValue, copy, slot.field, place, self.now, message);
        let show = |world: &World, actor| world.show(slot.ty, slot.words(&world.heap, actor));
        Some(
            finding
                .label(label)
                .fix(fix)
                .on("server", show(server, actor))
                .on(client, show(world, copy.life.object)),
        )
    }

    fn finding_of_variable(
        &self,
        code: Code,
        copy: &Copy,
        field: FieldId,
        place: &ScriptPlace,
        time: Time,
        message: String,
    ) -> Finding {
        let (schema, class) = (self.schema(), self.originals[copy.original].class);
        let field = &schema[field];
        let blamed = if schema[field.class].own { field.class } else { class };
        Finding::new(
            code,
            (schema.class_name(blamed), schema.text(field.name)),
            place,
            time,
            message,
        )
        .declared_at(schema, self.declarations(class, Some(place)))
        .declared_at(schema, [field.origin, schema[field.class].origin])
    }
}

/// Whether each part of a float or vector lies among those of `held`, give or take the tolerance.
fn is_near<'a>(seen: &Held, held: impl Iterator<Item = &'a Held>) -> bool {
    let held: Vec<Vec<f32>> = held.map(Held::floats).collect();
    seen.floats().iter().enumerate().all(|(index, &part)| {
        let bounds =
            || held.iter().map(|parts| (parts[index], parts[index].abs() * FLOAT_TOLERANCE));
        bounds().any(|(value, slack)| part >= value - slack)
            && bounds().any(|(value, slack)| part <= value + slack)
    })
}
