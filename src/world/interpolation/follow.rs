//! A client's side of interpolation: it moves its copies along the paths that the server sends.
//!
//! In each tick, before any actor takes its turn, every followed copy is put where its path is at
//! the view time. If a path has had to be guessed and the guess turns out wrong, the copy does not
//! jump. It keeps the difference as an offset, which then fades.
//!
//! Invariant: the view time never goes backwards.

use super::REWIND_MAX;
use super::delay::AdaptiveDelay;
use super::path::{Path, Waypoint};
use crate::heap::ObjId;
use crate::heap::math::Vector;
use crate::source::OrderedMap;
use crate::time::Time;
use crate::world::World;
use crate::world::clocks::duration;

/// How long it takes to make up for a wrong guess, in seconds.
const FADE_SECONDS: f32 = 0.3;
/// A script can fix no longer delay than this.
const FIXED_DELAY_MAX: Time = Time::millis(5000);

#[derive(Clone, Default)]
pub struct Following {
    copies: OrderedMap<ObjId, FollowedCopy>,
    delay: AdaptiveDelay,
    /// The longest delay that this tick's waypoints would have needed.
    needed: Option<Time>,
    /// It is `None` until there has been something to follow.
    view_time: Option<Time>,
}

#[derive(Clone)]
struct FollowedCopy {
    path: Path,
    /// Waypoints have come for it. The first may follow an old one, and so measure nothing.
    has_had_waypoints: bool,
    /// The leg on which it was last shown.
    leg: u8,
    /// How far from its path it is shown, and by how much a second that shrinks.
    offset: Vector,
    fade_speed: f32,
}

impl FollowedCopy {
    /// Changes the path in such a way that the copy stays where it is at `view_time`.
    fn change_path(&mut self, view_time: Option<Time>, change: impl FnOnce(&mut Path)) {
        let before = view_time.map(|time| self.path.at(time));
        change(&mut self.path);
        let after = view_time.map(|time| self.path.at(time));
        if let Some((before, after)) = before.zip(after)
            && before.location != after.location
        {
            self.offset = self.offset + (before.location - after.location);
            self.fade_speed = self.offset.size() / FADE_SECONDS;
        }
    }

    /// Where it is to be shown, `seconds` after the last time.
    fn advance(&mut self, view_time: Time, seconds: f32) -> Waypoint {
        self.path.forget_before(view_time - REWIND_MAX);
        let place = self.path.at(view_time);
        let has_teleported = std::mem::replace(&mut self.leg, place.leg) != place.leg;
        let left = self.offset.size() - self.fade_speed * seconds;
        self.offset =
            if left > 0.0 && !has_teleported { self.offset.limited(left) } else { Vector::ZERO };
        Waypoint { location: place.location + self.offset, ..place }
    }
}

impl World {
    /// Has a copy follow a path that goes through `point`, whose values are exact.
    pub fn follow(&mut self, actor: ObjId, point: Waypoint) {
        let following = &mut self.host.interpolation.following;
        let copy = following.copies.entry(actor).or_insert_with(|| FollowedCopy {
            path: Path::new(point),
            has_had_waypoints: false,
            leg: point.leg,
            offset: Vector::ZERO,
            fade_speed: 0.0,
        });
        copy.change_path(following.view_time, |path| path.replace(point));
    }

    /// Leaves a copy to ordinary replication, at `place` if there is one.
    pub fn stop_following(&mut self, actor: ObjId, place: Option<Waypoint>) {
        self.host.interpolation.following.copies.swap_remove(&actor);
        if let Some(place) = place {
            self.show_at(actor, place);
        }
        self.reschedule(actor);
    }

    /// Adds waypoints, oldest first, to the path of a copy that follows one.
    pub fn extend_path(&mut self, actor: ObjId, points: &[Waypoint]) {
        let now = self.server_time();
        let following = &mut self.host.interpolation.following;
        let Some(copy) = following.copies.get_mut(&actor) else { return };

        // The view must not have passed the start of the first new move before this has come.
        let mut from = copy.path.last();
        if !std::mem::replace(&mut copy.has_had_waypoints, true) {
            from = points.first().copied().unwrap_or(from);
        }
        for point in points {
            if point.time <= from.time {
                continue;
            }
            if !point.is_stop || (point.location - from.location).size() > 1.0 {
                following.needed = following.needed.max(Some(now - from.time));
                break;
            }
            from = *point;
        }

        copy.change_path(following.view_time, |path| {
            for &point in points {
                path.insert(point);
            }
        });
    }

    /// Whether a path decides where the actor is, so that physics must not.
    #[inline]
    pub fn follows_path(&self, actor: ObjId) -> bool {
        let copies = &self.host.interpolation.following.copies;
        !copies.is_empty() && copies.contains_key(&actor)
    }

    /// The moment of the shared clock as of which this client shows what it follows.
    pub fn view_time(&self) -> Time {
        self.host.interpolation.following.view_time.unwrap_or(self.server_time())
    }

    /// Moves the followed copies. Call it in each tick, once what has arrived has been acted on.
    pub fn follow_paths(&mut self) {
        let following = &self.host.interpolation.following;
        if following.copies.is_empty() && following.view_time.is_none() {
            return;
        }
        let view_time = self.advance_view_time();
        let seconds = self.host.delta.as_float();
        let copies = &mut self.host.interpolation.following.copies;
        copies.retain(|&actor, _| self.host.actors.get(actor).is_some());
        let places: Vec<(ObjId, Waypoint)> = copies
            .iter_mut()
            .map(|(&actor, copy)| (actor, copy.advance(view_time, seconds)))
            .collect();
        for (actor, place) in places {
            if !self.is_moved_by_pending_call(actor) {
                self.show_at(actor, place);
            }
        }
    }

    fn advance_view_time(&mut self) -> Time {
        let (now, level, optional) =
            (self.server_time(), self.host.level, self.host.bindings.optional);
        let fixed = optional.fixed_interpolation_delay.map_or(0.0, |var| self.get(level, var));
        let following = &mut self.host.interpolation.following;
        if let Some(needed) = following.needed.take() {
            following.delay.measure(needed);
        }
        let adapted = following.delay.advance(self.host.delta);
        let delay = if fixed > 0.0 { duration(fixed).min(FIXED_DELAY_MAX) } else { adapted };

        // Until something has moved there is no delay, and no view that could go backwards.
        let view_time = following.view_time.map_or(now - delay, |last| last.max(now - delay));
        if delay > Time::ZERO || following.view_time.is_some() {
            following.view_time = Some(view_time);
        }
        if let Some(var) = optional.interpolation_delay {
            self.heap.set_without_barrier(level, var, (now - view_time).as_float());
        }
        view_time
    }

    fn show_at(&mut self, actor: ObjId, place: Waypoint) {
        let vars = self.host.bindings.actor;
        if !self.heap.is_live(actor) {
            return;
        }
        if self.get(actor, vars.rotation) != place.rotation {
            self.set(actor, vars.rotation, place.rotation);
        }
        if self.get(actor, vars.location) != place.location {
            self.place_at(actor, place.location);
            self.update_touches(actor);
        }
    }

    /// Where the followed copies were at an earlier view time.
    pub(super) fn places_shown_at(&self, time: Time) -> Vec<(ObjId, Vector)> {
        let copies = self.host.interpolation.following.copies.iter();
        copies.map(|(&actor, copy)| (actor, copy.path.at(time).location)).collect()
    }
}
