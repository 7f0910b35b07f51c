//! What a game's own `Engine` expects of the engine around it, beyond what ours needs: a level
//! with a zone, a volume and a floor, a game that logs its players in, and bases.
//!
//! Each part applies only if the scripts declare what it needs, so the built-in `Engine` has none.

mod bases;
mod date;
mod level;
mod login;
mod natives;

pub use natives::register;

use crate::heap::math::{Rotator, Vector};
use crate::heap::{ArrayId, BoundVar, ObjId, Str};
use crate::schema::{ClassId, Schema};
use crate::source::Name;
use crate::vm::ScriptEvent;

use super::World;

/// Declares `Hosted`, with a field for each member listed under the name of its class.
macro_rules! optional_members {
    ($($class:literal { $($field:ident: $ty:ty = $name:literal,)* })*) => {
        /// The optional members of package `Engine`. Each is `None` unless it has this type.
        #[derive(Clone, Copy, Default)]
        pub struct Hosted {
            classes: HostedClasses,
            /// `Region.Zone` of `Actor`.
            zone: Option<BoundVar<ObjId>>,
            /// `PendingAdjustment.TimeStamp` of `PlayerController`.
            adjustment_stamp: Option<BoundVar<f32>>,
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
                        .and_then(|actor| BoundVar::bind_member(schema, actor, "Region", "Zone")),
                    adjustment_stamp: class("PlayerController").and_then(|controller| {
                        BoundVar::bind_member(schema, controller, "PendingAdjustment", "TimeStamp")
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
        outer: BoundVar<ObjId> = "Outer",
        physics_volume: BoundVar<ObjId> = "PhysicsVolume",
        level_object: BoundVar<ObjId> = "XLevel",
        pending_delete: BoundVar<bool> = "bPendingDelete",
        base: BoundVar<ObjId> = "Base",
        attached: BoundVar<ArrayId> = "Attached",
        bone: BoundVar<Name> = "AttachmentBone",
        relative_location: BoundVar<Vector> = "RelativeLocation",
        relative_rotation: BoundVar<Rotator> = "RelativeRotation",
        zone_change: ScriptEvent<(ObjId,)> = "ZoneChange",
        volume_change: ScriptEvent<(ObjId,)> = "PhysicsVolumeChange",
        base_change: ScriptEvent<()> = "BaseChange",
        attach: ScriptEvent<(ObjId,)> = "Attach",
        detach: ScriptEvent<(ObjId,)> = "Detach",
    }
    "LevelInfo" {
        begun_play: BoundVar<bool> = "bBegunPlay",
        startup: BoundVar<bool> = "bStartup",
        controllers: BoundVar<ObjId> = "ControllerList",
        navigation_points: BoundVar<ObjId> = "NavigationPointList",
        year: BoundVar<i32> = "Year",
        month: BoundVar<i32> = "Month",
        day: BoundVar<i32> = "Day",
        day_of_week: BoundVar<i32> = "DayOfWeek",
        hour: BoundVar<i32> = "Hour",
        minute: BoundVar<i32> = "Minute",
        second: BoundVar<i32> = "Second",
        millisecond: BoundVar<i32> = "Millisecond",
        engine_version: BoundVar<Str> = "EngineVersion",
        oldest_net_version: BoundVar<Str> = "MinNetVersion",
        tripwire_version: BoundVar<Str> = "ROVersion",
    }
    "NavigationPoint" {
        next_point: BoundVar<ObjId> = "nextNavigationPoint",
    }
    "GameInfo" {
        controller_class: BoundVar<ObjId> = "PlayerControllerClass",
        pre_login: ScriptEvent<(Str, Str, Str, Str)> = "PreLogin",
        login: ScriptEvent<(Str, Str, Str), ObjId> = "Login",
        restart_player: ScriptEvent<(ObjId,)> = "RestartPlayer",
    }
    "Pawn" {
        head_volume: BoundVar<ObjId> = "HeadVolume",
        hearing: BoundVar<f32> = "HearingThreshold",
    }
    "Controller" {
        pawn: BoundVar<ObjId> = "Pawn",
        hear_noise: ScriptEvent<(f32, ObjId)> = "HearNoise",
        next_controller: BoundVar<ObjId> = "nextController",
        pawn_class: BoundVar<ObjId> = "PawnClass",
    }
    "PlayerController" {
        player: BoundVar<ObjId> = "Player",
        init_input: ScriptEvent<()> = "InitInputSystem",
        player_tick: ScriptEvent<(f32,)> = "PlayerTick",
        send_adjustment: ScriptEvent<()> = "SendClientAdjustment",
    }
    "Player" {
        player_actor: BoundVar<ObjId> = "Actor",
        net_speed: BoundVar<i32> = "CurrentNetSpeed",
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
        var: Option<BoundVar<T>>,
        value: T,
    ) {
        if let Some(var) = var {
            self.set(object, var, value);
        }
    }

    /// The object that a variable refers to, if the game has that variable.
    fn get_optional(&self, object: ObjId, var: Option<BoundVar<ObjId>>) -> Option<ObjId> {
        self.heap.get_live(object, var?)
    }
}
