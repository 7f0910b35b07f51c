//! What an endpoint hands to its transport, and the error for bytes that make no sense.
//!
//! A packet is opaque to the transport, which only has to know whether it must be reliable.

use smallvec::SmallVec;

/// The most bytes in a datagram, unless the transport says otherwise.
pub const DATAGRAM_BYTES_MAX: usize = 1100;

/// The largest reliable packet from a client. A hello fits that lists a thousand long class names.
pub const CLIENT_PACKET_BYTES_MAX: usize = 256 << 10;

/// The most reliable bytes that may wait to be sent. All that a new client is first sent must fit,
/// since that is one message.
pub const BACKLOG_BYTES_MAX: usize = 8 << 20;

/// What a packet carries. All but the first kind go as datagrams, which may be lost or reordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Traffic {
    /// Messages that must arrive exactly once, and in order.
    Reliable,
    /// The values of replicated variables.
    Updates,
    /// Unreliable calls, and sounds.
    Events,
    Acknowledgements,
    /// Clock probes and their replies.
    Clock,
    /// Calls that a client sends again, in case their reliable packets are late.
    Repeats,
    /// The waypoints of interpolated actors.
    Paths,
}

impl Traffic {
    /// How a replicated call travels.
    pub fn of_call(is_reliable: bool) -> Traffic {
        if is_reliable { Traffic::Reliable } else { Traffic::Events }
    }
}

/// One or more whole messages, which the other side must get in one piece.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Packet {
    pub traffic: Traffic,
    pub bytes: Vec<u8>,
}

/// What an endpoint has for one connection in one tick, which is seldom more than a few.
pub type Packets = SmallVec<[Packet; 3]>;

/// The other side has sent something that no honest one would.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ProtocolError(pub &'static str);
