//! A level with no geometry, for a game's own `Engine`.
//!
//! Such a game's scripts assume that every actor is in a zone and a volume, and that players have
//! a place to start. This file supplies the least of each: the `LevelInfo` as the only zone, one
//! volume, and what a map of the game type must have. `floor` has what pawns stand on.

use super::members::game_class;
use crate::heap::math::Vector;
use crate::heap::{ObjId, ObjectFlags};
use crate::source::Name;
use crate::world::{World, role};

/// How many places around a taken one a new pawn tries.
const LOCATIONS_MAX: u32 = 64;

/// An actor that every map of some game type has.
struct Fixture {
    game_type: &'static str,
    /// It is added only if the scenario places no actor of this class.
    unless: &'static str,
    class: &'static str,
    /// Where it stands on the X axis.
    x: f32,
    /// The `TeamNumber` of a `PlayerStart`.
    team: u8,
}

const FIXTURES: &[Fixture] = &[
    Fixture {
        game_type: CTF,
        unless: "XGame.xRedFlagBase",
        class: "XGame.xRedFlagBase",
        x: -1500.0,
        team: 0,
    },
    Fixture {
        game_type: CTF,
        unless: "XGame.xBlueFlagBase",
        class: "XGame.xBlueFlagBase",
        x: 1500.0,
        team: 1,
    },
    Fixture { game_type: CTF, unless: "PlayerStart", class: "PlayerStart", x: -1000.0, team: 0 },
    Fixture { game_type: CTF, unless: "PlayerStart", class: "PlayerStart", x: 1000.0, team: 1 },
];

const CTF: &str = "UnrealGame.CTFGame";

impl World {
    /// Gives a new world's `LevelInfo` its volume and its level object.
    pub(super) fn spawn_level_actors(&mut self) {
        let members = *self.members();
        let level = self.level();
        self.set_optional(level, members.zone, level);
        if let Some(class) =
            members.outer.and_then(|_| self.schema().class_by_path("Core.Package", None))
        {
            let map = self.heap.asset(class, &self.heap.map_name.clone());
            self.set_optional(level, members.outer, map);
        }
        if let Some(class) = members.level_class {
            let object =
                self.heap.instantiate(class, ObjId::NONE, Name::NONE, ObjectFlags::empty());
            self.set_optional(level, members.level_object, object);
        }
        if let Some(class) = members.volume_class.filter(|&class| self.schema().is_actor(class)) {
            let name = self.heap.names.intern("DefaultPhysicsVolume0");
            let volume = self.create(class, name, ObjectFlags::empty());
            let vars = self.bindings().actor;
            self.set(volume, vars.remote_role, role::NONE);
            self.set(volume, vars.collides, false);
            self.set(volume, vars.no_delete, true);
            for actor in [level, volume] {
                self.set_optional(actor, members.physics_volume, volume);
            }
        }
    }

    /// Puts a new actor in the level's zone and volume.
    pub(super) fn enter_level(&mut self, actor: ObjId) {
        let members = *self.members();
        let level = self.level();
        if level != ObjId::NONE {
            for var in [members.outer, members.zone, members.physics_volume, members.level_object]
                .into_iter()
                .flatten()
            {
                self.set(actor, var, self.get(level, var));
            }
        }
        if let Some(var) = self.members().head_volume.filter(|_| self.is_pawn(actor)) {
            self.set(
                actor,
                var,
                self.get_optional(level, self.members().physics_volume).unwrap_or_default(),
            );
        }
    }

    /// Calls `ZoneChange` on new actors, and then `PhysicsVolumeChange`. This belongs between
    /// `BeginPlay` and `PostBeginPlay`. There is one zone and one volume, so it never recurs.
    pub(super) fn announce_zone_and_volume(&mut self, actors: &[ObjId]) {
        let level = self.level();
        let volume = self.get_optional(level, self.members().physics_volume);
        let changes =
            [self.members().zone_change.zip(Some(level)), self.members().volume_change.zip(volume)];
        for (event, place) in changes.into_iter().flatten() {
            for &actor in actors {
                self.fire(actor, event, (place,));
            }
        }
    }

    /// Adds what the map lacks, and builds `NavigationPointList`. It returns the added actors and
    /// the level's volume, all of which have yet to begin play.
    pub(super) fn complete_map(&mut self, placed: &[ObjId]) -> Vec<ObjId> {
        let members = *self.members();
        let mut added = self.add_fixtures(placed);
        if let Some(start) = members.start_class.filter(|&class| self.schema().is_actor(class))
            && !placed.iter().chain(&added).any(|&actor| self.heap.is_a(actor, start))
        {
            let name = self.heap.names.intern("DefaultPlayerStart0");
            added.push(self.create(start, name, ObjectFlags::empty()));
        }
        let mut next = ObjId::NONE;
        for &actor in placed.iter().chain(&added).rev() {
            if self.is_of(actor, members.point_class) {
                self.set_optional(actor, members.next_point, std::mem::replace(&mut next, actor));
            }
        }
        self.set_optional(self.level(), members.navigation_points, next);
        // The volume notes its gravity as it begins play, and goes back to that on a `Reset`.
        self.follow_default_gravity();
        added.extend(self.get_optional(self.level(), members.physics_volume));
        added
    }

    fn add_fixtures(&mut self, placed: &[ObjId]) -> Vec<ObjId> {
        let game = self.heap.defaults(self.setup().game_type);
        let mut added = Vec::new();
        for fixture in FIXTURES {
            let find = |name: &str| game_class(self.schema(), name);
            if !self.is_of(game, find(fixture.game_type)) {
                continue;
            }
            let unless = find(fixture.unless);
            if let Some(class) = find(fixture.class).filter(|&class| self.schema().is_actor(class))
                && !placed.iter().any(|&actor| self.is_of(actor, unless))
            {
                let name = format!("Default{}{}", self.schema().class_name(class), fixture.team);
                let name = self.heap.names.intern(&name);
                let actor = self.create(class, name, ObjectFlags::empty());
                let vars = self.bindings().actor;
                let place = Vector::new(fixture.x, 0.0, self.get(actor, vars.height));
                self.set(actor, vars.location, place);
                self.set_named(actor, "TeamNumber", fixture.team);
                added.push(actor);
            }
        }
        added
    }

    /// The navigation points of the map, in order.
    pub(super) fn navigation_points(&self) -> impl Iterator<Item = ObjId> {
        let members = self.members();
        let first = self.get_optional(self.level(), members.navigation_points);
        std::iter::successors(first, |&last| self.get_optional(last, members.next_point))
            .take(self.chain_max())
    }

    /// The controllers that this machine has, newest first.
    pub(super) fn controllers(&self) -> impl Iterator<Item = ObjId> {
        let members = self.members();
        let first = self.get_optional(self.level(), members.controllers);
        std::iter::successors(first, |&last| self.get_optional(last, members.next_controller))
            .take(self.chain_max())
    }

    /// Sets `bBegunPlay` and `bStartup`.
    pub(super) fn set_start_up_flags(&mut self, is_starting: bool) {
        let members = *self.members();
        let level = self.level();
        self.set_optional(level, members.begun_play, true);
        self.set_optional(level, members.startup, is_starting);
    }

    /// A place at or near `wanted` where nothing blocks a pawn. A game's pawns refuse a place that
    /// is taken, and count on the engine to find another.
    pub(super) fn find_free_location(&self, actor: ObjId, wanted: Vector) -> Vector {
        if !self.is_pawn(actor) {
            return wanted;
        }
        let wanted = self.lifted_onto_floor(actor, wanted);
        let step = self.get(actor, self.bindings().actor.radius) * 2.5;
        let spots = (0..LOCATIONS_MAX)
            .map(|index| wanted + Vector::new((index / 8) as f32, (index % 8) as f32, 0.0) * step);
        spots.into_iter().find(|&spot| self.blockers_at(actor, spot).is_empty()).unwrap_or(wanted)
    }
}
