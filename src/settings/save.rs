//! Changes a machine's settings: `SaveConfig`, `ClearConfig` and `ResetConfig`, and saved packages.
//!
//! Each takes an object, which may be the defaults of a class. A `globalconfig` variable goes to
//! the section of the class that declares it, and any other to the object's own section.
//!
//! Invariant: what was saved last is what is read next. So a saved variable leaves the overrides,
//! and goes to the strongest file that has its section.

use std::sync::Arc;

use super::file::{Section, Setting, SettingsFile, bytes_of, folded};
use super::load::{holder, object_section};
use super::variables::{assign, copy, inherit, settings_of};
use super::{
    FACTORY_FILES, MachineSettings, class_of_section, class_path, file_of, is_factory_file,
};
use crate::heap::{ArrayId, Heap, ObjId, ObjectFlags, quoted};
use crate::schema::{ClassId, FieldId, Flags, Schema, Type};
use crate::source::Source;

/// About how much memory a changed section takes, without its name and its lines.
const SECTION_BYTES: usize = 1024;

/// Where a variable is kept.
struct Home {
    /// The name of the file that its class asks for.
    file: String,
    section: String,
    /// The class whose defaults the section sets. There is none for the section of one object.
    class: Option<ClassId>,
}

impl Home {
    /// The section that has the object's plain `config` variables.
    fn of_object(heap: &Heap, object: ObjId) -> Home {
        let class = heap.class_of(object);
        let is_defaults = heap.header(object).flags.contains(ObjectFlags::DEFAULTS);
        if is_defaults || !heap.schema[class].flags.contains(Flags::PER_OBJECT_CONFIG) {
            return Home::of_class(&heap.schema, class);
        }
        let file = file_of(&heap.schema, class).to_owned();
        Home { file, section: object_section(heap, object), class: None }
    }

    fn of_class(schema: &Schema, class: ClassId) -> Home {
        let file = file_of(schema, class).to_owned();
        Home { file, section: class_path(schema, class), class: Some(class) }
    }

    fn of_variable(heap: &Heap, object: ObjId, field: FieldId) -> Home {
        if heap.schema[field].flags.contains(Flags::GLOBAL_CONFIG) {
            return Home::of_class(&heap.schema, heap.schema[field].class);
        }
        Home::of_object(heap, object)
    }
}

impl MachineSettings {
    /// Saves the object's `config` variables. Unless it has a section of its own, they also become
    /// the defaults of its class. Gives about how many bytes that has handled.
    pub fn save(&mut self, heap: &mut Heap, compiled: &Heap, object: ObjId) -> usize {
        let schema = &compiled.schema;
        let mut bytes = 0;
        for field in config_fields(schema, heap.class_of(object), None) {
            let home = Home::of_variable(heap, object, field);
            let mut lines = settings_of(heap, object, field);
            bytes += bytes_of(&lines);
            // The games would read a line with no value as one element, so it is avoided.
            if is_empty_array(heap, object, field)
                && self.is_empty_unless_set(compiled, &home, heap.class_of(object), field)
            {
                lines.clear();
            }
            self.store(schema, &home, field, lines);
            for class in affected_classes(schema, &home, field) {
                copy(heap, object, compiled.defaults(class), field);
                bytes += 4 * schema.width(schema[field].ty) as usize;
            }
        }
        bytes
    }

    /// Removes the object's settings, or only that of `variable`. No value in memory changes.
    pub fn clear(&mut self, heap: &Heap, object: ObjId, variable: Option<&str>) {
        let schema = &heap.schema;
        for field in config_fields(schema, heap.class_of(object), variable) {
            self.store(schema, &Home::of_variable(heap, object, field), field, Vec::new());
        }
        if variable.is_none() {
            let home = Home::of_object(heap, object);
            for file in self.files_with(&home) {
                Arc::make_mut(file).remove_section(&home.section);
            }
        }
    }

    /// As [`MachineSettings::clear`], but the object and its class also get the values that they
    /// would now start with. Those are the scripts' defaults, unless a factory file has others.
    pub fn reset(
        &mut self,
        heap: &mut Heap,
        compiled: &Heap,
        object: ObjId,
        variable: Option<&str>,
    ) {
        let schema = &compiled.schema;
        let class = heap.class_of(object);
        self.clear(heap, object, variable);
        for field in config_fields(schema, class, variable) {
            let home = Home::of_variable(heap, object, field);
            let factory_lines = self.factory_lines(&home, schema.text(schema[field].name));
            for class in affected_classes(schema, &home, field) {
                let defaults = compiled.defaults(class);
                assign(heap, defaults, field, &settings_of(compiled, defaults, field));
                if let Some(parent) = schema[class].parent
                    && !schema[field].flags.contains(Flags::GLOBAL_CONFIG)
                    && schema[field].class != class
                {
                    inherit(heap, compiled, compiled.defaults(parent), defaults, field);
                }
                assign(heap, defaults, field, &factory_lines);
            }
            copy(heap, compiled.defaults(class), object, field);
            if !factory_lines.is_empty() {
                self.store(schema, &home, field, settings_of(heap, object, field));
            }
        }
    }

    /// The objects of a saved package.
    pub fn package(&self, name: &str) -> Option<Arc<[Section]>> {
        self.packages.get(&folded(name)).cloned()
    }

    /// Saves a package, or with `None` deletes it. Gives whether there was one of that name.
    pub fn set_package(&mut self, name: &str, objects: Option<Vec<Section>>) -> bool {
        let bytes = |objects: &[Section]| {
            (size_of::<Section>() + objects.iter().map(Section::bytes).sum::<usize>()) as isize
        };
        let packages = Arc::make_mut(&mut self.packages);
        let old = packages.swap_remove(&folded(name));
        self.saved_bytes -= old.as_deref().map_or(0, bytes);
        if let Some(objects) = objects {
            self.saved_bytes += bytes(&objects);
            packages.insert(folded(name), objects.into());
        }
        old.is_some()
    }

    /// Makes `lines` the only setting of a variable.
    fn store(&mut self, schema: &Schema, home: &Home, field: FieldId, lines: Vec<Setting>) {
        self.store_named(schema, home, schema.text(schema[field].name), schema[field].ty, lines);
    }

    /// Saves a line that belongs to no variable. Its key and its section must be plain words, and
    /// its text loses any character that would end the line.
    pub fn set_line(&mut self, schema: &Schema, file: &str, section: &str, key: &str, text: &str) {
        let is_plain = |name: &str| {
            !name.is_empty()
                && name.chars().all(|letter| letter.is_alphanumeric() || "._".contains(letter))
        };
        if is_plain(section) && is_plain(key) {
            let home = Home { file: file.to_owned(), section: section.to_owned(), class: None };
            let text = text.replace(char::is_control, "");
            let line = Setting { name: key.to_owned(), text, ..Setting::default() };
            self.store_named(schema, &home, key, Type::Name, vec![line]);
        }
    }

    /// As [`MachineSettings::store`], for a key that need not be a variable's. `ty` tells where the
    /// comment of an old line starts.
    fn store_named(
        &mut self,
        schema: &Schema,
        home: &Home,
        name: &str,
        ty: Type,
        mut lines: Vec<Setting>,
    ) {
        let has_variable = |file: &SettingsFile| {
            file.section(&home.section).is_some_and(|section| !section.lines_of(name).is_empty())
        };
        for overrides in self.overrides.iter_mut().filter(|file| has_variable(file)) {
            Arc::make_mut(overrides).set(&home.section, name, Vec::new());
        }
        if lines.is_empty() {
            let mut freed = 0;
            for file in self.files_with(home).filter(|file| has_variable(file)) {
                freed += file.section(&home.section).map_or(0, |old| bytes_of(old.lines_of(name)));
                Arc::make_mut(file).set(&home.section, name, Vec::new());
            }
            self.saved_bytes -= freed as isize;
            return;
        }
        let index = self.file_to_save_in(schema, home);
        let file = &mut self.ini_files[index];
        let section = file.section(&home.section);
        let old = section.map_or(&[][..], |section| section.lines_of(name));
        keep_comments(ty, old, &mut lines);
        let is_same =
            |(old, new): (&Setting, &Setting)| old.index == new.index && old.text == new.text;
        if old.len() != lines.len() || !old.iter().zip(&lines).all(is_same) {
            // The record of a section's changes stays, even if the section is removed.
            let is_recorded = file.changes.contains_key(&folded(&home.section));
            let new_section = if is_recorded { 0 } else { SECTION_BYTES + 3 * home.section.len() };
            self.saved_bytes += (new_section + bytes_of(&lines)) as isize - bytes_of(old) as isize;
            Arc::make_mut(file).set(&home.section, name, lines);
        }
    }

    /// The files that are read for `home`, have its section, and may be changed.
    fn files_with(&mut self, home: &Home) -> impl Iterator<Item = &mut Arc<SettingsFile>> {
        let is_named = |file: &SettingsFile| file.name.eq_ignore_ascii_case(&home.file);
        let exists = self.ini_files.iter().any(|file| is_named(file));
        let files = self.ini_files.iter_mut();
        files
            .filter(move |file| (!exists || is_named(file)) && !is_factory_file(file))
            .chain(&mut self.overrides)
            .filter(|file| file.section(&home.section).is_some())
    }

    /// The index of the file that gets the section of `home`, which is added if need be.
    fn file_to_save_in(&mut self, schema: &Schema, home: &Home) -> usize {
        let files = &self.ini_files;
        let find = |test: &dyn Fn(&SettingsFile) -> bool| files.iter().rposition(|file| test(file));
        // A new file of this name would hide the sections that other files have in its stead.
        let stands_in = |file: &SettingsFile| {
            let mut classes =
                file.sections().flat_map(|found| class_of_section(schema, &found.name));
            classes.any(|class| file_of(schema, class).eq_ignore_ascii_case(&home.file))
        };
        let found = find(&|file| file.name.eq_ignore_ascii_case(&home.file))
            .or_else(|| {
                find(&|file| !is_factory_file(file) && file.section(&home.section).is_some())
            })
            .or_else(|| find(&|file| !is_factory_file(file) && stands_in(file)));
        if let Some(index) = found {
            return index;
        }
        let mut file =
            SettingsFile::empty(&home.file, Source::new(format!("{}.ini", home.file), ""));
        // As in the games, it starts as a copy of its factory file, which is no longer read.
        if let Some(factory) = self.factory_file(home) {
            for section in factory.sections().filter(|section| !section.name.is_empty()) {
                for (name, lines) in &section.variables {
                    file.set(&section.name, name, lines.clone());
                }
            }
        }
        self.ini_files.push(Arc::new(file));
        self.ini_files.len() - 1
    }

    fn factory_file(&self, home: &Home) -> Option<&SettingsFile> {
        let (name, _) = FACTORY_FILES.iter().find(|(_, of)| of.eq_ignore_ascii_case(&home.file))?;
        self.ini_files.iter().map(Arc::as_ref).find(|file| file.name.eq_ignore_ascii_case(name))
    }

    fn factory_lines(&self, home: &Home, variable: &str) -> Vec<Setting> {
        let section = self.factory_file(home).and_then(|file| file.section(&home.section));
        section.map_or(Vec::new(), |section| section.lines_of(variable).to_vec())
    }

    /// Whether a dynamic array starts out empty if `home` has no line for it.
    fn is_empty_unless_set(
        &self,
        compiled: &Heap,
        home: &Home,
        class: ClassId,
        field: FieldId,
    ) -> bool {
        let schema = &compiled.schema;
        let name = schema.text(schema[field].name);
        let class = holder(schema, class, field);
        let is_set_in = |other: ClassId| {
            let sections = self.ini_sections(file_of(schema, other), &class_path(schema, other));
            home.class != Some(other) && sections.iter().any(|set| !set.lines_of(name).is_empty())
        };
        is_empty_array(compiled, compiled.defaults(class), field)
            && !schema.ancestry(class).any(is_set_in)
            && self.factory_lines(home, name).is_empty()
    }
}

/// The `config` variables of a class, or only the one called `name`. An ancestor's come first.
fn config_fields(schema: &Schema, class: ClassId, name: Option<&str>) -> Vec<FieldId> {
    let mut fields: Vec<FieldId> =
        schema.ancestry(class).flat_map(|class| &schema[class].fields).copied().collect();
    fields.retain(|&field| {
        let text = schema.text(schema[field].name);
        schema[field].flags.contains(Flags::CONFIG)
            && name.is_none_or(|name| name.eq_ignore_ascii_case(text))
    });
    fields.sort_by_key(|&field| schema[field].offset);
    fields
}

/// The classes whose defaults change at once with the setting of `field` in `home`.
fn affected_classes(schema: &Schema, home: &Home, field: FieldId) -> Vec<ClassId> {
    match home.class {
        Some(holder) if schema[field].flags.contains(Flags::GLOBAL_CONFIG) => {
            schema.class_ids().filter(|&class| schema.descends(class, holder)).collect()
        }
        class => class.into_iter().collect(),
    }
}

fn is_empty_array(heap: &Heap, object: ObjId, field: FieldId) -> bool {
    matches!(heap.schema[field].ty, Type::Array(_))
        && heap.arrays[ArrayId(heap.field(object, field)[0])].len == 0
}

/// Moves the comment after each old value to the new value that takes its line. A string that was
/// in quotes stays in them.
fn keep_comments(ty: Type, old: &[Setting], new: &mut [Setting]) {
    for (position, old) in old.iter().enumerate() {
        let Some(new) = new.get_mut(old.index.unwrap_or(position)) else { continue };
        let (value, comment) = old.split(ty);
        let was_delimited = value.starts_with('"') || !comment.is_empty();
        if ty.item() == Type::String && was_delimited && !new.text.starts_with('"') {
            // An empty array is the one value that must stay empty.
            if new.text.is_empty() && matches!(ty, Type::Array(_)) {
                continue;
            }
            new.text = quoted(&new.text);
        }
        new.text.push_str(comment);
    }
}
