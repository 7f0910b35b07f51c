//! The natives for logging, states, and what objects and classes know about themselves.
//!
//! The original engine also reads packages from files here. A VM has none, so an asset is a
//! placeholder that knows only its path. The natives for settings are in `vm::settings`.

use crate::heap::{ArrayId, ObjId, ObjectFlags, Str};
use crate::schema::{Field, FieldId, Flags, Type};
use crate::source::Name;
use crate::trace::{Cause, EventData, EventKind};
use crate::vm::{Host, Natives, Vm, work};

/// The work of parsing or formatting a value, for each byte of its text.
const WORK_PER_LITERAL_BYTE: usize = 20;

pub fn register<H: Host>(natives: &mut Natives<H>) {
    natives.add("Log", |vm: &mut Vm<H>, this: ObjId, text: Str| {
        vm.trace(EventKind::Log, vm.acting_actor(this), |heap| {
            EventData::Log(heap.strings.get(text).to_owned())
        })
    });
    natives.add("Warn", |vm: &mut Vm<H>, _: ObjId, text: Str| {
        vm.fault(Cause::Explicit, |heap| heap.strings.get(text).to_owned())
    });

    natives.add("GotoState", |vm: &mut Vm<H>, this: ObjId, state: Option<Name>, label: Name| {
        vm.goto_state(this, state, label)
    });
    natives.add("IsInState", |vm: &mut Vm<H>, this: ObjId, name: Name| {
        vm.schema().chain(vm.heap.header(this).state).any(|state| vm.schema()[state].name == name)
    });
    natives.add("GetStateName", |vm: &mut Vm<H>, this: ObjId| {
        let header = vm.heap.header(this);
        header.state.map_or(vm.schema()[header.class].name, |state| vm.schema()[state].name)
    });
    natives.add("Enable", |vm: &mut Vm<H>, this: ObjId, probe: Name| {
        vm.set_enabled(this, probe, true)
    });
    natives.add("Disable", |vm: &mut Vm<H>, this: ObjId, probe: Name| {
        vm.set_enabled(this, probe, false)
    });

    natives.add("IsA", |vm: &mut Vm<H>, this: ObjId, name: Name| {
        vm.schema().ancestry(vm.heap.class_of(this)).any(|class| vm.schema()[class].name == name)
    });
    natives.add("ClassIsChildOf", |vm: &mut Vm<H>, _: ObjId, class: ObjId, ancestor: ObjId| {
        let classes = vm.heap.as_class(class).zip(vm.heap.as_class(ancestor));
        classes.is_some_and(|(class, ancestor)| vm.schema().descends(class, ancestor))
    });
    natives.add("GetEnum", |vm: &mut Vm<H>, _: ObjId, declared: ObjId, index: i32| {
        let Some(id) = vm.heap.as_enum(declared) else { return Name::NONE };
        vm.schema()[id].tags.get(index as usize).copied().unwrap_or(Name::NONE)
    });
    natives.add("GetPropertyText", get_property_text);
    natives.add("SetPropertyText", set_property_text);
    natives.add("FindObject", |vm: &mut Vm<H>, _: ObjId, path: Str, class: ObjId| {
        charge_for_lookup(vm, path);
        find_object(vm, path, class).unwrap_or_default()
    });
    natives.add("DynamicLoadObject", load_object);
    natives.add("AllObjects", all_objects);
}

/// Counts the work of finding something by its name.
fn charge_for_lookup<H: Host>(vm: &mut Vm<H>, name: Str) {
    vm.charge_work(work::ENGINE_CALL + vm.heap.strings.get(name).len());
}

fn find_property<H: Host>(vm: &mut Vm<H>, this: ObjId, name: Str) -> Option<FieldId> {
    charge_for_lookup(vm, name);
    vm.schema().find_property(vm.heap.class_of(this), vm.heap.strings.get(name))
}

fn get_property_text<H: Host>(vm: &mut Vm<H>, this: ObjId, name: Str) -> Str {
    let Some(field) = find_property(vm, this, name) else { return Str::default() };
    let words = vm.read_field(this, field).to_vec();
    let text = vm.heap.property_text(vm.schema()[field].ty, &words);
    vm.charge_work(WORK_PER_LITERAL_BYTE * text.len());
    vm.heap.strings.add(&text)
}

/// Returns false, and changes nothing, if the variable is `const` or `text` is no value for it.
fn set_property_text<H: Host>(vm: &mut Vm<H>, this: ObjId, name: Str, text: Str) -> bool {
    let Some(field) = find_property(vm, this, name) else { return false };
    let Field { ty, offset, flags, .. } = vm.schema()[field];
    if flags.contains(Flags::CONST) {
        return false;
    }
    if ty == Type::String {
        // A string is taken as it is, without quotes or escapes.
        vm.write_field(this, field, |heap| heap.write(this, offset, &[text.0]));
        return true;
    }
    let text = vm.heap.strings.get(text).to_owned();
    vm.charge_work(WORK_PER_LITERAL_BYTE * text.len());
    let class = vm.heap.class_of(this);
    vm.try_write_field(this, field, |heap| heap.set_literal(this, field, None, &text, class))
        .is_ok()
}

/// Finds a compiled class, a subobject, or an asset that has been named before. It must be of the
/// class `wanted`.
fn find_object<H: Host>(vm: &Vm<H>, path: Str, wanted: ObjId) -> Option<ObjId> {
    let schema = vm.schema();
    let path = vm.heap.strings.get(path);
    let wanted = vm.heap.as_class(wanted)?;
    let class =
        schema.class_by_path(path, None).filter(|_| schema.descends(schema.core.class, wanted));
    class.map(ObjId::of_class).or_else(|| vm.heap.find_by_path(wanted, path))
}

/// `DynamicLoadObject`. Any asset is taken to exist, and gets a placeholder. A class must have been
/// compiled.
fn load_object<H: Host>(
    vm: &mut Vm<H>,
    _: ObjId,
    path: Str,
    wanted: ObjId,
    may_fail: bool,
) -> ObjId {
    charge_for_lookup(vm, path);
    if let Some(found) = find_object(vm, path, wanted) {
        return found;
    }
    let schema = vm.schema();
    let text = vm.heap.strings.get(path).to_owned();
    let is_none = text.is_empty() || text.eq_ignore_ascii_case("none");
    // A game's scripts count their assets by asking for `Name_1`, `Name_2`... until one fails.
    // That is not so for a name that they spell out.
    let is_counting = may_fail
        && schema.foreign_engine
        && text.ends_with(|last: char| last.is_ascii_digit())
        && vm.heap.names.find(text.rsplit('.').next().unwrap_or_default()).is_none();
    let is_asset_class = |class| {
        !schema.is_actor(class) && !schema.descends(schema.core.class, class) && !schema[class].own
    };
    if let Some(class) = vm.heap.as_class(wanted)
        && is_asset_class(class)
        && !is_none
        && !is_counting
    {
        return vm.heap.asset(class, &text);
    }
    if !may_fail {
        vm.warn(|_| format!("Failed to load '{text}'"));
    }
    ObjId::NONE
}

/// The objects that the iterator `AllObjects` visits, oldest first.
fn all_objects<H: Host>(vm: &mut Vm<H>, _: ObjId, class: ObjId) -> ArrayId {
    // Otherwise the answer would depend on when garbage was last collected.
    vm.collect_now();
    let heap = &vm.heap;
    let class = heap.as_class(class).unwrap_or(heap.schema.core.object);
    let is_listed = |object: ObjId| {
        !heap.header(object).flags.intersects(ObjectFlags::DEFAULTS | ObjectFlags::UNLISTED)
    };
    let mut found: Vec<ObjId> = heap
        .live_objects()
        .filter(|&object| is_listed(object) && heap.is_a(object, class))
        .collect();
    found.sort_by_key(|&object| heap.header(object).birth);
    vm.heap.new_object_array(found)
}
