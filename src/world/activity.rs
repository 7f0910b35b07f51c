//! What an actor has in progress: state code, a timer, a `LifeSpan`, an overlay, animations and
//! stamped starts.
//!
//! This is plain data. Nothing in it counts down: each wait is a deadline, so an actor that is only
//! waiting costs nothing. It is changed through `World::edit_activity`, which keeps the schedule
//! and the prediction journal in step.
//!
//! The types that can be serialised are part of the format of saved worlds.

use super::anim_channels::{AnimChannels, AnimRequest};
use super::clocks::{Clocks, Moment};
use super::prediction::StateClock;
use crate::heap::ObjId;
use crate::schema::FuncId;
use crate::time::Time;
use crate::vm::{CodePosition, mix};

/// Everything that one actor has in progress.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Activity {
    /// Where its state code goes on, and what that is waiting for.
    pub code: Option<(CodePosition, Wait)>,
    pub timer: Option<Timer>,
    /// When `LifeSpan` runs out, while it is running.
    pub life_end: Option<Time>,
    pub overlay: Option<Overlay>,
    /// Its animations.
    pub channels: AnimChannels,
    /// The fractions of a rotator unit that earlier ticks have left over, for each axis.
    pub rotation_carry: [f32; 3],
    /// Set while the actor runs on the shared clock, which it does from `GotoStateSince` on.
    pub shared: Option<Box<SharedRandom>>,
    /// What is to start at a later stamp, earliest first.
    pub starts: Vec<(Time, StampedStart)>,
    /// Set while the owner predicts its state.
    pub state_clock: Option<StateClock>,
    /// The key of the prediction that started the state code, or 0.
    pub code_origin: u32,
    /// The key of the prediction that set the timer, or 0.
    pub timer_origin: u32,
}

/// What state code is waiting for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Until(Moment),
    /// For that channel to end an animation or a round.
    Animation(i32),
    /// For the world's extension to end the latent action that has this number.
    Action(u16),
    /// For an embedding game to say that this latent function of its own is over.
    Native(FuncId),
}

/// A running `SetTimer`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Timer {
    pub rate: f32,
    pub loops: bool,
    /// When it was set, or last due. The next deadline counts from here, so it does not drift.
    pub since: Moment,
    pub due: Moment,
}

/// The countdown of an `OverlayMaterial`. Its `length` is the `OverlayTimer` that it started from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Overlay {
    Running {
        length: f32,
        end: Time,
    },
    /// It has run out on a client's copy, and the server has yet to say the same.
    Expired {
        length: f32,
        material: ObjId,
    },
}

/// The stream behind `SharedRand`, which gives the same numbers on every machine.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct SharedRandom {
    seed: u64,
    draws: u64,
}

impl SharedRandom {
    pub fn draw(&mut self) -> u64 {
        self.draws = self.draws.wrapping_add(1);
        mix(self.seed, self.draws)
    }
}

/// Something that begins at a stamp of the shared clock.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum StampedStart {
    Sound(String),
    Animation(AnimRequest),
    /// The state and the label, as text: a name that no script holds can be collected.
    State(Box<str>, Box<str>),
}

impl Activity {
    /// Changes what the state code is waiting for, if there is any state code.
    #[inline]
    pub fn set_wait(&mut self, new: Wait) {
        if let Some((_, wait)) = &mut self.code {
            *wait = new;
        }
    }

    /// Lets state code go on at `moment`, if it is in a `FinishAnim` for this channel.
    pub fn end_animation_wait(&mut self, channel: i32, moment: Moment) {
        if matches!(self.code, Some((_, Wait::Animation(awaited))) if awaited == channel) {
            self.set_wait(Wait::Until(moment));
        }
    }

    /// Stops every channel, and lets state code that waits for one go on at `moment`.
    pub fn stop_animating(&mut self, moment: Moment) {
        self.channels.stop_all();
        if let Some((_, Wait::Animation(channel))) = self.code
            && self.channels.get(channel).is_some()
        {
            self.set_wait(Wait::Until(moment));
        }
    }

    /// Whether it has nothing that needs a turn but a timer, and state code that needs no polling.
    #[inline]
    pub fn has_only_waits(&self) -> bool {
        !self.has_countdown()
            && !matches!(self.code, Some((_, Wait::Native(_))))
            && self.shared.is_none()
            && self.starts.is_empty()
            && self.channels.is_empty()
    }

    /// Whether its `LifeSpan` or its overlay is running.
    #[inline]
    pub fn has_countdown(&self) -> bool {
        self.life_end.is_some() || self.overlay_end().is_some()
    }

    /// When the overlay runs out, while it is running.
    #[inline]
    pub fn overlay_end(&self) -> Option<Time> {
        match self.overlay {
            Some(Overlay::Running { end, .. }) => Some(end),
            _ => None,
        }
    }

    /// Makes everything on the local clock as if it had begun `time` earlier.
    pub fn bring_forward(&mut self, time: Time) {
        if let Some((_, Wait::Until(moment))) = &mut self.code {
            moment.bring_forward(time);
        }
        if let Some(timer) = &mut self.timer {
            timer.since.bring_forward(time);
            timer.due.bring_forward(time);
        }
        if let Some(end) = &mut self.life_end {
            *end = *end - time;
        }
        if let Some(Overlay::Running { end, .. }) = &mut self.overlay {
            *end = *end - time;
        }
        for moment in self.channels.moments_mut() {
            moment.bring_forward(time);
        }
    }

    /// Cancels a `GotoStateSince` whose stamp has not yet come.
    pub fn cancel_stamped_state(&mut self) {
        self.starts.retain(|(_, start)| !matches!(start, StampedStart::State(..)));
    }

    /// Moves the timer and the animations to the shared clock, and seeds `SharedRand`.
    pub fn join_shared_clock(&mut self, seed: u64, clocks: Clocks) {
        self.shared = Some(Box::new(SharedRandom { seed, draws: 0 }));
        self.cancel_stamped_state();
        if let Some(timer) = &mut self.timer {
            timer.since = clocks.to_shared(timer.since);
            timer.due = clocks.to_shared(timer.due);
        }
        for moment in self.channels.moments_mut() {
            *moment = clocks.to_shared(*moment);
        }
    }
}

#[cfg(feature = "dap")]
impl super::World {
    /// For a debugger: what an actor's state code and its timer are doing, in words.
    pub fn describe_activity(&self, actor: crate::heap::ObjId) -> Option<(String, String)> {
        let activity = &self.record(actor)?.activity;
        let clocks = self.code_clocks(actor);
        let left = |moment: Moment| (moment.time - clocks.now_for(moment)).seconds().max(0.0);
        let code = match activity.code {
            None => "not waiting".to_owned(),
            Some((_, Wait::Until(moment))) => format!("goes on in {:.3} s", left(moment)),
            Some((_, Wait::Animation(channel))) => {
                format!("waits for the animation on channel {channel}")
            }
            Some((_, Wait::Action(_) | Wait::Native(_))) => {
                "waits for a latent function".to_owned()
            }
        };
        let timer =
            activity.timer.map_or("not set".to_owned(), |Timer { rate, loops, due, .. }| {
                let again =
                    if loops { format!(", and then every {rate} s") } else { String::new() };
                format!("due in {:.3} s{again}", left(due))
            });
        Some((code, timer))
    }
}
