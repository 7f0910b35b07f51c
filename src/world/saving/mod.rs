//! A world as plain data, from which it can go on under the same scripts or under changed ones.
//!
//! A save and a reload are the same thing, except that a reload needs no bytes in between. The heap
//! saves the objects, and this module what the engine keeps beside them: clocks, waits, animations
//! and players. All that can be worked out from those, such as the schedule and the collision grid,
//! is built anew.
//!
//! A world is saved between ticks, when no script is running. What belongs to connections is left
//! out: predictions, interpolated paths, and the outbox.
//!
//! These types are part of the format that `docs/saving.md` describes. A change to their fields, or
//! to the order of their variants, needs a new version of that.

mod restore;
mod save;

use serde::{Deserialize, Serialize};

use super::activity::{SharedRandom, StampedStart, Timer};
use super::anim_channels::AnimChannel;
use super::clocks::Moment;
use super::net_update::NetUpdate;
use crate::heap::{SavedHeap, SavedRef};
use crate::time::Time;
use crate::vm::{Random, SavedPlace};

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedWorld {
    pub level: SavedLevel,
    heap: SavedHeap,
    /// `Level.TimeSeconds`, how long that has stood still in pauses, and the shared clock.
    now: Time,
    paused: Time,
    server_time: Time,
    /// The ticks of each [`NetUpdate`] hold only at this rate.
    tick_rate: f64,
    random: Random,
    /// The names that the scenario gave out. A placed actor that has one and is not among `actors`
    /// has been destroyed, and any other is new.
    reserved_names: Vec<String>,
    actors: Vec<SavedActor>,
    /// The places in state code at which the actors are, each once.
    places: Vec<SavedPlace>,
    players: Vec<SavedPlayer>,
    /// How many players have ever joined.
    player_ids_given: u32,
    local_controller: SavedRef,
    client_effects: Vec<SavedRef>,
    sounds: Vec<SavedSound>,
    data_packages: Vec<(String, Vec<SavedRef>)>,
}

/// What the world was made with, as far as travel and scripts can have changed that.
#[derive(Clone, Serialize, Deserialize)]
pub struct SavedLevel {
    pub map: String,
    /// As `Package.Class`.
    pub game_type: String,
    pub options: String,
    pub uptime: Time,
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedActor {
    actor: SavedRef,
    is_copy: bool,
    is_torn_off: bool,
    net_update: NetUpdate,
    /// An index into [`SavedWorld::places`], and what the code there waits for.
    code: Option<(u32, SavedWait)>,
    timer: Option<Timer>,
    life_end: Option<Time>,
    overlay: Option<SavedOverlay>,
    channels: Vec<AnimChannel>,
    rotation_carry: [f32; 3],
    shared: Option<SharedRandom>,
    starts: Vec<(Time, StampedStart)>,
}

#[derive(Clone, Serialize, Deserialize)]
enum SavedWait {
    Until(Moment),
    Animation(i32),
    Action(u16),
    /// The names of a class and of its latent function.
    Native(String, String),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum SavedOverlay {
    Running { length: f32, end: Time },
    Expired { length: f32, material: SavedRef },
}

#[derive(Clone, Serialize, Deserialize)]
struct SavedPlayer {
    id: u32,
    name: String,
    controller: SavedRef,
    is_remote: bool,
}

/// A sound that the next one in its slot would stop.
#[derive(Clone, Serialize, Deserialize)]
struct SavedSound {
    actor: SavedRef,
    slot: u8,
    name: String,
    is_mine: bool,
    end: Time,
}

impl SavedWorld {
    /// What [`World::now`](super::World::now) was.
    pub fn now(&self) -> Time {
        self.now + self.paused
    }
}
