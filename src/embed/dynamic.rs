//! Values whose types are known only at run time: the scripts' own structs, and any variable.
//!
//! Nothing goes through text, so every bit of a float and every reference comes back as it was.

use super::values::checked;
use super::values::sealed::{Read, Typed, Write};
use super::{Error, Name, Object, Rotator, Vector};
use crate::heap::{self, Heap, ObjId};
use crate::schema::{Schema, StructId, Type};
use crate::source::did_you_mean;

/// A script's value of any type. Each Rust type of [`FromScript`](super::FromScript) converts into
/// one with `From`, and back with `TryFrom`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// A `byte`, or any enum.
    Byte(u8),
    /// An `int`.
    Int(i32),
    /// A `float`.
    Float(f32),
    /// A `string`.
    String(String),
    /// A `name`.
    Name(Name),
    /// A `Vector`.
    Vector(Vector),
    /// A `Rotator`.
    Rotator(Rotator),
    /// Any object or class.
    Object(Option<Object>),
    /// Any other struct.
    Struct(Struct),
    /// A dynamic or a static array.
    Array(Vec<Value>),
    /// A delegate: an object, and the name of its function.
    Delegate(Option<Object>, Name),
}

/// A script's struct, as its members by name. In one that is given to a script, the members that
/// are left out are zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Struct {
    members: Vec<(String, Value)>,
}

impl Struct {
    /// A struct with no members yet.
    pub fn new() -> Struct {
        Struct::default()
    }

    /// Sets a member, in place of any that has its name.
    pub fn set(&mut self, member: &str, value: impl Into<Value>) -> &mut Struct {
        match self.members.iter_mut().find(|(name, _)| name.eq_ignore_ascii_case(member)) {
            Some((_, old)) => *old = value.into(),
            None => self.members.push((member.to_owned(), value.into())),
        }
        self
    }

    /// The same struct, with that member set.
    pub fn with(mut self, member: &str, value: impl Into<Value>) -> Struct {
        self.set(member, value);
        self
    }

    /// Reads a member. It fails if there is none of that name and type.
    pub fn get<T: TryFrom<Value>>(&self, member: &str) -> Result<T, Error> {
        let found = self.members().find(|(name, _)| name.eq_ignore_ascii_case(member));
        let Some((_, value)) = found else {
            return Err(Error::new(no_member(member, self.members().map(|(name, _)| name))));
        };
        T::try_from(value.clone()).map_err(|_| {
            let wanted = super::values::rust_name::<T>();
            Error::new(format!("the member `{member}` cannot be read as `{wanted}`"))
        })
    }

    /// Each member's name and value, in the order of their declaration if a script has given them.
    pub fn members(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.members.iter().map(|(name, value)| (name.as_str(), value))
    }
}

fn no_member<'a>(member: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let help = did_you_mean(member, known).map(|help| format!(". {help}"));
    format!("the struct has no member `{member}`{}", help.unwrap_or_default())
}

/// Implements `From` and `TryFrom` between [`Value`] and the type that each variant holds.
macro_rules! conversions {
    ($($variant:ident: $rust:ty,)*) => {$(
        impl From<$rust> for Value {
            fn from(value: $rust) -> Value {
                Value::$variant(value)
            }
        }

        /// The error is the value itself, if that is of another type.
        impl TryFrom<Value> for $rust {
            type Error = Value;

            fn try_from(value: Value) -> Result<$rust, Value> {
                if let Value::$variant(held) = value { Ok(held) } else { Err(value) }
            }
        }
    )*};
}

conversions! {
    Bool: bool, Byte: u8, Int: i32, Float: f32, String: String, Name: Name, Vector: Vector,
    Rotator: Rotator, Object: Option<Object>, Struct: Struct,
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::String(text.to_owned())
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Value {
        Value::Object(Some(object))
    }
}

impl<T: Into<Value>> From<Vec<T>> for Value {
    fn from(items: Vec<T>) -> Value {
        Value::Array(items.into_iter().map(T::into).collect())
    }
}

/// The error is the value itself, if that is no array or has an element of another type.
impl<T: TryFrom<Value>> TryFrom<Value> for Vec<T> {
    type Error = Value;

    fn try_from(value: Value) -> Result<Vec<T>, Value> {
        let Value::Array(items) = &value else { return Err(value) };
        let converted: Option<Vec<T>> =
            items.iter().map(|item| item.clone().try_into().ok()).collect();
        converted.ok_or(value)
    }
}

impl Typed for Value {
    fn fits(ty: Type, _: &Schema) -> bool {
        !matches!(ty, Type::Void | Type::Error)
    }
}

impl Read for Value {
    fn read(value: heap::Value, ty: Type, heap: &Heap) -> Value {
        match ty {
            Type::Bool => Value::Bool(Read::read(value, ty, heap)),
            Type::Byte | Type::Enum(_) => Value::Byte(Read::read(value, ty, heap)),
            Type::Float => Value::Float(Read::read(value, ty, heap)),
            Type::String => Value::String(Read::read(value, ty, heap)),
            Type::Name => Value::Name(Read::read(value, ty, heap)),
            Type::None | Type::Object(_) | Type::Class(_) => {
                Value::Object(Read::read(value, ty, heap))
            }
            _ if ty == heap.schema.vector() => Value::Vector(Read::read(value, ty, heap)),
            _ if ty == heap.schema.rotator() => Value::Rotator(Read::read(value, ty, heap)),
            Type::Struct(_) => Value::Struct(Read::read(value, ty, heap)),
            Type::Array(_) | Type::Fixed(..) => Value::Array(Read::read(value, ty, heap)),
            Type::Delegate(_) => {
                let [object, name] = parts_of(value).try_into().expect("a delegate has two parts");
                Value::Delegate(
                    Read::read(object, Type::None, heap),
                    Read::read(name, Type::Name, heap),
                )
            }
            Type::Int | Type::Pointer | Type::Void | Type::Error => {
                Value::Int(Read::read(value, ty, heap))
            }
        }
    }
}

impl Write for Value {
    fn write(&self, ty: Type, heap: &Heap) -> Result<heap::Value, String> {
        match self {
            Value::Int(value) if ty == Type::Pointer => value.write(ty, heap),
            Value::Bool(value) => checked(value, ty, heap),
            Value::Byte(value) => checked(value, ty, heap),
            Value::Int(value) => checked(value, ty, heap),
            Value::Float(value) => checked(value, ty, heap),
            Value::String(value) => checked(&value.as_str(), ty, heap),
            Value::Name(value) => checked(value, ty, heap),
            Value::Vector(value) => checked(value, ty, heap),
            Value::Rotator(value) => checked(value, ty, heap),
            Value::Object(value) => checked(value, ty, heap),
            Value::Struct(value) => checked(value, ty, heap),
            Value::Array(items) => checked(items, ty, heap),
            // A call through a delegate checks the function's signature itself.
            Value::Delegate(object, name) if matches!(ty, Type::Delegate(_)) => {
                let object = object.and_then(|object| object.id_in(heap)).unwrap_or(ObjId::NONE);
                let name = name.write(Type::Name, heap)?;
                Ok(heap::Value::List(vec![heap::Value::Object(object), name]))
            }
            Value::Delegate(..) => Err("a delegate does not fit that".to_owned()),
        }
    }
}

impl Typed for Struct {
    fn fits(ty: Type, _: &Schema) -> bool {
        matches!(ty, Type::Struct(_))
    }
}

impl Read for Struct {
    fn read(value: heap::Value, ty: Type, heap: &Heap) -> Struct {
        let schema = &heap.schema;
        let mut members = Vec::new();
        for (&field, part) in schema[struct_id(ty)].fields.iter().zip(parts_of(value)) {
            let name = schema.text(schema[field].name).to_owned();
            members.push((name, Value::read(part, schema[field].ty, heap)));
        }
        Struct { members }
    }
}

impl Write for Struct {
    fn write(&self, ty: Type, heap: &Heap) -> Result<heap::Value, String> {
        let schema = &heap.schema;
        let fields = &schema[struct_id(ty)].fields;
        let names = || fields.iter().map(|&field| schema.text(schema[field].name));
        let mut parts = parts_of(heap.load(ty, &vec![0; schema.width(ty) as usize]));
        let mut is_given = vec![false; fields.len()];
        for (name, value) in &self.members {
            // A struct may have two members of one name, if it extends another.
            let mut candidates = names().enumerate().filter(|&(index, _)| !is_given[index]);
            let Some((index, _)) = candidates.find(|(_, known)| known.eq_ignore_ascii_case(name))
            else {
                return Err(no_member(name, names()));
            };
            is_given[index] = true;
            let ty = schema[fields[index]].ty;
            parts[index] = value.write(ty, heap).map_err(|why| {
                format!("its member `{name}` is `{}`, and {why}", schema.type_name(ty))
            })?;
        }
        Ok(heap::Value::List(parts))
    }
}

fn struct_id(ty: Type) -> StructId {
    let Type::Struct(id) = ty else { unreachable!("its type has been checked") };
    id
}

/// The members of a struct, or the two halves of a delegate.
fn parts_of(value: heap::Value) -> Vec<heap::Value> {
    match value {
        heap::Value::List(parts) => parts,
        heap::Value::Triple(words) => words.map(heap::Value::Word).into(),
        _ => unreachable!("its type has been checked"),
    }
}
