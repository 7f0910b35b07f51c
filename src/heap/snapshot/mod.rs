//! A heap's objects as plain data that outlasts the program: by name, and never by id or offset.
//!
//! Only what differs from its default is kept. So a variable that still had its default gets that
//! of whichever scripts restore it, and so does one that those scripts have added. The defaults of
//! a class are themselves an object, which is compared with what the machine started with.
//!
//! `capture` makes a [`SavedHeap`]. `restore` makes its objects again, and `values` fills them in.
//!
//! These types are part of the format of saved worlds, which `docs/saving.md` describes. A change
//! to their fields, or to the order of their variants, needs a new version of that.

mod capture;
mod restore;
mod values;

use serde::{Deserialize, Serialize};

pub use capture::Capture;
pub use restore::{Differences, Restoration, SaveError};

/// The objects that scripts can reach. Each `u32` below is an index into one of these lists.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SavedHeap {
    /// Every string and name, once.
    texts: Vec<String>,
    classes: Vec<SavedClass>,
    variables: Vec<SavedVariable>,
    objects: Vec<SavedObject>,
}

/// A reference to a saved object: one more than its index, or 0 for `None`.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct SavedRef(u32);

impl SavedRef {
    pub fn is_none(self) -> bool {
        self.0 == 0
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedClass {
    package: String,
    name: String,
    /// The number for its next default name.
    next_number: u32,
}

/// A variable of a class, or a member of a struct.
#[derive(Clone, Serialize, Deserialize)]
struct SavedVariable {
    /// The class that declares it, which tells it from a variable that it hides.
    declarer: String,
    name: String,
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedObject {
    kind: ObjectKind,
    class: u32,
    /// Its `Name`, unless that is the default one which `number` stands for.
    name: Option<u32>,
    number: u32,
    /// Its place among the saved objects in order of creation.
    order: u32,
    state: Option<u32>,
    /// The bits of the probes that it has disabled.
    disabled: u32,
    /// For each variable that is kept, a [`Piece::Variable`] and then its value.
    values: Vec<Piece>,
}

/// Where an object comes from. The first three are made anew, and the others are looked up.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum ObjectKind {
    Actor,
    Plain,
    /// A plain object that is never collected, as a data object is not.
    Permanent,
    /// The object's class itself.
    Class,
    Defaults,
    /// The enum that the class declares under the object's name.
    Enum,
    /// It has the text of its path.
    Asset(u32),
    /// It has the class in whose defaults it is declared.
    Subobject(u32),
}

/// A value, or a part of one. Values are flat so that reading a damaged one cannot recurse deeply.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Piece {
    /// An element that has its default.
    Default,
    Bool(bool),
    Int(i32),
    Float(f32),
    /// The text of an enum's tag, and its number.
    Tag(u32, u8),
    /// A string or a name.
    Text(u32),
    Object(SavedRef),
    /// An object, and the text of its function's name.
    Delegate(SavedRef, u32),
    /// The members that differ follow, each after its `Variable`, and then `End`.
    Struct,
    /// That many elements follow, and then `End`.
    Array(u32),
    Variable(u32),
    End,
}
