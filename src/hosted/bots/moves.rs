//! A controller's latent functions, such as `MoveToward`, and the turning of its pawn.
//!
//! A latent function writes its goal into the controller's own variables, which scripts may change
//! while it lasts. In each tick the pawn is steered straight at that goal. The move ends when the
//! pawn arrives, or when `MoveTimer` runs out.

use crate::heap::math::{Rotator, Vector, wrap_angle};
use crate::heap::{BoundVar, ObjId};
use crate::hosted::members::optional_members;
use crate::vm::{Natives, ScriptEvent};
use crate::world::{Engine, World, physics_mode};

// The numbers of the latent actions. Scripts ask for the second by its number.
const MOVE_TO: u16 = 501;
const MOVE_TOWARD: u16 = 503;
const FINISH_ROTATION: u16 = 509;
const WAIT_TO_SEE_ENEMY: u16 = 511;
const WAIT_FOR_LANDING: u16 = 528;

/// A pawn faces its focus once it is within this many rotator units, which is 11 degrees.
const FACING_TOLERANCE: i32 = 2000;

/// How long a chase of a pawn lasts, in seconds, before the scripts get to think again.
const CHASE_TIME: f32 = 1.2;

/// How long `WaitForLanding` waits before it reports a long fall, in seconds.
const LONG_FALL_TIME: f32 = 4.0;

optional_members! {
    /// What moves need.
    MoveMembers;
    "Controller" {
        destination: BoundVar<Vector> = "Destination",
        target: BoundVar<ObjId> = "MoveTarget",
        timer: BoundVar<f32> = "MoveTimer",
        focus: BoundVar<ObjId> = "Focus",
        focal_point: BoundVar<Vector> = "FocalPoint",
        is_preparing: BoundVar<bool> = "bPreparingMove",
        long_fall: ScriptEvent<()> = "LongFall",
    }
    "Pawn" {
        desired_speed_max: BoundVar<f32> = "MaxDesiredSpeed",
        melee_range: BoundVar<f32> = "MeleeRange",
        set_walking: ScriptEvent<(bool,)> = "SetWalking",
    }
}

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Controller");
    natives.add(
        "MoveTo",
        |world: &mut World, this: ObjId, place: Vector, focus: ObjId, walks: bool| {
            world.begin_move(this, ObjId::NONE, place, focus, walks);
            world.wait_for_action(this, MOVE_TO);
        },
    );
    natives.add("MoveToward", move_toward);
    natives.add("FinishRotation", |world: &mut World, this: ObjId| {
        world.wait_for_action(this, FINISH_ROTATION);
    });
    natives.add("WaitForLanding", |world: &mut World, this: ObjId| {
        world.set_optional(this, world.hosted().bots.moves.timer, LONG_FALL_TIME);
        world.wait_for_action(this, WAIT_FOR_LANDING);
    });
    natives.add("InLatentExecution", |world: &mut World, this: ObjId, action: i32| {
        world.awaited_action(this).is_some_and(|awaited| i32::from(awaited) == action)
    });
    natives.add("StopWaiting", |world: &mut World, this: ObjId| {
        if world.awaited_action(this).is_none() {
            world.end_action(this);
        }
    });
    natives.add("EAdjustJump", adjust_jump);
    natives.of_class("AIController").add("WaitToSeeEnemy", |world: &mut World, this: ObjId| {
        world.wait_for_action(this, WAIT_TO_SEE_ENEMY);
    });
    natives.of_class("Pawn").add(
        "ReachedDestination",
        |world: &mut World, this: ObjId, goal: ObjId| {
            world.heap.is_live(goal) && world.has_reached(this, goal, world.cylinder(goal).centre)
        },
    );
}

fn move_toward(
    world: &mut World,
    this: ObjId,
    target: ObjId,
    focus: ObjId,
    _: f32,
    _: bool,
    walks: bool,
) {
    if world.heap.is_live(target) {
        let focus = world.heap.live(focus).unwrap_or(target);
        world.begin_move(this, target, world.cylinder(target).centre, focus, walks);
    } else {
        world.set_optional(this, world.hosted().bots.moves.target, ObjId::NONE);
    }
    world.wait_for_action(this, MOVE_TOWARD);
}

/// The velocity of a jump towards the controller's `Destination`, which is on the same level.
fn adjust_jump(world: &mut World, this: ObjId, up: f32, across_max: f32) -> Vector {
    let Some(pawn) = world.pawn_of(this) else { return Vector::ZERO };
    let destination = world.get_or_zero(this, world.hosted().bots.moves.destination);
    let way = (destination - world.cylinder(pawn).centre).flat();
    let seconds = (2.0 * up / -world.gravity_on(pawn).z).max(0.1);
    Vector { z: up, ..(way * (1.0 / seconds)).limited(across_max) }
}

impl World {
    /// Sets a bot's goal, which is `place` and, unless that is `None`, `target`.
    fn begin_move(&mut self, bot: ObjId, target: ObjId, place: Vector, focus: ObjId, walks: bool) {
        let members = self.hosted().bots.moves;
        let walking = self.hosted().walking;
        self.set_optional(bot, members.target, target);
        self.set_optional(bot, members.destination, place);
        self.set_optional(bot, members.focus, focus);
        if !self.heap.is_live(focus) {
            self.set_optional(bot, members.focal_point, place);
        }
        let Some(pawn) = self.pawn_of(bot) else { return };
        if let Some(desired_max) = members.desired_speed_max {
            self.set_optional(
                pawn,
                walking.desired_speed,
                self.get(pawn, desired_max).clamp(0.0, 1.0),
            );
        }
        if self.get_or_zero(pawn, walking.is_walking) != walks {
            self.fire_optional(pawn, members.set_walking, (walks,));
        }
        // A move gets a third longer than it should take, and a second on top.
        let distance = (place - self.cylinder(pawn).centre).size();
        let expected = distance / self.walking_speed(pawn).max(1.0);
        let allowed = if self.is_pawn(target) { CHASE_TIME } else { 1.0 + expected * 4.0 / 3.0 };
        self.set_optional(bot, members.timer, allowed);
    }

    /// Goes on with the latent action that a bot is waiting for, and ends it when it is done.
    pub(super) fn carry_on_action(&mut self, bot: ObjId) {
        let Some(action) = self.awaited_action(bot).filter(|_| self.heap.is_live(bot)) else {
            return;
        };
        let Some(pawn) = self.pawn_of(bot) else { return self.end_action(bot) };
        let members = self.hosted().bots.moves;
        let seconds = self.delta().as_float();
        let time_left = self.get_or_zero(bot, members.timer) - seconds;
        self.set_optional(bot, members.timer, time_left);
        let is_done = match action {
            MOVE_TO | MOVE_TOWARD => time_left < 0.0 || self.steer(bot, pawn, action),
            WAIT_FOR_LANDING => {
                self.get(pawn, self.bindings().actor.physics) != physics_mode::FALLING
            }
            _ => self.yaw_to_focus(bot, pawn).abs() < FACING_TOLERANCE,
        };
        if is_done {
            self.end_action(bot);
        } else if action == WAIT_FOR_LANDING && (-seconds..0.0).contains(&time_left) {
            self.fire_optional(bot, members.long_fall, ());
        }
    }

    /// Accelerates a pawn towards its goal. The result is true if it has arrived, or has no goal.
    fn steer(&mut self, bot: ObjId, pawn: ObjId, action: u16) -> bool {
        let members = self.hosted().bots.moves;
        let vars = self.bindings().actor;
        if self.get_or_zero(bot, members.is_preparing) {
            return false;
        }
        let mut target = ObjId::NONE;
        if action == MOVE_TOWARD {
            let Some(live) = self.get_optional(bot, members.target) else { return true };
            target = live;
            self.set_optional(bot, members.destination, self.get(target, vars.location));
        }
        let destination = self.get_or_zero(bot, members.destination);
        if self.has_reached(pawn, target, destination) {
            self.set(pawn, vars.acceleration, Vector::ZERO);
            return true;
        }
        let push = self.way_to(pawn, destination).normal();
        let strength = self.get_or_zero(pawn, self.hosted().walking.acceleration_max);
        self.set(pawn, vars.acceleration, push * strength);
        false
    }

    /// The way from a pawn to `place`. Height counts only for a pawn that can change its own.
    fn way_to(&self, pawn: ObjId, place: Vector) -> Vector {
        let way = place - self.cylinder(pawn).centre;
        match self.get(pawn, self.bindings().actor.physics) {
            physics_mode::FLYING | physics_mode::SWIMMING => way,
            _ => way.flat(),
        }
    }

    /// Whether a pawn is at `place`. If `target` is another pawn, being able to strike it will do.
    fn has_reached(&self, pawn: ObjId, target: ObjId, place: Vector) -> bool {
        let mut reach = self.cylinder(pawn).radius;
        if self.is_pawn(target) {
            let melee_range = self.get_or_zero(pawn, self.hosted().bots.moves.melee_range);
            reach += self.cylinder(target).radius + (0.5 * melee_range).clamp(2.0, reach.max(2.0));
        }
        self.way_to(pawn, place).size() <= reach
    }

    /// How a bot would have to face to look at its focus.
    fn rotation_to_focus(&self, bot: ObjId, pawn: ObjId) -> Rotator {
        let way = self.get_or_zero(bot, self.hosted().bots.moves.focal_point)
            - self.cylinder(pawn).centre;
        if way.flat().size() < 1.0 {
            self.get(pawn, self.bindings().actor.rotation)
        } else {
            way.rotation()
        }
    }

    fn yaw_to_focus(&self, bot: ObjId, pawn: ObjId) -> i32 {
        let facing = self.get(pawn, self.bindings().actor.rotation);
        wrap_angle(self.rotation_to_focus(bot, pawn).yaw.wrapping_sub(facing.yaw))
    }

    /// Turns a pawn towards its bot's focus, as fast as the faster of their `RotationRate`s allows.
    pub(super) fn turn_to_focus(&mut self, bot: ObjId, pawn: ObjId) {
        let members = self.hosted().bots.moves;
        let vars = self.bindings().actor;
        if members.focal_point.is_none() || !self.is_alive(pawn) {
            return;
        }
        if let Some(focus) = self.get_optional(bot, members.focus) {
            self.set_optional(bot, members.focal_point, self.get(focus, vars.location));
        }
        let desired = self.rotation_to_focus(bot, pawn).map(|angle| angle & 0xffff);
        let rate =
            self.get(bot, vars.rotation_rate).yaw.max(self.get(pawn, vars.rotation_rate).yaw);
        let turn_max = (rate.max(0) as f32 * self.delta().as_float()) as i32;
        let turn = self.yaw_to_focus(bot, pawn).clamp(-turn_max, turn_max);
        let old = self.get(pawn, vars.rotation);
        let yaw = old.yaw.wrapping_add(turn) & 0xffff;
        self.set(bot, vars.desired_rotation, desired);
        self.set(bot, vars.rotation, Rotator { yaw, ..desired });
        if turn != 0 {
            self.set(pawn, vars.desired_rotation, Rotator { pitch: 0, ..desired });
            self.set(pawn, vars.rotation, Rotator { yaw, ..old });
        }
    }
}
