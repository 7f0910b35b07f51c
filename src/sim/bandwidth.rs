//! Adds up the bytes of one direction of one client's link: by class, by member and along time.
//!
//! The bytes are our own payload, without what a transport adds. A lost packet counts, since it was
//! sent. A reliable packet counts once, however often the transport would send it.

use crate::net::{Cargo, PacketItem};
use crate::schema::{ClassId, Schema};
use crate::source::{Name, OrderedMap};
use crate::time::Time;

/// The bytes of one thing that is sent.
#[derive(Clone, Copy, Default)]
pub struct Meter {
    pub bytes: u64,
    /// How often it was sent. For a whole link, that is its packets.
    pub count: u64,
    /// The whole second of the run in which it took the most bytes, and how many those were.
    pub peak_second: u64,
    pub peak_bytes: u64,
    /// The latest second in which it was sent, and its bytes in that.
    latest: (u64, u64),
}

impl Meter {
    fn add(&mut self, bytes: usize, now: Time) {
        let second = now.seconds() as u64;
        if self.latest.0 != second {
            self.latest = (second, 0);
        }
        self.latest.1 += bytes as u64;
        if self.latest.1 > self.peak_bytes {
            (self.peak_second, self.peak_bytes) = self.latest;
        }
        self.bytes += bytes as u64;
        self.count += 1;
    }
}

/// What bytes are spent on, within a class.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Expense {
    Variable(Name),
    Call(Name),
    Opening,
    Playback,
    Path,
    Turn,
    Repeats,
    /// Headers, acknowledgements, the clock and the handshake.
    Protocol,
}

#[derive(Clone, Default)]
pub struct ClassUsage {
    pub meter: Meter,
    pub members: OrderedMap<Expense, Meter>,
}

#[derive(Clone)]
pub struct Usage {
    pub meter: Meter,
    /// `None` stands for what belongs to no actor that the connection knows.
    pub classes: OrderedMap<Option<ClassId>, ClassUsage>,
    /// The bytes in each `interval` from the start of the run, up to the last that has any.
    pub history: Vec<u64>,
    pub interval: Time,
}

/// The shortest interval of a history.
const INTERVAL_MIN: Time = Time::millis(100);

/// A longer run has longer intervals, so that its history has at most this many.
const INTERVALS_MAX: i64 = 2000;

impl Usage {
    /// For a run of that `duration`.
    pub fn new(duration: Time) -> Usage {
        let interval = INTERVAL_MIN * (duration.0 / INTERVAL_MIN.0 / INTERVALS_MAX + 1);
        Usage {
            meter: Meter::default(),
            classes: OrderedMap::default(),
            history: Vec::new(),
            interval,
        }
    }

    /// Counts a packet of that many `bytes`, which has these items.
    pub fn add_packet(&mut self, schema: &Schema, bytes: usize, items: &[PacketItem], now: Time) {
        self.meter.add(bytes, now);
        let index = (now.0 / self.interval.0) as usize;
        self.history.resize(self.history.len().max(index + 1), 0);
        self.history[index] += bytes as u64;

        let mut rest = bytes;
        for item in items {
            let expense = match item.cargo {
                Cargo::Value { field, .. } => Expense::Variable(schema[field].name),
                Cargo::Call(function) => Expense::Call(schema[function].name),
                Cargo::Opening => Expense::Opening,
                Cargo::Playback => Expense::Playback,
                Cargo::Path => Expense::Path,
                Cargo::Turn => Expense::Turn,
                Cargo::Repeats => Expense::Repeats,
            };
            self.add(item.class, expense, item.bytes, now);
            rest -= item.bytes;
        }
        if rest > 0 {
            self.add(None, Expense::Protocol, rest, now);
        }
    }

    fn add(&mut self, class: Option<ClassId>, expense: Expense, bytes: usize, now: Time) {
        let usage = self.classes.entry(class).or_default();
        usage.meter.add(bytes, now);
        usage.members.entry(expense).or_default().add(bytes, now);
    }
}
