//! Finds the actors whose cull distance a moving viewpoint has crossed, without looking at all of them.
//!
//! Each viewpoint keeps the few actors whose edge lies near some earlier place of it. Only those can be crossed
//! until it has gone a long way from there, and only then are all looked at again.

use indexmap::{IndexMap, IndexSet};

use crate::heap::ObjId;
use crate::heap::math::Vector;

type Hasher = foldhash::fast::RandomState;

/// A viewpoint that keeps its speed needs a look at all actors once in so many ticks.
const TICKS_AHEAD: f64 = 64.0;

/// For the rounding of far coordinates, as a part of the distances.
const TOLERANCE: f64 = 1e-5;

/// Where an actor is, and from how far it is relevant.
#[derive(Clone, Copy, PartialEq)]
pub struct Sphere {
    pub centre: Vector,
    pub radius_squared: f32,
}

/// The actors whose relevancy can depend on distance.
#[derive(Default)]
pub struct Culled {
    spheres: IndexMap<ObjId, Sphere, Hasher>,
    /// Those that have changed since the viewpoints were last followed.
    moved: Vec<ObjId>,
}

/// What one viewpoint keeps.
#[derive(Default)]
pub struct Horizon {
    anchor: Vector,
    /// How far from the anchor `near` holds. 0 until the viewpoint first moves.
    reach: f64,
    near: IndexSet<ObjId, Hasher>,
}

impl Sphere {
    pub fn contains(self, point: Vector) -> bool {
        (self.centre - point).size_squared() <= self.radius_squared.into()
    }
}

impl Culled {
    pub fn set(&mut self, actor: ObjId, sphere: Option<Sphere>) {
        match sphere {
            Some(sphere) if self.spheres.insert(actor, sphere) != Some(sphere) => self.moved.push(actor),
            Some(_) => {}
            None => _ = self.spheres.swap_remove(&actor),
        }
    }

    /// Call it in each tick, once every viewpoint has been through [`Horizon::crossed`].
    pub fn forget_moves(&mut self) {
        self.moved.clear();
    }
}

impl Horizon {
    /// The actors that are relevant to only one of the two places.
    pub fn crossed(&mut self, culled: &Culled, from: Vector, to: Vector) -> Vec<ObjId> {
        let is_in_reach = |place: Vector| (place - self.anchor).size_squared().sqrt() < self.reach;
        if is_in_reach(from) && is_in_reach(to) {
            self.consider(culled.moved.iter().filter_map(|actor| culled.spheres.get_key_value(actor)));
        } else {
            (self.anchor, self.reach) = (from, (to - from).size_squared().sqrt() * TICKS_AHEAD);
            self.near.clear();
            if from != to {
                self.consider(culled.spheres.iter());
            }
        }
        let mut crossed = Vec::new();
        if from != to {
            self.near.retain(|actor| {
                let sphere = culled.spheres.get(actor);
                crossed.extend(sphere.filter(|sphere| sphere.contains(from) != sphere.contains(to)).map(|_| actor));
                sphere.is_some()
            });
        } else if self.near.len() > culled.spheres.len() {
            // Most have gone. The next move starts afresh.
            *self = Horizon::default();
        }
        crossed
    }

    fn consider<'a>(&mut self, spheres: impl Iterator<Item = (&'a ObjId, &'a Sphere)>) {
        for (&actor, sphere) in spheres {
            let (distance, radius) =
                ((sphere.centre - self.anchor).size_squared().sqrt(), f64::from(sphere.radius_squared).sqrt());
            // What is not a number counts as near.
            let is_far = (distance - radius).abs() > self.reach + (distance + self.reach) * TOLERANCE;
            if !is_far {
                self.near.insert(actor);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vm::Random;

    #[test]
    fn it_finds_what_a_look_at_all_actors_would() {
        let mut random = Random::new(7);
        let mut draw = move |size: f32| (random.fraction() - 0.5) * size;
        let (mut culled, mut horizon, mut viewpoint) = (Culled::default(), Horizon::default(), Vector::ZERO);
        let (mut crossings, mut fewest_near) = (0, usize::MAX);
        for tick in 0..4000 {
            let sphere =
                Sphere { centre: Vector::new(draw(8000.0), draw(8000.0), 0.0), radius_squared: draw(6000.0).powi(2) };
            culled.set(ObjId((draw(400.0) + 200.0) as u32), Some(sphere).filter(|_| tick % 7 != 0));
            let pace = [0.0, 3.0, 40.0, 900.0][tick / 50 % 4];
            let next = viewpoint * if pace > 100.0 { 0.9 } else { 1.0 }
                + Vector::new(draw(pace), draw(pace) + pace / 4.0, 0.0);
            let mut found = horizon.crossed(&culled, viewpoint, next);
            let all = culled.spheres.iter().filter(|(_, sphere)| sphere.contains(viewpoint) != sphere.contains(next));
            let mut wanted: Vec<ObjId> = all.map(|(&actor, _)| actor).collect();
            found.sort();
            wanted.sort();
            assert_eq!(found, wanted, "in tick {tick}");
            culled.forget_moves();
            (viewpoint, crossings) = (next, crossings + found.len());
            fewest_near = if tick > 1000 && pace > 0.0 { fewest_near.min(horizon.near.len()) } else { fewest_near };
        }
        assert!(crossings > 1000 && fewest_near < culled.spheres.len(), "{crossings} {fewest_near}");
    }
}
