//! Holds all channels, with a row for each actor that some client has had.
//!
//! With 64 clients and 1,000 actors the table takes 7 MB, which other work pushes out of the cache
//! between two ticks. Reading it out of order would then take most of a tick. So it is laid out in
//! the order of the visits, which go actor by actor. Sending and acknowledging go client by client,
//! and only leave a small [`Receipt`] for the channel until that is next wanted. The receipts lie
//! in tiles of a few rows for one client, so that both orders use whole cache lines.
//!
//! Even in that order, reading the whole table in every tick is slow. But if an actor changes the
//! same variables in every tick, most of its channels end each visit just as they ended the last.
//! Such a channel is **steady**: a visit uses a small [`SteadyChannel`], and does not read the
//! channel itself. Any other change to the channel makes it an ordinary one again.

use super::channel::{Channel, SlotChange};
use super::common_update::CommonSlots;
use crate::heap::ObjId;
use crate::net::message::{ChannelId, Sequence};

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

#[derive(Clone, Default)]
struct ActorChannels {
    actor: ObjId,
    by_client: Vec<Option<Channel>>,
    /// By client too, and what those channels keep getting.
    steady: Vec<Option<SteadyChannel>>,
    steady_slots: CommonSlots,
}

/// All that a visit needs of a steady channel.
#[derive(Clone)]
struct SteadyChannel {
    id: ChannelId,
    /// This stands in for the channel's own, which has fallen behind.
    relevant_at: i64,
}

impl ActorChannels {
    #[inline(always)]
    fn channel_mut(&mut self, client_index: usize) -> Option<&mut Channel> {
        self.end_steadiness_of(client_index);
        self.by_client.get_mut(client_index)?.as_mut()
    }

    /// Makes a steady channel an ordinary one, which is then up to date.
    #[inline(always)]
    fn end_steadiness_of(&mut self, client_index: usize) {
        if let Some(steady) = self.steady.get_mut(client_index).and_then(Option::take)
            && let Some(channel) = &mut self.by_client[client_index]
        {
            channel.note_relevant(steady.relevant_at);
        }
    }

    fn end_steadiness(&mut self) {
        for client_index in 0..self.steady.len() {
            self.end_steadiness_of(client_index);
        }
        self.steady.clear();
    }

    fn replace(&mut self, client_index: usize, channel: Option<Channel>) {
        self.end_steadiness_of(client_index);
        *grown_to(&mut self.by_client, client_index) = channel;
    }
}

impl ChannelTable {
    pub fn new_row(&mut self, actor: ObjId) -> Row {
        let Some(row) = self.free_rows.pop() else {
            self.rows.push(ActorChannels { actor, ..ActorChannels::default() });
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
        self.rows[row.index()].steady.clear();
        self.free_rows.push(row);
    }

    pub fn forget_client(&mut self, client_index: usize) {
        for row in &mut self.rows {
            if client_index < row.by_client.len() {
                row.replace(client_index, None);
            }
        }
    }

    /// A channel, for anything but its relevancy, its selection and whether an update is pending.
    #[inline]
    pub fn get(&self, row: Row, client_index: usize) -> Option<&Channel> {
        self.rows[row.index()].by_client.get(client_index)?.as_ref()
    }

    /// A channel to change. It may not have taken in its receipt.
    #[inline]
    pub fn get_mut(&mut self, row: Row, client_index: usize) -> Option<&mut Channel> {
        self.rows[row.index()].channel_mut(client_index)
    }

    /// A channel that has taken in its receipt.
    #[inline(always)]
    pub fn current(&mut self, row: Row, client_index: usize) -> Option<&mut Channel> {
        let channel = self.rows[row.index()].channel_mut(client_index)?;
        if channel.has_selected() {
            let receipt = self.receipts.of(row, client_index);
            if receipt.sent != 0 {
                channel.sent(std::mem::take(&mut receipt.sent));
            }
            channel.acknowledge(receipt.acknowledged);
        }
        Some(channel)
    }

    /// Notes that the actor is relevant to a client in `tick`, if its channel is steady. Returns
    /// whether it is.
    #[inline(always)]
    pub fn note_relevant_if_steady(&mut self, row: Row, client_index: usize, tick: i64) -> bool {
        let Some(Some(steady)) = self.rows[row.index()].steady.get_mut(client_index) else {
            return false;
        };
        steady.relevant_at = tick;
        true
    }

    /// Announces the slots of an actor's common update, before any [`ChannelTable::select_common`].
    pub fn begin_common_update(&mut self, row: Row, slots: &CommonSlots) {
        let row = &mut self.rows[row.index()];
        if row.steady_slots != *slots {
            row.end_steadiness();
            row.steady_slots.clone_from(slots);
        }
    }

    /// Has a channel select the slots of the common update, if it lacks nothing else and no other
    /// update is waiting. It then counts as pending, and the result is its id.
    #[inline(always)]
    pub fn select_common(&mut self, row: Row, client_index: usize) -> Option<ChannelId> {
        let receipt = self.receipts.of(row, client_index);
        let row = &mut self.rows[row.index()];
        let is_last_update_sent = receipt.sent != 0;
        if is_last_update_sent && let Some(Some(steady)) = row.steady.get(client_index) {
            receipt.sent = 0;
            return Some(steady.id);
        }
        let channel = row.by_client[client_index].as_mut()?;
        let is_waiting = channel.is_pending && !is_last_update_sent;
        if is_waiting || !channel.is_relevant || !channel.lacks_at_most(&row.steady_slots) {
            return None;
        }
        receipt.sent = 0;
        channel.select_common(&row.steady_slots);
        let steady = SteadyChannel { id: channel.id, relevant_at: channel.relevant_at };
        *grown_to(&mut row.steady, client_index) = Some(steady);
        Some(channel.id)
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
        let row = &mut self.rows[row.index()];
        if !changes.is_empty() {
            row.end_steadiness();
        }
        for SlotChange { slot, old, new } in changes {
            for channel in row.by_client.iter_mut().flatten() {
                channel.note_change(*slot, old, new);
            }
        }
    }

    pub fn set(&mut self, row: Row, client_index: usize, channel: Option<Channel>) {
        self.rows[row.index()].replace(client_index, channel);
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
