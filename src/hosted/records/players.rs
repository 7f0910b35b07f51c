//! The characters that players and bots play as, which a game reads from its `.upl` files.
//!
//! The list has stand-ins of our own, from which the game picks its bots. Like any other asset, a
//! character that a script asks for by name is taken to exist. All are alike but for their names.

use super::record::{CacheRecord, Datum, add_list, add_lookup};
use crate::heap::{ObjId, ObjectFlags, Str};
use crate::hosted::members::game_class;
use crate::schema::{ClassId, Element, Schema, Type};
use crate::source::Name;
use crate::vm::Natives;
use crate::world::{Engine, World};

/// One for each bot of the largest match.
const STAND_INS: [&str; 32] = [
    "Alder", "Aspen", "Balsa", "Beech", "Birch", "Cedar", "Cherry", "Cypress", "Ebony", "Elder",
    "Elm", "Fir", "Hazel", "Hickory", "Holly", "Juniper", "Larch", "Laurel", "Linden", "Maple",
    "Myrtle", "Oak", "Olive", "Pine", "Poplar", "Rowan", "Sequoia", "Spruce", "Teak", "Walnut",
    "Willow", "Yew",
];

/// The species of an ordinary player in each game. Killing Floor's pawns refuse most others.
const USUAL_SPECIES: [&str; 2] = ["KFMod.SoldierSpecies", "XGame.SPECIES_Merc"];

/// How many names beyond the stand-ins get an index of their own. A game has about a hundred.
const NAMED_MAX: usize = 1024;

/// No character has a longer name, in bytes.
const NAME_BYTES_MAX: usize = 128;

/// The characters that scripts have asked for by name. They are remembered because scripts go from
/// a name to a `RecordIndex` and back, as when they add a named bot.
#[derive(Clone, Default)]
pub struct Characters {
    named: Vec<String>,
}

impl Characters {
    fn names(&self) -> impl Iterator<Item = &str> {
        STAND_INS.into_iter().chain(self.named.iter().map(String::as_str))
    }

    /// The index of a character, which is added if it is new and there is room.
    fn index_of(&mut self, name: &str) -> Option<usize> {
        let known = self.names().position(|each| each.eq_ignore_ascii_case(name));
        if known.is_some() || self.named.len() == NAMED_MAX {
            return known;
        }
        self.named.push(name.to_owned());
        Some(STAND_INS.len() + self.named.len() - 1)
    }
}

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("xUtil");
    add_list(natives, "GetPlayerList", |world, _| {
        let names = STAND_INS.into_iter().enumerate();
        names.map(|(index, name)| character(world.schema(), name).with_index(index)).collect()
    });
    add_lookup(natives, "GetPlayerRecord", |world, index| {
        let index = index.parse().ok()?;
        let name = world.hosted().characters.names().nth(index)?;
        Some(character(world.schema(), name).with_index(index))
    });
    add_lookup(natives, "FindUPLPlayerRecord", find_character);
    natives.add("LoadDecoText", load_deco_text);
    natives.of_class("PlayerController").add_inert_with(
        "CharacterAvailable",
        "Every player owns every character, so it gives `True`.",
        || true,
    );
}

fn find_character(world: &mut World, name: &str) -> Option<CacheRecord> {
    // A mod can bring a character as a class, which scripts try only if the files lack it.
    let is_a_class = world.schema().class_by_path(&format!("{name}mod.{name}"), None).is_some();
    if name.is_empty() || name.len() > NAME_BYTES_MAX || is_a_class {
        return None;
    }
    let index = world.hosted_mut().characters.index_of(name);
    Some(character(world.schema(), name).with_index(index.unwrap_or_default()))
}

fn character(schema: &Schema, name: &str) -> CacheRecord {
    CacheRecord::default()
        .with_text("DefaultName", name)
        .with("Species", Datum::Object(species(schema).map_or(ObjId::NONE, ObjId::of_class)))
        .with_text("MeshName", "StandIns.Player")
        .with_text("BodySkinName", "StandIns.Body")
        .with_text("FaceSkinName", "StandIns.Face")
        .with("Portrait", Datum::Asset("StandIns.Portrait".to_owned()))
        .with_text("Sex", "Male")
        .with("BotUse", Datum::Number(1))
}

/// The usual species, or else the first that has no subclass.
fn species(schema: &Schema) -> Option<ClassId> {
    USUAL_SPECIES.iter().find_map(|path| game_class(schema, path)).or_else(|| {
        let base = schema.class_by_path("SpeciesType", None)?;
        let mut classes = schema.class_ids();
        classes.find(|&class| schema.descends(class, base) && schema.subtree(class).len() == 1)
    })
}

/// A description from an `.int` file, with a row for each part between bars.
fn load_deco_text(world: &mut World, _: ObjId, package: Str, name: Str) -> ObjId {
    world.charge_for_class_search();
    let Some(class) = world.schema().class_by_path("DecoText", None) else { return ObjId::NONE };
    if world.schema().is_actor(class) {
        return ObjId::NONE;
    }
    let [package, key] = [package, name].map(|text| world.heap.strings.get(text));
    let text = world.settings().localize(world.schema(), "DecoText", key, package);
    let text = text.unwrap_or_default();
    world.charge_work(text.len());
    let object = world.heap.instantiate(class, ObjId::NONE, Name::NONE, ObjectFlags::empty());
    world.set_named(object, "TextName", name);
    let schema = world.schema();
    if let Some(field) = schema.find_property(class, "Rows")
        && schema[field].ty == Type::Array(Element::String)
    {
        let rows: Vec<u32> =
            text.split_terminator('|').map(|row| world.heap.strings.add(row).0).collect();
        let rows = world.heap.new_array(Element::String, rows.len(), rows);
        world.set_named(object, "Rows", rows);
    }
    object
}
