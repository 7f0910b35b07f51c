//! Taking down a tick of a client.

use super::server::unreplicated_value;
use super::{Duplicate, LostCall, Seat, Seen, birthplace, lines};
use crate::explore::history::{Birthplace, Copy, Life, Read};
use crate::heap::ObjId;
use crate::schema::FieldId;
use crate::sim::Record;
use crate::source::Map;
use crate::time::Time;
use crate::vm::{Observation, ScriptPlace};
use crate::world::World;

/// An actor that the client has spawned itself.
pub struct Local {
    object: ObjId,
    birthplace: Birthplace,
    place: ScriptPlace,
    /// Since when the client has also had one of the server from the same `Spawn`.
    twinned_since: Option<Time>,
}

impl Seen<'_> {
    pub(super) fn look_at_client<'r>(
        &mut self,
        client: usize,
        world: Option<&mut World>,
        server: &mut World,
        records: impl Iterator<Item = &'r Record>,
    ) {
        let (now, tick) = (self.now, world.as_ref().map(|world| world.host.tick));
        if std::mem::replace(&mut self.seats[client].tick, tick) == tick {
            return;
        }
        let Some(world) = world else {
            let Seat { present, locals, .. } = &mut self.seats[client];
            present.drain(..).for_each(|(_, index)| self.copies[index].life.ended = now);
            return locals.clear();
        };
        self.meet_copies(client, world);
        let observations = world.take_observations();
        for (observation, place) in &observations {
            self.weigh(client, observation, place.as_ref(), world, server);
        }
        for (name, line) in lines(now, records, &observations) {
            let latest =
                self.by_name.get(name).and_then(|original| self.seats[client].latest.get(original));
            let copy = latest
                .map(|&index| &mut self.copies[index])
                .filter(|copy| copy.life.ended == Time::NEVER);
            copy.into_iter().for_each(|copy| copy.life.lines.push(line.clone()));
        }
        self.seats[client].present.retain(|&actor, &mut index| {
            let copy = &mut self.copies[index];
            if !world.heap.is_live(actor) {
                copy.life.ended = now;
                return false;
            }
            copy.life.sample(world, now);
            copy.is_owned |= world.get(actor, world.host.bound.actor.net_owner)
                || world.local_controller() == Some(actor);
            if now >= self.values_from.1 {
                copy.life.sample_values(world, &self.originals[copy.original].layout, now);
            }
            true
        });
        self.look_for_duplicates(client, world);
    }

    fn meet_copies(&mut self, client: usize, world: &World) {
        let seat = &mut self.seats[client];
        for actor in world.actors().filter(|&actor| world.is_copy(actor)) {
            let is_new = !seat.present.contains_key(&actor);
            let Some(&original) =
                is_new.then(|| self.by_name.get(&*world.heap.name_text(actor))).flatten()
            else {
                continue;
            };
            seat.present.insert(actor, self.copies.len());
            let is_repeat = seat.latest.insert(original, self.copies.len()).is_some();
            let (life, (written, doubtful_reads)) =
                (Life::new(actor, self.now), Default::default());
            self.copies.push(Copy {
                life,
                client,
                original,
                is_repeat,
                is_owned: false,
                written,
                doubtful_reads,
            });
        }
    }

    fn weigh(
        &mut self,
        client: usize,
        observation: &Observation,
        place: Option<&ScriptPlace>,
        world: &mut World,
        server: &mut World,
    ) {
        let copy_of = |actor: ObjId| self.seats[client].present.get(&actor).copied();
        match *observation {
            Observation::Wrote(actor, field) if let Some(copy) = copy_of(actor) => {
                self.copies[copy].written.entry(field).or_insert_with(|| place.cloned());
            }
            Observation::Read(actor, field)
                if let Some((copy, place)) = copy_of(actor).zip(place) =>
            {
                self.weigh_read(copy, field, place, world, server)
            }
            Observation::Lost(actor, function, loss) if let Some(copy) = copy_of(actor) => {
                let (time, original) = (self.now, self.copies[copy].original);
                let call = || LostCall { time, client, original, place: place.cloned() };
                self.lost_calls.entry((function, loss)).or_insert_with(call);
            }
            Observation::Spawned(object, ref spawner)
                if let Some((birthplace, place)) = birthplace(spawner, place).zip(place) =>
            {
                self.seats[client].locals.push(Local {
                    object,
                    birthplace,
                    place: place.clone(),
                    twinned_since: None,
                })
            }
            _ => {}
        }
    }

    fn weigh_read(
        &mut self,
        copy: usize,
        field: FieldId,
        place: &ScriptPlace,
        world: &mut World,
        server: &mut World,
    ) {
        let copy = &mut self.copies[copy];
        let (original, actor) = (&self.originals[copy.original], copy.life.object);
        let Some(variable) = original.unreplicated.get(&field) else { return };
        let (since, _) = variable.has_moved_on.stretch(self.now);
        if variable.has_moved_on.last() != Some(&true)
            || copy.written.contains_key(&field)
            || copy
                .doubtful_reads
                .get(&field)
                .and_then(|reads| reads.last())
                .is_some_and(|read| read.time >= since)
            || !(world.heap.is_live(actor) && server.heap.is_live(original.life.object))
        {
            return;
        }
        if !variable.pristine.contains(&unreplicated_value(world, actor, field)) {
            copy.written.insert(field, None);
            return;
        }
        let show = |world: &World, actor: ObjId| {
            world.show(world.schema()[field].ty, world.heap.field(actor, field))
        };
        let (on_server, on_client) = (show(server, original.life.object), show(world, actor));
        copy.doubtful_reads.entry(field).or_default().push(Read {
            time: self.now,
            place: place.clone(),
            on_server,
            on_client,
        });
    }

    fn look_for_duplicates(&mut self, client: usize, world: &World) {
        let mut locals = std::mem::take(&mut self.seats[client].locals);
        let present = &self.seats[client].present;
        // One that a prediction spawned becomes the copy of its twin.
        locals.retain(|local| {
            world.heap.is_live(local.object) && !present.contains_key(&local.object)
        });
        let copies = present.values().filter(|_| !locals.is_empty());
        let twins: Map<&Birthplace, usize> = copies
            .filter_map(|&copy| {
                Some((self.originals[self.copies[copy].original].birthplace.as_ref()?, copy))
            })
            .collect();
        for local in &mut locals {
            let is_pending = world.get(local.object, world.host.bound.actor.spawn_key) != 0
                && world.has_pending_predictions();
            let twin = twins.get(&local.birthplace).copied().filter(|_| !is_pending);
            local.twinned_since = twin.and(local.twinned_since.or(Some(self.now)));
            if let Some((copy, time)) = twin.zip(local.twinned_since)
                && time + self.window(&self.copies[copy]) <= self.now
            {
                let Birthplace(_, file, line) = &local.birthplace;
                self.duplicates.entry((file.clone(), *line)).or_insert_with(|| Duplicate {
                    time,
                    copy,
                    local_name: world.heap.name_text(local.object).into_owned(),
                    place: local.place.clone(),
                });
            }
        }
        self.seats[client].locals = locals;
    }
}
