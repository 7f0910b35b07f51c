//! The timing of one actor's animations. An animation is only a name and a length, which plays on a
//! numbered channel.
//!
//! Nothing here runs script or knows of the world: `animation` does that.
//!
//! Invariants: the channels are sorted by number, no number occurs twice, and a channel that has
//! stopped stays, so that `GetAnimParams` can still describe it.

use super::clocks::{Clocks, Moment, duration};
use crate::time::Time;
use crate::trace::Manner;

/// The most channels of one actor. UT2004's skeletons use a dozen.
const CHANNELS_MAX: usize = 256;

/// The arguments of `PlayAnim`, `LoopAnim` or `TweenAnim`.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct AnimRequest {
    pub sequence: Box<str>,
    pub channel: i32,
    pub rate: f32,
    pub tween: f32,
    pub style: AnimStyle,
}

/// The order is that of the wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum AnimStyle {
    Once,
    Loop,
    /// Only the tween is played.
    Tween,
}

impl AnimRequest {
    /// How many times faster than its length says the sequence plays.
    fn speed(&self) -> f32 {
        match self.style {
            AnimStyle::Tween => 0.0,
            _ if self.rate > 0.0 => self.rate,
            _ => 1.0,
        }
    }

    /// How long one round takes at the requested rate, for a sequence of that length.
    pub fn round_length(&self, length: Time) -> Time {
        if self.style == AnimStyle::Tween {
            Time::ZERO
        } else if self.rate > 0.0 {
            Time::from_seconds(length.seconds() / duration(self.rate).seconds().max(1e-9))
        } else {
            length
        }
    }
}

/// One animation, playing or stopped.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct AnimChannel {
    number: i32,
    sequence: Box<str>,
    /// The length of the sequence at rate 1.
    length: Time,
    /// The length of one round at the rate at which it plays.
    round: Time,
    /// The rate and the tween that the script has asked for.
    rate: f32,
    tween: Time,
    start: Moment,
    /// When the current round ends exactly.
    round_end: Moment,
    /// When `AnimEnd` is due, which is no sooner than a tick after the round began.
    end: Moment,
    is_playing: bool,
    loops: bool,
    /// It began in the past of an actor that is catching up. It is traced only if it is still
    /// playing when the actor reaches the present.
    is_untraced: bool,
    /// It was looping when it was traced, so the trace has no end for it.
    is_traced_as_loop: bool,
}

impl AnimChannel {
    /// Starts a sequence of that `length` as of `start`.
    pub fn new(
        request: AnimRequest,
        length: Time,
        start: Moment,
        is_untraced: bool,
        clocks: Clocks,
    ) -> AnimChannel {
        let round = request.round_length(length);
        let tween = duration(request.tween).max(Time::ZERO);
        let wait = tween + round;
        AnimChannel {
            number: request.channel,
            length,
            round,
            rate: request.speed(),
            tween,
            start,
            round_end: start.plus(wait),
            end: clocks.deadline(start, wait),
            is_playing: true,
            loops: request.style == AnimStyle::Loop,
            is_untraced,
            is_traced_as_loop: request.style == AnimStyle::Loop,
            sequence: request.sequence,
        }
    }

    pub fn number(&self) -> i32 {
        self.number
    }

    pub fn sequence(&self) -> &str {
        &self.sequence
    }

    /// When `AnimEnd` is due.
    pub fn end(&self) -> Moment {
        self.end
    }

    /// When the actor next needs a turn for this channel, to trace it or to end it.
    pub fn next_deadline(&self) -> Moment {
        if self.is_untraced { self.start } else { self.end }
    }

    pub fn is_playing(&self) -> bool {
        self.is_playing
    }

    pub fn loops(&self) -> bool {
        self.loops
    }

    /// Whether someone who has read the trace so far would take it to play on after now.
    pub fn is_expected_to_go_on(&self, clocks: Clocks) -> bool {
        let has_time_left = self.is_traced_as_loop || !clocks.is_due(self.round_end);
        self.is_playing && !self.is_untraced && has_time_left
    }

    pub fn is_looping(&self, sequence: &str) -> bool {
        self.loops && self.sequence.eq_ignore_ascii_case(sequence)
    }

    /// Whether both come from the same call, however far each has got since.
    pub fn has_same_start(&self, other: &AnimChannel) -> bool {
        self.start == other.start && self.sequence == other.sequence
    }

    /// The same loop, going on from where it is at `moment` at the rate of `request`. Returns
    /// `None` if that is the rate that it has already.
    pub fn with_rate(
        &self,
        request: &AnimRequest,
        length: Time,
        moment: Moment,
        clocks: Clocks,
    ) -> Option<AnimChannel> {
        let round = request.round_length(length);
        if round == self.round {
            return None;
        }
        let is_same_clock = self.start.is_shared == moment.is_shared;
        let time = if is_same_clock { moment.time } else { clocks.now_for(self.start) };
        let now = Moment { time, ..self.start };
        // What is left of a tween takes the same time at any rate.
        let tween = (self.round_end.time - self.round - time).max(Time::ZERO);
        let part_left =
            (self.round_end.time - time - tween).seconds() / self.round.seconds().max(1e-9);
        let left = tween + Time::from_seconds(part_left * round.seconds());
        let end = clocks.deadline(now, left);
        Some(AnimChannel {
            round,
            rate: request.speed(),
            round_end: now.plus(left),
            end,
            ..self.clone()
        })
    }

    /// Moves a loop on to the first round that ends after the present.
    pub fn skip_to_current_round(&mut self, clocks: Clocks) {
        let round = self.round.max(Time(1));
        let overdue = clocks.now_for(self.end).horizon() - self.round_end.time;
        let begun = self.round_end.plus(round * (overdue.0 / round.0).max(0));
        self.round_end = begun.plus(round);
        self.end = if clocks.is_due(begun) && !begun.is_shared {
            clocks.deadline(begun, round)
        } else {
            self.round_end
        };
    }

    /// Stops the animation, or begins a loop's next round. In a replay every round is played, so
    /// the next begins at `replayed`. Otherwise rounds that are already over are skipped.
    pub fn end_round(&mut self, replayed: Option<Moment>, clocks: Clocks) {
        if !self.loops {
            self.is_playing = false;
        } else if let Some(moment) = replayed {
            self.end = clocks.deadline(moment, self.round);
            self.round_end = self.end;
        } else {
            self.skip_to_current_round(clocks);
        }
    }

    /// How far in the animation is now, and how long it has left. A loop never ends.
    pub fn offset_and_remaining(&self, clocks: Clocks) -> (Time, Time) {
        let now = clocks.now_for(self.start);
        let remaining = self.round_end.time - now;
        let elapsed = now - self.start.time;
        if self.loops {
            ((self.round - remaining).min(elapsed).max(Time::ZERO), Time::NEVER)
        } else {
            (elapsed.max(Time::ZERO), remaining)
        }
    }

    pub fn manner(&self) -> Manner {
        Manner { rate: self.rate, tween: self.tween, loops: self.loops }
    }

    #[inline]
    pub fn view(&self, clocks: Clocks) -> ChannelView<'_> {
        let now = clocks.now_for(self.start);
        ChannelView {
            number: self.number,
            sequence: &self.sequence,
            manner: self.manner(),
            progress: self.progress_and_rate(clocks).0,
            tween_left: (self.start.time + self.tween - now).max(Time::ZERO),
        }
    }

    /// For `GetAnimParams`: the fraction of the round that has been played, and how much that grows
    /// in a second.
    pub fn progress_and_rate(&self, clocks: Clocks) -> (f32, f32) {
        let round = self.round.seconds();
        if round <= 0.0 {
            return (0.0, 0.0);
        }
        let played = 1.0 - (self.round_end.time - clocks.now_for(self.round_end)).seconds() / round;
        let rate = if self.is_playing { (1.0 / round) as f32 } else { 0.0 };
        (played.clamp(0.0, 1.0) as f32, rate)
    }
}

/// A playing channel, as a renderer needs it.
pub struct ChannelView<'a> {
    pub number: i32,
    pub sequence: &'a str,
    pub manner: Manner,
    /// The fraction of the round that has been played.
    pub progress: f32,
    pub tween_left: Time,
}

/// All the channels of one actor.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AnimChannels(Vec<AnimChannel>);

impl AnimChannels {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn all(&self) -> &[AnimChannel] {
        &self.0
    }

    pub fn numbers(&self) -> impl Iterator<Item = i32> {
        self.0.iter().map(|channel| channel.number)
    }

    pub fn get(&self, number: i32) -> Option<&AnimChannel> {
        self.0.iter().find(|channel| channel.number == number)
    }

    /// The channels that are playing, in the order of their numbers.
    pub fn playing(&self) -> impl Iterator<Item = &AnimChannel> + Clone {
        self.0.iter().filter(|channel| channel.is_playing)
    }

    /// Replaces the channel of the same number. A new number beyond [`CHANNELS_MAX`] is ignored.
    pub fn insert(&mut self, channel: AnimChannel) {
        match self.0.binary_search_by_key(&channel.number, |known| known.number) {
            Ok(at) => self.0[at] = channel,
            Err(at) if self.0.len() < CHANNELS_MAX => self.0.insert(at, channel),
            Err(_) => {}
        }
    }

    pub fn remove(&mut self, number: i32) {
        self.0.retain(|channel| channel.number != number);
    }

    /// Makes the current round of a loop its last.
    pub fn stop_looping(&mut self, number: i32) {
        if let Some(channel) = self.0.iter_mut().find(|channel| channel.number == number) {
            channel.loops = false;
        }
    }

    pub fn stop_all(&mut self) {
        for channel in &mut self.0 {
            channel.is_playing = false;
        }
    }

    /// Marks all channels as traced, and returns those that were not and are still playing.
    pub fn take_untraced(&mut self) -> Vec<AnimChannel> {
        let mut untraced = Vec::new();
        for channel in &mut self.0 {
            if std::mem::take(&mut channel.is_untraced) && channel.is_playing {
                channel.is_traced_as_loop = channel.loops;
                untraced.push(channel.clone());
            }
        }
        untraced
    }

    /// Every point in time that the channels hold.
    pub fn moments_mut(&mut self) -> impl Iterator<Item = &mut Moment> {
        let channels = self.0.iter_mut();
        channels.flat_map(|channel| [&mut channel.start, &mut channel.round_end, &mut channel.end])
    }
}
