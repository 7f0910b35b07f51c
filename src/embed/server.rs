//! The machine with authority, driven by a game's own loop and transport.
//!
//! This is a thin driver around `net::Server`. Its only clock is the count of its ticks, and a
//! packet counts as having arrived at the time of the next one.

use std::any::Any;

use super::lending::lend;
use super::{Error, Game, Mode, Object, Packet, Settings, World};
use crate::config::{MachineConfig, SERVER_NAME};
use crate::net::{
    self, ClockMethod, Fingerprint, Limits, NoHooks, PLAYER_NAME_RULE, ServerEvent, ServerSetup,
    is_player_name,
};
use crate::time::{TickRate, Time};

/// The machine that has authority over the actors, with any number of clients.
///
/// It has no clock, thread or socket: call [`Server::tick`] at [`Settings::tick_rate`], and carry
/// its packets.
pub struct Server {
    inner: net::Server,
    settings: Settings,
    /// How many ticks it has run.
    ticks: i64,
    /// The connections that are open, oldest first.
    connections: Vec<ConnectionId>,
    /// The last packets of connections that have closed, until the game takes them.
    farewells: Vec<(ConnectionId, Packet)>,
    news: Vec<News>,
}

/// One connection of a [`Server`]. A client that comes back has another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ConnectionId(net::ConnectionId);

/// Who has come or gone, and which level has started.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum News {
    /// A client has been let in. That happens again in each new level.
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
        /// The connection that is over.
        connection: ConnectionId,
        /// Why the server has refused or dropped the client. It is `None` if the client just left.
        reason: Option<String>,
    },
    /// Scripts have started a new level, as with `Level.ServerTravel`. Every [`Object`] of the old
    /// one is gone, and the clients are joining again on the connections that they have.
    #[non_exhaustive]
    Travelled {
        /// The name of the new map.
        map: String,
    },
}

impl Server {
    /// Places the actors, and takes them through `PreBeginPlay` and the other events of start-up.
    pub fn new(game: &Game, settings: &Settings) -> Result<Server, Error> {
        let (config, setup) = resolve(game, settings)?;
        Ok(Server::around(net::Server::start(config, setup), settings))
    }

    /// Goes on from the bytes that [`Server::save`] has given, perhaps under other scripts. It also
    /// gives a sentence for each thing that could not be restored as it was.
    ///
    /// A remote player waits in the world for the next client of that name.
    pub fn restore(
        game: &Game,
        settings: &Settings,
        bytes: &[u8],
    ) -> Result<(Server, Vec<String>), Error> {
        let (config, setup) = resolve(game, settings)?;
        let (inner, notes) = net::Server::restore(config, setup, bytes)
            .map_err(|why| Error::new(format!("the world cannot be restored: {why}")))?;
        Ok((Server::around(inner, settings), notes))
    }

    fn around(inner: net::Server, settings: &Settings) -> Server {
        Server {
            ticks: inner.last_tick(),
            inner,
            settings: settings.clone(),
            connections: Vec::new(),
            farewells: Vec::new(),
            news: Vec::new(),
        }
    }

    /// The whole world as bytes, with its states, waits, timers, animations and random numbers. It
    /// fails only if its strings, which may share memory here, are too large when each is whole.
    pub fn save(&self) -> Result<Vec<u8>, Error> {
        self.inner.save().map_err(|why| Error::new(format!("the world cannot be saved: {why}")))
    }

    /// Goes on with other scripts, and gives a sentence for each thing that has changed for the
    /// actors, such as a wait that has started again. After an error the old scripts go on.
    ///
    /// Every [`Object`] is gone then, so find the actors again by name. The clients stay, and each
    /// needs the same scripts through [`Client::reload`](super::Client::reload).
    pub fn reload(&mut self, game: &Game) -> Result<Vec<String>, Error> {
        let (config, setup) = resolve(game, &self.settings)?;
        let result = self.inner.reload(&config, setup);
        result.map_err(|why| Error::new(format!("the old scripts go on running, because {why}")))
    }

    /// Its actors.
    pub fn world(&mut self) -> World<'_> {
        World(&mut self.inner.world)
    }

    /// Lets in the one player who sits at a listen server or a standalone game, and gives that
    /// player's controller.
    pub fn add_local_player(&mut self, name: &str) -> Result<Object, Error> {
        let login = self.inner.login_for(name.to_owned());
        let world = &self.inner.world;
        if self.settings.mode == Mode::Dedicated || world.local_controller().is_some() {
            return Err(Error::new(
                "one player can sit at a server, if its `mode` is not `Dedicated`",
            ));
        }
        if !is_player_name(name) || world.controller_of(name).is_some() {
            return Err(Error::new(format!(
                "no further player can be called `{name}`: use {PLAYER_NAME_RULE}"
            )));
        }
        let controller = self.inner.login_host(login).map_err(Error::new)?;
        Ok(Object::new(&self.inner.world.heap, controller))
    }

    /// Runs one tick: what has arrived, then the actors, then replication. It fails only if scripts
    /// hold more than [`Settings::max_memory_bytes`].
    pub fn tick(&mut self) -> Result<(), Error> {
        self.ticks += 1;
        self.inner.tick(self.ticks, &mut NoHooks);
        while let Some(event) = self.inner.poll_event() {
            self.handle_event(event);
        }
        self.world().check_memory()
    }

    /// As [`Server::tick`], and lends `data` to the natives, which get it from [`World::lent`]. It
    /// is moved there and back, and its default stands in for it meanwhile.
    pub fn tick_with<T: Any + Default + Send>(&mut self, data: &mut T) -> Result<(), Error> {
        lend(self, |server| server.inner.world.lent(), data, Server::tick)
    }

    fn handle_event(&mut self, event: ServerEvent) {
        match event {
            ServerEvent::Joined { connection, name } => {
                self.news.push(News::Joined { connection: ConnectionId(connection), name });
            }
            ServerEvent::Recalled { .. } | ServerEvent::Contested { .. } => {}
            ServerEvent::Travelled { map } => self.news.push(News::Travelled { map }),
            ServerEvent::Closed { connection, reason, farewell, .. } => {
                let connection = ConnectionId(connection);
                self.connections.retain(|&other| other != connection);
                for packet in farewell {
                    self.farewells.push((connection, Packet::new(packet)));
                }
                self.news.push(News::Closed { connection, reason });
            }
        }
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

    /// Ends a connection in the next tick, and tells the client the reason, if there is one. The
    /// server has no time-out of its own, so call this too when a client has gone silent.
    pub fn disconnect(&mut self, connection: ConnectionId, reason: Option<&str>) {
        self.inner.disconnect(connection.0, reason.map(str::to_owned));
    }

    /// Takes the bytes of a client's packet, for the next tick. Whatever they are, they can end
    /// only that connection.
    pub fn receive(&mut self, from: ConnectionId, bytes: &[u8]) {
        self.inner.handle_packet(from.0, self.next_time(), bytes, None);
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

fn resolve(game: &Game, settings: &Settings) -> Result<(MachineConfig, ServerSetup), Error> {
    let (config, default_login) = settings.resolve(game, SERVER_NAME, settings.mode.net_mode())?;
    let players = if settings.mode == Mode::Standalone { 0 } else { settings.max_clients };
    let mut limits = Limits::usual(players, settings.tick_rate);
    if let Some(most) = settings.max_messages_per_second {
        limits.messages_per_second = most;
    }
    let setup = ServerSetup {
        fingerprint: Fingerprint::new(config.game.program(), &config.level),
        clock: ClockMethod::RoundTrip,
        logins: Vec::new(),
        default_login,
        limits,
    };
    Ok((config, setup))
}
