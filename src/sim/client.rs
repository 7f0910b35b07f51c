//! Drives one `[[client]]` of a simulation: when it joins and leaves, its link and its wall clock.
//!
//! Each time that the client joins, it gets a new session with a new endpoint, connection and
//! link. Its steps and its settings go on from one session to the next. Its ticks are numbered
//! from scenario time 0 whether or not it is in the game then.

use std::sync::Arc;

use super::link::{Delivery, Direction, Pipe, Posted, link_seed};
use super::origins;
use super::recorder::{RunRecorder, StepHooks};
use crate::net::{
    Client, ClientError, ClientTick, ConnectionId, KICK_REASON, Packet, PacketTag, Server,
    StartRule,
};
use crate::scenario::{Director, Machine, Plan};
use crate::settings::MachineSettings;
use crate::time::{TickRate, Time};
use crate::trace::Kinds;
use crate::world::World;

/// A client's world starts this long, and three round trips, after it joins. The time does not
/// depend on the fate of any packet, unless the client is not ready by then.
const START_MARGIN: Time = Time::millis(100);

const ABORT_HELP: &str = "Run the scenario with `uscript run`, and look at the server's lines.";

#[derive(Clone)]
pub struct SimulatedClient {
    plan: Arc<Plan>,
    /// Its index among the scenario's clients.
    pub index: usize,
    traced: Kinds,
    /// Its links keep a copy of each packet, for an observer.
    is_tapped: bool,
    rate: TickRate,
    director: Director,
    /// Its settings as its last world left them, with what scripts had saved.
    kept_settings: Option<MachineSettings>,
    /// How many times it has joined.
    joins: usize,
    /// The number of its next tick. It is `None` once the client has left for good.
    next_tick: Option<i64>,
    /// The present session, or else the latest, whose last packets may still be on their way.
    session: Option<ClientSession>,
}

/// A client as it is between two ticks.
pub struct ClientView<'a> {
    /// Its index among the scenario's clients.
    pub index: usize,
    /// It is `None` while the client is not in the game, or has yet to hear that it is recalled.
    pub world: Option<&'a mut World>,
    /// It may be waiting for something that its link has lost.
    pub awaits_resend: bool,
}

/// One connection of a client, from a `join` to the `leave` after it.
#[derive(Clone)]
struct ClientSession {
    /// It is `None` once the client has left.
    endpoint: Option<Client>,
    connection: ConnectionId,
    leaves_at: Time,
    from_server: Pipe,
    to_server: Pipe,
}

impl SimulatedClient {
    pub fn new(plan: &Arc<Plan>, index: usize, traced: Kinds, is_tapped: bool) -> SimulatedClient {
        let rate = plan.tick_rate(Machine::Client(index));
        let first_stay = plan.scenario.clients[index].stays.first();
        SimulatedClient {
            plan: plan.clone(),
            index,
            traced,
            is_tapped,
            rate,
            director: Director::new(plan, Machine::Client(index)),
            kept_settings: None,
            joins: 0,
            next_tick: first_stay.map(|&(join, _)| rate.first_meeting(join)),
            session: None,
        }
    }

    /// See [`Simulation::extend_plan`](super::Simulation::extend_plan).
    pub fn extend_plan(&mut self, plan: &Arc<Plan>, first_new_step: usize) {
        self.plan = plan.clone();
        self.director.add_steps(plan, first_new_step);
        let stays = &plan.scenario.clients[self.index].stays;
        if let Some(session) = &mut self.session {
            let settings = plan.link_settings(self.index);
            session.from_server.settings = settings.clone();
            session.to_server.settings = settings;
            session.leaves_at = stays[self.joins - 1].1;
        }
        if self.connection().is_none() {
            // One that has been kicked may be about to come back at once.
            let earliest = self.next_tick.unwrap_or(0);
            let next_join = stays.get(self.joins).map(|&(join, _)| self.rate.first_meeting(join));
            self.next_tick = next_join.map(|tick| tick.max(earliest));
        }
    }

    /// When the last packet that is on its link will arrive.
    pub fn last_arrival(&self) -> Time {
        let Some(session) = &self.session else { return Time::ZERO };
        session.from_server.last_arrival().max(session.to_server.last_arrival())
    }

    pub fn machine(&self) -> Machine {
        Machine::Client(self.index)
    }

    /// The scenario time of its next tick.
    pub fn next_time(&self) -> Time {
        self.next_tick.map_or(Time::NEVER, |tick| self.rate.time_of(tick))
    }

    /// Runs its next tick, in which it may also join or leave.
    pub fn tick(&mut self, server: &mut Server, recorder: &mut RunRecorder) {
        let Some(tick) = self.next_tick else { return };
        let now = self.rate.time_of(tick);
        let leaves_at = match &self.session {
            Some(session) if session.endpoint.is_some() => session.leaves_at,
            _ => self.join(server),
        };
        if now.meets(leaves_at) {
            self.leave(tick);
            return;
        }
        match self.tick_endpoint(tick, now, recorder) {
            Ok(stall) => {
                // A stalled client still wakes up to leave.
                let resumes = self.rate.first_meeting((now + stall).min(leaves_at));
                self.next_tick = Some(resumes.max(tick + 1));
            }
            Err(ClientError::Left) => self.leave(tick),
            Err(ClientError::Rejected(why)) if why == KICK_REASON => self.leave(tick),
            Err(ClientError::Rejected(why)) => {
                let why = format!("the server has dropped it, as {why}");
                recorder.abort(self.machine(), now, &why, ABORT_HELP);
            }
            Err(ClientError::Protocol(error)) => {
                recorder.abort(self.machine(), now, &error.to_string(), ABORT_HELP);
            }
        }
    }

    /// Begins its next session, and gives the time at which that is to end.
    fn join(&mut self, server: &mut Server) -> Time {
        let entry = &self.plan.scenario.clients[self.index];
        let (joins_at, leaves_at) = entry.stays[self.joins];
        self.joins += 1;
        // The server may not have heard it leave, and would refuse a second player of one name.
        if let Some(earlier) = &self.session {
            server.disconnect(earlier.connection, None);
        }
        let seed = link_seed(self.plan.scenario.seed, &entry.name.value);
        let settings = self.plan.link_settings(self.index);
        let mut from_server = Pipe::new(seed, Direction::ToClient, settings.clone());
        let mut to_server = Pipe::new(seed, Direction::ToServer, settings);
        if self.is_tapped {
            from_server.posted = Some(Vec::new());
            to_server.posted = Some(Vec::new());
        }

        let starts_at = joins_at + from_server.link_at(joins_at).round_trip() * 3 + START_MARGIN;
        let start = StartRule::AtTick(self.rate.first_meeting(starts_at));
        let mut config = self.plan.machine_config(self.machine(), self.traced);
        if let Some(kept) = &self.kept_settings {
            config.settings = kept.clone();
        }
        self.session = Some(ClientSession {
            endpoint: Some(self.plan.start_client(self.index, config, start)),
            connection: server.connect(),
            leaves_at,
            from_server,
            to_server,
        });
        leaves_at
    }

    /// Ends its session, and waits for the next `join` if there is one.
    fn leave(&mut self, tick: i64) {
        if let Some(session) = &mut self.session
            && let Some(mut endpoint) = session.endpoint.take()
        {
            endpoint.leave();
            self.kept_settings = Some(endpoint.settings().clone());
            session.to_server.send_all(self.rate.time_of(tick), endpoint.take_packets());
        }
        let next_stay = self.plan.scenario.clients[self.index].stays.get(self.joins);
        self.next_tick = next_stay.map(|&(join, _)| self.rate.first_meeting(join).max(tick));
    }

    /// Delivers the packets that have arrived, ticks, and sends. Gives how long the client is then
    /// to stall.
    fn tick_endpoint(
        &mut self,
        tick: i64,
        now: Time,
        recorder: &mut RunRecorder,
    ) -> Result<Time, ClientError> {
        let machine = self.machine();
        let session = self.session.as_mut().expect("the client has joined");
        let endpoint = session.endpoint.as_mut().expect("the client has not left");
        while let Some(Delivery { sent, arrival, packet }) = session.from_server.receive(now) {
            let tag = PacketTag { sender: Machine::Server.index() as u32, sent };
            let arrived = self.plan.wall_clock(self.index, arrival);
            endpoint.handle_packet(arrived, &packet.bytes, Some(tag))?;
        }

        let mut hooks = StepHooks::new(recorder, &mut self.director, machine, now);
        let progress = endpoint.tick(tick, self.plan.wall_clock(self.index, now), &mut hooks)?;
        let stall = hooks.stall;
        if progress == ClientTick::Started {
            let why = format!("its world starts at {} s", now.seconds());
            recorder.fail_steps_before(&mut self.director, now, &why);
        }

        if let Some(world) = &mut endpoint.world {
            let records = recorder.collect(world, machine, now);
            origins::mark_calls(records, endpoint.tagged_calls());
        }
        session.to_server.send_all(now, endpoint.take_packets());
        Ok(stall)
    }

    /// The next of its packets that has reached the server by `now`.
    pub fn next_for_server(&mut self, now: Time) -> Option<(ConnectionId, Delivery)> {
        let session = self.session.as_mut()?;
        Some((session.connection, session.to_server.receive(now)?))
    }

    /// Puts the packets that the server has for it on the link. If it has left, they are dropped.
    pub fn take_from_server(&mut self, server: &mut Server, now: Time) {
        let Some(session) = &mut self.session else { return };
        let packets = server.take_packets(session.connection);
        if session.endpoint.is_none() {
            return;
        }
        session.from_server.send_all(now, packets);
        server.check_backlog(session.connection, session.from_server.backlog_bytes);
    }

    /// Puts the last packets of a closed connection on the link, if that connection is its own.
    pub fn take_farewell(&mut self, connection: ConnectionId, farewell: &[Packet], now: Time) {
        if let Some(session) = &mut self.session
            && session.connection == connection
        {
            session.from_server.send_all(now, farewell.to_vec());
        }
    }

    /// The packets that have been put on one direction of its link since this was last called.
    pub fn take_posted(&mut self, direction: Direction) -> Vec<Posted> {
        let Some(session) = &mut self.session else { return Vec::new() };
        let pipe = match direction {
            Direction::ToClient => &mut session.from_server,
            Direction::ToServer => &mut session.to_server,
        };
        pipe.posted.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Its connection, while it has not left.
    pub fn connection(&self) -> Option<ConnectionId> {
        let session = self.session.as_ref()?;
        session.endpoint.as_ref().map(|_| session.connection)
    }

    /// Its world, once that has had a tick in which packets are acted on.
    pub fn playing_world(&self) -> Option<&World> {
        let world = self.session.as_ref()?.endpoint.as_ref()?.world.as_ref()?;
        (world.tick_number() > 0).then_some(world)
    }

    pub fn view(&mut self, server: &Server, now: Time) -> ClientView<'_> {
        let Some(session) = &mut self.session else {
            return ClientView { index: self.index, world: None, awaits_resend: false };
        };
        let visit = server.visit_of(session.connection);
        let endpoint = session.endpoint.as_mut();
        let endpoint =
            endpoint.filter(|endpoint| visit.is_none_or(|visit| visit == endpoint.visit()));
        ClientView {
            index: self.index,
            world: endpoint.and_then(|endpoint| endpoint.world.as_mut()),
            awaits_resend: now < session.from_server.repaired_by,
        }
    }

    /// The link of its latest session: first from the server, and then to it.
    #[cfg(test)]
    pub fn pipes(&self) -> [&Pipe; 2] {
        let session = self.session.as_ref().expect("the client has joined");
        [&session.from_server, &session.to_server]
    }

    /// Fails the steps before `end` that it never ran.
    pub fn finish(&mut self, end: Time, recorder: &mut RunRecorder) {
        let why = match self.session.as_ref().map(|session| &session.endpoint) {
            Some(None) => "it has left, or been kicked",
            Some(Some(endpoint)) if endpoint.world.is_some() => {
                "it has no tick from then to the end"
            }
            _ => "its world has not started",
        };
        recorder.fail_steps_before(&mut self.director, end, why);
    }
}
