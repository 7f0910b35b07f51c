//! Rust types that stand for script types, and typed access to objects' variables.
//!
//! The engine does not know where a variable such as `Location` is, since a game may bring its own
//! `Actor`. It finds each one by name, once, as a [`BoundVar`] whose type has been checked. After
//! that a read or a write is an addition and a copy, and cannot mistake the type.

use std::marker::PhantomData;

use super::math::{Quat, Rotator, Vector};
use super::{ArrayId, Heap, ObjId, Str};
use crate::schema::{ClassId, Schema, Type};
use crate::source::Name;

/// A Rust type with the layout of a script type.
pub trait Words: Copy + 'static {
    /// How many words a value takes.
    const WIDTH: usize;
    /// Whether it can stand for the script type `ty`.
    fn fits(ty: Type, schema: &Schema) -> bool;
    /// Reads a value from the start of `words`.
    fn read(words: &[u32]) -> Self;
    /// Writes a value to the start of `words`.
    fn write(self, words: &mut [u32]);
}

/// Implements [`Words`] from rows of: the Rust type, the script types that it fits, how to read it
/// from a word, and how to write it.
macro_rules! one_word {
    ($($rust:ty: $script:pat, $word:ident => $read:expr, $value:ident => $write:expr;)*) => {$(
        impl Words for $rust {
            const WIDTH: usize = 1;
            fn fits(ty: Type, _: &Schema) -> bool {
                matches!(ty, $script)
            }
            #[inline]
            fn read(words: &[u32]) -> Self {
                let $word = words[0];
                $read
            }
            #[inline]
            fn write(self, words: &mut [u32]) {
                let $value = self;
                words[0] = $write;
            }
        }
    )*};
}

one_word! {
    i32: Type::Int, word => word as i32, value => value as u32;
    u8: Type::Byte | Type::Enum(_), word => word as u8, value => value.into();
    f32: Type::Float, word => f32::from_bits(word), value => value.to_bits();
    bool: Type::Bool, word => word != 0, value => value.into();
    Name: Type::Name, word => Name(word), value => value.0;
    Str: Type::String, word => Str(word), value => value.0;
    ObjId: Type::Object(_) | Type::Class(_), word => ObjId(word), value => value.0;
    ArrayId: Type::Array(_), word => ArrayId(word), value => value.0;
}

impl Words for () {
    const WIDTH: usize = 0;
    fn fits(ty: Type, _: &Schema) -> bool {
        ty == Type::Void
    }
    fn read(_: &[u32]) {}
    fn write(self, _: &mut [u32]) {}
}

/// Implements [`Words`] for a struct whose members all have one type of one word.
macro_rules! plain_struct {
    ($($rust:ident: $member:expr, $width:literal, [$($field:ident $at:literal),*];)*) => {$(
        impl Words for $rust {
            const WIDTH: usize = $width;
            fn fits(ty: Type, schema: &Schema) -> bool {
                let Type::Struct(id) = ty else { return false };
                let fields = &schema[id].fields;
                fields.len() == $width && fields.iter().all(|&field| schema[field].ty == $member)
            }
            #[inline]
            fn read(words: &[u32]) -> Self {
                $rust { $($field: Words::read(&words[$at..])),* }
            }
            #[inline]
            fn write(self, words: &mut [u32]) {
                $(self.$field.write(&mut words[$at..]);)*
            }
        }
    )*};
}

plain_struct! {
    Vector: Type::Float, 3, [x 0, y 1, z 2];
    Rotator: Type::Int, 3, [pitch 0, yaw 1, roll 2];
    Quat: Type::Float, 4, [x 0, y 1, z 2, w 3];
}

/// A variable of a class, bound by name and checked to have type `T`.
#[derive(Clone, Copy, Debug)]
pub struct BoundVar<T> {
    pub offset: u32,
    ty: PhantomData<T>,
}

impl<T: Words> BoundVar<T> {
    /// Returns `None` if `class` has no variable of that name and type.
    pub fn bind(schema: &Schema, class: ClassId, name: &str) -> Option<BoundVar<T>> {
        let field = &schema[schema.find_field(class, schema.names.find(name)?)?];
        T::fits(field.ty, schema).then_some(BoundVar { offset: field.offset, ty: PhantomData })
    }

    /// Binds one element of a static array.
    pub fn bind_element(
        schema: &Schema,
        class: ClassId,
        name: &str,
        index: u32,
    ) -> Option<BoundVar<T>> {
        let field = &schema[schema.find_field(class, schema.names.find(name)?)?];
        let Type::Fixed(element, len) = field.ty else { return None };
        let offset = field.offset + index * T::WIDTH as u32;
        (index < len && T::fits(element.ty(), schema))
            .then_some(BoundVar { offset, ty: PhantomData })
    }

    /// Binds a member of a variable that is a struct.
    pub fn bind_member(
        schema: &Schema,
        class: ClassId,
        name: &str,
        member: &str,
    ) -> Option<BoundVar<T>> {
        let field = &schema[schema.find_field(class, schema.names.find(name)?)?];
        let Type::Struct(id) = field.ty else { return None };
        let member = &schema[schema.find_struct_field(id, schema.names.find(member)?)?];
        T::fits(member.ty, schema)
            .then_some(BoundVar { offset: field.offset + member.offset, ty: PhantomData })
    }
}

impl Heap {
    #[inline]
    pub fn get<T: Words>(&self, object: ObjId, var: BoundVar<T>) -> T {
        let at = self.base_of(object) + var.offset as usize;
        match T::WIDTH {
            // An index takes one check of the bounds, and a range two.
            1 => T::read(&[self.words[at]]),
            _ => T::read(&self.words[at..]),
        }
    }

    /// The object that a variable refers to, unless that is `None` or destroyed.
    #[inline]
    pub fn get_live(&self, object: ObjId, var: BoundVar<ObjId>) -> Option<ObjId> {
        self.live(self.get(object, var))
    }

    /// Writes a variable, through the write barrier.
    #[inline]
    pub fn set<T: Words>(&mut self, object: ObjId, var: BoundVar<T>, value: T) {
        // An object that has passed the barrier is not sealed.
        self.touch(object);
        self.store_variable(object, var, value);
    }

    /// Writes a variable without the write barrier. This is for a value that the engine works out
    /// for scripts to read, and that neither replicates nor needs undoing.
    #[inline]
    pub fn set_without_barrier<T: Words>(&mut self, object: ObjId, var: BoundVar<T>, value: T) {
        self.unseal(object);
        self.store_variable(object, var, value);
    }

    /// Exchanges each number with the object's word at the offset beside it. This bypasses the
    /// write barrier, so a second call must put the words back.
    #[inline]
    pub fn swap_numbers(&mut self, object: ObjId, numbers: &mut [(u32, u32)]) {
        let base = self.base_of(object);
        for (offset, number) in numbers {
            std::mem::swap(&mut self.words[base + *offset as usize], number);
        }
    }

    #[inline(always)]
    fn store_variable<T: Words>(&mut self, object: ObjId, var: BoundVar<T>, value: T) {
        let at = self.base_of(object) + var.offset as usize;
        match T::WIDTH {
            1 => value.write(std::slice::from_mut(&mut self.words[at])),
            _ => value.write(&mut self.words[at..]),
        }
    }
}
