//! Values to text and back: the script's casts, and the form that `defaultproperties` reads.
//!
//! A value has three forms as text, which differ in small ways. [`Heap::cast_text`] is
//! `string(value)`. [`Heap::literal_text`] has quotes and member names, so that `literal` can read
//! it back. [`Heap::property_text`] is a mixture of the two. Scripts parse these texts and goldens
//! hold them, so every character matters.

use std::fmt::Write;

use super::math::{Rotator, Vector};
use super::{ArrayId, Heap, ObjId, ObjectFlags, Str, Words};
use crate::schema::{StructId, Type};
use crate::source::Name;
use crate::source::numbers::{leading_float, leading_int};

/// Outers are set once, to objects that exist, so their chain ends; this only bounds the text.
const OUTERS_SHOWN_MAX: usize = 64;

/// Two decimals of the exact value, ties to even, and no negative zero.
fn write_float(out: &mut String, value: f32) {
    if value.is_nan() {
        out.push_str("nan");
    } else {
        let _ = write!(out, "{:.2}", if value.abs() <= 0.005 { 0.0 } else { value });
    }
}

impl Heap {
    /// `string(object)`: the object's name after those of its outers, as in `Package.Class.Name`.
    pub fn object_text(&self, object: ObjId) -> String {
        let Some(mut object) = self.live(object) else { return "None".to_owned() };
        let mut names = Vec::new();
        let root = loop {
            if let Some(path) = self.asset_path(object) {
                break path;
            }
            names.push(self.name_text(object));
            if let Some(class) = self.as_class(object) {
                break self.schema.text(self.schema[class].package);
            }
            if self.header(object).flags.contains(ObjectFlags::ACTOR) {
                break &self.map_name;
            }
            let outer = match self.as_enum(object) {
                Some(id) => ObjId::of_class(self.schema[id].class),
                None => ObjId(self.field(object, self.schema.core.outer_field)[0]),
            };
            if !self.is_live(outer) || names.len() >= OUTERS_SHOWN_MAX {
                break "Transient";
            }
            object = outer;
        };
        names.iter().rev().fold(root.to_owned(), |path, name| path + "." + name)
    }

    /// The cast to `string`. Types that have none are written as by [`Heap::property_text`].
    pub fn cast_text(&self, ty: Type, words: &[u32]) -> String {
        let mut out = String::new();
        match ty {
            Type::Byte | Type::Int | Type::Enum(_) | Type::Pointer => {
                out = i32::read(words).to_string()
            }
            Type::Float => write_float(&mut out, f32::read(words)),
            Type::Bool => out.push_str(if words[0] != 0 { "True" } else { "False" }),
            Type::String => out.push_str(self.strings.get(Str(words[0]))),
            Type::Name => out.push_str(self.names.text(Name(words[0]))),
            Type::None | Type::Object(_) | Type::Class(_) => {
                out = self.object_text(ObjId(words[0]))
            }
            _ if ty == self.schema.vector() => {
                for (index, &word) in words[..3].iter().enumerate() {
                    out.push_str(if index == 0 { "" } else { "," });
                    write_float(&mut out, f32::from_bits(word));
                }
            }
            _ if ty == self.schema.rotator() => {
                out = format!("{},{},{}", words[0] & 0xFFFF, words[1] & 0xFFFF, words[2] & 0xFFFF)
            }
            _ => self.write_literal(&mut out, ty, words),
        }
        out
    }

    /// The cast from `string` to a number, a bool, a vector or a rotator. It never fails: what is
    /// missing or is no number reads as zero.
    pub fn cast_from_text(&self, ty: Type, text: &str, words: &mut [u32]) {
        let int = |text: &str| leading_int(text.trim_start());
        let float = |text: &str| leading_float(text.trim_start()).map_or(0.0, |(value, _)| value);
        let mut parts = text.split(',');
        let mut part = || parts.next().unwrap_or("");
        match ty {
            Type::Int => int(text).write(words),
            Type::Byte | Type::Enum(_) => (int(text) as u8).write(words),
            Type::Float => float(text).write(words),
            Type::Bool => (text.eq_ignore_ascii_case("true") || int(text) != 0).write(words),
            _ if ty == self.schema.vector() => {
                Vector::new(float(part()), float(part()), float(part())).write(words)
            }
            _ => Rotator { pitch: int(part()), yaw: int(part()), roll: int(part()) }.write(words),
        }
    }

    /// What `GetPropertyText` gives: the cast, but an enum's tag, and structs and arrays in the
    /// form of `defaultproperties`.
    pub fn property_text(&self, ty: Type, words: &[u32]) -> String {
        match ty {
            Type::Enum(_) | Type::Struct(_) => self.literal_text(ty, words),
            _ => self.cast_text(ty, words),
        }
    }

    /// A value as it would stand inside parentheses in `defaultproperties`.
    pub fn literal_text(&self, ty: Type, words: &[u32]) -> String {
        let mut out = String::new();
        self.write_literal(&mut out, ty, words);
        out
    }

    /// Writes `(A=1,B[0]=2,B[1]=3)`. Each element of a static array counts as a member.
    fn write_struct_literal(&self, out: &mut String, id: StructId, words: &[u32]) {
        let schema = &self.schema;
        let mut members = Vec::new();
        for member in schema[id].fields.iter().map(|&field| &schema[field]) {
            let name = schema.text(member.name);
            let words = &words[member.offset as usize..];
            let Type::Fixed(element, len) = member.ty else {
                members.push(format!("{name}={}", self.literal_text(member.ty, words)));
                continue;
            };
            for index in 0..len {
                let words = &words[(index * schema.width(element.ty())) as usize..];
                members.push(format!("{name}[{index}]={}", self.literal_text(element.ty(), words)));
            }
        }
        let _ = write!(out, "({})", members.join(","));
    }

    fn write_literal(&self, out: &mut String, ty: Type, words: &[u32]) {
        let schema = &self.schema;
        match ty {
            Type::String => {
                let escaped =
                    self.strings.get(Str(words[0])).replace('\\', "\\\\").replace('"', "\\\"");
                let _ = write!(out, "\"{escaped}\"");
            }
            Type::Enum(id) if (words[0] as usize) < schema[id].tags.len() => {
                out.push_str(schema.text(schema[id].tags[words[0] as usize]))
            }
            Type::Delegate(_) => out.push_str(self.names.text(Name(words[1]))),
            Type::Struct(id) => self.write_struct_literal(out, id, words),
            Type::Fixed(element, len) => {
                out.push('(');
                for index in 0..len {
                    out.push_str(if index == 0 { "" } else { "," });
                    self.write_literal(
                        out,
                        element.ty(),
                        &words[(index * schema.width(element.ty())) as usize..],
                    );
                }
                out.push(')');
            }
            Type::Array(element) => {
                let array = &self.arrays[ArrayId(words[0])];
                self.write_literal(out, Type::Fixed(element, array.len), &array.words);
            }
            Type::Void | Type::Error => {}
            _ => out.push_str(&self.cast_text(ty, words)),
        }
    }
}
