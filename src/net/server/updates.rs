//! Network out: opening, updating, tearing off and closing actors, for each client.

use std::sync::Arc;

use smallvec::SmallVec;

use super::channel::Channel;
use super::connection::{Connection, Sent};
use super::interest::Shadow;
use super::{Server, net_id};
use crate::heap::{ObjId, Value};
use crate::net::Traffic;
use crate::net::codec::Encoder;
use crate::net::layout::Layout;
use crate::net::message::{Birth, ChannelId, NetId, Open, ToClient, Update, put};
use crate::time::Time;
use crate::world::{Outgoing, Viewer, World, role};

/// How long an actor that is no longer relevant stays open.
const LINGER: Time = Time::millis(5000);

/// The most that a message of updates takes besides its values: once, and for each actor.
const HEADER_BYTES_MAX: usize = 24;
const UPDATE_HEADER_BYTES_MAX: usize = 8;

/// Why an actor is looked at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Occasion {
    /// Its `NetUpdateTime` has come.
    Due,
    /// The client in that seat has just joined, or is sent a call on it.
    Needed(usize),
    /// An update to that client has been lost.
    Lost(usize),
}

/// One look at one actor.
struct Look {
    actor: ObjId,
    /// For each rule, and each kind of viewer: whether it holds, once that has been asked.
    verdicts: Vec<[Option<bool>; 4]>,
    is_refreshed: bool,
}

impl Look {
    #[inline]
    fn holds(&mut self, world: &mut World, layout: &Layout, slot: usize, viewer: Viewer) -> bool {
        if self.verdicts.is_empty() {
            self.verdicts.resize(layout.rules.len(), [None; 4]);
        }
        let (rule, kind) = (
            layout.slots[slot].rule,
            usize::from(viewer.is_initial) * 2 + usize::from(viewer.is_owner),
        );
        *self.verdicts[rule][kind]
            .get_or_insert_with(|| world.holds_for(self.actor, layout.rules[rule], viewer))
    }
}

/// A slot's latest value for one client.
fn value_for<'v>(
    shadow: &'v Shadow,
    personal: &[u32; 3],
    slot: usize,
) -> std::borrow::Cow<'v, Value> {
    match shadow.layout.personal.iter().position(|&personal| personal == Some(slot)) {
        Some(index) => std::borrow::Cow::Owned(Value::Word(personal[index])),
        None => std::borrow::Cow::Borrowed(&shadow.values[slot]),
    }
}

/// `buffer` is for its memory.
#[inline]
fn encode(world: &World, shadow: &Shadow, channel: &Channel, buffer: &mut Vec<u8>) -> Update {
    let encoder = Encoder { heap: &world.heap, id_of: |actor| net_id(world, actor) };
    buffer.clear();
    for slot in channel.selected() {
        put(buffer, &(slot as u32));
        encoder.value(
            buffer,
            shadow.layout.slots[slot].ty,
            &value_for(shadow, &channel.personal, slot),
        );
    }
    Update { channel: channel.id, values: SmallVec::from_slice(buffer) }
}

impl Server {
    pub(super) fn replicate(&mut self, outbox: &[Outgoing]) {
        let (world, replicas) = (&mut self.world, &mut self.replicas);
        replicas.notice_changes(world, outbox);
        let mut work = Vec::new();
        for (seat, connection) in self.seats.iter_mut().enumerate() {
            let Some(connection) = connection else { continue };
            work.extend(
                connection
                    .take_lost(world.host.now, replicas, seat)
                    .into_iter()
                    .map(|actor| (actor, Occasion::Lost(seat))),
            );
            let Some(player) = &mut connection.player else { continue };
            replicas.follow(world, player);
            if std::mem::take(&mut player.is_new) {
                work.extend(world.actors().map(|actor| (actor, Occasion::Needed(seat))));
            }
            for outgoing in outbox {
                match outgoing {
                    Outgoing::Call(to, call)
                        if *to == Some(player.id)
                            && replicas.channel_mut(call.actor, seat).is_none() =>
                    {
                        work.push((call.actor, Occasion::Needed(seat)))
                    }
                    Outgoing::Answer(to, answer) if *to == player.id => work.extend(
                        answer.spawned.iter().map(|&(_, actor)| (actor, Occasion::Needed(seat))),
                    ),
                    Outgoing::Destroyed(actor)
                        if let Some(channel) = replicas
                            .channel_mut(*actor, seat)
                            .filter(|channel| !channel.is_spent) =>
                    {
                        connection.closes.push(ToClient::Close(channel.id));
                    }
                    _ => {}
                }
            }
        }
        replicas.culled.forget_changes();
        work.extend(replicas.take_due(world).into_iter().map(|actor| (actor, Occasion::Due)));
        work.sort_by_cached_key(|&(actor, occasion)| (world.serial(actor), occasion));
        work.dedup();
        for occasions in work.chunk_by(|a, b| a.0 == b.0) {
            let mut look =
                Look { actor: occasions[0].0, verdicts: Vec::new(), is_refreshed: false };
            occasions.iter().for_each(|&(_, occasion)| self.look_at(&mut look, occasion));
        }
        for seat in 0..self.seats.len() {
            self.answer(seat, outbox);
            self.flush(seat);
        }
    }

    fn look_at(&mut self, look: &mut Look, occasion: Occasion) {
        let (actor, vars) = (look.actor, self.world.host.bound.actor);
        if !self.world.heap.is_live(actor) || self.world.is_torn_off(actor) {
            return;
        }
        let (reach, owner) =
            (self.replicas.reach(&self.world, actor), self.world.player_owning(actor));
        let is_tearing_off = self.world.get(actor, vars.tear_off);
        let seats = if let Occasion::Needed(seat) | Occasion::Lost(seat) = occasion {
            seat..seat + 1
        } else {
            0..self.seats.len()
        };
        for seat in seats {
            let Some(Connection { player: Some(player), .. }) = &self.seats[seat] else { continue };
            let is_owner = owner == Some(player.id);
            let is_relevant = reach.includes(&self.world, actor, player, is_owner);
            match (self.replicas.channel_mut(actor, seat).map(|channel| channel.is_spent), occasion)
            {
                (None, Occasion::Lost(_)) | (Some(true), _) | (Some(_), Occasion::Needed(_)) => {}
                (None, _) if is_relevant && !is_tearing_off => self.open(look, seat, is_owner),
                (None, _) => {}
                (Some(_), Occasion::Lost(_)) => self.update(look, seat, is_owner, false),
                (Some(_), _) if is_tearing_off => self.tear_off(look, seat, is_owner),
                (Some(_), _) if self.has_lingered(actor, seat, is_relevant) => {
                    self.end_channel(actor, seat, |_, _, channel| ToClient::Close(channel.id))
                }
                (Some(_), _) => self.update(look, seat, is_owner, true),
            }
        }
        if occasion == Occasion::Due && is_tearing_off {
            self.world.tear_off(actor);
        } else if self.replicas.get(actor).is_some_and(|replica| {
            replica.shadow.as_ref().is_some_and(|shadow| shadow.layout.is_polled)
        }) {
            self.replicas.wake_at(actor, self.world.host.tick + 1);
        }
    }

    /// Notes whether an open actor is relevant. True if it has not been for long enough to close.
    fn has_lingered(&mut self, actor: ObjId, seat: usize, is_relevant: bool) -> bool {
        let (now, world) = (self.world.host.tick, &mut self.world);
        let is_relevant = is_relevant || world.is_permanent(actor);
        let Some(channel) = self.replicas.channel_mut(actor, seat) else { return false };
        if std::mem::replace(&mut channel.is_relevant, is_relevant) && !is_relevant {
            // Nothing had changed when it was last up, so it was relevant then.
            channel.relevant_at = channel.relevant_at.max(world.last_net_update(actor));
        }
        let closes_at = channel.relevant_at + world.host.setup.rate.first_meeting(LINGER);
        if is_relevant {
            channel.relevant_at = now;
        } else if now < closes_at {
            self.replicas.wake_at(actor, closes_at);
        }
        !is_relevant && now >= closes_at
    }

    /// Picks what the client in `seat` is to get of the actor. True if there is anything new.
    fn select(
        &mut self,
        look: &mut Look,
        seat: usize,
        viewer: Viewer,
        takes_changes: bool,
    ) -> bool {
        let (world, actor) = (&mut self.world, look.actor);
        if !std::mem::replace(&mut look.is_refreshed, true) {
            self.replicas.refresh(world, actor);
        }
        let personal = [
            world.role_for(actor, viewer.is_owner).into(),
            world.get(actor, world.host.bound.actor.role).into(),
            viewer.is_owner.into(),
        ];
        let Some((shadow, channel)) = self.replicas.with_channel(actor, seat) else { return false };
        for (index, old) in
            std::mem::replace(&mut channel.personal, personal).into_iter().enumerate()
        {
            if let Some(slot) = shadow.layout.personal[index].filter(|_| old != personal[index]) {
                channel.note_change(slot, &Value::Word(old));
            }
        }
        channel.select(
            takes_changes,
            |slot, known| *value_for(shadow, &personal, slot) == *known,
            |slot| look.holds(world, &shadow.layout, slot, viewer),
        )
    }

    fn open(&mut self, look: &mut Look, seat: usize, is_owner: bool) {
        let (vars, actor, world) = (self.world.host.bound.actor, look.actor, &mut self.world);
        if !std::mem::replace(&mut look.is_refreshed, true) {
            self.replicas.refresh(world, actor);
        }
        let replica = self.replicas.entry(world, actor);
        let (Some(connection), Some(shadow)) = (&mut self.seats[seat], &replica.shadow) else {
            return;
        };
        let (known, role): (&Arc<[Value]>, u8) = match &replica.placed {
            Some((values, role)) => (values, *role),
            None => (&shadow.layout.defaults, world.role_for(actor, is_owner)),
        };
        connection.last_channel = ChannelId(connection.last_channel.0 + 1);
        let mut channel = Channel::new(
            connection.last_channel,
            [role.into(), role::AUTHORITY.into(), 0],
            world.host.tick,
        );
        let is_shared = |&slot: &usize| !shadow.layout.personal.contains(&Some(slot));
        (0..known.len())
            .filter(is_shared)
            .filter(|&slot| known[slot] != shadow.values[slot])
            .for_each(|slot| channel.note_change(slot, &known[slot]));
        let location = world.get(actor, vars.location);
        let birth = replica.placed.is_none().then(|| Birth {
            class: world.heap.class_of(actor).0,
            name: world.heap.name_text(actor).into_owned(),
            role,
            location: [location.x, location.y, location.z].map(|part| part.round() + 0.0),
            rotation: world
                .get(actor, vars.net_initial_rotation)
                .then(|| world.get(actor, vars.rotation).parts().map(|part| (part >> 8) as u8)),
            is_temporary: world.get(actor, vars.net_temporary),
            is_controller: connection
                .player
                .as_ref()
                .is_some_and(|player| player.controller == actor),
        });
        self.replicas.set_channel(actor, seat, Some(channel));
        self.select(look, seat, Viewer { is_initial: true, is_owner }, true);

        let (Some(connection), Some((shadow, channel))) =
            (&mut self.seats[seat], self.replicas.with_channel(actor, seat))
        else {
            return;
        };
        let first = encode(&self.world, shadow, channel, &mut Vec::new());
        channel.sent_reliably();
        channel.is_spent = birth.as_ref().is_some_and(|birth| birth.is_temporary);
        connection.opens.push(Open { actor: NetId(self.world.serial(actor)), birth, first });
        // What `!bNetInitial` has held back goes next time.
        if channel.is_behind() {
            self.replicas.wake_at(actor, self.world.host.tick + 1);
        }
    }

    fn update(&mut self, look: &mut Look, seat: usize, is_owner: bool, takes_changes: bool) {
        let has_news =
            self.select(look, seat, Viewer { is_initial: false, is_owner }, takes_changes);
        let (Some(channel), Some(connection)) =
            (self.replicas.channel_mut(look.actor, seat), &mut self.seats[seat])
        else {
            return;
        };
        if (has_news || !takes_changes) && channel.pending_since.is_none() {
            channel.pending_since = Some(self.world.host.now);
            connection.pending.push(look.actor);
        }
    }

    fn tear_off(&mut self, look: &mut Look, seat: usize, is_owner: bool) {
        self.select(look, seat, Viewer { is_initial: false, is_owner }, true);
        self.end_channel(look.actor, seat, |world, shadow, channel| {
            ToClient::TearOff(encode(world, shadow, channel, &mut Vec::new()))
        });
    }

    fn end_channel(
        &mut self,
        actor: ObjId,
        seat: usize,
        last_word: impl FnOnce(&World, &Shadow, &Channel) -> ToClient,
    ) {
        if let (Some(connection), Some((shadow, channel))) =
            (&mut self.seats[seat], self.replicas.with_channel(actor, seat))
        {
            connection.closes.push(last_word(&self.world, shadow, channel));
            connection.ended_now.push(actor);
            self.replicas.set_channel(actor, seat, None);
        }
    }

    /// Sends a client its opens, and as many of its updates as the transport can take.
    fn flush(&mut self, seat: usize) {
        let (world, now) = (&self.world, self.world.host.now);
        let Some(connection) = &mut self.seats[seat] else { return };
        if !connection.opens.is_empty() {
            connection
                .outbound
                .send(Traffic::Reliable, &ToClient::Opens(std::mem::take(&mut connection.opens)));
        }
        let mut buffer = Vec::new();
        let mut updates: Vec<(ObjId, Time, Update)> = Vec::with_capacity(connection.pending.len());
        for actor in connection.pending.drain(..) {
            if let Some((shadow, channel)) =
                self.replicas.with_channel(actor, seat).filter(|_| world.heap.is_live(actor))
                && let Some(since) = channel.pending_since
            {
                updates.push((actor, since, encode(world, shadow, channel, &mut buffer)));
            }
        }
        let size = |update: &Update| update.values.len() + UPDATE_HEADER_BYTES_MAX;
        if updates.iter().map(|(_, _, update)| size(update)).sum::<usize>()
            > connection.update_bytes_max
        {
            // The time waited grows without bound, so nothing starves.
            let urgency = |actor: ObjId, since: Time| {
                f64::from(world.get(actor, world.host.bound.actor.net_priority).max(0.01))
                    * (now - since + world.host.setup.rate.interval()).seconds()
            };
            updates.sort_by(|a, b| urgency(b.0, b.1).total_cmp(&urgency(a.0, a.1)));
        }
        let room = connection.outbound.datagram_bytes_max.saturating_sub(HEADER_BYTES_MAX);
        let (mut batch, mut batch_bytes, mut sent_bytes) = (Vec::new(), 0, 0);
        for (actor, _, update) in updates {
            if sent_bytes >= connection.update_bytes_max {
                connection.pending.push(actor);
                continue;
            }
            if batch_bytes + size(&update) > room {
                send_batch(
                    connection,
                    std::mem::take(&mut batch),
                    std::mem::take(&mut batch_bytes) > room,
                    now,
                    &mut self.replicas,
                    seat,
                );
            }
            (batch_bytes, sent_bytes) = (batch_bytes + size(&update), sent_bytes + size(&update));
            batch.push((actor, update));
        }
        send_batch(connection, batch, batch_bytes > room, now, &mut self.replicas, seat);
    }
}

/// Sends updates as one message. One that `is_oversized` for a datagram goes reliably.
fn send_batch(
    connection: &mut Connection,
    batch: Vec<(ObjId, Update)>,
    is_oversized: bool,
    now: Time,
    replicas: &mut super::Replicas,
    seat: usize,
) {
    let sequence = connection.last_sequence + 1;
    let (mut actors, mut updates) =
        (Vec::with_capacity(batch.len()), Vec::with_capacity(batch.len()));
    for (actor, update) in batch {
        let Some(channel) = replicas.channel_mut(actor, seat) else { continue };
        if is_oversized || update.values.is_empty() {
            channel.sent_reliably()
        } else {
            channel.sent(sequence)
        }
        if !update.values.is_empty() {
            actors.push((actor, update.channel));
            updates.push(update);
        }
    }
    if !updates.is_empty() {
        connection.last_sequence = sequence;
        connection.outbound.send_alone(
            if is_oversized { Traffic::Reliable } else { Traffic::Updates },
            &ToClient::Updates {
                sequence,
                key: connection.player.as_ref().map_or(0, |player| player.last_key),
                updates,
            },
        );
        if !is_oversized {
            connection.record_sent(Sent { sequence, time: now, actors });
        }
    }
}
