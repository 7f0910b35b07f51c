//! Encodes the updates that each client is owed, and sends as many as its link has room for.
//!
//! Most clients are owed the same variables of an actor. So the values are encoded for the first of
//! them, and the others get those bytes. That is done during the visit, while the channel is in the
//! cache. An update is encoded anew only if it has had to wait, or may have changed since.

use std::ops::Range;

use smallvec::SmallVec;

use super::channel::Channel;
use super::channel_table::{ChannelTable, Row};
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
    bytes: Range<u32>,
}

/// The updates that wait to be sent to one client, in the order in which they became due.
#[derive(Clone, Default)]
pub struct PendingUpdates {
    updates: Vec<ReadyUpdate>,
    /// Some of them may no longer be what their channels have selected.
    pub is_outdated: bool,
}

/// An update that is ready for one client.
#[derive(Clone)]
struct ReadyUpdate {
    row: Row,
    channel: ChannelId,
    pending_since: Time,
    /// Where its values are in the [`EncodedValues`].
    values: Range<u32>,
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
    /// The values of a channel's update.
    #[inline(always)]
    pub fn of(&mut self, world: &World, shadow: &Shadow, channel: &Channel) -> Range<u32> {
        if let Some(Some(Encoding { slots, bytes })) = self.latest.get(shadow.row.index())
            && channel.has_selected_just(slots)
        {
            return bytes.clone();
        }
        self.add(world, shadow, channel)
    }

    #[inline(never)]
    fn add(&mut self, world: &World, shadow: &Shadow, channel: &Channel) -> Range<u32> {
        let start = self.bytes.len() as u32;
        encode_into(&mut self.bytes, world, shadow, channel);
        let bytes = start..self.bytes.len() as u32;
        if !channel.selected().any(|slot| shadow.layout.personal.contains(&Some(slot))) {
            let row = shadow.row;
            if self.latest.len() <= row.index() {
                self.latest.resize(row.index() + 1, None);
            }
            let slots = channel.selected().map(|slot| slot as u32).collect();
            self.latest[row.index()] = Some(Encoding { slots, bytes: bytes.clone() });
            self.rows.push(row);
        }
        bytes
    }

    fn get(&self, values: &Range<u32>) -> &[u8] {
        &self.bytes[values.start as usize..values.end as usize]
    }

    fn clear(&mut self) {
        self.bytes.clear();
        for row in self.rows.drain(..) {
            self.latest[row.index()] = None;
        }
    }
}

impl PendingUpdates {
    /// Queues the update that `channel` has selected, unless it has one queued.
    #[inline(always)]
    pub fn add(
        &mut self,
        world: &World,
        shadow: &Shadow,
        channel: &mut Channel,
        encoded: &mut EncodedValues,
    ) {
        if !channel.is_pending {
            let values = encoded.of(world, shadow, channel);
            channel.is_pending = true;
            self.add_encoded(shadow.row, channel.id, values, world.now());
        }
    }

    /// Queues an update whose values have been encoded, for a channel that has just become pending.
    #[inline(always)]
    pub fn add_encoded(&mut self, row: Row, channel: ChannelId, values: Range<u32>, now: Time) {
        self.updates.push(ReadyUpdate { row, channel, pending_since: now, values });
    }

    /// Encodes each update again, and drops those whose channels have ended.
    fn renew(
        &mut self,
        world: &World,
        replicas: &mut Replicas,
        client_index: usize,
        encoded: &mut EncodedValues,
    ) {
        self.updates.retain_mut(|update| {
            if let Some(actor) = world.heap.live(replicas.channels.actor_of(update.row))
                && let Some((shadow, channel)) = replicas.with_channel(actor, client_index)
                && channel.id == update.channel
            {
                update.values = encoded.of(world, shadow, channel);
                return true;
            }
            false
        });
    }
}

impl Server {
    /// Sends each client as many of its queued updates as the transport can take.
    pub(super) fn send_updates(&mut self) {
        let Server { world, replicas, connections, encoded, .. } = self;
        for (client_index, connection) in connections.iter_mut().enumerate() {
            let Some(connection) = connection else { continue };
            let mut pending = std::mem::take(&mut connection.pending);
            if pending.is_outdated {
                pending.renew(world, replicas, client_index, encoded);
            }
            let channels = &mut replicas.channels;
            let path_bytes = std::mem::take(&mut connection.path_bytes);
            let bytes_max = connection.update_bytes_max.saturating_sub(path_bytes);
            let mut count = pending.updates.len();
            if pending.updates.iter().map(ReadyUpdate::bytes_max).sum::<usize>() > bytes_max {
                sort_by_urgency(&mut pending.updates, world, channels);
                count = count_that_fill(&pending.updates, bytes_max);
            }
            let mut sender = UpdateSender { connection, client_index, channels, encoded };
            sender.send_all(&pending.updates[..count], world.now());
            pending.updates.drain(..count);
            pending.is_outdated = !pending.updates.is_empty();
            connection.pending = pending;
        }
        encoded.clear();
    }
}

/// Puts the most urgent updates first. Urgency grows with waiting, so none starves.
fn sort_by_urgency(updates: &mut [ReadyUpdate], world: &World, channels: &ChannelTable) {
    let next_tick = world.now() + world.setup().rate.interval();
    let urgency = |update: &ReadyUpdate| {
        let priority =
            world.get(channels.actor_of(update.row), world.bindings().actor.net_priority);
        f64::from(priority.max(0.01)) * (next_tick - update.pending_since).seconds()
    };
    // The bits of positive floats are in the order of their values.
    updates.sort_by_cached_key(|update| std::cmp::Reverse(urgency(update).to_bits()));
}

/// How many of the first updates it takes to fill `bytes_max`. The last may go beyond that, so a
/// large update is never stuck.
fn count_that_fill(updates: &[ReadyUpdate], bytes_max: usize) -> usize {
    let (mut count, mut bytes) = (0, 0);
    while count < updates.len() && bytes < bytes_max {
        bytes += updates[count].bytes_max();
        count += 1;
    }
    count
}

/// Packs one client's updates into messages.
struct UpdateSender<'a> {
    connection: &'a mut Connection,
    client_index: usize,
    channels: &'a mut ChannelTable,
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
        let mut rows = Vec::with_capacity(batch.len());
        for update in batch {
            if !update.values.is_empty() {
                rows.push(update.row);
            }
            if (is_oversized || update.values.is_empty())
                && let Some(channel) = self.channels.current(update.row, self.client_index)
            {
                channel.sent_reliably();
            }
        }
        if rows.is_empty() {
            return;
        }
        connection.last_sequence = sequence;
        let traffic = if is_oversized { Traffic::Reliable } else { Traffic::Updates };
        let key = connection.player.as_ref().map_or(0, |player| player.last_key);
        let updates = batch.iter().filter(|update| !update.values.is_empty());
        let updates = updates.map(|it| (it.channel, self.encoded.get(&it.values)));
        connection.outbound.send_updates(traffic, sequence, key, updates);
        if !is_oversized {
            self.channels.note_sent(self.client_index, sequence, &rows);
            connection.record_sent(Sent { sequence, time: now, rows });
        }
    }
}
