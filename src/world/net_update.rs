//! When the server next considers an actor for replication.
//!
//! The server considers each actor at its `NetUpdateTime`, and then at a steady period, whether or
//! not anything has changed. Doing that for real would make idle actors cost time. So only the next
//! tick and the period are stored, and they are brought up to date when someone asks.

use super::World;
use super::clocks::duration;
use crate::heap::ObjId;
use crate::time::Time;

/// The replication times of one actor, in ticks.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct NetUpdate {
    /// The next tick in which it is considered, or `i64::MAX`. It may be out of date.
    next: i64,
    /// The tick in which it was considered before `next`.
    last: i64,
    /// 0 if only a write to `NetUpdateTime` has it considered again.
    period: i64,
    /// The value of `NetUpdateTime` that `next` stands for.
    time: Option<f32>,
}

impl NetUpdate {
    /// Saved times, within what they can be in the tick `now`.
    pub(super) fn checked(self, now: i64) -> NetUpdate {
        NetUpdate { next: self.next.max(0), last: self.last.clamp(0, now), ..self }
    }

    /// Skips the updates that lie before the tick `now`. There must be at least one.
    fn advanced_to(&self, now: i64) -> NetUpdate {
        if self.period <= 0 {
            return NetUpdate { next: i64::MAX, last: self.next, ..*self };
        }
        let last = self.next + (now - 1 - self.next) / self.period * self.period;
        NetUpdate { next: last.saturating_add(self.period), last, ..*self }
    }
}

impl World {
    /// The tick, this one or later, in which the server next considers the actor.
    pub fn next_net_update(&mut self, actor: ObjId) -> Option<i64> {
        self.refresh_net_update(actor);
        self.record(actor).map(|record| record.net_update.next).filter(|&tick| tick != i64::MAX)
    }

    /// Once this tick's replication is done: the tick in which the server next considers the actor.
    pub fn net_update_after_this_tick(&self, actor: ObjId) -> Option<i64> {
        let update = &self.record(actor)?.net_update;
        let following = self.host.tick + 1;
        let next =
            if update.next >= following { update.next } else { update.advanced_to(following).next };
        (next != i64::MAX).then_some(next)
    }

    /// The latest tick before this one in which the server considered the actor.
    pub fn last_net_update(&mut self, actor: ObjId) -> i64 {
        self.refresh_net_update(actor);
        self.record(actor).map_or(0, |record| record.net_update.last)
    }

    /// The `Level.TimeSeconds` from which ticks count. They go on in a pause, and that clock stops.
    fn time_of_tick_zero(&self) -> Time {
        self.host.setup.uptime - self.time_paused()
    }

    pub(super) fn net_interval(&self, actor: ObjId) -> Time {
        Time::from_seconds(
            1.0 / duration(self.get(actor, self.host.bindings.actor.net_update_frequency))
                .seconds(),
        )
    }

    /// Brings the actor's replication times, and its `NetUpdateTime`, up to the current tick.
    pub(super) fn refresh_net_update(&mut self, actor: ObjId) {
        let Some(record) = self.record(actor) else { return };
        if record.net_update.next >= self.host.tick || self.is_client() {
            return;
        }
        let mut update = record.net_update.advanced_to(self.host.tick);
        let setup = &self.host.setup;
        let time = if update.period > 0 {
            (self.time_of_tick_zero() + setup.rate.time_of(update.last) + self.net_interval(actor))
                .as_float()
        } else {
            f32::INFINITY
        };
        update.time = Some(time);
        self.heap.set_without_barrier(actor, self.host.bindings.actor.net_update_time, time);
        if let Some(record) = self.record_mut(actor) {
            record.net_update = update;
        }
    }

    /// Call this after `NetUpdateTime` or `NetUpdateFrequency` is written.
    pub(super) fn net_update_written(&mut self, actor: ObjId) {
        let vars = &self.host.bindings.actor;
        let setup = &self.host.setup;
        let time = self.get(actor, vars.net_update_time);
        let is_periodic = self.get(actor, vars.net_update_frequency) > 0.0;
        let period =
            if is_periodic { setup.rate.first_meeting(self.net_interval(actor)).max(1) } else { 0 };
        // On an old server, a float that is meant to be in the past may stand for a later time.
        let due = if time <= self.host.now.as_float() {
            Time::ZERO
        } else {
            duration(time) - self.time_of_tick_zero()
        };
        let next = setup.rate.first_meeting(due).max(self.host.tick).max(1);
        let Some(record) = self.record_mut(actor) else { return };
        let update = &mut record.net_update;
        // A new frequency alone does not move the update that is already planned.
        if update.time != Some(time) {
            update.next = next;
            update.time = Some(time);
        }
        update.period = period;
    }
}
