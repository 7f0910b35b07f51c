//! Starting things as of a stamp of the shared clock, and catching up with them.
//!
//! An actor that keeps to the shared clock has all its deadlines on it. Its turn replays them in
//! order, each as of its own time, so the next wait counts from that deadline and not from the
//! tick that met it. Catching up is the same replay, with more of it to do.

use super::World;
use super::animation::{Play, Style};
use super::waits::{Moment, Wait};
use crate::heap::ObjId;
use crate::source::Name;
use crate::time::{TickRate, Time};
use crate::vm::{Random, mix, work};

/// The most wake-ups that one turn replays.
const WAKE_UPS_MAX: u32 = 100_000;

/// The most things that one actor may have waiting for a later stamp.
const STARTS_MAX: usize = 1024;

/// This machine's reading of the shared clock.
#[derive(Clone)]
pub struct Clock {
    pub now: Time,
    /// Its reading in the tick before. What was due by then is in the past.
    previous: Time,
    /// The actor whose deadline is being replayed, and that deadline.
    replay: Option<(ObjId, Time)>,
}

impl Clock {
    pub fn new(now: Time, rate: TickRate) -> Clock {
        Clock { now, previous: now - rate.interval(), replay: None }
    }

    pub fn advance(&mut self, now: Time) {
        (self.previous, self.now) = (self.now, now.max(self.now));
    }
}

/// What an actor has while it keeps to the shared clock.
#[derive(Clone, Debug, PartialEq)]
pub struct Shared {
    /// `SharedRand` draws number `draws` of the stream that `seed` names.
    seed: u64,
    draws: u64,
}

/// Something that begins at a stamp.
#[derive(Clone, Debug, PartialEq)]
pub enum Start {
    Sound(String),
    Animation(Play),
    /// The state and the label, as text: a name that no script holds can be collected.
    State(Box<str>, Box<str>),
}

/// What comes next in a replay. Of two that are due together, the first here goes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum WakeUp {
    Animation(i32),
    Code,
    Timer,
}

impl World {
    /// The present for an actor: what its waits count from.
    #[inline]
    pub(super) fn moment_of(&self, actor: ObjId) -> Moment {
        match self.host.clock.replay {
            Some((replayed, time)) if replayed == actor => Moment { time, is_shared: true },
            _ if self.activity(actor).is_some_and(|activity| activity.shared.is_some()) => {
                Moment { time: self.host.clock.now, is_shared: true }
            }
            _ => Moment { time: self.host.now, is_shared: false },
        }
    }

    pub(super) fn is_replaying(&self, actor: ObjId) -> bool {
        self.host.clock.replay.is_some_and(|(replayed, _)| replayed == actor)
    }

    pub(super) fn is_catching_up(&self, actor: ObjId) -> bool {
        self.host.clock.replay.is_some_and(|(replayed, time)| {
            replayed == actor && self.host.clock.previous.meets(time)
        })
    }

    /// A `GotoState` from outside ends it, and cancels one that was to come.
    pub(super) fn leave_shared_clock_unless_replaying(&mut self, actor: ObjId) {
        let is_affected = self
            .activity(actor)
            .is_some_and(|activity| activity.shared.is_some() || !activity.starts.is_empty());
        if is_affected && !self.is_replaying(actor) {
            self.edit_activity(actor, |activity| {
                activity.shared = None;
                activity.starts.retain(|(_, start)| !matches!(start, Start::State(..)));
            });
        }
    }

    /// Runs `act` as if the shared clock read `time` for `actor`.
    fn as_of(&mut self, actor: ObjId, time: Time, act: impl FnOnce(&mut World)) {
        let (bound, level) = (self.host.bound, self.host.level);
        let outer = (
            self.host.clock.replay.replace((actor, time)),
            self.get(actor, bound.actor.catching_up),
            self.get(level, bound.level.server_time),
        );
        let is_catching_up = self.is_catching_up(actor);
        self.heap.set_unnoticed(actor, bound.actor.catching_up, is_catching_up);
        self.heap.set_unnoticed(
            level,
            bound.level.server_time,
            if is_catching_up { time } else { self.host.clock.now }.as_float(),
        );
        act(self);
        self.host.clock.replay = outer.0;
        self.heap.set_unnoticed(actor, bound.actor.catching_up, outer.1);
        self.heap.set_unnoticed(level, bound.level.server_time, outer.2);
    }

    /// Starts something as of `stamp`, now or when that time comes. False if it is over already.
    pub(super) fn start_since(&mut self, actor: ObjId, start: Start, stamp: f32) -> bool {
        self.charge_work(work::ENGINE_CALL);
        let time = Time::from_seconds(stamp);
        // A stamp taken in this tick may have been rounded up.
        if stamp <= self.host.clock.now.as_float() || self.host.clock.now.meets(time) {
            return self.begin(actor, start, time);
        }
        if let Start::Animation(play) = &start
            && self.measure(actor, play).is_none()
        {
            return false;
        }
        let is_queued = self.edit_activity(actor, |activity| {
            activity.starts.retain(|(_, earlier)| !start.replaces(earlier));
            let at = activity.starts.partition_point(|&(earlier, _)| earlier <= time);
            (activity.starts.len() < STARTS_MAX).then(|| activity.starts.insert(at, (time, start)))
        });
        if is_queued == Some(None) {
            self.warn(|_| format!("More than {STARTS_MAX} things wait for a later stamp"));
        }
        is_queued.flatten().is_some()
    }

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

    fn begin(&mut self, actor: ObjId, start: Start, time: Time) -> bool {
        let moment = Moment { time, is_shared: true };
        match start {
            Start::Sound(path) => self.start_sound(actor, &path, moment, true),
            Start::Animation(play) => {
                let Some((_, round)) = self.measure(actor, &play) else { return false };
                (play.style == Style::Loop || self.host.clock.now < time + round)
                    && self.play_animation(actor, play, moment)
            }
            Start::State(state, label) => {
                self.join_shared_clock(actor, time);
                let (state, label) =
                    (self.heap.names.intern(&state), self.heap.names.intern(&label));
                self.as_of(actor, time, |world| world.goto_state(actor, Some(state), label));
                true
            }
        }
    }

    fn join_shared_clock(&mut self, actor: ObjId, time: Time) {
        let seed = Random::derive(time.as_float().to_bits().into(), &self.heap.name_text(actor));
        let offset = self.host.clock.now - self.host.now;
        let share = |moment: &mut Moment| {
            *moment = if moment.is_shared {
                *moment
            } else {
                Moment { time: moment.time + offset, is_shared: true }
            }
        };
        self.edit_activity(actor, |activity| {
            activity.shared = Some(Box::new(Shared { seed, draws: 0 }));
            activity.starts.retain(|(_, start)| !matches!(start, Start::State(..)));
            activity
                .timer
                .iter_mut()
                .flat_map(|timer| [&mut timer.since, &mut timer.due])
                .for_each(share);
            activity
                .channels
                .iter_mut()
                .flat_map(|channel| [&mut channel.start, &mut channel.round_end, &mut channel.end])
                .for_each(share);
        });
    }

    /// The earliest thing that is due, and when it was.
    fn next_wake_up(&self, actor: ObjId) -> Option<(Time, WakeUp)> {
        let activity = self
            .activity(actor)
            .filter(|activity| activity.shared.is_some() && self.heap.is_live(actor))?;
        let animations = activity
            .channels
            .iter()
            .filter(|channel| channel.is_playing)
            .map(|channel| (channel.end, WakeUp::Animation(channel.number)));
        let code = match activity.code {
            Some((_, Wait::Until(moment))) if self.runs_state_code(actor) => {
                Some((moment, WakeUp::Code))
            }
            _ => None,
        };
        let timer = activity
            .timer
            .filter(|_| self.keeps_time(actor))
            .map(|timer| (timer.due, WakeUp::Timer));
        let due = || {
            animations.clone().chain(code).chain(timer).filter(|&(moment, _)| self.has_come(moment))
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
                    (activity.shared, activity.code, activity.timer, activity.channels) =
                        Default::default()
                });
                break;
            } else if !self.host.clock.previous.meets(time) {
                self.trace_caught_up_animations(actor);
            }
            self.as_of(actor, time, |world| {
                match (what, world.activity(actor).and_then(|activity| activity.timer)) {
                    (WakeUp::Animation(number), _) => world.end_animation(actor, number),
                    (WakeUp::Timer, Some(timer)) => world.ring_timer(actor, timer),
                    _ => world.resume_code(actor),
                }
            });
        }
        self.trace_caught_up_animations(actor);
    }

    pub(super) fn goto_state_since(&mut self, actor: ObjId, state: Name, stamp: f32, label: Name) {
        self.start_since(
            actor,
            Start::State(self.name_text(state).into(), self.name_text(label).into()),
            stamp,
        );
    }

    /// Before any `GotoStateSince` there is no stamp to share, and this is `Rand`.
    pub(super) fn shared_random(&mut self, actor: ObjId, limit: i32) -> i32 {
        let draw = self.edit_activity(actor, |activity| {
            let shared = activity.shared.as_mut()?;
            shared.draws += 1;
            Some(mix(shared.seed, shared.draws))
        });
        match draw.flatten() {
            Some(draw) => Random::new(draw).below(limit),
            None => self.random.below(limit),
        }
    }
}

impl Start {
    /// An actor is in one state, so a later `GotoStateSince` takes the place of an earlier one.
    fn replaces(&self, earlier: &Start) -> bool {
        matches!((self, earlier), (Start::State(..), Start::State(..)))
    }
}
