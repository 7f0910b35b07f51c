//! The classes, variables and events that the engine itself uses.
//!
//! Each is found by name and checked by type when a program is linked, and none has a fixed offset.
//! That is what lets a game's own `Engine` take the place of ours. Everything here is required, and
//! what is optional is in `hosted`.

use super::hosted::Hosted;
use crate::heap::math::{Rotator, Vector};
use crate::heap::{ArrayId, ObjId, Str, Var};
use crate::schema::{ClassId, Flags, Schema};
use crate::source::{Code, Diagnostic, Name};
use crate::vm::Event;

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
        level: Var<ObjId> = "Level",
        owner: Var<ObjId> = "Owner",
        instigator: Var<ObjId> = "Instigator",
        tag: Var<Name> = "Tag",
        life_span: Var<f32> = "LifeSpan",
        is_static: Var<bool> = "bStatic",
        no_delete: Var<bool> = "bNoDelete",
        delete_me: Var<bool> = "bDeleteMe",
        hidden: Var<bool> = "bHidden",
        timer_rate: Var<f32> = "TimerRate",
        timer_loops: Var<bool> = "bTimerLoop",
        timer_counter: Var<f32> = "TimerCounter",
        catching_up: Var<bool> = "bCatchingUp",
        spawn_key: Var<i32> = "SpawnKey",

        location: Var<Vector> = "Location",
        rotation: Var<Rotator> = "Rotation",
        velocity: Var<Vector> = "Velocity",
        acceleration: Var<Vector> = "Acceleration",
        physics: Var<u8> = "Physics",
        movable: Var<bool> = "bMovable",
        bounces: Var<bool> = "bBounce",
        rotates_to_desired: Var<bool> = "bRotateToDesired",
        fixed_rotation_dir: Var<bool> = "bFixedRotationDir",
        rotation_rate: Var<Rotator> = "RotationRate",
        desired_rotation: Var<Rotator> = "DesiredRotation",

        collides: Var<bool> = "bCollideActors",
        blocks: Var<bool> = "bBlockActors",
        blocks_players: Var<bool> = "bBlockPlayers",
        projectile_target: Var<bool> = "bProjTarget",
        radius: Var<f32> = "CollisionRadius",
        height: Var<f32> = "CollisionHeight",
        touching: Var<ArrayId> = "Touching",

        draw_type: Var<u8> = "DrawType",
        draw_scale: Var<f32> = "DrawScale",
        draw_scale_3d: Var<Vector> = "DrawScale3D",
        mesh: Var<ObjId> = "Mesh",
        static_mesh: Var<ObjId> = "StaticMesh",
        ambient_sound: Var<ObjId> = "AmbientSound",
        sound_radius: Var<f32> = "TransientSoundRadius",

        role: Var<u8> = "Role",
        remote_role: Var<u8> = "RemoteRole",
        client_authoritative: Var<bool> = "bClientAuthoritative",
        always_relevant: Var<bool> = "bAlwaysRelevant",
        only_relevant_to_owner: Var<bool> = "bOnlyRelevantToOwner",
        cull_distance_squared: Var<f32> = "NetCullDistanceSquared",
        net_update_time: Var<f32> = "NetUpdateTime",
        net_update_frequency: Var<f32> = "NetUpdateFrequency",
        net_priority: Var<f32> = "NetPriority",
        net_temporary: Var<bool> = "bNetTemporary",
        net_initial_rotation: Var<bool> = "bNetInitialRotation",
        net_initial: Var<bool> = "bNetInitial",
        net_owner: Var<bool> = "bNetOwner",
        net_dirty: Var<bool> = "bNetDirty",
        net_notify: Var<bool> = "bNetNotify",
        client_trigger: Var<bool> = "bClientTrigger",
        tear_off: Var<bool> = "bTearOff",
    }

    ActorEvents {
        pre_begin_play: Event<()> = "PreBeginPlay",
        begin_play: Event<()> = "BeginPlay",
        post_begin_play: Event<()> = "PostBeginPlay",
        post_net_begin_play: Event<()> = "PostNetBeginPlay",
        set_initial_state: Event<()> = "SetInitialState",
        destroyed: Event<()> = "Destroyed",
        gained_child: Event<(ObjId,)> = "GainedChild",
        lost_child: Event<(ObjId,)> = "LostChild",
        tick: Event<(f32,)> = "Tick",
        timer: Event<()> = "Timer",
        anim_end: Event<(i32,)> = "AnimEnd",
        touch: Event<(ObjId,)> = "Touch",
        untouch: Event<(ObjId,)> = "UnTouch",
        bump: Event<(ObjId,)> = "Bump",
        encroaching_on: Event<(ObjId,), bool> = "EncroachingOn",
        encroached_by: Event<(ObjId,)> = "EncroachedBy",
        hit_wall: Event<(Vector, ObjId)> = "HitWall",
        landed: Event<(Vector,)> = "Landed",
        fell_out_of_world: Event<()> = "FellOutOfWorld",
        ended_rotation: Event<()> = "EndedRotation",
        client_trigger: Event<()> = "ClientTrigger",
        post_net_receive: Event<()> = "PostNetReceive",
        replicated_event: Event<(Name,)> = "ReplicatedEvent",
        torn_off: Event<()> = "TornOff",
        prediction_accepted: Event<(Name, i32)> = "PredictionAccepted",
        prediction_rejected: Event<(Name, i32)> = "PredictionRejected",
    }

    LevelMembers {
        time_seconds: Var<f32> = "TimeSeconds",
        server_time: Var<f32> = "ServerTime",
        net_mode: Var<u8> = "NetMode",
        game: Var<ObjId> = "Game",
        gravity: Var<f32> = "DefaultGravity",
        kill_z: Var<f32> = "KillZ",
    }

    GameMembers {
        replication_info: Var<ObjId> = "GameReplicationInfo",
        replication_info_class: Var<ObjId> = "GameReplicationInfoClass",
        player_count: Var<i32> = "NumPlayers",
        init_game: Event<(Str,)> = "InitGame",
        post_login: Event<(ObjId,)> = "PostLogin",
        logout: Event<(ObjId,)> = "Logout",
    }

    ControllerMembers {
        pawn: Var<ObjId> = "Pawn",
        info: Var<ObjId> = "PlayerReplicationInfo",
        info_class: Var<ObjId> = "PlayerReplicationInfoClass",
        game_info: Var<ObjId> = "GameReplicationInfo",
        view_target: Var<ObjId> = "ViewTarget",
        possess: Event<(ObjId,)> = "Possess",
    }

    PlayerInfoMembers {
        name: Var<Str> = "PlayerName",
        id: Var<i32> = "PlayerID",
    }

    ProjectileMembers {
        max_speed: Var<f32> = "MaxSpeed",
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
    pub hosted: Hosted,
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
            hosted: Hosted::find(schema),
        })
    }
}
