//! A client's estimate of the server's time, from its own wall clock and its packets alone.
//!
//! A probe bounds the offset between the clocks from both sides: the server cannot have got it
//! before it left, nor the client the reply before that left. Delay only loosens a bound, so the
//! tightest of each side are the least delayed, and the offset is half-way between them. Drift is
//! the slope at which the band between the bounds is about widest.

use std::collections::VecDeque;

use crate::time::Time;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ClockMethod {
    #[default]
    RoundTrip,
    Push,
}

/// How often the server sends its time to a push clock.
pub const PUSH_INTERVAL: Time = Time::millis(5000);
const PUSH_INTERVALS_AVERAGED: usize = 10;

const PROBE_INTERVAL: Time = Time::millis(250);
/// After joining, and after the link or a clock has changed, so many probes go at the short interval.
const BURST_LEN: u32 = 16;
const BURST_INTERVAL: Time = Time::millis(19);

const WINDOW: Time = Time::millis(30_000);
/// Drift is fitted once the samples span this long, and again every so many samples.
const DRIFT_SPAN_MIN: f64 = 8.0;
const SAMPLES_PER_FIT: u32 = 8;
const DRIFT_MAX: f64 = 0.02;
const DRIFT_STEP: f64 = 1e-7;
/// Two samples move the drift only if they are this share of the window apart.
const LEVER_MIN: f64 = 1.0 / 3.0;
/// So many samples in a row, all faster or all slower than the earlier ones, mean a new latency.
const SAMPLES_TO_CHANGE: usize = 6;

/// An error up to this is slewed out, by running at most a tenth too fast or too slow. Beyond
/// it the clock jumps forward, or stands still.
const SLEW_ERROR_MAX: Time = Time::millis(250);
const SLEW_DIVISOR: i64 = 10;

/// Seconds, relative to the first sample.
#[derive(Clone, Copy)]
struct Sample {
    at: f64,
    upper: f64,
    lower: f64,
}

impl Sample {
    fn round_trip(&self) -> f64 {
        self.upper - self.lower
    }
}

#[derive(Default)]
pub struct Estimator {
    /// The probes in flight, and when each left.
    sent: VecDeque<(u16, Time)>,
    next_probe: Option<(u16, Time)>,
    burst_sent: u32,
    /// The wall time and the offset that samples are relative to.
    origin: (Time, Time),
    samples: VecDeque<Sample>,
    count: u32,
    /// The offset at the origin, and its growth a second.
    line: (f64, f64),
    /// For the push method: when the latest times arrived, and the offset.
    pushes: VecDeque<Time>,
    pushed_offset: Option<Time>,
    /// The latest reading, and the wall time then.
    shown: Option<(Time, Time)>,
}

impl Estimator {
    /// The number of a probe to send now, if one is due.
    pub fn poll_probe(&mut self, wall: Time) -> Option<u16> {
        let (probe, due) = self.next_probe.unwrap_or((0, wall));
        if wall < due {
            return None;
        }
        self.burst_sent = self.burst_sent.saturating_add(1);
        let is_bursting = self.burst_sent < BURST_LEN
            || (self.samples.is_empty() && self.burst_sent < 4 * BURST_LEN);
        self.next_probe = Some((
            probe.wrapping_add(1) % (1 << 14),
            wall + if is_bursting { BURST_INTERVAL } else { PROBE_INTERVAL },
        ));
        if self.sent.len() == 256 {
            self.sent.pop_front();
        }
        self.sent.push_back((probe, wall));
        Some(probe)
    }

    /// The server got `probe` at its time `received` and replied `held` later, which came at `arrived`.
    pub fn handle_reply(&mut self, probe: u16, received: Time, held: Time, arrived: Time) {
        let Some((_, left)) = self
            .sent
            .iter()
            .position(|&(sent, _)| sent == probe)
            .and_then(|at| self.sent.remove(at))
        else {
            return;
        };
        if self.samples.is_empty() {
            self.origin = (left, received - left);
        }
        let (wall, offset) = self.origin;
        let at = ((left - wall) / 2 + (arrived - wall) / 2).seconds();
        let sample = Sample {
            at,
            upper: (received - left - offset).seconds(),
            lower: (received + held - arrived - offset).seconds(),
        };
        let (expected, slack) = (self.line.0 + self.line.1 * at, 0.02);
        // No delay can explain this: one of the clocks has jumped, as after a suspension.
        if sample.lower > expected + slack || sample.upper < expected - slack {
            self.restart(0);
        }
        self.samples.push_back(sample);
        while self.samples.front().is_some_and(|oldest| oldest.at < at - WINDOW.seconds()) {
            self.samples.pop_front();
        }
        if self.has_latency_changed() {
            self.restart(SAMPLES_TO_CHANGE);
        }
        self.fit();
    }

    fn restart(&mut self, kept: usize) {
        self.samples.drain(..self.samples.len() - kept);
        self.burst_sent = 0;
    }

    fn has_latency_changed(&self) -> bool {
        let Some(earlier) = self
            .samples
            .len()
            .checked_sub(SAMPLES_TO_CHANGE)
            .filter(|&earlier| earlier >= SAMPLES_TO_CHANGE)
        else {
            return false;
        };
        let span = |samples: std::ops::Range<usize>| {
            self.samples
                .range(samples)
                .map(Sample::round_trip)
                .fold((f64::INFINITY, 0.0f64), |(least, most), trip| {
                    (least.min(trip), most.max(trip))
                })
        };
        let (old, new) = (span(0..earlier), span(earlier..self.samples.len()));
        new.0 > old.1 + 0.002 || new.1 < old.0 - 0.002
    }

    /// The tightest bounds on the offset at the origin, for a given drift.
    fn band(&self, drift: f64) -> (f64, f64) {
        self.samples.iter().fold((f64::NEG_INFINITY, f64::INFINITY), |(lower, upper), sample| {
            (
                lower.max(sample.lower - drift * sample.at),
                upper.min(sample.upper - drift * sample.at),
            )
        })
    }

    fn fit(&mut self) {
        self.count += 1;
        let span = self
            .samples
            .back()
            .zip(self.samples.front())
            .map_or(0.0, |(newest, oldest)| newest.at - oldest.at);
        if span >= DRIFT_SPAN_MIN && self.count.is_multiple_of(SAMPLES_PER_FIT) {
            self.line.1 = self.fit_drift(span);
        }
        let (lower, upper) = self.band(self.line.1);
        self.line.0 = (lower + upper) / 2.0;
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
        let gains = |drift: f64, step: f64| {
            (width(drift + step) - width(drift)) / step.abs() > span * LEVER_MIN
        };
        let Some(step) =
            [DRIFT_STEP, -DRIFT_STEP].into_iter().find(|&step| gains(self.line.1, step))
        else {
            return self.line.1;
        };
        // The width is concave in the drift, so the gain only falls on the way.
        let (mut near, mut far) = (self.line.1, DRIFT_MAX.copysign(step));
        while (far - near).abs() > DRIFT_STEP {
            let middle = (near + far) / 2.0;
            if gains(middle, step) { near = middle } else { far = middle }
        }
        far
    }

    /// The server's time came, for the push method.
    pub fn handle_push(&mut self, time: Time, arrived: Time) {
        self.pushes.push_back(arrived);
        let mut offset = time - arrived;
        if self.pushes.len() > PUSH_INTERVALS_AVERAGED {
            let first = self.pushes.pop_front().unwrap_or(arrived);
            offset = offset - ((arrived - first) / PUSH_INTERVALS_AVERAGED as i64 - PUSH_INTERVAL);
        }
        self.pushed_offset = Some(offset);
    }

    pub fn is_ready(&self, method: ClockMethod) -> bool {
        match method {
            ClockMethod::RoundTrip => !self.samples.is_empty(),
            ClockMethod::Push => self.pushed_offset.is_some(),
        }
    }

    /// The server's time at `wall`. It never runs backwards.
    pub fn read(&mut self, wall: Time) -> Time {
        let measured = || {
            self.origin.1
                + Time::from_seconds(self.line.0 + self.line.1 * (wall - self.origin.0).seconds())
        };
        let target = wall + self.pushed_offset.unwrap_or_else(measured);
        let reading = self.shown.map_or(target, |(last, then)| {
            let elapsed = (wall - then).max(Time::ZERO);
            match target - (last + elapsed) {
                error if error.abs() > SLEW_ERROR_MAX => target.max(last),
                error => {
                    last + elapsed + error.clamp(-elapsed / SLEW_DIVISOR, elapsed / SLEW_DIVISOR)
                }
            }
        });
        self.shown = Some((reading, wall));
        reading
    }
}
