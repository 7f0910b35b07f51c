//! Holds all channels, with a row for each actor that some client has had.
//!
//! With 64 clients and 1,000 actors the table takes 7 MB, which other work pushes out of the cache
//! between two ticks. Reading it out of order would then take most of a tick. So it is laid out in
//! the order of the visits, which go actor by actor. Sending and acknowledging go client by client,
//! and only leave a small [`Receipt`] beside the channel until that is next wanted.

use super::channel::{Channel, SlotChange};
use crate::heap::ObjId;
use crate::net::message::Sequence;

/// An actor's place in the [`ChannelTable`]. Another actor may get it once that one is destroyed.
#[derive(Clone, Copy)]
pub struct Row(u32);

impl Row {
    #[inline]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Default)]
pub struct ChannelTable {
    rows: Vec<ActorChannels>,
    free_rows: Vec<Row>,
}

/// What has become of a channel's updates. Sequence numbers start at 1, so 0 stands for none.
#[derive(Clone, Default)]
struct Receipt {
    /// The datagram in which its pending update has left, if the channel has yet to hear of that.
    sent: Sequence,
    /// The latest datagram with that actor that the client has had.
    acknowledged: Sequence,
}

#[derive(Clone)]
struct ActorChannels {
    actor: ObjId,
    by_client: Vec<Option<Channel>>,
    /// One for each of those.
    receipts: Vec<Receipt>,
}

impl ChannelTable {
    pub fn new_row(&mut self, actor: ObjId) -> Row {
        let Some(row) = self.free_rows.pop() else {
            self.rows.push(ActorChannels { actor, by_client: Vec::new(), receipts: Vec::new() });
            return Row(self.rows.len() as u32 - 1);
        };
        self.rows[row.index()].actor = actor;
        row
    }

    pub fn actor_of(&self, row: Row) -> ObjId {
        self.rows[row.index()].actor
    }

    pub fn free_row(&mut self, row: Row) {
        self.rows[row.index()].by_client.fill(None);
        self.free_rows.push(row);
    }

    pub fn forget_client(&mut self, client_index: usize) {
        for row in &mut self.rows {
            if let Some(channel) = row.by_client.get_mut(client_index) {
                *channel = None;
            }
        }
    }

    /// A channel, for anything but its selection and whether an update is pending.
    #[inline]
    pub fn get(&self, row: Row, client_index: usize) -> Option<&Channel> {
        self.rows[row.index()].by_client.get(client_index)?.as_ref()
    }

    /// As [`ChannelTable::get`], to change it.
    #[inline]
    pub fn get_mut(&mut self, row: Row, client_index: usize) -> Option<&mut Channel> {
        self.rows[row.index()].by_client.get_mut(client_index)?.as_mut()
    }

    /// A channel that has taken in its receipt.
    #[inline(always)]
    pub fn current(&mut self, row: Row, client_index: usize) -> Option<&mut Channel> {
        let row = &mut self.rows[row.index()];
        let channel = row.by_client.get_mut(client_index)?.as_mut()?;
        if channel.has_selected() {
            let receipt = &mut row.receipts[client_index];
            if receipt.sent != 0 {
                channel.sent(std::mem::take(&mut receipt.sent));
            }
            channel.acknowledge(receipt.acknowledged);
        }
        Some(channel)
    }

    /// Notes that the datagram `sequence` has the pending updates of the actors of `rows`.
    pub fn note_sent(&mut self, client_index: usize, sequence: Sequence, rows: &[Row]) {
        for row in rows {
            self.rows[row.index()].receipts[client_index].sent = sequence;
        }
    }

    /// Notes that the client has that datagram. A channel that has been opened since has sent only
    /// later ones, so this means nothing to it.
    pub fn acknowledge(&mut self, client_index: usize, sequence: Sequence, rows: &[Row]) {
        for row in rows {
            let receipt = &mut self.rows[row.index()].receipts[client_index];
            receipt.acknowledged = sequence.max(receipt.acknowledged);
        }
    }

    /// Tells all of an actor's channels of changes to its values.
    pub fn note_changes(&mut self, row: Row, changes: &[SlotChange]) {
        for SlotChange { slot, old, new } in changes {
            for channel in self.rows[row.index()].by_client.iter_mut().flatten() {
                channel.note_change(*slot, old, new);
            }
        }
    }

    pub fn set(&mut self, row: Row, client_index: usize, channel: Option<Channel>) {
        let row = &mut self.rows[row.index()];
        if row.by_client.len() <= client_index {
            row.by_client.resize_with(client_index + 1, || None);
            row.receipts.resize_with(client_index + 1, Receipt::default);
        }
        row.by_client[client_index] = channel;
        row.receipts[client_index] = Receipt::default();
    }
}
