//! Animations: a name and a length on a numbered channel.

use super::World;
use super::waits::{Activity, Moment, Wait, duration};
use crate::heap::ObjId;
use crate::time::Time;
use crate::trace::{Detail, Kind};

/// The most channels of one actor. UT2004's skeletons use a dozen.
const CHANNELS_MAX: usize = 256;

#[derive(Clone, Debug, PartialEq)]
pub struct Channel {
    pub number: i32,
    pub sequence: Box<str>,
    /// At rate 1, and at its rate.
    pub length: Time,
    pub round: Time,
    pub start: Moment,
    /// When this round ends exactly, and the deadline for that.
    pub round_end: Moment,
    pub end: Moment,
    pub is_playing: bool,
    pub loops: bool,
    /// It began in the past of an actor that is catching up, and may be over before the present.
    pub is_untraced: bool,
}

/// What a script asks to be played.
#[derive(Clone, Debug, PartialEq)]
pub struct Play {
    pub sequence: Box<str>,
    pub channel: i32,
    pub rate: f32,
    pub tween: f32,
    pub style: Style,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Once,
    Loop,
    /// Only the tween.
    Tween,
}

impl Activity {
    fn channel_mut(&mut self, number: i32) -> Option<&mut Channel> {
        self.channels.iter_mut().find(|channel| channel.number == number)
    }

    /// Lets state code go on at `moment` if it waits for this channel.
    fn release(&mut self, number: i32, moment: Moment) {
        if let Some((_, wait)) =
            self.code.as_mut().filter(|(_, wait)| *wait == Wait::Animation(number))
        {
            *wait = Wait::Until(moment);
        }
    }
}

impl World {
    /// The length of a sequence of the actor's mesh; `None` if it is missing.
    pub(super) fn animation_length(&self, actor: ObjId, sequence: &str) -> Option<Time> {
        let mesh = self
            .heap
            .get_live(actor, self.host.bound.actor.mesh)
            .map(|mesh| self.heap.name_text(mesh));
        Some(self.host.setup.assets.animation(mesh.as_deref(), sequence))
            .filter(|&length| length > Time::ZERO)
    }

    /// The channel of that number, if it is playing.
    pub(super) fn playing(&self, actor: ObjId, number: i32) -> Option<&Channel> {
        self.activity(actor)?
            .channels
            .iter()
            .find(|channel| channel.number == number && channel.is_playing)
    }

    /// The length of an animation and of one round of it. Warns if it is missing.
    pub(super) fn measure(&mut self, actor: ObjId, play: &Play) -> Option<(Time, Time)> {
        let Some(length) = self.animation_length(actor, &play.sequence) else {
            self.warn(|_| format!("Animation '{}' not found", play.sequence));
            return None;
        };
        let round = match play.style {
            Style::Tween => Time::ZERO,
            _ if play.rate > 0.0 => {
                Time::from_seconds(length.seconds() / duration(play.rate).seconds().max(1e-9))
            }
            _ => length,
        };
        Some((length, round))
    }

    /// Starts an animation as of `start`. False if there is no such animation.
    pub(super) fn play_animation(&mut self, actor: ObjId, play: Play, start: Moment) -> bool {
        let Some((length, round)) = self.measure(actor, &play) else { return false };
        let (number, loops) = (play.channel, play.style == Style::Loop);
        let is_on_time = start == self.moment_of(actor);
        if let Some(old) = self.playing(actor, number).filter(|old| {
            loops && is_on_time && old.loops && old.sequence.eq_ignore_ascii_case(&play.sequence)
        }) {
            let now = Moment {
                time: if old.start.is_shared == start.is_shared {
                    start.time
                } else {
                    self.present(old.start)
                },
                ..old.start
            };
            // What is left of a tween takes the same time at any rate.
            let tween = (old.round_end.time - old.round - now.time).max(Time::ZERO);
            let part_left =
                (old.round_end.time - now.time - tween).seconds() / old.round.seconds().max(1e-9);
            let left = tween + Time::from_seconds(part_left * round.seconds());
            let changed = Channel {
                round,
                round_end: now.plus(left),
                end: self.deadline(now, left),
                ..old.clone()
            };
            if round != old.round {
                self.put_channel(actor, changed);
            }
            return true;
        }
        let wait = duration(play.tween).max(Time::ZERO) + round;
        let (round_end, end, is_untraced) =
            (start.plus(wait), self.deadline(start, wait), self.is_catching_up(actor));
        let mut channel = Channel {
            number,
            sequence: play.sequence,
            length,
            round,
            start,
            round_end,
            end,
            is_playing: true,
            loops,
            is_untraced,
        };
        if loops && !is_on_time && self.has_come(end) {
            self.next_round(&mut channel, self.present(end));
        }
        if !is_untraced {
            self.trace_animation(actor, &channel);
        }
        self.put_channel(actor, channel);
        true
    }

    fn put_channel(&mut self, actor: ObjId, channel: Channel) {
        self.edit_activity(actor, |activity| {
            match activity.channels.binary_search_by_key(&channel.number, |known| known.number) {
                Ok(at) => activity.channels[at] = channel,
                Err(at) if activity.channels.len() < CHANNELS_MAX => {
                    activity.channels.insert(at, channel)
                }
                Err(_) => {}
            }
        });
    }

    fn trace_animation(&mut self, actor: ObjId, channel: &Channel) {
        let now = self.present(channel.start);
        let remaining = channel.round_end.time - now;
        let offset = if channel.loops {
            (channel.round - remaining).min(now - channel.start.time)
        } else {
            now - channel.start.time
        };
        let detail = Detail::Playback {
            offset: offset.max(Time::ZERO),
            remaining: if channel.loops { Time::NEVER } else { remaining },
        };
        self.trace_with(Kind::Anim, actor, detail, |_| channel.sequence.to_string());
    }

    /// Traces the animations that began while the actor was catching up, and are still going.
    pub(super) fn trace_caught_up_animations(&mut self, actor: ObjId) {
        let take = |channel: &mut Channel| {
            (std::mem::take(&mut channel.is_untraced) && channel.is_playing)
                .then(|| channel.clone())
        };
        let channels = self.edit_activity(actor, |activity| {
            activity.channels.iter_mut().filter_map(take).collect::<Vec<_>>()
        });
        channels.iter().flatten().for_each(|channel| self.trace_animation(actor, channel));
    }

    /// Moves a loop on to the first round that ends after `now`.
    fn next_round(&self, channel: &mut Channel, now: Time) {
        let round = channel.round.max(Time(1));
        let begun = channel
            .round_end
            .plus(round * ((now.horizon() - channel.round_end.time).0 / round.0).max(0));
        channel.round_end = begun.plus(round);
        channel.end = if self.has_come(begun) && !begun.is_shared {
            self.deadline(begun, round)
        } else {
            channel.round_end
        };
    }

    pub(super) fn end_due_animations(&mut self, actor: ObjId) {
        let mut after = None;
        // Each `AnimEnd` may change any channel.
        loop {
            let mut channels =
                self.activity(actor).into_iter().flat_map(|activity| &activity.channels);
            let Some(number) = channels
                .find(|channel| {
                    Some(channel.number) > after && channel.is_playing && self.has_come(channel.end)
                })
                .map(|due| due.number)
            else {
                return;
            };
            self.end_animation(actor, number);
            after = Some(number);
        }
    }

    /// Ends the animation or the round of a channel that is due, and calls `AnimEnd`.
    pub(super) fn end_animation(&mut self, actor: ObjId, number: i32) {
        let Some(mut channel) = self.playing(actor, number).cloned() else { return };
        let now = self.moment_of(actor);
        if !channel.loops {
            channel.is_playing = false;
        } else if self.is_replaying(actor) {
            channel.end = self.deadline(now, channel.round);
            channel.round_end = channel.end;
        } else {
            let present = self.present(channel.end);
            self.next_round(&mut channel, present);
        }
        self.put_channel(actor, channel);
        self.edit_activity(actor, |activity| activity.release(number, now));
        self.fire(actor, self.host.bound.events.anim_end, (number,));
    }

    pub(super) fn stop_looping(&mut self, actor: ObjId, number: i32) {
        self.edit_activity(actor, |activity| {
            activity.channel_mut(number).map(|channel| channel.loops = false)
        });
    }

    pub(super) fn stop_animating(&mut self, actor: ObjId) {
        let now = self.moment_of(actor);
        self.edit_activity(actor, |activity| {
            for index in 0..activity.channels.len() {
                activity.channels[index].is_playing = false;
                activity.release(activity.channels[index].number, now);
            }
        });
    }

    pub(super) fn finish_animation(&mut self, actor: ObjId, number: i32) {
        if self.playing(actor, number).is_some() {
            self.stop_looping(actor, number);
            self.wait(actor, Wait::Animation(number));
        }
    }

    /// The sequence on a channel, the part of it played, and that part's growth a second.
    pub(super) fn animation_params(&self, actor: ObjId, number: i32) -> Option<(&str, f32, f32)> {
        let channel =
            self.activity(actor)?.channels.iter().find(|channel| channel.number == number)?;
        let round = channel.round.seconds();
        if round <= 0.0 {
            return Some((&channel.sequence, 0.0, 0.0));
        }
        let played =
            1.0 - (channel.round_end.time - self.present(channel.round_end)).seconds() / round;
        Some((
            &channel.sequence,
            played.clamp(0.0, 1.0) as f32,
            if channel.is_playing { (1.0 / round) as f32 } else { 0.0 },
        ))
    }
}
