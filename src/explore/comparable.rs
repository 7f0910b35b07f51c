//! Values in a form that can be compared between machines.
//!
//! Each machine gives its objects ids of its own, so the same actor has different ids on the server
//! and on a client. Here a reference is replaced by the name or path that all machines share.

use crate::heap::{Heap, ObjId, ObjectFlags, Value};
use crate::schema::{Schema, Type};

/// How far a float that a client works out may be from the server's, as a share of that.
pub const FLOAT_TOLERANCE: f32 = 0.01;

#[derive(Clone, Debug, PartialEq)]
pub enum ComparableValue {
    /// A number, bool, vector, rotator, string or name.
    Plain(Value),
    /// An actor, by its name.
    Actor(String),
    /// `None`, a class or an asset, as text.
    Object(String),
    /// The elements of an array, or the members of a struct.
    List(Vec<ComparableValue>),
}

impl ComparableValue {
    pub fn new(heap: &Heap, value: Value) -> Self {
        let is_actor = |object: ObjId| {
            object != ObjId::NONE && heap.header(object).flags.contains(ObjectFlags::ACTOR)
        };
        match value {
            Value::Object(actor) if is_actor(actor) => Self::Actor(heap.name_text(actor).into()),
            Value::Object(object) => Self::Object(heap.object_text(object)),
            Value::List(items) => {
                Self::List(items.into_iter().map(|item| Self::new(heap, item)).collect())
            }
            plain => Self::Plain(plain),
        }
    }

    /// The value with each reference in it blanked, so that all references compare equal.
    pub fn without_references(value: Value) -> Self {
        match value {
            Value::Object(_) => Self::List(Vec::new()),
            Value::List(items) => {
                Self::List(items.into_iter().map(Self::without_references).collect())
            }
            plain => Self::Plain(plain),
        }
    }

    /// Whether a client's value agrees with this one, which is the server's. A client cannot refer
    /// to an actor that it does not have, so there any value agrees.
    pub fn agrees_with(&self, on_client: &Self, client_lacks: &impl Fn(&str) -> bool) -> bool {
        match (self, on_client) {
            (Self::Actor(name), _) if client_lacks(name) => true,
            (Self::List(ours), Self::List(theirs)) => {
                let mut pairs = ours.iter().zip(theirs);
                ours.len() == theirs.len()
                    && pairs.all(|(our, their)| our.agrees_with(their, client_lacks))
            }
            _ => self == on_client,
        }
    }

    /// Whether two values of type `ty` differ by more than rounding, or than a player would see.
    pub fn differs_noticeably(&self, other: &Self, ty: Type, schema: &Schema) -> bool {
        let differences = || self.floats().into_iter().zip(other.floats());
        match (self, other) {
            _ if ty == Type::Float => {
                differences().any(|(a, b)| (a - b).abs() > FLOAT_TOLERANCE * a.abs().max(b.abs()))
            }
            _ if ty == schema.vector() => differences().any(|(a, b)| (a - b).abs() > 1.0),
            (Self::Plain(Value::Triple(ours)), Self::Plain(Value::Triple(theirs))) => {
                // Angles wrap round at 16 bits, and are sent without the lower 8.
                let turn = |(a, b): (&u32, &u32)| (a.wrapping_sub(*b) as i16).unsigned_abs();
                ours.iter().zip(theirs).map(turn).any(|turn| turn >= 1 << 8)
            }
            _ => self != other,
        }
    }

    /// The components of a value that the caller knows to be a float or a vector.
    pub fn floats(&self) -> Vec<f32> {
        match self {
            Self::Plain(Value::Word(word)) => vec![f32::from_bits(*word)],
            Self::Plain(Value::Triple(words)) => words.map(f32::from_bits).to_vec(),
            _ => Vec::new(),
        }
    }
}
