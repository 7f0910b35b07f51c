//! Finds what a mod has for the autopilot to set a stage with.
//!
//! A class is used only as an admin or a mapper could use it. One that the mod's own code spawns is
//! left to that code, since on its own it would lack the owner or the values that it is given.

use std::collections::BTreeSet;

use super::commands::PlayerCommand;
use crate::compile::Program;
use crate::explore::reach::is_menu;
use crate::heap::{ObjId, Value};
use crate::schema::{ClassId, FieldId, Flags, Schema};
use crate::settings::class_path;
use crate::world::Game;

/// The stock game types that can be played here. The first list of which a game has any is used.
const STOCK_GAME_TYPES: [&[&str]; 3] = [
    &["KFMod.KFGameType"],
    &["XGame.xDeathMatch", "XGame.xTeamGame", "XGame.xCTFGame"],
    &["Engine.GameInfo"],
];

/// The kinds of a game's actors that work in a map without geometry.
const SCENERY_KINDS: [&str; 6] = [
    "Engine.Pickup",
    "Engine.xPickUpBase",
    "Engine.Mover",
    "Engine.Triggers",
    "Engine.Keypoint",
    "Engine.PathNode",
];

/// The kinds of actor that the engine or the game makes, whatever the map has.
const NEVER_PLACED: [&str; 8] = [
    "Engine.GameInfo",
    "Engine.Mutator",
    "Engine.Controller",
    "Engine.PlayerReplicationInfo",
    "Engine.GameReplicationInfo",
    "Engine.LevelInfo",
    "Engine.Inventory",
    "Engine.DamageType",
];

pub struct Repertoire {
    /// The mod's, or else the game's.
    pub game_types: Vec<ClassId>,
    pub mutators: Vec<ClassId>,
    /// The mod's classes for players, if nothing in the mod hands them out.
    pub controllers: Vec<ClassId>,
    pub pawns: Vec<ClassId>,
    /// The mod's classes that a map can have.
    pub placeable: Vec<ClassId>,
    /// The game's classes that a map can have, and that the mod looks for or extends.
    pub scenery: Vec<ClassId>,
    /// The weapons that a map can offer.
    pub weapons: Vec<ClassId>,
    /// The mod's weapons and other inventory that nothing hands out.
    pub gifts: Vec<ClassId>,
    pub damage_types: Vec<ClassId>,
    /// The mod's `config` variables, each with a class in whose section it is set.
    pub settings: Vec<(ClassId, FieldId)>,
    pub commands: Vec<PlayerCommand>,
}

/// The questions that are asked of each class.
struct ClassFinder<'a> {
    program: &'a Program,
    schema: &'a Schema,
    /// The classes that the mod's code or defaults name.
    named: BTreeSet<ClassId>,
}

impl Repertoire {
    pub fn find(game: &Game) -> Repertoire {
        let program = game.program();
        let finder =
            ClassFinder { program, schema: &program.schema, named: named_classes(program) };
        let mut repertoire = Repertoire {
            game_types: finder.own("Engine.GameInfo"),
            mutators: finder.mutators(),
            controllers: finder.unused("Engine.PlayerController"),
            pawns: finder.player_pawns(),
            placeable: finder.own("Engine.Actor"),
            scenery: finder.scenery(),
            weapons: finder.weapons(),
            gifts: finder.unused("Engine.Inventory"),
            damage_types: finder.damage_types(),
            settings: finder.settings(),
            commands: PlayerCommand::find_all(program),
        };
        // Small mods seldom say `placeable`. If nothing else would run their code, all is placed.
        let has_rules = !repertoire.game_types.is_empty() || !repertoire.mutators.is_empty();
        let places_strays = !finder.schema.foreign_engine || !has_rules;
        repertoire.placeable.retain(|&class| {
            !repertoire.pawns.contains(&class) && finder.is_for_maps(class, places_strays)
        });
        if repertoire.game_types.is_empty() {
            let find = |path: &&str| finder.schema.class_by_path(path, None);
            let mut lists = STOCK_GAME_TYPES.iter().map(|paths| paths.iter().filter_map(find));
            let found = lists.find(|classes| classes.clone().next().is_some());
            repertoire.game_types.extend(found.into_iter().flatten());
        }
        repertoire
    }
}

impl ClassFinder<'_> {
    /// The classes that descend from the one at `path`, and of which there can be actors.
    fn all(&self, path: &str) -> impl Iterator<Item = ClassId> {
        let (schema, base) = (self.schema, self.schema.class_by_path(path, None));
        let is_kind = move |class| base.is_some_and(|base| schema.descends(class, base));
        schema.class_ids().filter(move |&class| is_kind(class) && schema.is_concrete(class))
    }

    fn own(&self, path: &str) -> Vec<ClassId> {
        self.all(path).filter(|&class| self.schema[class].own).collect()
    }

    fn unused(&self, path: &str) -> Vec<ClassId> {
        let mut classes = self.own(path);
        classes.retain(|&class| self.is_stray(class));
        classes
    }

    /// Whether nothing in the mod makes use of a class, not even by extending it.
    fn is_stray(&self, class: ClassId) -> bool {
        !self.named.contains(&class) && self.schema.subtree(class).len() == 1
    }

    /// Those that no game type has as its base mutator.
    fn mutators(&self) -> Vec<ClassId> {
        let base_mutator = |game| default_classes(self.program, game, "MutatorClass");
        let bases: Vec<ClassId> = self.all("Engine.GameInfo").flat_map(base_mutator).collect();
        let mut mutators = self.own("Engine.Mutator");
        mutators.retain(|mutator| !bases.contains(mutator));
        mutators
    }

    /// On a game's own scripts, a pawn that is not of the players' kind is a monster or a vehicle.
    fn player_pawns(&self) -> Vec<ClassId> {
        if !self.schema.foreign_engine {
            return self.unused("Engine.Pawn");
        }
        let mut pawns = self.unused("XGame.xPawn");
        pawns.retain(|&class| !self.schema.descends_from(class, "XGame.Monster"));
        pawns
    }

    /// The nearest class in its ancestry that says whether it is placeable, if that says so.
    fn placeable_through(&self, class: ClassId) -> Option<ClassId> {
        let flags = |class: ClassId| self.schema[class].flags;
        let says =
            |&class: &ClassId| flags(class).intersects(Flags::PLACEABLE | Flags::NOT_PLACEABLE);
        self.schema.ancestry(class).find(says).filter(|&it| flags(it).contains(Flags::PLACEABLE))
    }

    fn is_for_maps(&self, class: ClassId, places_strays: bool) -> bool {
        let schema = self.schema;
        if NEVER_PLACED.iter().any(|path| schema.descends_from(class, path)) {
            return false;
        }
        match self.placeable_through(class) {
            Some(declarer) if schema[declarer].own => true,
            Some(_) => !self.named.contains(&class),
            None => {
                let is_refused = schema[class].flags.contains(Flags::NOT_PLACEABLE);
                places_strays && !is_refused && self.is_stray(class)
            }
        }
    }

    /// The game's classes that the mod looks for, names or extends.
    fn of_interest(&self) -> BTreeSet<ClassId> {
        let own = self.schema.classes.iter().filter(|class| class.own);
        let parents = own.filter_map(|class| class.parent);
        let sought = &self.program.survey.sought_classes;
        let all = self.named.iter().chain(sought).copied().chain(parents);
        all.filter(|&class| !self.schema[class].own).collect()
    }

    fn scenery(&self) -> Vec<ClassId> {
        let mut classes = Vec::from_iter(self.of_interest());
        classes.retain(|&class| {
            self.schema.is_concrete(class)
                && self.placeable_through(class).is_some()
                && SCENERY_KINDS.iter().any(|path| self.schema.descends_from(class, path))
        });
        classes
    }

    /// The game's weapons that the mod has to do with, or else all of them, and the mod's own.
    fn weapons(&self) -> Vec<ClassId> {
        let has_pickup =
            |&class: &ClassId| !default_classes(self.program, class, "PickupClass").is_empty();
        let (own, mut stock): (Vec<_>, Vec<_>) =
            self.all("Engine.Weapon").filter(has_pickup).partition(|&class| self.schema[class].own);
        let of_interest = self.of_interest();
        if stock.iter().any(|class| of_interest.contains(class)) {
            stock.retain(|class| of_interest.contains(class));
        }
        stock.extend(own.into_iter().filter(|&class| self.is_stray(class)));
        stock
    }

    /// Damage types are abstract, as they are never spawned.
    fn damage_types(&self) -> Vec<ClassId> {
        let schema = self.schema;
        let stock = ["Engine.Crushed", "Engine.Fell", "XWeapons.DamTypeShockBeam"];
        let mut classes = self.of_interest();
        classes.extend(stock.iter().filter_map(|path| schema.class_by_path(path, None)));
        classes.into_iter().filter(|&it| schema.descends_from(it, "Engine.DamageType")).collect()
    }

    fn settings(&self) -> Vec<(ClassId, FieldId)> {
        let schema = self.schema;
        let mut settings = Vec::new();
        for class in schema.class_ids().filter(|&class| schema[class].own) {
            if schema[class].flags.contains(Flags::PER_OBJECT_CONFIG) || is_menu(schema, class) {
                continue;
            }
            let own_ancestry = schema.ancestry(class).take_while(|&class| schema[class].own);
            for &field in own_ancestry.flat_map(|class| &schema[class].fields) {
                let flags = schema[field].flags;
                let is_here = schema[field].class == class || !flags.contains(Flags::GLOBAL_CONFIG);
                if flags.contains(Flags::CONFIG) && is_here {
                    settings.push((class, field));
                }
            }
        }
        settings
    }
}

/// The classes that the mod's code names, and those in the defaults that the mod has changed. An
/// item names its pickup only for when it is dropped, so that does not count.
fn named_classes(program: &Program) -> BTreeSet<ClassId> {
    let (schema, image) = (&program.schema, &program.image);
    let mut named = program.survey.named_classes.clone();
    for class in schema.class_ids().filter(|&class| schema[class].own) {
        let is_pickup = schema.descends_from(class, "Engine.Pickup");
        for &field in schema.ancestry(class).flat_map(|class| &schema[class].fields) {
            let name = schema.text(schema[field].name);
            let is_twin =
                name.eq_ignore_ascii_case(if is_pickup { "InventoryType" } else { "PickupClass" });
            if schema[field].class == schema.core.object || is_twin {
                continue;
            }
            let value = image.load(schema[field].ty, image.field(image.defaults(class), field));
            let mut found = Vec::new();
            add_classes_in(program, &value, class, &mut found);
            named.extend(found.into_iter().filter(|&other| other != class));
        }
    }
    named
}

/// The classes that a class's default of the variable `name` refers to or spells.
pub fn default_classes(program: &Program, class: ClassId, name: &str) -> Vec<ClassId> {
    let mut found = Vec::new();
    if let Some(value) = default_value(program, class, name) {
        add_classes_in(program, &value, class, &mut found);
    }
    found
}

pub fn default_value(program: &Program, class: ClassId, name: &str) -> Option<Value> {
    let (field, image) = (program.schema.find_property(class, name)?, &program.image);
    Some(image.load(program.schema[field].ty, image.field(image.defaults(class), field)))
}

fn add_classes_in(program: &Program, value: &Value, viewer: ClassId, found: &mut Vec<ClassId>) {
    match value {
        Value::Object(ObjId::NONE) | Value::Word(_) | Value::Triple(_) => {}
        Value::Object(object) => found.extend(program.image.as_class(*object)),
        Value::Text(text) if text.contains('.') => {
            found.extend(program.schema.class_by_path(text, Some(viewer)));
        }
        Value::Text(_) => {}
        Value::List(items) => {
            for item in items {
                add_classes_in(program, item, viewer, found);
            }
        }
    }
}

/// A class as a scenario names it: with its package only if another class has the same name.
pub fn path_of(schema: &Schema, class: ClassId) -> String {
    if schema.classes_by_name[&schema[class].name].len() == 1 {
        return schema.class_name(class).to_owned();
    }
    class_path(schema, class)
}
