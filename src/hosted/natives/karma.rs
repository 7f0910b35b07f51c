//! The natives that read and write what an actor tells Karma, the game's rigid-body physics.
//!
//! Karma itself is not simulated, so these only keep the values, in the actor's `KParams`. If that
//! is `None` or lacks the variable, a value is dropped and reads as zero.

use crate::heap::math::{Quat, Vector};
use crate::heap::{ObjId, Words};
use crate::vm::{Natives, Out};
use crate::world::{Engine, World};

/// The numbers that have a native to set them and one to get them, each with its variable.
const NUMBERS: [(&str, &str, &str); 5] = [
    ("KSetMass", "KGetMass", "KMass"),
    ("KSetFriction", "KGetFriction", "KFriction"),
    ("KSetRestitution", "KGetRestitution", "KRestitution"),
    ("KSetImpactThreshold", "KGetImpactThreshold", "KImpactThreshold"),
    ("KSetActorGravScale", "KGetActorGravScale", "KActorGravScale"),
];

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Actor");
    for (setter, getter, variable) in NUMBERS {
        natives.add(setter, move |world: &mut World, this: ObjId, value: f32| {
            set(world, this, variable, value)
        });
        natives
            .add(getter, move |world: &mut World, this: ObjId| get::<f32>(world, this, variable));
    }
    natives.add("KSetDampingProps", |world: &mut World, this: ObjId, linear: f32, angular: f32| {
        set(world, this, "KLinearDamping", linear);
        set(world, this, "KAngularDamping", angular);
    });
    natives.add(
        "KGetDampingProps",
        |world: &mut World, this: ObjId, linear: Out<f32>, angular: Out<f32>| {
            for (out, variable) in [(linear, "KLinearDamping"), (angular, "KAngularDamping")] {
                let value = get(world, this, variable);
                out.set(world, value);
            }
        },
    );
    natives.add("KSetStayUpright", |world: &mut World, this: ObjId, stays: bool, turns: bool| {
        set(world, this, "bKStayUpright", stays);
        set(world, this, "bKAllowRotate", turns);
    });
    natives.add(
        "KSetStayUprightParams",
        |world: &mut World, this: ObjId, stiffness: f32, damping: f32| {
            set(world, this, "StayUprightStiffness", stiffness);
            set(world, this, "StayUprightDamping", damping);
        },
    );
    natives.add("KSetCOMOffset", |world: &mut World, this: ObjId, offset: Vector| {
        set(world, this, "KCOMOffset", offset)
    });
    natives.add("KGetCOMOffset", |world: &mut World, this: ObjId, offset: Out<Vector>| {
        let value = get(world, this, "KCOMOffset");
        offset.set(world, value);
    });
    natives.add("KSetBlockKarma", |world: &mut World, this: ObjId, blocks: bool| {
        world.set_named(this, "bBlockKarma", blocks)
    });
    natives.add("KGetRBQuaternion", |world: &mut World, this: ObjId| {
        Quat::from_rotator(world.get(this, world.bindings().actor.rotation))
    });
    // A `KRBVec` is a vector under another name, so that the game does not round it when it is
    // sent.
    for name in ["KRBVecToVector", "KRBVecFromVector"] {
        natives.add(name, |vector: Vector| vector);
    }
}

fn get<T: Words>(world: &mut World, actor: ObjId, variable: &str) -> T {
    let parameters = world.get_named(actor, "KParams");
    world.get_named(parameters, variable)
}

fn set<T: Words>(world: &mut World, actor: ObjId, variable: &str, value: T) {
    let parameters = world.get_named(actor, "KParams");
    world.set_named(parameters, variable, value);
}
