//! The natives that work out a direction, a jump or a way through a warp zone, and move nothing.

use super::Coords;
use crate::heap::ObjId;
use crate::heap::math::{Precise, Rotator, Vector, transpose};
use crate::vm::{Natives, Out};
use crate::world::{Engine, World};

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Actor").add("SuggestFallVelocity", suggest_fall_velocity);
    natives.add("OnlyAffectPawns", |world: &mut World, this: ObjId, only: bool| {
        world.set_named(this, "bOnlyAffectPawns", only)
    });
    natives.of_class("Pawn").add("Get4WayDirection", four_way_direction);

    // `UnWarp` takes a motion into the zone's own frame, and `Warp` takes one out of it.
    natives.of_class("WarpZoneInfo");
    natives.add(
        "UnWarp",
        |world: &mut World, this: ObjId, place: Out<Vector>, velocity, facing| {
            let Coords([origin, axes @ ..]) = world.get_named(this, "WarpCoords");
            let axes = transpose(axes.map(Vector::precise));
            place.set(world, (place.get(world) - origin).along(axes));
            turn(world, velocity, facing, axes);
        },
    );
    natives.add("Warp", |world: &mut World, this: ObjId, place: Out<Vector>, velocity, facing| {
        let Coords([origin, axes @ ..]) = world.get_named(this, "WarpCoords");
        let axes = axes.map(Vector::precise);
        place.set(world, origin + place.get(world).along(axes));
        turn(world, velocity, facing, axes);
    });
}

/// The velocity of the lowest jump from `start` that lands on `goal`. If the limits allow no such
/// jump, it falls short.
fn suggest_fall_velocity(
    world: &mut World,
    _: ObjId,
    goal: Vector,
    start: Vector,
    up_max: f32,
    across_max: f32,
) -> Vector {
    let pull = -world.get(world.level(), world.bindings().level.gravity);
    let way = goal - start;
    let across = Vector::new(way.x, way.y, 0.0);
    // A shorter flight needs less lift, unless it would still be rising when it arrives.
    let to_cross = if across_max > 0.0 { across.size() / across_max } else { 0.0 };
    let to_rise = if pull > 0.0 { (2.0 * way.z.max(0.0) / pull).sqrt() } else { 0.0 };
    let seconds = to_cross.max(to_rise);
    if seconds == 0.0 {
        return Vector::ZERO;
    }
    let speed = (across.size() / seconds).min(across_max.max(0.0));
    let up = (way.z / seconds + 0.5 * pull * seconds).min(up_max);
    across.normal() * speed + Vector::new(0.0, 0.0, up)
}

/// Which way a pawn moves, as an index into its lists of animations: forward, back, left or right.
fn four_way_direction(world: &mut World, pawn: ObjId) -> i32 {
    let vars = world.bindings().actor;
    let heading = Rotator { pitch: 0, roll: 0, ..world.get(pawn, vars.rotation) };
    let own = world.get(pawn, vars.velocity).along(transpose(heading.axes()));
    if own.x.abs() >= own.y.abs() {
        if own.x >= 0.0 { 0 } else { 1 }
    } else if own.y < 0.0 {
        2
    } else {
        3
    }
}

fn turn(world: &mut World, velocity: Out<Vector>, facing: Out<Rotator>, axes: [Precise; 3]) {
    velocity.set(world, velocity.get(world).along(axes));
    let turned = facing.get(world).axes().map(|axis| Vector::rounded(axis).along(axes).precise());
    facing.set(world, Rotator::from_axes(turned));
}
