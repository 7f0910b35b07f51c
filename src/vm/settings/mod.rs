//! Gives a machine's scripts their settings, and has the natives that read and save those.
//!
//! The rules are in `crate::settings`. This adds what a VM needs around them: the script pays for
//! the work, and what it saves counts against its memory. Some of these natives are declared in
//! `Engine`, but none needs a world. No file is touched here.

mod data_objects;

pub(super) use data_objects::OpenPackages;

use std::collections::BTreeMap;

use super::{Host, Natives, Out, Vm, work};
use crate::heap::{ArrayId, ObjId, Str};
use crate::schema::{Element, Flags};
use crate::settings::{MachineSettings, PublicObject};

/// The work of parsing or formatting settings, for each byte that they take.
const WORK_PER_BYTE: usize = 10;

/// About how much memory an open package takes, without its objects.
const OPEN_PACKAGE_BYTES: usize = 1024;

/// How many names `GetPerObjectNames` gives, unless it is told otherwise.
const OBJECT_NAMES_DEFAULT: usize = 1024;

impl<H: Host> Vm<H> {
    /// Makes `settings` this machine's, and applies them to the class defaults. Call it before any
    /// object is made.
    pub fn load_settings(&mut self, settings: MachineSettings) {
        settings.load_defaults(&mut self.heap, &self.runtime.program.image);
        self.settings = settings;
    }

    /// The settings as they are now, with all that scripts have saved. A world that is made with a
    /// clone of them starts as this machine would after a restart.
    pub fn settings(&self) -> &MachineSettings {
        &self.settings
    }

    /// The objects of each data package that is open, by the package's name.
    pub fn open_data_packages(&self) -> BTreeMap<&str, Vec<ObjId>> {
        let packages = self.open_packages.iter();
        packages.map(|(name, objects)| (&**name, objects.values().copied().collect())).collect()
    }

    /// Opens a data package with objects that exist, as [`Vm::open_data_packages`] has given them.
    pub fn reopen_data_package(&mut self, name: &str, objects: Vec<ObjId>) {
        self.open_packages.entry(name.to_owned()).or_default();
        for object in objects {
            data_objects::keep(self, name.to_owned(), object);
        }
    }

    /// Gives a new object the settings of its name, if its class is `perobjectconfig`.
    pub fn load_object_settings(&mut self, object: ObjId) {
        if self.schema()[self.heap.class_of(object)].flags.contains(Flags::PER_OBJECT_CONFIG) {
            let bytes = self.settings.load_object(&mut self.heap, object);
            self.charge_for_settings(bytes);
        }
    }

    /// Saves the `config` variables of an object, or of a class's defaults.
    pub fn save_config(&mut self, object: ObjId) {
        if self.has_room_to_save() {
            let bytes = self.settings.save(&mut self.heap, &self.runtime.program.image, object);
            let size = self.schema()[self.heap.class_of(object)].size as usize;
            self.charge_for_settings(bytes + size);
        }
    }

    /// Saves a line that belongs to no variable, such as a key's binding.
    pub fn save_setting(&mut self, file: &str, section: &str, key: &str, text: &str) {
        if self.has_room_to_save() {
            self.settings.set_line(&self.heap.schema, file, section, key, text);
            self.charge_for_settings(text.len() + self.settings.section_count());
        }
    }

    fn charge_for_settings(&mut self, bytes: usize) {
        self.charge_work(5 * work::ENGINE_CALL + WORK_PER_BYTE * bytes);
    }

    /// Stops a script that has saved more than it may hold. Gives whether there is room for more.
    fn has_room_to_save(&mut self) -> bool {
        let bytes = self.settings.saved_bytes() + OPEN_PACKAGE_BYTES * self.open_packages.len();
        let has_room = bytes <= self.limits.memory_bytes;
        if !has_room {
            self.out_of_memory();
        }
        has_room
    }

    fn text_of(&self, string: Str) -> String {
        self.heap.strings.get(string).to_owned()
    }

    fn new_string_array<'a>(&mut self, texts: impl Iterator<Item = &'a str>) -> ArrayId {
        let words: Vec<u32> = texts.map(|text| self.heap.strings.add(text).0).collect();
        self.heap.new_array(Element::String, words.len(), words)
    }
}

pub fn register<H: Host>(natives: &mut Natives<H>) {
    natives.of_class("Object");
    natives.add("SaveConfig", Vm::<H>::save_config);
    natives.add("StaticSaveConfig", |vm: &mut Vm<H>, this: ObjId| {
        vm.save_config(vm.heap.defaults(vm.heap.class_of(this)))
    });
    natives
        .add("ClearConfig", |vm: &mut Vm<H>, this: ObjId| clear_config(vm, this, Str::default()));
    natives.add("ClearConfig", clear_config);
    natives.add("StaticClearConfig", |vm: &mut Vm<H>, this: ObjId, variable: Str| {
        clear_config(vm, vm.heap.defaults(vm.heap.class_of(this)), variable)
    });
    natives
        .add("ResetConfig", |vm: &mut Vm<H>, this: ObjId| reset_config(vm, this, Str::default()));
    natives.add("ResetConfig", reset_config);
    natives.add("GetPerObjectNames", per_object_names);
    natives.add("Localize", localize);
    register_public_objects(natives);
    data_objects::register(natives);
}

fn clear_config<H: Host>(vm: &mut Vm<H>, this: ObjId, variable: Str) {
    let variable = Some(vm.heap.strings.get(variable)).filter(|name| !name.is_empty());
    vm.settings.clear(&vm.heap, this, variable);
    let size = vm.schema()[vm.heap.class_of(this)].size as usize;
    vm.charge_for_settings(size + vm.settings.section_count());
}

fn reset_config<H: Host>(vm: &mut Vm<H>, this: ObjId, variable: Str) {
    let variable = Some(vm.text_of(variable)).filter(|name| !name.is_empty());
    vm.settings.reset(&mut vm.heap, &vm.runtime.program.image, this, variable.as_deref());
    let size = vm.schema()[vm.heap.class_of(this)].size as usize;
    vm.charge_for_settings(100 * size + vm.settings.section_count());
}

fn per_object_names<H: Host>(
    vm: &mut Vm<H>,
    this: ObjId,
    file: Str,
    class: Str,
    count_max: i32,
) -> ArrayId {
    let class = match vm.heap.strings.get(class) {
        "" => vm.schema().class_name(vm.heap.class_of(this)),
        class => class,
    };
    let count_max = if count_max > 0 { count_max as usize } else { OBJECT_NAMES_DEFAULT };
    let settings = vm.settings.clone();
    let names = settings.object_names(vm.heap.strings.get(file), class);
    vm.charge_for_settings(40 * settings.section_count());
    vm.new_string_array(names.into_iter().take(count_max))
}

fn localize<H: Host>(vm: &mut Vm<H>, _: ObjId, section: Str, key: Str, package: Str) -> Str {
    let [section, key, package] = [section, key, package].map(|text| vm.heap.strings.get(text));
    let bytes = section.len() + key.len() + package.len();
    let text = vm.settings.localize(vm.schema(), section, key, package).unwrap_or_default();
    vm.charge_for_settings(bytes + text.len());
    vm.heap.strings.add(&text)
}

/// Adds the natives that list the `[Public]` entries of `.int` files.
fn register_public_objects<H: Host>(natives: &mut Natives<H>) {
    natives.of_class("Actor");
    natives.add("GetNextInt", |vm: &mut Vm<H>, _: ObjId, class: Str, index: i32| {
        let found = public_objects(vm, class);
        vm.heap.strings.add(found.get(index as usize).map_or("", |object| &object.name))
    });
    natives.add(
        "GetNextIntDesc",
        |vm: &mut Vm<H>, _: ObjId, class: Str, index: i32, name: Out<Str>, about: Out<Str>| {
            let found =
                public_objects(vm, class).into_iter().nth(index as usize).unwrap_or_default();
            for (argument, text) in [(name, found.name), (about, found.description)] {
                let text = vm.heap.strings.add(&text);
                argument.set(vm, text);
            }
        },
    );
    natives.add("GetAllInt", |vm: &mut Vm<H>, _: ObjId, class: Str, names: Out<ArrayId>| {
        let found = public_objects(vm, class);
        let array = vm.new_string_array(found.iter().map(|object| &*object.name));
        names.set(vm, array);
    });
    natives.add(
        "GetAllIntDesc",
        |vm: &mut Vm<H>, _: ObjId, class: Str, names: Out<ArrayId>, about: Out<ArrayId>| {
            let found = public_objects(vm, class);
            let array = vm.new_string_array(found.iter().map(|object| &*object.name));
            names.set(vm, array);
            let array = vm.new_string_array(found.iter().map(|object| &*object.description));
            about.set(vm, array);
        },
    );
}

fn public_objects<H: Host>(vm: &mut Vm<H>, class: Str) -> Vec<PublicObject> {
    let (found, searched) = vm.settings.public_objects(vm.schema(), vm.heap.strings.get(class));
    vm.charge_for_settings(100 * searched);
    found
}
