//! Dynamic arrays, and the copying of values that hold them.
//!
//! A variable holds an [`ArrayId`], and the elements are in a `Vec` of words. In UnrealScript an
//! array is a value: assigning it copies it. So each id is in exactly one variable, and ops change
//! the array in place with no reference count to check.
//!
//! Most array variables stay empty, so they all share [`ArrayId::EMPTY`], which is never changed.
//! A variable gets an array of its own just before its first change.

use std::ops::{Index, IndexMut};

use super::math::Vector;
use super::{BoundVar, Heap, LENGTH_MAX, ObjId, OutOfMemory};
use crate::schema::{Element, Type};

/// A dynamic array. The zero value is an empty one that has no storage yet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ArrayId(pub u32);

impl ArrayId {
    pub const EMPTY: ArrayId = ArrayId(0);
    /// Stands for an array that was reached through `None`. Changes to it are dropped.
    pub const VOID: ArrayId = ArrayId(1);
}

/// The elements of a dynamic array. `words` always has `len * stride` words.
#[derive(Clone)]
pub struct Array {
    pub words: Vec<u32>,
    pub len: u32,
    /// How many words an element takes.
    pub stride: u32,
    /// The type of the elements, which the collector needs.
    pub element: Element,
}

impl Array {
    const VACANT: Array = Array { words: Vec::new(), len: 0, stride: 1, element: Element::Int };

    pub fn item(&self, index: usize) -> &[u32] {
        &self.words[index * self.stride as usize..][..self.stride as usize]
    }

    pub fn item_mut(&mut self, index: usize) -> &mut [u32] {
        &mut self.words[index * self.stride as usize..][..self.stride as usize]
    }
}

/// The most words in one array: 256 MB.
const WORDS_MAX: usize = 1 << 26;

/// All the dynamic arrays of a heap.
#[derive(Clone)]
pub struct Arrays {
    /// By id. The first two are `EMPTY` and `VOID`.
    items: Vec<Array>,
    /// The ids that are free.
    vacant: Vec<u32>,
    /// About how much they take. It goes down only at a collection.
    pub(super) bytes: usize,
}

impl Default for Arrays {
    fn default() -> Arrays {
        Arrays { items: vec![Array::VACANT; 2], vacant: Vec::new(), bytes: 0 }
    }
}

impl Index<ArrayId> for Arrays {
    type Output = Array;
    #[inline]
    fn index(&self, id: ArrayId) -> &Array {
        &self.items[id.0 as usize]
    }
}

impl IndexMut<ArrayId> for Arrays {
    #[inline]
    fn index_mut(&mut self, id: ArrayId) -> &mut Array {
        &mut self.items[id.0 as usize]
    }
}

impl Arrays {
    fn add(&mut self, array: Array) -> ArrayId {
        self.bytes += size_of::<Array>() + array.words.len() * 4;
        match self.vacant.pop() {
            Some(index) => {
                self.items[index as usize] = array;
                ArrayId(index)
            }
            None => {
                self.items.push(array);
                ArrayId(self.items.len() as u32 - 1)
            }
        }
    }

    /// Sets an element of one word, if that exists or can be appended without allocating. Otherwise
    /// it returns `None`, and the interpreter takes its slow path.
    #[inline(always)]
    pub fn put(&mut self, id: ArrayId, index: u32, word: u32) -> Option<()> {
        let array = &mut self.items[id.0 as usize];
        if let Some(element) = array.words.get_mut(index as usize) {
            *element = word;
        } else if index as usize == array.words.len()
            && array.words.len() < array.words.capacity().min(LENGTH_MAX)
        {
            std::hint::cold_path();
            array.words.push(word);
            array.len += 1;
            self.bytes += 4;
        } else {
            return None;
        }
        Some(())
    }

    /// Puts `count` zero elements before `index`, which must be at most the length.
    pub fn insert(&mut self, id: ArrayId, index: usize, count: usize) -> Result<(), OutOfMemory> {
        let array = &mut self.items[id.0 as usize];
        let len = array.len as usize + count;
        let stride = array.stride as usize;
        if len > LENGTH_MAX || len * stride > WORDS_MAX {
            return Err(OutOfMemory);
        }
        if index == array.len as usize {
            array.words.resize(len * stride, 0);
        } else {
            array
                .words
                .splice(index * stride..index * stride, std::iter::repeat_n(0, count * stride));
        }
        array.len = len as u32;
        self.bytes += count * stride * 4;
        Ok(())
    }

    /// Takes out elements, which must exist.
    pub fn remove(&mut self, id: ArrayId, index: usize, count: usize) {
        let array = &mut self[id];
        let stride = array.stride as usize;
        array.words.drain(index * stride..(index + count) * stride);
        array.len -= count as u32;
    }

    /// Drops elements at the end, or adds zero ones there.
    pub fn resize(&mut self, id: ArrayId, len: usize) -> Result<(), OutOfMemory> {
        let old = self[id].len as usize;
        if len < old {
            self.remove(id, len, old - len);
            return Ok(());
        }
        self.insert(id, old, len - old)
    }

    /// One more than the highest id.
    pub(super) fn capacity(&self) -> usize {
        self.items.len()
    }

    /// Gives up the free ids, so that all ids so far are the image's, and returns their number.
    pub(super) fn seal(&mut self) -> usize {
        self.vacant.clear();
        self.items.len()
    }

    /// Frees the unmarked arrays, and the spare room of those that have shrunk a lot.
    pub(super) fn sweep(&mut self, marked: &[bool]) {
        let count = marked.iter().rposition(|&marked| marked).unwrap_or(0).max(1) + 1;
        self.items.truncate(count);
        self.vacant.clear();
        self.bytes = 0;
        for (index, array) in self.items.iter_mut().enumerate().skip(2).rev() {
            if marked[index] {
                array.words.shrink_to(array.words.len() * 2);
                self.bytes += size_of::<Array>() + array.words.len() * 4;
            } else {
                *array = Array::VACANT;
                self.vacant.push(index as u32);
            }
        }
    }
}

impl Heap {
    /// An array of `len` elements, whose words are given.
    pub fn new_array(&mut self, element: Element, len: usize, words: Vec<u32>) -> ArrayId {
        let stride = self.schema.width(element.ty());
        debug_assert_eq!(words.len(), len * stride as usize);
        self.arrays.add(Array { words, len: len as u32, stride, element })
    }

    pub fn new_object_array(&mut self, objects: impl IntoIterator<Item = ObjId>) -> ArrayId {
        let words: Vec<u32> = objects.into_iter().map(|object| object.0).collect();
        self.new_array(Element::Object(self.schema.core.object), words.len(), words)
    }

    /// The list of an iterator that gives `N` vectors with each actor. The collector does not
    /// trace it, which is safe because no actor is freed while a script runs.
    pub fn new_iterator_rows<const N: usize>(&mut self, rows: &[(ObjId, [Vector; N])]) -> ArrayId {
        let mut words = Vec::new();
        for (actor, vectors) in rows {
            words.push(actor.0);
            words.extend(vectors.iter().flat_map(|it| [it.x, it.y, it.z].map(f32::to_bits)));
        }
        let stride = 1 + 3 * N as u32;
        self.arrays.add(Array { words, len: rows.len() as u32, stride, element: Element::Int })
    }

    /// The objects in an array variable that are still there.
    pub fn object_list(
        &self,
        object: ObjId,
        var: BoundVar<ArrayId>,
    ) -> impl Iterator<Item = ObjId> {
        self.arrays[self.get(object, var)].words.iter().filter_map(|&word| self.live(ObjId(word)))
    }

    /// Whether a dynamic array of `object` has no elements.
    #[inline]
    pub fn is_empty_list(&self, object: ObjId, var: BoundVar<ArrayId>) -> bool {
        self.arrays[self.get(object, var)].len == 0
    }

    /// Replaces each dynamic array in a value that was copied word by word with a copy of it.
    pub fn unshare(&mut self, ty: Type, words: &mut [u32]) {
        match ty {
            Type::Array(_) if self.arrays[ArrayId(words[0])].len == 0 => words[0] = 0,
            Type::Array(element) => {
                let mut copy = Array { element, ..self.arrays[ArrayId(words[0])].clone() };
                self.unshare(Type::Fixed(element, copy.len), &mut copy.words);
                words[0] = self.arrays.add(copy).0;
            }
            _ if !self.schema.holds_arrays(ty) => {}
            Type::Fixed(element, len) => {
                let stride = self.schema.width(element.ty()) as usize;
                for item in words.chunks_mut(stride).take(len as usize) {
                    self.unshare(element.ty(), item);
                }
            }
            Type::Struct(id) => {
                for index in 0..self.schema[id].traced.len() {
                    let (offset, ty) = self.schema[id].traced[index];
                    self.unshare(ty, &mut words[offset as usize..]);
                }
            }
            _ => {}
        }
    }
}
