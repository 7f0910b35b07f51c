//! The natives of `Spline`: a cubic curve between two points, with a given velocity at each.
//!
//! The object keeps the curve as the four control points of a Bézier curve. A spline of rotators
//! treats pitch, yaw and roll as three coordinates. `bSmoothDt` is ignored, since ticks are even.

use crate::heap::math::{Precise, Rotator, Vector};
use crate::heap::{ObjId, Words};
use crate::vm::{Natives, Out};
use crate::world::{Engine, World};

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Spline");
    natives.add("InitSplinePath", start::<Vector>);
    natives.add("InitSplineRot", start::<Rotator>);
    natives.add("NextSplinePos", follow::<Vector>);
    natives.add("NextSplineRot", follow::<Rotator>);
}

/// What a spline can run through.
trait SplinePoint: Words {
    /// The variables that hold the control points.
    const CONTROLS: [&str; 4];
    const IS_ROTATOR: bool;
    fn coordinates(self) -> Precise;
    fn from_coordinates(coordinates: Precise) -> Self;
}

impl SplinePoint for Vector {
    const CONTROLS: [&str; 4] = ["SplineA", "SplineB", "SplineC", "SplineD"];
    const IS_ROTATOR: bool = false;

    fn coordinates(self) -> Precise {
        self.precise()
    }

    fn from_coordinates(coordinates: Precise) -> Vector {
        Vector::rounded(coordinates)
    }
}

impl SplinePoint for Rotator {
    const CONTROLS: [&str; 4] = ["SplineE", "SplineF", "SplineG", "SplineH"];
    const IS_ROTATOR: bool = true;

    fn coordinates(self) -> Precise {
        self.parts().map(f64::from)
    }

    fn from_coordinates(coordinates: Precise) -> Rotator {
        Rotator::from_parts(coordinates.map(|part| libm::round(part) as i32))
    }
}

/// Sets the curve. Returns false, and changes nothing, unless it ends after it starts.
#[expect(clippy::too_many_arguments, reason = "the script's signature")]
fn start<P: SplinePoint>(
    world: &mut World,
    this: ObjId,
    start_time: f32,
    from: P,
    start_velocity: P,
    end_time: f32,
    to: P,
    end_velocity: P,
) -> bool {
    if end_time <= start_time {
        return false;
    }
    let third = (f64::from(end_time) - f64::from(start_time)) / 3.0;
    let second = blend([from, start_velocity], [1.0, third]);
    let last_but_one = blend([to, end_velocity], [1.0, -third]);
    for (variable, point) in P::CONTROLS.into_iter().zip([from, second, last_but_one, to]) {
        world.set_named(this, variable, point);
    }
    world.set_named(this, "mStartT", start_time);
    world.set_named(this, "mEndT", end_time);
    world.set_named(this, "mTime", start_time);
    world.set_named(this, "mbRotatorSpline", P::IS_ROTATOR);
    world.set_named(this, "mbInit", true);
    true
}

/// Gives the curve at `time`, which counts from the previous call if `is_step`. Returns false, and
/// gives nothing, if that is off the curve.
#[expect(clippy::too_many_arguments, reason = "the script's signature")]
fn follow<P: SplinePoint>(
    world: &mut World,
    this: ObjId,
    time: f32,
    place: Out<P>,
    velocity: Out<P>,
    acceleration: Out<P>,
    time_used: Out<f32>,
    _smooths: bool,
    is_step: bool,
) -> bool {
    let [start, end, previous]: [f32; 3] =
        ["mStartT", "mEndT", "mTime"].map(|variable| world.get_named(this, variable));
    let now = if is_step { previous + time } else { time };
    let is_of_this_kind = world.get_named::<bool>(this, "mbRotatorSpline") == P::IS_ROTATOR;
    if !is_of_this_kind || end <= start || !(start..=end).contains(&now) {
        return false;
    }
    world.set_named(this, "mTime", now);
    let points: [P; 4] = P::CONTROLS.map(|variable| world.get_named(this, variable));
    let length = f64::from(end) - f64::from(start);
    let t = (f64::from(now) - f64::from(start)) / length;
    let s = 1.0 - t;
    // The Bernstein polynomials, and their first and second derivatives.
    let weights = [s * s * s, 3.0 * s * s * t, 3.0 * s * t * t, t * t * t];
    let slopes = [-s * s, s * (s - 2.0 * t), t * (2.0 * s - t), t * t];
    let bends = [s, t - 2.0 * s, s - 2.0 * t, t];
    place.set(world, blend(points, weights));
    velocity.set(world, blend(points, slopes.map(|slope| 3.0 * slope / length)));
    acceleration.set(world, blend(points, bends.map(|bend| 6.0 * bend / (length * length))));
    time_used.set(world, time);
    true
}

/// The sum of the points, each multiplied by its weight.
fn blend<P: SplinePoint, const N: usize>(points: [P; N], weights: [f64; N]) -> P {
    let mut sum = [0.0; 3];
    for (point, weight) in points.into_iter().zip(weights) {
        for (total, coordinate) in sum.iter_mut().zip(point.coordinates()) {
            *total += coordinate * weight;
        }
    }
    P::from_coordinates(sum)
}
