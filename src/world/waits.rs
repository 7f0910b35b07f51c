//! What an actor is waiting for: its state code, its timer and its `LifeSpan`.
//!
//! Nothing counts down. Each wait is a deadline, and the variables that show one are worked
//! out when a script reads them.

use super::animation::Channel;
use super::shared_clock::{Shared, Start};
use super::{World, role};
use crate::heap::ObjId;
use crate::schema::{CallFlags, Flags};
use crate::time::Time;
use crate::vm::CodePosition;

/// A moment on this machine's clock, or on the shared one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moment {
    pub time: Time,
    pub is_shared: bool,
}

impl Moment {
    pub fn plus(self, duration: Time) -> Moment {
        Moment { time: self.time + duration, ..self }
    }
}

/// All that an actor has going on.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    pub code: Option<(CodePosition, Wait)>,
    pub timer: Option<Timer>,
    /// When `LifeSpan` runs out, while it is running.
    pub life_end: Option<Time>,
    /// In the order of their numbers.
    pub channels: Vec<Channel>,
    /// The parts of a unit of rotation that are owed.
    pub rotation_carry: [f32; 3],
    /// Set while the actor keeps to the shared clock.
    pub shared: Option<Box<Shared>>,
    /// What is to start at a later stamp.
    pub starts: Vec<(Time, Start)>,
    /// The keys of the predictions that set the state code and the timer going, or 0.
    pub code_origin: u32,
    pub timer_origin: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Until(Moment),
    /// For that channel to end an animation or a round.
    Animation(i32),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timer {
    pub rate: f32,
    pub loops: bool,
    /// When it was set, or last due. The next deadline counts from here, so it does not drift.
    pub since: Moment,
    pub due: Moment,
}

/// A script's length of time. Where a whole number of microseconds gives the same float, that is
/// what the script meant: 0.1 is a tenth, however often it is added.
pub fn duration(seconds: f32) -> Time {
    let exact = Time::from_seconds(seconds);
    let neat = Time(exact.0.saturating_add(500) / 1000 * 1000);
    if neat.as_float() == seconds { neat } else { exact }
}

impl World {
    #[inline]
    pub(super) fn activity(&self, actor: ObjId) -> Option<&Activity> {
        self.record(actor).map(|record| &record.activity)
    }

    /// Changes what an actor has going on, and sees that it gets its turn for it.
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

    /// The present, on the clock of `moment`.
    #[inline]
    pub(super) fn present(&self, moment: Moment) -> Time {
        if moment.is_shared { self.host.clock.now } else { self.host.now }
    }

    #[inline]
    pub(super) fn has_come(&self, moment: Moment) -> bool {
        self.present(moment).meets(moment.time)
    }

    /// When a wait that begins at `from` ends: in a later tick, or on the shared clock at least
    /// one tick of the server later.
    #[inline]
    pub(super) fn deadline(&self, from: Moment, wait: Time) -> Moment {
        let earliest = if from.is_shared {
            from.time + self.host.setup.server_rate.interval()
        } else {
            self.host.now.just_after()
        };
        Moment { time: (from.time + wait).max(earliest), ..from }
    }

    pub(super) fn restart_code(&mut self, actor: ObjId, position: Option<CodePosition>) {
        self.leave_shared_clock_unless_replaying(actor);
        let (now, key) = (self.moment_of(actor), self.prediction_key());
        // A state that the state code itself goes on to is still the doing of whoever started that.
        let is_sequel = key == 0 && self.is_running_code_of(actor);
        self.edit_activity(actor, |activity| {
            activity.code = position.map(|position| (position, Wait::Until(now)));
            activity.code_origin = if is_sequel { activity.code_origin } else { key };
        });
    }

    /// Has the running state code wait. Where it goes on is filled in when it has stopped.
    pub(super) fn wait(&mut self, actor: ObjId, wait: Wait) {
        self.begin_wait();
        self.edit_activity(actor, |activity| {
            activity.code.iter_mut().for_each(|code| code.1 = wait)
        });
    }

    pub(super) fn sleep(&mut self, actor: ObjId, seconds: f32) {
        self.wait(actor, Wait::Until(self.deadline(self.moment_of(actor), duration(seconds))));
    }

    pub(super) fn set_timer(&mut self, actor: ObjId, rate: f32, loops: bool) {
        self.start_timer(actor, rate, loops, self.moment_of(actor));
    }

    fn start_timer(&mut self, actor: ObjId, rate: f32, loops: bool, since: Moment) {
        let timer = (rate > 0.0).then(|| Timer {
            rate,
            loops,
            since,
            due: self.deadline(since, duration(rate)),
        });
        let key = self.prediction_key();
        self.edit_activity(actor, |activity| {
            (activity.timer, activity.timer_origin) = (timer, key)
        });
    }

    /// Calls `Timer`, which is due.
    pub(super) fn ring_timer(&mut self, actor: ObjId, timer: Timer) {
        let period = duration(timer.rate).max(Time(1));
        let since = match timer.due.is_shared && self.is_replaying(actor) {
            true => timer.due,
            // Further deadlines that this tick meets are dropped.
            false => timer.since.plus(
                period
                    * ((self.present(timer.since).horizon() - timer.since.time).0 / period.0)
                        .max(1),
            ),
        };
        let next = timer.loops.then(|| Timer { since, due: self.deadline(since, period), ..timer });
        self.edit_activity(actor, |activity| activity.timer = next);
        self.fire(actor, self.host.bound.events.timer, ());
    }

    pub(super) fn show_timer(&mut self, actor: ObjId) {
        let (vars, timer) =
            (self.host.bound.actor, self.activity(actor).and_then(|activity| activity.timer));
        let counter = timer.map_or(Time::ZERO, |timer| {
            (self.present(timer.since) - timer.since.time).max(Time::ZERO)
        });
        self.heap.set_unnoticed(actor, vars.timer_rate, timer.map_or(0.0, |timer| timer.rate));
        self.heap.set_unnoticed(actor, vars.timer_loops, timer.is_some_and(|timer| timer.loops));
        self.heap.set_unnoticed(actor, vars.timer_counter, counter.as_float());
    }

    /// A script has assigned `TimerRate` or `bTimerLoop`. The time counted so far stands.
    pub(super) fn timer_written(&mut self, actor: ObjId) {
        let vars = self.host.bound.actor;
        let (rate, loops) = (self.get(actor, vars.timer_rate), self.get(actor, vars.timer_loops));
        let since = self
            .activity(actor)
            .and_then(|activity| activity.timer)
            .map_or(self.moment_of(actor), |timer| timer.since);
        self.start_timer(actor, rate, loops, since);
    }

    pub(super) fn show_life_span(&mut self, actor: ObjId) {
        if let Some(end) = self.activity(actor).and_then(|activity| activity.life_end) {
            // Until its turn comes it is above 0, which would mean for ever.
            let left = (end - self.host.now).max(Time(1000));
            self.heap.set_unnoticed(actor, self.host.bound.actor.life_span, left.as_float());
        }
    }

    /// Starts the countdown from the value of `LifeSpan`, if the actor's role lets it run.
    pub(super) fn restart_life_span(&mut self, actor: ObjId) {
        let left = self.get(actor, self.host.bound.actor.life_span);
        let end = (left > 0.0 && self.keeps_time(actor)).then(|| self.host.now + duration(left));
        self.edit_activity(actor, |activity| activity.life_end = end);
    }

    /// Whether `Tick`, the timer and `LifeSpan` run.
    #[inline]
    pub(super) fn keeps_time(&self, actor: ObjId) -> bool {
        let vars = &self.host.bound.actor;
        self.get(actor, vars.role) >= role::SIMULATED_PROXY && !self.get(actor, vars.is_static)
    }

    #[inline]
    pub(super) fn runs_state_code(&self, actor: ObjId) -> bool {
        let is_simulated = || {
            self.heap
                .header(actor)
                .state
                .is_some_and(|state| self.schema()[state].flags.contains(Flags::SIMULATED))
        };
        let role = self.get(actor, self.host.bound.actor.role);
        role >= role::AUTONOMOUS_PROXY || (role == role::SIMULATED_PROXY && is_simulated())
    }

    /// `Role` or `Physics` has been written.
    pub fn role_changed(&mut self, actor: ObjId) {
        let is_proxy = self.get(actor, self.host.bound.actor.role) < role::AUTONOMOUS_PROXY;
        let call_flags = &mut self.heap.header_mut(actor).call_flags;
        *call_flags =
            if is_proxy { *call_flags | CallFlags::PROXY } else { *call_flags & !CallFlags::PROXY };
        let is_running = self.activity(actor).is_some_and(|activity| activity.life_end.is_some());
        if is_running && self.keeps_time(actor) {
            return self.reschedule(actor);
        }
        self.show_life_span(actor);
        self.restart_life_span(actor);
    }
}
