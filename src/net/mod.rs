//! Worlds to bytes and back: replication, calls and the shared clock.
//!
//! A [`Server`] and a [`Client`] are handed their packets and their time, and share nothing
//! else. Whoever drives them provides reliable ordered messages and unreliable datagrams.
//! `docs/wire-format.md` describes the bytes.

mod client;
mod clock;
mod codec;
mod handshake;
mod layout;
mod message;
mod server;
mod slots;

pub use client::{Client, ClientSetup, Goodbye};
pub use clock::ClockMethod;
pub use handshake::{Fingerprint, PLAYER_NAME_RULE, is_player_name};
pub use layout::{Layout, Layouts};
pub use server::{ConnectionId, Limits, Server, ServerEvent, ServerSetup};

/// The most bytes in a datagram, unless the transport says otherwise.
pub const DATAGRAM_BYTES_MAX: usize = 1100;

/// What a packet carries. All but the first kind go as datagrams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traffic {
    Reliable,
    Updates,
    /// Unreliable calls, and sounds.
    Events,
    Acknowledgements,
    Clock,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet {
    pub traffic: Traffic,
    pub bytes: Vec<u8>,
}

/// The other side has sent something that no honest one would.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ProtocolError(pub &'static str);
