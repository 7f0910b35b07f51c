//! Moves actors, and calls the events of blocking, touching and encroaching.
//!
//! `grid` finds the candidates and `cylinder` tests them. Any event may move or destroy any actor,
//! so each step checks again that it still applies. Events go in order of creation, or along a
//! sweep in order of distance, so the grid's hash order never shows.
//!
//! Invariants: `update_grid` follows each change to an actor's location, radius or collision, and
//! two actors that touch are each in the other's `Touching`.

use smallvec::SmallVec;

use super::World;
use super::cylinder::Cylinder;
use super::grid::Cells;
use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::vm::work;

/// How far short of contact a move stops, so that rounding does not leave the two overlapping.
const SKIN: f64 = 0.125;

/// What an overlap costs a script, in calls. In a pile of actors each overlaps all the others, so
/// the work grows with the square of their number.
const CALLS_PER_OVERLAP: usize = 16;

/// The work of each cell and each actor that a search of the grid looks at.
const WORK_PER_VISIT: usize = 120;

/// Where a sweep first overlaps an actor.
#[derive(Clone, Copy)]
pub struct Hit {
    pub actor: ObjId,
    /// The fraction of the sweep that comes before the hit.
    pub part: f64,
    /// Points out of what was hit.
    pub normal: Vector,
}

/// What one sweep meets, which is seldom more than a few actors.
pub type Hits = SmallVec<[Hit; 4]>;

impl Hit {
    /// The hit that comes first on the way. Of several at one place, it is the first that is given.
    pub fn nearest(hits: impl IntoIterator<Item = Hit>) -> Option<Hit> {
        hits.into_iter().min_by(|a, b| a.part.total_cmp(&b.part))
    }
}

/// The cylinder that a trace with an `extent` sweeps.
fn trace_shape(start: Vector, extent: Vector) -> Cylinder {
    Cylinder { centre: start, radius: extent.x.max(extent.y), height: extent.z }
}

impl World {
    #[inline]
    pub fn cylinder(&self, actor: ObjId) -> Cylinder {
        let vars = &self.host.bindings.actor;
        Cylinder {
            centre: self.get(actor, vars.location),
            radius: self.get(actor, vars.radius),
            height: self.get(actor, vars.height),
        }
    }

    #[inline]
    pub(super) fn collides(&self, actor: ObjId) -> bool {
        self.heap.is_live(actor) && self.get(actor, self.host.bindings.actor.collides)
    }

    fn block_each_other(&self, a: ObjId, b: ObjId) -> bool {
        [a, b]
            .iter()
            .all(|&actor| self.collides(actor) && self.get(actor, self.host.bindings.actor.blocks))
    }

    fn overlap(&self, a: ObjId, b: ObjId) -> bool {
        self.collides(a) && self.collides(b) && self.cylinder(a).overlaps(self.cylinder(b))
    }

    /// Brings the index up to date with the actor's place, size and collision.
    pub fn update_grid(&mut self, actor: ObjId) {
        let shape = self.collides(actor).then(|| self.cylinder(actor));
        let cells = shape.map(|shape| Cells::swept(shape.centre, shape.centre, shape.radius));
        let Some(record) = self.record_mut(actor).filter(|record| record.cells != cells) else {
            return;
        };
        let old = std::mem::replace(&mut record.cells, cells);
        self.host.grid.relocate(actor, old, cells);
    }

    /// The colliding actors in `cells` that pass `test`, in list order.
    pub(super) fn colliders(&self, cells: Cells, test: impl Fn(ObjId) -> bool) -> Vec<ObjId> {
        let mut found = Vec::new();
        self.host.grid.search(cells, |actor| {
            if actor != self.host.step_actor && test(actor) {
                found.push(actor);
            }
        });
        found.sort_unstable_by_key(|&actor| self.serial(actor));
        found.dedup();
        found
    }

    /// Has the running script pay for the searches of the grid since the last call.
    pub fn charge_for_search(&mut self) {
        self.charge_work(work::ENGINE_CALL + WORK_PER_VISIT * self.host.grid.take_visits());
    }

    /// The others that the actor would overlap at `centre`.
    fn overlapped_at(&self, actor: ObjId, centre: Vector) -> Vec<ObjId> {
        if !self.collides(actor) {
            return Vec::new();
        }
        let shape = Cylinder { centre, ..self.cylinder(actor) };
        self.colliders(Cells::swept(centre, centre, shape.radius), |other| {
            other != actor && shape.overlaps(self.cylinder(other))
        })
    }

    /// The actors that would block this one at `centre`.
    pub fn blockers_at(&self, actor: ObjId, centre: Vector) -> Vec<ObjId> {
        let mut blockers = self.overlapped_at(actor, centre);
        blockers.retain(|&other| self.block_each_other(actor, other));
        blockers
    }

    /// What `shape` meets on its way, other than `actor`, nearest first. An actor can opt out of
    /// being met by shapes that have no size, and by those that have one.
    pub fn sweep(&self, actor: ObjId, shape: Cylinder, delta: Vector) -> Hits {
        let optional = &self.host.bindings.optional;
        let can_be_met = if shape.radius == 0.0 && shape.height == 0.0 {
            optional.blocks_zero_extent
        } else {
            optional.blocks_non_zero_extent
        };
        let mut hits = Hits::new();
        let cells = Cells::swept(shape.centre, shape.centre + delta, shape.radius);
        self.host.grid.search(cells, |other| {
            if other != actor
                && other != self.host.step_actor
                && can_be_met.is_none_or(|var| self.get(other, var))
                && let Some((part, normal)) = shape.sweep(delta, self.cylinder(other))
            {
                hits.push(Hit { actor: other, part, normal });
            }
        });
        let by_age = |a: &Hit, b: &Hit| self.serial(a.actor).cmp(&self.serial(b.actor));
        hits.sort_unstable_by(|a, b| a.part.total_cmp(&b.part).then_with(|| by_age(a, b)));
        hits.dedup_by_key(|hit| hit.actor);
        hits
    }

    /// Where a trace from `start` to `end` meets an embedding game's geometry.
    pub fn traced_geometry(&self, start: Vector, end: Vector, extent: Vector) -> Option<Hit> {
        self.geometry_hit(trace_shape(start, extent), end - start)
    }

    /// What a trace from `start` to `end` meets, nearest first. It passes through the tracer and
    /// its owners, so that a weapon does not shoot its holder.
    pub fn trace_hits(&self, tracer: ObjId, start: Vector, end: Vector, extent: Vector) -> Hits {
        let mut hits = self.sweep(tracer, trace_shape(start, extent), end - start);
        hits.retain(|hit| self.owner_chain(tracer).all(|owner| owner != hit.actor));
        hits
    }

    pub fn can_move(&self, actor: ObjId) -> bool {
        let vars = &self.host.bindings.actor;
        self.get(actor, vars.movable) && !self.get(actor, vars.is_static)
    }

    /// `SetLocation`, for an actor that can move. Returns false if its `EncroachingOn` refuses.
    pub fn teleport(&mut self, actor: ObjId, location: Vector) -> bool {
        let events = self.host.bindings.events;
        let blockers = self.blockers_at(actor, location);
        self.charge(blockers.len() * CALLS_PER_OVERLAP);
        self.charge_for_search();
        for &other in &blockers {
            if self.heap.is_live(other) && self.fire(actor, events.encroaching_on, (other,)) {
                return false;
            }
        }
        self.place_at(actor, location);
        for other in blockers {
            if self.block_each_other(actor, other) {
                self.fire(other, events.encroached_by, (actor,));
            }
        }
        self.update_touches(actor);
        true
    }

    /// Moves an actor and whatever is attached to it. No event is called.
    pub fn place_at(&mut self, actor: ObjId, location: Vector) {
        let delta = location - self.get(actor, self.host.bindings.actor.location);
        self.set(actor, self.host.bindings.actor.location, location);
        self.update_grid(actor);
        self.extension().actor_moved(self, actor, delta);
    }

    /// Ends the touches that no longer overlap, and begins new ones.
    pub fn update_touches(&mut self, actor: ObjId) {
        self.end_stale_touches(actor);
        let overlapped =
            self.overlapped_at(actor, self.get(actor, self.host.bindings.actor.location));
        self.charge(overlapped.len() * CALLS_PER_OVERLAP);
        self.charge_for_search();
        for other in overlapped {
            if self.overlap(actor, other) {
                self.begin_touch(actor, other);
            }
        }
    }

    /// `Move`, for an actor that can move. It touches what it passes, and stops just short of the
    /// first actor that blocks it, which is returned. It can always move out of an overlap.
    pub fn sweep_move(&mut self, actor: ObjId, delta: Vector) -> Option<Hit> {
        let shape = self.cylinder(actor);
        let hits = if self.collides(actor) { self.sweep(actor, shape, delta) } else { Hits::new() };
        self.charge_for_search();
        let blocked = hits.iter().copied().find(|hit| {
            self.block_each_other(actor, hit.actor) && !shape.overlaps(self.cylinder(hit.actor))
        });
        let meets_geometry = self.is_set(actor, self.host.bindings.optional.collides_with_level);
        let wall = if meets_geometry { self.geometry_hit(shape, delta) } else { None };
        let floor = self.extension().level_hit(self, actor, delta);
        let stops = blocked.into_iter().chain(floor).chain(wall);
        let blocked = Hit::nearest(stops);
        let part =
            blocked.map_or(1.0, |hit| (hit.part - SKIN / delta.size_squared().sqrt()).max(0.0));
        self.place_at(actor, shape.centre + delta * part as f32);
        if let Some(Hit { actor: blocker, .. }) = blocked
            && blocker != self.host.level
        {
            self.bump(blocker, actor);
            if self.heap.is_live(blocker) {
                self.bump(actor, blocker);
            }
        }
        for hit in hits.iter().take_while(|hit| hit.part <= part) {
            self.begin_touch(actor, hit.actor);
        }
        self.end_stale_touches(actor);
        blocked
    }

    fn bump(&mut self, actor: ObjId, other: ObjId) {
        if !self.extension().takes_bump(self, actor, other) {
            self.fire(actor, self.host.bindings.events.bump, (other,));
        }
    }

    /// The actor that would block a move by `delta`, if any would. Nothing moves.
    pub fn blocker_towards(&self, actor: ObjId, delta: Vector) -> Option<ObjId> {
        let hits = self.sweep(actor, self.cylinder(actor), delta);
        hits.into_iter().map(|hit| hit.actor).find(|&other| self.block_each_other(actor, other))
    }

    pub fn touching(&self, actor: ObjId) -> Vec<ObjId> {
        self.heap.object_list(actor, self.host.bindings.actor.touching).collect()
    }

    fn touches(&self, actor: ObjId, other: ObjId) -> bool {
        self.heap
            .object_list(actor, self.host.bindings.actor.touching)
            .any(|touched| touched == other)
    }

    /// Lists or unlists two actors in each other's `Touching`.
    fn set_touching(&mut self, a: ObjId, b: ObjId, is_touching: bool) {
        for (actor, other) in [(a, b), (b, a)] {
            let rest = self.touching(actor).into_iter().filter(|&touched| touched != other);
            let list = self.heap.new_object_array(rest.chain(is_touching.then_some(other)));
            self.set(actor, self.host.bindings.actor.touching, list);
            self.charge(self.heap.arrays[list].len as usize);
        }
    }

    /// Calls `Touch` on both actors, unless they block each other or touch already.
    fn begin_touch(&mut self, mover: ObjId, other: ObjId) {
        if !self.collides(mover)
            || !self.collides(other)
            || self.block_each_other(mover, other)
            || self.touches(mover, other)
        {
            return;
        }
        self.set_touching(mover, other, true);
        self.fire(mover, self.host.bindings.events.touch, (other,));
        if self.heap.is_live(mover) && self.touches(mover, other) {
            self.fire(other, self.host.bindings.events.touch, (mover,));
        }
    }

    /// Ends the actor's touches with those that it no longer overlaps, or can no longer touch.
    fn end_stale_touches(&mut self, actor: ObjId) {
        if self.heap.is_empty_list(actor, self.host.bindings.actor.touching) {
            return;
        }
        for other in self.touching(actor) {
            if self.heap.is_live(actor) && self.touches(actor, other) && !self.overlap(actor, other)
            {
                self.set_touching(actor, other, false);
                self.fire(actor, self.host.bindings.events.untouch, (other,));
                if self.heap.is_live(actor) {
                    self.fire(other, self.host.bindings.events.untouch, (actor,));
                }
            }
        }
    }

    /// Ends the touches of an actor that is being destroyed. Only the others get `UnTouch`.
    pub(super) fn end_all_touches(&mut self, actor: ObjId) {
        for other in self.touching(actor) {
            if self.touches(actor, other) {
                self.set_touching(actor, other, false);
                self.fire(other, self.host.bindings.events.untouch, (actor,));
            }
        }
    }

    /// Call this after an actor's location, size or `bCollideActors` is written. It begins no
    /// touch.
    pub fn collision_changed(&mut self, actor: ObjId) {
        self.update_grid(actor);
        if !self.collides(actor) {
            self.end_stale_touches(actor);
        }
    }
}
