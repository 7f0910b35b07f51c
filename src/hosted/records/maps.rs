//! The list of installed maps, which has one stand-in for each game type's prefix.
//!
//! Like any other asset, a map that a script asks for by name is taken to exist.

use super::cache::cached_classes;
use super::record::{Datum, Record, add_list, add_lookup, add_text_list};
use crate::heap::{ObjId, Str};
use crate::vm::Natives;
use crate::world::{Engine, World};

/// What follows the prefix in the name of each stand-in.
const MAP_TITLE: &str = "Flat";

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("CacheManager");
    add_list(natives, "GetMapList", |world, prefix| {
        let maps = map_names(world, "").into_iter().enumerate();
        let wanted = maps.filter(|(_, name)| {
            prefix.is_empty() || prefix_of(name).eq_ignore_ascii_case(prefix.trim_end_matches('-'))
        });
        wanted.map(|(index, name)| map_record(&name).with_index(index)).collect()
    });
    add_lookup(natives, "GetMapRecord", |world, name| {
        let index = map_names(world, "").iter().position(|map| map.eq_ignore_ascii_case(name));
        (!name.is_empty()).then(|| map_record(name).with_index(index.unwrap_or_default()))
    });
    add_text_list(natives.of_class("GameInfo"), "LoadMapList", map_names);
    natives.of_class("Actor").add("GetMapName", neighbouring_map);
}

/// The stand-ins whose names begin with `start`, in alphabetical order.
fn map_names(world: &World, start: &str) -> Vec<String> {
    let mut names = Vec::new();
    for class in cached_classes(world.schema(), "GameInfo") {
        if let Some(Datum::Text(prefix)) = world.default_datum(class, "MapPrefix")
            && !prefix.is_empty()
        {
            names.push(format!("{}-{MAP_TITLE}", prefix.trim_end_matches('-').to_uppercase()));
        }
    }
    let start = start.to_uppercase();
    names.retain(|name| name.to_uppercase().starts_with(&start));
    names.sort();
    names.dedup();
    names
}

fn prefix_of(name: &str) -> &str {
    name.split_once('-').map_or("", |(prefix, _)| prefix)
}

fn map_record(name: &str) -> Record {
    Record::default()
        .with_text("MapName", name)
        .with_text("Acronym", prefix_of(name))
        .with_text("FriendlyName", name.split_once('-').map_or(name, |(_, title)| title))
        .with("PlayerCountMin", Datum::Number(2))
        .with("PlayerCountMax", Datum::Number(16))
}

/// `GetMapName`: the map that is `step` places after `current`, going round at the end. It is the
/// first if `current` is not listed.
fn neighbouring_map(world: &mut World, _: ObjId, start: Str, current: Str, step: i32) -> Str {
    world.charge_for_class_search();
    let names = map_names(world, world.heap.strings.get(start));
    let current = world.heap.strings.get(current);
    let index = match names.iter().position(|name| name.eq_ignore_ascii_case(current)) {
        Some(index) => (index as i64 + i64::from(step)).rem_euclid(names.len() as i64) as usize,
        None => 0,
    };
    world.heap.strings.add(names.get(index).map_or("", String::as_str))
}
