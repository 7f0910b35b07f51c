//! The two clocks of a world, and deadlines on them.
//!
//! The local clock is `Level.TimeSeconds`. The shared clock is `Level.ServerTime`: the server's own
//! time, or a client's estimate of it. Every deadline says which clock it is on, and is only ever
//! compared with that one.

use crate::heap::ObjId;
use crate::time::{TickRate, Time};

/// A point in time on the local clock, or on the shared one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Moment {
    pub time: Time,
    pub is_shared: bool,
}

impl Moment {
    pub fn plus(self, duration: Time) -> Moment {
        Moment { time: self.time + duration, ..self }
    }

    /// Makes a moment on the local clock earlier. One on the shared clock stays as it is.
    pub fn bring_forward(&mut self, duration: Time) {
        if !self.is_shared {
            self.time = self.time - duration;
        }
    }
}

/// Converts a script's length of time. If a whole number of microseconds gives the same float, the
/// script meant that number: 0.1 stays a tenth, however often it is added.
pub fn duration(seconds: f32) -> Time {
    let exact = Time::from_seconds(seconds);
    let neat = Time(exact.0.saturating_add(500) / 1000 * 1000);
    if neat.as_float() != seconds {
        // With a branch, the processor goes on without waiting for the division.
        std::hint::cold_path();
        return exact;
    }
    neat
}

/// A reading of both clocks, for the parts that work with deadlines.
#[derive(Clone, Copy)]
pub struct Clocks {
    pub local: Time,
    pub shared: Time,
    pub server_rate: TickRate,
}

impl Clocks {
    /// The current time on the clock that `moment` is on.
    #[inline]
    pub fn now_for(self, moment: Moment) -> Time {
        if moment.is_shared { self.shared } else { self.local }
    }

    #[inline]
    pub fn is_due(self, moment: Moment) -> bool {
        self.now_for(moment).meets(moment.time)
    }

    /// When a wait that begins at `from` ends. That is always in a later tick, and on the shared
    /// clock at least one tick of the server later, so a loop of short waits cannot run for ever.
    #[inline]
    pub fn deadline(self, from: Moment, wait: Time) -> Moment {
        let earliest = if from.is_shared {
            from.time + self.server_rate.interval()
        } else {
            self.local.just_after()
        };
        Moment { time: (from.time + wait).max(earliest), ..from }
    }

    /// The same moment, expressed on the shared clock.
    pub fn to_shared(self, moment: Moment) -> Moment {
        if moment.is_shared {
            return moment;
        }
        Moment { time: moment.time + (self.shared - self.local), is_shared: true }
    }
}

/// This machine's reading of the shared clock.
#[derive(Clone)]
pub struct SharedClock {
    pub now: Time,
    /// The reading in the tick before. A deadline before that is being caught up with.
    previous: Time,
    /// The actor whose deadline is being replayed, and that deadline.
    replay: Option<(ObjId, Time)>,
}

impl SharedClock {
    pub fn new(now: Time, rate: TickRate) -> SharedClock {
        SharedClock { now, previous: now - rate.interval(), replay: None }
    }

    /// Moves on to a new tick. The clock never runs backwards, even if its estimate does.
    pub fn advance(&mut self, now: Time) {
        self.previous = self.now;
        self.now = now.max(self.now);
    }

    /// Whether `time` had already come in the tick before.
    pub fn was_due_earlier(&self, time: Time) -> bool {
        self.previous.meets(time)
    }

    /// The deadline that is being replayed for `actor`, if one is.
    #[inline]
    pub fn replayed_time(&self, actor: ObjId) -> Option<Time> {
        let (replayed, time) = self.replay?;
        (replayed == actor).then_some(time)
    }

    /// What scripts take the time to be: that of the deadline which is being caught up with, if
    /// any.
    pub fn apparent(&self) -> Time {
        match self.replay {
            Some((_, time)) if self.was_due_earlier(time) => time,
            _ => self.now,
        }
    }

    /// Begins or ends a replay. Replays nest, so this returns the one to put back afterwards.
    pub fn replace_replay(&mut self, replay: Option<(ObjId, Time)>) -> Option<(ObjId, Time)> {
        std::mem::replace(&mut self.replay, replay)
    }
}
