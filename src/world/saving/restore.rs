//! Lets a new world go on from a [`SavedWorld`].
//!
//! The new world has been placed as usual, and its placed actors are reused for the saved ones of
//! the same name and class. So they have the serial numbers that every client expects.
//!
//! Under the same scripts and the same map, no script runs. Otherwise the actors that are new in
//! the map start up, and those whose state is gone go to their first state.
//!
//! Invariant: nothing that is saved is trusted. Whatever it holds, the result is an error or a
//! world that can be ticked.

use super::{SavedActor, SavedOverlay, SavedWait, SavedWorld};
use crate::heap::{Differences, ObjId, ObjectFlags, Restoration, SaveError};
use crate::schema::{ClassId, FuncId, StateId};
use crate::source::{Map, Name, OrderedMap, Set};
use crate::time::Time;
use crate::vm::{CodePosition, FoundPlace};
use crate::world::activity::{Activity, Overlay, Wait};
use crate::world::anim_channels::AnimChannels;
use crate::world::clocks::{Moment, SharedClock};
use crate::world::net_update::NetUpdate;
use crate::world::pause::Pause;
use crate::world::roster::Roster;
use crate::world::shared_clock::STARTS_MAX;
use crate::world::{PlayerId, World};

/// What each saved place has become for the actors in one state.
type FoundPlaces = Map<(u32, Option<StateId>), FoundPlace>;

impl World {
    /// Call it in place of [`World::start`]. After an error the world is of no use.
    pub fn restore(
        &mut self,
        placed: &[ObjId],
        saved: &SavedWorld,
    ) -> Result<Differences, SaveError> {
        self.restore_clocks(saved)?;
        let schema = self.heap.schema.clone();
        let bytes_max = self.host.setup.limits.memory_bytes;
        let mut restoration = Restoration::new(&saved.heap, &schema, bytes_max);
        let unmatched = self.make_objects(placed, &mut restoration)?;
        restoration.fill(&mut self.heap)?;
        let new = self.drop_destroyed(unmatched, saved);

        let mut places = FoundPlaces::default();
        for actor in &saved.actors {
            self.restore_actor(actor, saved, &mut restoration, &mut places)?;
        }
        self.restore_players(saved, &mut restoration)?;
        self.restore_lists(saved, &restoration)?;
        self.activate_restored(&new);
        self.random = saved.random.clone();
        self.tracer.take();

        for &actor in &new {
            self.activate(actor, true);
        }
        self.start_actors(&new);
        for &object in &restoration.stateless {
            if self.is_in_world(object) {
                self.fire(object, self.host.bindings.events.set_initial_state, ());
            }
        }
        Ok(restoration.differences)
    }

    fn restore_clocks(&mut self, saved: &SavedWorld) -> Result<(), SaveError> {
        let host = &mut self.host;
        let uptime = host.setup.uptime;
        let clocks = [saved.now, saved.paused, saved.server_time.abs(), uptime, saved.now - uptime];
        if !clocks.iter().all(|time| (Time::ZERO..=Time::CENTURY).contains(time)) {
            return Err(SaveError::Damaged);
        }
        host.now = saved.now;
        host.pause = Pause::after(saved.paused);
        host.clock = SharedClock::new(saved.server_time, host.setup.rate);
        host.tick = host.setup.rate.first_meeting(saved.now() - uptime).max(0);
        Ok(())
    }

    /// Makes every saved object, oldest first. Gives the placed actors that none has matched.
    fn make_objects(
        &mut self,
        placed: &[ObjId],
        restoration: &mut Restoration<'_>,
    ) -> Result<Vec<ObjId>, SaveError> {
        let mut unmatched: OrderedMap<(Name, ClassId), ObjId> = OrderedMap::default();
        let mut placed_names = Set::default();
        for &actor in placed.iter().chain(&[self.host.step_actor]) {
            let name = self.heap.name_of(actor);
            unmatched.insert((name, self.heap.class_of(actor)), actor);
            placed_names.insert(name);
        }

        for which in restoration.oldest_first() {
            let Some((class, name)) = restoration.make(&mut self.heap, which)? else { continue };
            if let Some(actor) = unmatched.swap_remove(&(name, class)) {
                restoration.set_actor(which, actor);
            } else if placed_names.contains(&name) {
                let name = self.name_text(name);
                let note = format!("`{name}` is placed with another class now, and starts afresh");
                restoration.differences.notes.insert(note);
            } else {
                restoration.set_actor(which, self.create(class, name, ObjectFlags::empty()));
            }
        }
        let mut unmatched: Vec<ObjId> = unmatched.into_values().collect();
        unmatched.retain(|&actor| actor != self.host.step_actor);
        unmatched.sort_by_key(|&actor| self.serial(actor));
        Ok(unmatched)
    }

    /// Removes those of the placed actors that had been destroyed, and gives the others.
    fn drop_destroyed(&mut self, unmatched: Vec<ObjId>, saved: &SavedWorld) -> Vec<ObjId> {
        let known: Set<&str> = saved.reserved_names.iter().map(String::as_str).collect();
        let mut new = Vec::new();
        for actor in unmatched {
            let name = self.heap.name_text(actor).to_ascii_lowercase();
            if known.contains(&*name) && !self.is_permanent(actor) && actor != self.host.level {
                self.remove(actor);
            } else {
                // It was activated as of the level's start, and will be again as of now.
                if let Some(record) = self.record_mut(actor) {
                    record.activity = Activity::default();
                    record.net_update = NetUpdate::default();
                }
                new.push(actor);
            }
        }
        new
    }

    fn restore_actor(
        &mut self,
        saved: &SavedActor,
        world: &SavedWorld,
        restoration: &mut Restoration<'_>,
        places: &mut FoundPlaces,
    ) -> Result<(), SaveError> {
        let actor = restoration.object(saved.actor)?;
        if !self.is_in_world(actor) {
            return Ok(());
        }

        let mut code = None;
        // If its state is gone, it has none now, and no code either.
        if let (Some((index, wait)), state @ Some(_)) = (&saved.code, self.heap.header(actor).state)
        {
            let place = world.places.get(*index as usize).ok_or(SaveError::Damaged)?;
            let found =
                places.entry((*index, state)).or_insert_with(|| self.find_place(actor, place));
            code = self.resumed_code(found, wait, saved.shared.is_some(), restoration);
        }
        let overlay = match saved.overlay {
            Some(SavedOverlay::Running { length, end }) => Some(Overlay::Running { length, end }),
            // Only a client's copy can have one, and a client restores only what it has saved.
            Some(SavedOverlay::Expired { length, material }) if self.is_client() => {
                Some(Overlay::Expired { length, material: restoration.object(material)? })
            }
            _ => None,
        };
        let mut channels = AnimChannels::default();
        for channel in &saved.channels {
            channels.insert(channel.clone());
        }
        let mut starts: Vec<_> = saved.starts.iter().take(STARTS_MAX).cloned().collect();
        starts.sort_by_key(|&(time, _)| time);

        let is_same_rate = world.tick_rate == self.host.setup.rate.0;
        let (tick, is_client) = (self.host.tick, self.is_client());
        let Some(record) = self.record_mut(actor) else { return Ok(()) };
        record.is_copy = saved.is_copy && is_client;
        record.is_torn_off = saved.is_torn_off;
        record.net_update = if is_same_rate {
            saved.net_update.clone().checked(tick)
        } else {
            NetUpdate::default()
        };
        record.activity = Activity {
            code,
            timer: saved.timer,
            life_end: saved.life_end,
            overlay,
            channels,
            rotation_carry: saved.rotation_carry,
            shared: saved.shared.clone().map(Box::new),
            starts,
            ..Activity::default()
        };
        Ok(())
    }

    /// Where state code goes on, and what it waits for. A wait that cannot go on is over.
    fn resumed_code(
        &self,
        place: &FoundPlace,
        wait: &SavedWait,
        is_shared: bool,
        restoration: &mut Restoration<'_>,
    ) -> Option<(CodePosition, Wait)> {
        let time = if is_shared { self.server_time() } else { self.host.now };
        let over = Wait::Until(Moment { time, is_shared });
        let position = match place {
            FoundPlace::Same(position) => *position,
            FoundPlace::Gone(label, note) => {
                restoration.differences.notes.insert(note.clone());
                return label.map(|position| (position, over));
            }
        };
        let wait = match wait {
            SavedWait::Until(moment) => Wait::Until(*moment),
            SavedWait::Animation(channel) => Wait::Animation(*channel),
            SavedWait::Action(action) => Wait::Action(*action),
            SavedWait::Native(class, name) => {
                self.find_latent(class, name).map_or(over, Wait::Native)
            }
        };
        Some((position, wait))
    }

    fn find_latent(&self, class: &str, name: &str) -> Option<FuncId> {
        let schema = self.schema();
        schema.find_function(schema.class_by_path(class, None)?, schema.names.find(name)?)
    }

    fn restore_players(
        &mut self,
        saved: &SavedWorld,
        restoration: &mut Restoration<'_>,
    ) -> Result<(), SaveError> {
        let class = self.host.bindings.classes.controller;
        let is_controller =
            |world: &World, object| world.is_in_world(object) && world.heap.is_a(object, class);
        let mut roster = Roster::after(saved.player_ids_given);
        let mut ids = Set::default();
        for player in &saved.players {
            if player.id >= saved.player_ids_given || !ids.insert(player.id) {
                return Err(SaveError::Damaged);
            }
            let controller = restoration.object(player.controller)?;
            if is_controller(self, controller) {
                roster.insert(PlayerId(player.id), controller, &player.name, player.is_remote);
            } else if !player.controller.is_none() {
                let loss = format!("the class of {}'s controller is gone", player.name);
                restoration.differences.losses.insert(loss);
            }
        }
        let local = restoration.object(saved.local_controller)?;
        if is_controller(self, local) {
            roster.set_local_controller(local);
        }
        self.host.roster = roster;
        Ok(())
    }

    /// Restores the other lists of objects that the engine keeps.
    fn restore_lists(
        &mut self,
        saved: &SavedWorld,
        restoration: &Restoration<'_>,
    ) -> Result<(), SaveError> {
        self.host.client_effects.clear();
        for &effect in &saved.client_effects {
            let actor = restoration.object(effect)?;
            if self.is_in_world(actor) {
                self.host.client_effects.push(actor);
            }
        }
        for sound in &saved.sounds {
            let actor = restoration.object(sound.actor)?;
            if self.is_in_world(actor) {
                self.resume_sound(actor, sound.slot, sound.name.clone(), sound.is_mine, sound.end);
            }
        }
        for (name, saved_objects) in &saved.data_packages {
            let mut objects = Vec::new();
            for &object in saved_objects {
                objects.extend(self.heap.live(restoration.object(object)?));
            }
            objects
                .retain(|&object| self.heap.header(object).flags.contains(ObjectFlags::PERMANENT));
            self.reopen_data_package(name, objects);
        }
        Ok(())
    }

    /// Enters the actors in replication, the grid and the schedule, except those that are `new`.
    fn activate_restored(&mut self, new: &[ObjId]) {
        let new: Set<ObjId> = new.iter().copied().collect();
        let (level, bindings) = (self.host.level, self.host.bindings);
        self.set(level, bindings.level.net_mode, self.host.setup.mode as u8);
        self.write_level_time();
        let actors: Vec<ObjId> = self.actors().chain([self.host.step_actor]).collect();
        for actor in actors.into_iter().filter(|actor| !new.contains(actor)) {
            self.set(actor, bindings.actor.level, level);
            if self.is_server() && actor != self.host.step_actor {
                self.heap.watch(actor);
            }
            self.update_grid(actor);
            self.net_update_written(actor);
            self.role_changed(actor);
            self.exempt_from_pauses(actor);
        }
        self.extension().restored(self);
    }
}
