//! A value over time.
//!
//! Values are sampled after every tick but seldom change, so only the changes are kept.

use std::ops::Range;

use crate::time::Time;

/// Each value, with the time at which it was first seen. Times never go down, and neighbouring
/// values differ.
#[derive(Clone)]
pub struct ChangeLog<T>(Vec<(Time, T)>);

impl<T> Default for ChangeLog<T> {
    fn default() -> ChangeLog<T> {
        ChangeLog(Vec::new())
    }
}

impl<T: PartialEq> ChangeLog<T> {
    /// Adds a sample, which must be no older than those before it.
    pub fn record(&mut self, time: Time, value: T) {
        if self.last() != Some(&value) {
            self.0.push((time, value));
        }
    }

    pub fn last(&self) -> Option<&T> {
        self.0.last().map(|(_, value)| value)
    }

    /// The values that it had from `start` to `end`, both included.
    pub fn during(&self, start: Time, end: Time) -> impl Iterator<Item = &T> + Clone {
        let first = self.changes_up_to(start).saturating_sub(1);
        self.0[first..].iter().take_while(move |&&(time, _)| time <= end).map(|(_, value)| value)
    }

    /// The value at `time`, or `None` if that is before the first sample.
    pub fn at(&self, time: Time) -> Option<&T> {
        self.during(time, time).next()
    }

    /// The time of each change, starting with that of the first sample.
    pub fn change_times(&self) -> impl Iterator<Item = Time> {
        self.0.iter().map(|&(time, _)| time)
    }

    /// The period around `time` in which the value stayed the same. It ends at [`Time::NEVER`] if
    /// the value has not changed since.
    pub fn steady_period(&self, time: Time) -> Range<Time> {
        let (earlier, later) = self.0.split_at(self.changes_up_to(time));
        let start = earlier.last().map_or(time, |&(change, _)| change);
        let end = later.first().map_or(Time::NEVER, |&(change, _)| change);
        start..end
    }

    fn changes_up_to(&self, time: Time) -> usize {
        self.0.partition_point(|&(change, _)| change <= time)
    }
}
