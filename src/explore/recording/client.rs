//! Records one client's ticks.
//!
//! Besides each copy's history, this notes three things as they happen, because they cannot be
//! worked out afterwards: reads of variables that only the server has changed, calls that were
//! lost, and actors that the client has spawned although the server sends them too.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::actions::actions_of_tick;
use super::history::{ActorHistory, ClientCopy, OutdatedRead, SpawnSite, unreplicated_value};
use super::{DuplicateActor, LostCall, Recording};
use crate::heap::ObjId;
use crate::schema::FieldId;
use crate::source::Map;
use crate::time::Time;
use crate::trace::{ScriptPlace, TraceEvent};
use crate::vm::Observation;
use crate::world::World;

pub(super) struct ClientRecorder {
    /// An index into the scenario's clients.
    client: usize,
    /// The number of the last tick that was recorded. `None` while the client is not in the game.
    tick: Option<i64>,
    /// The copies that it has now, as indices into the recording's `copies`.
    present: IndexMap<ObjId, usize>,
    /// Its latest copy of each actor: from an index into `server_actors` to one into `copies`.
    latest_copy: Map<usize, usize>,
    local_actors: Vec<LocalActor>,
    pub samples_values_from: Time,
}

/// An actor that the client has spawned itself.
struct LocalActor {
    object: ObjId,
    spawn_site: SpawnSite,
    place: ScriptPlace,
    /// Since when the client has also had an actor of the server from the same `Spawn`.
    duplicated_since: Option<Time>,
}

impl ClientRecorder {
    pub fn new(client: usize) -> ClientRecorder {
        ClientRecorder {
            client,
            tick: None,
            present: IndexMap::new(),
            latest_copy: Map::default(),
            local_actors: Vec::new(),
            samples_values_from: Time::NEVER,
        }
    }

    /// Records that the client is not in the game. If it has just left, its copies end here.
    pub fn record_absence(&mut self, recording: &mut Recording<'_>) {
        self.tick = None;
        self.local_actors.clear();
        for (_, index) in self.present.drain(..) {
            recording.copies[index].history.ended = recording.now;
        }
    }

    /// Records the client's latest tick, unless that has been done. `originals` has the index of
    /// each of the server's actors, by name.
    pub fn record_tick(
        &mut self,
        recording: &mut Recording<'_>,
        world: &mut World,
        events: &[&TraceEvent],
        server: &mut World,
        originals: &Map<String, usize>,
    ) {
        if self.tick == Some(world.tick_number()) {
            return;
        }
        self.tick = Some(world.tick_number());
        self.add_new_copies(recording, world, originals);
        let observations = world.take_observations();
        for (observation, place) in &observations {
            self.record_observation(recording, observation, place.as_ref(), world, server);
        }
        for (name, action) in
            actions_of_tick(recording.now, events, &observations, recording.plan.image())
        {
            if let Some(original) = originals.get(name)
                && let Some(&index) = self.latest_copy.get(original)
                && !recording.copies[index].history.has_ended()
            {
                recording.copies[index].history.actions.push(action);
            }
        }
        self.sample_copies(recording, world);
        self.record_duplicates(recording, world);
    }

    fn add_new_copies(
        &mut self,
        recording: &mut Recording<'_>,
        world: &World,
        originals: &Map<String, usize>,
    ) {
        for actor in world.actors() {
            if !world.is_copy(actor) || self.present.contains_key(&actor) {
                continue;
            }
            let Some(&original) = originals.get(&*world.heap.name_text(actor)) else { continue };
            let index = recording.copies.len();
            self.present.insert(actor, index);
            let earlier_copy = self.latest_copy.insert(original, index);
            recording.copies.push(ClientCopy {
                history: ActorHistory::new(actor, recording.now),
                client: self.client,
                original,
                is_repeat: earlier_copy.is_some(),
                first_login: recording.clients[self.client].first_login,
                is_owned: false,
                written: BTreeMap::new(),
                outdated_reads: BTreeMap::new(),
            });
        }
    }

    fn sample_copies(&mut self, recording: &mut Recording<'_>, world: &mut World) {
        let now = recording.now;
        for (&actor, &index) in &self.present {
            let copy = &mut recording.copies[index];
            if !world.heap.is_live(actor) {
                copy.history.ended = now;
                continue;
            }
            copy.history.sample(world, now);
            copy.is_owned |= world.get(actor, world.bindings().actor.net_owner)
                || world.local_controller() == Some(actor);
            if now >= self.samples_values_from {
                let layout = &recording.server_actors[copy.original].layout;
                copy.history.sample_values(world, layout, now);
            }
        }
        self.present.retain(|&actor, _| world.heap.is_live(actor));
    }

    fn record_observation(
        &mut self,
        recording: &mut Recording<'_>,
        observation: &Observation,
        place: Option<&ScriptPlace>,
        world: &mut World,
        server: &mut World,
    ) {
        match *observation {
            Observation::Wrote(actor, field) if let Some(&copy) = self.present.get(&actor) => {
                recording.copies[copy].written.entry(field).or_insert_with(|| place.cloned());
            }
            Observation::Read(actor, field)
                if let Some(&copy) = self.present.get(&actor)
                    && let Some(place) = place =>
            {
                record_read(recording, copy, field, place, world, server);
            }
            Observation::Lost(actor, function, loss)
                if let Some(&copy) = self.present.get(&actor) =>
            {
                recording.lost_calls.entry((function, loss)).or_insert_with(|| LostCall {
                    time: recording.now,
                    client: self.client,
                    original: recording.copies[copy].original,
                    place: place.cloned(),
                });
            }
            Observation::Spawned(object, ref spawner)
                if let Some(spawn_site) = SpawnSite::new(spawner, place)
                    && let Some(place) = place.cloned() =>
            {
                let actor = LocalActor { object, spawn_site, place, duplicated_since: None };
                self.local_actors.push(actor);
            }
            _ => {}
        }
    }

    /// Records each actor of the client's own that has had a twin from the server for a window.
    fn record_duplicates(&mut self, recording: &mut Recording<'_>, world: &World) {
        // An actor that a prediction spawned becomes the copy of its twin, and is no longer local.
        self.local_actors.retain(|local| {
            world.heap.is_live(local.object) && !self.present.contains_key(&local.object)
        });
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
        for local in &mut self.local_actors {
            let awaits_verdict = world.get(local.object, world.bindings().actor.spawn_key) != 0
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
                    local_name: world.heap.name_text(local.object).into_owned(),
                    place: local.place.clone(),
                });
            }
        }
    }
}

/// Records a client's read of an unreplicated variable, if the client still has an initial value
/// and the server does not.
fn record_read(
    recording: &mut Recording<'_>,
    copy: usize,
    field: FieldId,
    place: &ScriptPlace,
    world: &mut World,
    server: &mut World,
) {
    let copy = &mut recording.copies[copy];
    let original = &recording.server_actors[copy.original];
    let Some(variable) = original.unreplicated.get(&field) else { return };
    if variable.is_changed.last() != Some(&true) || copy.written.contains_key(&field) {
        return;
    }
    let changed_at = variable.is_changed.steady_period(recording.now).start;
    let last_read = copy.outdated_reads.get(&field).and_then(|reads| reads.last());
    if last_read.is_some_and(|read| read.time >= changed_at) {
        return;
    }
    let actor = copy.history.object;
    if !world.heap.is_live(actor) || !server.heap.is_live(original.history.object) {
        return;
    }
    if !variable.initial_values.contains(&unreplicated_value(world, actor, field)) {
        // No script has written it, so the client's engine keeps the variable by itself.
        copy.written.insert(field, None);
        return;
    }
    let value_text = |world: &World, actor: ObjId| {
        world.display_value(world.schema()[field].ty, world.heap.field(actor, field))
    };
    copy.outdated_reads.entry(field).or_default().push(OutdatedRead {
        time: recording.now,
        place: place.clone(),
        on_server: value_text(server, original.history.object),
        on_client: value_text(world, actor),
    });
}
