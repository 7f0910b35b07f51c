//! Makes up the actors of a map.
//!
//! Real maps are made of rooms, and their actors find each other by tags. So this one has a few
//! **areas**, each with a tag of its own that its player starts and its volume carry. The first is
//! left open. The mod's actors go into the others, and their variables that hold names are filled
//! in as a mapper would: a tag with that of the area, and an event with that of another actor.
//!
//! Places and angles are uneven, since a round number survives the network unchanged.

use super::Autopilot;
use super::dice::Dice;
use super::guide::Hints;
use super::repertoire::path_of;
use super::values;
use crate::compile::Program;
use crate::heap::math::Vector;
use crate::scenario::{ActorEntry, Given, Spanned};
use crate::schema::{ClassId, FieldId, Flags, Schema, Type};
use crate::settings::class_path;

/// The centre of each area. They are within sight and reach of each other.
const AREAS: [(f32, f32); 3] = [(0.0, 0.0), (1600.0, 0.0), (0.0, 1600.0)];

/// The area that has no volume, and none of the mod's actors.
const OPEN_AREA: usize = 0;

/// An area's volume has this radius, and its actors stand well within that.
const AREA_RADIUS: i32 = 600;

/// The most of the mod's actors in one map. More would hide each other's effects.
const OWN_ACTORS_MAX: usize = 10;

/// The most of the game's actors that the mod looks for, and of weapons.
const SCENERY_MAX: i32 = 4;

struct MapActor {
    class: ClassId,
    name: String,
    area: usize,
    properties: Vec<(String, String)>,
}

struct MapBuilder<'a> {
    program: &'a Program,
    schema: &'a Schema,
    dice: &'a mut Dice,
    actors: Vec<MapActor>,
}

pub fn build(autopilot: &Autopilot, hints: &Hints, dice: &mut Dice) -> Vec<ActorEntry> {
    let (program, repertoire) = (autopilot.game.program(), &autopilot.repertoire);
    let schema = &*program.schema;
    let mut map = MapBuilder { program, schema, dice, actors: Vec::new() };
    // What the rest of the mod looks for is likely to be what its game needs.
    let weight = |&class: &ClassId| {
        let is_sought = program.survey.sought_classes.contains(&class);
        hints.weight_of_class(schema, class) * if is_sought { 6.0 } else { 1.0 }
    };
    let mut left = repertoire.placeable.clone();
    for _ in 0..map.dice.within(OWN_ACTORS_MAX as i32 / 2..=OWN_ACTORS_MAX as i32) {
        let Some(&class) = map.dice.weighted(&left, weight) else { break };
        let area = map.dice.within(1..=AREAS.len() as i32 - 1) as usize;
        map.place(class, area);
        if map.dice.chance(0.8) {
            left.retain(|&other| other != class);
        }
    }
    let own_count = map.actors.len();
    for _ in 0..map.dice.within(0..=SCENERY_MAX) {
        if let Some(&class) = map.dice.pick(&repertoire.scenery) {
            map.place(class, OPEN_AREA);
        }
    }
    for index in 0..own_count {
        map.fill_in_properties(index);
    }
    if schema.foreign_engine {
        map.add_weapons(&repertoire.weapons);
        map.add_starts_and_volumes(own_count > 0);
    }
    map.actors.into_iter().map(|actor| actor.into_entry(schema)).collect()
}

/// Where a player begins on the built-in packages, which have no player starts.
pub fn starting_place(player: usize, dice: &mut Dice) -> Vector {
    Vector::new(player as f32 * 150.0 + dice.within(0..=80) as f32 / 4.0, -700.25, 0.0)
}

fn area_tag(area: usize) -> String {
    format!("Area{area}")
}

impl MapBuilder<'_> {
    /// Adds an actor somewhere in an area, and gives its index.
    fn place(&mut self, class: ClassId, area: usize) -> usize {
        let mut offset = || self.dice.within(-AREA_RADIUS * 5..=AREA_RADIUS * 5) as f32 / 8.0;
        let (x, y) = (AREAS[area].0 + offset() * 0.9, AREAS[area].1 + offset() * 0.9);
        let index = self.place_at(class, area, (x, y));
        let yaw = self.dice.within(0..=65535);
        self.set(index, "Rotation", format!("(Yaw={yaw})"));
        index
    }

    fn place_at(&mut self, class: ClassId, area: usize, (x, y): (f32, f32)) -> usize {
        let class_name = self.schema.class_name(class);
        let name = format!("{class_name}_{}", self.actors.len());
        let properties = vec![("Location".to_owned(), format!("(X={x:.1},Y={y:.1},Z=50.5)"))];
        self.actors.push(MapActor { class, name, area, properties });
        self.actors.len() - 1
    }

    fn set(&mut self, actor: usize, variable: &str, value: String) {
        let actor = &mut self.actors[actor];
        if self.schema.find_property(actor.class, variable).is_some() {
            actor.properties.retain(|(known, _)| !known.eq_ignore_ascii_case(variable));
            actor.properties.push((variable.to_owned(), value));
        }
    }

    /// Sets some of the variables that the mod offers a mapper, and `Event`. Of a game's, only a
    /// class that is missing is filled in, such as that of the vehicle which a factory makes.
    fn fill_in_properties(&mut self, actor: usize) {
        let (schema, class) = (self.schema, self.actors[actor].class);
        let below_actor = schema.ancestry(class).take_while(|&it| Some(it) != schema.core.actor);
        let editable =
            below_actor.flat_map(|class| &schema[class].fields).copied().filter(|&field| {
                let is_needed = matches!(schema[field].ty, Type::Class(_));
                schema[field].flags.contains(Flags::EDITABLE)
                    && (schema[schema[field].class].own || is_needed)
            });
        let share = self.dice.one_of([0.0, 0.2, 0.5]);
        let is_wired = self.dice.chance(0.85);
        for field in editable.chain(schema.find_property(class, "Event")) {
            let value = match schema[field].ty {
                Type::Name if is_wired => self.draw_name(actor, field),
                Type::Object(kind) if is_wired && schema.is_actor(kind) => {
                    self.draw_actor(actor, kind)
                }
                Type::Class(_) | Type::Object(_) => {
                    values::draw(self.program, class, field, self.dice)
                }
                _ if self.dice.chance(share) => values::draw(self.program, class, field, self.dice),
                _ => None,
            };
            if let Some(value) = value {
                self.set(actor, schema.text(schema[field].name), value);
            }
        }
    }

    /// An event leads only to a later actor, since a circle of them might never end.
    fn draw_name(&mut self, actor: usize, field: FieldId) -> Option<String> {
        let name = self.schema.text(self.schema[field].name).to_ascii_lowercase();
        let area = self.actors[actor].area;
        let sought = self.program.survey.tag_variables.get(&field).copied();
        let is_area_wide = |class| {
            ["Engine.Volume", "Engine.NavigationPoint"]
                .iter()
                .any(|it| self.schema.descends_from(class, it))
        };
        let sought = sought.filter(|&class| Some(class) != self.schema.core.actor);
        let target = match sought {
            Some(class) if is_area_wide(class) => return Some(area_tag(area)),
            Some(class) if name != "event" && self.schema.is_concrete(class) => {
                self.place(class, area)
            }
            _ if name.contains("event") && actor + 1 < self.actors.len() => {
                self.dice.within(actor as i32 + 1..=self.actors.len() as i32 - 1) as usize
            }
            _ => return (name.contains("tag") && !name.contains("event")).then(|| area_tag(area)),
        };
        let tag = self.actors[target].name.clone();
        self.set(target, "Tag", tag.clone());
        Some(tag)
    }

    fn draw_actor(&mut self, holder: usize, kind: ClassId) -> Option<String> {
        let fits = |&index: &usize| {
            index != holder && self.schema.descends(self.actors[index].class, kind)
        };
        let candidates: Vec<usize> = (0..self.actors.len()).filter(fits).collect();
        Some(self.actors[*self.dice.pick(&candidates)?].name.clone())
    }

    /// Lays weapons out in the open area, on the bases that the game has for that.
    fn add_weapons(&mut self, weapons: &[ClassId]) {
        let Some(base) = self.schema.class_by_path("XGame.xWeaponBase", None) else { return };
        for _ in 0..self.dice.within(1..=SCENERY_MAX) {
            let Some(&weapon) = self.dice.pick(weapons) else { return };
            let index = self.place(base, OPEN_AREA);
            self.set(index, "WeaponType", format!("class'{}'", class_path(self.schema, weapon)));
        }
    }

    /// Gives each area a start for each team. All but the open one also get a volume and a tag.
    fn add_starts_and_volumes(&mut self, has_own_actors: bool) {
        let find = |path: &str| self.schema.class_by_path(path, None);
        let (start, volume) = (find("Engine.PlayerStart"), find("Engine.Volume"));
        let areas = if has_own_actors { &AREAS[..] } else { &AREAS[..1] };
        for (area, &centre) in areas.iter().enumerate() {
            let mut tagged = Vec::new();
            if let Some(start) = start {
                for team in 0..2 {
                    let index = self.place(start, area);
                    self.set(index, "TeamNumber", team.to_string());
                    tagged.push(index);
                }
            }
            if area == OPEN_AREA {
                continue;
            }
            if let Some(volume) = volume {
                let index = self.place_at(volume, area, centre);
                for size in ["CollisionRadius", "CollisionHeight"] {
                    self.set(index, size, AREA_RADIUS.to_string());
                }
                tagged.push(index);
            }
            for index in tagged {
                self.set(index, "Tag", area_tag(area));
            }
        }
    }
}

impl MapActor {
    fn into_entry(self, schema: &Schema) -> ActorEntry {
        let line = |(name, value)| (Spanned::made_up(name), Spanned::made_up(Given::Text(value)));
        ActorEntry {
            class: Spanned::made_up(path_of(schema, self.class)),
            name: Some(Spanned::made_up(self.name)),
            properties: self.properties.into_iter().map(line).collect(),
            ..ActorEntry::default()
        }
    }
}
