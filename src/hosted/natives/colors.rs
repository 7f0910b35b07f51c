//! The operators on colours, which a game declares in `Actor`.
//!
//! They work on all four components, alpha too. A result is rounded down, and stops at 0 and 255.

use crate::heap::Words;
use crate::schema::{Schema, Type};
use crate::vm::Natives;
use crate::world::Engine;

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("Actor");
    natives.add("+", |a: Color, b: Color| a.zip(b, u8::saturating_add));
    natives.add("-", |a: Color, b: Color| a.zip(b, u8::saturating_sub));
    natives.add("*", |color: Color, factor: f32| color.times(factor));
    natives.add("*", |factor: f32, color: Color| color.times(factor));
}

/// A struct of four bytes, in whatever order the game declares them.
#[derive(Clone, Copy)]
struct Color([u8; 4]);

impl Color {
    fn zip(self, other: Color, combine: fn(u8, u8) -> u8) -> Color {
        Color(std::array::from_fn(|at| combine(self.0[at], other.0[at])))
    }

    fn times(self, factor: f32) -> Color {
        Color(self.0.map(|part| (f32::from(part) * factor) as u8))
    }
}

impl Words for Color {
    const WIDTH: usize = 4;

    fn fits(ty: Type, schema: &Schema) -> bool {
        let Type::Struct(id) = ty else { return false };
        schema[id].fields.iter().map(|&field| schema[field].ty).eq([Type::Byte; 4])
    }

    fn read(words: &[u32]) -> Color {
        Color(std::array::from_fn(|at| words[at] as u8))
    }

    fn write(self, words: &mut [u32]) {
        words[..4].copy_from_slice(&self.0.map(u32::from));
    }
}
