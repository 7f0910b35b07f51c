//! Deals the blows and shots that a monster's animations would.
//!
//! A monster attacks by setting `bShotAnim` and playing an animation. In the game, a notify in that
//! animation then calls a function such as `ClawDamageTarget`. Notifies are kept in the meshes,
//! which we do not have. So a moment into each attack, this file calls one such function by name.

use crate::heap::{BoundVar, ObjId};
use crate::schema::{ClassId, Schema};
use crate::source::Map;
use crate::time::Time;
use crate::vm::ScriptEvent;
use crate::world::World;

/// How far into its animation an attack lands.
const WIND_UP: Time = Time::millis(400);

/// How often it lands again while it lasts, which is the length of an undeclared animation.
const REPEAT: Time = Time::millis(1000);

/// What the stock monsters call their blows and their shots. The first that a class has is used.
const BLOWS: &[&str] =
    &["ClawDamageTarget", "PunchDamageTarget", "StrikeDamageTarget", "WhipDamageTarget"];
const SHOTS: &[&str] =
    &["SpawnTwoShots", "SpawnShot", "FireProjectile", "SpawnBelch", "SpawnLeftShot"];

#[derive(Clone)]
pub struct Attacks {
    /// Whether any class has a `bShotAnim`. Otherwise there is nothing to watch.
    is_in_use: bool,
    /// Where each class of pawn that has been seen has its `bShotAnim`.
    flags: Map<ClassId, Option<BoundVar<bool>>>,
    under_way: Vec<Attack>,
}

#[derive(Clone, Copy)]
struct Attack {
    monster: ObjId,
    flag: BoundVar<bool>,
    lands_at: Time,
}

impl Attacks {
    pub fn new(schema: &Schema) -> Attacks {
        let is_in_use = schema.names.find("bShotAnim").is_some();
        Attacks { is_in_use, flags: Map::default(), under_way: Vec::new() }
    }
}

impl World {
    /// Notes an attack that a bot's pawn has begun.
    pub(super) fn notice_attack(&mut self, pawn: ObjId) {
        if !self.hosted().bots.attacks.is_in_use {
            return;
        }
        let class = self.heap.class_of(pawn);
        if !self.hosted().bots.attacks.flags.contains_key(&class) {
            let flag = BoundVar::bind(self.schema(), class, "bShotAnim");
            self.hosted_mut().bots.attacks.flags.insert(class, flag);
        }
        let attacks = &self.hosted().bots.attacks;
        if let Some(flag) = attacks.flags[&class]
            && self.get(pawn, flag)
            && attacks.under_way.iter().all(|attack| attack.monster != pawn)
        {
            let attack = Attack { monster: pawn, flag, lands_at: self.now() + WIND_UP };
            self.hosted_mut().bots.attacks.under_way.push(attack);
        }
    }

    /// Forgets the attacks that are over, and lands those whose moment has come.
    pub(super) fn land_due_attacks(&mut self) {
        let mut under_way = std::mem::take(&mut self.hosted_mut().bots.attacks.under_way);
        under_way.retain(|attack| {
            self.is_alive(attack.monster) && self.get(attack.monster, attack.flag)
        });
        for attack in &mut under_way {
            if self.now().meets(attack.lands_at) {
                self.land_attack(attack.monster);
                // One attack can follow another within a tick, with no gap in the flag.
                attack.lands_at = self.now() + REPEAT;
            }
        }
        self.hosted_mut().bots.attacks.under_way = under_way;
    }

    /// Strikes the monster's target if that is in reach, and otherwise shoots at it.
    fn land_attack(&mut self, monster: ObjId) {
        let bot = self.controller_of_pawn(monster).unwrap_or_default();
        let target: ObjId = self.get_named(bot, "Target");
        if !self.heap.is_live(target) {
            return;
        }
        let (own, other) = (self.cylinder(monster), self.cylinder(target));
        let melee_range: f32 = self.get_named(monster, "MeleeRange");
        let is_in_reach =
            (other.centre - own.centre).size() <= own.radius + other.radius + melee_range;
        let blows = if is_in_reach { BLOWS } else { &[] };
        let class = self.heap.class_of(monster);
        let bind = |name: &&str| ScriptEvent::<()>::bind(self.schema(), class, name);
        let event = blows.iter().chain(SHOTS).find_map(bind);
        self.fire_optional(monster, event, ());
    }
}
