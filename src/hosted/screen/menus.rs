//! Stands in for the game's menus, which are traced and never shown.
//!
//! The compiler makes the GUI controller's functions that open and close menus native, and they are
//! bound here. A page is made, so that whoever has opened it finds it as `ActivePage`, but none of
//! its code runs. The controller never becomes active, so the player goes on playing.
//!
//! The controller's fonts and styles work, since scripts also draw on the HUD with them.

use super::canvas::ONLY_TEXT;
use super::fonts::FontMetrics;
use crate::heap::{ArrayId, ObjId, ObjectFlags, Str};
use crate::source::Name;
use crate::trace::{EventData, EventKind};
use crate::vm::{Natives, Out, ScriptEvent, work};
use crate::world::{Engine, World};

/// The screen widths from which a `GUIFont` takes its second font, its third, and so on.
const FONT_STEPS: [i32; 4] = [800, 1024, 1280, 1600];

/// The natives of the GUI controller that give the zero value, by reason.
const INERT: [(&str, &str); 3] = [
    (
        "Menus are traced, and never shown.",
        "ResetDesigner ResetInput ResetKeyboard PlayInterfaceSound SetMoveControl Profile",
    ),
    (
        "A player has no demos, music, profiles, browser or add-ons.",
        "GetDEMList GetDEMHeader GetOGGList GetProfileList LaunchURL CheckForECE bLCDAvailable",
    ),
    ("Steam is not running.", "CheckSteam SteamRefreshLogin SteamGetUserName SteamGetUserID"),
];

pub fn register(natives: &mut Natives<Engine>) {
    for class in ["BaseGUIController", "GUIController"] {
        natives.of_class(class).add("OpenMenu", open_menu);
        natives.add("ReplaceMenu", |world: &mut World, this: ObjId, menu, first, second| {
            close_menu(world, this);
            open_menu(world, this, menu, first, second)
        });
        natives.add("CloseMenu", close_menu);
        natives.add("CloseAll", |world: &mut World, this: ObjId| {
            close_menu(world, this);
            world.set_named(this, "ActivePage", ObjId::NONE);
        });
    }
    natives.of_class("GUIController");
    for (reason, names) in INERT {
        for name in names.split_whitespace() {
            natives.add_inert(name, reason);
        }
    }
    natives.add("GetCurrentRes", |world: &mut World, _: ObjId| {
        let text = world.resolution_text();
        world.heap.strings.add(&text)
    });
    natives.add("GetMenuFont", |world: &mut World, this: ObjId, key: Str| {
        find_by_key(world, this, "FontStack", key)
    });
    natives.add("GetStyle", style);
    natives.of_class("GUIFont").add("GetFont", font_for_width);
    natives.of_class("GUIComponent").add("PlayerOwner", |world: &mut World, _: ObjId| {
        world.local_controller().unwrap_or_default()
    });
    register_styles(natives.of_class("GUIStyles"));
}

fn register_styles(natives: &mut Natives<Engine>) {
    natives.add_inert("Draw", ONLY_TEXT);
    natives.add(
        "DrawText",
        |world: &mut World,
         _: ObjId,
         _canvas: ObjId,
         _state: u8,
         _left: f32,
         _top: f32,
         _width: f32,
         _height: f32,
         _alignment: u8,
         text: Str,
         _scale: u8| world.record_string(text),
    );
    natives.add(
        "TextSize",
        |world: &mut World, _, _: ObjId, _: u8, text: Str, width: Out<f32>, height: Out<f32>| {
            let metrics = FontMetrics::of_name("");
            world.charge_for_text(text);
            let text_width = metrics.width(world.heap.strings.get(text));
            width.set(world, text_width);
            height.set(world, metrics.line_height);
        },
    );
}

/// Fails only if there is no such class.
fn open_menu(world: &mut World, gui: ObjId, menu: Str, first: Str, second: Str) -> bool {
    for text in [menu, first, second] {
        world.charge_for_text(text);
    }
    let [menu, first, second] = [menu, first, second].map(|text| world.heap.strings.get(text));
    let schema = world.schema();
    let Some(class) = schema.class_by_path(menu, None) else {
        let line = format!("Menu not found: {menu}");
        log(world, line);
        return false;
    };
    let line = match (first, second) {
        ("", "") => format!("Menu opened: {menu}"),
        _ => format!("Menu opened: {menu} (\"{first}\", \"{second}\")"),
    };
    let page_class = schema.find_property(world.heap.class_of(gui), "ActivePage");
    let page_class = page_class.and_then(|field| schema.class_of_type(schema[field].ty));
    let is_page = page_class.is_some_and(|page| schema.descends(class, page))
        && schema.is_concrete(class)
        && !schema.is_actor(class);
    log(world, line);

    let below: ObjId = world.get_named(gui, "ActivePage");
    if is_page && !world.heap.is_a(below, class) {
        world.charge_work(work::SPAWN);
        let page = world.heap.instantiate(class, ObjId::NONE, Name::NONE, ObjectFlags::empty());
        world.set_named(page, "Controller", gui);
        world.set_named(page, "ParentPage", below);
        world.set_named(gui, "ActivePage", page);
    }
    true
}

fn close_menu(world: &mut World, gui: ObjId) -> bool {
    let page: ObjId = world.get_named(gui, "ActivePage");
    let Some(page) = world.heap.live(page) else { return false };
    let class = crate::settings::class_path(world.schema(), world.heap.class_of(page));
    log(world, format!("Menu closed: {class}"));
    let below: ObjId = world.get_named(page, "ParentPage");
    world.set_named(gui, "ActivePage", below);
    true
}

/// Traces a line as if the local player's controller had logged it.
fn log(world: &mut World, line: String) {
    let controller = world.local_controller().unwrap_or_default();
    world.trace(EventKind::Log, controller, |_| EventData::Log(line));
}

/// The objects in one of the controller's lists.
fn stack(world: &mut World, gui: ObjId, list: &str) -> Vec<ObjId> {
    let array: ArrayId = world.get_named(gui, list);
    world.heap.arrays[array].words.iter().map(|&word| ObjId(word)).collect()
}

/// The font or the style that has this `KeyName`.
fn find_by_key(world: &mut World, gui: ObjId, list: &str, key: Str) -> ObjId {
    for object in stack(world, gui, list) {
        let own_key: Str = world.get_named(object, "KeyName");
        let strings = &world.heap.strings;
        if strings.get(own_key).eq_ignore_ascii_case(strings.get(key)) {
            return object;
        }
    }
    ObjId::NONE
}

/// `GetStyle`. The game has dozens of styles and few runs need any, so they are made only now.
fn style(world: &mut World, gui: ObjId, key: Str) -> ObjId {
    if stack(world, gui, "StyleStack").is_empty() {
        let class = world.heap.class_of(gui);
        let event = ScriptEvent::<()>::bind(world.schema(), class, "InitializeController");
        world.fire_optional(gui, event, ());
    }
    find_by_key(world, gui, "StyleStack", key)
}

/// `GUIFont.GetFont`: the one of its fonts that suits a screen of that width.
fn font_for_width(world: &mut World, this: ObjId, width: i32) -> ObjId {
    let names: ArrayId = world.get_named(this, "FontArrayNames");
    let is_fixed: bool = world.get_named(this, "bFixedSize");
    let step = FONT_STEPS.iter().filter(|&&step| !is_fixed && width >= step).count();
    let names = &world.heap.arrays[names].words;
    let Some(&name) = names.get(step).or(names.last()) else { return ObjId::NONE };
    world.load_font(Str(name))
}
