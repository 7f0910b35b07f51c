//! Drives one `[[client]]` of a simulation: when it joins and leaves, and its link.
//!
//! Each time that the client joins, it gets a new session with a new endpoint, connection and
//! link. Its steps and its settings go on from one session to the next. Its ticks are numbered
//! from scenario time 0 whether or not it is in the game then. `client_process` plays them.

use std::collections::VecDeque;
use std::sync::Arc;

use super::client_process::{ClientProcess, PlayedClientTick};
use super::link::{Direction, Pipe, Posted, link_seed};
use super::recorder::RunRecorder;
use crate::net::{ClientError, ConnectionId, KICK_REASON, Packet, Server, StartRule};
use crate::scenario::{Machine, Plan};
use crate::settings::MachineSettings;
use crate::time::Time;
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
    /// Its settings as its last world left them, with what scripts had saved.
    kept_settings: Option<MachineSettings>,
    /// How many times it has joined.
    joins: usize,
    pub process: ClientProcess,
    /// The link of the present session, or else of the latest, whose last packets may still be on
    /// their way.
    pub link: Option<ClientLink>,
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
pub struct ClientLink {
    pub client: Machine,
    pub connection: ConnectionId,
    pub from_server: Pipe,
    pub to_server: Pipe,
}

impl SimulatedClient {
    pub fn new(plan: &Arc<Plan>, index: usize, traced: Kinds, is_tapped: bool) -> SimulatedClient {
        let mut client = SimulatedClient {
            plan: plan.clone(),
            index,
            traced,
            is_tapped,
            kept_settings: None,
            joins: 0,
            process: ClientProcess::new(plan, index),
            link: None,
        };
        client.wait_to_join(0);
        client
    }

    /// See [`Simulation::extend_plan`](super::Simulation::extend_plan).
    pub fn extend_plan(&mut self, plan: &Arc<Plan>, first_new_step: usize) {
        self.plan = plan.clone();
        self.process.director.add_steps(plan, first_new_step);
        if let Some(link) = &mut self.link {
            let settings = plan.link_settings(self.index);
            link.from_server.settings = settings.clone();
            link.to_server.settings = settings;
            self.process.leaves_at = plan.scenario.clients[self.index].stays[self.joins - 1].1;
        }
        if self.connection().is_none() {
            // One that has been kicked may be about to come back at once.
            self.wait_to_join(self.process.next_tick.unwrap_or(0));
        }
    }

    /// When the last packet that is on its link will arrive.
    pub fn last_arrival(&self) -> Time {
        let Some(link) = &self.link else { return Time::ZERO };
        link.from_server.last_arrival().max(link.to_server.last_arrival())
    }

    /// The earliest time at which it and the server can affect each other by what they do from
    /// `start` on. A packet has to cross its link, but joining reaches the server at once.
    pub fn horizon(&self, start: Time) -> Time {
        let mut horizon = self.next_join().unwrap_or(Time::NEVER);
        if let Some(link) = self.live_link() {
            for pipe in [&link.from_server, &link.to_server] {
                horizon = horizon.min(pipe.earliest_arrival(start));
            }
        }
        horizon
    }

    pub fn machine(&self) -> Machine {
        Machine::Client(self.index)
    }

    /// Takes in its next tick, in which it may also join or leave.
    pub fn tick(&mut self, server: &mut Server, recorder: &mut RunRecorder) {
        let Some(next_tick) = self.process.next_tick else { return };
        if self.process.endpoint.is_none() {
            self.join(server);
        }
        let machine = self.machine();
        let link = self.link.as_mut().expect("the client has joined");
        let Some(played) = self.process.take_tick(&self.plan, &link.from_server) else {
            return self.leave(next_tick);
        };
        let PlayedClientTick { number, report, outcome } = played;
        let now = report.time;
        link.from_server.drop_arrivals(now);
        recorder.record(report);
        match outcome {
            Ok(packets) => {
                link.to_server.send_all(now, packets);
                if let Some(world) = self.process.world_mut() {
                    recorder.count_coverage(world, machine);
                }
            }
            Err(ClientError::Left) => self.leave(number),
            Err(ClientError::Rejected(why)) if why == KICK_REASON => self.leave(number),
            Err(ClientError::Rejected(why)) => {
                let why = format!("the server has dropped it, as {why}");
                recorder.abort(machine, now, &why, ABORT_HELP);
            }
            Err(ClientError::Protocol(error)) => {
                recorder.abort(machine, now, &error.to_string(), ABORT_HELP);
            }
        }
    }

    /// Begins its next session.
    fn join(&mut self, server: &mut Server) {
        let entry = &self.plan.scenario.clients[self.index];
        let (joins_at, leaves_at) = entry.stays[self.joins];
        self.joins += 1;
        // The server may not have heard it leave, and would refuse a second player of one name.
        if let Some(earlier) = &self.link {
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
        let start = StartRule::AtTick(self.process.rate.first_meeting(starts_at));
        let mut config = self.plan.machine_config(self.machine(), self.traced);
        if let Some(kept) = &self.kept_settings {
            config.settings = kept.clone();
        }
        self.process.endpoint = Some(self.plan.start_client(self.index, config, start));
        self.process.leaves_at = leaves_at;
        let (client, connection) = (self.machine(), server.connect());
        self.link = Some(ClientLink { client, connection, from_server, to_server });
    }

    /// Ends its session in the tick of that number.
    fn leave(&mut self, tick: i64) {
        if let Some(link) = &mut self.link
            && let Some(mut endpoint) = self.process.endpoint.take()
        {
            endpoint.leave();
            self.kept_settings = Some(endpoint.settings().clone());
            link.to_server.send_all(self.process.rate.time_of(tick), endpoint.take_packets());
        }
        self.wait_to_join(tick);
    }

    /// Has it tick next at its next `join`, if there is one, but not before the tick `earliest`.
    fn wait_to_join(&mut self, earliest: i64) {
        let tick = self.next_join().map(|join| self.process.rate.first_meeting(join));
        self.process.next_tick = tick.map(|tick| tick.max(earliest));
    }

    fn next_join(&self) -> Option<Time> {
        self.plan.scenario.clients[self.index].stays.get(self.joins).map(|&(join, _)| join)
    }

    /// Brings its link up to date after the server's tick at `now`. The packets that the server has
    /// read leave the link. Those for this client, which are at the front of `packets`, go onto it
    /// unless the client has left.
    pub fn after_server_tick(
        &mut self,
        server: &mut Server,
        packets: &mut VecDeque<(ConnectionId, Packet)>,
        now: Time,
    ) {
        let Some(link) = &mut self.link else { return };
        link.to_server.drop_arrivals(now);
        let is_in_game = self.process.endpoint.is_some();
        while let Some((_, packet)) = packets.pop_front_if(|next| next.0 == link.connection) {
            if is_in_game {
                link.from_server.send(now, packet);
            }
        }
        if is_in_game {
            server.check_backlog(link.connection, link.from_server.backlog_bytes);
        }
    }

    /// Puts the last packets of a closed connection on the link, if that connection is its own.
    pub fn take_farewell(&mut self, connection: ConnectionId, farewell: &[Packet], now: Time) {
        if let Some(link) = &mut self.link
            && link.connection == connection
        {
            link.from_server.send_all(now, farewell.to_vec());
        }
    }

    /// The packets that have been put on one direction of its link since this was last called.
    pub fn take_posted(&mut self, direction: Direction) -> Vec<Posted> {
        let Some(link) = &mut self.link else { return Vec::new() };
        let pipe = match direction {
            Direction::ToClient => &mut link.from_server,
            Direction::ToServer => &mut link.to_server,
        };
        pipe.posted.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// Its link, while it has not left.
    fn live_link(&self) -> Option<&ClientLink> {
        self.link.as_ref().filter(|_| self.process.endpoint.is_some())
    }

    /// Its connection, while it has not left.
    pub fn connection(&self) -> Option<ConnectionId> {
        self.live_link().map(|link| link.connection)
    }

    /// Its world, once that has had a tick in which packets are acted on.
    pub fn playing_world(&self) -> Option<&World> {
        let world = self.process.endpoint.as_ref()?.world.as_ref()?;
        (world.tick_number() > 0).then_some(world)
    }

    pub fn view(&mut self, server: &Server, now: Time) -> ClientView<'_> {
        let Some(link) = &self.link else {
            return ClientView { index: self.index, world: None, awaits_resend: false };
        };
        let visit = server.visit_of(link.connection);
        let endpoint = self.process.endpoint.as_mut();
        let endpoint =
            endpoint.filter(|endpoint| visit.is_none_or(|visit| visit == endpoint.visit()));
        ClientView {
            index: self.index,
            world: endpoint.and_then(|endpoint| endpoint.world.as_mut()),
            awaits_resend: now < link.from_server.repaired_by,
        }
    }

    /// Fails the steps before `end` that it never ran.
    pub fn finish(&mut self, end: Time, recorder: &mut RunRecorder) {
        let why = match &self.process.endpoint {
            None if self.link.is_some() => "it has left, or been kicked",
            Some(endpoint) if endpoint.world.is_some() => "it has no tick from then to the end",
            _ => "its world has not started",
        };
        recorder.fail_steps_before(&mut self.process.director, end, why);
    }
}
