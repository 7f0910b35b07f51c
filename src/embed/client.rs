//! A player's machine, driven by a game's own loop and transport.

use super::{Error, Game, Packet, Settings, World};
use crate::net::{self, PLAYER_NAME_RULE, ProtocolError, is_player_name};
use crate::time::{TickRate, Time};

/// A player's machine, with copies of the server's actors.
///
/// Call [`Client::tick`] at [`Settings::tick_rate`] from the start, and carry its packets. Its ticks are its clock,
/// so after a hitch make up for those that were missed.
pub struct Client {
    inner: net::Client,
    rate: TickRate,
    ticks: i64,
    /// The tick in which its world started.
    start: i64,
}

impl Client {
    /// A client whose first packets ask to join under `name`, which is a word of up to 32 letters, digits and `_`.
    pub fn new(game: &Game, settings: &Settings, name: &str) -> Result<Client, Error> {
        if !is_player_name(name) {
            return Err(Error::new(format!(
                "no player can be called `{name}`: use {PLAYER_NAME_RULE}"
            )));
        }
        let mut plan = settings.plan(game)?;
        name.clone_into(&mut plan.scenario.clients[0].name.value);
        let setup = plan.client_setup(
            0,
            settings.traced.iter().copied().collect(),
            settings.password.clone(),
        );
        let mut inner = net::Client::new(plan.game, setup);
        inner.set_datagram_bytes_max(settings.datagram_bytes);
        Ok(Client { inner, rate: TickRate(settings.tick_rate), ticks: 0, start: 0 })
    }

    /// Its actors, once the server has let it in and its clock is set.
    pub fn world(&mut self) -> Option<World<'_>> {
        self.inner.world.as_mut().map(World)
    }

    /// Runs one tick. It fails if the server has refused or dropped this client, or has broken the protocol, or if
    /// scripts hold more than [`Settings::max_memory_bytes`]. The client is of no more use then.
    pub fn tick(&mut self) -> Result<(), Error> {
        if let Some(goodbye) = &self.inner.goodbye {
            return Err(Error::new(format!(
                "the server has closed the connection: {}",
                goodbye.reason
            )));
        }
        let wall = self.next_time();
        self.ticks += 1;
        if self.inner.world.is_some() {
            self.inner
                .begin_tick(self.rate.time_of(self.ticks - self.start), wall)
                .map_err(broken)?;
            self.inner.world.iter_mut().for_each(|world| world.tick_actors());
        } else if self.inner.is_ready() {
            self.start = self.ticks;
            self.inner.start(wall);
        }
        self.inner.end_tick(wall);
        self.world().map_or(Ok(()), |world| world.check_memory())
    }

    fn next_time(&self) -> Time {
        self.rate.time_of(self.ticks + 1)
    }

    /// Takes the bytes of one of the server's packets, for the next tick.
    pub fn receive(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.inner.handle_packet(self.next_time(), bytes).map_err(broken)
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

fn broken(error: ProtocolError) -> Error {
    Error::new(format!("the server has broken the protocol: {error}"))
}
