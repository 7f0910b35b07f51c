//! The server's endpoint: its connections, and the order of its tick.
//!
//! A driver hands it each packet that arrives, calls [`Server::tick`] at the server's tick rate,
//! and sends what [`Server::take_packets`] gives. A tick acts on what has arrived, runs the actors,
//! and then works out what each client is to be sent.
//!
//! Invariant: the server trusts nothing that a client says. A client can call only the functions
//! declared for it, on actors that it owns. A message that is malformed or over a limit ends that
//! client's connection and no other.
//!
//! | For | See |
//! | --- | --- |
//! | Letting clients in, and keeping track of them | `admission`, `connection`, `limits` |
//! | Calls and predictions | `call_order`, `calls`, `answers` |
//! | Which actors to visit | `interest`, `horizon` |
//! | What each client is owed of one | `updates`, `visit`, `common_update` |
//! | What it has been sent of that | `channel`, `channel_table` |
//! | Sending values and waypoints | `sending`, `paths` |
//! | Starting many servers alike | `shared_start` |
//! | Going on in another world | `travel`, `carry_over` |
//! | `--why` | `standing` |

mod admission;
mod answers;
mod call_order;
mod calls;
mod carry_over;
mod channel;
mod channel_table;
mod common_update;
mod connection;
mod horizon;
mod interest;
mod limits;
mod paths;
mod sending;
mod shared_start;
mod standing;
mod travel;
mod updates;
mod visit;

use std::collections::VecDeque;

use super::clock::{PUSH_INTERVAL, TICKS_PER_PING};
use super::message::{NetId, PROTOCOL_VERSION, ToClient, ToServer, unpack};
use super::tags::TaggedCalls;
use super::{
    CLIENT_PACKET_BYTES_MAX, ClockMethod, Fingerprint, Packet, PacketTag, Packets, ProtocolError,
    TaggedCall, TickHooks, Traffic,
};
use crate::config::MachineConfig;
use crate::heap::ObjId;
use crate::time::Time;
use crate::world::{Login, World};
pub use admission::name_in_use;
use call_order::NewMessages;
pub use carry_over::{SAVE_BYTES_MAX, SAVE_MAGIC};
use connection::Connection;
use interest::Replicas;
pub use limits::Limits;
use limits::{Excess, OversizedVariables};
pub use shared_start::SharedStart;
pub use standing::Standing;

/// What a client is told when a script has destroyed its controller, which is how games kick.
pub const KICK_REASON: &str = "the game has destroyed its controller";

/// Names one connection. No later connection gets the same id, even if it has the same index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConnectionId {
    number: u64,
    client_index: usize,
}

/// Whom a server lets in and how, besides what its [`MachineConfig`] says.
#[derive(Clone)]
pub struct ServerSetup {
    pub fingerprint: Fingerprint,
    pub clock: ClockMethod,
    /// How the players of these names enter the game.
    pub logins: Vec<Login>,
    /// How any other player enters, under its own name.
    pub default_login: Login,
    pub limits: Limits,
}

/// What the server's driver must know of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ServerEvent {
    /// A client has been admitted to the game.
    Joined { connection: ConnectionId, name: String },
    /// A client has been told to join again, and is not in the game until it has.
    Recalled { connection: ConnectionId },
    /// A client has asked for the name of the player on the connection `holder`. The driver is to
    /// end one of the two, and if that is the holder, to call [`Server::admit_rival`].
    Contested { rival: ConnectionId, holder: ConnectionId, name: String },
    /// The world has been replaced with a new level.
    Travelled { map: String },
    /// The connection is over.
    Closed {
        connection: ConnectionId,
        /// The player's name, if the client had been admitted.
        name: Option<String>,
        /// Why the server ended it. There is no reason if the client just left.
        reason: Option<String>,
        /// The last packets to send to the client.
        farewell: Vec<Packet>,
    },
}

/// Something that has happened on a connection, and waits for the next tick.
#[derive(Clone)]
enum Inbound {
    Message {
        message: ToServer,
        arrived: Time,
        tag: Option<PacketTag>,
    },
    /// The name that the client has contested is free now.
    Admit,
    /// The connection is to be closed, with this reason for the client.
    End(Option<String>),
}

/// The machine that has authority, with any number of clients.
#[derive(Clone)]
pub struct Server {
    pub world: World,
    config: MachineConfig,
    setup: ServerSetup,
    /// What the level's clock read, or would have read, at the server's start-up. Each new level
    /// counts from 0, so after the first this is negative.
    clock_at_start: Time,
    /// How the player who sits at this machine enters each level.
    host: Option<Login>,
    next_level: Option<travel::NextLevel>,
    /// The connections by client index. An index is free again when its connection ends.
    connections: Vec<Option<Connection>>,
    connections_made: u64,
    /// What has come since the last tick, in the order of arrival.
    inbox: VecDeque<(ConnectionId, Inbound)>,
    /// The tag of the message that is being acted on.
    current_tag: Option<PacketTag>,
    tagged_calls: TaggedCalls,
    replicas: Replicas,
    encoded: sending::EncodedValues,
    oversized: OversizedVariables,
    events: VecDeque<ServerEvent>,
}

impl Server {
    /// Creates the world with its placed actors, and takes it through start-up.
    pub fn start(config: MachineConfig, setup: ServerSetup) -> Server {
        let (mut world, replicas, placed) = travel::place_level(&config);
        world.start(&placed);
        Server::around(world, replicas, config, setup)
    }

    fn around(
        world: World,
        replicas: Replicas,
        config: MachineConfig,
        setup: ServerSetup,
    ) -> Server {
        Server {
            world,
            clock_at_start: config.uptime,
            host: None,
            next_level: None,
            config,
            setup,
            connections: Vec::new(),
            connections_made: 0,
            inbox: VecDeque::new(),
            current_tag: None,
            tagged_calls: TaggedCalls::default(),
            replicas,
            encoded: sending::EncodedValues::default(),
            oversized: OversizedVariables::default(),
            events: VecDeque::new(),
        }
    }

    /// Opens a connection. Its client joins the game once its hello has come and is accepted.
    pub fn connect(&mut self) -> ConnectionId {
        let client_index =
            self.connections.iter().position(Option::is_none).unwrap_or(self.connections.len());
        if client_index == self.connections.len() {
            self.connections.push(None);
        }
        self.connections_made += 1;
        let id = ConnectionId { number: self.connections_made, client_index };
        self.connections[client_index] = Some(Connection::new(id, self.world.now()));
        id
    }

    /// Ends a connection in the next tick. If there is a reason, the client is told it.
    pub fn disconnect(&mut self, id: ConnectionId, reason: Option<String>) {
        self.inbox.push_back((id, Inbound::End(reason)));
    }

    /// Says what the transport can take for a connection: the size of a datagram, and the bytes
    /// of updates in the next tick.
    pub fn set_capacity(
        &mut self,
        id: ConnectionId,
        datagram_bytes_max: usize,
        update_bytes_max: usize,
    ) {
        if let Some(connection) = find_connection(&mut self.connections, id) {
            connection.outbound.datagram_bytes_max = datagram_bytes_max;
            connection.update_bytes_max = update_bytes_max;
        }
    }

    /// Takes a packet that arrived that long after the server's start-up. It is decoded and
    /// counted against the client's limit now, and acted on in the next tick.
    pub fn handle_packet(
        &mut self,
        id: ConnectionId,
        since_start: Time,
        bytes: &[u8],
        tag: Option<PacketTag>,
    ) {
        let Some(connection) = find_connection(&mut self.connections, id) else { return };
        if connection.is_ending {
            return;
        }
        let arrived = self.clock_at_start + since_start;
        let limits = self.setup.limits;
        if limits.only_warns && bytes.len() > CLIENT_PACKET_BYTES_MAX {
            Excess::PacketSize.warn(&mut self.world, connection, limits);
        }
        let mut visit = 0;
        let mut new = NewMessages::new();
        for (position, message) in unpack(bytes).enumerate() {
            if let (0, &Ok(ToServer::Visit(number))) = (position, &message) {
                visit = number;
                continue;
            }
            let is_current = visit == connection.visit;
            let arrival = Arrival { time: arrived, is_current, limits };
            let result = check_message(&mut self.world, connection, message, arrival, &mut new);
            if let Err(reason) = result {
                connection.is_ending = true;
                self.inbox.push_back((id, Inbound::End(Some(reason))));
                return;
            }
            for message in new.drain(..) {
                self.inbox.push_back((id, Inbound::Message { message, arrived, tag }));
            }
        }
    }

    /// Runs the tick of that `number`, counting from 1 after start-up. The numbers must go up,
    /// and a driver that has fallen behind may skip some. The clock that `hooks` reads counts
    /// from start-up too.
    pub fn tick(&mut self, number: i64, hooks: &mut impl TickHooks) {
        if let Some(level) = self.next_level.take() {
            self.start_next_level(level);
        }
        let since_start = self.config.rate.time_of(number);
        let now = self.clock_at_start + since_start;
        self.world.begin_tick(now, now);
        self.handle_inbox();
        hooks.before_actors(&mut self.world);
        self.world.tick_actors();
        self.send_clock_messages(self.clock_at_start + hooks.clock_after_actors(since_start));
        self.send_outbox();
        self.disconnect_kicked();
        if number % TICKS_PER_PING == 0 {
            self.publish_round_trips();
        }
        self.world.end_tick();
        self.note_travel(since_start);
    }

    /// Lets scripts read each player's ping.
    fn publish_round_trips(&mut self) {
        for connection in self.connections.iter().flatten() {
            if let Some((player, time)) =
                connection.player.as_ref().zip(connection.mean_round_trip())
            {
                self.world.set_round_trip(player.controller, time);
            }
        }
    }

    /// Ends the connection of each player whose controller is gone. That happens in the next
    /// tick, so what the game has told the player in this one is sent first.
    fn disconnect_kicked(&mut self) {
        for connection in self.connections.iter().flatten() {
            if let Some(player) = &connection.player
                && !self.world.heap.is_live(player.controller)
            {
                self.inbox.push_back((connection.id, Inbound::End(Some(KICK_REASON.to_owned()))));
            }
        }
    }

    fn handle_inbox(&mut self) {
        self.tagged_calls.clear();
        while let Some((id, inbound)) = self.inbox.pop_front() {
            if find_connection(&mut self.connections, id).is_none() {
                continue;
            }
            match inbound {
                Inbound::End(reason) => self.close(id.client_index, reason),
                Inbound::Admit => {
                    if let Err(reason) = self.admit_contested(id.client_index) {
                        self.close(id.client_index, Some(reason));
                    }
                }
                Inbound::Message { message: ToServer::Leave, .. } => {
                    self.close(id.client_index, None)
                }
                Inbound::Message { message, arrived, tag } => {
                    self.current_tag = tag;
                    if let Err(reason) = self.handle_message(id.client_index, message, arrived) {
                        self.close(id.client_index, Some(reason));
                    }
                }
            }
        }
    }

    /// Acts on one message. An error is the reason to end the connection.
    fn handle_message(
        &mut self,
        client_index: usize,
        message: ToServer,
        arrived: Time,
    ) -> Result<(), String> {
        let connection =
            self.connections[client_index].as_mut().expect("the caller found the connection");
        let is_admitted = connection.player.is_some();
        match message {
            ToServer::Version(_) => connection.has_version = true,
            ToServer::Probe(probe) => connection.probes.push((probe, arrived)),
            ToServer::Hello { name, password, fingerprint }
                if connection.has_version
                    && !is_admitted
                    && connection.contested_name.is_none() =>
            {
                self.admit(client_index, name, &password, &fingerprint)?;
            }
            ToServer::Acknowledge(runs) if is_admitted => {
                connection.acknowledge(&runs, arrived, &mut self.replicas.channels, client_index);
            }
            ToServer::Rejoin if is_admitted => connection.wants_new_visit = true,
            ToServer::Call(call) if is_admitted => {
                self.receive_call(client_index, &call).map_err(|error| error.to_string())?;
            }
            ToServer::Timed(timed) if is_admitted => {
                self.receive_timed(client_index, &timed).map_err(|error| error.to_string())?;
            }
            ToServer::Repeats(repeats) if let Some(player) = &mut connection.player => {
                player.heard_until = repeats.time.min(self.world.now()).max(player.heard_until);
            }
            _ => return Err("a message is out of turn".to_owned()),
        }
        Ok(())
    }

    /// Logs the player out, frees the client's index, and leaves the last packets for the driver.
    fn close(&mut self, client_index: usize, reason: Option<String>) {
        let Some(mut connection) = self.connections[client_index].take() else { return };
        self.replicas.forget_client(client_index);
        let player = connection.player_id();
        let name = self.world.players().find(|(_, entry)| Some(entry.id) == player);
        let name = name.map(|(_, entry)| entry.name.clone());
        if let Some(player) = player {
            self.world.logout(player);
        }
        if let Some(reason) = &reason {
            let goodbye = ToClient::Goodbye { is_refusal: true, reason: reason.clone() };
            connection.outbound.send_alone(Traffic::Reliable, &goodbye);
        }
        self.events.push_back(ServerEvent::Closed {
            connection: connection.id,
            name: connection.player.map(|player| player.name).or(name),
            reason,
            farewell: connection.outbound.take().into_vec(),
        });
    }

    /// Replies to this tick's probes, and sends the time to each push clock that is due for it.
    fn send_clock_messages(&mut self, now: Time) {
        for connection in self.connections.iter_mut().flatten() {
            for (probe, received) in connection.probes.drain(..) {
                let reply = ToClient::ProbeReply { probe, received, held: now - received };
                connection.outbound.send(Traffic::Clock, &reply);
            }
            if self.setup.clock == ClockMethod::Push
                && let Some(player) = &mut connection.player
                && now.meets(player.next_push)
            {
                player.next_push += PUSH_INTERVAL;
                connection.outbound.send(Traffic::Reliable, &ToClient::Time(now));
            }
        }
    }

    /// Sends each client what this tick has changed. Opens go before calls, and closes after
    /// them, so that a call finds its actor even in that actor's first or last tick.
    fn send_outbox(&mut self) {
        let outbox = self.world.take_outbox();
        if !self.world.is_server() {
            return;
        }
        self.replicate(&outbox);
        // A game's engine sends a call as it is made, and variables only at the end of the tick.
        // Its scripts rely on that, as when a player is told of a hit before losing the pawn.
        let calls_go_first = self.world.schema().foreign_engine;
        if calls_go_first {
            self.send_events(&outbox);
        }
        self.send_updates();
        if !calls_go_first {
            self.send_events(&outbox);
        }
        for connection in self.connections.iter_mut().flatten() {
            connection.ended_now.clear();
            for close in std::mem::take(&mut connection.closes) {
                connection.outbound.send(Traffic::Reliable, &close);
            }
        }
        self.replicas.forget_destroyed(&outbox);
    }

    /// Tells every client that the server is stopping. No script runs.
    pub fn say_goodbye(&mut self) {
        let reason = "the server has stopped".to_owned();
        let goodbye = ToClient::Goodbye { is_refusal: false, reason };
        for connection in self.connections.iter_mut().flatten() {
            connection.outbound.send_alone(Traffic::Reliable, &goodbye);
        }
    }

    /// The packets for one client, in the order to send them.
    pub fn take_packets(&mut self, id: ConnectionId) -> Packets {
        let found = find_connection(&mut self.connections, id);
        found.map(|connection| connection.outbound.take()).unwrap_or_default()
    }

    /// Which visit of a connection the server has begun, unless the connection has ended.
    pub fn visit_of(&self, id: ConnectionId) -> Option<u32> {
        let connection = self.connections.get(id.client_index)?.as_ref()?;
        (connection.id == id).then_some(connection.visit)
    }

    /// The actor that clients know by this id, or `None`.
    pub(super) fn actor_of(&self, id: NetId) -> ObjId {
        self.replicas.actor_of(id)
    }

    pub fn limits(&self) -> Limits {
        self.setup.limits
    }

    /// The oldest event that the driver has not yet taken.
    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop_front()
    }

    /// Its world, and the calls of the latest tick that came in tagged packets.
    pub fn world_and_tagged_calls(&mut self) -> (&mut World, &[TaggedCall]) {
        (&mut self.world, self.tagged_calls.as_slice())
    }
}

/// The connection of that id, unless it has ended.
fn find_connection(all: &mut [Option<Connection>], id: ConnectionId) -> Option<&mut Connection> {
    all.get_mut(id.client_index)?.as_mut().filter(|connection| connection.id == id)
}

/// The circumstances in which a message has come.
#[derive(Clone, Copy)]
struct Arrival {
    time: Time,
    /// It belongs to the connection's present visit.
    is_current: bool,
    limits: Limits,
}

/// Checks a message as it arrives, and counts it against the client's limit. What is to be acted on
/// is put into `new`. An error is the reason to end the connection.
fn check_message(
    world: &mut World,
    connection: &mut Connection,
    decoded: Result<ToServer, ProtocolError>,
    Arrival { time, is_current, limits }: Arrival,
    new: &mut NewMessages,
) -> Result<(), String> {
    let message = decoded.map_err(|error| error.to_string())?;
    if let ToServer::Version(version) = message
        && version != PROTOCOL_VERSION
    {
        return Err(format!(
            "the client speaks version {version} of the protocol, and the server version \
             {PROTOCOL_VERSION}"
        ));
    }
    let is_repeat = |message: &ToServer| matches!(message, ToServer::Repeats(_));
    let has_too_many_repeats =
        is_repeat(&message) && !connection.repeats_allowance.spend(1, time, limits);
    let cost = if is_current || message == ToServer::Leave {
        connection.call_order.sort_out(world, message, new).map_err(|error| error.to_string())?;
        // A call counts once, in whichever packet it has come first.
        new.iter().filter(|message| !is_repeat(message)).map(ToServer::cost).sum()
    } else {
        message.cost()
    };
    let has_too_many_messages = !connection.allowance.spend(cost, time, limits);
    if has_too_many_repeats || has_too_many_messages {
        if !limits.only_warns {
            return Err(Excess::Messages.reason(limits));
        }
        Excess::Messages.warn(world, connection, limits);
    }
    Ok(())
}

/// The id by which clients know an actor, or `None` if the object is no actor of this world.
fn net_id(world: &World, actor: ObjId) -> Option<NetId> {
    Some(NetId(world.serial(actor))).filter(|id| id.0 != 0)
}
