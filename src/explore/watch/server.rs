//! Taking down a tick of the server.

use super::{LostCall, Seen, birthplace, lines};
use crate::explore::held::Held;
use crate::explore::history::{Life, Original, Timeline, Unreplicated};
use crate::heap::{ObjId, ObjectFlags, Value};
use crate::net::Layout;
use crate::schema::{FieldId, Flags};
use crate::sim::Record;
use crate::source::Name;
use crate::time::Time;
use crate::vm::{Loss, Observation};
use crate::world::World;

impl Seen<'_> {
    pub(super) fn look_at_server<'r>(
        &mut self,
        world: &mut World,
        records: impl Iterator<Item = &'r Record>,
    ) {
        if std::mem::replace(&mut self.server_tick, world.host.tick) == world.host.tick {
            return;
        }
        let (now, observations) = (self.now, world.take_observations());
        let newcomers: Vec<ObjId> =
            world.actors().filter(|actor| !self.present.contains_key(actor)).collect();
        newcomers.into_iter().for_each(|actor| self.meet_original(world, actor));
        for (observation, place) in &observations {
            let (&Observation::Wrote(actor, _)
            | &Observation::Spawned(actor, _)
            | &Observation::Refused(actor, ..)) = observation
            else {
                continue;
            };
            let Some(&index) = self.present.get(&actor) else { continue };
            match *observation {
                Observation::Wrote(_, field) if self.schema()[field].rule.is_some() => {
                    self.stir(index)
                }
                Observation::Wrote(_, field) if world.heap.is_live(actor) => {
                    self.originals[index].follow(world, field, now)
                }
                Observation::Spawned(_, ref spawner) => {
                    self.originals[index].birthplace = birthplace(spawner, place.as_ref())
                }
                Observation::Refused(_, function, ref player)
                    if let Some(client) = self.client_called(player) =>
                {
                    let call = LostCall { time: now, client, original: index, place: None };
                    self.lost_calls.entry((function, Loss::NotOwner)).or_insert(call);
                }
                _ => {}
            }
        }
        for (name, line) in lines(now, records, &observations) {
            if let Some(&index) = self.by_name.get(name) {
                self.stir(index);
                self.originals[index].life.lines.push(line);
            }
        }
        let (originals, keeps_values) = (&mut self.originals, now >= self.values_from.0);
        self.present.retain(|&actor, &mut index| {
            match world.heap.is_live(actor) {
                true => originals[index].sample(world, now, keeps_values),
                false => originals[index].life.ended = now,
            }
            world.heap.is_live(actor)
        });
    }

    fn meet_original(&mut self, world: &mut World, actor: ObjId) {
        let (schema, class) = (self.schema(), world.heap.class_of(actor));
        let mut original = Original {
            life: Life::new(actor, self.now),
            name: world.heap.name_text(actor).into_owned(),
            class,
            layout: self.layouts.of(world, actor),
            interval: Time::ZERO,
            is_tied: false,
            is_followed: false,
            stirred: Time::NEVER,
            birthplace: None,
            unreplicated: Default::default(),
        };
        let probed = schema.ancestry(class).filter_map(|class| self.probed.get(&class)).flatten();
        let fields: Vec<FieldId> =
            probed.copied().filter(|&field| !is_the_machines_own(world, field)).collect();
        for field in fields {
            let pristine = self.pristine_values(world, &original, field);
            original
                .unreplicated
                .insert(field, Unreplicated { pristine, has_moved_on: Timeline::default() });
            original.follow(world, field, self.now);
        }
        self.present.insert(actor, self.originals.len());
        self.by_name.insert(original.name.clone(), self.originals.len());
        self.originals.push(original);
    }

    /// What a copy starts with, and what the map has set.
    fn pristine_values(&self, world: &World, original: &Original, field: FieldId) -> Vec<Held> {
        let (image, class, declared) =
            (&world.program().image, original.class, &world.schema()[field]);
        let mut default = image.load(declared.ty, image.field(image.defaults(class), field));
        let tag = world.host.bound.actor.tag;
        if declared.offset == tag.offset && image.get(image.defaults(class), tag) == Name::NONE {
            default = Value::Text(world.schema().class_name(class).into());
        }
        let placement = self.plan.placed.iter().find(|placement| placement.name == original.name);
        let properties = placement.iter().flat_map(|placement| &placement.properties);
        let mut properties = properties.filter(|property| property.field == field).peekable();
        let placed = properties.peek().is_some().then(|| {
            let mut heap = image.clone();
            let trial = heap.instantiate(class, ObjId::NONE, Name::NONE, ObjectFlags::ACTOR);
            // Only a reference can fail here, and those are not compared.
            properties.for_each(|property| {
                _ = heap.set_literal(trial, field, property.index, &property.text, class)
            });
            heap.load(declared.ty, heap.field(trial, field))
        });
        let default =
            (placed.is_none() || !world.is_permanent(original.life.object)).then_some(default);
        default.into_iter().chain(placed).map(Held::without_references).collect()
    }

    /// What it does in its first tick is part of its start-up.
    fn stir(&mut self, index: usize) {
        let original = &mut self.originals[index];
        if self.now > (original.life.began + self.plan.scenario.rate.interval()).horizon() {
            original.stirred = original.stirred.min(self.now);
        }
    }
}

/// Whether the engine gives the variable another value on each machine on purpose.
fn is_the_machines_own(world: &World, field: FieldId) -> bool {
    let (field, bound) = (&world.schema()[field], &world.host.bound);
    let offsets = [
        bound.actor.net_initial.offset,
        bound.actor.net_dirty.offset,
        bound.actor.net_update_time.offset,
    ];
    field.flags.contains(Flags::ADDITION)
        || (field.class == bound.classes.actor && offsets.contains(&field.offset))
}

/// The variable's value on this machine, as it is compared.
pub(super) fn unreplicated_value(world: &mut World, actor: ObjId, field: FieldId) -> Held {
    world.schema()[field].hook.into_iter().for_each(|hook| world.refresh(actor, hook));
    Held::without_references(
        world.heap.load(world.schema()[field].ty, world.heap.field(actor, field)),
    )
}

impl Original {
    fn follow(&mut self, world: &mut World, field: FieldId, now: Time) {
        if let Some(variable) = self.unreplicated.get_mut(&field) {
            let value = unreplicated_value(world, self.life.object, field);
            variable.has_moved_on.set(now, !variable.pristine.contains(&value));
        }
    }

    fn sample(&mut self, world: &mut World, now: Time, keeps_values: bool) {
        let (actor, vars) = (self.life.object, world.host.bound.actor);
        self.life.sample(world, now);
        self.is_tied = !world.get(actor, vars.net_temporary) && !world.get(actor, vars.tear_off);
        self.is_followed = self.is_tied && world.is_replicated(actor);
        let frequency = world.get(actor, vars.net_update_frequency);
        let interval =
            if frequency > 0.0 { Time::from_seconds(1.0 / frequency) } else { Time::ZERO };
        self.interval = self.interval.max(interval).max(world.host.setup.rate.interval());
        // The engine writes its own variables without an observation.
        let is_engines = |field: &FieldId| !world.schema()[world.schema()[*field].class].own;
        let fields: Vec<FieldId> = self.unreplicated.keys().copied().filter(is_engines).collect();
        fields.into_iter().for_each(|field| self.follow(world, field, now));
        if keeps_values && self.is_followed {
            self.life.sample_values(world, &self.layout, now);
        }
    }
}

impl Life {
    pub(super) fn sample_values(&mut self, world: &mut World, layout: &Layout, now: Time) {
        self.values.resize_with(layout.slots.len(), Timeline::default);
        for (slot, timeline) in layout.slots.iter().zip(&mut self.values) {
            world.schema()[slot.field]
                .hook
                .into_iter()
                .for_each(|hook| world.refresh(self.object, hook));
            timeline.set(now, Held::of(&world.heap, slot.read(&world.heap, self.object)));
        }
    }
}
