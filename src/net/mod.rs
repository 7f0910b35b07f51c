//! Turns worlds into bytes and back: replication, calls and the shared clock.
//!
//! A [`Server`] and a [`Client`] are the two kinds of endpoint. Each owns a world and the order of
//! its tick. A driver gives it its packets and its time, and carries the packets that it makes,
//! as reliable ordered messages and unreliable datagrams. Two endpoints share nothing but those
//! bytes, which `docs/wire-format.md` describes.

mod baseline;
mod client;
mod clock;
mod codec;
mod driver;
mod handshake;
mod message;
mod packet;
mod server;
mod slots;
mod tags;
mod waypoints;
mod wiretap;

pub use client::{Client, ClientError, ClientSetup, ClientTick, Goodbye, StartRule};
pub use clock::ClockMethod;
pub use driver::{NoHooks, TickHooks};
pub use handshake::{Fingerprint, PLAYER_NAME_RULE, is_player_name};
pub use packet::{
    BACKLOG_BYTES_MAX, CLIENT_PACKET_BYTES_MAX, DATAGRAM_BYTES_MAX, Packet, Packets, ProtocolError,
    Traffic,
};
pub use server::{
    ConnectionId, KICK_REASON, Limits, SAVE_BYTES_MAX, SAVE_MAGIC, Server, ServerEvent,
    ServerSetup, SharedStart, Standing, name_in_use,
};
pub use tags::{PacketTag, TaggedCall};
pub use wiretap::{Cargo, PacketItem, Wiretap};
