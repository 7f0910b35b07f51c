//! Plays the ticks of one of a simulation's clients, while it is in the game.
//!
//! Playing a tick only reads the link. What it has to send is in its [`PlayedClientTick`].
//! `client` puts that on the link when the tick's time has come, and sees to joining and leaving.

use std::collections::VecDeque;

use super::link::Pipe;
use super::lookahead::SafePeriod;
use super::report::{StepHooks, TickReport};
use crate::net::{Client, ClientError, ClientTick, PacketTag, Packets};
use crate::scenario::{Director, Machine, Plan};
use crate::time::{TickRate, Time};
use crate::world::World;

#[derive(Clone)]
pub struct ClientProcess {
    /// Its index among the scenario's clients.
    index: usize,
    pub rate: TickRate,
    pub director: Director,
    /// It is `None` while the client is not in the game.
    pub endpoint: Option<Client>,
    /// When its present session is to end.
    pub leaves_at: Time,
    /// The number of the next tick to be played. It is `None` if the client is not to join again.
    pub next_tick: Option<i64>,
    /// The ticks that have been played before their time, oldest first.
    ahead: VecDeque<PlayedClientTick>,
}

#[derive(Clone)]
pub struct PlayedClientTick {
    pub number: i64,
    pub report: TickReport,
    /// The packets for the server, or else why the connection has ended.
    pub outcome: Result<Packets, ClientError>,
}

impl ClientProcess {
    pub fn new(plan: &Plan, index: usize) -> ClientProcess {
        ClientProcess {
            index,
            rate: plan.tick_rate(Machine::Client(index)),
            director: Director::new(plan, Machine::Client(index)),
            endpoint: None,
            leaves_at: Time::NEVER,
            next_tick: None,
            ahead: VecDeque::new(),
        }
    }

    /// The scenario time of the next tick that has not been taken.
    pub fn next_time(&self) -> Time {
        match self.ahead.front() {
            Some(played) => played.report.time,
            None => self.next_tick.map_or(Time::NEVER, |tick| self.rate.time_of(tick)),
        }
    }

    pub fn world_mut(&mut self) -> Option<&mut World> {
        self.endpoint.as_mut()?.world.as_mut()
    }

    pub fn is_ahead(&self) -> bool {
        !self.ahead.is_empty()
    }

    /// Gives the next tick, which is played now unless it has been played ahead. There is none if
    /// it is time to leave.
    pub fn take_tick(&mut self, plan: &Plan, from_server: &Pipe) -> Option<PlayedClientTick> {
        self.ahead.pop_front().or_else(|| self.play(plan, from_server))
    }

    /// Plays the ticks in `period`, and keeps them until they are taken.
    pub fn play_ahead(&mut self, plan: &Plan, from_server: &Pipe, period: SafePeriod) {
        while let Some(tick) = self.next_tick
            && period.admits(self.ahead.len(), self.rate.time_of(tick))
            && let Some(played) = self.play(plan, from_server)
        {
            let is_last = played.outcome.is_err() || played.report.breakdown.is_some();
            self.ahead.push_back(played);
            if is_last {
                return;
            }
        }
    }

    /// Plays the next tick, unless it is time to leave.
    fn play(&mut self, plan: &Plan, from_server: &Pipe) -> Option<PlayedClientTick> {
        let number = self.next_tick?;
        let now = self.rate.time_of(number);
        if now.meets(self.leaves_at) {
            return None;
        }
        let mut report = TickReport::new(Machine::Client(self.index), now);
        let outcome = self.tick_endpoint(plan, from_server, number, &mut report);
        if outcome.is_ok() {
            // A stalled client still wakes up to leave.
            self.next_tick = Some(report.next_tick(number, self.rate, self.leaves_at));
        }
        Some(PlayedClientTick { number, report, outcome })
    }

    /// Hands the endpoint the packets that have arrived, ticks it, and gives what it sends.
    fn tick_endpoint(
        &mut self,
        plan: &Plan,
        from_server: &Pipe,
        number: i64,
        report: &mut TickReport,
    ) -> Result<Packets, ClientError> {
        let now = report.time;
        let endpoint = self.endpoint.as_mut().expect("the client is in the game");
        let read_until = self.ahead.back().map(|played| played.report.time);
        for delivery in from_server.arrivals(read_until, now) {
            let tag = PacketTag { sender: Machine::Server.index() as u32, sent: delivery.sent };
            let arrived = plan.wall_clock(self.index, delivery.arrival);
            endpoint.handle_packet(arrived, &delivery.packet.bytes, Some(tag))?;
        }

        let mut hooks = StepHooks { plan, director: &mut self.director, report };
        let progress = endpoint.tick(number, plan.wall_clock(self.index, now), &mut hooks)?;
        if progress == ClientTick::Started {
            let why = format!("its world starts at {} s", now.seconds());
            report.missed_steps = self.director.fail_steps_before(plan, now, &why);
        }
        if let Some((world, calls)) = endpoint.world_and_tagged_calls() {
            report.collect(world, calls);
        }
        Ok(endpoint.take_packets())
    }
}
