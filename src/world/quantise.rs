//! Rounds a value to what another machine will see of it.
//!
//! Replication loses detail. Whatever compares a value with its copy on another machine rounds it
//! here first, or it would find differences that are none.

use crate::heap::{Heap, ObjId, ObjectFlags, Value};
use crate::schema::Type;

/// Rounds vectors and rotators, unless `is_exact`. Also empties what is never sent: dynamic arrays,
/// and references to anything but an actor, a class or an asset.
pub fn quantise(heap: &Heap, ty: Type, value: &mut Value, is_exact: bool) {
    let schema = &heap.schema;
    // Adding zero turns -0 into 0, which must not count as a change.
    let round = |word: u32| (f32::from_bits(word).round() + 0.0).to_bits();
    match (value, ty) {
        (Value::Triple(_), _) if is_exact => {}
        (Value::Triple(parts), _) if ty == schema.vector() => *parts = parts.map(round),
        (Value::Triple(parts), _) => *parts = parts.map(|part| part & 0xFF00),
        (Value::Object(object), _) => {
            let travels = heap.header(*object).flags.contains(ObjectFlags::ACTOR)
                || heap.as_class(*object).is_some()
                || heap.asset_path(*object).is_some();
            if !travels {
                *object = ObjId::NONE;
            }
        }
        (Value::List(items), Type::Array(_)) => items.clear(),
        (Value::List(items), Type::Fixed(element, _)) => {
            for item in items {
                quantise(heap, element.ty(), item, is_exact);
            }
        }
        (Value::List(members), Type::Struct(id)) => {
            let is_plane = schema[id].parent == Some(schema.core.vector)
                && schema[id].class == schema.core.object;
            for (member, &field) in members.iter_mut().zip(&schema[id].fields) {
                match member {
                    Value::Word(word) if is_plane && !is_exact => *word = round(*word),
                    _ => quantise(heap, schema[field].ty, member, is_exact),
                }
            }
        }
        _ => {}
    }
}
