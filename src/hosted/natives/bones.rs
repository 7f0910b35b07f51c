//! Says where a mesh's bones are, though there is no mesh.
//!
//! A pawn's `HeadBone` is at the top of its cylinder, so that a head shot has to be aimed. Every
//! other bone is at its actor's origin.

use super::Coords;
use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::hosted::floor::UP;
use crate::source::Name;
use crate::vm::{Natives, Out};
use crate::world::{Engine, World};

/// What the stock games call the bone that is hit when a shot misses the head.
const BODY_BONE: &str = "spine";

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Actor");
    natives.add("GetBoneCoords", bone_coords);
    natives.add("GetClosestBone", closest_bone);
}

fn bone_coords(world: &mut World, this: ObjId, bone: Name) -> Coords {
    let vars = world.bindings().actor;
    let [x, y, z] = world.get(this, vars.rotation).axes().map(Vector::rounded);
    match world.head_of(this) {
        // The bone starts at the neck, and its X axis points up through the head.
        Some(head) if head.bone == bone => Coords([head.neck, z, y, -x]),
        _ => Coords([world.get(this, vars.location), x, y, z]),
    }
}

fn closest_bone(
    world: &mut World,
    this: ObjId,
    hit: Vector,
    _: Vector,
    distance: Out<f32>,
) -> Name {
    let centre = world.get(this, world.bindings().actor.location);
    let (bone, place) = match world.head_of(this) {
        Some(head) if hit.z >= head.neck.z => (head.bone, head.neck),
        _ => (world.heap.names.intern(BODY_BONE), centre),
    };
    distance.set(world, (hit.z - place.z).abs());
    bone
}

/// The head of a pawn.
pub struct Head {
    bone: Name,
    pub neck: Vector,
}

impl World {
    /// The head of a pawn that has a `HeadBone`.
    pub(in crate::hosted) fn head_of(&mut self, pawn: ObjId) -> Option<Head> {
        let bone: Name = self.get_named(pawn, "HeadBone");
        if bone == Name::NONE {
            return None;
        }
        let size =
            self.get_named::<f32>(pawn, "HeadRadius") + self.get_named::<f32>(pawn, "HeadHeight");
        let shape = self.cylinder(pawn);
        Some(Head { bone, neck: shape.centre + UP * (shape.height - size) })
    }
}
