//! Where one machine's script values live: objects, strings, dynamic arrays and names.
//!
//! UnrealScript is statically typed, so a value need not say what it is. It is a row of untagged
//! 32-bit words, and only the type of its variable says what they mean:
//!
//! | type | words |
//! | --- | --- |
//! | `int`, `byte`, `bool`, `float`, an enum | One, which is the value itself. |
//! | an object or a class | One [`ObjId`]. |
//! | `string` | One [`Str`]. Strings are immutable, so copies share their text. |
//! | `name` | One index into the table of names. |
//! | a dynamic array | One [`ArrayId`]. |
//! | a delegate | Two: an object, and the name of its function. |
//! | a struct or a static array | Those of its members, one after the other. |
//!
//! For every type, all zeros is the value that a variable starts with: `0`, `None`, `""` or an
//! empty array. Copying the words copies the value, with one exception. Each dynamic array belongs
//! to exactly one variable, so a value that holds any must then go through [`Heap::unshare`].
//!
//! Nothing here is a pointer, so a heap can be cloned as it is. The compiler fills one with the
//! class defaults and the constants, and every machine starts from a [fork](Heap::fork) of that.
//! The heap never runs code, and sees it only to link its constants.
//!
//! Invariant: a variable of an object is written only after [`Heap::touch`], the one write barrier.
//! Replication and prediction both rest on that. See `barrier`.

mod arrays;
mod barrier;
mod collect;
mod image;
mod instancing;
mod journal;
mod link;
mod literal;
pub mod math;
mod objects;
mod paths;
mod positions;
mod snapshot;
mod spent;
mod strings;
mod text;
mod value;
mod word;

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

pub use arrays::{Array, ArrayId, Arrays};
pub use journal::Cell;
pub use literal::{BadLiteral, escape_line_breaks, quoted, string_setting, unescape_setting};
pub use objects::{Handle, Header, ObjId, ObjectFlags};
pub use snapshot::{Capture, Differences, Restoration, SaveError, SavedHeap, SavedRef};
pub use strings::{Str, Strings};
pub use value::Value;
pub use word::{BoundVar, Words};

use crate::schema::{ClassId, Schema};
use crate::source::{Name, Names};

/// The most elements in an array, and characters in a string.
pub const LENGTH_MAX: usize = 1 << 24;

/// A script asked for more than [`LENGTH_MAX`], or than the heap's limit.
#[derive(Debug)]
pub struct OutOfMemory;

/// All the values of one machine.
#[derive(Clone)]
pub struct Heap {
    pub schema: Arc<Schema>,
    /// Tells a [`Heap::fork`] from all others in the process. It must never reach any output.
    pub identity: u32,
    /// The header of each object, by its slot. Slot 0 stands for `None`.
    pub objects: Vec<Header>,
    /// The variables of all objects, end to end. A header says where its object's start.
    pub words: objects::ObjectWords,
    pub strings: Strings,
    pub arrays: Arrays,
    pub names: Names,
    /// An object whose header has another stamp than this has not been written since the write
    /// barrier was last armed.
    pub epoch: u32,
    /// The watched objects that were written since [`Heap::take_dirty`].
    dirty: Vec<ObjId>,
    /// The list of [`Heap::take_changed_actors`], if anyone has asked for it.
    changed_actors: Option<Vec<ObjId>>,
    /// By class: the slots that have been freed. A slot keeps words of its class's size, so it is
    /// reused only for that class.
    vacant: Vec<Vec<u32>>,
    /// The destroyed actors whose words a new actor may take. See `spent`.
    spent: spent::SpentActors,
    /// By class: the number for the next default name, as in `Rocket3`.
    next_numbers: Vec<u32>,
    /// How many objects have been made, of all classes. It wraps around.
    births: u32,
    paths: paths::ObjectPaths,
    /// The strings and names that linked code refers to, which are never collected.
    pinned_strings: Vec<Str>,
    pinned_names: Vec<Name>,
    /// What default names have between the class and the number, so that the actors that a client
    /// spawns are not named like the server's.
    pub name_infix: &'static str,
    /// The name of the level's map, which is the package of its actors.
    pub map_name: Arc<str>,
    pub journal: journal::Journal,
    pacing: collect::CollectionPacing,
    image: image::SealedImage,
}

impl Heap {
    /// A heap with an object for each class and enum, and zeroed defaults for each class.
    pub fn new(schema: Arc<Schema>) -> Heap {
        let mut heap = Heap {
            identity: 0,
            objects: vec![Header::NONE],
            words: objects::ObjectWords::default(),
            strings: Strings::default(),
            arrays: Arrays::default(),
            names: Names::extending(&schema.names),
            epoch: 1,
            dirty: Vec::new(),
            changed_actors: None,
            vacant: vec![Vec::new(); schema.classes.len()],
            spent: spent::SpentActors::default(),
            next_numbers: vec![0; schema.classes.len()],
            births: 0,
            paths: paths::ObjectPaths::default(),
            pinned_strings: Vec::new(),
            pinned_names: Vec::new(),
            name_infix: "",
            map_name: FIRST_MAP.into(),
            journal: journal::Journal::default(),
            pacing: collect::CollectionPacing::default(),
            image: image::SealedImage::default(),
            schema,
        };
        heap.make_builtin_objects();
        heap
    }

    /// A copy for another machine. Unlike a plain clone, it has an identity of its own.
    pub fn fork(&self) -> Heap {
        static FORKS: AtomicU32 = AtomicU32::new(1);
        Heap { identity: FORKS.fetch_add(1, Ordering::Relaxed), ..self.clone() }
    }

    pub fn class_of(&self, object: ObjId) -> ClassId {
        self.header(object).class
    }
}

/// What the map is called until a server travels to another.
pub const FIRST_MAP: &str = "Map";
