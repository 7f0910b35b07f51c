//! The places where a driver takes part in an endpoint's tick.
//!
//! A driver is whatever gives an endpoint its time and carries its packets: the simulator, a real
//! process or an embedding game. It calls `tick`, and the endpoint decides what happens in which
//! order, so that every driver runs the same game.

use crate::time::Time;
use crate::world::World;

/// What a driver may add to a tick.
pub trait TickHooks {
    /// Runs after the packets that have arrived are acted on, and before the actors take their
    /// turns. This is where a scenario's steps and typed lines run.
    fn before_actors(&mut self, _world: &mut World) {}

    /// Reads the machine's clock once the actors have run, given its reading when the tick began.
    /// Clock probes and their replies are stamped with this, so on a real machine it must include
    /// the time that the tick took. In virtual time a tick takes none.
    fn clock_after_actors(&self, at_start: Time) -> Time {
        at_start
    }
}

/// For a driver that adds nothing to a tick.
pub struct NoHooks;

impl TickHooks for NoHooks {}
