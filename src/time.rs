//! Time as an integer, so that a run gives the same result on every platform.
//!
//! Scripts give times as floats, which are not exact: ten ticks of 0.02 s need not add up to 0.2.
//! So deadlines are not compared with `>=` but with [`Time::meets`], which allows a tolerance.

use std::ops::{Add, AddAssign, Div, Mul, Neg, Sub};

/// A moment on some clock, or a length of time, in nanoseconds. Arithmetic saturates.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    serde::Serialize,
    serde::Deserialize,
)]
pub struct Time(pub i64);

impl Time {
    pub const ZERO: Time = Time(0);
    /// Later than any real time. Adding to it leaves it as it is.
    pub const NEVER: Time = Time(i64::MAX);

    /// No clock of a saved world is further from 0 than this.
    pub const CENTURY: Time = Time::millis(100 * 365 * 24 * 3600 * 1000);
    /// A deadline this little ahead counts as met, since scripts' floats are not exact.
    pub const TOLERANCE: Time = Time(100_000);

    pub const fn millis(millis: i64) -> Time {
        Time(millis * 1_000_000)
    }

    /// Rounds to the nearest nanosecond. A NaN counts as 0.
    pub fn from_seconds(seconds: impl Into<f64>) -> Time {
        // This gives the same result as `round`, which on most processors is a slow library call.
        let nanos = seconds.into() * 1e9;
        Time((nanos + 0.5f64.next_down().copysign(nanos)) as i64)
    }

    pub fn seconds(self) -> f64 {
        self.0 as f64 / 1e9
    }

    /// The seconds as a script sees them.
    pub fn as_float(self) -> f32 {
        self.seconds() as f32
    }

    /// Whether `deadline` has come at this time, within the tolerance.
    pub fn meets(self, deadline: Time) -> bool {
        self.horizon() >= deadline
    }

    /// The latest deadline that this time meets.
    pub fn horizon(self) -> Time {
        self + Time::TOLERANCE
    }

    /// The earliest deadline that this time does not meet.
    pub fn just_after(self) -> Time {
        self.horizon() + Time(1)
    }

    pub fn abs(self) -> Time {
        Time(self.0.saturating_abs())
    }
}

impl Add for Time {
    type Output = Time;
    fn add(self, other: Time) -> Time {
        Time(self.0.saturating_add(other.0))
    }
}

impl AddAssign for Time {
    fn add_assign(&mut self, other: Time) {
        *self = *self + other;
    }
}

impl Sub for Time {
    type Output = Time;
    fn sub(self, other: Time) -> Time {
        Time(self.0.saturating_sub(other.0))
    }
}

impl Neg for Time {
    type Output = Time;
    fn neg(self) -> Time {
        Time(self.0.saturating_neg())
    }
}

impl Mul<i64> for Time {
    type Output = Time;
    fn mul(self, factor: i64) -> Time {
        Time(self.0.saturating_mul(factor))
    }
}

impl Div<i64> for Time {
    type Output = Time;
    fn div(self, divisor: i64) -> Time {
        Time(self.0 / divisor)
    }
}

/// Ticks a second. The time of tick `k` is worked out as `k / rate`, and never by adding up
/// intervals, so that rounding errors cannot pile up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TickRate(pub f64);

impl TickRate {
    pub fn time_of(self, tick: i64) -> Time {
        Time::from_seconds(tick as f64 / self.0)
    }

    /// The time from one tick to the next.
    pub fn interval(self) -> Time {
        self.time_of(1)
    }

    /// The first tick that meets `deadline`.
    pub fn first_meeting(self, deadline: Time) -> i64 {
        ((deadline - Time::TOLERANCE).seconds() * self.0 - 1e-9).ceil() as i64
    }
}
