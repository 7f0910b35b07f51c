//! Decides which variables of an actor one client still needs.
//!
//! The server remembers a value of each variable for each client. Nearly all are the actor's
//! latest, so a channel keeps only the exceptions.
//!
//! Invariant: a value counts as delivered only once the client acknowledges it, and until then it
//! is in each further update of the actor. So a lost update is repaired by sending the present
//! values, never the old packet, and a client never sees half of one.

use crate::heap::Value;
use crate::net::message::{ChannelId, Sequence};
use crate::net::slots::SlotMap;
use crate::time::Time;

const UNSENT: Sequence = Sequence::MAX;

#[derive(Clone)]
pub struct Channel {
    pub id: ChannelId,
    /// By slot: what the client was last sent, where that may not be the latest value. `None` if
    /// that is not known.
    behind: SlotMap<Option<Value>, 1>,
    /// The slots that are in each update until one is acknowledged, with the first that had them.
    unconfirmed: SlotMap<Sequence, 2>,
    last_sequence: Sequence,
    /// Since when an update has been waiting to be sent.
    pub pending_since: Option<Time>,
    /// The values of `Layout::personal` for this client.
    pub personal: [u32; 3],
    /// The tick in which the actor was last found relevant, and whether it still is.
    pub relevant_at: i64,
    pub is_relevant: bool,
    /// The actor is `bNetTemporary`, and the client has had all that it will get.
    pub is_spent: bool,
}

/// All channels: for each seat, a row for each actor that some client has had. One client's lie side by side,
/// since sending and acknowledging go through them a client at a time.
#[derive(Clone, Default)]
pub struct Channels {
    by_seat: Vec<Vec<Option<Channel>>>,
    rows: usize,
    free_rows: Vec<usize>,
}

impl Channels {
    pub fn new_row(&mut self) -> usize {
        self.free_rows.pop().unwrap_or_else(|| {
            self.rows += 1;
            self.rows - 1
        })
    }

    pub fn free_row(&mut self, row: usize) {
        self.by_seat
            .iter_mut()
            .filter_map(|rows| rows.get_mut(row))
            .for_each(|channel| *channel = None);
        self.free_rows.push(row);
    }

    pub fn free_seat(&mut self, seat: usize) {
        self.by_seat.get_mut(seat).into_iter().for_each(|rows| *rows = Vec::new());
    }

    #[inline]
    pub fn get(&self, row: usize, seat: usize) -> Option<&Channel> {
        self.by_seat.get(seat)?.get(row)?.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, row: usize, seat: usize) -> Option<&mut Channel> {
        self.by_seat.get_mut(seat)?.get_mut(row)?.as_mut()
    }

    pub fn of_row(&mut self, row: usize) -> impl Iterator<Item = &mut Channel> {
        self.by_seat.iter_mut().filter_map(move |rows| rows.get_mut(row)?.as_mut())
    }

    pub fn set(&mut self, row: usize, seat: usize, channel: Option<Channel>) {
        self.by_seat.resize_with(self.by_seat.len().max(seat + 1), Vec::new);
        let rows = &mut self.by_seat[seat];
        rows.resize_with(rows.len().max(row + 1), || None);
        rows[row] = channel;
    }
}

impl Channel {
    pub fn new(id: ChannelId, personal: [u32; 3], tick: i64) -> Channel {
        let (behind, unconfirmed) = Default::default();
        Channel {
            id,
            behind,
            unconfirmed,
            last_sequence: 0,
            pending_since: None,
            personal,
            relevant_at: tick,
            is_relevant: true,
            is_spent: false,
        }
    }

    /// The latest value of a slot is no longer `old`.
    #[inline]
    pub fn note_change(&mut self, slot: usize, old: &Value) {
        if !self.is_spent && self.behind.get(slot).is_none() {
            self.behind.insert(slot, Some(old.clone()));
        }
    }

    /// Picks the slots for an update: those that are unconfirmed, and if `takes_changes` those that
    /// have changed. True if any has a value that the client has not been sent.
    #[inline]
    pub fn select(
        &mut self,
        takes_changes: bool,
        is_latest: impl Fn(usize, &Value) -> bool,
        mut holds: impl FnMut(usize) -> bool,
    ) -> bool {
        let Channel { behind, unconfirmed, .. } = self;
        let mut has_news = false;
        behind.retain(|slot, known| {
            if known.as_ref().is_some_and(|known| is_latest(slot, known)) {
                return false;
            }
            let is_picked = (takes_changes || unconfirmed.get(slot).is_some()) && holds(slot);
            if is_picked {
                unconfirmed.insert(slot, UNSENT);
                has_news = true;
            }
            !is_picked
        });
        unconfirmed.retain(|slot, _| {
            let may_go = holds(slot);
            if !may_go {
                behind.insert(slot, None);
            }
            may_go
        });
        has_news
    }

    /// The slots of the next update, in order.
    pub fn selected(&self) -> impl Iterator<Item = usize> {
        self.unconfirmed.iter().map(|(slot, _)| slot)
    }

    pub fn is_behind(&self) -> bool {
        !self.behind.is_empty() && !self.is_spent
    }

    fn has_selected(&self) -> bool {
        !self.unconfirmed.is_empty()
    }

    /// The selected slots have gone in a datagram.
    #[inline]
    pub fn sent(&mut self, sequence: Sequence) {
        self.unconfirmed.values_mut().for_each(|first| *first = sequence.min(*first));
        (self.last_sequence, self.pending_since) = (sequence, None);
    }

    /// The selected slots have gone in a reliable message.
    pub fn sent_reliably(&mut self) {
        self.unconfirmed = SlotMap::default();
        self.pending_since = None;
    }

    /// The latest value of a slot has gone in an answer, which is reliable.
    pub fn deliver(&mut self, slot: usize) {
        self.behind.retain(|other, _| other != slot);
        self.unconfirmed.retain(|other, _| other != slot);
    }

    #[inline]
    pub fn acknowledge(&mut self, sequence: Sequence) {
        self.unconfirmed.retain(|_, first| *first > sequence);
    }

    /// Whether nothing later than that datagram has what the client lacks.
    pub fn awaits(&self, sequence: Sequence) -> bool {
        self.last_sequence == sequence && self.has_selected()
    }
}
