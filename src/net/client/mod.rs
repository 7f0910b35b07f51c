//! A client's endpoint: joining, the clock, and handing what arrives to its world.

mod copies;
mod notice;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use super::clock::Estimator;
use super::codec::Encoder;
use super::message::{
    self, Open, Outbound, PROTOCOL_VERSION, Sequence, ToClient, ToServer, unpack,
};
use super::{ClockMethod, Fingerprint, Packet, ProtocolError, Traffic};
use crate::time::{TickRate, Time};
use crate::vm::Random;
use crate::world::{Game, Outgoing, Placement, Predicted, RemoteCall, Setup, World};
use copies::Copies;

/// The runs of arrived updates that each acknowledgement repeats, in case earlier ones are lost.
const RUNS_ACKNOWLEDGED: usize = 8;

pub struct ClientSetup {
    pub name: String,
    pub password: String,
    pub fingerprint: Fingerprint,
    /// Its server's rate and time are filled in when the world starts.
    pub world: Setup,
    pub placements: Arc<[Placement]>,
    /// Each open is held back by a random part of this, as on a link short of bandwidth.
    pub arrival_spread: Time,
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

pub struct Client {
    game: Game,
    setup: ClientSetup,
    /// From when it has started.
    pub world: Option<World>,
    pub goodbye: Option<Goodbye>,
    welcome: Option<Welcome>,
    clock: Estimator,
    outbound: Outbound,
    /// In the order of arrival, until the next tick.
    inbox: VecDeque<ToClient>,
    /// The latest runs of update messages that have arrived, as first and last.
    arrived: BTreeMap<Sequence, Sequence>,
    owes_acknowledgement: bool,
    copies: Copies,
    /// Opens that `arrival_spread` holds back, by when they are let go, and the messages behind them.
    delayed: Vec<(Time, Open)>,
    blocked: VecDeque<ToClient>,
    random: Random,
    /// The last prediction that has been answered, and the updates that include later ones.
    answered_key: u32,
    ahead: Vec<(u32, Sequence, Vec<message::Update>)>,
}

impl Client {
    /// A client that has asked to join.
    pub fn new(game: Game, setup: ClientSetup) -> Client {
        let mut outbound = Outbound::new();
        outbound.send(Traffic::Reliable, &ToServer::Version(PROTOCOL_VERSION));
        outbound.send(
            Traffic::Reliable,
            &ToServer::Hello {
                name: setup.name.clone(),
                password: setup.password.clone(),
                fingerprint: setup.fingerprint.clone(),
            },
        );
        Client {
            game,
            world: None,
            goodbye: None,
            welcome: None,
            clock: Estimator::default(),
            outbound,
            inbox: VecDeque::new(),
            arrived: BTreeMap::new(),
            owes_acknowledgement: false,
            copies: Copies::default(),
            delayed: Vec::new(),
            blocked: VecDeque::new(),
            answered_key: 0,
            ahead: Vec::new(),
            random: Random::new(Random::derive(setup.world.seed, "arrivals")),
            setup,
        }
    }

    /// Takes a packet that arrived when this machine's wall clock read `arrived`.
    pub fn handle_packet(&mut self, arrived: Time, bytes: &[u8]) -> Result<(), ProtocolError> {
        for message in unpack(bytes) {
            match message? {
                ToClient::Goodbye { is_refusal, reason } => {
                    self.goodbye = Some(Goodbye { is_refusal, reason })
                }
                ToClient::Welcome { tick_rate, .. }
                    if !(tick_rate > 0.0 && tick_rate.is_finite()) =>
                {
                    return Err(ProtocolError("the server has no tick rate"));
                }
                ToClient::Welcome { tick_rate, uptime, clock } => {
                    self.welcome = Some(Welcome { rate: TickRate(tick_rate), uptime, clock })
                }
                ToClient::ProbeReply { probe, received, held } => {
                    self.clock.handle_reply(probe, received, held, arrived)
                }
                ToClient::Time(time) => self.clock.handle_push(time, arrived),
                // There was nobody to hear it.
                ToClient::Sound { .. } if self.world.is_none() => {}
                message => {
                    if let ToClient::Updates { sequence, .. } | ToClient::Answers { sequence, .. } =
                        message
                    {
                        self.note_arrival(sequence);
                    }
                    self.inbox.push_back(message);
                }
            }
        }
        Ok(())
    }

    fn note_arrival(&mut self, sequence: Sequence) {
        let last = self.arrived.remove(&sequence.wrapping_add(1)).unwrap_or(sequence);
        match self
            .arrived
            .range_mut(..=sequence)
            .next_back()
            .filter(|(_, end)| end.saturating_add(1) >= sequence)
        {
            Some((_, end)) => *end = last.max(*end),
            None => _ = self.arrived.insert(sequence, last),
        }
        self.owes_acknowledgement = true;
    }

    /// Whether the server has admitted it and its clock is set, so that its world can start.
    pub fn is_ready(&self) -> bool {
        self.welcome.is_some_and(|welcome| self.clock.is_ready(welcome.clock))
    }

    /// The server's `Level.TimeSeconds` at scenario time 0, once it has said.
    pub fn server_uptime(&self) -> Time {
        self.welcome.map_or(Time::ZERO, |welcome| welcome.uptime)
    }

    /// Starts the world of a client that is ready.
    pub fn start(&mut self, wall: Time) {
        let server_rate = self.welcome.map_or(self.setup.world.rate, |welcome| welcome.rate);
        let mut world = World::empty(
            &self.game,
            Setup { server_rate, server_time: self.clock.read(wall), ..self.setup.world.clone() },
        );
        let placed = world.place(&self.setup.placements);
        self.copies.keep(&world, &placed);
        world.start(&placed);
        self.world = Some(world);
    }

    /// Begins the tick at which `Level.TimeSeconds` is `now`, with what has arrived.
    pub fn begin_tick(&mut self, now: Time, wall: Time) -> Result<(), ProtocolError> {
        let Some(mut world) = self.world.take() else { return Ok(()) };
        world.begin_tick(now, self.clock.read(wall));
        let result = self.receive(&mut world);
        self.world = Some(world);
        result
    }

    fn receive(&mut self, world: &mut World) -> Result<(), ProtocolError> {
        while let Some(message) = self.inbox.pop_front() {
            match message {
                ToClient::Updates { sequence, key, updates } => {
                    self.ahead.push((key, sequence, updates));
                    self.apply_updates(world)?;
                }
                ToClient::Sound { actor, path } => world.hear_sent(actor, &path),
                message => {
                    self.blocked.push_back(message);
                    self.unblock(world)?;
                }
            }
        }
        self.unblock(world)?;
        self.copies.settle(world);
        Ok(())
    }

    /// An update that includes a prediction waits for its answer, or the prediction would count twice.
    fn apply_updates(&mut self, world: &mut World) -> Result<(), ProtocolError> {
        for (_, sequence, updates) in
            self.ahead.extract_if(.., |(key, ..)| *key <= self.answered_key)
        {
            updates
                .into_iter()
                .try_for_each(|update| self.copies.update(world, sequence, update))?;
        }
        Ok(())
    }

    /// Handles the messages that must keep their order, as far as none is about a delayed open.
    fn unblock(&mut self, world: &mut World) -> Result<(), ProtocolError> {
        let now = world.host.now;
        let due = self.delayed.partition_point(|&(time, _)| time <= now);
        if due > 0 {
            self.copies.settle(world);
        }
        self.delayed.drain(..due).try_for_each(|(_, open)| self.copies.open(world, vec![open]))?;
        let must_wait = |message: &ToClient, delayed: &[(Time, Open)]| {
            delayed.iter().any(|(_, open)| match message {
                ToClient::Call(message::Call { actor, .. }) | ToClient::Cue(actor, _) => {
                    *actor == open.actor
                }
                ToClient::Close(channel) | ToClient::TearOff(message::Update { channel, .. }) => {
                    *channel == open.first.channel
                }
                _ => false,
            })
        };
        while let Some(message) =
            self.blocked.pop_front_if(|message| !must_wait(message, &self.delayed))
        {
            // No script may run while the predictions are taken back.
            if !matches!(message, ToClient::Answers { .. }) {
                self.copies.settle(world);
            }
            match message {
                ToClient::Answers { sequence, verdicts, updates } => {
                    self.answered_key = self.answered_key.saturating_add(verdicts.len() as u32);
                    self.copies.answer(world, sequence, verdicts, updates)?;
                    self.apply_updates(world)?;
                }
                ToClient::Cue(actor, cue) => self.copies.cue(world, actor, cue),
                ToClient::Opens(opens) => {
                    self.copies.announce(&opens);
                    if self.setup.arrival_spread == Time::ZERO {
                        self.copies.open(world, opens)?;
                        continue;
                    }
                    let spread = self.setup.arrival_spread.seconds();
                    self.delayed.extend(opens.into_iter().map(|open| {
                        (now + Time::from_seconds(spread * f64::from(self.random.fraction())), open)
                    }));
                    self.delayed.sort_by_key(|&(time, _)| time);
                }
                ToClient::Close(channel) => self.copies.close(world, channel),
                ToClient::TearOff(update) => self.copies.tear_off(world, update)?,
                ToClient::Call(call) => self.copies.call(world, &call)?,
                _ => {}
            }
        }
        Ok(())
    }

    /// Ends a tick. Before the world has started, call this alone at the same rate.
    pub fn end_tick(&mut self, wall: Time) {
        if let Some(world) = &mut self.world {
            let outbox = std::mem::take(&mut world.host.outbox);
            let encoder = Encoder { heap: &world.heap, id_of: |actor| self.copies.id_of(actor) };
            // For an actor that the server does not know, the id is one that it does not have.
            let encode = |call: &RemoteCall, is_exact: bool| message::Call {
                actor: self.copies.id_of(call.actor).unwrap_or_default(),
                function: call.function.0,
                arguments: encoder.arguments(call.function, &call.arguments, is_exact),
            };
            for outgoing in &outbox {
                match outgoing {
                    Outgoing::Call(_, call) => {
                        let traffic = if world.is_reliable(call.function) {
                            Traffic::Reliable
                        } else {
                            Traffic::Events
                        };
                        self.outbound.send(traffic, &ToServer::Call(encode(call, false)));
                    }
                    Outgoing::Predicted(Predicted { call, time, calls }) => {
                        let calls = calls.iter().map(|call| encode(call, false)).collect();
                        self.outbound.send(
                            Traffic::Reliable,
                            &ToServer::Predict { call: encode(call, true), time: *time, calls },
                        );
                    }
                    _ => {}
                }
            }
            outbox
                .iter()
                .filter_map(Outgoing::destroyed)
                .for_each(|actor| self.copies.forget(actor));
            world.end_tick();
        }
        if std::mem::take(&mut self.owes_acknowledgement) {
            let runs = self
                .arrived
                .iter()
                .rev()
                .take(4 * RUNS_ACKNOWLEDGED)
                .map(|(&first, &last)| (last, last - first))
                .collect();
            self.outbound.send(Traffic::Acknowledgements, &ToServer::Acknowledge(runs));
            while self.arrived.len() > RUNS_ACKNOWLEDGED {
                self.arrived.pop_first();
            }
        }
        let uses_probes =
            self.welcome.is_none_or(|welcome| welcome.clock == ClockMethod::RoundTrip);
        if let Some(probe) = uses_probes.then(|| self.clock.poll_probe(wall)).flatten() {
            self.outbound.send(Traffic::Clock, &ToServer::Probe(probe));
        }
    }

    /// Tells the server that this client is leaving. Its world just stops.
    pub fn leave(&mut self) {
        self.outbound.send(Traffic::Reliable, &ToServer::Leave);
    }

    pub fn set_datagram_bytes_max(&mut self, bytes: usize) {
        self.outbound.datagram_bytes_max = bytes;
    }

    /// The packets for the server, in the order to send them.
    pub fn take_packets(&mut self) -> Vec<Packet> {
        self.outbound.take()
    }
}
