//! Finds the classes, variables and events of a game's own scripts, by name.
//!
//! Games differ, so each is optional: it is `None` unless the scripts declare it with the expected
//! type. Each subject lists its own with [`optional_members`]. [`Members`] has those of the level,
//! of logins and of bases, which several files use.

use crate::heap::math::{Rotator, Vector};
use crate::heap::{ArrayId, BoundVar, ObjId, Str, Words};
use crate::schema::{ClassId, Schema};
use crate::source::Name;
use crate::vm::{EventArguments, ScriptEvent, work};
use crate::world::World;

/// Declares a struct with an optional field for each member listed under the name of its class.
/// A class is of package `Engine`, unless it is written as `Package.Class`.
macro_rules! optional_members {
    ($(#[$doc:meta])* $group:ident;
     $($class:literal { $($field:ident: $ty:ty = $name:literal,)* })*) => {
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub struct $group { $($(pub $field: Option<$ty>,)*)* }

        impl $group {
            pub fn find(schema: &$crate::schema::Schema) -> $group {
                $group { $($(
                    $field: $crate::hosted::members::game_class(schema, $class).and_then(|class| {
                        $crate::hosted::members::BindableMember::find(schema, class, $name)
                    }),
                )*)* }
            }
        }
    };
}
pub(super) use optional_members;

/// A class of a game's own scripts. On the built-in packages there is none.
pub fn game_class(schema: &Schema, name: &str) -> Option<ClassId> {
    let path = if name.contains('.') { name.to_owned() } else { format!("Engine.{name}") };
    schema.class_by_path(&path, None).filter(|_| schema.foreign_engine)
}

/// Something that can be found by name in a class.
pub trait BindableMember: Sized {
    fn find(schema: &Schema, class: ClassId, name: &str) -> Option<Self>;
}

/// A variable. Its name may go on to a member or an element, as in `Region.Zone` or `FireMode[1]`.
impl<T: Words> BindableMember for BoundVar<T> {
    fn find(schema: &Schema, class: ClassId, name: &str) -> Option<BoundVar<T>> {
        if let Some((name, member)) = name.split_once('.') {
            BoundVar::bind_member(schema, class, name, member)
        } else if let Some((name, index)) = name.trim_end_matches(']').split_once('[') {
            BoundVar::bind_element(schema, class, name, index.parse().ok()?)
        } else {
            BoundVar::bind(schema, class, name)
        }
    }
}

impl<A: EventArguments, R: Words> BindableMember for ScriptEvent<A, R> {
    fn find(schema: &Schema, class: ClassId, name: &str) -> Option<ScriptEvent<A, R>> {
        ScriptEvent::bind(schema, class, name)
    }
}

/// The class itself, which is listed under the name `self`.
impl BindableMember for ClassId {
    fn find(_: &Schema, class: ClassId, _: &str) -> Option<ClassId> {
        Some(class)
    }
}

optional_members! {
    /// The members that are not particular to one subject.
    Members;
    "Actor" {
        zone: BoundVar<ObjId> = "Region.Zone",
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
    "Level" {
        level_class: ClassId = "self",
    }
    "PhysicsVolume" {
        gravity: BoundVar<Vector> = "Gravity",
    }
    "DefaultPhysicsVolume" {
        volume_class: ClassId = "self",
    }
    "PlayerStart" {
        start_class: ClassId = "self",
    }
    "Viewport" {
        viewport_class: ClassId = "self",
    }
    "NetConnection" {
        connection_class: ClassId = "self",
    }
    "NavigationPoint" {
        point_class: ClassId = "self",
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
    }
    "Player" {
        player_actor: BoundVar<ObjId> = "Actor",
        net_speed: BoundVar<i32> = "CurrentNetSpeed",
    }
}

impl World {
    /// Sets a variable that the game may not have.
    pub(super) fn set_optional<T: Words>(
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
    pub(super) fn get_optional(
        &self,
        object: ObjId,
        var: Option<BoundVar<ObjId>>,
    ) -> Option<ObjId> {
        self.heap.get_live(object, var?)
    }

    /// Reads a variable. It is zero if the game does not have it.
    pub(super) fn get_or_zero<T: Words + Default>(
        &self,
        object: ObjId,
        var: Option<BoundVar<T>>,
    ) -> T {
        var.map_or_else(T::default, |var| self.get(object, var))
    }

    /// Calls an event that the game may not have. Without it the result is zero.
    #[inline]
    pub(super) fn fire_optional<A: EventArguments, R: Words + Default>(
        &mut self,
        object: ObjId,
        event: Option<ScriptEvent<A, R>>,
        arguments: A,
    ) -> R {
        event.map_or_else(R::default, |event| self.fire(object, event, arguments))
    }

    /// Whether an object is of a class that the game may not have.
    pub(super) fn is_of(&self, object: ObjId, class: Option<ClassId>) -> bool {
        class.is_some_and(|class| self.heap.is_a(object, class))
    }

    /// Reads a variable by its name. It is zero if `object` is `None`, or has no such variable.
    ///
    /// This is for natives that are seldom called. The others bind their variables once, with
    /// [`optional_members`].
    pub(super) fn get_named<T: Words>(&mut self, object: ObjId, name: &str) -> T {
        match self.find_named(object, name) {
            Some(var) => self.get(object, var),
            None => T::read(&vec![0; T::WIDTH]),
        }
    }

    /// Writes a variable by its name, if `object` has one of that name and type.
    pub(super) fn set_named<T: Words>(&mut self, object: ObjId, name: &str, value: T) {
        let var = self.find_named(object, name);
        self.set_optional(object, var, value);
    }

    pub(super) fn find_named<T: Words>(
        &mut self,
        object: ObjId,
        name: &str,
    ) -> Option<BoundVar<T>> {
        self.charge_work(work::ENGINE_CALL);
        let class = self.heap.class_of(self.heap.live(object)?);
        BoundVar::bind(self.schema(), class, name)
    }
}
