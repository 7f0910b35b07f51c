//! The natives that only a game's own `Engine` declares.
//!
//! There is no rendering and no level geometry here. A native that still means something is
//! implemented, and one whose effect no script can observe does nothing.

use crate::heap::math::{Rotator, Vector};
use crate::heap::{LENGTH_MAX, ObjId, Str, Words};
use crate::schema::{Schema, Type};
use crate::source::Name;
use crate::vm::Natives;
use crate::world::{Engine, World};

/// The network address that every machine reports to scripts.
const ADDRESS: &str = "127.0.0.1:7777";

/// These only change what is drawn or heard, or tell the game's own C++ side something. No script
/// can tell that they have done nothing.
const UNOBSERVABLE: [(&str, &str); 9] = [
    (
        "Actor",
        "AnimBlendParams AnimBlendToAlpha EnableChannelNotify LinkSkelAnim BoneRefresh \
         LockRootMotion SetBoneScale SetBoneDirection SetBoneLocation SetBoneRotation \
         DrawDebugLine DrawStayingDebugLine DrawDebugCircle DrawDebugSphere \
         ClearStayingDebugLines AddToPackageMap ResetStaticFilterState TextToSpeech \
         AllowMusicPlayback StopMusic StopAllMusic StopStream PlayFeedbackEffect \
         StopFeedbackEffect ChangeSpringFeedbackEffect ChangeBaseParamsFeedbackEffect",
    ),
    ("LevelInfo", "ForceLoadTexture UpdateDistanceFogLOD"),
    ("GameInfo", "LoadSRGrammar"),
    ("Projector", "AttachProjector DetachProjector AbandonProjector AttachActor DetachActor"),
    ("ParticleEmitter", "SpawnParticle Trigger Reset"),
    ("ScriptedTexture", "DrawText DrawTile DrawPortal"),
    ("Weapon", "InitWeaponFires"),
    ("Pawn", "SetViewPitch SetTwistLook"),
    ("PlayerController", "ResetKeyboard ResetInput"),
];

/// With nothing drawn and no walls, these have one answer.
const CONSTANT: [(&str, &str, bool); 4] = [
    ("Actor", "ForceFeedbackSupported ShouldBeHidden", false),
    ("Actor", "PlayerCanSeeMe", true),
    ("LevelInfo", "IsEntry IsDemoBuild IsSoftwareRendering IsPendingConnection", false),
    // No client's clock runs fast enough to count as cheating.
    ("PlayerController", "CheckSpeedHack", true),
];

pub fn register(natives: &mut Natives<Engine>) {
    for (class, names) in UNOBSERVABLE {
        for name in names.split_whitespace() {
            natives.of_class(class).add(name, || ());
        }
    }
    for (class, names, answer) in CONSTANT {
        for name in names.split_whitespace() {
            natives.of_class(class).add(name, move || answer);
        }
    }
    // Every actor's physics runs in its own turn, a player's pawn's too.
    natives.of_class("Actor").add("AutonomousPhysics", || ());
    // With no particles, there is none to wait for.
    natives.of_class("Emitter").add("Kill", |world: &mut World, this: ObjId| {
        world.destroy(this);
    });
    for class in ["Actor", "PlayerController"] {
        natives.of_class(class).add("ConsoleCommand", console_command);
    }
    bases(natives.of_class("Actor"));
    level(natives);
    controllers(natives);
}

/// Warns that there is no console. `GetPing` is exempt, since every player's record calls it.
fn console_command(world: &mut World, _: ObjId, command: Str) -> Str {
    if !world.heap.strings.get(command).eq_ignore_ascii_case("GetPing") {
        world.warn(|heap| format!("There is no console to run '{}'", heap.strings.get(command)));
    }
    Str::default()
}

fn bases(natives: &mut Natives<Engine>) {
    natives
        .add("SetBase", |world: &mut World, this: ObjId, base: ObjId| world.set_base(this, base));
    natives.add("BasedActors", |world: &mut World, this: ObjId, class: ObjId| {
        world.list_where(class, |world, actor| world.base_of(actor) == Some(this))
    });
    natives.add("AttachToBone", |world: &mut World, this: ObjId, actor: ObjId, bone: Name| {
        let Some(actor) = world.heap.live(actor) else { return false };
        world.place_at(actor, world.get(this, world.host.bindings.actor.location));
        world.set_optional(actor, world.hosted().bone, bone);
        world.set_base(actor, this);
        world.base_of(actor) == Some(this)
    });
    natives.add("DetachFromBone", |world: &mut World, this: ObjId, actor: ObjId| {
        let is_attached = world.heap.is_live(actor) && world.base_of(actor) == Some(this);
        if is_attached {
            world.set_optional(actor, world.hosted().bone, Name::NONE);
            world.set_base(actor, ObjId::NONE);
        }
        is_attached
    });
    natives.add("SetRelativeLocation", |world: &mut World, this: ObjId, offset: Vector| {
        let vars = world.host.bindings.actor;
        world.set_optional(this, world.hosted().relative_location, offset);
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
        let rotation = world.host.bindings.actor.rotation;
        world.set_optional(this, world.hosted().relative_rotation, turn);
        if let Some(base) = world.base_of(this) {
            world.set(this, rotation, world.get(base, rotation).zip(turn, i32::wrapping_add));
        }
        true
    });
    natives.add("GetBoneCoords", |world: &mut World, this: ObjId| {
        let vars = world.host.bindings.actor;
        let [x, y, z] = world.get(this, vars.rotation).axes().map(Vector::rounded);
        Coords([world.get(this, vars.location), x, y, z])
    });
    natives.add("GetBoneRotation", |world: &mut World, this: ObjId| {
        world.get(this, world.host.bindings.actor.rotation)
    });
    natives.add("GetMeshName", |world: &mut World, this: ObjId| {
        let mesh = world.heap.get_live(this, world.host.bindings.actor.mesh);
        let name = mesh.map_or(String::new(), |mesh| world.heap.name_text(mesh).into_owned());
        world.heap.strings.add(&name)
    });
}

fn level(natives: &mut Natives<Engine>) {
    natives.of_class("Actor").add("GetUrlOption", |world: &mut World, _: ObjId, name: Str| {
        let options = world.host.setup.options.clone();
        let mut pairs = options.split('?').filter_map(|option| option.split_once('='));
        let found = pairs.find(|(key, _)| key.eq_ignore_ascii_case(world.heap.strings.get(name)));
        world.heap.strings.add(found.map_or("", |(_, value)| value))
    });
    let url = |world: &mut World, with_options: bool| {
        let options = if with_options { world.host.setup.options.clone() } else { "".into() };
        world.heap.strings.add(&format!("Map{options}"))
    };
    natives.add("GetURLMap", move |world: &mut World, _: ObjId, with_options: bool| {
        url(world, with_options)
    });
    natives
        .of_class("LevelInfo")
        .add("GetLocalURL", move |world: &mut World, _: ObjId| url(world, true));
    natives.add("GetAddressURL", |world: &mut World, _: ObjId| world.heap.strings.add(ADDRESS));
    natives.add("GetPhysicsVolume", |world: &mut World, this: ObjId| {
        world.get_optional(this, world.hosted().physics_volume).unwrap_or_default()
    });
    natives.of_class("ZoneInfo").add(
        "ZoneActors",
        |world: &mut World, this: ObjId, class: ObjId| {
            world.list_where(class, |world, actor| {
                world.get_optional(actor, world.hosted().zone) == Some(this)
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
        let hosted = *world.hosted();
        let level = world.host.level;
        world.set_optional(
            this,
            hosted.next_controller,
            world.get_optional(level, hosted.controllers).unwrap_or_default(),
        );
        world.set_optional(level, hosted.controllers, this);
    });
    natives.add("RemoveController", |world: &mut World, this: ObjId| world.unlist_controller(this));
    natives.add("LineOfSightTo", |world: &mut World, _: ObjId, other: ObjId| {
        world.heap.is_live(other)
    });

    natives.of_class("PlayerController").add(
        "SetNetSpeed",
        |world: &mut World, this: ObjId, speed: i32| {
            let hosted = *world.hosted();
            if let Some(player) = world.get_optional(this, hosted.player) {
                world.set_optional(player, hosted.net_speed, speed);
            }
        },
    );
    natives.add("GetPlayerIDHash", |world: &mut World, this: ObjId| {
        let id =
            world.host.roster.name_of(this).map_or(String::new(), |name| {
                format!("{:032x}", crate::vm::Random::derive(0, name))
            });
        world.heap.strings.add(&id)
    });
    for name in ["GetPlayerNetworkAddress", "GetServerNetworkAddress"] {
        natives.add(name, |world: &mut World, _: ObjId| world.heap.strings.add(ADDRESS));
    }
}

impl World {
    /// Tells each controller whose pawn is in earshot, unless that is who made the noise.
    fn make_noise(&mut self, maker: ObjId, loudness: f32) {
        let hosted = *self.hosted();
        let vars = self.host.bindings.actor;
        let (Some(hearing), Some(event)) = (hosted.hearing, hosted.hear_noise) else { return };
        let hears = |pawn: ObjId| {
            let distance = (self.get(pawn, vars.location) - self.get(maker, vars.location)).size();
            ![maker, self.get(maker, vars.instigator)].contains(&pawn)
                && distance <= self.get(pawn, hearing) * loudness
        };
        let first = self.get_optional(self.host.level, hosted.controllers);
        let listeners: Vec<ObjId> =
            std::iter::successors(first, |&last| self.get_optional(last, hosted.next_controller))
                .take(self.host.actors.list_len())
                .filter(|&controller| self.get_optional(controller, hosted.pawn).is_some_and(hears))
                .collect();
        for controller in listeners {
            self.fire(controller, event, (loudness, maker));
        }
    }

    /// Takes a controller out of the linked list that starts at `Level.ControllerList`.
    fn unlist_controller(&mut self, controller: ObjId) {
        let hosted = *self.hosted();
        let level = self.host.level;
        let (Some(first), Some(next)) = (hosted.controllers, hosted.next_controller) else {
            return;
        };
        // Each holder of a link, with the variable that has it.
        let links = std::iter::successors(Some((level, first)), |&(holder, var)| {
            Some((self.heap.get_live(holder, var)?, next))
        });
        let found = links
            .take(self.host.actors.list_len() + 1)
            .find(|&(holder, var)| self.get(holder, var) == controller);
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
