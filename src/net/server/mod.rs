//! The server's endpoint: who is connected, what they ask, and what they are sent each tick.
//!
//! A client is believed in nothing. It can call the functions declared for it on actors that it
//! owns; anything malformed, or over a limit, ends its connection and no other.

mod answers;
mod channel;
mod connection;
mod horizon;
mod interest;
mod updates;

use std::collections::VecDeque;

use super::clock::PUSH_INTERVAL;
use super::codec::{Decoder, Encoder, function_of};
use super::message::{self, NetId, PROTOCOL_VERSION, ToClient, ToServer, unpack};
use super::{
    ClockMethod, Fingerprint, PLAYER_NAME_RULE, Packet, ProtocolError, Traffic, is_player_name,
};
use crate::heap::ObjId;
use crate::time::Time;
use crate::vm::Observation;
use crate::world::{Login, Outgoing, Placement, RemoteCall, World};
use connection::{Connection, Player};
use interest::Replicas;

/// A connection, for as long as the server runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConnectionId {
    number: u64,
    seat: usize,
}

pub struct ServerSetup {
    pub fingerprint: Fingerprint,
    pub clock: ClockMethod,
    /// Empty if there is none.
    pub password: String,
    /// How the players of these names enter. Any other enters as `stranger`, under its own name.
    pub logins: Vec<Login>,
    pub stranger: Login,
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub players: usize,
    /// Messages of any kind that a client may send a second, and five times as many at once.
    pub messages_per_second: u32,
}

impl Limits {
    /// For a server whose fastest machine has that tick rate. A client may send ten messages a tick, at 50 ticks
    /// a second or more: its acknowledgements and probes take at most two.
    pub fn usual(players: usize, tick_rate: f64) -> Limits {
        Limits { players, messages_per_second: (tick_rate.max(50.0) * 10.0) as u32 }
    }

    pub const NONE: Limits = Limits { players: usize::MAX, messages_per_second: u32::MAX };
}

/// What the server's driver must know of.
#[derive(Debug, PartialEq, Eq)]
pub enum ServerEvent {
    Joined {
        connection: ConnectionId,
        name: String,
    },
    /// The connection is over. Its last packets are in `farewell`; there is no reason if the
    /// client just left.
    Closed {
        connection: ConnectionId,
        name: Option<String>,
        reason: Option<String>,
        farewell: Vec<Packet>,
    },
}

enum Inbound {
    Message(ToServer, Time),
    End(Option<String>),
}

pub struct Server {
    pub world: World,
    setup: ServerSetup,
    /// A seat is free again when its connection ends.
    seats: Vec<Option<Connection>>,
    connections_made: u64,
    /// In the order of arrival, until the next tick.
    inbox: VecDeque<(ConnectionId, Inbound)>,
    replicas: Replicas,
    events: VecDeque<ServerEvent>,
}

impl Server {
    /// Places the actors in an empty world, and takes it through start-up.
    pub fn start(mut world: World, placements: &[Placement], setup: ServerSetup) -> Server {
        let placed = world.place(placements);
        let replicas = Replicas::new(&world, &placed);
        world.start(&placed);
        Server {
            world,
            setup,
            seats: Vec::new(),
            connections_made: 0,
            inbox: VecDeque::new(),
            replicas,
            events: VecDeque::new(),
        }
    }

    pub fn connect(&mut self) -> ConnectionId {
        self.connections_made += 1;
        let seat = self.seats.iter().position(Option::is_none).unwrap_or_else(|| {
            self.seats.push(None);
            self.seats.len() - 1
        });
        let id = ConnectionId { number: self.connections_made, seat };
        self.seats[seat] = Some(Connection::new(id, self.world.host.now));
        id
    }

    fn seat_of(&self, id: ConnectionId) -> Option<usize> {
        self.seats.get(id.seat)?.as_ref().filter(|connection| connection.id == id).map(|_| id.seat)
    }

    fn connection(&mut self, id: ConnectionId) -> Option<&mut Connection> {
        self.seats.get_mut(id.seat)?.as_mut().filter(|connection| connection.id == id)
    }

    /// Takes a packet that arrived when the server's clock read `arrived`. It is acted on in the
    /// next tick.
    pub fn handle_packet(&mut self, id: ConnectionId, arrived: Time, bytes: &[u8]) {
        let (Some(seat), limit) = (self.seat_of(id), self.setup.limits.messages_per_second) else {
            return;
        };
        let Some(connection) = self.seats[seat].as_mut().filter(|connection| !connection.is_ending)
        else {
            return;
        };
        for message in unpack(bytes) {
            let inbound = match message {
                Ok(ToServer::Version(version)) if version != PROTOCOL_VERSION => {
                    Inbound::End(Some(format!(
                        "the client speaks version {version} of the protocol, and the server version {PROTOCOL_VERSION}"
                    )))
                }
                Ok(message)
                    if !(0..message.cost()).all(|_| connection.spend_message(arrived, limit)) =>
                {
                    Inbound::End(Some(format!("more than {limit} messages a second")))
                }
                Ok(message) => Inbound::Message(message, arrived),
                Err(error) => Inbound::End(Some(error.to_string())),
            };
            connection.is_ending = matches!(inbound, Inbound::End(_));
            self.inbox.push_back((id, inbound));
            if connection.is_ending {
                break;
            }
        }
    }

    /// Ends a connection in the next tick. With a reason, the client is told it.
    pub fn disconnect(&mut self, id: ConnectionId, reason: Option<String>) {
        self.inbox.push_back((id, Inbound::End(reason)));
    }

    /// Says what the transport can take from a connection: the size of a datagram, and the bytes
    /// of updates in the next tick.
    pub fn set_capacity(
        &mut self,
        id: ConnectionId,
        datagram_bytes_max: usize,
        update_bytes_max: usize,
    ) {
        if let Some(connection) = self.connection(id) {
            (connection.outbound.datagram_bytes_max, connection.update_bytes_max) =
                (datagram_bytes_max, update_bytes_max);
        }
    }

    /// Begins the tick at which `Level.TimeSeconds` is `now`, with what has arrived.
    pub fn begin_tick(&mut self, now: Time) {
        self.world.begin_tick(now, now);
        while let Some((id, inbound)) = self.inbox.pop_front() {
            let Some(seat) = self.seat_of(id) else { continue };
            let ending = match inbound {
                Inbound::Message(ToServer::Leave, _) => Err(None),
                Inbound::Message(message, arrived) => {
                    self.handle_message(seat, message, arrived).map_err(Some)
                }
                Inbound::End(reason) => Err(reason),
            };
            if let Err(reason) = ending {
                self.close(seat, reason);
            }
        }
    }

    fn handle_message(
        &mut self,
        seat: usize,
        message: ToServer,
        arrived: Time,
    ) -> Result<(), String> {
        let connection = self.seats[seat].as_mut().expect("the caller found the seat");
        match (message, &connection.player) {
            (ToServer::Version(_), _) => connection.has_version = true,
            (ToServer::Probe(probe), _) => connection.probes.push((probe, arrived)),
            (ToServer::Hello { name, password, fingerprint }, None) if connection.has_version => {
                return self.admit(seat, name, &password, &fingerprint);
            }
            (ToServer::Acknowledge(runs), Some(_)) => {
                connection.acknowledge(&runs, arrived, &mut self.replicas, seat)
            }
            (ToServer::Call(call), Some(_)) => {
                self.receive_call(seat, &call).map_err(|error| error.to_string())?
            }
            (ToServer::Predict { call, time, calls }, Some(_)) => self
                .receive_prediction(seat, &call, time, &calls)
                .map_err(|error| error.to_string())?,
            _ => return Err("a message is out of turn".to_owned()),
        }
        Ok(())
    }

    fn admit(
        &mut self,
        seat: usize,
        name: String,
        password: &str,
        fingerprint: &Fingerprint,
    ) -> Result<(), String> {
        let players =
            self.seats.iter().flatten().filter(|connection| connection.player.is_some()).count();
        // The password comes first, so that a stranger learns nothing about the game.
        if !is_same_secret(password, &self.setup.password) {
            return Err(if password.is_empty() {
                "the server needs a password"
            } else {
                "the password is wrong"
            }
            .to_owned());
        } else if let Some(difference) = self.setup.fingerprint.difference(fingerprint) {
            return Err(format!("the client has other scripts or another scenario: {difference}"));
        } else if !is_player_name(&name) {
            return Err(format!("a player's name is {PLAYER_NAME_RULE}"));
        } else if self.world.controller_of(&name).is_some() {
            return Err(format!("a player called {name} is already in the game"));
        } else if players >= self.setup.limits.players {
            return Err(format!("the server is full: it takes {players} clients"));
        }
        let known = self.setup.logins.iter().find(|login| login.name.eq_ignore_ascii_case(&name));
        let login = known
            .cloned()
            .unwrap_or_else(|| Login { name: name.clone(), ..self.setup.stranger.clone() });
        let (id, controller) = self.world.login(&login, true)?;
        let (setup, now) = (&self.world.host.setup, self.world.host.now);
        let connection = self.seats[seat].as_mut().expect("the caller found the seat");
        connection.player = Some(Player::new(id, login.name.clone(), controller, now));
        connection.outbound.send(
            Traffic::Reliable,
            &ToClient::Welcome {
                tick_rate: setup.rate.0,
                uptime: setup.uptime,
                clock: self.setup.clock,
            },
        );
        self.events.push_back(ServerEvent::Joined { connection: connection.id, name: login.name });
        Ok(())
    }

    fn receive_call(&mut self, seat: usize, call: &message::Call) -> Result<(), ProtocolError> {
        let (world, replicas) = (&mut self.world, &self.replicas);
        let Some(Connection { player: Some(player), .. }) = &self.seats[seat] else {
            return Ok(());
        };
        let Some(actor) = world.heap.live(replicas.actor_of(call.actor)) else { return Ok(()) };
        let function = function_of(&world.heap, actor, call.function)?;
        let rule = world.schema()[function]
            .rule
            .ok_or(ProtocolError("a call is of a function that is not replicated"))?;
        let arguments = Decoder { heap: &mut world.heap, actor_of: |id| replicas.actor_of(id) }
            .arguments(&call.arguments, function)?;
        if !world.is_replicated(actor) {
            return Ok(());
        } else if world.player_owning(actor) != Some(player.id) {
            world.observe(|world| {
                Observation::Refused(actor, world.dispatch(actor, function), player.name.clone())
            });
        } else if world.holds_on_owner(actor, rule) {
            world.receive_call(&RemoteCall { actor, function, arguments });
        }
        Ok(())
    }

    fn close(&mut self, seat: usize, reason: Option<String>) {
        let Some(mut connection) = self.seats[seat].take() else { return };
        self.replicas.vacate(seat);
        if let Some(player) = &connection.player {
            self.world.logout(player.id);
        }
        if let Some(reason) = &reason {
            connection.outbound.send_alone(
                Traffic::Reliable,
                &ToClient::Goodbye { is_refusal: true, reason: reason.clone() },
            );
        }
        let (name, farewell) =
            (connection.player.map(|player| player.name), connection.outbound.take());
        self.events.push_back(ServerEvent::Closed {
            connection: connection.id,
            name,
            reason,
            farewell,
        });
    }

    /// Tells every client that the server is stopping. No script runs.
    pub fn say_goodbye(&mut self) {
        for connection in self.seats.iter_mut().flatten() {
            connection.outbound.send_alone(
                Traffic::Reliable,
                &ToClient::Goodbye {
                    is_refusal: false,
                    reason: "the server has stopped".to_owned(),
                },
            );
        }
    }

    /// Ends the tick: works out what each client is to be sent. The server's clock reads `now`,
    /// which on a real one is a little later than the tick's time.
    pub fn end_tick(&mut self, now: Time) {
        let outbox = std::mem::take(&mut self.world.host.outbox);
        self.answer_clocks(now);
        if self.world.is_server() {
            self.replicate(&outbox);
            // Opens have gone before calls, and closes go after them.
            outbox.iter().for_each(|outgoing| self.send_event(outgoing));
            for connection in self.seats.iter_mut().flatten() {
                connection.ended_now.clear();
                std::mem::take(&mut connection.closes)
                    .iter()
                    .for_each(|message| connection.outbound.send(Traffic::Reliable, message));
            }
            self.replicas.forget_destroyed(&outbox);
        }
        self.world.end_tick();
    }

    fn answer_clocks(&mut self, now: Time) {
        for connection in self.seats.iter_mut().flatten() {
            for (probe, received) in std::mem::take(&mut connection.probes) {
                connection.outbound.send(
                    Traffic::Clock,
                    &ToClient::ProbeReply { probe, received, held: now - received },
                );
            }
            if let Some(player) = connection.player.as_mut().filter(|player| {
                self.setup.clock == ClockMethod::Push && now.meets(player.next_push)
            }) {
                player.next_push += PUSH_INTERVAL;
                connection.outbound.send(Traffic::Reliable, &ToClient::Time(now));
            }
        }
    }

    fn send_event(&mut self, outgoing: &Outgoing) {
        let (world, replicas) = (&self.world, &self.replicas);
        for (seat, connection) in self.seats.iter_mut().enumerate() {
            let Some(Connection { player: Some(player), outbound, ended_now, .. }) = connection
            else {
                continue;
            };
            match outgoing {
                Outgoing::Call(to, call)
                    if *to == Some(player.id)
                        && (replicas.takes_calls(call.actor, seat)
                            || ended_now.contains(&call.actor)) =>
                {
                    let arguments =
                        Encoder { heap: &world.heap, id_of: |actor| net_id(world, actor) }
                            .arguments(call.function, &call.arguments, false);
                    let message = message::Call {
                        actor: NetId(world.serial(call.actor)),
                        function: call.function.0,
                        arguments,
                    };
                    outbound.send(
                        if world.is_reliable(call.function) {
                            Traffic::Reliable
                        } else {
                            Traffic::Events
                        },
                        &ToClient::Call(message),
                    );
                }
                Outgoing::Cue { actor, cue, except }
                    if *except != Some(player.id) && replicas.takes_calls(*actor, seat) =>
                {
                    outbound.send(
                        Traffic::Reliable,
                        &ToClient::Cue(NetId(world.serial(*actor)), cue.clone()),
                    );
                }
                Outgoing::Sound { actor, path, location, reach, except }
                    if *except != Some(player.id)
                        && (*location - player.viewpoint).size() <= *reach =>
                {
                    outbound.send(
                        Traffic::Events,
                        &ToClient::Sound { actor: actor.clone(), path: path.clone() },
                    );
                }
                _ => {}
            }
        }
    }

    /// The packets for one client, in the order to send them.
    pub fn take_packets(&mut self, id: ConnectionId) -> Vec<Packet> {
        self.connection(id).map_or(Vec::new(), |connection| connection.outbound.take())
    }

    pub fn poll_event(&mut self) -> Option<ServerEvent> {
        self.events.pop_front()
    }
}

fn net_id(world: &World, actor: ObjId) -> Option<NetId> {
    Some(NetId(world.serial(actor))).filter(|id| id.0 != 0)
}

/// Takes the same time wherever two secrets of one length differ.
fn is_same_secret(given: &str, wanted: &str) -> bool {
    wanted.is_empty()
        || (given.len() == wanted.len()
            && given.bytes().zip(wanted.bytes()).fold(0, |differs, (a, b)| differs | (a ^ b)) == 0)
}
