//! Records the server's ticks.
//!
//! Besides each actor's history, this keeps track of the variables that the user's code writes, and
//! of which unreplicated ones have left their first values. A client that reads one of those has a
//! value that will never be put right.

use std::collections::BTreeMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::actions::actions_of_tick;
use super::history::{ActorHistory, ServerActor, SpawnSite};
use super::samples::{ChangedValues, SampledActor};
use super::variables::UnsentValue;
use super::{LostCall, Recording};
use crate::compile::is_local_member;
use crate::explore::change_log::ChangeLog;
use crate::explore::comparable::ComparableValue;
use crate::heap::{ObjId, ObjectFlags, Value};
use crate::scenario::Plan;
use crate::schema::{ClassId, FieldId, Flags};
use crate::source::{Map, Name, OrderedMap, Set};
use crate::time::Time;
use crate::trace::{ScriptPlace, TraceEvent};
use crate::vm::{Accesses, Loss, Observation, VariableWrite};
use crate::world::World;

#[derive(Clone)]
pub(super) struct ServerRecorder {
    /// The number of the last tick that was recorded.
    tick: Option<i64>,
    /// The actors that exist now, as indices into the recording's `server_actors`.
    present: OrderedMap<ObjId, usize>,
    /// The latest actor of each name, destroyed or not, as such an index.
    pub by_name: Map<String, usize>,
    /// The actors whose replicated values are compared, and from when those are sampled.
    compared: Vec<usize>,
    samples_values_from: Time,
    /// What the scenario's `properties` give the placed actors, by their names.
    placed_values: Arc<Map<String, Map<FieldId, Value>>>,
    accesses: Accesses,
}

impl ServerRecorder {
    pub fn new(plan: &Plan) -> ServerRecorder {
        ServerRecorder {
            tick: None,
            present: OrderedMap::default(),
            by_name: Map::default(),
            compared: Vec::new(),
            samples_values_from: Time::NEVER,
            placed_values: Arc::new(placed_values(plan)),
            accesses: Accesses::default(),
        }
    }

    /// Records that the server has travelled, which ends all its actors.
    pub fn end_level(&mut self, recording: &mut Recording) {
        self.tick = None;
        self.by_name.clear();
        for (_, index) in self.present.drain(..) {
            recording.server_actors[index].history.ended = recording.now;
        }
    }

    /// Chooses the replicated values that the user has a part in, and samples those from `start`
    /// on. A variable of a game's is the user's only once the user's code has written it.
    pub fn compare_values_from(&mut self, recording: &mut Recording, start: Time) {
        self.samples_values_from = start;
        let mut written_by_clients = Set::default();
        for copy in recording.copies.iter().filter(|copy| !copy.history.has_ended()) {
            let written = copy.written.iter().filter(|(_, it)| it.first_place.is_some());
            written_by_clients.extend(written.map(|(&field, _)| (copy.original, field)));
        }
        let schema = &recording.plan.game.program().schema;
        for &index in self.present.values() {
            let actor = &mut recording.server_actors[index];
            let is_users = |field: FieldId| {
                schema[schema[field].class].own
                    || written_by_clients.contains(&(index, field))
                    || (schema[actor.class].own && !schema.foreign_engine)
            };
            let slots = &actor.layout.slots;
            actor.compared_slots =
                (0..slots.len()).filter(|&it| is_users(slots[it].field)).collect();
            if !actor.compared_slots.is_empty() {
                self.compared.push(index);
            }
        }
    }

    /// Records the server's latest tick, unless that has been done.
    pub fn record_tick(
        &mut self,
        recording: &mut Recording,
        world: &mut World,
        events: Vec<TraceEvent>,
    ) {
        if self.tick.replace(world.tick_number()) == Some(world.tick_number()) {
            return;
        }
        let now = recording.now;
        world.note_as_server();
        world.swap_accesses(&mut self.accesses);
        let observations = world.take_observations();
        let changed = world.heap.take_changed_actors();
        for &actor in &changed {
            if world.is_in_world(actor) && !self.present.contains_key(&actor) {
                self.add_actor(recording, world, actor);
            }
        }
        for &((actor, field), ref write) in &self.accesses.writes {
            if let Some(&index) = self.present.get(&actor).filter(|_| world.heap.is_live(actor)) {
                record_write(recording, index, field, write, world);
            }
        }
        for (observation, place) in &observations {
            self.record_observation(recording, observation, place.as_ref());
        }
        for (doer, action) in actions_of_tick(now, events, observations, world) {
            let present = self.present.get(&doer.object);
            if let Some(&index) = present.or_else(|| self.by_name.get(&doer.name)) {
                record_activity(recording, index);
                recording.server_actors[index].history.actions.push(action);
            }
        }
        for &actor in &changed {
            let Some(&index) = self.present.get(&actor) else { continue };
            if world.heap.is_live(actor) {
                recording.server_actors[index].sample(world, now);
            } else {
                recording.server_actors[index].history.ended = now;
                self.present.swap_remove(&actor);
            }
        }
        if now >= self.samples_values_from {
            let changed = ChangedValues::new(&world.heap, &changed);
            for &index in &self.compared {
                let actor = &mut recording.server_actors[index];
                if actor.is_synchronized && !actor.history.has_ended() {
                    let (object, slots) = (actor.history.object, &actor.compared_slots);
                    let sampled = SampledActor { object, layout: &actor.layout, slots };
                    actor.history.values.sample(world, sampled, &changed, now);
                }
            }
        }
    }

    fn add_actor(&mut self, recording: &mut Recording, world: &mut World, object: ObjId) {
        let actor = ServerActor {
            history: ActorHistory::new(object, recording.now),
            name: world.heap.name_text(object).into_owned(),
            class: world.heap.class_of(object),
            layout: world.layout_of(object),
            update_interval: Time::ZERO,
            detached_at: Time::NEVER,
            is_synchronized: false,
            activity: Vec::new(),
            spawn_site: None,
            variables: BTreeMap::new(),
            compared_slots: Vec::new(),
            trail: ChangeLog::default(),
        };
        let index = recording.server_actors.len();
        self.present.insert(object, index);
        self.by_name.insert(actor.name.clone(), index);
        recording.server_actors.push(actor);
    }

    fn record_observation(
        &self,
        recording: &mut Recording,
        observation: &Observation,
        place: Option<&ScriptPlace>,
    ) {
        match *observation {
            Observation::Spawned(actor, ref spawner)
                if let Some(&index) = self.present.get(&actor) =>
            {
                let actor = &mut recording.server_actors[index];
                actor.spawn_site = SpawnSite::new(spawner, actor.class, place);
            }
            Observation::Refused(actor, function, ref player)
                if let Some(&original) = self.present.get(&actor)
                    && let Some(client) = recording.find_client(player) =>
            {
                let call = LostCall { time: recording.now, client, original, place: None };
                recording.lost_calls.entry((function, Loss::NotOwner)).or_insert(call);
            }
            Observation::Sent(function) if let Some(place) = place => {
                recording.sent_calls.entry(function).or_insert_with(|| place.clone());
            }
            _ => {}
        }
    }

    /// What clients miss of an unreplicated variable of a live actor. It is followed from the first
    /// time that this is asked. It is `None` if each machine is meant to have a value of its own.
    pub fn unsent_value<'a>(
        &self,
        actor: &'a mut ServerActor,
        field: FieldId,
        world: &mut World,
        now: Time,
    ) -> Option<&'a UnsentValue> {
        let is_followed = actor.variables.get(&field).is_some_and(|it| it.unsent.is_some());
        if !is_followed && differs_by_design(world, field) {
            return None;
        }
        let (object, class, began) = (actor.history.object, actor.class, actor.history.began);
        let is_own = world.schema()[world.schema()[field].class].own;
        let variable = actor.variables.entry(field).or_default();
        Some(variable.unsent.get_or_insert_with(|| {
            let placed = self.placed_values.get(&actor.name).and_then(|values| values.get(&field));
            // A client loads a permanent actor from the map, and makes any other from its defaults.
            let has_default = placed.is_none() || !world.is_permanent(object);
            let default = has_default.then(|| default_value(world, class, field));
            let values = default.into_iter().chain(placed.cloned());
            let initial_values: SmallVec<_> =
                values.map(ComparableValue::without_references).collect();
            let mut unsent = UnsentValue { initial_values, is_changed: ChangeLog::default() };
            // Only the writes of the user's own variables are all known.
            let since = if is_own { variable.changes.last.max(began) } else { now };
            unsent.sample(world, object, field, since);
            unsent
        }))
    }
}

impl ServerActor {
    /// Records what any write to the actor may have changed.
    fn sample(&mut self, world: &mut World, now: Time) {
        let actor = self.history.object;
        let vars = &world.bindings().actor;
        self.history.sample(world, now);
        let is_detached = world.get(actor, vars.net_temporary) || world.get(actor, vars.tear_off);
        self.detached_at = if is_detached { self.detached_at.min(now) } else { Time::NEVER };
        self.is_synchronized = !is_detached && world.is_replicated(actor);
        let frequency = world.get(actor, vars.net_update_frequency);
        let interval =
            if frequency > 0.0 { Time::from_seconds(1.0 / frequency) } else { Time::ZERO };
        let tick_interval = world.setup().rate.interval();
        self.update_interval = self.update_interval.max(interval).max(tick_interval);
        let can_be_called = world.heap.is_a(actor, world.bindings().classes.pawn)
            || world.heap.get_live(actor, vars.owner).is_some();
        if can_be_called && self.is_synchronized {
            self.trail.record(now, world.get(actor, vars.location));
        }
        // The engine writes its own variables without leaving a note of it.
        for (&field, variable) in &mut self.variables {
            if let Some(unsent) = &mut variable.unsent
                && !world.schema()[world.schema()[field].class].own
            {
                unsent.sample(world, actor, field, now);
            }
        }
    }
}

fn record_write(
    recording: &mut Recording,
    index: usize,
    field: FieldId,
    write: &VariableWrite,
    world: &mut World,
) {
    let is_hosted = world.schema().foreign_engine;
    if is_hosted && !write.is_users() {
        return;
    }
    if world.schema()[field].rule.is_some() {
        record_activity(recording, index);
    }
    let now = recording.now;
    let actor = &mut recording.server_actors[index];
    let variable = actor.variables.entry(field).or_default();
    variable.changes.sample(world, actor.history.object, field, now);
    if let Some(&site) = write.chain.first() {
        variable.last_write = Some((site, now));
        let flow = world.program().survey.flows.get(&site);
        if flow.is_some_and(|flow| !flow.value.fields.contains(&field)) {
            variable.set_at = Some(site);
        }
    }
    if let Some(unsent) = &mut variable.unsent {
        unsent.sample(world, actor.history.object, field, now);
    }
}

/// Notes that an actor has done something that a later client would miss. What it does up to its
/// first tick is part of its start-up, and does not count.
fn record_activity(recording: &mut Recording, index: usize) {
    let actor = &mut recording.server_actors[index];
    let first_tick = actor.history.began + recording.plan.scenario.rate.interval();
    if recording.now > first_tick.horizon() && actor.activity.last() != Some(&recording.now) {
        actor.activity.push(recording.now);
    }
}

/// Whether the engine gives the variable another value on each machine on purpose.
fn differs_by_design(world: &World, field: FieldId) -> bool {
    let field = &world.schema()[field];
    let bound = world.bindings();
    let vars = &bound.actor;
    let offsets = [vars.net_initial.offset, vars.net_dirty.offset, vars.net_update_time.offset];
    let is_engines = !world.schema()[field.class].own;
    field.flags.contains(Flags::ADDITION)
        || (is_engines && is_local_member(world.schema().text(field.name)))
        || (field.class == bound.classes.actor && offsets.contains(&field.offset))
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

/// Scripts change the real actors as they start, so the properties are applied to scratch ones.
fn placed_values(plan: &Plan) -> Map<String, Map<FieldId, Value>> {
    let mut scratch = None;
    let mut by_actor = Map::default();
    for placement in plan.placed.iter().filter(|placement| !placement.properties.is_empty()) {
        let heap = scratch.get_or_insert_with(|| plan.image().clone());
        let class = placement.class;
        let actor = heap.instantiate(class, ObjId::NONE, Name::NONE, ObjectFlags::ACTOR);
        let mut values = Map::default();
        for property in &placement.properties {
            let field = property.field;
            // Only a reference can fail here, and those are not compared.
            let _ = heap.set_literal(actor, field, property.index, &property.text, class);
            values.insert(field, heap.load(heap.schema[field].ty, heap.field(actor, field)));
        }
        by_actor.insert(placement.name.clone(), values);
    }
    by_actor
}
