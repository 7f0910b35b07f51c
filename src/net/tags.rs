//! Follows a packet's tag to the trace events of the calls that the packet carried.
//!
//! A driver that knows where a packet came from, as the simulator does, hands the endpoint a tag
//! beside the bytes. The tag stays with each message while that waits its turn. It is never on
//! the wire, and never changes what the endpoint does.

use std::ops::Range;

use crate::time::Time;

/// Who sent a packet, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PacketTag {
    /// The driver's number for the sending machine.
    pub sender: u32,
    pub sent: Time,
}

/// A replicated call that came in a tagged packet and was traced.
#[derive(Clone, Copy, Debug)]
pub struct TaggedCall {
    /// The position of the call's first event among those that the world's tracer holds.
    pub event: usize,
    pub tag: PacketTag,
}

/// The tagged calls of the latest tick.
#[derive(Clone, Default)]
pub struct TaggedCalls(Vec<TaggedCall>);

impl TaggedCalls {
    /// Notes a call during which the events at the positions `traced` were recorded.
    pub fn record(&mut self, tag: Option<PacketTag>, traced: Range<usize>) {
        if let Some(tag) = tag
            && !traced.is_empty()
        {
            self.0.push(TaggedCall { event: traced.start, tag });
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }

    pub fn as_slice(&self) -> &[TaggedCall] {
        &self.0
    }
}
