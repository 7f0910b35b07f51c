//! A client's endpoint, and its life cycle from asking to join until it leaves.
//!
//! A driver hands it each packet that arrives, calls [`Client::tick`] at the client's tick rate,
//! and sends what [`Client::take_packets`] gives. At first a tick only sends clock probes. Once
//! the server has welcomed the client, its clock is set and its [`StartRule`] allows, one tick
//! starts the world. Each later tick acts on what has arrived, runs the actors, and sends their
//! calls.
//!
//! When the server travels it recalls the client, which then drops its world and goes through all
//! of that again on the same connection. Each such round is a *visit*.
//!
//! Invariant: no script runs outside `tick`. Only the handshake and the clock are updated when a
//! packet arrives; all else waits in the inbox.

mod acknowledgements;
mod calls;
mod copies;
mod inbox;
mod parts;
mod reload;

use super::clock::{Estimator, TICKS_PER_PING};
use super::codec::Encoder;
use super::message::{self, CallRequest, Outbound, PROTOCOL_VERSION, ToClient, ToServer, unpack};
use super::{
    ClockMethod, Fingerprint, PacketTag, Packets, ProtocolError, TaggedCall, TickHooks, Traffic,
};
use crate::config::MachineConfig;
use crate::hosted::{MAP_NAME_BYTES_MAX, Travel};
use crate::settings::MachineSettings;
use crate::time::{TickRate, Time};
use crate::vm::mix;
use crate::world::{Legacy, Lent, Outgoing, Predicted, PredictedWork, RemoteCall, World};
use acknowledgements::Acknowledgements;
use calls::{CallSender, CallTiming};
use copies::Copies;
use inbox::Inbox;
use reload::Reloading;

/// In a later visit, the world starts this long after the client is ready.
const REVISIT_DELAY: Time = Time::millis(100);

/// How a client joins, besides what its [`MachineConfig`] says.
#[derive(Clone)]
pub struct ClientSetup {
    pub fingerprint: Fingerprint,
    pub start: StartRule,
    /// Each new actor is held back by a random part of this, as on a link short of bandwidth.
    pub arrival_spread: Time,
}

/// When a client's world starts. It never does before the client is ready, which is when the
/// server has welcomed it and its clock has a first reading.
#[derive(Clone, Copy, Debug)]
pub enum StartRule {
    /// This long after it is ready. A delay lets more clock probes come back first.
    AfterReady(Time),
    /// In the tick of this number, or as soon after that as it is ready.
    AtTick(i64),
}

/// What a call of [`Client::tick`] has done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClientTick {
    /// The client has no world yet, or that stands still during a reload.
    Waited,
    /// The world has been through start-up. Its actors take their first turns in the next tick.
    Started,
    /// As `Started`, but the world takes the place of an earlier one.
    Restarted,
    Played,
}

/// Why a client cannot go on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ClientError {
    /// The server has refused or dropped it, for this reason.
    Rejected(String),
    Protocol(ProtocolError),
    /// Its scripts have left the game, as with the command `Disconnect`.
    Left,
}

impl From<ProtocolError> for ClientError {
    fn from(error: ProtocolError) -> ClientError {
        ClientError::Protocol(error)
    }
}

/// Why a connection is over.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Goodbye {
    /// The server has refused or dropped this client, as opposed to stopping.
    pub is_refusal: bool,
    pub reason: String,
}

/// What the server said on admitting the client.
#[derive(Clone, Copy)]
struct Welcome {
    rate: TickRate,
    uptime: Time,
    clock: ClockMethod,
}

#[derive(Clone, Copy)]
struct NextVisit {
    number: u32,
    /// Only the scripts have changed, and not the level.
    keeps_world: bool,
}

/// One player's machine, for the length of one connection.
#[derive(Clone)]
pub struct Client {
    config: MachineConfig,
    setup: ClientSetup,
    /// How often it has been recalled.
    visit: u32,
    /// The visit that the server has recalled it for, which begins in a coming tick.
    next_visit: Option<NextVisit>,
    reloading: Reloading,
    /// What its last world has left for the next, while it has none.
    legacy: Legacy,
    has_had_world: bool,
    has_left: bool,
    /// It is `None` until the world has started.
    pub world: Option<World>,
    /// Once the world has started, this is the tick in which it did.
    start: StartRule,
    welcome: Option<Welcome>,
    goodbye: Option<Goodbye>,
    clock: Estimator,
    inbox: Inbox,
    acknowledgements: Acknowledgements,
    copies: Copies,
    calls: CallSender,
    outbound: Outbound,
}

impl Client {
    /// A client whose first packet asks to join.
    pub fn new(config: MachineConfig, setup: ClientSetup) -> Client {
        Client::visiting(config, setup, Outbound::new())
    }

    fn visiting(config: MachineConfig, setup: ClientSetup, mut outbound: Outbound) -> Client {
        let hello = ToServer::Hello {
            name: config.name.clone(),
            password: config.password.clone(),
            fingerprint: setup.fingerprint.clone(),
        };
        outbound.send(Traffic::Reliable, &ToServer::Version(PROTOCOL_VERSION));
        outbound.send(Traffic::Reliable, &hello);
        Client {
            world: None,
            start: setup.start,
            welcome: None,
            goodbye: None,
            clock: Estimator::default(),
            inbox: Inbox::new(setup.arrival_spread, config.world_seed()),
            acknowledgements: Acknowledgements::default(),
            copies: Copies::default(),
            calls: CallSender::default(),
            outbound,
            config,
            setup,
            visit: 0,
            next_visit: None,
            reloading: Reloading::default(),
            legacy: Legacy::default(),
            has_had_world: false,
            has_left: false,
        }
    }

    /// Starts again with a hello. Only the settings and the options of its address are kept.
    fn begin_visit(&mut self, visit: u32) {
        let mut config = self.config.clone();
        config.settings = self.settings().clone();
        config.seed = mix(config.seed, 1);
        if let Some(world) = &mut self.world {
            config.level.options = world.setup().options.clone();
            self.legacy = world.take_legacy();
        }
        let setup =
            ClientSetup { start: StartRule::AfterReady(REVISIT_DELAY), ..self.setup.clone() };
        let mut outbound = std::mem::replace(&mut self.outbound, Outbound::new());
        outbound.set_header(&ToServer::Visit(visit));
        *self = Client {
            visit,
            has_had_world: self.has_had_world,
            goodbye: self.goodbye.take(),
            reloading: std::mem::take(&mut self.reloading),
            legacy: std::mem::take(&mut self.legacy),
            ..Client::visiting(config, setup, outbound)
        };
    }

    /// Takes a packet that arrived when this machine's wall clock read `arrived`.
    pub fn handle_packet(
        &mut self,
        arrived: Time,
        bytes: &[u8],
        tag: Option<PacketTag>,
    ) -> Result<(), ProtocolError> {
        let mut visit = 0;
        for message in unpack(bytes) {
            match message? {
                ToClient::Goodbye { is_refusal, reason } => {
                    self.goodbye = Some(Goodbye { is_refusal, reason });
                }
                ToClient::Recall(number) => {
                    self.next_visit = Some(NextVisit { number, keeps_world: false });
                }
                ToClient::Reload(number, fingerprint) => {
                    let keeps_world = self.next_visit.is_none_or(|next| next.keeps_world);
                    self.next_visit = Some(NextVisit { number, keeps_world });
                    self.reloading.wanted = Some(fingerprint);
                }
                ToClient::Visit(number) => visit = number,
                _ if visit != self.visit => {}
                ToClient::Welcome { tick_rate, uptime, clock, map } => {
                    if map.len() > MAP_NAME_BYTES_MAX {
                        return Err(ProtocolError("the name of the map is too long"));
                    }
                    self.config.level.map = map.into();
                    if !(tick_rate > 0.0 && tick_rate.is_finite()) {
                        return Err(ProtocolError("the server has no tick rate"));
                    }
                    self.welcome = Some(Welcome { rate: TickRate(tick_rate), uptime, clock });
                }
                ToClient::ProbeReply { probe, received, held } => {
                    self.clock.handle_reply(probe, received, held, arrived);
                }
                ToClient::TimeCalls => self.calls.times_all = true,
                ToClient::Time(time) => self.clock.handle_push(time, arrived),
                // Nobody was there to hear it, so it is not kept for later.
                ToClient::Sound(_) | ToClient::Paths { .. } if self.world.is_none() => {}
                message => {
                    if let Some(sequence) = message.sequence() {
                        self.acknowledgements.record(sequence);
                    }
                    self.inbox.push(message, tag);
                }
            }
        }
        Ok(())
    }

    /// Runs the tick of that `number`, at which this machine's wall clock reads `wall`.
    ///
    /// The numbers must go up, and a driver that has fallen behind may skip some.
    /// `Level.TimeSeconds` counts the ticks since the world started, skipped ones included.
    pub fn tick(
        &mut self,
        number: i64,
        wall: Time,
        hooks: &mut impl TickHooks,
    ) -> Result<ClientTick, ClientError> {
        // A client that is dropped first acts on what came before that, such as a reason to show.
        let has_last_words = self.can_play() && self.inbox.has_arrivals();
        if let Some(Goodbye { is_refusal: true, reason }) = &self.goodbye
            && !has_last_words
        {
            return Err(ClientError::Rejected(reason.clone()));
        }
        if self.has_left {
            return Err(ClientError::Left);
        }
        if let Some(next) = self.next_visit.filter(|_| !has_last_words) {
            if self.missing_scripts().is_some() {
                return Ok(ClientTick::Waited);
            }
            self.switch_scripts();
            if next.keeps_world {
                self.carry_world_over(next.number);
            } else {
                self.begin_visit(next.number);
            }
        }
        if self.world.is_some() && !self.can_play() {
            return Ok(ClientTick::Waited);
        }
        let progress =
            if let (Some(world), StartRule::AtTick(start)) = (&mut self.world, self.start) {
                world.begin_tick(self.config.rate.time_of(number - start), self.clock.read(wall));
                self.inbox.deliver(world, &mut self.copies)?;
                world.follow_paths();
                hooks.before_actors(world);
                world.tick_actors();
                ClientTick::Played
            } else {
                self.start_world_if_due(number, wall)
            };
        self.end_world_tick();
        self.serve_console(number);
        if let Some(acknowledgement) = self.acknowledgements.take_message() {
            self.outbound.send(Traffic::Acknowledgements, &acknowledgement);
        }
        self.send_probe_if_due(hooks.clock_after_actors(wall));
        Ok(progress)
    }

    /// After a reload the world stands still until its copies are tied to the server's actors
    /// again.
    fn can_play(&self) -> bool {
        self.world.is_some() && (!self.copies.awaits_reopening() || self.inbox.has_opens())
    }

    fn start_world_if_due(&mut self, number: i64, wall: Time) -> ClientTick {
        let Some(welcome) = self.welcome.filter(|_| self.is_ready()) else {
            return ClientTick::Waited;
        };
        let earliest = match self.start {
            StartRule::AfterReady(delay) => number + self.config.rate.first_meeting(delay),
            StartRule::AtTick(tick) => tick,
        };
        self.start = StartRule::AtTick(earliest.max(number));
        if number < earliest {
            return ClientTick::Waited;
        }
        let mut world = self.config.create_world(welcome.rate, self.clock.read(wall));
        world.inherit(std::mem::take(&mut self.legacy));
        let placed = world.place(&self.config.level.placements);
        self.copies.register_placed(&world, &placed);
        world.start(&placed);
        self.world = Some(world);
        let is_later_world = std::mem::replace(&mut self.has_had_world, true);
        if is_later_world { ClientTick::Restarted } else { ClientTick::Started }
    }

    /// Lets scripts read the ping, and acts on their wish to leave or to join again.
    fn serve_console(&mut self, number: i64) {
        let Some(world) = &mut self.world else { return };
        if number % TICKS_PER_PING == 0
            && let Some((controller, time)) = world.local_controller().zip(self.clock.round_trip())
        {
            world.set_round_trip(controller, time);
        }
        match world.take_travel() {
            Some(Travel::Reconnect) => self.outbound.send(Traffic::Reliable, &ToServer::Rejoin),
            Some(Travel::Disconnect) => {
                self.has_left = true;
                self.leave();
            }
            Some(Travel::Level(_)) | None => {}
        }
    }

    /// Sends the calls and predictions that scripts have made, and lets the world end its tick.
    fn end_world_tick(&mut self) {
        let Some(world) = &mut self.world else { return };
        let outbox = world.take_outbox();
        let encoder = Encoder { heap: &world.heap, id_of: |actor| self.copies.id_of(actor) };
        // An actor that the server does not know gets the id 0, which no actor has there.
        let encode = |call: &RemoteCall, is_exact: bool| message::CallMessage {
            actor: self.copies.id_of(call.actor).unwrap_or_default(),
            function: call.function.0,
            arguments: encoder.arguments(call.function, &call.arguments, is_exact),
            is_mine: call.is_mine,
        };
        let timing = CallTiming { time: world.server_time(), view_time: world.view_time() };
        for outgoing in &outbox {
            match outgoing {
                Outgoing::Call(_, call) => {
                    let is_reliable = world.is_reliable(call.function);
                    self.calls.send_replicated(
                        &mut self.outbound,
                        encode(call, false),
                        is_reliable,
                        timing,
                    );
                }
                Outgoing::Predicted(Predicted { work, view_time, calls }) => {
                    let calls = calls.iter().map(|call| encode(call, false)).collect();
                    let request = match work {
                        PredictedWork::Call(call) => {
                            CallRequest::Predicted { call: encode(call, true), calls }
                        }
                        PredictedWork::Turn(turn) => {
                            let actor = self.copies.id_of(turn.actor).unwrap_or_default();
                            CallRequest::Turn {
                                actor,
                                entry: turn.entry,
                                elapsed: turn.elapsed,
                                calls,
                            }
                        }
                    };
                    let timing = CallTiming { view_time: *view_time, ..timing };
                    self.calls.send_predicted(&mut self.outbound, request, timing);
                }
                _ => {}
            }
        }
        self.calls.send_repeats(&mut self.outbound, timing.time, self.inbox.answered_key());
        // The calls above may name these actors, so their ids are dropped only now.
        for actor in outbox.iter().filter_map(Outgoing::destroyed) {
            self.copies.forget(actor);
        }
        world.end_tick();
    }

    /// Probes start before the welcome has said which clock is used, so that no time is lost.
    fn send_probe_if_due(&mut self, wall: Time) {
        if self.welcome.is_none_or(|welcome| welcome.clock == ClockMethod::RoundTrip)
            && let Some(probe) = self.clock.poll_probe(wall)
        {
            self.outbound.send(Traffic::Clock, &ToServer::Probe(probe));
        }
    }

    /// Whether the server has admitted it and its clock is set, so that its world can start.
    pub fn is_ready(&self) -> bool {
        self.welcome.is_some_and(|welcome| self.clock.is_ready(welcome.clock))
    }

    /// The server's last word, if that has come. A refusal makes a tick fail once all that came
    /// before it is played. A server that has only stopped does not, so that the driver can finish
    /// what it was playing.
    pub fn goodbye(&self) -> Option<&Goodbye> {
        self.goodbye.as_ref()
    }

    /// Where an embedding game's data goes for the length of a tick.
    pub fn lent(&mut self) -> &mut Lent {
        match &mut self.world {
            Some(world) => world.lent(),
            None => self.legacy.lent(),
        }
    }

    /// How often the server has recalled it.
    pub fn visit(&self) -> u32 {
        self.visit
    }

    /// Its settings, with all that scripts have saved in any visit.
    pub fn settings(&self) -> &MachineSettings {
        self.world.as_ref().map_or(&self.config.settings, World::settings)
    }

    /// What the level's `Level.TimeSeconds` was, or would have been, at the server's start-up. It
    /// is zero until the server has said.
    pub fn server_uptime(&self) -> Time {
        self.welcome.map_or(Time::ZERO, |welcome| welcome.uptime)
    }

    /// Its world, if it has one, and the calls of the latest tick that came in tagged packets.
    pub fn world_and_tagged_calls(&mut self) -> Option<(&mut World, &[TaggedCall])> {
        Some((self.world.as_mut()?, self.inbox.tagged_calls()))
    }

    /// Tells the server that this client is leaving. Its world just stops: no script runs.
    pub fn leave(&mut self) {
        self.outbound.send(Traffic::Reliable, &ToServer::Leave);
    }

    /// Says how large a datagram the transport can take.
    pub fn set_datagram_bytes_max(&mut self, bytes: usize) {
        self.outbound.datagram_bytes_max = bytes;
    }

    /// The packets for the server, in the order to send them.
    pub fn take_packets(&mut self) -> Packets {
        self.outbound.take()
    }
}
