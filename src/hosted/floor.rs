//! The floor, which is all the geometry that a level has.
//!
//! It is flat, has no edge, and lies at a height of 0. The `LevelInfo` stands for it in events and
//! traces. It is met only from above, so an actor that is wholly beneath it falls out of the world.

use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::world::{Cylinder, Hit, World};

/// The floor's normal.
pub const UP: Vector = Vector::new(0.0, 0.0, 1.0);

impl World {
    /// Where `shape` meets the floor, if it does on a move by `delta`.
    pub(super) fn floor_hit(&self, shape: Cylinder, delta: Vector) -> Option<Hit> {
        let clearance = shape.centre.z - shape.height;
        let meets = delta.z < 0.0 && !is_beneath_floor(shape) && clearance + delta.z <= 0.0;
        meets.then(|| Hit {
            actor: self.level(),
            part: f64::from(clearance.max(0.0) / -delta.z),
            normal: UP,
        })
    }

    /// Whether the floor stops this actor. In a game without `bCollideWorld` it stops pawns.
    pub(super) fn collides_with_floor(&self, actor: ObjId) -> bool {
        match self.bindings().optional.collides_with_level {
            Some(var) => self.get(actor, var),
            None => self.is_pawn(actor),
        }
    }

    /// `place`, raised so that the actor is not partly in the floor there.
    pub(super) fn lifted_onto_floor(&self, actor: ObjId, place: Vector) -> Vector {
        let shape = Cylinder { centre: place, ..self.cylinder(actor) };
        if is_beneath_floor(shape) {
            place
        } else {
            Vector { z: place.z.max(shape.height), ..place }
        }
    }

    /// The pull on a falling pawn.
    pub(super) fn gravity_on(&self, pawn: ObjId) -> Vector {
        let members = self.members();
        match (self.get_optional(pawn, members.physics_volume), members.gravity) {
            (Some(volume), Some(gravity)) => self.get(volume, gravity),
            _ => UP * self.get(self.level(), self.bindings().level.gravity),
        }
    }

    /// Hands a change of `Level.DefaultGravity`, which replicates, on to the level's volume.
    pub(super) fn follow_default_gravity(&mut self) {
        let level = self.level();
        let gravity = self.get(level, self.bindings().level.gravity);
        if self.hosted_mut().default_gravity.replace(gravity) != Some(gravity)
            && let Some(volume) = self.get_optional(level, self.members().physics_volume)
        {
            self.set_optional(volume, self.members().gravity, UP * gravity);
        }
    }
}

pub fn is_beneath_floor(shape: Cylinder) -> bool {
    shape.centre.z + shape.height < 0.0
}
