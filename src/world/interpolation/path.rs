//! Where an actor has been, and where that puts it at any time in between.
//!
//! A path is a list of waypoints in order of time. A teleport starts a new **leg**, and nothing is
//! ever drawn between two legs. Beyond its last waypoint a path goes straight on for a short while,
//! unless the actor is known to have stopped there.

use std::collections::VecDeque;

use crate::heap::math::{Rotator, Vector, wrap_angle};
use crate::time::Time;

/// The times of waypoints are multiples of this, which keeps them short on the wire.
pub const WAYPOINT_TIME_STEP: Time = Time(100_000);
/// How far beyond its last waypoint a path is guessed.
const EXTRAPOLATION_MAX: Time = Time::millis(250);
/// The speed for that guess is measured over at least this long, where the leg allows.
const SPEED_BASELINE: Time = Time::millis(35);
const WAYPOINTS_KEPT: usize = 8;
/// No honest server sends more waypoints than this in the time for which they are kept.
const WAYPOINTS_MAX: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Waypoint {
    /// When the actor is here, on the shared clock.
    pub time: Time,
    pub location: Vector,
    pub rotation: Rotator,
    /// Counts the actor's teleports, and wraps around.
    pub leg: u8,
    /// The actor has stayed here, at least for a moment.
    pub is_stop: bool,
}

impl Waypoint {
    /// The nearest time to `time` that a waypoint can have.
    pub fn nearest_time(time: Time) -> Time {
        WAYPOINT_TIME_STEP * (time + WAYPOINT_TIME_STEP / 2).0.div_euclid(WAYPOINT_TIME_STEP.0)
    }

    pub fn is_same_place(&self, other: &Waypoint) -> bool {
        self.location == other.location && self.rotation == other.rotation
    }

    /// The place at `time` on the straight line to `next`, or beyond it.
    fn towards(&self, next: &Waypoint, time: Time) -> Waypoint {
        let part = ((time - self.time).seconds() / (next.time - self.time).seconds()) as f32;
        // An angle goes the shorter way round.
        let turn = |from: i32, to: i32| {
            from.wrapping_add((wrap_angle(to.wrapping_sub(from)) as f32 * part) as i32)
        };
        Waypoint {
            time,
            location: self.location + (next.location - self.location) * part,
            rotation: self.rotation.zip(next.rotation, turn),
            ..*self
        }
    }
}

/// Invariant: it is never empty, and no two waypoints have the same time.
#[derive(Clone)]
pub struct Path(VecDeque<Waypoint>);

impl Path {
    pub fn new(first: Waypoint) -> Path {
        Path(VecDeque::from([first]))
    }

    pub fn last(&self) -> Waypoint {
        self.0[self.0.len() - 1]
    }

    /// The last `count` waypoints, oldest first.
    pub fn newest(&self, count: usize) -> Vec<Waypoint> {
        self.0.range(self.0.len().saturating_sub(count)..).copied().collect()
    }

    /// Adds a waypoint. Of one that the path has already, it can only learn that it is a stop.
    pub fn insert(&mut self, point: Waypoint) {
        match self.0.binary_search_by_key(&point.time, |known| known.time) {
            Ok(index) => self.0[index].is_stop |= point.is_stop,
            Err(index) => self.0.insert(index, point),
        }
        if self.0.len() > WAYPOINTS_MAX {
            self.0.pop_front();
        }
    }

    /// Adds a waypoint, in place of any of the same time.
    pub fn replace(&mut self, point: Waypoint) {
        self.0.retain(|known| known.time != point.time);
        self.insert(point);
    }

    /// Drops the waypoints that say nothing about `time` or later. The last few stay however old
    /// they are, since a guess beyond them needs their speed.
    pub fn forget_before(&mut self, time: Time) {
        while self.0.len() > WAYPOINTS_KEPT && self.0[1].time < time {
            self.0.pop_front();
        }
    }

    /// Where the actor is at `time`.
    pub fn at(&self, time: Time) -> Waypoint {
        let passed = self.0.partition_point(|point| point.time <= time);
        let Some(from) = passed.checked_sub(1).map(|index| self.0[index]) else { return self.0[0] };
        match self.0.get(passed) {
            Some(next) if next.leg == from.leg => from.towards(next, time),
            Some(_) => from,
            None => self.extrapolate(time),
        }
    }

    fn extrapolate(&self, time: Time) -> Waypoint {
        let last = self.last();
        if last.is_stop {
            return last;
        }
        let mut baseline = None;
        for earlier in self.0.iter().rev().skip(1).take_while(|point| point.leg == last.leg) {
            baseline = Some(earlier);
            if earlier.is_stop || last.time - earlier.time >= SPEED_BASELINE {
                break;
            }
        }
        match baseline {
            // Two waypoints that are nearly at one time say nothing about a speed.
            Some(earlier) if last.time - earlier.time >= Time::millis(1) => {
                earlier.towards(&last, time.min(last.time + EXTRAPOLATION_MAX))
            }
            _ => last,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn point(millis: i64, x: f32) -> Waypoint {
        Waypoint {
            time: Time::millis(millis),
            location: Vector::new(x, 0.0, 0.0),
            ..Waypoint::default()
        }
    }

    fn x_at(path: &Path, millis: i64) -> f32 {
        path.at(Time::millis(millis)).location.x
    }

    #[test]
    fn it_goes_on_for_a_quarter_of_a_second_unless_it_has_stopped() {
        let mut path = Path::new(point(0, 0.0));
        path.insert(point(100, 10.0));
        assert_eq!(
            [-5, 50, 200, 350, 9000].map(|millis| x_at(&path, millis)),
            [0.0, 5.0, 20.0, 35.0, 35.0]
        );
        path.insert(Waypoint { is_stop: true, ..point(100, 10.0) });
        assert_eq!(x_at(&path, 200), 10.0);
    }

    #[test]
    fn nothing_lies_between_two_legs() {
        let mut path = Path::new(point(0, 0.0));
        path.insert(Waypoint { leg: 1, ..point(100, 900.0) });
        assert_eq!([99, 100, 200].map(|millis| x_at(&path, millis)), [0.0, 900.0, 900.0]);
    }

    #[test]
    fn an_angle_goes_the_shorter_way_round() {
        let facing = |millis, yaw| Waypoint {
            rotation: Rotator::from_parts([0, yaw, 0]),
            ..point(millis, 0.0)
        };
        let mut path = Path::new(facing(0, 65_000));
        path.insert(facing(100, 464));
        assert_eq!(path.at(Time::millis(50)).rotation.yaw, 65_500);
    }
}
