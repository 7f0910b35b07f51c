//! Start-up, `Spawn`, owners and `Destroy`.

use super::{Actor, Outgoing, World, role};
use crate::heap::math::{Rotator, Vector};
use crate::heap::{ObjId, ObjectFlags};
use crate::schema::{ClassId, FieldId};
use crate::source::Name;
use crate::trace::Kind;
use crate::vm::work;

/// An actor as a scenario describes it.
#[derive(Clone, Debug)]
pub struct Placement {
    pub class: ClassId,
    pub name: String,
    pub properties: Vec<Property>,
}

/// One line of `defaultproperties`, for one actor.
#[derive(Clone, Debug)]
pub struct Property {
    pub field: FieldId,
    pub index: Option<usize>,
    pub text: String,
}

/// The arguments of `Spawn`, and what the spawner hands down.
#[derive(Clone, Copy, Default)]
pub(super) struct Birth<'a> {
    pub owner: ObjId,
    pub instigator: ObjId,
    pub tag: Name,
    pub location: Vector,
    pub rotation: Rotator,
    pub placement: Option<&'a Placement>,
    pub is_untraced: bool,
}

impl World {
    /// Makes an actor from its defaults and puts it at the end of the list. No script runs.
    pub(super) fn create(&mut self, class: ClassId, name: Name, flags: ObjectFlags) -> ObjId {
        let actor = self.heap.instantiate(class, ObjId::NONE, name, flags | ObjectFlags::ACTOR);
        if name != Name::NONE {
            self.host.named.insert(self.name_text(name).to_ascii_lowercase(), actor);
        }
        while name == Name::NONE && self.is_name_reserved(actor) {
            self.heap.renumber(actor);
        }
        let host = &mut self.host;
        host.next_serial += 1;
        let (activity, slot, net_update) = Default::default();
        let record = Actor {
            id: actor,
            serial: host.next_serial,
            is_copy: false,
            is_torn_off: false,
            is_dying: false,
            activity,
            slot,
            net_update,
            cells: None,
        };
        if host.actors.len() <= actor.slot() {
            host.actors.resize_with(actor.slot() + 1, || None);
        }
        host.actors[actor.slot()] = Some(Box::new(record));
        if !flags.contains(ObjectFlags::UNLISTED) {
            host.list.push(actor);
        }
        self.initialise(actor);
        actor
    }

    /// Sets the variables of a new actor that do not come from its defaults.
    pub(super) fn initialise(&mut self, actor: ObjId) {
        let (vars, class) = (self.host.bound.actor, self.heap.class_of(actor));
        self.set(actor, vars.level, self.host.level);
        self.set(actor, vars.role, role::AUTHORITY);
        self.set(actor, vars.net_dirty, true);
        self.enter_level(actor);
        if self.get(actor, vars.tag) == Name::NONE {
            self.set(actor, vars.tag, self.schema()[class].name);
        }
    }

    fn is_name_reserved(&self, actor: ObjId) -> bool {
        let reserved = &self.host.setup.reserved_names;
        !reserved.is_empty() && reserved.contains(&self.heap.name_text(actor).to_ascii_lowercase())
    }

    /// Has the engine take note of an actor whose variables have their first values.
    pub(super) fn activate(&mut self, actor: ObjId, is_traced: bool) {
        let classes = self.host.bound.classes;
        if is_traced && !self.heap.is_a(actor, classes.game_info) {
            self.trace_life(Kind::Spawn, actor);
        }
        if self.is_server() {
            self.heap.watch(actor);
        }
        self.regrid(actor);
        self.net_update_written(actor);
        self.role_changed(actor);
    }

    /// Traces that an actor has come or gone.
    pub(super) fn trace_life(&mut self, kind: Kind, actor: ObjId) {
        self.trace(kind, actor, |heap| heap.schema.class_name(heap.class_of(actor)).to_owned());
    }

    fn apply_properties(&mut self, actor: ObjId, placement: &Placement) {
        for Property { field, index, text } in &placement.properties {
            // The scenario's values have been checked, so only a reference to an actor that is
            // not on this machine can fail. It stays `None`.
            let _ = self.heap.set_literal(actor, *field, *index, text, placement.class);
        }
    }

    /// Makes the actors of the map, and gives them. No script runs before [`World::start`].
    pub fn place(&mut self, placements: &[Placement]) -> Vec<ObjId> {
        let vars = self.host.bound.actor;
        let mut placed = vec![self.host.level];
        for placement in placements {
            let name = self.heap.names.intern(&placement.name);
            placed.push(self.create(placement.class, name, ObjectFlags::empty()));
        }
        // One may refer to another that comes later.
        placed[1..]
            .iter()
            .zip(placements)
            .for_each(|(&actor, placement)| self.apply_properties(actor, placement));
        let added = self.lay_out_paths(&placed);
        placed.extend(added);
        for &actor in &placed {
            if self.is_client() && !self.is_permanent(actor) {
                self.remove(actor);
                continue;
            } else if self.is_client() && !self.get(actor, vars.client_authoritative) {
                self.become_copy(actor, self.get(actor, vars.remote_role));
            }
            self.activate(actor, actor != self.host.level && Some(actor) != added);
        }
        placed.retain(|&actor| self.heap.is_live(actor));
        placed
    }

    /// Takes the placed actors through start-up.
    pub fn start(&mut self, placed: &[ObjId]) {
        self.show_start_up(true);
        let game = if self.is_client() { None } else { self.start_game(placed) };
        let events = self.host.bound.events;
        for event in [
            events.pre_begin_play,
            events.begin_play,
            events.post_begin_play,
            events.post_net_begin_play,
            events.set_initial_state,
        ] {
            placed.iter().chain(&game).for_each(|&actor| self.fire(actor, event, ()));
        }
        self.show_start_up(false);
    }

    /// Whether an actor can be neither spawned nor destroyed, and so is on every machine.
    pub fn is_permanent(&self, actor: ObjId) -> bool {
        let vars = &self.host.bound.actor;
        self.get(actor, vars.is_static) || self.get(actor, vars.no_delete)
    }

    /// Spawns an actor of the scenario. `None` where `Spawn` would give that.
    pub fn spawn_placement(&mut self, placement: &Placement, owner: ObjId) -> Option<ObjId> {
        self.spawn(placement.class, Birth { owner, placement: Some(placement), ..Birth::default() })
    }

    pub fn spawn_at(&mut self, class: ClassId, location: Vector, owner: ObjId) -> Option<ObjId> {
        self.spawn(class, Birth { owner, location, ..Birth::default() })
    }

    pub(super) fn spawn(&mut self, class: ClassId, birth: Birth<'_>) -> Option<ObjId> {
        let vars = self.host.bound.actor;
        if !self.schema().is_actor(class)
            || self.host.bound.classes.is_abstract(self.schema(), class)
            || self.is_permanent(self.heap.defaults(class))
        {
            return None;
        }
        self.charge_work(work::SPAWN);
        let name =
            birth.placement.map_or(Name::NONE, |placement| self.heap.names.intern(&placement.name));
        let actor = if self.is_in_window() {
            self.create_in_window(class)
        } else {
            self.create(class, name, ObjectFlags::empty())
        };
        self.set(actor, vars.location, self.free_spot_for(actor, birth.location));
        self.set(actor, vars.rotation, birth.rotation);
        birth.placement.into_iter().for_each(|placement| self.apply_properties(actor, placement));
        self.activate(actor, !birth.is_untraced);
        if self.heap.is_live(birth.owner) {
            self.fire(birth.owner, self.host.bound.events.gained_child, (actor,));
            self.change_owner(actor, birth.owner);
        }
        if self.heap.is_live(birth.instigator) {
            self.set(actor, vars.instigator, birth.instigator);
        }
        self.starting_up(actor, |world| world.begin_play(actor));
        if birth.tag != Name::NONE {
            self.set(actor, vars.tag, birth.tag);
        }
        self.heap.live(actor)
    }

    fn begin_play(&mut self, actor: ObjId) {
        let (vars, events) = (self.host.bound.actor, self.host.bound.events);
        self.fire(actor, events.pre_begin_play, ());
        self.fire(actor, events.begin_play, ());
        if self.heap.is_live(actor) && !self.teleport(actor, self.get(actor, vars.location)) {
            self.destroy_anyway(actor);
        }
        for event in [events.post_begin_play, events.set_initial_state, events.post_net_begin_play]
        {
            self.fire(actor, event, ());
        }
    }

    pub(super) fn set_owner(&mut self, actor: ObjId, new: ObjId) {
        let events = self.host.bound.events;
        let (old, new) =
            (self.heap.get_live(actor, self.host.bound.actor.owner), self.heap.live(new));
        let closes_circle = |world: &World| {
            new.is_some_and(|new| world.owner_chain(new).any(|owner| owner == actor))
        };
        if old == new || closes_circle(self) {
            return;
        }
        self.fire(old.unwrap_or_default(), events.lost_child, (actor,));
        // The event may have changed other owners.
        if !closes_circle(self) {
            self.change_owner(actor, new.unwrap_or_default());
            self.fire(new.unwrap_or_default(), events.gained_child, (actor,));
        }
    }

    fn change_owner(&mut self, actor: ObjId, new: ObjId) {
        let owner = self.host.bound.actor.owner;
        if self
            .owner_chain(new)
            .take_while(|&above| above != ObjId::NONE)
            .all(|above| above != actor)
        {
            self.host.schedule.remember_owner(actor, self.heap.get(actor, owner));
            self.set(actor, owner, new);
        }
    }

    /// The script's `Destroy`.
    pub fn destroy(&mut self, actor: ObjId) -> bool {
        let vars = self.host.bound.actor;
        let is_servers = self.is_client()
            && self.get(actor, vars.role) < role::AUTHORITY
            && !self.get(actor, vars.net_temporary);
        if self.record(actor).is_some_and(|record| !record.is_dying)
            && (self.is_permanent(actor)
                || (is_servers && !self.is_in_window())
                || actor == self.host.stepper)
        {
            return false;
        }
        self.destroy_anyway(actor);
        true
    }

    /// Destroys an actor whatever its role.
    pub fn destroy_anyway(&mut self, actor: ObjId) {
        let (vars, events) = (self.host.bound.actor, self.host.bound.events);
        match self.record_mut(actor) {
            Some(record) if !record.is_dying => record.is_dying = true,
            _ => return,
        }
        self.journal_destruction(actor);
        self.begin_destruction(actor);
        self.end_state(actor);
        self.fire(actor, events.destroyed, ());
        self.leave_touches(actor);
        self.leave_bases(actor);
        self.fire(self.get(actor, vars.owner), events.lost_child, (actor,));
        self.trace_life(Kind::Destroy, actor);
        self.set(actor, vars.delete_me, true);
        self.remove(actor);
        if self.is_server() || self.is_client() {
            self.host.outbox.push(Outgoing::Destroyed(actor));
        }
    }

    /// Takes an actor out of the world for good, with no event.
    pub(super) fn remove(&mut self, actor: ObjId) {
        self.record_mut(actor).into_iter().for_each(|record| record.is_dying = true);
        self.vanish(actor);
        self.host.destroyed.push(actor);
    }

    /// From now on no reference, collision or turn finds the actor.
    pub(super) fn vanish(&mut self, actor: ObjId) {
        self.heap.kill(actor);
        self.interrupt(actor);
        self.regrid(actor);
        self.unschedule(actor);
    }

    /// Forgets the actors that have been destroyed.
    pub(super) fn bury(&mut self) {
        for actor in std::mem::take(&mut self.host.destroyed) {
            self.host.actors[actor.slot()] = None;
            self.host.list_gaps += 1;
            let key = self.heap.name_text(actor).to_ascii_lowercase();
            if self.host.named.get(&key) == Some(&actor) {
                self.host.named.remove(&key);
            }
        }
        // A stale id must be gone before its slot's generation can come round again.
        if self.host.list_gaps > 0
            && (self.host.list_gaps * 4 > self.host.list.len() || self.heap.wants_full_collection())
        {
            let mut list = std::mem::take(&mut self.host.list);
            list.retain(|&actor| self.record(actor).is_some());
            self.host.list = list;
            self.host.list_gaps = 0;
        }
    }
}
