//! The three physics modes that move an actor: falling, projectile and rotating.
//!
//! Each takes one step in the actor's turn, of the length of the tick. Every other mode leaves the
//! actor where it is, unless the extension takes it over.

use self::mode::{FALLING, NONE, PROJECTILE, ROTATING};
use super::{World, role};
use crate::heap::ObjId;
use crate::heap::math::{Rotator, Vector, wrap_angle};

/// `EPhysics`.
pub mod mode {
    pub const NONE: u8 = 0;
    pub const WALKING: u8 = 1;
    pub const FALLING: u8 = 2;
    pub const SWIMMING: u8 = 3;
    pub const FLYING: u8 = 4;
    pub const ROTATING: u8 = 5;
    pub const PROJECTILE: u8 = 6;
    pub const SPIDER: u8 = 9;
    pub const TRAILER: u8 = 10;
}

/// The greatest speed of a falling actor, in units a second.
pub const TERMINAL_SPEED: f32 = 2500.0;

impl World {
    /// Whether physics has anything to do for the actor, as far as its role allows.
    #[inline(always)]
    pub(super) fn has_physics(&self, actor: ObjId) -> bool {
        let mode = self.get(actor, self.host.bindings.actor.physics);
        mode != NONE && self.runs_physics_mode(actor, mode)
    }

    fn runs_physics_mode(&self, actor: ObjId, mode: u8) -> bool {
        let vars = &self.host.bindings.actor;
        if self.follows_path(actor) {
            return false;
        }
        if let Some(answer) = self.extension().has_physics(self, actor) {
            return answer;
        }
        match mode {
            FALLING => self.get(actor, vars.role) >= role::DUMB_PROXY,
            ROTATING | PROJECTILE => self.get(actor, vars.role) >= role::SIMULATED_PROXY,
            _ => false,
        }
    }

    /// Writes `Physics`, and gives the actor the turns that the new mode needs.
    pub fn set_physics(&mut self, actor: ObjId, physics: u8) {
        self.set(actor, self.host.bindings.actor.physics, physics);
        self.reschedule(actor);
    }

    /// Takes one step, for an actor that [has physics](World::has_physics).
    pub(super) fn apply_physics(&mut self, actor: ObjId) {
        if self.extension().has_physics(self, actor).is_some() {
            return self.extension().apply_physics(self, actor);
        }
        let seconds = self.host.delta.as_float();
        match self.get(actor, self.host.bindings.actor.physics) {
            ROTATING => self.rotate(actor, self.host.delta.seconds()),
            _ if !self.can_move(actor) => {}
            FALLING => self.fall(actor, seconds),
            _ => self.fly(actor, seconds),
        }
    }

    /// Whether something that the actor touched has asked to be told when its physics is done. An
    /// actor with no physics is never done: there, `PendingTouch` only links another's list.
    #[inline]
    pub(super) fn has_pending_touch(&self, actor: ObjId) -> bool {
        let Some(pending) = self.host.bindings.optional.pending_touch else { return false };
        self.heap.is_live(actor)
            && self.get(actor, self.host.bindings.actor.physics) != NONE
            && self.heap.get_live(actor, pending).is_some()
    }

    /// Calls `PostTouch` on each actor of the list that starts at the mover's `PendingTouch`. The
    /// list is taken apart first, so that a cycle ends, and what the events add waits a tick.
    pub(super) fn deliver_pending_touches(&mut self, mover: ObjId) {
        let optional = &self.host.bindings.optional;
        let (Some(pending), event) = (optional.pending_touch, optional.post_touch) else { return };
        let mut touched = Vec::new();
        let mut last = mover;
        while let Some(next) = self.heap.get_live(last, pending) {
            self.set(last, pending, ObjId::NONE);
            if next != mover && !touched.contains(&next) {
                touched.push(next);
            }
            last = next;
        }
        let Some(event) = event else { return };
        for other in touched {
            if self.heap.is_live(mover) {
                self.fire(other, event, (mover,));
            }
        }
    }

    /// `PHYS_Projectile`.
    fn fly(&mut self, actor: ObjId, seconds: f32) {
        let bindings = self.host.bindings;
        let old = self.get(actor, bindings.actor.velocity);
        let mut velocity = old + self.get(actor, bindings.actor.acceleration) * seconds;
        if self.heap.is_a(actor, bindings.classes.projectile)
            && self.get(actor, bindings.projectile.max_speed) > 0.0
        {
            velocity = velocity.limited(self.get(actor, bindings.projectile.max_speed));
        }
        self.set(actor, bindings.actor.velocity, velocity);
        if let Some(hit) = self.sweep_move(actor, velocity * seconds) {
            self.fire(actor, bindings.events.hit_wall, (hit.normal, hit.actor));
        }
    }

    /// `PHYS_Falling`. It moves by the mean of the old and new velocities, which is exact under
    /// constant gravity at any tick rate.
    fn fall(&mut self, actor: ObjId, seconds: f32) {
        let bindings = self.host.bindings;
        let level = self.host.level;
        let old = self.get(actor, bindings.actor.velocity);
        let pull = self.get(actor, bindings.actor.acceleration)
            + Vector::new(0.0, 0.0, self.get(level, bindings.level.gravity));
        let velocity = (old + pull * seconds).limited(TERMINAL_SPEED);
        self.set(actor, bindings.actor.velocity, velocity);
        let delta = (old + velocity) * (0.5 * seconds);
        match self.sweep_move(actor, delta) {
            Some(hit) if hit.normal.z > 0.0 && !self.get(actor, bindings.actor.bounces) => {
                self.set(actor, bindings.actor.velocity, Vector::ZERO);
                self.set_physics(actor, NONE);
                self.fire(actor, bindings.events.landed, (hit.normal,));
            }
            Some(hit) => self.fire(actor, bindings.events.hit_wall, (hit.normal, hit.actor)),
            None => {}
        }
        if self.get(actor, bindings.actor.location).z < self.get(level, bindings.level.kill_z) {
            self.fire(actor, bindings.events.fell_out_of_world, ());
        }
    }

    /// `PHYS_Rotating`. Rotators are whole numbers, so fractions are carried over to the next tick.
    fn rotate(&mut self, actor: ObjId, seconds: f64) {
        let vars = self.host.bindings.actor;
        let seeks = self.get(actor, vars.rotates_to_desired);
        if !seeks && !self.get(actor, vars.fixed_rotation_dir) {
            return;
        }
        let Some(activity) = self.activity(actor) else { return };
        let mut carry = activity.rotation_carry;
        let old = self.get(actor, vars.rotation);
        let rate = self.get(actor, vars.rotation_rate);
        let desired = self.get(actor, vars.desired_rotation);
        let way_left =
            |from: Rotator| desired.zip(from, |to, from| wrap_angle(to.wrapping_sub(from)));
        let mut parts = old.parts();
        for (axis, part) in parts.iter_mut().enumerate() {
            let rate = f64::from(rate.parts()[axis]);
            let left = way_left(old).parts()[axis];
            let speed = if seeks { rate.abs() * f64::from(left.signum()) } else { rate };
            let exact = speed * seconds + f64::from(carry[axis]);
            // The carry is rounded, which must not cost a whole unit.
            let whole = (exact + 1e-3 * exact.signum()).trunc();
            if seeks && whole.abs() >= f64::from(left.abs()) {
                carry[axis] = 0.0;
                if left != 0 {
                    *part = desired.parts()[axis];
                }
            } else {
                carry[axis] = (exact - whole) as f32;
                *part = part.wrapping_add(whole as i32);
            }
        }
        let turned = Rotator::from_parts(parts);
        self.edit_activity(actor, |activity| activity.rotation_carry = carry);
        if turned != old {
            self.set(actor, vars.rotation, turned);
            if seeks && way_left(turned) == Rotator::default() {
                self.fire(actor, self.host.bindings.events.ended_rotation, ());
            }
        }
    }
}
