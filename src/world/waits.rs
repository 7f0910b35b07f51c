//! Starts and ends an actor's waits: those of its state code, its timer and its `LifeSpan`.
//!
//! Nothing counts down. Each wait is a deadline in the actor's `Activity`. The variables that seem
//! to count, such as `LifeSpan`, are hooked: a `refresh_*` function computes one before it is read,
//! and a write sets a new deadline.

use super::activity::{Activity, Timer, Wait};
use super::clocks::{Clocks, Moment, duration};
use super::{World, role};
use crate::heap::ObjId;
use crate::schema::{CallFlags, Flags};
use crate::time::Time;
use crate::vm::CodePosition;

impl World {
    #[inline]
    pub(super) fn activity(&self, actor: ObjId) -> Option<&Activity> {
        self.record(actor).map(|record| &record.activity)
    }

    /// Changes what an actor has in progress. An open prediction window saves the old activity
    /// first, and the actor is rescheduled afterwards. Returns `None` if the actor has no record.
    #[inline]
    pub(super) fn edit_activity<T>(
        &mut self,
        actor: ObjId,
        edit: impl FnOnce(&mut Activity) -> T,
    ) -> Option<T> {
        if self.is_in_window() {
            self.journal_activity(actor);
        }
        let result = edit(&mut self.record_mut(actor)?.activity);
        self.reschedule(actor);
        Some(result)
    }

    /// As [`World::edit_activity`], for an edit that only starts, moves or ends the deadline of the
    /// state code or the timer.
    #[inline(always)]
    pub(super) fn edit_waits(&mut self, actor: ObjId, edit: impl FnOnce(&mut Activity)) {
        if self.is_in_window() {
            self.journal_activity(actor);
        }
        let Some(record) = self.record_mut(actor) else { return };
        edit(&mut record.activity);
        if !self.host.schedule.is_taking_turn(actor) {
            self.schedule_next_turn(actor);
        }
    }

    /// Starts state code at `position` after a change of state, or ends it if there is none.
    #[inline(always)]
    pub(super) fn restart_code(&mut self, actor: ObjId, position: Option<CodePosition>) {
        if !self.only_waits(actor) {
            self.leave_shared_clock_unless_replaying(actor);
        }
        self.update_state_clock(actor);
        let now = self.code_moment(actor);
        let key = self.prediction_key();
        // When state code itself changes state, that still belongs to the prediction that began it.
        let keeps_origin = key == 0 && self.is_running_code_of(actor);
        self.edit_waits(actor, |activity| {
            activity.code = position.map(|position| (position, Wait::Until(now)));
            activity.code_origin = if keeps_origin { activity.code_origin } else { key };
        });
    }

    /// Has the running state code wait. Where it goes on is filled in when it has stopped.
    pub(super) fn wait(&mut self, actor: ObjId, wait: Wait) {
        self.begin_wait();
        self.edit_activity(actor, |activity| activity.set_wait(wait));
    }

    /// Has the running state code wait until [`World::end_action`] is called.
    pub fn wait_for_action(&mut self, actor: ObjId, action: u16) {
        self.wait(actor, Wait::Action(action));
    }

    /// The latent action that the actor's state code is waiting for, if any.
    pub fn awaited_action(&self, actor: ObjId) -> Option<u16> {
        match self.activity(actor)?.code? {
            (_, Wait::Action(action)) => Some(action),
            _ => None,
        }
    }

    /// Lets the actor's state code go on in its next turn, whatever it is waiting for.
    pub fn end_action(&mut self, actor: ObjId) {
        let now = self.code_moment(actor);
        self.edit_activity(actor, |activity| activity.set_wait(Wait::Until(now)));
    }

    #[inline(always)]
    pub(super) fn sleep(&mut self, actor: ObjId, length: Time) {
        let end = self.code_clocks(actor).deadline(self.code_moment(actor), length);
        self.begin_wait();
        self.edit_waits(actor, |activity| activity.set_wait(Wait::Until(end)));
    }

    pub(super) fn set_timer(&mut self, actor: ObjId, rate: f32, loops: bool) {
        let is_predicted = self.is_timer_predicted(actor, self.prediction_key());
        let since = if is_predicted { self.code_moment(actor) } else { self.moment_of(actor) };
        self.start_timer(actor, rate, loops, since);
    }

    /// The clocks of a timer that was set under the key `origin`.
    #[inline]
    fn timer_clocks(&self, actor: ObjId, origin: u32) -> Clocks {
        if self.is_timer_predicted(actor, origin) { self.code_clocks(actor) } else { self.clocks() }
    }

    /// The clocks of the timer that is running.
    #[inline(always)]
    fn running_timer_clocks(&self, actor: ObjId) -> Clocks {
        if self.state_clock(actor).is_none() {
            return self.clocks();
        }
        self.timer_clocks(actor, self.activity(actor).map_or(0, |activity| activity.timer_origin))
    }

    /// Sets the timer to count from `since`. A rate of 0 or less stops it.
    fn start_timer(&mut self, actor: ObjId, rate: f32, loops: bool, since: Moment) {
        let key = self.prediction_key();
        let timer = (rate > 0.0).then(|| Timer {
            rate,
            loops,
            since,
            due: self.timer_clocks(actor, key).deadline(since, duration(rate)),
        });
        self.edit_waits(actor, |activity| {
            activity.timer = timer;
            activity.timer_origin = key;
        });
    }

    /// Calls `Timer`, which is due.
    pub(super) fn fire_timer(&mut self, actor: ObjId, timer: Timer) {
        let period = duration(timer.rate).max(Time(1));
        let clocks = self.running_timer_clocks(actor);
        let since = if timer.due.is_shared && self.is_replaying(actor) {
            timer.due
        } else {
            // If several periods have passed in one tick, the timer still fires only once.
            let elapsed = clocks.now_for(timer.since).horizon() - timer.since.time;
            let is_on_time = elapsed - period < period;
            timer.since.plus(if is_on_time { period } else { period * (elapsed.0 / period.0) })
        };
        let next =
            timer.loops.then(|| Timer { since, due: clocks.deadline(since, period), ..timer });
        self.edit_waits(actor, |activity| activity.timer = next);
        self.fire(actor, self.host.bindings.events.timer, ());
    }

    /// Computes `TimerRate`, `bTimerLoop` and `TimerCounter`.
    pub(super) fn refresh_timer(&mut self, actor: ObjId) {
        let vars = self.host.bindings.actor;
        let timer = self.activity(actor).and_then(|activity| activity.timer);
        let counter = timer.map_or(Time::ZERO, |timer| {
            (self.running_timer_clocks(actor).now_for(timer.since) - timer.since.time)
                .max(Time::ZERO)
        });
        self.heap.set_without_barrier(
            actor,
            vars.timer_rate,
            timer.map_or(0.0, |timer| timer.rate),
        );
        self.heap.set_without_barrier(
            actor,
            vars.timer_loops,
            timer.is_some_and(|timer| timer.loops),
        );
        self.heap.set_without_barrier(actor, vars.timer_counter, counter.as_float());
    }

    /// A script has assigned `TimerRate` or `bTimerLoop`. The time counted so far stands.
    pub(super) fn timer_written(&mut self, actor: ObjId) {
        let vars = self.host.bindings.actor;
        let rate = self.get(actor, vars.timer_rate);
        let loops = self.get(actor, vars.timer_loops);
        let since = self
            .activity(actor)
            .and_then(|activity| activity.timer)
            .map_or(self.moment_of(actor), |timer| timer.since);
        self.start_timer(actor, rate, loops, since);
    }

    /// Computes `LifeSpan`, if it is running.
    pub(super) fn refresh_life_span(&mut self, actor: ObjId) {
        if let Some(end) = self.activity(actor).and_then(|activity| activity.life_end) {
            // It stays above 0 until the actor's turn comes, because 0 would mean for ever.
            let left = (end - self.host.now).max(Time(1000));
            self.heap.set_without_barrier(
                actor,
                self.host.bindings.actor.life_span,
                left.as_float(),
            );
        }
    }

    /// Lets an actor's `LifeSpan` run out at once.
    pub fn destroy_in_next_turn(&mut self, actor: ObjId) {
        self.destroy_after(actor, 0.0);
    }

    /// Gives an actor a `LifeSpan`, which is never the 0 that stands for none.
    pub fn destroy_after(&mut self, actor: ObjId, seconds: f32) {
        self.set(actor, self.host.bindings.actor.life_span, seconds.max(0.001));
        self.restart_life_span(actor);
    }

    /// Starts the countdown from the value of `LifeSpan`, if the actor's role lets it run.
    pub(super) fn restart_life_span(&mut self, actor: ObjId) {
        let left = self.get(actor, self.host.bindings.actor.life_span);
        let end = (left > 0.0 && self.runs_timers(actor)).then(|| self.host.now + duration(left));
        self.edit_activity(actor, |activity| activity.life_end = end);
    }

    /// Whether the actor's role lets `Tick`, the timer and `LifeSpan` run.
    #[inline(always)]
    pub(super) fn runs_timers(&self, actor: ObjId) -> bool {
        let vars = &self.host.bindings.actor;
        self.get(actor, vars.role) >= role::SIMULATED_PROXY && !self.get(actor, vars.is_static)
    }

    /// Whether the actor's role lets its state code run. A simulated proxy needs a simulated state.
    #[inline(always)]
    pub fn runs_state_code(&self, actor: ObjId) -> bool {
        let is_simulated = || {
            self.heap
                .header(actor)
                .state
                .is_some_and(|state| self.schema()[state].flags.contains(Flags::SIMULATED))
        };
        let role = self.get(actor, self.host.bindings.actor.role);
        role >= role::AUTONOMOUS_PROXY
            || (role == role::SIMULATED_PROXY && is_simulated())
            || self.state_clock(actor).is_some()
    }

    /// Call this after `Role`, `Physics`, `PendingTouch` or `bStatic` is written. They decide which
    /// functions the actor skips, whether its `LifeSpan` runs, and whether it needs turns.
    pub(super) fn role_changed(&mut self, actor: ObjId) {
        let is_proxy = self.get(actor, self.host.bindings.actor.role) < role::AUTONOMOUS_PROXY;
        let call_flags = &mut self.heap.header_mut(actor).call_flags;
        *call_flags =
            if is_proxy { *call_flags | CallFlags::PROXY } else { *call_flags & !CallFlags::PROXY };
        let is_running = self.activity(actor).is_some_and(|activity| activity.life_end.is_some());
        if is_running && self.runs_timers(actor) {
            return self.reschedule(actor);
        }
        self.refresh_life_span(actor);
        self.restart_life_span(actor);
    }
}
