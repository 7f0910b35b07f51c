//! The server's side of interpolation: it turns the moves of an actor into waypoints.
//!
//! A move of the server's own gets the time of its tick. One that the owner has asked for gets a
//! time that `net` works out from when the owner asked. Calls that arrive in a burst are thereby
//! spread out again as they were made.
//!
//! Invariant: a recording's path has just the waypoints that watchers are sent, so a rewound trace
//! finds an actor where they have drawn it.

use super::REWIND_MAX;
use super::path::{Path, WAYPOINT_TIME_STEP, Waypoint};
use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::source::OrderedMap;
use crate::time::Time;
use crate::world::{PlayerId, World, role};

/// Two moves that are further apart than this have a rest between them. Nor are two waypoints of a
/// moving actor ever further apart, whatever its `NetUpdateFrequency`.
const GAP_MAX: Time = Time::millis(100);
/// A step is a teleport if its velocity is this far from all that the actor has had just before,
/// and from standing still. In units a second, so 50 units at 50 ticks a second.
const TELEPORT_SPEED: f32 = 2500.0;
/// Each datagram repeats this many earlier waypoints, and has at most so many in all.
const WAYPOINTS_REPEATED: usize = 2;
const WAYPOINTS_SENT_MAX: usize = 32;
/// A stop is told in this many ticks, and once more, reliably, when it has lasted that long.
const STOP_REPEATS: u32 = 3;
const SETTLED_AFTER: Time = Time::millis(200);
/// An owner that is silent for this long is taken to have stopped.
const SILENCE_MAX: Time = Time::millis(500);

#[derive(Clone, Default)]
pub struct PathRecordings {
    all: OrderedMap<ObjId, PathRecording>,
    /// The actors that have not settled. All others cost nothing.
    active: Vec<ObjId>,
    has_been_used: bool,
}

#[derive(Clone)]
struct PathRecording {
    path: Path,
    /// Where the latest move has ended. It may not be in the path yet.
    latest: Waypoint,
    /// The moves of this tick.
    moves: Vec<Waypoint>,
    /// The velocities of the latest step, and of the latest that was no teleport.
    velocities: [Vector; 2],
    /// The call that has made the latest move, if it was one of the owner's.
    cause: Option<OwnersMove>,
    /// The player who predicts where it goes, and so must not be made to follow.
    predictor: Option<PlayerId>,
    /// For how many ticks it has stood still.
    ticks_stopped: u32,
    is_active: bool,
}

/// A player's call that may have moved an actor.
#[derive(Clone, Copy)]
pub struct OwnersMove {
    pub player: PlayerId,
    /// When the player has made it, on the shared clock.
    pub made: Time,
    /// When watchers are to see it.
    pub shown: Time,
}

/// What watchers must be told of one actor after a tick.
pub enum PathNews {
    /// The newest waypoints, oldest first. They may be lost.
    Waypoints(Vec<Waypoint>),
    /// It has come to rest here. This must arrive.
    Settled(Waypoint),
}

impl PathRecording {
    fn new(start: Waypoint) -> PathRecording {
        PathRecording {
            path: Path::new(start),
            latest: start,
            moves: Vec::new(),
            velocities: [Vector::ZERO; 2],
            cause: None,
            predictor: None,
            ticks_stopped: 0,
            is_active: false,
        }
    }

    /// Notes where the actor is, and returns whether that is news.
    fn observe(&mut self, place: Waypoint) -> bool {
        if self.moves.last().unwrap_or(&self.latest).is_same_place(&place) {
            return false;
        }
        match self.moves.last_mut() {
            Some(last) if place.time <= last.time => *last = Waypoint { time: last.time, ..place },
            _ => self.moves.push(place),
        }
        true
    }

    /// Adds one move, which becomes a waypoint if `interval` has passed since the last.
    fn add_move(&mut self, mut to: Waypoint, tick: Time, interval: Time) {
        to.time = to.time.max(self.latest.time + WAYPOINT_TIME_STEP);
        if to.time - self.latest.time > GAP_MAX.max(tick) + tick / 2 {
            // It has been standing there until just before this move.
            self.path.insert(self.latest);
            self.latest = Waypoint {
                time: Waypoint::nearest_time(to.time - tick),
                is_stop: true,
                ..self.latest
            };
            self.path.insert(self.latest);
            self.velocities = [Vector::ZERO; 2];
        }

        let from = self.latest;
        let velocity =
            (to.location - from.location) * (1.0 / (to.time - from.time).max(tick).as_float());
        let [last_step, last_smooth] = self.velocities;
        let is_teleport = [last_step, last_smooth, Vector::ZERO]
            .iter()
            .all(|&known| (velocity - known).size() > TELEPORT_SPEED);
        self.velocities = [velocity, if is_teleport { last_smooth } else { velocity }];
        to.leg = from.leg.wrapping_add(is_teleport.into());
        self.latest = to;

        if is_teleport {
            self.path.insert(from);
        }
        // The times of an owner's moves waver, so one that is a little early counts too.
        if is_teleport || to.time - self.path.last().time >= interval - interval / 10 {
            self.path.insert(to);
        }
    }

    /// The waypoints after `time`, with a few earlier ones in case those were lost.
    fn waypoints_after(&self, time: Time) -> Vec<Waypoint> {
        let mut points = self.path.newest(WAYPOINTS_SENT_MAX);
        let known = points.partition_point(|point| point.time <= time);
        points.split_off(known.saturating_sub(WAYPOINTS_REPEATED))
    }
}

impl World {
    /// Whether any actor is interpolated, or has been.
    #[inline]
    pub fn has_paths(&self) -> bool {
        self.host.interpolation.recordings.has_been_used
    }

    /// Call this for each actor that has been written in a tick, once the turns are over.
    #[inline]
    pub fn record_path(&mut self, actor: ObjId) {
        if self.is_set(actor, self.host.bindings.optional.interpolates) && self.is_replicated(actor)
        {
            self.observe_place(actor, self.server_time(), None);
        } else if self.has_paths() {
            self.forget_path(actor);
        }
    }

    /// Call this for each actor that a player's call may have moved. A player who owns an actor and
    /// `has_predicted` its move stops following it.
    pub fn record_owners_move(&mut self, actor: ObjId, cause: OwnersMove, has_predicted: bool) {
        let is_owners = self.heap.is_live(actor) && self.player_owning(actor) == Some(cause.player);
        if is_owners && self.is_set(actor, self.host.bindings.optional.interpolates) {
            self.observe_place(actor, cause.shown, Some(cause));
            if has_predicted {
                self.set_predictor(actor, cause.player);
            }
        }
    }

    /// Notes that a player has a prediction of its own of where the actor goes.
    pub fn set_predictor(&mut self, actor: ObjId, player: PlayerId) {
        if self.heap.is_live(actor) {
            self.record_path(actor);
        }
        if let Some(recording) = self.host.interpolation.recordings.all.get_mut(&actor) {
            recording.predictor = Some(player);
        }
    }

    pub fn forget_path(&mut self, actor: ObjId) {
        self.host.interpolation.recordings.all.swap_remove(&actor);
    }

    /// Where the actor is now, as a waypoint of that time.
    pub fn place_of_actor(&self, actor: ObjId, time: Time) -> Waypoint {
        let vars = &self.host.bindings.actor;
        let (location, rotation) = (self.get(actor, vars.location), self.get(actor, vars.rotation));
        Waypoint { time, location, rotation, ..Waypoint::default() }
    }

    fn observe_place(&mut self, actor: ObjId, time: Time, cause: Option<OwnersMove>) {
        let place = self.place_of_actor(actor, Waypoint::nearest_time(time));
        let PathRecordings { all, active, has_been_used } = &mut self.host.interpolation.recordings;
        *has_been_used = true;
        let recording = all.entry(actor).or_insert_with(|| PathRecording::new(place));
        if recording.observe(place) {
            recording.cause = cause;
            if !std::mem::replace(&mut recording.is_active, true) {
                active.push(actor);
            }
        }
    }

    /// Turns this tick's moves into waypoints, and says what watchers must be told. `heard_until`
    /// gives the time up to which all of a player's calls have come.
    pub fn take_path_news(
        &mut self,
        heard_until: impl Fn(PlayerId) -> Time,
    ) -> Vec<(ObjId, PathNews)> {
        let mut news = Vec::new();
        for actor in std::mem::take(&mut self.host.interpolation.recordings.active) {
            if self.heap.is_live(actor) {
                news.extend(self.news_of(actor, &heard_until).map(|item| (actor, item)));
            }
            let PathRecordings { all, active, .. } = &mut self.host.interpolation.recordings;
            if all.get(&actor).is_some_and(|recording| recording.is_active) {
                active.push(actor);
            }
        }
        news
    }

    fn news_of(
        &mut self,
        actor: ObjId,
        heard_until: &impl Fn(PlayerId) -> Time,
    ) -> Option<PathNews> {
        let (now, tick) = (self.server_time(), self.host.setup.rate.interval());
        let interval = self.net_interval(actor).clamp(Time::ZERO, GAP_MAX);
        let recording = self.host.interpolation.recordings.all.get_mut(&actor)?;
        let told_until = recording.path.last().time;
        let has_moved = !recording.moves.is_empty();
        for to in std::mem::take(&mut recording.moves) {
            recording.add_move(to, tick, interval);
            recording.ticks_stopped = 0;
        }
        recording.path.forget_before(now - REWIND_MAX);

        // The owner's next move may only be late, and then watchers are left to guess.
        let has_stopped = match recording.cause {
            Some(cause) => {
                heard_until(cause.player) > cause.made || now > cause.shown + SILENCE_MAX
            }
            None => !has_moved,
        };
        if has_stopped {
            recording.ticks_stopped += 1;
            recording.latest.is_stop = true;
            recording.path.insert(recording.latest);
        }
        if tick * recording.ticks_stopped.into() > SETTLED_AFTER {
            recording.is_active = false;
            return Some(PathNews::Settled(recording.latest));
        }
        let has_news = recording.path.last().time > told_until
            || (1..=STOP_REPEATS).contains(&recording.ticks_stopped);
        has_news.then(|| PathNews::Waypoints(recording.waypoints_after(told_until)))
    }

    /// The end of the actor's path, if that player is to follow it. One who moves the actor is not.
    pub fn path_end_for(&self, actor: ObjId, player: PlayerId) -> Option<Waypoint> {
        let recording = self.host.interpolation.recordings.all.get(&actor)?;
        self.is_followed_by(actor, recording, player).then(|| recording.path.last())
    }

    fn is_followed_by(&self, actor: ObjId, recording: &PathRecording, player: PlayerId) -> bool {
        let vars = &self.host.bindings.actor;
        let is_autonomous = self.get(actor, vars.remote_role) == role::AUTONOMOUS_PROXY
            && self.player_owning(actor) == Some(player);
        let is_left_alone = self.get(actor, vars.net_temporary) || self.get(actor, vars.tear_off);
        !is_autonomous && !is_left_alone && recording.predictor != Some(player)
    }

    /// Whether that player predicts where the actor goes.
    pub fn is_predictor(&self, actor: ObjId, player: PlayerId) -> bool {
        let recording = self.host.interpolation.recordings.all.get(&actor);
        recording.is_some_and(|recording| recording.predictor == Some(player))
    }

    /// Where a player has drawn the actors that it follows, at that view time.
    pub(super) fn places_seen_by(&self, player: PlayerId, time: Time) -> Vec<(ObjId, Vector)> {
        let mut places = Vec::new();
        for (&actor, recording) in &self.host.interpolation.recordings.all {
            if self.heap.is_live(actor) && self.is_followed_by(actor, recording, player) {
                places.push((actor, recording.path.at(time).location));
            }
        }
        places
    }
}
