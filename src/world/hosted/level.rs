//! A level with no geometry: one zone, one volume, a floor for pawns, and a place for players to start.

use crate::heap::math::Vector;
use crate::heap::{ObjId, ObjectFlags};
use crate::source::Name;
use crate::world::{World, role};

/// How many places around a taken one a new pawn tries.
const SPOTS_MAX: u32 = 64;

impl World {
    /// Gives a new world's `LevelInfo` its volume and its level object.
    pub(in crate::world) fn furnish(&mut self) {
        let (hosted, level) = (*self.hosted(), self.host.level);
        self.set_if(level, hosted.zone, level);
        if let Some(class) =
            hosted.outer.and_then(|_| self.schema().class_by_path("Core.Package", None))
        {
            let map = self.heap.asset(class, "Map");
            self.set_if(level, hosted.outer, map);
        }
        if let Some(class) = hosted.classes.level_object {
            let object =
                self.heap.instantiate(class, ObjId::NONE, Name::NONE, ObjectFlags::empty());
            self.set_if(level, hosted.level_object, object);
        }
        if let Some(class) = hosted.classes.volume.filter(|&class| self.schema().is_actor(class)) {
            let name = self.heap.names.intern("DefaultPhysicsVolume0");
            let volume = self.create(class, name, ObjectFlags::empty());
            let vars = self.host.bound.actor;
            self.set(volume, vars.remote_role, role::NONE);
            self.set(volume, vars.collides, false);
            self.set(volume, vars.no_delete, true);
            [level, volume]
                .into_iter()
                .for_each(|actor| self.set_if(actor, hosted.physics_volume, volume));
        }
    }

    /// Puts a new actor in the level's zone and volume.
    pub(in crate::world) fn enter_level(&mut self, actor: ObjId) {
        let (hosted, level) = (self.hosted(), self.host.level);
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
            .filter(|_| self.heap.is_a(actor, self.host.bound.classes.pawn))
        {
            self.set(
                actor,
                var,
                self.get_if(level, self.hosted().physics_volume).unwrap_or_default(),
            );
        }
    }

    /// A game drops each new pawn, and counts on a floor. So for its pawns there is one, at a height of 0.
    /// Gives the part of `delta` that takes the actor there, if it gets that far.
    pub(in crate::world) fn way_to_floor(&self, actor: ObjId, delta: Vector) -> Option<Vector> {
        let height = self.get(actor, self.host.bound.actor.location).z.max(0.0);
        (self.is_games_pawn(actor) && height + delta.z <= 0.0)
            .then_some(Vector { z: -height, ..delta })
    }

    fn is_games_pawn(&self, actor: ObjId) -> bool {
        self.schema().foreign_engine && self.heap.is_a(actor, self.host.bound.classes.pawn)
    }

    /// Lists the map's navigation points. Gives a `PlayerStart` at the origin if the map has none.
    pub(in crate::world) fn lay_out_paths(&mut self, placed: &[ObjId]) -> Option<ObjId> {
        let hosted = *self.hosted();
        let (point, start) = hosted.classes.navigation_point.zip(hosted.classes.player_start)?;
        let lacks_start = self.schema().is_actor(start)
            && !placed.iter().any(|&actor| self.heap.is_a(actor, start));
        let added = lacks_start.then(|| {
            let name = self.heap.names.intern("DefaultPlayerStart0");
            self.create(start, name, ObjectFlags::empty())
        });
        let (level, mut next) = (self.host.level, ObjId::NONE);
        for actor in placed.iter().copied().chain(added).rev() {
            if self.heap.is_a(actor, point) {
                self.set_if(actor, hosted.next_point, std::mem::replace(&mut next, actor));
            }
        }
        self.set_if(level, hosted.navigation_points, next);
        added
    }

    pub(in crate::world) fn show_start_up(&mut self, is_starting: bool) {
        let (hosted, level) = (*self.hosted(), self.host.level);
        self.set_if(level, hosted.begun_play, true);
        self.set_if(level, hosted.startup, is_starting);
    }

    /// A game's pawns refuse a place that is taken, and count on the engine to find them one nearby.
    pub(in crate::world) fn free_spot_for(&self, actor: ObjId, wanted: Vector) -> Vector {
        if !self.is_games_pawn(actor) {
            return wanted;
        }
        let step = self.get(actor, self.host.bound.actor.radius) * 2.5;
        let spots = (0..SPOTS_MAX)
            .map(|index| wanted + Vector::new((index / 8) as f32, (index % 8) as f32, 0.0) * step);
        spots.into_iter().find(|&spot| self.blockers_at(actor, spot).is_empty()).unwrap_or(wanted)
    }
}
