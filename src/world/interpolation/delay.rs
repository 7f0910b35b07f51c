//! A delay that is just long enough for nearly everything on a link to have arrived.
//!
//! It is told how late things come, and aims for nearly the worst of the latest. It leaves out the
//! very worst, so that one outage does not slow everything for seconds. It moves to its aim
//! gradually, since a change of delay shows as a change of speed.

use std::collections::VecDeque;

use crate::time::Time;

/// How many measurements it goes by, and how many of the largest it leaves out.
const MEASUREMENTS_KEPT: usize = 128;
const OUTLIERS: usize = 2;
/// It grows by at most a fifth of the time that passes, and shrinks by at most a tenth.
const GROWTH_DIVISOR: i64 = 5;
const SHRINKAGE_DIVISOR: i64 = 10;
const DELAY_MAX: Time = Time::millis(1000);

#[derive(Clone, Default)]
pub struct AdaptiveDelay {
    measurements: VecDeque<Time>,
    aim: Time,
    delay: Time,
}

impl AdaptiveDelay {
    /// Notes the delay that one arrival would have needed. The first is taken over at once.
    pub fn measure(&mut self, needed: Time) {
        let needed = needed.clamp(Time::ZERO, DELAY_MAX);
        if self.measurements.is_empty() {
            self.delay = needed;
        } else if self.measurements.len() == MEASUREMENTS_KEPT {
            self.measurements.pop_front();
        }
        self.measurements.push_back(needed);

        let mut all: Vec<Time> = self.measurements.iter().copied().collect();
        let outliers = OUTLIERS.min(all.len() / 4);
        self.aim = *all.select_nth_unstable_by(outliers, |a, b| b.cmp(a)).1;
    }

    /// Lets time pass, and gives the delay as it is then.
    pub fn advance(&mut self, elapsed: Time) -> Time {
        let elapsed = elapsed.max(Time::ZERO);
        let change = self.aim - self.delay;
        self.delay += change.clamp(-elapsed / SHRINKAGE_DIVISOR, elapsed / GROWTH_DIVISOR);
        self.delay
    }
}
