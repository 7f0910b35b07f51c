//! Decides which variables of an actor one client still needs.
//!
//! The server remembers a value of each variable for each client. Nearly all are the actor's
//! latest, so a channel keeps only the exceptions.
//!
//! Invariant: a value counts as delivered only once the client acknowledges it, and until then it
//! is in each further update of the actor. So a lost update is repaired by sending the present
//! values, never the old packet, and a client never sees half of one.

use smallvec::SmallVec;

use super::common_update::CommonSlots;
use crate::heap::Value;
use crate::net::message::{ChannelId, Sequence};
use crate::net::slots::SlotMap;
use crate::world::Layout;

/// Stands for the sequence number of a slot that is selected but has not yet been sent.
const UNSENT: Sequence = Sequence::MAX;

/// The values of `Layout::personal` for one client.
pub type PersonalValues = [u8; 3];

/// A slot whose value has changed since the actor was last read.
pub struct SlotChange {
    pub slot: usize,
    pub old: Value,
    pub new: Value,
}

/// They are in the order of their slots.
pub type SlotChanges = SmallVec<[SlotChange; 2]>;

/// The server's record of one actor's replication to one client.
#[derive(Clone)]
pub struct Channel {
    pub id: ChannelId,
    /// For each slot whose latest value the client may lack: what it was last sent, or `None` if
    /// that is not known.
    behind: SlotMap<Option<Value>, 1>,
    /// The slots that go in every update until one is acknowledged, each with the sequence number
    /// of the first update that had its value.
    unconfirmed: SlotMap<Sequence, 2>,
    /// The sequence number of the latest datagram with an update of this actor.
    last_sequence: Sequence,
    /// An update is waiting to be sent.
    pub is_pending: bool,
    pub personal: PersonalValues,
    /// The latest tick in which the actor was known to be relevant.
    pub relevant_at: i64,
    /// Whether the actor was relevant when it was last visited.
    pub is_relevant: bool,
    /// The actor is `bNetTemporary`, and the client has had all that it will get.
    pub is_spent: bool,
    /// The client follows the actor's path.
    pub is_following: bool,
}

impl Channel {
    pub fn new(id: ChannelId, personal: PersonalValues, tick: i64) -> Channel {
        Channel {
            id,
            behind: SlotMap::default(),
            unconfirmed: SlotMap::default(),
            last_sequence: 0,
            is_pending: false,
            personal,
            relevant_at: tick,
            is_relevant: true,
            is_spent: false,
            is_following: false,
        }
    }

    #[inline]
    pub fn note_relevant(&mut self, tick: i64) {
        self.is_relevant = true;
        self.relevant_at = tick;
    }

    /// Records that a slot has changed from `old` to `new`. If it was behind already, the client
    /// still has an older value, and is no longer behind if that is the new one.
    #[inline]
    pub fn note_change(&mut self, slot: usize, old: &Value, new: &Value) {
        match self.behind.get(slot) {
            _ if self.is_spent => {}
            None => self.behind.insert(slot, Some(old.clone())),
            Some(Some(known)) if known == new => self.behind.remove(slot),
            Some(_) => {}
        }
    }

    /// Takes the present values of the slots that differ from client to client.
    #[inline]
    pub fn set_personal(&mut self, layout: &Layout, new: PersonalValues) {
        if self.personal == new {
            return;
        }
        let old = std::mem::replace(&mut self.personal, new);
        for (index, slot) in layout.personal.into_iter().enumerate() {
            if let Some(slot) = slot
                && old[index] != new[index]
            {
                let (old, new) = (Value::Word(old[index].into()), Value::Word(new[index].into()));
                self.note_change(slot, &old, &new);
            }
        }
    }

    /// Records that the client's value of a slot is not known, so that any value must be sent.
    pub fn note_unknown(&mut self, slot: usize) {
        self.behind.insert(slot, None);
    }

    /// Picks the slots for an update: those that are unconfirmed, and if `takes_changes` those that
    /// have changed. Returns true if any has a value that the client has not been sent.
    ///
    /// `unheard` are changes that the channel has not been told of yet, and `holds` says whether a
    /// slot's replication condition holds for this client.
    #[inline(always)]
    pub fn select(
        &mut self,
        unheard: &[SlotChange],
        takes_changes: bool,
        mut holds: impl FnMut(usize) -> bool,
    ) -> bool {
        let mut has_news = false;
        // Mostly the client lacks nothing else, and then a change need never count as behind.
        let is_in_step = takes_changes && self.behind.is_empty();
        for SlotChange { slot, old, new } in unheard {
            if is_in_step && holds(*slot) {
                self.unconfirmed.insert(*slot, UNSENT);
                has_news = true;
            } else {
                self.note_change(*slot, old, new);
            }
        }
        let Channel { behind, unconfirmed, .. } = self;
        behind.retain(|slot, _| {
            let is_picked = (takes_changes || unconfirmed.get(slot).is_some()) && holds(slot);
            if is_picked {
                unconfirmed.insert(slot, UNSENT);
                has_news = true;
            }
            !is_picked
        });
        // A slot whose condition no longer holds is not repeated, so the client's value is unknown.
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
    #[inline]
    pub fn selected(&self) -> impl Iterator<Item = usize> {
        self.unconfirmed.iter().map(|(slot, _)| slot)
    }

    #[inline]
    pub fn has_selected_just(&self, slots: &[u32]) -> bool {
        self.unconfirmed.has_just(slots)
    }

    /// Whether nothing but these slots bears on its next update.
    #[inline]
    pub fn lacks_at_most(&self, common: &CommonSlots) -> bool {
        self.behind.is_empty()
            && !self.is_following
            && self.personal == common.personal
            && (!self.has_selected() || self.has_selected_just(&common.slots))
    }

    /// These slots have changed, which are all that it lacks. An update with them is now pending.
    #[inline]
    pub fn select_common(&mut self, common: &CommonSlots) {
        self.is_pending = true;
        for &slot in &common.slots {
            self.unconfirmed.insert(slot as usize, UNSENT);
        }
    }

    /// If the client may lack a slot's latest value: what it was last sent, where that is known.
    pub fn last_sent(&self, slot: usize) -> Option<Option<&Value>> {
        self.behind.get(slot).map(Option::as_ref)
    }

    /// Whether the client is still owed a change that no update has selected.
    #[inline]
    pub fn is_behind(&self) -> bool {
        !self.behind.is_empty() && !self.is_spent
    }

    #[inline]
    pub fn has_selected(&self) -> bool {
        !self.unconfirmed.is_empty()
    }

    /// The selected slots have gone in a datagram.
    #[inline]
    pub fn sent(&mut self, sequence: Sequence) {
        for first in self.unconfirmed.values_mut() {
            *first = sequence.min(*first);
        }
        self.last_sequence = sequence;
        self.is_pending = false;
    }

    /// The selected slots have gone in a reliable message.
    pub fn sent_reliably(&mut self) {
        self.unconfirmed = SlotMap::default();
        self.is_pending = false;
    }

    /// The latest value of a slot has gone in an answer, which is reliable.
    pub fn deliver(&mut self, slot: usize) {
        self.behind.remove(slot);
        self.unconfirmed.remove(slot);
    }

    /// The client has the datagram `sequence`, and so every value that was first sent by then.
    #[inline]
    pub fn acknowledge(&mut self, sequence: Sequence) {
        self.unconfirmed.retain(|_, first| *first > sequence);
    }

    /// Whether that datagram is the latest with values that the client has not acknowledged.
    pub fn awaits(&self, sequence: Sequence) -> bool {
        self.last_sequence == sequence && self.has_selected()
    }
}
