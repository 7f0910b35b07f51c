//! `bNetInterpolate` and `RewindTrace`: watchers see smooth movement, and hit what they see.
//!
//! The server writes down where each such actor has been, as a **path** of timed waypoints, and
//! sends the newest to the clients that watch it. A client shows every path as of one moment, its
//! **view time**, which is far enough in the past for the next waypoints to have come. Each of its
//! calls says what that moment was, so the server can put the actors back there for a trace.
//!
//! - `path` is the data, which is the same on both sides.
//! - `record` is the server's side, and `follow` a client's.
//! - `delay` works out how far in the past is far enough.

mod delay;
mod follow;
mod path;
mod record;

pub use delay::AdaptiveDelay;
pub use path::{WAYPOINT_TIME_STEP, Waypoint};
pub use record::{OwnersMove, PathNews};

use super::{PlayerId, World};
use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::time::Time;

/// No trace goes further back than this, so paths are kept for that long.
pub const REWIND_MAX: Time = Time::millis(1000);

/// A world's paths. A server only records, and a client only follows.
#[derive(Clone, Default)]
pub struct Interpolation {
    recordings: record::PathRecordings,
    following: follow::Following,
    /// Set during a call that was made at another view time than the present one.
    caller: Option<CallersView>,
}

/// What the maker of a call had on screen.
#[derive(Clone, Copy)]
pub struct CallersView {
    /// It is `None` on a client that runs its own call again.
    pub player: Option<PlayerId>,
    pub time: Time,
}

impl World {
    /// Whether a path takes the place of the variable at `offset`, for a client that follows it.
    #[inline(always)]
    pub fn is_part_of_path(&self, offset: u32) -> bool {
        let vars = &self.host.bindings.actor;
        [vars.location.offset, vars.rotation.offset].contains(&offset)
    }

    /// Has each `RewindTrace` go back to `view`. Returns the view to put back after the call.
    pub fn set_callers_view(&mut self, view: Option<CallersView>) -> Option<CallersView> {
        std::mem::replace(&mut self.host.interpolation.caller, view)
    }

    /// Runs `trace` with the interpolated actors where the maker of the present call saw them.
    /// Nothing else notices that they have moved, so `trace` must run no script.
    pub fn as_caller_saw<T>(&mut self, trace: impl FnOnce(&mut World) -> T) -> T {
        let Some(view) = self.host.interpolation.caller else { return trace(self) };
        let mut places = match view.player {
            Some(player) => self.places_seen_by(player, view.time),
            None => self.places_shown_at(view.time),
        };
        self.charge(places.len());
        places.retain(|&(actor, _)| self.collides(actor));
        self.swap_locations(&mut places);
        let result = trace(self);
        self.swap_locations(&mut places);
        result
    }

    /// Puts each actor at its place, and leaves in the list where it was.
    fn swap_locations(&mut self, places: &mut [(ObjId, Vector)]) {
        let location = self.host.bindings.actor.location;
        for (actor, place) in places {
            let was = self.get(*actor, location);
            self.heap.set_without_barrier(*actor, location, std::mem::replace(place, was));
            self.update_grid(*actor);
        }
    }
}
