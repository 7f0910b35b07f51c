//! Tells a bot what it sees.
//!
//! Nothing blocks the view on an open floor. So a bot sees each living pawn that is not hidden, is
//! within its `SightRadius`, and is either in its field of view or its enemy already.

use crate::heap::math::Vector;
use crate::heap::{BoundVar, ObjId};
use crate::hosted::members::optional_members;
use crate::vm::{Natives, ScriptEvent};
use crate::world::{Engine, World};

/// How often a bot looks around, in seconds.
const SIGHT_INTERVAL: f32 = 0.2;

optional_members! {
    /// What sight needs.
    SenseMembers;
    "Controller" {
        sight_counter: BoundVar<f32> = "SightCounter",
        is_player: BoundVar<bool> = "bIsPlayer",
        enemy: BoundVar<ObjId> = "Enemy",
        last_seen_place: BoundVar<Vector> = "LastSeenPos",
        last_seeing_place: BoundVar<Vector> = "LastSeeingPos",
        last_seen_time: BoundVar<f32> = "LastSeenTime",
        knows_enemy: BoundVar<bool> = "bEnemyInfoValid",
        warning_delay: BoundVar<f32> = "WarningDelay",
        see_player: ScriptEvent<(ObjId,)> = "SeePlayer",
        see_monster: ScriptEvent<(ObjId,)> = "SeeMonster",
        delayed_warning: ScriptEvent<()> = "DelayedWarning",
    }
    "Pawn" {
        sight_radius: BoundVar<f32> = "SightRadius",
        peripheral_vision: BoundVar<f32> = "PeripheralVision",
    }
}

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Controller").add("CanSee", |world: &mut World, this: ObjId, other: ObjId| {
        world.heap.is_live(other) && world.can_see(this, other)
    });
}

impl World {
    /// Counts down a bot's delayed warning, and has it look around if that is due.
    pub(super) fn use_senses(&mut self, bot: ObjId) {
        let members = self.hosted().bots.senses;
        let seconds = self.delta().as_float();
        let Some(pawn) = self.pawn_of(bot) else { return };
        let delay = self.get_or_zero(bot, members.warning_delay);
        if delay > 0.0 {
            self.set_optional(bot, members.warning_delay, (delay - seconds).max(0.0));
            if delay <= seconds {
                self.fire_optional(bot, members.delayed_warning, ());
            }
        }
        let Some(counter) = members.sight_counter else { return };
        let time_left = self.get(bot, counter) - seconds;
        self.set(bot, counter, if time_left < 0.0 { SIGHT_INTERVAL } else { time_left });
        if time_left < 0.0 {
            self.remember_enemy(bot, pawn);
            self.look_around(bot);
        }
    }

    fn remember_enemy(&mut self, bot: ObjId, pawn: ObjId) {
        let members = self.hosted().bots.senses;
        let Some(enemy) = self.get_optional(bot, members.enemy) else { return };
        let now = self.get(self.level(), self.bindings().level.time_seconds);
        self.set_optional(bot, members.last_seen_place, self.cylinder(enemy).centre);
        self.set_optional(bot, members.last_seeing_place, self.cylinder(pawn).centre);
        self.set_optional(bot, members.last_seen_time, now);
        self.set_optional(bot, members.knows_enemy, true);
    }

    fn look_around(&mut self, bot: ObjId) {
        let members = self.hosted().bots.senses;
        let others: Vec<ObjId> = self.controllers().filter(|&other| other != bot).collect();
        for other in others {
            let Some(pawn) = self.pawn_of(other) else { continue };
            let is_player = self.get_or_zero(other, members.is_player);
            let event = if is_player { members.see_player } else { members.see_monster };
            if let Some(event) = event
                && self.heap.is_live(bot)
                && self.listens(bot, event)
                && self.is_alive(pawn)
                && self.can_see(bot, pawn)
            {
                self.fire(bot, event, (pawn,));
            }
        }
    }

    fn can_see(&self, controller: ObjId, other: ObjId) -> bool {
        let members = &self.hosted().bots.senses;
        let vars = &self.bindings().actor;
        let Some(pawn) = self.pawn_of(controller) else { return false };
        if self.get_optional(controller, members.enemy) == Some(other) {
            return true;
        }
        let way = self.get(other, vars.location) - self.get(pawn, vars.location);
        let [ahead, ..] = self.get(pawn, vars.rotation).axes();
        !self.get(other, vars.hidden)
            && way.size() <= self.get_or_zero(pawn, members.sight_radius)
            && way.normal().dot(Vector::rounded(ahead))
                >= self.get_or_zero(pawn, members.peripheral_vision)
    }
}
