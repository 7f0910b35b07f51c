//! Holds all channels, with a row for each actor that some client has had.
//!
//! With 64 clients and 1,000 actors the table takes 7 MB, which other work pushes out of the cache
//! between two ticks. Reading it out of order would then take most of a tick. So it is laid out in
//! the order of the visits, which go actor by actor. Sending and acknowledging go client by client,
//! and only leave a small [`Receipt`] for the channel until that is next wanted. The receipts lie
//! in tiles of a few rows for one client, so that both orders use whole cache lines.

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
    receipts: Receipts,
}

/// What has become of a channel's updates. Sequence numbers start at 1, so 0 stands for none.
#[derive(Clone, Default)]
struct Receipt {
    /// The datagram in which its pending update has left, if the channel has yet to hear of that.
    sent: Sequence,
    /// The latest datagram with that actor that the client has had.
    acknowledged: Sequence,
}

/// How many rows a tile of receipts has.
const TILE_ROWS: usize = 8;

/// A receipt for each channel: by group of rows, by client, and then by row of the group.
#[derive(Clone, Default)]
struct Receipts(Vec<Vec<[Receipt; TILE_ROWS]>>);

impl Receipts {
    #[inline(always)]
    fn of(&mut self, row: Row, client_index: usize) -> &mut Receipt {
        &mut self.0[row.index() / TILE_ROWS][client_index][row.index() % TILE_ROWS]
    }

    /// Gives a new channel an empty receipt.
    fn reset(&mut self, row: Row, client_index: usize) {
        grown_to(grown_to(&mut self.0, row.index() / TILE_ROWS), client_index);
        *self.of(row, client_index) = Receipt::default();
    }
}

#[derive(Clone)]
struct ActorChannels {
    actor: ObjId,
    by_client: Vec<Option<Channel>>,
}

impl ChannelTable {
    pub fn new_row(&mut self, actor: ObjId) -> Row {
        let Some(row) = self.free_rows.pop() else {
            self.rows.push(ActorChannels { actor, by_client: Vec::new() });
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
        let channel = self.rows[row.index()].by_client.get_mut(client_index)?.as_mut()?;
        if channel.has_selected() {
            let receipt = self.receipts.of(row, client_index);
            if receipt.sent != 0 {
                channel.sent(std::mem::take(&mut receipt.sent));
            }
            channel.acknowledge(receipt.acknowledged);
        }
        Some(channel)
    }

    /// Has an open channel [select the same slots again](Channel::select_again). Whether their old
    /// values have been acknowledged no longer matters.
    #[inline(always)]
    pub fn select_again(&mut self, row: Row, client_index: usize) -> &mut Channel {
        let sent = std::mem::take(&mut self.receipts.of(row, client_index).sent);
        let channel = self.get_mut(row, client_index).expect("the channel is open");
        channel.select_again(sent);
        channel
    }

    /// Notes that the datagram `sequence` has the pending updates of the actors of `rows`.
    pub fn note_sent(&mut self, client_index: usize, sequence: Sequence, rows: &[Row]) {
        for &row in rows {
            self.receipts.of(row, client_index).sent = sequence;
        }
    }

    /// Notes that the client has that datagram. A channel that has been opened since has sent only
    /// later ones, so this means nothing to it.
    pub fn acknowledge(&mut self, client_index: usize, sequence: Sequence, rows: &[Row]) {
        for &row in rows {
            let receipt = self.receipts.of(row, client_index);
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
        *grown_to(&mut self.rows[row.index()].by_client, client_index) = channel;
        self.receipts.reset(row, client_index);
    }
}

/// The item at `index`, for which the list grows if it must.
fn grown_to<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}
