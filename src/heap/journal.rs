//! Which objects a prediction window has written, and what they were before.
//!
//! Inside a window the write barrier copies an object before its first write. Comparing the two
//! when the window closes gives the single variables that changed, so that undoing them later
//! does not rewind other writes to the object.

use indexmap::IndexMap;

use super::{Heap, ObjId};
use crate::schema::{FieldId, Type};

#[derive(Clone, Default)]
pub struct Journal {
    /// Innermost last.
    windows: Vec<Window>,
    /// Objects that the collector must keep, even destroyed actors: undoing needs them.
    pub held: Vec<ObjId>,
}

#[derive(Clone)]
struct Window {
    /// The count of objects made when it opened. Later ones have nothing to go back to.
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
    pub(super) fn roots(&self) -> impl Iterator<Item = ObjId> {
        let snapshots = self.windows.iter().flat_map(|window| &window.snapshots);
        snapshots.flat_map(|(&object, &copy)| [object, copy]).chain(self.held.iter().copied())
    }
}

impl Heap {
    pub fn open_window(&mut self) {
        self.rearm();
        self.journal.windows.push(Window { births: self.births, snapshots: IndexMap::new() });
    }

    /// Gives each object that was written in the innermost window, with its copy from before.
    /// The copies last until the next collection.
    pub fn close_window(&mut self) -> IndexMap<ObjId, ObjId> {
        self.rearm();
        let snapshots = self.journal.windows.pop().expect("a window is open").snapshots;
        for (&object, &copy) in &snapshots {
            if self.lacks_snapshot(object) {
                self.keep_snapshot(object, copy);
            }
        }
        snapshots
    }

    /// Makes the next write to every object a first one.
    fn rearm(&mut self) {
        self.epoch = self.epoch.checked_add(1).unwrap_or_else(|| {
            self.objects.iter_mut().for_each(|header| header.stamp = 0);
            1
        });
    }

    fn lacks_snapshot(&self, object: ObjId) -> bool {
        self.journal.windows.last().is_some_and(|window| {
            let is_new = (1..=self.births.wrapping_sub(window.births))
                .contains(&self.header(object).birth.wrapping_sub(window.births));
            !is_new && !window.snapshots.contains_key(&object)
        })
    }

    fn keep_snapshot(&mut self, object: ObjId, copy: ObjId) {
        self.journal
            .windows
            .last_mut()
            .into_iter()
            .for_each(|window| _ = window.snapshots.insert(object, copy));
    }

    /// For the write barrier.
    pub(super) fn journal_write(&mut self, object: ObjId) {
        if self.lacks_snapshot(object) {
            let copy = self.duplicate(object);
            self.keep_snapshot(object, copy);
        }
    }

    /// The cells in which an object differs from its copy.
    pub fn changed_cells(&self, object: ObjId, copy: ObjId) -> Vec<Cell> {
        let (schema, mut cells) = (&self.schema, Vec::new());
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
                // The copy has dynamic arrays of its own, and equal strings need not be the same one.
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
