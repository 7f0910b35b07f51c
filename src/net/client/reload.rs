//! Follows a server that has reloaded its scripts.
//!
//! The server names its new scripts by their fingerprint. The driver may offer the client new ones
//! before or after that, and the client stands still until it has some that match. It then carries
//! its world over as the server has, and says hello in a new visit. The server opens all its actors
//! again with all their values, and each is matched by name to the copy that is here already. So
//! what the copies were simulating goes on, and only real differences are told to their scripts.

use std::sync::Arc;

use super::copies::Copies;
use super::{Client, ClientSetup};
use crate::config::MachineConfig;
use crate::heap::SaveError;
use crate::net::Fingerprint;
use crate::world::{Game, World};

/// What a client knows of scripts other than those that it runs.
#[derive(Clone, Default)]
pub struct Reloading {
    /// The server's, until this client runs them too.
    pub wanted: Option<Fingerprint>,
    offered: Option<(MachineConfig, Fingerprint)>,
    /// What the latest reload has changed for this client's actors, until the driver takes it.
    notes: Option<Vec<String>>,
}

impl Client {
    /// Keeps the scripts and the map of `scripts` ready, for when the server has reloaded the same.
    pub fn offer_scripts(&mut self, scripts: MachineConfig, fingerprint: Fingerprint) {
        self.reloading.offered = Some((scripts, fingerprint));
    }

    /// While it waits for the scripts that the server has: how its newest ones differ from those.
    pub fn missing_scripts(&self) -> Option<String> {
        let wanted = self.reloading.wanted.as_ref()?;
        let present = wanted.difference(&self.setup.fingerprint)?;
        match &self.reloading.offered {
            Some((_, offered)) => wanted.difference(offered),
            None => Some(present),
        }
    }

    /// If it has followed a reload since the last call: what that has changed for its actors.
    pub fn take_reload_notes(&mut self) -> Option<Vec<String>> {
        self.reloading.notes.take()
    }

    /// Whether it runs the scripts of `game`, and no others that are merely alike.
    pub fn runs_scripts_of(&self, game: &Game) -> bool {
        Arc::ptr_eq(self.config.game.program(), game.program())
    }

    /// Takes on the scripts that the server has, which must not be missing.
    pub(super) fn switch_scripts(&mut self) {
        let Some(wanted) = self.reloading.wanted.take() else { return };
        let is_wanted = |(_, offered): &mut (_, Fingerprint)| wanted.difference(offered).is_none();
        if let Some((scripts, fingerprint)) = self.reloading.offered.take_if(is_wanted) {
            self.config = self.config.with_scripts_of(&scripts);
            self.setup = ClientSetup { fingerprint, ..self.setup.clone() };
        }
        self.reloading.notes.get_or_insert_default();
    }

    /// Begins a visit in which the world goes on, under the scripts that the client has now.
    pub(super) fn carry_world_over(&mut self, visit: u32) {
        let Some(mut old) = self.world.take() else { return self.begin_visit(visit) };
        self.config.settings = old.settings().clone();
        self.config.level.options = old.setup().options.clone();
        let carried = carry_over(&mut old, &self.config);
        let Ok((mut world, copies, notes)) = carried else {
            self.world = Some(old);
            self.reloading.notes = Some(vec!["this client's world starts afresh".to_owned()]);
            return self.begin_visit(visit);
        };
        world.inherit(old.take_legacy());

        let (start, welcome, clock) = (self.start, self.welcome, self.clock.clone());
        self.begin_visit(visit);
        self.start = start;
        self.welcome = welcome;
        self.clock = clock;
        self.world = Some(world);
        self.copies = copies;
        self.reloading.notes = Some(notes);
    }
}

fn carry_over(
    old: &mut World,
    config: &MachineConfig,
) -> Result<(World, Copies, Vec<String>), SaveError> {
    let saved = old.save_without_predictions()?;
    let mut world = config.create_world(old.setup().server_rate, old.server_time());
    let placed = world.place(&config.level.placements);
    let mut copies = Copies::default();
    copies.register_placed(&world, &placed);
    let differences = world.restore(&placed, &saved)?;
    copies.await_reopening(&world);
    Ok((world, copies, differences.into_notes()))
}
