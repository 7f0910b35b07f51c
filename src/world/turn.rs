//! Runs the actors' turns, and tells the schedule when each actor needs its next.
//!
//! A turn has these parts, in order: stamped starts, `AnimEnd`, `Tick`, state code, `Timer`,
//! the overlay, `LifeSpan`, physics and `PostTouch`. An actor on the shared clock replays its
//! animations, state code and timer in the order of their deadlines instead; see `shared_clock`.
//! One in a predicted state leaves most parts to turns of another kind; see `prediction::states`.

use super::World;
use super::activity::{Activity, Wait};
use super::clocks::Moment;
use super::schedule::{Ownership, PerClock, TurnDemand};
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
            self.host.schedule.end_turn();
            self.schedule_next_turn(actor);
        }
    }

    /// Any part may destroy the actor or move it between the clocks, so each checks again.
    pub(super) fn take_turn(&mut self, actor: ObjId) {
        let Some(activity) = self.activity(actor).filter(|_| self.heap.is_live(actor)) else {
            return;
        };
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
        let state_clock = self.state_clock(actor);
        if let Some(clock) = state_clock {
            self.take_predicted_turn(actor, clock);
        } else if !self.is_on_shared_clock(actor) {
            self.resume_code(actor);
        }
        if let Some(activity) = self.activity(actor)
            && activity.shared.is_none()
            && let Some(timer) = activity.timer
            && self.clocks().is_due(timer.due)
            && self.runs_timers(actor)
            && !self.is_timer_predicted(actor, activity.timer_origin)
        {
            self.fire_timer(actor, timer);
        }
        if self.is_on_shared_clock(actor) {
            self.catch_up(actor);
        }
        if self.activity(actor).is_some_and(Activity::has_countdown) {
            self.end_due_countdowns(actor);
        }
        if state_clock.is_none() && self.heap.is_live(actor) && self.has_physics(actor) {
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
    pub(super) fn resume_code(&mut self, actor: ObjId) {
        let was_predicted = self.state_clock(actor).is_some();
        for _ in 0..=STATE_CHANGES_MAX {
            // The code of a predicted state runs in predicted turns, and no other code does.
            if self.state_clock(actor).is_some() != was_predicted {
                return;
            }
            let Some(position) = self.ready_code(actor) else { return };
            if self.host.predictions.has_opened_a_window() {
                self.clear_temporaries(position);
            }
            let exit = self.run_state_code(actor, position);
            if exit != CodeExit::Interrupted {
                self.suspend_code(actor, exit);
                return;
            }
        }
        let next_tick = self.code_clocks(actor).deadline(self.code_moment(actor), Time::ZERO);
        self.edit_activity(actor, |activity| activity.set_wait(Wait::Until(next_tick)));
    }

    /// Where the actor's state code goes on, if it may do so now.
    #[inline]
    fn ready_code(&self, actor: ObjId) -> Option<CodePosition> {
        let (position, Wait::Until(moment)) = self.activity(actor)?.code? else { return None };
        let is_ready = self.code_clocks(actor).is_due(moment)
            && self.heap.is_live(actor)
            && self.runs_state_code(actor);
        is_ready.then_some(position)
    }

    /// Records where state code has stopped, or that it has ended.
    #[inline]
    fn suspend_code(&mut self, actor: ObjId, exit: CodeExit) {
        let next_tick = self.code_clocks(actor).deadline(self.code_moment(actor), Time::ZERO);
        // A latent native that we lack has set no wait, and so waits a tick.
        let at_least_a_tick = |wait: Wait| match wait {
            Wait::Until(moment)
                if moment.is_shared == next_tick.is_shared && moment.time < next_tick.time =>
            {
                Wait::Until(next_tick)
            }
            _ => wait,
        };
        self.edit_activity(actor, |activity| {
            activity.code = match (exit, activity.code) {
                (CodeExit::Waiting(position), Some((_, wait))) => {
                    Some((position, at_least_a_tick(wait)))
                }
                _ => None,
            };
        });
    }

    /// Sees that the actor gets a turn when it next needs one. Call it after any change to that.
    #[inline]
    pub(super) fn reschedule(&mut self, actor: ObjId) {
        // An actor is scheduled after its own turn anyway.
        if !self.host.schedule.is_taking_turn(actor) {
            self.schedule_next_turn(actor);
        }
    }

    fn schedule_next_turn(&mut self, actor: ObjId) {
        let Some(activity) = self.activity(actor) else { return };
        if !self.heap.is_live(actor) || self.get(actor, self.host.bindings.actor.is_static) {
            return;
        }
        let runs_timers = self.runs_timers(actor);
        let is_busy = (runs_timers && self.listens(actor, self.host.bindings.events.tick))
            || self.has_physics(actor)
            || self.has_pending_touch(actor)
            || self.state_clock(actor).is_some();
        // A busy actor has a turn in every tick, so its deadlines do not matter.
        let deadlines =
            if is_busy { [Time::NEVER; 2] } else { self.next_deadlines(actor, activity) };
        let host = &mut self.host;
        let is_due = is_busy || host.now.meets(deadlines[0]) || host.clock.now.meets(deadlines[1]);
        let owners =
            Ownership { heap: &self.heap, actors: &host.actors, owner: host.bindings.actor.owner };
        host.schedule.update(actor, TurnDemand { is_busy, is_due, deadlines }, host.tick, owners);
    }

    /// The actor's next deadline on each clock. Waits that its role keeps from running do not
    /// count.
    fn next_deadlines(&self, actor: ObjId, activity: &Activity) -> PerClock {
        let [mut local, mut shared] = [Time::NEVER; 2];
        let mut consider = |moment: Moment| {
            if moment.is_shared {
                shared = shared.min(moment.time);
            } else {
                local = local.min(moment.time);
            }
        };
        if let Some((_, Wait::Until(moment))) = activity.code
            && self.runs_state_code(actor)
        {
            consider(moment);
        }
        if let Some((_, Wait::Native(_))) = activity.code {
            consider(Moment { time: self.host.now.just_after(), is_shared: false });
        }
        if let Some(timer) = activity.timer
            && self.runs_timers(actor)
        {
            consider(timer.due);
        }
        if let Some(time) = activity.life_end {
            consider(Moment { time, is_shared: false });
        }
        if let Some(time) = activity.overlay_end() {
            consider(Moment { time, is_shared: false });
        }
        for &(time, _) in &activity.starts {
            consider(Moment { time, is_shared: true });
        }
        for channel in activity.channels.playing() {
            consider(channel.next_deadline());
        }
        [local, shared]
    }
}
