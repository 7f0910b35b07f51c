//! What a game's own `Engine` expects of the engine around it, beyond what ours needs: a level
//! with a zone, a volume and a floor, a game that logs its players in, and bases.
//!
//! Each part applies only if the scripts declare what it needs, so the built-in `Engine` has none.

mod bases;
mod level;
mod login;
mod natives;

pub use natives::register;

use crate::heap::math::{Rotator, Vector};
use crate::heap::{ArrayId, ObjId, Str, Var};
use crate::schema::{ClassId, Schema};
use crate::source::Name;
use crate::vm::Event;

use super::World;

/// Declares `Hosted`, with a field for each member listed under the name of its class.
macro_rules! optional_members {
    ($($class:literal { $($field:ident: $ty:ty = $name:literal,)* })*) => {
        /// The optional members of package `Engine`. Each is `None` unless it has this type.
        #[derive(Clone, Copy, Default)]
        pub struct Hosted {
            classes: HostedClasses,
            /// `Region.Zone` of `Actor`.
            zone: Option<Var<ObjId>>,
            /// `PendingAdjustment.TimeStamp` of `PlayerController`.
            adjustment_stamp: Option<Var<f32>>,
            $($($field: Option<$ty>,)*)*
        }

        impl Hosted {
            pub fn find(schema: &Schema) -> Hosted {
                let class = |name: &str| {
                    let found = schema.class_by_path(&format!("Engine.{name}"), None);
                    found.filter(|_| schema.foreign_engine)
                };
                Hosted {
                    classes: HostedClasses::find(class),
                    zone: class("Actor")
                        .and_then(|actor| Var::bind_member(schema, actor, "Region", "Zone")),
                    adjustment_stamp: class("PlayerController").and_then(|controller| {
                        Var::bind_member(schema, controller, "PendingAdjustment", "TimeStamp")
                    }),
                    $($(
                        $field: class($class).and_then(|class| <$ty>::bind(schema, class, $name)),
                    )*)*
                }
            }
        }
    };
}

optional_members! {
    "Actor" {
        outer: Var<ObjId> = "Outer",
        physics_volume: Var<ObjId> = "PhysicsVolume",
        level_object: Var<ObjId> = "XLevel",
        pending_delete: Var<bool> = "bPendingDelete",
        base: Var<ObjId> = "Base",
        attached: Var<ArrayId> = "Attached",
        bone: Var<Name> = "AttachmentBone",
        relative_location: Var<Vector> = "RelativeLocation",
        relative_rotation: Var<Rotator> = "RelativeRotation",
        base_change: Event<()> = "BaseChange",
        attach: Event<(ObjId,)> = "Attach",
        detach: Event<(ObjId,)> = "Detach",
    }
    "LevelInfo" {
        begun_play: Var<bool> = "bBegunPlay",
        startup: Var<bool> = "bStartup",
        controllers: Var<ObjId> = "ControllerList",
        navigation_points: Var<ObjId> = "NavigationPointList",
    }
    "NavigationPoint" {
        next_point: Var<ObjId> = "nextNavigationPoint",
    }
    "GameInfo" {
        controller_class: Var<ObjId> = "PlayerControllerClass",
        pre_login: Event<(Str, Str, Str, Str)> = "PreLogin",
        login: Event<(Str, Str, Str), ObjId> = "Login",
        restart_player: Event<(ObjId,)> = "RestartPlayer",
    }
    "Pawn" {
        head_volume: Var<ObjId> = "HeadVolume",
        hearing: Var<f32> = "HearingThreshold",
    }
    "Controller" {
        pawn: Var<ObjId> = "Pawn",
        hear_noise: Event<(f32, ObjId)> = "HearNoise",
        next_controller: Var<ObjId> = "nextController",
        pawn_class: Var<ObjId> = "PawnClass",
    }
    "PlayerController" {
        player: Var<ObjId> = "Player",
        init_input: Event<()> = "InitInputSystem",
        player_tick: Event<(f32,)> = "PlayerTick",
        send_adjustment: Event<()> = "SendClientAdjustment",
    }
    "Player" {
        player_actor: Var<ObjId> = "Actor",
        net_speed: Var<i32> = "CurrentNetSpeed",
    }
}

/// The optional classes of package `Engine`.
#[derive(Clone, Copy, Default)]
struct HostedClasses {
    level_object: Option<ClassId>,
    volume: Option<ClassId>,
    navigation_point: Option<ClassId>,
    player_start: Option<ClassId>,
    viewport: Option<ClassId>,
    connection: Option<ClassId>,
}

impl HostedClasses {
    fn find(class: impl Fn(&str) -> Option<ClassId>) -> HostedClasses {
        HostedClasses {
            level_object: class("Level"),
            volume: class("DefaultPhysicsVolume"),
            navigation_point: class("NavigationPoint"),
            player_start: class("PlayerStart"),
            viewport: class("Viewport"),
            connection: class("NetConnection"),
        }
    }
}

impl World {
    fn hosted(&self) -> &Hosted {
        &self.host.bindings.hosted
    }

    /// Sets a variable that the game may not have.
    fn set_optional<T: crate::heap::Words>(
        &mut self,
        object: ObjId,
        var: Option<Var<T>>,
        value: T,
    ) {
        if let Some(var) = var {
            self.set(object, var, value);
        }
    }

    /// The object that a variable refers to, if the game has that variable.
    fn get_optional(&self, object: ObjId, var: Option<Var<ObjId>>) -> Option<ObjId> {
        self.heap.get_live(object, var?)
    }
}
