//! Sets one variable from its lines, and gives the lines of one variable.
//!
//! A static array has a line for each index. A dynamic array repeats its key, once for each
//! element, and those lines replace all that it held. `.int` files have it on one line instead, as
//! `("first","second")`, and either kind of file may use either form.

use super::file::Setting;
use crate::heap::{ArrayId, BadLiteral, Heap, ObjId};
use crate::schema::{Element, FieldId, Flags, Type};

/// Applies the lines of `field` to `object`. Gives those that were skipped, with the reasons.
pub fn assign<'a>(
    heap: &mut Heap,
    object: ObjId,
    field: FieldId,
    lines: &'a [Setting],
) -> Vec<(&'a Setting, BadLiteral)> {
    let (ty, offset) = (heap.schema[field].ty, heap.schema[field].offset);
    let is_config = heap.schema[field].flags.contains(Flags::CONFIG);
    let mut skipped = Vec::new();
    let mut is_replaced = false;
    for line in lines {
        let (value, _) = line.split(ty);
        let result = match (ty, line.index) {
            (Type::Array(element), None) => {
                let before = heap.field(object, field)[0];
                let is_whole = is_list(element, value) || (value.is_empty() && lines.len() == 1);
                // A translation names only the text in an array's structs, and keeps the rest.
                if !is_replaced && (is_config || !is_whole) {
                    heap.write(object, offset, &[ArrayId::EMPTY.0]);
                }
                let len = heap.arrays[ArrayId(heap.field(object, field)[0])].len as usize;
                let result = heap.set_setting(object, field, (!is_whole).then_some(len), value);
                match result {
                    Ok(()) => is_replaced = true,
                    Err(_) => heap.write(object, offset, &[before]),
                }
                result
            }
            (_, index) => heap.set_setting(object, field, index, value),
        };
        if let Err(why) = result {
            skipped.push((line, why));
        }
    }
    skipped
}

/// Whether a value is a whole array, as opposed to one element.
fn is_list(element: Element, value: &str) -> bool {
    let Some(inner) = value.strip_prefix('(').map(str::trim_start) else { return false };
    match element {
        Element::String => inner == ")" || (inner.starts_with('"') && inner.ends_with(')')),
        Element::Struct(_) => inner.starts_with(['(', ',']),
        _ => true,
    }
}

/// The lines from which [`assign`] gives `field` the value that it has in `object`. An empty
/// dynamic array is one line with no value.
pub fn settings_of(heap: &Heap, object: ObjId, field: FieldId) -> Vec<Setting> {
    let schema = &heap.schema;
    let line = |index, text| Setting {
        name: schema.text(schema[field].name).to_owned(),
        index,
        text,
        ..Setting::default()
    };
    let words = heap.field(object, field);
    match schema[field].ty {
        Type::Fixed(element, len) => {
            let stride = schema.width(element.ty()) as usize;
            let text = |index| heap.setting_text(element.ty(), &words[index * stride..]);
            (0..len as usize).map(|index| line(Some(index), text(index))).collect()
        }
        Type::Array(element) => {
            let array = &heap.arrays[ArrayId(words[0])];
            let mut lines = Vec::new();
            for index in 0..array.len as usize {
                let text = heap.setting_text(element.ty(), array.item(index));
                lines.push(line(None, if text.is_empty() { "\"\"".to_owned() } else { text }));
            }
            if lines.is_empty() {
                lines.push(line(None, String::new()));
            }
            lines
        }
        ty => vec![line(None, heap.setting_text(ty, words))],
    }
}

/// Gives `to` its own copy of the value that `field` has in `from`.
pub fn copy(heap: &mut Heap, from: ObjId, to: ObjId, field: FieldId) {
    copy_part(heap, from, to, heap.schema[field].offset, heap.schema[field].ty);
}

/// As [`copy`], but only where the scripts gave both objects the same default, which `compiled`
/// has. So a subclass follows its parent's setting, unless it has a default of its own.
pub fn inherit(heap: &mut Heap, compiled: &Heap, from: ObjId, to: ObjId, field: FieldId) {
    let field = &compiled.schema[field];
    let (ty, count) = match field.ty {
        Type::Fixed(element, len) => (element.ty(), len),
        ty => (ty, 1),
    };
    let width = compiled.schema.width(ty);
    for offset in (0..count).map(|index| field.offset + index * width) {
        let (first, second) =
            (compiled.span(from, offset, width), compiled.span(to, offset, width));
        if first == second || compiled.setting_text(ty, first) == compiled.setting_text(ty, second)
        {
            copy_part(heap, from, to, offset, ty);
        }
    }
}

fn copy_part(heap: &mut Heap, from: ObjId, to: ObjId, offset: u32, ty: Type) {
    let mut words = heap.span(from, offset, heap.schema.width(ty)).to_vec();
    heap.unshare(ty, &mut words);
    heap.write(to, offset, &words);
}
