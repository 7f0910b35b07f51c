//! Values copied out of the heap, and the comparison of values.
//!
//! The words of a string or an array are only ids, which a collection may free and a script may
//! change. Whoever keeps a value for longer, such as replication or a prediction that may be
//! undone, loads it into a [`Value`], which owns its text and elements. It does not keep the
//! objects that it refers to alive.

use super::{ArrayId, Heap, ObjId, Str};
use crate::schema::Type;
use crate::source::Name;

/// A script value that owns its strings and arrays. Its type is known to whoever holds it.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A number, bool or enum.
    Word(u32),
    /// A vector or rotator.
    Triple([u32; 3]),
    /// A string or name.
    Text(Box<str>),
    Object(ObjId),
    /// The elements of an array, the members of a struct, or a delegate's object and name.
    List(Vec<Value>),
}

impl Value {
    /// Calls `visit` with each object that it refers to.
    pub fn references(&self, visit: &mut impl FnMut(ObjId)) {
        match self {
            Value::Object(object) if *object != ObjId::NONE => visit(*object),
            Value::List(items) => {
                for item in items {
                    item.references(visit);
                }
            }
            _ => {}
        }
    }

    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let held = match self {
            Value::Text(text) => text.len(),
            Value::List(items) => items.iter().map(Value::bytes).sum(),
            _ => 0,
        };
        size_of::<Value>() + held
    }

    /// Replaces each reference to a destroyed actor with `None`.
    fn forget_destroyed(&mut self, heap: &Heap) {
        match self {
            Value::Object(object) => *object = heap.live(*object).unwrap_or_default(),
            Value::List(items) => {
                for item in items {
                    item.forget_destroyed(heap);
                }
            }
            _ => {}
        }
    }
}

impl Heap {
    /// A value as a script sees it: an actor that has been destroyed is `None`.
    pub fn load(&self, ty: Type, words: &[u32]) -> Value {
        let mut value = self.load_exact(ty, words);
        value.forget_destroyed(self);
        value
    }

    /// A value that keeps its references to destroyed actors, which a rollback may bring back.
    pub fn load_exact(&self, ty: Type, words: &[u32]) -> Value {
        let schema = &self.schema;
        match ty {
            Type::String => Value::Text(self.strings.get(Str(words[0])).into()),
            Type::Name => Value::Text(self.names.text(Name(words[0])).into()),
            Type::None | Type::Object(_) | Type::Class(_) => Value::Object(ObjId(words[0])),
            Type::Struct(_) if ty == schema.vector() || ty == schema.rotator() => {
                Value::Triple([words[0], words[1], words[2]])
            }
            Type::Struct(id) => {
                let members = schema[id].fields.iter().map(|&field| &schema[field]);
                Value::List(
                    members
                        .map(|member| self.load_exact(member.ty, &words[member.offset as usize..]))
                        .collect(),
                )
            }
            Type::Delegate(_) => Value::List(vec![
                self.load_exact(Type::None, words),
                self.load_exact(Type::Name, &words[1..]),
            ]),
            Type::Fixed(element, len) => {
                let stride = schema.width(element.ty()) as usize;
                Value::List(
                    (0..len as usize)
                        .map(|index| self.load_exact(element.ty(), &words[index * stride..]))
                        .collect(),
                )
            }
            Type::Array(element) => {
                let array = &self.arrays[ArrayId(words[0])];
                self.load_exact(Type::Fixed(element, array.len), &array.words)
            }
            _ => Value::Word(words[0]),
        }
    }

    /// The reverse of [`Heap::load`]: writes `value` to `words`, with new strings and arrays. The
    /// value must be of type `ty`.
    pub fn store(&mut self, ty: Type, value: &Value, words: &mut [u32]) {
        match (value, ty) {
            (Value::Word(word), _) => words[0] = *word,
            (Value::Triple(triple), _) => words[..3].copy_from_slice(triple),
            (Value::Text(text), Type::Name) => words[0] = self.names.intern(text).0,
            (Value::Text(text), _) => words[0] = self.strings.add(text).0,
            (Value::Object(object), _) => words[0] = object.0,
            (Value::List(members), Type::Struct(id)) => {
                for (index, member) in members.iter().enumerate() {
                    let field = &self.schema[self.schema[id].fields[index]];
                    let (ty, offset) = (field.ty, field.offset);
                    self.store(ty, member, &mut words[offset as usize..]);
                }
            }
            (Value::List(items), Type::Array(_)) if items.is_empty() => words[0] = 0,
            (Value::List(items), Type::Array(element)) => {
                let fixed = Type::Fixed(element, items.len() as u32);
                let mut storage = vec![0; self.schema.width(fixed) as usize];
                self.store(fixed, value, &mut storage);
                words[0] = self.new_array(element, items.len(), storage).0;
            }
            (Value::List(binding), Type::Delegate(_)) => {
                self.store(Type::None, &binding[0], words);
                self.store(Type::Name, &binding[1], &mut words[1..]);
            }
            (Value::List(items), _) => {
                let stride = self.schema.width(ty.item()) as usize;
                for (index, item) in items.iter().enumerate() {
                    self.store(ty.item(), item, &mut words[index * stride..]);
                }
            }
        }
    }

    /// The script's `==`, member by member. It adds to `work` about how many nanoseconds it takes.
    pub fn same_value(&self, ty: Type, a: &[u32], b: &[u32], work: &mut usize) -> bool {
        let schema = &self.schema;
        *work += 4;
        match ty {
            Type::Float => f32::from_bits(a[0]) == f32::from_bits(b[0]),
            Type::String => self.strings.same_if_quick(Str(a[0]), Str(b[0])).unwrap_or_else(|| {
                *work += self.strings.len(Str(a[0])) / 8;
                self.strings.same(Str(a[0]), Str(b[0]))
            }),
            Type::None | Type::Object(_) | Type::Class(_) => {
                self.live(ObjId(a[0])) == self.live(ObjId(b[0]))
            }
            Type::Struct(id) => schema[id].fields.iter().all(|&field| {
                let at = schema[field].offset as usize;
                self.same_value(schema[field].ty, &a[at..], &b[at..], work)
            }),
            Type::Fixed(element, len) => {
                let stride = schema.width(element.ty()) as usize;
                (0..len as usize).all(|index| {
                    self.same_value(element.ty(), &a[index * stride..], &b[index * stride..], work)
                })
            }
            Type::Array(element) => {
                let (a, b) = (&self.arrays[ArrayId(a[0])], &self.arrays[ArrayId(b[0])]);
                a.len == b.len
                    && self.same_value(Type::Fixed(element, a.len), &a.words, &b.words, work)
            }
            _ => a[0] == b[0],
        }
    }
}
