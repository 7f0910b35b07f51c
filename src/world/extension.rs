//! The points at which a module above `world` can add rules of its own.
//!
//! A game's own scripts expect more of the engine than the built-in ones do. `hosted` supplies that
//! by implementing [`Extension`], so the world never has to name a weapon or a zone. Each method
//! does nothing by default, which is what the built-in packages get.

use std::any::Any;

use super::{Hit, Login, World};
use crate::heap::ObjId;
use crate::heap::math::Vector;

/// What the world tells its extension, and asks of it. The methods are in the order of a run.
pub trait Extension: Sync {
    /// The world has its `LevelInfo`, and no other actor.
    fn level_created(&self, _: &mut World) {}

    /// The map's actors exist, and no script has run. The result is further actors for the map.
    fn actors_placed(&self, _: &mut World, _placed: &[ObjId]) -> Vec<ObjId> {
        Vec::new()
    }

    /// The start-up of the level begins, or has ended.
    fn start_up_changed(&self, _: &mut World, _is_starting: bool) {}

    /// The actors have been restored from a saved world, in place of the level's start-up.
    fn restored(&self, _: &mut World) {}

    /// An actor has its default values, and no script has run for it.
    fn actor_created(&self, _: &mut World, _actor: ObjId) {}

    /// These actors have had `BeginPlay`, and `PostBeginPlay` comes next.
    fn play_begun(&self, _: &mut World, _actors: &[ObjId]) {}

    /// Where an actor starts that was asked to start at `wanted`.
    fn starting_place(&self, _: &World, _actor: ObjId, wanted: Vector) -> Vector {
        wanted
    }

    /// Whether the `GameInfo` makes controllers itself, and logs them out as they are destroyed.
    fn game_handles_login(&self, _: &World) -> bool {
        false
    }

    /// Asks a game that handles logins for a controller. The error says why it has refused.
    fn login(&self, _: &mut World, _: &Login, _is_remote: bool) -> Result<ObjId, String> {
        Err("the game has no `Login`".to_owned())
    }

    /// A controller has a player, who sits at this machine if `is_local`.
    fn player_attached(&self, _: &mut World, _controller: ObjId, _is_local: bool) {}

    /// Has the game give a player a pawn now, even if its match has not begun.
    fn restart_player(&self, _: &mut World, _controller: ObjId) {}

    /// The clocks have been set for a new tick.
    fn tick_begun(&self, _: &mut World) {}

    /// The actors are about to take their turns. This is not called during a pause.
    fn before_turns(&self, _: &mut World) {}

    /// The actors have had their turns, or the game is paused.
    fn after_turns(&self, _: &mut World) {}

    /// Whether an actor with some `Physics` needs a step in its turn. `None` leaves both the
    /// question and the step to the world.
    fn has_physics(&self, _: &World, _actor: ObjId) -> Option<bool> {
        None
    }

    /// Takes the step for which [`Extension::has_physics`] has asked.
    fn apply_physics(&self, _: &mut World, _actor: ObjId) {}

    /// Where the level itself would stop a move of an actor by `delta`.
    fn level_hit(&self, _: &World, _actor: ObjId, _delta: Vector) -> Option<Hit> {
        None
    }

    /// An actor has bumped into another. If the result is true, it does not get `Bump`.
    fn takes_bump(&self, _: &mut World, _actor: ObjId, _other: ObjId) -> bool {
        false
    }

    /// An actor has been put `delta` away from where it was.
    fn actor_moved(&self, _: &mut World, _actor: ObjId, _delta: Vector) {}

    /// Whether the extension wants to hear of new values of the variable at `offset` of a copy.
    fn watches_variable(&self, _: &World, _actor: ObjId, _offset: u32) -> bool {
        false
    }

    /// Such a variable has a new value, and `PostNetReceive` comes next.
    fn variable_arrived(&self, _: &mut World, _actor: ObjId, _offset: u32) {}

    /// An actor is about to get `EndState` and `Destroyed`.
    fn destruction_begun(&self, _: &mut World, _actor: ObjId) {}

    /// An actor has had `Destroyed`, and is about to leave the world.
    fn destruction_ending(&self, _: &mut World, _actor: ObjId) {}
}

/// The extension that adds nothing.
pub struct NoExtension;

impl Extension for NoExtension {}

/// What an extension keeps in each world. It is cloned with the world.
pub trait ExtensionState: Any + Send + Sync {
    fn boxed_clone(&self) -> Box<dyn ExtensionState>;
}

impl<T: Any + Clone + Send + Sync> ExtensionState for T {
    fn boxed_clone(&self) -> Box<dyn ExtensionState> {
        Box::new(self.clone())
    }
}

/// An extension with its state.
pub struct Extended {
    pub rules: &'static dyn Extension,
    pub state: Box<dyn ExtensionState>,
}

impl Clone for Extended {
    fn clone(&self) -> Extended {
        Extended { rules: self.rules, state: self.state.boxed_clone() }
    }
}

impl World {
    #[inline]
    pub(super) fn extension(&self) -> &'static dyn Extension {
        self.host.extended.rules
    }

    /// The state that this world's extension was linked with.
    #[inline]
    pub fn extension_state<T: ExtensionState>(&self) -> &T {
        let state: &dyn Any = &*self.host.extended.state;
        state.downcast_ref().expect("an extension asks only for its own state")
    }

    #[inline]
    pub fn extension_state_mut<T: ExtensionState>(&mut self) -> &mut T {
        let state: &mut dyn Any = &mut *self.host.extended.state;
        state.downcast_mut().expect("an extension asks only for its own state")
    }
}
