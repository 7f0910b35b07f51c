//! The list of installed maps, which has those of the map lists, and one stand-in for each game
//! type's prefix.
//!
//! Like any other asset, a map that a script asks for by name is taken to exist.

use super::cache::cached_classes;
use super::record::{CacheRecord, Datum, add_list, add_lookup, add_text_list};
use crate::heap::{ArrayId, BoundVar, ObjId, Str};
use crate::schema::{ClassId, Element, Schema, Type};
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

impl World {
    /// Puts each game type's stand-in into its map list, unless the settings have filled that.
    pub(super) fn fill_map_lists(&mut self, schema: &Schema) {
        for game in cached_classes(schema, "GameInfo") {
            if let Some((defaults, maps)) = map_list_of(self, game)
                && self.heap.arrays[self.get(defaults, maps)].len == 0
                && let Some(name) = stand_in_for(self, game)
            {
                let name = self.heap.strings.add(&name);
                let array = self.heap.new_array(Element::String, 1, vec![name.0]);
                self.set(defaults, maps, array);
            }
        }
    }
}

/// The defaults of a game type's `MapList` class, and the variable that has its maps.
fn map_list_of(world: &World, game: ClassId) -> Option<(ObjId, BoundVar<ArrayId>)> {
    let schema = world.schema();
    let Datum::Text(path) = world.default_datum(game, "MapListType")? else { return None };
    let list = schema.class_by_path(&path, None)?;
    let ty = schema[schema.find_property(list, "Maps")?].ty;
    let maps = BoundVar::bind(schema, list, "Maps")?;
    matches!(ty, Type::Array(item) if item.ty() == Type::String)
        .then(|| (world.heap.defaults(list), maps))
}

/// The name of a game type's stand-in. A game type without a prefix has none.
fn stand_in_for(world: &World, game: ClassId) -> Option<String> {
    match world.default_datum(game, "MapPrefix")? {
        Datum::Text(prefix) if !prefix.is_empty() => {
            Some(format!("{}-{MAP_TITLE}", prefix.trim_end_matches('-').to_uppercase()))
        }
        _ => None,
    }
}

/// The maps whose names begin with `start`, in alphabetical order.
fn map_names(world: &World, start: &str) -> Vec<String> {
    let mut names = Vec::new();
    for game in cached_classes(world.schema(), "GameInfo") {
        names.extend(stand_in_for(world, game));
        if let Some((defaults, maps)) = map_list_of(world, game) {
            for &entry in &world.heap.arrays[world.get(defaults, maps)].words {
                let url = world.heap.strings.get(Str(entry));
                names.extend(url.split('?').next().filter(|map| !map.is_empty()).map(String::from));
            }
        }
    }
    let start = start.to_uppercase();
    names.retain(|name| name.to_uppercase().starts_with(&start));
    names.sort_by_cached_key(|name| name.to_uppercase());
    names.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
    names
}

fn prefix_of(name: &str) -> &str {
    name.split_once('-').map_or("", |(prefix, _)| prefix)
}

fn map_record(name: &str) -> CacheRecord {
    CacheRecord::default()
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
