//! Rust types that stand for script types, and the conversions between the two.
//!
//! Whatever goes into a script is checked first, so no call can make a variable hold what its type
//! forbids. The public traits are sealed: their methods live in `sealed`, where they can use the
//! crate's own types.

use crate::heap::{Handle, Heap, LENGTH_MAX, ObjId, Value, math};
use crate::schema::{Flags, Param, Schema, Type};

/// An actor or another object of one [`World`](super::World).
///
/// It does not keep the object alive. Once that is gone, this refers to nothing, and never to a
/// later object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Object(pub(super) Handle);

/// A script's `name`. Scripts ignore its letter case.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Name(pub String);

/// A script's `Vector`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Vector {
    /// Forward.
    pub x: f32,
    /// Right.
    pub y: f32,
    /// Up.
    pub z: f32,
}

/// A script's `Rotator`. A full turn is 65,536.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rotator {
    /// Up.
    pub pitch: i32,
    /// To the right.
    pub yaw: i32,
    /// About the forward axis.
    pub roll: i32,
}

impl Vector {
    pub(super) fn of(math::Vector { x, y, z }: math::Vector) -> Vector {
        Vector { x, y, z }
    }

    pub(super) fn inner(self) -> math::Vector {
        math::Vector::new(self.x, self.y, self.z)
    }
}

impl Object {
    #[inline]
    pub(super) fn new(heap: &Heap, id: ObjId) -> Object {
        Object(heap.handle(id))
    }

    /// `None` if it is gone, or was never in this heap.
    #[inline]
    pub(super) fn id_in(self, heap: &Heap) -> Option<ObjId> {
        heap.resolve(self.0)
    }
}

/// A Rust type that a script's value can be read as.
///
/// | Rust | script |
/// | --- | --- |
/// | `i32`, `f32`, `bool` | `int`, `float`, `bool` |
/// | `u8` | `byte`, or any enum |
/// | `String`, [`Name`] | `string`, `name` |
/// | [`Vector`], [`Rotator`] | the same |
/// | `Option<`[`Object`]`>` | any object or class |
/// | `Vec<T>` | a dynamic or a static array |
/// | [`Struct`](super::Struct) | any struct |
/// | [`Value`](super::Value) | anything |
/// | `()` | anything, which is dropped |
pub trait FromScript: sealed::Read {}

/// A Rust type that can be given to a script: those of [`FromScript`], and also `&str` and
/// [`Object`]. Here `()` is only for no value.
pub trait IntoScript: sealed::Write {}

/// The arguments of a call: a tuple of up to eight [`IntoScript`] values, such as `()`, `(5,)` or
/// `(5, "five")`. For an `out` parameter, give `&mut T` to get its value back.
pub trait Arguments: sealed::WriteAll {}

impl<T: sealed::Read> FromScript for T {}
impl<T: sealed::Write> IntoScript for T {}
impl<T: sealed::WriteAll> Arguments for T {}

pub(super) mod sealed {
    use super::{Heap, Param, Schema, Type, Value};

    pub trait Typed {
        fn fits(ty: Type, schema: &Schema) -> bool;
    }

    pub trait Read: Typed + Sized {
        fn reads(ty: Type, schema: &Schema) -> bool {
            Self::fits(ty, schema)
        }

        /// Converts a value, whose type must be one that it reads.
        fn read(value: Value, ty: Type, heap: &Heap) -> Self;

        /// Does the same, straight from the words of a variable.
        #[inline]
        fn read_words(words: &[u32], ty: Type, heap: &Heap) -> Self {
            Self::read(heap.load(ty, words), ty, heap)
        }
    }

    pub trait Write: Typed {
        /// Converts it to a type that it fits. The error says why this value still cannot be one.
        fn write(&self, ty: Type, heap: &Heap) -> Result<Value, String>;

        /// Is given what a call has left in the `out` parameter that this was the argument of.
        fn read_back(&mut self, _words: &[u32], _ty: Type, _heap: &Heap) {}
    }

    pub trait WriteAll {
        const LEN: usize;
        /// Converts the arguments for the first `LEN` of `params`. The error has the index of the
        /// one at fault.
        fn write_all(&self, params: &[Param], heap: &Heap) -> Result<Vec<Value>, (usize, String)>;
        /// Copies the `out` parameters back from `frame`, as the call has left it.
        fn read_outs(&mut self, params: &[Param], frame: &[u32], heap: &Heap);
    }
}

use sealed::{Read, Typed, Write, WriteAll};

/// Converts `value` for a variable of type `ty`. The error completes "it is `Type`, and ...".
pub(super) fn checked<T: Write>(value: &T, ty: Type, heap: &Heap) -> Result<Value, String> {
    if !T::fits(ty, &heap.schema) {
        return Err(format!("`{}` does not fit that", rust_name::<T>()));
    }
    value.write(ty, heap)
}

/// The name of a type, without paths.
pub(super) fn rust_name<T>() -> String {
    let parts = std::any::type_name::<T>().split_inclusive(['<', '(', ' ', '&']);
    parts.map(|part| part.rsplit("::").next().unwrap_or(part)).collect()
}

/// Implements the conversions for types that need no heap. Each entry has the test of a script
/// type, how to read a value, and how to write one. It may end with a quick way to load a value.
macro_rules! plain {
    ($(
        $rust:ty: |$ty:ident, $schema:pat_param| $fits:expr,
        $held:pat => $read:expr,
        $value:pat => $write:expr $(, $words:ident => $loaded:expr)?;
    )*) => {$(
        impl Typed for $rust {
            fn fits($ty: Type, $schema: &Schema) -> bool {
                $fits
            }
        }

        impl Read for $rust {
            #[inline]
            fn read(value: Value, _: Type, _: &Heap) -> Self {
                let $held = value else { unreachable!("its type has been checked") };
                $read
            }

            $(
                #[inline]
                fn read_words($words: &[u32], ty: Type, heap: &Heap) -> Self {
                    Self::read($loaded, ty, heap)
                }
            )?
        }

        impl Write for $rust {
            fn write(&self, _: Type, _: &Heap) -> Result<Value, String> {
                let $value = self;
                $write
            }
        }
    )*};
}

plain! {
    i32: |ty, _| ty == Type::Int,
        Value::Word(word) => word as i32,
        &value => Ok(Value::Word(value as u32)),
        words => Value::Word(words[0]);
    u8: |ty, _| matches!(ty, Type::Byte | Type::Enum(_)),
        Value::Word(word) => word as u8,
        &value => Ok(Value::Word(value.into())),
        words => Value::Word(words[0]);
    f32: |ty, _| ty == Type::Float,
        Value::Word(word) => f32::from_bits(word),
        value => Ok(Value::Word(value.to_bits())),
        words => Value::Word(words[0]);
    bool: |ty, _| ty == Type::Bool,
        Value::Word(word) => word != 0,
        &value => Ok(Value::Word(value.into())),
        words => Value::Word(words[0]);
    String: |ty, _| ty == Type::String,
        Value::Text(held) => held.into(),
        value => text(value);
    Name: |ty, _| ty == Type::Name,
        Value::Text(held) => Name(held.into()),
        Name(value) => text(value);
    Vector: |ty, schema| ty == schema.vector(),
        Value::Triple(parts) => {
            let [x, y, z] = parts.map(f32::from_bits);
            Vector { x, y, z }
        },
        &Vector { x, y, z } => Ok(Value::Triple([x, y, z].map(f32::to_bits))),
        words => Value::Triple([words[0], words[1], words[2]]);
    Rotator: |ty, schema| ty == schema.rotator(),
        Value::Triple(parts) => {
            let [pitch, yaw, roll] = parts.map(u32::cast_signed);
            Rotator { pitch, yaw, roll }
        },
        &Rotator { pitch, yaw, roll } => {
            Ok(Value::Triple([pitch, yaw, roll].map(i32::cast_unsigned)))
        },
        words => Value::Triple([words[0], words[1], words[2]]);
}

fn text(text: &str) -> Result<Value, String> {
    if text.chars().count() > LENGTH_MAX {
        Err("this text is too long for a script".into())
    } else {
        Ok(Value::Text(text.into()))
    }
}

impl Typed for &str {
    fn fits(ty: Type, schema: &Schema) -> bool {
        String::fits(ty, schema) || Name::fits(ty, schema)
    }
}

impl Write for &str {
    fn write(&self, _: Type, _: &Heap) -> Result<Value, String> {
        text(self)
    }
}

impl Typed for () {
    fn fits(ty: Type, _: &Schema) -> bool {
        ty == Type::Void
    }
}

impl Read for () {
    fn reads(_: Type, _: &Schema) -> bool {
        true
    }

    fn read(_: Value, _: Type, _: &Heap) {}
}

impl Write for () {
    fn write(&self, _: Type, _: &Heap) -> Result<Value, String> {
        Ok(Value::List(Vec::new()))
    }
}

impl Typed for Object {
    fn fits(ty: Type, _: &Schema) -> bool {
        matches!(ty, Type::Object(_) | Type::Class(_))
    }
}

impl Write for Object {
    fn write(&self, ty: Type, heap: &Heap) -> Result<Value, String> {
        match self.id_in(heap) {
            Some(id) if !heap.is_of_type(id, ty) => Err("this object is of another class".into()),
            id => Ok(Value::Object(id.unwrap_or_default())),
        }
    }
}

impl Typed for Option<Object> {
    fn fits(ty: Type, schema: &Schema) -> bool {
        Object::fits(ty, schema)
    }
}

impl Read for Option<Object> {
    fn read(value: Value, _: Type, heap: &Heap) -> Self {
        let Value::Object(id) = value else { unreachable!("its type has been checked") };
        heap.live(id).map(|id| Object::new(heap, id))
    }
}

impl Write for Option<Object> {
    fn write(&self, ty: Type, heap: &Heap) -> Result<Value, String> {
        self.map_or(Ok(Value::Object(ObjId::NONE)), |object| object.write(ty, heap))
    }
}

impl<T: Typed> Typed for Vec<T> {
    fn fits(ty: Type, schema: &Schema) -> bool {
        matches!(ty, Type::Array(_) | Type::Fixed(..)) && T::fits(ty.item(), schema)
    }
}

impl<T: Read> Read for Vec<T> {
    fn read(value: Value, ty: Type, heap: &Heap) -> Self {
        let Value::List(items) = value else { unreachable!("its type has been checked") };
        items.into_iter().map(|item| T::read(item, ty.item(), heap)).collect()
    }
}

impl<T: Write> Write for Vec<T> {
    fn write(&self, ty: Type, heap: &Heap) -> Result<Value, String> {
        match ty {
            Type::Fixed(_, len) if self.len() != len as usize => {
                Err("this has another length".into())
            }
            _ if self.len() > LENGTH_MAX => Err("this is too long for a script".into()),
            _ => self
                .iter()
                .map(|item| item.write(ty.item(), heap))
                .collect::<Result<_, _>>()
                .map(Value::List),
        }
    }
}

impl<T: Typed> Typed for &mut T {
    fn fits(ty: Type, schema: &Schema) -> bool {
        T::fits(ty, schema)
    }
}

impl<T: Read + Write> Write for &mut T {
    fn write(&self, ty: Type, heap: &Heap) -> Result<Value, String> {
        T::write(self, ty, heap)
    }

    fn read_back(&mut self, words: &[u32], ty: Type, heap: &Heap) {
        **self = T::read_words(words, ty, heap);
    }
}

/// Implements `WriteAll` for tuples of each length.
macro_rules! tuples {
    ($($len:literal ($($item:ident $at:tt)*))*) => {$(
        impl<$($item: Write),*> WriteAll for ($($item,)*) {
            const LEN: usize = $len;

            #[allow(unused_variables)]
            fn write_all(
                &self,
                params: &[Param],
                heap: &Heap,
            ) -> Result<Vec<Value>, (usize, String)> {
                Ok(vec![$(checked(&self.$at, params[$at].ty, heap).map_err(|why| ($at, why))?),*])
            }

            #[allow(unused_variables)]
            fn read_outs(&mut self, params: &[Param], frame: &[u32], heap: &Heap) {
                $(
                    let Param { ty, offset, flags, .. } = params[$at];
                    if flags.contains(Flags::OUT) {
                        self.$at.read_back(&frame[offset as usize..], ty, heap);
                    }
                )*
            }
        }
    )*};
}

tuples! {
    0 () 1 (A 0) 2 (A 0 B 1) 3 (A 0 B 1 C 2) 4 (A 0 B 1 C 2 D 3) 5 (A 0 B 1 C 2 D 3 E 4)
    6 (A 0 B 1 C 2 D 3 E 4 F 5) 7 (A 0 B 1 C 2 D 3 E 4 F 5 G 6)
    8 (A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7)
}
