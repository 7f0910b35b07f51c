//! Script types, and how a value of each is laid out.
//!
//! A [`Type`] is a small value that refers to declarations by id, so questions about its size go
//! through the [`Schema`]. Most values take one 32-bit word. A struct, a static array or a delegate
//! is a row of words, and a string or a dynamic array is one word that names something in the heap.

use super::{ClassId, EnumId, FuncId, Schema, StructId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// The type of something whose error has been reported. It fits everywhere, so that no further
    /// errors follow from it.
    Error,
    Void,
    /// The type of the literal `None`.
    None,
    Byte,
    Int,
    Float,
    Bool,
    String,
    Name,
    Pointer,
    Enum(EnumId),
    Struct(StructId),
    Object(ClassId),
    /// `class<C>`.
    Class(ClassId),
    /// Two words: an object and the name of one of its functions.
    Delegate(FuncId),
    Array(Element),
    /// A static array, with its length.
    Fixed(Element, u32),
}

/// The type of an array's elements. Arrays do not nest, so types need no allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Element {
    Byte,
    Int,
    Float,
    Bool,
    String,
    Name,
    Pointer,
    Enum(EnumId),
    Struct(StructId),
    Object(ClassId),
    Class(ClassId),
}

impl Element {
    pub fn ty(self) -> Type {
        match self {
            Element::Byte => Type::Byte,
            Element::Int => Type::Int,
            Element::Float => Type::Float,
            Element::Bool => Type::Bool,
            Element::String => Type::String,
            Element::Name => Type::Name,
            Element::Pointer => Type::Pointer,
            Element::Enum(id) => Type::Enum(id),
            Element::Struct(id) => Type::Struct(id),
            Element::Object(id) => Type::Object(id),
            Element::Class(id) => Type::Class(id),
        }
    }
}

impl Type {
    /// This type as that of an array's elements, if it can be.
    pub fn element(self) -> Option<Element> {
        Some(match self {
            Type::Byte => Element::Byte,
            Type::Int => Element::Int,
            Type::Float => Element::Float,
            Type::Bool => Element::Bool,
            Type::String => Element::String,
            Type::Name => Element::Name,
            Type::Pointer => Element::Pointer,
            Type::Enum(id) => Element::Enum(id),
            Type::Struct(id) => Element::Struct(id),
            Type::Object(id) => Element::Object(id),
            Type::Class(id) => Element::Class(id),
            _ => return None,
        })
    }

    /// The type of an array's elements, or the type itself if it is no array.
    pub fn item(self) -> Type {
        match self {
            Type::Array(element) | Type::Fixed(element, _) => element.ty(),
            other => other,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Type::Byte | Type::Int | Type::Float | Type::Enum(_))
    }

    pub fn is_reference(self) -> bool {
        matches!(self, Type::None | Type::Object(_) | Type::Class(_))
    }
}

impl Schema {
    pub fn vector(&self) -> Type {
        Type::Struct(self.core.vector)
    }

    pub fn rotator(&self) -> Type {
        Type::Struct(self.core.rotator)
    }

    /// How many words a value of this type takes.
    #[inline]
    pub fn width(&self, ty: Type) -> u32 {
        match ty {
            Type::Fixed(element, len) => self.width_of_item(element.ty()).saturating_mul(len),
            _ => self.width_of_item(ty),
        }
    }

    /// The same for any type but a static array, which cannot be an element of another.
    #[inline]
    fn width_of_item(&self, ty: Type) -> u32 {
        match ty {
            Type::Void => 0,
            Type::Struct(id) => self[id].size,
            Type::Delegate(_) => 2,
            _ => 1,
        }
    }

    /// Whether a value refers to anything that the collector frees.
    pub fn is_traced(&self, ty: Type) -> bool {
        match ty {
            Type::String | Type::Name | Type::Object(_) | Type::Delegate(_) | Type::Array(_) => {
                true
            }
            Type::Struct(id) => !self[id].traced.is_empty(),
            Type::Fixed(element, _) => self.is_traced(element.ty()),
            _ => false,
        }
    }

    /// Whether copying a value takes more than copying its words.
    pub fn holds_arrays(&self, ty: Type) -> bool {
        match ty {
            Type::Array(_) => true,
            Type::Struct(id) => self[id].holds_arrays,
            Type::Fixed(element, _) => self.holds_arrays(element.ty()),
            _ => false,
        }
    }

    /// The class whose members a reference of this type has.
    pub fn class_of_type(&self, ty: Type) -> Option<ClassId> {
        match ty {
            Type::Object(class) => Some(class),
            Type::Class(_) => Some(self.core.class),
            _ => None,
        }
    }

    /// The type of a reference to an object of `class`.
    pub fn reference_to(&self, class: ClassId) -> Type {
        if class == self.core.class { Type::Class(self.core.object) } else { Type::Object(class) }
    }
}
