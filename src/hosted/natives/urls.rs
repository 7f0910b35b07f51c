//! The natives for a machine's URL and its network address, and for the paths of files.
//!
//! A URL is the name of a map followed by options, as in `Map?Game=Arena?GoalScore=5`. Every
//! machine has the same address here. Paths are those of Unix on every platform.

use crate::heap::{LENGTH_MAX, ObjId, Str};
use crate::vm::{Natives, Out, work};
use crate::world::{Engine, World};

pub const ADDRESS: &str = "127.0.0.1:7777";

/// The natives that always give the same text.
const FIXED: [(&str, &str, &str); 7] = [
    ("GameInfo", "GetNetworkNumber", ADDRESS),
    ("LevelInfo", "GetAddressURL", ADDRESS),
    ("PlayerController", "GetPlayerNetworkAddress", ADDRESS),
    ("PlayerController", "GetServerIP", ADDRESS),
    ("PlayerController", "GetServerNetworkAddress", ADDRESS),
    ("PlayerController", "GetURLProtocol", "unreal"),
    ("StreamBase", "GetPathSeparator", "/"),
];

pub fn register(natives: &mut Natives<Engine>) {
    for (class, name, text) in FIXED {
        natives
            .of_class(class)
            .add(name, move |world: &mut World, _: ObjId| world.heap.strings.add(text));
    }
    natives
        .of_class("LevelInfo")
        .add("GetLocalURL", |world: &mut World, _: ObjId| url(world, true));
    natives
        .of_class("GameStats")
        .add("GetMapFileName", |world: &mut World, _: ObjId| url(world, false));
    natives.of_class("Actor");
    natives.add("GetURLMap", |world: &mut World, _: ObjId, with_options: bool| {
        url(world, with_options)
    });
    natives.add("GetUrlOption", option);
    natives.add("UpdateURL", update);
    // A machine has only the one URL, so that is its default too.
    natives.of_class("PlayerController").add("GetDefaultURL", option);

    natives.of_class("StreamBase").add("IsCaseSensitive", || true);
    natives.add("*", |world: &mut World, _: ObjId, folder, name| join_path(world, folder, name));
    natives.add("*=", |world: &mut World, _: ObjId, folder: Out<Str>, name: Str| {
        let path = join_path(world, folder.get(world), name);
        folder.set(world, path);
        path
    });
}

fn join_path(world: &mut World, folder: Str, name: Str) -> Str {
    let strings = &world.heap.strings;
    let separator = if strings.get(folder).ends_with('/') { "" } else { "/" };
    let path = [strings.get(folder), separator, strings.get(name)].concat();
    world.charge_work(path.len());
    if path.chars().count() > LENGTH_MAX {
        world.out_of_memory();
        return folder;
    }
    world.heap.strings.add(&path)
}

fn url(world: &mut World, with_options: bool) -> Str {
    let options = if with_options { &*world.setup().options } else { "" };
    let text = format!("{}{options}", world.heap.map_name);
    world.heap.strings.add(&text)
}

fn option(world: &mut World, _: ObjId, key: Str) -> Str {
    let options = world.setup().options.clone();
    world.charge_work(options.len());
    let mut pairs = options.split('?').filter_map(|option| option.split_once('='));
    let found = pairs.find(|(each, _)| each.eq_ignore_ascii_case(world.heap.strings.get(key)));
    world.heap.strings.add(found.map_or("", |(_, value)| value))
}

/// Gives an option a new value, or adds it at the end.
fn update(world: &mut World, _: ObjId, key: Str, value: Str) {
    let (key, value) = (world.heap.strings.get(key), world.heap.strings.get(value));
    let new = format!("{key}={value}");
    let mut options: Vec<&str> =
        world.setup().options.split('?').filter(|option| !option.is_empty()).collect();
    let has_key =
        |option: &str| option.split('=').next().is_some_and(|each| each.eq_ignore_ascii_case(key));
    match options.iter().position(|option| has_key(option)) {
        Some(at) => options[at] = &new,
        None => options.push(&new),
    }
    let options = format!("?{}", options.join("?"));
    world.charge_work(work::ENGINE_CALL + options.len());
    if world.heap.map_name.len() + options.chars().count() > LENGTH_MAX {
        return world.out_of_memory();
    }
    world.set_options(&options);
}
