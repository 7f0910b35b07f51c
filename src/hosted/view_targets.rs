//! Keeps each player's `ViewTarget` from being `None`, which a game's scripts never test for.
//!
//! A player who has nothing else to look at looks at its pawn, or else at its own controller.

use crate::heap::ObjId;
use crate::vm::Natives;
use crate::world::{Engine, World};

pub fn register(natives: &mut Natives<Engine>) {
    natives.of_class("PlayerController").add("SetViewTarget", World::set_view_target);
}

impl World {
    fn set_view_target(&mut self, controller: ObjId, target: ObjId) {
        let target = self.heap.live(target).or_else(|| self.pawn_of(controller));
        self.set(controller, self.bindings().controller.view_target, target.unwrap_or(controller));
    }

    /// Finds another view for each player who looks at an actor that is being destroyed.
    pub(super) fn look_away_from(&mut self, actor: ObjId) {
        let view_target = self.bindings().controller.view_target;
        let viewers: Vec<ObjId> = self
            .player_controllers()
            .chain(self.local_controller())
            .filter(|&controller| self.get(controller, view_target) == actor)
            .collect();
        for controller in viewers {
            let pawn = self.pawn_of(controller).filter(|&pawn| pawn != actor);
            self.set(controller, view_target, pawn.unwrap_or(controller));
        }
    }
}
