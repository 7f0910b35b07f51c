//! Values to text and back: the script's casts, and the form that `defaultproperties` reads.

use std::fmt::Write;

use super::math::{Rotator, Vector};
use super::{ArrayId, Heap, ObjId, ObjectFlags, Str, Words};
use crate::schema::Type;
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
    /// `string(object)`.
    pub fn object_text(&self, object: ObjId) -> String {
        let mut parts = Vec::new();
        let mut next = self.live(object);
        let root = loop {
            let Some(object) = next.filter(|_| parts.len() < OUTERS_SHOWN_MAX) else {
                break if parts.is_empty() { "None" } else { "Transient" };
            };
            if let Some(path) = self.asset_path(object) {
                break path;
            }
            parts.push(self.name_text(object));
            if let Some(class) = self.as_class(object) {
                break self.schema.text(self.schema[class].package);
            } else if self.header(object).flags.contains(ObjectFlags::ACTOR) {
                break "Map";
            }
            next = match self.as_enum(object) {
                Some(id) => Some(ObjId::of_class(self.schema[id].class)),
                None => self.live(ObjId(self.field(object, self.schema.core.outer_field)[0])),
            };
        };
        parts.iter().rev().fold(root.to_owned(), |path, part| path + "." + part)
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

    /// The cast from `string` to a number, a bool, a vector or a rotator.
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
        let mut out = String::new();
        match ty {
            Type::Enum(_) | Type::Struct(_) => self.write_literal(&mut out, ty, words),
            _ => out = self.cast_text(ty, words),
        }
        out
    }

    /// A value as it would stand inside parentheses in `defaultproperties`.
    pub fn literal_text(&self, ty: Type, words: &[u32]) -> String {
        let mut out = String::new();
        self.write_literal(&mut out, ty, words);
        out
    }

    /// Writes a value as it would stand inside parentheses in `defaultproperties`.
    pub fn write_literal(&self, out: &mut String, ty: Type, words: &[u32]) {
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
            Type::Struct(id) => {
                let mut separator = "";
                out.push('(');
                for member in schema[id].fields.iter().map(|&field| &schema[field]) {
                    let count = if let Type::Fixed(_, len) = member.ty { Some(len) } else { None };
                    let ty = count.map_or(member.ty, |_| member.ty.item());
                    for index in 0..count.unwrap_or(1) {
                        let subscript = count.map_or(String::new(), |_| format!("[{index}]"));
                        let _ = write!(out, "{separator}{}{subscript}=", schema.text(member.name));
                        self.write_literal(
                            out,
                            ty,
                            &words[(member.offset + index * schema.width(ty)) as usize..],
                        );
                        separator = ",";
                    }
                }
                out.push(')');
            }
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
