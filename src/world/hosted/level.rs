//! A level with no geometry, for a game's own `Engine`.
//!
//! Such a game's scripts assume that every actor is in a zone and a volume, that pawns land on
//! something, and that players have a place to start. This file supplies the least of each: the
//! `LevelInfo` as the only zone, one volume, a floor at a height of 0, and one `PlayerStart`.

use crate::heap::math::Vector;
use crate::heap::{ObjId, ObjectFlags};
use crate::source::Name;
use crate::world::{World, role};

/// How many places around a taken one a new pawn tries.
const LOCATIONS_MAX: u32 = 64;

impl World {
    /// Gives a new world's `LevelInfo` its volume and its level object.
    pub(in crate::world) fn spawn_level_actors(&mut self) {
        let hosted = *self.hosted();
        let level = self.host.level;
        self.set_optional(level, hosted.zone, level);
        if let Some(class) =
            hosted.outer.and_then(|_| self.schema().class_by_path("Core.Package", None))
        {
            let map = self.heap.asset(class, "Map");
            self.set_optional(level, hosted.outer, map);
        }
        if let Some(class) = hosted.classes.level_object {
            let object =
                self.heap.instantiate(class, ObjId::NONE, Name::NONE, ObjectFlags::empty());
            self.set_optional(level, hosted.level_object, object);
        }
        if let Some(class) = hosted.classes.volume.filter(|&class| self.schema().is_actor(class)) {
            let name = self.heap.names.intern("DefaultPhysicsVolume0");
            let volume = self.create(class, name, ObjectFlags::empty());
            let vars = self.host.bindings.actor;
            self.set(volume, vars.remote_role, role::NONE);
            self.set(volume, vars.collides, false);
            self.set(volume, vars.no_delete, true);
            for actor in [level, volume] {
                self.set_optional(actor, hosted.physics_volume, volume);
            }
        }
    }

    /// Puts a new actor in the level's zone and volume.
    pub(in crate::world) fn enter_level(&mut self, actor: ObjId) {
        let hosted = self.hosted();
        let level = self.host.level;
        if level != ObjId::NONE {
            for var in [hosted.outer, hosted.zone, hosted.physics_volume, hosted.level_object]
                .into_iter()
                .flatten()
            {
                self.set(actor, var, self.get(level, var));
            }
        }
        if let Some(var) = self
            .hosted()
            .head_volume
            .filter(|_| self.heap.is_a(actor, self.host.bindings.classes.pawn))
        {
            self.set(
                actor,
                var,
                self.get_optional(level, self.hosted().physics_volume).unwrap_or_default(),
            );
        }
    }

    /// Calls `ZoneChange` on new actors, and then `PhysicsVolumeChange`. This belongs between
    /// `BeginPlay` and `PostBeginPlay`. There is one zone and one volume, so it never recurs.
    pub(in crate::world) fn announce_zone_and_volume(&mut self, actors: &[ObjId]) {
        let level = self.host.level;
        let volume = self.get_optional(level, self.hosted().physics_volume);
        let changes =
            [self.hosted().zone_change.zip(Some(level)), self.hosted().volume_change.zip(volume)];
        for (event, place) in changes.into_iter().flatten() {
            for &actor in actors {
                self.fire(actor, event, (place,));
            }
        }
    }

    /// The move that takes a falling pawn to the floor, if `delta` would get that far. Only the
    /// pawns of a game's own `Engine` have a floor, because it drops each new pawn and expects it
    /// to land.
    pub(in crate::world) fn move_to_floor(&self, actor: ObjId, delta: Vector) -> Option<Vector> {
        let height = self.get(actor, self.host.bindings.actor.location).z.max(0.0);
        (self.is_hosted_pawn(actor) && height + delta.z <= 0.0)
            .then_some(Vector { z: -height, ..delta })
    }

    fn is_hosted_pawn(&self, actor: ObjId) -> bool {
        self.schema().foreign_engine && self.heap.is_a(actor, self.host.bindings.classes.pawn)
    }

    /// Builds `NavigationPointList`. If the map has no `PlayerStart`, adds one and returns it.
    pub(in crate::world) fn link_navigation_points(&mut self, placed: &[ObjId]) -> Option<ObjId> {
        let hosted = *self.hosted();
        let (point, start) = hosted.classes.navigation_point.zip(hosted.classes.player_start)?;
        let lacks_start = self.schema().is_actor(start)
            && !placed.iter().any(|&actor| self.heap.is_a(actor, start));
        let mut added = None;
        if lacks_start {
            let name = self.heap.names.intern("DefaultPlayerStart0");
            added = Some(self.create(start, name, ObjectFlags::empty()));
        }
        let level = self.host.level;
        let mut next = ObjId::NONE;
        for actor in placed.iter().copied().chain(added).rev() {
            if self.heap.is_a(actor, point) {
                self.set_optional(actor, hosted.next_point, std::mem::replace(&mut next, actor));
            }
        }
        self.set_optional(level, hosted.navigation_points, next);
        added
    }

    /// Sets `bBegunPlay` and `bStartup`.
    pub(in crate::world) fn set_start_up_flags(&mut self, is_starting: bool) {
        let hosted = *self.hosted();
        let level = self.host.level;
        self.set_optional(level, hosted.begun_play, true);
        self.set_optional(level, hosted.startup, is_starting);
    }

    /// A place at or near `wanted` where nothing blocks a pawn. A game's pawns refuse a place that
    /// is taken, and count on the engine to find another.
    pub(in crate::world) fn find_free_location(&self, actor: ObjId, wanted: Vector) -> Vector {
        if !self.is_hosted_pawn(actor) {
            return wanted;
        }
        let step = self.get(actor, self.host.bindings.actor.radius) * 2.5;
        let spots = (0..LOCATIONS_MAX)
            .map(|index| wanted + Vector::new((index / 8) as f32, (index % 8) as f32, 0.0) * step);
        spots.into_iter().find(|&spot| self.blockers_at(actor, spot).is_empty()).unwrap_or(wanted)
    }
}
