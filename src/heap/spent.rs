//! Hands the words of a destroyed actor on to the next actor of its class.
//!
//! A game spawns and destroys several effects in every tick. Their slots are freed only by a
//! collection, since stale references must be cleared first. By then their words have left the
//! cache, and have pushed out much else. But once its last tick is over, nobody looks at a
//! destroyed actor's variables again. It is then **spent**, and the next actor of its class swaps
//! words with it.
//!
//! Invariant: the words of a spent actor mean nothing, so the collector never looks into them. That
//! includes its `Name`. Its header stays good until the slot is freed. A debug build panics if the
//! engine uses a variable whose word has been handed on.

use super::{Heap, ObjId, ObjectFlags};
use crate::schema::ClassId;
use crate::source::Map;

/// By class: the spent actors that still have the words that they lived in, the latest last.
pub(super) type SpentActors = Map<ClassId, Vec<ObjId>>;

impl Heap {
    /// Says that a destroyed actor is gone for good, so it must never be revived. Its variables can
    /// still be read until the next actor is made, or the next collection.
    pub fn retire(&mut self, actor: ObjId) {
        // Undoing a prediction may still write to it.
        if self.journal.is_in_use() {
            return;
        }
        let header = self.header_mut(actor);
        header.flags |= ObjectFlags::SPENT;
        let class = header.class;
        self.spent.entry(class).or_default().push(actor);
    }

    /// Gives the vacant `slot` the words of the latest spent actor of `class`, if there is one.
    pub(super) fn swap_with_spent(&mut self, slot: usize, class: ClassId) {
        if let Some(spent) = self.spent.get_mut(&class).and_then(Vec::pop) {
            let base = self.objects[slot].base;
            let header = self.header_mut(spent);
            header.flags |= ObjectFlags::HANDED_ON;
            self.objects[slot].base = std::mem::replace(&mut header.base, base);
        }
    }
}
