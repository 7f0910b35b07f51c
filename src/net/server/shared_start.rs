//! Takes a level through its start-up once, for many servers that differ only in their seeds.
//!
//! Until a script draws a random number, a world is the same under every seed. So a server can fork
//! such a world and give it its own seed. If start-up does draw, the world is kept as it was when
//! its actors had been placed, and each server runs their scripts itself.
//!
//! Invariant: a server that begins here goes on exactly as one from [`Server::start`] would.

use super::interest::Replicas;
use super::travel::place_level;
use super::{Server, ServerSetup};
use crate::config::MachineConfig;
use crate::heap::ObjId;
use crate::vm::Random;
use crate::world::World;

/// A server's world in which nothing has been left to chance yet.
#[derive(Clone)]
pub struct SharedStart {
    world: World,
    replicas: Replicas,
    /// The placed actors, unless they have been through start-up.
    unstarted: Option<Vec<ObjId>>,
}

impl SharedStart {
    /// Gives `None` if chance has a part even in placing the actors.
    pub fn new(config: &MachineConfig) -> Option<SharedStart> {
        let has_drawn = |world: &World| world.random != Random::new(config.world_seed());
        let (world, replicas, placed) = place_level(config);
        if has_drawn(&world) {
            return None;
        }
        let mut started = world.clone();
        started.start(&placed);
        if has_drawn(&started) {
            return Some(SharedStart { world, replicas, unstarted: Some(placed) });
        }
        Some(SharedStart { world: started, replicas, unstarted: None })
    }

    /// Like [`Server::start`]. `config` must be that of [`SharedStart::new`] but for its seed, mode
    /// and uptime, and what it traces. If more than the seed differs, the server starts afresh.
    pub fn start_server(&self, config: MachineConfig, setup: ServerSetup) -> Server {
        let own = self.world.setup();
        if (own.mode, own.uptime, own.kinds) != (config.mode, config.uptime, config.traced) {
            return Server::start(config, setup);
        }
        let SharedStart { mut world, replicas, unstarted } = self.clone();
        world.random = Random::new(config.world_seed());
        if let Some(placed) = unstarted {
            world.start(&placed);
        }
        Server::around(world, replicas, config, setup)
    }

    #[cfg(test)]
    pub fn has_started(&self) -> bool {
        self.unstarted.is_none()
    }
}
