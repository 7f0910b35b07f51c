//! A player's machine, driven by a game's own loop and transport.
//!
//! This is a thin driver around `net::Client`. Its only clock is the count of its ticks, and a
//! packet counts as having arrived at the time of the next one.

use std::any::Any;

use super::lending::lend;
use super::{Error, Game, Packet, Settings, World};
use crate::net::{
    self, ClientError, ClientSetup, Fingerprint, NoHooks, PLAYER_NAME_RULE, StartRule,
    is_player_name,
};
use crate::time::{TickRate, Time};
use crate::trace::printable;
use crate::world::NetMode;

/// A player's machine, with copies of the server's actors.
///
/// Call [`Client::tick`] at [`Settings::tick_rate`] from the start, and carry its packets. Its
/// ticks are its clock, so after a hitch make up for those that were missed.
pub struct Client {
    inner: net::Client,
    settings: Settings,
    name: String,
    /// How many ticks it has run.
    ticks: i64,
}

impl Client {
    /// A client whose first packets ask to join under `name`, which is a word of up to 32 letters,
    /// digits and `_`.
    pub fn new(game: &Game, settings: &Settings, name: &str) -> Result<Client, Error> {
        if !is_player_name(name) {
            return Err(Error::new(format!(
                "no player can be called `{name}`: use {PLAYER_NAME_RULE}"
            )));
        }
        let (config, _) = settings.resolve(game, name, NetMode::Client)?;
        let setup = ClientSetup {
            fingerprint: Fingerprint::new(config.game.program(), &config.level),
            start: StartRule::AfterReady(Time::ZERO),
            arrival_spread: Time::ZERO,
        };
        let mut inner = net::Client::new(config, setup);
        inner.set_datagram_bytes_max(settings.datagram_bytes);
        Ok(Client { inner, settings: settings.clone(), name: name.to_owned(), ticks: 0 })
    }

    /// Its actors, once the server has let it in and its clock is set. When the server travels
    /// there is none for a moment, and then a new one.
    pub fn world(&mut self) -> Option<World<'_>> {
        self.inner.world.as_mut().map(World)
    }

    /// Runs one tick. It fails if the server has refused or dropped this client, or has broken the
    /// protocol, or if scripts have disconnected or hold more than
    /// [`Settings::max_memory_bytes`]. The client is of no more use then.
    pub fn tick(&mut self) -> Result<(), Error> {
        // A game has no last tick to wait for, so a server that has just stopped ends it too.
        if let Some(goodbye) = self.inner.goodbye() {
            return Err(connection_closed(&goodbye.reason));
        }
        let wall = self.next_time();
        self.ticks += 1;
        self.inner.tick(self.ticks, wall, &mut NoHooks).map_err(client_error)?;
        self.world().map_or(Ok(()), |world| world.check_memory())
    }

    /// As [`Client::tick`], and lends `data` as [`Server::tick_with`](super::Server::tick_with)
    /// does.
    pub fn tick_with<T: Any + Default + Send>(&mut self, data: &mut T) -> Result<(), Error> {
        lend(self, |client| client.inner.lent(), data, Client::tick)
    }

    /// Keeps other scripts ready. It goes on with them once the server has
    /// [reloaded](super::Server::reload) the same, whether that is before this call or after it.
    pub fn reload(&mut self, game: &Game) -> Result<(), Error> {
        let (config, _) = self.settings.resolve(game, &self.name, NetMode::Client)?;
        let fingerprint = Fingerprint::new(config.game.program(), &config.level);
        self.inner.offer_scripts(config, fingerprint);
        Ok(())
    }

    /// If the server has reloaded scripts that this client lacks: how they differ. Its world stands
    /// still until [`Client::reload`] is given them.
    pub fn missing_scripts(&self) -> Option<String> {
        self.inner.missing_scripts().map(|difference| printable(&difference).into_owned())
    }

    /// If it has gone on with the server's new scripts since the last call: a sentence for each
    /// thing that has changed for its actors. Every [`Object`](super::Object) is gone then.
    pub fn take_reload(&mut self) -> Option<Vec<String>> {
        self.inner.take_reload_notes()
    }

    fn next_time(&self) -> Time {
        TickRate(self.settings.tick_rate).time_of(self.ticks + 1)
    }

    /// Takes the bytes of one of the server's packets, for the next tick.
    pub fn receive(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let result = self.inner.handle_packet(self.next_time(), bytes, None);
        result.map_err(|error| client_error(error.into()))
    }

    /// The packets to send since the last call, in order.
    pub fn take_packets(&mut self) -> Vec<Packet> {
        self.inner.take_packets().into_iter().map(Packet::new).collect()
    }

    /// Leaves the game, and gives the last packets to send.
    pub fn leave(mut self) -> Vec<Packet> {
        self.inner.leave();
        self.take_packets()
    }
}

fn client_error(error: ClientError) -> Error {
    match error {
        ClientError::Rejected(reason) => connection_closed(&reason),
        ClientError::Left => Error::new("its scripts have left the game"),
        ClientError::Protocol(error) => {
            Error::new(format!("the server has broken the protocol: {error}"))
        }
    }
}

fn connection_closed(reason: &str) -> Error {
    Error::new(format!("the server has closed the connection: {reason}"))
}
