//! Sends the paths of interpolated actors, and decides which clients follow them.
//!
//! Waypoints go in datagrams of their own, so that they never wait for a prediction's answer as
//! updates do. Nothing acknowledges them: each datagram repeats the last few, and what must arrive,
//! which is where a path begins, rests and ends, goes reliably.
//!
//! Invariant: a client that follows an actor is sent no `Location` and no `Rotation` of it.

use super::Server;
use super::connection::{Connection, Player};
use crate::heap::ObjId;
use crate::net::Traffic;
use crate::net::message::{ToClient, encoded_len};
use crate::net::waypoints::{PathUpdate, encode_steps};
use crate::source::Map;
use crate::time::Time;
use crate::world::{CallersView, OwnersMove, PathNews, PlayerId, REWIND_MAX, Waypoint};

/// A client's view may be this much older than its round trip explains.
const REWIND_MARGIN: Time = Time::millis(300);
/// How often the round trip is measured for that, if nothing else does so.
const TIMING_INTERVAL: Time = Time::millis(500);
/// The most bytes that a message of paths takes besides them.
const HEADER_BYTES_MAX: usize = 16;

impl Connection {
    /// What a client that claims this view time is taken to have seen.
    pub(super) fn callers_view(&self, claimed: Time, now: Time) -> CallersView {
        let round_trip = self.mean_round_trip().max(self.answer_round_trip);
        let rewind_max =
            round_trip.map_or(REWIND_MAX, |time| (time + REWIND_MARGIN).min(REWIND_MAX));
        CallersView {
            player: self.player.as_ref().map(|player| player.id),
            time: claimed.clamp(now - rewind_max, now),
        }
    }
}

impl Player {
    /// Decides when watchers see the moves of a call that was `made` then. All calls are put off by
    /// about the same time, which is long enough for nearly all to have arrived.
    pub(super) fn time_move(&mut self, made: Time, now: Time) -> OwnersMove {
        if made > self.last_move {
            self.move_delay.measure(now - made);
        }
        let delay = self.move_delay.advance(made - self.last_move);
        self.last_move = self.last_move.max(made);
        OwnersMove { player: self.id, made, shown: made + delay }
    }
}

impl Server {
    /// Has the client begin or cease to follow the actor, if it must.
    pub(super) fn update_following(&mut self, actor: ObjId, client_index: usize) {
        let world = &self.world;
        let (Some(channel), Some(Connection { player: Some(player), path_marks, .. })) =
            (self.replicas.channel_mut(actor, client_index), &mut self.connections[client_index])
        else {
            return;
        };
        let end = world.path_end_for(actor, player.id);
        if std::mem::replace(&mut channel.is_following, end.is_some()) == end.is_some() {
            return;
        }
        path_marks.push(match end {
            Some(end) => ToClient::Follow(channel.id, end.into()),
            None if world.is_predictor(actor, player.id) => ToClient::Unfollow(channel.id, None),
            None => {
                let place = world.place_of_actor(actor, world.server_time());
                ToClient::Unfollow(channel.id, Some(place.into()))
            }
        });
    }

    /// Turns this tick's moves into waypoints. Call it once the written actors have been noticed.
    pub(super) fn take_path_news(&mut self) -> Vec<(ObjId, PathNews)> {
        if !self.world.has_paths() {
            return Vec::new();
        }
        let now = self.world.now();
        let mut heard_until: Map<PlayerId, Time> = Map::default();
        for connection in self.connections.iter_mut().flatten() {
            let Some(player) = &mut connection.player else { continue };
            heard_until.insert(player.id, player.heard_until);
            if !std::mem::replace(&mut player.times_calls, true) {
                connection.outbound.send(Traffic::Reliable, &ToClient::TimeCalls);
            }
            player.is_timed &= now < player.timed_at + TIMING_INTERVAL;
        }
        self.world.take_path_news(|player| heard_until.get(&player).copied().unwrap_or(Time::NEVER))
    }

    /// Sends a client what it must know of the paths. Its opens have been sent.
    pub(super) fn send_paths(&mut self, client_index: usize, news: &[(ObjId, PathNews)]) {
        let time = Waypoint::nearest_time(self.world.server_time());
        let mut paths = Vec::new();
        for (actor, item) in news {
            self.update_following(*actor, client_index);
            let (Some(channel), Some(connection)) = (
                self.replicas.channel_mut(*actor, client_index),
                &mut self.connections[client_index],
            ) else {
                continue;
            };
            match item {
                _ if !channel.is_following => {}
                PathNews::Waypoints(points) => paths
                    .push(PathUpdate { channel: channel.id, steps: encode_steps(time, points) }),
                PathNews::Settled(point) => {
                    connection.path_marks.push(ToClient::Follow(channel.id, (*point).into()))
                }
            }
        }

        let Some(connection) = &mut self.connections[client_index] else { return };
        for mark in std::mem::take(&mut connection.path_marks) {
            connection.outbound.send(Traffic::Reliable, &mark);
        }
        if !paths.is_empty() {
            send_waypoints(connection, time, paths);
        }
    }
}

/// Waypoints take at most half of what the transport can carry. If that is not enough for all, the
/// actors take turns, and watchers interpolate over the longer gaps.
fn send_waypoints(connection: &mut Connection, time: Time, mut paths: Vec<PathUpdate>) {
    let room = connection.outbound.datagram_room().saturating_sub(HEADER_BYTES_MAX);
    let mut bytes_left = connection.update_bytes_max / 2;
    let first = connection.next_path % paths.len();
    paths.rotate_left(first);
    connection.next_path = first;

    let mut batch = Vec::new();
    let mut batch_bytes = 0;
    for path in paths {
        if bytes_left == 0 {
            break;
        }
        let bytes = encoded_len(&path);
        if batch_bytes + bytes > room && !batch.is_empty() {
            connection
                .outbound
                .send(Traffic::Paths, &ToClient::Paths { time, paths: std::mem::take(&mut batch) });
            batch_bytes = 0;
        }
        batch.push(path);
        batch_bytes += bytes;
        bytes_left = bytes_left.saturating_sub(bytes);
        connection.path_bytes += bytes;
        connection.next_path += 1;
    }
    if !batch.is_empty() {
        connection.outbound.send(Traffic::Paths, &ToClient::Paths { time, paths: batch });
    }
}
