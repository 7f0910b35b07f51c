//! The walls and floors of a game's level, which scripts meet in traces, moves and relevancy.
//!
//! Actors collide with each other without any help. All else that is solid is the game's to answer
//! for, through the one question of how far a shape gets on a straight line.

use std::any::Any;

use super::Vector;
use crate::heap::math;
use crate::world::GeometryQuery;

/// What is solid in a level, other than actors. To scripts it is the `LevelInfo`.
///
/// It stops `Trace` and `FastTrace`, and the `Move` and the physics of an actor that has
/// `bCollideWorld`. Give the server and its clients the same, and answer the same for the same
/// question, or their simulations will drift apart.
pub trait Geometry: Send + Sync + 'static {
    /// Where the sweep first meets something solid, if it does.
    fn sweep(&self, sweep: &Sweep<'_>) -> Option<Hit>;

    /// Whether a player at `line.start` can see an actor at `line.end`. The server sends an actor
    /// that is relevant by distance only while that holds, and for five seconds after.
    fn is_in_sight(&self, line: &Sweep<'_>) -> bool {
        self.sweep(line).is_none()
    }
}

/// An upright cylinder that moves along a straight line. For a plain line, its sizes are 0.
#[derive(Clone, Copy, Debug)]
pub struct Sweep<'a> {
    /// Where its centre starts.
    pub start: Vector,
    /// Where its centre would end.
    pub end: Vector,
    /// Its radius.
    pub radius: f32,
    /// Half its height, as in `CollisionHeight`.
    pub height: f32,
    lent: Option<&'a dyn Any>,
}

/// Where a [`Sweep`] has met something.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The fraction of the way that is free, from 0 to 1.
    pub fraction: f32,
    /// A vector of length 1 that points out of what was met.
    pub normal: Vector,
}

impl Sweep<'_> {
    /// The game's data, as [`World::lent`](super::World::lent) gives it.
    pub fn lent<T: Any>(&self) -> Option<&T> {
        self.lent?.downcast_ref()
    }
}

/// Puts a world's question to the game.
pub(super) fn answer(
    geometry: &dyn Geometry,
    GeometryQuery { shape, delta, is_sight, lent }: GeometryQuery<'_>,
) -> Option<(f32, math::Vector)> {
    let sweep = Sweep {
        start: Vector::of(shape.centre),
        end: Vector::of(shape.centre + delta),
        radius: shape.radius,
        height: shape.height,
        lent,
    };
    if is_sight {
        return (!geometry.is_in_sight(&sweep)).then_some((0.0, math::Vector::ZERO));
    }
    geometry.sweep(&sweep).map(|hit| (hit.fraction, hit.normal.inner()))
}
