//! Pauses the game while `Level.Pauser` is set.
//!
//! Each machine pauses by its own value of that variable. Its local clock stands still, and so does
//! every wait on that clock, at no cost. Only the actors that are `bAlwaysTick` take turns, and
//! their deadlines are brought forward by each tick that the clock misses. Ticks are still counted
//! and the shared clock runs on, so the network notices nothing.

use super::World;
use crate::heap::ObjId;
use crate::time::Time;

#[derive(Clone, Default)]
pub struct Pause {
    /// How long the local clock has stood still in all.
    total: Time,
    /// The actors that are `bAlwaysTick`, oldest first. Some may have been destroyed.
    exempt: Vec<ObjId>,
    /// Their deadlines have been brought forward, and the schedule has yet to be told.
    has_moved_deadlines: bool,
}

impl Pause {
    /// For a world whose clock has stood still for that long.
    pub fn after(total: Time) -> Pause {
        Pause { total, ..Pause::default() }
    }
}

impl World {
    /// Whether somebody has paused the game, and `Level.PauseDelay` has come.
    #[inline]
    pub fn is_paused(&self) -> bool {
        let optional = &self.host.bindings.optional;
        let level = self.host.level;
        let has_come = |delay| self.host.now.as_float() >= self.get(level, delay);
        optional.pauser.is_some_and(|pauser| self.heap.get_live(level, pauser).is_some())
            && optional.pause_delay.is_none_or(has_come)
    }

    /// How far `Level.TimeSeconds` is behind [`World::now`].
    #[inline]
    pub(super) fn time_paused(&self) -> Time {
        self.host.pause.total
    }

    /// Notes a new actor if it is `bAlwaysTick`. That variable is a constant.
    pub(super) fn exempt_from_pauses(&mut self, actor: ObjId) {
        if !self.is_set(actor, self.host.bindings.optional.always_ticks) {
            return;
        }
        let host = &mut self.host;
        // Cleaning the list only when it is full keeps the cost of each addition constant.
        if host.pause.exempt.len() == host.pause.exempt.capacity() {
            host.pause.exempt.retain(|&known| host.actors.get(known).is_some());
            host.pause.exempt.reserve(host.pause.exempt.len());
        }
        host.pause.exempt.push(actor);
    }

    /// Lets the length of this tick pass: on the local clock, or in a pause for the exempt alone.
    pub(super) fn advance_local_clock(&mut self) {
        let delta = self.host.delta;
        if !self.is_paused() {
            self.host.now += delta;
            return;
        }
        let host = &mut self.host;
        host.pause.total += delta;
        host.pause.has_moved_deadlines = true;
        for &actor in &host.pause.exempt {
            if let Some(record) = host.actors.get_mut(actor) {
                record.activity.bring_forward(delta);
            }
        }
    }

    /// Gives a turn to each actor that is exempt from the pause, oldest first.
    pub(super) fn tick_exempt_actors(&mut self) {
        for actor in self.host.pause.exempt.clone() {
            if self.is_in_world(actor) && !self.get(actor, self.host.bindings.actor.is_static) {
                self.take_turn(actor);
            }
        }
    }

    /// Hands the exempt actors back to the schedule, if a pause has just ended.
    #[inline]
    pub(super) fn resume_after_pause(&mut self) {
        if std::mem::take(&mut self.host.pause.has_moved_deadlines) {
            for actor in self.host.pause.exempt.clone() {
                self.reschedule(actor);
            }
        }
    }
}
