//! What a world is made with. Only `options` changes while the world runs.

use std::sync::Arc;

use super::assets::Assets;
use crate::schema::ClassId;
use crate::settings::MachineSettings;
use crate::source::Set;
use crate::time::{TickRate, Time};
use crate::trace::Kinds;
use crate::vm::ScriptLimits;

/// `ENetMode`, in its order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NetMode {
    Standalone,
    Dedicated,
    Listen,
    Client,
}

/// The size of a player's screen, in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ScreenSize {
    pub width: u16,
    pub height: u16,
}

/// What a world is made from, besides its game.
#[derive(Clone)]
pub struct Setup {
    pub mode: NetMode,
    pub seed: u64,
    /// The kinds of event that are traced.
    pub kinds: Kinds,
    /// How often this machine ticks.
    pub rate: TickRate,
    /// `Level.TimeSeconds` at start-up.
    pub uptime: Time,
    /// The server's tick rate, which is the shortest wait on the shared clock.
    pub server_rate: TickRate,
    /// `Level.ServerTime` at start-up.
    pub server_time: Time,
    /// The name of the level's map.
    pub map: Arc<str>,
    pub assets: Arc<Assets>,
    /// The names, in lower case, that the scenario has given or will give to actors.
    pub reserved_names: Arc<Set<String>>,
    /// The class of `Level.Game`, unless one is placed.
    pub game_type: ClassId,
    /// The argument of `InitGame`.
    pub options: Arc<str>,
    /// The screen of whoever plays at this machine. Without one, nothing is drawn.
    pub screen: Option<ScreenSize>,
    pub limits: ScriptLimits,
    /// The `.ini` and `.int` settings at start-up. What scripts save goes into the VM's own copy.
    pub settings: MachineSettings,
}
