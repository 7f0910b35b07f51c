//! The garbage collector: mark and sweep, so cycles are freed too.
//!
//! Marking starts from the permanent objects, the actors in the world, the constants of linked
//! code, whatever running script holds, and what has been written of the heap's `image`. Variables
//! are traced exactly, by their types. Registers have no types at run time, so any word of the
//! stack that could be an id keeps that thing. That may keep a little garbage, but it lets a script
//! that makes a gigabyte of strings in one call be collected while it runs.
//!
//! Invariant: ids never change, so nothing that holds one has to be updated.

use super::{ArrayId, Arrays, Header, Heap, ObjId, ObjectFlags};
use crate::schema::{Schema, Type};

/// Between two collections scripts may allocate as many bytes as they hold beyond the image, within
/// these bounds. The lower one lets new actors reuse memory that is still in the cache.
const HEADROOM_MIN: usize = 1 << 20;
const HEADROOM_MAX: usize = 64 << 20;

/// While script runs, a collection is put off by this many bytes. Mostly the tick ends first, and a
/// collection between ticks needs no second one to free the destroyed actors.
const GRACE_BYTES: usize = 128 << 10;

/// A heap of more than this has outgrown the cache, and takes fresh pages from the system.
const LARGE_HEAP_BYTES: usize = 8 << 20;

/// Decides when the next collection is due.
#[derive(Clone)]
pub(super) struct CollectionPacing {
    /// About how much all objects take. Strings, arrays and names keep their own counts.
    pub object_bytes: usize,
    /// The size at which the next collection is due, even if script is running.
    threshold: usize,
    /// The most that scripts may hold. A collection comes soon after that is passed, to see whether
    /// they really do.
    limit: usize,
    /// The last collection was made while script ran, and so kept the destroyed actors.
    has_kept_destroyed: bool,
    collections: u64,
}

impl Default for CollectionPacing {
    fn default() -> CollectionPacing {
        CollectionPacing {
            object_bytes: 0,
            threshold: HEADROOM_MIN + GRACE_BYTES,
            limit: usize::MAX,
            has_kept_destroyed: false,
            collections: 0,
        }
    }
}

/// The state of the marking phase.
struct Marker<'a> {
    schema: &'a Schema,
    headers: &'a [Header],
    /// Script is running, perhaps on an actor that has been destroyed.
    keep_destroyed: bool,
    /// The marks, by slot or id.
    objects: Vec<bool>,
    strings: Vec<bool>,
    arrays: Vec<bool>,
    names: Vec<bool>,
    /// What is marked and has not been looked into. With these lists a long chain of references
    /// needs no recursion.
    pending_objects: Vec<usize>,
    pending_arrays: Vec<ArrayId>,
}

impl Heap {
    /// About how many bytes the script's values take, garbage included.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.pacing.object_bytes + self.strings.bytes() + self.arrays.bytes + self.names.bytes()
    }

    fn bytes_beyond_image(&self) -> usize {
        self.bytes().saturating_sub(self.image.bytes)
    }

    pub(super) fn object_bytes(&self) -> usize {
        self.pacing.object_bytes
    }

    #[inline]
    pub fn wants_collection(&self) -> bool {
        self.bytes() > self.pacing.threshold
    }

    /// How many collections there have been. Only a collection lets an id stand for a new thing.
    #[inline]
    pub fn collections(&self) -> u64 {
        self.pacing.collections
    }

    /// About how many nanoseconds it has taken to fill the heap since the last collection, and will
    /// take to collect it.
    pub fn work_since_collection(&self) -> usize {
        let bytes = self.bytes_beyond_image();
        let of_bytes = if bytes <= LARGE_HEAP_BYTES { bytes / 8 } else { bytes / 2 };
        let things = self.arrays.capacity() + self.objects.len() - self.image.objects;
        of_bytes + 4 * self.strings.capacity() + 40 * things
    }

    /// Whether to collect between ticks. A collection while script ran has freed no actor, so
    /// another must follow it.
    pub fn wants_full_collection(&self) -> bool {
        let CollectionPacing { threshold, limit, has_kept_destroyed, .. } = self.pacing;
        // Near the limit the threshold has no grace in it.
        let grace = if threshold < limit { GRACE_BYTES } else { 0 };
        has_kept_destroyed || self.bytes() + grace > threshold
    }

    /// Frees what scripts can no longer reach. `stack` is the live registers and `roots` the
    /// objects held elsewhere. Destroyed actors go too, unless `keep_destroyed`.
    pub fn collect(&mut self, stack: &[u32], roots: &[ObjId], keep_destroyed: bool) {
        let mut marker = Marker {
            schema: &self.schema,
            headers: &self.objects,
            keep_destroyed,
            objects: vec![false; self.objects.len()],
            strings: vec![false; self.strings.capacity()],
            arrays: vec![false; self.arrays.capacity()],
            names: vec![false; self.names.len() as usize],
            pending_objects: Vec::new(),
            pending_arrays: Vec::new(),
        };
        marker.objects[..self.image.objects].fill(true);
        marker.pending_objects.extend(self.image.written.iter().map(|object| object.slot()));
        for (slot, header) in self.objects.iter().enumerate().skip(self.image.objects) {
            let in_world = header.flags.contains(ObjectFlags::ACTOR)
                && (keep_destroyed || header.live_id != ObjId::GONE);
            if in_world || header.flags.contains(ObjectFlags::PERMANENT) {
                marker.mark_object(slot);
            }
        }
        for root in roots.iter().copied().chain(self.journal.roots()) {
            marker.mark_object(root.slot());
        }
        for &word in stack {
            marker.mark_possible_id(word);
        }
        for string in &self.pinned_strings {
            marker.strings[string.0 as usize] = true;
        }
        for name in &self.pinned_names {
            marker.names[name.0 as usize] = true;
        }
        marker.mark_reachable(&mut self.words, &mut self.arrays);
        let Marker { objects, strings, mut arrays, names, .. } = marker;
        arrays[..self.image.arrays].fill(true);
        self.strings.sweep(&strings);
        self.arrays.sweep(&arrays);
        self.names.retain(|name| names[name.0 as usize]);
        self.sweep_objects(&objects);
        self.pacing.has_kept_destroyed = keep_destroyed;
        self.pacing.collections += 1;
        self.set_limit(self.pacing.limit);
    }

    /// Sets the most bytes that scripts may hold, and with it when the next collection is due.
    pub fn set_limit(&mut self, limit: usize) {
        let bytes = self.bytes();
        let headroom = self.bytes_beyond_image().clamp(HEADROOM_MIN, HEADROOM_MAX);
        // A script that stays just below the limit must not be collected at every allocation.
        let to_limit = limit.saturating_sub(bytes).max(bytes / 8);
        self.pacing.limit = limit;
        self.pacing.threshold = bytes + (headroom + GRACE_BYTES).min(to_limit);
    }

    /// Frees the unmarked objects. It goes downwards, so that the lowest slots are reused first.
    fn sweep_objects(&mut self, marked: &[bool]) {
        self.pacing.object_bytes = self.image.object_bytes;
        for (slot, header) in self.objects.iter_mut().enumerate().skip(self.image.objects).rev() {
            if marked[slot] {
                self.pacing.object_bytes +=
                    self.schema[header.class].size as usize * 4 + size_of::<Header>();
            } else if !header.flags.contains(ObjectFlags::VACANT) {
                header.live_id = ObjId::GONE;
                header.flags = ObjectFlags::VACANT;
                header.generation = header.generation.wrapping_add(1);
                self.vacant[header.class.0 as usize].push(slot as u32);
            }
        }
        self.dirty.retain(|object| marked[object.slot()]);
        for actors in self.spent.values_mut() {
            actors.retain(|actor| marked[actor.slot()]);
        }
        self.paths.sweep(marked);
    }
}

impl Marker<'_> {
    /// Looks into all that is marked, and marks what it refers to, until nothing new is found.
    fn mark_reachable(&mut self, words: &mut [u32], arrays: &mut Arrays) {
        loop {
            if let Some(slot) = self.pending_objects.pop() {
                let Header { base, class, flags, .. } = self.headers[slot];
                if flags.contains(ObjectFlags::SPENT) {
                    continue;
                }
                for &(offset, ty) in &self.schema[class].traced {
                    let at = (base + offset) as usize;
                    match ty {
                        // Most references are `None`, and most other values empty.
                        Type::Object(_) | Type::Name | Type::String | Type::Array(_)
                            if words[at] == 0 => {}
                        Type::Object(_) => self.mark_reference(&mut words[at]),
                        _ => self.mark_value(ty, &mut words[at..]),
                    }
                }
            } else if let Some(id) = self.pending_arrays.pop() {
                let array = &mut arrays[id];
                self.mark_value(Type::Fixed(array.element, array.len), &mut array.words);
            } else {
                break;
            }
        }
    }

    #[inline]
    fn mark_object(&mut self, slot: usize) {
        if !self.objects[slot] && !self.headers[slot].flags.contains(ObjectFlags::VACANT) {
            self.objects[slot] = true;
            self.pending_objects.push(slot);
        }
    }

    fn mark_array(&mut self, id: u32) {
        if !std::mem::replace(&mut self.arrays[id as usize], true) {
            self.pending_arrays.push(ArrayId(id));
        }
    }

    /// Marks every object, array, string and name of which `word` could be the id.
    fn mark_possible_id(&mut self, word: u32) {
        let slot = ObjId(word).slot();
        if self.headers.get(slot).is_some_and(|header| header.id(slot).0 == word) {
            self.mark_object(slot);
        }
        if (word as usize) < self.arrays.len() {
            self.mark_array(word);
        }
        for marks in [&mut self.strings, &mut self.names] {
            if let Some(mark) = marks.get_mut(word as usize) {
                *mark = true;
            }
        }
    }

    /// Follows a reference. One to an actor that is about to be freed is cleared, so that it
    /// cannot come to mean a later tenant of the slot when the generation wraps.
    #[inline]
    fn mark_reference(&mut self, word: &mut u32) {
        let slot = ObjId(*word).slot();
        if self.headers[slot].live_id.0 == *word {
            self.mark_object(slot);
        } else if slot != 0 && !self.keep_destroyed && !self.objects[slot] {
            *word = 0;
        }
    }

    /// Marks what a value of type `ty` refers to.
    fn mark_value(&mut self, ty: Type, words: &mut [u32]) {
        match ty {
            Type::Object(_) => self.mark_reference(&mut words[0]),
            Type::String => self.strings[words[0] as usize] = true,
            Type::Name => self.names[words[0] as usize] = true,
            Type::Array(_) => self.mark_array(words[0]),
            Type::Delegate(_) => {
                self.mark_reference(&mut words[0]);
                self.mark_value(Type::Name, &mut words[1..]);
            }
            Type::Struct(id) => {
                for &(offset, ty) in &self.schema[id].traced {
                    self.mark_value(ty, &mut words[offset as usize..]);
                }
            }
            Type::Fixed(element, len) if self.schema.is_traced(element.ty()) => {
                for item in
                    words.chunks_mut(self.schema.width(element.ty()) as usize).take(len as usize)
                {
                    self.mark_value(element.ty(), item);
                }
            }
            _ => {}
        }
    }
}
