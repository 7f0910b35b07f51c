//! Where one machine's script values live: objects, strings, dynamic arrays and names.
//!
//! A value is a row of untagged words, and only its static type says what they mean. Strings
//! are immutable and shared. Each dynamic array belongs to exactly one variable, so copying a
//! value that holds one takes [`Heap::unshare`]. The compiler fills a heap with class defaults
//! and constants, and every world starts from a copy of that.
//!
//! Invariant: a variable of an object is written only after [`Heap::touch`], the one write
//! barrier.

mod arrays;
mod collect;
mod journal;
mod literal;
pub mod math;
mod objects;
mod positions;
mod strings;
mod text;
mod value;
mod word;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

pub use arrays::{Array, ArrayId, Arrays};
pub use journal::Cell;
pub use objects::{Header, ObjId, ObjectFlags};
pub use strings::{Str, Strings};
pub use value::Value;
pub use word::{Var, Words};

use crate::schema::{Bytecode, ClassId, Constant, Op, Schema};
use crate::source::{Map, Name, Names};

/// The most elements in an array, and characters in a string.
pub const LENGTH_MAX: usize = 1 << 24;

/// A script asked for more than [`LENGTH_MAX`], or than the heap's limit.
#[derive(Debug)]
pub struct OutOfMemory;

#[derive(Clone)]
pub struct Heap {
    pub schema: Arc<Schema>,
    /// Tells a [`Heap::fork`] from all others in the process. It must never reach any output.
    pub identity: u32,
    /// By slot. Slot 0 is `None`.
    pub objects: Vec<Header>,
    /// The variables of all objects.
    pub words: Vec<u32>,
    pub strings: Strings,
    pub arrays: Arrays,
    pub names: Names,
    /// An object whose stamp is not this has not been written since the barrier was armed.
    pub epoch: u32,
    /// The watched objects that were written since [`Heap::take_dirty`].
    dirty: Vec<ObjId>,
    /// For each class: freed slots, which keep their words, and how many objects it has had.
    vacant: Vec<Vec<u32>>,
    made: Vec<u32>,
    births: u32,
    /// Assets and subobjects by their path in lower case, and assets' paths as spelled.
    by_path: Map<Box<str>, Vec<ObjId>>,
    paths: Map<ObjId, Arc<str>>,
    /// Strings and names that linked code refers to.
    pinned_strings: Vec<Str>,
    pinned_names: Vec<Name>,
    /// What default names have between the class and the number.
    pub name_infix: &'static str,
    pub journal: journal::Journal,
    budget: collect::Budget,
}

impl Heap {
    /// A heap with an object for each class and enum, and zeroed defaults for each class.
    pub fn new(schema: Arc<Schema>) -> Heap {
        let mut heap = Heap {
            identity: 0,
            objects: vec![Header::NONE],
            words: Vec::new(),
            strings: Strings::default(),
            arrays: Arrays::default(),
            names: Names::extending(&schema.names),
            epoch: 1,
            dirty: Vec::new(),
            vacant: vec![Vec::new(); schema.classes.len()],
            made: vec![0; schema.classes.len()],
            births: 0,
            by_path: Map::default(),
            paths: Map::default(),
            pinned_strings: Vec::new(),
            pinned_names: Vec::new(),
            name_infix: "",
            journal: journal::Journal::default(),
            budget: collect::Budget::default(),
            schema,
        };
        heap.make_builtin_objects();
        heap
    }

    /// A copy, for a machine of its own.
    pub fn fork(&self) -> Heap {
        static FORKS: AtomicU32 = AtomicU32::new(1);
        Heap { identity: FORKS.fetch_add(1, Ordering::Relaxed), ..self.clone() }
    }

    /// Gives the code's constants a place in this heap, for good.
    pub fn link(&mut self, code: &mut Bytecode) {
        let constants = std::mem::take(&mut code.constants);
        for op in &mut code.ops {
            if let Op::Constant { dst, index } = *op {
                *op = Op::Word { dst, value: self.pin(&constants[index as usize]) };
            }
        }
    }

    fn pin(&mut self, constant: &Constant) -> u32 {
        match constant {
            Constant::Word(word) => *word,
            Constant::Triple(_) => unreachable!("a triple is loaded word by word"),
            Constant::Text(text) => {
                let string = self.strings.add(text);
                self.pinned_strings.push(string);
                string.0
            }
            Constant::Name(text) => {
                let name = self.names.intern(text);
                self.pinned_names.extend((name.0 >= self.names.base_len()).then_some(name));
                name.0
            }
            Constant::Class(class) => ObjId::of_class(*class).0,
            Constant::Enum(id) => self.enum_object(*id).0,
            Constant::Asset(class, path) => {
                let asset = self.asset(*class, path);
                self.header_mut(asset).flags |= ObjectFlags::PERMANENT;
                asset.0
            }
        }
    }

    /// The write barrier.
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
        self.journal_write(object);
    }

    /// Has `object` listed by [`Heap::take_dirty`] now, and after each write from now on.
    pub fn watch(&mut self, object: ObjId) {
        self.header_mut(object).flags |= ObjectFlags::WATCHED;
        self.first_write(object);
    }

    /// The watched objects that were written since the last call.
    pub fn take_dirty(&mut self) -> Vec<ObjId> {
        for &object in &self.dirty {
            let header = &mut self.objects[object.slot()];
            header.flags -= ObjectFlags::DIRTY;
            header.stamp = 0;
        }
        std::mem::take(&mut self.dirty)
    }

    pub fn class_of(&self, object: ObjId) -> ClassId {
        self.header(object).class
    }
}
