//! The natives that test a line against the floor and against actors, or pick a target.
//!
//! They take the place of the built-in `Trace` and `FastTrace`, which know of no floor. A line that
//! starts inside an actor meets it only if it heads for that actor's axis, so a shot can leave the
//! cylinders that are attached to its shooter.

use super::members::game_class;
use crate::heap::math::Vector;
use crate::heap::{ArrayId, ObjId};
use crate::schema::Element;
use crate::vm::{Natives, Out};
use crate::world::{Cylinder, Engine, Hit, Hits, World};

/// The indices of the head and of the torso in the `Hitpoints` of Killing Floor's pawns.
const HEAD_POINT: u32 = 1;
const TORSO_POINT: u32 = 2;

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Actor");
    natives.add("Trace", trace);
    natives.add(
        "RewindTrace",
        |world: &mut World,
         this: ObjId,
         place: Out<Vector>,
         normal: Out<Vector>,
         end: Vector,
         start: Option<Vector>,
         hits_actors: Option<bool>,
         extent: Vector| {
            world.as_caller_saw(|world| {
                trace(world, this, place, normal, end, start, hits_actors, extent)
            })
        },
    );
    natives.add(
        "FastTrace",
        |world: &mut World, this: ObjId, end: Vector, start: Option<Vector>| {
            TraceSegment::new(world, this, start, end, Vector::ZERO).level_hit(world).is_none()
        },
    );
    natives.add("TraceActors", trace_actors);
    natives.add("TraceThisActor", trace_this_actor);
    natives.add("HitPointTrace", hit_point_trace);
    natives.of_class("Controller");
    natives.add("PickTarget", pick_target);
    natives.add("PickAnyTarget", pick_any_target);
}

/// The path of one trace.
#[derive(Clone, Copy)]
struct TraceSegment {
    tracer: ObjId,
    start: Vector,
    end: Vector,
    extent: Vector,
}

impl TraceSegment {
    fn new(
        world: &World,
        tracer: ObjId,
        start: Option<Vector>,
        end: Vector,
        extent: Vector,
    ) -> TraceSegment {
        let start = start.unwrap_or_else(|| world.get(tracer, world.bindings().actor.location));
        TraceSegment { tracer, start, end, extent }
    }

    fn shape(self) -> Cylinder {
        Cylinder {
            centre: self.start,
            radius: self.extent.x.max(self.extent.y),
            height: self.extent.z,
        }
    }

    fn place_of(self, hit: Hit) -> Vector {
        self.start + (self.end - self.start) * hit.part as f32
    }

    /// Where it meets the floor, or an embedding game's geometry.
    fn level_hit(self, world: &World) -> Option<Hit> {
        let floor = world.floor_hit(self.shape(), self.end - self.start);
        let wall = world.traced_geometry(self.start, self.end, self.extent);
        Hit::nearest(floor.into_iter().chain(wall))
    }

    /// The actors on the line, nearest first, and last the floor if the line reaches it.
    fn hits(self, world: &mut World) -> Hits {
        let floor = self.level_hit(world);
        let mut hits = world.trace_hits(self.tracer, self.start, self.end, self.extent);
        world.charge_for_search();
        hits.retain(|hit| {
            let to_axis = (world.cylinder(hit.actor).centre - self.start).flat();
            let is_leaving = hit.part == 0.0 && to_axis.dot(self.end - self.start) <= 0.0;
            !is_leaving && floor.is_none_or(|floor| hit.part <= floor.part)
        });
        hits.extend(floor);
        hits
    }

    /// Writes where the line met something to a native's `out` arguments, and gives what it met.
    fn report(
        self,
        world: &mut World,
        hit: Option<Hit>,
        place: Out<Vector>,
        normal: Out<Vector>,
    ) -> ObjId {
        place.set(world, hit.map_or(Vector::ZERO, |hit| self.place_of(hit)));
        normal.set(world, hit.map_or(Vector::ZERO, |hit| hit.normal));
        hit.map_or(ObjId::NONE, |hit| hit.actor)
    }
}

fn stops_shots(world: &World, actor: ObjId) -> bool {
    let vars = &world.bindings().actor;
    actor == world.level()
        || world.get(actor, vars.blocks)
        || world.get(actor, vars.projectile_target)
}

#[expect(clippy::too_many_arguments, reason = "the script's signature")]
fn trace(
    world: &mut World,
    this: ObjId,
    place: Out<Vector>,
    normal: Out<Vector>,
    end: Vector,
    start: Option<Vector>,
    hits_actors: Option<bool>,
    extent: Vector,
) -> ObjId {
    let line = TraceSegment::new(world, this, start, end, extent);
    // Unless it is told otherwise, an actor that collides traces against actors too.
    let hit = if hits_actors.unwrap_or_else(|| world.get(this, world.bindings().actor.collides)) {
        line.hits(world).into_iter().find(|hit| stops_shots(world, hit.actor))
    } else {
        line.level_hit(world)
    };
    line.report(world, hit, place, normal)
}

#[expect(clippy::too_many_arguments, reason = "the script's signature")]
fn trace_actors(
    world: &mut World,
    this: ObjId,
    class: ObjId,
    _: ObjId,
    _: Vector,
    _: Vector,
    end: Vector,
    start: Option<Vector>,
    extent: Vector,
) -> ArrayId {
    let class = world.heap.as_class(class).unwrap_or(world.bindings().classes.actor);
    let line = TraceSegment::new(world, this, start, end, extent);
    let mut rows = Vec::new();
    for hit in line.hits(world) {
        if world.heap.is_a(hit.actor, class) {
            rows.push((hit.actor, [line.place_of(hit), hit.normal]));
        }
    }
    world.heap.new_iterator_rows(&rows)
}

/// Tests a line against this one actor. As in the games, the result is true if the line misses.
fn trace_this_actor(
    world: &mut World,
    this: ObjId,
    place: Out<Vector>,
    normal: Out<Vector>,
    end: Vector,
    start: Vector,
    extent: Vector,
) -> bool {
    let line = TraceSegment::new(world, this, Some(start), end, extent);
    let met = line.shape().sweep(end - start, world.cylinder(this));
    let hit = met.map(|(part, normal)| Hit { actor: this, part, normal });
    line.report(world, hit, place, normal) == ObjId::NONE
}

/// Killing Floor's trace for bullets. It passes through the wide cylinder that lets a player hear
/// a near miss, and says which part of a pawn it has hit.
#[expect(clippy::too_many_arguments, reason = "the script's signature")]
fn hit_point_trace(
    world: &mut World,
    this: ObjId,
    place: Out<Vector>,
    normal: Out<Vector>,
    end: Vector,
    points: Out<ArrayId>,
    start: Option<Vector>,
    extent: Vector,
) -> ObjId {
    let line = TraceSegment::new(world, this, start, end, extent);
    let near_miss = game_class(world.schema(), "ROBulletWhipAttachment");
    let mut hits = line.hits(world).into_iter();
    let hit = hits.find(|hit| {
        stops_shots(world, hit.actor)
            && !world.is_of(hit.actor, near_miss)
            && world
                .find_named::<bool>(hit.actor, "bBlockHitPointTraces")
                .is_none_or(|blocks| world.get(hit.actor, blocks))
    });
    let mut parts = Vec::new();
    if let Some(hit) = hit {
        let is_head =
            world.head_of(hit.actor).is_some_and(|head| line.place_of(hit).z >= head.neck.z);
        let part = if is_head { HEAD_POINT } else { TORSO_POINT };
        let known: ArrayId = world.get_named(hit.actor, "Hitpoints");
        if part < world.heap.arrays[known].len {
            parts.push(part);
        }
    }
    let parts = world.heap.new_array(Element::Int, parts.len(), parts);
    points.set(world, parts);
    line.report(world, hit, place, normal)
}

/// The enemy pawn in `range` that is nearest to the line of fire.
fn pick_target(
    world: &mut World,
    this: ObjId,
    best_aim: Out<f32>,
    best_distance: Out<f32>,
    direction: Vector,
    start: Vector,
    range: f32,
) -> ObjId {
    let own = world.pawn_of(this).unwrap_or_default();
    let is_in_range = |pawn: ObjId| (world.cylinder(pawn).centre - start).size() <= range;
    let enemies =
        world.pawns().filter(|&pawn| world.is_enemy(own, pawn) && is_in_range(pawn)).collect();
    pick(world, enemies, (best_aim, best_distance), direction, start)
}

/// The same among the actors that are not pawns, at any distance.
fn pick_any_target(
    world: &mut World,
    _: ObjId,
    best_aim: Out<f32>,
    best_distance: Out<f32>,
    direction: Vector,
    start: Vector,
) -> ObjId {
    let others = world.actors().filter(|&actor| !world.is_pawn(actor)).collect();
    pick(world, others, (best_aim, best_distance), direction, start)
}

/// Picks among the candidates that can be shot. An aim is the cosine of the angle to `direction`,
/// and only one that is better than `best_aim` counts.
fn pick(
    world: &mut World,
    candidates: Vec<ObjId>,
    (best_aim, best_distance): (Out<f32>, Out<f32>),
    direction: Vector,
    start: Vector,
) -> ObjId {
    world.charge(candidates.len());
    let mut best = ObjId::NONE;
    for candidate in candidates {
        let way = world.cylinder(candidate).centre - start;
        let aim = way.normal().dot(direction);
        if world.get(candidate, world.bindings().actor.projectile_target)
            && aim > best_aim.get(world)
        {
            best = candidate;
            best_aim.set(world, aim);
            best_distance.set(world, way.size());
        }
    }
    best
}
