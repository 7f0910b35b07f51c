//! The machine with authority, driven by a game's own loop and transport.

use super::{Error, Game, Mode, Object, Packet, Settings, World};
use crate::net::{self, Limits, PLAYER_NAME_RULE, ServerEvent, is_player_name};
use crate::time::{TickRate, Time};
use crate::world::Login;

/// The machine that has authority over the actors, with any number of clients.
///
/// It has no clock, thread or socket: call [`Server::tick`] at [`Settings::tick_rate`], and carry its packets.
pub struct Server {
    inner: net::Server,
    settings: Settings,
    login: Login,
    ticks: i64,
    connections: Vec<ConnectionId>,
    farewells: Vec<(ConnectionId, Packet)>,
    news: Vec<News>,
}

/// One connection of a [`Server`]. A client that comes back has another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConnectionId(net::ConnectionId);

/// Who has come or gone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum News {
    /// A client has been let in.
    #[non_exhaustive]
    Joined {
        /// Its connection.
        connection: ConnectionId,
        /// Its player's name.
        name: String,
    },
    /// A connection is over. Send its last packets, and close it.
    #[non_exhaustive]
    Closed {
        /// Which.
        connection: ConnectionId,
        /// Why the server has refused or dropped the client. `None` if that has just left.
        reason: Option<String>,
    },
}

impl Server {
    /// Places the actors, and takes them through `PreBeginPlay` and the other events of start-up.
    pub fn new(game: &Game, settings: &Settings) -> Result<Server, Error> {
        let plan = settings.plan(game)?;
        let players = if settings.mode == Mode::Standalone { 0 } else { settings.max_clients };
        let mut limits = Limits::usual(players, settings.tick_rate);
        limits.messages_per_second =
            settings.max_messages_per_second.unwrap_or(limits.messages_per_second);
        let inner = plan.start_server(
            settings.traced.iter().copied().collect(),
            settings.password.clone(),
            limits,
        );
        let (connections, farewells, news) = Default::default();
        Ok(Server {
            inner,
            settings: settings.clone(),
            login: plan.stranger,
            ticks: 0,
            connections,
            farewells,
            news,
        })
    }

    /// Its actors.
    pub fn world(&mut self) -> World<'_> {
        World(&mut self.inner.world)
    }

    /// Lets in the one player who sits at a listen server or a standalone game, and gives that one's controller.
    pub fn add_local_player(&mut self, name: &str) -> Result<Object, Error> {
        let world = &mut self.inner.world;
        if self.settings.mode == Mode::Dedicated || world.local_controller().is_some() {
            return Err(Error::new(
                "one player can sit at a server, if its `mode` is not `Dedicated`",
            ));
        } else if !is_player_name(name) || world.controller_of(name).is_some() {
            return Err(Error::new(format!(
                "no further player can be called `{name}`: use {PLAYER_NAME_RULE}"
            )));
        }
        let (_, controller) = world
            .login(&Login { name: name.to_owned(), ..self.login.clone() }, false)
            .map_err(Error::new)?;
        Ok(Object::new(&world.heap, controller))
    }

    /// Runs one tick: what has arrived, then the actors, then replication. It fails only if scripts hold more than
    /// [`Settings::max_memory_bytes`].
    pub fn tick(&mut self) -> Result<(), Error> {
        let now = self.next_time();
        self.ticks += 1;
        self.inner.begin_tick(now);
        self.inner.world.tick_actors();
        self.inner.end_tick(now);
        while let Some(event) = self.inner.poll_event() {
            self.news.push(match event {
                ServerEvent::Joined { connection, name } => {
                    News::Joined { connection: ConnectionId(connection), name }
                }
                ServerEvent::Closed { connection, reason, farewell, .. } => {
                    let connection = ConnectionId(connection);
                    self.connections.retain(|&other| other != connection);
                    self.farewells.extend(
                        farewell.into_iter().map(|packet| (connection, Packet::new(packet))),
                    );
                    News::Closed { connection, reason }
                }
            });
        }
        self.world().check_memory()
    }

    fn next_time(&self) -> Time {
        TickRate(self.settings.tick_rate).time_of(self.ticks + 1)
    }

    /// Says that a client has connected. It joins once its first packets have come.
    pub fn connect(&mut self) -> ConnectionId {
        let id = self.inner.connect();
        self.inner.set_capacity(id, self.settings.datagram_bytes, usize::MAX);
        self.connections.push(ConnectionId(id));
        ConnectionId(id)
    }

    /// Ends a connection in the next tick, and tells the client the reason, if there is one. The server has no
    /// time-out of its own, so call this too when a client has gone silent.
    pub fn disconnect(&mut self, connection: ConnectionId, reason: Option<&str>) {
        self.inner.disconnect(connection.0, reason.map(str::to_owned));
    }

    /// Takes the bytes of a client's packet, for the next tick. Whatever they are, they can end only that connection.
    pub fn receive(&mut self, from: ConnectionId, bytes: &[u8]) {
        self.inner.handle_packet(from.0, self.next_time(), bytes);
    }

    /// The packets to send since the last call, in order.
    pub fn take_packets(&mut self) -> Vec<(ConnectionId, Packet)> {
        let mut packets = std::mem::take(&mut self.farewells);
        for &to in &self.connections {
            packets.extend(
                self.inner.take_packets(to.0).into_iter().map(|packet| (to, Packet::new(packet))),
            );
        }
        packets
    }

    /// Who has come or gone since the last call.
    pub fn take_news(&mut self) -> Vec<News> {
        std::mem::take(&mut self.news)
    }
}
