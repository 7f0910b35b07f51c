//! The waypoints of interpolated actors, as they go on the wire.
//!
//! Those of a moving actor are rounded to a sixteenth of a unit, and each is sent as its difference
//! from the one before, which takes a few bytes. Where an actor comes to rest is sent exactly.

use serde::{Deserialize, Serialize};

use super::message::ChannelId;
use crate::heap::math::{Rotator, Vector};
use crate::time::Time;
use crate::world::{WAYPOINT_TIME_STEP, Waypoint};

const STEPS_PER_UNIT: f64 = 16.0;

/// Some waypoints of one actor, oldest first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PathUpdate {
    pub channel: ChannelId,
    pub steps: Vec<WaypointStep>,
}

/// The way from one waypoint to the next. The first is from the origin, at the message's time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WaypointStep {
    /// In multiples of [`WAYPOINT_TIME_STEP`].
    time: i64,
    location: [i64; 3],
    rotation: [i16; 3],
    /// The leg in the upper bits, and in the lowest whether it is a stop.
    marks: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExactWaypoint {
    time: Time,
    location: [f32; 3],
    rotation: [i32; 3],
    leg: u8,
    is_stop: bool,
}

pub fn encode_steps(time: Time, points: &[Waypoint]) -> Vec<WaypointStep> {
    let (mut last_time, mut last_location, mut last_rotation) = (time, [0i64; 3], [0i16; 3]);
    let mut steps = Vec::with_capacity(points.len());
    for point in points {
        let location = point.location.precise().map(|part| (part * STEPS_PER_UNIT).round() as i64);
        let rotation = point.rotation.parts().map(|part| part as i16);
        steps.push(WaypointStep {
            time: (point.time - last_time).0 / WAYPOINT_TIME_STEP.0,
            location: std::array::from_fn(|axis| location[axis].wrapping_sub(last_location[axis])),
            rotation: std::array::from_fn(|axis| rotation[axis].wrapping_sub(last_rotation[axis])),
            marks: u16::from(point.leg) << 1 | u16::from(point.is_stop),
        });
        (last_time, last_location, last_rotation) = (point.time, location, rotation);
    }
    steps
}

pub fn decode_steps(mut time: Time, steps: &[WaypointStep]) -> Vec<Waypoint> {
    let (mut location, mut rotation) = ([0i64; 3], [0i16; 3]);
    let mut points = Vec::with_capacity(steps.len());
    for step in steps {
        time += WAYPOINT_TIME_STEP * step.time;
        for axis in 0..3 {
            location[axis] = location[axis].wrapping_add(step.location[axis]);
            rotation[axis] = rotation[axis].wrapping_add(step.rotation[axis]);
        }
        points.push(Waypoint {
            time,
            location: Vector::rounded(location.map(|part| part as f64 / STEPS_PER_UNIT)),
            rotation: Rotator::from_parts(rotation.map(|part| i32::from(part as u16))),
            leg: (step.marks >> 1) as u8,
            is_stop: step.marks & 1 == 1,
        });
    }
    points
}

impl From<Waypoint> for ExactWaypoint {
    fn from(Waypoint { time, location, rotation, leg, is_stop }: Waypoint) -> ExactWaypoint {
        let location = [location.x, location.y, location.z];
        ExactWaypoint { time, location, rotation: rotation.parts(), leg, is_stop }
    }
}

impl From<ExactWaypoint> for Waypoint {
    fn from(
        ExactWaypoint { time, location: [x, y, z], rotation, leg, is_stop }: ExactWaypoint,
    ) -> Waypoint {
        Waypoint {
            time,
            location: Vector::new(x, y, z),
            rotation: Rotator::from_parts(rotation),
            leg,
            is_stop,
        }
    }
}
