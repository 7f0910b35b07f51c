//! The life of an actor: placement, start-up, `Spawn`, changes of owner, and `Destroy`.
//!
//! A new actor is first created, which gives it a record and its default values. It is then
//! activated, which enters it in the grid, the schedule and replication. Only then does script run.
//! Any event may destroy the actor, after which `fire` on it does nothing.

use super::{Outgoing, World, role};
use crate::heap::math::{Rotator, Vector};
use crate::heap::{ObjId, ObjectFlags};
use crate::schema::{ClassId, FieldId};
use crate::source::Name;
use crate::trace::{EventData, EventKind};
use crate::vm::{ScriptEvent, work};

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
pub(super) struct SpawnRequest<'a> {
    pub owner: ObjId,
    pub instigator: ObjId,
    pub tag: Name,
    pub location: Vector,
    pub rotation: Rotator,
    /// The name and the properties of an actor that the scenario spawns.
    pub placement: Option<&'a Placement>,
    /// The engine spawns it for its own use, so the trace leaves it out.
    pub is_untraced: bool,
}

impl World {
    /// Makes an actor from its defaults and puts it at the end of the list. No script runs.
    pub fn create(&mut self, class: ClassId, name: Name, flags: ObjectFlags) -> ObjId {
        let actor = self.heap.instantiate(class, ObjId::NONE, name, flags | ObjectFlags::ACTOR);
        if name != Name::NONE {
            self.host.actors.register_name(self.heap.names.text(name), actor);
        }
        while name == Name::NONE && self.is_name_reserved(actor) {
            self.heap.renumber(actor);
        }
        let serial = self.host.actors.insert(actor, !flags.contains(ObjectFlags::UNLISTED));
        self.host.schedule.insert(actor, serial);
        self.initialise(actor);
        actor
    }

    /// Sets the variables of a new actor that do not come from its defaults.
    pub(super) fn initialise(&mut self, actor: ObjId) {
        let vars = self.host.bindings.actor;
        let class = self.heap.class_of(actor);
        self.set(actor, vars.level, self.host.level);
        self.set(actor, vars.role, role::AUTHORITY);
        self.set(actor, vars.net_dirty, true);
        self.extension().actor_created(self, actor);
        if self.get(actor, vars.tag) == Name::NONE {
            self.set(actor, vars.tag, self.schema()[class].name);
        }
    }

    /// Whether the actor's default name is one that the scenario gives to another actor.
    fn is_name_reserved(&self, actor: ObjId) -> bool {
        let reserved = &self.host.setup.reserved_names;
        if reserved.is_empty() {
            return false;
        }
        let mut name = self.heap.name_text(actor).into_owned();
        name.make_ascii_lowercase();
        reserved.contains(&name)
    }

    /// Enters an actor in replication, the grid and the schedule, once it has its first values.
    pub(super) fn activate(&mut self, actor: ObjId, is_traced: bool) {
        let classes = self.host.bindings.classes;
        if is_traced && !self.heap.is_a(actor, classes.game_info) {
            self.trace_spawn(actor);
        }
        if self.is_server() {
            self.heap.watch(actor);
        }
        self.update_grid(actor);
        self.net_update_written(actor);
        self.role_changed(actor);
        self.overlay_material_written(actor);
        self.exempt_from_pauses(actor);
        self.note_client_effect(actor);
    }

    pub(super) fn trace_spawn(&mut self, actor: ObjId) {
        self.trace(EventKind::Spawn, actor, |heap| EventData::Spawn(heap.class_of(actor)));
    }

    pub(super) fn trace_destroy(&mut self, actor: ObjId) {
        self.trace(EventKind::Destroy, actor, |heap| EventData::Destroy(heap.class_of(actor)));
    }

    fn apply_properties(&mut self, actor: ObjId, placement: &Placement) {
        for Property { field, index, text } in &placement.properties {
            // The scenario's values have been checked, so only a reference to an actor that is
            // not on this machine can fail. It stays `None`.
            let _ = self.heap.set_literal(actor, *field, *index, text, placement.class);
        }
    }

    /// Creates the actors of the map, and returns them with the `LevelInfo` first. A client keeps
    /// only the permanent ones. No script runs before [`World::start`].
    pub fn place(&mut self, placements: &[Placement]) -> Vec<ObjId> {
        let vars = self.host.bindings.actor;
        let mut placed = vec![self.host.level];
        for placement in placements {
            let name = self.heap.names.intern(&placement.name);
            placed.push(self.create(placement.class, name, ObjectFlags::empty()));
        }
        // Properties come after all are created, because one actor may refer to a later one.
        for (&actor, placement) in placed[1..].iter().zip(placements) {
            self.apply_properties(actor, placement);
        }
        let added = self.extension().actors_placed(self, &placed);
        placed.extend(&added);
        for &actor in &placed {
            if self.is_client() && !self.is_permanent(actor) {
                self.remove(actor);
                continue;
            }
            if self.is_client() && !self.get(actor, vars.client_authoritative) {
                self.become_copy(actor, self.get(actor, vars.remote_role));
            }
            self.activate(actor, actor != self.host.level && !added.contains(&actor));
        }
        placed.retain(|&actor| self.heap.is_live(actor));
        placed
    }

    /// Takes the placed actors through start-up. All get each event before any gets the next.
    pub fn start(&mut self, placed: &[ObjId]) {
        self.extension().start_up_changed(self, true);
        let game = if self.is_client() { None } else { self.start_game(placed) };
        let actors: Vec<ObjId> = placed.iter().copied().chain(game).collect();
        self.start_actors(&actors);
        self.extension().start_up_changed(self, false);
    }

    pub(super) fn start_actors(&mut self, actors: &[ObjId]) {
        let events = self.host.bindings.events;
        self.fire_on_all(actors, events.pre_begin_play);
        self.fire_on_all(actors, events.begin_play);
        self.extension().play_begun(self, actors);
        for event in [events.post_begin_play, events.post_net_begin_play, events.set_initial_state]
        {
            self.fire_on_all(actors, event);
        }
    }

    fn fire_on_all(&mut self, actors: &[ObjId], event: ScriptEvent<()>) {
        for &actor in actors {
            self.fire(actor, event, ());
        }
    }

    /// Whether an actor can be neither spawned nor destroyed, and so is on every machine.
    pub fn is_permanent(&self, actor: ObjId) -> bool {
        let vars = &self.host.bindings.actor;
        self.get(actor, vars.is_static) || self.get(actor, vars.no_delete)
    }

    /// Spawns an actor of the scenario. `None` where `Spawn` would give that.
    pub fn spawn_placement(&mut self, placement: &Placement, owner: ObjId) -> Option<ObjId> {
        self.spawn(
            placement.class,
            SpawnRequest { owner, placement: Some(placement), ..SpawnRequest::default() },
        )
    }

    /// Spawns an actor with its default values. Returns `None` where `Spawn` would.
    pub fn spawn_at(&mut self, class: ClassId, location: Vector, owner: ObjId) -> Option<ObjId> {
        self.spawn(class, SpawnRequest { owner, location, ..SpawnRequest::default() })
    }

    /// The script's `Spawn`. On a game's own `Engine` it warns where that game logs a failure.
    pub(super) fn spawn_for_script(
        &mut self,
        class: ObjId,
        request: SpawnRequest<'_>,
    ) -> Option<ObjId> {
        let warns = self.schema().foreign_engine;
        let Some(class) = self.heap.as_class(class) else {
            if warns {
                self.warn(|_| "Spawn failed because its class is None".to_owned());
            }
            return None;
        };
        if warns && self.host.bindings.classes.is_abstract(self.schema(), class) {
            self.warn(|heap| {
                format!("Spawn failed because '{}' is abstract", heap.schema.class_name(class))
            });
        }
        self.spawn(class, request)
    }

    /// Spawns an actor. Returns `None` if the class cannot be spawned, or the actor is destroyed
    /// in start-up.
    pub(super) fn spawn(&mut self, class: ClassId, request: SpawnRequest<'_>) -> Option<ObjId> {
        let vars = self.host.bindings.actor;
        if !self.schema().is_actor(class)
            || self.host.bindings.classes.is_abstract(self.schema(), class)
            || self.is_permanent(self.heap.defaults(class))
            || self.is_too_detailed(class)
        {
            return None;
        }
        self.charge_work(work::SPAWN);
        let name = request
            .placement
            .map_or(Name::NONE, |placement| self.heap.names.intern(&placement.name));
        let actor = if self.is_in_window() {
            self.create_in_window(class)
        } else {
            self.create(class, name, ObjectFlags::empty())
        };
        let location = self.extension().starting_place(self, actor, request.location);
        self.set(actor, vars.location, location);
        self.set(actor, vars.rotation, request.rotation);
        if let Some(placement) = request.placement {
            self.apply_properties(actor, placement);
        }
        self.activate(actor, !request.is_untraced);
        if self.heap.is_live(request.owner) {
            self.fire(request.owner, self.host.bindings.events.gained_child, (actor,));
            self.change_owner(actor, request.owner);
        }
        if self.heap.is_live(request.instigator) {
            self.set(actor, vars.instigator, request.instigator);
        }
        self.run_start_up(actor, |world| world.begin_play(actor));
        if request.tag != Name::NONE {
            self.set(actor, vars.tag, request.tag);
        }
        self.heap.live(actor)
    }

    /// The start-up of a spawned actor. It is destroyed if it refuses the place where it appears.
    fn begin_play(&mut self, actor: ObjId) {
        let vars = self.host.bindings.actor;
        let events = self.host.bindings.events;
        self.fire(actor, events.pre_begin_play, ());
        self.fire(actor, events.begin_play, ());
        self.extension().play_begun(self, &[actor]);
        if self.heap.is_live(actor) && !self.teleport(actor, self.get(actor, vars.location)) {
            self.force_destroy(actor);
        }
        for event in [events.post_begin_play, events.set_initial_state, events.post_net_begin_play]
        {
            self.fire(actor, event, ());
        }
    }

    /// `SetOwner`. A change that would make an actor its own owner, however indirectly, is ignored.
    pub(super) fn set_owner(&mut self, actor: ObjId, new: ObjId) {
        let events = self.host.bindings.events;
        let old = self.heap.get_live(actor, self.host.bindings.actor.owner);
        let new = self.heap.live(new);
        let makes_cycle =
            |world: &World| new.is_some_and(|new| world.is_or_is_owned_by(new, actor));
        if old == new || makes_cycle(self) {
            return;
        }
        self.fire(old.unwrap_or_default(), events.lost_child, (actor,));
        // The event may have changed other owners.
        if !makes_cycle(self) {
            self.change_owner(actor, new.unwrap_or_default());
            self.fire(new.unwrap_or_default(), events.gained_child, (actor,));
        }
    }

    /// Writes `Owner`, unless that would make a cycle. No event is called.
    fn change_owner(&mut self, actor: ObjId, new: ObjId) {
        let owner = self.host.bindings.actor.owner;
        if new == ObjId::NONE || !self.is_or_is_owned_by(new, actor) {
            self.host.schedule.remember_owner(actor, self.heap.get(actor, owner));
            self.set(actor, owner, new);
        }
    }

    /// The script's `Destroy`. Returns false for a permanent actor, and for a client's copy outside
    /// a prediction, which only the server may destroy.
    pub fn destroy(&mut self, actor: ObjId) -> bool {
        let vars = self.host.bindings.actor;
        let belongs_to_server = self.is_client()
            && self.get(actor, vars.role) < role::AUTHORITY
            && !self.get(actor, vars.net_temporary);
        if self.record(actor).is_some_and(|record| !record.is_dying)
            && (self.is_permanent(actor)
                || (belongs_to_server && !self.is_in_window())
                || actor == self.host.step_actor)
        {
            return false;
        }
        self.force_destroy(actor);
        true
    }

    /// Destroys an actor whatever its role, with all the events of `Destroy`.
    pub(super) fn force_destroy(&mut self, actor: ObjId) {
        let vars = self.host.bindings.actor;
        let events = self.host.bindings.events;
        match self.record_mut(actor) {
            Some(record) if !record.is_dying => record.is_dying = true,
            _ => return,
        }
        self.log_out_if_controller(actor);
        self.journal_destruction(actor);
        self.extension().destruction_begun(self, actor);
        self.end_state(actor);
        self.fire(actor, events.destroyed, ());
        self.end_all_touches(actor);
        self.extension().destruction_ending(self, actor);
        self.fire(self.get(actor, vars.owner), events.lost_child, (actor,));
        self.trace_destroy(actor);
        self.set(actor, vars.delete_me, true);
        self.remove(actor);
        if self.is_server() || self.is_client() {
            self.host.outbox.push(Outgoing::Destroyed(actor));
        }
    }

    /// Takes an actor out of the world for good, with no event.
    pub(super) fn remove(&mut self, actor: ObjId) {
        self.deactivate(actor);
        self.host.actors.mark_destroyed(actor);
    }

    /// Makes references to the actor read as `None`, and takes it out of the grid and the schedule.
    pub(super) fn deactivate(&mut self, actor: ObjId) {
        self.heap.kill(actor);
        self.interrupt(actor);
        self.update_grid(actor);
        self.host.schedule.remove(actor, self.host.tick);
    }
}
