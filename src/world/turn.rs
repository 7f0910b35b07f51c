//! Runs the actors' turns.
//!
//! A turn has these parts, in order: stamped starts, `AnimEnd`, `Tick`, state code, `Timer`,
//! the overlay, `LifeSpan`, physics and `PostTouch`. An actor on the shared clock replays its
//! animations, state code and timer in the order of their deadlines instead; see `shared_clock`.
//! One in a predicted state leaves most parts to turns of another kind; see `prediction::states`.
//!
//! Most actors that take a turn **only wait**: they have nothing but state code and a timer. The
//! schedule remembers that, and their turns skip the other parts until something is rescheduled.

use super::World;
use super::activity::{Activity, Wait};
use super::clocks::Moment;
use super::schedule::Ownership;
use crate::heap::ObjId;
use crate::time::Time;
use crate::vm::{CodeExit, CodePosition};

/// State code may change state this often in one turn. Then the rest waits a tick.
const STATE_CHANGES_MAX: u32 = 4;

impl World {
    /// Gives each actor that has something to do its turn.
    pub fn tick_actors(&mut self) {
        self.destroy_client_effects();
        if self.is_paused() {
            self.tick_exempt_actors();
        } else {
            self.resume_after_pause();
            self.extension().before_turns(self);
            self.run_round();
        }
        self.extension().after_turns(self);
    }

    fn run_round(&mut self) {
        let host = &mut self.host;
        let owners =
            Ownership { heap: &self.heap, actors: &host.actors, owner: host.bindings.actor.owner };
        host.schedule.begin_round([host.now, host.clock.now], owners);
        while let Some(actor) = self.host.schedule.next_in_round() {
            if self.host.schedule.claim_turn(actor, self.host.tick) {
                self.take_turn(actor);
            }
            let only_waits = self.only_waits(actor);
            self.host.schedule.end_turn();
            if only_waits {
                self.schedule_next_wait(actor);
            } else {
                self.schedule_next_turn(actor);
            }
        }
    }

    /// Whether the actor is taking its turn, and is known to only wait.
    #[inline(always)]
    pub(super) fn only_waits(&self, actor: ObjId) -> bool {
        self.host.schedule.only_waits_in_turn(actor)
    }

    /// Runs the parts of one turn. Any part may destroy the actor, move it between the clocks or
    /// give it more to do than wait, so each checks again.
    #[inline(always)]
    pub(super) fn take_turn(&mut self, actor: ObjId) {
        let mut is_predicted = false;
        if self.only_waits(actor) {
            self.resume_code(actor);
        } else if self.is_in_world(actor) {
            self.run_parts_before_code(actor);
            if let Some(clock) = self.state_clock(actor) {
                is_predicted = true;
                self.take_predicted_turn(actor, clock);
            } else if !self.is_on_shared_clock(actor) {
                self.resume_code(actor);
            }
        } else {
            return;
        }
        if let Some(activity) = self.activity(actor)
            && let Some(timer) = &activity.timer
            && self.clocks().is_due(timer.due)
            && (self.only_waits(actor) || self.fires_timer_in_turn(actor, activity))
        {
            self.fire_timer(actor, *timer);
        }
        if !self.only_waits(actor) {
            self.run_parts_after_timer(actor, is_predicted);
        }
    }

    /// Runs the stamped starts, `AnimEnd` and `Tick`, and polls an embedding game's latent call.
    fn run_parts_before_code(&mut self, actor: ObjId) {
        let Some(activity) = self.activity(actor) else { return };
        let code = activity.code;
        if !(activity.starts.is_empty() && activity.channels.is_empty()) {
            self.begin_due_starts(actor);
            if !self.is_on_shared_clock(actor) {
                self.end_due_animations(actor);
            }
        }
        let tick = self.host.bindings.events.tick;
        if self.listens(actor, tick) && self.runs_timers(actor) && !self.is_tick_predicted(actor) {
            self.fire(actor, tick, (self.host.delta.as_float(),));
        }
        if let Some((_, Wait::Native(function))) = code
            && self.activity(actor).is_some_and(|activity| activity.code == code)
            && self.heap.is_live(actor)
        {
            self.poll_native(actor, function);
        }
    }

    /// Whether the actor's timer runs, and neither a replay nor a predicted turn sees to it.
    fn fires_timer_in_turn(&self, actor: ObjId, activity: &Activity) -> bool {
        activity.shared.is_none()
            && self.runs_timers(actor)
            && !self.is_timer_predicted(actor, activity.timer_origin)
    }

    /// Runs the replay on the shared clock, the countdowns, physics and `PostTouch`.
    fn run_parts_after_timer(&mut self, actor: ObjId, is_predicted: bool) {
        if self.is_on_shared_clock(actor) {
            self.catch_up(actor);
        }
        if self.activity(actor).is_some_and(Activity::has_countdown) {
            self.end_due_countdowns(actor);
        }
        if !is_predicted && self.heap.is_live(actor) && self.has_physics(actor) {
            self.apply_physics(actor);
        }
        if self.has_pending_touch(actor) {
            self.deliver_pending_touches(actor);
        }
    }

    /// Removes the overlay, and then destroys the actor, each if its time is up.
    fn end_due_countdowns(&mut self, actor: ObjId) {
        if let Some(end) = self.activity(actor).and_then(Activity::overlay_end)
            && self.host.now.meets(end)
        {
            self.expire_overlay(actor);
        }
        if let Some(end) = self.activity(actor).and_then(|activity| activity.life_end)
            && self.host.now.meets(end)
            && self.heap.is_live(actor)
        {
            self.edit_activity(actor, |activity| activity.life_end = None);
            self.set(actor, self.host.bindings.actor.life_span, 0.0);
            self.destroy(actor);
        }
    }

    /// Runs the actor's state code, if it has any that is not waiting.
    #[inline(always)]
    pub(super) fn resume_code(&mut self, actor: ObjId) {
        if let Some(position) = self.ready_code(actor) {
            self.run_code_from(actor, position);
        }
    }

    /// Runs state code until it waits or ends, through any changes of state.
    fn run_code_from(&mut self, actor: ObjId, mut position: CodePosition) {
        let was_predicted = self.state_clock(actor).is_some();
        let mut state_changes = 0;
        loop {
            if self.host.predictions.has_opened_a_window() {
                self.clear_temporaries(position);
            }
            match self.run_state_code(actor, position) {
                CodeExit::Ended => return self.edit_waits(actor, |activity| activity.code = None),
                CodeExit::Waiting(position) => return self.suspend_code(actor, position),
                CodeExit::Interrupted => state_changes += 1,
            }
            if state_changes > STATE_CHANGES_MAX {
                let next_tick = self.next_tick_of_code(actor);
                return self
                    .edit_waits(actor, |activity| activity.set_wait(Wait::Until(next_tick)));
            }
            // The code of a predicted state runs in predicted turns, and no other code does.
            if self.state_clock(actor).is_some() != was_predicted {
                return;
            }
            let Some(next) = self.ready_code(actor) else { return };
            position = next;
        }
    }

    /// Where the actor's state code goes on, if it may do so now.
    #[inline(always)]
    fn ready_code(&self, actor: ObjId) -> Option<CodePosition> {
        let (position, Wait::Until(moment)) = self.activity(actor)?.code? else { return None };
        let is_ready = self.code_clocks(actor).is_due(moment)
            && self.heap.is_live(actor)
            && self.runs_state_code(actor);
        is_ready.then_some(position)
    }

    /// Records where state code goes on after the wait that it has begun.
    #[inline(always)]
    fn suspend_code(&mut self, actor: ObjId, position: CodePosition) {
        let next_tick = self.next_tick_of_code(actor);
        self.edit_waits(actor, |activity| {
            let Some((resumes_at, wait)) = &mut activity.code else { return };
            *resumes_at = position;
            // A latent native that we lack has set no wait, and so waits a tick.
            if let Wait::Until(moment) = wait
                && moment.is_shared == next_tick.is_shared
            {
                moment.time = moment.time.max(next_tick.time);
            }
        });
    }

    /// The end of the shortest wait that the actor's state code can begin now.
    #[inline(always)]
    fn next_tick_of_code(&self, actor: ObjId) -> Moment {
        self.code_clocks(actor).deadline(self.code_moment(actor), Time::ZERO)
    }
}
