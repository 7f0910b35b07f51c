//! The natives that only a game's own `Engine` declares.
//!
//! There is no rendering and no level geometry here. A native that still means something is
//! implemented, in this file or in a module for its subject. `inert` lists those that do nothing on
//! purpose, and `missing` says why each of the rest is not implemented.

mod bones;
mod colors;
mod inert;
mod karma;
mod missing;
mod motion;
mod play_info;
mod splines;
mod urls;

pub use missing::survey_natives;
pub use urls::ADDRESS;

use crate::heap::math::{Rotator, Vector};
use crate::heap::{LENGTH_MAX, ObjId, Str, Words};
use crate::schema::{Schema, Type};
use crate::source::Name;
use crate::vm::{Natives, Random};
use crate::world::{Cylinder, Engine, World};

pub fn register(natives: &mut Natives<Engine>) {
    inert::register(natives);
    bones::register(natives);
    colors::register(natives);
    karma::register(natives);
    motion::register(natives);
    play_info::register(natives);
    splines::register(natives);
    urls::register(natives);
    bases(natives.of_class("Actor"));
    appearance(natives);
    level(natives);
    controllers(natives);
    natives.of_class("Volume").add("Encompasses", encompasses);
}

/// A volume has the shape of its collision cylinder, as any other actor has.
fn encompasses(world: &mut World, volume: ObjId, other: ObjId) -> bool {
    let point = |actor: ObjId| Cylinder { radius: 0.0, height: 0.0, ..world.cylinder(actor) };
    world.is_in_world(other) && world.cylinder(volume).overlaps(point(other))
}

/// Natives that are inert or missing for one reason.
struct NativeGroup {
    /// A sentence for users.
    reason: &'static str,
    /// Each class, with the names of its natives between spaces.
    natives: &'static [(&'static str, &'static str)],
}

impl NativeGroup {
    /// The class and the name of each native.
    fn members(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        let classes = self.natives.iter();
        classes.flat_map(|&(class, names)| names.split_whitespace().map(move |name| (class, name)))
    }
}

fn bases(natives: &mut Natives<Engine>) {
    natives
        .add("SetBase", |world: &mut World, this: ObjId, base: ObjId| world.set_base(this, base));
    natives.add("BasedActors", |world: &mut World, this: ObjId, class: ObjId| {
        world.list_where(class, |world, actor| world.base_of(actor) == Some(this))
    });
    natives.add("IsJoinedTo", |world: &mut World, this: ObjId, other: ObjId| {
        let rests_on = |actor: ObjId, base: ObjId| world.bases_of(actor).any(|each| each == base);
        world.heap.is_live(other)
            && (this == other || rests_on(this, other) || rests_on(other, this))
    });
    natives.add("AttachToBone", |world: &mut World, this: ObjId, actor: ObjId, bone: Name| {
        let Some(actor) = world.heap.live(actor) else { return false };
        world.place_at(actor, world.get(this, world.bindings().actor.location));
        world.set_optional(actor, world.members().bone, bone);
        world.set_base(actor, this);
        world.base_of(actor) == Some(this)
    });
    natives.add("DetachFromBone", |world: &mut World, this: ObjId, actor: ObjId| {
        let is_attached = world.heap.is_live(actor) && world.base_of(actor) == Some(this);
        if is_attached {
            world.set_optional(actor, world.members().bone, Name::NONE);
            world.set_base(actor, ObjId::NONE);
        }
        is_attached
    });
    natives.add("SetRelativeLocation", |world: &mut World, this: ObjId, offset: Vector| {
        let vars = world.bindings().actor;
        world.set_optional(this, world.members().relative_location, offset);
        if let Some(base) = world.base_of(this) {
            world.place_at(
                this,
                world.get(base, vars.location)
                    + offset.along(world.get(base, vars.rotation).axes()),
            );
        }
        true
    });
    natives.add("SetRelativeRotation", |world: &mut World, this: ObjId, turn: Rotator| {
        let rotation = world.bindings().actor.rotation;
        world.set_optional(this, world.members().relative_rotation, turn);
        if let Some(base) = world.base_of(this) {
            world.set(this, rotation, world.get(base, rotation).zip(turn, i32::wrapping_add));
        }
        true
    });
    for name in ["GetBoneRotation", "GetRootRotation"] {
        natives.add(name, |world: &mut World, this: ObjId| {
            world.get(this, world.bindings().actor.rotation)
        });
    }
    natives.add("GetRootLocation", |world: &mut World, this: ObjId| {
        world.get(this, world.bindings().actor.location)
    });
}

fn appearance(natives: &mut Natives<Engine>) {
    natives.of_class("Actor");
    natives.add("GetMeshName", |world: &mut World, this: ObjId| {
        let mesh = world.heap.get_live(this, world.bindings().actor.mesh);
        let name = mesh.map_or(String::new(), |mesh| world.heap.name_text(mesh).into_owned());
        world.heap.strings.add(&name)
    });
    natives.add("GetAnimDuration", |world: &mut World, this: ObjId, sequence: Name, rate: f32| {
        let length = world.animation_length(this, world.name_text(sequence));
        length.map_or(0.0, |length| length.as_float() / if rate > 0.0 { rate } else { 1.0 })
    });
    for (name, variable) in
        [("UpdateDefaultMesh", "Mesh"), ("UpdateDefaultStaticMesh", "StaticMesh")]
    {
        natives.add(name, move |world: &mut World, this: ObjId, mesh: ObjId| {
            let defaults = world.heap.defaults(world.heap.class_of(this));
            world.set_named(defaults, variable, mesh);
        });
    }
    // With no particles there is none to wait for, but the caller may still use the emitter.
    natives.of_class("Emitter").add("Kill", World::destroy_in_next_turn);
    natives.of_class("ScriptedTexture");
    natives.add("SetSize", |world: &mut World, this: ObjId, width: i32, height: i32| {
        world.set_named(this, "USize", width);
        world.set_named(this, "VSize", height);
    });
}

fn level(natives: &mut Natives<Engine>) {
    natives.of_class("LevelInfo");
    natives.add("DetailChange", |world: &mut World, this: ObjId, mode: u8| {
        world.set_named(this, "DetailMode", mode)
    });
    natives.add("GetPhysicsVolume", |world: &mut World, this: ObjId| {
        world.get_optional(this, world.members().physics_volume).unwrap_or_default()
    });
    natives.of_class("ZoneInfo").add(
        "ZoneActors",
        |world: &mut World, this: ObjId, class: ObjId| {
            world.list_where(class, |world, actor| {
                world.get_optional(actor, world.members().zone) == Some(this)
            })
        },
    );
    natives.of_class("GameInfo").add(
        "ParseKillMessage",
        |world: &mut World, _: ObjId, killer: Str, victim: Str, message: Str| {
            let text = |string: Str| world.heap.strings.get(string);
            // Split at `%k` first, so that a `%o` in the killer's name is left alone.
            let mut parts: Vec<String> = text(message).splitn(2, "%k").map(str::to_owned).collect();
            if let Some(part) = parts.iter_mut().find(|part| part.contains("%o")) {
                *part = part.replacen("%o", text(victim), 1);
            }
            let filled = parts.join(text(killer));
            if filled.chars().count() > LENGTH_MAX {
                world.out_of_memory();
                return message;
            }
            world.heap.strings.add(&filled)
        },
    );
}

fn controllers(natives: &mut Natives<Engine>) {
    natives.of_class("Actor").add("MakeNoise", World::make_noise);
    natives.of_class("Controller").add("AddController", |world: &mut World, this: ObjId| {
        world.unlist_controller(this);
        let members = *world.members();
        let level = world.level();
        world.set_optional(
            this,
            members.next_controller,
            world.get_optional(level, members.controllers).unwrap_or_default(),
        );
        world.set_optional(level, members.controllers, this);
    });
    natives.add("RemoveController", |world: &mut World, this: ObjId| world.unlist_controller(this));
    natives.add("LineOfSightTo", |world: &mut World, _: ObjId, other: ObjId| {
        world.heap.is_live(other)
    });

    natives.of_class("PlayerController").add(
        "SetNetSpeed",
        |world: &mut World, this: ObjId, speed: i32| {
            let members = *world.members();
            if let Some(player) = world.get_optional(this, members.player) {
                world.set_optional(player, members.net_speed, speed);
            }
        },
    );
    natives.add("GetPlayerIDHash", World::player_id);
    natives
        .of_class("GameStats")
        .add("GetStatsIdentifier", |world: &mut World, _: ObjId, controller: ObjId| {
            world.player_id(controller)
        });
}

impl World {
    /// Stands in for the hash of a player's CD key. It depends only on the client's name.
    fn player_id(&mut self, controller: ObjId) -> Str {
        let name = self.player_name(controller);
        let id = name.map_or(String::new(), |name| format!("{:032x}", Random::derive(0, name)));
        self.heap.strings.add(&id)
    }

    /// Tells each controller whose pawn is in earshot, unless that is who made the noise.
    fn make_noise(&mut self, maker: ObjId, loudness: f32) {
        let members = *self.members();
        let vars = self.bindings().actor;
        let (Some(hearing), Some(event)) = (members.hearing, members.hear_noise) else { return };
        let hears = |pawn: ObjId| {
            let distance = (self.get(pawn, vars.location) - self.get(maker, vars.location)).size();
            ![maker, self.get(maker, vars.instigator)].contains(&pawn)
                && distance <= self.get(pawn, hearing) * loudness
        };
        let listeners: Vec<ObjId> = self
            .controllers()
            .filter(|&controller| self.get_optional(controller, members.pawn).is_some_and(hears))
            .collect();
        for controller in listeners {
            self.fire(controller, event, (loudness, maker));
        }
    }

    /// Takes a controller out of the linked list that starts at `Level.ControllerList`.
    fn unlist_controller(&mut self, controller: ObjId) {
        let members = *self.members();
        let level = self.level();
        let (Some(first), Some(next)) = (members.controllers, members.next_controller) else {
            return;
        };
        // Each holder of a link, with the variable that has it.
        let links = std::iter::successors(Some((level, first)), |&(holder, var)| {
            Some((self.heap.get_live(holder, var)?, next))
        });
        let found =
            links.take(self.chain_max()).find(|&(holder, var)| self.get(holder, var) == controller);
        if let Some((holder, var)) = found {
            self.set(holder, var, self.get(controller, next));
        }
    }
}

/// An origin and three axes.
#[derive(Clone, Copy)]
struct Coords([Vector; 4]);

impl Words for Coords {
    const WIDTH: usize = 12;

    fn fits(ty: Type, schema: &Schema) -> bool {
        let Type::Struct(id) = ty else { return false };
        schema[id].fields.iter().map(|&field| schema[field].ty).eq([schema.vector(); 4])
    }

    fn read(words: &[u32]) -> Coords {
        Coords([0, 3, 6, 9].map(|at| Vector::read(&words[at..])))
    }

    fn write(self, words: &mut [u32]) {
        for (vector, words) in self.0.into_iter().zip(words.chunks_mut(3)) {
            vector.write(words);
        }
    }
}
