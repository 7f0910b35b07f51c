//! A spatial index of the actors that collide: a grid of square cells, seen from above.
//!
//! A search gives candidates only, which the caller tests exactly. It also counts its work, so that
//! a script can be charged for it.
//!
//! Invariant: an actor is either listed in each cell that it covers, or is in `large`. No cell in
//! the map is empty.

use std::sync::atomic::{AtomicUsize, Ordering};

use smallvec::SmallVec;

use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::source::{Map, Set};

/// The side of a cell. A pawn is 68 across.
const CELL: f32 = 256.0;

/// An actor that covers more cells than this is kept apart, and offered to every query.
const CELLS_PER_ACTOR_MAX: i64 = 64;

/// A rectangle of cells, corners included.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cells {
    low: [i32; 2],
    high: [i32; 2],
}

impl Cells {
    /// The cells that a disc covers on its way between two points.
    pub fn swept(from: Vector, to: Vector, radius: f32) -> Cells {
        let radius = radius.max(0.0);
        let cell = |coordinate: f32| {
            // This rounds down as `floor` does, which is a library call on most processors.
            let exact = coordinate / CELL;
            let truncated = exact as i32;
            truncated.saturating_sub((truncated as f32 > exact).into())
        };
        Cells {
            low: [cell(from.x.min(to.x) - radius), cell(from.y.min(to.y) - radius)],
            high: [cell(from.x.max(to.x) + radius), cell(from.y.max(to.y) + radius)],
        }
    }

    fn count(self) -> i64 {
        let side =
            |axis: usize| (i64::from(self.high[axis]) - i64::from(self.low[axis]) + 1).max(1);
        side(0).saturating_mul(side(1))
    }

    fn each(self) -> impl Iterator<Item = [i32; 2]> {
        (self.low[0]..=self.high[0])
            .flat_map(move |x| (self.low[1]..=self.high[1]).map(move |y| [x, y]))
    }
}

#[derive(Clone, Default)]
pub struct Grid {
    cells: Map<[i32; 2], SmallVec<[ObjId; 4]>>,
    /// The actors that cover more than [`CELLS_PER_ACTOR_MAX`] cells.
    large: Set<ObjId>,
    /// How many cells and actors the searches have looked at.
    visits: VisitCount,
}

/// A count that searches add to through `&Grid`. It is atomic only so that threads can share a
/// world to read it, which never searches.
#[derive(Default)]
struct VisitCount(AtomicUsize);

impl VisitCount {
    fn get(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }

    fn set(&self, count: usize) {
        self.0.store(count, Ordering::Relaxed);
    }

    fn take(&self) -> usize {
        let count = self.get();
        self.set(0);
        count
    }
}

impl Clone for VisitCount {
    fn clone(&self) -> VisitCount {
        VisitCount(self.get().into())
    }
}

impl Grid {
    /// Moves an actor from the cells that it was listed in to others. `None` means not listed.
    pub fn relocate(&mut self, actor: ObjId, old: Option<Cells>, new: Option<Cells>) {
        if let Some(old) = old {
            self.remove(actor, old);
        }
        if let Some(new) = new {
            self.insert(actor, new);
        }
    }

    fn insert(&mut self, actor: ObjId, cells: Cells) {
        if cells.count() > CELLS_PER_ACTOR_MAX {
            self.large.insert(actor);
        } else {
            for cell in cells.each() {
                self.cells.entry(cell).or_default().push(actor);
            }
        }
    }

    fn remove(&mut self, actor: ObjId, cells: Cells) {
        if self.large.remove(&actor) {
            return;
        }
        for cell in cells.each() {
            let Some(actors) = self.cells.get_mut(&cell) else { continue };
            actors.retain(|other| *other != actor);
            if actors.is_empty() {
                self.cells.remove(&cell);
            }
        }
    }

    /// Calls `visit` with every actor that may be in `cells`, some more than once, in no order.
    #[inline]
    pub fn search(&self, cells: Cells, mut visit: impl FnMut(ObjId)) {
        let mut visits = self.cells.len().min(cells.count() as usize) + self.large.len();
        for &actor in &self.large {
            visit(actor);
        }
        let mut visit_cell = |actors: &[ObjId]| {
            visits += actors.len();
            for &actor in actors {
                visit(actor);
            }
        };
        if cells.count() > self.cells.len() as i64 {
            for actors in self.cells.values() {
                visit_cell(actors);
            }
        } else {
            for x in cells.low[0]..=cells.high[0] {
                for y in cells.low[1]..=cells.high[1] {
                    if let Some(actors) = self.cells.get(&[x, y]) {
                        visit_cell(actors);
                    }
                }
            }
        }
        self.visits.set(self.visits.get() + visits);
    }

    /// How many cells and actors have been looked at since the last call.
    pub fn take_visits(&self) -> usize {
        self.visits.take()
    }
}
