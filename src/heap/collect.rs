//! Mark and sweep, cycles included.
//!
//! Variables are traced exactly, by their types. Registers have no types at run time, so any
//! word of the stack that could be an id keeps that thing: this lets a script that makes a
//! gigabyte of strings in one call be collected while it runs.

use super::{ArrayId, Header, Heap, ObjId, ObjectFlags};
use crate::schema::{Schema, Type};

/// Between two collections scripts may allocate as many bytes as they hold, within these bounds.
const HEADROOM_MIN: usize = 2 << 20;
const HEADROOM_MAX: usize = 64 << 20;

#[derive(Clone)]
pub(super) struct Budget {
    pub object_bytes: usize,
    /// The size at which the next collection is due.
    threshold: usize,
    /// The most that scripts may hold, soon after which a collection must come.
    limit: usize,
    /// The last collection was made while script ran, and so kept the destroyed actors.
    has_kept_destroyed: bool,
}

impl Default for Budget {
    fn default() -> Budget {
        Budget {
            object_bytes: 0,
            threshold: HEADROOM_MIN,
            limit: usize::MAX,
            has_kept_destroyed: false,
        }
    }
}

struct Marker<'a> {
    schema: &'a Schema,
    headers: &'a [Header],
    /// Script is running, perhaps on an actor that has been destroyed.
    keep_destroyed: bool,
    objects: Vec<bool>,
    strings: Vec<bool>,
    arrays: Vec<bool>,
    names: Vec<bool>,
    pending_objects: Vec<usize>,
    pending_arrays: Vec<ArrayId>,
}

impl Heap {
    /// About how many bytes the script's values take, garbage included.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.budget.object_bytes + self.strings.bytes() + self.arrays.bytes + self.names.bytes()
    }

    #[inline]
    pub fn wants_collection(&self) -> bool {
        self.bytes() > self.budget.threshold
    }

    /// About how many nanoseconds it has taken to fill the heap since the last collection, and will
    /// take to collect it.
    pub fn work_since_collection(&self) -> usize {
        // A large heap outgrows the cache, and takes fresh pages from the system.
        let bytes = self.bytes();
        let of_bytes = if bytes <= 4 * HEADROOM_MIN { bytes / 8 } else { bytes / 2 };
        of_bytes + 4 * self.strings.capacity() + 40 * (self.arrays.capacity() + self.objects.len())
    }

    /// Between ticks. Scripts nearly always cross the threshold while they run, and the
    /// collection that they get then frees no actor.
    pub fn wants_full_collection(&self) -> bool {
        self.budget.has_kept_destroyed || self.wants_collection()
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
        for (slot, header) in self.objects.iter().enumerate() {
            let in_world = header.flags.contains(ObjectFlags::ACTOR)
                && (keep_destroyed || header.live_id != ObjId::GONE);
            if in_world || header.flags.contains(ObjectFlags::PERMANENT) {
                marker.keep(slot);
            }
        }
        roots.iter().copied().chain(self.journal.roots()).for_each(|root| marker.keep(root.slot()));
        stack.iter().for_each(|&word| marker.guess(word));
        self.pinned_strings.iter().for_each(|string| marker.strings[string.0 as usize] = true);
        self.pinned_names.iter().for_each(|name| marker.names[name.0 as usize] = true);
        loop {
            if let Some(slot) = marker.pending_objects.pop() {
                let Header { base, class, .. } = self.objects[slot];
                for &(offset, ty) in &self.schema[class].traced {
                    let at = (base + offset) as usize;
                    match ty {
                        // Most references are `None`, and most other values empty.
                        Type::Object(_) | Type::Name | Type::String | Type::Array(_)
                            if self.words[at] == 0 => {}
                        Type::Object(_) => marker.reference(&mut self.words[at]),
                        _ => marker.value(ty, &mut self.words[at..]),
                    }
                }
            } else if let Some(id) = marker.pending_arrays.pop() {
                let array = &mut self.arrays[id];
                marker.value(Type::Fixed(array.element, array.len), &mut array.words);
            } else {
                break;
            }
        }
        let Marker { objects, strings, arrays, names, .. } = marker;
        self.strings.sweep(&strings);
        self.arrays.sweep(&arrays);
        self.names.retain(|name| names[name.0 as usize]);
        self.sweep_objects(&objects);
        self.budget.has_kept_destroyed = keep_destroyed;
        self.set_limit(self.budget.limit);
    }

    pub fn set_limit(&mut self, limit: usize) {
        let bytes = self.bytes();
        let to_limit = limit.saturating_sub(bytes).max(bytes / 8);
        (self.budget.limit, self.budget.threshold) =
            (limit, bytes + bytes.clamp(HEADROOM_MIN, HEADROOM_MAX).min(to_limit));
    }

    fn sweep_objects(&mut self, marked: &[bool]) {
        self.budget.object_bytes = 0;
        for (slot, header) in self.objects.iter_mut().enumerate().rev() {
            if marked[slot] {
                self.budget.object_bytes +=
                    self.schema[header.class].size as usize * 4 + size_of::<Header>();
            } else if !header.flags.contains(ObjectFlags::VACANT) {
                (header.live_id, header.flags) = (ObjId::GONE, ObjectFlags::VACANT);
                header.generation = header.generation.wrapping_add(1);
                self.vacant[header.class.0 as usize].push(slot as u32);
            }
        }
        self.dirty.retain(|object| marked[object.slot()]);
        self.paths.retain(|asset, _| marked[asset.slot()]);
        self.by_path.retain(|_, objects| {
            objects.retain(|object| marked[object.slot()]);
            !objects.is_empty()
        });
    }
}

impl Marker<'_> {
    #[inline]
    fn keep(&mut self, slot: usize) {
        if !self.objects[slot] && !self.headers[slot].flags.contains(ObjectFlags::VACANT) {
            self.objects[slot] = true;
            self.pending_objects.push(slot);
        }
    }

    fn array(&mut self, id: u32) {
        if !std::mem::replace(&mut self.arrays[id as usize], true) {
            self.pending_arrays.push(ArrayId(id));
        }
    }

    /// Keeps whatever `word` would be the id of.
    fn guess(&mut self, word: u32) {
        let slot = ObjId(word).slot();
        if self.headers.get(slot).is_some_and(|header| header.id(slot).0 == word) {
            self.keep(slot);
        }
        if (word as usize) < self.arrays.len() {
            self.array(word);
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
    fn reference(&mut self, word: &mut u32) {
        let slot = ObjId(*word).slot();
        if self.headers[slot].live_id.0 == *word {
            self.keep(slot);
        } else if slot != 0 && !self.keep_destroyed && !self.objects[slot] {
            *word = 0;
        }
    }

    fn value(&mut self, ty: Type, words: &mut [u32]) {
        match ty {
            Type::Object(_) => self.reference(&mut words[0]),
            Type::String => self.strings[words[0] as usize] = true,
            Type::Name => self.names[words[0] as usize] = true,
            Type::Array(_) => self.array(words[0]),
            Type::Delegate(_) => {
                self.reference(&mut words[0]);
                self.value(Type::Name, &mut words[1..]);
            }
            Type::Struct(id) => {
                for &(offset, ty) in &self.schema[id].traced {
                    self.value(ty, &mut words[offset as usize..]);
                }
            }
            Type::Fixed(element, len) if self.schema.is_traced(element.ty()) => {
                for item in
                    words.chunks_mut(self.schema.width(element.ty()) as usize).take(len as usize)
                {
                    self.value(element.ty(), item);
                }
            }
            _ => {}
        }
    }
}
