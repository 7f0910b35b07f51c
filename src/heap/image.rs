//! The part of a heap that it has from the program: class defaults, subobjects and constants.
//!
//! With a game's own scripts that is many megabytes, and nearly none of it ever changes. So once
//! the compiler has filled the heap, it is **sealed**. What it holds then is never freed, in that
//! heap or in any fork, and the collector looks only into those of its objects that have been
//! written since. A collection then costs as much as what the scripts have made.
//!
//! Invariant: an object of the image that has not been written refers only to the image.

use std::sync::Arc;

use super::{Heap, ObjId, ObjectFlags};
use crate::source::Names;

/// How much of a heap is its image. All ids below these counts belong to it.
#[derive(Clone, Default)]
pub(super) struct SealedImage {
    pub objects: usize,
    pub arrays: usize,
    /// What its objects took, and what all of it took.
    pub object_bytes: usize,
    pub bytes: usize,
    /// Its objects that have been written since it was sealed.
    pub written: Vec<ObjId>,
}

impl Heap {
    /// Makes all that the heap holds now its image.
    pub fn seal(&mut self) {
        self.collect(&[], &[], false);
        for header in &mut self.objects {
            header.flags |= ObjectFlags::SEALED;
        }
        self.rearm_barrier();
        for slots in &mut self.vacant {
            slots.clear();
        }
        self.strings.seal();
        self.pinned_strings.clear();
        self.names = Names::extending(&Arc::new(std::mem::take(&mut self.names)));
        self.pinned_names.clear();
        self.paths.seal();
        self.image = SealedImage {
            objects: self.objects.len(),
            arrays: self.arrays.seal(),
            object_bytes: self.object_bytes(),
            bytes: self.bytes(),
            written: Vec::new(),
        };
    }

    /// Notes that `object` may come to refer to something outside the image.
    #[inline(always)]
    pub(super) fn unseal(&mut self, object: ObjId) {
        if self.header(object).flags.contains(ObjectFlags::SEALED) {
            self.break_seal(object);
        }
    }

    #[cold]
    fn break_seal(&mut self, object: ObjId) {
        self.header_mut(object).flags -= ObjectFlags::SEALED;
        self.image.written.push(object);
    }
}
