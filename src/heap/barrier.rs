//! The write barrier, which tells the rest of the engine what scripts have changed.
//!
//! Replication and `explore` look only at the actors that were written since they last
//! looked, and prediction must copy an object before it is changed. All care only about the
//! *first* write, so the barrier is one comparison: of the stamp in the object's header with the
//! heap's epoch. The first write makes the two equal. Clearing a stamp arms the barrier again for
//! that object, and advancing the epoch does so for all objects at once.

use super::{Heap, ObjId, ObjectFlags};

impl Heap {
    /// The write barrier. Call it before changing any variable of `object`, or its state.
    #[inline]
    pub fn touch(&mut self, object: ObjId) {
        if self.header(object).stamp != self.epoch {
            self.first_write(object);
        }
    }

    #[cold]
    fn first_write(&mut self, object: ObjId) {
        let header = &mut self.objects[object.slot()];
        header.stamp = self.epoch;
        if header.flags.contains(ObjectFlags::WATCHED) && !header.flags.contains(ObjectFlags::DIRTY)
        {
            header.flags |= ObjectFlags::DIRTY;
            self.dirty.push(object);
        }
        self.note_change(object);
        self.unseal(object);
        self.journal_write(object);
    }

    /// Has `object` listed by [`Heap::take_dirty`] now, and after each write from now on.
    pub fn watch(&mut self, object: ObjId) {
        self.header_mut(object).flags |= ObjectFlags::WATCHED;
        self.first_write(object);
    }

    /// Returns the watched objects that were written since the last call, and arms the barrier for
    /// them again.
    pub fn take_dirty(&mut self) -> Vec<ObjId> {
        for &object in &self.dirty {
            let header = &mut self.objects[object.slot()];
            header.flags -= ObjectFlags::DIRTY;
            header.stamp = 0;
        }
        // This leaves the list its memory for the next tick.
        self.dirty.split_off(0)
    }

    /// Returns the actors that have been made, written or destroyed since the last call, and arms
    /// the barrier for them again. One that is `LOCAL` is left unarmed, since only its end matters.
    /// The first call gives all actors, and starts the keeping of that list.
    pub fn take_changed_actors(&mut self) -> Vec<ObjId> {
        let Some(changed) = self.changed_actors.as_mut().map(|list| list.split_off(0)) else {
            self.rearm_barrier();
            self.changed_actors = Some(Vec::new());
            let is_actor = |object: &ObjId| self.header(*object).flags.contains(ObjectFlags::ACTOR);
            return self.live_objects().filter(is_actor).collect();
        };
        for &actor in &changed {
            let header = self.header_mut(actor);
            header.flags -= ObjectFlags::CHANGED;
            if !header.flags.contains(ObjectFlags::LOCAL) {
                header.stamp = 0;
            }
        }
        changed
    }

    /// Has an actor listed by [`Heap::take_changed_actors`], even if no variable is written.
    #[inline]
    pub fn note_change(&mut self, object: ObjId) {
        if let Some(changed) = &mut self.changed_actors {
            let flags = &mut self.objects[object.slot()].flags;
            if flags.contains(ObjectFlags::ACTOR) && !flags.contains(ObjectFlags::CHANGED) {
                *flags |= ObjectFlags::CHANGED;
                changed.push(object);
            }
        }
    }

    /// Makes the next write to every object a first one.
    pub(super) fn rearm_barrier(&mut self) {
        if self.epoch == u32::MAX {
            // Epochs are about to be reused, so no old stamp may be left to match one.
            for header in &mut self.objects {
                header.stamp = 0;
            }
            self.epoch = 0;
        }
        self.epoch += 1;
    }
}
