//! Records the server's ticks.
//!
//! Besides each actor's history, this keeps track of which unreplicated variables the server has
//! changed. A client that reads one of those has a value that will never be put right.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::actions::actions_of_tick;
use super::history::{
    ActorHistory, ServerActor, SpawnSite, UnreplicatedVariable, unreplicated_value,
};
use super::{LostCall, Recording};
use crate::explore::change_log::ChangeLog;
use crate::explore::comparable::ComparableValue;
use crate::heap::{ObjId, ObjectFlags, Value};
use crate::net::Layouts;
use crate::scenario::Plan;
use crate::schema::{ClassId, FieldId, Flags, Op};
use crate::source::{Map, Name};
use crate::time::Time;
use crate::trace::{ScriptPlace, TraceEvent};
use crate::vm::{Loss, Observation};
use crate::world::World;

pub(super) struct ServerRecorder {
    /// The number of the last tick that was recorded.
    tick: Option<i64>,
    /// The actors that exist now, as indices into the recording's `server_actors`.
    present: IndexMap<ObjId, usize>,
    /// The latest actor of each name, destroyed or not, as such an index.
    pub by_name: Map<String, usize>,
    pub samples_values_from: Time,
    layouts: Layouts,
    /// The unreplicated variables that some script reads, by the class that declares them. The
    /// compiler has put a probe beside each such read.
    probed: Map<ClassId, Vec<FieldId>>,
}

impl ServerRecorder {
    pub fn new(plan: &Plan) -> ServerRecorder {
        let program = plan.game.program();
        let mut probed: Map<ClassId, Vec<FieldId>> = Map::default();
        for op in program.code.iter().flat_map(|code| &code.ops) {
            if let &Op::Probe { field, is_write: false, .. } = op {
                let fields = probed.entry(program.schema[field].class).or_default();
                if !fields.contains(&field) {
                    fields.push(field);
                }
            }
        }
        ServerRecorder {
            tick: None,
            present: IndexMap::new(),
            by_name: Map::default(),
            samples_values_from: Time::NEVER,
            layouts: Layouts::default(),
            probed,
        }
    }

    /// Records that the server has travelled, which ends all its actors.
    pub fn end_level(&mut self, recording: &mut Recording<'_>) {
        self.tick = None;
        self.by_name.clear();
        for (_, index) in self.present.drain(..) {
            recording.server_actors[index].history.ended = recording.now;
        }
    }

    /// Records the server's latest tick, unless that has been done.
    pub fn record_tick(
        &mut self,
        recording: &mut Recording<'_>,
        world: &mut World,
        events: &[&TraceEvent],
    ) {
        if self.tick == Some(world.tick_number()) {
            return;
        }
        self.tick = Some(world.tick_number());
        let now = recording.now;
        let observations = world.take_observations();
        let new_actors: Vec<ObjId> =
            world.actors().filter(|actor| !self.present.contains_key(actor)).collect();
        for actor in new_actors {
            self.add_actor(recording, world, actor);
        }
        for (observation, place) in &observations {
            self.record_observation(recording, world, observation, place.as_ref());
        }
        for (name, action) in actions_of_tick(now, events, &observations, recording.plan.image()) {
            if let Some(&index) = self.by_name.get(name) {
                record_activity(recording, index);
                recording.server_actors[index].history.actions.push(action);
            }
        }
        for (&object, &index) in &self.present {
            let actor = &mut recording.server_actors[index];
            if !world.heap.is_live(object) {
                actor.history.ended = now;
                continue;
            }
            actor.sample(world, now);
            if actor.is_synchronized && now >= self.samples_values_from {
                actor.history.sample_values(world, &actor.layout, now);
            }
        }
        self.present.retain(|&object, _| world.heap.is_live(object));
    }

    fn add_actor(&mut self, recording: &mut Recording<'_>, world: &mut World, object: ObjId) {
        let class = world.heap.class_of(object);
        let mut actor = ServerActor {
            history: ActorHistory::new(object, recording.now),
            name: world.heap.name_text(object).into_owned(),
            class,
            layout: self.layouts.of(world, object),
            update_interval: Time::ZERO,
            is_detached: true,
            is_synchronized: false,
            first_activity: Time::NEVER,
            spawn_site: None,
            unreplicated: BTreeMap::new(),
        };
        let ancestry = recording.schema().ancestry(class);
        for &field in ancestry.filter_map(|class| self.probed.get(&class)).flatten() {
            if differs_by_design(world, field) {
                continue;
            }
            let initial_values = initial_values(recording.plan, world, &actor, field);
            let variable =
                UnreplicatedVariable { initial_values, is_changed: ChangeLog::default() };
            actor.unreplicated.insert(field, variable);
            actor.sample_unreplicated(world, field, recording.now);
        }
        let index = recording.server_actors.len();
        self.present.insert(object, index);
        self.by_name.insert(actor.name.clone(), index);
        recording.server_actors.push(actor);
    }

    fn record_observation(
        &self,
        recording: &mut Recording<'_>,
        world: &mut World,
        observation: &Observation,
        place: Option<&ScriptPlace>,
    ) {
        match *observation {
            Observation::Wrote(actor, field) if let Some(&index) = self.present.get(&actor) => {
                let is_replicated = recording.schema()[field].rule.is_some();
                if is_replicated {
                    record_activity(recording, index);
                } else if world.heap.is_live(actor) {
                    recording.server_actors[index].sample_unreplicated(world, field, recording.now);
                }
            }
            Observation::Spawned(actor, ref spawner)
                if let Some(&index) = self.present.get(&actor) =>
            {
                recording.server_actors[index].spawn_site = SpawnSite::new(spawner, place);
            }
            Observation::Refused(actor, function, ref player)
                if let Some(&original) = self.present.get(&actor)
                    && let Some(client) = recording.find_client(player) =>
            {
                let call = LostCall { time: recording.now, client, original, place: None };
                recording.lost_calls.entry((function, Loss::NotOwner)).or_insert(call);
            }
            _ => {}
        }
    }
}

impl ServerActor {
    /// Records what can change without any script's doing, and so has to be polled.
    fn sample(&mut self, world: &mut World, now: Time) {
        let actor = self.history.object;
        let vars = world.bindings().actor;
        self.history.sample(world, now);
        self.is_detached = world.get(actor, vars.net_temporary) || world.get(actor, vars.tear_off);
        self.is_synchronized = !self.is_detached && world.is_replicated(actor);
        let frequency = world.get(actor, vars.net_update_frequency);
        let interval =
            if frequency > 0.0 { Time::from_seconds(1.0 / frequency) } else { Time::ZERO };
        let tick_interval = world.setup().rate.interval();
        self.update_interval = self.update_interval.max(interval).max(tick_interval);
        // The engine writes its own variables without leaving an observation.
        let schema = world.schema();
        let is_the_engines = |&field: &FieldId| !schema[schema[field].class].own;
        let fields: Vec<_> = self.unreplicated.keys().copied().filter(is_the_engines).collect();
        for field in fields {
            self.sample_unreplicated(world, field, now);
        }
    }

    /// Records whether a variable now differs from its initial values, if any script reads it.
    fn sample_unreplicated(&mut self, world: &mut World, field: FieldId, now: Time) {
        if let Some(variable) = self.unreplicated.get_mut(&field) {
            let value = unreplicated_value(world, self.history.object, field);
            variable.is_changed.record(now, !variable.initial_values.contains(&value));
        }
    }
}

/// Notes that an actor has done something that a later client would miss. What it does up to its
/// first tick is part of its start-up, and does not count.
fn record_activity(recording: &mut Recording<'_>, index: usize) {
    let actor = &mut recording.server_actors[index];
    let first_tick = actor.history.began + recording.plan.scenario.rate.interval();
    if recording.now > first_tick.horizon() {
        actor.first_activity = actor.first_activity.min(recording.now);
    }
}

/// Whether the engine gives the variable another value on each machine on purpose.
fn differs_by_design(world: &World, field: FieldId) -> bool {
    let field = &world.schema()[field];
    let bound = world.bindings();
    let vars = &bound.actor;
    let offsets = [vars.net_initial.offset, vars.net_dirty.offset, vars.net_update_time.offset];
    field.flags.contains(Flags::ADDITION)
        || (field.class == bound.classes.actor && offsets.contains(&field.offset))
}

/// The values that a variable may have on some machine though no script has changed it.
fn initial_values(
    plan: &Plan,
    world: &World,
    actor: &ServerActor,
    field: FieldId,
) -> Vec<ComparableValue> {
    let mut values = Vec::new();
    let placed = placed_value(plan, world, actor, field);
    // A client loads a permanent actor from the map. It makes any other from the class's defaults.
    if placed.is_none() || !world.is_permanent(actor.history.object) {
        values.push(default_value(world, actor.class, field));
    }
    values.extend(placed);
    values.into_iter().map(ComparableValue::without_references).collect()
}

/// What a variable holds in a newly spawned actor.
fn default_value(world: &World, class: ClassId, field: FieldId) -> Value {
    let image = &world.program().image;
    let defaults = image.defaults(class);
    let declared = &world.schema()[field];
    let tag = world.bindings().actor.tag;
    // An actor without a `Tag` gets the name of its class.
    if declared.offset == tag.offset && image.get(defaults, tag) == Name::NONE {
        return Value::Text(world.schema().class_name(class).into());
    }
    image.load(declared.ty, image.field(defaults, field))
}

/// What the scenario's `properties` give a variable of a placed actor, if they set it.
fn placed_value(plan: &Plan, world: &World, actor: &ServerActor, field: FieldId) -> Option<Value> {
    let placement = plan.placed.iter().find(|placement| placement.name == actor.name)?;
    let properties: Vec<_> =
        placement.properties.iter().filter(|property| property.field == field).collect();
    if properties.is_empty() {
        return None;
    }
    // Script may have changed the real actor already, so they are applied to a scratch one.
    let mut heap = world.program().image.clone();
    let scratch = heap.instantiate(actor.class, ObjId::NONE, Name::NONE, ObjectFlags::ACTOR);
    for property in properties {
        // Only a reference can fail here, and those are not compared.
        let _ = heap.set_literal(scratch, field, property.index, &property.text, actor.class);
    }
    Some(heap.load(world.schema()[field].ty, heap.field(scratch, field)))
}
