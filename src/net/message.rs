//! The messages of the protocol. A packet is any number of them, each encoded by postcard.
//!
//! Script values stay bytes here, since reading them takes the types of a program: `codec` does
//! that. The order of variants and fields below is the wire format, so a change to it must raise
//! [`PROTOCOL_VERSION`].

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::handshake::Fingerprint;
use super::waypoints::{ExactWaypoint, PathUpdate};
use super::{ClockMethod, DATAGRAM_BYTES_MAX, Packet, Packets, ProtocolError, Traffic};
use crate::time::Time;
use crate::world::{ForwardedPlayback, SentSound};

/// A server refuses a client that speaks another version.
pub const PROTOCOL_VERSION: u32 = 3;

/// Most messages fit in a buffer of this size, which then never has to grow.
const TYPICAL_MESSAGE_BYTES: usize = 256;

/// Names an actor of the server. It is the same on every connection, and is never used again.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct NetId(pub u64);

/// Names one copy of an actor on one client. Ids count up, so an update for an earlier copy
/// can never reach a later one.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct ChannelId(pub u64);

/// Numbers the messages with updates on one connection, from 1.
pub type Sequence = u64;

/// A message from a client.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToServer {
    /// This is the first variant in every version of the protocol, so that any server can tell
    /// any client why it is refused.
    Version(u32),
    /// Asks to join the game.
    Hello {
        name: String,
        password: String,
        fingerprint: Fingerprint,
    },
    Leave,
    Call(CallMessage),
    /// The latest runs of sequence numbers that have arrived. Each is given as its last number,
    /// and how many come before that.
    Acknowledge(SmallVec<[(Sequence, u64); 2]>),
    /// Asks for the server's time. The number pairs the reply with it.
    Probe(u16),
    Timed(TimedCall),
    /// The rest of the packet belongs to this visit. A packet without it belongs to the first, 0.
    Visit(u32),
    /// Asks to leave the game and join it again.
    Rejoin,
    Repeats(Repeats),
}

impl ToServer {
    /// How many messages it counts as, against a client's limit.
    pub fn cost(&self) -> usize {
        match self {
            ToServer::Timed(timed) => 1 + timed.request.inner_calls().len(),
            _ => 1,
        }
    }
}

/// What a client asks for, with when it has asked and what it saw then.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TimedCall {
    pub request: CallRequest,
    /// The client's shared clock.
    pub time: Time,
    /// How far its view time was behind that, in microseconds.
    pub view_delay: u32,
}

/// The last two take the next prediction key. Their `calls` are the replicated ones made in them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum CallRequest {
    Replicated(CallMessage),
    Predicted {
        call: CallMessage,
        calls: Vec<CallMessage>,
    },
    /// A turn in the predicted state that the call with the key `entry` has entered.
    Turn {
        actor: NetId,
        entry: u32,
        elapsed: Time,
        calls: Vec<CallMessage>,
    },
}

impl CallRequest {
    pub fn inner_calls(&self) -> &[CallMessage] {
        match self {
            CallRequest::Replicated(_) => &[],
            CallRequest::Predicted { calls, .. } | CallRequest::Turn { calls, .. } => calls,
        }
    }
}

/// A client's latest **ordered calls**: its predictions and its reliable calls. Each has also been
/// sent reliably, and the server runs whichever copy comes first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Repeats {
    /// The client's shared clock, and how many ordered calls it has made by then.
    pub time: Time,
    pub count: u64,
    /// The last of those, newest first.
    pub calls: Vec<RepeatedCall>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RepeatedCall {
    pub request: RepeatedRequest,
    /// How much older it is than the one before it in the list, or than the list.
    pub age: Time,
    /// How much longer its view delay is than that one's, or than 0.
    pub view_delay: i32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum RepeatedRequest {
    New(CallRequest),
    /// The same as the one at that index of the list. A key that is held makes many such.
    Same(u8),
}

/// A message from the server.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ToClient {
    /// The server ends the connection. This is the first variant in every version of the protocol.
    Goodbye {
        is_refusal: bool,
        reason: String,
    },
    /// The client has been admitted to the game.
    Welcome {
        tick_rate: f64,
        uptime: Time,
        clock: ClockMethod,
        map: String,
    },
    /// The actors that became relevant to the client in one tick, oldest first.
    Opens(Vec<Open>),
    /// New values of variables. `key` is the last prediction whose effects the values include.
    Updates {
        sequence: Sequence,
        key: u32,
        updates: Vec<Update>,
    },
    /// The last values of an actor, whose copy then lives on by itself.
    TearOff(Update),
    /// The actor has been destroyed, or is no longer relevant.
    Close(ChannelId),
    Call(CallMessage),
    Sound(SentSound),
    /// The server's time when the probe came, and how much later this reply left.
    ProbeReply {
        probe: u16,
        received: Time,
        held: Time,
    },
    /// The server's time, for the push clock.
    Time(Time),
    /// The answers to the oldest pending predictions, in order, with the exact values that those
    /// calls wrote. The first on a connection may be empty: it is sent so that its acknowledgement
    /// tells the server the round trip.
    Answers {
        sequence: Sequence,
        verdicts: Vec<PredictionAnswer>,
        updates: Vec<Update>,
    },
    /// A sound or an animation from a predicted call, for a client that did not predict it.
    Playback(NetId, ForwardedPlayback),
    /// As [`ToServer::Visit`].
    Visit(u32),
    /// The client is to drop its world, and to say hello again in the visit of this number.
    Recall(u32),
    /// The newest waypoints of interpolated actors. Their ages count back from `time`.
    Paths {
        time: Time,
        paths: Vec<PathUpdate>,
    },
    /// The copy is to follow a path, or to go on doing so, and this is on it.
    Follow(ChannelId, ExactWaypoint),
    /// The copy follows no path any more. It is put at the waypoint, if there is one.
    Unfollow(ChannelId, Option<ExactWaypoint>),
    /// The server interpolates, so from now on all calls are to be timed.
    TimeCalls,
    /// As `Recall`, but the server has new scripts, and the client is to keep its world.
    Reload(u32, Fingerprint),
}

impl ToClient {
    /// The number to acknowledge, if the message has one.
    pub fn sequence(&self) -> Option<Sequence> {
        match self {
            ToClient::Updates { sequence, .. } | ToClient::Answers { sequence, .. } => {
                Some(*sequence)
            }
            _ => None,
        }
    }
}

/// The server's answer to one prediction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PredictionAnswer {
    pub is_accepted: bool,
    /// The class of each replicated actor that the call spawned, with its id if this client is
    /// sent that actor. The client pairs them with the actors that it spawned itself.
    pub twins: Vec<(u32, Option<NetId>)>,
    pub destroyed: Vec<NetId>,
    /// For a rejected turn: the state that its actor is in instead.
    pub state: Option<String>,
}

/// Opens a channel for an actor, with its first values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Open {
    pub actor: NetId,
    /// This is `None` for a placed actor, which the client already has.
    pub birth: Option<Birth>,
    pub first: Update,
}

/// What a client needs to create its copy of an actor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Birth {
    pub class: u32,
    pub name: String,
    pub role: u8,
    pub location: [f32; 3],
    /// The high byte of each angle.
    pub rotation: Option<[u8; 3]>,
    /// It is `bNetTemporary`: the channel ends with its first values.
    pub is_temporary: bool,
    /// It is this client's own controller.
    pub is_controller: bool,
}

/// New values for some variables of one actor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Update {
    pub channel: ChannelId,
    /// For each variable: its index in the class's layout, then its value.
    pub values: SmallVec<[u8; 32]>,
}

/// A replicated call, in either direction.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CallMessage {
    pub actor: NetId,
    pub function: u32,
    pub arguments: Vec<u8>,
    /// The user's code has led to it. This only decides what `--mine` shows.
    pub is_mine: bool,
}

/// Appends the encoding of one value to `bytes`.
#[inline]
pub fn put<T: Serialize + ?Sized>(bytes: &mut Vec<u8>, value: &T) {
    postcard::serialize_with_flavor(value, Appending(bytes))
        .expect("writing to memory does not fail");
}

pub fn encoded_len(value: &impl Serialize) -> usize {
    postcard::serialize_with_flavor(value, postcard::ser_flavors::Size::default())
        .expect("every message can be encoded")
}

/// Lets postcard append to a vector. It is faster than going through `Write`, which calls
/// `memcpy` even for a single byte.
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

/// The messages of a packet. After one that is malformed, there are no more.
pub fn unpack<T: DeserializeOwned>(
    mut bytes: &[u8],
) -> impl Iterator<Item = Result<T, ProtocolError>> {
    std::iter::from_fn(move || {
        if bytes.is_empty() {
            return None;
        }
        let message = take(&mut bytes);
        if message.is_err() {
            bytes = &[];
        }
        Some(message)
    })
}

/// Gathers the messages for one connection into packets.
#[derive(Clone)]
pub struct Outbound {
    packets: Packets,
    pub datagram_bytes_max: usize,
    /// What each packet starts with: the `Visit` message, or nothing in the first visit.
    header: Vec<u8>,
    /// The latest message. It is kept so that its memory is used again.
    encoded: Vec<u8>,
}

/// No message is added to a reliable packet beyond this size, so a larger one has a single message.
const RELIABLE_BYTES_TARGET: usize = 8 << 10;

impl Outbound {
    pub fn new() -> Outbound {
        Outbound {
            packets: Packets::new(),
            datagram_bytes_max: DATAGRAM_BYTES_MAX,
            header: Vec::new(),
            encoded: Vec::new(),
        }
    }

    /// Starts each later packet with `message`.
    pub fn set_header(&mut self, message: &impl Serialize) {
        self.header.clear();
        put(&mut self.header, message);
    }

    /// How many bytes of messages fit in a datagram.
    pub fn datagram_room(&self) -> usize {
        self.datagram_bytes_max.saturating_sub(self.header.len())
    }

    /// Adds a message to the last packet if that has room and is of the same kind, and otherwise
    /// starts a new packet. A message that is too large for a datagram goes reliably.
    pub fn send(&mut self, traffic: Traffic, message: &impl Serialize) {
        self.encoded.clear();
        // The first opens may have taken megabytes.
        self.encoded.shrink_to(RELIABLE_BYTES_TARGET);
        put(&mut self.encoded, message);
        let bytes = &self.encoded;
        let traffic = if bytes.len() > self.datagram_room() { Traffic::Reliable } else { traffic };
        let room = if traffic == Traffic::Reliable {
            RELIABLE_BYTES_TARGET
        } else {
            self.datagram_bytes_max
        };
        if let Some(last) = self.packets.last_mut()
            && last.traffic == traffic
            && last.bytes.starts_with(&self.header)
            && last.bytes.len() + bytes.len() <= room
        {
            last.bytes.extend_from_slice(bytes);
        } else {
            self.packets.push(Packet { traffic, bytes: [&self.header[..], bytes].concat() });
        }
    }

    /// Adds a message as a packet of its own.
    pub fn send_alone(&mut self, traffic: Traffic, message: &impl Serialize) {
        let mut bytes = Vec::with_capacity(TYPICAL_MESSAGE_BYTES);
        bytes.extend_from_slice(&self.header);
        put(&mut bytes, message);
        self.packets.push(Packet { traffic, bytes });
    }

    /// Adds a [`ToClient::Updates`] as a packet of its own. A server sends so many updates that
    /// making an [`Update`] of each would slow it down.
    pub fn send_updates<'v>(
        &mut self,
        traffic: Traffic,
        sequence: Sequence,
        key: u32,
        updates: impl Iterator<Item = (ChannelId, &'v [u8])> + Clone,
    ) {
        let mut bytes = Vec::with_capacity(self.datagram_bytes_max.min(DATAGRAM_BYTES_MAX));
        bytes.extend_from_slice(&self.header);
        put(&mut bytes, &ToClient::Updates { sequence, key, updates: Vec::new() });
        // That ends with the length of the empty list.
        bytes.pop();
        put(&mut bytes, &updates.clone().count());
        for (channel, values) in updates {
            put(&mut bytes, &(channel.0, values.len()));
            bytes.extend_from_slice(values);
        }
        self.packets.push(Packet { traffic, bytes });
    }

    /// Takes the packets gathered so far, in the order to send them.
    pub fn take(&mut self) -> Packets {
        std::mem::take(&mut self.packets)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn updates_that_are_sent_from_their_parts_are_the_same_bytes() {
        let values: Vec<u8> = (0..=200).collect();
        let parts = [0, 127, 128, 20_000, u64::MAX].map(|id| (ChannelId(id), id as usize % 201));
        for count in [1, 5, 200] {
            let parts = parts.iter().cycle().take(count).map(|&(id, len)| (id, &values[..len]));
            let whole = |(channel, values): (_, &[u8])| Update { channel, values: values.into() };
            let updates = parts.clone().map(whole).collect();
            let mut outbound = Outbound::new();
            outbound.set_header(&ToClient::Visit(3));
            outbound.send_updates(Traffic::Updates, 300, 7, parts);
            let message = ToClient::Updates { sequence: 300, key: 7, updates };
            outbound.send_alone(Traffic::Updates, &message);
            let packets = outbound.take();
            assert_eq!(packets[0], packets[1]);
        }
    }
}
