//! A client's estimate of the server's time, from its own wall clock and its packets alone.
//!
//! The client sends numbered probes, and the server replies with its time. A reply bounds the
//! offset between the two clocks from both sides: the server cannot have got the probe before it
//! left, nor the client the reply before that left. Delay only loosens a bound, so the tightest
//! bound of each side is the least delayed one, and the offset is taken to be half-way between
//! them. If the clocks run at different speeds the offset drifts. The drift is taken to be the
//! slope at which the band between the bounds is about widest.
//!
//! Invariant: [`Estimator::read`] never goes backwards, however the estimate changes.

use std::collections::VecDeque;
use std::ops::Range;

use crate::time::Time;

/// How a client learns the server's time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ClockMethod {
    /// The client sends probes, and allows for the latency that they measure.
    #[default]
    RoundTrip,
    /// The server sends its time now and then, so the client is one latency behind.
    Push,
}

/// How often the server sends its time to a push clock.
pub const PUSH_INTERVAL: Time = Time::millis(5000);
const PUSH_INTERVALS_AVERAGED: usize = 10;

/// How often an endpoint tells its scripts the round trip.
pub const TICKS_PER_PING: i64 = 16;

const PROBE_INTERVAL: Time = Time::millis(250);
/// After joining, and after the link or a clock has changed, this many probes go in a quick burst.
/// The burst lasts up to four times as long while no reply has come.
const BURST_LEN: u32 = 16;
const BURST_INTERVAL: Time = Time::millis(19);
/// Probe numbers wrap here, so that one takes at most two bytes on the wire.
const PROBE_NUMBERS: u16 = 1 << 14;
/// With more unanswered probes than this, the oldest is forgotten.
const PROBES_IN_FLIGHT_MAX: usize = 256;

/// Older samples are dropped.
const SAMPLE_WINDOW: Time = Time::millis(30_000);
/// Drift is fitted once the samples span this many seconds, and again every few samples.
const DRIFT_SPAN_MIN: f64 = 8.0;
const SAMPLES_PER_FIT: u32 = 8;
/// The largest drift that is believed, and how finely it is fitted, in seconds per second.
const DRIFT_MAX: f64 = 0.02;
const DRIFT_STEP: f64 = 1e-7;
/// Two samples move the drift only if they are at least this share of the window apart.
const SAMPLE_SEPARATION_MIN: f64 = 1.0 / 3.0;
/// This many samples in a row, all faster or all slower than every earlier one by the margin in
/// seconds, mean that the link has a new latency.
const SAMPLES_FOR_NEW_LATENCY: usize = 6;
const NEW_LATENCY_MARGIN: f64 = 0.002;
/// A sample whose bounds miss the estimate by more seconds than this means that a clock has jumped.
const JUMP_MARGIN: f64 = 0.02;

/// An error up to this is slewed out, by running at most a tenth too fast or too slow. Beyond
/// it the clock jumps forward, or stands still.
const SLEW_ERROR_MAX: Time = Time::millis(250);
const SLEW_DIVISOR: i64 = 10;

/// The bounds that one reply puts on the offset. All are seconds, relative to the first sample's
/// wall time and offset, which keeps them small enough to be exact as floats.
#[derive(Clone, Copy)]
struct Sample {
    /// The middle of the round trip, by the wall clock.
    at: f64,
    upper: f64,
    lower: f64,
}

impl Sample {
    fn round_trip(&self) -> f64 {
        self.upper - self.lower
    }
}

/// Works out the server's time by either [`ClockMethod`].
#[derive(Clone, Default)]
pub struct Estimator {
    /// The unanswered probes, and when each left.
    in_flight: VecDeque<(u16, Time)>,
    /// The number of the next probe, and when it is due. The first is due at once.
    next_probe: Option<(u16, Time)>,
    /// How many probes have gone since the latest burst began.
    probes_since_burst: u32,
    /// The wall time and the offset that samples are relative to.
    base_wall: Time,
    base_offset: Time,
    samples: VecDeque<Sample>,
    /// How many samples there have ever been.
    sample_count: u32,
    /// The fitted line: the relative offset at `base_wall`, and how much it grows in a second.
    offset: f64,
    drift: f64,
    /// For the push method: when the latest times arrived, and the offset that they give.
    push_arrivals: VecDeque<Time>,
    pushed_offset: Option<Time>,
    /// The latest reading, and the wall time at which it was taken.
    last_reading: Option<(Time, Time)>,
}

impl Estimator {
    /// The round trip of the latest probe that was answered.
    pub fn round_trip(&self) -> Option<Time> {
        self.samples.back().map(|sample| Time::from_seconds(sample.round_trip()))
    }

    /// The number of a probe to send now, if one is due.
    pub fn poll_probe(&mut self, wall: Time) -> Option<u16> {
        let (probe, due) = self.next_probe.unwrap_or((0, wall));
        if wall < due {
            return None;
        }
        self.probes_since_burst = self.probes_since_burst.saturating_add(1);
        let burst_len = if self.samples.is_empty() { 4 * BURST_LEN } else { BURST_LEN };
        let interval =
            if self.probes_since_burst < burst_len { BURST_INTERVAL } else { PROBE_INTERVAL };
        self.next_probe = Some(((probe + 1) % PROBE_NUMBERS, wall + interval));
        if self.in_flight.len() == PROBES_IN_FLIGHT_MAX {
            self.in_flight.pop_front();
        }
        self.in_flight.push_back((probe, wall));
        Some(probe)
    }

    /// Takes the reply to `probe`. The server got the probe at its own time `received`, and
    /// replied `held` later. The reply came at the wall time `arrived`.
    pub fn handle_reply(&mut self, probe: u16, received: Time, held: Time, arrived: Time) {
        let Some(left) = self.take_departure_time(probe) else { return };
        if self.samples.is_empty() {
            self.base_wall = left;
            self.base_offset = received - left;
        }
        let sample = Sample {
            at: ((left - self.base_wall) / 2 + (arrived - self.base_wall) / 2).seconds(),
            upper: (received - left - self.base_offset).seconds(),
            lower: (received + held - arrived - self.base_offset).seconds(),
        };
        // No delay can explain this: one of the clocks has jumped, as after a suspension.
        let expected = self.offset_at(sample.at);
        if sample.lower > expected + JUMP_MARGIN || sample.upper < expected - JUMP_MARGIN {
            self.restart(0);
        }
        self.samples.push_back(sample);
        let window_start = sample.at - SAMPLE_WINDOW.seconds();
        while self.samples.front().is_some_and(|oldest| oldest.at < window_start) {
            self.samples.pop_front();
        }
        if self.has_latency_changed() {
            self.restart(SAMPLES_FOR_NEW_LATENCY);
        }
        self.fit();
    }

    /// When a probe left. It is `None` for one that was never sent or has been answered before.
    fn take_departure_time(&mut self, probe: u16) -> Option<Time> {
        let position = self.in_flight.iter().position(|&(sent, _)| sent == probe)?;
        let (_, left) = self.in_flight.remove(position)?;
        Some(left)
    }

    fn offset_at(&self, seconds: f64) -> f64 {
        self.offset + self.drift * seconds
    }

    /// Drops all but the `kept` newest samples, and begins a burst of probes to replace them.
    fn restart(&mut self, kept: usize) {
        self.samples.drain(..self.samples.len() - kept);
        self.probes_since_burst = 0;
    }

    fn has_latency_changed(&self) -> bool {
        let len = self.samples.len();
        if len < 2 * SAMPLES_FOR_NEW_LATENCY {
            return false;
        }
        let first_new = len - SAMPLES_FOR_NEW_LATENCY;
        let (old_least, old_most) = self.round_trip_range(0..first_new);
        let (new_least, new_most) = self.round_trip_range(first_new..len);
        new_least > old_most + NEW_LATENCY_MARGIN || new_most < old_least - NEW_LATENCY_MARGIN
    }

    /// The shortest and the longest round trip among some of the samples.
    fn round_trip_range(&self, samples: Range<usize>) -> (f64, f64) {
        let mut least = f64::INFINITY;
        let mut most = 0.0f64;
        for sample in self.samples.range(samples) {
            least = least.min(sample.round_trip());
            most = most.max(sample.round_trip());
        }
        (least, most)
    }

    /// The tightest lower and upper bound on the offset at `base_wall`, for a given drift.
    fn band(&self, drift: f64) -> (f64, f64) {
        // This is the hottest loop of an idle client, and `fold` runs it on plain slices.
        self.samples.iter().fold((f64::NEG_INFINITY, f64::INFINITY), |(lower, upper), sample| {
            let drifted = drift * sample.at;
            (lower.max(sample.lower - drifted), upper.min(sample.upper - drifted))
        })
    }

    /// Fits the line to the samples, after one has been added.
    fn fit(&mut self) {
        self.sample_count += 1;
        let span = match (self.samples.front(), self.samples.back()) {
            (Some(oldest), Some(newest)) => newest.at - oldest.at,
            _ => 0.0,
        };
        if span >= DRIFT_SPAN_MIN && self.sample_count.is_multiple_of(SAMPLES_PER_FIT) {
            self.drift = self.fit_drift(span);
        }
        let (lower, upper) = self.band(self.drift);
        self.offset = (lower + upper) / 2.0;
    }

    /// The drift nearest to the present one at which the band has all but stopped widening.
    ///
    /// The band widens with the drift at a rate that is the time between the two samples which
    /// bound it. Two that are close together say little, and following them would turn jitter,
    /// or the first samples after a change of latency, into a wild drift.
    fn fit_drift(&self, span: f64) -> f64 {
        let width = |drift: f64| {
            let (lower, upper) = self.band(drift);
            upper - lower
        };
        let widens = |drift: f64, step: f64| {
            (width(drift + step) - width(drift)) / step.abs() > span * SAMPLE_SEPARATION_MIN
        };
        let directions = [DRIFT_STEP, -DRIFT_STEP];
        let Some(step) = directions.into_iter().find(|&step| widens(self.drift, step)) else {
            return self.drift;
        };
        // The width is concave in the drift, so bisection finds where it stops widening.
        let mut near = self.drift;
        let mut far = DRIFT_MAX.copysign(step);
        while (far - near).abs() > DRIFT_STEP {
            let middle = (near + far) / 2.0;
            if widens(middle, step) {
                near = middle;
            } else {
                far = middle;
            }
        }
        far
    }

    /// Takes the server's `time`, which it has pushed and which came at the wall time `arrived`.
    /// Once enough have come, the offset is corrected by how much their mean interval is off.
    pub fn handle_push(&mut self, time: Time, arrived: Time) {
        self.push_arrivals.push_back(arrived);
        let mut offset = time - arrived;
        if self.push_arrivals.len() > PUSH_INTERVALS_AVERAGED
            && let Some(first) = self.push_arrivals.pop_front()
        {
            let mean_interval = (arrived - first) / PUSH_INTERVALS_AVERAGED as i64;
            offset = offset - (mean_interval - PUSH_INTERVAL);
        }
        self.pushed_offset = Some(offset);
    }

    /// Whether it has heard enough from the server to be read.
    pub fn is_ready(&self, method: ClockMethod) -> bool {
        match method {
            ClockMethod::RoundTrip => !self.samples.is_empty(),
            ClockMethod::Push => self.pushed_offset.is_some(),
        }
    }

    /// The server's time at `wall`. It never runs backwards.
    pub fn read(&mut self, wall: Time) -> Time {
        let offset = self.pushed_offset.unwrap_or_else(|| {
            self.base_offset + Time::from_seconds(self.offset_at((wall - self.base_wall).seconds()))
        });
        let target = wall + offset;
        let reading = match self.last_reading {
            Some((last, last_wall)) => slew(last, (wall - last_wall).max(Time::ZERO), target),
            None => target,
        };
        self.last_reading = Some((reading, wall));
        reading
    }
}

/// The next reading of a clock that read `last` a time `elapsed` ago, and should read `target`.
fn slew(last: Time, elapsed: Time, target: Time) -> Time {
    let error = target - (last + elapsed);
    if error.abs() > SLEW_ERROR_MAX {
        return target.max(last);
    }
    last + elapsed + error.clamp(-elapsed / SLEW_DIVISOR, elapsed / SLEW_DIVISOR)
}
