//! Carries a server's world over to a later run or to other scripts: saving, restoring, reloading.
//!
//! A reload is a save and a restore without the bytes, and the old world stays until the new one is
//! whole. Each client then begins a new visit, as after a travel, because classes and variables
//! have other numbers now. But its player stays in the game, and it keeps its world.
//!
//! `docs/saving.md` describes the bytes.

use serde::{Deserialize, Serialize};

use super::interest::Replicas;
use super::{Server, ServerSetup, travel};
use crate::config::MachineConfig;
use crate::heap::{Differences, SaveError};
use crate::hosted::MAP_NAME_BYTES_MAX;
use crate::net::message::{ToClient, put};
use crate::time::Time;
use crate::world::{NetMode, PlayerId, SavedWorld, World};

/// How every saved world begins. The line break shows up a transfer that has changed such breaks.
pub const SAVE_MAGIC: &[u8] = b"uscript world\n";
const FORMAT_VERSION: u32 = 1;

/// Nothing larger is read. Scripts can hold less than that, but a saved value takes more room.
pub const SAVE_BYTES_MAX: usize = 1 << 30;

#[derive(Serialize, Deserialize)]
struct SavedServer {
    world: SavedWorld,
    clock_at_start: Time,
    /// It seeds the levels that are still to come.
    seed: u64,
}

impl SavedServer {
    fn to_bytes(&self) -> Vec<u8> {
        let mut body = Vec::new();
        put(&mut body, self);
        with_header(&body)
    }

    fn from_bytes(bytes: &[u8]) -> Result<SavedServer, SaveError> {
        let rest = bytes.strip_prefix(SAVE_MAGIC).ok_or(SaveError::NoSave)?;
        let (version, rest) = rest.split_first_chunk().ok_or(SaveError::Damaged)?;
        let (checksum, body) = rest.split_first_chunk().ok_or(SaveError::Damaged)?;
        match u32::from_le_bytes(*version) {
            FORMAT_VERSION => {}
            other => return Err(SaveError::Version(other)),
        }
        if bytes.len() > SAVE_BYTES_MAX {
            return Err(SaveError::TooLarge);
        }
        if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
            return Err(SaveError::Damaged);
        }
        match postcard::take_from_bytes(body) {
            Ok((saved, [])) => Ok(saved),
            _ => Err(SaveError::Damaged),
        }
    }
}

fn with_header(body: &[u8]) -> Vec<u8> {
    let checksum = crc32fast::hash(body).to_le_bytes();
    [SAVE_MAGIC, &FORMAT_VERSION.to_le_bytes(), &checksum, body].concat()
}

impl Server {
    /// The world as bytes. Call it between ticks.
    pub fn save(&self) -> Result<Vec<u8>, SaveError> {
        let (clock_at_start, seed) = (self.clock_at_start, self.config.seed);
        let bytes = SavedServer { world: self.world.save()?, clock_at_start, seed }.to_bytes();
        if bytes.len() > SAVE_BYTES_MAX { Err(SaveError::TooLarge) } else { Ok(bytes) }
    }

    /// The same bytes with a checksum that fits them, so that a fuzzer gets past it.
    #[cfg(any(test, fuzzing))]
    pub fn with_mended_header(bytes: &[u8]) -> Vec<u8> {
        with_header(bytes.get(with_header(&[]).len()..).unwrap_or_default())
    }

    /// A server that goes on from saved bytes, with what could not be restored as it was. Its
    /// next tick is the one after [`Server::last_tick`].
    ///
    /// A remote player stays in the game, and the next client of that name takes over. But a game's
    /// own scripts set a client up as it logs in, so there such players are logged out.
    pub fn restore(
        mut config: MachineConfig,
        setup: ServerSetup,
        bytes: &[u8],
    ) -> Result<(Server, Vec<String>), SaveError> {
        let saved = SavedServer::from_bytes(bytes)?;
        config.seed = saved.seed;
        let (world, replicas, differences) = restore_level(&mut config, &saved.world)?;
        let level_began = config.uptime;
        if saved.clock_at_start > level_began || saved.clock_at_start < -Time::CENTURY {
            return Err(SaveError::Damaged);
        }

        let mut server = Server::around(world, replicas, config, setup);
        server.clock_at_start = saved.clock_at_start;
        server.keep_restored_players();
        Ok((server, differences.into_notes()))
    }

    /// The number of the latest tick, or 0 before the first.
    pub fn last_tick(&self) -> i64 {
        self.config.rate.first_meeting(self.world.now() - self.clock_at_start).max(0)
    }

    /// Whether someone sits at this machine.
    pub fn has_host(&self) -> bool {
        self.host.is_some()
    }

    fn keep_restored_players(&mut self) {
        let mut leaving: Vec<PlayerId> = Vec::new();
        for (_, player) in self.world.players() {
            if !player.is_remote && self.config.mode != NetMode::Dedicated {
                self.host = Some(self.login_for(player.name.clone()));
            } else if !player.is_remote || self.world.schema().foreign_engine {
                leaving.push(player.id);
            }
        }
        for player in leaving {
            self.world.logout(player);
        }
    }

    /// Goes on with the scripts and the map of `scripts`, and the logins of `setup`. Call it
    /// between ticks. It gives notes on what has changed for the actors, or else why nothing has.
    pub fn reload(
        &mut self,
        scripts: &MachineConfig,
        setup: ServerSetup,
    ) -> Result<Vec<String>, String> {
        // The level that is due has a class of the old scripts for its game.
        if let Some(level) = self.next_level.take() {
            self.start_next_level(level);
        }
        let mut config = self.config.with_scripts_of(scripts);
        config.settings = self.world.settings().clone();
        let failure = |error: SaveError| format!("the world cannot be carried over, as {error}");
        let saved = self.world.save().map_err(failure)?;
        let (mut world, replicas, differences) =
            restore_level(&mut config, &saved).map_err(failure)?;
        if !differences.losses.is_empty() {
            return Err(Vec::from_iter(differences.losses).join(", and "));
        }

        world.inherit(self.world.take_legacy());
        self.world = world;
        self.replicas = replicas;
        self.config = config;
        self.setup = ServerSetup { clock: self.setup.clock, limits: self.setup.limits, ..setup };
        self.oversized = Default::default();
        self.host = self.host.take().map(|login| self.login_for(login.name));
        for index in 0..self.connections.len() {
            self.announce_reload(index);
        }
        Ok(differences.notes.into_iter().collect())
    }

    /// Tells a client of the new scripts, unless it has yet to show that it may know of any.
    fn announce_reload(&mut self, index: usize) {
        let Some(connection) = &self.connections[index] else { return };
        let player = connection.player_id();
        if !connection.has_been_admitted {
            return;
        }
        let fingerprint = self.setup.fingerprint.clone();
        self.begin_visit(index, |visit| ToClient::Reload(visit, fingerprint));
        if let Some(connection) = &mut self.connections[index] {
            connection.reloading_player = player;
        }
    }
}

/// Builds the world that `saved` describes, and makes `config` say the same of its level.
fn restore_level(
    config: &mut MachineConfig,
    saved: &SavedWorld,
) -> Result<(World, Replicas, Differences), SaveError> {
    let level = &saved.level;
    if level.map.len() > MAP_NAME_BYTES_MAX {
        return Err(SaveError::Damaged);
    }
    let schema = &config.game.program().schema;
    let game_type = schema.class_by_path(&level.game_type, None);
    let base = config.game.bindings.classes.game;
    if let Some(class) = game_type.filter(|&class| schema.descends(class, base)) {
        config.level.game_type = class;
    }
    config.level.map = level.map.as_str().into();
    config.level.options = level.options.as_str().into();
    config.uptime = level.uptime.clamp(Time::ZERO, Time::CENTURY);

    let (mut world, replicas, placed) = travel::place_level(config);
    let differences = world.restore(&placed, saved)?;
    Ok((world, replicas, differences))
}
