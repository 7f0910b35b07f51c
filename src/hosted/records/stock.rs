//! What a game's stock `.ini` files, maps and texture packages would have supplied.
//!
//! This is only what scripts cannot do without. Each entry fills in a variable that is still empty
//! once the user's own settings have been read.

use crate::heap::{ArrayId, BoundVar, ObjId, Str};
use crate::hosted::members::game_class;
use crate::schema::{ClassId, Schema, Type};
use crate::settings::class_path;
use crate::world::World;

/// A class, one of its strings, and the class that this names.
const STOCK_CLASSES: [(&str, &str, &str); 3] = [
    ("GameInfo", "SecurityClass", "UnrealGame.UnrealSecurity"),
    ("UnrealGame.UnrealPlayer", "CustomRewardAnnouncerPack", "UnrealGame.MaleAnnouncer"),
    ("UnrealGame.UnrealPlayer", "CustomStatusAnnouncerPack", "UnrealGame.FemaleAnnouncer"),
];

/// The classes that reach down through their skins, to put a team's symbol there.
const SYMBOL_BEARERS: [&str; 6] = [
    "UnrealGame.CTFFlag",
    "XGame.xRealCTFBase",
    "XGame.xTeamBanner",
    "XGame.uTeamBanner",
    "XGame.xMonitor",
    "XGame.xDOMMonitor",
];

/// The layers of such a skin: a class of material, its variable, and the class of what that holds.
const SKIN_LAYERS: [(&str, &str, &str); 4] = [
    ("FinalBlend", "Material", "Shader"),
    ("Shader", "Diffuse", "Combiner"),
    ("Shader", "SelfIllumination", "Combiner"),
    ("Combiner", "Material2", "TexScaler"),
];

impl World {
    /// Call this when the `LevelInfo` is the only actor.
    pub(in crate::hosted) fn apply_stock_settings(&mut self) {
        let schema = &*self.heap.schema.clone();
        self.name_stock_classes(schema);
        self.fill_map_lists(schema);
        self.layer_team_skins(schema);
        self.supply_arrival_effect(schema);
        // A map names its game type. That is all a client knows of it until the server has told it.
        let game_type = self.heap.strings.add(&class_path(schema, self.setup().game_type));
        self.set_named(self.level(), "DefaultGameType", game_type);
    }

    fn name_stock_classes(&mut self, schema: &Schema) {
        for (holder, variable, value) in STOCK_CLASSES {
            if game_class(schema, value).is_none() {
                continue;
            }
            for class in family(schema, holder) {
                let Some(var) = BoundVar::<Str>::bind(schema, class, variable) else { break };
                let defaults = self.heap.defaults(class);
                if self.heap.strings.get(self.get(defaults, var)).is_empty() {
                    let value = self.heap.strings.add(value);
                    self.set(defaults, var, value);
                }
            }
        }
    }

    fn layer_team_skins(&mut self, schema: &Schema) {
        for class in SYMBOL_BEARERS.iter().flat_map(|base| family(schema, base)) {
            let Some(skins) = BoundVar::<ArrayId>::bind(schema, class, "Skins") else { continue };
            let skins = self.get(self.heap.defaults(class), skins);
            for skin in self.heap.arrays[skins].words.clone() {
                self.add_layers(schema, ObjId(skin));
            }
        }
    }

    /// Gives a placeholder the layers that belong below it, which are placeholders too.
    fn add_layers(&mut self, schema: &Schema, material: ObjId) {
        let Some(path) = self.heap.asset_path(material).map(str::to_owned) else { return };
        for (upper, variable, lower) in SKIN_LAYERS {
            if let Some((upper, lower)) = game_class(schema, upper).zip(game_class(schema, lower))
                && let Some(var) = BoundVar::<ObjId>::bind(schema, upper, variable)
                && self.heap.is_a(material, upper)
                && self.get(material, var) == ObjId::NONE
            {
                let layer = self.heap.asset(lower, &format!("{path}_{variable}"));
                self.set(material, var, layer);
                self.add_layers(schema, layer);
            }
        }
    }

    /// Killing Floor spawns a `TransOutEffect` for each player who starts, but has no class for it.
    /// An actor that does nothing stands in, so that a stock match is free of warnings.
    fn supply_arrival_effect(&mut self, schema: &Schema) {
        let Some(effect) = game_class(schema, "Effects") else { return };
        for class in family(schema, "XGame.xPawn") {
            let Some(field) = schema.find_property(class, "TransOutEffect") else { return };
            let defaults = self.heap.defaults(class);
            let ty = schema[field].ty;
            if matches!(ty, Type::Fixed(_, 2))
                && self.heap.field(defaults, field) == [ObjId::NONE.0; 2]
                && self.heap.is_of_type(ObjId::of_class(effect), ty.item())
            {
                self.heap.write(defaults, schema[field].offset, &[ObjId::of_class(effect).0; 2]);
            }
        }
    }
}

/// One of the game's classes and all its subclasses, or nothing if the game lacks it.
fn family(schema: &Schema, base: &str) -> Vec<ClassId> {
    let Some(base) = game_class(schema, base) else { return Vec::new() };
    schema.class_ids().filter(|&class| schema.descends(class, base)).collect()
}
