//! The settings that a game's stock `.ini` files and its maps would have supplied.
//!
//! These are only the ones that scripts cannot do without. Each fills in a variable that is still
//! empty once the user's own settings have been read.

use crate::heap::{BoundVar, Str};
use crate::hosted::members::game_class;
use crate::settings::class_path;
use crate::world::World;

/// A class, one of its strings, and the class that this names.
const STOCK_CLASSES: [(&str, &str, &str); 3] = [
    ("GameInfo", "SecurityClass", "UnrealGame.UnrealSecurity"),
    ("UnrealGame.UnrealPlayer", "CustomRewardAnnouncerPack", "UnrealGame.MaleAnnouncer"),
    ("UnrealGame.UnrealPlayer", "CustomStatusAnnouncerPack", "UnrealGame.FemaleAnnouncer"),
];

impl World {
    /// Call this when the `LevelInfo` is the only actor.
    pub(in crate::hosted) fn apply_stock_settings(&mut self) {
        let schema = &*self.heap.schema.clone();
        for (holder, variable, value) in STOCK_CLASSES {
            let Some(holder) = game_class(schema, holder) else { continue };
            let Some(var) = BoundVar::<Str>::bind(schema, holder, variable) else { continue };
            if game_class(schema, value).is_none() {
                continue;
            }
            let value = self.heap.strings.add(value);
            for class in schema.class_ids().filter(|&class| schema.descends(class, holder)) {
                let defaults = self.heap.defaults(class);
                if self.heap.strings.get(self.get(defaults, var)).is_empty() {
                    self.set(defaults, var, value);
                }
            }
        }
        // A map names its game type. That is all a client knows of it until the server has told it.
        let game_type = self.heap.strings.add(&class_path(schema, self.setup().game_type));
        self.set_named(self.level(), "DefaultGameType", game_type);
    }
}
