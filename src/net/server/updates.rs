//! The server's replication step: opening, updating, tearing off and closing actors for each
//! client.
//!
//! At the end of each tick it lists the actors that need a visit, and visits them in order of
//! creation. A visit decides, for each client, what becomes of the actor's channel and which slots
//! it is owed. `visit` has what the clients share in that, and `common_update` a shortcut for those
//! that are owed the same. Opens are sent at once, and `sending` has the updates that are left.

use std::ops::Range;

use smallvec::SmallVec;

use super::Server;
use super::channel::Channel;
use super::common_update::CommonUpdate;
use super::connection::Connection;
use super::interest::{Relevancy, Shadow};
use super::sending::encode;
use super::visit::{Purpose, Recipient, Visit};
use crate::heap::ObjId;
use crate::net::message::{Birth, ChannelId, NetId, Open, ToClient};
use crate::net::{Traffic, baseline};
use crate::time::Time;
use crate::world::{Outgoing, World, role};

/// How long an actor that is no longer relevant stays open.
const LINGER: Time = Time::millis(5000);

/// Nothing tells of a line of sight that opens or closes, so each is tested this often.
const SIGHT_INTERVAL: Time = Time::millis(100);

/// Why an actor is visited.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum VisitReason {
    /// Its `NetUpdateTime` has come.
    Due,
    /// The client with that index has just joined, or is sent a call on it.
    Needed(usize),
    /// An update to that client has been lost.
    Lost(usize),
}

impl VisitReason {
    /// The indices of the clients that it concerns, on a server that has `count` of those.
    fn clients(self, count: usize) -> Range<usize> {
        match self {
            VisitReason::Due => 0..count,
            VisitReason::Needed(index) | VisitReason::Lost(index) => index..index + 1,
        }
    }
}

impl Server {
    /// Works out what each client is owed after this tick. It sends the answers and the opens, and
    /// queues the updates.
    pub(super) fn replicate(&mut self, outbox: &[Outgoing]) {
        self.replicas.notice_changes(&mut self.world, outbox);
        let path_news = self.take_path_news();
        let mut visits = Vec::with_capacity(32);
        for client_index in 0..self.connections.len() {
            self.plan_visits_for(client_index, outbox, &mut visits);
        }
        self.replicas.culled.forget_changes();
        let due = self.replicas.take_due(&mut self.world);
        visits.extend(due.into_iter().map(|actor| (actor, VisitReason::Due)));
        visits.sort_by_cached_key(|&(actor, reason)| (self.world.serial(actor), reason));
        visits.dedup();
        for reasons in visits.chunk_by(|a, b| a.0 == b.0) {
            let (actor, first_reason) = reasons[0];
            let mut visit = Visit::new(actor, first_reason == VisitReason::Due, &self.replicas);
            for &(_, reason) in reasons {
                self.visit_actor(&mut visit, reason);
            }
        }
        for client_index in 0..self.connections.len() {
            self.answer(client_index, outbox);
            self.send_opens(client_index);
            self.send_paths(client_index, &path_news);
        }
        self.world.set_replication_viewer(ObjId::NONE, ObjId::NONE);
    }

    /// Adds the visits that one client needs whether or not the actors are due, and closes its
    /// channels for the actors that have been destroyed.
    fn plan_visits_for(
        &mut self,
        client_index: usize,
        outbox: &[Outgoing],
        visits: &mut Vec<(ObjId, VisitReason)>,
    ) {
        let Server { world, replicas, .. } = self;
        let Some(connection) = &mut self.connections[client_index] else { return };
        for actor in connection.take_lost(world.now(), &mut replicas.channels, client_index) {
            visits.push((actor, VisitReason::Lost(client_index)));
        }
        let Some(player) = &mut connection.player else { return };
        replicas.follow(world, player);
        let needed = VisitReason::Needed(client_index);
        if std::mem::take(&mut player.is_new) {
            visits.extend(world.actors().map(|actor| (actor, needed)));
        }
        for outgoing in outbox {
            match outgoing {
                Outgoing::Call(to, call)
                    if *to == Some(player.id)
                        && replicas.channel_mut(call.actor, client_index).is_none() =>
                {
                    visits.push((call.actor, needed));
                }
                Outgoing::Answer(to, answer) if *to == player.id => {
                    visits.extend(answer.spawned.iter().map(|&(_, actor)| (actor, needed)));
                }
                Outgoing::Destroyed(actor) => {
                    if let Some(channel) = replicas.channel_mut(*actor, client_index)
                        && !channel.is_spent
                    {
                        connection.closes.push(ToClient::Close(channel.id));
                    }
                }
                _ => {}
            }
        }
    }

    /// Decides what becomes of the actor's channel to each client that `reason` concerns.
    fn visit_actor(&mut self, visit: &mut Visit, reason: VisitReason) {
        let actor = visit.actor;
        if !self.world.heap.is_live(actor) || self.world.is_torn_off(actor) {
            return;
        }
        let relevancy = self.replicas.relevancy(&self.world, actor);
        let owner = self.world.player_owning(actor);
        let is_tearing_off = self.world.get(actor, self.world.bindings().actor.tear_off);
        let is_update = reason == VisitReason::Due && !is_tearing_off;
        let tick = self.world.tick_number();
        // The clients that stay open select together, so that they can share an update.
        let mut updated = SmallVec::<[Recipient; 64]>::new();
        for client_index in reason.clients(self.connections.len()) {
            let Some(Connection { player: Some(player), .. }) = &self.connections[client_index]
            else {
                continue;
            };
            let is_owner = owner == Some(player.id);
            let is_relevant = relevancy.includes(&self.world, actor, player, is_owner);
            let client = Recipient { index: client_index as u32, is_owner };
            if is_update
                && is_relevant
                && visit.keeps_steady(&mut self.replicas, client_index, tick)
            {
                updated.push(client);
                continue;
            }
            let Some(channel) = visit.channel(&mut self.replicas, client_index) else {
                if is_relevant && !is_tearing_off && !matches!(reason, VisitReason::Lost(_)) {
                    self.open(visit, client);
                }
                continue;
            };
            if channel.is_spent {
                continue;
            }
            match reason {
                VisitReason::Needed(_) => {}
                VisitReason::Lost(_) => self.select(visit, &[client], Purpose::Repeat),
                VisitReason::Due if is_tearing_off => self.tear_off(visit, client),
                VisitReason::Due if is_relevant => {
                    channel.note_relevant(tick);
                    updated.push(client);
                }
                VisitReason::Due if self.has_lingered(actor, client_index) => {
                    self.end_channel(actor, client_index, |_, _, channel| {
                        ToClient::Close(channel.id)
                    });
                }
                VisitReason::Due => updated.push(client),
            }
        }
        if !updated.is_empty() {
            self.select(visit, &updated, Purpose::Update);
        }
        if reason == VisitReason::Due && is_tearing_off {
            self.world.tear_off(actor);
        } else {
            self.plan_next_visit(visit, relevancy);
        }
    }

    /// Wakes the actor again if it rests on something whose changes nothing tells of.
    #[inline(always)]
    fn plan_next_visit(&mut self, visit: &Visit, relevancy: Relevancy) {
        let ticks = if visit.needs_polling() {
            1
        } else if self.world.has_geometry() && matches!(relevancy, Relevancy::Within(_)) {
            self.world.setup().rate.first_meeting(SIGHT_INTERVAL).max(1)
        } else {
            return;
        };
        self.replicas.wake_at(visit.actor, self.world.tick_number() + ticks);
    }

    /// Notes that an open actor is not relevant. True if that has been so for long enough to close.
    fn has_lingered(&mut self, actor: ObjId, client_index: usize) -> bool {
        let world = &mut self.world;
        let now = world.tick_number();
        let Some(channel) = self.replicas.channel_mut(actor, client_index) else { return false };
        if world.is_permanent(actor) {
            channel.note_relevant(now);
            return false;
        }
        if std::mem::take(&mut channel.is_relevant) {
            // Nothing had woken it by its last net update, so it was still relevant then.
            channel.relevant_at = channel.relevant_at.max(world.last_net_update(actor));
        }
        let closes_at = channel.relevant_at + world.setup().rate.first_meeting(LINGER);
        if now < closes_at {
            self.replicas.wake_at(actor, closes_at);
        }
        now >= closes_at
    }

    /// Picks what each of `clients` is to get of the actor, and queues an update of that if
    /// `purpose` calls for one.
    fn select(&mut self, visit: &mut Visit, clients: &[Recipient], purpose: Purpose) {
        let actor = visit.actor;
        if self.world.has_paths() {
            for client in clients {
                self.update_following(actor, client.index as usize);
            }
        }
        let Server { world, replicas, connections, encoded, oversized, .. } = self;
        let reading = visit.read(world, replicas);
        let Some((shadow, channels)) = replicas.with_channels(actor) else { return };
        // Only a game's own engine has packets that a value can be too big for.
        let limits_sizes = world.schema().foreign_engine;
        let mut rest = clients;
        while let Some(&Recipient { index, is_owner }) = rest.split_off_first() {
            let (Some(channel), Some(Connection { player: Some(player), pending, .. })) =
                (channels.current(shadow.row, index as usize), &mut connections[index as usize])
            else {
                continue;
            };
            let has_news = reading.select(world, channel, player, is_owner, purpose);
            if has_news && limits_sizes {
                for slot in channel.selected() {
                    let field = shadow.layout.slots[slot].field;
                    oversized.warn_if_too_big(world, actor, field, &shadow.values[slot]);
                }
            }
            match purpose {
                Purpose::Update if has_news => pending.add(world, shadow, channel, encoded),
                Purpose::Repeat => {
                    // This may be the tick's second visit, and select otherwise than the first.
                    pending.is_outdated = true;
                    pending.add(world, shadow, channel, encoded);
                }
                _ => {}
            }
            if has_news && !rest.is_empty() && reading.is_common_selection(channel, is_owner) {
                let update = CommonUpdate::like(channel, world, shadow, encoded);
                rest = update.give_while_it_suits(rest, channels, connections);
            }
        }
    }

    /// Opens a channel. Its first update has all that differs from what the client starts with.
    fn open(&mut self, visit: &mut Visit, client: Recipient) {
        let (actor, client_index) = (visit.actor, client.index as usize);
        let world = &mut self.world;
        visit.read(world, &mut self.replicas);
        let replica = self.replicas.entry(world, actor);
        let (Some(connection), Some(shadow)) =
            (&mut self.connections[client_index], &replica.shadow)
        else {
            return;
        };
        let (placed, role) = match &replica.placed {
            Some((values, role)) => (Some(values), *role),
            None => (None, world.role_for(actor, client.is_owner)),
        };
        let known = baseline::on_server(world, &shadow.layout, actor, placed);
        connection.last_channel = ChannelId(connection.last_channel.0 + 1);
        let mut channel =
            Channel::new(connection.last_channel, [role, role::AUTHORITY, 0], world.tick_number());
        for (slot, (known, latest)) in known.iter().zip(&shadow.values).enumerate() {
            if known != latest && !shadow.layout.personal.contains(&Some(slot)) {
                channel.note_change(slot, known, latest);
            }
        }
        for &slot in baseline::always_sent(world, &shadow.layout) {
            channel.note_unknown(slot);
        }
        if connection.player.as_ref().is_some_and(|player| player.has_old_copies) {
            let slots = 0..shadow.values.len();
            for slot in slots.filter(|&slot| !shadow.layout.personal.contains(&Some(slot))) {
                channel.note_unknown(slot);
            }
        }
        let is_controller =
            connection.player.as_ref().is_some_and(|player| player.controller == actor);
        let birth =
            replica.placed.is_none().then(|| describe_new(world, actor, role, is_controller));
        self.replicas.set_channel(actor, client_index, Some(channel));
        self.select(visit, &[client], Purpose::Open);

        let (Some(connection), Some((shadow, channel))) =
            (&mut self.connections[client_index], self.replicas.with_channel(actor, client_index))
        else {
            return;
        };
        let first = encode(&self.world, shadow, channel);
        channel.sent_reliably();
        channel.is_spent = birth.as_ref().is_some_and(|birth| birth.is_temporary);
        connection.opens.push(Open { actor: NetId(self.world.serial(actor)), birth, first });
        // Variables whose condition is `!bNetInitial` were held back, and go in the next update.
        if channel.is_behind() {
            self.replicas.wake_at(actor, self.world.tick_number() + 1);
        }
    }

    /// Ends a channel with a last update, after which the client keeps its copy.
    fn tear_off(&mut self, visit: &mut Visit, client: Recipient) {
        self.select(visit, &[client], Purpose::TearOff);
        self.end_channel(visit.actor, client.index as usize, |world, shadow, channel| {
            ToClient::TearOff(encode(world, shadow, channel))
        });
    }

    /// Ends a channel, and queues the message that `last_message` makes for it.
    fn end_channel(
        &mut self,
        actor: ObjId,
        client_index: usize,
        last_message: impl FnOnce(&World, &Shadow, &Channel) -> ToClient,
    ) {
        if let (Some(connection), Some((shadow, channel))) =
            (&mut self.connections[client_index], self.replicas.with_channel(actor, client_index))
        {
            connection.closes.push(last_message(&self.world, shadow, channel));
            connection.ended_now.push(actor);
            self.replicas.set_channel(actor, client_index, None);
        }
    }

    fn send_opens(&mut self, client_index: usize) {
        let Some(connection) = &mut self.connections[client_index] else { return };
        // After a reload the client waits for this message, even if it is empty.
        let is_awaited = connection
            .player
            .as_mut()
            .is_some_and(|player| std::mem::take(&mut player.has_old_copies));
        if is_awaited || !connection.opens.is_empty() {
            let opens = ToClient::Opens(std::mem::take(&mut connection.opens));
            connection.outbound.send(Traffic::Reliable, &opens);
        }
    }
}

/// What a client needs to create its copy of an actor, before it has any replicated values.
fn describe_new(world: &World, actor: ObjId, role: u8, is_controller: bool) -> Birth {
    let vars = &world.bindings().actor;
    let location = world.get(actor, vars.location);
    let rotation = world.get(actor, vars.rotation).parts().map(|part| (part >> 8) as u8);
    Birth {
        class: world.heap.class_of(actor).0,
        name: world.heap.name_text(actor).into_owned(),
        role,
        location: [location.x, location.y, location.z].map(|part| part.round() + 0.0),
        rotation: world.get(actor, vars.net_initial_rotation).then_some(rotation),
        is_temporary: world.get(actor, vars.net_temporary),
        is_controller,
    }
}
