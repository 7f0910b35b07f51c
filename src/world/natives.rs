//! The natives of the built-in `Engine`, each a thin layer over a method of the world.
//!
//! A native is a closure that takes the world, the script's `self` and then the script's arguments.
//! It is matched to its declaration by name and by those types. It may leave out arguments at the
//! end, and an `Option` is an `optional` argument that has no zero default.

use super::anim_channels::{AnimRequest, AnimStyle};
use super::clocks::duration;
use super::lifecycle::SpawnRequest;
use super::sound::{Audience, SoundSlot};
use super::{Engine, Hit, Hits, World, iterators, stamps};
use crate::heap::math::{Rotator, Vector};
use crate::heap::{ObjId, Str};
use crate::source::Name;
use crate::trace::{EventData, EventKind};
use crate::vm::{Natives, Observation, Out, work};

/// The natives that the built-in `Engine` declares.
pub fn engine_natives() -> Natives<Engine> {
    let mut natives = Natives::new();
    natives.of_class("Actor");
    life_cycle(&mut natives);
    appearance(&mut natives);
    movement(&mut natives);
    animations(&mut natives);
    sounds(&mut natives);
    iterators::register(&mut natives);
    stamps::register(&mut natives);
    natives.of_class("LevelInfo").add("GetLocalPlayerController", |world: &mut World, _: ObjId| {
        world.local_controller().unwrap_or_default()
    });
    natives.of_class("PlayerController").add(
        "SetViewTarget",
        |world: &mut World, this: ObjId, target: ObjId| {
            world.set(this, world.host.bindings.controller.view_target, target);
        },
    );
    natives
}

fn life_cycle(natives: &mut Natives<Engine>) {
    natives.add(
        "Spawn",
        |world: &mut World,
         this: ObjId,
         class: ObjId,
         owner: ObjId,
         tag: Name,
         location: Option<Vector>,
         rotation: Option<Rotator>| {
            let vars = world.host.bindings.actor;
            let location = location.unwrap_or_else(|| world.get(this, vars.location));
            let rotation = rotation.unwrap_or_else(|| world.get(this, vars.rotation));
            let request = SpawnRequest {
                owner,
                instigator: world.get(this, vars.instigator),
                tag,
                location,
                rotation,
                ..SpawnRequest::default()
            };
            let actor = world.spawn_for_script(class, request).unwrap_or_default();
            world.observe(|world| {
                Observation::Spawned(actor, world.heap.name_text(this).into_owned())
            });
            actor
        },
    );
    natives.add("Destroy", |world: &mut World, this: ObjId| world.destroy(this));
    natives.add("Error", |world: &mut World, this: ObjId, text: Str| {
        world.warn(|heap| heap.strings.get(text).to_owned());
        world.destroy(this);
    });
    natives.add("SetOwner", |world: &mut World, this: ObjId, owner: ObjId| {
        world.set_owner(this, owner)
    });
    natives.add("Sleep", |world: &mut World, this: ObjId, seconds: f32| {
        world.sleep(this, duration(seconds))
    });
    natives.add("SetTimer", |world: &mut World, this: ObjId, rate: f32, loops: bool| {
        world.set_timer(this, rate, loops)
    });
    natives.add("TraceEvent", |world: &mut World, this: ObjId, event: Name| {
        if event != Name::NONE {
            world.trace(EventKind::Event, this, |heap| {
                EventData::Trigger(heap.names.text(event).to_owned())
            })
        }
    });
    natives.add("PredictionKey", |world: &mut World, _: ObjId| world.prediction_key() as i32);
    natives.add("PredictionTime", |world: &mut World, _: ObjId| world.prediction_time().as_float());
    natives.add("SharedRand", |world: &mut World, this: ObjId, limit: i32| {
        world.shared_random(this, limit)
    });
}

fn appearance(natives: &mut Natives<Engine>) {
    natives.add("SetDrawScale", |world: &mut World, this: ObjId, scale: f32| {
        world.set(this, world.host.bindings.actor.draw_scale, scale)
    });
    natives.add("SetDrawScale3D", |world: &mut World, this: ObjId, scale: Vector| {
        world.set(this, world.host.bindings.actor.draw_scale_3d, scale)
    });
    natives.add("SetDrawType", |world: &mut World, this: ObjId, kind: u8| {
        world.set(this, world.host.bindings.actor.draw_type, kind)
    });
    natives.add("SetStaticMesh", |world: &mut World, this: ObjId, mesh: ObjId| {
        world.set(this, world.host.bindings.actor.static_mesh, mesh)
    });
    natives.add("LinkMesh", |world: &mut World, this: ObjId, mesh: ObjId| {
        world.set(this, world.host.bindings.actor.mesh, mesh)
    });
}

fn movement(natives: &mut Natives<Engine>) {
    natives.add("SetPhysics", |world: &mut World, this: ObjId, physics: u8| {
        world.set_physics(this, physics)
    });
    natives.add("SetLocation", |world: &mut World, this: ObjId, location: Vector| {
        world.can_move(this) && world.teleport(this, location)
    });
    for name in ["Move", "MoveSmooth"] {
        natives.add(name, |world: &mut World, this: ObjId, delta: Vector| {
            world.can_move(this) && world.sweep_move(this, delta).is_none()
        });
    }
    natives.add("SetRotation", |world: &mut World, this: ObjId, rotation: Rotator| {
        world.set(this, world.host.bindings.actor.rotation, rotation);
        true
    });
    natives.add(
        "SetCollision",
        |world: &mut World,
         this: ObjId,
         collides: Option<bool>,
         blocks: Option<bool>,
         blocks_players: Option<bool>| {
            let vars = world.host.bindings.actor;
            for (var, value) in [
                (vars.collides, collides),
                (vars.blocks, blocks),
                (vars.blocks_players, blocks_players),
            ] {
                if let Some(value) = value {
                    world.set(this, var, value);
                }
            }
            world.collision_changed(this);
        },
    );
    natives.add("SetCollisionSize", |world: &mut World, this: ObjId, radius: f32, height: f32| {
        world.set(this, world.host.bindings.actor.radius, radius);
        world.set(this, world.host.bindings.actor.height, height);
        world.collision_changed(this);
        true
    });
    // It tests only against level geometry, which only an embedding game supplies.
    natives.add(
        "FastTrace",
        |world: &mut World, this: ObjId, end: Vector, start: Option<Vector>| {
            let start =
                start.unwrap_or_else(|| world.get(this, world.host.bindings.actor.location));
            world.traced_geometry(start, end, Vector::ZERO).is_none()
        },
    );
    natives.add("Trace", trace);
    natives.add(
        "RewindTrace",
        |world: &mut World,
         this: ObjId,
         location: Out<Vector>,
         normal: Out<Vector>,
         end: Vector,
         start: Option<Vector>,
         hits_actors: bool,
         extent: Vector| {
            world.as_caller_saw(|world| {
                trace(world, this, location, normal, end, start, hits_actors, extent)
            })
        },
    );
}

/// `Trace`: the first actor on the line that blocks or is a projectile target, or else the level.
#[expect(clippy::too_many_arguments, reason = "the script's signature")]
fn trace(
    world: &mut World,
    this: ObjId,
    location: Out<Vector>,
    normal: Out<Vector>,
    end: Vector,
    start: Option<Vector>,
    hits_actors: bool,
    extent: Vector,
) -> ObjId {
    let vars = world.host.bindings.actor;
    let start = start.unwrap_or_else(|| world.get(this, vars.location));
    let hits = if hits_actors { world.trace_hits(this, start, end, extent) } else { Hits::new() };
    world.charge_for_search();
    let hit = hits.into_iter().find(|hit| {
        world.get(hit.actor, vars.blocks) || world.get(hit.actor, vars.projectile_target)
    });
    let wall = world.traced_geometry(start, end, extent);
    let hit = Hit::nearest(hit.into_iter().chain(wall));
    location.set(world, hit.map_or(Vector::ZERO, |hit| start + (end - start) * hit.part as f32));
    normal.set(world, hit.map_or(Vector::ZERO, |hit| hit.normal));
    hit.map_or(ObjId::NONE, |hit| hit.actor)
}

/// Plays an animation from now, and forwards it if this is in a prediction window.
fn play(request: AnimRequest, world: &mut World, actor: ObjId) -> bool {
    world.charge_work(work::ENGINE_CALL);
    let to_forward = world.is_in_window().then(|| request.clone());
    let has_started = world.play_animation(actor, request, world.moment_of(actor));
    if has_started && let Some(request) = to_forward {
        world.forward_animation(actor, request);
    }
    has_started
}

fn animations(natives: &mut Natives<Engine>) {
    let describe =
        |world: &World, sequence: Name, rate: f32, tween: f32, channel: i32, style: AnimStyle| {
            AnimRequest { sequence: world.name_text(sequence).into(), channel, rate, tween, style }
        };
    for (name, style) in [("PlayAnim", AnimStyle::Once), ("LoopAnim", AnimStyle::Loop)] {
        natives.add(
            name,
            move |world: &mut World,
                  this: ObjId,
                  sequence: Name,
                  rate: f32,
                  tween: f32,
                  channel: i32| {
                play(describe(world, sequence, rate, tween, channel, style), world, this)
            },
        );
    }
    natives.add(
        "TweenAnim",
        move |world: &mut World, this: ObjId, sequence: Name, time: f32, channel: i32| {
            play(describe(world, sequence, 1.0, time, channel, AnimStyle::Tween), world, this)
        },
    );
    natives.add("HasAnim", |world: &mut World, this: ObjId, sequence: Name| {
        world.animation_length(this, world.name_text(sequence)).is_some()
    });
    natives.add("IsAnimating", |world: &mut World, this: ObjId, channel: i32| {
        world.playing(this, channel).is_some()
    });
    natives.add("FinishAnim", |world: &mut World, this: ObjId, channel: i32| {
        world.finish_animation(this, channel)
    });
    natives.add("AnimStopLooping", |world: &mut World, this: ObjId, channel: i32| {
        world.stop_looping(this, channel)
    });
    natives.add("StopAnimating", |world: &mut World, this: ObjId| world.stop_animating(this));
    natives.add(
        "GetAnimParams",
        |world: &mut World,
         this: ObjId,
         channel: i32,
         sequence: Out<Name>,
         played: Out<f32>,
         rate: Out<f32>| {
            let channel = world.activity(this).and_then(|activity| activity.channels.get(channel));
            let name = channel.map_or(String::new(), |channel| channel.sequence().to_owned());
            let (part, speed) =
                channel.map_or((0.0, 0.0), |channel| channel.progress_and_rate(world.clocks()));
            let name = world.heap.names.intern(&name);
            sequence.set(world, name);
            played.set(world, part);
            rate.set(world, speed);
        },
    );
}

fn sounds(natives: &mut Natives<Engine>) {
    for (name, audience) in
        [("PlaySound", Audience::UnlessSimulated), ("PlayOwnedSound", Audience::NotOwner)]
    {
        natives.add(
            name,
            move |world: &mut World,
                  this: ObjId,
                  sound: ObjId,
                  number: u8,
                  _: f32,
                  gives_way: bool,
                  radius: f32| {
                world.play_sound(this, sound, SoundSlot { number, gives_way }, radius, audience)
            },
        );
    }
    natives.add("GetSoundDuration", |world: &mut World, _: ObjId, sound: ObjId| {
        world.sound_path(sound).map_or(0.0, |path| world.host.setup.assets.sound(&path).as_float())
    });
}
