//! How much a server takes from its clients, and what it does about one that goes too far.
//!
//! A real server drops such a client. In virtual time the run goes on, and the server warns once
//! for each connection and limit, so that a script's author hears of it before the players do.
//! A game's own engine has a limit of another kind, the size of its packets, which is only ever
//! warned of.

use super::connection::Connection;
use super::{ConnectionId, Server, find_connection};
use crate::heap::{ObjId, Value};
use crate::net::{BACKLOG_BYTES_MAX, CLIENT_PACKET_BYTES_MAX};
use crate::schema::FieldId;
use crate::source::Set;
use crate::time::Time;
use crate::trace::{EventData, EventKind};
use crate::world::{GAME_PACKET_BYTES_MAX, World, bytes_in_game_packet};

/// How much a server takes from its clients.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub players: usize,
    /// The messages of any kind that a client may send a second. A burst may have five times this.
    pub messages_per_second: u32,
    /// A client that goes too far is only warned of.
    pub only_warns: bool,
    /// A client that asks for a name in use is not refused at once. The driver is asked first, as
    /// it may find that the other has crashed.
    pub judges_rivals: bool,
}

impl Limits {
    /// The limits for a game whose fastest machine has that tick rate. A client may send ten
    /// messages a tick, counting at least 50 ticks a second. Its acknowledgements and probes take
    /// at most two of the ten.
    pub fn usual(players: usize, tick_rate: f64) -> Limits {
        let messages_per_second = (tick_rate.max(50.0) * 10.0) as u32;
        Limits { players, messages_per_second, only_warns: false, judges_rivals: false }
    }

    /// The usual limits as virtual time has them, where they drop nobody.
    pub fn simulated(tick_rate: f64) -> Limits {
        Limits { only_warns: true, ..Limits::usual(usize::MAX, tick_rate) }
    }
}

/// A token bucket of messages, which allows bursts of five seconds' worth.
#[derive(Clone, Copy)]
pub struct Allowance {
    left: f64,
    /// When that was worked out.
    since: Time,
}

impl Allowance {
    pub fn full(now: Time) -> Allowance {
        Allowance { left: f64::INFINITY, since: now }
    }

    /// The same, on a clock that has been set to `now`.
    pub fn restarted(self, now: Time) -> Allowance {
        Allowance { since: now, ..self }
    }

    /// Counts messages, and returns false if they are too many.
    pub fn spend(&mut self, messages: usize, now: Time, limits: Limits) -> bool {
        let rate = f64::from(limits.messages_per_second);
        let refilled = (self.left + (now - self.since).seconds().max(0.0) * rate).min(5.0 * rate);
        *self = Allowance { left: refilled - messages as f64, since: now.max(self.since) };
        self.left >= 0.0
    }
}

/// A limit that a client's connection has gone past.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Excess {
    Messages,
    PacketSize,
    Backlog,
}

impl Excess {
    /// Why a real server drops the client.
    pub fn reason(self, limits: Limits) -> String {
        match self {
            Excess::Messages => {
                format!("more than {} messages a second", limits.messages_per_second)
            }
            Excess::PacketSize => {
                format!("a packet of more than {} KiB", CLIENT_PACKET_BYTES_MAX >> 10)
            }
            Excess::Backlog => {
                format!("more than {} MiB waiting to be sent to it", BACKLOG_BYTES_MAX >> 20)
            }
        }
    }

    fn advice(self) -> &'static str {
        match self {
            Excess::Messages => "Call the server less often",
            Excess::PacketSize => "Send the data in several calls",
            Excess::Backlog => "Send less, or spread it over time",
        }
    }

    /// Traces that a real server would have dropped the client, unless that has been said.
    pub fn warn(self, world: &mut World, connection: &mut Connection, limits: Limits) {
        let Some(player) = &connection.player else { return };
        if connection.excesses.contains(&self) {
            return;
        }
        connection.excesses.push(self);
        let (reason, advice) = (self.reason(limits), self.advice());
        let text = format!("A real server would drop {} for {reason}. {advice}.", player.name);
        world.trace(EventKind::Warn, player.controller, |_| EventData::Limit(text));
    }
}

impl Server {
    /// In virtual time: says how many reliable bytes are on their way to a client. On a real
    /// network the transport keeps this limit itself.
    pub fn check_backlog(&mut self, id: ConnectionId, bytes: usize) {
        if bytes > BACKLOG_BYTES_MAX
            && let Some(connection) = find_connection(&mut self.connections, id)
        {
            Excess::Backlog.warn(&mut self.world, connection, self.setup.limits);
        }
    }
}

/// The variables that have been warned of as too big for a game's packet.
#[derive(Clone, Default)]
pub struct OversizedVariables(Set<FieldId>);

impl OversizedVariables {
    /// Checks a value that is about to be sent. Each variable is warned of once.
    pub fn warn_if_too_big(
        &mut self,
        world: &mut World,
        actor: ObjId,
        field: FieldId,
        value: &Value,
    ) {
        if !matches!(value, Value::Text(_) | Value::List(_)) {
            return;
        }
        let schema = world.schema();
        let bytes = bytes_in_game_packet(schema, schema[field].ty.item(), value);
        if bytes > GAME_PACKET_BYTES_MAX && self.0.insert(field) {
            let text = format!(
                "'{}' takes about {bytes} bytes, and a packet of the game holds about \
                 {GAME_PACKET_BYTES_MAX}. Split it over several variables or array elements.",
                schema.text(schema[field].name)
            );
            world.trace(EventKind::Warn, actor, |_| EventData::Notice(text));
        }
    }
}
