//! Records one client's ticks.
//!
//! Besides each copy's history, this notes what cannot be worked out afterwards: calls that were
//! lost or that moved an actor, and actors that the client has spawned although the server sends
//! them too. `client_values` has what the client's scripts read and write.

use std::collections::{BTreeMap, BTreeSet};

use super::actions::{ActorAction, actions_of_tick};
use super::client_values::ClientValues;
use super::history::{ActorHistory, ClientCopy, SpawnSite};
use super::samples::{ChangedValues, SampledActor};
use super::server::ServerRecorder;
use super::{DuplicateActor, LostCall, MoveByCall, Recording};
use crate::heap::ObjId;
use crate::source::{Map, OrderedMap};
use crate::time::Time;
use crate::trace::{EventKind, ScriptPlace, TraceEvent};
use crate::vm::{Loss, Observation};
use crate::world::World;

#[derive(Clone)]
pub(super) struct ClientRecorder {
    /// An index into the scenario's clients.
    pub client: usize,
    /// The number of the last tick that was recorded. `None` while the client is not in the game.
    tick: Option<i64>,
    /// The copies that it has now, as indices into the recording's `copies`.
    pub present: OrderedMap<ObjId, usize>,
    /// Its latest copy of each actor: from an index into `server_actors` to one into `copies`.
    latest_copy: Map<usize, usize>,
    local_actors: OrderedMap<ObjId, LocalActor>,
    pub values: ClientValues,
    pub samples_values_from: Time,
}

/// The two machines at one of the client's ticks.
pub(super) struct ClientTickView<'a> {
    pub recording: &'a mut Recording,
    pub world: &'a mut World,
    pub server: &'a mut World,
    pub server_recorder: &'a ServerRecorder,
}

/// An actor that the client has spawned itself, where the user has a part in that.
#[derive(Clone)]
struct LocalActor {
    spawn_site: SpawnSite,
    place: ScriptPlace,
    /// If a copy has spawned it: that copy, and the index of this among its actions.
    action: Option<(usize, usize)>,
    /// Since when the client has also had an actor of the server from the same `Spawn`.
    duplicated_since: Option<Time>,
}

impl ClientRecorder {
    pub fn new(client: usize) -> ClientRecorder {
        ClientRecorder {
            client,
            tick: None,
            present: OrderedMap::default(),
            latest_copy: Map::default(),
            local_actors: OrderedMap::default(),
            values: ClientValues::default(),
            samples_values_from: Time::NEVER,
        }
    }

    /// Records that the client is not in the game. If it has just left, its copies end here.
    pub fn record_absence(&mut self, recording: &mut Recording) {
        if self.tick.take().is_none() {
            return;
        }
        self.local_actors.clear();
        self.values = ClientValues::default();
        for (_, index) in self.present.drain(..) {
            recording.copies[index].history.ended = recording.now;
        }
    }

    /// Records the client's latest tick, unless that has been done.
    pub fn record_tick(&mut self, view: &mut ClientTickView<'_>, events: Vec<TraceEvent>) {
        if self.tick.replace(view.world.tick_number()) == Some(view.world.tick_number()) {
            return;
        }
        let changed = view.world.heap.take_changed_actors();
        for &actor in &changed {
            if view.world.is_in_world(actor) && view.world.is_copy(actor) {
                self.add_copy(view, actor);
            }
        }
        self.record_accesses(view);
        let observations = view.world.take_observations();
        for (observation, place) in &observations {
            self.record_observation(view, observation, place.as_ref());
        }
        let now = view.recording.now;
        for (doer, action) in actions_of_tick(now, events, observations, view.world) {
            let present = self.present.get(&doer.object).copied();
            if let Some(index) = present.or_else(|| self.copy_called(view, &doer.name)) {
                view.recording.copies[index].history.actions.push(action);
            }
        }
        for &actor in &changed {
            self.sample(view, actor);
        }
        if now >= self.samples_values_from {
            let changed = ChangedValues::new(&view.world.heap, &changed);
            for (&object, &index) in &self.present {
                let copy = &mut view.recording.copies[index];
                let original = &view.recording.server_actors[copy.original];
                let slots = &original.compared_slots;
                let sampled = SampledActor { object, layout: &original.layout, slots };
                copy.history.values.sample(view.world, sampled, &changed, now);
            }
        }
    }

    /// The copy of that name that the client has now.
    fn copy_called(&self, view: &ClientTickView<'_>, name: &str) -> Option<usize> {
        let &index = self.latest_copy.get(view.server_recorder.by_name.get(name)?)?;
        (!view.recording.copies[index].history.has_ended()).then_some(index)
    }

    fn add_copy(&mut self, view: &mut ClientTickView<'_>, actor: ObjId) {
        if self.present.contains_key(&actor) {
            return;
        }
        let name = view.world.heap.name_text(actor);
        let Some(&original) = view.server_recorder.by_name.get(&*name) else { return };
        let recording = &mut *view.recording;
        let index = recording.copies.len();
        self.present.insert(actor, index);
        // An actor that a prediction spawned becomes the copy of its twin, and is no longer local.
        self.local_actors.swap_remove(&actor);
        let earlier_copy = self.latest_copy.insert(original, index);
        recording.copies.push(ClientCopy {
            history: ActorHistory::new(actor, recording.now),
            client: self.client,
            original,
            is_repeat: earlier_copy.is_some(),
            first_login: recording.clients[self.client].first_login,
            is_owned: false,
            written: BTreeMap::new(),
            read: BTreeSet::new(),
            outdated_reads: BTreeMap::new(),
            divergences: BTreeMap::new(),
            catch_up: None,
            undone_writes: Vec::new(),
        });
    }

    /// Records what a write to an actor, or its end, may have changed.
    fn sample(&mut self, view: &mut ClientTickView<'_>, actor: ObjId) {
        let (recording, world) = (&mut *view.recording, &*view.world);
        let now = recording.now;
        if !world.heap.is_live(actor) {
            if let Some(index) = self.present.swap_remove(&actor) {
                recording.copies[index].history.ended = now;
            }
            let local = self.local_actors.swap_remove(&actor);
            if let Some((copy, action)) = local.and_then(|local| local.action) {
                recording.copies[copy].history.actions[action].end = now;
            }
            return;
        }
        let Some(&index) = self.present.get(&actor) else { return };
        let copy = &mut recording.copies[index];
        let state = world.heap.header(actor).state;
        let is_new_state = copy.history.state.last() != Some(&state);
        copy.history.sample(world, now);
        copy.is_owned |= world.get(actor, world.bindings().actor.net_owner)
            || world.local_controller() == Some(actor);

        let schema = world.schema();
        if is_new_state
            && let Some(code) = schema.chain(state).find_map(|state| schema[state].code)
            && schema.is_own(code)
            && !world.runs_state_code(actor)
        {
            let entry = copy.history.actions_of(EventKind::State).last();
            let place = entry.and_then(|action| action.place.clone());
            let skip = LostCall { time: now, client: self.client, original: copy.original, place };
            recording.lost_calls.entry((code, Loss::Skipped)).or_insert(skip);
        }
    }

    fn record_observation(
        &mut self,
        view: &mut ClientTickView<'_>,
        observation: &Observation,
        place: Option<&ScriptPlace>,
    ) {
        let time = view.recording.now;
        match *observation {
            Observation::Lost(actor, function, loss)
                if let Some(&copy) = self.present.get(&actor) =>
            {
                let original = view.recording.copies[copy].original;
                view.recording.lost_calls.entry((function, loss)).or_insert_with(|| LostCall {
                    time,
                    client: self.client,
                    original,
                    place: place.cloned(),
                });
            }
            Observation::Moved(actor, function)
                if let Some(&copy) = self.present.get(&actor)
                    && view.world.heap.is_live(actor) =>
            {
                let to = view.world.get(actor, view.world.bindings().actor.location);
                view.recording.moves.push(MoveByCall { time, copy, function, to });
            }
            Observation::Spawned(actor, ref spawner) if let Some(place) = place => {
                self.add_local_actor(view, actor, spawner, place);
            }
            _ => {}
        }
    }

    fn add_local_actor(
        &mut self,
        view: &mut ClientTickView<'_>,
        actor: ObjId,
        spawner: &str,
        place: &ScriptPlace,
    ) {
        let (heap, schema) = (&view.world.heap, view.world.schema());
        if !heap.is_live(actor) || self.present.contains_key(&actor) {
            return;
        }
        let class = heap.class_of(actor);
        let is_by_user = place.function.is_some_and(|function| schema.is_own(function));
        if !is_by_user && !schema[class].own {
            return;
        }
        let Some(spawn_site) = SpawnSite::new(spawner, class, Some(place)) else { return };
        let mut action = None;
        if let Some(copy) = self.copy_called(view, spawner).filter(|_| is_by_user) {
            let spawn = ActorAction::of_spawn(view.recording.now, schema.class_name(class), place);
            let actions = &mut view.recording.copies[copy].history.actions;
            action = Some((copy, actions.len()));
            actions.push(spawn);
        }
        let local = LocalActor { spawn_site, place: place.clone(), action, duplicated_since: None };
        self.local_actors.insert(actor, local);
    }

    /// Records each actor of the client's own that has had a twin from the server for a window.
    pub fn record_duplicates(&mut self, recording: &mut Recording, world: &World) {
        if self.local_actors.is_empty() {
            return;
        }
        let mut copies_by_site: Map<&SpawnSite, usize> = Map::default();
        for &copy in self.present.values() {
            if let Some(site) = &recording.server_actors[recording.copies[copy].original].spawn_site
            {
                copies_by_site.insert(site, copy);
            }
        }
        for (&object, local) in &mut self.local_actors {
            let awaits_verdict = world.get(object, world.bindings().actor.spawn_key) != 0
                && world.has_pending_predictions();
            let twin = copies_by_site.get(&local.spawn_site).filter(|_| !awaits_verdict);
            let Some(&copy) = twin else {
                local.duplicated_since = None;
                continue;
            };
            let since = *local.duplicated_since.get_or_insert(recording.now);
            if since + recording.window(&recording.copies[copy]) <= recording.now {
                let key = (local.spawn_site.file.clone(), local.spawn_site.line);
                recording.duplicates.entry(key).or_insert_with(|| DuplicateActor {
                    time: since,
                    copy,
                    local_name: world.heap.name_text(object).into_owned(),
                    place: local.place.clone(),
                });
            }
        }
    }
}
