//! Reads and writes the variables of objects from Rust, with the same effects as in a script.
//!
//! Most variables are just words in the heap. A few have a [`Hook`], because the engine keeps the
//! truth elsewhere: `LifeSpan` is really a deadline in the schedule, and `Name` is made only when
//! it is first asked for. Such a variable must be *refreshed* before it is used, and the engine
//! must be *notified* after it is written. The compiler emits ops for both around each use in
//! script. Everything else goes through [`Vm::read_field`] and [`Vm::write_field`].

use std::convert::Infallible;

use super::{Host, Vm};
use crate::heap::{Heap, ObjId, ObjectFlags};
use crate::schema::{FieldId, Hook};

impl<H: Host> Vm<H> {
    /// Brings a variable of `object` up to date, and returns its words.
    #[inline]
    pub fn read_field(&mut self, object: ObjId, field: FieldId) -> &[u32] {
        if let Some(hook) = self.schema()[field].hook {
            self.refresh(object, hook);
        }
        self.heap.field(object, field)
    }

    /// Brings a variable of `object` up to date, lets `write` change all or part of it, and then
    /// tells the engine. `write` must go through the heap's write barrier, as [`Heap::write`] does.
    ///
    /// While a script is running, the write is observed as that script's. What the engine writes
    /// between scripts, such as a value from the server, is not observed.
    #[inline]
    pub fn write_field(&mut self, object: ObjId, field: FieldId, write: impl FnOnce(&mut Heap)) {
        let Ok(()) = self.try_write_field(object, field, |heap| {
            write(heap);
            Ok::<(), Infallible>(())
        });
    }

    /// Like [`Vm::write_field`], but nobody is told if `write` fails.
    #[inline]
    pub fn try_write_field<E>(
        &mut self,
        object: ObjId,
        field: FieldId,
        write: impl FnOnce(&mut Heap) -> Result<(), E>,
    ) -> Result<(), E> {
        let hook = self.schema()[field].hook;
        if let Some(hook) = hook {
            self.refresh(object, hook);
        }
        write(&mut self.heap)?;
        if let Some(hook) = hook {
            self.notify(object, hook);
        }
        if !self.frames.is_empty() && self.observations.is_some() {
            self.note_write(object, field);
        }
        Ok(())
    }

    /// Brings the variables that have `hook` up to date.
    pub fn refresh(&mut self, object: ObjId, hook: Hook) {
        if hook == Hook::Name {
            self.heap.name_of(object);
        } else if self.is_actor_in_world(object) {
            H::refresh(self, object, hook);
        }
    }

    /// Tells the engine that a variable that has `hook` has been written.
    pub fn notify(&mut self, object: ObjId, hook: Hook) {
        if self.is_actor_in_world(object) {
            H::notify(self, object, hook);
        }
    }

    /// False for plain objects and for class defaults, of which the engine keeps nothing.
    pub(super) fn is_actor_in_world(&self, object: ObjId) -> bool {
        self.heap.is_live(object) && self.heap.header(object).flags.contains(ObjectFlags::ACTOR)
    }
}
