//! How a pawn walks, crouches, falls, lands and flies.
//!
//! A game's scripts set `Acceleration`, and start jumps and dodges by setting `Velocity`. This file
//! turns those into motion. A step depends only on the pawn, its length and what is in the way, so
//! a client that replays its moves arrives where the server does.

use super::floor::{UP, is_beneath_floor};
use super::members::optional_members;
use crate::heap::math::Vector;
use crate::heap::{BoundVar, ObjId};
use crate::vm::{Natives, ScriptEvent};
use crate::world::{Engine, Hit, TERMINAL_SPEED, World, physics_mode};

/// How far a pawn may be above what it stands on. Places are rounded on their way to a client.
const HOVER_MAX: f32 = 2.0;

/// A pawn that brakes stops dead below this speed.
const SPEED_MIN: f32 = 10.0;

/// The friction of the ground and of the air, for a volume that does not say.
const GROUND_FRICTION: f32 = 8.0;
const FLUID_FRICTION: f32 = 0.3;

optional_members! {
    /// What the physics of pawns needs.
    WalkingMembers;
    "Actor" {
        falling: ScriptEvent<()> = "Falling",
    }
    "Pawn" {
        ground_speed: BoundVar<f32> = "GroundSpeed",
        air_speed: BoundVar<f32> = "AirSpeed",
        water_speed: BoundVar<f32> = "WaterSpeed",
        desired_speed: BoundVar<f32> = "DesiredSpeed",
        acceleration_max: BoundVar<f32> = "AccelRate",
        air_control: BoundVar<f32> = "AirControl",
        is_walking: BoundVar<bool> = "bIsWalking",
        walking_share: BoundVar<f32> = "WalkingPct",
        floor_normal: BoundVar<Vector> = "Floor",
        can_crouch: BoundVar<bool> = "bCanCrouch",
        wants_to_crouch: BoundVar<bool> = "bWantsToCrouch",
        is_crouched: BoundVar<bool> = "bIsCrouched",
        crouched_share: BoundVar<f32> = "CrouchedPct",
        crouch_height: BoundVar<f32> = "CrouchHeight",
        crouch_radius: BoundVar<f32> = "CrouchRadius",
        start_crouch: ScriptEvent<(f32,)> = "StartCrouch",
        end_crouch: ScriptEvent<(f32,)> = "EndCrouch",
        modify_velocity: ScriptEvent<(f32, Vector)> = "ModifyVelocity",
    }
    "Controller" {
        wants_apex: BoundVar<bool> = "bNotifyApex",
        wants_post_landed: BoundVar<bool> = "bNotifyPostLanded",
        notify_apex: ScriptEvent<()> = "NotifyJumpApex",
        notify_landed: ScriptEvent<(Vector,), bool> = "NotifyLanded",
        notify_post_landed: ScriptEvent<()> = "NotifyPostLanded",
    }
    "PhysicsVolume" {
        ground_friction: BoundVar<f32> = "GroundFriction",
        fluid_friction: BoundVar<f32> = "FluidFriction",
    }
}

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Actor").add("MoveSmooth", |world: &mut World, this: ObjId, delta: Vector| {
        world.can_move(this) && world.slide(this, delta).is_none()
    });
    natives.of_class("Pawn").add("ForceCrouch", |world: &mut World, this: ObjId| {
        world.set_crouched(this, true);
    });
}

impl World {
    /// Takes one step of a pawn's physics.
    pub(super) fn move_pawn(&mut self, pawn: ObjId, seconds: f32) {
        if !self.can_move(pawn) {
            return;
        }
        let members = self.hosted().walking;
        let physics = self.get(pawn, self.bindings().actor.physics);
        let crouches = physics == physics_mode::WALKING
            && self.get_or_zero(pawn, members.wants_to_crouch)
            && self.get_or_zero(pawn, members.can_crouch);
        self.set_crouched(pawn, crouches);
        match physics {
            physics_mode::WALKING | physics_mode::SPIDER => self.walk(pawn, seconds),
            physics_mode::FALLING => self.fall_as_pawn(pawn, seconds),
            physics_mode::FLYING => self.fly_as_pawn(pawn, seconds, members.air_speed),
            physics_mode::SWIMMING => self.fly_as_pawn(pawn, seconds, members.water_speed),
            _ => {}
        }
    }

    /// Moves an actor, and slides it along whatever stops it first. That is the result.
    pub(super) fn slide(&mut self, actor: ObjId, delta: Vector) -> Option<Hit> {
        let hit = self.sweep_move(actor, delta)?;
        let rest = delta * (1.0 - hit.part as f32);
        let along = rest - hit.normal * rest.dot(hit.normal);
        if self.heap.is_live(actor) && along != Vector::ZERO {
            self.sweep_move(actor, along);
        }
        Some(hit)
    }

    pub(super) fn is_on_floor(&self, pawn: ObjId) -> bool {
        let shape = self.cylinder(pawn);
        shape.centre.z - shape.height <= HOVER_MAX && !is_beneath_floor(shape)
    }

    /// Makes a pawn's cylinder that of crouching or of standing. Its feet stay where they are.
    fn set_crouched(&mut self, pawn: ObjId, crouches: bool) {
        let members = &self.hosted().walking;
        let Some(is_crouched) = members.is_crouched else { return };
        if self.get(pawn, is_crouched) == crouches {
            return;
        }
        let vars = self.bindings().actor;
        let old = self.cylinder(pawn);
        let standing = self.cylinder(self.heap.defaults(self.heap.class_of(pawn)));
        let (radius, height, event) = if crouches {
            let radius = self.get_or_zero(pawn, members.crouch_radius);
            (radius, self.get_or_zero(pawn, members.crouch_height), members.start_crouch)
        } else {
            (standing.radius, standing.height, members.end_crouch)
        };
        self.set(pawn, is_crouched, crouches);
        self.set(pawn, vars.radius, radius);
        self.set(pawn, vars.height, height);
        self.place_at(pawn, old.centre + UP * (height - old.height));
        self.fire_optional(pawn, event, ((height - old.height).abs(),));
    }

    /// `PHYS_Walking`.
    fn walk(&mut self, pawn: ObjId, seconds: f32) {
        let members = self.hosted().walking;
        let vars = &self.bindings().actor;
        let (location, velocity) = (vars.location, vars.velocity);
        let push = self.get(pawn, vars.acceleration).flat();
        let old = self.get(pawn, velocity);
        if push != Vector::ZERO || old != Vector::ZERO {
            let push = push.limited(self.get_or_zero(pawn, members.acceleration_max));
            let friction = self.friction(pawn, members.ground_friction, GROUND_FRICTION);
            let new = steered(old.flat(), push, friction, seconds);
            self.set(pawn, velocity, new.limited(self.walking_speed(pawn)));
            self.fire_optional(pawn, members.modify_velocity, (seconds, old));
            let start = self.get(pawn, location);
            if self.heap.is_live(pawn)
                && self.slide(pawn, self.get(pawn, velocity).flat() * seconds).is_some()
                && self.has_physics_mode(pawn, physics_mode::WALKING)
            {
                self.set(
                    pawn,
                    velocity,
                    (self.get(pawn, location) - start).flat() * (1.0 / seconds),
                );
            }
        }
        // A touch may have thrown it into the air, or killed it.
        if self.has_physics_mode(pawn, physics_mode::WALKING) {
            self.find_footing(pawn);
        }
    }

    fn has_physics_mode(&self, pawn: ObjId, mode: u8) -> bool {
        self.heap.is_live(pawn) && self.get(pawn, self.bindings().actor.physics) == mode
    }

    /// The greatest speed of a pawn on foot.
    pub(super) fn walking_speed(&self, pawn: ObjId) -> f32 {
        let members = &self.hosted().walking;
        let mut speed = self.get_or_zero(pawn, members.ground_speed);
        if self.get_or_zero(pawn, members.is_crouched) {
            speed *= self.get_or_zero(pawn, members.crouched_share);
        } else if self.get_or_zero(pawn, members.is_walking) {
            speed *= self.get_or_zero(pawn, members.walking_share);
        }
        if let Some(desired) = members.desired_speed
            && self.controller_of_pawn(pawn).is_some_and(|controller| self.is_bot(controller))
        {
            speed *= self.get(pawn, desired);
        }
        speed
    }

    fn friction(&self, pawn: ObjId, var: Option<BoundVar<f32>>, usual: f32) -> f32 {
        let volume = self.get_optional(pawn, self.members().physics_volume);
        volume.zip(var).map_or(usual, |(volume, var)| self.get(volume, var))
    }

    /// Stands a walking pawn on the floor or on the actor beneath it, or else lets it fall.
    fn find_footing(&mut self, pawn: ObjId) {
        if self.is_on_floor(pawn) {
            return self.stand_on(pawn, self.level());
        }
        if let Some(beneath) = self.blocker_towards(pawn, UP * -HOVER_MAX) {
            return self.stand_on(pawn, beneath);
        }
        self.set_physics(pawn, physics_mode::FALLING);
        self.fire_optional(pawn, self.hosted().walking.falling, ());
    }

    fn stand_on(&mut self, pawn: ObjId, base: ObjId) {
        let shape = self.cylinder(pawn);
        if base == self.level() && shape.centre.z != shape.height {
            self.place_at(pawn, Vector { z: shape.height, ..shape.centre });
        }
        if self.members().base.is_some() && self.base_of(pawn) != Some(base) {
            self.set_optional(pawn, self.hosted().walking.floor_normal, UP);
            self.set_base(pawn, base);
        }
    }

    /// `PHYS_Falling`. A pawn can steer a little in the air, but not beyond its running speed.
    fn fall_as_pawn(&mut self, pawn: ObjId, seconds: f32) {
        let members = self.hosted().walking;
        let bindings = *self.bindings();
        self.set_base(pawn, ObjId::NONE);
        if !self.has_physics_mode(pawn, physics_mode::FALLING) {
            return;
        }
        let old = self.get(pawn, bindings.actor.velocity);
        let control = self.get_or_zero(pawn, members.air_control)
            * self.get_or_zero(pawn, members.acceleration_max);
        let push = self.get(pawn, bindings.actor.acceleration).flat().limited(control);
        let across_max = old.flat().size().max(self.get_or_zero(pawn, members.ground_speed));
        let across = (old.flat() + push * seconds).limited(across_max);
        let new = (across + UP * old.z + self.gravity_on(pawn) * seconds).limited(TERMINAL_SPEED);
        self.set(pawn, bindings.actor.velocity, new);

        let controller = self.controller_of_pawn(pawn);
        if let Some(controller) = controller
            && new.z <= 0.0
            && self.get_or_zero(controller, members.wants_apex)
        {
            self.set_optional(controller, members.wants_apex, false);
            self.fire_optional(controller, members.notify_apex, ());
        }
        if !self.heap.is_live(pawn) {
            return;
        }
        let hit = self.slide(pawn, (old + new) * (0.5 * seconds));
        if let Some(hit) = hit.filter(|hit| hit.normal.z > 0.0)
            && self.has_physics_mode(pawn, physics_mode::FALLING)
        {
            self.land(pawn, hit);
        }
        let height = self.get(pawn, bindings.actor.location).z;
        if height < self.get(self.level(), bindings.level.kill_z) {
            self.fire(pawn, bindings.events.fell_out_of_world, ());
        }
    }

    /// Ends a fall. The events come first, because they read the speed of the fall.
    fn land(&mut self, pawn: ObjId, hit: Hit) {
        let members = self.hosted().walking;
        let velocity = self.bindings().actor.velocity;
        let controller = self.controller_of_pawn(pawn).unwrap_or_default();
        if !self.fire_optional(controller, members.notify_landed, (hit.normal,)) {
            self.fire(pawn, self.bindings().events.landed, (hit.normal,));
        }
        // An event may have thrown it up again.
        if !self.has_physics_mode(pawn, physics_mode::FALLING) || self.get(pawn, velocity).z > 0.0 {
            return;
        }
        self.set_physics(pawn, physics_mode::WALKING);
        self.stand_on(pawn, hit.actor);
        if self.has_physics_mode(pawn, physics_mode::WALKING) {
            self.set(pawn, velocity, self.get(pawn, velocity).flat());
        }
        if self.heap.is_live(controller) && self.get_or_zero(controller, members.wants_post_landed)
        {
            self.fire_optional(controller, members.notify_post_landed, ());
        }
    }

    /// `PHYS_Flying` and `PHYS_Swimming`, which differ only in their greatest `speed`.
    fn fly_as_pawn(&mut self, pawn: ObjId, seconds: f32, speed: Option<BoundVar<f32>>) {
        let members = self.hosted().walking;
        let vars = self.bindings().actor;
        let push = self.get(pawn, vars.acceleration);
        let push = push.limited(self.get_or_zero(pawn, members.acceleration_max));
        let friction = self.friction(pawn, members.fluid_friction, FLUID_FRICTION);
        let new = steered(self.get(pawn, vars.velocity), push, friction, seconds);
        let new = new.limited(self.get_or_zero(pawn, speed));
        self.set(pawn, vars.velocity, new);
        self.set_base(pawn, ObjId::NONE);
        if new != Vector::ZERO && self.heap.is_live(pawn) {
            self.slide(pawn, new * seconds);
        }
    }
}

/// The velocity after `seconds` of `push`. Friction brakes a pawn that is not pushed, and turns
/// one that is towards its push without slowing it.
fn steered(velocity: Vector, push: Vector, friction: f32, seconds: f32) -> Vector {
    if push == Vector::ZERO {
        let braked = velocity * libm::expf(-2.0 * friction * seconds);
        return if braked.size() < SPEED_MIN { Vector::ZERO } else { braked };
    }
    let turned = push.normal() * velocity.size();
    turned + (velocity - turned) * libm::expf(-friction * seconds) + push * seconds
}
