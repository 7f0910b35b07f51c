//! Values in a form that can be compared between machines, whose objects have ids of their own.

use crate::heap::{Heap, ObjId, ObjectFlags, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Held {
    /// A number, bool, vector, rotator, string or name.
    Plain(Value),
    Actor(String),
    /// `None`, a class or an asset, as text.
    Object(String),
    List(Vec<Held>),
}

impl Held {
    pub fn of(heap: &Heap, value: Value) -> Held {
        match value {
            Value::Object(actor)
                if actor != ObjId::NONE
                    && heap.header(actor).flags.contains(ObjectFlags::ACTOR) =>
            {
                Held::Actor(heap.name_text(actor).into_owned())
            }
            Value::Object(object) => Held::Object(heap.object_text(object)),
            Value::List(items) => {
                Held::List(items.into_iter().map(|item| Held::of(heap, item)).collect())
            }
            plain => Held::Plain(plain),
        }
    }

    /// The value with every reference in it left out.
    pub fn without_references(value: Value) -> Held {
        match value {
            Value::Object(_) => Held::List(Vec::new()),
            Value::List(items) => {
                Held::List(items.into_iter().map(Held::without_references).collect())
            }
            plain => Held::Plain(plain),
        }
    }

    /// Whether a client that has `seen` agrees with this value of the server.
    pub fn is_seen_as(&self, seen: &Held, lacks: &impl Fn(&str) -> bool) -> bool {
        match (self, seen) {
            (Held::Actor(name), _) if lacks(name) => true,
            (Held::List(ours), Held::List(theirs)) => {
                ours.len() == theirs.len()
                    && ours.iter().zip(theirs).all(|(our, their)| our.is_seen_as(their, lacks))
            }
            _ => self == seen,
        }
    }

    /// The parts of a float or of a vector.
    pub fn floats(&self) -> Vec<f32> {
        match self {
            Held::Plain(Value::Word(word)) => vec![f32::from_bits(*word)],
            Held::Plain(Value::Triple(words)) => words.map(f32::from_bits).to_vec(),
            _ => Vec::new(),
        }
    }
}
