//! A model of a connection: reliable ordered messages and unreliable datagrams, one direction.
//!
//! A packet's fate is a hash of the seed, the kind of traffic and the time it was sent, not a
//! draw from a running stream, so other traffic does not shift it.

use std::collections::VecDeque;

use crate::net::{Packet, Traffic};
use crate::scenario::Link;
use crate::time::Time;
use crate::vm::mix;

/// A lost reliable packet goes again after a round trip, its jitter and this.
const RESEND_MARGIN: Time = Time::millis(25);

/// What a lost update had is sent again within this and a round trip.
const REPAIR_TIME: Time = Time::millis(1000);

/// After so many losses in a row a reliable packet gets through, unless the loss is total.
const ATTEMPTS_MAX: u64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToClient,
    ToServer,
}

pub struct Pipe {
    seed: u64,
    direction: Direction,
    /// What the link is like from each time on, in order.
    settings: Vec<(Time, Link)>,
    /// By time of arrival, then in the order sent.
    in_flight: VecDeque<(Time, Packet)>,
    last_reliable_arrival: Time,
    /// When the latest packet was sent, and how many of each kind were then.
    sent_at: (Time, [u64; 5]),
    pub bytes_sent: u64,
    /// Until then the receiver may lack a message or an update because a packet was lost.
    pub owes_until: Time,
}

impl Pipe {
    pub fn new(seed: u64, direction: Direction, settings: Vec<(Time, Link)>) -> Pipe {
        let (seed, in_flight) = (mix(seed, direction as u64), VecDeque::new());
        Pipe {
            seed,
            direction,
            settings,
            in_flight,
            last_reliable_arrival: Time::ZERO,
            sent_at: Default::default(),
            bytes_sent: 0,
            owes_until: Time::ZERO,
        }
    }

    /// The link at `time`, and when it next changes.
    pub fn setting(&self, time: Time) -> (Link, Time) {
        let next = self.settings.partition_point(|&(from, _)| time.meets(from)).max(1);
        (self.settings[next - 1].1, self.settings.get(next).map_or(Time::NEVER, |&(from, _)| from))
    }

    pub fn send(&mut self, now: Time, packet: Packet) {
        self.carry(now, packet);
    }

    /// Sends a packet, and gives when it will arrive, unless it is lost.
    pub fn carry(&mut self, now: Time, packet: Packet) -> Option<Time> {
        if self.sent_at.0 != now {
            self.sent_at = (now, [0; 5]);
        }
        let count = &mut self.sent_at.1[packet.traffic as usize];
        let identity = mix(
            mix(mix(self.seed, packet.traffic as u64), now.0 as u64),
            std::mem::replace(count, *count + 1),
        );
        self.bytes_sent += packet.bytes.len() as u64;
        let arrival = match packet.traffic {
            Traffic::Reliable => {
                self.last_reliable_arrival =
                    self.last_reliable_arrival.max(self.reliable_arrival(identity, now));
                Some(self.last_reliable_arrival)
            }
            _ => self.attempt(identity, now, true),
        };
        let link = self.setting(now).0;
        let due = match (packet.traffic, arrival) {
            (Traffic::Updates, None) => now + REPAIR_TIME + link.round_trip() + link.jitter * 2,
            (Traffic::Reliable, Some(arrival))
                if arrival > now + link.latency.max(link.up()) + link.jitter =>
            {
                arrival
            }
            _ => Time::ZERO,
        };
        self.owes_until = self.owes_until.max(due);
        if let Some(arrival) = arrival {
            self.in_flight.insert(
                self.in_flight.partition_point(|&(earlier, _)| earlier <= arrival),
                (arrival, packet),
            );
        }
        arrival
    }

    /// When a packet that leaves at `time` arrives, if it does.
    fn attempt(&self, identity: u64, time: Time, can_be_lost: bool) -> Option<Time> {
        let (link, draw) = (self.setting(time).0, |salt: u64| {
            (mix(identity, salt) >> 11) as f64 / (1u64 << 53) as f64
        });
        let latency = if self.direction == Direction::ToServer { link.up() } else { link.latency };
        (!can_be_lost || draw(0) >= link.loss)
            .then(|| time + latency + Time::from_seconds(link.jitter.seconds() * draw(1)))
    }

    fn reliable_arrival(&self, identity: u64, mut time: Time) -> Time {
        let mut attempts = 0;
        while time != Time::NEVER {
            let (link, until) = self.setting(time);
            if let Some(arrival) = self.attempt(
                mix(identity, attempts),
                time,
                attempts < ATTEMPTS_MAX || link.loss >= 1.0,
            ) {
                return arrival;
            }
            let wait = link.round_trip() + link.jitter * 2 + RESEND_MARGIN;
            // Nothing gets through a dead link, so the attempts until it changes are skipped.
            time = if link.loss >= 1.0 { until + wait / 2 } else { time + wait };
            attempts += 1;
        }
        Time::NEVER
    }

    /// The next packet that has arrived by `now`, and when it did.
    pub fn receive(&mut self, now: Time) -> Option<(Time, Packet)> {
        self.in_flight.pop_front_if(|(arrival, _)| now.meets(*arrival))
    }

    /// When the next packet arrives.
    pub fn next_arrival(&self) -> Option<Time> {
        self.in_flight.front().map(|&(arrival, _)| arrival)
    }
}
