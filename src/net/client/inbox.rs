//! Holds the server's messages until a client may act on them, and then hands them to its copies.
//!
//! Most messages wait only for the next tick. Two kinds wait longer:
//!
//! - An update that includes the effects of a prediction waits for that prediction's answer.
//!   Otherwise the client would apply the prediction again on top, and it would count twice.
//! - With an arrival spread, each new actor is held back for a random time. A call, playback or
//!   close for such an actor waits for it, and so does all that must keep its order behind that. On
//!   a game's own `Engine`, a large first update then also comes in parts, one in each tick.

use std::collections::VecDeque;

use super::copies::Copies;
use crate::net::message::{CallMessage, Open, Sequence, ToClient, Update};
use crate::net::tags::TaggedCalls;
use crate::net::waypoints::{PathUpdate, decode_steps};
use crate::net::{PacketTag, ProtocolError, TaggedCall};
use crate::time::Time;
use crate::vm::Random;
use crate::world::World;

#[derive(Clone)]
pub struct Inbox {
    /// What has come since the last tick, in the order of arrival.
    arrived: VecDeque<(ToClient, Option<PacketTag>)>,
    /// The messages that must keep their order. The first one waits for a delayed open.
    ordered: VecDeque<(ToClient, Option<PacketTag>)>,
    /// The opens that are held back, sorted by the time at which they are let go.
    delayed_opens: Vec<(Time, Open)>,
    /// For each copy that has had only some of its first update: the other parts, last first.
    missing_parts: Vec<Vec<Update>>,
    arrival_spread: Time,
    /// Decides how long each open is held back, without shifting what scripts draw.
    random: Random,
    /// The key of the last prediction that has been answered.
    answered_key: u32,
    waiting_updates: Vec<WaitingUpdates>,
    tagged_calls: TaggedCalls,
}

/// A message of updates that includes the predictions up to `key`.
#[derive(Clone)]
struct WaitingUpdates {
    key: u32,
    sequence: Sequence,
    updates: Vec<Update>,
}

impl Inbox {
    pub fn new(arrival_spread: Time, world_seed: u64) -> Inbox {
        Inbox {
            arrived: VecDeque::new(),
            ordered: VecDeque::new(),
            delayed_opens: Vec::new(),
            missing_parts: Vec::new(),
            arrival_spread,
            random: Random::new(Random::derive(world_seed, "arrivals")),
            answered_key: 0,
            waiting_updates: Vec::new(),
            tagged_calls: TaggedCalls::default(),
        }
    }

    pub fn push(&mut self, message: ToClient, tag: Option<PacketTag>) {
        self.arrived.push_back((message, tag));
    }

    /// Whether a message has come since the last delivery.
    pub fn has_arrivals(&self) -> bool {
        !self.arrived.is_empty()
    }

    pub fn has_opens(&self) -> bool {
        self.arrived.iter().any(|(message, _)| matches!(message, ToClient::Opens(_)))
    }

    pub fn answered_key(&self) -> u32 {
        self.answered_key
    }

    /// The calls that the latest delivery made, if they came in tagged packets.
    pub fn tagged_calls(&self) -> &[TaggedCall] {
        self.tagged_calls.as_slice()
    }

    /// Acts on every message that need not wait any longer. Call it at the start of a tick.
    pub fn deliver(&mut self, world: &mut World, copies: &mut Copies) -> Result<(), ProtocolError> {
        self.tagged_calls.clear();
        for part in self.missing_parts.iter_mut().filter_map(Vec::pop) {
            copies.update(world, 0, part)?;
        }
        self.missing_parts.retain(|parts| !parts.is_empty());
        while let Some((message, tag)) = self.arrived.pop_front() {
            match message {
                ToClient::Updates { sequence, key, updates } => {
                    self.waiting_updates.push(WaitingUpdates { key, sequence, updates });
                    self.deliver_updates(world, copies)?;
                }
                ToClient::Paths { time, paths } => {
                    for PathUpdate { channel, steps } in paths {
                        if let Some(actor) = copies.actor_on(channel) {
                            world.extend_path(actor, &decode_steps(time, &steps));
                        }
                    }
                }
                ToClient::Sound(sound) => world.play_received_sound(sound),
                message => {
                    self.ordered.push_back((message, tag));
                    self.deliver_ordered(world, copies)?;
                }
            }
        }
        self.deliver_ordered(world, copies)?;
        world.finish_updates();
        Ok(())
    }

    /// Applies the updates whose predictions have all been answered.
    fn deliver_updates(
        &mut self,
        world: &mut World,
        copies: &mut Copies,
    ) -> Result<(), ProtocolError> {
        for message in self.waiting_updates.extract_if(.., |next| next.key <= self.answered_key) {
            for update in message.updates {
                copies.update(world, message.sequence, update)?;
            }
        }
        Ok(())
    }

    /// Lets the delayed opens go that are due, and then acts on the ordered messages, up to the
    /// first that is about an open which is still held back.
    fn deliver_ordered(
        &mut self,
        world: &mut World,
        copies: &mut Copies,
    ) -> Result<(), ProtocolError> {
        let now = world.now();
        let due = self.delayed_opens.partition_point(|&(time, _)| time <= now);
        if due > 0 {
            world.finish_updates();
        }
        for (_, open) in self.delayed_opens.drain(..due) {
            if world.schema().foreign_engine {
                let mut later = copies.open_in_parts(world, open)?;
                later.reverse();
                self.missing_parts.push(later);
            } else {
                copies.open(world, vec![open])?;
            }
        }
        while let Some((message, tag)) = self.pop_ordered() {
            // Anything but an answer may run script, which must not see the world while its
            // predictions are rolled back.
            if !matches!(message, ToClient::Answers { .. }) {
                world.finish_updates();
            }
            match message {
                ToClient::Answers { sequence, verdicts, updates } => {
                    self.answered_key = self.answered_key.saturating_add(verdicts.len() as u32);
                    copies.answer(world, sequence, verdicts, updates)?;
                    self.deliver_updates(world, copies)?;
                }
                ToClient::Playback(actor, playback) => {
                    copies.play_forwarded(world, actor, playback)
                }
                ToClient::Opens(opens) => {
                    copies.announce(&opens);
                    if self.arrival_spread == Time::ZERO || copies.awaits_reopening() {
                        copies.open(world, opens)?;
                    } else {
                        self.delay(opens, now, world.schema().foreign_engine);
                    }
                }
                ToClient::Follow(channel, point) => {
                    if let Some(actor) = copies.actor_on(channel) {
                        world.follow(actor, point.into());
                    }
                }
                ToClient::Unfollow(channel, point) => {
                    if let Some(actor) = copies.actor_on(channel) {
                        world.stop_following(actor, point.map(Into::into));
                    }
                }
                ToClient::Close(channel) => copies.close(world, channel),
                ToClient::TearOff(update) => copies.tear_off(world, update)?,
                ToClient::Call(call) => {
                    let first_event = world.tracer.len();
                    copies.call(world, &call)?;
                    self.tagged_calls.record(tag, first_event..world.tracer.len());
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Takes the next ordered message, unless it has to wait.
    fn pop_ordered(&mut self) -> Option<(ToClient, Option<PacketTag>)> {
        self.ordered.pop_front_if(|(message, _)| {
            // After a tear-off nothing more is taken for its channel, so that waits for all parts.
            let lacks_parts = matches!(message, ToClient::TearOff(last)
                if self.missing_parts.iter().flatten().any(|part| part.channel == last.channel));
            !lacks_parts && !self.delayed_opens.iter().any(|(_, open)| is_about(message, open))
        })
    }

    /// A game's engine sends a player's own controller first, and its scripts count on that.
    fn delay(&mut self, opens: Vec<Open>, now: Time, is_hosted: bool) {
        for open in opens {
            let mut seconds = self.arrival_spread.seconds() * f64::from(self.random.fraction());
            if is_hosted && open.birth.as_ref().is_some_and(|birth| birth.is_controller) {
                seconds = 0.0;
            }
            self.delayed_opens.push((now + Time::from_seconds(seconds), open));
        }
        self.delayed_opens.sort_by_key(|&(time, _)| time);
    }
}

/// Whether `message` needs the actor that `open` brings.
fn is_about(message: &ToClient, open: &Open) -> bool {
    match message {
        ToClient::Call(CallMessage { actor, .. }) | ToClient::Playback(actor, _) => {
            *actor == open.actor
        }
        ToClient::Close(channel)
        | ToClient::Follow(channel, _)
        | ToClient::Unfollow(channel, _)
        | ToClient::TearOff(Update { channel, .. }) => *channel == open.first.channel,
        _ => false,
    }
}
