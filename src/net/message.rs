//! The messages of the protocol. A packet is any number of them, each encoded by postcard.
//!
//! Script values stay bytes here, since reading them takes the types of a program.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::handshake::Fingerprint;
use super::{ClockMethod, DATAGRAM_BYTES_MAX, Packet, ProtocolError, Traffic};
use crate::time::Time;
use crate::world::Cue;

/// Changes with any change to the messages.
pub const PROTOCOL_VERSION: u32 = 1;

/// An actor of the server, on every connection and for good.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct NetId(pub u64);

/// One copy of an actor on one client. They count up, so an update for an earlier copy can
/// never reach a later one.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ChannelId(pub u64);

/// Counts the messages with updates on one connection, from 1.
pub type Sequence = u64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToServer {
    /// First in every version of the protocol, so that any server can refuse any client in words.
    Version(u32),
    Hello {
        name: String,
        password: String,
        fingerprint: Fingerprint,
    },
    Leave,
    Call(Call),
    /// The latest runs of updates that have arrived: the last of each, and how many before it.
    Acknowledge(Vec<(Sequence, u64)>),
    Probe(u16),
    /// A call that has the next key, the client's `Level.ServerTime` at it, and the calls made in it.
    Predict {
        call: Call,
        time: Time,
        calls: Vec<Call>,
    },
}

impl ToServer {
    /// How many messages it counts as, against a client's limit.
    pub fn cost(&self) -> usize {
        if let ToServer::Predict { calls, .. } = self { 1 + calls.len() } else { 1 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToClient {
    /// The server ends the connection, for this reason. First in every version of the protocol.
    Goodbye {
        is_refusal: bool,
        reason: String,
    },
    Welcome {
        tick_rate: f64,
        uptime: Time,
        clock: ClockMethod,
    },
    /// The actors opened in one tick, in list order.
    Opens(Vec<Open>),
    /// `key` is the last prediction whose effects the values include.
    Updates {
        sequence: Sequence,
        key: u32,
        updates: Vec<Update>,
    },
    TearOff(Update),
    Close(ChannelId),
    Call(Call),
    Sound {
        actor: String,
        path: String,
    },
    /// The server's time when the probe came, and how much later this left.
    ProbeReply {
        probe: u16,
        received: Time,
        held: Time,
    },
    /// The server's time, for the push clock.
    Time(Time),
    /// For the next keys, in order, with the exact values that those calls wrote. The first on a
    /// connection may have none: its acknowledgement tells the server the round trip.
    Answers {
        sequence: Sequence,
        verdicts: Vec<Verdict>,
        updates: Vec<Update>,
    },
    Cue(NetId, Cue),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub is_accepted: bool,
    /// The class of each replicated actor that the call spawned, and its id if this client gets it.
    pub twins: Vec<(u32, Option<NetId>)>,
    pub destroyed: Vec<NetId>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Open {
    pub actor: NetId,
    /// `None` for a placed actor that the client has kept.
    pub birth: Option<Birth>,
    pub first: Update,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Birth {
    pub class: u32,
    pub name: String,
    pub role: u8,
    pub location: [f32; 3],
    /// The high byte of each angle.
    pub rotation: Option<[u8; 3]>,
    pub is_temporary: bool,
    /// It is this client's own controller.
    pub is_controller: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Update {
    pub channel: ChannelId,
    /// For each variable: its index in the class's layout, then its value.
    pub values: SmallVec<[u8; 16]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    pub actor: NetId,
    pub function: u32,
    pub arguments: Vec<u8>,
}

#[inline]
pub fn put<T: Serialize + ?Sized>(bytes: &mut Vec<u8>, value: &T) {
    postcard::serialize_with_flavor(value, Appending(bytes))
        .expect("writing to memory does not fail");
}

/// Unlike a `Write`, it takes a single byte without a call to `memcpy`.
struct Appending<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Appending<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Reads one value off the front of `bytes`.
pub fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Result<T, ProtocolError> {
    let (value, rest) = postcard::take_from_bytes(bytes)
        .map_err(|_| ProtocolError("a message is cut short or malformed"))?;
    *bytes = rest;
    Ok(value)
}

/// The messages of a packet, up to and with the first bad one.
pub fn unpack<T: DeserializeOwned>(
    mut bytes: &[u8],
) -> impl Iterator<Item = Result<T, ProtocolError>> {
    std::iter::from_fn(move || {
        (!bytes.is_empty()).then(|| take(&mut bytes).inspect_err(|_| bytes = &[]))
    })
}

/// Gathers messages into packets.
#[derive(Clone)]
pub struct Outbound {
    packets: Vec<Packet>,
    pub datagram_bytes_max: usize,
}

/// A reliable packet is closed at this size, so that only a single large message makes a large one.
const RELIABLE_BYTES_TARGET: usize = 8 << 10;

impl Outbound {
    pub fn new() -> Outbound {
        Outbound { packets: Vec::new(), datagram_bytes_max: DATAGRAM_BYTES_MAX }
    }

    /// Adds a message. One that is too large for a datagram goes reliably.
    pub fn send(&mut self, traffic: Traffic, message: &impl Serialize) {
        let mut bytes = Vec::new();
        put(&mut bytes, message);
        let traffic =
            if bytes.len() > self.datagram_bytes_max { Traffic::Reliable } else { traffic };
        let room = if traffic == Traffic::Reliable {
            RELIABLE_BYTES_TARGET
        } else {
            self.datagram_bytes_max
        };
        match self
            .packets
            .last_mut()
            .filter(|last| last.traffic == traffic && last.bytes.len() + bytes.len() <= room)
        {
            Some(last) => last.bytes.append(&mut bytes),
            None => self.packets.push(Packet { traffic, bytes }),
        }
    }

    /// Adds a message as a packet of its own.
    pub fn send_alone(&mut self, traffic: Traffic, message: &impl Serialize) {
        let mut bytes = Vec::with_capacity(DATAGRAM_BYTES_MAX);
        put(&mut bytes, message);
        self.packets.push(Packet { traffic, bytes });
    }

    pub fn take(&mut self) -> Vec<Packet> {
        std::mem::take(&mut self.packets)
    }
}
