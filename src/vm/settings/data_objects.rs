//! Data objects: plain objects that `GameInfo` keeps by name in packages, from `CreateDataObject`
//! to `SavePackage`.
//!
//! A package is open from its first use, and its objects are then ordinary ones that are never
//! collected. Saving it turns their variables into text in the machine's settings. So a world that
//! starts with those settings finds what was saved, and nothing that was only changed.

use crate::heap::{ObjId, ObjectFlags, Str};
use crate::schema::{ClassId, Type};
use crate::settings::{Section, assign, class_path, folded, settings_of};
use crate::source::{Map, OrderedMap};
use crate::vm::{Host, Natives, Vm};

/// The objects of each package that is open, oldest first. Both kinds of key are folded names.
pub type OpenPackages = Map<String, OrderedMap<String, ObjId>>;

pub fn register<H: Host>(natives: &mut Natives<H>) {
    natives.of_class("GameInfo");
    natives.add("CreateDataObject", create);
    natives.add(
        "LoadDataObject",
        |vm: &mut Vm<H>, _: ObjId, class: ObjId, name: Str, package: Str| {
            find(vm, class, name, package).unwrap_or_default()
        },
    );
    natives.add("DeleteDataObject", delete);
    natives.add(
        "AllDataObjects",
        |vm: &mut Vm<H>, _: ObjId, class: ObjId, _: ObjId, package: Str| {
            let class = vm.heap.as_class(class).unwrap_or(vm.schema().core.object);
            let mut objects: Vec<ObjId> = objects_in(vm, package);
            objects.retain(|&object| vm.heap.is_a(object, class));
            vm.heap.new_object_array(objects)
        },
    );
    natives.add("SavePackage", save_package);
    natives.add("DeletePackage", delete_package);
}

/// Makes a new object, in place of any that has its name.
fn create<H: Host>(vm: &mut Vm<H>, _: ObjId, class: ObjId, name: Str, package: Str) -> ObjId {
    let is_unnamed = [name, package].iter().any(|&text| vm.heap.strings.get(text).is_empty());
    if is_unnamed || !vm.has_room_to_save() {
        return ObjId::NONE;
    }
    let object = vm.new_object(ObjId::NONE, name, class);
    if object != ObjId::NONE {
        let key = open(vm, package);
        keep(vm, key, object);
    }
    object
}

fn find<H: Host>(vm: &mut Vm<H>, class: ObjId, name: Str, package: Str) -> Option<ObjId> {
    let key = open(vm, package);
    let object = *vm.open_packages.get(&key)?.get(&folded(vm.heap.strings.get(name)))?;
    vm.heap.is_a(object, vm.heap.as_class(class)?).then_some(object)
}

fn objects_in<H: Host>(vm: &mut Vm<H>, package: Str) -> Vec<ObjId> {
    let key = open(vm, package);
    let objects: Vec<ObjId> =
        vm.open_packages.get(&key).into_iter().flat_map(OrderedMap::values).copied().collect();
    vm.charge_for_settings(objects.len());
    objects
}

fn delete<H: Host>(vm: &mut Vm<H>, _: ObjId, class: ObjId, name: Str, package: Str) -> bool {
    let Some(object) = find(vm, class, name, package) else { return false };
    let objects = vm.open_packages.entry(folded(vm.heap.strings.get(package))).or_default();
    objects.shift_remove(&folded(vm.heap.strings.get(name)));
    let moved = objects.len();
    vm.charge_for_settings(moved);
    release(vm, object);
    true
}

fn save_package<H: Host>(vm: &mut Vm<H>, _: ObjId, package: Str) -> bool {
    let objects = objects_in(vm, package);
    let name = vm.text_of(package);
    if !vm.open_packages.contains_key(&folded(&name)) || !vm.has_room_to_save() {
        return false;
    }
    let sections: Vec<Section> = objects.into_iter().map(|object| to_section(vm, object)).collect();
    vm.charge_for_settings(sections.iter().map(Section::bytes).sum());
    vm.settings.set_package(&name, Some(sections));
    true
}

fn delete_package<H: Host>(vm: &mut Vm<H>, _: ObjId, package: Str) -> bool {
    let name = vm.text_of(package);
    vm.charge_for_settings(name.len());
    let objects = vm.open_packages.remove(&folded(&name));
    for &object in objects.iter().flat_map(OrderedMap::values) {
        release(vm, object);
    }
    vm.settings.set_package(&name, None) || objects.is_some()
}

/// Makes the objects of a saved package, unless it is open already. Gives its key.
fn open<H: Host>(vm: &mut Vm<H>, package: Str) -> String {
    let key = folded(vm.heap.strings.get(package));
    vm.charge_for_settings(key.len());
    if !vm.open_packages.contains_key(&key)
        && let Some(sections) = vm.settings.package(&key)
    {
        vm.open_packages.insert(key.clone(), OrderedMap::default());
        for section in sections.iter() {
            if let Some(object) = from_section(vm, section) {
                keep(vm, key.clone(), object);
            }
        }
    }
    key
}

pub(super) fn keep<H: Host>(vm: &mut Vm<H>, package: String, object: ObjId) {
    vm.heap.header_mut(object).flags |= ObjectFlags::PERMANENT;
    let name = folded(&vm.heap.name_text(object));
    if let Some(replaced) = vm.open_packages.entry(package).or_default().insert(name, object) {
        release(vm, replaced);
    }
}

/// Lets an object be collected once no script refers to it.
fn release<H: Host>(vm: &mut Vm<H>, object: ObjId) {
    vm.heap.header_mut(object).flags -= ObjectFlags::PERMANENT;
}

/// All the variables of an object but those of `Object`, in a section called `Name Package.Class`.
fn to_section<H: Host>(vm: &Vm<H>, object: ObjId) -> Section {
    let schema = vm.schema();
    let class = vm.heap.class_of(object);
    let name = format!("{} {}", vm.heap.name_text(object), class_path(schema, class));
    let mut section = Section { name, ..Section::default() };
    let is_own = |class: &ClassId| *class != schema.core.object;
    for &field in schema.ancestry(class).filter(is_own).flat_map(|class| &schema[class].fields) {
        let is_hidden = schema.find_field(class, schema[field].name) != Some(field);
        if !is_hidden && !matches!(schema[field].ty, Type::Delegate(_) | Type::Error) {
            for line in settings_of(&vm.heap, object, field) {
                section.add(line);
            }
        }
    }
    section
}

/// The reverse of [`to_section`]. It gives `None` if the program no longer has the class.
fn from_section<H: Host>(vm: &mut Vm<H>, section: &Section) -> Option<ObjId> {
    let (name, path) = section.name.rsplit_once(' ')?;
    let class = vm.schema().class_by_path(path, None)?;
    let name = vm.heap.names.intern(name);
    let object = vm.heap.instantiate(class, ObjId::NONE, name, ObjectFlags::empty());
    for (variable, lines) in &section.variables {
        if let Some(field) = vm.schema().find_property(class, variable) {
            assign(&mut vm.heap, object, field, lines);
        }
    }
    vm.charge_for_settings(section.bytes());
    Some(object)
}
