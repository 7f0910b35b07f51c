//! Plays the ticks of a simulation's server.
//!
//! Playing a tick only reads the links. What it has to send is in its [`PlayedServerTick`], and
//! the simulation puts that on the links when the tick's time has come.

use std::collections::VecDeque;

use super::client::ClientLink;
use super::lookahead::SafePeriod;
use super::report::{StepHooks, TickReport};
use crate::net::{BACKLOG_BYTES_MAX, ConnectionId, Packet, PacketTag, Server, ServerEvent};
use crate::scenario::{Director, Machine, Plan};
use crate::time::Time;

#[derive(Clone)]
pub struct ServerProcess {
    pub endpoint: Server,
    pub director: Director,
    /// The number of the next tick to be played.
    next_tick: i64,
    /// The ticks that have been played before their time, oldest first.
    ahead: VecDeque<PlayedServerTick>,
}

#[derive(Clone)]
pub struct PlayedServerTick {
    pub report: TickReport,
    /// The packets for the clients, in the order of their links.
    pub packets: VecDeque<(ConnectionId, Packet)>,
    /// The connections that it has closed, each with its last packets.
    pub farewells: Vec<(ConnectionId, Vec<Packet>)>,
}

impl ServerProcess {
    pub fn new(plan: &Plan, endpoint: Server) -> ServerProcess {
        let director = Director::new(plan, Machine::Server);
        ServerProcess { endpoint, director, next_tick: 1, ahead: VecDeque::new() }
    }

    /// The scenario time of the next tick that has not been taken.
    pub fn next_time(&self, plan: &Plan) -> Time {
        match self.ahead.front() {
            Some(played) => played.report.time,
            None => plan.scenario.rate.time_of(self.next_tick),
        }
    }

    pub fn is_ahead(&self) -> bool {
        !self.ahead.is_empty()
    }

    /// Gives the next tick, which is played now unless it has been played ahead.
    pub fn take_tick<'a>(
        &mut self,
        plan: &Plan,
        links: impl Iterator<Item = &'a ClientLink> + Clone,
    ) -> PlayedServerTick {
        self.ahead.pop_front().unwrap_or_else(|| self.play(plan, links))
    }

    /// Plays the ticks in `period`, and keeps them until they are taken.
    pub fn play_ahead(&mut self, plan: &Plan, links: &[&ClientLink], period: SafePeriod) {
        // A link whose backlog is too long makes the server warn, before its next tick.
        let mut backlog =
            links.iter().map(|link| link.from_server.backlog_bytes).max().unwrap_or(0);
        while period.admits(self.ahead.len(), plan.scenario.rate.time_of(self.next_tick)) {
            let played = self.play(plan, links.iter().copied());
            backlog += played.packets.iter().map(|(_, packet)| packet.bytes.len()).sum::<usize>();
            let must_wait = played.report.breakdown.is_some() || backlog > BACKLOG_BYTES_MAX;
            self.ahead.push_back(played);
            if must_wait {
                return;
            }
        }
    }

    fn play<'a>(
        &mut self,
        plan: &Plan,
        links: impl Iterator<Item = &'a ClientLink> + Clone,
    ) -> PlayedServerTick {
        let rate = plan.scenario.rate;
        let mut report = TickReport::new(Machine::Server, rate.time_of(self.next_tick));
        self.receive(links.clone(), report.time);
        let mut hooks = StepHooks { plan, director: &mut self.director, report: &mut report };
        self.endpoint.tick(self.next_tick, &mut hooks);
        self.next_tick = report.next_tick(self.next_tick, rate, Time::NEVER);
        let (world, calls) = self.endpoint.world_and_tagged_calls();
        report.collect(world, calls);

        let mut packets = VecDeque::new();
        for &ClientLink { connection, .. } in links {
            for packet in self.endpoint.take_packets(connection) {
                packets.push_back((connection, packet));
            }
        }
        let mut farewells = Vec::new();
        while let Some(event) = self.endpoint.poll_event() {
            if let ServerEvent::Closed { connection, farewell, .. } = event {
                farewells.push((connection, farewell));
            }
        }
        PlayedServerTick { report, packets, farewells }
    }

    /// Hands the endpoint the packets that have reached it from all clients, in order of arrival.
    fn receive<'a>(&mut self, links: impl Iterator<Item = &'a ClientLink>, now: Time) {
        let read_until = self.ahead.back().map(|played| played.report.time);
        let mut arrived = Vec::new();
        for link in links {
            for delivery in link.to_server.arrivals(read_until, now) {
                arrived.push((link, delivery));
            }
        }
        arrived.sort_by_key(|(_, delivery)| delivery.arrival);
        for (link, delivery) in arrived {
            let tag = PacketTag { sender: link.client.index() as u32, sent: delivery.sent };
            let bytes = &delivery.packet.bytes;
            self.endpoint.handle_packet(link.connection, delivery.arrival, bytes, Some(tag));
        }
    }
}
