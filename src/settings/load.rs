//! Applies settings to the defaults of classes, and to the objects of `perobjectconfig` classes.
//!
//! Classes are visited parents first. Each takes over what settings have changed in its parent, and
//! then reads its own sections. So the work grows with the variables that are set, and a machine
//! without settings does none.
//!
//! A line that cannot be applied is skipped without a word. Reporting it is left to `check`.

use super::file::Section;
use super::variables::{assign, copy, inherit};
use super::{MachineSettings, class_of_section, class_path, file_of, files_for};
use crate::heap::{Heap, ObjId, ObjectFlags};
use crate::schema::{ClassId, FieldId, Flags, Schema, Type};
use crate::source::{Map, Set};

impl MachineSettings {
    /// Changes the class defaults in `heap`, which is a fresh copy of `compiled`.
    pub fn load_defaults(&self, heap: &mut Heap, compiled: &Heap) {
        let schema = &compiled.schema;
        let named = self.classes_with_sections(schema);
        if named.is_empty() {
            return;
        }
        let mut order: Vec<ClassId> = schema.class_ids().collect();
        order.sort_by_key(|&class| schema.subtree(class).start);
        // By class: the variables that settings have changed in it or in an ancestor.
        let mut changed: Map<ClassId, Vec<FieldId>> = Map::default();
        for &class in &order {
            let defaults = heap.defaults(class);
            let mut fields = Vec::new();
            if let Some(parent) = schema[class].parent
                && let Some(inherited) = changed.get(&parent)
            {
                fields.clone_from(inherited);
                follow(heap, compiled, parent, defaults, inherited);
            }
            if named.contains(&class) {
                fields.extend(self.load_class(heap, class));
                fields.sort();
                fields.dedup();
            }
            if !fields.is_empty() {
                changed.insert(class, fields);
            }
        }
        for object in compiled.live_objects() {
            let class = compiled.class_of(object);
            if compiled.header(object).flags.contains(ObjectFlags::SUBOBJECT)
                && let Some(fields) = changed.get(&class)
            {
                follow(heap, compiled, class, object, fields);
            }
        }
        for &class in order.iter().filter(|class| named.contains(class)) {
            self.load_subobjects(heap, class);
        }
    }

    /// Reads the section of a new object of a `perobjectconfig` class. Gives the bytes read.
    pub fn load_object(&self, heap: &mut Heap, object: ObjId) -> usize {
        let schema = heap.schema.clone();
        let class = heap.class_of(object);
        let name = object_section(heap, object);
        let mut bytes = 0;
        for section in self.ini_sections(file_of(&schema, class), &name) {
            load_section(heap, object, section, |field| {
                schema[field].flags & (Flags::CONFIG | Flags::GLOBAL_CONFIG) == Flags::CONFIG
            });
            bytes += section.bytes();
        }
        bytes
    }

    /// The classes that some section may be meant for.
    fn classes_with_sections(&self, schema: &Schema) -> Set<ClassId> {
        let mut classes = Set::default();
        for file in self.ini_files.iter().chain(&self.overrides) {
            classes.extend(file.sections().flat_map(|found| class_of_section(schema, &found.name)));
        }
        for section in self.int_files.iter().flat_map(|file| file.sections()) {
            if let Some(name) = schema.names.find(&section.name) {
                classes.extend(schema.classes_by_name.get(&name).into_iter().flatten());
            }
        }
        classes
    }

    /// Reads the sections of a class into its defaults, and gives the variables that they name. The
    /// `.ini` files come last, so they win for a variable that is both `localized` and `config`.
    fn load_class(&self, heap: &mut Heap, class: ClassId) -> Vec<FieldId> {
        let schema = heap.schema.clone();
        let defaults = heap.defaults(class);
        let mut fields = Vec::new();
        for section in self.int_sections(&schema, class) {
            fields.extend(load_section(heap, defaults, section, |field| {
                is_localized(&schema, field)
            }));
        }
        let path = class_path(&schema, class);
        for section in self.ini_sections(file_of(&schema, class), &path) {
            fields.extend(load_section(heap, defaults, section, |field| {
                schema[field].flags.contains(Flags::CONFIG)
                    && holder(&schema, class, field) == class
            }));
        }
        fields
    }

    /// Applies lines such as `OkButton.Caption="Yes"` to the subobjects that a class declares.
    fn load_subobjects(&self, heap: &mut Heap, class: ClassId) {
        let schema = heap.schema.clone();
        for section in self.int_sections(&schema, class) {
            for (key, lines) in &section.variables {
                if let Some((subobject, field)) = subobject_variable(heap, class, key) {
                    assign(heap, subobject, field, lines);
                }
            }
        }
    }

    fn int_sections<'a>(&'a self, schema: &Schema, class: ClassId) -> Vec<&'a Section> {
        let files = files_for(&self.int_files, schema.text(schema[class].package));
        files.flat_map(|file| file.section(schema.class_name(class))).collect()
    }
}

/// Hands the settings of the class `from` on to `to`: a subclass's defaults, or a subobject.
fn follow(heap: &mut Heap, compiled: &Heap, from: ClassId, to: ObjId, fields: &[FieldId]) {
    for &field in fields {
        if compiled.schema[field].flags.contains(Flags::GLOBAL_CONFIG) {
            copy(heap, compiled.defaults(from), to, field);
        } else {
            inherit(heap, compiled, compiled.defaults(from), to, field);
        }
    }
}

/// Sets those variables of `section` that `is_read`, and gives the ones that it could set.
pub(super) fn load_section(
    heap: &mut Heap,
    object: ObjId,
    section: &Section,
    is_read: impl Fn(FieldId) -> bool,
) -> Vec<FieldId> {
    let mut fields = Vec::new();
    for (name, lines) in &section.variables {
        if let Some(field) = heap.schema.find_property(heap.class_of(object), name)
            && is_read(field)
            && assign(heap, object, field, lines).len() < lines.len()
        {
            fields.push(field);
        }
    }
    fields
}

/// The class in whose section `class` finds a `config` variable.
pub(super) fn holder(schema: &Schema, class: ClassId, field: FieldId) -> ClassId {
    if schema[field].flags.contains(Flags::GLOBAL_CONFIG) { schema[field].class } else { class }
}

/// `Name Class`, which is the section of an object of a `perobjectconfig` class.
pub(super) fn object_section(heap: &Heap, object: ObjId) -> String {
    format!("{} {}", heap.name_text(object), heap.schema.class_name(heap.class_of(object)))
}

/// Whether a variable is `localized`, or holds structs that have such a member.
pub(super) fn is_localized(schema: &Schema, field: FieldId) -> bool {
    let is_marked = |field: &FieldId| schema[*field].flags.contains(Flags::LOCALIZED);
    match schema[field].ty.item() {
        Type::Struct(id) => is_marked(&field) || schema[id].fields.iter().any(is_marked),
        _ => is_marked(&field),
    }
}

/// What the key `Subobject.Variable` names in the section of `class`, if that is `localized`.
pub(super) fn subobject_variable(
    heap: &Heap,
    class: ClassId,
    key: &str,
) -> Option<(ObjId, FieldId)> {
    let schema = &heap.schema;
    let (subobject, variable) = key.split_once('.')?;
    let path = format!("{}.{subobject}", class_path(schema, class));
    let subobject = heap.find_by_path(schema.core.object, &path)?;
    let field = schema.find_property(heap.class_of(subobject), variable)?;
    is_localized(schema, field).then_some((subobject, field))
}
