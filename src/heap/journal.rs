//! Which objects a prediction window has written, and what they were before.
//!
//! A client runs a `predicted` function before the server has agreed, and may have to undo it. The
//! time in which such a function runs is a **window**. Windows nest, as calls do.
//!
//! Inside a window the write barrier copies an object before its first write. Comparing the two
//! when the window closes gives the single variables that changed, so that undoing them later
//! does not rewind other writes to the object.

use indexmap::IndexMap;

use super::{Heap, ObjId};
use crate::schema::{FieldId, Type};

/// The windows that are open.
#[derive(Clone, Default)]
pub struct Journal {
    /// The innermost is last.
    windows: Vec<JournalWindow>,
    /// Objects that the collector must keep, even destroyed actors: undoing needs them.
    pub pinned: Vec<ObjId>,
}

#[derive(Clone)]
struct JournalWindow {
    /// The heap's count of objects made when the window opened. Those made later have no earlier
    /// values to go back to.
    births: u32,
    /// Each object that has been written, and its copy.
    snapshots: IndexMap<ObjId, ObjId>,
}

/// A variable of an object, or an element of a static array.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell {
    pub field: FieldId,
    pub offset: u32,
    pub ty: Type,
}

impl Journal {
    /// The objects that the collector must keep for the sake of undoing.
    pub(super) fn roots(&self) -> impl Iterator<Item = ObjId> {
        let snapshots = self.windows.iter().flat_map(|window| &window.snapshots);
        snapshots.flat_map(|(&object, &copy)| [object, copy]).chain(self.pinned.iter().copied())
    }

    /// Whether there is anything that may yet be undone.
    pub(super) fn is_in_use(&self) -> bool {
        !self.windows.is_empty() || !self.pinned.is_empty()
    }
}

impl Heap {
    /// Starts keeping a copy of each object from before its next write.
    pub fn open_window(&mut self) {
        self.rearm_barrier();
        self.journal
            .windows
            .push(JournalWindow { births: self.births, snapshots: IndexMap::new() });
    }

    /// Ends the innermost window. Returns each object that was written in it, with its copy from
    /// before. The copies last until the next collection.
    pub fn close_window(&mut self) -> IndexMap<ObjId, ObjId> {
        self.rearm_barrier();
        let snapshots = self.journal.windows.pop().expect("a window is open").snapshots;
        // These writes were also made in the window around this one.
        for (&object, &copy) in &snapshots {
            if self.lacks_snapshot(object) {
                self.keep_snapshot(object, copy);
            }
        }
        snapshots
    }

    /// Whether there is a window that would need a copy of `object`, and has none yet.
    fn lacks_snapshot(&self, object: ObjId) -> bool {
        let Some(window) = self.journal.windows.last() else { return false };
        // Births wrap around, so both are counted from the opening of the window.
        let births_in_window = self.births.wrapping_sub(window.births);
        let birth = self.header(object).birth.wrapping_sub(window.births);
        let is_new = (1..=births_in_window).contains(&birth);
        !is_new && !window.snapshots.contains_key(&object)
    }

    fn keep_snapshot(&mut self, object: ObjId, copy: ObjId) {
        if let Some(window) = self.journal.windows.last_mut() {
            window.snapshots.insert(object, copy);
        }
    }

    /// Copies an object that is about to be written, if a window needs that.
    pub(super) fn journal_write(&mut self, object: ObjId) {
        if self.lacks_snapshot(object) {
            let copy = self.duplicate(object);
            self.keep_snapshot(object, copy);
        }
    }

    /// The cells in which an object differs from its copy.
    pub fn changed_cells(&self, object: ObjId, copy: ObjId) -> Vec<Cell> {
        let schema = &self.schema;
        let mut cells = Vec::new();
        for &field in schema.ancestry(self.class_of(object)).flat_map(|class| &schema[class].fields)
        {
            let (ty, len) = if let Type::Fixed(element, len) = schema[field].ty {
                (element.ty(), len)
            } else {
                (schema[field].ty, 1)
            };
            let width = schema.width(ty);
            for offset in (0..len).map(|index| schema[field].offset + index * width) {
                let (now, then) =
                    (self.span(object, offset, width), self.span(copy, offset, width));
                // Different words may still be equal values: the copy has dynamic arrays of its
                // own, and equal strings need not have the same id.
                if now != then
                    && (!schema.is_traced(ty)
                        || self.load_exact(ty, now) != self.load_exact(ty, then))
                {
                    cells.push(Cell { field, offset, ty });
                }
            }
        }
        cells
    }
}
