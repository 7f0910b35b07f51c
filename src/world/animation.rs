//! Playing animations: looking up their lengths, tracing them, and calling `AnimEnd`.
//!
//! The arithmetic of rounds and rates is in `anim_channels`. This file is where that meets the
//! actor's mesh, its state code and its events.

use super::World;
use super::activity::Wait;
use super::anim_channels::{AnimChannel, AnimRequest, AnimStyle, ChannelView};
use super::clocks::Moment;
use crate::heap::ObjId;
use crate::time::Time;
use crate::trace::{EventData, EventKind, Medium, Playback, Stopped};

impl World {
    /// The length of a sequence of the actor's mesh; `None` if it is missing.
    pub fn animation_length(&self, actor: ObjId, sequence: &str) -> Option<Time> {
        let mesh = self
            .heap
            .get_live(actor, self.host.bindings.actor.mesh)
            .map(|mesh| self.heap.name_text(mesh));
        Some(self.host.setup.assets.animation(mesh.as_deref(), sequence))
            .filter(|&length| length > Time::ZERO)
    }

    /// The channel of that number, if it is playing.
    pub(super) fn playing(&self, actor: ObjId, number: i32) -> Option<&AnimChannel> {
        self.activity(actor)?.channels.playing().find(|channel| channel.number() == number)
    }

    /// Like [`World::animation_length`], but warns the script if the sequence is missing.
    pub(super) fn require_animation(&mut self, actor: ObjId, sequence: &str) -> Option<Time> {
        let length = self.animation_length(actor, sequence);
        if length.is_none() {
            self.warn(|_| format!("Animation '{sequence}' not found"));
        }
        length
    }

    /// Starts an animation as of `start`. False if there is no such animation.
    pub(super) fn play_animation(
        &mut self,
        actor: ObjId,
        request: AnimRequest,
        start: Moment,
    ) -> bool {
        let Some(length) = self.require_animation(actor, &request.sequence) else { return false };
        let clocks = self.clocks();
        let loops = request.style == AnimStyle::Loop;
        let starts_now = start == self.moment_of(actor);
        // `LoopAnim` of the sequence that is already looping only changes its rate.
        if loops
            && starts_now
            && let Some(old) = self.playing(actor, request.channel)
            && old.is_looping(&request.sequence)
        {
            if let Some(changed) = old.with_rate(&request, length, start, clocks) {
                self.set_channel(actor, changed);
            }
            return true;
        }
        let is_catching_up = self.is_catching_up(actor);
        let mut channel = AnimChannel::new(request, length, start, is_catching_up, clocks);
        if loops && !starts_now && clocks.is_due(channel.end()) {
            channel.skip_to_current_round(clocks);
        }
        if let Some(old) = self.playing(actor, channel.number()).cloned() {
            self.trace_early_end(actor, &old);
        }
        if !is_catching_up {
            self.trace_animation(actor, &channel);
        }
        self.set_channel(actor, channel);
        true
    }

    /// What the actor is playing, in the order of the channels' numbers.
    #[inline]
    pub fn animations(&self, actor: ObjId) -> impl Iterator<Item = ChannelView<'_>> {
        let channels = self.activity(actor).map_or(&[][..], |activity| activity.channels.all());
        let playing = channels.iter().filter(|channel| channel.is_playing());
        playing.map(|channel| channel.view(self.clocks()))
    }

    fn set_channel(&mut self, actor: ObjId, channel: AnimChannel) {
        self.heap.note_change(actor);
        self.edit_activity(actor, |activity| activity.channels.insert(channel));
    }

    fn trace_animation(&mut self, actor: ObjId, channel: &AnimChannel) {
        if self.tracer.kinds.contains(EventKind::Anim)
            && let Some(playback) = self.playback_of(channel)
        {
            self.trace(EventKind::Anim, actor, |_| EventData::Anim(playback));
        }
    }

    /// How a channel goes on from now, unless it is over.
    fn playback_of(&self, channel: &AnimChannel) -> Option<Playback> {
        let (offset, remaining) = channel.offset_and_remaining(self.clocks());
        let is_over = Time::ZERO.meets(remaining)
            && offset > Time::ZERO
            && !self.tracer.kinds.has_finished_animations();
        let name = channel.sequence().to_owned();
        let manner = channel.manner();
        (!is_over).then_some(Playback {
            name,
            offset,
            remaining,
            channel: channel.number(),
            manner,
        })
    }

    /// Traces that a playing channel is about to end, if its `anim` event promised more.
    fn trace_early_end(&mut self, actor: ObjId, channel: &AnimChannel) {
        if channel.is_expected_to_go_on(self.clocks()) {
            self.trace_stop(actor, channel, None);
        }
    }

    fn trace_stop(&mut self, actor: ObjId, channel: &AnimChannel, resumes: Option<Playback>) {
        self.trace(EventKind::Stop, actor, |_| {
            let name = channel.sequence().to_owned();
            let medium = Medium::Animation { channel: channel.number() };
            EventData::Stop(Box::new(Stopped { name, medium, resumes }))
        });
    }

    /// After a rollback: traces that the channel no longer has the animation that it had `before`.
    pub(super) fn trace_undone_animation(
        &mut self,
        actor: ObjId,
        number: i32,
        before: Option<&AnimChannel>,
    ) {
        self.heap.note_change(actor);
        let now = self.activity(actor).and_then(|activity| activity.channels.get(number));
        let Some(before) = before.filter(|old| now.is_none_or(|now| !now.has_same_start(old)))
        else {
            return;
        };
        let resumes = self.playing(actor, number).and_then(|channel| self.playback_of(channel));
        if resumes.is_some() || before.is_expected_to_go_on(self.clocks()) {
            self.trace_stop(actor, before, resumes);
        }
    }

    /// Traces the animations that began while the actor was catching up, and are still going.
    pub(super) fn trace_caught_up_animations(&mut self, actor: ObjId) {
        let untraced = self.edit_activity(actor, |activity| activity.channels.take_untraced());
        for channel in untraced.unwrap_or_default() {
            self.trace_animation(actor, &channel);
        }
    }

    /// Calls `AnimEnd` for each channel that is due, in the order of their numbers.
    pub(super) fn end_due_animations(&mut self, actor: ObjId) {
        let mut last_ended = None;
        // Each `AnimEnd` may change any channel, so the next is looked up afresh.
        while let Some(number) = self.next_due_channel(actor, last_ended) {
            self.end_animation(actor, number);
            last_ended = Some(number);
        }
    }

    fn next_due_channel(&self, actor: ObjId, after: Option<i32>) -> Option<i32> {
        let mut playing = self.activity(actor)?.channels.playing();
        let due = playing.find(|channel| {
            Some(channel.number()) > after && self.clocks().is_due(channel.end())
        })?;
        Some(due.number())
    }

    /// Ends the animation or the round of a channel that is due, and calls `AnimEnd`.
    pub(super) fn end_animation(&mut self, actor: ObjId, number: i32) {
        let Some(mut channel) = self.playing(actor, number).cloned() else { return };
        let now = self.moment_of(actor);
        if !channel.loops() {
            self.trace_early_end(actor, &channel);
        }
        channel.end_round(self.is_replaying(actor).then_some(now), self.clocks());
        self.set_channel(actor, channel);
        self.edit_activity(actor, |activity| activity.end_animation_wait(number, now));
        self.fire(actor, self.host.bindings.events.anim_end, (number,));
    }

    pub(super) fn stop_looping(&mut self, actor: ObjId, number: i32) {
        self.heap.note_change(actor);
        self.edit_activity(actor, |activity| activity.channels.stop_looping(number));
    }

    pub(super) fn stop_animating(&mut self, actor: ObjId) {
        let playing = self.activity(actor).into_iter().flat_map(|known| known.channels.playing());
        for channel in playing.cloned().collect::<Vec<_>>() {
            self.trace_early_end(actor, &channel);
        }
        let now = self.moment_of(actor);
        self.heap.note_change(actor);
        self.edit_activity(actor, |activity| activity.stop_animating(now));
    }

    /// `FinishAnim`: state code waits until the channel's current round ends.
    pub(super) fn finish_animation(&mut self, actor: ObjId, number: i32) {
        let Some(end) = self.playing(actor, number).map(|channel| channel.end()) else { return };
        self.stop_looping(actor, number);
        if self.state_clock(actor).is_some() {
            // Animations run on the machine's own clock, which a predicted state must not go by.
            self.sleep(actor, end.time - self.clocks().now_for(end));
        } else {
            self.wait(actor, Wait::Animation(number));
        }
    }
}
