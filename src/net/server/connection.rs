//! One client as the server sees it, and which of the updates sent to it have arrived.
//!
//! Each datagram of updates has a sequence number, and is remembered until the client acknowledges
//! it. One that goes unacknowledged for about a round trip is taken to be lost, and its actors are
//! updated again. If it was only slow, its late acknowledgement still counts.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use super::ConnectionId;
use super::call_order::CallOrder;
use super::channel_table::{ChannelTable, Row};
use super::horizon::Horizon;
use super::limits::{Allowance, Excess};
use super::sending::PendingUpdates;
use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::net::Traffic;
use crate::net::message::{ChannelId, Open, Outbound, Sequence, ToClient};
use crate::time::Time;
use crate::world::{AdaptiveDelay, PlayerId};

/// The longest that an update is waited for. It does not grow with the measured round trip: a link
/// may heal to be faster than every sample, and all that is owed must arrive soon after.
const TIMEOUT_MAX: Time = Time::millis(800);

/// How long the acknowledgement of an answer is waited for before a later answer is timed instead.
const ANSWER_TIMING_MAX: Time = Time::millis(1000);

/// How long a packet that was given up is remembered, in case it was only slow.
const MEMORY: Time = Time::millis(30_000);

/// The most runs of an acknowledgement that are looked at.
const RUNS_MAX: usize = 32;

/// A client from the moment that it connects. It has a `player` once it has been admitted.
#[derive(Clone)]
pub struct Connection {
    pub id: ConnectionId,
    /// It has said that it speaks our version of the protocol.
    pub has_version: bool,
    /// It has been let in, in this visit or in an earlier one.
    pub has_been_admitted: bool,
    /// It has sent something after which nothing more is read.
    pub is_ending: bool,
    /// How often the client has been told to join again.
    pub visit: u32,
    /// It has asked to join again.
    pub wants_new_visit: bool,
    pub player: Option<Player>,
    /// Its player stays in the game under this id, until the client has the new scripts too.
    pub reloading_player: Option<PlayerId>,
    /// A name that it has asked for and that another client has, until the driver has decided.
    pub contested_name: Option<String>,
    pub outbound: Outbound,
    /// How many bytes of updates the transport can take in this tick.
    pub update_bytes_max: usize,
    /// How many more messages it may send. Those that repeat calls are counted apart.
    pub allowance: Allowance,
    pub repeats_allowance: Allowance,
    pub call_order: CallOrder,
    /// Where among the moving actors the next waypoints begin, if not all fit.
    pub next_path: usize,
    /// In virtual time: the limits that it has been warned of going past.
    pub excesses: Vec<Excess>,

    // What this tick has produced.
    /// The clock probes to answer, each with the time at which it arrived.
    pub probes: Vec<(u16, Time)>,
    pub opens: Vec<Open>,
    pub closes: Vec<ToClient>,
    /// The reliable messages about paths.
    pub path_marks: Vec<ToClient>,
    /// How much of `update_bytes_max` the waypoints have taken.
    pub path_bytes: usize,
    /// The actors that `closes` closes or tears off. This tick's calls on them are still sent,
    /// first.
    pub ended_now: Vec<ObjId>,
    pub pending: PendingUpdates,

    pub last_channel: ChannelId,
    pub last_sequence: Sequence,
    /// The datagrams sent, oldest first. The first `overdue` of them have been given up as lost.
    in_flight: VecDeque<Sent>,
    overdue: usize,
    /// The smoothed round trip of updates, and its mean deviation, as TCP estimates them.
    round_trip: Option<(Time, Time)>,
    /// The smoothed round trip of answers, which bounds how old a prediction may claim to be.
    pub answer_round_trip: Option<Time>,
    /// The message of answers that is being timed, and when it left.
    timed_answer: Option<(Sequence, Time)>,
}

/// The player of an admitted client.
#[derive(Clone)]
pub struct Player {
    pub id: PlayerId,
    pub name: String,
    pub controller: ObjId,
    /// When the server's time is next sent, if clocks are synchronised that way.
    pub next_push: Time,
    /// It has just joined, so every actor is still to be considered for it.
    pub is_new: bool,
    /// Its client has kept its copies through a reload, so the server knows none of their values.
    /// This holds only while it `is_new`, and in the rest of that tick.
    pub has_old_copies: bool,
    /// It has been sent a message of answers. The first goes even if it is empty, to be timed.
    pub is_timed: bool,
    pub timed_at: Time,
    /// The key of its latest prediction.
    pub last_key: u32,
    /// The time of its latest prediction. No later one may claim an earlier time.
    pub last_time: Time,
    /// It has been asked to time all its calls.
    pub times_calls: bool,
    /// All the calls that it has made up to this time have come.
    pub heard_until: Time,
    /// When it has made its latest timed call, and how much later watchers see what that moves.
    pub last_move: Time,
    pub move_delay: AdaptiveDelay,
    // These are as of the latest tick's replication.
    pub pawn: ObjId,
    pub view_target: ObjId,
    pub viewpoint: Vector,
    pub horizon: Horizon,
}

/// A datagram of updates that has been sent.
#[derive(Clone)]
pub struct Sent {
    pub sequence: Sequence,
    pub time: Time,
    /// The actors that it updates. This is emptied when it is acknowledged.
    pub rows: Vec<Row>,
}

impl Player {
    pub fn new(id: PlayerId, name: String, controller: ObjId, now: Time) -> Player {
        Player {
            id,
            name,
            controller,
            next_push: now,
            is_new: true,
            has_old_copies: false,
            is_timed: false,
            last_key: 0,
            last_time: Time::ZERO,
            timed_at: now,
            times_calls: false,
            heard_until: Time::ZERO,
            last_move: Time::ZERO,
            move_delay: AdaptiveDelay::default(),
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
            has_been_admitted: false,
            is_ending: false,
            visit: 0,
            wants_new_visit: false,
            player: None,
            reloading_player: None,
            contested_name: None,
            outbound: Outbound::new(),
            update_bytes_max: usize::MAX,
            allowance: Allowance::full(now),
            repeats_allowance: Allowance::full(now),
            call_order: CallOrder::default(),
            next_path: 0,
            path_marks: Vec::new(),
            path_bytes: 0,
            excesses: Vec::new(),
            probes: Vec::new(),
            opens: Vec::new(),
            closes: Vec::new(),
            ended_now: Vec::new(),
            pending: PendingUpdates::default(),
            last_channel: ChannelId(0),
            last_sequence: 0,
            in_flight: VecDeque::new(),
            overdue: 0,
            round_trip: None,
            answer_round_trip: None,
            timed_answer: None,
        }
    }

    /// The id of the player that this client plays, even if it is not admitted at present.
    pub fn player_id(&self) -> Option<PlayerId> {
        self.player.as_ref().map(|player| player.id).or(self.reloading_player)
    }

    /// Tells the client to join again, with the message that `call` makes for the new visit. It
    /// forgets all but what belongs to the transport.
    pub fn begin_visit(&mut self, now: Time, call: impl FnOnce(u32) -> ToClient) {
        let old = std::mem::replace(self, Connection::new(self.id, now));
        self.visit = old.visit.wrapping_add(1);
        self.has_been_admitted = old.has_been_admitted;
        self.is_ending = old.is_ending;
        self.outbound = old.outbound;
        self.update_bytes_max = old.update_bytes_max;
        self.allowance = old.allowance.restarted(now);
        self.repeats_allowance = old.repeats_allowance.restarted(now);
        self.excesses = old.excesses;
        self.outbound.send(Traffic::Reliable, &call(self.visit));
        self.outbound.set_header(&ToClient::Visit(self.visit));
    }

    /// How long an acknowledgement takes to come, once one has.
    pub fn mean_round_trip(&self) -> Option<Time> {
        self.round_trip.map(|(mean, _)| mean).or(self.answer_round_trip)
    }

    /// The sequence number for a message of answers that leaves `now`.
    pub fn time_answer(&mut self, now: Time) -> Sequence {
        self.last_sequence += 1;
        if let Some(player) = &mut self.player {
            player.is_timed = true;
            player.timed_at = now;
        }
        if self.timed_answer.is_none_or(|(_, sent)| now > sent + ANSWER_TIMING_MAX) {
            self.timed_answer = Some((self.last_sequence, now));
        }
        self.last_sequence
    }

    pub fn record_sent(&mut self, sent: Sent) {
        self.in_flight.push_back(sent);
    }

    /// Takes in an acknowledgement. Each run is a sequence number that has arrived, and how many
    /// directly before it have too.
    pub fn acknowledge(
        &mut self,
        runs: &[(Sequence, u64)],
        arrived: Time,
        channels: &mut ChannelTable,
        client_index: usize,
    ) {
        let mut newest = None;
        for &(last, before) in runs.iter().take(RUNS_MAX) {
            let first = last.saturating_sub(before);
            self.measure_answer(first..=last, arrived);
            let start = self.in_flight.partition_point(|sent| sent.sequence < first);
            for sent in self.in_flight.range_mut(start..) {
                if sent.sequence > last {
                    break;
                }
                if !sent.rows.is_empty() {
                    newest = newest.max(Some(sent.time));
                    let rows = std::mem::take(&mut sent.rows);
                    channels.acknowledge(client_index, sent.sequence, &rows);
                }
            }
        }
        if let Some(sent) = newest {
            self.add_round_trip((arrived - sent).max(Time::ZERO));
        }
    }

    /// Ends the timing of a message of answers, if it is among those that are `acknowledged`.
    fn measure_answer(&mut self, acknowledged: RangeInclusive<Sequence>, arrived: Time) {
        let timed = self.timed_answer.take_if(|(sequence, _)| acknowledged.contains(sequence));
        let Some((_, sent)) = timed else { return };
        let sample = (arrived - sent).max(Time::ZERO);
        self.answer_round_trip =
            Some(self.answer_round_trip.map_or(sample, |mean| mean + (sample - mean) / 4));
    }

    /// Takes the round trip of one datagram of updates into the estimate.
    fn add_round_trip(&mut self, sample: Time) {
        let (mean, deviation) = self.round_trip.unwrap_or((sample, sample / 2));
        let error = sample - mean;
        self.round_trip = Some((mean + error / 8, deviation + (error.abs() - deviation) / 4));
    }

    /// Gives up on the overdue datagrams, and returns the actors whose latest update was in one.
    pub fn take_lost(
        &mut self,
        now: Time,
        channels: &mut ChannelTable,
        client_index: usize,
    ) -> Vec<ObjId> {
        let timeout = self.round_trip.map_or(TIMEOUT_MAX, |(mean, deviation)| {
            (mean + deviation * 4 + mean / 8 + Time::millis(60)).min(TIMEOUT_MAX)
        });
        let mut lost = Vec::new();
        while let Some(sent) =
            self.in_flight.get(self.overdue).filter(|sent| now >= sent.time + timeout)
        {
            for &row in &sent.rows {
                if let Some(channel) = channels.current(row, client_index)
                    && channel.awaits(sent.sequence)
                {
                    lost.push(channels.actor_of(row));
                }
            }
            self.overdue += 1;
        }
        while self.in_flight.front().is_some_and(|sent| {
            sent.rows.is_empty() || (self.overdue > 0 && now > sent.time + MEMORY)
        }) {
            self.in_flight.pop_front();
            self.overdue = self.overdue.saturating_sub(1);
        }
        lost
    }
}
