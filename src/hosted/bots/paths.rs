//! Answers a bot's questions about the way to somewhere.
//!
//! On an open floor every goal can be reached in a straight line. So a route has one step, which is
//! the goal itself, or for a bare place the navigation point that is nearest to it.

use crate::heap::math::Vector;
use crate::heap::{BoundVar, ObjId};
use crate::hosted::members::{BindableMember, game_class};
use crate::vm::{Natives, Out, ScriptEvent};
use crate::world::{Engine, World};

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Controller");
    natives.add("pointReachable", || true);
    for name in ["actorReachable", "CanMakePathTo"] {
        natives.add(name, |world: &mut World, _: ObjId, goal: ObjId| world.heap.is_live(goal));
    }
    for name in ["FindPathToward", "FindPathToIntercept"] {
        natives.add(name, |world: &mut World, this: ObjId, goal: ObjId| world.route_to(this, goal));
    }
    natives.add("FindPathTo", |world: &mut World, this: ObjId, place: Vector| {
        let point = world.nearest_point(place, ObjId::NONE);
        world.route_to(this, point)
    });
    natives.add("FindPathTowardNearest", |world: &mut World, this: ObjId, class: ObjId| {
        let from = world.cylinder(world.pawn_of(this).unwrap_or(this)).centre;
        let point = world.nearest_point(from, class);
        world.route_to(this, point)
    });
    natives.add("FindRandomDest", |world: &mut World, this: ObjId| {
        let points: Vec<ObjId> = world.navigation_points().collect();
        world.charge(points.len());
        let chosen = points.get(world.random.below(points.len() as i32) as usize);
        world.route_to(this, chosen.copied().unwrap_or_default())
    });
    natives.add("FindBestInventoryPath", best_pickup);
}

/// The pickup that the bot wants most for its distance, if that is more than `weight_min`.
fn best_pickup(world: &mut World, bot: ObjId, weight_min: Out<f32>) -> ObjId {
    let desire: Option<ScriptEvent<(ObjId,), f32>> =
        ScriptEvent::find(world.schema(), world.heap.class_of(bot), "Desireability");
    let class = game_class(world.schema(), "Pickup");
    let hidden = world.bindings().actor.hidden;
    let is_there = |&actor: &ObjId| world.is_of(actor, class) && !world.get(actor, hidden);
    let pickups: Vec<ObjId> = world.actors().filter(is_there).collect();
    world.charge(world.chain_max());
    let mut best = ObjId::NONE;
    for pickup in pickups {
        let Some(pawn) = world.pawn_of(bot) else { break };
        let distance = (world.cylinder(pickup).centre - world.cylinder(pawn).centre).size();
        // A pickup that the bot is standing on is one that it cannot take.
        if world.touching(pawn).contains(&pickup) {
            continue;
        }
        let weight = world.fire_optional(bot, desire, (pickup,)) / distance.max(1.0);
        if weight > weight_min.get(world) {
            weight_min.set(world, weight);
            best = pickup;
        }
    }
    world.route_to(bot, best)
}

impl World {
    /// The navigation point that is nearest to `place`, and of `class` unless that is `None`.
    fn nearest_point(&mut self, place: Vector, class: ObjId) -> ObjId {
        let class = self.heap.as_class(class);
        let mut points: Vec<ObjId> = self.navigation_points().collect();
        self.charge(points.len());
        points.retain(|&point| class.is_none_or(|class| self.heap.is_a(point, class)));
        let distance = |point: ObjId| (self.cylinder(point).centre - place).size();
        points.into_iter().min_by(|&a, &b| distance(a).total_cmp(&distance(b))).unwrap_or_default()
    }

    /// Writes the route to `goal` into a bot's variables, and gives its first step.
    fn route_to(&mut self, bot: ObjId, goal: ObjId) -> ObjId {
        let (Some(pawn), Some(goal)) = (self.pawn_of(bot), self.heap.live(goal)) else {
            return ObjId::NONE;
        };
        let from = self.cylinder(pawn).centre;
        let anchor = self.nearest_point(from, ObjId::NONE);
        self.set_named(pawn, "Anchor", anchor);
        let first_step = BoundVar::find(self.schema(), self.heap.class_of(bot), "RouteCache[0]");
        self.set_optional(bot, first_step, goal);
        self.set_named(bot, "RouteGoal", goal);
        self.set_named(bot, "RouteDist", (self.cylinder(goal).centre - from).size());
        goal
    }
}
