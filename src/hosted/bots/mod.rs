//! What the engine does for a bot or a monster, which is any controller that has no player.
//!
//! The game's scripts decide what it wants. `senses` tells them what it sees, `paths` answers that
//! every goal lies straight ahead, `moves` carries out their latent functions, and `attacks` stands
//! in for the animations that deal a monster's blows.

mod attacks;
mod moves;
mod paths;
mod senses;

use crate::heap::ObjId;
use crate::schema::Schema;
use crate::vm::Natives;
use crate::world::{Engine, World};

#[derive(Clone)]
pub struct Bots {
    moves: moves::MoveMembers,
    senses: senses::SenseMembers,
    attacks: attacks::Attacks,
}

impl Bots {
    pub fn new(schema: &Schema) -> Bots {
        Bots {
            moves: moves::MoveMembers::find(schema),
            senses: senses::SenseMembers::find(schema),
            attacks: attacks::Attacks::new(schema),
        }
    }
}

pub fn register(natives: &mut Natives<Engine>) {
    moves::register(natives);
    paths::register(natives);
    senses::register(natives);
}

impl World {
    pub(super) fn is_bot(&self, controller: ObjId) -> bool {
        !self.heap.is_a(controller, self.bindings().classes.controller)
    }

    /// Lets each bot look, turn and steer, before the actors' turns.
    pub(super) fn tick_bots(&mut self) {
        let bots: Vec<ObjId> = self.controllers().filter(|&each| self.is_bot(each)).collect();
        for bot in bots {
            self.use_senses(bot);
            self.carry_on_action(bot);
            if let Some(pawn) = self.pawn_of(bot) {
                self.turn_to_focus(bot, pawn);
                self.notice_attack(pawn);
            }
        }
        self.land_due_attacks();
    }
}
