//! Keeps the list of a world's pawns, and does for each what the engine does in every tick.
//!
//! It also decides who moves a pawn. A remote player's is moved only by that player's moves,
//! through `AutonomousPhysics`, so that the client and the server take the same steps. Another
//! player's copy goes on at its last known velocity. Any other pawn moves in its own turn.

use super::floor::UP;
use super::members::optional_members;
use crate::heap::math::Vector;
use crate::heap::{BoundVar, ObjId};
use crate::schema::Schema;
use crate::vm::{Natives, ScriptEvent, work};
use crate::world::{Engine, World, physics_mode, role};

optional_members! {
    /// What the engine needs of any pawn.
    PawnMembers;
    "Pawn" {
        controller: BoundVar<ObjId> = "Controller",
        info: BoundVar<ObjId> = "PlayerReplicationInfo",
        health: BoundVar<i32> = "Health",
        eye_height: BoundVar<f32> = "EyeHeight",
        view_pitch: BoundVar<u8> = "ViewPitch",
        last_height: BoundVar<f32> = "OldZ",
        updates_eye_height: BoundVar<bool> = "bUpdateEyeHeight",
        simulates_gravity: BoundVar<bool> = "bSimulateGravity",
        update_eye_height: ScriptEvent<(f32,)> = "UpdateEyeHeight",
    }
    "Controller" {
        notify_bump: ScriptEvent<(ObjId,), bool> = "NotifyBump",
    }
    "PlayerReplicationInfo" {
        team: BoundVar<ObjId> = "Team",
    }
}

#[derive(Clone)]
pub struct Pawns {
    pub members: PawnMembers,
    /// Oldest first. Some may have been destroyed.
    all: Vec<ObjId>,
}

impl Pawns {
    pub fn new(schema: &Schema) -> Pawns {
        Pawns { members: PawnMembers::find(schema), all: Vec::new() }
    }
}

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Actor").add(
        "AutonomousPhysics",
        |world: &mut World, this: ObjId, seconds: f32| {
            if seconds > 0.0 && world.is_pawn(this) {
                world.move_pawn(this, seconds);
            }
        },
    );
    // Other players see the pitch in a byte.
    natives.of_class("Pawn").add("SetViewPitch", |world: &mut World, this: ObjId, pitch: i32| {
        world.charge_work(work::ENGINE_CALL);
        world.set_optional(this, world.hosted().pawns.members.view_pitch, (pitch >> 8) as u8);
    });
}

impl World {
    pub(super) fn is_pawn(&self, actor: ObjId) -> bool {
        self.heap.is_a(actor, self.bindings().classes.pawn)
    }

    /// Notes a new actor if it is a pawn.
    pub(super) fn list_if_pawn(&mut self, actor: ObjId) {
        if self.is_pawn(actor) {
            self.hosted_mut().pawns.all.push(actor);
        }
    }

    /// The pawns that this machine has, oldest first.
    pub(super) fn pawns(&self) -> impl Iterator<Item = ObjId> {
        self.hosted().pawns.all.iter().copied().filter(|&pawn| self.heap.is_live(pawn))
    }

    pub(super) fn controller_of_pawn(&self, pawn: ObjId) -> Option<ObjId> {
        self.get_optional(self.heap.live(pawn)?, self.hosted().pawns.members.controller)
    }

    /// The pawn of a player's or a bot's controller.
    pub(super) fn pawn_of(&self, controller: ObjId) -> Option<ObjId> {
        self.get_optional(self.heap.live(controller)?, self.members().pawn)
    }

    pub(super) fn is_alive(&self, pawn: ObjId) -> bool {
        let health = self.hosted().pawns.members.health;
        self.heap.is_live(pawn) && health.is_none_or(|health| self.get(pawn, health) > 0)
    }

    /// Where a pawn looks from. For any other actor it is its location.
    pub(super) fn eye_of(&self, actor: ObjId) -> Vector {
        let eye_height = self.hosted().pawns.members.eye_height.filter(|_| self.is_pawn(actor));
        self.get(actor, self.bindings().actor.location) + UP * self.get_or_zero(actor, eye_height)
    }

    /// Whether `other` is a living pawn that is neither `own` nor on its team.
    pub(super) fn is_enemy(&self, own: ObjId, other: ObjId) -> bool {
        let members = &self.hosted().pawns.members;
        let team_of = |pawn: ObjId| {
            self.get_optional(self.get_optional(self.heap.live(pawn)?, members.info)?, members.team)
        };
        other != own
            && self.is_alive(other)
            && (team_of(own).is_none() || team_of(own) != team_of(other))
    }

    /// Whether a pawn's physics runs in its turn, or another actor walks or follows its owner.
    /// `None` for the rest.
    pub(super) fn has_game_physics(&self, actor: ObjId) -> Option<bool> {
        use physics_mode::{FALLING, FLYING, SPIDER, SWIMMING, TRAILER, WALKING};
        let vars = &self.bindings().actor;
        match self.get(actor, vars.physics) {
            WALKING | FALLING | SWIMMING | FLYING | SPIDER if self.is_pawn(actor) => {
                Some(self.get(actor, vars.role) == role::AUTHORITY)
            }
            TRAILER | WALKING => Some(self.get(actor, vars.role) >= role::SIMULATED_PROXY),
            _ => None,
        }
    }

    /// Takes the step for which [`World::has_game_physics`] has asked.
    pub(super) fn apply_game_physics(&mut self, actor: ObjId) {
        let vars = &self.bindings().actor;
        if self.get(actor, vars.physics) == physics_mode::TRAILER {
            if let Some(owner) = self.heap.get_live(actor, vars.owner)
                && self.get(owner, vars.location) != self.get(actor, vars.location)
            {
                self.place_at(actor, self.get(owner, vars.location));
            }
        } else if !self.is_pawn(actor) {
            // Such as a spider mine, which steers by setting its `Velocity`.
            let velocity = self.get(actor, vars.velocity).flat();
            self.slide(actor, velocity * self.delta().as_float());
        } else if !self.has_remote_player(actor) {
            self.move_pawn(actor, self.delta().as_float());
        }
    }

    /// On the server: whether the pawn's player sits at another machine.
    pub(super) fn has_remote_player(&self, pawn: ObjId) -> bool {
        self.controller_of_pawn(pawn).is_some_and(|controller| {
            self.heap.is_a(controller, self.bindings().classes.controller)
                && self.player_owning(controller).is_some()
        })
    }

    /// Gives a pawn's controller the first chance to deal with a bump.
    pub(super) fn notify_bump(&mut self, actor: ObjId, other: ObjId) -> bool {
        if !self.is_pawn(actor) {
            return false;
        }
        let controller = self.controller_of_pawn(actor).unwrap_or_default();
        self.fire_optional(controller, self.hosted().pawns.members.notify_bump, (other,))
    }

    /// Does what the engine does for each pawn, after the actors' turns.
    pub(super) fn tick_pawns(&mut self) {
        let mut all = std::mem::take(&mut self.hosted_mut().pawns.all);
        // A pawn that a prediction has destroyed keeps its number, and may come back.
        all.retain(|&pawn| self.serial(pawn) != 0);
        let count = all.len();
        self.hosted_mut().pawns.all = all;
        // A pawn that these events spawn is added at the end, and waits for the next tick.
        for index in 0..count {
            let pawn = self.hosted().pawns.all[index];
            if self.heap.is_live(pawn) {
                self.tick_pawn(pawn);
            }
        }
    }

    fn tick_pawn(&mut self, pawn: ObjId) {
        let members = self.hosted().pawns.members;
        let vars = &self.bindings().actor;
        let seconds = self.delta().as_float();
        let physics = self.get(pawn, vars.physics);
        match self.get(pawn, vars.role) {
            role::SIMULATED_PROXY => self.extrapolate(pawn, seconds),
            role::AUTHORITY => {
                let has_weight = matches!(physics, physics_mode::WALKING | physics_mode::FALLING);
                if self.get_or_zero(pawn, members.simulates_gravity) != has_weight {
                    self.set_optional(pawn, members.simulates_gravity, has_weight);
                }
            }
            _ => {}
        }
        self.play_death_if_torn_off(pawn);
        let controller = self.controller_of_pawn(pawn);
        if controller.is_some() || self.get_or_zero(pawn, members.updates_eye_height) {
            self.fire_optional(pawn, members.update_eye_height, (seconds,));
            // The event smooths out the change of height since its last call. Nothing sends this.
            if let Some(last_height) = members.last_height {
                self.heap.set_without_barrier(pawn, last_height, self.cylinder(pawn).centre.z);
            }
        }
        if let Some(controller) = controller {
            self.drive_weapon(pawn, controller);
        }
    }

    /// Moves a copy of someone else's pawn on at its velocity, until the next update says more.
    /// `Physics` is not sent again after the first update, so that is worked out too.
    fn extrapolate(&mut self, pawn: ObjId, seconds: f32) {
        if self.follows_path(pawn) || self.base_of(pawn).is_some_and(|base| base != self.level()) {
            return;
        }
        let vars = self.bindings().actor;
        let mut velocity = self.get(pawn, vars.velocity);
        if self.get_or_zero(pawn, self.hosted().pawns.members.simulates_gravity) {
            let is_in_air = velocity.z > 0.0 || !self.is_on_floor(pawn);
            let physics = if is_in_air { physics_mode::FALLING } else { physics_mode::WALKING };
            if self.get(pawn, vars.physics) != physics {
                self.set_physics(pawn, physics);
            }
            velocity = if is_in_air {
                velocity + self.gravity_on(pawn) * seconds
            } else {
                velocity.flat()
            };
            self.set(pawn, vars.velocity, velocity);
        }
        if velocity != Vector::ZERO && self.can_move(pawn) {
            self.slide(pawn, velocity * seconds);
        }
    }
}
