//! Cuts a first update into the parts in which the original game might send it.
//!
//! The game fills a packet with an actor's variables and leaves the rest for later, so a copy can
//! get `PostNetBeginPlay` before it has all its values. Our server always sends the whole, and a
//! client that imitates a slow link cuts it up.

use crate::heap::{Heap, ObjId};
use crate::net::ProtocolError;
use crate::net::codec::{Decoder, slot_of};
use crate::net::message::{Update, take};
use crate::world::{GAME_PACKET_BYTES_MAX, Layout, bytes_in_game_packet};

/// What the game adds to each value, to say which variable it is for.
const SLOT_BYTES: usize = 1;

/// The parts of an update in order, each as much as fits into one of the game's packets. There is
/// at least one.
pub fn split(
    heap: &mut Heap,
    layout: &Layout,
    whole: &Update,
) -> Result<Vec<Update>, ProtocolError> {
    let empty = Update { channel: whole.channel, values: Default::default() };
    let mut parts = Vec::new();
    let mut part = empty.clone();
    let mut part_bytes = 0;
    let mut rest = &whole.values[..];
    while !rest.is_empty() {
        let start = rest;
        let slot = slot_of(layout, take::<u32>(&mut rest)? as usize)?;
        let value = Decoder { heap, actor_of: |_| ObjId::NONE }.value(&mut rest, slot.ty)?;
        let bytes = SLOT_BYTES + bytes_in_game_packet(&heap.schema, slot.ty, &value);
        if part_bytes > 0 && part_bytes + bytes > GAME_PACKET_BYTES_MAX {
            parts.push(std::mem::replace(&mut part, empty.clone()));
            part_bytes = 0;
        }
        part.values.extend_from_slice(&start[..start.len() - rest.len()]);
        part_bytes += bytes;
    }
    parts.push(part);
    Ok(parts)
}
