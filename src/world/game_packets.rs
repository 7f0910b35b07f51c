//! How much room a value would take in one of the original game's packets.
//!
//! The game sends a call, a string or a struct in one piece, so each must fit into a packet of
//! about 500 bytes. Our own protocol has no such limit, and these sizes serve only to warn. They
//! are estimates, since the game packs bits and numbers its names and objects in its own way.

use crate::heap::Value;
use crate::schema::{Schema, Type};

/// About the most that one of the game's packets holds, after its headers.
pub const GAME_PACKET_BYTES_MAX: usize = 500;

/// About how many bytes the game would send for a value of type `ty`.
pub fn bytes_in_game_packet(schema: &Schema, ty: Type, value: &Value) -> usize {
    bits(schema, ty, value).div_ceil(8)
}

fn bits(schema: &Schema, ty: Type, value: &Value) -> usize {
    match (value, ty) {
        (Value::Word(_), Type::Bool) => 1,
        (Value::Word(_), Type::Int | Type::Float) => 32,
        (Value::Word(_), _) => 8,
        (Value::Triple(_), _) if ty == schema.vector() => 48,
        (Value::Triple(_), _) => 24,
        (Value::Text(text), Type::String) => {
            // One character beyond Latin-1 makes all take two bytes. A length goes before them,
            // and a zero after.
            let width = if text.chars().all(|letter| letter <= '\u{FF}') { 8 } else { 16 };
            8 + width * (text.chars().count() + 1)
        }
        // Names and objects go by number.
        (Value::Text(_) | Value::Object(_), _) => 16,
        (Value::List(members), Type::Struct(id)) => members
            .iter()
            .zip(&schema[id].fields)
            .map(|(member, &field)| bits(schema, schema[field].ty, member))
            .sum(),
        (Value::List(items), Type::Fixed(element, _)) => {
            items.iter().map(|item| bits(schema, element.ty(), item)).sum()
        }
        // Dynamic arrays and delegates are never sent.
        (Value::List(_), _) => 0,
    }
}
