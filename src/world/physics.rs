//! The three physics modes that move an actor.

use super::{World, role};
use crate::heap::ObjId;
use crate::heap::math::{Rotator, Vector, wrap_angle};

// Tags of `EPhysics`.
const NONE: u8 = 0;
const WALKING: u8 = 1;
const FALLING: u8 = 2;
const ROTATING: u8 = 5;
const PROJECTILE: u8 = 6;

const TERMINAL_SPEED: f32 = 2500.0;

impl World {
    /// Whether physics has anything to do for the actor, as far as its role allows.
    #[inline]
    pub(super) fn has_physics(&self, actor: ObjId) -> bool {
        let vars = &self.host.bound.actor;
        match self.get(actor, vars.physics) {
            FALLING => self.get(actor, vars.role) >= role::DUMB_PROXY,
            ROTATING | PROJECTILE => self.get(actor, vars.role) >= role::SIMULATED_PROXY,
            _ => false,
        }
    }

    pub(super) fn set_physics(&mut self, actor: ObjId, physics: u8) {
        self.set(actor, self.host.bound.actor.physics, physics);
        self.reschedule(actor);
    }

    pub(super) fn apply_physics(&mut self, actor: ObjId) {
        let seconds = self.host.delta.as_float();
        match self.get(actor, self.host.bound.actor.physics) {
            ROTATING => self.rotate(actor, self.host.delta.seconds()),
            _ if !self.can_move(actor) => {}
            FALLING => self.fall(actor, seconds),
            _ => self.fly(actor, seconds),
        }
    }

    fn fly(&mut self, actor: ObjId, seconds: f32) {
        let bound = self.host.bound;
        let old = self.get(actor, bound.actor.velocity);
        let mut velocity = old + self.get(actor, bound.actor.acceleration) * seconds;
        if self.heap.is_a(actor, bound.classes.projectile)
            && self.get(actor, bound.projectile.max_speed) > 0.0
        {
            velocity = limited(velocity, self.get(actor, bound.projectile.max_speed));
        }
        self.set(actor, bound.actor.velocity, velocity);
        if let Some(hit) = self.slide(actor, velocity * seconds) {
            self.fire(actor, bound.events.hit_wall, (hit.normal, hit.actor));
        }
    }

    fn fall(&mut self, actor: ObjId, seconds: f32) {
        let (bound, level) = (self.host.bound, self.host.level);
        let old = self.get(actor, bound.actor.velocity);
        let pull = self.get(actor, bound.actor.acceleration)
            + Vector::new(0.0, 0.0, self.get(level, bound.level.gravity));
        let velocity = limited(old + pull * seconds, TERMINAL_SPEED);
        self.set(actor, bound.actor.velocity, velocity);
        let delta = (old + velocity) * (0.5 * seconds);
        let to_floor = self.way_to_floor(actor, delta);
        match self.slide(actor, to_floor.unwrap_or(delta)) {
            None if to_floor.is_some() => {
                // The game reads the speed of the fall.
                self.set_physics(actor, WALKING);
                self.fire(actor, bound.events.landed, (Vector::new(0.0, 0.0, 1.0),));
                self.set(actor, bound.actor.velocity, Vector::ZERO);
            }
            Some(hit) if hit.normal.z > 0.0 && !self.get(actor, bound.actor.bounces) => {
                self.set(actor, bound.actor.velocity, Vector::ZERO);
                self.set_physics(actor, NONE);
                self.fire(actor, bound.events.landed, (hit.normal,));
            }
            Some(hit) => self.fire(actor, bound.events.hit_wall, (hit.normal, hit.actor)),
            None => {}
        }
        if self.get(actor, bound.actor.location).z < self.get(level, bound.level.kill_z) {
            self.fire(actor, bound.events.fell_out_of_world, ());
        }
    }

    fn rotate(&mut self, actor: ObjId, seconds: f64) {
        let vars = self.host.bound.actor;
        let seeks = self.get(actor, vars.rotates_to_desired);
        let Some(mut carry) = self
            .activity(actor)
            .map(|activity| activity.rotation_carry)
            .filter(|_| seeks || self.get(actor, vars.fixed_rotation_dir))
        else {
            return;
        };
        let (old, rate, desired) = (
            self.get(actor, vars.rotation),
            self.get(actor, vars.rotation_rate),
            self.get(actor, vars.desired_rotation),
        );
        let way_left =
            |from: Rotator| desired.zip(from, |to, from| wrap_angle(to.wrapping_sub(from)));
        let turned = Rotator::from_parts([0, 1, 2].map(|axis| {
            let (rate, left) = (f64::from(rate.parts()[axis]), way_left(old).parts()[axis]);
            let exact = if seeks { rate.abs() * f64::from(left.signum()) } else { rate } * seconds
                + f64::from(carry[axis]);
            // The carry is rounded, which must not cost a whole unit.
            let whole = (exact + 1e-3 * exact.signum()).trunc();
            if seeks && whole.abs() >= f64::from(left.abs()) {
                carry[axis] = 0.0;
                return if left == 0 { old.parts()[axis] } else { desired.parts()[axis] };
            }
            carry[axis] = (exact - whole) as f32;
            old.parts()[axis].wrapping_add(whole as i32)
        }));
        self.edit_activity(actor, |activity| activity.rotation_carry = carry);
        if turned != old {
            self.set(actor, vars.rotation, turned);
            if seeks && way_left(turned) == Rotator::default() {
                self.fire(actor, self.host.bound.events.ended_rotation, ());
            }
        }
    }
}

fn limited(velocity: Vector, speed: f32) -> Vector {
    if velocity.size() > speed { velocity.normal() * speed } else { velocity }
}
