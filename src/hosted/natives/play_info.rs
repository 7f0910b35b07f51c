//! The natives of `PlayInfo`, the list of settings that menus, voting and the web admin offer.
//!
//! A class describes its `config` variables in `FillPlayInfo`: it pushes itself on a stack of
//! classes, and adds a row for each. A row holds the variable's default as text. Storing a value
//! changes only the row, until `SaveSettings` makes all values the defaults and saves them.
//!
//! All state is in the object's own arrays, where scripts read it.

use std::cmp::Ordering;

use crate::heap::{ArrayId, ObjId, Str, Words};
use crate::schema::{Element, Flags, Schema, StructId, Type};
use crate::source::Set;
use crate::vm::{Natives, Out, ScriptEvent, work};
use crate::world::{Engine, World};

/// The words for `EPlayInfoType`, in its order.
const RENDER_TYPES: [&str; 4] = ["Check", "Select", "Text", "Custom"];

/// The members by which `Sort` can order the rows, by number.
const SORT_KEYS: [&str; 6] =
    ["Grouping", "Weight", "RenderType", "DisplayName", "SettingName", "SecLevel"];

/// The work of copying a word of a list out and back, and of looking at the row that it is in.
const WORK_PER_WORD: usize = 10;

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("PlayInfo");
    natives.add("Clear", |world: &mut World, this: ObjId| {
        for list in ["Settings", "InfoClasses", "ClassStack", "Groups"] {
            world.set_named(this, list, ArrayId::EMPTY);
        }
        true
    });
    natives.add("AddClass", |world: &mut World, this: ObjId, class: ObjId| {
        if world.heap.as_class(class).is_none() {
            return false;
        }
        let mut classes = list(world, this, "InfoClasses");
        let at = classes.iter().position(|&each| each == class.0).unwrap_or(classes.len());
        if at == classes.len() {
            classes.push(class.0);
            set_list(world, this, "InfoClasses", classes);
        }
        let mut stack = list(world, this, "ClassStack");
        stack.push(at as u32);
        set_list(world, this, "ClassStack", stack);
        true
    });
    natives.add("PopClass", |world: &mut World, this: ObjId| {
        let mut stack = list(world, this, "ClassStack");
        let was_there = stack.pop().is_some();
        set_list(world, this, "ClassStack", stack);
        was_there
    });
    natives.add("RemoveClass", remove_class);
    natives.add("AddSetting", add_setting);
    natives.add("StoreSetting", store_setting);
    natives.add("SaveSettings", save_settings);
    natives.add("Sort", sort);
    natives.add("FindIndex", |world: &mut World, this: ObjId, name: Str| {
        let rows = rows(world, this);
        let wanted = world.heap.strings.get(name);
        let found = rows.iter().position(|row| {
            row.text(world, "SettingName").eq_ignore_ascii_case(wanted)
                || row.variable(world).eq_ignore_ascii_case(wanted)
        });
        found.map_or(-1, |at| at as i32)
    });
    natives.add("GetSettings", |world: &mut World, this: ObjId, group: Str, out: Out<ArrayId>| {
        let mut rows = rows(world, this);
        let group = world.heap.strings.get(group);
        rows.retain(|row| row.text(world, "Grouping").eq_ignore_ascii_case(group));
        let array = new_list(world, this, "Settings", words_of(&rows));
        out.set(world, array);
        !rows.is_empty()
    });
}

/// Takes a class out of the list and off the stack, with its rows.
fn remove_class(world: &mut World, this: ObjId, class: ObjId) -> bool {
    let mut classes = list(world, this, "InfoClasses");
    let Some(at) = classes.iter().position(|&each| each == class.0) else { return false };
    classes.remove(at);
    set_list(world, this, "InfoClasses", classes);
    let stack = list(world, this, "ClassStack").into_iter().filter(|&index| index != at as u32);
    let stack = stack.map(|index| index - u32::from(index > at as u32)).collect();
    set_list(world, this, "ClassStack", stack);
    let mut rows = rows(world, this);
    rows.retain(|row| row.get::<ObjId>(world.schema(), "ClassFrom") != class);
    set_rows(world, this, &rows);
    true
}

/// Adds a row for a `config` variable of the class on top of the stack, if that class accepts it.
#[expect(clippy::too_many_arguments, reason = "the script's signature")]
fn add_setting(
    world: &mut World,
    this: ObjId,
    group: Str,
    variable: Str,
    display_name: Str,
    security_level: u8,
    weight: u8,
    render_type: Str,
    data: Str,
    privileges: Str,
    is_multiplayer_only: bool,
    is_advanced: bool,
) -> bool {
    let schema = &*world.heap.schema.clone();
    let Some(Element::Struct(layout)) = element_of(world, this, "Settings") else { return false };
    let (classes, stack) = (list(world, this, "InfoClasses"), list(world, this, "ClassStack"));
    let top = stack.last().and_then(|&at| classes.get(at as usize));
    let Some(class) = top.and_then(|&word| world.heap.as_class(ObjId(word))) else { return false };
    let field = schema.find_property(class, world.heap.strings.get(variable));
    let Some(field) = field.filter(|&field| schema[field].flags.contains(Flags::CONFIG)) else {
        return false;
    };
    let defaults = world.heap.defaults(class);
    if let Some(event) = ScriptEvent::<(Str,), bool>::bind(schema, class, "AcceptPlayInfoProperty")
        && !world.fire(defaults, event, (variable,))
    {
        return false;
    }
    let mut row = SettingRow { layout, words: vec![0; schema[layout].size as usize] };
    if let Some(event) = ScriptEvent::<(Str,), Str>::bind(schema, class, "GetDescriptionText") {
        row.set(schema, "Description", world.fire(defaults, event, (variable,)));
    }
    let declared = &schema[field];
    let name =
        format!("{}.{}", schema.class_name(declared.class), world.heap.strings.get(variable));
    let value = world.heap.property_text(declared.ty, world.heap.field(defaults, field));
    let render_type = world.heap.strings.get(render_type);
    let render_type = RENDER_TYPES.iter().position(|word| word.eq_ignore_ascii_case(render_type));
    let dimension = match declared.ty {
        Type::Array(_) => 0,
        Type::Fixed(_, len) => len as i32,
        _ => -1,
    };
    row.set(schema, "ClassFrom", ObjId::of_class(class));
    row.set(schema, "SettingName", world.heap.strings.add(&name));
    row.set(schema, "Value", world.heap.strings.add(&value));
    row.set(schema, "DisplayName", display_name);
    row.set(schema, "Grouping", group);
    row.set(schema, "Data", data);
    row.set(schema, "ExtraPriv", privileges);
    row.set(schema, "RenderType", render_type.unwrap_or(RENDER_TYPES.len() - 1) as u8);
    row.set(schema, "SecLevel", security_level);
    row.set(schema, "Weight", weight);
    row.set(schema, "bMPOnly", is_multiplayer_only);
    row.set(schema, "bAdvanced", is_advanced);
    row.set(schema, "bGlobal", declared.flags.contains(Flags::GLOBAL_CONFIG));
    row.set(schema, "bStruct", matches!(declared.ty.item(), Type::Struct(_)));
    row.set(schema, "ArrayDim", dimension);
    let mut rows = rows(world, this);
    rows.push(row);
    set_rows(world, this, &rows);
    true
}

/// Changes the value of a row. A number is kept within the range that `range` or else the row's
/// `Data` gives, in the form `Width;Least:Greatest`.
fn store_setting(world: &mut World, this: ObjId, index: i32, mut value: Str, range: Str) -> bool {
    let mut rows = rows(world, this);
    let Some(row) = rows.get_mut(index as usize) else { return false };
    let range = match world.heap.strings.get(range) {
        "" => row.text(world, "Data"),
        given => given,
    };
    let is_text =
        RENDER_TYPES.get(usize::from(row.get::<u8>(world.schema(), "RenderType"))) == Some(&"Text");
    if is_text && let Some(limit) = broken_limit(world.heap.strings.get(value), range) {
        value = world.heap.strings.add(&limit);
    }
    row.set(world.schema(), "Value", value);
    set_rows(world, this, &rows);
    true
}

/// The end of `range` that `value` is beyond, if both are numbers.
fn broken_limit(value: &str, range: &str) -> Option<String> {
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let (least, greatest) = range.rsplit(';').next()?.split_once(':')?;
    if number(value)? < number(least)? {
        Some(least.trim().to_owned())
    } else {
        (number(value)? > number(greatest)?).then(|| greatest.trim().to_owned())
    }
}

/// Makes each row's value the default of its class, and saves the classes. Returns false if a value
/// does not fit its variable, which then stays as it is.
fn save_settings(world: &mut World, this: ObjId) -> bool {
    let schema = &*world.heap.schema.clone();
    let mut all_fit = true;
    let mut classes = Vec::new();
    for row in rows(world, this) {
        let Some(class) = world.heap.as_class(row.get(schema, "ClassFrom")) else { continue };
        let Some(field) = schema.find_property(class, row.variable(world)) else { continue };
        let defaults = world.heap.defaults(class);
        let text = row.text(world, "Value").to_owned();
        world.charge_work(work::ENGINE_CALL + text.len());
        if schema[field].ty == Type::String {
            world.heap.write(defaults, schema[field].offset, &[row.get::<Str>(schema, "Value").0]);
        } else if text
            != world.heap.property_text(schema[field].ty, world.heap.field(defaults, field))
        {
            all_fit &= world.heap.set_literal(defaults, field, None, &text, class).is_ok();
        }
        if !classes.contains(&class) {
            classes.push(class);
        }
    }
    for class in classes {
        if let Some(save) = ScriptEvent::<()>::bind(schema, class, "StaticSaveConfig") {
            world.fire(world.heap.defaults(class), save, ());
        }
    }
    all_fit
}

/// Orders the rows by one of [`SORT_KEYS`], and ties by those after it. The next six numbers give
/// the same orders in reverse.
fn sort(world: &mut World, this: ObjId, method: u8) {
    let mut rows = rows(world, this);
    let method = usize::from(method);
    rows.sort_by(|a, b| {
        let mut order = Ordering::Equal;
        for key in &SORT_KEYS[method % SORT_KEYS.len()..] {
            // A member is either text or a byte, and reads as zero in the other form.
            let value = |row: &SettingRow| {
                (row.text(world, key).to_ascii_lowercase(), row.get::<u8>(world.schema(), key))
            };
            order = order.then_with(|| value(a).cmp(&value(b)));
        }
        if method < SORT_KEYS.len() { order } else { order.reverse() }
    });
    set_rows(world, this, &rows);
}

/// A copy of one element of `Settings`. A member that the game lacks reads as zero.
struct SettingRow {
    layout: StructId,
    words: Vec<u32>,
}

impl SettingRow {
    fn offset<T: Words>(&self, schema: &Schema, member: &str) -> Option<usize> {
        let field = &schema[schema.find_struct_field(self.layout, schema.names.find(member)?)?];
        T::fits(field.ty, schema).then_some(field.offset as usize)
    }

    fn get<T: Words + Default>(&self, schema: &Schema, member: &str) -> T {
        self.offset::<T>(schema, member).map_or(T::default(), |at| T::read(&self.words[at..]))
    }

    fn set<T: Words>(&mut self, schema: &Schema, member: &str, value: T) {
        if let Some(at) = self.offset::<T>(schema, member) {
            value.write(&mut self.words[at..]);
        }
    }

    fn text<'w>(&self, world: &'w World, member: &str) -> &'w str {
        world.heap.strings.get(self.get(world.schema(), member))
    }

    /// The name of its variable. `SettingName` has the class before that.
    fn variable<'w>(&self, world: &'w World) -> &'w str {
        self.text(world, "SettingName").rsplit('.').next().unwrap_or_default()
    }
}

fn rows(world: &mut World, this: ObjId) -> Vec<SettingRow> {
    let Some(Element::Struct(layout)) = element_of(world, this, "Settings") else {
        return Vec::new();
    };
    let words = list(world, this, "Settings");
    let rows = words.chunks(world.schema()[layout].size.max(1) as usize);
    rows.map(|words| SettingRow { layout, words: words.to_vec() }).collect()
}

/// Replaces `Settings`, and makes `Groups` the groups that those are in.
fn set_rows(world: &mut World, this: ObjId, rows: &[SettingRow]) {
    set_list(world, this, "Settings", words_of(rows));
    let mut seen = Set::default();
    let firsts =
        rows.iter().filter(|row| seen.insert(row.text(world, "Grouping").to_ascii_lowercase()));
    let groups = firsts.map(|row| row.get::<Str>(world.schema(), "Grouping").0).collect();
    if element_of(world, this, "Groups") == Some(Element::String) {
        set_list(world, this, "Groups", groups);
    }
}

fn words_of(rows: &[SettingRow]) -> Vec<u32> {
    rows.iter().flat_map(|row| &row.words).copied().collect()
}

/// The type of the elements of one of the object's dynamic arrays.
fn element_of(world: &World, this: ObjId, name: &str) -> Option<Element> {
    let field = world.schema().find_property(world.heap.class_of(this), name)?;
    let Type::Array(element) = world.schema()[field].ty else { return None };
    Some(element)
}

/// The words of one of the object's dynamic arrays.
fn list(world: &mut World, this: ObjId, name: &str) -> Vec<u32> {
    let array: ArrayId = world.get_named(this, name);
    world.charge_work(WORK_PER_WORD * world.heap.arrays[array].words.len());
    world.heap.arrays[array].words.clone()
}

fn set_list(world: &mut World, this: ObjId, name: &str, words: Vec<u32>) {
    let array = new_list(world, this, name, words);
    world.set_named(this, name, array);
}

/// Makes an array of the same type as the object's array of that name.
fn new_list(world: &mut World, this: ObjId, name: &str, words: Vec<u32>) -> ArrayId {
    let Some(element) = element_of(world, this, name) else { return ArrayId::EMPTY };
    let len = words.len() / world.schema().width(element.ty()).max(1) as usize;
    world.heap.new_array(element, len, words)
}
