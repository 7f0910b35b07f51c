//! Tells the schedule when an actor needs its next turn, and what that turn may have to do.
//!
//! Invariant: whatever can give an actor something to do is followed by [`World::reschedule`]. Only
//! its state and the deadlines of its state code and its timer have cheaper ways, since those
//! change in nearly every turn. They are [`World::reschedule_for_tick`] and [`World::edit_waits`].

use super::activity::{Activity, Wait};
use super::clocks::Moment;
use super::schedule::{Ownership, PerClock, TurnDemand, TurnKind};
use super::{World, physics_mode};
use crate::heap::ObjId;
use crate::time::Time;

impl World {
    /// Sees that the actor gets a turn when it next needs one. Call it after any change to that.
    #[inline]
    pub(super) fn reschedule(&mut self, actor: ObjId) {
        if self.host.schedule.is_taking_turn(actor) {
            // It is scheduled after its own turn anyway.
            self.host.schedule.widen_turn();
        } else {
            self.schedule_next_turn(actor);
        }
    }

    /// The same, after a change of state or of the events that are disabled.
    #[inline(always)]
    pub(super) fn reschedule_for_tick(&mut self, actor: ObjId) {
        if !self.only_waits(actor) || self.listens(actor, self.host.bindings.events.tick) {
            self.reschedule(actor);
        }
    }

    /// Works out afresh all that the actor needs.
    pub(super) fn schedule_next_turn(&mut self, actor: ObjId) {
        let Some(activity) = self.activity(actor) else { return };
        if !self.heap.is_live(actor) || self.get(actor, self.host.bindings.actor.is_static) {
            return;
        }
        let kind = self.turn_kind(actor, activity);
        let deadlines = match kind {
            // A busy actor has a turn in every tick, so its deadlines do not matter.
            TurnKind::Busy => [Time::NEVER; 2],
            TurnKind::OnlyWaits => self.wait_deadlines(actor, activity, true),
            TurnKind::Other => self.all_deadlines(actor, activity),
        };
        let host = &mut self.host;
        let is_due = kind == TurnKind::Busy
            || host.now.meets(deadlines[0])
            || host.clock.now.meets(deadlines[1]);
        let owners =
            Ownership { heap: &self.heap, actors: &host.actors, owner: host.bindings.actor.owner };
        host.schedule.update(actor, TurnDemand { kind, is_due, deadlines }, host.tick, owners);
    }

    /// Queues an actor that has just had its turn, and still only waits.
    #[inline(always)]
    pub(super) fn schedule_next_wait(&mut self, actor: ObjId) {
        let Some(activity) = self.activity(actor) else { return };
        debug_assert!(
            self.heap.is_live(actor) && self.turn_kind(actor, activity) == TurnKind::OnlyWaits,
            "an actor is rescheduled after any change but one to its waits"
        );
        let deadlines = self.wait_deadlines(actor, activity, true);
        self.host.schedule.enqueue(actor, deadlines);
    }

    #[inline(always)]
    fn turn_kind(&self, actor: ObjId, activity: &Activity) -> TurnKind {
        let runs_timers = self.runs_timers(actor);
        let has_mode = self.get(actor, self.host.bindings.actor.physics) != physics_mode::NONE;
        if (runs_timers && self.listens(actor, self.host.bindings.events.tick))
            || (has_mode && (self.has_physics(actor) || self.has_pending_touch(actor)))
            || self.state_clock(actor).is_some()
        {
            TurnKind::Busy
        } else if runs_timers && !has_mode && activity.has_only_waits() {
            TurnKind::OnlyWaits
        } else {
            TurnKind::Other
        }
    }

    /// On each clock, the next deadline of the actor's state code and its timer. One that its role
    /// keeps from running does not count.
    #[inline(always)]
    fn wait_deadlines(&self, actor: ObjId, activity: &Activity, runs_timers: bool) -> PerClock {
        let mut deadlines = [Time::NEVER; 2];
        if let Some((_, Wait::Until(moment))) = activity.code
            && self.runs_state_code(actor)
        {
            include(&mut deadlines, moment);
        }
        if let Some(timer) = &activity.timer
            && runs_timers
        {
            include(&mut deadlines, timer.due);
        }
        deadlines
    }

    /// The actor's next deadline of any kind on each clock.
    fn all_deadlines(&self, actor: ObjId, activity: &Activity) -> PerClock {
        let mut deadlines = self.wait_deadlines(actor, activity, self.runs_timers(actor));
        let next_poll =
            matches!(activity.code, Some((_, Wait::Native(_)))).then(|| self.host.now.just_after());
        for time in [next_poll, activity.life_end, activity.overlay_end()].into_iter().flatten() {
            include(&mut deadlines, Moment { time, is_shared: false });
        }
        for &(time, _) in &activity.starts {
            include(&mut deadlines, Moment { time, is_shared: true });
        }
        for channel in activity.channels.playing() {
            include(&mut deadlines, channel.next_deadline());
        }
        deadlines
    }
}

/// Brings the deadline on the clock of `moment` forward to that moment, if it is later.
#[inline(always)]
fn include([local, shared]: &mut PerClock, moment: Moment) {
    if moment.is_shared {
        *shared = moment.time.min(*shared);
    } else {
        *local = moment.time.min(*local);
    }
}
