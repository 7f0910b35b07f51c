//! A model of one direction of a connection: reliable ordered messages and unreliable datagrams.
//!
//! Each packet is delayed by the link's latency and a random part of its jitter, or lost. A lost
//! reliable packet is sent again until it gets through, and holds up the reliable ones behind it.
//! All of that is worked out when the packet is sent.
//!
//! Invariant: a packet's fate is a hash of the seed, its kind of traffic and the time it was sent.
//! It is not a draw from a running stream, so other traffic does not shift it.

use std::collections::VecDeque;

use crate::net::{Packet, Traffic};
use crate::scenario::Link;
use crate::time::Time;
use crate::vm::{Random, mix};

/// A lost reliable packet goes again after a round trip, the jitter of both ways, and this.
const RESEND_MARGIN: Time = Time::millis(25);

/// The server sends the values of a lost update again within this and a round trip.
const REPAIR_TIME: Time = Time::millis(1000);

/// After this many losses in a row a reliable packet gets through, unless the loss is total.
const ATTEMPTS_MAX: u64 = 10_000;

/// The number of variants of [`Traffic`].
const TRAFFIC_KINDS: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    ToClient,
    ToServer,
}

/// A packet that gets through, with when it left and when it arrives.
#[derive(Clone)]
pub struct Delivery {
    pub sent: Time,
    pub arrival: Time,
    pub packet: Packet,
}

/// A packet that has been put on a link, whatever becomes of it.
#[derive(Clone)]
pub struct Posted {
    pub packet: Packet,
    pub fate: Fate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Arrives(Time),
    /// It is reliable, and arrives late because it or one before it has to be sent again.
    ArrivesAfterLoss(Time),
    Lost,
}

impl Fate {
    pub fn arrival(self) -> Option<Time> {
        match self {
            Fate::Arrives(time) | Fate::ArrivesAfterLoss(time) => Some(time),
            Fate::Lost => None,
        }
    }
}

/// The seed of one client's link, in a run with the seed `run_seed`.
pub fn link_seed(run_seed: u64, client_name: &str) -> u64 {
    Random::derive(Random::derive(run_seed, "link"), client_name)
}

/// One direction of a link, with the packets that are on their way.
#[derive(Clone)]
pub struct Pipe {
    seed: u64,
    direction: Direction,
    /// What the link is like from each time on, in order of time. It is never empty.
    pub settings: Vec<(Time, Link)>,
    /// These are sorted by time of arrival, and then in the order sent.
    in_flight: VecDeque<Delivery>,
    last_reliable_arrival: Time,
    /// When the latest packet was sent, and how many of each kind were sent at that same time.
    last_sent: Time,
    sent_at_once: [u64; TRAFFIC_KINDS],
    pub bytes_sent: u64,
    /// The bytes of the reliable packets that have been sent and not yet received.
    pub backlog_bytes: usize,
    /// Until then the receiver may lack a message or an update because a packet was lost.
    pub repaired_by: Time,
    /// If someone listens in: the packets that have been sent since they last looked.
    pub posted: Option<Vec<Posted>>,
}

impl Pipe {
    pub fn new(seed: u64, direction: Direction, settings: Vec<(Time, Link)>) -> Pipe {
        Pipe {
            seed,
            direction,
            settings,
            in_flight: VecDeque::new(),
            last_reliable_arrival: Time::ZERO,
            last_sent: Time::ZERO,
            sent_at_once: [0; TRAFFIC_KINDS],
            bytes_sent: 0,
            backlog_bytes: 0,
            repaired_by: Time::ZERO,
            posted: None,
        }
    }

    /// When the last packet that is on its way will arrive, if any ever will.
    pub fn last_arrival(&self) -> Time {
        let arrivals = self.in_flight.iter().map(|delivery| delivery.arrival);
        arrivals.rev().find(|&arrival| arrival != Time::NEVER).unwrap_or_default()
    }

    /// What the link is like at `time`.
    pub fn link_at(&self, time: Time) -> Link {
        self.settings[self.setting_index(time)].1
    }

    fn setting_index(&self, time: Time) -> usize {
        self.settings.partition_point(|&(from, _)| time.meets(from)).saturating_sub(1)
    }

    fn next_change_after(&self, time: Time) -> Time {
        self.settings.get(self.setting_index(time) + 1).map_or(Time::NEVER, |&(from, _)| from)
    }

    pub fn send_all(&mut self, now: Time, packets: impl IntoIterator<Item = Packet>) {
        for packet in packets {
            self.send(now, packet);
        }
    }

    /// Sends a packet, and gives when it will arrive, unless it is lost.
    pub fn send(&mut self, now: Time, packet: Packet) -> Option<Time> {
        self.bytes_sent += packet.bytes.len() as u64;
        let fate = self.fate_of(&packet, now);
        if let Some(posted) = &mut self.posted {
            posted.push(Posted { packet: packet.clone(), fate });
        }
        let arrival = fate.arrival()?;
        let position = self.in_flight.partition_point(|earlier| earlier.arrival <= arrival);
        self.in_flight.insert(position, Delivery { sent: now, arrival, packet });
        Some(arrival)
    }

    fn fate_of(&mut self, packet: &Packet, now: Time) -> Fate {
        let hash = self.hash_next_packet(packet.traffic, now);
        let link = self.link_at(now);
        if packet.traffic == Traffic::Reliable {
            let arrival = self.last_reliable_arrival.max(self.reliable_arrival(hash, now));
            self.last_reliable_arrival = arrival;
            self.backlog_bytes += packet.bytes.len();
            // Only a loss, of this packet or of one before it, can make it this late.
            if arrival > now + link.latency.max(link.up()) + link.jitter {
                self.repaired_by = self.repaired_by.max(arrival);
                return Fate::ArrivesAfterLoss(arrival);
            }
            Fate::Arrives(arrival)
        } else if is_lost(link, hash) {
            if packet.traffic == Traffic::Updates {
                let repair = now + REPAIR_TIME + link.round_trip() + link.jitter * 2;
                self.repaired_by = self.repaired_by.max(repair);
            }
            Fate::Lost
        } else {
            Fate::Arrives(self.arrival(link, hash, now))
        }
    }

    /// The hash that decides a packet's fate. Packets of one kind that leave at the same time are
    /// told apart by their order.
    fn hash_next_packet(&mut self, traffic: Traffic, now: Time) -> u64 {
        if self.last_sent != now {
            self.last_sent = now;
            self.sent_at_once = [0; TRAFFIC_KINDS];
        }
        let order = self.sent_at_once[traffic as usize];
        self.sent_at_once[traffic as usize] += 1;
        [self.direction as u64, traffic as u64, now.0 as u64, order]
            .into_iter()
            .fold(self.seed, mix)
    }

    /// When a packet that leaves at `time`, and is not lost, arrives.
    fn arrival(&self, link: Link, hash: u64, time: Time) -> Time {
        let jitter = Time::from_seconds(link.jitter.seconds() * fraction(mix(hash, 1)));
        time + self.latency_of(link) + jitter
    }

    fn latency_of(&self, link: Link) -> Time {
        match self.direction {
            Direction::ToClient => link.latency,
            Direction::ToServer => link.up(),
        }
    }

    /// When a reliable packet that first leaves at `time` arrives, after as many attempts as that
    /// takes. It never does if the link stays dead.
    fn reliable_arrival(&self, hash: u64, mut time: Time) -> Time {
        let mut attempts = 0;
        while time != Time::NEVER {
            let link = self.link_at(time);
            let is_dead = link.loss >= 1.0;
            let attempt = mix(hash, attempts);
            if !is_dead && (attempts >= ATTEMPTS_MAX || !is_lost(link, attempt)) {
                return self.arrival(link, attempt, time);
            }
            let wait = link.round_trip() + link.jitter * 2 + RESEND_MARGIN;
            // Nothing gets through a dead link, so the attempts until it changes are skipped.
            time = if is_dead { self.next_change_after(time) + wait / 2 } else { time + wait };
            attempts += 1;
        }
        Time::NEVER
    }

    /// Takes the next packet that has arrived by `now`.
    pub fn receive(&mut self, now: Time) -> Option<Delivery> {
        let delivery = self.in_flight.pop_front_if(|next| now.meets(next.arrival))?;
        if delivery.packet.traffic == Traffic::Reliable {
            self.backlog_bytes -= delivery.packet.bytes.len();
        }
        Some(delivery)
    }

    /// The packets that have arrived by `now` and have not been taken, in order. Those that had
    /// arrived by `read_until` are left out.
    pub fn arrivals(&self, read_until: Option<Time>, now: Time) -> impl Iterator<Item = &Delivery> {
        self.in_flight
            .iter()
            .skip_while(move |next| read_until.is_some_and(|time| time.meets(next.arrival)))
            .take_while(move |next| now.meets(next.arrival))
    }

    /// Drops the packets that have arrived by `now`, once they have been read.
    pub fn drop_arrivals(&mut self, now: Time) {
        while self.receive(now).is_some() {}
    }

    /// No packet that is sent at `time` or later can arrive before this.
    pub fn earliest_arrival(&self, time: Time) -> Time {
        // After its next change the link may be faster.
        let next_change = self.next_change_after(time) - Time::TOLERANCE;
        next_change.min(time + self.latency_of(self.link_at(time)))
    }

    /// When the next packet arrives.
    pub fn next_arrival(&self) -> Option<Time> {
        self.in_flight.front().map(|next| next.arrival)
    }
}

fn is_lost(link: Link, hash: u64) -> bool {
    fraction(mix(hash, 0)) < link.loss
}

/// The top 53 bits of a hash, as a number from 0 up to but not including 1.
fn fraction(hash: u64) -> f64 {
    (hash >> 11) as f64 / (1u64 << 53) as f64
}
