//! Encodes the updates that each client is owed, and sends as many as its link has room for.
//!
//! Most clients are owed the same variables of an actor. So the values are encoded for the first of
//! them, and the others get those bytes.

use std::ops::Range;

use smallvec::SmallVec;

use super::channel::{Channel, Channels, Row};
use super::connection::{Connection, Sent};
use super::interest::{Replicas, Shadow};
use super::{Server, net_id};
use crate::heap::Value;
use crate::net::Traffic;
use crate::net::codec::Encoder;
use crate::net::message::{ChannelId, Update, put};
use crate::time::Time;
use crate::world::World;

/// The most bytes that a message of updates takes besides the updates.
const HEADER_BYTES_MAX: usize = 24;
/// The most bytes that one update takes besides its values.
const UPDATE_HEADER_BYTES_MAX: usize = 8;

/// The values that have been encoded in this tick. It is kept so that its memory is used again.
#[derive(Clone, Default)]
pub struct EncodedValues {
    bytes: Vec<u8>,
    /// By row: the latest of that actor's encodings that would do for any client.
    latest: Vec<Option<Encoding>>,
    /// The rows that have one.
    rows: Vec<Row>,
}

#[derive(Clone)]
struct Encoding {
    slots: SmallVec<[u32; 4]>,
    bytes: Range<usize>,
}

/// An update that is ready for one client.
struct ReadyUpdate {
    row: Row,
    channel: ChannelId,
    pending_since: Time,
    /// Where its values are in the [`EncodedValues`].
    values: Range<usize>,
}

impl ReadyUpdate {
    fn bytes_max(&self) -> usize {
        self.values.len() + UPDATE_HEADER_BYTES_MAX
    }
}

/// Encodes the slots that `channel` has selected.
pub fn encode(world: &World, shadow: &Shadow, channel: &Channel) -> Update {
    let mut values = Vec::new();
    encode_into(&mut values, world, shadow, channel);
    Update { channel: channel.id, values: values.into() }
}

fn encode_into(bytes: &mut Vec<u8>, world: &World, shadow: &Shadow, channel: &Channel) {
    let encoder = Encoder { heap: &world.heap, id_of: |actor| net_id(world, actor) };
    let layout = &shadow.layout;
    for slot in channel.selected() {
        put(bytes, &(slot as u32));
        let ty = layout.slots[slot].ty;
        match layout.personal.iter().position(|&personal| personal == Some(slot)) {
            Some(index) => encoder.value(bytes, ty, &Value::Word(channel.personal[index].into())),
            None => encoder.value(bytes, ty, &shadow.values[slot]),
        }
    }
}

impl EncodedValues {
    /// The values of a channel's update, or `None` if its actor has been destroyed.
    #[inline]
    fn of(
        &mut self,
        world: &World,
        replicas: &Replicas,
        row: Row,
        channel: &Channel,
    ) -> Option<Range<usize>> {
        if let Some(Some(Encoding { slots, bytes })) = self.latest.get(row.index())
            && channel.selected().eq(slots.iter().map(|&slot| slot as usize))
        {
            return Some(bytes.clone());
        }
        self.add(world, replicas, row, channel)
    }

    fn add(
        &mut self,
        world: &World,
        replicas: &Replicas,
        row: Row,
        channel: &Channel,
    ) -> Option<Range<usize>> {
        let actor = world.heap.live(replicas.channels.actor_of(row))?;
        let shadow = replicas.get(actor)?.shadow.as_ref()?;
        let start = self.bytes.len();
        encode_into(&mut self.bytes, world, shadow, channel);
        let bytes = start..self.bytes.len();
        if !channel.selected().any(|slot| shadow.layout.personal.contains(&Some(slot))) {
            if self.latest.len() <= row.index() {
                self.latest.resize(row.index() + 1, None);
            }
            let slots = channel.selected().map(|slot| slot as u32).collect();
            self.latest[row.index()] = Some(Encoding { slots, bytes: bytes.clone() });
            self.rows.push(row);
        }
        Some(bytes)
    }

    fn clear(&mut self) {
        self.bytes.clear();
        for row in self.rows.drain(..) {
            self.latest[row.index()] = None;
        }
    }
}

impl Server {
    /// Sends each client as many of its queued updates as the transport can take.
    pub(super) fn send_updates(&mut self) {
        let Server { world, replicas, connections, encoded, .. } = self;
        let mut updates = Vec::new();
        for (client_index, connection) in connections.iter_mut().enumerate() {
            let Some(connection) = connection else { continue };
            updates.clear();
            for row in connection.pending.drain(..) {
                if let Some(channel) = replicas.channels.get(row, client_index)
                    && let Some(pending_since) = channel.pending_since
                    && let Some(values) = encoded.of(world, replicas, row, channel)
                {
                    updates.push(ReadyUpdate { row, channel: channel.id, pending_since, values });
                }
            }
            let channels = &mut replicas.channels;
            put_off_what_does_not_fit(&mut updates, connection, world, channels);
            let mut sender = UpdateSender { connection, client_index, channels, encoded };
            sender.send_all(&updates, world.now());
        }
        encoded.clear();
    }
}

/// If the transport cannot take all of a client's updates, keeps the most urgent and queues the
/// others again. Urgency grows with waiting, so none starves.
fn put_off_what_does_not_fit(
    updates: &mut Vec<ReadyUpdate>,
    connection: &mut Connection,
    world: &World,
    channels: &Channels,
) {
    let path_bytes = std::mem::take(&mut connection.path_bytes);
    let bytes_max = connection.update_bytes_max.saturating_sub(path_bytes);
    if updates.iter().map(ReadyUpdate::bytes_max).sum::<usize>() <= bytes_max {
        return;
    }
    let next_tick = world.now() + world.setup().rate.interval();
    let urgency = |update: &ReadyUpdate| {
        let priority =
            world.get(channels.actor_of(update.row), world.bindings().actor.net_priority);
        f64::from(priority.max(0.01)) * (next_tick - update.pending_since).seconds()
    };
    // The bits of positive floats are in the order of their values.
    updates.sort_by_cached_key(|update| std::cmp::Reverse(urgency(update).to_bits()));
    let mut bytes = 0;
    updates.retain(|update| {
        let fits = bytes < bytes_max;
        bytes += update.bytes_max();
        if !fits {
            connection.pending.push(update.row);
        }
        fits
    });
}

/// Packs one client's updates into messages.
struct UpdateSender<'a> {
    connection: &'a mut Connection,
    client_index: usize,
    channels: &'a mut Channels,
    encoded: &'a EncodedValues,
}

impl UpdateSender<'_> {
    fn send_all(&mut self, updates: &[ReadyUpdate], now: Time) {
        let room = self.connection.outbound.datagram_room().saturating_sub(HEADER_BYTES_MAX);
        let (mut first, mut bytes) = (0, 0);
        for (index, update) in updates.iter().enumerate() {
            if bytes + update.bytes_max() > room {
                self.send_batch(&updates[first..index], bytes > room, now);
                (first, bytes) = (index, 0);
            }
            bytes += update.bytes_max();
        }
        self.send_batch(&updates[first..], bytes > room, now);
    }

    /// Sends updates as one message. One that `is_oversized` for a datagram goes reliably.
    fn send_batch(&mut self, batch: &[ReadyUpdate], is_oversized: bool, now: Time) {
        let connection = &mut *self.connection;
        let sequence = connection.last_sequence + 1;
        let mut channels = Vec::with_capacity(batch.len());
        for update in batch {
            let Some(channel) = self.channels.get_mut(update.row, self.client_index) else {
                continue;
            };
            if is_oversized || update.values.is_empty() {
                channel.sent_reliably();
            } else {
                channel.sent(sequence);
            }
            if !update.values.is_empty() {
                channels.push((update.row, update.channel));
            }
        }
        if channels.is_empty() {
            return;
        }
        connection.last_sequence = sequence;
        let traffic = if is_oversized { Traffic::Reliable } else { Traffic::Updates };
        let key = connection.player.as_ref().map_or(0, |player| player.last_key);
        let updates = batch.iter().filter(|update| !update.values.is_empty());
        let updates = updates.map(|it| (it.channel, &self.encoded.bytes[it.values.clone()]));
        connection.outbound.send_updates(traffic, sequence, key, updates);
        if !is_oversized {
            connection.record_sent(Sent { sequence, time: now, channels });
        }
    }
}
