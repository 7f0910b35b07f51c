//! The commands `get` and `set`, which name a variable by its class.
//!
//! The original engine also keeps the settings of its devices in classes, which scripts name as in
//! `ini:Engine.Engine.AudioDevice`. Those classes have no scripts, so here their variables are just
//! lines of the machine's settings.

use super::words::{first_word, unquoted};
use super::{CommandError, CommandResult, keys, refuse};
use crate::heap::{ArrayId, ObjId, ObjectFlags};
use crate::schema::{ClassId, FieldId, Flags, Type};
use crate::settings::{SYSTEM_FILE, split_key};
use crate::source::did_you_mean;
use crate::vm::work;
use crate::world::World;

/// Each device, with the class that it has unless the section `Engine.Engine` names another.
const DEVICES: [(&str, &str); 5] = [
    ("AudioDevice", "ALAudio.ALAudioSubsystem"),
    ("GameEngine", "Engine.GameEngine"),
    ("NetworkDevice", "IpDrv.TcpNetDriver"),
    ("RenderDevice", "D3DDrv.D3DRenderDevice"),
    ("ViewportManager", "WinDrv.WindowsClient"),
];

/// One variable of a class, or one element of it.
struct NamedVariable {
    class: ClassId,
    field: FieldId,
    index: Option<usize>,
}

/// `get Class Variable` gives the class's default.
pub fn get(world: &mut World, text: &str) -> CommandResult {
    let (class, rest) = first_word(text);
    let (key, _) = first_word(rest);
    if keys::is_input_class(class) {
        return Ok(keys::binding(world, key));
    }
    if let Some(section) = device_section(world, class, key) {
        return Ok(device_setting(world, &section, key));
    }
    let NamedVariable { class, field, index } = find_variable(world, class, key)?;
    let ty = world.schema()[field].ty;
    let words = world.heap.field(world.heap.defaults(class), field);
    let width = world.schema().width(ty.item()) as usize;
    let text = match (ty, index) {
        (_, None) => world.heap.property_text(ty, words),
        (_, Some(index)) => {
            let all = match ty {
                Type::Array(_) => {
                    let array = &world.heap.arrays[ArrayId(words[0])];
                    &array.words[..array.len as usize * width]
                }
                _ => words,
            };
            let Some(element) = all.chunks(width.max(1)).nth(index) else {
                return refuse(format!("there is no `{key}`"), "Elements are counted from 0.");
            };
            world.heap.property_text(ty.item(), element)
        }
    };
    world.charge_work(work::SLOW_OP * text.len());
    Ok(text)
}

/// `set Class Variable Value` changes the class's default and every object of the class on this
/// machine. A `config` variable is saved too.
pub fn set(world: &mut World, text: &str) -> CommandResult {
    let (class, rest) = first_word(text);
    let (key, value) = first_word(rest);
    if keys::is_input_class(class) {
        return keys::bind(world, key, value);
    }
    if let Some(section) = device_section(world, class, key) {
        world.save_setting(SYSTEM_FILE, &section, key, value);
        return Ok(String::new());
    }
    let NamedVariable { class, field, index } = find_variable(world, class, key)?;
    let flags = world.schema()[field].flags;
    if flags.contains(Flags::CONST) {
        return refuse(format!("`{key}` is `const`"), "Call the function that changes it.");
    }
    // Reading the value once tells whether it is one, and settles how it is spelled.
    let ty = world.schema()[field].ty;
    let is_element = index.is_some() || matches!(ty, Type::Fixed(..));
    let ty = if is_element { ty.item() } else { ty };
    let mut words = vec![0; world.schema().width(ty) as usize];
    let cannot_set =
        |message, help| CommandError { message: format!("`{key}` cannot be set: {message}"), help };
    let value = unquoted(value);
    world
        .read_typed_value(ty, value, class, &mut words)
        .map_err(|bad| cannot_set(bad.message, bad.help))?;
    let is_respelled = matches!(ty, Type::Bool | Type::String)
        || !value.starts_with('(') && matches!(ty, Type::Struct(_));
    let value = if is_respelled { world.heap.literal_text(ty, &words) } else { value.to_owned() };

    let defaults = world.heap.defaults(class);
    for object in std::iter::once(defaults).chain(objects_of(world, class)) {
        world.charge_work(work::ENGINE_CALL + work::SLOW_OP * value.len());
        world
            .try_write_field(object, field, |heap| {
                heap.set_literal(object, field, index, &value, class)
            })
            .map_err(|bad| cannot_set(bad.message, bad.help))?;
    }
    if flags.contains(Flags::CONFIG) {
        world.save_config(defaults);
    }
    Ok(String::new())
}

/// The objects of a class and its subclasses, oldest first.
fn objects_of(world: &mut World, class: ClassId) -> Vec<ObjId> {
    let hidden = ObjectFlags::DEFAULTS | ObjectFlags::UNLISTED;
    let heap = &world.heap;
    let is_wanted =
        |&object: &ObjId| heap.is_a(object, class) && !heap.header(object).flags.intersects(hidden);
    let mut found: Vec<ObjId> = heap.live_objects().filter(is_wanted).collect();
    found.sort_by_key(|&object| heap.header(object).birth);
    world.charge_work(world.chain_max() + world.schema().classes.len());
    found
}

fn find_variable(world: &mut World, path: &str, key: &str) -> Result<NamedVariable, CommandError> {
    if key.is_empty() {
        return refuse(
            "`get` and `set` need a class and a variable",
            "Write `get Pawn Health`, or `set Pawn Health 50`.",
        );
    }
    let schema = world.heap.schema.clone();
    let Some(class) = schema.class_by_path(path, None) else {
        world.charge_work(work::SLOW_OP * schema.classes.len());
        let name = path.rsplit('.').next().unwrap_or(path);
        let help = did_you_mean(name, schema.class_ids().map(|class| schema.class_name(class)));
        return Err(CommandError { message: format!("there is no class `{path}`"), help });
    };
    let (name, index) = split_key(key);
    let Some(field) = schema.find_property(class, name) else {
        world.charge_work(work::SLOW_OP * schema[class].size as usize);
        let message = format!("`{}` has no variable `{name}`", schema.class_name(class));
        return Err(CommandError { message, help: did_you_mean(name, schema.field_names(class)) });
    };
    Ok(NamedVariable { class, field, index })
}

/// The section of the settings that has the variable `key` of `class`, if that names a device.
fn device_section(world: &World, class: &str, key: &str) -> Option<String> {
    let is_indirect = class.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("ini:"));
    if !is_indirect {
        let declared = world.schema().class_by_path(class, None);
        let has_variable = declared.and_then(|class| world.schema().find_property(class, key));
        let device = DEVICES.iter().find(|(_, usual)| usual.eq_ignore_ascii_case(class));
        return device.filter(|_| has_variable.is_none()).map(|(_, usual)| (*usual).to_owned());
    }
    let (section, device) = class[4..].rsplit_once('.')?;
    let usual = DEVICES.iter().find(|(name, _)| name.eq_ignore_ascii_case(device));
    let named = world.settings().line(SYSTEM_FILE, section, device);
    named.or(usual.map(|&(_, class)| class)).map(str::to_owned)
}

/// What the settings have, or else a value that is true of this engine. Scripts read the empty
/// text as `False` or 0.
fn device_setting(world: &mut World, section: &str, key: &str) -> String {
    world.charge_work(work::SLOW_OP * world.settings().section_count());
    if let Some(value) = world.settings().line(SYSTEM_FILE, section, key) {
        return value.to_owned();
    }
    match key.to_ascii_lowercase().as_str() {
        "class" => format!("Class'{section}'"),
        "netservermaxtickrate" | "lanservermaxtickrate" => world.setup().server_rate.0.to_string(),
        "soundvolume" | "musicvolume" | "voicevolume" | "gamma" => "1.0".to_owned(),
        "brightness" | "contrast" => "0.5".to_owned(),
        _ => String::new(),
    }
}
