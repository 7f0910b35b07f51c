//! Starts states, animations and sounds as of a stamp of the shared clock, and catches up with
//! them.
//!
//! From `GotoStateSince` on, an actor has all its deadlines on the shared clock. Its turn replays
//! them in order, each as of its own time, so the next wait counts from that deadline and not from
//! the tick that met it. That is why every machine reaches the same state at the same stamp. An
//! actor whose stamp is long past catches up by the same replay, with more of it to do.

use super::World;
use super::activity::{StampedStart, Wait};
use super::anim_channels::{AnimChannels, AnimStyle};
use super::clocks::Moment;
use super::sound::SoundSlot;
use super::stamps::Stamp;
use crate::heap::ObjId;
use crate::time::Time;
use crate::vm::{Random, work};

/// The most wake-ups that one turn replays.
const WAKE_UPS_MAX: u32 = 100_000;

/// The most things that one actor may have waiting for a later stamp.
pub(super) const STARTS_MAX: usize = 1024;

/// What comes next in a replay. Of two that are due together, the first here goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WakeUp {
    Animation(i32),
    Code,
    Timer,
}

impl World {
    /// The time from which the actor's next wait counts. In a replay it is the replayed deadline.
    #[inline]
    pub(super) fn moment_of(&self, actor: ObjId) -> Moment {
        match self.host.clock.replayed_time(actor) {
            Some(time) => Moment { time, is_shared: true },
            _ if self.is_on_shared_clock(actor) => {
                Moment { time: self.host.clock.now, is_shared: true }
            }
            _ => Moment { time: self.host.now, is_shared: false },
        }
    }

    #[inline]
    pub(super) fn is_on_shared_clock(&self, actor: ObjId) -> bool {
        self.activity(actor).is_some_and(|activity| activity.shared.is_some())
    }

    /// Whether one of the actor's deadlines is being replayed.
    pub(super) fn is_replaying(&self, actor: ObjId) -> bool {
        self.host.clock.replayed_time(actor).is_some()
    }

    /// Whether the deadline being replayed had passed before this tick. This is `bCatchingUp`.
    pub(super) fn is_catching_up(&self, actor: ObjId) -> bool {
        let clock = &self.host.clock;
        clock.replayed_time(actor).is_some_and(|time| clock.was_due_earlier(time))
    }

    /// A `GotoState` from outside the replay puts the actor back on the local clock, and cancels a
    /// `GotoStateSince` that was still to come.
    pub(super) fn leave_shared_clock_unless_replaying(&mut self, actor: ObjId) {
        let is_affected = self
            .activity(actor)
            .is_some_and(|activity| activity.shared.is_some() || !activity.starts.is_empty());
        if is_affected && !self.is_replaying(actor) {
            self.edit_activity(actor, |activity| {
                activity.shared = None;
                activity.cancel_stamped_state();
            });
        }
    }

    /// Runs `act` as if the shared clock read `time` for `actor`.
    fn as_of(&mut self, actor: ObjId, time: Time, act: impl FnOnce(&mut World)) {
        let level = self.host.level;
        let catching_up = self.host.bindings.actor.catching_up;
        let server_time = self.host.bindings.level.server_time;
        let outer_replay = self.host.clock.replace_replay(Some((actor, time)));
        let outer_catching_up = self.get(actor, catching_up);
        let outer_server_time = self.get(level, server_time);

        let is_catching_up = self.is_catching_up(actor);
        let apparent_time = self.host.clock.apparent();
        self.heap.set_without_barrier(actor, catching_up, is_catching_up);
        self.heap.set_without_barrier(level, server_time, apparent_time.as_float());
        act(self);

        self.host.clock.replace_replay(outer_replay);
        self.heap.set_without_barrier(actor, catching_up, outer_catching_up);
        self.heap.set_without_barrier(level, server_time, outer_server_time);
    }

    /// Starts something as of `stamp`, now or when that time comes. False if it is over already.
    pub(super) fn start_since(
        &mut self,
        actor: ObjId,
        start: StampedStart,
        stamp: impl Stamp,
    ) -> bool {
        self.charge_work(work::ENGINE_CALL);
        let time = stamp.time();
        if stamp.has_come(self.host.clock.now) {
            return self.begin(actor, start, time);
        }
        if let StampedStart::Animation(play) = &start
            && self.require_animation(actor, &play.sequence).is_none()
        {
            return false;
        }
        let is_queued = self.edit_activity(actor, |activity| {
            // An actor is in one state, so a later `GotoStateSince` replaces an earlier one.
            if matches!(start, StampedStart::State(..)) {
                activity.cancel_stamped_state();
            }
            let has_room = activity.starts.len() < STARTS_MAX;
            if has_room {
                let at = activity.starts.partition_point(|&(earlier, _)| earlier <= time);
                activity.starts.insert(at, (time, start));
            }
            has_room
        });
        if is_queued == Some(false) {
            self.warn(|_| format!("More than {STARTS_MAX} things wait for a later stamp"));
        }
        is_queued == Some(true)
    }

    /// Starts whatever was waiting for a stamp that has now come.
    pub(super) fn begin_due_starts(&mut self, actor: ObjId) {
        let now = self.host.clock.now;
        while self
            .activity(actor)
            .and_then(|activity| activity.starts.first())
            .is_some_and(|&(time, _)| now.meets(time))
        {
            if let Some((time, start)) =
                self.edit_activity(actor, |activity| activity.starts.remove(0))
            {
                self.begin(actor, start, time);
            }
        }
    }

    /// Starts something as of `time`, which has come. Returns false if it is missing or over.
    fn begin(&mut self, actor: ObjId, start: StampedStart, time: Time) -> bool {
        let moment = Moment { time, is_shared: true };
        match start {
            StampedStart::Sound(path) => {
                self.start_sound(actor, &path, SoundSlot::default(), moment, true)
            }
            StampedStart::Animation(play) => {
                let Some(length) = self.require_animation(actor, &play.sequence) else {
                    return false;
                };
                let round = play.round_length(length);
                (play.style == AnimStyle::Loop || self.host.clock.now < time + round)
                    && self.play_animation(actor, play, moment)
            }
            StampedStart::State(state, label) => {
                self.join_shared_clock(actor, time);
                let state = self.heap.names.intern(&state);
                let label = self.heap.names.intern(&label);
                self.as_of(actor, time, |world| world.goto_state(actor, Some(state), label));
                true
            }
        }
    }

    /// The seed depends only on the stamp and the actor's name, which all machines agree on.
    fn join_shared_clock(&mut self, actor: ObjId, time: Time) {
        let seed = Random::derive(time.as_float().to_bits().into(), &self.heap.name_text(actor));
        let clocks = self.clocks();
        self.edit_activity(actor, |activity| activity.join_shared_clock(seed, clocks));
    }

    /// The earliest thing that is due, and when it was.
    fn next_wake_up(&self, actor: ObjId) -> Option<(Time, WakeUp)> {
        let activity = self
            .activity(actor)
            .filter(|activity| activity.shared.is_some() && self.heap.is_live(actor))?;
        let animations = activity
            .channels
            .playing()
            .map(|channel| (channel.end(), WakeUp::Animation(channel.number())));
        let code = match activity.code {
            Some((_, Wait::Until(moment))) if self.runs_state_code(actor) => {
                Some((moment, WakeUp::Code))
            }
            _ => None,
        };
        let timer = activity
            .timer
            .filter(|_| self.runs_timers(actor))
            .map(|timer| (timer.due, WakeUp::Timer));
        let due = || {
            animations
                .clone()
                .chain(code)
                .chain(timer)
                .filter(|&(moment, _)| self.clocks().is_due(moment))
        };
        let first = due().map(|(moment, _)| moment.time).min()?;
        due()
            .filter(|(moment, _)| first.meets(moment.time))
            .map(|(moment, what)| (moment.time, what))
            .min_by_key(|&(_, what)| what)
    }

    /// Replays the actor's animations, state code and timer up to the present.
    pub(super) fn catch_up(&mut self, actor: ObjId) {
        let mut count = 0;
        while let Some((time, what)) = self.next_wake_up(actor) {
            count += 1;
            if count > WAKE_UPS_MAX {
                self.fatal_for(
                    actor,
                    &format!("Catching up takes more than {WAKE_UPS_MAX} wake-ups"),
                );
                self.edit_activity(actor, |activity| {
                    activity.shared = None;
                    activity.code = None;
                    activity.timer = None;
                    activity.channels = AnimChannels::default();
                });
                break;
            }
            if !self.host.clock.was_due_earlier(time) {
                self.trace_caught_up_animations(actor);
            }
            self.as_of(actor, time, |world| {
                match (what, world.activity(actor).and_then(|activity| activity.timer)) {
                    (WakeUp::Animation(number), _) => world.end_animation(actor, number),
                    (WakeUp::Timer, Some(timer)) => world.fire_timer(actor, timer),
                    _ => world.resume_code(actor),
                }
            });
        }
        self.trace_caught_up_animations(actor);
    }

    /// `SharedRand`. Before any `GotoStateSince` there is no stamp to share, so it acts as `Rand`.
    pub(super) fn shared_random(&mut self, actor: ObjId, limit: i32) -> i32 {
        let draw = self.edit_activity(actor, |activity| Some(activity.shared.as_mut()?.draw()));
        match draw.flatten() {
            Some(draw) => Random::new(draw).below(limit),
            None => self.random.below(limit),
        }
    }
}
