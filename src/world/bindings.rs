//! The classes, variables and events that the engine itself uses.
//!
//! Each is found by name and checked by type when a program is linked, and none has a fixed offset.
//! That is what lets a game's own `Engine` take the place of ours. All are required but those of
//! [`OptionalMembers`].

use crate::heap::math::{Rotator, Vector};
use crate::heap::{ArrayId, BoundVar, ObjId, Str};
use crate::schema::{ClassId, Flags, Schema};
use crate::source::{Code, Diagnostic, Name};
use crate::vm::ScriptEvent;

type BindResult<T> = Result<T, Box<Diagnostic>>;

/// The error for an `Engine` that lacks `what`, placed at `class`.
fn lacking(schema: &Schema, class: ClassId, what: String) -> Box<Diagnostic> {
    let origin = schema[class].origin;
    Box::new(Diagnostic::new(
        Code::EngineMismatch,
        &schema[origin.source],
        origin.span,
        format!("to run scripts, the engine needs {what}"),
    ))
}

/// Declares structs of typed variables and events, each with a `find` that binds them in a class.
macro_rules! members {
    ($($group:ident { $($field:ident: $ty:ty = $name:literal,)* })*) => {$(
        #[derive(Clone, Copy)]
        pub struct $group { $(pub $field: $ty,)* }

        impl $group {
            fn find(schema: &Schema, class: ClassId) -> BindResult<$group> {
                let missing = |name: &str| {
                    let owner = schema.class_name(class);
                    lacking(schema, class, format!("`{owner}.{name}`, as UT2004 declares it"))
                };
                Ok($group {
                    $($field: <$ty>::bind(schema, class, $name).ok_or_else(|| missing($name))?,)*
                })
            }
        }
    )*};
}

members! {
    ActorVars {
        level: BoundVar<ObjId> = "Level",
        owner: BoundVar<ObjId> = "Owner",
        instigator: BoundVar<ObjId> = "Instigator",
        tag: BoundVar<Name> = "Tag",
        life_span: BoundVar<f32> = "LifeSpan",
        is_static: BoundVar<bool> = "bStatic",
        no_delete: BoundVar<bool> = "bNoDelete",
        delete_me: BoundVar<bool> = "bDeleteMe",
        hidden: BoundVar<bool> = "bHidden",
        timer_rate: BoundVar<f32> = "TimerRate",
        timer_loops: BoundVar<bool> = "bTimerLoop",
        timer_counter: BoundVar<f32> = "TimerCounter",
        catching_up: BoundVar<bool> = "bCatchingUp",
        spawn_key: BoundVar<i32> = "SpawnKey",

        location: BoundVar<Vector> = "Location",
        rotation: BoundVar<Rotator> = "Rotation",
        velocity: BoundVar<Vector> = "Velocity",
        acceleration: BoundVar<Vector> = "Acceleration",
        physics: BoundVar<u8> = "Physics",
        movable: BoundVar<bool> = "bMovable",
        bounces: BoundVar<bool> = "bBounce",
        rotates_to_desired: BoundVar<bool> = "bRotateToDesired",
        fixed_rotation_dir: BoundVar<bool> = "bFixedRotationDir",
        rotation_rate: BoundVar<Rotator> = "RotationRate",
        desired_rotation: BoundVar<Rotator> = "DesiredRotation",

        collides: BoundVar<bool> = "bCollideActors",
        blocks: BoundVar<bool> = "bBlockActors",
        blocks_players: BoundVar<bool> = "bBlockPlayers",
        projectile_target: BoundVar<bool> = "bProjTarget",
        radius: BoundVar<f32> = "CollisionRadius",
        height: BoundVar<f32> = "CollisionHeight",
        touching: BoundVar<ArrayId> = "Touching",

        draw_type: BoundVar<u8> = "DrawType",
        draw_scale: BoundVar<f32> = "DrawScale",
        draw_scale_3d: BoundVar<Vector> = "DrawScale3D",
        mesh: BoundVar<ObjId> = "Mesh",
        static_mesh: BoundVar<ObjId> = "StaticMesh",
        ambient_sound: BoundVar<ObjId> = "AmbientSound",
        sound_radius: BoundVar<f32> = "TransientSoundRadius",

        role: BoundVar<u8> = "Role",
        remote_role: BoundVar<u8> = "RemoteRole",
        client_authoritative: BoundVar<bool> = "bClientAuthoritative",
        always_relevant: BoundVar<bool> = "bAlwaysRelevant",
        only_relevant_to_owner: BoundVar<bool> = "bOnlyRelevantToOwner",
        cull_distance_squared: BoundVar<f32> = "NetCullDistanceSquared",
        net_update_time: BoundVar<f32> = "NetUpdateTime",
        net_update_frequency: BoundVar<f32> = "NetUpdateFrequency",
        net_priority: BoundVar<f32> = "NetPriority",
        net_temporary: BoundVar<bool> = "bNetTemporary",
        net_initial_rotation: BoundVar<bool> = "bNetInitialRotation",
        net_initial: BoundVar<bool> = "bNetInitial",
        net_owner: BoundVar<bool> = "bNetOwner",
        net_dirty: BoundVar<bool> = "bNetDirty",
        net_notify: BoundVar<bool> = "bNetNotify",
        client_trigger: BoundVar<bool> = "bClientTrigger",
        tear_off: BoundVar<bool> = "bTearOff",
    }

    ActorEvents {
        pre_begin_play: ScriptEvent<()> = "PreBeginPlay",
        begin_play: ScriptEvent<()> = "BeginPlay",
        post_begin_play: ScriptEvent<()> = "PostBeginPlay",
        post_net_begin_play: ScriptEvent<()> = "PostNetBeginPlay",
        set_initial_state: ScriptEvent<()> = "SetInitialState",
        destroyed: ScriptEvent<()> = "Destroyed",
        gained_child: ScriptEvent<(ObjId,)> = "GainedChild",
        lost_child: ScriptEvent<(ObjId,)> = "LostChild",
        tick: ScriptEvent<(f32,)> = "Tick",
        timer: ScriptEvent<()> = "Timer",
        anim_end: ScriptEvent<(i32,)> = "AnimEnd",
        touch: ScriptEvent<(ObjId,)> = "Touch",
        untouch: ScriptEvent<(ObjId,)> = "UnTouch",
        bump: ScriptEvent<(ObjId,)> = "Bump",
        encroaching_on: ScriptEvent<(ObjId,), bool> = "EncroachingOn",
        encroached_by: ScriptEvent<(ObjId,)> = "EncroachedBy",
        hit_wall: ScriptEvent<(Vector, ObjId)> = "HitWall",
        landed: ScriptEvent<(Vector,)> = "Landed",
        fell_out_of_world: ScriptEvent<()> = "FellOutOfWorld",
        ended_rotation: ScriptEvent<()> = "EndedRotation",
        client_trigger: ScriptEvent<()> = "ClientTrigger",
        post_net_receive: ScriptEvent<()> = "PostNetReceive",
        replicated_event: ScriptEvent<(Name,)> = "ReplicatedEvent",
        torn_off: ScriptEvent<()> = "TornOff",
        prediction_accepted: ScriptEvent<(Name, i32)> = "PredictionAccepted",
        prediction_rejected: ScriptEvent<(Name, i32)> = "PredictionRejected",
    }

    LevelMembers {
        time_seconds: BoundVar<f32> = "TimeSeconds",
        server_time: BoundVar<f32> = "ServerTime",
        net_mode: BoundVar<u8> = "NetMode",
        game: BoundVar<ObjId> = "Game",
        gravity: BoundVar<f32> = "DefaultGravity",
        kill_z: BoundVar<f32> = "KillZ",
    }

    GameMembers {
        replication_info: BoundVar<ObjId> = "GameReplicationInfo",
        replication_info_class: BoundVar<ObjId> = "GameReplicationInfoClass",
        player_count: BoundVar<i32> = "NumPlayers",
        init_game: ScriptEvent<(Str,)> = "InitGame",
        post_login: ScriptEvent<(ObjId,)> = "PostLogin",
        logout: ScriptEvent<(ObjId,)> = "Logout",
    }

    ControllerMembers {
        pawn: BoundVar<ObjId> = "Pawn",
        info: BoundVar<ObjId> = "PlayerReplicationInfo",
        info_class: BoundVar<ObjId> = "PlayerReplicationInfoClass",
        game_info: BoundVar<ObjId> = "GameReplicationInfo",
        view_target: BoundVar<ObjId> = "ViewTarget",
        possess: ScriptEvent<(ObjId,)> = "Possess",
    }

    PlayerInfoMembers {
        name: BoundVar<Str> = "PlayerName",
        id: BoundVar<i32> = "PlayerID",
    }

    ProjectileMembers {
        max_speed: BoundVar<f32> = "MaxSpeed",
    }
}

/// Declares `OptionalMembers`, with a field for each member listed under its class.
macro_rules! optional_members {
    ($($class:ident { $($field:ident: $ty:ty = $name:literal,)* })*) => {
        /// What the world's optional rules need. A rule holds only if the `Engine` in use declares
        /// its members, with these types.
        #[derive(Clone, Copy)]
        pub struct OptionalMembers { $($(pub $field: Option<$ty>,)*)* }

        impl OptionalMembers {
            fn find(schema: &Schema, classes: EngineClasses) -> OptionalMembers {
                OptionalMembers { $($($field: <$ty>::bind(schema, classes.$class, $name),)*)* }
            }
        }
    };
}

optional_members! {
    actor {
        blocks_zero_extent: BoundVar<bool> = "bBlockZeroExtentTraces",
        blocks_non_zero_extent: BoundVar<bool> = "bBlockNonZeroExtentTraces",
        collides_with_level: BoundVar<bool> = "bCollideWorld",
        high_detail: BoundVar<bool> = "bHighDetail",
        not_on_dedicated_server: BoundVar<bool> = "bNotOnDedServer",
        interpolates: BoundVar<bool> = "bNetInterpolate",
        always_ticks: BoundVar<bool> = "bAlwaysTick",
        pending_touch: BoundVar<ObjId> = "PendingTouch",
        post_touch: ScriptEvent<(ObjId,)> = "PostTouch",
        overlay_material: BoundVar<ObjId> = "OverlayMaterial",
        overlay_timer: BoundVar<f32> = "OverlayTimer",
        client_overlay_timer: BoundVar<f32> = "ClientOverlayTimer",
        client_overlay_counter: BoundVar<f32> = "ClientOverlayCounter",
    }
    level {
        interpolation_delay: BoundVar<f32> = "InterpolationDelay",
        fixed_interpolation_delay: BoundVar<f32> = "FixedInterpolationDelay",
        detail_mode: BoundVar<u8> = "DetailMode",
        drops_detail: BoundVar<bool> = "bDropDetail",
        pauser: BoundVar<ObjId> = "Pauser",
        pause_delay: BoundVar<f32> = "PauseDelay",
        replication_viewer: BoundVar<ObjId> = "ReplicationViewer",
        replication_view_target: BoundVar<ObjId> = "ReplicationViewTarget",
    }
}

/// The actor classes of `Engine` that the engine spawns or treats specially.
#[derive(Clone, Copy)]
pub struct EngineClasses {
    pub actor: ClassId,
    pub level: ClassId,
    pub game: ClassId,
    /// `GameReplicationInfo`, whereas `game` is `GameInfo`.
    pub game_info: ClassId,
    pub controller: ClassId,
    pub player_info: ClassId,
    pub pawn: ClassId,
    pub projectile: ClassId,
}

impl EngineClasses {
    /// A plain `Pawn` can be spawned even in a game whose own is abstract.
    pub fn is_abstract(&self, schema: &Schema, class: ClassId) -> bool {
        schema[class].flags.contains(Flags::ABSTRACT) && class != self.pawn
    }
}

/// All that the engine has found in one program.
#[derive(Clone, Copy)]
pub struct Bindings {
    pub classes: EngineClasses,
    pub actor: ActorVars,
    pub events: ActorEvents,
    pub level: LevelMembers,
    pub game: GameMembers,
    /// The members of `PlayerController`.
    pub controller: ControllerMembers,
    pub player_info: PlayerInfoMembers,
    pub projectile: ProjectileMembers,
    pub optional: OptionalMembers,
}

impl Bindings {
    pub fn find(schema: &Schema) -> BindResult<Bindings> {
        let class = |name: &str| {
            let found = schema
                .class_by_path(&format!("Engine.{name}"), None)
                .filter(|&class| schema.is_actor(class));
            found.ok_or_else(|| {
                lacking(schema, schema.core.object, format!("the actor class `Engine.{name}`"))
            })
        };
        let classes = EngineClasses {
            actor: class("Actor")?,
            level: class("LevelInfo")?,
            game: class("GameInfo")?,
            game_info: class("GameReplicationInfo")?,
            controller: class("PlayerController")?,
            player_info: class("PlayerReplicationInfo")?,
            pawn: class("Pawn")?,
            projectile: class("Projectile")?,
        };
        Ok(Bindings {
            classes,
            actor: ActorVars::find(schema, classes.actor)?,
            events: ActorEvents::find(schema, classes.actor)?,
            level: LevelMembers::find(schema, classes.level)?,
            game: GameMembers::find(schema, classes.game)?,
            controller: ControllerMembers::find(schema, classes.controller)?,
            player_info: PlayerInfoMembers::find(schema, classes.player_info)?,
            projectile: ProjectileMembers::find(schema, classes.projectile)?,
            optional: OptionalMembers::find(schema, classes),
        })
    }
}
