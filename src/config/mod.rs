//! What one machine is started with, whether that comes from a scenario or from an embedding game.
//!
//! A [`MachineConfig`] has what may differ from one machine to the next, and shares a
//! [`LevelConfig`] with the other machines of the same game. Both hold ids and not names:
//! `resolve` looks names up in a program, and says what is wrong with those that it cannot use.
//! So a configuration that exists can be started.

mod resolve;

use std::ops::RangeInclusive;
use std::sync::Arc;

pub use resolve::{
    ActorNames, ConfigError, PropertyChecker, check_actor_name, check_game_is_not_placed,
    find_class, find_spawnable_class,
};

use crate::schema::ClassId;
use crate::settings::MachineSettings;
use crate::source::Set;
use crate::time::{TickRate, Time};
use crate::trace::Kinds;
use crate::vm::{Random, ScriptLimits};
use crate::world::{Assets, Game, NetMode, Placement, ScreenSize, Setup, World};

/// The name of the machine that has authority. No player may take it.
pub const SERVER_NAME: &str = "server";

/// The tick rates that a machine may have. A deadline's tolerance must stay well under a tick.
pub const TICK_RATES: RangeInclusive<f64> = 1.0..=1000.0;

/// The map and its rules, which are the same on every machine of a game. It is cheap to clone.
#[derive(Clone)]
pub struct LevelConfig {
    /// The map's name. Travel changes it, while the placed actors stay the same.
    pub map: Arc<str>,
    /// The actors that every machine creates at start-up, in this order.
    pub placements: Arc<[Placement]>,
    pub assets: Arc<Assets>,
    /// The names, in lower case, that have been or will be given to actors on purpose. An actor
    /// that a script spawns is never numbered so that it takes one.
    pub reserved_names: Arc<Set<String>>,
    /// The class of `Level.Game`, unless one is placed.
    pub game_type: ClassId,
    /// What the game's `InitGame` is given, with the mutators.
    pub options: Arc<str>,
}

/// Everything that one server or one client needs to create its world.
#[derive(Clone)]
pub struct MachineConfig {
    pub game: Game,
    pub level: LevelConfig,
    /// The player's name on a client, and [`SERVER_NAME`] on a server.
    pub name: String,
    pub mode: NetMode,
    /// The seed of the whole run. Each machine derives its own random streams from this and its
    /// name, so that adding a machine does not change what the others draw.
    pub seed: u64,
    pub rate: TickRate,
    /// `Level.TimeSeconds` at start-up.
    pub uptime: Time,
    /// The kinds of event that its world records.
    pub traced: Kinds,
    /// The screen of whoever plays at this machine, if that player has one.
    pub screen: Option<ScreenSize>,
    pub limits: ScriptLimits,
    /// What a server asks for, or what a client offers. It is empty if there is none.
    pub password: String,
    /// What its `.ini` and `.int` files say. To restart a machine, put those of its world here.
    pub settings: MachineSettings,
}

impl MachineConfig {
    /// The seed of the random numbers that this machine's scripts draw.
    pub fn world_seed(&self) -> u64 {
        Random::derive(self.seed, &self.name)
    }

    /// The same machine in the same level, with the scripts and the map's contents of `other`.
    pub fn with_scripts_of(&self, other: &MachineConfig) -> MachineConfig {
        let (map, options) = (self.level.map.clone(), self.level.options.clone());
        let level = LevelConfig { map, options, ..other.level.clone() };
        MachineConfig { game: other.game.clone(), level, ..self.clone() }
    }

    /// Creates this machine's world, with no placed actors yet. The arguments set the shared
    /// clock: a server passes its own rate and uptime, and a client what it has learnt of them.
    pub fn create_world(&self, server_rate: TickRate, server_time: Time) -> World {
        let setup = Setup {
            mode: self.mode,
            seed: self.world_seed(),
            kinds: self.traced,
            rate: self.rate,
            uptime: self.uptime,
            server_rate,
            server_time,
            map: self.level.map.clone(),
            assets: self.level.assets.clone(),
            reserved_names: self.level.reserved_names.clone(),
            game_type: self.level.game_type,
            options: self.level.options.clone(),
            screen: self.screen,
            limits: self.limits,
            settings: self.settings.clone(),
        };
        World::empty(&self.game, setup)
    }
}
