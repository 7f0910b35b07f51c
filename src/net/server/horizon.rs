//! Finds the actors whose cull distance a moving viewpoint has crossed, without looking at all of
//! them.
//!
//! Each viewpoint has an anchor, which is an earlier place of it, and keeps the few actors whose
//! cull sphere has its surface near that anchor. While the viewpoint stays in reach of the anchor,
//! only those can be crossed. When it leaves, all actors are looked at again for a new anchor.

use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::source::OrderedMap;

/// A viewpoint that keeps its speed needs a new anchor once in this many ticks.
const TICKS_AHEAD: f64 = 64.0;

/// A teleport makes the reach far too long, so an anchor lasts at most this many ticks of moving.
const MOVES_MAX: u32 = 4 * TICKS_AHEAD as u32;

/// The margin for the rounding of far coordinates, as a fraction of the distances.
const TOLERANCE: f64 = 1e-5;

/// Where an actor is, and from how far it is relevant.
#[derive(Clone, Copy, PartialEq)]
pub struct Sphere {
    pub centre: Vector,
    pub radius_squared: f32,
}

/// The actors whose relevancy can depend on distance.
#[derive(Clone, Default)]
pub struct CullSpheres {
    spheres: OrderedMap<ObjId, Sphere>,
    /// The spheres that have been set or removed since the viewpoints were last followed.
    changes: Vec<(ObjId, Option<Sphere>)>,
}

/// The cull spheres that one viewpoint may cross soon.
#[derive(Clone, Default)]
pub struct Horizon {
    anchor: Vector,
    /// How far from the anchor `near` holds. 0 until the viewpoint first moves.
    reach: f64,
    /// The ticks in which it has moved since it was at the anchor.
    moves: u32,
    near: OrderedMap<ObjId, Sphere>,
}

impl Sphere {
    pub fn contains(self, point: Vector) -> bool {
        (self.centre - point).size_squared() <= self.radius_squared.into()
    }
}

impl CullSpheres {
    /// Sets an actor's sphere, or with `None` says that distance no longer matters to it.
    pub fn set(&mut self, actor: ObjId, sphere: Option<Sphere>) {
        let old = match sphere {
            Some(sphere) => self.spheres.insert(actor, sphere),
            None => self.spheres.swap_remove(&actor),
        };
        if old != sphere {
            self.changes.push((actor, sphere));
        }
    }

    /// Call it in each tick, once every viewpoint has been through [`Horizon::crossed`].
    pub fn forget_changes(&mut self) {
        self.changes.clear();
    }
}

impl Horizon {
    /// Follows the viewpoint's move, and returns the actors whose sphere it has entered or left.
    pub fn crossed(&mut self, culled: &CullSpheres, from: Vector, to: Vector) -> Vec<ObjId> {
        let is_in_reach = |place: Vector| (place - self.anchor).size_squared().sqrt() < self.reach;
        self.moves += u32::from(from != to);
        if is_in_reach(from) && is_in_reach(to) && self.moves <= MOVES_MAX {
            for &(actor, sphere) in &culled.changes {
                match sphere.filter(|&sphere| !self.is_far(sphere)) {
                    Some(sphere) => self.near.insert(actor, sphere),
                    None => self.near.swap_remove(&actor),
                };
            }
        } else {
            self.anchor = from;
            self.reach = (to - from).size_squared().sqrt() * TICKS_AHEAD;
            self.moves = 0;
            self.near.clear();
            if from != to {
                for (&actor, &sphere) in &culled.spheres {
                    if !self.is_far(sphere) {
                        self.near.insert(actor, sphere);
                    }
                }
            }
        }
        if from == to {
            return Vec::new();
        }
        self.near
            .iter()
            .filter(|(_, sphere)| sphere.contains(from) != sphere.contains(to))
            .map(|(&actor, _)| actor)
            .collect()
    }

    /// Whether the sphere's surface is out of reach of the anchor. With a NaN it counts as near.
    fn is_far(&self, sphere: Sphere) -> bool {
        let distance = (sphere.centre - self.anchor).size_squared().sqrt();
        let radius = f64::from(sphere.radius_squared).sqrt();
        (distance - radius).abs() > self.reach + (distance + self.reach) * TOLERANCE
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::vm::Random;

    #[test]
    fn a_leap_is_forgotten() {
        let (mut culled, mut horizon) = (CullSpheres::default(), Horizon::default());
        let at = |x: u32| Vector::new(x as f32, 0.0, 0.0);
        culled.set(ObjId(1), Some(Sphere { centre: at(20_000), radius_squared: 100.0 }));
        horizon.crossed(&culled, at(0), at(5000));
        assert_eq!(horizon.near.len(), 1);
        for x in 5000..5300 {
            horizon.crossed(&culled, at(x), at(x + 1));
        }
        assert_eq!(horizon.near.len(), 0);
    }

    #[test]
    fn it_finds_what_a_look_at_all_actors_would() {
        let mut random = Random::new(7);
        let mut draw = move |size: f32| (random.fraction() - 0.5) * size;
        let (mut culled, mut horizon, mut viewpoint) =
            (CullSpheres::default(), Horizon::default(), Vector::ZERO);
        let (mut crossings, mut fewest_near) = (0, usize::MAX);
        for tick in 0..4000 {
            let sphere = Sphere {
                centre: Vector::new(draw(8000.0), draw(8000.0), 0.0),
                radius_squared: draw(6000.0).powi(2),
            };
            culled.set(ObjId((draw(400.0) + 200.0) as u32), Some(sphere).filter(|_| tick % 7 != 0));
            let pace = [0.0, 3.0, 40.0, 900.0][tick / 50 % 4];
            let next = viewpoint * if pace > 100.0 { 0.9 } else { 1.0 }
                + Vector::new(draw(pace), draw(pace) + pace / 4.0, 0.0);
            let mut found = horizon.crossed(&culled, viewpoint, next);
            let all = culled
                .spheres
                .iter()
                .filter(|(_, sphere)| sphere.contains(viewpoint) != sphere.contains(next));
            let mut wanted: Vec<ObjId> = all.map(|(&actor, _)| actor).collect();
            found.sort();
            wanted.sort();
            assert_eq!(found, wanted, "in tick {tick}");
            culled.forget_changes();
            viewpoint = next;
            crossings += found.len();
            if tick > 1000 && pace > 0.0 {
                fewest_near = fewest_near.min(horizon.near.len());
            }
        }
        assert!(
            crossings > 1000 && fewest_near < culled.spheres.len(),
            "{crossings} {fewest_near}"
        );
    }
}
