//! The natives of `CacheManager` that list classes: game types, mutators, weapons and so on.
//!
//! The game's compiler exports a record for each class of these kinds that is neither `abstract`
//! nor `cacheexempt`. Here the same records are read from the class defaults when they are asked
//! for, so a mod's classes are listed as soon as they compile.

use super::record::{CacheRecord, Datum, add_list, add_lookup, add_text_list};
use crate::heap::{ObjId, Str, Value};
use crate::hosted::members::game_class;
use crate::schema::{ClassId, Flags, Schema};
use crate::settings::class_path;
use crate::vm::Natives;
use crate::world::{Engine, World};

/// A kind of class that has records.
struct CachedKind {
    base: &'static str,
    list_native: &'static str,
    lookup_native: &'static str,
    /// Each member of the record, and the variable whose default it holds.
    members: &'static [(&'static str, &'static str)],
}

const KINDS: &[CachedKind] = &[
    CachedKind {
        base: "GameInfo",
        list_native: "GetGameTypeList",
        lookup_native: "GetGameRecord",
        members: &[
            ("GameName", "GameName"),
            ("Description", "Description"),
            ("TextName", "DecoTextName"),
            ("GameAcronym", "Acronym"),
            ("MapListClassName", "MapListType"),
            ("MapPrefix", "MapPrefix"),
            ("ScreenshotRef", "ScreenShotName"),
            ("HUDMenu", "HUDSettingsMenu"),
            ("RulesMenu", "RulesMenuType"),
            ("bTeamGame", "bTeamGame"),
        ],
    },
    CachedKind {
        base: "Mutator",
        list_native: "GetMutatorList",
        lookup_native: "GetMutatorRecord",
        members: &[
            ("FriendlyName", "FriendlyName"),
            ("Description", "Description"),
            ("IconMaterialName", "IconMaterialName"),
            ("ConfigMenuClassName", "ConfigMenuClassName"),
            ("GroupName", "GroupName"),
        ],
    },
    CachedKind {
        base: "Weapon",
        list_native: "GetWeaponList",
        lookup_native: "GetWeaponRecord",
        members: &[
            ("PickupClassName", "PickupClass"),
            ("AttachmentClassName", "AttachmentClass"),
            ("Description", "Description"),
            ("FriendlyName", "ItemName"),
        ],
    },
    CachedKind {
        base: "Vehicle",
        list_native: "GetVehicleList",
        lookup_native: "GetVehicleRecord",
        members: &[("FriendlyName", "VehicleNameString"), ("Description", "VehicleDescription")],
    },
    CachedKind {
        base: "AnnouncerVoice",
        list_native: "GetAnnouncerList",
        lookup_native: "GetAnnouncerRecord",
        members: &[
            ("FriendlyName", "AnnouncerName"),
            ("PackageName", "SoundPackage"),
            ("FallbackPackage", "FallbackSoundPackage"),
            ("bEnglishOnly", "bEnglishOnly"),
        ],
    },
];

/// Each native that asks which edition an item came with, and the elements of `DefaultContent` that
/// list that edition.
const EDITIONS: [(&str, &[usize]); 4] = [
    ("Is2003Content", &[0]),
    ("IsBPContent", &[1]),
    ("Is2004Content", &[2, 3]),
    ("IsDefaultContent", &[0, 1, 2, 3]),
];

/// Stock scripts leave out the first ten symbols when they pick the second team's.
const TEAM_SYMBOLS: usize = 20;

/// The `GameTypeGroup` of a game type that no edition lists.
const CUSTOM_GROUP: usize = 3;

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("CacheManager");
    natives.add_inert("InitCache", "The lists are built whenever they are asked for.");
    for kind in KINDS {
        add_list(natives, kind.list_native, move |world, _| {
            let classes = cached_classes(world.schema(), kind.base).into_iter().enumerate();
            classes.map(|(index, class)| kind.record(world, class).with_index(index)).collect()
        });
        add_lookup(natives, kind.lookup_native, move |world, path| {
            let class = world.schema().class_by_path(path, None)?;
            let classes = cached_classes(world.schema(), kind.base);
            let index = classes.iter().position(|&each| each == class)?;
            Some(kind.record(world, class).with_index(index))
        });
    }
    add_list(natives, "GetCrosshairList", |world, _| crosshairs(world));
    add_text_list(natives, "GetTeamSymbolList", |_, _| {
        (1..=TEAM_SYMBOLS).map(|number| format!("StandIns.TeamSymbol{number}")).collect()
    });
    for (name, editions) in EDITIONS {
        natives.add(name, move |world: &mut World, _: ObjId, item: Str| {
            world.charge_for_class_search();
            let edition = edition_of(world, world.heap.strings.get(item));
            edition.is_some_and(|edition| editions.contains(&edition))
        });
    }
}

impl CachedKind {
    fn record(&self, world: &World, class: ClassId) -> CacheRecord {
        let path = class_path(world.schema(), class);
        let mut record = CacheRecord::default();
        if self.base == "GameInfo" {
            let group = edition_of(world, &path).map_or(CUSTOM_GROUP, |edition| edition.min(2));
            record = record.with("GameTypeGroup", Datum::Number(group as i32));
        }
        for &(member, variable) in self.members {
            if let Some(datum) = world.default_datum(class, variable) {
                record = record.with(member, datum);
            }
        }
        record.with_text("ClassName", path)
    }
}

/// The subclasses of `base` that have records, in the order compiled.
pub fn cached_classes(schema: &Schema, base: &str) -> Vec<ClassId> {
    let Some(base) = game_class(schema, base) else { return Vec::new() };
    let is_cached = |&class: &ClassId| {
        class != base
            && schema.descends(class, base)
            && !schema[class].flags.intersects(Flags::ABSTRACT | Flags::CACHE_EXEMPT)
    };
    schema.class_ids().filter(is_cached).collect()
}

/// The crosshairs of every `CrosshairPack`. Those classes are all `abstract`.
fn crosshairs(world: &World) -> Vec<CacheRecord> {
    let schema = world.schema();
    let Some(base) = game_class(schema, "CrosshairPack") else { return Vec::new() };
    let mut records = Vec::new();
    for class in schema.class_ids().filter(|&class| schema.descends(class, base)) {
        let members = ["FriendlyName", "CrosshairTexture"];
        for record in world.default_records(class, "Crosshair", &members) {
            records.push(record.with_index(records.len()));
        }
    }
    records
}

/// The element of `CacheManager.DefaultContent` that lists a class or a map.
fn edition_of(world: &World, item: &str) -> Option<usize> {
    fn holds(value: &Value, item: &str) -> bool {
        match value {
            Value::Text(text) => text.eq_ignore_ascii_case(item),
            Value::List(values) => values.iter().any(|value| holds(value, item)),
            _ => false,
        }
    }
    let schema = world.schema();
    let class = game_class(schema, "CacheManager")?;
    let field = schema.find_property(class, "DefaultContent")?;
    let words = world.heap.field(world.heap.defaults(class), field);
    let Value::List(editions) = world.heap.load(schema[field].ty, words) else { return None };
    editions.iter().position(|edition| holds(edition, item))
}
