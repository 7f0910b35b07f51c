//! The engine's declarations that the rules are about.
//!
//! They are looked up by name, once, so the rules work on a game's `Engine` as well as on ours.

use crate::schema::{ClassId, FieldId, FuncId, Function, FunctionKind, Schema};
use crate::source::Name;

/// The events in which a new copy has none of its replicated values yet.
const START_UP: [&str; 3] = ["PreBeginPlay", "BeginPlay", "PostBeginPlay"];

/// The other events that a client calls on its copy unprompted.
const ROUTINE: [&str; 14] = [
    "PostNetBeginPlay",
    "SetInitialState",
    "Tick",
    "Timer",
    "AnimEnd",
    "BeginState",
    "EndState",
    "Destroyed",
    "WeaponTick",
    "RenderOverlays",
    "PostRender2D",
    "DrawHUD",
    "DrawWeaponInfo",
    "NewDrawWeaponInfo",
];

/// The events by which a client hears of an update.
const NOTIFICATIONS: [&str; 3] = ["PostNetReceive", "ClientTrigger", "ReplicatedEvent"];

/// The classes, variables, functions and names that the rules know. A game's engine may lack any
/// that is optional, which then matches nothing.
pub struct EngineItems {
    pub actor: ClassId,
    pub pawn: Option<ClassId>,
    pub controller: Option<ClassId>,
    pub player_controller: Option<ClassId>,
    pub game_info: Option<ClassId>,
    pub mutator: Option<ClassId>,
    pub hud: Option<ClassId>,
    pub score_board: Option<ClassId>,
    pub interaction: Option<ClassId>,
    pub game_rules: Option<ClassId>,

    pub role: FieldId,
    pub remote_role: FieldId,
    pub owner: Option<FieldId>,
    pub instigator: Option<FieldId>,
    pub is_static: Option<FieldId>,
    pub no_delete: Option<FieldId>,
    pub net_notify: Option<FieldId>,
    pub tear_off: Option<FieldId>,
    pub initial_state: Option<FieldId>,
    pub net_mode: Option<FieldId>,
    pub game: Option<FieldId>,
    pub controller_list: Option<FieldId>,
    pub time_seconds: Option<FieldId>,
    pub mutator_class: Option<FieldId>,
    pub add_to_server_packages: Option<FieldId>,

    pub spawn: Option<FuncId>,
    pub rand: Option<FuncId>,
    pub set_timer: Option<FuncId>,
    pub set_owner: Option<FuncId>,
    pub goto_state: Option<FuncId>,
    pub goto_state_since: Option<FuncId>,
    pub add_to_package_map: Option<FuncId>,

    /// The natives that move an actor.
    pub moves: Vec<FuncId>,
    pub tick: Option<Name>,
    pub timer: Option<Name>,
    pub replicated_event: Option<Name>,
    pub post_net_receive: Option<Name>,
    pub get_local_player_controller: Option<Name>,
    start_up: Vec<Name>,
    routine: Vec<Name>,
    notifications: Vec<Name>,
}

impl EngineItems {
    pub fn find(schema: &Schema) -> Option<EngineItems> {
        let name = |text: &str| schema.names.find(text);
        let names = |texts: &[&str]| texts.iter().filter_map(|text| name(text)).collect();
        let class = |text: &str| schema.find_class(Some(name("Engine")?), name(text)?, None);
        let actor = schema.core.actor?;
        let of_actor = |text: &str| schema.find_field(actor, name(text)?);
        let of_level = |text: &str| schema.find_field(class("LevelInfo")?, name(text)?);
        let function = |text: &str| schema.find_function(actor, name(text)?);
        Some(EngineItems {
            actor,
            pawn: class("Pawn"),
            controller: class("Controller"),
            player_controller: class("PlayerController"),
            game_info: class("GameInfo"),
            mutator: class("Mutator"),
            hud: class("HUD"),
            score_board: class("ScoreBoard"),
            interaction: class("Interaction"),
            game_rules: class("GameRules"),
            role: of_actor("Role")?,
            remote_role: of_actor("RemoteRole")?,
            owner: of_actor("Owner"),
            instigator: of_actor("Instigator"),
            is_static: of_actor("bStatic"),
            no_delete: of_actor("bNoDelete"),
            net_notify: of_actor("bNetNotify"),
            tear_off: of_actor("bTearOff"),
            initial_state: of_actor("InitialState"),
            net_mode: of_level("NetMode"),
            game: of_level("Game"),
            controller_list: of_level("ControllerList"),
            time_seconds: of_level("TimeSeconds"),
            mutator_class: class("GameInfo")
                .and_then(|game| schema.find_property(game, "MutatorClass")),
            add_to_server_packages: class("Mutator")
                .and_then(|mutator| schema.find_property(mutator, "bAddToServerPackages")),
            spawn: function("Spawn"),
            rand: function("Rand"),
            set_timer: function("SetTimer"),
            set_owner: function("SetOwner"),
            goto_state: function("GotoState"),
            goto_state_since: function("GotoStateSince"),
            add_to_package_map: function("AddToPackageMap"),
            moves: ["Move", "MoveSmooth", "SetLocation"].into_iter().filter_map(function).collect(),
            tick: name("Tick"),
            timer: name("Timer"),
            replicated_event: name("ReplicatedEvent"),
            post_net_receive: name("PostNetReceive"),
            get_local_player_controller: name("GetLocalPlayerController"),
            start_up: names(&START_UP),
            routine: names(&ROUTINE),
            notifications: names(&NOTIFICATIONS),
        })
    }

    pub fn is_start_up(&self, function: &Function) -> bool {
        is_among(function, &self.start_up)
    }

    /// Whether the engine runs it on the server and on each client, without a script calling it.
    pub fn runs_unprompted(&self, function: &Function) -> bool {
        function.kind == FunctionKind::StateCode
            || self.is_start_up(function)
            || is_among(function, &self.routine)
    }

    pub fn is_notification(&self, function: &Function) -> bool {
        is_among(function, &self.notifications)
    }

    pub fn is_replicated_event(&self, function: &Function) -> bool {
        is_among(function, self.replicated_event.as_slice())
    }

    pub fn is_timer(&self, function: &Function) -> bool {
        is_among(function, self.timer.as_slice())
    }

    pub fn is_post_net_receive(&self, function: &Function) -> bool {
        is_among(function, self.post_net_receive.as_slice())
    }
}

/// Whether it is a function with one of `names`. The kind matters because state code is named after
/// its state, and a state may be called `Timer`.
fn is_among(function: &Function, names: &[Name]) -> bool {
    function.kind == FunctionKind::Function && names.contains(&function.name)
}
