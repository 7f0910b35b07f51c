//! The table of a world's actors, and what the engine keeps about each beyond its variables.
//!
//! Invariants:
//! - The list is in order of creation, so serial numbers rise along it. None is ever reused.
//! - A destroyed actor keeps its record until the end of the tick, so that `net` can still name it
//!   and a rejected prediction can bring it back.
//! - The list may hold destroyed actors. Readers skip them by asking the heap.

use super::activity::Activity;
use super::grid::Cells;
use super::net_update::NetUpdate;
use crate::heap::{Heap, ObjId};
use crate::source::Map;
use crate::time::Time;

/// What the engine keeps about an actor, beyond its variables.
#[derive(Clone)]
pub struct ActorRecord {
    pub id: ObjId,
    /// Counts up from 1 in order of creation.
    pub serial: u64,
    /// It is a client's copy of an actor of the server, and has not been torn off.
    pub is_copy: bool,
    pub is_torn_off: bool,
    /// It is a new copy that iterators do not find yet.
    pub is_concealed: bool,
    /// Its destruction has begun, so a further `Destroy` does nothing.
    pub is_dying: bool,
    pub activity: Activity,
    pub net_update: NetUpdate,
    /// On the server: up to when its owner has spent its time on turns in predicted states.
    pub turns_granted_until: Time,
    /// The cells of the collision grid that list it, if it collides.
    pub cells: Option<Cells>,
}

#[derive(Clone, Default)]
pub struct ActorTable {
    /// Indexed by the actor's slot in the heap.
    records: Vec<Option<Box<ActorRecord>>>,
    list: Vec<ObjId>,
    /// The actors whose records are to be dropped at the end of the tick.
    destroyed: Vec<ObjId>,
    /// How many entries of `list` no longer have a record.
    list_gaps: usize,
    last_serial: u64,
    /// The actors whose names the scenario or the server chose, by name in lower case.
    named: Map<String, ObjId>,
}

impl ActorTable {
    /// Adds a new actor, and returns its serial number. Iterators find it only if it `is_listed`.
    pub fn insert(&mut self, actor: ObjId, is_listed: bool) -> u64 {
        self.last_serial += 1;
        if self.records.len() <= actor.slot() {
            self.records.resize_with(actor.slot() + 1, || None);
        }
        self.records[actor.slot()] = Some(Box::new(ActorRecord {
            id: actor,
            serial: self.last_serial,
            is_copy: false,
            is_torn_off: false,
            is_concealed: false,
            is_dying: false,
            activity: Activity::default(),
            net_update: NetUpdate::default(),
            turns_granted_until: -Time::NEVER,
            cells: None,
        }));
        if is_listed {
            self.list.push(actor);
        }
        self.last_serial
    }

    #[inline]
    pub fn get(&self, actor: ObjId) -> Option<&ActorRecord> {
        self.records.get(actor.slot())?.as_deref().filter(|record| record.id == actor)
    }

    #[inline]
    pub fn get_mut(&mut self, actor: ObjId) -> Option<&mut ActorRecord> {
        self.records.get_mut(actor.slot())?.as_deref_mut().filter(|record| record.id == actor)
    }

    /// The actors in order of creation, including some that have been destroyed.
    pub fn list(&self) -> &[ObjId] {
        &self.list
    }

    /// An upper bound on the number of listed actors, and so on any chain of them without a cycle.
    pub fn list_len(&self) -> usize {
        self.list.len()
    }

    /// The serial number of the newest actor.
    pub fn last_serial(&self) -> u64 {
        self.last_serial
    }

    /// Lets [`ActorTable::find`] find the actor under `name`, in any letter case.
    pub fn register_name(&mut self, name: &str, actor: ObjId) {
        self.named.insert(name.to_ascii_lowercase(), actor);
    }

    pub fn find(&self, name: &str) -> Option<ObjId> {
        self.named.get(&name.to_ascii_lowercase()).copied()
    }

    /// Has the actor's record dropped at the end of the tick.
    pub fn mark_destroyed(&mut self, actor: ObjId) {
        if let Some(record) = self.get_mut(actor) {
            record.is_dying = true;
        }
        self.destroyed.push(actor);
    }

    /// Keeps the records of these destroyed actors, because their destruction may yet be undone.
    pub fn keep_records(&mut self, actors: &[ObjId]) {
        self.destroyed.retain(|actor| !actors.contains(actor));
    }

    /// Drops the records and names of the destroyed actors, and [retires](Heap::retire) them, so
    /// that their variables mean nothing any more. Call it only between ticks.
    pub fn forget_destroyed(&mut self, heap: &mut Heap) {
        for actor in self.destroyed.drain(..) {
            heap.retire(actor);
            self.records[actor.slot()] = None;
            self.list_gaps += 1;
            // Only a name that was given can have been registered.
            let Some(name) = heap.given_name(actor) else { continue };
            let key = heap.names.text(name).to_ascii_lowercase();
            if self.named.get(&key) == Some(&actor) {
                self.named.remove(&key);
            }
        }
        // A stale id must leave the list before its slot's generation can wrap around.
        if self.list_gaps > 0
            && (self.list_gaps * 4 > self.list.len() || heap.wants_full_collection())
        {
            let mut list = std::mem::take(&mut self.list);
            list.retain(|&actor| self.get(actor).is_some());
            self.list = list;
            self.list_gaps = 0;
        }
    }
}
