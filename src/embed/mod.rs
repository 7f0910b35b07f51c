//! The public interface: what a game that embeds the library sees.
//!
//! Whatever is exported here is promised for good, so no type of another module shows through it.
//! The one exception is `EventKind`, which the crate exports too.

mod client;
mod drawing;
mod dynamic;
mod error;
mod events;
mod geometry;
mod lending;
mod natives;
mod server;
mod settings;
mod sources;
mod values;
mod world;

pub use client::Client;
pub use drawing::{Animation, Changes, ListedVariable, Variable};
pub use dynamic::{Struct, Value};
pub use error::{Diagnostic, Error};
pub use events::Event;
pub use geometry::{Geometry, Hit, Sweep};
pub use natives::{NativeFn, Natives, Out};
pub use server::{ConnectionId, News, Server};
pub use settings::{Mode, Settings};
pub use sources::{Game, Program, Sources};
pub use values::{Arguments, FromScript, IntoScript, Name, Object, Rotator, Vector};
pub use world::World;

use crate::net::{self, Traffic};

/// Bytes for the other side of a connection, which must get them in one piece.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Packet {
    /// Reliable packets must arrive exactly once, in the order sent. The others may be lost or come
    /// out of order, and fit in [`Settings::datagram_bytes`].
    pub is_reliable: bool,
    /// What to hand to [`Server::receive`] or [`Client::receive`].
    pub bytes: Vec<u8>,
}

impl Packet {
    fn new(packet: net::Packet) -> Packet {
        Packet { is_reliable: packet.traffic == Traffic::Reliable, bytes: packet.bytes }
    }
}
