//! One client as the server sees it, and which of the updates sent to it have arrived.

use std::collections::VecDeque;

use super::ConnectionId;
use super::horizon::Horizon;
use super::interest::Replicas;
use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::net::message::{ChannelId, Open, Outbound, Sequence, ToClient};
use crate::time::Time;
use crate::world::PlayerId;

/// The longest that an update is waited for. It does not grow with the measured round trip: a link may
/// heal to be faster than every sample, and all that is owed must arrive soon after.
const TIMEOUT_MAX: Time = Time::millis(800);

/// How long the acknowledgement of an answer is waited for before a later answer is timed instead.
const ANSWER_TIMING_MAX: Time = Time::millis(1000);

/// How long a packet that was given up is remembered, in case it was only slow.
const MEMORY: Time = Time::millis(30_000);

/// The most runs of an acknowledgement that are looked at.
const RUNS_MAX: usize = 32;

#[derive(Clone)]
pub struct Connection {
    pub id: ConnectionId,
    pub has_version: bool,
    /// It has sent something after which nothing more is read.
    pub is_ending: bool,
    pub player: Option<Player>,
    pub outbound: Outbound,
    pub update_bytes_max: usize,
    /// The messages that it may still send, as of a time.
    allowance: (f64, Time),

    // What this tick has produced.
    pub probes: Vec<(u16, Time)>,
    pub opens: Vec<Open>,
    pub closes: Vec<ToClient>,
    /// The actors that those close or tear off. This tick's calls on them go first.
    pub ended_now: Vec<ObjId>,
    /// The actors with an update that waits to be sent.
    pub pending: Vec<ObjId>,

    pub last_channel: ChannelId,
    pub last_sequence: Sequence,
    /// In order. Those before `overdue` have been given up.
    in_flight: VecDeque<Sent>,
    overdue: usize,
    /// Its mean, and its mean deviation.
    round_trip: Option<(Time, Time)>,
    /// That of answers, which bounds how old a prediction may claim to be, and the one being timed.
    pub answer_round_trip: Option<Time>,
    timed_answer: Option<(Sequence, Time)>,
}

#[derive(Clone)]
pub struct Player {
    pub id: PlayerId,
    pub name: String,
    pub controller: ObjId,
    pub next_push: Time,
    /// Every actor is still to be considered for it.
    pub is_new: bool,
    /// It has been sent a message of answers.
    pub is_timed: bool,
    /// Of its latest prediction.
    pub last_key: u32,
    pub last_time: Time,
    // As of the latest network out.
    pub pawn: ObjId,
    pub view_target: ObjId,
    pub viewpoint: Vector,
    pub horizon: Horizon,
}

/// A datagram of updates.
#[derive(Clone)]
pub struct Sent {
    pub sequence: Sequence,
    pub time: Time,
    /// Emptied when it is acknowledged.
    pub actors: Vec<(ObjId, ChannelId)>,
}

impl Player {
    pub fn new(id: PlayerId, name: String, controller: ObjId, now: Time) -> Player {
        Player {
            id,
            name,
            controller,
            next_push: now,
            is_new: true,
            is_timed: false,
            last_key: 0,
            last_time: Time::ZERO,
            pawn: ObjId::NONE,
            view_target: ObjId::NONE,
            viewpoint: Vector::ZERO,
            horizon: Horizon::default(),
        }
    }
}

impl Connection {
    pub fn new(id: ConnectionId, now: Time) -> Connection {
        Connection {
            id,
            has_version: false,
            is_ending: false,
            player: None,
            outbound: Outbound::new(),
            update_bytes_max: usize::MAX,
            allowance: (f64::INFINITY, now),
            probes: Vec::new(),
            opens: Vec::new(),
            closes: Vec::new(),
            ended_now: Vec::new(),
            pending: Vec::new(),
            last_channel: ChannelId(0),
            last_sequence: 0,
            in_flight: VecDeque::new(),
            overdue: 0,
            round_trip: None,
            answer_round_trip: None,
            timed_answer: None,
        }
    }

    /// Counts a message. False if it is one too many.
    pub fn spend_message(&mut self, now: Time, per_second: u32) -> bool {
        let ((left, since), rate) = (self.allowance, f64::from(per_second));
        self.allowance = (
            (left + (now - since).seconds().max(0.0) * rate).min(5.0 * rate) - 1.0,
            now.max(since),
        );
        self.allowance.0 >= 0.0
    }

    /// The sequence number for a message of answers that leaves `now`.
    pub fn time_answer(&mut self, now: Time) -> Sequence {
        self.last_sequence += 1;
        self.player.iter_mut().for_each(|player| player.is_timed = true);
        if self.timed_answer.is_none_or(|(_, sent)| now > sent + ANSWER_TIMING_MAX) {
            self.timed_answer = Some((self.last_sequence, now));
        }
        self.last_sequence
    }

    pub fn record_sent(&mut self, sent: Sent) {
        self.in_flight.push_back(sent);
    }

    pub fn acknowledge(
        &mut self,
        runs: &[(Sequence, u64)],
        arrived: Time,
        replicas: &mut Replicas,
        seat: usize,
    ) {
        let mut newest = None;
        for &(last, before) in runs.iter().take(RUNS_MAX) {
            if let Some((_, sent)) = self
                .timed_answer
                .take_if(|(sequence, _)| (last.saturating_sub(before)..=last).contains(sequence))
            {
                let sample = (arrived - sent).max(Time::ZERO);
                self.answer_round_trip =
                    Some(self.answer_round_trip.map_or(sample, |mean| mean + (sample - mean) / 4));
            }
            let first =
                self.in_flight.partition_point(|sent| sent.sequence < last.saturating_sub(before));
            for sent in self
                .in_flight
                .range_mut(first..)
                .take_while(|sent| sent.sequence <= last)
                .filter(|sent| !sent.actors.is_empty())
            {
                newest = newest.max(Some(sent.time));
                for (actor, id) in std::mem::take(&mut sent.actors) {
                    replicas
                        .channel_mut(actor, seat)
                        .filter(|channel| channel.id == id)
                        .into_iter()
                        .for_each(|channel| channel.acknowledge(sent.sequence));
                }
            }
        }
        if let Some(sample) = newest.map(|sent| (arrived - sent).max(Time::ZERO)) {
            let (mean, deviation) = self.round_trip.unwrap_or((sample, sample / 2));
            self.round_trip = Some((
                mean + (sample - mean) / 8,
                deviation + ((sample - mean).abs() - deviation) / 4,
            ));
        }
    }

    /// The actors whose latest update is now taken to be lost.
    pub fn take_lost(&mut self, now: Time, replicas: &mut Replicas, seat: usize) -> Vec<ObjId> {
        let timeout = self.round_trip.map_or(TIMEOUT_MAX, |(mean, deviation)| {
            (mean + deviation * 4 + mean / 8 + Time::millis(60)).min(TIMEOUT_MAX)
        });
        let mut lost = Vec::new();
        while let Some(sent) =
            self.in_flight.get(self.overdue).filter(|sent| now >= sent.time + timeout)
        {
            let is_latest = |&(actor, id): &(ObjId, ChannelId)| {
                replicas
                    .channel_mut(actor, seat)
                    .is_some_and(|channel| channel.id == id && channel.awaits(sent.sequence))
            };
            lost.extend(sent.actors.iter().copied().filter(is_latest).map(|(actor, _)| actor));
            self.overdue += 1;
        }
        while self.in_flight.front().is_some_and(|sent| {
            sent.actors.is_empty() || (self.overdue > 0 && now > sent.time + MEMORY)
        }) {
            self.in_flight.pop_front();
            self.overdue = self.overdue.saturating_sub(1);
        }
        lost
    }
}
